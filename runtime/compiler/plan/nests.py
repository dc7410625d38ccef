"""The loop nests that compute a tensor, a register tile at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pixloom.runtime.compiler.plan.rows import Index, RowAddress
from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32
from pixloom.runtime.ir.elements import AXIS
from pixloom.runtime.ir.expr import Expr, X, Y
from pixloom.runtime.ir.points import Const
from pixloom.runtime.ir.routines import PlannedRoutine

PANEL = 16
"""The lanes of the widest vector. Packed weights lie side by side in panels of this many."""


class Total(Expr):
    """What a reduction has folded so far, and in the end its result."""

    dtype: DType
    lo: int
    hi: int

    @classmethod
    def like(cls, result: Expr) -> Total:
        expr = cls.node((), result.dtype, result.lo, result.hi)
        assert isinstance(expr, Total)
        return expr

    def infer(self) -> None:
        self.varies = X | AXIS


class Pointer(RowAddress):
    """An address in an array: so many rows and then elements, as counters times strides."""

    row_terms: int

    @classmethod
    def at(
        cls,
        array: Storage,
        rows: Iterable[tuple[Expr, Expr]],
        columns: Iterable[tuple[Expr, Expr]],
    ) -> Pointer:
        rows = list(rows)
        expr = cls.node(tuple(e for term in (*rows, *columns) for e in term), array, 0, len(rows))
        assert isinstance(expr, Pointer)
        return expr

    def infer(self) -> None:
        super().infer()
        self.varies |= Y

    @property
    def rows(self) -> list[tuple[Expr, Expr]]:
        return list(zip(self.args[::2], self.args[1::2], strict=True))[: self.row_terms]

    @property
    def columns(self) -> list[tuple[Expr, Expr]]:
        return list(zip(self.args[::2], self.args[1::2], strict=True))[self.row_terms :]


PANEL_NUMBER = Index.make("panel", s32, 0, s32.hi // PANEL)
"""Which panel `x` lies in."""


class Counter(NamedTuple):
    variable: Index
    extent: Expr


class Accumulation(NamedTuple):
    """A total goes from `start` to `step` at each turn of the `loops`.

    The totals of several places along the nest's `tile` stay in registers together.
    """

    total: Total
    start: Expr
    step: Expr
    loops: tuple[Counter, ...]
    size: int
    narrow_size: int
    """The places of a tile, and of one whose lanes all fit one vector."""
    products: tuple[Expr, ...] = ()
    """The two or four that a step adds, if their values and their weights lie side by side."""
    weight_sum: Expr | None = None
    """With four, the sum of all the weights that a total meets."""


class NestVectors(NamedTuple):
    """The registers of one vector's totals, and what they become. The last are stores."""

    totals: tuple[Expr, ...]
    start: tuple[Expr, ...]
    step: tuple[Expr, ...]
    stores: tuple[Expr, ...]


class Nest(NamedTuple):
    """`target[x] = value` for each `x` below `width`, inside the loops `outer` and then `tile`."""

    outer: tuple[Counter, ...]
    tile: Counter | None
    width: Expr
    target: Pointer
    value: Expr
    accumulation: Accumulation | None
    vectorised: bool
    spills: bool
    """Whether a last vector may read past `width`. If not, plain code takes what is left over."""
    vectors: NestVectors | None = None

    @property
    def counters(self) -> list[Counter]:
        inner = self.accumulation.loops if self.accumulation else ()
        return [*self.outer, *([self.tile] if self.tile else []), *inner]

    @property
    def steps(self) -> Expr:
        """What the bands share: the turns of all outer loops, or else the tiles."""
        if self.outer or not self.tile:
            return _count(counter.extent for counter in self.outer)
        return ar.ceil_div(self.tile.extent, self.accumulation.size if self.accumulation else 1)

    @property
    def work(self) -> Expr:
        return _count([self.width, *(counter.extent for counter in self.counters)])

    @property
    def roots(self) -> list[Expr]:
        roots = [self.target, self.value]
        if folded := self.accumulation:
            roots += filter(None, (folded.start, folded.step, folded.weight_sum))
        return [*roots, self.width, self.steps, *(counter.extent for counter in self.counters)]


def _count(extents: Iterable[Expr]) -> Expr:
    total = ar.ONE
    for extent in extents:
        total = ar.minimum(ar.mul(total, extent), s32.hi)
    return total


class Runs(NamedTuple):
    """`repeats` runs of `length` elements, `period` apart, from the element `first`."""

    first: Expr
    length: Expr
    repeats: Expr
    period: Expr


@dataclass(frozen=True, eq=False)
class TensorRoutine(PlannedRoutine):
    """Computes one tensor."""

    stand_ins: tuple[Buffer, ...]
    """What its pointers name in place of each of the call's arrays, and of its result."""
    nests: tuple[Nest, ...]
    margins: tuple[Runs, ...]
    outside: Const | None
    """What the margins of its result hold."""

    @property
    def roots(self) -> list[Expr]:
        sizes = [size for runs in self.margins for size in runs]
        return [*sizes, *(root for nest in self.nests for root in nest.roots)]
