"""What the IR defines more exactly than instructions do: rounding, conversions and extremes."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.vectorising.registers import (
    SIGNED,
    UNSIGNED,
    Block,
    Operand,
    compared,
    lanewise,
    narrowed_floats,
    truncated,
    widened,
)
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.dtypes import DType, f32, f64, s32, s64, u8, u32, u64
from pixloom.runtime.ir.expr import Expr

_ROUNDER = 1.5 * 2**52
"""An f64 whose last bit counts 1. Added to it, a smaller number rounds into its lowest bits."""
_ROUNDER_BITS = 0x4338 << 48
_SMALLER = 1 << 51


def extreme(opcode: V, dtype: DType, a: Block, b: Operand) -> Block:
    """The least or the greatest of two integers."""
    if dtype.size < 8:
        return lanewise(opcode, dtype, a, b)
    past = compared(V.LT, dtype, *((b, a) if opcode is V.MIN else (a, b)))
    return lanewise(V.SELECT, dtype, past, b, a)


def absolute(block: Block) -> Block:
    dtype = block.dtype
    if dtype.is_float:
        return lanewise(V.AND, UNSIGNED[dtype.size], block, SIGNED[dtype.size].hi).as_type(dtype)
    if dtype is s64:
        return extreme(V.MAX, s64, block, lanewise(V.NEG, u64, block))
    return lanewise(V.ABS, dtype, block)


def bit_counts(block: Block) -> Block:
    """Each byte's count, added up through its lane."""
    dtype = UNSIGNED[block.size]
    counts = lanewise(V.POPCOUNT, u8, block)
    for bits in (8, 16)[: block.size // 2]:
        counts = lanewise(V.ADD, dtype, counts, lanewise(V.SHR, dtype, counts, bits))
    return lanewise(V.AND, dtype, counts, 255) if block.size > 1 else counts


def between_floats(block: Block, dtype: DType) -> Block:
    return widened(block, 8, True) if dtype is f64 else narrowed_floats(block)


def to_float(block: Block, like: Expr, dtype: DType) -> Block:
    """The integers of `like`, in lanes of 32 bits for an f32 if those hold them, or else of 64."""
    if block.size == 4:
        return lanewise(V.CONVERT, s32 if like.hi <= s32.hi else u32, block, result=f32)
    if like.lo > -_SMALLER and like.hi < _SMALLER:
        biased = lanewise(V.ADD, u64, block, _ROUNDER_BITS)
        wide = lanewise(V.SUB, f64, biased, _ROUNDER)
    elif dtype is f64:
        wide = lanewise(V.CONVERT, u64 if like.dtype is u64 else s64, block, result=f64)
    else:  # by way of an f64, it would be rounded twice
        kind = u64 if like.dtype is u64 else s64
        wide = lanewise(V.EACH, kind, block, result=f64, constants=("(float)",))
    return wide if dtype is f64 else narrowed_floats(wide)


def _without_nan(block: Block) -> Block:
    dtype = block.dtype
    return lanewise(V.AND, SIGNED[dtype.size], block, compared(V.EQ, dtype, block, block))


def nearly_rounded(block: Block, dtype: DType) -> Block:
    """f32 as s32 lanes that are right for a narrower type once a pack has clamped them."""
    number = _without_nan(block) if dtype.lo < 0 else block
    return lanewise(V.NEAREST_UP_TO, f32, number, dtype.hi, result=s32)


def rounded_below_top(block: Block, dtype: DType) -> Block:
    """f32 as s32 lanes that are right for a narrower type once they are clamped from below."""
    number = lanewise(V.MIN, f32, _without_nan(block) if dtype.lo < 0 else block, dtype.hi)
    return lanewise(V.NEAREST, f32, number, result=s32)


def rounded(block: Block, dtype: DType, size: int) -> Block:
    """Floats as an integer type: half to even, saturated, and 0 for NaN."""
    if dtype.size == 8:
        name = f"px_round_{dtype}_f64"
        return lanewise(V.EACH, f64, widened(block, 8, True), result=dtype, constants=(name,))
    if block.dtype is f32 and dtype.size < 4:
        return lanewise(V.MAX, s32, rounded_below_top(block, dtype), dtype.lo)
    if block.dtype is f32 and dtype is s32:
        nearest = lanewise(V.NEAREST, f32, _without_nan(block), result=s32)
        return lanewise(V.SELECT, s32, compared(V.LE, f32, 2.0**31, block), s32.hi, nearest)
    number = _without_nan(widened(block, 8, True))
    inside = lanewise(V.MIN, f64, lanewise(V.MAX, f64, number, dtype.lo), dtype.hi)
    return _whole(inside, size)


def rounded_down(block: Block, positive: bool) -> Block:
    """Floats as s32 lanes, which are known to hold them."""
    if block.dtype is f64:
        return _whole(lanewise(V.FLOOR, f64, block), 4)
    whole = block if positive else lanewise(V.FLOOR, f32, block)
    return lanewise(V.CONVERT, f32, whole, result=s32)


def _whole(block: Block, size: int) -> Block:
    return truncated(lanewise(V.ADD, f64, block, _ROUNDER), size, None)
