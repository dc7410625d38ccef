"""The frames of a ball in flight."""

import cv2
import numpy as np

from scripts.samples import IMAGES

WIDTH, HEIGHT, FRAMES = 320, 240, 8
BALL_RADIUS = 14


def ball_position(frame: int) -> tuple[int, int]:
    """The first frame is empty."""
    return 44 * frame - 21, 90 + 5 * (frame - 4) ** 2


def ball_frame(frame: int) -> np.ndarray:
    """A red ball, whose hue lies on both sides of 0, flies past a blue ball and a red speck."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    wall = 150 + 12 * ((x // 40 + y // 40) % 2) + y // 6
    scene = np.dstack([wall - 10, wall, wall - 25]).astype(np.uint8)
    cv2.circle(scene, (250, 50), 18, (30, 70, 200), -1, cv2.LINE_AA)
    cv2.circle(scene, (60, 200), 4, (210, 30, 30), -1, cv2.LINE_AA)
    left, top = ball_position(frame)
    ball = np.hypot(x - left, y - top) <= BALL_RADIUS
    scene[ball] = np.dstack([200 + 0 * x, 40 + (x - left), 40 - (x - left)])[ball]
    return scene


def write() -> None:
    (IMAGES / "ball").mkdir(exist_ok=True)
    for frame in range(FRAMES):
        cv2.imwrite(str(IMAGES / f"ball/{frame}.png"), ball_frame(frame)[:, :, ::-1])
