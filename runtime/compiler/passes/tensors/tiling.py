"""Turns a piece into a loop nest: it picks the register tile, and packs constants in its order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.passes.tensors.constants import as_data, constants_in
from pixloom.runtime.compiler.passes.tensors.inlining import is_small_table
from pixloom.runtime.compiler.passes.tensors.layouts import Layout, Layouts, is_contiguous, usual
from pixloom.runtime.compiler.passes.tensors.look_ups import ENTRIES
from pixloom.runtime.compiler.passes.tensors.merging import with_long_reductions, with_long_rows
from pixloom.runtime.compiler.passes.tensors.pieces import Piece
from pixloom.runtime.compiler.plan.nests import (
    PANEL,
    PANEL_NUMBER,
    Accumulation,
    Counter,
    Nest,
    Pointer,
)
from pixloom.runtime.compiler.plan.rows import Bounds, Index, RowLoad, column_index, is_fixed
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s8, s16, s32
from pixloom.runtime.ir.elements import (
    Axis,
    Compute,
    Element,
    ExactProduct,
    axes_in,
    inner_nodes,
    is_operand,
    substituted,
)
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise

_LONGEST_TILE = 6
"""With two vectors for each, that leaves four of sixteen registers for the operands."""
_NARROW_TILE = 8
"""With one vector for each, so many keep two multipliers busy through four cycles of latency."""
_FEWEST_LANES = 4
_CACHED_BYTES = 256 << 10
"""More weights than this stay in the cache only if each part of them is finished with in turn."""
_ZERO = ar.term(0)

Terms = list[tuple[Expr, Expr]]
"""Indices, each with its stride."""


class _Groups(NamedTuple):
    """The last loop of a reduction, whose every turn takes `size` places along its axis."""

    loop: Counter
    size: int


def products_at_once(value: Expr, weight: Expr) -> int:
    """Four of bytes, unless a weight can't be negated, which some instruction sets need."""
    of_bytes = isinstance(value, Element) and value.source.dtype.size == 1
    return 4 if of_bytes and -s8.hi <= weight.lo and weight.hi <= s8.hi else 2


