"""Changing an image's size."""

from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Image,
    Number,
    Side,
    alpha_weighted,
    divided,
    precise,
)
from pixloom.kernels._windows import total
from pixloom.kernels.geometry._interpolation import resized

Method = Literal["auto", "nearest", "linear", "cubic", "area"]
Factor = Annotated[int, px.Structural, px.Range(1, 16)]

_ROWS = 8
"""The new rows that `area` makes at once."""


@px.kernel(
    aliases="zoom_image_size, Adjust Size, scale image, shrink, enlarge, thumbnail, resample"
)
def resize(
    src: px.Image[Number], width: Side = 0, height: Side = 0, method: Method = "auto"
) -> px.Image[Number]:
    """Scale to `width` by `height`. A side of 0 follows from the other and keeps the proportions.

    `area` averages all that each new pixel covers, so fine patterns don't alias. `auto` is `area`
    for a side that shrinks, `linear` for one that grows, and `nearest` for labels. `linear` is the
    fastest way to shrink smoothly, `cubic` is the sharpest for enlarging, and `nearest` takes the
    pixel under each new one's centre, which keeps a mask a mask.

    Args:
        width, height: A side of the result, in pixels. At 0 it follows from the other.
        method: How new pixels are made from the old ones. `auto` suits the direction of the change.

    Shown with: width=128
    """
    width, height = (
        px.select(
            side > 0, side, px.select(other > 0, px.max((own * other + by // 2) // by, 1), own)
        )
        for side, other, own, by in (
            (width, height, src.width, src.height),
            (height, width, src.height, src.width),
        )
    )
    if method == "nearest" or (method == "auto" and src.labels):
        return resized(src, width, height, "nearest").showing(src)

    def scaled(image: Image) -> Image:
        if method == "auto":
            return _without_aliasing(image, width, height)
        if method == "area":
            return _area_means(image, width, height, precise(image).dtype)
        result = resized(image, width, height, method)
        if method == "linear" and image.dtype.size == 2:  # two neighbours share a load
            fewer = resized(image, width, height, method, at_once=True)
            return px.select(width < image.width, fewer, result)
        return result

    return alpha_weighted(scaled, src).showing(src)


def _without_aliasing(src: Image, width: Any, height: Any) -> Image:
    """Shrink the sides that shrink, and then enlarge the others.

    The sizes are tunables, so each way is traced, and a run computes only the one that it needs.
    """
    shrinks = (width < src.width) | (height < src.height)
    grows = (width > src.width) | (height > src.height)
    across, down = (
        px.select(shrinks, px.min(new, old), 1)
        for new, old in ((width, src.width), (height, src.height))
    )
    small = _area_means(src, across, down, precise(src).dtype, shrinks)
    enlarged, both = (resized(i, width, height, "linear").astype(src.dtype) for i in (src, small))
    shrunk = small.gather(*px.coords(enlarged))
    return px.select(shrinks, px.select(grows, both, shrunk), enlarged).holding(white=src.peak)


def _covered(at: Any, old: Any, new: Any) -> tuple[Any, Any]:
    """The range of old pixels under the new pixel `at`."""
    return at * old // new, (at * old + old - 1) // new + 1


def _cover(at: Any, pixel: Any, old: Any, new: Any) -> Any:
    """How much of an old pixel lies under the new pixel `at`.

    An old pixel is `new` units long and a new one `old`, so all edges fall on whole numbers. As in
    OpenCV, shrinking skips slivers of up to a thousandth of a pixel.
    """
    cover = px.min((at + 1) * old, (pixel + 1) * new) - px.max(at * old, pixel * new)
    return px.select((new <= old) & (cover <= new // 1000), 0, cover)


@px.loop
def _halve(src: Any, dst: Any) -> None:
    for y in px.rows(dst.height):
        for x in range(src.width // 2):
            for c in range(src.channels):
                upper = src[2 * y, 2 * x, c] + src[2 * y, 2 * x + 1, c]
                four = upper + (src[2 * y + 1, 2 * x, c] + src[2 * y + 1, 2 * x + 1, c])
                dst[y, x, c] = four * 0.25 if src.dtype.is_float else (four + 2) >> 2


@px.loop
def _area_means(
    src: px.Image[Number], width: Side, height: Side, real: px.DType, needed: bool = True
) -> px.Image[Number]:
    """The mean of what each new pixel covers. Unless it is `needed`, it must be 1×1, and is 0.

    The sums down the columns of a few new rows are interleaved. The sums across then take the same
    weight for a whole vector: a column's channels in all those rows.
    """
    dst = px.empty((height, width), src.dtype, channels=src.channels)
    if not needed:
        dst[0] = 0
        return dst
    if src.width == 2 * width and src.height == 2 * height:
        _halve(src, dst)
        return dst
    n, share = src.channels, 1 / px.cast(src.width * src.height, real)
    columns, weights = px.empty(src.width + width, px.u16), px.empty(src.width + width, real)
    ends, taps = px.zeros(width + 1, px.s32), 0
    for x in range(width):
        first, stop = _covered(x, src.width, width)
        for column in range(first, stop):
            cover = _cover(x, column, src.width, width)
            if cover > 0:
                columns[taps], weights[taps] = column, cover
                taps += 1
        ends[x + 1] = taps
    for group in px.rows((height + _ROWS - 1) // _ROWS):
        top = group * _ROWS
        lines = px.empty((_ROWS, src.width * n), real)
        woven = px.empty(src.width * n * _ROWS, real)
        means = px.empty(width * n * _ROWS, src.dtype)
        for r in range(_ROWS):
            y = min(top + r, height - 1)
            lines[r] = 0
            first, stop = _covered(y, src.height, height)
            for row in range(first, stop):
                cover = _cover(y, row, src.height, height)
                if cover > 0:
                    for x in range(src.width):
                        for c in range(n):
                            lines[r, x * n + c] += src[row, x, c] * px.cast(cover, real)
        for i in range(src.width * n):
            for r in tuple(range(_ROWS)):
                woven[i * _ROWS + r] = lines[r, i]
        for x in range(width):
            amounts = px.zeros(n * _ROWS, real)
            for tap in range(ends[x], ends[x + 1]):
                start, weight = columns[tap] * n * _ROWS, weights[tap]
                for i in range(n * _ROWS):
                    amounts[i] += woven[start + i] * weight
            for i in range(n * _ROWS):
                means[x * n * _ROWS + i] = amounts[i] * share
        for y in range(top, min(top + _ROWS, height)):
            for x in range(width):
                for c in range(n):
                    dst[y, x, c] = means[(x * n + c) * _ROWS + y - top]
    return dst


@px.kernel(aliases="zoom_image_factor, scale, zoom, magnify")
def rescale(
    src: px.Image[Number],
    factor: Annotated[float, px.f64, px.Range(0.01, 16)] = 0.5,
    method: Method = "auto",
) -> px.Image[Number]:
    """`resize` to `factor` times the width and the height, rounded.

    Args:
        factor: The new size over the old. Below 1 it shrinks.
        method: How new pixels are made from the old ones. `auto` suits the direction of the change.
    """
    width, height = (px.max((side * factor).astype(px.s32), 1) for side in (src.width, src.height))
    return resize(src, width, height, method)


@px.kernel(aliases="match size, same size")
def resize_like(
    src: px.Image[Number], like: px.Image[Any], method: Method = "auto"
) -> px.Image[Number]:
    """`resize` to the size of another image.

    Args:
        method: How new pixels are made from the old ones. `auto` suits the direction of the change.

    Shown with: src="photo", like="template"
    """
    return resize(src, like.width, like.height, method)


@px.kernel(aliases="repeat pixels, nearest neighbour zoom, pixelate")
def upsample(src: px.Image[Number], factor: Factor = 2) -> px.Image[Number]:
    """Enlarge by repeating each pixel `factor` times across and down.

    Args:
        factor: How often each pixel is repeated, across and down.
    """
    return px.tile([[px.tile([[src] * factor])]] * factor)


@px.kernel(aliases="block_reduce, downscale_local_mean, Bin, binning, subsample")
def downsample(
    src: px.Image[Number], factor: Factor = 2, method: Literal["mean", "nearest"] = "mean"
) -> px.Image[Number]:
    """One pixel for each whole block of `factor` by `factor`: its mean, or its middle pixel.

    Of an even block's four middle pixels, `nearest` takes the top left. Labels are never averaged.

    Args:
        factor: The side of the block that becomes one pixel.
        method: Whether a block gives its mean or its middle pixel.
    """
    if method == "nearest" or src.labels:
        middle = (factor - 1) // 2
        picked = src.at(middle, middle).every(factor, factor)
        return picked.showing(src, 0, 0, picked.width * factor, picked.height * factor)

    def means(image: Image) -> Image:
        rows = total([image.at(0, dy) for dy in range(factor)]).every(1, factor)
        return divided(total([rows.at(dx, 0) for dx in range(factor)]).every(factor, 1), factor**2)

    return alpha_weighted(means, src)
