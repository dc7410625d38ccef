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
        return resized(image, width, height, method)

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


@px.loop
def _area_means(
    src: px.Image[Number], width: Side, height: Side, real: px.DType, needed: bool = True
) -> px.Image[Number]:
    """The mean of what each new pixel covers. Unless it is `needed`, it must be 1×1, and is 0.

    Across, an old pixel is `width` units long and a new one `src.width`, so all edges fall on whole
    numbers; down, likewise. As in OpenCV, shrinking skips slivers of up to a thousandth of a pixel.
    """
    dst = px.empty((height, width), src.dtype, channels=src.channels)
    share = 1 / px.cast(src.width * src.height, real)
    for y in px.rows(dst.height):
        line = px.zeros(src.width, real, channels=src.channels)
        if not needed:
            for c in range(src.channels):
                dst[y, 0, c] = 0
        elif src.width == 2 * width and src.height == 2 * height:
            for x in range(src.width // 2):
                for c in range(src.channels):
                    upper = src[2 * y, 2 * x, c] + src[2 * y, 2 * x + 1, c]
                    four = upper + (src[2 * y + 1, 2 * x, c] + src[2 * y + 1, 2 * x + 1, c])
                    dst[y, x, c] = four * 0.25 if src.dtype.is_float else (four + 2) >> 2
        else:
            top = y * src.height
            for row in range(top // height, (top + src.height - 1) // height + 1):
                cover = min(top + src.height, (row + 1) * height) - max(top, row * height)
                if height <= src.height and cover <= height // 1000:
                    continue
                for x in range(src.width):
                    for c in range(src.channels):
                        line[x, c] += src[row, x, c] * px.cast(cover, real)
            sliver = width // 1000 if width <= src.width else 0
            for c in range(src.channels):
                column = 0
                left = width
                for x in range(width):
                    wanted = src.width
                    amount = 0.0
                    while wanted > left:
                        amount += line[column, c] * (left if left > sliver else 0)
                        wanted -= left
                        column += 1
                        left = width
                    amount += line[column, c] * (wanted if wanted > sliver else 0)
                    dst[y, x, c] = amount * share
                    left -= wanted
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
