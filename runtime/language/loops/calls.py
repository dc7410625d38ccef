"""Parses a call of a function in the loop language.

Each call is parsed for its own arguments, so constants, types and what is known of indices reach
into the function. A short one with no loop is written out in its caller. Any other becomes a
function of the IR, and the C has one copy of those that turn out the same.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Local
from pixloom.runtime.language.loops.builder import BodyBuilder
from pixloom.runtime.language.loops.iteration import parse_for
from pixloom.runtime.language.loops.merging import merged
from pixloom.runtime.language.loops.scope import Exit, Scope
from pixloom.runtime.language.loops.settled import Counts, SettledCall
from pixloom.runtime.language.loops.source import FunctionSource

_DEEPEST = 16
_LONGEST_INLINED = 40
"""Statements. Writing a function out lets the checks of its indices leave its caller's loop."""


class Calls:
    def __init__(self, builder: BodyBuilder, settled: dict[Hashable, SettledCall]) -> None:
        self.builder, self._settled = builder, settled
        self._path: tuple[Hashable, ...] = ()

    def __call__(self, source: FunctionSource, /, *args: Any, **named: Any) -> Any:
        if len(self._path) >= _DEEPEST:
            raise KernelError("a loop kernel can't call itself; keep a stack in a px.list")
        bound = source.signature.bind(*args, **named)
        bound.apply_defaults()
        return self.parse(source, dict(bound.arguments))

    def parse(self, source: FunctionSource, arguments: dict[str, Any]) -> Any:
        builder, outer_path, outer_hints = self.builder, self._path, self.builder.hints
        numbers = builder.variables.calls
        self._path = (*outer_path, numbers.setdefault(builder.visit(source), len(numbers)))
        scope = Scope(source, builder, self._path, parse_for)
        arguments = {
            name: builder.held(name, scope.names.named_form(name, value))
            for name, value in arguments.items()
        }
        path, start = self._path, Counts.of(builder)
        if (call := self._settled.pop(path, None)) and call.fits(arguments):
            self._path, self._settled[path] = outer_path, call
            return call.repeat(builder)
        builder.hints = {}
        with builder.nested() as body:
            for name, value in arguments.items():
                scope.names.bind(name, value)
            scope.statements(source.tree.body)
            if scope.reachable:
                scope.exits.append(Exit(st.Return(), None, source.tree.end_lineno or 0))
                body.append(scope.exits[-1].statement)
            facts = builder.facts
        self._path = outer_path
        ends_once = len(scope.exits) == 1 and body[-1] is scope.exits[0].statement
        if ends_once and (not outer_path or _is_short(body)):
            builder.block += body[:-1]
            builder.facts, builder.hints = facts, builder.hints | outer_hints
            return builder.held("result", scope.exits[0].value)
        value = self._invoke(scope, body)
        builder.hints = outer_hints if outer_path else builder.hints
        if outer_path and (call := SettledCall.just_parsed(builder, start, arguments, value)):
            self._settled[path] = call
        return value

    def _invoke(self, scope: Scope, body: list[st.Statement]) -> Any:
        builder, exits = self.builder, scope.exits
        results: list[Local] = []
        returned: dict[st.Statement, list[Expr]] = {exit.statement: [] for exit in exits}

        def join(numbers: Sequence[Expr]) -> Expr:
            results.append(builder.local_like("result", *numbers))
            for values, number in zip(returned.values(), numbers, strict=True):
                values.append(number)
            return results[-1]

        with scope.blaming(exits[-1].line if exits else 0):
            if len({exit.value is None for exit in exits}) > 1:
                raise KernelError("it returns a value on some paths and nothing on others")
            value = merged([exit.value for exit in exits], join) if exits else None
        block = st.transformed(
            body, lambda s: [st.Return(tuple(returned[s])) if s in returned else s]
        )
        closure = builder.close(scope.source.name, block, results=results)
        builder.block.append(st.Invoke(*closure, tuple(results)))
        return value


def _is_short(body: list[st.Statement]) -> bool:
    every = list(st.statements(body))
    loops = any(isinstance(statement, st.For | st.Forever) for statement in every)
    return not loops and len(every) <= _LONGEST_INLINED
