"""Finds the integer idioms for which vector units have an instruction."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from pixloom.runtime.compiler.passes.vectorising.registers import as_type, splat, vector
from pixloom.runtime.compiler.plan.rows import Index, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.vectors import Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.dtypes import DType, f32, s16, s32, s64, u8, u16, u32
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const


def fits(dtype: DType, *exprs: Expr) -> bool:
    return all(dtype.holds(expr.lo, expr.hi) for expr in exprs)


def is_number(expr: Expr, value: int) -> bool:
    return isinstance(expr, Const) and expr.value == value


def terms(total: Expr, is_open: Callable[[Expr], bool]) -> list[Expr]:
    """What a tree of integer additions adds up. It looks only into sums that `is_open` accepts."""
    found, pending = [], list(total.args[::-1])
    while pending:
        expr = pending.pop()
        if expr.op is Op.ADD and not is_fixed(expr) and is_open(expr):
            pending += expr.args[::-1]
        else:
            found.append(expr)
    return found


def is_short_product(expr: Expr) -> bool:
    """Whether it multiplies signed 16-bit factors."""
    integers = expr.op is Op.MUL and expr.dtype.is_integer
    return integers and not is_fixed(expr) and fits(s16, *expr.args)


def has_dot_product(exprs: Iterable[Expr]) -> bool:
    sums = (expr for expr in exprs if expr.op is Op.ADD and expr.dtype.size == 4)
    return sum(is_short_product(arg) for expr in sums for arg in expr.args) > 1


def dot_product(a: Expr, b: Expr, c: Expr, d: Expr) -> list[Expr]:
    """The halves of `a * b + c * d`, from registers of s16.

    Where `a` and `c` are channels of the same pixels, one shuffle puts them side by side.
    """
    first, second = (as_type(register, u16) for register in (a, c))
    if second is splat(u16, 0):
        second = first
    if _is_channel(first) and _is_channel(second) and first.args == second.args:
        assert isinstance(first, Vector) and isinstance(second, Vector)
        where = (*first.constants, second.constants[1])
        return [
            vector(V.DOT_CHANNELS, s32, first.args[0], b, d, constants=(half, *where))
            for half in (0, 1)
        ]
    return [vector(half, s32, a, b, c, d) for half in (V.DOT_LOW, V.DOT_HIGH)]


def _is_channel(register: Expr) -> bool:
    """Of bytes, four pixels of which fit a segment."""
    if not isinstance(register, Vector) or register.opcode is not V.LOAD_CHANNEL:
        return False
    return register.args[0].dtype is u8 and int(register.constants[0]) <= 4


def weighted_bytes(expr: Expr) -> tuple[Expr, int, Expr, int] | None:
    """`a`, `m`, `b` and `n` of a small multiple of two loaded bytes' sum or difference."""
    factor = 1
    if expr.op is Op.MUL and isinstance(last := expr.args[1], Const):
        expr, factor = expr.args[0], last.value
    if expr.op not in (Op.ADD, Op.SUB) or abs(factor) > 64:
        return None
    if not all(isinstance(e, RowLoad) and e.row.dtype is u8 and _is_dense(e) for e in expr.args):
        return None
    a, b = expr.args
    terms = [(a, factor), (b, factor if expr.op is Op.ADD else -factor)]
    # In one order, a sum and a difference share their pairs.
    (a, m), (b, n) = sorted(terms, key=lambda term: _place(term[0]))
    return a, m, b, n


def _is_dense(load: RowLoad) -> bool:
    return (
        load.step == 1 and not load.bytes and isinstance(load.index, Index) and not is_fixed(load)
    )


def _place(load: Expr) -> tuple[int, int]:
    assert isinstance(load, RowLoad)
    return load.row.dy, load.offset


def average(expr: Expr) -> tuple[DType, Expr, Expr] | None:
    """The type and the operands of `(a + b + 1) >> 1`."""
    total = expr.args[0]
    if total.op is not Op.ADD or not is_number(expr.args[1], 1) or not is_number(total.args[1], 1):
        return None
    pair = total.args[0]
    if pair.op is not Op.ADD:
        return None
    return next(((t, pair.args[0], pair.args[1]) for t in (u8, u16) if fits(t, *pair.args)), None)


def floored_difference(expr: Expr) -> bool:
    """Whether it is `max(a - b, 0)`, of operands that its own type of 8 or 16 bits holds."""
    if expr.op is not Op.MAX or expr.dtype not in (u8, u16) or not is_number(expr.args[1], 0):
        return False
    return expr.args[0].op is Op.SUB and fits(expr.dtype, *expr.args[0].args)


def counted_bits(expr: Expr) -> Expr | None:
    """The operand of a population count, if it has at most 32 bits and varies along the row."""
    word = expr.args[0]
    if expr.op is not Op.POPCOUNT or word.op is not Op.WRAP or is_fixed(word):
        return None
    return word.args[0] if fits(u32, word.args[0]) else None


def shifted_product(expr: Expr) -> tuple[Expr, Expr, int, int] | None:
    """`a`, `b`, `c` and `n` of `(a * b + c) >> n`, whose product alone needs more than 32 bits."""
    if expr.op is not Op.SHR or not isinstance(shift := expr.args[1], Const) or shift.value > 32:
        return None
    product, added = expr.args[0], 0
    if product.op is Op.ADD and isinstance(last := product.args[1], Const):
        product, added = product.args[0], last.value
    if product.op is not Op.MUL or product.dtype is not s64 or not s32.holds(added, added):
        return None
    a, b = product.args
    return (a, b, added, shift.value) if fits(s32, expr, a, b) and shift.value else None


def float_range(expr: Expr, depth: int = 4) -> tuple[float, float] | None:
    """Bounds that a clamp and a few steps after it put on a float, if it can't be NaN."""
    if isinstance(expr, Const):
        return None if math.isnan(expr.value) else (expr.value, expr.value)
    if not depth or expr.op not in (Op.MIN, Op.MAX, Op.MUL):
        return None
    first, second = (float_range(arg, depth - 1) for arg in expr.args)
    if first is None:
        return None
    if expr.op is Op.MUL:
        finite = second and all(map(math.isfinite, (*first, *second)))
        ends = [a * b for a in first for b in second or ()]
        return (min(ends), max(ends)) if finite else None
    if second is None:  # the first operand wins against NaN
        return (-math.inf, first[1]) if expr.op is Op.MIN else (first[0], math.inf)
    pick = min if expr.op is Op.MIN else max
    return pick(first[0], second[0]), pick(first[1], second[1])


def rounds_freely(number: Expr) -> bool:
    """Whether it is an f32 that lies well inside the range of s32."""
    ends = float_range(number) if number.dtype is f32 else None
    return ends is not None and max(map(abs, ends)) < 0.99 * s32.hi
