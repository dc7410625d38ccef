"""Arithmetic on expressions of any types: promotion, saturation and Python's operators."""

from __future__ import annotations

from functools import reduce

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.build import const, make
from pixloom.runtime.ir.dtypes import DType, boolean, f32, f64, s32
from pixloom.runtime.ir.expr import Expr, Grid, Symbol
from pixloom.runtime.limits import MAX_PIXELS

Term = Expr | int

MAX_BANDS = 1024
BANDS = make("symbol", (), Symbol("/bands", s32, 1, MAX_BANDS))
"""How many bands a histogram is counted in. No result depends on it."""

FRESH = make("symbol", (), Symbol("/fresh", boolean))
"""True on the first frame, and after a reset."""

ONE = const(1)
POINT_GRID = Grid(ONE, ONE)


def term(value: Term) -> Expr:
    return value if isinstance(value, Expr) else const(value)


def cast(expr: Expr, dtype: DType) -> Expr:
    """Store as `dtype`: an integer rounds half to even and saturates, and NaN becomes 0."""
    if dtype is boolean:
        return expr if expr.dtype is boolean else binary("ne", expr, 0)
    if dtype.is_float:
        return expr if expr.dtype is dtype else make("float", (expr,), dtype)
    if expr.dtype.is_float:
        return make("round", (expr,), dtype)
    if expr.dtype is boolean:
        return make("select", (expr, ONE, const(0)))
    return clamp(expr, dtype.lo, dtype.hi)


def promote(*terms: Term) -> tuple[Expr, ...]:
    """The operands in one type: integers stay exact, and any float makes all of them floats."""
    exprs = tuple(map(term, terms))
    floats = {expr.dtype for expr in exprs if expr.dtype.is_float}
    return tuple(cast(e, f64 if f64 in floats else f32) for e in exprs) if floats else exprs


def binary(op: str, left: Term, right: Term) -> Expr:
    """A two-operand operation with the meaning that it has in a kernel."""
    a, b = promote(left, right)
    if op in ("gt", "ge"):
        return make("lt" if op == "gt" else "le", (b, a))
    if op == "div" and not a.dtype.is_float:
        a, b = cast(a, f32), cast(b, f32)
    if a.dtype.is_float:
        if op in ("and", "or", "xor", "shl", "shr"):
            raise KernelError("bit operations need integers; write .astype(px.s32) first")
        if op in ("floordiv", "mod"):
            whole = make("floor", (make("div", (a, b)),))
            return whole if op == "floordiv" else make("sub", (a, make("mul", (whole, b))))
    elif op == "shr":
        b = clamp(b, 0, 63)
    elif op == "shl":
        op, b = "mul", make("pow2", (clamp(b, 0, 63),))
    return make(op, (a, b))


def add(a: Term, b: Term) -> Expr:
    return binary("add", a, b)


def sub(a: Term, b: Term) -> Expr:
    return binary("sub", a, b)


def mul(a: Term, b: Term) -> Expr:
    return binary("mul", a, b)


def ceil_div(a: Term, n: int) -> Expr:
    return binary("floordiv", add(a, n - 1), n)


def clamp(expr: Term, lo: Term, hi: Term) -> Expr:
    return binary("min", binary("max", expr, lo), hi)


def select(condition: Expr, a: Term, b: Term) -> Expr:
    return make("select", (cast(condition, boolean), *promote(a, b)))


def negate(condition: Expr) -> Expr:
    return make("xor", (cast(condition, boolean), const(1, boolean)))


def every(conditions: list[Expr]) -> Expr:
    return reduce(lambda a, b: binary("and", a, b), conditions, const(1, boolean))


def grid_of(dims: tuple[Expr, ...]) -> Grid:
    """The rows and columns that store a tensor."""
    if not dims:
        return POINT_GRID
    # No tensor has more elements than MAX_PIXELS, and saying so keeps sizes in bytes inside s64.
    return Grid(reduce(lambda a, b: binary("min", mul(a, b), MAX_PIXELS), dims[:-1], ONE), dims[-1])


def on_grid(expr: Expr, grid: Grid) -> Expr:
    return make("fill", (expr, *grid), expr.channels)