class Arrays(dict[Expr, Buffer]):
    """What a call reads, each with a stand-in for the buffer that it will get."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts

    def __missing__(self, source: Expr) -> Buffer:
        stem = "table" if isinstance(source, Data) else "in"
        role: Literal["constant", "input"] = "constant" if stem == "table" else "input"
        dtype = self._layouts.get(source, source).dtype
        is_small = isinstance(source, Data) and source.shape == (1, ENTRIES.hi, 1)
        grid = source.size if is_small else ar.POINT_GRID  # such a table may be read whole
        self[source] = Buffer(f"{stem}{len(self) + 1}", role, dtype, 1, grid)
        return self[source]


class Tiler:
    """Makes the nests of one tensor. Without a layout, it is written as rows of elements."""

    def __init__(self, tensor: Compute, layout: Layout | None, layouts: Layouts) -> None:
        self._tensor, self._layout, self._layouts = tensor, layout, layouts
        self.arrays = Arrays(layouts)
        self.target = Buffer("out", "output", (layout or tensor).dtype, 1, ar.POINT_GRID)

    def nest(self, piece: Piece, lanes: Axis | None) -> Nest:
        if lanes is not None and _takes_turns(piece, lanes):
            piece = piece.split(lanes, 2 * PANEL)
            turn, lanes = sorted(piece.axes, key=lambda axis: axis.number)[-2:]
            outer = [turn, *(axis for axis in piece.axes if axis not in (turn, lanes))]
        else:
            outer = [axis for axis in piece.axes if axis is not lanes]
        tile = max(reversed(outer), key=lambda axis: _reuse(piece, axis, lanes), default=None)
        outer = [axis for axis in outer if axis is not tile]
        self._lanes, self._outer = lanes, [*outer, *([tile] if tile else [])]
        self._width = lanes.extent if lanes else ar.ONE
        self._x = column_index(self._width)
        self._counters: dict[Expr, Expr] = {lanes: self._x} if lanes else {}
        self._over: Sequence[Axis] = piece.reduction.axes if piece.reduction else ()
        self._whole_only = not isinstance(self._width, Const) or self._tensor.dtype.size > 4
        loops = tuple(self._counter(f"n{n}", axis) for n, axis in enumerate(outer, 1))
        along = self._counter("t", tile) if tile else None
        accumulation = self._accumulation(piece, along) if piece.reduction else None
        value = self._lowered(piece.value)
        place = [substituted(index, self._counters) for index in piece.place]
        target, _ = self._address(self.target, place, self._tensor.shape, self._layout)
        nest = Nest(
            loops, along, self._width, target, value, accumulation, lanes is not None,
            not self._whole_only,
        )  # fmt: skip
        nest = with_long_rows(with_long_reductions(nest))
        too_short = not nest.spills and nest.width.hi < _FEWEST_LANES
        return nest._replace(vectorised=False) if too_short else nest

    def _counter(self, name: str, axis: Axis, extent: Expr | None = None) -> Counter:
        extent = extent or axis.extent
        index = self._counters[axis] = Index.make(name, s32, 0, extent.hi - 1)
        return Counter(index, extent)

    def _accumulation(self, piece: Piece, tile: Counter | None) -> Accumulation:
        assert piece.reduction
        fold, total, start, term, over = piece.reduction
        loops = [self._counter(f"k{n}", axis) for n, axis in enumerate(over, 1)]
        size, narrow = (_tile_size(tile, longest) for longest in (_LONGEST_TILE, _NARROW_TILE))
        grouped = self._grouped(term) if fold is Op.ADD and total.dtype.size <= 4 and over else None
        if grouped is None:
            term = self._lowered(term)
            if isinstance(term, ExactProduct):
                step = Pointwise.make(Op.FMA, *term.args, total)
            else:
                step = Pointwise.make(fold, total, term)
            return Accumulation(total, self._lowered(start), step, tuple(loops), size, narrow)
        value, weight = grouped
        group = products_at_once(value, weight)
        loops[-1] = self._counter(f"k{len(over)}", over[-1], ar.ceil_div(over[-1].extent, group))
        self._counters[over[-1]] = ar.mul(loops[-1].variable, group)
        first, weights = self._lowered(value), self._table(weight, _Groups(loops[-1], group))
        assert isinstance(first, RowLoad)
        products = tuple(
            ar.mul(
                RowLoad.make(first.row, first.index, first.bounds, 1, n),
                RowLoad.make(weights.row, weights.index, weights.bounds, group, n),
            )
            for n in range(group)
        )
        step = Pointwise.make(fold, total, reduce(ar.add, products))
        weight_sum = self._table(self._summed(weight)) if group == 4 else None
        start = self._lowered(start)
        return Accumulation(total, start, step, tuple(loops), size, narrow, products, weight_sum)

    def _grouped(self, term: Expr) -> tuple[Expr, Expr] | None:
        """A value and its weight, if one instruction can take several such products in a row."""
        last = self._over[-1]
        if term.op is not Op.MUL or not term.dtype.is_integer or not isinstance(last.extent, Const):
            return None
        for value, weight in (term.args, term.args[::-1]):
            if not isinstance(value, Element) or self._lanes in axes_in(value):
                continue
            # To fill the last group, more elements are read, and multiplied by 0.
            filled = last.extent.value % products_at_once(value, weight) == 0
            readable = filled or value.source in self._layouts
            short = all(s16.holds(e.lo, e.hi) for e in (value, weight))
            packed = self._lanes in axes_in(weight) and weight in _tables([weight])
            narrow = value.source.dtype.size <= 2 and is_contiguous(value, last, self._layouts)
            if readable and short and packed and narrow:
                return value, weight
        return None

    def _lowered(self, root: Expr) -> Expr:
        tables = _tables([root])
        new: dict[Expr, Expr] = {}
        for expr in walk([root], lambda e: e in tables or is_operand(e) or isinstance(e, Axis)):
            if expr in tables:
                new[expr] = self._table(expr)
            elif isinstance(expr, Element):
                new[expr] = self._load(expr, [new[index] for index in expr.indices])
            elif isinstance(expr, Axis) or is_operand(expr):
                new[expr] = self._counters.get(expr, expr)
            else:
                new[expr] = expr.with_args(new[arg] for arg in expr.args)
        return new[root]

    def _load(self, element: Element, at: list[Expr]) -> Expr:
        layout = self._layouts.get(element.source)
        row, index = self._address(self.arrays[element.source], at, element.shape, layout)
        self._whole_only |= not is_fixed(index) and (layout is None or index is not self._x)
        return RowLoad.make(row, index, Bounds.of(element), 1, 0)

    def _address(
        self, array: Buffer, at: Sequence[Expr], shape: Sequence[Expr], layout: Layout | None
    ) -> tuple[Pointer, Expr]:
        """All of a place that the lanes share, and the rest of it."""
        if layout is None:
            row = [(i, indices.product(shape[d + 1 : -1])) for d, i in enumerate(at[:-1])]
            column = [(index, ar.ONE) for index in at[-1:]]
        else:
            shifted = (ar.add(i, before) for i, (before, _) in zip(at, layout.widths, strict=True))
            row, column = [], list(zip(shifted, layout.strides, strict=True))
            column += [(PANEL_NUMBER, ar.sub(layout.panel_length, PANEL))] * layout.in_panels
        if any(not is_fixed(index) for index, _ in row):
            assert array.role == "constant", "only a constant's rows lie a known distance apart"
            column, row = [(at[0], shape[1]), *column], []
        terms = _spread(column)
        moving = (_scaled(index, stride) for index, stride in terms if not is_fixed(index))
        shared = [term for term in terms if is_fixed(term[0])]
        return Pointer.at(array, _spread(row), shared), reduce(ar.add, moving, _ZERO)

    def _table(self, expr: Expr, groups: _Groups | None = None) -> RowLoad:
        """A constant expression, computed now and laid out in the order in which it is read.

        Its lanes come in panels, each of which has all the places along the reduction axes.
        """
        used, lanes = axes_in(expr), self._lanes
        order: list[tuple[Axis | None, int]] = [(a, a.hi + 1) for a in self._outer if a in used]
        over = [(axis, axis.hi + 1) for axis in self._over if axis in used or groups]
        if groups:
            over[-1] = (over[-1][0], groups.loop.extent.hi)
        panels = len(order)
        order += [(None, -(self._width.hi // -PANEL) if lanes in used else 1), *over]
        sizes = [size for _, size in order]
        sizes += [PANEL if lanes in used else 1, groups.size if groups else 1]
        axes = [Axis.make(number, ar.term(size)) for number, size in enumerate(sizes)]
        new: dict[Expr, Expr] = {old: axes[n] for n, (old, _) in enumerate(order) if old}
        if lanes is not None:
            new[lanes] = ar.minimum(ar.add(ar.mul(axes[panels], PANEL), axes[-2]), lanes.hi)
        if groups:
            last = self._over[-1]
            wanted = ar.add(ar.mul(new[last], groups.size), axes[-1])
            new[last] = ar.minimum(wanted, last.hi)
            value = ar.select(ar.le(wanted, last.hi), substituted(expr, new), 0)
        else:
            value = substituted(expr, new)
        data = as_data(Compute.make(value, [*map(ar.term, sizes)]))
        strides = [math.prod(sizes[n + 1 :]) for n in range(len(order))]
        # `x` counts from the first panel, and so brings each panel's first lanes along.
        strides[panels] -= sizes[-2] * sizes[-1]
        counters = [self._counters[axis] if axis else PANEL_NUMBER for axis, _ in order]
        if groups:
            counters[-1] = groups.loop.variable
        terms = [
            (counter, ar.term(stride))
            for counter, stride, size in zip(counters, strides, sizes, strict=False)
            if size > 1 and stride
        ]
        index = self._x if lanes in used else _ZERO
        return RowLoad.make(Pointer.at(self.arrays[data], [], terms), index, Bounds.of(data), 1, 0)

    def _summed(self, weight: Expr) -> Expr:
        """The sum of a constant along the reduction axes."""
        kept = [axis for axis in axes_in(weight) if axis not in self._over]
        order = enumerate([*kept, *self._over])
        new: dict[Expr, Expr] = {old: Axis.make(n, old.extent) for n, old in order}
        shape, over = ([axis.extent for axis in axes] for axes in (kept, self._over))
        sums = as_data(Compute.folding(Op.ADD, substituted(weight, new), _ZERO, shape, over))
        return indices.Inside.make(sums, kept, shape)


def _tables(roots: list[Expr]) -> set[Expr]:
    """What follows from constant tensors and the axes alone, and is worth a table."""
    constants = constants_in(roots)
    found: set[Expr] = set()

    def is_table(expr: Expr) -> bool:
        reads = expr in constants and any(isinstance(e, Element) for e in inner_nodes([expr]))
        if reads and is_small_table(math.prod(axis.hi + 1 for axis in axes_in(expr)), expr):
            found.add(expr)
        return expr in found or is_operand(expr)

    walk(roots, is_table)
    return found


def _scaled(index: Expr, stride: Expr) -> Expr:
    return ar.mul(ar.clamp(index, -s32.hi, s32.hi), ar.clamp(stride, -s32.hi, s32.hi))


def _spread(terms: Terms) -> Terms:
    """The same sum, with one term for each counter."""
    strides: dict[Expr, Expr] = {}
    for index, stride in terms:
        factors, constant = indices.summands(index)
        for atom, factor in [*factors.items(), (ar.ONE, constant)]:
            strides[atom] = ar.add(strides.get(atom, _ZERO), ar.mul(stride, factor))
    ordered = sorted(strides.items(), key=lambda term: term[0] is ar.ONE)
    return [term for term in ordered if term[1] is not _ZERO]


def _takes_turns(piece: Piece, lanes: Axis) -> bool:
    """Whether its outermost loop should go over the lanes, two panels at a time."""
    if (
        not isinstance(width := lanes.extent, Const)
        or width.value % (2 * PANEL)
        or not piece.reduction
    ):
        return False
    weights = (
        math.prod(usual(axis.extent) for axis in axes_in(element)) * element.dtype.size
        for element in piece.elements
        if lanes in axes_in(element) and any(axis not in axes_in(element) for axis in piece.axes)
    )
    return width.value > 2 * PANEL and (len(piece.axes) == 1 or sum(weights) > _CACHED_BYTES)


def _reuse(piece: Piece, axis: Axis, lanes: Axis | None) -> tuple[int, int]:
    """How well a tile along an axis would share its loads of vectors, and fill its registers."""
    term = [piece.reduction.term] if piece.reduction else []
    reads = [axes_in(e) for e in inner_nodes(term) if isinstance(e, Element)]
    shared = sum(axis not in used and (lanes is None or lanes in used) for used in reads)
    return shared, min(usual(axis.extent), _LONGEST_TILE)


def _tile_size(tile: Counter | None, longest: int) -> int:
    """The last tile overlaps the one before, and each tile loads its own weights."""
    if not isinstance(extent := tile.extent if tile else ar.ONE, Const):
        return longest
    sizes = range(min(longest, extent.value), 0, -1)
    return min(sizes, key=lambda size: -(extent.value // -size) * (max(size, longest - 3) + 1))
