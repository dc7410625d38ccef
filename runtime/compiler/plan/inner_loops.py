"""The vector forms of a loop kernel's innermost loops. The plain loop takes what they leave."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pixloom.runtime.compiler.plan.rows import RowAddress
from pixloom.runtime.compiler.plan.vectors import Partial
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.reductions import Reduction
from pixloom.runtime.ir.points import Local


class Apart(NamedTuple):
    """Two accesses that must not meet within a block, which only the run can tell."""

    elsewhere: Expr
    """Whether they are in different rows or arrays."""
    gap: Expr
    """Otherwise, how far the one that is written is ahead of the other."""
    both_written: bool


class Lanes(NamedTuple):
    """What a block of turns reads. `x` counts the turns from the loop's first."""

    unit: int
    """The bytes of its narrowest lanes."""
    rows: Mapping[RowAddress, st.Element]
    """The element of the first turn, for each access that moves."""
    scalars: Mapping[Local, st.Element]
    """The loads that are the same in every turn."""
    spare: int
    """How many of the last turns it leaves, since their loads would pass the last element."""


class Blocks(NamedTuple):
    """A loop that runs all its turns in blocks."""

    lanes: Lanes
    apart: tuple[Apart, ...]
    loads: tuple[Expr, ...]
    """Those that must come before the stores."""
    stores: tuple[Expr, ...]
    partials: tuple[tuple[Reduction, Partial], ...]
    folded_at_once: int | None
    """After so many turns the partial sums are folded, if there may be more."""

    @property
    def roots(self) -> list[Expr]:
        return [*self.loads, *self.stores, *(e for _, partial in self.partials for e in partial)]


class Search(NamedTuple):
    """Passes over the turns that would do nothing but count on, from `counter` towards `stop`."""

    lanes: Lanes
    counter: Local
    stop: Expr
    found: Expr
    """The mask of the turns that do more."""

    @property
    def roots(self) -> list[Expr]:
        return [self.found]


InnerLoops = Mapping[st.Statement, Blocks | Search]
