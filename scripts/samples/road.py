"""Raw frames of a road that bends."""

import cv2
import numpy as np

from scripts.samples import IMAGES

ROAD_WIDTH, ROAD_HEIGHT, HORIZON = 480, 270, 120


def lane_x(y: np.ndarray, side: int, frame: int) -> np.ndarray:
    """Where the left (-1) or right (1) line crosses these rows. The road bends as frames go by."""
    near = (y - HORIZON) / (ROAD_HEIGHT - HORIZON)
    return ROAD_WIDTH / 2 + side * 190 * near + (frame - 1) * 14 * (1 - near) ** 2


def road_frame(frame: int) -> np.ndarray:
    """A solid yellow line and a dashed white one, as NV12."""
    y, x = np.mgrid[:ROAD_HEIGHT, :ROAD_WIDTH]
    near = (y - HORIZON) / (ROAD_HEIGHT - HORIZON)
    left, right = (x - lane_x(y, side, frame) for side in (-1, 1))
    scene = np.where(near[:, :, None] > 0, (70, 110, 50), (130, 175, 235)).astype(float)
    scene[(left > -40 * near) & (right < 40 * near) & (near > 0)] = (85, 85, 90)
    scene[abs(left) < 6 * near] = (235, 205, 70)
    scene[(abs(right) < 6 * near) & ((np.sqrt(abs(near)) * 7 - frame * 0.2) % 1 < 0.65)] = 235
    grain = np.random.default_rng(frame).normal(0, 3, (*near.shape, 1)) * (near > 0)[:, :, None]
    planar = cv2.cvtColor((scene + grain).clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2YUV_I420)
    return np.append(planar[:ROAD_HEIGHT], planar[ROAD_HEIGHT:].reshape(2, -1).T)


def write() -> None:
    np.concatenate([road_frame(frame) for frame in range(4)]).tofile(IMAGES / "road_480x270.nv12")
