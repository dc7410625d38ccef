"""The kernels behind an inlet's `as`. Python's readers and emitted executables both run these."""

from typing import Annotated, Any, Literal

from pixloom.runtime.ir.dtypes import DType, f32, u8
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.annotations import Channels, Image, Range, Structural
from pixloom.runtime.language.kernel import kernel
from pixloom.runtime.language.reductions import amin
from pixloom.runtime.language.value import Value

White = Annotated[int, Range(1, 2**31 - 1)]

LUMA = (0.299, 0.587, 0.114)
"""The shares of red, green and blue in BT.601's luma."""
RED_AND_BLUE = {"bt601": LUMA[::2], "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
"""Their shares in the luma of each standard."""


def luma(red: Value[Any], green: Value[Any], blue: Value[Any]) -> Value[Any]:
    """BT.601's weights. For integers they have 15 fractional bits, as OpenCV's do."""
    if red.dtype.is_float:
        return red * LUMA[0] + green * LUMA[1] + blue * LUMA[2]
    return (red * 9798 + green * 19235 + blue * 3735 + (1 << 14)) >> 15


@kernel
def to_depth(src: Image[Any], dtype: DType, white: White = 1) -> Image[Any]:
    """Scale so that `white` becomes the largest value of `dtype`.

    Integers go between u8 and u16, and round half up. Floats round half to even.
    """
    if src.dtype.is_float:
        inside = amin((src >= 0) & (src <= white))
        fn.require(inside != 0, 'its values are not all between black and white, as "as" needs')
        return (src * (dtype.peak / fn.cast(white, src.dtype))).astype(dtype)
    # The numerator is below 2 ** 24, so f32 gives the exact quotient, and vectorises.
    peak = fn.min(white, src.dtype.peak)
    numerator = fn.min(src, peak) * dtype.peak + (peak >> 1)
    return fn.floor(numerator.astype(f32) / peak).astype(dtype)


@kernel
def to_channels(
    src: Image[Any],
    channels: Literal[1, 3, 4],
    alpha: Annotated[int, Structural] = -1,
    white: White = 255,
) -> Image[Any]:
    """Gray, RGB or RGBA. `alpha` is the channel that is alpha, and -1 if none is.

    Alpha is dropped, or added as opaque. Fewer than three other channels give the first as gray.
    """
    colours = [channel for index, channel in enumerate(src) if index != alpha][:3]
    if channels == 1:
        return (luma(*colours) if len(colours) == 3 else colours[0]).astype(src.dtype)
    parts = colours if len(colours) == 3 else [colours[0]] * 3
    if channels == 4:
        parts.append(src[alpha] if alpha >= 0 else fn.cast(white, src.dtype))
    return fn.stack(*parts).astype(src.dtype)


@kernel
def camera_to_rgb(
    src: Image[u8], layout: Literal["nv12", "yuyv"]
) -> Annotated[Image[u8], Channels(3)]:
    """BT.601 with video levels, in 20 fractional bits, which gives OpenCV's pixels."""
    if layout == "yuyv":
        light, pairs = src
    else:
        height = fn.max(src.height // 3 * 2, 1)
        x, y = fn.coords(src, height=height)
        light, pairs = src.gather(x, y), src.gather(x, height + y // 2)
    u, v = pairs.every(2, 1) - 128, pairs.at(1, 0).every(2, 1) - 128
    chroma = (1673527 * v, -852492 * v - 409993 * u, 2116026 * u)

    def pixel(sample: Value[Any]) -> Value[Any]:
        base = fn.max(sample - 16, 0) * 1220542 + (1 << 19)
        return fn.stack(*(((base + term) >> 20).astype(u8) for term in chroma))

    return fn.tile([[pixel(light.every(2, 1)), pixel(light.at(1, 0).every(2, 1))]])
