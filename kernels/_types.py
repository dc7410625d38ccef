"""The ports, parameters and conversions that the families share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import pixloom as px
from pixloom.runtime.limits import MAX_SIDE, MAX_WINDOW

Image = px.Value[Any]
"""Any traced value, in the signature of a helper."""
Number = TypeVar("Number", px.u8, px.s8, px.u16, px.s16, px.u32, px.s32, px.f32, px.f64)
Integer = TypeVar("Integer", px.u8, px.s8, px.u16, px.s16, px.u32, px.s32)
Pixel = TypeVar("Pixel", px.u8, px.u16, px.s16, px.f32)
"""The types that filters and warps take."""
Light = TypeVar("Light", px.u8, px.u16, px.f32)
"""The types that run from black at 0 to white at their `peak`."""
Gray = Annotated[px.Image[Light], px.Channels(1)]
Plane = Annotated[px.Mask, px.Channels(1)]
"""A mask of one channel."""

T = TypeVar("T")
Picture = Annotated[px.Image[T], px.Channels(1, 2, 3, 4)]
"""Gray or RGB, with or without alpha."""
Opaque = Annotated[px.Image[T], px.Alpha.IGNORED]
"""An image of which the kernel sees only the colours. Its results have no alpha."""
Colours = Annotated[px.Image[T], px.Alpha.KEPT]
"""An image of which the kernel sees only the colours. Its results get the alpha back."""
Values = Annotated[px.Tensor[T], px.Alpha.KEPT]
"""The same, where any tensor will do."""
Mixed = Annotated[px.Image[T], px.Alpha.WEIGHTED]
"""An image whose pixels are mixed, each as much as it is opaque."""

Flag = Annotated[bool, px.Structural]
AnyWindow = Annotated[int, px.Structural, px.Range(1, MAX_WINDOW)]
"""A window's side. An even window reaches one pixel further left and up than right and down."""
Window = Annotated[AnyWindow, px.Odd]

Share = Annotated[float, px.Range(0, 1)]
"""A fraction of a whole."""
Angle = Annotated[float, px.Range(-360, 360)]
"""In degrees, clockwise on the screen."""
Colour = Annotated[tuple[T | Any, ...], px.Colour]
"""One value for all channels, or one for each."""
Side = Annotated[int | Any, px.Range(0, MAX_SIDE)]
"""A width or a height, where 0 stands for the one that follows from the input."""


def precise(src: Image) -> Image:
    """As a float type that loses none of its digits."""
    return src.astype(px.f32 if src.dtype.size < 4 or src.dtype is px.f32 else px.f64)


def signed(dtype: px.DType) -> px.DType:
    """The type of differences and derivatives: s16 for 8 bits, s32 for more, and a float's own."""
    return dtype if dtype.is_float else px.s16 if dtype.size == 1 else px.s32


def per_channel(name: str, values: Sequence[Any], src: Image) -> Image:
    """A list parameter that holds one value, or one for each channel."""
    if len(values) not in (1, src.channels):
        wanted = f"1 or {src.channels} values" if src.channels > 1 else "1 value"
        raise px.PortError(name, f"needs {wanted}, one for each channel, and has {len(values)}")
    return px.stack(values)


def fill_colour(name: str, values: Sequence[Any], src: Image) -> Image:
    """As `per_channel`. Values for all channels but alpha give an opaque colour."""
    if src.alpha is not None and 1 < len(values) == src.channels - 1:
        values = [*values[: src.alpha], px.cast(src.peak, src.dtype), *values[src.alpha :]]
    return per_channel(name, values, src)


def saturated(value: Image, src: Image) -> Image:
    """Clipped to the white of `src`, if that is below its integer type's maximum."""
    return px.min(value, src.peak) if src.peak < src.dtype.hi else value


def measured(src: Image) -> Any:
    """Where a pixel has a value. NaN stands for no data."""
    return src == src if src.dtype.is_float else True


def zero_if_missing(src: Image) -> Image:
    return px.select(measured(src), src, 0) if src.dtype.is_float else src


def alpha_weighted(mix: Callable[[Image], Image], src: Image, in_floats: bool = True) -> Image:
    """`mix(src)` with pixels weighted by alpha, for a kernel that mixes only at some settings.

    Without `in_floats`, the colours of faint pixels are only as exact as the image's own type.
    """
    if src.alpha is None:
        return mix(src)

    @px.kernel
    def precisely(image: Mixed[Number]) -> px.Image[Number]:
        return mix(image)

    @px.kernel
    def in_own_type(image: Mixed[Any]) -> px.Image[Any]:
        return mix(image).astype(image.dtype)

    result: Image = precisely(src) if in_floats else in_own_type(src)
    return result


def require_ordered(low: Any, high: Any) -> None:
    px.require(low <= high, "low is above high: {} against {}", low, high)


def divided(total: Image, divisor: int) -> Image:
    """A quotient. That of an integer is rounded, and a tie goes up."""
    return total * (1 / divisor) if total.dtype.is_float else (total + divisor // 2) // divisor
