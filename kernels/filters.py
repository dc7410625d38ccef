"""Smoothing filters. Past its edge, an image repeats the edge's pixels."""

import math
from typing import Annotated

import pixloom as px
from pixloom.kernels._types import Pixel, Window
from pixloom.kernels._windows import correlate, window_sum
from pixloom.runtime.limits import MAX_WINDOW

_BINOMIAL = {1: (1,), 3: (1, 2, 1), 5: (1, 4, 6, 4, 1), 7: (2, 7, 14, 18, 14, 7, 2)}


@px.kernel
def box_blur(
    src: px.Image[Pixel], size: Annotated[int, px.Structural, px.Range(1, MAX_WINDOW)] = 3
) -> px.Image[Pixel]:
    """The mean of a square around each pixel."""
    area = size * size
    total = window_sum(window_sum(src, "y", size), "x", size)
    return total * (1 / area) if src.dtype.is_float else (total + area // 2) // area


@px.kernel
def gaussian_blur(
    src: px.Image[Pixel],
    size: Window = 5,
    sigma: Annotated[float, px.Structural, px.Range(0, 100)] = 0,
) -> px.Image[Pixel]:
    """Blur with a Gaussian. A `sigma` of 0 follows from `size`."""
    if sigma == 0 and size in _BINOMIAL:
        weights, scale = _BINOMIAL[size], sum(_BINOMIAL[size]) ** 2
        total = correlate(correlate(src, "y", weights), "x", weights)
        return total * (1 / scale) if src.dtype.is_float else (total + scale // 2) // scale
    sigma = sigma or 0.3 * ((size - 1) / 2 - 1) + 0.8
    bell = [math.exp(-((i - size // 2) ** 2) / (2 * sigma**2)) for i in range(size)]
    shares = [height / sum(bell) for height in bell]
    return correlate(correlate(src, "y", shares), "x", shares)
