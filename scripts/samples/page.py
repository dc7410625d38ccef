"""A badly lit page of text."""

import cv2
import numpy as np

from scripts.samples import IMAGES

TEXT = (
    "A kernel is one operation with typed ports.",
    "A graph wires kernels between its inputs",
    "and its outputs. A program binds graphs to",
    "files, and an application builds programs",
    "for a target. Each level can be drawn,",
    "validated and emitted by itself, and gives",
    "the same pixels wherever it runs.",
)


def page_ink() -> np.ndarray:
    """How much ink covers each pixel, from 0 to 1."""
    ink = np.zeros((300, 560), np.uint8)
    for row, line in enumerate(TEXT):
        cv2.putText(
            ink, line, (24, 46 + 36 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2, cv2.LINE_AA
        )
    return ink / 255


def page() -> np.ndarray:
    """The text on yellowed paper, with dust, under light that falls off to the left."""
    random, ink = np.random.default_rng(1), page_ink()
    y, x = np.mgrid[: ink.shape[0], : ink.shape[1]]
    light = (0.3 + 0.7 * (x / ink.shape[1]) ** 0.7) * (1 - 0.2 * (y / ink.shape[0]) ** 2)
    dust = random.random(ink.shape) < 0.002
    gray = 240 * light * (1 - 0.75 * np.maximum(ink, dust)) + random.normal(0, 2, ink.shape)
    return (gray[:, :, None] * (1, 0.96, 0.85)).clip(0, 255).astype(np.uint8)


def write() -> None:
    cv2.imwrite(str(IMAGES / "page.jpg"), page()[:, :, ::-1])
