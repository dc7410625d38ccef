"""How a stored tensor lies in memory, and along which axis its loops fill the lanes of vectors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.passes.tensors.pieces import Piece, cut
from pixloom.runtime.compiler.plan.nests import PANEL, Runs
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.elements import Axis, Element, axes_in, inner_nodes, is_operand
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.points import Const

_USUAL_LANES = 8
_USUAL_EXTENT = 64
"""What an open size is taken to be."""
_ZERO = ar.term(0)


class Margins(NamedTuple):
    """The elements before and after each dimension, which all hold `outside`."""

    outside: Const
    widths: tuple[tuple[Expr, Expr], ...]


@dataclass(frozen=True)
class Layout:
    """A tensor in one flat array. Its dimensions keep their order, but for the `innermost`."""

    dtype: DType
    shape: tuple[Expr, ...]
    innermost: int
    margins: Margins | None
    in_panels: bool = False
    """Whether the innermost dimension is cut into panels, each of which has all the others."""

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.shape)), key=lambda dim: dim == self.innermost)

    @cached_property
    def widths(self) -> Sequence[tuple[Expr, Expr]]:
        return self.margins.widths if self.margins else [(_ZERO, _ZERO)] * len(self.shape)

    def _span(self, dims: Iterable[int]) -> Expr:
        sizes = [
            ar.add(size, ar.add(*both)) for size, both in zip(self.shape, self.widths, strict=True)
        ]
        if self.in_panels:
            sizes[self.innermost] = ar.term(PANEL)
        return indices.product(sizes[dim] for dim in dims)

    @property
    def panel_length(self) -> Expr:
        return self._span(self.order)

    @cached_property
    def strides(self) -> list[Expr]:
        order = self.order
        return [self._span(order[order.index(dim) + 1 :]) for dim in range(len(order))]

    @property
    def length(self) -> Expr:
        """It ends in one vector of slack, which may be read but holds nothing."""
        panels = ar.ceil_div(self.shape[self.innermost], PANEL) if self.in_panels else ar.ONE
        return ar.add(indices.product([self.panel_length, panels]), PANEL)

    def margin_runs(self) -> list[Runs]:
        found = []
        for position, dim in enumerate(self.order):
            (before, after), stride = self.widths[dim], self.strides[dim]
            count, period = self._span(self.order[:position]), self._span(self.order[position:])
            for start, width in ((_ZERO, before), (ar.add(before, self.shape[dim]), after)):
                if width is not _ZERO:
                    first, length = (indices.product([stride, n]) for n in (start, width))
                    found.append(Runs(first, length, count, period))
        return found


Layouts = Mapping[Expr, Layout]
"""A source that has none is rows of elements, as an image is."""


class Choice(NamedTuple):
    """Pieces, each with the axis that goes along its lanes, or None if it stays scalar."""

    cost: float
    innermost: int
    pieces: list[tuple[Piece, Axis | None]]


def usual(extent: Expr) -> int:
    return extent.hi if isinstance(extent, Const) else _USUAL_EXTENT


def unit_axis(index: Expr) -> Axis | None:
    """The axis whose every step moves an index by one."""
    axes = (a for a, n in indices.summands(index)[0].items() if n == 1 and isinstance(a, Axis))
    return next(axes, None)


def is_contiguous(element: Element, axis: Axis, layouts: Layouts) -> bool:
    """Whether each step along the axis reads the next element in memory."""
    layout = layouts.get(element.source)
    others = list(element.indices)
    factors = indices.summands(others.pop(layout.innermost if layout else -1))[0]
    return factors.pop(axis, 0) == 1 and axis not in axes_in(*others, *factors)


def choices(piece: Piece, layouts: Layouts) -> list[Choice]:
    """One for each dimension that could lie innermost."""
    found = []
    for dim, index in enumerate(piece.place):
        if (axis := unit_axis(index)) is None:
            continue
        cost, parts = 0.0, list[tuple[Piece, Axis | None]]()
        for part in cut(piece, axis):
            options = [(_cost(part, a, layouts), a) for a in (unit_axis(part.place[dim]), None)]
            least, lanes = min(options, key=lambda option: option[0])
            cost += least
            parts.append((part, lanes))
        found.append(Choice(cost, dim, parts))
    return found or [scalar_choice(piece, layouts)]


def scalar_choice(piece: Piece, layouts: Layouts) -> Choice:
    return Choice(_cost(piece, None, layouts), len(piece.place) - 1, [(piece, None)])


def _cost(piece: Piece, axis: Axis | None, layouts: Layouts) -> float:
    """About how many instructions it takes."""
    parts = [(piece.value, 1)]
    if piece.reduction:
        parts.append(
            (piece.reduction.term, math.prod(usual(a.extent) for a in piece.reduction.axes))
        )
    each, straight = 1.0, True
    for root, times in parts:
        work = walk([root], lambda e: isinstance(e, Element) or is_operand(e))
        each += times * sum(not isinstance(e, Element) and not is_operand(e) for e in work)
        for expr in (e for e in inner_nodes([root]) if isinstance(e, Element)):
            if axis is None or axis not in axes_in(expr) or isinstance(expr.source, Data):
                each += times * 0.5
            elif is_contiguous(expr, axis, layouts):
                each += times
            elif expr.source in layouts or axis not in axes_in(*expr.indices[:-1]):
                each, straight = each + times * 2 * _USUAL_LANES, False
            else:  # its lanes would come from several rows, which may lie any distance apart
                return math.inf
    count = math.prod(usual(a.extent) for a in piece.axes)
    if axis is None:
        return each * count
    # With no reduction, short rows that follow each other become one long row.
    length = usual(axis.extent)
    blocks = (
        -(length // -_USUAL_LANES) if piece.reduction or not straight else length / _USUAL_LANES
    )
    return each * count * blocks / length


def wanted_dimension(element: Element, piece: Piece) -> int | None:
    """The dimension of its source that a reduction would have innermost, as with channels.

    That is the one along the lanes, unless those can all share the element.
    """
    assert piece.reduction
    over, used = piece.reduction.axes, set(axes_in(element))
    choices = (piece.axes,) if used >= set(piece.axes) else (over[-1:], piece.axes)
    for axes in choices if used & set(over) else ():
        for dim, index in enumerate(element.indices):
            if index in axes and usual(element.shape[dim]) >= _USUAL_LANES:
                return dim
    return None
