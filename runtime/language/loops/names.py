"""What the names of one function stand for, and which of them need variables at run time."""

from __future__ import annotations

import ast
import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s64, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.points import Local
from pixloom.runtime.language.loops import operators
from pixloom.runtime.language.loops.builder import BodyBuilder
from pixloom.runtime.language.loops.containers import Container
from pixloom.runtime.language.loops.merging import NEGATIVE, Path, combined, is_constant, is_same
from pixloom.runtime.language.loops.source import FunctionSource
from pixloom.runtime.language.loops.structures import (
    ViewTarget,
    is_number,
    leaves,
    parts_of,
    scalar,
)
from pixloom.runtime.language.loops.variables import is_variable
from pixloom.runtime.language.loops.views import Row, View, snapshot
from pixloom.runtime.language.value import Value


class LocalNames:
    """A number that is assigned in several places is a variable. Any other value becomes one only
    if a run-time branch or loop changes it; until then, its name is resolved while parsing."""

    def __init__(
        self, source: FunctionSource, builder: BodyBuilder, path: tuple[Hashable, ...]
    ) -> None:
        self.source, self.builder, self.path = source, builder, path
        self.values: dict[str, Any] = {}
        self.annotated: dict[str, DType] = {}
        self.depth = 0
        """How many run-time branches and loops of this function are around."""
        self.shared: set[str] = set()
        """In a parallel loop, the names from outside it."""
        self.keys: dict[str, Hashable] = {}
        """Other variables than their own for some names: the parts of a reduction."""
        self._first_bound: dict[str, tuple[int, int]] = {}
        """The depth at which each name got its first value, and how many loops were around."""
        self._assigned_in: dict[str, int] = {}
        """How many loops were around a variable's last assignment on every path to here."""

    def key(self, name: str) -> Hashable:
        return self.keys.get(name, (self.path, name))

    @contextmanager
    def nested(self) -> Iterator[dict[str, Any]]:
        """A block that may not run. Gives the names that it leaves bound, which end with it."""
        before, outer = dict(self.values), (dict(self._assigned_in), dict(self._first_bound))
        after: dict[str, Any] = {}
        self.depth += 1
        yield after
        self.depth -= 1
        self._assigned_in, self._first_bound = outer
        after |= self.values
        self.values.clear()
        self.values |= before

    def adopt(self, arms: Sequence[dict[str, Any]]) -> None:
        """Take over the names that are bound at the end of each arm of an `if` that has an end."""
        for name, value in arms[0].items():
            if name not in arms[-1]:
                continue
            if name not in self.values:
                self._first_bound[name] = self.depth, len(self.builder.trips)
            variable = isinstance(value, Value) and is_variable(value.expr)
            if not variable and not is_same(value, arms[-1][name]):
                self.builder.variables.add_structure(self.key(name))
            self.values[name] = value

    def named_form(self, name: str, value: Any) -> Any:
        """A record in memory is copied when it is named, unless the function assigns its fields."""
        stays = isinstance(value, Row) and name in self.source.written_through
        return value if stays else snapshot(value)

    def bind(self, name: str, value: Any) -> None:
        if name in self.shared:
            raise KernelError(
                f"{name!r} would carry over between the turns of a parallel loop; give it a new "
                "name there, or only add to it, or only take its min or max"
            )
        builder, key = self.builder, self.key(name)
        if name not in self.values:
            self._first_bound[name] = self.depth, len(builder.trips)
        if dtype := self.annotated.get(name):
            value = Value(ar.cast(scalar(value, dtype), dtype), (), dtype)
        if is_number(value) and name in self.source.reassigned:
            if self.depth > self._first_bound[name][0] and not is_number(self.values[name]):
                raise KernelError(_cannot_change(name))
            self.values[name] = Value(self._set(key, name, value))
            self._assigned_in[name] = len(builder.trips)
            return
        value = builder.held(name, self.named_form(name, value))
        self._suggest(name, value)
        if self.depth > self._first_bound[name][0]:
            has_parts = parts_of(value) is not None or (isinstance(value, Value) and value.dims)
            if not has_parts or is_number(self.values[name]):
                raise KernelError(_cannot_change(name))
            builder.variables.add_structure(key)
        if key in builder.variables.structures:
            value = self._set_parts(key, name, value)
        self.values[name] = value

    def bind_counter(self, name: str, value: Any) -> None:
        """Bind the target of a `for`. It hides the target of a loop around that has its name."""
        if name in self.source.reassigned:
            self.bind(name, value)
        else:
            self.values[name] = self.builder.held(name, self.named_form(name, value))
            self._suggest(name, self.values[name])

    def update(self, name: str, op: ast.operator, old: Any, step: Any) -> None:
        """`name += step` and the like. A sum whose loops are short needs no overflow check."""
        plain = name in self._assigned_in and name not in {*self.shared, *self.annotated}
        if plain and isinstance(op, ast.Add | ast.Sub) and is_number(old) and is_number(step):
            change = scalar(step if isinstance(op, ast.Add) else -step)
            times = math.prod(self.builder.trips[self._assigned_in[name] :])
            if is_exact(change):
                total = ar.add(scalar(old), change)
                if local := self.builder.variables.accumulate(self.key(name), change, times):
                    self.builder.assign(local, total)
                    self.values[name] = Value(local)
                    return
        self.bind(name, operators.arithmetic(op, old, step))

    def _set(self, key: Hashable, name: str, number: Any) -> Local:
        given = number if isinstance(number, Expr) else scalar(number)
        local = self.builder.variables.admit(key, name, given, bool(self.builder.trips))
        if local.dtype.is_float:
            given = scalar(number, local.dtype)
        elif local.dtype is u64 and given.lo < 0:
            raise KernelError(NEGATIVE)
        self.builder.assign(local, ar.cast(given, s64 if is_exact(local) else local.dtype))
        return local

    def _set_parts(self, key: Hashable, name: str, value: Any) -> Any:
        """Assign to a name that changes between tuples, records, arrays or containers."""
        builder, variables = self.builder, self.builder.variables
        made = (
            builder.memory.get(array)
            for place in leaves(value, ViewTarget)
            for array in place.arrays
        )
        if any(memory and memory.loops > self._first_bound[name][1] for memory in made):
            raise KernelError(
                f"{name!r} would keep an array from one turn of a loop to the next, and each turn "
                "uses the same memory; make two arrays before the loop and swap them"
            )
        old = value if variables.structures[key] is None else variables.structures[key]

        def number(path: Path, pair: Sequence[Any]) -> Any:
            if (key, path) not in variables:
                if is_constant(pair[0]) and is_same(*pair):
                    return pair[0]
                variables.widenings += 1
            local = self._set((key, path), name, pair[1])
            return local if isinstance(pair[1], Expr) else Value(local)

        new = variables.structures[key] = combined([old, value], number)
        options = [[place.options for place in leaves(each, ViewTarget)] for each in (old, new)]
        variables.widenings += options[0] != options[1]
        return new

    def _suggest(self, name: str, value: Any) -> None:
        """Let the C have the author's names."""
        hints = self.builder.hints
        if isinstance(value, Container):
            self._suggest(name, value.items)
            if isinstance(value.state, Expr):
                hints.setdefault(value.state, f"{name}_length")
            else:
                self._suggest(f"{name}_state", value.state)
        elif isinstance(value, Row):
            self._suggest(name, value._view)
        elif isinstance(value, View) or (isinstance(value, Value) and value.dims):
            for source in value.place.arrays if isinstance(value, View) else [value.expr]:
                hints.setdefault(source, name)
            sides = ("height", "width") if len(value.dims) == 2 else ("size",) * len(value.dims)
            for size, side in zip(value.dims, sides, strict=True):
                self._suggest(f"{name}_{side}", Value(size))
        elif isinstance(value, Value):
            hints.setdefault(value.expr.name if isinstance(value.expr, Local) else value.expr, name)
        elif isinstance(value, tuple) and hasattr(value, "_fields"):
            for field, part in zip(value._fields, value, strict=True):
                self._suggest(f"{name}_{field}", part)


def _cannot_change(name: str) -> str:
    return f"{name!r} can't change like this in a branch or a loop; give it a new name"
