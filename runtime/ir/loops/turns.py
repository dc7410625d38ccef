"""One turn of an innermost loop as formulas: what it loads, what it stores and what it adds up.

In this form a turn has no branches and no order, so several can run side by side in vectors.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, s64, u64
from pixloom.runtime.ir.expr import Expr, rewrite
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import Linear, linear
from pixloom.runtime.ir.loops.reductions import Reduction, reduction_of
from pixloom.runtime.ir.points import Const, Local

_MOST_STATEMENTS = 400
_SHORTEST = 16
"""A loop with fewer turns is better written out."""


@dataclass(eq=False)
class Access:
    """An element whose row stays, and whose column moves by `stride` with each turn."""

    element: st.Element
    stride: int
    row: Linear
    column: Linear
    loaded: Local | None = None
    """What it holds before the turn, if the turn needs that."""
    stored: Expr | None = None
    is_certain: bool = False
    """Whether every path through the body reaches it."""


@dataclass
class Turn:
    counter: Local
    accesses: list[Access]
    reductions: list[Reduction]
    last_values: dict[Local, Expr]
    """The variables that every turn sets anew, and that are read after the loop."""
    checks: list[st.CheckIndex]
    """Those that some path makes. The formulas hold only if none of them fails."""
    names: dict[Expr, str]
    """The author's names for some of the formulas."""

    @property
    def formulas(self) -> list[Expr]:
        stored = [access.stored for access in self.accesses if access.stored is not None]
        return [*stored, *(each.term for each in self.reductions), *self.last_values.values()]

    def overlaps(self) -> Iterator[Overlap]:
        """The pairs that may meet in memory, of which the turn writes the first."""
        for pair in itertools.combinations(self.accesses, 2):
            a, b = sorted(pair, key=lambda access: access.stored is None)
            if a.stored is None or set(a.element.arrays).isdisjoint(b.element.arrays):
                continue
            rows = a.row.plus(b.row, -1)
            if rows.factors or not rows.constant:
                yield Overlap(a, b)


class Overlap(NamedTuple):
    written: Access
    other: Access

    @property
    def distance(self) -> int | None:
        """How far the written column is ahead of the other, if that is a constant."""
        gap = self.written.column.plus(self.other.column, -1)
        return None if gap.factors else gap.constant

    @property
    def lines(self) -> list[tuple[Expr, Expr]]:
        """Pairs of numbers. The two lie in one row of one array only if all pairs are equal."""
        a, b = self.written.element, self.other.element
        pairs = [] if self.written.row == self.other.row else [(a.row, b.row)]
        if a.array == b.array:
            return pairs
        numbers = {
            array: ar.term(number)
            for each in (a.array, b.array)
            if isinstance(each, st.Choice)
            for number, array in each.options
        }
        first, second = (
            each.selector if isinstance(each, st.Choice) else numbers[each]
            for each in (a.array, b.array)
        )
        return [*pairs, (first, second)]


class _IrregularError(Exception):
    """The loop has no such form."""


def turn_of(
    loop: st.For, outlive: Collection[str], at_start: Callable[[Local], Local] = lambda same: same
) -> Turn | None:
    """It takes all `overlaps` to be different elements, which the caller must see to.

    `outlive` names the locals that have a value before the loop or are read after it. `at_start`
    gives a local with a range that holds on every path through the body.
    """
    if loop.step is not ar.ONE or loop.stop.hi - loop.start.lo < _SHORTEST:
        return None
    plain = st.Assign | st.Load | st.Store | st.If | st.Continue | st.CheckIndex
    if not all(isinstance(statement, plain) for statement in st.statements(loop.body)):
        return None
    try:
        return _Reader(loop, outlive, at_start).read()
    except (_IrregularError, KernelError):  # without its conditions, a number may pass 64 bits
        return None


@dataclass
class _Path:
    values: dict[str, Expr] = field(default_factory=dict)
    stored: dict[Access, Expr] = field(default_factory=dict)
    reached: set[Access] = field(default_factory=set)

    def copy(self) -> _Path:
        return _Path(dict(self.values), dict(self.stored), set(self.reached))


