"""Arithmetic and logic between two images or tensors. Integer results saturate."""

import operator
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Colours,
    Integer,
    Light,
    Number,
    Share,
    Values,
    measured,
    precise,
    saturated,
    zero_if_missing,
)

Faded = Annotated[px.Tensor[Number], px.Alpha.WEIGHTED]


@px.kernel(aliases="add_image, Image Calculator, plus, sum images")
def add(a: Values[Number], b: Values[Number]) -> px.Tensor[Number]:
    """The sum of two images."""
    return a + b


@px.kernel(aliases="sub_image, Image Calculator, minus, difference")
def subtract(a: Values[Number], b: Values[Number]) -> px.Tensor[Number]:
    """`a` less `b`."""
    return a - b


@px.kernel(aliases="mult_image, Image Calculator, times, product")
def multiply(a: Values[Number], b: Values[Number], scale: float = 1) -> px.Tensor[Number]:
    """`a` times `b` times `scale`. A `scale` of 1/255 treats a u8 image as shares from 0 to 1.

    Args:
        scale: A factor on the product.

    Shown with: scale=0.004
    """
    scaled = (precise(a) * precise(b) * scale).astype(a.dtype)
    return scaled if a.dtype is px.u32 else px.select(scale == 1, (a * b).astype(a.dtype), scaled)


@px.kernel(aliases="div_image, Image Calculator, ratio, quotient")
def divide(a: Values[Number], b: Values[Number], scale: float = 1) -> px.Tensor[Number]:
    """`a` times `scale`, over `b`. An integer is rounded, and divided by 0 it gives 0.

    Args:
        scale: A factor on `a`. Raise it to keep the fraction of an integer result.

    Shown with: scale=100
    """
    quotient = precise(a) * scale / precise(b)
    if a.dtype.is_float:
        return quotient.holding()  # a ratio isn't on the scale of its inputs' white
    return px.select(b == 0, 0, quotient.astype(a.dtype))


@px.kernel(aliases="abs_diff_image, compare_images, frame difference, motion, change detection")
def abs_diff(a: Values[Number], b: Values[Number]) -> px.Tensor[Number]:
    """The absolute difference of two images."""
    return abs(a - b)


@px.kernel(aliases="minimum, min_image, darken")
def min(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The lesser of two images at each pixel."""
    return px.min(a, b)


@px.kernel(aliases="maximum, max_image, lighten")
def max(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The greater of two images at each pixel."""
    return px.max(a, b)


@px.kernel(aliases="add_image, weighted sum, linear combination, overlay")
def add_weighted(
    a: Values[Number], b: Values[Number], alpha: float = 0.5, beta: float = 0.5
) -> px.Tensor[Number]:
    """`a` times `alpha`, plus `b` times `beta`.

    Args:
        alpha: The factor on `a`.
        beta: The factor on `b`.
    """
    return precise(a) * alpha + precise(b) * beta


@px.kernel(aliases="cross-fade, mix, dissolve, lerp")
def weighted_average(a: Faded[Number], b: Faded[Number], alpha: Share = 0.5) -> px.Tensor[Number]:
    """A cross-fade: `a` at an `alpha` of 1, and `b` at 0.

    Args:
        alpha: The share of `a`, from 0 to 1. The rest is `b`.
    """
    return add_weighted(a, b, alpha, 1 - alpha)


@px.kernel(aliases="shading correction, vignetting, dark frame, illumination correction")
def flat_field(
    src: Colours[Light], flat: Colours[Light], dark: Colours[Light] | None = None
) -> px.Image[Light]:
    """Even out lighting and vignetting, given a picture of a blank field.

    `dark` is a picture taken with no light, and is first subtracted from both. The result keeps
    each channel's mean brightness, and is 0 where the blank field is no brighter than `dark`.
    """
    signal, field = (src, flat) if dark is None else (src - dark, flat - dark)
    count = px.sum(measured(field)) if field.dtype.is_float else flat.width * flat.height
    mean = px.sum(zero_if_missing(field)).astype(px.f64) / count
    return saturated(px.select(field <= 0, 0, signal * mean.astype(px.f32) / field), src)


@px.kernel(aliases="bit_and, logical_and, intersection, overlap masks")
def bitwise_and(a: px.Tensor[Integer], b: px.Tensor[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in both images: the overlap of two masks.

    Shown with: a="mask", b="figure_mask"
    """
    return a & b


@px.kernel(aliases="bit_or, logical_or, union2, union, merge masks")
def bitwise_or(a: px.Tensor[Integer], b: px.Tensor[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in either image: the union of two masks.

    Shown with: a="mask", b="figure_mask"
    """
    return a | b


@px.kernel(aliases="bit_xor, logical_xor, symm_difference")
def bitwise_xor(a: Values[Integer], b: Values[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in just one of two images.

    Shown with: a="mask", b="figure_mask"
    """
    return a ^ b


@px.kernel(aliases="bit_not, logical_not, complement, invert mask")
def bitwise_not(src: Values[Integer]) -> px.Tensor[Integer]:
    """Flip every bit: the opposite of a mask. Of 12-bit pixels, it flips 12.

    Shown with: src="mask"
    """
    return ~src if src.dtype.lo else src ^ ((1 << src.peak.bit_length()) - 1)


_ARITHMETIC: dict[str, Any] = {
    "add": add, "subtract": subtract, "multiply": multiply, "divide": divide, "min": min,
    "max": max, "modulo": lambda a, b: (a % b).astype(a.dtype),
}  # fmt: skip
_COMPARISONS = {
    "equal": operator.eq, "not_equal": operator.ne, "less": operator.lt,
    "less_equal": operator.le, "greater": operator.gt, "greater_equal": operator.ge,
}  # fmt: skip
_LOGIC: dict[str, Any] = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor, "nand": lambda a, b: ~(a & b),
}  # fmt: skip
Comparison = Literal["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
Operation = Literal[
    "add", "subtract", "multiply", "divide", "modulo", "min", "max", Comparison,
    "and", "or", "xor", "nand",
]  # fmt: skip


@px.kernel(aliases="greater than, less than, equal, dyn_threshold")
def compare(a: Colours[Number], b: Values[Number], test: Comparison = "greater") -> px.Mask:
    """A mask of where `a` compares so with `b`, which is an image or a number.

    Args:
        test: How `a` must compare with `b` for a pixel to be in the mask.
    """
    return _COMPARISONS[test](a, b)


@px.kernel(aliases="number arithmetic, compare numbers, logic, tuple_add")
def scalar_operation(
    a: px.Scalar[Any], b: px.Scalar[Any], operation: Operation = "add"
) -> px.Scalar[Any]:
    """Arithmetic, a comparison or logic on two numbers, such as measurements or variables.

    Comparisons and logic give a bool. Arithmetic gives the type that the two share, or else f64.

    Args:
        operation: What is done with `a` and `b`, in that order.
    """
    if operation in _LOGIC:
        return px.cast(_LOGIC[operation](a != 0, b != 0), px.bool)
    if operation in _COMPARISONS:
        wide = px.f64 if a.dtype.is_float or b.dtype.is_float else px.s64
        return px.cast(_COMPARISONS[operation](a.astype(wide), b.astype(wide)), px.bool)
    dtype = a.dtype if a.dtype is b.dtype and a.dtype is not px.bool else px.f64
    if dtype.size == 8:  # exact s64 arithmetic could overflow, and f64 saturates
        a, b = a.astype(px.f64), b.astype(px.f64)
    result = _ARITHMETIC[operation](a, b).astype(dtype)
    return px.select(b == 0, 0, result) if operation == "divide" and dtype.is_integer else result
