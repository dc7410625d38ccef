"""A raw frame of a Bayer sensor."""

import cv2
import numpy as np

from scripts.samples import IMAGES

SENSOR_GAINS = (2.0, 1.0, 1.6)
"""The white balance that undoes the sensor's cast."""
SENSOR_MATRIX = ((1.5, -0.3, -0.2), (-0.2, 1.4, -0.2), (-0.1, -0.4, 1.5))
"""The colour matrix that undoes its crosstalk."""
BLACK_LEVEL = 64


def sensor_scene() -> np.ndarray:
    return cv2.imread(str(IMAGES / "astronaut.png"), cv2.IMREAD_COLOR_RGB)[:320, 64:384]


def mosaic() -> np.ndarray:
    """The scene as a 12-bit RGGB sensor would give it."""
    linear = (sensor_scene() / 255) ** 2.2 @ np.linalg.inv(SENSOR_MATRIX).T / SENSOR_GAINS
    y, x = np.indices(linear.shape[:2])
    return np.rint(BLACK_LEVEL + linear[y, x, y % 2 + x % 2] * (4095 - BLACK_LEVEL)).astype("<u2")


def write() -> None:
    mosaic().tofile(IMAGES / "sensor_rggb12_320x320.raw")
