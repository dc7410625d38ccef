"""Histograms, and their equalisation."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import (
    Colours,
    Flag,
    Image,
    Light,
    Pixel,
    Plane,
    measured,
    saturated,
)
from pixloom.kernels._windows import mirrored

Tiles = Annotated[int, px.Range(1, 64)]
Fixed = Annotated[int, px.Structural]

_FLOAT_LEVELS = 4096


@px.loop
def _rebinned(counts: px.Tensor[px.s64], bin_of: px.Tensor[px.s32], bins: int) -> px.Tensor[px.s64]:
    merged = px.zeros(bins, px.s64, channels=counts.channels)
    for value in range(counts.width):
        if 0 <= bin_of[value] < bins:
            for c in range(counts.channels):
                merged[bin_of[value], c] += counts[value, c]
    return merged


@px.kernel(aliases="calcHist, gray_histo, distribution")
def histogram(
    src: px.Image[Pixel],
    mask: Plane | None = None,
    bins: Annotated[int, px.Structural, px.Range(1, 65536)] = 256,
    low: Annotated[float, px.f64] = 0,
    high: Annotated[float, px.f64] = 0,
) -> px.Tensor[px.s64]:
    """How many pixels fall in each of `bins` equal bins from `low` to under `high`, per channel.

    With `low` and `high` both 0, the bins cover all from the type's least integer, or a float's 0,
    up to white. With `mask` wired, only its pixels count. NaN is in no bin.

    Args:
        bins: How many bins the range is divided into.
        low: Where the first bin starts.
        high: Where the last bin ends. With `low` and `high` both 0, the bins run up to white.
    """
    whole, dtype = (low == 0) & (high == 0), src.dtype
    px.require(whole | (low < high), "low, {}, must be under high, {}", low, high)
    first = px.select(whole, px.cast(dtype.lo, px.f64), low)
    last = px.select(whole, px.cast(src.peak + dtype.is_integer, px.f64), high)

    def bin_of(value: Image) -> Image:
        value = value.astype(px.f64)
        index = px.min(px.floor((value - first) * bins / (last - first)), bins - 1)
        inside = (value >= first) & ((value < last) | (whole & dtype.is_float & (value == last)))
        return px.select(inside, index, -1).astype(px.s32)

    def counted(index: Image, count: int) -> Image:
        return px.histogram(index if mask is None else px.select(mask != 0, index, count), count)

    if dtype.is_float:
        return counted(bin_of(src), bins)
    values = dtype.hi - dtype.lo + 1
    return _rebinned(counted(src - dtype.lo, values), bin_of(px.arange(values) + dtype.lo), bins)


def _bins(src: Image) -> int:
    return _FLOAT_LEVELS if src.dtype.is_float else src.peak + 1


def _top(src: Image) -> int:
    """What a curve gives for white. The curves of floats are u16."""
    return px.u16.peak if src.dtype.is_float else src.peak


def _levels(src: Image) -> Image:
    """Each pixel's bin. Floats from black to white go in steps, and NaN lies past the last."""
    if not src.dtype.is_float:
        return saturated(src, src).astype(src.dtype)
    steps = px.min((src * ((_FLOAT_LEVELS - 1) / src.peak)).astype(px.u16), _FLOAT_LEVELS - 1)
    return px.select(measured(src), steps, _FLOAT_LEVELS)


def _from_curve(curved: Image, src: Image) -> Image:
    if not src.dtype.is_float:
        return curved
    return px.select(measured(src), curved / px.u16.peak * src.peak, src)


@px.loop
def _equalising_curve(counts: px.Tensor[px.s64], dtype: px.DType, top: Fixed) -> px.Tensor[Any]:
    curve = px.zeros_like(counts, dtype)
    for c in range(counts.channels):
        darkest = 0
        while darkest < counts.width - 1 and not counts[darkest, c]:
            darkest += 1
        brighter = 0
        for level in range(darkest + 1, counts.width):
            brighter += counts[level, c]
        curve[darkest, c] = 0 if brighter else darkest * top // (counts.width - 1)
        below = 0
        for level in range(darkest + 1, counts.width):
            below += counts[level, c]
            curve[level, c] = below * (top / brighter)
    return curve


@px.kernel(aliases="equ_histo_image, Enhance Contrast, histogram equalisation")
def equalize_hist(src: Colours[Light]) -> px.Image[Light]:
    """Spread each channel's values so that all from black to white are about equally common.

    Floats are counted in 4096 steps.
    """
    levels = _levels(src)
    curve = _equalising_curve(px.histogram(levels, _bins(src)), levels.dtype, _top(src))
    return _from_curve(curve[levels], src)


