"""Parses a parallel loop into a function that runs one band of its turns.

No result depends on the number of bands. What a band appends to a shared list is staged, and joined
in the bands' order afterwards. A loop with reductions is cut into chunks by its length alone, and
their parts are combined in order.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s32, s64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.passes import trip_count
from pixloom.runtime.ir.points import Const, Local
from pixloom.runtime.language.loops import memory
from pixloom.runtime.language.loops.builder import ZERO, current
from pixloom.runtime.language.loops.containers import List, new_state
from pixloom.runtime.language.loops.expressions import unpack
from pixloom.runtime.language.loops.reductions import CHUNKS, find_reductions
from pixloom.runtime.language.loops.scope import Scope
from pixloom.runtime.language.loops.sequences import Counted
from pixloom.runtime.language.loops.sharing import SHARED, ParallelLoop, Part
from pixloom.runtime.language.loops.source import stored_names
from pixloom.runtime.language.loops.structures import ViewTarget, with_exprs
from pixloom.runtime.language.loops.views import Axis, View
from pixloom.runtime.language.value import Value

_LEAST_WORK = 100_000
"""Statements below which handing bands to other threads costs more than it gains."""
_GUESSED_TRIPS = 16
"""For a loop whose length depends on data."""
_BANDS_PER_THREAD = 4
"""More bands than threads let a thread that starts late catch up."""
_LEAST_TURNS = 16


def parse_parallel(scope: Scope, node: ast.For, items: Counted) -> None:
    if not isinstance(items.step, Const) or items.step.lo < 0:
        items = items.from_zero()
    _ParallelLoop(scope, node, items).parse()


class _ParallelLoop:
    def __init__(self, scope: Scope, node: ast.For, items: Counted) -> None:
        builder = scope.builder
        self.scope, self.builder, self.node, self.items = scope, builder, node, items
        self.stop = builder.hold("stop", items.stop())
        turns = ar.maximum(trip_count(items.start, self.stop, items.step), 0)
        self.turns = builder.hold("turns", turns)
        for name in stored_names([node.target]):
            scope.names.values.pop(name.id, None)
        self.reductions = find_reductions(scope, node)
        self.units = self.turns
        """What the bands share out: chunks if there are reductions, and otherwise turns."""
        if self.reductions:
            self.units = builder.hold("chunks", ar.minimum(self.turns, CHUNKS))
        self.stages: dict[Expr, _Stage] = {}
        self.region: ParallelLoop | None = None
        self.before = builder.block
        self.turn: list[st.Statement] = []

    def parse(self) -> None:
        if self.builder.region is None and self.turns.hi > 1:
            self._fork()
        else:  # the threads are taken, or there is nothing to share
            self._run_units(ZERO, self.units)
        if self.reductions:
            self.scope.forget(reduction.name for reduction in self.reductions)
            with self.builder.counting("chunk", self.units) as chunk, self.scope.names.nested():
                for reduction in self.reductions:
                    reduction.combine(chunk)

    def _fork(self) -> None:
        builder, most = self.builder, ar.MAX_BANDS * _BANDS_PER_THREAD
        # It is never 0, but `_share` must be seen to guard against that. clang won't step through
        # addresses by addition in a loop whose start comes from a division that might trap.
        bands = builder.local("bands", s64, 0, most)
        region = self.region = ParallelLoop(builder.facts, self.items.step.lo, self._redirect)
        band = builder.local("band", s64, 0, most - 1)
        builder.region = region
        with builder.nested() as body:
            self._run_units(*_share(self.units, band, bands))
        builder.region = None
        stages = self.stages.values()
        for a, b in region.must_differ():
            builder.check(ar.ne(a, b), f"{builder.line}: {SHARED}")
        stack = {a: builder.stack_length(a) for a in region.own if builder.memory[a].on_stack}
        whole = [*(s for stage in stages for s in stage.opening(band)), *body]
        whole += [statement for stage in stages for statement in stage.closing(band)]
        closure = builder.close(
            f"{self.scope.source.name}_band", whole, leading=[band], stack=stack
        )
        builder.assign(bands, self._bands(body))
        builder.block.append(st.Fork(*closure, bands))
        for stage in stages:
            stage.join(bands)

    def _bands(self, body: list[st.Statement]) -> Expr:
        most: Expr = ar.BANDS  # each band has a stage of its own, so there are no spare ones then
        if not self.stages:
            each = ar.floordiv(self.turns, ar.mul(ar.BANDS, _LEAST_TURNS))
            most = ar.mul(ar.BANDS, ar.clamp(each, 1, _BANDS_PER_THREAD))
        work = ar.mul(ar.minimum(self.turns, _LEAST_WORK), _work(self.turn))
        worthwhile = ar.every([ar.gt(ar.BANDS, 1), ar.ge(work, _LEAST_WORK)])
        return ar.select(worthwhile, ar.clamp(self.units, 1, most), 1)

    def _run_units(self, first: Expr, last: Expr) -> None:
        builder, names = self.builder, self.scope.names
        outer = names.shared, names.keys, names.annotated, self.scope.in_parallel
        names.shared = names.values.keys() - {reduction.name for reduction in self.reductions}
        names.keys, names.annotated = dict(names.keys), dict(names.annotated)
        self.scope.in_parallel = True
        if self.reductions:
            with builder.counting("chunk", last, first) as chunk, names.nested():
                for reduction in self.reductions:
                    reduction.start()
                self._run_turns(*_share(self.turns, chunk, self.units))
                for reduction in self.reductions:
                    reduction.keep(chunk, forked=self.region is not None)
        else:
            self._run_turns(first, last)
        names.shared, names.keys, names.annotated, self.scope.in_parallel = outer

    def _run_turns(self, first: Expr, last: Expr) -> None:
        builder, scope, items = self.builder, self.scope, self.items
        counter = builder.counter("i", items.start, self.stop, items.step)
        start = builder.hold("start", ar.add(items.start, ar.mul(first, items.step)))
        stop = ar.minimum(ar.add(items.start, ar.mul(last, items.step)), self.stop)
        stop = builder.hold("stop", stop)
        if self.region is not None:
            self.region.counter = counter.name
        with scope.loop([self.node], self.turns.hi, self._jump) as body:
            builder.enter_range(counter, items.start, self.stop, items.step)
            for name, value in unpack(self.node.target, items.item(counter)):
                scope.names.bind_counter(name, value)
            scope.statements(self.node.body)
        self.turn = body
        if self.region is not None:
            body[:0] = self._clear_own_rows(counter)
        builder.add_loop(st.For(counter, start, stop, items.step, tuple(body)))

    def _jump(self, node: ast.Break | ast.Continue) -> None:
        if isinstance(node, ast.Break):
            raise KernelError("a parallel loop can't break, since its turns have no order in time")
        self.scope.plain_jump(node)

    def _clear_own_rows(self, row: Local) -> list[st.Statement]:
        """Move the zeroing of an image into the loop that fills it, which needs each row next."""
        assert self.region is not None
        builder, before = self.builder, self.before
        if self.items.start is not ZERO or self.items.step is not ar.ONE:
            return []
        with builder.nested() as clears:
            for use in self.region.uses.values():
                array = next(iter(use.arrays))
                clear, made = builder.clears.get(array), builder.memory.get(array)
                if len(use.arrays) > 1 or clear not in before or Part(0, 1) not in use.parts:
                    continue
                others = [other for other in self.region.uses.values() if array in other.arrays]
                used = any(a == array for a, _ in st.array_uses(before[before.index(clear) + 1 :]))
                if made and made.grid.height is self.stop and not used and len(others) == 1:
                    before.remove(clear)
                    memory.clear_row(array, row, ar.mul(made.grid.width, made.channels))
        return clears

    def _redirect(self, target: List) -> List:
        """The list that this band appends to in the place of a shared one."""
        region, facts = self.region, self.builder.facts
        assert region is not None
        if isinstance(target.state, Expr) or target.state.place.arrays <= region.own:
            return target

        def from_outside(expr: Expr) -> Expr:
            if (outer := region.from_outside(expr, facts)) is None:
                raise KernelError("a parallel loop can't choose between lists from outside it")
            return outer

        target = with_exprs(target, from_outside)
        assert isinstance(target.state, View)
        if (key := target.state.place.selector) not in self.stages:
            for place in (target.state.place, target.items.place):
                region.note_append(place, place.selector)
            self.stages[key] = _Stage(target)
            region.exempt.add(self.stages[key].own.items.place.selector)
        return self.stages[key].own


class _Stage:
    """Where the bands append to one shared list. The first band appends to the list itself."""

    def __init__(self, target: List) -> None:
        builder, item = current(), target.items.item
        known = [
            builder.memory[a].elements for a in builder.memory if a in target.items.place.arrays
        ]
        most = ar.floordiv(memory.most_items(item), ar.BANDS)
        self.target, self.room = target, ar.minimum(reduce(ar.maximum, known), most)
        with builder.outside_region():
            self.items = memory.allocate_items(
                item, ar.clamp(ar.mul(self.room, ar.sub(ar.BANDS, 1)), 1, memory.most_items(item))
            )
            self.counts = memory.allocate_items(s32, ar.BANDS)
        options = target.items.place.options | self.items.place.options
        self.selector = builder.local("list", s64, 0, max(number for number, _ in options))
        self.first, self.left = (builder.local(stem, s64, 0, s32.hi) for stem in ("first", "room"))
        place = ViewTarget(self.selector, options)
        items = replace(self.items, place=place, origin=(self.first,), axes=(Axis(0, self.left),))
        with builder.nested() as self._empty:
            self.own = replace(target, items=items, state=new_state())

    def opening(self, band: Expr) -> list[st.Statement]:
        builder, direct = current(), ar.eq(band, 0)
        with builder.nested() as block:
            length = self.target.length()
            for local, if_direct, otherwise in (
                (self.selector, self.target.items.place.selector, self.items.place.selector),
                (self.first, length, ar.mul(ar.sub(band, 1), self.room)),
                (self.left, ar.sub(self.target.room(), length), self.room),
            ):
                block.append(st.Assign(local, ar.select(direct, if_direct, otherwise)))
        return [*self._empty, *block]

    def closing(self, band: Expr) -> list[st.Statement]:
        with current().nested() as block:
            self.counts.at(band).store(Value(self.own.length()))
        return block

    def join(self, bands: Expr) -> None:
        builder, target = current(), self.target

        def count(band: Expr) -> Expr:
            return builder.within(self.counts.at(band).load().expr, 0, s32.hi)

        target.resize(ar.add(target.length(), count(ZERO)))
        with builder.counting("band", bands, ar.ONE) as band:
            first = builder.within(ar.mul(ar.sub(band, 1), self.room), 0, s32.hi)
            target.extend(replace(self.items, origin=(first,)).first(count(band)))


def _share(count: Expr, part: Expr, parts: Expr) -> tuple[Expr, Expr]:
    """Where one of so many equal parts of a count starts and stops."""
    builder = current()
    first, last = (
        ar.floordiv(ar.mul(count, ar.add(part, n)), ar.maximum(parts, 1)) for n in (0, 1)
    )
    return builder.within(first, 0, count.hi), builder.within(last, 0, count.hi)


def _work(block: Iterable[st.Statement]) -> Expr:
    """About how many statements a block runs, up to `_LEAST_WORK`."""
    plain, nested = 0, []
    for statement in block:
        plain += 1
        if isinstance(statement, st.Invoke):
            nested.append(_work(statement.function.body))
        elif inner := [s for each in st.blocks_of(statement) for s in each]:
            nested.append(ar.mul(_work(inner), _trips(statement)))
    return ar.minimum(reduce(ar.add, nested, ar.term(plain)), _LEAST_WORK)


def _trips(statement: st.Statement) -> Expr:
    if isinstance(statement, st.If):
        return ar.ONE
    bounds = st.operands(statement)
    if not bounds or not all(st.is_fixed(e) and s32.holds(e.lo, e.hi) for e in bounds):
        return ar.term(_GUESSED_TRIPS)
    return ar.clamp(trip_count(*bounds), 0, _LEAST_WORK)
