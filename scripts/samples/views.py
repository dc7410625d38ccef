"""Pairs of views: a tilted portrait, and a room for two cameras."""

import cv2
import numpy as np
from scipy import ndimage

from scripts.samples import IMAGES

TILT = np.array([[0.74, -0.29, 95], [0.26, 0.70, -20], [0.00025, -0.0003, 1]])
"""From the astronaut's portrait to the photo of it."""
WIDTH, HEIGHT, FOCAL, BASELINE = 400, 300, 420, 60
WALL, FLOOR = 2000, 300
"""Millimetres ahead of the cameras, and below them."""
BALLS = (((-170, 170, 900), 130, (225, 90, 70)), ((230, 90, 1400), 210, (90, 150, 230)))
"""Each one's centre, radius and colour."""


def tilted_portrait() -> np.ndarray:
    """The portrait as a print on a table, seen at a slant and in dim light."""
    portrait = cv2.GaussianBlur(cv2.imread(str(IMAGES / "astronaut.png"))[:, :, ::-1], (0, 0), 0.5)
    seen = cv2.warpPerspective(portrait, TILT, portrait.shape[1::-1], borderValue=(120, 90, 60))
    light = np.linspace(0.55, 0.9, seen.shape[1])[:, None]
    noise = np.random.default_rng(0).normal(0, 2, seen.shape)
    return np.clip(seen * light + noise, 0, 255).astype(np.uint8)


def room(camera_x: float) -> tuple[np.ndarray, np.ndarray]:
    """Two mottled balls between a floor and a wall, and each pixel's depth."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    rays = np.dstack([x - (WIDTH - 1) / 2, y - (HEIGHT - 1) / 2, np.full(x.shape, FOCAL)]) / FOCAL
    eye = np.array([camera_x, 0, 0])
    depth = np.minimum(FLOOR / np.maximum(rays[..., 1], 1e-9), WALL)
    paint = np.where(depth[..., None] < WALL, (170.0, 140, 100), (200.0, 205, 195))
    for centre, radius, colour in BALLS:
        along, squares = rays @ (centre - eye), (rays**2).sum(2)
        reach = along**2 - squares * (((centre - eye) ** 2).sum() - radius**2)
        near = (along - np.sqrt(np.maximum(reach, 0))) / squares
        hit = (reach > 0) & (near < depth)
        normals = (eye + rays * near[..., None] - centre) / radius
        shade = 0.65 + 0.35 * normals @ (-0.4, -0.7, -0.6)
        depth[hit], paint[hit] = near[hit], shade[hit, None] * colour
    points = np.moveaxis(eye + rays * depth[..., None], 2, 0)
    grain = np.random.default_rng(0).normal(size=(47, 43, 41))
    mottle = sum(
        ndimage.map_coordinates(grain, points / size, order=1, mode="grid-wrap")
        for size in (11, 45)
    )
    return np.clip(paint * (1 + 0.14 * mottle[..., None]), 0, 255).astype(np.uint8), depth


def write() -> None:
    views = {"room_left": room(0)[0], "room_right": room(BASELINE)[0]}
    for name, rgb in (views | {"astronaut_tilted": tilted_portrait()}).items():
        cv2.imwrite(str(IMAGES / f"{name}.jpg"), rgb[:, :, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
