"""Lets a parse that only looks for wider ranges skip the calls that widened none the last time.

Most parses widen the variables of a few functions only. The kernel's statements always come from a
full parse in which nothing widens, so a call that is wrongly skipped costs only time.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple, TypeVar

from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Local
from pixloom.runtime.language.loops.builder import BodyBuilder, Memory
from pixloom.runtime.language.loops.structures import ViewTarget, leaves
from pixloom.runtime.language.value import Value

K = TypeVar("K")
V = TypeVar("V")


class Counts(NamedTuple):
    """How far a parse has come."""

    widenings: int
    redirected_lists: int
    locals: int
    arrays: int

    @classmethod
    def of(cls, builder: BodyBuilder) -> Counts:
        lists = len(builder.region.exempt) if builder.region else 0
        made = len(builder.facts.declared), len(builder.memory)
        return cls(builder.variables.widenings, lists, *made)


class SettledCall(NamedTuple):
    """What a call that became a function of the IR left for the code after it."""

    inputs: list[Hashable]
    invoke: st.Statement
    value: Any
    declared: dict[str, Local]
    memory: dict[st.ArrayRef, Memory]

    @classmethod
    def just_parsed(
        cls, builder: BodyBuilder, start: Counts, arguments: dict[str, Any], value: Any
    ) -> SettledCall | None:
        """None if it widened a range, or changed the parallel loop around it."""
        end = Counts.of(builder)
        if (end.widenings, end.redirected_lists) != (start.widenings, start.redirected_lists):
            return None
        declared = _last(builder.facts.declared, end.locals - start.locals)
        memory = _last(builder.memory, end.arrays - start.arrays)
        return cls(_inputs(arguments), builder.block[-1], value, declared, memory)

    def fits(self, arguments: dict[str, Any]) -> bool:
        return self.inputs == _inputs(arguments)

    def repeat(self, builder: BodyBuilder) -> Any:
        builder.facts.declared |= self.declared
        builder.memory |= self.memory
        if builder.region is not None:
            builder.region.own |= {a for a, made in self.memory.items() if made.source is None}
        builder.block.append(self.invoke)
        return self.value


def _inputs(arguments: dict[str, Any]) -> list[Hashable]:
    """An expression holds its range, and a local has the same name in every parse."""
    parts = leaves(arguments, (Value, Expr, ViewTarget))
    return [part.expr if isinstance(part, Value) else part for part in parts]


def _last(items: dict[K, V], count: int) -> dict[K, V]:
    return dict(itertools.islice(reversed(items.items()), count))
