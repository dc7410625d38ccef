"""Choosing and mixing between images."""

from typing import Any, TypeVar

import pixloom as px
from pixloom.kernels._types import (
    Colour,
    Image,
    Light,
    Mixed,
    Number,
    fill_colour,
    precise,
)

Anything = TypeVar("Anything")


@px.kernel(aliases="copyTo, clone, copy_image, duplicate, identity, pass through")
def copy(src: px.Tensor[Anything]) -> px.Tensor[Anything]:
    """The input, unchanged. It costs nothing inside a graph."""
    return src


@px.kernel(aliases="where, if else, choose by mask, switch")
def select(
    condition: px.Tensor[Any], a: px.Tensor[Anything], b: px.Tensor[Anything]
) -> px.Tensor[Anything]:
    """`a` where `condition` isn't 0, and `b` elsewhere. It is a mask, or one value for all."""
    return px.select(condition != 0, a, b)


@px.kernel(
    aliases="apply mask, copyTo, reduce_domain, Clear Outside, roi, region of interest, cut out"
)
def mask(src: px.Image[Number], mask: px.Mask, outside: Colour[Number] = (0,)) -> px.Image[Number]:
    """Keep the pixels under a mask, and give the others the colour `outside`.

    Args:
        outside: The colour of the pixels that the mask leaves out: one value, or one for each
            channel.

    Shown with: src="photo", mask="figure_mask"
    """
    _check_channels("mask", mask, src)
    return px.select(mask != 0, src, fill_colour("outside", outside, src))


@px.kernel(aliases="blendLinear, alpha blend, composite, overlay, mix")
def blend(a: Mixed[Number], b: Mixed[Number], weight: px.Image[Light]) -> px.Image[Number]:
    """Mix two images pixel by pixel: `a` where `weight` is white, and `b` where it is black."""
    _check_channels("weight", weight, a)
    full_bytes = weight.dtype is px.u8 and weight.peak == 255
    if full_bytes and a.dtype is px.u8:
        # The sum never passes 16 bits, and the mask tells the compiler to use 16-bit lanes.
        return ((a * weight + b * (255 - weight) + 127) & 0xFFFF) // 255
    low, high = min(a.bounds[0], b.bounds[0]), max(a.bounds[1], b.bounds[1])
    if full_bytes and high - low < 512:  # such as a u8 pyramid's bands: 16 bits will do
        step = ((a - b) << 6) * (weight * 257 >> 1) >> 16
        return px.clamp(b + ((step + 16) >> 5), low, high)
    share = weight.astype(precise(a).dtype) * (1 / weight.peak)
    return precise(a) * share + precise(b) * (1 - share)


def _check_channels(name: str, weights: Image, src: Image) -> None:
    if weights.channels not in (1, src.channels):
        message = f"needs 1 channel or as many as the image, and gets {weights.channels}"
        raise px.PortError(name, message)
