"""Sums and extremes over a window, in few steps however wide, and what it sees past an edge."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import Image

Axis = Literal["x", "y"]
Shape = Literal["square", "cross", "disc"]
Border = Literal["replicate", "mirror", "zero", "constant"]
"""What lies past an image's edge: the edge's pixels, the image mirrored there, 0 or a value."""
BorderValue = Annotated[float, px.f64, px.Structural]

_WIDEST_DIRECT = 9
"""The widest window that is cheaper to read pixel by pixel."""


def extended(src: Image, border: Border, value: float, reach: int) -> Image:
    """The image with `reach` pixels of its border on every side."""
    outside = {"zero": 0, "constant": value}.get(border)
    if outside is not None and not src.dtype.is_float:
        outside = min(max(round(outside), src.dtype.lo), src.dtype.hi)
    return src.padded(reach, reach, reach, reach, outside=outside, mirror=border == "mirror")


def mirrored(index: Any, length: Any) -> Any:
    """The index inside a side that a mirrored border shows at `index`, for a loop kernel."""
    index %= px.max(2 * length - 2, 1)
    return px.min(index, 2 * length - 2 - index)


def bordered(
    src: Image, border: Border, value: float, size: int, apply: Callable[[Image], Image]
) -> Image:
    """`apply(src)` with a border, for a filter whose window is at most `size` wide and high.

    Every filter replicates by itself. Any other border is added first and cut off afterwards.
    """
    reach = size // 2
    if border == "replicate" or not reach:
        return apply(src)
    return apply(extended(src, border, value, reach)).padded(-reach, -reach, -reach, -reach)


def half_widths(size: int, shape: Shape, height: int | None = None) -> list[int]:
    """How far a shape reaches to each side, in its middle row and in each one further out."""
    radius, rows = size // 2, (height or size) // 2
    if shape == "disc" and rows:
        return [round(radius * math.sqrt(rows**2 - dy**2) / rows) for dy in range(rows + 1)]
    return [radius] + [radius if shape == "square" else 0] * rows


def along(src: Image, axis: Axis, offset: int, mirror: bool = False) -> Image:
    return src.at(offset, 0, mirror=mirror) if axis == "x" else src.at(0, offset, mirror=mirror)


def total(terms: Sequence[Image]) -> Image:
    return reduce(operator.add, terms)


def correlate(
    src: Image,
    axis: Axis,
    weights: Sequence[Any],
    mirror: bool = False,
    dtype: px.DType | None = None,
) -> Image:
    """A weighted sum along one axis. Pixels with equal or opposite weights share a product.

    With `dtype`, each pixel is converted as it is read, so `src` is stored in its own type.
    """

    def read(offset: int) -> Image:
        pixel = along(src, axis, offset, mirror) if offset else src
        return pixel.astype(dtype) if dtype else pixel

    radius = len(weights) // 2
    terms = [] if radius and _equal_constants(weights[radius], 0) else [read(0) * weights[radius]]
    for offset in range(1, radius + 1):
        before, after = weights[radius - offset], weights[radius + offset]
        a, b = read(-offset), read(offset)
        if before is after or _equal_constants(before, after):
            terms.append((a + b) * after)
        elif _equal_constants(before, -after):
            terms.append((b - a) * after)
        else:
            terms.append(a * before + b * after)
    return total(terms)


def _equal_constants(weight: Any, number: Any) -> bool:
    return isinstance(weight, int | float) and isinstance(number, int | float) and weight == number


def extreme(src: Image, axis: Axis, radius: int, pick: Callable[..., Image]) -> Image:
    """The extreme within `radius`. Windows may overlap, so each step triples the width."""
    if 2 * radius + 1 <= _WIDEST_DIRECT:
        return pick([along(src, axis, offset) for offset in range(-radius, radius + 1)])
    reached = 0
    while reached < radius:
        step = min(2 * reached + 1, radius - reached)
        src = pick(along(src, axis, -step), src, along(src, axis, step))
        reached += step
    return src


def window_sum(src: Image, axis: Axis, size: int) -> Image:
    """The sum of `size` pixels around each one, from sums of 1, 4, 16 and 64 pixels.

    Down a column of integers, the compiler makes a running sum of the plain one.
    """
    before = size // 2
    if size <= _WIDEST_DIRECT or (axis == "y" and not src.dtype.is_float):
        return total([along(src, axis, offset - before) for offset in range(size)])

    def padded(image: Image, first: int, last: int) -> Image:
        return image.padded(first, last, 0, 0) if axis == "x" else image.padded(0, 0, first, last)

    # Pad first: the edge's pixels must repeat, and not the edge's partial sums.
    block, width, start, terms = padded(src, before, size - 1 - before), 1, size, []
    while width <= size:
        for _ in range(size // width % 4):
            start -= width
            terms.append(padded(block, -start, start - (size - 1)))
        block, width = total([along(block, axis, i * width) for i in range(4)]), width * 4
    return total(terms)
