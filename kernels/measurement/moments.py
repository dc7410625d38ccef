"""An image's centroid, orientation and moments."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Flag, Pixel, zero_if_missing
from pixloom.kernels.measurement._regions import long_axis_angle

_ORDERS = [(p, total - p) for total in range(4) for p in range(total, -1, -1)]
_RAW = [f"m{p}{q}" for p, q in _ORDERS]
_CENTRAL = [f"mu{p}{q}" for p, q in _ORDERS[3:]]

_STRIP = 64
"""Rows over which a column's moments of u8 fit in u32."""
_AT_ONCE = 4
"""Rows that are added in one pass over the columns' sums."""


def _shifted(local: Mapping[tuple[int, int], Any], p: int, q: int, x: Any, y: Any) -> Any:
    """A moment about 0, 0 from the moments about the point `x`, `y`."""
    return sum(
        math.comb(p, i) * math.comb(q, j) * x ** (p - i) * y ** (q - j) * local[i, j]
        for i in range(p + 1)
        for j in range(q + 1)
    )


def _with_rows(total: Any, pixels: Sequence[Any], first: Any, order: int) -> Any:
    """A column's moment, with its pixels from the row `first` on."""
    is_float = total.dtype.is_float
    for n, pixel in enumerate(pixels):
        power = (first + n) ** order
        total += pixel * (px.cast(power, px.f64) if is_float else power)
    return total if is_float else total & px.u32.peak


@px.loop
def _strip_moments(src: px.Image[Any]) -> px.Image[px.f64]:
    """A row for each strip: its moments about its first used column and top row, and that column.

    About the image's corner, the moments of a small, far object would be so large that its central
    ones drown in their rounding. Summing down the columns first leaves four products to a pixel.
    """
    count = (src.height + _STRIP - 1) // _STRIP
    strips = px.empty((count, 1), px.f64, channels=len(_ORDERS) + 1)
    lane = px.u32 if src.dtype is px.u8 else px.f64
    for strip in px.rows(strips.height):
        columns, local = px.zeros((4, src.width), lane), px.zeros(len(_ORDERS), px.f64)
        rows = min(src.height - strip * _STRIP, _STRIP)
        for first in range(0, rows, _AT_ONCE):
            lines = [src[strip * _STRIP + min(first + n, rows - 1)] for n in range(_AT_ONCE)]
            for x in range(src.width):
                pixels = [
                    px.select(first + n < rows, zero_if_missing(line[x]), 0)
                    for n, line in enumerate(lines)
                ]
                for k in range(4):
                    columns[k, x] = _with_rows(columns[k, x], pixels, first, k)
        left = 0
        while left < src.width - 1 and columns[0, left] == 0:
            left += 1
        for x in range(src.width):
            for i, (p, q) in enumerate(_ORDERS):
                local[i] += px.cast(x - left, px.f64) ** p * columns[q, x]
        for i in range(len(_ORDERS)):
            strips[strip, 0, i] = local[i]
        strips[strip, 0, len(_ORDERS)] = left
    return strips


@px.loop
def _add_strips(sums: Any, strips: Any, x: Any, y: Any) -> None:
    """Add up the moments of all strips about the point `x`, `y`."""
    for strip in range(strips.height):
        local = dict(zip(_ORDERS, [strips[strip, 0, i] for i in range(len(_ORDERS))], strict=True))
        left, top = strips[strip, 0, len(_ORDERS)], px.cast(strip * _STRIP, px.f64)
        for i, (p, q) in enumerate(_ORDERS):
            sums[i] += _shifted(local, p, q, left - x, top - y)


@px.loop
def _moment_table(strips: px.Image[px.f64]) -> px.Table[px.Pose]:
    table = px.table(1, **dict.fromkeys(["x", "y", "angle", *_RAW, *_CENTRAL], px.f64))
    raw, central = px.zeros(len(_ORDERS), px.f64), px.zeros(len(_ORDERS), px.f64)
    _add_strips(raw, strips, 0, 0)
    if raw[0] != 0:
        x, y = raw[1] / raw[0], raw[2] / raw[0]
        _add_strips(central, strips, x, y)
        table.append(
            x=x,
            y=y,
            angle=long_axis_angle(central[3], central[4], central[5]),
            **dict(zip(_RAW, [raw[i] for i in range(len(_RAW))], strict=True)),
            **dict(zip(_CENTRAL, [central[i] for i in range(3, len(_RAW))], strict=True)),
        )
    return table


@px.kernel(aliases="moments_central, area_center_gray, centroid, centre of mass, orientation")
def moments(
    src: Annotated[px.Image[Pixel], px.Channels(1)], binary: Flag = False
) -> px.Table[px.Pose]:
    """One row: the centroid `x`, `y`, the long axis's `angle`, and moments up to the third order.

    The raw moments are `m00` to `m03`, and the central ones `mu20` to `mu03`. The angle is in
    degrees, clockwise from the right. With `binary`, each pixel that isn't 0 weighs 1. NaN
    weighs nothing, and an image that weighs nothing gives no row.

    Args:
        binary: Whether each pixel that isn't 0 weighs 1, instead of its value.
    """
    weight = px.select(zero_if_missing(src) != 0, 1, 0).astype(px.u8) if binary else src
    return _moment_table(_strip_moments(weight))
