"""Arithmetic on expressions of any types, with the meaning that it has in a kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import INTEGERS, DType, boolean, f32, f64, s32, u64
from pixloom.runtime.ir.expr import Expr, Fill, Grid
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise, Symbol, const
from pixloom.runtime.limits import MAX_PIXELS

Term = Expr | int
Binary = Callable[[Term, Term], Expr]

MAX_BANDS = 1024
BANDS = Symbol.make("/bands", s32, 1, MAX_BANDS)
"""How many bands a histogram is counted in. No result depends on it."""

FRESH = Symbol.make("/fresh", boolean)
"""True on the first frame, and after a reset."""

LEAST_CAPACITY = Symbol.make("/capacity", s32, 0, 1 << 24)
"""Every table and list holds at least this many rows. Python raises it when one is full."""

ONE: Expr = const(1)
POINT_GRID = Grid(ONE, ONE)
_EXACT = frozenset({boolean, *INTEGERS})


def term(value: Term) -> Expr:
    return value if isinstance(value, Expr) else const(value)


def cast(expr: Expr, dtype: DType) -> Expr:
    """Store as `dtype`: an integer rounds half to even and saturates, and NaN becomes 0."""
    if dtype is boolean:
        return expr if expr.dtype is boolean else ne(expr, 0)
    if dtype.is_float:
        return expr if expr.dtype is dtype else Pointwise.make(Op.FLOAT, expr, to=dtype)
    if expr.dtype.is_float:
        return Pointwise.make(Op.ROUND, expr, to=dtype)
    if dtype is u64:
        return expr if expr.dtype is u64 else wrap(maximum(expr, 0), u64)
    if expr.dtype is u64:
        return wrap(minimum(expr, dtype.hi), dtype)
    if expr.dtype is boolean:
        return Pointwise.make(Op.SELECT, expr, ONE, const(0))
    fits = dtype.lo <= expr.lo < expr.hi <= dtype.hi or (
        isinstance(expr, Const) and dtype.holds(expr.lo, expr.hi)
    )
    return expr if fits else clamp(expr, dtype.lo, dtype.hi)


def wrap(expr: Expr, dtype: DType) -> Expr:
    """An integer's low bits as another integer type, in two's complement."""
    return Pointwise.make(Op.WRAP, expr, to=dtype)


def promote(*terms: Term) -> tuple[Expr, ...]:
    """The operands in one kind: floats if any is one, else u64 if any is one, else exact."""
    exprs = tuple([t if isinstance(t, Expr) else const(t) for t in terms])
    kinds = {expr.dtype for expr in exprs}
    if f32 in kinds or f64 in kinds:
        return tuple(cast(e, f64 if f64 in kinds else f32) for e in exprs)
    return tuple(wrap(e, u64) for e in exprs) if u64 in kinds else exprs


def _ordered(a: Term, b: Term) -> tuple[Expr, ...]:
    """Operands whose order is asked for, which wrapping must not change."""
    operands = promote(a, b)
    if operands[0].dtype is u64 and min(term(a).lo, term(b).lo) < 0:
        raise KernelError(
            "a u64 can't be compared with or divided by an integer that may be negative; "
            "write .astype(px.u64)"
        )
    return operands


def _integers(a: Term, b: Term) -> tuple[Expr, Expr]:
    a, b = term(a), term(b)
    if a.dtype.is_float or b.dtype.is_float:
        raise KernelError("bit operations need integers; write .astype(px.s32) first")
    return a, b


def _bits(a: Term, b: Term) -> tuple[Expr, ...]:
    return promote(*_integers(a, b))


def _binary(op: Op, operands: Callable[[Term, Term], tuple[Expr, ...]] = promote) -> Binary:
    def binary(a: Term, b: Term) -> Expr:
        a, b = term(a), term(b)
        exact = a.dtype in _EXACT and b.dtype in _EXACT  # the usual case, and nothing to convert
        return Pointwise.node((a, b) if exact else operands(a, b), op, None)

    return binary


add, sub, mul = _binary(Op.ADD), _binary(Op.SUB), _binary(Op.MUL)
minimum, maximum = _binary(Op.MIN, _ordered), _binary(Op.MAX, _ordered)
lt, le, eq, ne = (_binary(op, _ordered) for op in (Op.LT, Op.LE, Op.EQ, Op.NE))
bit_and, bit_or, bit_xor = (_binary(op, _bits) for op in (Op.AND, Op.OR, Op.XOR))


def gt(a: Term, b: Term) -> Expr:
    return lt(b, a)


def ge(a: Term, b: Term) -> Expr:
    return le(b, a)


def div(a: Term, b: Term) -> Expr:
    """True division. Integers become f32."""
    operands = promote(a, b)
    return Pointwise.make(Op.DIV, *(e if e.dtype.is_float else cast(e, f32) for e in operands))


def floordiv(a: Term, b: Term) -> Expr:
    a, b = _ordered(a, b)
    return (
        Pointwise.make(Op.FLOOR, div(a, b))
        if a.dtype.is_float
        else Pointwise.make(Op.FLOORDIV, a, b)
    )


def mod(a: Term, b: Term) -> Expr:
    a, b = _ordered(a, b)
    return sub(a, mul(floordiv(a, b), b)) if a.dtype.is_float else Pointwise.make(Op.MOD, a, b)


def shr(a: Term, b: Term) -> Expr:
    a, b = _integers(a, b)
    return Pointwise.make(Op.SHR, a, _shift(b))


def shl(a: Term, b: Term) -> Expr:
    a, b = _integers(a, b)
    if a.dtype is u64:
        return Pointwise.make(Op.SHL, a, _shift(b))
    return mul(a, Pointwise.make(Op.POW2, _shift(b)))


def _shift(count: Expr) -> Expr:
    return clamp(cast(count, s32) if count.dtype is u64 else count, 0, 63)


def ceil_div(a: Term, n: int) -> Expr:
    return floordiv(add(a, n - 1), n)


def clamp(expr: Term, lo: Term, hi: Term) -> Expr:
    return minimum(maximum(expr, lo), hi)


def select(condition: Expr, a: Term, b: Term) -> Expr:
    return Pointwise.make(Op.SELECT, cast(condition, boolean), *promote(a, b))


def negate(condition: Expr) -> Expr:
    return bit_xor(cast(condition, boolean), const(1, boolean))


def every(conditions: list[Expr]) -> Expr:
    true: Expr = const(1, boolean)
    return reduce(bit_and, conditions, true)


def grid_of(dims: tuple[Expr, ...]) -> Grid:
    """The rows and columns that store a tensor."""
    if not dims:
        return POINT_GRID
    # No tensor has more elements than MAX_PIXELS, and saying so keeps sizes in bytes inside s64.
    return Grid(reduce(lambda a, b: minimum(mul(a, b), MAX_PIXELS), dims[:-1], ONE), dims[-1])


def on_grid(expr: Expr, grid: Grid) -> Expr:
    return Fill.make(expr, grid, expr.channels)
