"""Parses the statements of one call of one function, and keeps track of its names."""

from __future__ import annotations

import ast
import math
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pixloom.runtime.errors import KernelError, PortError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.language import tracing
from pixloom.runtime.language.loops import containers, objects, operators
from pixloom.runtime.language.loops.builder import BodyBuilder
from pixloom.runtime.language.loops.expressions import Evaluator
from pixloom.runtime.language.loops.names import LocalNames
from pixloom.runtime.language.loops.source import FunctionSource, stored_names
from pixloom.runtime.language.loops.structures import changing_exprs
from pixloom.runtime.language.loops.variables import is_variable
from pixloom.runtime.language.loops.views import Row, View, snapshot

Jump = Callable[[ast.Break | ast.Continue], None]
"""Parses a jump for the loop that it belongs to."""


class Exit(NamedTuple):
    """A `return`. Its statement gets its values once those of all the others are known."""

    statement: st.Return
    value: Any
    line: int


class Scope:
    """`parse_for` parses a `for` statement, which has a module of its own."""

    def __init__(
        self, source: FunctionSource, builder: BodyBuilder, path: tuple[Hashable, ...],
        parse_for: Callable[[Scope, ast.For], None],
    ) -> None:  # fmt: skip
        self.source, self.builder, self.path, self._parse_for = source, builder, path, parse_for
        self.names = LocalNames(source, builder, path)
        visible = ChainMap(self.names.values, source.outer_names())
        self.evaluate = Evaluator(builder, visible, source.own_names)
        self.exits: list[Exit] = []
        self.reachable = True
        self.jump: Jump | None = None
        self.in_parallel = False

    def statements(self, nodes: Iterable[ast.stmt]) -> None:
        builder = self.builder
        for node in nodes:
            if not self.reachable:
                return
            outer = builder.site, builder.line
            builder.site = (self.path, node)
            if not self.source.library:
                builder.line = f"{self.source.file_name}:{node.lineno}"
            try:
                self._statement(node)
            except Exception:
                with self.blaming(node.lineno):  # too slow to enter for every statement
                    raise
            builder.site, builder.line = outer

    @contextmanager
    def blaming(self, line: int) -> Iterator[None]:
        """Give any error that has no place yet this line."""
        try:
            yield
        except Exception as error:
            placed = isinstance(error, PortError) or (isinstance(error, KernelError) and error.file)
            if placed or self.source.library:
                raise
            raise KernelError(tracing.describe(error), self.source.file, line) from error

    def _statement(self, node: ast.stmt) -> None:
        builder = self.builder
        match node:
            case ast.Assign(targets, value):
                if isinstance(result := self.evaluate(value), tuple):
                    result = builder.with_shared_parts(result)
                if len(targets) > 1 or isinstance(targets[0], ast.Tuple | ast.List):
                    result = self._detached(targets[0], result)
                for target in targets:
                    self._assign(target, result)
            case ast.AnnAssign(ast.Name(name), annotation, value) if value:
                if isinstance(dtype := self.evaluate(annotation), DType):
                    self.names.annotated[name] = dtype
                self.names.bind(name, self.evaluate(value))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                self.names.update(name, op, self.evaluate(target), self.evaluate(value))
            case ast.AugAssign(ast.Subscript() | ast.Attribute() as target, op, value):
                owner, key = builder.held("index", self._owner_and_key(target))
                old = self.evaluate.index(owner, key)
                self._store(owner, key, operators.arithmetic(op, old, self.evaluate(value)))
            case ast.If():
                self._if(node)
            case ast.For(orelse=[]):
                self._parse_for(self, node)
            case ast.While(orelse=[]):
                self._while(node)
            case ast.Break() | ast.Continue() if self.jump is not None:
                self.jump(node)
                self.reachable = False
            case ast.Return(value):
                self._return(value and self.evaluate(value), node.lineno)
            case ast.Raise(ast.Call() as error) if not self.names.depth and not self.exits:
                raise self.evaluate(error)  # no run could pass it, so it refuses the arguments
            case ast.Raise(ast.Call(args=[message])):
                builder.block.append(st.Fail(str(self.evaluate(message))))
                self.reachable = False
            case ast.Assert(test, reason):
                text = self.evaluate(reason) if reason else f"assert {ast.unparse(test)} failed"
                condition = self.evaluate.condition(test)
                builder.check(condition, str(text))
                builder.facts.assume(condition)
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Pass():
                pass
            case _:
                raise KernelError(
                    "a loop kernel holds assignments, if, for, while, break, continue, return, "
                    "raise and assert; write anything else in @px.host"
                )

    # Assignment

    def _detached(self, target: ast.expr, value: Any) -> Any:
        """A value that the assignments to a target's parts can't change on the way."""
        if isinstance(target, ast.Tuple | ast.List):
            pairs = zip(target.elts, self._items(target, value), strict=True)
            return tuple(self._detached(part, item) for part, item in pairs)
        if isinstance(target, ast.Name):
            return self.builder.held(target.id, self.names.named_form(target.id, value))
        if isinstance(value, View) and value.axes:
            return objects.copied(value)
        return self.builder.held("value", snapshot(value, tables=True))

    def _items(self, target: ast.Tuple | ast.List, value: Any) -> list[Any]:
        if len(items := list(value)) != len(target.elts):
            raise KernelError(
                f"{len(items)} values can't be unpacked into {len(target.elts)} names"
            )
        return items

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names.bind(name, value)
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, self._items(target, value), strict=True):
                    self._assign(part, item)
            case ast.Subscript() | ast.Attribute():
                self._store(*self._owner_and_key(target), value)
            case _:
                raise KernelError(f"`{ast.unparse(target)}` can't be assigned in a loop kernel")

    def _owner_and_key(self, target: ast.Subscript | ast.Attribute) -> tuple[Any, Any]:
        owner = objects.opened(self.evaluate(target.value))
        return owner, target.attr if isinstance(target, ast.Attribute) else self.evaluate(
            target.slice
        )

    def _store(self, owner: Any, key: Any, value: Any) -> None:
        if isinstance(owner, Row):
            owner[key] = value
        elif isinstance(owner, View | containers.Container) and not isinstance(key, str):
            objects.assign(owner, key, value)
        elif hasattr(owner, "_fields"):
            raise KernelError(
                "this record is a copy; assign the field where it lies, as in items[i].x = 1, or "
                "make a new record"
            )
        else:
            raise KernelError("only the elements of px.zeros, px.list and px.table can be assigned")

    # Control flow

    def _return(self, value: Any, line: int) -> None:
        if self.in_parallel:
            raise KernelError("a parallel loop can't return; put its body in a function")
        self.exits.append(Exit(st.Return(), snapshot(value), line))
        self.builder.block.append(self.exits[-1].statement)
        self.reachable = False

    def _if(self, node: ast.If) -> None:
        builder, test = self.builder, self.evaluate.condition(node.test)
        if test.lo == test.hi:
            self.statements(node.body if test.lo else node.orelse)
            return
        blocks, facts, names = [], [], []
        for body, holds in ((node.body, True), (node.orelse, False)):
            with builder.nested() as block, self.names.nested() as bound:
                builder.facts.assume(test, holds)
                self.statements(body)
                if self.reachable:
                    facts.append(builder.facts)
                    names.append(bound)
            blocks.append(tuple(block))
            self.reachable = True
        builder.block.append(st.If(test, *blocks))
        self.reachable = bool(facts)
        if facts:
            builder.facts = facts[0]
            builder.facts.keep_common(facts[-1])
            self.names.adopt(names)

    def _while(self, node: ast.While) -> None:
        builder = self.builder
        with self.loop([node], math.inf) as body:
            test = self.evaluate.condition(node.test)
            if not test.lo:
                builder.block.append(st.If(ar.negate(test), (st.Break(),)))
                builder.facts.assume(test)
            self.statements(node.body if test.hi else ())
        builder.block.append(st.Forever(tuple(body)))
        self.reachable = any(isinstance(jump, st.Break) for jump in st.jumps(body))

    @contextmanager
    def loop(
        self, nodes: Sequence[ast.AST], trips: float, jump: Jump | None = None
    ) -> Iterator[list[st.Statement]]:
        """The body of a run-time loop. `nodes` hold all that it assigns."""
        self.forget(name.id for name in stored_names(nodes))
        outer, self.jump = self.jump, jump or self.plain_jump
        with self.builder.repeated(trips) as body, self.names.nested():
            yield body
        self.jump, self.reachable = outer, True

    def forget(self, names: Iterable[str]) -> None:
        """Drop what is known about variables that a loop is about to change."""
        for name in set(names) & self.names.values.keys():
            for local in st.locals_in(changing_exprs(self.names.values[name])):
                if is_variable(local):
                    self.builder.facts.forget(local.name)

    def plain_jump(self, node: ast.Break | ast.Continue) -> None:
        self.builder.block.append(st.Break() if isinstance(node, ast.Break) else st.Continue())
