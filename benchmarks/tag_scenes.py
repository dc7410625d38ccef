"""Renders tags whose ids and corners are known, on photos, as a camera would see them."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

_OVERSAMPLING = 4
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


class Conditions(NamedTuple):
    sides: tuple[float, float] = (30, 90)
    """The least and the greatest side of a tag, in pixels."""
    tilt: float = 35
    blur: float = 0.7
    noise: float = 2
    dimmest: float = 0.9
    """The light in the darkest part of the scene, as a share of that in the brightest."""
    contrast: float = 1
    shadows: bool = False


CONDITIONS = {
    "plain": Conditions(),
    "small": Conditions(sides=(11, 22), blur=0.5),
    "large": Conditions(sides=(150, 260), blur=1.5),
    "blurred": Conditions(blur=2.5),
    "steep": Conditions(tilt=78),
    "uneven light": Conditions(dimmest=0.12, shadows=True),
    "dim and noisy": Conditions(noise=8, contrast=0.25),
}


def dictionary(family: str) -> cv2.aruco.Dictionary:
    """OpenCV's dictionary for one of the names that `find_tags` takes."""
    name = family.upper().replace("TAG", "APRILTAG_")
    constant = getattr(cv2.aruco, f"DICT_{name}", None)
    return cv2.aruco.getPredefinedDictionary(
        getattr(cv2.aruco, f"DICT_{name.removeprefix('ARUCO_')}") if constant is None else constant
    )


def paste_tag(scene: np.ndarray, family: str, number: int, corners: np.ndarray) -> None:
    """Paint a tag with its white margin on a float image. Corners go clockwise from top left."""
    codes = dictionary(family)
    cells = codes.markerSize + 2
    marker = np.rot90(codes.generateImageMarker(number, cells), 2 * family.startswith("tag"))
    picture = np.pad(np.where(marker, 230, 25), 1, constant_values=230).astype(np.float32)
    own = (_SQUARE * cells + (cells + 1) / 2).astype(np.float32)
    h = cv2.getPerspectiveTransform(own, corners.astype(np.float32))
    margin = cv2.perspectiveTransform((_SQUARE * (cells + 2) + (cells + 1) / 2)[None], h)[0]
    left, top = np.maximum(margin.min(0).astype(int) - 1, 0)
    right, bottom = np.minimum(margin.max(0).astype(int) + 3, scene.shape[::-1])
    part, n = scene[top:bottom, left:right], _OVERSAMPLING
    finer = np.array([[n, 0, (n - 1) / 2 - n * left], [0, n, (n - 1) / 2 - n * top], [0, 0, 1]])
    large = part.repeat(n, 0).repeat(n, 1)
    cv2.warpPerspective(
        picture, finer @ h, large.shape[::-1], large, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT
    )
    part[:] = cv2.resize(large, part.shape[::-1], interpolation=cv2.INTER_AREA)


def _corners(random: np.random.Generator, side: float, tilt: float) -> np.ndarray:
    """Of a square that is turned, tilted and seen from four times its side away."""
    spin, axis = random.uniform(0, 2 * np.pi, 2)
    lean = np.radians(random.uniform(tilt / 2, tilt)) * np.array([np.cos(axis), np.sin(axis), 0])
    turn = cv2.Rodrigues(lean)[0] @ cv2.Rodrigues(np.array([0, 0, spin]))[0]
    points = _SQUARE @ turn[:, :2].T
    return side * points[:, :2] / (1 + points[:, 2:] / 4)


def scene(
    ground: np.ndarray, family: str, conditions: Conditions, seed: int
) -> tuple[np.ndarray, list[tuple[int, np.ndarray]]]:
    """A gray photo with tags on it, and each tag's id and corners."""
    random, image, tags = np.random.default_rng(seed), ground.astype(np.float32), []
    height, width = image.shape
    taken: list[tuple[np.ndarray, float]] = []
    for _ in range(60):
        side = random.uniform(*conditions.sides)
        corners = _corners(random, side, conditions.tilt)
        radius = min(1.4 * np.hypot(*corners.T).max() + 1, min(width, height) / 2)
        centre = random.uniform(radius, (width - radius, height - radius))
        if len(tags) < 12 and all(np.hypot(*(centre - c)) > radius + r for c, r in taken):
            taken.append((centre, radius))
            tags.append((int(random.integers(len(dictionary(family).bytesList))), corners + centre))
            paste_tag(image, family, *tags[-1])
    light = cv2.resize(random.random((3, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    image *= np.interp(light, (light.min(), light.max()), (conditions.dimmest, 1))
    if conditions.shadows:
        blots = cv2.resize(random.random((5, 6)), (width, height), interpolation=cv2.INTER_CUBIC)
        image *= cv2.GaussianBlur(np.where(blots > 0.5, 1, 0.5), (0, 0), 3)
    image = cv2.GaussianBlur(image, (0, 0), conditions.blur) * conditions.contrast
    image += 60 * (1 - conditions.contrast) + random.normal(0, conditions.noise, image.shape)
    return image.round().clip(0, 255).astype(np.uint8), tags


def score(found: list[tuple[int, Any]], truth: list[tuple[int, np.ndarray]]) -> list[float]:
    """For each true tag that was found, the RMS distance of its corners, from whichever first."""
    errors = []
    for number, true in truth:
        misses = [
            np.sqrt(np.square(np.roll(np.reshape(corners, (4, 2)), turn, 0) - true).sum(1).mean())
            for seen, corners in found
            if seen == number
            for turn in range(4)
        ]
        if misses and min(misses) < np.hypot(*(true[0] - true[2])) / 4:
            errors.append(min(misses))
    return errors
