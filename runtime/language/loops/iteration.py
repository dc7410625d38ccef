"""Parses `for`: counted at run time, or written out once for each item of a constant sequence."""

from __future__ import annotations

import ast
from typing import Any

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, s64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Const, Local, const
from pixloom.runtime.language import arrays
from pixloom.runtime.language.loops import sequences
from pixloom.runtime.language.loops.branches import without_branches
from pixloom.runtime.language.loops.expressions import unpack
from pixloom.runtime.language.loops.parallel import parse_parallel
from pixloom.runtime.language.loops.scope import Scope
from pixloom.runtime.language.loops.sequences import Counted
from pixloom.runtime.language.loops.source import nodes_under, own_jumps, stored_names
from pixloom.runtime.language.loops.structures import changing_exprs

_MOST_UNROLLED = 4
"""A loop this short is over channels, and would keep the loop around it from being vectorised."""


def parse_for(scope: Scope, node: ast.For) -> None:
    call, evaluate = node.iter, scope.evaluate
    function = evaluate(call.func) if isinstance(call, ast.Call) else None
    if not isinstance(call, ast.Call) or function not in (range, arrays.rows, arrays.parallel):
        items = evaluate(call)
    elif function is arrays.parallel:
        items = sequences.counted(*evaluate(ast.Tuple(call.args)))
    else:
        items = sequences.counted_range(*evaluate(ast.Tuple(call.args)))
    if function in (arrays.rows, arrays.parallel):
        parse_parallel(scope, node, items)
    elif sequences.is_counted(items):
        _count(scope, node, sequences.counted(items))
    else:
        _unroll(scope, node, items)


def _count(scope: Scope, node: ast.For, items: Counted) -> None:
    builder, start, step = scope.builder, items.start, items.step
    stop = builder.hold("stop", items.stop())
    span = stop.hi - start.lo if step.lo > 0 else start.hi - stop.lo
    if span <= 0:
        return
    short = span <= _MOST_UNROLLED and all(isinstance(e, Const) for e in (start, stop, step))
    if short and not any(isinstance(n, ast.Break | ast.Continue) for n in nodes_under(node)):
        _unroll(scope, node, items)
        return
    counter = builder.counter("i", start, stop, step)
    with scope.loop([node], span) as body:
        builder.enter_range(counter, start, stop, step)
        facts = builder.facts.copy()
        for name, value in unpack(node.target, items.item(counter)):
            scope.names.bind_counter(name, value)
        scope.statements(node.body)
    if any(written and array in items.lengths for array, written in st.array_uses(body)):
        _count_changing(scope, items, counter, body)
    else:

        def finish(loop: st.For, added: set[str]) -> st.Statement:
            if not any(isinstance(statement, st.If) for statement in loop.body):
                return loop
            outer = st.locals_in(changing_exprs(scope.names.values))
            return without_branches(builder, loop, facts, {local.name for local in outer} | added)

        builder.add_loop(st.For(counter, start, stop, step, tuple(body)), finish)


def _count_changing(scope: Scope, items: Counted, counter: Local, body: list[st.Statement]) -> None:
    """As in Python, a loop over a list also reaches the items that it appends."""
    builder = scope.builder
    following = builder.local("next", s64, 0, counter.hi + 1)
    with builder.nested() as head:
        head.append(st.If(ar.ge(following, items.stop()), (st.Break(),)))
        head += [st.Assign(counter, following), st.Assign(following, ar.add(counter, 1))]
    builder.block += [st.Assign(following, ar.term(0)), st.Forever((*head, *body))]


def _unroll(scope: Scope, node: ast.For, items: Any) -> None:
    names, jumps = scope.names, list(own_jumps(node.body))
    before = set(names.values)
    targets = {name.id for name in stored_names([node.target])}
    hidden = {name: names.values[name] for name in targets & before}
    stopped = None
    if any(isinstance(jump, ast.Break) for jump in jumps):
        stopped = scope.builder.local("stopped", boolean)
        scope.builder.block.append(st.Assign(stopped, const(0, boolean)))
    for item in items:
        if not scope.reachable:
            break
        if jumps:
            _turn_with_jumps(scope, node, item, stopped)
        else:
            _turn(scope, node, item)
        for name in names.values.keys() - before:
            del names.values[name]
    names.values |= hidden


def _turn(scope: Scope, node: ast.For, item: Any) -> None:
    for name, value in unpack(node.target, item):
        scope.names.bind_counter(name, value)
    scope.statements(node.body)


def _turn_with_jumps(scope: Scope, node: ast.For, item: Any, stopped: Local | None) -> None:
    """A turn is a loop that runs once. Both jumps leave it, and `break` skips the later turns."""
    builder = scope.builder

    def jump(statement: ast.Break | ast.Continue) -> None:
        if stopped is not None and isinstance(statement, ast.Break):
            builder.block.append(st.Assign(stopped, const(1, boolean)))
        builder.block.append(st.Break())

    with scope.loop([node], 1, jump) as body:
        _turn(scope, node, item)
        if scope.reachable:
            body.append(st.Break())
    runs: Expr = const(1, boolean) if stopped is None else ar.negate(stopped)
    builder.block.append(st.If(runs, (st.Forever(tuple(body)),)))
