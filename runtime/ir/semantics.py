"""What each point operation means, in NumPy. Every back end is held to this table.

Integers and truth values are int64 here, whatever range analysis says of them. A u64 is itself.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import DType, f32, f64, s32, s64, u64
from pixloom.runtime.ir.ops import CONVERSIONS, Op

REDUCTION_LANES = 32
"""A row is reduced in this many interleaved lanes, which are then folded in halves."""

BIT_TWINS: dict[DType, DType] = {f32: s32, s32: f32, f64: s64, s64: f64}


def working_type(dtype: DType) -> np.dtype[Any]:
    return s64.numpy if dtype.hi and dtype is not u64 else dtype.numpy


def _round(x: Any, dtype: DType) -> Any:
    x = np.rint(np.nan_to_num(np.asarray(x, np.float64), nan=0.0))
    # The largest s64 or u64 is no f64, so the top is compared and not clipped.
    top = x >= float(dtype.hi)
    below = np.where(top, 0, np.maximum(x, dtype.lo)).astype(working_type(dtype))
    return np.where(top, below.dtype.type(dtype.hi), below)


def _leading_zeros(x: Any) -> Any:
    for shift in (1, 2, 4, 8, 16, 32):  # set every bit below the highest
        x = x | x >> shift
    return 64 - np.bitwise_count(x)


def add_exact(total: Any, product: Any) -> Any:
    """An f32 plus an exact product of two, rounded once.

    The sum in f64 rounds to the same f32, unless it lies halfway between two, or where f32 has
    fewer bits. There, its last bit is set if anything was lost, which breaks the tie rightly.
    """
    wide = np.array(product + total, copy=None, ndmin=1)
    bits = wide.view(np.int64)
    doubtful = (bits & 0x1FFFFFFF == 0x10000000) | ((np.abs(wide) < 2.0**-126) & (wide != 0))
    if doubtful.any():
        a, b = (np.broadcast_to(each, wide.shape)[doubtful] for each in (product, total))
        near = wide[doubtful]
        lost = (a - (near - (near - a))) + (b - (near - a))
        bits[doubtful] = (bits[doubtful] - (lost * np.sign(near) < 0)) | (lost != 0)
    return wide.astype(np.float32).reshape(np.broadcast(total, product).shape)


def _bitcast(x: Any, dtype: DType) -> Any:
    return np.asarray(x).astype(BIT_TWINS[dtype].numpy).view(dtype.numpy)


POINT: dict[Op, Callable[..., Any]] = {
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.MULHI: lambda a, b: a * b >> 16,
    Op.FMA: lambda a, b, c: add_exact(c, np.multiply(a, b, dtype=np.float64)),
    Op.DIV: np.divide,
    Op.FLOORDIV: np.floor_divide,  # NumPy gives 0 for a zero divisor, as we do
    Op.MOD: np.remainder,
    Op.SHR: lambda a, n: a >> n.astype(a.dtype),
    Op.SHL: lambda a, n: a << n.astype(a.dtype),
    Op.POW2: lambda n: np.left_shift(1, n),
    Op.AND: np.bitwise_and,
    Op.OR: np.bitwise_or,
    Op.XOR: np.bitwise_xor,
    # The first operand wins unless the second compares past it, so only its NaN survives.
    Op.MIN: lambda a, b: np.where(b < a, b, a),
    Op.MAX: lambda a, b: np.where(b > a, b, a),
    Op.LT: np.less,
    Op.LE: np.less_equal,
    Op.EQ: np.equal,
    Op.NE: np.not_equal,
    Op.SELECT: np.where,
    Op.NEG: np.negative,
    Op.ABS: np.abs,
    Op.SQRT: np.sqrt,
    Op.FLOOR: np.floor,
    Op.RINT: np.rint,
    Op.FLOAT: lambda x, dtype: np.asarray(x).astype(dtype.numpy),
    Op.ROUND: _round,
    Op.BITCAST: _bitcast,
    Op.WRAP: lambda x, dtype: np.asarray(x).astype(dtype.numpy),
    Op.POPCOUNT: np.bitwise_count,
    Op.TRAILING_ZEROS: lambda x: np.bitwise_count(~x & np.subtract(x, np.uint64(1))),
    Op.LEADING_ZEROS: _leading_zeros,
}


def apply(op: Op, dtype: DType, operands: list[Any]) -> Any:
    """One point operation with a result of `dtype`. Call it under `np.errstate(all="ignore")`."""
    result = POINT[op](*operands, dtype) if op in CONVERSIONS else POINT[op](*operands)
    return np.asarray(result, working_type(dtype))
