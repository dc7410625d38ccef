"""Makes each stored tensor a call of its loop nests, with a layout that suits its readers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.passes.tensors.inlining import readings
from pixloom.runtime.compiler.passes.tensors.layouts import (
    Choice,
    Layout,
    Margins,
    choices,
    scalar_choice,
    unit_axis,
    usual,
    wanted_dimension,
)
from pixloom.runtime.compiler.passes.tensors.pieces import Piece, piece_of
from pixloom.runtime.compiler.passes.tensors.tiling import Tiler, products_at_once
from pixloom.runtime.compiler.plan.nests import TensorRoutine
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import DType, s16
from pixloom.runtime.ir.elements import Axis, Compute, axes_in, inner_nodes, is_operand
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.routines import Allocation

_WANTED = 0.2
"""A layout that a reduction asks for counts this much of its cost, since that saves far more."""
_COPY = 2
"""Instructions for an element of a copy that changes the layout."""
_SMALL_NETWORK, _SMALL_TENSOR = 128 << 10, 12 << 10
"""Elements. A network with no larger tensor may be for a microcontroller, which is short of RAM."""
_REREAD = 24
"""Rows that are read this often repay a copy into panels."""


def lay_out_tensors(program: ImageProgram, target: Target) -> ImageProgram:
    order = [expr for expr in walk(program.roots) if is_operand(expr)]
    tensors = [expr for expr in order if isinstance(expr, Compute)]
    if not tensors:
        return program
    count, whole = readings(program)
    fusible = {tensor for tensor in tensors if tensor.fold and count[tensor] == 1} - whole
    pieces: dict[Compute, Piece] = {}
    fused: set[Expr | None] = set()
    for tensor in reversed(tensors):
        if tensor not in fused:
            pieces[tensor], included = piece_of(tensor, fusible)
            fused.add(included)
    calls = _Calls(pieces)
    for expr in order:
        if isinstance(expr, Compute):
            if expr in pieces:
                calls.add(expr, expr in whole)
        else:
            calls.new[expr] = expr.with_args(calls.new[arg] for arg in expr.args)
    return program.rewritten(calls.flat | calls.new)


class _Calls:
    def __init__(self, pieces: dict[Compute, Piece]) -> None:
        self.new: dict[Expr, Expr] = {}
        """What each expression has become. A tensor is here if it is stored as rows."""
        self.flat: dict[Expr, Expr] = {}
        """The arrays of the tensors that have layouts."""
        self._layouts: dict[Expr, Layout] = {}
        self._margins: dict[Expr, Margins] = {}
        self._wanted: dict[Expr, int | None] = {}
        self._multiplied: set[Expr] = set()
        """The tensors whose elements a sum of products spreads over all lanes, in pairs."""
        self._is_large = any(indices.product(t.shape).hi > _SMALL_NETWORK for t in pieces)
        self._pieces = {tensor: self._noted(piece) for tensor, piece in pieces.items()}

    def _noted(self, piece: Piece) -> Piece:
        """Note what it asks of its sources. A margin holds one value, so any other is checked."""
        checks: dict[Expr, Expr] = {}
        terms = inner_nodes([piece.reduction.term] if piece.reduction else [])
        for element in piece.elements:
            if element in terms:
                self._wanted.setdefault(element.source, wanted_dimension(element, piece))
                last = piece.reduction.axes[-1:] if piece.reduction else ()
                if terms[-1].op is Op.MUL and not set(last).isdisjoint(element.indices):
                    weight = terms[-1].args[terms[-1].args[0] is element]
                    if products_at_once(element, weight) == 2:
                        self._multiplied.add(element.source)
            if element.outside is None:
                continue
            widths = indices.margins(element)
            had = self._margins.get(element.source)
            if widths is None or (had and had.outside is not element.outside):
                checks[element] = indices.checked(element)
            elif element.source.dtype.holds(element.lo, element.hi):
                self._margins[element.source] = Margins(element.outside, _widest(widths, had))
            else:
                checks[element] = indices.checked(element)
        return piece.replaced(checks) if checks else piece

    def add(self, tensor: Compute, as_rows: bool) -> None:
        piece, wanted = self._pieces[tensor], self._wanted.get(tensor)
        options = choices(piece, self._layouts)
        best = min(
            reversed(options), key=lambda c: c.cost * (_WANTED if c.innermost == wanted else 1)
        )
        if as_rows and tensor not in self._margins:
            direct = self._into_rows(piece, options)
            if direct.cost <= best.cost + _COPY * usual(indices.product(tensor.shape)):
                self.new[tensor] = self._call(tensor, direct, None)
                return
        layout = Layout(
            self._stored_type(tensor), tensor.shape, best.innermost, self._margins.get(tensor)
        )
        self.flat[tensor] = self._call(tensor, best, layout)
        self._layouts[tensor] = layout
        if as_rows:
            _, piece = _copy(tensor, tensor.shape)
            choice = self._into_rows(piece, choices(piece, self._layouts))
            self.new[tensor] = self._call(tensor, choice, None)

    def _stored_type(self, tensor: Compute) -> DType:
        """Bytes that are multiplied in pairs are widened once, where memory can be spared."""
        spared = self._is_large or indices.product(tensor.shape).hi <= _SMALL_TENSOR
        return (
            s16
            if spared and tensor in self._multiplied and tensor.dtype.size == 1
            else tensor.dtype
        )

    def _into_rows(self, piece: Piece, options: list[Choice]) -> Choice:
        last = (choice for choice in options if choice.innermost == len(piece.place) - 1)
        return next(last, None) or scalar_choice(piece, self._layouts)

    def _packed(self, piece: Piece, lanes: Axis | None) -> Piece:
        """Rows that a reduction reads many times are first copied into panels, as weights are."""
        new: dict[Expr, Expr] = {}
        for element in inner_nodes([piece.reduction.term] if piece.reduction and lanes else []):
            if not isinstance(element, indices.Inside) or element.indices[-1:] != (lanes,):
                continue
            others = [usual(axis.extent) for axis in piece.axes if axis not in axes_in(element)]
            source, last = element.source, len(element.shape) - 1
            if source in self._layouts or isinstance(source, Data) or math.prod(others) < _REREAD:
                continue
            copy, work = _copy(source, element.shape)
            if copy not in self.flat:
                layout = Layout(copy.dtype, copy.shape, last, None, in_panels=True)
                choice = Choice(0, last, [(work, unit_axis(work.place[last]))])
                self.flat[copy], self._layouts[copy] = self._call(copy, choice, layout), layout
            new[element] = element.with_args([copy, *element.args[1:]])
        return piece.replaced(new) if new else piece

    def _call(self, tensor: Compute, choice: Choice, layout: Layout | None) -> Expr:
        tiler = Tiler(tensor, layout, self._layouts)
        nests = tuple(tiler.nest(self._packed(piece, x), x) for piece, x in choice.pieces)
        arrays = [self.flat.get(each) or self.new.get(each, each) for each in tiler.arrays]
        grid = Grid(ar.ONE, layout.length) if layout else tensor.size
        margins = layout.margins if layout else None
        routine = TensorRoutine(
            "compute",
            len(arrays),
            (Allocation("dst", tiler.target.dtype, 1, len(arrays), len(arrays) + 1),),
            (tensor.lo, tensor.hi),
            (*tiler.arrays.values(), tiler.target),
            nests,
            tuple(layout.margin_runs()) if layout else (),
            margins.outside if margins else None,
        )
        return Result.make(Call.make(routine, [*arrays, *grid]), 0)


def _copy(source: Expr, shape: Sequence[Expr]) -> tuple[Compute, Piece]:
    copy = Compute.make(indices.whole(source, shape), shape)
    assert isinstance(copy, Compute)
    return copy, piece_of(copy, ())[0]


def _widest(
    widths: Iterable[tuple[Expr, Expr]], had: Margins | None
) -> tuple[tuple[Expr, Expr], ...]:
    if had is None:
        return tuple(widths)
    pairs = zip(widths, had.widths, strict=True)
    return tuple((ar.maximum(a[0], b[0]), ar.maximum(a[1], b[1])) for a, b in pairs)
