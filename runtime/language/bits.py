"""Integers as bits: wrapping, counting, and masks as 32 pixels to a word."""

from __future__ import annotations

from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean, u8, u32, u64
from pixloom.runtime.ir.images import Pack, Unpack
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise
from pixloom.runtime.language.functions import side
from pixloom.runtime.language.sizes import require_same_size
from pixloom.runtime.language.value import Value, element_type, lift, pointwise


def wrap(x: Any, dtype: DType) -> Value[Any]:
    """An integer's low bits as another integer type, in two's complement.

    In a loop kernel, the sums, products and left shifts that are written inside the call may also
    pass 64 bits.
    """
    value = lift(x & u64.hi if isinstance(x, int) else x)
    if value.dtype.is_float or not element_type(dtype).is_integer:
        raise KernelError("only an integer wraps, and only to an integer type")
    return pointwise(lambda a: ar.wrap(a, dtype), value, declared=dtype)


def _counted(op: Op, x: Any) -> Value[Any]:
    return pointwise(lambda word: Pointwise.make(op, word), wrap(x, u64))


def popcount(x: Any) -> Value[Any]:
    """How many of an integer's 64 bits are set."""
    return _counted(Op.POPCOUNT, x)


def trailing_zeros(x: Any) -> Value[Any]:
    """The position of an integer's lowest set bit, or 64 for 0."""
    return _counted(Op.TRAILING_ZEROS, x)


def leading_zeros(x: Any) -> Value[Any]:
    """How many of an integer's 64 bits lie above its highest set bit."""
    return _counted(Op.LEADING_ZEROS, x)


def _plane(operand: Any) -> Value[Any]:
    image = lift(operand)
    if len(image.dims) != 2 or image.channels > 1:
        raise KernelError(f"bits come from an image of one channel, not from a {image.tensor.type}")
    return image


def pack_bits(condition: Any) -> Value[Any]:
    """A u32 for each 32 pixels of a row. The first is the lowest bit, and spare bits are 0."""
    words = Pack.make(_plane(condition).astype(boolean).expr)
    return Value(words, words.size, u32)


def unpack_bits(words: Any, like: Value[Any]) -> Value[Any]:
    """The mask that `pack_bits` made these words from, in the size of `like`."""
    mask = Unpack.make(_plane(words).astype(u32).expr, side(like.width))
    require_same_size(mask.size, like.dims)
    return Value(mask, like.dims, u8)
