"""Renders edges whose true places are known: exact areas, a Gaussian blur, noise and rounding."""

import cv2
import numpy as np

_FINE = 4


def rendered(depth, size=(96, 96), blur=1.0, noise=2.0, levels=(60, 180), seed=0):
    """The second level where `depth(x, y)`, a distance from the edge, is above 0, as u8.

    The lens blurs a finer grid, and each pixel then takes the mean over its square.
    """
    y, x = (np.indices((size[1] * _FINE, size[0] * _FINE), np.float32) + 0.5) / _FINE - 0.5
    fine = np.clip(depth(x, y) * _FINE + 0.5, 0, 1).astype(np.float32)
    if blur:
        fine = cv2.GaussianBlur(fine, (0, 0), blur * _FINE, borderType=cv2.BORDER_REPLICATE)
    cover = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    grain = np.random.default_rng(seed).normal(0, noise, cover.shape)
    return np.rint(levels[0] + (levels[1] - levels[0]) * cover + grain).clip(0, 255).astype("u1")


def disc(cx, cy, radius):
    return lambda x, y: radius - np.hypot(x - cx, y - cy)


def half_plane(cx, cy, degrees):
    """Above 0 past a point, in a direction."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return lambda x, y: (x - cx) * cos + (y - cy) * sin


def bar(cx, cy, degrees, width):
    """`degrees` is the direction across it."""
    return lambda x, y: width / 2 - abs(half_plane(cx, cy, degrees)(x, y))


def union(*depths):
    return lambda x, y: np.max([depth(x, y) for depth in depths], axis=0)


def without(depth, hole):
    return lambda x, y: np.minimum(depth(x, y), -hole(x, y))
