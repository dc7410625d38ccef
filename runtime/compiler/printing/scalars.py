"""The C operation and the C type in which a point operation is exact, for one scalar."""

from __future__ import annotations

import enum
from functools import lru_cache
from typing import Literal

from pixloom.runtime.ir.dtypes import DType, boolean, narrowest, s32, s64, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.ops import CONVERSIONS, Op
from pixloom.runtime.ir.points import Pointwise

Integers = Literal["plain", "wide"]
"""How integers are held: in C's `int` or wider, or in 64 bits throughout, which suits indices."""


class Opcode(enum.Enum):
    """Those that share a name with a point operation mean what it does."""

    ADD = enum.auto()
    SUB = enum.auto()
    MUL = enum.auto()
    MULHI = enum.auto()
    DIV = enum.auto()
    """Of floats, or of integers that are known to be positive."""
    REM = enum.auto()
    """Of integers that are known to be positive."""
    FLOORDIV = enum.auto()
    MOD = enum.auto()
    SHR = enum.auto()
    SHL = enum.auto()
    POW2 = enum.auto()
    AND = enum.auto()
    OR = enum.auto()
    XOR = enum.auto()
    MIN = enum.auto()
    MAX = enum.auto()
    LT = enum.auto()
    LE = enum.auto()
    EQ = enum.auto()
    NE = enum.auto()
    SELECT = enum.auto()
    NEG = enum.auto()
    ABS = enum.auto()
    FMA = enum.auto()
    SQRT = enum.auto()
    FLOOR = enum.auto()
    RINT = enum.auto()
    CONVERT = enum.auto()
    """C's cast."""
    ROUND = enum.auto()
    BITCAST = enum.auto()
    POPCOUNT = enum.auto()
    TRAILING_ZEROS = enum.auto()
    LEADING_ZEROS = enum.auto()
    # Truth values have their own.
    BOTH = enum.auto()
    EITHER = enum.auto()
    DIFFER = enum.auto()
    NOT = enum.auto()

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.name.lower()


_ON_TRUTHS = {Op.AND: Opcode.BOTH, Op.OR: Opcode.EITHER, Op.XOR: Opcode.DIFFER}
_OPCODES = {op: Opcode.__members__.get(op.name, Opcode.CONVERT) for op in Op}


def promoted(dtype: DType) -> DType:
    """The type in which C computes with it."""
    return s32 if dtype.size < 4 else dtype


@lru_cache(maxsize=1024)
def choose(point: Pointwise, integers: Integers) -> tuple[Opcode, DType]:
    op, first, last = point.op, point.args[0], point.args[-1]
    if point.dtype is boolean and op in _ON_TRUTHS:
        return Opcode.NOT if op is Op.XOR and last.lo == 1 else _ON_TRUTHS[op], boolean
    if op in CONVERSIONS:
        return _OPCODES[op], point.to or point.dtype
    dtype = _exact_type(point, integers)
    if op in (Op.FLOORDIV, Op.MOD) and not point.checked:
        if first.lo < 0 or last.lo <= 0:
            return _OPCODES[op], dtype if dtype in (u64, s32) else s64
        return Opcode.REM if op is Op.MOD else Opcode.DIV, dtype
    return _OPCODES[op], dtype


def _exact_type(point: Pointwise, integers: Integers) -> DType:
    operand = point.args[point.op is Op.SELECT]
    if operand.dtype.is_float or operand.dtype is u64:
        return operand.dtype
    if integers == "wide":
        return s64
    parts: list[Expr] = [point, *point.args]
    lo, hi = min(part.lo for part in parts), max(part.hi for part in parts)
    if point.op is Op.SHR:  # C can't shift by a type's width or more
        hi = max(hi, min(1 << point.args[1].hi, s64.hi))
    if point.op is Op.MULHI:
        hi = max(hi, point.args[0].hi * point.args[1].hi)
    return promoted(narrowest(lo, hi))
