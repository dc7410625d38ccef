"""Changing each pixel's value by itself: brightness, curves and element types."""

import math
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._lookup import tabulated
from pixloom.kernels._types import (
    Colours,
    Image,
    Integer,
    Light,
    Number,
    Values,
    precise,
    require_ordered,
    saturated,
)
from pixloom.kernels._windows import total

Gain = Annotated[float, px.Range(0, 64)]
_DEPTHS: dict[str, px.DType] = {"u8": px.u8, "u16": px.u16, "f32": px.f32}


@px.kernel(
    aliases="convertTo, convertScaleAbs, astype, img_as_float, convert_image_type, cast, "
    "change type"
)
def convert(
    src: Values[Any],
    dtype: px.DType,
    scale: Annotated[float, px.f64] = 1,
    offset: Annotated[float, px.f64] = 0,
) -> px.Tensor[Any]:
    """Change the element type, after multiplying by `scale` and adding `offset`.

    The result has its type's own white. Alpha takes no `scale`: opaque becomes that white.

    Args:
        dtype: The result's element type. Values are rounded and saturated to it.
        scale: What each value is multiplied by first.
        offset: What is added after `scale`.
    """
    number = src.astype(px.f64) if dtype.size > 2 and dtype is not px.f32 else precise(src)
    scaled = number * px.cast(scale, number.dtype) + px.cast(offset, number.dtype)
    converted = px.select((scale == 1) & (offset == 0), src.astype(dtype), scaled.astype(dtype))
    return converted.holding(labels=src.labels and dtype.is_integer)


@px.kernel(aliases="img_as_ubyte, bit_rshift, bit depth, 16-bit to 8-bit")
def convert_depth(
    src: Values[Integer],
    dtype: Literal["u8", "s8", "u16", "s16", "u32", "s32"] = "u8",
    shift: Annotated[int, px.Structural, px.Range(0, 31)] = 0,
    overflow: Literal["saturate", "wrap"] = "saturate",
) -> px.Tensor[Any]:
    """Change between integer types by shifting bits: left to a wider type, and otherwise right.

    A `shift` of 4 takes 12-bit pixels in a u16 to u8.

    Args:
        dtype: The result's element type.
        shift: By how many bits the values move.
        overflow: Whether a value that doesn't fit is clipped or wraps around.
    """
    target: px.DType = getattr(px, dtype)
    shifted = src << shift if target.size > src.dtype.size else src >> shift
    if overflow == "wrap":
        shifted = ((shifted - target.lo) & (target.hi - target.lo)) + target.lo
    white = src.peak << shift if target.size > src.dtype.size else src.peak >> shift
    follows = src.peak < src.dtype.peak and 0 < white < target.peak
    return shifted.astype(target).holding(white=white if follows else None, labels=src.labels)


@px.kernel(aliases="convertScaleAbs, scale_image, brightness, contrast, exposure")
def gain(src: Values[Number], gain: Gain = 1, offset: float = 0) -> px.Tensor[Number]:
    """Contrast and brightness: multiply by `gain`, then add `offset`.

    Args:
        gain: The factor on each value. Above 1 it raises the contrast.
        offset: What is added after the factor. Above 0 it brightens.

    Shown with: gain=1.6, offset=-40
    """
    return saturated(precise(src) * gain + offset, src)


@px.kernel(
    aliases="rescale_intensity, scale_image_max, Enhance Contrast, stretch contrast, auto levels"
)
def normalize(
    src: Values[Number],
    method: Literal["min_max", "l1", "l2", "max"] = "min_max",
    low: float = 0,
    high: float | None = None,
    dtype: Literal["same", "u8", "u16", "f32"] = "same",
) -> px.Tensor[Any]:
    """Stretch the values to run from `low` to `high`, by default black to white.

    The other methods scale them so that that norm is `high`, by default 1, and give f32 for `same`.
    All channels share one scale, and only finite values count. A flat image becomes `low`.

    Args:
        method: Whether the extremes are stretched, or a norm is scaled.
        low: What the least value becomes.
        high: What the greatest value, or the norm, becomes. By default it is white, or 1 for a
            norm.
        dtype: The result's element type.

    Shown with: src="cells"
    """
    same = dtype == "same" and (method == "min_max" or src.dtype.is_float)
    target = src.dtype if same else _DEPTHS.get(dtype, px.f32)
    white, number = src.peak if same else target.peak, precise(src)
    missing = math.nan if method == "min_max" else 0
    known = px.select(abs(src) < math.inf, src, missing) if src.dtype.is_float else src
    if method == "min_max":
        least, most = px.min(list(px.amin(known))), px.max(list(px.amax(known)))
        span = px.cast(most, px.f64) - least
        scale = px.select(span > 0, ((white if high is None else high) - low) / span, 0)
        result = (number - least) * px.cast(scale, number.dtype) + low
    else:
        size = abs(known)
        if method == "max":
            norm = px.max(list(px.amax(size)))
        else:
            size = size if src.dtype.size < 4 else size.astype(px.f64)
            sums = px.sum(size if method == "l1" else size * size)
            norm = total(list(sums.astype(px.f64)))
        norm = px.sqrt(px.cast(norm, px.f64)) if method == "l2" else px.cast(norm, px.f64)
        scale = px.select(norm > 0, (1 if high is None else high) / norm, 0)
        result = number * px.cast(scale, number.dtype)
    return result.astype(target).holding(white=white)