@px.loop
def _tile_curves(
    src: px.Image[Any],
    bins: Fixed,
    white: Fixed,
    has_gaps: Flag,
    limit: float,
    columns: Tiles,
    rows: Tiles,
    width: int,
    height: int,
) -> px.Image[Any]:
    """A row for each tile of this size. The last tiles reach past the image, which is mirrored.

    With `has_gaps`, a pixel of the level `bins` has no value, and doesn't count.
    """
    curves = px.empty((columns * rows, bins), src.dtype)
    # A counter can't be raised again until it is stored, so neighbours take turns among sets.
    sets = 4 if bins <= 256 else 1
    for tile in px.rows(curves.height):
        counts = px.zeros(sets * bins + has_gaps, px.u32)
        left, top = tile % columns * width, tile // columns * height
        for row in range(top, top + height):
            y = mirrored(row, src.height)
            turns = max(min(width, src.width - left), 0) // sets
            for turn in range(turns):
                for n in tuple(range(sets)):
                    at = n * bins + src[y, left + turn * sets + n]
                    counts[at] = (counts[at] + 1) & px.u32.peak
            for x in range(left + turns * sets, left + width):
                counts[src[y, x if x < src.width else mirrored(x, src.width)]] += 1
        for n in tuple(range(1, sets)):
            for level in range(bins):
                counts[level] += counts[n * bins + level]
        area = width * height - (counts[bins] if has_gaps else 0)
        if has_gaps and area == 0:  # an empty tile changes no level
            for level in range(bins):
                counts[level] = 1
            area = bins
        ceiling = max(int(px.cast(limit, px.f64) * area / bins), 1) if limit > 0 else area
        excess = 0
        for level in range(bins):
            excess += max(counts[level] - min(ceiling, px.u32.peak), 0)
            counts[level] = min(counts[level], ceiling)
        for extra in range(excess % bins):
            counts[extra * (bins // (excess % bins))] += 1
        below = 0
        for level in range(bins):
            below += counts[level] + excess // bins
            curves[tile, level] = below * (white / area)
    return curves


def _from_four_tiles(
    curves: Image, levels: Image, left: Image, upper: Image, columns: Any, rows: Any
) -> list[Image]:
    """Each level on the curves of a tile and of those after it, across and down.

    Four bytes fit one word, so a pixel of u8 takes them from a table with one load.
    """

    def four(level: Image, column: Image, row: Image) -> list[Image]:
        return [
            curves.gather(
                level,
                px.clamp(row + dy, 0, rows - 1) * columns + px.clamp(column + dx, 0, columns - 1),
            )
            for dy in (0, 1)
            for dx in (0, 1)
        ]

    if levels.dtype is not px.u8:
        return four(levels, left, upper)
    x, y = px.coords(width=(columns + 1) * 256, height=rows + 1)
    a, b, c, d = four(x % 256, x // 256 - 1, y - 1)
    words = a + (b << 8) + (c << 16) + (d << 24)
    word = words.gather(px.clamp(left + 1, 0, columns) * 256 + levels, upper + 1)
    return [(word >> 8 * n) & 255 for n in range(4)]


@px.kernel(aliases="createCLAHE, equalize_adapthist, Enhance Local Contrast, adaptive equalisation")
def clahe(
    src: Colours[Light],
    limit: Annotated[float, px.Range(0, 256)] = 2,
    columns: Tiles = 8,
    rows: Tiles = 8,
) -> px.Image[Light]:
    """Equalise contrast locally, in a grid of tiles whose curves blend, each channel by itself.

    `limit` is the most that contrast may grow, which holds noise down; 0 means no limit.

    Args:
        limit: The most that contrast may grow, or 0 for no limit. More shows more noise.
        columns: How many tiles there are across.
        rows: How many tiles there are down.
    """
    uneven = px.select((src.width % columns != 0) | (src.height % rows != 0), 1, 0)
    width, height = src.width // columns + uneven, src.height // rows + uneven

    def between(position: Any, size: Any) -> tuple[Any, Any]:
        """The last tile whose centre lies before a position, from -1, and how far before."""
        place = position * (1 / size) - 0.5
        before = px.floor(place).astype(px.s16)
        return before, place - before

    x, y = px.coords(src)
    (left, across), (upper, down) = between(x, width), between(y, height)
    channels = []
    for levels in _levels(src):
        curves = _tile_curves(
            levels, _bins(src), _top(src), src.dtype.is_float, limit, columns, rows, width, height
        )
        a, b, c, d = _from_four_tiles(curves, levels, left, upper, columns, rows)
        above, below = a * (1 - across) + b * across, c * (1 - across) + d * across
        channels.append(above * (1 - down) + below * down)
    return _from_curve(px.stack(channels), src)
