"""Derivatives, the strength and direction of edges, and edge maps."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

import pixloom as px
from pixloom.kernels._bits import flood
from pixloom.kernels._types import (
    Colours,
    Image,
    Number,
    Pixel,
    Plane,
    signed,
)
from pixloom.kernels._windows import Border, BorderValue, bordered, correlate, extreme

Aperture = Annotated[int, px.Structural, px.Range(1, 7), px.Odd]
Strength = Annotated[float, px.Range(0, 1e9)]

_WIDEST_IN_INTEGERS = 7


class Gradient(NamedTuple):
    dx: px.Image[Any]
    dy: px.Image[Any]


def _gradient(
    src: Image, smooth: list[Any], slope: list[Any], border: Border, border_value: float
) -> Gradient:
    def filtered(down: list[Any], across: list[Any]) -> Image:
        return bordered(
            src,
            border,
            border_value,
            len(slope),
            lambda e: correlate(correlate(e, "y", down), "x", across),
        )

    return Gradient(filtered(smooth, slope), filtered(slope, smooth))


def unclipped_sobel(
    src: Image, size: int, border: Border = "replicate", border_value: BorderValue = 0
) -> Gradient:
    """Sobel's derivatives in a type that holds them all."""
    inner = max(size - 2, 1)
    smooth: list[float] = [math.comb(size - 1, i) for i in range(size)]
    slope = np.convolve([math.comb(inner - 1, i) for i in range(inner)], [-1, 0, 1]).tolist()
    if size > _WIDEST_IN_INTEGERS:
        src, smooth, slope = src.astype(px.f32), [*map(float, smooth)], [*map(float, slope)]
    dtype = px.s32 if src.dtype is px.u8 and size > 5 else signed(src.dtype)
    return Gradient(
        *(part.astype(dtype) for part in _gradient(src, smooth, slope, border, border_value))
    )


