"""Turns the branches of an innermost loop into choices, so that the loop can run in vectors.

Both arms then run in every turn, so each element that either names must lie inside its array. Where
that can't be proved, a test before the loop decides, and the loop as it was written is kept too.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr, replaced, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.loops.turns import Access, Turn, turn_of
from pixloom.runtime.ir.ops import BIT_COUNTS, Op
from pixloom.runtime.ir.points import Const, Local, Pointwise
from pixloom.runtime.language.loops.builder import ZERO, BodyBuilder
from pixloom.runtime.language.loops.facts import Facts

_MOST_LANE_BYTES = 256
"""Over all of a turn's operations. Past this, skipping a seldom taken arm may well be faster."""
_LONGEST_STRIDE = 4


def without_branches(
    builder: BodyBuilder, loop: st.For, facts: Facts, outlive: Collection[str]
) -> st.Statement:
    """`facts` hold at the start of each turn, and `outlive` names the variables from outside."""
    turn = turn_of(loop, outlive, lambda e: facts.narrowed(e) if e.name in facts.declared else e)
    if turn is None or not _gains(turn):
        return loop
    region = builder.region
    rewritten = [a.element for a in turn.accesses if a.stored is not None and not a.is_certain]
    if region is not None and not all(region.owns_row(element, facts) for element in rewritten):
        return loop
    with contextlib.suppress(KernelError):  # an end of an index might pass s64
        safe = ar.every(list(dict.fromkeys(_conditions(builder, loop, turn, facts))))
        # A loop that tests its counter does so to stay inside, and would never pass this test.
        likely = safe.lo or loop.local not in st.locals_in(turn.formulas)
        if safe.hi and likely and not st.may_overflow([safe]):
            straight = replace(loop, body=_statements(builder, turn))
            return straight if safe.lo else st.If(safe, (straight,), (loop,))
    return loop


def _gains(turn: Turn) -> bool:
    """Whether the loop will be vectorised, and is short enough to be faster for it."""
    strides = all(
        access.stride == 1 if access.stored is not None else abs(access.stride) <= _LONGEST_STRIDE
        for access in turn.accesses
    )
    waits = any(
        not pair.lines and (gap := pair.distance) is not None and (gap > 0 or pair.other.stored)
        for pair in turn.overlaps()
    )
    moving = {turn.counter, *(a.loaded for a in turn.accesses if a.stride and a.loaded is not None)}
    lanes: set[Expr] = {*moving}
    for expr in walk(turn.formulas, st.is_fixed):
        if not lanes.isdisjoint(expr.args):
            lanes.add(expr)
            divides = expr.op in (Op.FLOORDIV, Op.MOD) and not isinstance(expr.args[1], Const)
            if (
                divides
                or expr.op in BIT_COUNTS
                or (expr.dtype.size > 4 and not expr.dtype.is_float)
            ):
                return False
    return strides and not waits and sum(expr.dtype.size for expr in lanes) <= _MOST_LANE_BYTES


def _conditions(builder: BodyBuilder, loop: st.For, turn: Turn, facts: Facts) -> Iterator[Expr]:
    """What must hold for the turn's formulas to do what its statements do."""

    def at(end: Expr, index: Expr) -> Expr:
        return replaced(index, loop.local, end)

    bounds = [(check.index, check.size) for check in turn.checks]
    bounds += [pair for a in turn.accesses if not a.is_certain for pair in _bounds(builder, a)]
    for index, size in bounds:
        ends = [at(end, index) for end in (loop.start, ar.sub(loop.stop, 1))]
        if not facts.orders(ZERO, index):
            yield from (ar.ge(end, 0) for end in ends)
        if not facts.orders(index, size, 1):
            yield from (ar.lt(end, size) for end in ends)
    for overlap in turn.overlaps():
        if not overlap.distance:
            columns = [at(loop.start, access.element.column) for access in overlap]
            pairs = overlap.lines + [(columns[0], columns[1])] * (overlap.distance is None)
            yield ar.negate(ar.every([ar.eq(a, b) for a, b in pairs]))


def _bounds(builder: BodyBuilder, access: Access) -> Iterator[tuple[Expr, Expr]]:
    """Each index of an element, with the size of the memory along it."""
    element = access.element
    for array in element.arrays:
        memory = builder.memory[array]
        width = memory.grid.width if array.has_rows else memory.elements
        yield element.column, ar.mul(width, memory.channels)
        if array.has_rows:
            yield element.row, memory.grid.height


def _statements(builder: BodyBuilder, turn: Turn) -> st.Block:
    """The loads, then the formulas that have a name or several uses, and then the stores."""
    block: list[st.Statement] = []
    new: dict[Expr, Expr] = {}
    for access in turn.accesses:
        if access.loaded is not None:
            new[access.loaded] = local = builder.local_like("item", access.loaded)
            block.append(st.Load(local, access.element))
    order = walk(turn.formulas, st.is_fixed)
    uses = Counter([*turn.formulas, *(arg for expr in order for arg in expr.args)])
    for expr in order:
        if st.is_fixed(expr) or isinstance(expr, Local):
            new.setdefault(expr, expr)
            continue
        value = new[expr] = expr.with_args(new[arg] for arg in expr.args)
        if uses[expr] > 1 or expr in turn.names:
            stem = turn.names.get(expr, "test" if expr.dtype is boolean else "value")
            new[expr] = local = builder.local_like(stem.partition("#")[0], value)
            block.append(st.Assign(local, value))
    for access in turn.accesses:
        if access.stored is not None:
            value, dtype = new[access.stored], access.element.dtype
            # Without the conditions around it, a value may have a wider range than it can reach.
            fits = not is_exact(value) or dtype.holds(value.lo, value.hi)
            block.append(st.Store(access.element, value if fits else ar.wrap(value, dtype)))
    for local, op, term, wraps in turn.reductions:
        total = Pointwise.make(op, local, new[term])
        if st.may_overflow([total]):
            raise KernelError(st.OVERFLOW)
        block.append(st.Assign(local, ar.wrap(total, local.dtype) if wraps else total))
    block += [st.Assign(local, new[value]) for local, value in turn.last_values.items()]
    return tuple(block)
