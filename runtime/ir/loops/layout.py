"""Where a function declares its locals, and which of its loops look for a request to stop."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pixloom.runtime.ir.dtypes import DType, s32, s64
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact, linear
from pixloom.runtime.ir.points import Local

_BRIEF = 1 << 24
"""Turns of inner loops that are over before anyone minds."""
_UNROLLABLE = 64
"""A loop that holds at most this many turns of others may be unrolled and vectorised."""
_WITHOUT_LOOPS = frozenset({st.Assign, st.Load, st.Store, st.CheckIndex})
_turns_of_calls: WeakKeyDictionary[st.Function, int] = WeakKeyDictionary()


Path = tuple[tuple[st.Statement, int], ...]
"""The statements around a block, each with which of its blocks leads there."""


@dataclass
class Declarations:
    """Each local is declared in the innermost block that has all its uses, at the first of them."""

    _at: dict[st.Statement, list[Local]] = field(default_factory=dict)
    _assignments: Counter[str] = field(default_factory=Counter)

    def is_own(self, statement: st.Statement) -> bool:
        """Whether a statement that assigns one local can declare it too."""
        single = isinstance(statement, st.Assign | st.Load | st.For)
        return single and st.targets(statement)[0] in self._at.get(statement, ())

    def is_constant(self, statement: st.Assign | st.Load | st.For) -> bool:
        once = self._assignments[statement.local.name] == 1
        return once and self.is_own(statement) and not isinstance(statement, st.For)

    def before(self, statement: st.Statement) -> list[Local]:
        own = st.targets(statement) if self.is_own(statement) else ()
        return [local for local in self._at.get(statement, ()) if local not in own]


def declarations(function: st.Function) -> Declarations:
    """No local is read before it is assigned, so one that a loop has to itself carries nothing."""
    found, assigned = Declarations(), {}
    first: dict[str, tuple[Path, st.Statement]] = {}

    def visit(block: st.Block, path: Path) -> None:
        for statement in block:
            for local in (*st.targets(statement), *st.locals_read(statement)):
                old, at = first.setdefault(local.name, (path, statement))
                if old is path:
                    continue
                shared = next((i for i, step in enumerate(old) if path[i : i + 1] != (step,)), None)
                first[local.name] = (old, at) if shared is None else (old[:shared], old[shared][0])
            for local in st.targets(statement):
                assigned[local.name] = local
                found._assignments[local.name] += 1
            for arm, inner in enumerate(st.blocks_of(statement)):
                visit(inner, (*path, (statement, arm)))

    visit(function.body, ())
    for name, local in assigned.items():
        found._at.setdefault(first[name][1], []).append(local)
    return found


def counter_type(loop: st.For) -> DType:
    """A type that also holds the value with which the counter leaves its loop."""
    ends = [end for e in (loop.start, loop.stop, loop.step) for end in (e.lo, e.hi)]
    ends += [loop.local.lo + loop.step.lo, loop.local.hi + loop.step.hi]
    return s32 if s32.holds(min(ends), max(ends)) else s64


def runs_once(loop: st.Forever) -> bool:
    ends = any(isinstance(last, st.Break | st.Return | st.Fail) for last in loop.body[-1:])
    return ends and not any(isinstance(jump, st.Continue) for jump in st.jumps(loop.body))


def _most_trips(loop: st.For | st.Forever) -> int | None:
    """A `while` is bounded by a variable of 32 bits that every turn steps in one direction."""
    if isinstance(loop, st.For):
        return loop.local.hi - loop.local.lo + 1
    if any(isinstance(jump, st.Continue) for jump in st.jumps(loop.body)):
        return None
    assigned = Counter(local.name for s in st.statements(loop.body) for local in st.targets(s))
    for s in loop.body:
        if isinstance(s, st.Assign) and is_exact(s.value) and assigned[s.local.name] == 1:
            step = linear(s.value, {})
            if step.factors == {s.local.name: 1} and step.constant and s.local.dtype.size <= 4:
                return s.local.hi - s.local.lo + 1
    return 1 if runs_once(loop) else None


def polls(loop: st.For | st.Forever) -> bool:
    """Whether a loop must look at the flag that stops a run. Looking keeps it from vectorising.

    An innermost loop along an array is spared, since the array's size bounds its time.
    """
    inner, trips = _turns(loop.body), _most_trips(loop)
    if trips == 1:
        return False
    if trips is None or inner * trips <= _BRIEF:
        return trips is None
    elements = [s.element for s in st.statements(loop.body) if isinstance(s, st.Load | st.Store)]
    return inner > _UNROLLABLE or not any(st.locals_in([e.row, e.column]) for e in elements)


def may_run_long(function: st.Function) -> bool:
    loops = (s for s in st.statements(function.body) if isinstance(s, st.For | st.Forever))
    return any(map(polls, loops)) or any(map(may_run_long, function.callees))


def _turns(block: st.Block) -> int:
    """The most turns that a block's loops make without polling, and at least 1."""
    most = 1
    for statement in block:
        if type(statement) in _WITHOUT_LOOPS:
            continue
        inner = max(map(_turns, st.blocks_of(statement)), default=1)
        if isinstance(statement, st.Invoke | st.Fork):
            if (callee := statement.function) not in _turns_of_calls:
                _turns_of_calls[callee] = _turns(callee.body)
            inner = _turns_of_calls[callee]
        elif isinstance(statement, st.For | st.Forever):
            inner *= _most_trips(statement) or _UNROLLABLE + 1
        most = max(most, inner)
    return most
