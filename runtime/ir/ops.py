"""The point operations, which every level of the IR shares. `semantics` says what each means."""

from __future__ import annotations

import enum


class Op(enum.Enum):
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    MULHI = "mulhi"
    """The high 16 bits of a product of 16-bit factors. Only the compiler makes it."""
    FMA = "fma"
    """`a * b + c` in f32, rounded once. Only the compiler makes it."""
    DIV = "div"
    FLOORDIV = "floordiv"
    MOD = "mod"
    SHR = "shr"
    SHL = "shl"
    """Of a u64. Other integers are multiplied by a `POW2`, so that they stay exact."""
    POW2 = "pow2"
    AND = "and"
    OR = "or"
    XOR = "xor"
    MIN = "min"
    MAX = "max"
    LT = "lt"
    LE = "le"
    EQ = "eq"
    NE = "ne"
    SELECT = "select"
    NEG = "neg"
    ABS = "abs"
    SQRT = "sqrt"
    FLOOR = "floor"
    RINT = "rint"
    FLOAT = "float"
    ROUND = "round"
    BITCAST = "bitcast"
    WRAP = "wrap"
    """An integer's low bits, as another integer type."""
    POPCOUNT = "popcount"
    TRAILING_ZEROS = "trailing_zeros"
    LEADING_ZEROS = "leading_zeros"

    # Members are singletons, and Enum's own hash is a Python function that the compiler would feel.
    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.value

    @property
    def arity(self) -> int:
        return 3 if self in (Op.SELECT, Op.FMA) else 1 if self in _UNARY else 2


COMPARISONS = frozenset({Op.LT, Op.LE, Op.EQ, Op.NE})
CONVERSIONS = frozenset({Op.FLOAT, Op.ROUND, Op.BITCAST, Op.WRAP})
"""These name the type to convert to."""
BIT_COUNTS = frozenset({Op.POPCOUNT, Op.TRAILING_ZEROS, Op.LEADING_ZEROS})
"""These take a u64. A zero has 64 zeros at either end."""
SHIFTS = frozenset({Op.SHR, Op.SHL})
FLOAT_ONLY = frozenset({Op.FMA, Op.DIV, Op.SQRT, Op.FLOOR, Op.RINT, Op.ROUND})
INTEGER_ONLY = (
    BIT_COUNTS | SHIFTS | {Op.MULHI, Op.FLOORDIV, Op.MOD, Op.POW2, Op.AND, Op.OR, Op.XOR, Op.WRAP}
)
_UNARY = CONVERSIONS | BIT_COUNTS | {Op.POW2, Op.NEG, Op.ABS, Op.SQRT, Op.FLOOR, Op.RINT}
