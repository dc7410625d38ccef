"""Gives vector forms to those innermost loops of loop kernels whose turns can run side by side."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pixloom.runtime.compiler.passes.specialising import narrowed
from pixloom.runtime.compiler.passes.vectorising import folds
from pixloom.runtime.compiler.passes.vectorising.memory import stores, widest_unit
from pixloom.runtime.compiler.passes.vectorising.sizes import choose_unit, exact_size, lane_sizes
from pixloom.runtime.compiler.passes.vectorising.values import Values
from pixloom.runtime.compiler.plan.inner_loops import Apart, Blocks, InnerLoops, Lanes, Search
from pixloom.runtime.compiler.plan.phases import CallPhase, Plan
from pixloom.runtime.compiler.plan.rows import Bounds, RowAddress, RowLoad, column_index, is_fixed
from pixloom.runtime.compiler.plan.stages import FOLDED_AT_ONCE, RowLoop, Write
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.compiler.plan.vectors import Place, Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32
from pixloom.runtime.ir.expr import Expr, Grid, rewrite, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.layout import polls
from pixloom.runtime.ir.loops.liveness import live_in_loops
from pixloom.runtime.ir.loops.searches import search_of
from pixloom.runtime.ir.loops.turns import Access, Turn, turn_of
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local
from pixloom.runtime.ir.routines import Routine

_USUAL_VECTOR = 32
"""Bytes. A loop that is known to be short gets lanes wide enough to fill one."""
_LEAST_GAP = 16
_LONGEST_STRIDE = 4
_ZERO = ar.term(0)

Types = Mapping[st.ArrayRef, DType]
_Form = TypeVar("_Form", Blocks, Search)


class _NoGainError(Exception):
    """The plain loop is as good."""


def with_inner_loops(plan: Plan) -> Plan:
    phases = [
        replace(phase, inner_loops=partial(_of_call, phase))
        if isinstance(phase, CallPhase)
        else phase
        for phase in plan.phases
    ]
    return Plan(phases, plan.slots)


def _of_call(phase: CallPhase) -> InnerLoops:
    if not isinstance(routine := phase.routine, Routine):
        return {}
    pairs = zip(routine.function.arrays, routine.arrays_at, strict=True)
    types = {array: phase.stores[at].dtype for array, at in pairs}
    return dict(_of_function(routine.function, types))


def _of_function(
    function: st.Function, types: Types
) -> Iterator[tuple[st.Statement, Blocks | Search]]:
    live = live_in_loops(function)
    for statement in st.statements(function.body):
        if isinstance(statement, st.Invoke | st.Fork):
            pairs = zip(statement.arrays, statement.function.arrays, strict=True)
            inside = {theirs: types[ours] for ours, theirs in pairs if ours in types}
            yield from _of_function(statement.function, inside)
        elif isinstance(statement, st.For | st.Forever):
            with contextlib.suppress(_NoGainError, KernelError):  # an offset might pass 64 bits
                yield statement, _of_loop(statement, live[statement], types)


def _of_loop(loop: st.For | st.Forever, live: set[str], types: Types) -> Blocks | Search:
    straight = all(isinstance(s, st.Assign | st.Load | st.Store) for s in loop.body)
    if isinstance(loop, st.For) and straight:
        if not polls(loop) and (turn := turn_of(loop, live)) and not turn.last_values:
            return _blocks(_Rows(turn, loop.start, loop.stop, types))
    elif found := search_of(loop, live):
        turn, stop, wanted = found
        rows = _Rows(turn, turn.counter, stop, types)
        row_loop = rows.loop([Write(rows.nowhere, 1, 0, rows.formula(wanted), Op.MAX)])
        values, lanes = rows.values(row_loop, [1])
        mask = values.mask(row_loop.values[0], lanes.unit).in_order()
        return _checked(Search(lanes, turn.counter, stop, mask.parts[0]))
    raise _NoGainError


class _Rows:
    """A turn in the terms of a loop along a row, where each pixel that it uses has a row."""

    def __init__(self, turn: Turn, start: Expr, stop: Expr, types: Types) -> None:
        self.turn, self._start = turn, start
        self.length = ar.clamp(ar.sub(stop, start), 0, s32.hi)
        if self.length.hi < 2 or any(abs(a.stride) > _LONGEST_STRIDE for a in turn.accesses):
            raise _NoGainError
        x = column_index(self.length)
        self.nowhere = self._row(s32)
        self.rows: dict[Access, RowAddress] = {}
        self._new: dict[Expr, Expr] = {turn.counter: ar.add(start, x)}
        self._pixels = _pixels([each for each in turn.accesses if each.stride])
        for access, (first, channel) in self._pixels.items():
            kinds = {types.get(array, access.element.dtype) for array in access.element.arrays}
            if len(kinds) > 1:
                raise _NoGainError
            row = self.rows[access] = self.rows[first] if channel else self._row(kinds.pop())
            if (loaded := access.loaded) is not None:
                index, step = x if access.stride > 0 else ar.sub(0, x), abs(access.stride)
                if step > 1 and access.stride < 0:
                    raise _NoGainError
                self._new[loaded] = RowLoad.make(row, index, Bounds.of(loaded), step, channel)

    def _row(self, dtype: DType) -> RowAddress:
        return RowAddress.make(Buffer("row", "input", dtype, 1, Grid(ar.ONE, self.length)), _ZERO)

    def formula(self, root: Expr) -> Expr:
        return rewrite([root], lambda expr: self._new.get(expr, expr), st.is_fixed)[root]

    def at_start(self, expr: Expr) -> Expr:
        def first(part: Expr) -> Expr:
            return self._start if part is self.turn.counter else part

        return rewrite([expr], first, st.is_fixed)[expr]

    def loop(self, writes: list[Write]) -> RowLoop:
        return RowLoop(ar.ONE, self.length, tuple(writes)).rewritten(narrowed)

    def values(self, loop: RowLoop, wanted: Sequence[int]) -> tuple[Values, Lanes]:
        """`wanted` has the size of lanes that each write takes."""
        sizes = lane_sizes(dict(sorted(zip(loop.values, wanted, strict=True), key=lambda p: p[1])))
        computed = walk(loop.values, lambda expr: isinstance(expr, RowLoad))  # and not addresses
        work = {expr: sizes[expr] for expr in computed if expr in sizes}
        wide = [expr for expr, size in work.items() if size == 8 and expr.dtype.is_integer]
        if 2 * len(wide) >= len(work) or st.may_overflow(loop.values):
            raise _NoGainError
        widest = widest_unit(loop, sizes)
        # The longer a block, the more turns are left over.
        unit = max(choose_unit(loop, work), min(*work.values(), widest))
        unit = min([unit, *(sizes.get(write.value, unit) for write in loop.writes if write.fold)])
        while _USUAL_VECTOR // unit > self.length.hi and 2 * unit <= widest:
            unit *= 2
        rows = {
            row: replace(access.element, column=self.at_start(access.element.column))
            for access, row in self.rows.items()
            if not self._pixels[access][1]
        }
        if st.may_overflow(element.column for element in rows.values()):
            raise _NoGainError
        read = set(walk(loop.values))
        scalars: dict[Local, st.Element] = {
            a.loaded: a.element
            for a in self.turn.accesses
            if a.loaded is not None and a.loaded in read
        }
        whole = {self.rows[a] for a, (_, n) in self._pixels.items() if n == a.stride - 1}
        spare = any(isinstance(e, RowLoad) and e.step > 1 and e.row not in whole for e in sizes)
        return Values(loop, sizes, unit, 0), Lanes(unit, rows, scalars, int(spare))


def _pixels(accesses: list[Access]) -> dict[Access, tuple[Access, int]]:
    """For each access, the first of those within its stride, and how far after that one it lies.

    Such channels share their loads.
    """
    found: dict[Access, tuple[Access, int]] = {}
    for access in sorted(accesses, key=lambda each: each.column.constant * (each.stride > 1)):
        found[access] = access, 0
        for first in (each for each, (_, channel) in found.items() if not channel):
            gap, (a, b) = access.column.plus(first.column, -1), (access.element, first.element)
            alike = (a.array, access.row, access.stride) == (b.array, first.row, first.stride)
            if alike and a.field is None and not gap.factors and 0 < gap.constant < access.stride:
                found[access] = first, gap.constant
                break
    return found


def _blocks(rows: _Rows) -> Blocks:
    turn = rows.turn
    written = [access for access in turn.accesses if access.stored is not None]
    if any(access.stride != 1 for access in written):
        raise _NoGainError
    writes = [Write(rows.rows[a], 1, 0, rows.formula(a.stored)) for a in written if a.stored]
    writes += [
        Write(rows.nowhere, 1, 0, rows.formula(r.term), Op.ADD if r.op is Op.ADD else Op.MAX)
        for r in turn.reductions
    ]
    copies = not turn.reductions and all(
        is_fixed(w.value) or isinstance(w.value, RowLoad) for w in writes
    )
    if copies:  # the C compiler knows these
        raise _NoGainError
    loop = rows.loop(writes)
    terms = zip(turn.reductions, loop.values[len(written) :], strict=True)
    reductions = [each._replace(term=term) for each, term in terms]
    if any(each.op in (Op.MIN, Op.MAX) and exact_size(each.term) == 8 for each in reductions):
        raise _NoGainError
    wanted = [write.row.dtype.size for write in loop.writes[: len(written)]]
    wanted += [folds.wanted_size(each.op, each.term, each.local.dtype) for each in reductions]
    values, lanes = rows.values(loop, wanted)
    found = [
        each
        for write in loop.writes[: len(written)]
        for each in stores(write.row, [values.stored(write)], lanes.unit)
    ]
    ordered = tuple(store for _, store in sorted(found, key=lambda each: each[0]))
    turns = min(rows.length.hi, FOLDED_AT_ONCE)
    partials = tuple(
        (each, folds.partial_of(number, each.op, each.term, each.local.dtype, turns, values))
        for number, each in enumerate(reductions, 1)
    )
    changed = {rows.rows[a] for a in (*written, *(pair.other for pair in turn.overlaps()))}
    loads = tuple(
        expr
        for expr in walk([*ordered, *(each.next for _, each in partials)])
        if isinstance(expr, Vector) and expr not in ordered
        if any(isinstance(arg, Place) and arg.row in changed for arg in expr.args)
    )
    sums = any(each.op is Op.ADD for each in turn.reductions)
    at_once = turns if sums and turns < rows.length.hi else None
    apart = tuple(_apart(rows))
    return _checked(Blocks(lanes, apart, loads, ordered, partials, at_once))


def _apart(rows: _Rows) -> Iterator[Apart]:
    for pair in rows.turn.overlaps():
        elsewhere = ar.negate(ar.every([ar.eq(a, b) for a, b in pair.lines]))
        columns = [rows.at_start(access.element.column) for access in pair]
        gap = ar.sub(*columns) if pair.distance is None else ar.term(pair.distance)
        both = pair.other.stored is not None
        near = gap.lo > (-_LEAST_GAP if both else -1) and gap.hi < _LEAST_GAP
        if (near and not elsewhere.hi) or st.may_overflow([elsewhere, gap]):
            raise _NoGainError
        if not elsewhere.lo and (both or gap.hi >= 0):
            yield Apart(elsewhere, gap, both)


def _checked(form: _Form) -> _Form:
    """What goes lane by lane is no faster than scalar code, and 64-bit products are no better."""
    for expr in walk(form.roots):
        if isinstance(expr, Vector):
            wide = expr.dtype.size == 8 and expr.dtype.is_integer and expr.opcode in (V.MUL, V.DIV)
            if wide or expr.opcode in (V.EACH, V.GATHER, V.STORE_CHANNEL):
                raise _NoGainError
    return form
