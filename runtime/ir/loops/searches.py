"""Recognises loops that mostly pass over elements: `while x < n and not a[x]`, or a rare `if`."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, s64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import Linear, is_exact, linear
from pixloom.runtime.ir.loops.turns import Turn, turn_of
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local, const

_WANTED = Local.make("wanted#search", boolean)


class Scan(NamedTuple):
    """While the counter is below `stop`, a turn in which `wanted` is false only counts on.

    The elements that `wanted` reads lie inside their arrays for every such value of the counter.
    """

    turn: Turn
    stop: Expr
    wanted: Expr


def search_of(loop: st.For | st.Forever, live: Collection[str]) -> Scan | None:
    found = _of_for(loop) if isinstance(loop, st.For) else _of_while(loop)
    if found is None:
        return None
    counter, stop, body = found
    assigned = {local.name for statement in body for local in st.targets(statement)}
    plain = all(isinstance(statement, st.Assign | st.Load) for statement in body)
    if not plain or not assigned.isdisjoint(live) or stop.hi > s64.hi // 4:
        return None
    turn = turn_of(st.For(counter, ar.term(counter.lo), stop, ar.ONE, body), [_WANTED.name])
    if turn is None or not any(access.stride == 1 for access in turn.accesses):
        return None
    return Scan(turn, stop, turn.last_values[_WANTED])


def first_test(loop: st.For) -> int:
    """The position of the first statement that does more than compute."""
    return next(i for i, s in enumerate(loop.body) if not isinstance(s, st.Assign | st.Load))


def _of_for(loop: st.For) -> tuple[Local, Expr, st.Block] | None:
    """Some loads, and then `if wanted: ...` as the last statement, or `if not wanted: continue`."""
    if loop.step is not ar.ONE or all(
        isinstance(s, st.Assign | st.Load | st.Store) for s in loop.body
    ):
        return None
    before, rest = loop.body[: first_test(loop)], loop.body[first_test(loop) :]
    match rest:
        case (st.If(test, (st.Continue(),), ()), *_):
            return loop.local, loop.stop, (*before, st.Assign(_WANTED, ar.negate(test)))
        case (st.If(test, then, ()),) if not any(isinstance(s, st.Continue) for s in then[:1]):
            return loop.local, loop.stop, (*before, st.Assign(_WANTED, test))
    return None


def _of_while(loop: st.Forever) -> tuple[Local, Expr, st.Block] | None:
    """`while x < stop and goes_on: x += 1`, as the parser writes it."""
    match loop.body:
        case (
            st.If(inside, (*before, st.Assign(choice, goes_on)), (st.Assign(other, otherwise),)),
            st.If(leaves, (st.Break(),), ()),
            st.Assign(counter, following),
        ) if choice is other and otherwise is const(0, boolean) and leaves is ar.negate(choice):
            steps = is_exact(counter) and linear(following, {}) == Linear({counter.name: 1}, 1)
            if not steps or inside.op is not Op.LT or st.may_overflow([inside]):
                return None
            position, stop = inside.args
            moves = any(local.name == counter.name for local in st.locals_in([stop]))
            if (
                isinstance(position, Local)
                and position.name == counter.name
                and not moves
                and is_exact(stop)
            ):
                return counter, stop, (*before, st.Assign(_WANTED, ar.negate(goes_on)))
    return None
