"""The variables from outside a parallel loop that it sums, or takes the extreme or the bits of."""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import const
from pixloom.runtime.language import functions
from pixloom.runtime.language.loops import memory, operators
from pixloom.runtime.language.loops.scope import Scope
from pixloom.runtime.language.loops.source import nodes_under, stored_names
from pixloom.runtime.language.loops.structures import is_number, scalar, with_exprs
from pixloom.runtime.language.loops.views import View
from pixloom.runtime.language.value import Value

CHUNKS = 64
"""A loop with reductions has this many, if it has as many turns. Float sums depend on it."""

_COMBINED_BY: dict[Any, Any] = {
    ast.Add: ast.Add, ast.Sub: ast.Add, ast.BitOr: ast.BitOr, ast.BitAnd: ast.BitAnd,
    ast.BitXor: ast.BitXor, min: min, max: max, functions.min: min, functions.max: max,
}  # fmt: skip


class Reduction:
    """Each chunk works on a variable of its own, and keeps what it ends with in an array."""

    def __init__(self, scope: Scope, loop: ast.For, name: str, operation: Any) -> None:
        self.scope, self.loop, self.name, self.operation = scope, loop, name, operation
        self._parts: dict[Expr, View] = {}

    def start(self) -> None:
        names = self.scope.names
        value = self.scope.evaluate(ast.Name(self.name))
        if self.operation in (ast.Add, ast.BitXor):  # to the others, a value twice is as once
            dtype = scalar(value).dtype
            value = Value(const(0, dtype) if dtype is boolean else ar.cast(ar.term(0), dtype))
            names.annotated.pop(self.name, None)
        names.keys[self.name] = (names.key(self.name), self.loop)
        del names.values[self.name]
        names.bind(self.name, value)

    def keep(self, chunk: Expr, forked: bool) -> None:
        """A loop that isn't `forked` may be in one that is, where each thread needs an array."""
        builder = self.scope.builder

        def kept(expr: Expr) -> Expr:
            (local,) = st.locals_in([expr])
            whole = builder.facts.declared[local.name]
            self._parts[whole] = memory.allocate_items(whole.dtype, ar.term(CHUNKS))
            self._parts[whole].at(chunk).store(Value(whole))
            return whole

        with builder.outside_region() if forked else contextlib.nullcontext():
            self._value = with_exprs(self.scope.names.values[self.name], kept)

    def combine(self, chunk: Expr) -> None:
        builder, names = self.scope.builder, self.scope.names

        def loaded(whole: Expr) -> Expr:
            part = self._parts[whole].at(chunk).load().expr
            return builder.within(part, whole.lo, whole.hi) if whole.dtype.is_integer else part

        with builder.outside_region():
            part = with_exprs(self._value, loaded)
        total = self.scope.evaluate(ast.Name(self.name))
        if self.operation in (min, max):
            names.bind(self.name, operators.extreme(self.operation, [total, part]))
        else:
            names.update(self.name, self.operation(), total, part)


def find_reductions(scope: Scope, loop: ast.For) -> list[Reduction]:
    """Those names from outside that the body uses in one kind of reduction and in no other way."""
    nodes = [node for statement in loop.body for node in nodes_under(statement)]
    found = []
    for name in dict.fromkeys(stored.id for stored in stored_names(loop.body)):
        if name not in scope.names.values or name in scope.names.shared:
            continue
        steps = [step for node in nodes if (step := _step(scope, node, name))]
        operations = {operation for operation, _ in steps}
        mentions = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
        if len(operations) == 1 and mentions == sum(count for _, count in steps):
            (operation,) = operations
            if operation in (min, max) or is_number(scope.names.values[name]):
                found.append(Reduction(scope, loop, name, operation))
    return found


def _step(scope: Scope, node: ast.AST, name: str) -> tuple[Any, int] | None:
    """For a step of a reduction: its operation, and how often it has the name."""
    operation: Any = None
    match node:
        case ast.AugAssign(ast.Name(target), op) if target == name:
            return (_COMBINED_BY[type(op)], 1) if type(op) in _COMBINED_BY else None
        case ast.Assign([ast.Name(target)], ast.BinOp(ast.Name(left), op)) if (
            target == left == name
        ):
            operation = type(op)
        case ast.Assign([ast.Name(target)], ast.Call(function, args, [])) if target == name:
            if any(isinstance(arg, ast.Name) and arg.id == name for arg in args):
                operation = scope.evaluate(function)
    return (_COMBINED_BY[operation], 2) if operation in _COMBINED_BY else None
