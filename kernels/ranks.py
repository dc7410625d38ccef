"""Filters that pick a pixel by its rank among its neighbours."""

from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._sorting import median_of_sorted, ordered
from pixloom.kernels._types import Pixel, Window
from pixloom.kernels._windows import Shape, half_widths

_LARGEST_NETWORK = 7
_MOST_PICKED = 81


@px.kernel
def median_blur(src: px.Image[Pixel], size: Window = 3) -> px.Image[Pixel]:
    """The median of a square around each pixel: it removes specks and keeps edges."""
    radius = size // 2
    if size > _LARGEST_NETWORK:
        bordered = src.padded(radius, radius, radius, radius)
        slide = _median_by_selection if src.dtype.is_float else _median_by_histogram
        return slide(bordered, src, size)
    offsets = range(-radius, radius + 1)
    column = ordered([src.at(0, dy) for dy in offsets])  # sorted once, for all windows it is in
    return median_of_sorted([[rank.at(dx, 0) for rank in column] for dx in offsets])


@px.loop
def _median_by_histogram(
    bordered: px.Image[Pixel], src: px.Image[Pixel], size: Window
) -> px.Image[Pixel]:
    """Slide a histogram along each row, and move the median from where it was (Huang, 1979)."""
    dst = px.empty_like(src)
    rank = size * size // 2
    lowest = src.dtype.lo
    wide = src.dtype.size > 1
    for y in px.rows(src.height):
        for c in range(src.channels):
            counts = px.zeros(src.dtype.hi - lowest + 1, px.u32)
            blocks = px.zeros(1024, px.u32)
            median = 0
            below = 0
            for x in range(bordered.width):
                for dy in range(size):
                    entering = bordered[y + dy, x, c] - lowest
                    counts[entering] = (counts[entering] + 1) & 0xFFFFFFFF
                    below += 1 if entering < median else 0
                    if wide:
                        blocks[entering >> 6] += 1
                if x < size - 1:
                    continue
                while below > rank:
                    if wide and median & 63 == 0 and below - blocks[(median >> 6) - 1] > rank:
                        median -= 64
                        below -= blocks[median >> 6]
                    else:
                        median -= 1
                        below -= counts[median]
                while below + counts[median] <= rank:
                    if wide and median & 63 == 0 and below + blocks[median >> 6] <= rank:
                        below += blocks[median >> 6]
                        median += 64
                    else:
                        below += counts[median]
                        median += 1
                dst[y, x - size + 1, c] = median + lowest
                for dy in range(size):
                    leaving = bordered[y + dy, x - size + 1, c] - lowest
                    counts[leaving] = (counts[leaving] - 1) & 0xFFFFFFFF
                    below -= 1 if leaving < median else 0
                    if wide:
                        blocks[leaving >> 6] -= 1
    return dst


@px.loop
def _median_by_selection(
    bordered: px.Image[Pixel], src: px.Image[Pixel], size: Window
) -> px.Image[Pixel]:
    """Keep the side of a pivot that holds the median until it is the pivot. The last one starts."""
    dst = px.empty_like(src)
    for y in px.rows(src.height):
        pool = px.empty(size * size, src.dtype)
        for c in range(src.channels):
            pivot = 0.0
            for x in range(src.width):
                for dy in range(size):
                    for dx in range(size):
                        pool[dy * size + dx] = bordered[y + dy, x + dx, c]
                count = size * size
                rank = count // 2
                while True:
                    less = 0
                    more = 0
                    for i in range(count):
                        less += 1 if pool[i] < pivot else 0
                        more += 1 if pool[i] > pivot else 0
                    if less <= rank and rank < count - more:
                        break
                    lower = rank < less
                    kept = 0
                    for i in range(count):
                        value = pool[i]
                        pool[kept] = value
                        kept += 1 if (value < pivot if lower else value > pivot) else 0
                    rank -= 0 if lower else count - more
                    count = kept
                    pivot = pool[count // 2]
                dst[y, x, c] = pivot
                pivot = pivot if pivot == pivot else 0  # a NaN would end every later search at once
    return dst


@px.kernel
def nonlinear_filter(
    src: px.Image[Pixel],
    function: Literal["median", "min", "max"] = "median",
    shape: Literal[Shape, "custom"] = "cross",
    size: Annotated[int, px.Structural, px.Range(1, 9), px.Odd] = 3,
    pattern: Annotated[tuple[tuple[int, ...], ...], px.Structural] = (
        (1, 0, 1),
        (0, 1, 0),
        (1, 0, 1),
    ),
) -> px.Image[Pixel]:
    """The median, the least or the greatest of the pixels under a shape.

    The shape `custom` is the entries of `pattern` that aren't 0, centred on the pixel. Of an even
    count of pixels, the median is the upper of the middle two.
    """
    pixels: list[Any]
    if shape == "custom":
        pixels = [
            src.at(x - len(row) // 2, y - len(pattern) // 2)
            for y, row in enumerate(pattern)
            for x, entry in enumerate(row)
            if entry
        ]
        if not 1 <= len(pixels) <= _MOST_PICKED:
            message = f"needs from 1 to {_MOST_PICKED} entries that aren't 0, and has {len(pixels)}"
            raise px.PortError("pattern", message)
    else:
        reach, offsets = half_widths(size, shape), range(-(size // 2), size // 2 + 1)
        pixels = [src.at(dx, dy) for dy in offsets for dx in offsets if abs(dx) <= reach[abs(dy)]]
    if function == "median":
        return median_of_sorted([[pixel] for pixel in pixels])
    return px.min(pixels) if function == "min" else px.max(pixels)
