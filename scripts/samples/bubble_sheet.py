"""An answer sheet: printed, filled in with a pencil, and photographed askew."""

from collections.abc import Sequence

import cv2
import numpy as np

from scripts.samples import IMAGES

FILE = IMAGES / "answer_sheet.jpg"

WIDTH, HEIGHT = 240, 360
FIRST_X, FIRST_Y, PITCH, RADIUS = 76, 62, 30, 10
LETTERS = "ABCDE"
MARKS = ("C", "B", "A", "A", "", "E", "A", "CD", "E", "A")
"""The letters that are filled in for each question."""
CORNERS = ((82, 22), (318, 62), (282, 428), (18, 372))
_FINE = 3
"""The sheet is drawn this many times as large."""


def sheet(marks: Sequence[str], random: np.random.Generator) -> np.ndarray:
    paper = np.full((HEIGHT * _FINE, WIDTH * _FINE), 240, np.uint8)

    def write(text: str, x: float, y: float, size: float, shade: int) -> None:
        place = round(x * _FINE), round(y * _FINE)
        cv2.putText(paper, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, shade, 2, cv2.LINE_AA)

    write("ANSWER SHEET", 24, 32, 1.7, 30)
    for row, filled in enumerate(marks):
        y = FIRST_Y + row * PITCH
        write(str(row + 1), 24, y + 5, 1.3, 30)
        for column, letter in enumerate(LETTERS):
            x = FIRST_X + column * PITCH
            cv2.circle(paper, (x * _FINE, y * _FINE), RADIUS * _FINE, 60, _FINE, cv2.LINE_AA)
            write(letter, x - 3.5, y + 3.5, 1, 130)
            if letter in filled:
                centre = (np.array([x, y]) + random.uniform(-1.5, 1.5, 2)) * _FINE
                sides = random.uniform(1.7, 2.2, 2) * RADIUS * _FINE
                blot = tuple(centre), tuple(sides), random.uniform(0, 180)
                cv2.ellipse(paper, blot, int(random.integers(40, 90)), -1, cv2.LINE_AA)
    return cv2.resize(paper, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def photo(
    marks: Sequence[str] = MARKS, corners: Sequence[Sequence[float]] = CORNERS, seed: int = 0
) -> np.ndarray:
    """The sheet on a dark desk, with its corners at these places, under uneven light."""
    random = np.random.default_rng(seed)
    upright = [(0, 0), (WIDTH - 1, 0), (WIDTH - 1, HEIGHT - 1), (0, HEIGHT - 1)]
    tilt = cv2.getPerspectiveTransform(*(np.array(c, np.float32) for c in (upright, corners)))
    scene = cv2.warpPerspective(sheet(marks, random), tilt, (340, 450), borderValue=(55,))
    lit = scene * np.linspace(0.8, 1, scene.shape[1]) + random.normal(0, 2, scene.shape)
    return np.asarray(lit.clip(0, 255), np.uint8)


def write() -> None:
    cv2.imwrite(str(FILE), photo(), [cv2.IMWRITE_JPEG_QUALITY, 80])
