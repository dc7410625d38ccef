"""Estimating and removing a background that varies slowly."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._types import Colours, Flag, Pixel, measured
from pixloom.kernels.filters.linear import box_blur
from pixloom.kernels.segmentation.morphology import dilate, erode
from pixloom.runtime.limits import MAX_WINDOW

_DENOISING = 5


class Foreground(NamedTuple):
    dst: px.Image[Any]
    background: px.Image[Any]


def _mean(src: Any, size: int) -> Any:
    """Of the pixels around that aren't NaN."""
    if not src.dtype.is_float:
        return box_blur(src, size)
    known = measured(src)
    return box_blur(px.select(known, src, 0), size) / box_blur(known.astype(px.f32), size)


@px.kernel(aliases="rolling_ball, illuminate, uneven illumination, flatten background, remove glow")
def subtract_background(
    src: Colours[Pixel],
    radius: Annotated[int, px.Structural, px.Range(1, MAX_WINDOW // 2)] = 25,
    light_background: Flag = False,
) -> Foreground:
    """Remove uneven light or glow, so that objects stand on 0 and one threshold finds them all.

    Choose a `radius` above that of the largest object or clump. The `background` is the opening of
    the denoised image by a square of that radius, smoothed. With `light_background` it is the
    closing, and `dst` is how much darker each pixel is. Only unsigned results are clipped at 0.

    Args:
        radius: The size of the background's features, in pixels. Keep it above the largest object's
            radius.
        light_background: Whether the objects are darker than their background.
    """
    level = _mean(src, _DENOISING)
    steps = [(erode, math.inf), (dilate, -math.inf)]
    for step, inert in steps[::-1] if light_background else steps:
        if src.dtype.is_float:
            level = px.select(abs(level) < math.inf, level, inert)
        level = step(level, 2 * radius + 1)
    if src.dtype.is_float:
        level = px.select(abs(level) < math.inf, level, math.nan)
    background = _mean(level, radius | 1)
    rest = background - src if light_background else src - background
    return Foreground(rest.astype(src.dtype), background.astype(src.dtype))
