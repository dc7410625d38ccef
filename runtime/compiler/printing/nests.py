"""Prints the loop nests of a tensor, in the terms of `resources/c/base/tiles.h`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from pixloom.runtime.compiler.plan.nests import (
    PANEL,
    PANEL_NUMBER,
    Accumulation,
    Nest,
    NestVectors,
    Pointer,
    TensorRoutine,
)
from pixloom.runtime.compiler.plan.phases import TensorPhase
from pixloom.runtime.compiler.plan.rows import Index, is_fixed
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer, Text
from pixloom.runtime.compiler.printing.groups import Function
from pixloom.runtime.compiler.printing.vectors import VectorPrinter
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.points import Const, Pointwise

_TILE_LOOPS = ("PX_TILE", "PX_TILE_IN_TURN")
_SHORT = 6
"""A result of up to so many operations is written out for each of a tile's registers."""


class _Printer(Printer):
    def _nests_operands(self, expr: Expr) -> bool:
        return isinstance(expr, Pointer) or super()._nests_operands(expr)

    def _text(self, expr: Expr, operands: list[Text]) -> Text:
        if not isinstance(expr, Pointer):
            return super()._text(expr, operands)
        texts = dict(zip(expr.args, operands, strict=True))

        def factor(each: Expr) -> str:
            code = texts[each].code if texts[each].binding <= 1 else f"({texts[each].code})"
            return code if isinstance(each, Const | Index) else f"(ptrdiff_t){code}"

        def total(terms: list[tuple[Expr, Expr]]) -> str:
            factors = ([factor(e) for e in term if e is not ar.ONE] or ["1"] for term in terms)
            return " + ".join(map(" * ".join, factors))

        array, kind = expr.storage.name, c.element_type(expr.dtype)
        start = f"px_row({array}, {total(expr.rows)})" if expr.rows else f"{array}.data"
        if not expr.columns:
            return Text(f"({kind} *){start}", expr.dtype, 1)
        return Text(f"({kind} *){start} + ({total(expr.columns)})", expr.dtype, 3)


def print_nests(phase: TensorPhase, name: str, printer: Printer) -> Function:
    """The function that computes a band. Its call is appended to the printer's lines."""
    routine = phase.routine
    sizes = {setting: f"size{n}" for n, setting in enumerate(phase.settings, 1)}
    sums = filter(None, (n.accumulation.weight_sum for n in routine.nests if n.accumulation))
    for_vectors = {expr.storage for expr in walk(sums) if isinstance(expr, Pointer)}
    given = [
        f"px_rows {array.name}{' PX_MAY_BE_UNUSED' * (array in for_vectors)}"
        for array in routine.stand_ins
    ]
    given += [
        f"{c.value_type(size.dtype)} {label} PX_MAY_BE_UNUSED" for size, label in sizes.items()
    ]
    body = _margins(routine, sizes)
    for nest in routine.nests:
        body += _Writer(nest, sizes).lines()
    arguments = [*map(printer.store_name, phase.stores), *printer(*sizes), "band", "bands", "stop"]
    printer.lines += [*c.call(name, arguments, ";"), "return *stop != 0;"]
    given += ["int band", "int bands", "const volatile int *stop"]
    return Function(name, "\n".join(c.function(f"PX_ROW_FUNCTION {name}", given, body)))


def _size(size: Expr, names: Mapping[Expr, str]) -> str:
    return str(size.value) if isinstance(size, Const) else f"(ptrdiff_t){names[size]}"


