"""Renders parts of many kinds at exact poses, to hold `locate` to the truth.

A part is a function from places in its own frame, where it spans about -1 to 1, to its layers:
signed distances, negative inside, each with its brightness. Later layers cover earlier ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

Array = Any
Layers = list[tuple[Array, float]]
Part = Callable[[Array, Array], Layers]

_FINER = 3


def disc(x: Array, y: Array, left: float, top: float, radius: float) -> Array:
    return np.hypot(x - left, y - top) - radius


def slab(x: Array, y: Array, left: float, top: float, right: float, bottom: float) -> Array:
    return np.maximum(np.maximum(left - x, x - right), np.maximum(top - y, y - bottom))


def union(*shapes: Array) -> Array:
    return np.minimum.reduce(shapes)


def cut(shape: Array, *holes: Array) -> Array:
    return np.maximum(shape, -union(*holes))


def bracket(x: Array, y: Array, hole: float = 0.36, arm: float = 0.6) -> Layers:
    """`hole` is the diameter of the larger hole, and `arm` the width of the lower arm."""
    body = union(slab(x, y, -0.9, -0.8, -0.2, 0.8), slab(x, y, -0.9, 0.8 - arm, 0.9, 0.8))
    return [(cut(body, disc(x, y, -0.55, -0.4, hole / 2), disc(x, y, 0.55, 0.5, 0.12)), 190)]


def gear(x: Array, y: Array) -> Layers:
    """Only its keyway tells one tooth from the next."""
    rim = np.hypot(x, y) - 0.8 - 0.1 * np.clip(2 * np.cos(14 * np.arctan2(y, x)), -1, 1)
    return [(cut(rim / 2, disc(x, y, 0, 0, 0.25), slab(x, y, 0, -0.09, 0.42, 0.09)), 170)]


def washer(x: Array, y: Array) -> Layers:
    """Only its notch gives it an angle."""
    ring = cut(disc(x, y, 0, 0, 0.9), disc(x, y, 0, 0, 0.45), slab(x, y, 0.7, -0.13, 1, 0.13))
    return [(ring, 20)]


def spanner(x: Array, y: Array) -> Layers:
    ends = disc(x, y, -0.72, 0, 0.2), disc(x, y, 0.76, 0, 0.15)
    body = union(slab(x, y, -0.7, -0.06, 0.7, 0.06), *ends)
    return [(cut(body, slab(x, y, -1, -0.09, -0.7, 0.09), disc(x, y, 0.76, 0, 0.08)), 210)]


def chip(x: Array, y: Array) -> Layers:
    """Its pins repeat."""
    pins = np.maximum(abs(x % 0.16 - 0.08) - 0.04, slab(x, y, -0.8, -0.7, 0.8, 0.7))
    marks = union(disc(x, y, -0.6, 0.25, 0.1), slab(x, y, -0.2, -0.3, 0.6, -0.15))
    return [(pins, 220), (slab(x, y, -0.88, -0.5, 0.88, 0.5), 25), (marks, 140)]


def wire(x: Array, y: Array) -> Layers:
    loop = np.maximum(abs(disc(x, y, -0.3, 0, 0.55)), x)
    legs = slab(x, y, 0, 0.46, 0.9, 0.46), slab(x, y, 0, -0.46, 0.4, -0.46)
    return [(union(loop, *legs, slab(x, y, 0.4, -0.46, 0.4, 0.1)) - 0.02, 230)]


def label(x: Array, y: Array) -> Layers:
    """Fine print on a plate."""
    random = np.random.default_rng(1)
    corners = random.uniform((-0.75, -0.5), (0.6, 0.35), (24, 2))
    sides = random.permuted(np.tile((0.03, 0.16), (24, 1)), axis=1)
    strokes = union(*(slab(x, y, *a, *(a + b)) for a, b in zip(corners, sides, strict=True)))
    return [(slab(x, y, -0.85, -0.6, 0.85, 0.6), 200), (strokes, 40)]


def blob(x: Array, y: Array) -> Layers:
    """It has no corner, and its face is shaded."""
    turn = np.arctan2(y, x)
    rim = np.hypot(x, y) - 0.65 - 0.15 * np.cos(2 * turn) - 0.12 * np.sin(3 * turn + 0.5)
    return [(rim, 170 + 25 * x)]


def scratched(part: Part, width: float, start: Array, end: Array, value: float) -> Part:
    """The part with a straight line on it."""
    length = float(np.hypot(*np.subtract(end, start)))
    cos, sin = (np.subtract(end, start) / length).tolist()

    def layers(x: Array, y: Array) -> Layers:
        u, v = x - start[0], y - start[1]
        line = slab(u * cos + v * sin, v * cos - u * sin, 0, -width / 2, length, width / 2)
        return [*part(x, y), (line, value)]

    return layers


PARTS: list[Part] = [bracket, gear, washer, spanner, chip, wire, label, blob]
GROUND = 90


def paint(image: Array, part: Part, size: float, x: float, y: float, angle: float = 0) -> None:
    """Put a part `size` pixels across on an f32 image. Each pixel is the mean over its area."""
    reach = int(0.65 * size) + 2
    left, top = max(int(x) - reach, 0), max(int(y) - reach, 0)
    window = image[top : int(y) + reach, left : int(x) + reach]
    height, width = window.shape
    u, v = (
        ((np.arange(side * _FINER, dtype=np.float32) + 0.5) / _FINER - 0.5 + start) / (size / 2)
        for side, start in ((width, float(left - x)), (height, float(top - y)))
    )
    cos, sin = float(np.cos(np.radians(angle))), float(np.sin(np.radians(angle)))
    fine = cv2.resize(window, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_NEAREST)
    for distance, value in part(u * cos + v[:, None] * sin, v[:, None] * cos - u * sin):
        fine += (value - fine) * np.clip(0.5 - distance * (size / 2 * _FINER), 0, 1)
    window[:] = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)


def photographed(image: Array, random: Any, noise: float = 3, blur: float = 0.7) -> Array:
    soft = cv2.GaussianBlur(image, (0, 0), blur) if blur else image
    grain = random.standard_normal(image.shape, np.float32) * noise
    return np.clip(np.rint(soft + grain), 0, 255).astype(np.uint8)


def ground(width: int, height: int) -> Array:
    return np.full((height, width), GROUND, np.float32)


def template(part: Part, size: int, random: Any, **camera: float) -> Array:
    image = ground(size, size)
    paint(image, part, size, (size - 1) / 2, (size - 1) / 2)
    return photographed(image, random, **camera)


def clutter(image: Array, random: Any, count: int, size: float) -> None:
    """Lines, rings and plates all over an image."""
    for _ in range(count):
        x, y = random.uniform((0, 0), image.shape[::-1]).astype(int).tolist()
        a, b = (random.uniform(0.05, 0.5, 2) * size).tolist()
        angle, value = random.uniform(0, 180), random.uniform(45, 135)
        corners = cv2.boxPoints(((x, y), (a, b), angle)).astype(np.int32)
        match random.integers(3):
            case 0:
                cv2.fillPoly(image, [corners], value)
            case 1:
                cv2.circle(image, (x, y), int(a), value, 3)
            case _:
                cv2.line(image, corners[0], 2 * corners[2] - corners[0], 2 * value - 40, 2)


def hide(image: Array, before: Array, share: float, random: Any) -> None:
    """Cover a `share` of what was painted since `before`, from one side."""
    painted = abs(image - before) > 2
    rows, columns = np.indices(image.shape)
    turn = random.uniform(0, 2 * np.pi)
    along = columns * np.cos(turn) + rows * np.sin(turn)
    far = along >= np.quantile(along[painted], 1 - share)
    cover = np.zeros(image.shape, np.uint8)
    cv2.fillConvexPoly(cover, cv2.convexHull(cv2.findNonZero(np.uint8(painted & far))), 1)
    image[far & (cv2.dilate(cover, np.ones((11, 11), np.uint8)) > 0)] = 130


def errors(matches: Array, truth: Sequence[Sequence[float]]) -> Array:
    """For each true `x`, `y`, `angle`, the nearest match's distance and its error of angle."""
    found = np.full((len(truth), 2), np.inf)
    for i, (x, y, angle, *_) in enumerate(truth if len(matches) else ()):
        distances = np.hypot(matches["x"] - x, matches["y"] - y)
        turn = matches["angle"][distances.argmin()] - angle
        found[i] = distances.min(), abs((turn + 180) % 360 - 180)
    return found
