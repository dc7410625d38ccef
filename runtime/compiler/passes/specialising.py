"""Simplifies loops: choices that hold for a whole row, narrow lanes, and like channels."""

from __future__ import annotations

from collections import Counter

from pixloom.runtime.compiler.passes.vectorising.idioms import fits, is_number, terms
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowLoad, column_index, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage, Write
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, s16, u8, u16
from pixloom.runtime.ir.expr import Expr, rewrite, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise, const

_MOST_SPLITS = 2
"""Each split doubles the code of a stage."""
_WORTH_SPLITTING = 3
"""The operations that a split must save."""


def unswitch_loops(plan: Plan, target: Target) -> Plan:
    """Make two loops of one that chooses the same way at every pixel, if that saves work."""

    def unswitched(stages: list[Stage]) -> list[Stage]:
        for stage in stages:
            for _ in range(_MOST_SPLITS):
                stage.loops = tuple(part for loop in stage.loops for part in _split(loop))
            if len({loop.writes for loop in stage.loops}) == 1:
                stage.loops = stage.loops[:1]
        return stages

    return plan.map_stages(unswitched)


def narrow_lanes(plan: Plan, target: Target) -> Plan:
    """Use equal forms whose steps all fit the lanes of their operands."""
    return plan.map_loops(lambda loop: [loop.rewritten(narrowed)])


def flatten_channels(plan: Plan, target: Target) -> Plan:
    """Treat a row as one long channel, where every channel is computed in the same way."""
    return plan.map_loops(lambda loop: [_flattened(loop)])


def _size(loop: RowLoop) -> int:
    return sum(not is_fixed(expr) for expr in loop.nodes)


def _assuming(loop: RowLoop, condition: Expr, value: bool) -> RowLoop:
    return loop.rewritten(lambda expr: const(value, boolean) if expr is condition else expr)


def _split(loop: RowLoop) -> list[RowLoop]:
    choices = Counter(
        e.args[0]
        for e in loop.nodes
        if e.op is Op.SELECT and not is_fixed(e) and is_fixed(e.args[0])
    )
    best, most = [loop], _WORTH_SPLITTING - 1
    for condition, _ in choices.most_common(4):
        sides = [_assuming(loop, condition, value) for value in (True, False)]
        if (saved := _size(loop) - min(map(_size, sides))) > most:
            both = ar.every([loop.condition, condition])
            best, most = [sides[0]._replace(condition=both), sides[1]], saved
    return best


def _flattened(loop: RowLoop) -> RowLoop:
    n = loop.writes[0].step
    if n <= 1:
        return loop
    length = ar.mul(loop.length, n)
    x, flat = column_index(loop.length), column_index(length)
    values = set()
    for write in loop.writes:

        def shifted(expr: Expr, channel: int = write.offset) -> Expr:
            if not isinstance(expr, RowLoad) or expr.step != n or (expr.offset - channel) % n:
                return expr
            index, start = expr.index, ar.term(0)
            if index.op is Op.ADD and is_fixed(index.args[1]):  # as in a crop
                index, start = index.args
            if index is not x:
                return expr
            element = ar.add(flat, ar.mul(start, n))
            return RowLoad.make(expr.row, element, expr.bounds, 1, expr.offset - channel)

        values.add(value := rewrite([write.value], shifted, is_fixed)[write.value])
        if len(values) > 1 or x in walk([value], is_fixed):
            return loop
    return RowLoop(loop.condition, length, (Write(loop.writes[0].row, 1, 0, value),))


def narrowed(expr: Expr) -> Expr:
    """Clamps were dropped on the strength of the old form's range, so the new one must keep it."""
    new = _narrower_form(expr)
    return new if expr.lo <= new.lo and new.hi <= expr.hi else expr


def _narrower_form(expr: Expr) -> Expr:
    if not isinstance(expr, Pointwise) or is_fixed(expr):
        return expr
    inner, last = expr.args[0], expr.args[-1]
    if expr.op is Op.SHR and inner.op is Op.MUL and isinstance(last, Const):
        return _high_half(inner, last.value) or expr
    if expr.op is Op.SHR and (mean := _mean_of_four(expr)):
        return mean
    if expr.op is not Op.ABS or inner.op is not Op.SUB or inner.dtype.is_float or is_fixed(inner):
        return expr
    a, b = inner.args
    if inner.dtype.size <= max(a.dtype.size, b.dtype.size):
        return expr
    return ar.sub(ar.maximum(a, b), ar.minimum(a, b))


def _mean_of_four(expr: Expr) -> Expr | None:
    """`(a + b + c + d + 2) >> 2` from averages of two, less what they rounded up too much."""
    total, shift = expr.args
    if total.op is not Op.ADD or not all(is_number(e, 2) for e in (shift, total.args[1])):
        return None
    if expr.dtype not in (u8, u16):
        return None
    four = terms(total, lambda term: not fits(expr.dtype, term))[:-1]
    if len(four) != 4 or not fits(expr.dtype, *four):
        return None

    def average(a: Expr, b: Expr) -> Expr:
        return ar.shr(ar.add(ar.add(a, b), 1), 1)

    first, second = average(*four[:2]), average(*four[2:])
    is_odd = ar.bit_or(ar.bit_xor(*four[:2]), ar.bit_xor(*four[2:]))
    excess = ar.bit_and(ar.bit_and(is_odd, ar.bit_xor(first, second)), 1)
    return ar.wrap(ar.sub(average(first, second), excess), expr.dtype)


def _high_half(product: Expr, shift: int) -> Expr | None:
    """A shifted product of 16-bit factors as the high half that vector units give directly."""
    if product.dtype.size <= 2:
        return None
    scale = 1 << max(16 - shift, 0)
    fixed_first = sorted(product.args, key=lambda factor: not is_fixed(factor))
    for scaled, other in (fixed_first, fixed_first[::-1]):
        lo, hi = min(scaled.lo * scale, other.lo), max(scaled.hi * scale, other.hi)
        if u16.holds(lo, hi) or s16.holds(lo, hi):
            return ar.shr(
                Pointwise.make(Op.MULHI, other, ar.mul(scaled, scale)), max(shift - 16, 0)
            )
    return None