def _margins(routine: TensorRoutine, names: Mapping[Expr, str]) -> list[str]:
    if routine.outside is None or not routine.margins:
        return []
    dtype = routine.stand_ins[-1].dtype
    pattern = np.full(8 // dtype.size, routine.outside.value, dtype.numpy).view("<u8").item()
    sizes = (", ".join(_size(size, names) for size in runs) for runs in routine.margins)
    fills = (f"px_fill_runs(out.data, {dtype.size}, {each}, {pattern:#x}u);" for each in sizes)
    return c.braced("if (band == 0)", fills)


def _counter(name: str, value: str) -> str:
    return f"const ptrdiff_t {name} PX_MAY_BE_UNUSED = {value};"


class _Writer:
    def __init__(self, nest: Nest, sizes: Mapping[Expr, str]) -> None:
        self._nest, self._sizes = nest, sizes
        self._size = partial(_size, names=sizes)

    def lines(self) -> list[str]:
        nest, body, steps = self._nest, self._across(), self._size(self._nest.steps)
        folded, tall, number = nest.accumulation, "1", "tile" if nest.outer else "step"
        if nest.tile:
            tiles = extent = self._size(nest.tile.extent)
            if folded:
                tall, tiles = str(folded.size), f"PX_TILES(tall, {extent})"
                if nest.spills and nest.width.hi <= PANEL and folded.narrow_size != folded.size:
                    tall = f"PX_FITS_A_VECTOR({nest.width.hi}) ? {folded.narrow_size} : {tall}"
                body.insert(0, _counter("first", f"PX_TILE_START({number}, tall, {extent})"))
            else:
                body.insert(0, _counter(nest.tile.variable.name, number))
            if nest.outer:
                body = c.braced(f"PX_COUNT_TO(tile, {tiles})", body)
            else:
                steps = tiles
        rest = "step"
        for counter in reversed(nest.outer):
            extent = self._size(counter.extent)
            value = rest if counter is nest.outer[0] else f"{rest} % {extent}"
            body.insert(0, _counter(counter.variable.name, value))
            rest = f"{rest} / {extent}"
        body = c.braced(f"PX_BAND_STEPS(step, {steps}, band, bands, stop)", body)
        return c.braced("", [f"enum {{ tall = {tall} }};", *body]) if folded else body

    def _across(self) -> list[str]:
        """The loops along `x`: in vectors, and in plain code."""
        nest, width = self._nest, self._size(self._nest.width)
        if nest.vectors is None:
            return self._loop("0", width, None)
        whole = f"PX_ROUNDED_{'UP' if nest.spills else 'DOWN'}({width}, V32)"
        lines = ["#if PX_VECTOR", *self._loop("0", whole, nest.vectors)]
        if nest.spills:
            return [*lines, "#else", *self._loop("0", width, None), "#endif"]
        return [*lines, "#endif", *self._loop(f"PX_IN_VECTORS({width})", width, None)]

    def _loop(self, start: str, end: str, vectors: NestVectors | None) -> list[str]:
        nest, folded, lanes = self._nest, self._nest.accumulation, "V32" if vectors else "1"
        if folded is None and not vectors and start == "0" and nest.width.hi <= _SHORT:
            return c.braced(f"PX_EVERY(x, {end})", self._result(None, ""))
        if folded is None:
            return c.braced(f"PX_STEPS(x, {start}, {end}, {lanes})", self._result(vectors, ""))
        step = ""
        if nest.tile and not isinstance(nest.tile.extent, Const):
            step = f" * ({self._size(nest.tile.extent)} >= tall)"
        place = [_counter("x", f"PX_TILE_X(left, j, wide, {lanes}, {end})")]
        place += [_counter("t", f"first + i{step}")] * bool(nest.tile)
        tile, in_turn = (f"{macro}(i, tall, j, wide)" for macro in _TILE_LOOPS)
        kind = f"v{vectors.totals[0].dtype}" if vectors else c.value_type(folded.total.dtype)
        parts = len(vectors.totals) if vectors else 1
        shape = f"[tall][wide]{f'[{parts}]' * (parts > 1)}"
        first = self._update(folded, vectors.start if vectors else [folded.start], vectors)
        turn = self._update(folded, vectors.step if vectors else [folded.step], vectors)
        turns = c.braced(tile, [*place, *turn])
        for index, extent in reversed(folded.loops):
            turns = c.braced(f"PX_COUNT_TO({index.name}, {self._size(extent)})", turns)
        body = [f"{kind} totals{shape};", *c.braced(tile, [*place, *first]), *turns]
        if (
            vectors
            and sum(isinstance(e, Pointwise) for e in walk([nest.value], is_fixed)) <= _SHORT
        ):
            body += c.braced(tile, [*place, *self._result(vectors, "totals")])
        else:  # an array that a loop goes through can't lie in registers
            pairs = zip(_totals("kept", vectors), _totals("totals", vectors), strict=True)
            body += [f"{kind} kept{shape};", *c.braced(tile, (f"{a} = {b};" for a, b in pairs))]
            body += c.braced(in_turn, [*place, *self._result(vectors, "kept")])
        wide = f"PX_TILE_WIDTH({end}, {lanes})" if isinstance(nest.width, Const) else "2"
        wide = "1" if parts > 1 else wide
        head = f"PX_STEPS(left, {start}, {end}, wide{' * V32' * bool(vectors)})"
        return c.braced("", [f"enum {{ wide = {wide} }};", *c.braced(head, body)])

    def _printer(self, roots: Sequence[Expr], totals: str) -> Printer:
        printer, nodes = _Printer(lambda store: store.name, nests=True), walk(roots)
        for size, name in self._sizes.items():
            printer.name(size, name)
        for index in (expr for expr in nodes if isinstance(expr, Index)):
            printer.name(index, f"x / {PANEL}" if index is PANEL_NUMBER else index.name, s64)
        if self._nest.accumulation:
            printer.name(self._nest.accumulation.total, f"{totals}[i][j]")
        printer.declare(expr for expr in nodes if isinstance(expr, Pointer))
        return printer

    def _registers(
        self, roots: Sequence[Expr], vectors: NestVectors, totals: str
    ) -> tuple[list[str], Mapping[Expr, str]]:
        """The statements that compute some registers, and then the text of each."""
        scalars = self._printer(roots, totals)
        known = dict(zip(vectors.totals, _totals(totals, vectors), strict=False))
        printer = VectorPrinter(scalars, "V32").inner(known)
        lines = printer.print(roots)
        return [*scalars.lines, *lines], printer.texts

    def _update(
        self, folded: Accumulation, roots: Sequence[Expr], vectors: NestVectors | None
    ) -> list[str]:
        if vectors:
            lines, texts = self._registers(roots, vectors, "totals")
        else:
            printer = self._printer(roots, "totals")
            lines, texts = printer.lines, {roots[0]: printer.as_type(roots[0], folded.total.dtype)}
        pairs = zip(_totals("totals", vectors), roots, strict=True)
        return [*lines, *(f"{name} = {texts[root]};" for name, root in pairs)]

    def _result(self, vectors: NestVectors | None, totals: str) -> list[str]:
        if vectors:
            return self._registers(vectors.stores, vectors, totals)[0]
        target, value = self._nest.target, self._nest.value
        printer = self._printer([target, value], totals)
        stored = printer.as_type(value, target.dtype)
        return [*printer.lines, f"{printer.operand(target)}[x] = {stored};"]


def _totals(array: str, vectors: NestVectors | None) -> list[str]:
    parts = len(vectors.totals) if vectors else 1
    return [f"{array}[i][j]{f'[{n}]' * (parts > 1)}" for n in range(parts)]
