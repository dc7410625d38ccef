"""The inspection station's images: a good bracket, and a folder of parts to judge."""

from functools import partial

import cv2
import numpy as np

from scripts.samples import IMAGES, parts

_SIZE = 160
_MM = 1 / 20
"""In a part's own frame. A pixel is a quarter of a millimetre."""

BRACKETS = {
    "1_good": (parts.bracket, 24),
    "2_good": (parts.bracket, -131),
    "3_large_hole": (partial(parts.bracket, hole=7.6 * _MM), 78),
    "4_narrow_arm": (partial(parts.bracket, arm=11.6 * _MM), 163),
    "5_scratched": (parts.scratched(parts.bracket, 0.5 * _MM, (-0.7, 0.1), (-0.2, 0.6), 150), -52),
    "6_no_part": (None, 0),
}
"""Each picture's part and its angle. A good one has a hole of 7.2 mm and an arm of 12 mm."""


def write() -> None:
    random = np.random.default_rng(0)
    cv2.imwrite(str(IMAGES / "bracket.png"), parts.template(parts.bracket, _SIZE, random, noise=1))
    (IMAGES / "brackets").mkdir(exist_ok=True)
    for name, (part, angle) in BRACKETS.items():
        image = parts.ground(400, 260)
        parts.paint(image, parts.washer, 50, *random.uniform((30, 130), (70, 230)), angle)
        if part:
            parts.paint(image, part, _SIZE, *random.uniform((240, 120), (280, 140)), angle)
        image *= np.linspace(*random.uniform(0.75, 1.15, 2), 400, dtype=np.float32)
        picture = parts.photographed(image, random, noise=1)
        cv2.imwrite(
            str(IMAGES / "brackets" / f"{name}.png"), picture, (cv2.IMWRITE_PNG_COMPRESSION, 9)
        )
