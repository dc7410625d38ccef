"""What each point operation means, in NumPy. Every back end is held to this table.

Integers and truth values are int64 here, whatever range analysis says of them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import DType, f32, f64, s32, s64

REDUCTION_LANES = 32
"""A row is reduced in this many interleaved lanes, which are then folded in halves."""

BIT_TWINS: dict[DType, DType] = {f32: s32, s32: f32, f64: s64, s64: f64}


def working_type(dtype: DType) -> np.dtype[Any]:
    return s64.numpy if dtype.hi else dtype.numpy


def _round(x: Any, dtype: DType) -> Any:
    x = np.rint(np.nan_to_num(np.asarray(x, np.float64), nan=0.0))
    # The largest s64 is no f64, so the top is compared and not clipped.
    top = x >= float(dtype.hi)
    return np.where(top, dtype.hi, np.where(top, 0, np.maximum(x, dtype.lo)).astype(np.int64))


def _bitcast(x: Any, dtype: DType) -> Any:
    return np.asarray(x).astype(BIT_TWINS[dtype].numpy).view(dtype.numpy)


POINT: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "mulhi": lambda a, b: a * b >> 16,
    "div": np.divide,
    "floordiv": np.floor_divide,  # NumPy gives 0 for a zero divisor, as we do
    "mod": np.remainder,
    "shr": np.right_shift,
    "pow2": lambda n: np.left_shift(1, n),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    # The first operand wins unless the second compares past it, so only its NaN survives.
    "min": lambda a, b: np.where(b < a, b, a),
    "max": lambda a, b: np.where(b > a, b, a),
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "select": np.where,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "rint": np.rint,
    "float": lambda x, dtype: np.asarray(x).astype(dtype.numpy),
    "round": _round,
    "bitcast": _bitcast,
}
COMPARISONS = frozenset({"lt", "le", "eq", "ne"})
CONVERSIONS = frozenset({"float", "round", "bitcast"})
"""These take the type to convert to as their attribute."""


def apply(op: str, dtype: DType, attr: Any, operands: list[Any]) -> Any:
    """One point operation with a result of `dtype`. Call it under `np.errstate(all="ignore")`."""
    result = POINT[op](*operands, attr) if op in CONVERSIONS else POINT[op](*operands)
    return np.asarray(result, working_type(dtype))