@px.kernel(aliases="colour balance, colour cast, channel gains, tint")
def white_balance(
    src: Annotated[Colours[Light], px.Channels(3, 4)],
    red: Gain = 1,
    green: Gain = 1,
    blue: Gain = 1,
) -> px.Image[Light]:
    """A gain for each colour.

    Args:
        red, green, blue: The factor on that channel.

    Shown with: red=0.8, blue=1.3
    """
    return saturated(src * px.stack([red, green, blue, 1.0][: src.channels]), src)


@px.kernel(aliases="adjust_gamma, gamma_image, power law, brighten shadows")
def gamma(
    src: Colours[Light],
    gamma: Annotated[float, px.Range(0.1, 10)] = 2.2,
    white: Annotated[float, px.Range(0, 65535)] = 0,
    dtype: Literal["same", "u8", "u16", "f32"] = "same",
) -> px.Image[Any]:
    """Raise each value, as a share of `white`, to the power 1 / `gamma`. Above 1 it brightens.

    A `white` of 0 stands for the image's own, and brighter values are clipped to it. With `dtype`
    `same` white keeps its value, and otherwise it becomes that type's white.

    Args:
        gamma: Above 1 it brightens the mid-tones, and below 1 it darkens them.
        white: The value that stays as it is, or 0 for the image's own white.
        dtype: The result's element type.
    """
    target = _DEPTHS.get(dtype, src.dtype)
    level = px.select(white == 0, src.peak, white)
    peak = level if dtype == "same" else target.peak

    def curve(value: Image) -> Image:
        return (px.pow(px.clamp(value / level, 0, 1), 1 / gamma) * peak).astype(target)

    curved = tabulated(curve, src, px.ceil(level))
    return curved.holding(white=src.peak if dtype == "same" else None)


@px.kernel(aliases="invert_image, negative, reverse contrast")
def invert(src: Colours[Light]) -> px.Image[Light]:
    """The negative: black becomes white."""
    return src.peak - src


@px.kernel(aliases="clip, THRESH_TRUNC, limit values, saturate")
def clamp(
    src: Values[Number], low: Number | None = None, high: Number | None = None
) -> px.Tensor[Number]:
    """Hold each value between `low` and `high`. A bound that isn't given doesn't hold.

    Args:
        low: The least value of the result. By default there is none.
        high: The greatest value of the result. By default there is none.

    Shown with: low=60, high=180
    """
    if low is not None and high is not None:
        require_ordered(low, high)
    raised = src if low is None else px.max(src, low)
    return raised if high is None else px.min(raised, high)


@px.kernel(aliases="LUT, lut_trans, Apply LUT, look-up table, curves, tone curve")
def lookup(
    src: px.Tensor[Integer], table: px.Tensor[Number], offset: Annotated[int, px.Structural] = 0
) -> px.Tensor[Number]:
    """Replace each value with the entry of `table` at that value plus `offset`.

    `table` is a vector, or an image of one row, and an index past its ends takes the end's entry.
    A table with channels turns grey into false colour, or gives each channel its own curve. Alpha
    is kept, unless it has a curve too.

    Args:
        offset: What is added to each value to give its index in the table.

    Shown with: src="gray", table="curve"
    """
    rank = len(table.shape) - (table.channels > 1)
    if rank not in (1, 2):
        raise px.PortError("table", "needs a vector, or an image of one row")
    px.require(table.height == 1, "the table must have one row, and has {}", table.height)

    def entry(index: Image) -> Image:
        return table.gather(index + offset, 0)

    # A copy of the 256 entries that u8 can reach has a fixed length, and so fits in registers.
    indices = src if table.channels == src.channels else src.colours
    found = tabulated(entry, indices) if src.dtype is px.u8 else entry(indices)
    if indices is not src:
        return found.with_alpha_of(src)
    return found if src.alpha is None else found.holding(alpha=src.alpha, white=table.peak)
