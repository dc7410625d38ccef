"""The work of one stored tensor, as loops over axes that may be split and cut."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.plan.nests import PANEL, Total
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.elements import Axis, Compute, Element, axes_in, inner_nodes, substituted
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Fold
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const

_MOST_PIECES = 16


class Reduction(NamedTuple):
    fold: Fold
    total: Total
    start: Expr
    term: Expr
    axes: tuple[Axis, ...]


class Piece(NamedTuple):
    """At each place along `axes`, the element at `place` becomes `value`, which may use a total."""

    axes: tuple[Axis, ...]
    place: tuple[Expr, ...]
    value: Expr
    reduction: Reduction | None = None

    @property
    def roots(self) -> list[Expr]:
        folded = (self.reduction.start, self.reduction.term) if self.reduction else ()
        return [self.value, *folded]

    @property
    def elements(self) -> list[Element]:
        return [expr for expr in inner_nodes(self.roots) if isinstance(expr, Element)]

    @property
    def all_axes(self) -> tuple[Axis, ...]:
        return self.axes + (self.reduction.axes if self.reduction else ())

    def new_axis(self, extent: ar.Term, skip: int = 0) -> Expr:
        number = max((axis.number for axis in self.all_axes), default=0) + 1 + skip
        return Axis.make(number, ar.term(extent))

    def replaced(self, new: Mapping[Expr, Expr]) -> Piece:
        """An axis makes way for the axes of its replacement, in the order of their numbers."""

        def anew(expr: Expr) -> Expr:
            return indices.simplified(substituted(expr, new))

        def among(axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
            return tuple(each for axis in axes for each in axes_in(new.get(axis, axis)))

        if folded := self.reduction:
            start, term, over = anew(folded.start), anew(folded.term), among(folded.axes)
            folded = folded._replace(start=start, term=term, axes=over)
        return Piece(among(self.axes), tuple(map(anew, self.place)), anew(self.value), folded)

    def split(self, axis: Axis, inner: int) -> Piece:
        """With two axes for one whose extent is a multiple of `inner`."""
        outer = self.new_axis(axis.extent.hi // inner)
        return self.replaced({axis: ar.add(ar.mul(outer, inner), self.new_axis(inner, 1))})


def piece_of(tensor: Compute, fusible: Collection[Expr]) -> tuple[Piece, Compute | None]:
    """A tensor's work, and the one of the `fusible` reductions that it includes, if any."""
    place = tuple(tensor.axes[: tensor.rank])
    piece = Piece(tuple(axes_in(*place)), place, tensor.value)
    if tensor.fold is not None:
        whole = indices.Inside.make(tensor, place, tensor.shape)
        return _undivided(_reducing(piece._replace(value=whole), whole, tensor)), None
    piece = _undivided(piece)
    for element in reversed(piece.elements):
        source = element.source
        straight = all(map(indices.is_affine, element.indices))
        once = straight and set(axes_in(*element.indices)) == set(piece.axes)
        fits = once and source in fusible
        if fits and isinstance(source, Compute) and not _parts_lanes(element, source):
            return _undivided(_reducing(piece, element, source)), source
    return piece, None


def _parts_lanes(element: Element, source: Compute) -> bool:
    """Whether a long reduction would be left with a few lanes at a time, as by a pixel shuffle."""
    parted = [indices.summands(index)[0] for index in element.indices if len(axes_in(index)) > 1]
    is_short = any(all(axis.hi + 1 < PANEL for axis in factors) for factors in parted)
    return is_short and indices.product(source.extents[source.rank :]).hi >= 2 * PANEL


def _reducing(piece: Piece, element: Expr, source: Compute) -> Piece:
    """With one of its elements computed on the spot."""
    assert source.fold is not None and isinstance(element, Element)
    over = [piece.new_axis(n, i) for i, n in enumerate(source.extents[source.rank :])]
    new = dict(zip(source.axes, [*element.indices, *over], strict=True))
    new.pop(ar.term(0), None)
    start, term = (indices.simplified(substituted(e, new)) for e in (source.start, source.value))
    total = Total.like(source)
    reduction = Reduction(source.fold, total, start, term, tuple(axes_in(*over)))
    return piece._replace(value=substituted(piece.value, {element: total}), reduction=reduction)


def _undivided(piece: Piece) -> Piece:
    """With each axis that an index divides split in two, as for groups or a reshape."""
    while found := next(_divided_axes(piece), None):
        piece = piece.split(*found)
    return piece


def _divided_axes(piece: Piece) -> Iterator[tuple[Axis, int]]:
    for expr in inner_nodes(index for element in piece.elements for index in element.indices):
        if found := indices.division(expr):
            for axis, factor in indices.summands(expr.args[0])[0].items():
                inner, rest = divmod(found[0], factor)
                known = isinstance(axis, Axis) and isinstance(axis.extent, Const) and not rest
                if known and 1 < inner <= axis.hi and (axis.hi + 1) % inner == 0:
                    assert isinstance(axis, Axis)
                    yield axis, inner


def cut(piece: Piece, axis: Axis) -> list[Piece]:
    """Pieces in which no comparison of the axis with a constant is left, as for a concatenation."""
    ends = {0, axis.extent.hi}
    for expr in inner_nodes(piece.roots):
        if expr.op in (Op.LT, Op.LE) and expr.args[0].dtype.is_integer and axes_in(expr) == [axis]:
            factors, constant = indices.summands(ar.sub(*expr.args))
            strict = expr.op is Op.LT
            if factors == {axis: 1}:
                ends.add(-constant + (not strict))
            elif factors == {axis: -1}:
                ends.add(constant + strict)
    if not isinstance(axis.extent, Const) or not 2 < len(ends) <= _MOST_PIECES:
        return [piece]
    spans = pairwise(sorted(end for end in ends if 0 <= end <= axis.extent.hi))
    return [piece.replaced({axis: ar.add(piece.new_axis(b - a), a)}) for a, b in spans]
