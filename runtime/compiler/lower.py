"""Turns a stage's expression into loops along a row: one scalar expression for each element."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.compiler.plan import (
    TRANSPOSED_ROWS,
    Element,
    Primitive,
    Ring,
    RowOf,
    Store,
    Variant,
    Write,
)
from pixloom.runtime.compiler.prepare import ELEMENTS
from pixloom.runtime.compiler.schedule import Placed
from pixloom.runtime.compiler.specialise import specialise
from pixloom.runtime.compiler.tasks import Read, Task, is_row_primitive, sampling_of
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make
from pixloom.runtime.ir.dtypes import s32
from pixloom.runtime.ir.expr import Expr, Sampling, Symbol
from pixloom.runtime.ir.semantics import POINT

BAND = make("index", (), Symbol("band", s32, 0, ar.MAX_BANDS - 1))


def row_index(height: Expr) -> Expr:
    return make("index", (), Symbol("y", s32, 0, height.hi - 1))


def row_of(store: Store, y: Expr, dy: int = 0) -> Expr:
    """The address of row `y`, which is inside the image."""
    slot = ar.binary("mod", y, store.rows) if isinstance(store, Ring) else y
    return make("row", (slot,), RowOf(store, dy))


def _sampled_row(store: Store, y: Expr, sampling: Sampling) -> Expr:
    at, last = ar.add(ar.mul(y, sampling.sy), sampling.dy), ar.sub(store.grid.height, 1)
    past_end = sampling.dy + sampling.beyond[1] > 0
    if sampling.dy >= 0 and not past_end:
        return row_of(store, at, sampling.dy)
    if sampling.border.mode == "mirror":
        folded = ar.binary("mod", make("abs", (at,)), ar.binary("max", ar.mul(last, 2), 1))
        at = ar.binary("max", ar.binary("min", folded, ar.sub(ar.mul(last, 2), folded)), 0)
        return row_of(store, at, sampling.dy)
    nearest = ar.binary("max", ar.binary("min", at, last) if past_end else at, 0)
    if sampling.border.mode == "replicate":
        return row_of(store, nearest, sampling.dy)
    assert isinstance(store, Ring)
    slot = ar.select(
        ar.binary("eq", at, nearest), ar.binary("mod", nearest, store.rows), store.rows
    )
    return make("row", (slot,), RowOf(store, sampling.dy))


class Scalariser:
    """Gives an expression's channels, each as a scalar expression at (`x`, `y`)."""

    def __init__(self, stores: Mapping[Read, Store], x: Expr, y: Expr) -> None:
        self.stores, self.x, self.y = stores, x, y
        self._lanes: dict[Expr, list[Expr]] = {}

    def run(self, body: list[Expr]) -> None:
        for expr in body:
            self._lanes[expr] = self._lower(expr)

    def __getitem__(self, expr: Expr) -> list[Expr]:
        return self._lanes[expr] if expr in self._lanes else self._read(expr, Sampling(), expr)

    def _spread(self, expr: Expr, channels: int) -> list[Expr]:
        return self[expr] * (channels // expr.channels)

    def _read(self, source: Expr, sampling: Sampling, like: Expr) -> list[Expr]:
        row = _sampled_row(self.stores[Read(source, sampling)], self.y, sampling)
        like, n = like if sampling.border.outside else source, source.channels
        elements = (Element(like, sampling.sx * n, sampling.dx * n + c) for c in range(n))
        return [make("load", (row, self.x), element) for element in elements]

    def _fetch(self, expr: Expr) -> list[Expr]:
        source, xs, ys = expr.args
        store = self.stores[Read(source, sampling_of(expr))]
        n = 1 if expr.attr == ELEMENTS else source.channels
        places = zip(self._spread(xs, expr.channels), self._spread(ys, expr.channels), strict=True)
        return [
            make("load", (row_of(store, y), x), Element(source, n, c % n))
            for c, (x, y) in enumerate(places)
        ]

    def _lower(self, expr: Expr) -> list[Expr]:
        args = expr.args
        if expr.op in POINT:
            columns = zip(*(self._spread(arg, expr.channels) for arg in args), strict=True)
            return [make(expr.op, operands, expr.attr) for operands in columns]
        match expr.op:
            case "coord":
                return [self.x if expr.attr == "x" else self.y]
            case "sample":
                return self._read(args[0], expr.attr, expr)
            case "fetch":
                return self._fetch(expr)
            case "channel":
                return [self[args[0]][expr.attr]]
            case "stack" | "tile":
                return [lane for arg in args for lane in self[arg]]
            case "fill" | "copy" | "planes" | "reduce":
                return self._spread(args[0], max(expr.channels, args[0].channels))
        return [expr]


def lower(placed: Placed) -> None:
    """Give a scheduled stage its variants, or its primitive."""
    stage, work = placed.stage, placed.work
    (target,) = stage.targets
    expr = work.expr if isinstance(work, Task) else work
    op = expr.op if isinstance(work, Task) else "copy"
    y = row_index(stage.height)
    over = expr.args[0] if op in ("tile", "planes", "reduce", "histogram", "pack") else expr
    width = over.size.width
    if op == "transpose":
        first = row_of(placed.stores[Read(expr.args[0], None)], y)
        start = ar.mul(y, TRANSPOSED_ROWS)
        stage.primitive = Primitive(
            "transpose", first, row_of(target, y), start, expr.args[0], expr.attr
        )
        return
    if isinstance(work, Task) and is_row_primitive(expr):
        source = row_of(placed.stores[Read(expr.args[0], Sampling())], y)
        result = row_of(target, BAND if op == "histogram" else y)
        kind: Any = expr.attr if op == "reduce" else op
        stage.primitive = Primitive(kind, source, result, width, expr.args[0])
        return
    x = make("index", (), Symbol("x", s32, 0, width.hi - 1))
    rows = stage.rows_per_source_row
    scalariser = Scalariser(placed.stores, x, ar.binary("floordiv", y, rows))
    scalariser.run(work.body if isinstance(work, Task) else [])
    lanes = scalariser[expr]
    if op == "reduce":
        row = row_of(target, y)
        totals = tuple(Write(row, 0, c, lane, expr.attr) for c, lane in enumerate(lanes))
        stage.variants = specialise([Variant(ar.every([]), width, totals)], x)
        return
    if op == "planes":
        planes = (row_of(target, ar.add(ar.mul(stage.height, c), y), c) for c in range(len(lanes)))
        writes = tuple(Write(row, 1, 0, lane) for row, lane in zip(planes, lanes, strict=True))
        stage.variants = specialise([Variant(ar.every([]), width, writes)], x)
        return
    variants, n = [], len(lanes) // rows
    for j in range(rows):
        cells = enumerate(lanes[j * n : (j + 1) * n])
        writes = tuple(Write(row_of(target, y), n, i, lane) for i, lane in cells)
        variants.append(Variant(ar.binary("eq", ar.binary("mod", y, rows), j), width, writes))
    stage.variants = specialise(variants, x)
