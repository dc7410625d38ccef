"""A page on a desk, and coloured shapes."""

import cv2
import numpy as np

from scripts.samples import IMAGES
from scripts.samples.page import page_ink

PAGE_CORNERS = ((92, 70), (431, 38), (455, 262), (58, 300))
TARGET = (226, 150)
"""The centre of the red triangle."""


def desk() -> np.ndarray:
    """A page at a slant on a grained desk, beside a larger round lamp and a smaller note."""
    y, x = np.mgrid[:360, :700]
    grain = 1 + 0.12 * np.sin(y / 3 + 2 * np.sin(x / 70))
    scene = (grain[:, :, None] * (96, 66, 44)).astype(np.uint8)
    cv2.circle(scene, (670, 170), 190, (235, 230, 215), -1, cv2.LINE_AA)
    cv2.rectangle(scene, (14, 12), (62, 52), (240, 230, 120), -1)
    paper = (1 - 0.8 * page_ink())[:, :, None] * (238, 235, 226)
    height, width = paper.shape[:2]
    flat = np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)], np.float32)
    view = cv2.getPerspectiveTransform(flat, np.array(PAGE_CORNERS, np.float32))
    seen = cv2.warpPerspective(np.dstack([paper, np.ones((height, width))]), view, (700, 360))
    return (scene * (1 - seen[:, :, 3:]) + seen[:, :, :3]).astype(np.uint8)


def targets() -> np.ndarray:
    """A red triangle among larger red shapes and a blue triangle."""
    scene = np.full((240, 320, 3), (170, 178, 165), np.uint8)
    red, blue = (205, 35, 40), (35, 70, 200)
    shapes = ((3, TARGET, 38, red), (4, (70, 64), 50, red), (40, (84, 178), 44, red))
    for sides, centre, radius, colour in (*shapes, (3, (200, 58), 48, blue)):
        turns = 0.4 + np.arange(sides) * 2 * np.pi / sides
        corners = np.rint(16 * (centre + radius * np.c_[np.cos(turns), np.sin(turns)]))
        cv2.fillPoly(scene, [corners.astype(np.int32)], colour, cv2.LINE_AA, 4)
    return scene


def write() -> None:
    for name, rgb in {"desk.jpg": desk(), "targets.png": targets()}.items():
        cv2.imwrite(
            str(IMAGES / name), rgb[:, :, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80] * ("jpg" in name)
        )
