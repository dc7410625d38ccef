"""Arithmetic between two images or tensors. Integer results saturate."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Integer, Number


@px.kernel
def add(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The sum of two images."""
    return a + b


@px.kernel
def subtract(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """`a` less `b`."""
    return a - b


@px.kernel
def abs_diff(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The absolute difference of two images."""
    return abs(a - b)


@px.kernel
def min(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The lesser of two images at each pixel."""
    return px.min(a, b)


@px.kernel
def max(a: px.Tensor[Number], b: px.Tensor[Number]) -> px.Tensor[Number]:
    """The greater of two images at each pixel."""
    return px.max(a, b)


@px.kernel
def add_weighted(
    a: px.Tensor[Number], b: px.Tensor[Number], alpha: float = 0.5, beta: float = 0.5
) -> px.Tensor[Number]:
    """`a` times `alpha`, plus `b` times `beta`."""
    return _precise(a) * alpha + _precise(b) * beta


@px.kernel
def bitwise_and(a: px.Tensor[Integer], b: px.Tensor[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in both images: the overlap of two masks."""
    return a & b


@px.kernel
def bitwise_or(a: px.Tensor[Integer], b: px.Tensor[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in either image: the union of two masks."""
    return a | b


@px.kernel
def bitwise_xor(a: px.Tensor[Integer], b: px.Tensor[Integer]) -> px.Tensor[Integer]:
    """The bits that are set in just one of two images."""
    return a ^ b


def _precise(src: px.Value[Any]) -> px.Value[Any]:
    """As a float type that loses none of its digits."""
    return src.astype(px.f32 if src.dtype.size < 4 or src.dtype is px.f32 else px.f64)


@px.kernel
def convert(
    src: px.Tensor[Any],
    dtype: px.DType,
    scale: Annotated[float, px.f64] = 1,
    offset: Annotated[float, px.f64] = 0,
) -> px.Tensor[Any]:
    """Change the element type, after multiplying by `scale` and adding `offset`."""
    number = src.astype(px.f64) if dtype.size > 2 and dtype is not px.f32 else _precise(src)
    scaled = number * px.cast(scale, number.dtype) + px.cast(offset, number.dtype)
    return px.select((scale == 1) & (offset == 0), src.astype(dtype), scaled.astype(dtype))
