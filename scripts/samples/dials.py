"""Photos of a pressure gauge."""

import cv2
import numpy as np

from scripts.samples import IMAGES

DIALS = ((2.37, 150 + 122j, 100), (6.81, 188 + 110j, 84), (9.12, 131 + 131j, 92))
"""Each photo's reading in bar, and the centre and the radius of its face."""
_FINE = 4


def dial(bar: float | None, centre: complex, radius: float, seed: int = 0) -> np.ndarray:
    """A gauge on a pipe, in uneven light. With no reading it has lost its needle."""
    scene = np.full((240 * _FINE, 320 * _FINE), 120, np.uint8)

    def at(value: float, along: float, aside: float = 0) -> tuple[int, int]:
        place = centre + radius * complex(along, aside) * np.exp(1j * np.radians(135 + 27 * value))
        return round((place.real + 0.5) * _FINE - 0.5), round((place.imag + 0.5) * _FINE - 0.5)

    def write(text: str, place: tuple[int, int]) -> None:
        font = cv2.FONT_HERSHEY_SIMPLEX, radius * _FINE / 190
        (width, height), _ = cv2.getTextSize(text, *font, 4)
        cv2.putText(scene, text, (place[0] - width // 2, place[1] + height // 2), *font, 30, 4)

    middle = at(0, 0)
    cv2.rectangle(scene, (middle[0] - 50, middle[1]), (middle[0] + 50, len(scene)), 170, -1)
    for share, shade in ((1.1, 45), (1, 235)):
        cv2.circle(scene, middle, round(share * radius * _FINE), shade, -1)
    for tick in range(51):
        is_long = tick % 5 == 0
        ends = at(tick / 5, 0.82 if is_long else 0.88), at(tick / 5, 0.94)
        cv2.line(scene, *ends, 30, 7 if is_long else 3)
        if tick % 10 == 0:
            write(str(tick // 5), at(tick / 5, 0.68))
    write("bar", at(35 / 3, 0.45))
    if bar is not None:
        outline = [(-0.22, -0.04), (0.86, -0.007), (0.86, 0.007), (-0.22, 0.04)]
        cv2.fillPoly(scene, [np.array([at(bar, *corner) for corner in outline])], 25)
    cv2.circle(scene, middle, round(0.08 * radius * _FINE), 60, -1)
    photo = cv2.GaussianBlur(
        cv2.resize(scene, (320, 240), interpolation=cv2.INTER_AREA), (0, 0), 0.7
    )
    grain = np.random.default_rng(seed).normal(0, 2, photo.shape)
    return (photo * np.linspace(0.65, 1, 320) + grain).clip(0, 255).astype(np.uint8)


def write() -> None:
    (IMAGES / "dials").mkdir(exist_ok=True)
    for i, setting in enumerate(DIALS):
        cv2.imwrite(
            str(IMAGES / f"dials/{i}.jpg"), dial(*setting, i), [cv2.IMWRITE_JPEG_QUALITY, 85]
        )