@px.kernel(aliases="spatialGradient, sobel_amp, Find Edges, derivative, gradient, edge filter")
def sobel(
    src: Colours[Pixel],
    size: Annotated[int, px.Structural, px.Range(1, 31), px.Odd] = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> Gradient:
    """The derivatives to the right and downwards: s16 from u8, s32 from 16 bits, f32 from f32.

    At a `size` of 7, steep edges in u8 saturate. Larger sizes give f32.

    Args:
        size: The side of the filter, in pixels. A larger one smooths more.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="gray"
    """
    dtype = px.f32 if size > _WIDEST_IN_INTEGERS else signed(src.dtype)
    return Gradient(
        *(part.astype(dtype) for part in unclipped_sobel(src, size, border, border_value))
    )


@px.kernel(aliases="derivative, gradient, edge filter")
def scharr(
    src: Colours[Pixel], border: Border = "replicate", border_value: BorderValue = 0
) -> Gradient:
    """As `sobel` of size 3, but four times as large and truer in direction.

    Args:
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    parts = _gradient(src, [3, 10, 3], [-1, 0, 1], border, border_value)
    return Gradient(*(part.astype(signed(src.dtype)) for part in parts))


@px.kernel(aliases="cartToPolar, sobel_amp, gradient strength, edge strength")
def magnitude(
    dx: Colours[Number], dy: Colours[Number], norm: Literal["l1", "l2"] = "l2"
) -> px.Image[Number]:
    """The length of the gradient: the sum of absolutes for `l1`, and Euclid's for `l2`.

    Args:
        norm: How the two derivatives are combined. `l1` is faster, and `l2` the same in all
            directions.
    """
    if norm == "l1":
        return abs(dx) + abs(dy)
    real = px.f32 if dx.dtype.size == 1 or dx.dtype is px.f32 else px.f64
    return px.sqrt(dx.astype(real) ** 2 + dy.astype(real) ** 2)


@px.kernel(aliases="cartToPolar, sobel_dir, gradient direction, orientation, atan2")
def phase(
    dx: Colours[Number],
    dy: Colours[Number],
    unit: Literal["degrees", "radians", "byte"] = "degrees",
) -> px.Image[Any]:
    """The direction of the gradient, clockwise from the right, from 0 to under a full turn.

    It is f32, but `byte` gives u8 with 256 steps to the turn.

    Args:
        unit: The unit of the angle.
    """
    turn = {"degrees": 360.0, "radians": math.tau, "byte": 256.0}[unit]
    angle = px.atan2(dy.astype(px.f32), dx.astype(px.f32)) * (turn / math.tau)
    if unit == "byte":
        return (angle.astype(px.s16) & 255).astype(px.u8).holding()
    angle = px.select(angle < 0, angle + turn, angle + 0.0)
    return px.select(angle >= turn, 0.0, angle).holding()


def is_peak(src: Image, radius: int) -> Image:
    """Whether no pixel within the radius is greater, and none that comes later is as great."""
    low = src.dtype.limits[0]
    across = extreme(src, "x", radius, px.max)
    steps = range(1, radius + 1)
    earlier, later = (
        px.max(
            *(src.at(sign * i, 0, outside=low) for i in steps),
            *(across.at(0, sign * i, outside=low) for i in steps),
        )
        for sign in (-1, 1)
    )
    return (src >= earlier) & (src > later)


@px.kernel(aliases="nonmax_suppression_amp, nms, thin peaks")
def non_max_suppression(
    src: Colours[Pixel],
    ignore: Annotated[px.Mask, px.Alpha.KEPT] | None = None,
    size: Annotated[int, px.Structural, px.Range(3, 63), px.Odd] = 3,
) -> px.Image[Pixel]:
    """Keep each pixel that is the greatest in the square around it. Of equals, the last is kept.

    The others become 0, or -32768 in s16. Pixels in the mask `ignore` stay, and suppress none.

    Args:
        size: The side of the square in which a pixel must be the greatest.
    """
    suppressed = 0 if src.dtype.is_float else src.dtype.lo
    if ignore is None:
        return px.select(is_peak(src, size // 2), src, suppressed)
    rivals = px.select(ignore != 0, src.dtype.limits[0], src)
    return px.select((ignore != 0) | is_peak(rivals, size // 2), src, suppressed)


@px.kernel(aliases="edges_image, Find Edges, edge detection")
def canny(
    src: px.Image[Pixel],
    low: Strength = 50,
    high: Strength = 150,
    size: Annotated[int, px.Structural, px.Range(3, 7), px.Odd] = 3,
    norm: Literal["l1", "l2"] = "l1",
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> Plane:
    """Thin edges: ridges of the Sobel gradient above `high`, followed while they stay above `low`.

    In a colour image, each pixel takes the channel with the steepest gradient. Blur a noisy image
    first.

    Args:
        low: The gradient down to which an edge is followed. Less gives longer edges.
        high: The gradient that starts an edge. Less finds more edges.
        size: The side of the Sobel filter, in pixels.
        norm: How the two derivatives are combined. `l1` is faster, and `l2` the same in all
            directions.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="gray"
    """
    # Alpha counts as a channel here, since the outline of a cut-out is an edge.
    slopes = list(zip(*unclipped_sobel(src.holding(), size, border, border_value), strict=True))
    strengths = [abs(x) + abs(y) if norm == "l1" else x * x + y * y for x, y in slopes]
    (dx, dy), strength = slopes[0], strengths[0]
    for (x, y), other in zip(slopes[1:], strengths[1:], strict=True):
        dx, dy = px.select(other > strength, x, dx), px.select(other > strength, y, dy)
        strength = px.max(strength, other)

    def near(x: int, y: int) -> Image:
        return strength.at(x, y, outside=0)

    def above(level: Any) -> Image:
        level = px.cast(level, px.f64) ** (1 if norm == "l1" else 2)
        return strength > (level if src.dtype.is_float else px.floor(level)).astype(strength.dtype)

    # The direction is the nearest of four. 13573 / 2**15 is the tangent of 22.5 degrees.
    run, rise = abs(dx), abs(dy)
    if src.dtype.is_float:
        flat, steep = rise < run * (13573 / 2**15), rise > run * (2 + 13573 / 2**15)
    else:
        part = (run * 13573) >> 15
        flat, steep = rise <= part, rise > part + 2 * run
    rising = (dx < 0) ^ (dy < 0)
    before = px.select(rising, near(1, -1), near(-1, -1))
    after = px.select(rising, near(-1, 1), near(1, 1))
    before = px.select(flat, near(-1, 0), px.select(steep, near(0, -1), before))
    after = px.select(flat, near(1, 0), px.select(steep, near(0, 1), after))
    ridge = (strength > before) & ((strength > after) | ((flat | steep) & (strength == after)))
    return flood(ridge & above(px.max(low, high)), ridge & above(px.min(low, high)), 8)
