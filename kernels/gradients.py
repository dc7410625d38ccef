"""Derivatives, and the strength and direction of edges."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

import pixloom as px
from pixloom.kernels._types import Number, Pixel
from pixloom.kernels._windows import correlate


class Gradient(NamedTuple):
    dx: px.Image[Any]
    dy: px.Image[Any]


@px.kernel
def sobel(
    src: px.Image[Pixel], size: Annotated[int, px.Structural, px.Range(1, 7), px.Odd] = 3
) -> Gradient:
    """The derivatives to the right and downwards: s16 from u8, s32 from 16 bits, f32 from f32."""
    smooth = [math.comb(size - 1, i) for i in range(size)]
    inner = max(size - 2, 1)
    slope = np.convolve([math.comb(inner - 1, i) for i in range(inner)], [-1, 0, 1]).tolist()
    dtype = px.f32 if src.dtype.is_float else px.s16 if src.dtype is px.u8 else px.s32
    dx = correlate(correlate(src, "y", smooth), "x", slope)
    dy = correlate(correlate(src, "y", slope), "x", smooth)
    return Gradient(dx.astype(dtype), dy.astype(dtype))


@px.kernel
def magnitude(
    dx: px.Image[Number], dy: px.Image[Number], norm: Literal["l1", "l2"] = "l2"
) -> px.Image[Number]:
    """The length of the gradient: the sum of absolutes for `l1`, and Euclid's for `l2`."""
    if norm == "l1":
        return abs(dx) + abs(dy)
    real = px.f32 if dx.dtype.size == 1 or dx.dtype is px.f32 else px.f64
    return px.sqrt(dx.astype(real) ** 2 + dy.astype(real) ** 2)
