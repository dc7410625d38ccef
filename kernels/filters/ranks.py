"""Filters that pick a pixel by its rank among its neighbours."""

from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Image,
    Mixed,
    Pixel,
    Window,
    alpha_weighted,
)
from pixloom.kernels._windows import Border, BorderValue, Shape, bordered, half_widths
from pixloom.kernels.filters._sorting import median_of_sorted, ordered

_LARGEST_NETWORK = 7
"""The widest window whose median comes from a sorting network."""
_LARGEST_SEARCH = 15
"""The widest for a search by bits. That is vectorised but grows with the window's area, while a
sliding histogram is scalar but grows only with its side.
"""
_MOST_UNROLLED = 31
_MOST_PICKED = 81


@px.kernel(
    aliases="median, median_filter, median_image, Despeckle, salt and pepper, denoise, hot pixels, "
    "remove noise"
)
def median_blur(
    src: px.Image[Pixel],
    size: Window = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Pixel]:
    """The median of a square around each pixel: it removes specks and keeps edges.

    Args:
        size: The side of the square, in pixels. Specks of under half its area vanish.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: size=7
    """

    def median(image: Image) -> Image:
        return bordered(image, border, border_value, size, lambda larger: _median(larger, size))

    # A large median of floats would cost many times as much as one of integers.
    return alpha_weighted(median, src, size <= _LARGEST_NETWORK)


def _median(src: Image, size: int) -> Image:
    radius = size // 2
    if size > _LARGEST_NETWORK:
        padded = src.padded(radius, radius, radius, radius)
        if size > _LARGEST_SEARCH and not src.dtype.is_float:
            return _median_by_histogram(padded, src, size)
        return _median_by_search(padded, src, size).showing(src)
    offsets = range(-radius, radius + 1)
    column = ordered([src.at(0, dy) for dy in offsets])  # sorted once, for all windows it is in
    return median_of_sorted([[rank.at(dx, 0) for rank in column] for dx in offsets])


@px.loop
def _median_by_histogram(
    padded: px.Image[Pixel], src: px.Image[Pixel], size: Window
) -> px.Image[Pixel]:
    """Slide a histogram along each row, and move the median from where it was (Huang, 1979).

    16-bit pixels are also counted in blocks of 64 levels, which the median can step over. Masking
    a count spares the test for saturation.
    """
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
            for x in range(padded.width):
                for dy in range(size):
                    entering = padded[y + dy, x, c] - lowest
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
                    leaving = padded[y + dy, x - size + 1, c] - lowest
                    counts[leaving] = (counts[leaving] - 1) & 0xFFFFFFFF
                    below -= 1 if leaving < median else 0
                    if wide:
                        blocks[leaving >> 6] -= 1
    return dst


def _median_by_search(padded: Image, src: Image, size: int) -> Image:
    """`_median_by_bits` on rows that hold their channels side by side, as integers."""

    def in_order(bits: Image) -> Image:
        """Between a float's bits and an integer that sorts as the float does."""
        return px.cast(bits ^ ((bits >> 31) & px.s32.hi), px.s32)

    if src.dtype.is_float:
        padded = px.select(padded != padded, px.s32.hi, in_order(px.bitcast(padded, px.s32)))
    step = src.channels
    found = _median_by_bits(px.tile([list(padded)]), src, size, step)
    x, y = px.coords(src)
    medians: Image = found.gather(x * step + px.stack(range(step)), y)
    return px.bitcast(in_order(medians), px.f32) if src.dtype.is_float else medians


def _unrolled(size: int) -> tuple[int, ...]:
    return tuple(range(max(n for n in range(1, _MOST_UNROLLED + 1) if size % n == 0)))


@px.loop
def _median_by_bits(
    keys: px.Image[Any], like: px.Image[Any], size: Window, step: Annotated[int, px.Structural]
) -> px.Image[Any]:
    """Find the median from its highest bit down: a bit stays set unless too many lie below that."""
    dst = px.empty((like.height, like.width * step), keys.dtype)
    counter = px.u8 if size * size < 256 else px.u16
    for y in px.rows(dst.height):
        below = px.zeros(dst.width, counter)
        for x in range(dst.width):
            dst[y, x] = keys.dtype.lo + (1 << (8 * keys.dtype.size - 1))
        for place in range(8 * keys.dtype.size - 1, -1, -1):
            for dy in range(size):
                for start in range(0, size, len(_unrolled(size))):
                    for x in range(dst.width):
                        trial = dst[y, x]
                        count = below[x]
                        for dx in _unrolled(size):
                            less = keys[y + dy, x + (start + dx) * step] < trial
                            count = (count + (1 if less else 0)) & counter.hi
                        below[x] = count
            bit = 1 << (place & 31)
            for x in range(dst.width):
                dst[y, x] += (bit >> 1) - (bit if below[x] > size * size // 2 else 0)
                below[x] = 0
    return dst


@px.kernel(aliases="rank_image, rank filter, minimum_filter, maximum_filter, order statistic")
def nonlinear_filter(
    src: Mixed[Pixel],
    function: Literal["median", "min", "max"] = "median",
    shape: Literal[Shape, "custom"] = "cross",
    size: Annotated[int, px.Structural, px.Range(1, 9), px.Odd] = 3,
    pattern: Annotated[tuple[tuple[int, ...], ...], px.Structural] = (
        (1, 0, 1),
        (0, 1, 0),
        (1, 0, 1),
    ),
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Pixel]:
    """The median, the least or the greatest of the pixels under a shape.

    The shape `custom` is the entries of `pattern` that aren't 0, centred on the pixel. Of an even
    count of pixels, the median is the upper of the middle two.

    Args:
        function: Which of the pixels under the shape is taken.
        shape: The pixels around the centre that count.
        size: The shape's width, in pixels.
        pattern: The shape `custom`: the entries that aren't 0 count.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    side = max(len(pattern), *map(len, pattern)) if shape == "custom" else size
    return bordered(
        src, border, border_value, side, lambda e: _ranked(e, function, shape, size, pattern)
    )


def _ranked(src: Image, function: str, shape: Any, size: int, pattern: Any) -> Image:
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
