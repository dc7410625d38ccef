"""Numbers that sum up an image: means, extremes, sums and projections. NaN is no data."""

import math
from typing import Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._types import (
    Flag,
    Number,
    Pixel,
    Plane,
    measured,
    zero_if_missing,
)

_STRIP = 64
"""The rows of an integral image that one thread makes at a time."""


class MeanAndDeviation(NamedTuple):
    mean: px.Scalar[px.f64]
    stddev: px.Scalar[px.f64]


@px.kernel(aliases="intensity, Measure, average brightness, standard deviation, statistics")
def mean_stddev(src: px.Image[Pixel], mask: Plane | None = None) -> MeanAndDeviation:
    """Each channel's mean and standard deviation, over the image or only where `mask` is set.

    NaNs are passed over. With no pixel left, both are NaN.
    """
    # Sum the differences from one of the pixels, so that a large mean doesn't swamp the deviation.
    first = src.gather(0, 0)
    counts = True if mask is None else mask.gather(0, 0) != 0
    origin = px.select((abs(first) < math.inf) & counts, first, 0) if src.dtype.is_float else 0
    values, count = src, src.width * src.height
    if mask is not None or src.dtype.is_float:
        counted = measured(src) & (True if mask is None else mask != 0)
        values, count = px.select(counted, src, origin), px.sum(counted)
    if src.dtype.is_float:
        values = values.astype(px.f64) - origin
    mean, squares = (px.sum(v).astype(px.f64) / count for v in (values, values * values))
    return MeanAndDeviation(origin + mean, px.sqrt(px.max(squares - mean * mean, 0)))


@px.loop
def _first_positions(
    src: px.Image[Any], by_row: px.Tensor[Any], wanted: px.Scalar[Any]
) -> px.Table:
    """`by_row` has each row's extreme, so only one row is searched."""
    places = px.table(src.channels, x=px.s32, y=px.s32, channel=px.s32, value=src.dtype)
    for c, value in enumerate(wanted):
        for y in range(src.height):
            if by_row[y, c] == value:
                for x in range(src.width):
                    if src[y, x, c] == value:
                        places.append(x=x, y=y, channel=c, value=value)
                        break
                break
    return places


class Extremes(NamedTuple):
    min: px.Scalar[Any]
    max: px.Scalar[Any]
    min_at: px.Table[px.Point]
    max_at: px.Table[px.Point]


@px.kernel(aliases="minMaxLoc, min_max_gray, brightest pixel, darkest pixel, extremes")
def min_max(src: px.Image[Number]) -> Extremes:
    """Each channel's least and greatest value, and where each first occurs. NaNs are passed over.

    The tables have a row of `x`, `y`, `channel` and `value` for each channel. For every place, wire
    a value to `threshold_range` and that to `find_points`.
    """
    least, greatest = px.amin(src), px.amax(src)
    if src.dtype.is_float:
        least, greatest = (px.select(least <= greatest, e, math.nan) for e in (least, greatest))
    return Extremes(
        least,
        greatest,
        _first_positions(src, px.amin(src, "x"), least),
        _first_positions(src, px.amax(src, "x"), greatest),
    )


@px.kernel(aliases="countNonZero, mask area, area fraction, coverage")
def count_pixels(src: px.Image[Number]) -> px.Scalar[px.s64]:
    """How many pixels of each channel aren't 0 or NaN: the area of a mask."""
    return px.sum((src != 0) & measured(src))


@px.loop
def _float_integral(src: px.Image[px.f32]) -> px.Image[px.f64]:
    sums = px.empty_like(src, px.f64)
    sums[0] = 0
    for y in range(src.height):
        along = px.zeros(src.channels, px.f64)
        for x in range(src.width):
            for c in range(src.channels):
                along[c] += zero_if_missing(src[y, x, c])
                sums[y, x, c] = along[c] + sums[max(y - 1, 0), x, c]
    return sums


@px.loop
def _add_row(columns: Any, row: Any) -> None:
    """No image's sum overflows an s64, and wrapping spares the check."""
    for x in range(len(row)):
        for c in range(row.channels):
            columns[x, c] = px.wrap(columns[x, c] + row[x, c], columns.dtype)


@px.loop
def _integral(src: px.Image[Pixel], dtype: px.DType) -> px.Image[Any]:
    """Integers add up in any order, so each strip of rows starts from the columns' sums above."""
    sums = px.empty_like(src, dtype)
    strips = (src.height + _STRIP - 1) // _STRIP
    above = px.zeros((strips, src.width), dtype, channels=src.channels)
    for strip in px.parallel(range(1, strips)):
        for y in range((strip - 1) * _STRIP, strip * _STRIP):
            _add_row(above[strip], src[y])
    for strip in range(2, strips):
        before = above[strip - 1]
        for x in range(src.width):
            for c in range(src.channels):
                above[strip, x, c] = px.wrap(above[strip, x, c] + before[x, c], dtype)
    for strip in px.rows(strips):
        for y in range(strip * _STRIP, min((strip + 1) * _STRIP, src.height)):
            _add_row(above[strip], src[y])
            along = px.zeros(src.channels, dtype)
            for x in range(src.width):
                for c in range(src.channels):
                    sums[y, x, c] = along[c] = px.wrap(along[c] + above[strip, x, c], dtype)
    return sums


@px.kernel(aliases="integral_image, summed-area table, cumulative sum")
def integral(src: px.Image[Pixel], wrap: Flag = False) -> px.Image[Any]:
    """At each pixel, the sum of all that are neither below it nor to its right, as s64 or f64.

    With `wrap`, integer sums are u32, modulo 2³². That is faster, and a box's sum from its four
    corners is still right if it is taken modulo 2³² too. NaN adds nothing.

    Args:
        wrap: Whether integer sums are u32 and wrap around, which is faster.
    """
    if src.dtype.is_float:
        return _float_integral(src)
    return _integral(src, px.u32 if wrap else px.s64)


@px.kernel(aliases="reduce, gray_projections, Plot Profile, row sums, column sums")
def projection(
    src: px.Image[Number],
    of: Literal["rows", "columns"] = "rows",
    function: Literal["mean", "sum", "min", "max"] = "mean",
) -> px.Tensor[Any]:
    """A vector with one number for each row, or for each column: a profile of the image.

    Means are f64, sums s64 or f64, and extremes have the image's type. NaNs are passed over, and
    a line of nothing else has the sum 0 and otherwise gives NaN.

    Args:
        of: Whether each row or each column gives a number.
        function: How a line's pixels become one number.
    """
    axis: Literal["x", "y"] = "x" if of == "rows" else "y"
    if function == "sum":
        return px.sum(zero_if_missing(src), axis)
    length = src.width if of == "rows" else src.height
    count = px.sum(measured(src), axis) if src.dtype.is_float else length
    if function == "mean":
        return px.sum(zero_if_missing(src), axis).astype(px.f64) / count
    extreme = px.amin(src, axis) if function == "min" else px.amax(src, axis)
    return px.select(count > 0, extreme, math.nan) if src.dtype.is_float else extreme