class _Reader:
    def __init__(
        self, loop: st.For, outlive: Collection[str], at_start: Callable[[Local], Local]
    ) -> None:
        self._loop, self._at_start = loop, at_start
        self._assigned = {t.name: t for s in st.statements(loop.body) for t in st.targets(s)}
        self._kept = {name: local for name, local in self._assigned.items() if name in outlive}
        self._moving = {loop.local.name, *self._assigned}
        self._accesses: dict[Hashable, Access] = {}
        self._checks: list[st.CheckIndex] = []
        self._names: dict[Expr, str] = {}
        self._budget = _MOST_STATEMENTS

    def read(self) -> Turn:
        path = self._run(self._loop.body, _Path({**self._kept}))
        turn = Turn(self._loop.local, [*self._accesses.values()], [], {}, self._checks, self._names)
        for access in turn.accesses:
            access.stored, access.is_certain = path.stored.get(access), access in path.reached
        for name, local in self._kept.items():
            value = path.values[name]
            if local not in st.locals_in([value]):
                turn.last_values[local] = value
            elif reduction := reduction_of(local, value):
                turn.reductions.append(reduction)
            elif value is not local:
                raise _IrregularError
        carried = any(local.name in self._assigned for local in st.locals_in(turn.formulas))
        unlike = any(pair.written.stride != pair.other.stride for pair in turn.overlaps())
        stays = any(access.stored is not None and not access.stride for access in turn.accesses)
        if carried or unlike or stays or st.may_overflow(turn.formulas):
            raise _IrregularError
        return turn

    def _run(self, block: st.Block, path: _Path) -> _Path:
        for position, statement in enumerate(block):
            self._budget -= 1
            if self._budget < 0 or st.may_overflow(st.operands(statement)):
                raise _IrregularError
            match statement:
                case st.Continue():
                    break
                case st.If() if any(st.jumps([statement])):
                    return self._branch(statement, block[position + 1 :], path)
                case st.If():
                    path = self._branch(statement, (), path)
                case st.Assign(local, value):
                    path.values[local.name] = self._formula(value, path)
                    self._names.setdefault(path.values[local.name], local.name)
                case st.Load(local, element):
                    access = self._access(element, path)
                    path.values[local.name] = self._held(access, path, local)
                case st.Store(element, value):
                    path.stored[self._access(element, path)] = self._formula(value, path)
                case st.CheckIndex(index, size):
                    index, size = self._formula(index, path), self._formula(size, path)
                    self._stride(index)
                    self._stride(size, 0)
                    self._checks.append(replace(statement, index=index, size=size))
        return path

    def _branch(self, branch: st.If, rest: st.Block, path: _Path) -> _Path:
        test = self._formula(branch.condition, path)
        a, b = (self._run(arm + rest, path.copy()) for arm in st.blocks_of(branch))
        values = {n: _either(test, v, b.values[n]) for n, v in a.values.items() if n in b.values}
        stored = {
            access: _either(test, self._held(access, a), self._held(access, b))
            for access in a.stored | b.stored
        }
        return _Path(values, stored, a.reached & b.reached)

    def _formula(self, root: Expr, path: _Path) -> Expr:
        def value(expr: Expr) -> Expr:
            if not isinstance(expr, Local):
                return expr
            if expr.name in self._assigned:
                return path.values.get(expr.name, self._assigned[expr.name])
            return self._loop.local if expr.name == self._loop.local.name else self._at_start(expr)

        return rewrite([root], value, st.is_fixed)[root]

    def _held(self, access: Access, path: _Path, like: Local | None = None) -> Expr:
        if access in path.stored:
            return path.stored[access]
        if access.loaded is None:
            dtype, name = (
                access.element.dtype,
                f"item#{list(self._accesses.values()).index(access)}",
            )
            bounds = dtype if like is None else like
            access.loaded = Local.make(f"{name}.turn", dtype, bounds.lo, bounds.hi)
            self._moving.add(access.loaded.name)
        return access.loaded

    def _access(self, element: st.Element, path: _Path) -> Access:
        array = element.array
        if isinstance(array, st.Choice):
            array = replace(array, selector=self._formula(array.selector, path))
            self._stride(array.selector, 0)
        row, column = self._formula(element.row, path), self._formula(element.column, path)
        if element.field is not None or st.may_overflow([row, column]):
            raise _IrregularError
        self._stride(row, 0)
        forms = linear(row, {}), linear(column, {})
        key = (array, *((frozenset(form.factors.items()), form.constant) for form in forms))
        if key not in self._accesses:
            self._accesses[key] = Access(
                st.Element(array, row, column), self._stride(column), *forms
            )
        path.reached.add(self._accesses[key])
        return self._accesses[key]

    def _stride(self, index: Expr, wanted: int | None = None) -> int:
        """How far an index moves with each turn, which must be a constant."""
        form, counter = linear(index, {}), self._loop.local.name
        stride = form.factors.get(counter, 0)
        rest = form.plus(Linear({counter: stride}), -1)
        if rest.names() & self._moving or wanted not in (None, stride):
            raise _IrregularError
        return stride


def _either(test: Expr, a: Expr, b: Expr) -> Expr:
    if a.dtype is boolean and b.dtype is boolean:
        if isinstance(b, Const):
            return ar.bit_or(ar.negate(test), a) if b.value else ar.bit_and(test, a)
        if isinstance(a, Const):
            return ar.bit_or(test, b) if a.value else ar.bit_and(ar.negate(test), b)
    elif a.dtype is not u64:
        a, b = (ar.cast(e, s64) if e.dtype is boolean else e for e in (a, b))
    return ar.select(test, a, b)
