"""Turns each stage's expression into loops along a row: one scalar expression for each element."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from pixloom.runtime.compiler.passes.operations import Fetch, RunningSum, Transpose
from pixloom.runtime.compiler.passes.scheduling import Schedule, ScheduledCall, ScheduledStage
from pixloom.runtime.compiler.passes.tasks import Read, Task, is_row_primitive, sampling_of
from pixloom.runtime.compiler.plan.nests import TensorRoutine
from pixloom.runtime.compiler.plan.phases import CallPhase, Group, Plan, TensorPhase
from pixloom.runtime.compiler.plan.rows import (
    BAND,
    FIRST_STEP,
    Bounds,
    RowAddress,
    RowLoad,
    column_index,
    row_index,
    row_of,
)
from pixloom.runtime.compiler.plan.stages import (
    TRANSPOSED_ROWS,
    Primitive,
    PrimitiveOp,
    RowLoop,
    Stage,
    Transposition,
    Write,
)
from pixloom.runtime.compiler.plan.storage import Ring, Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, Fill, Stack
from pixloom.runtime.ir.images import (
    Channel,
    Coord,
    Copy,
    Histogram,
    Pack,
    Planes,
    Reduce,
    Sample,
    Sampling,
    Tile,
    Unpack,
)
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise

_ALWAYS = ar.every([])


def lower(schedule: Schedule, target: Target) -> Plan:
    return Plan([_call(p) if isinstance(p, ScheduledCall) else _group(p) for p in schedule.phases])


def _group(scheduled: list[ScheduledStage]) -> Group:
    stages = [_stage(entry) for entry in scheduled]
    sizes = list(dict.fromkeys((stage.height, stage.rate) for stage in stages))
    common = reduce(ar.minimum, (ar.floordiv(*size) for size in sizes))
    every = reduce(ar.maximum, (ar.ceil_div(*size) for size in sizes))
    nodes = tuple(dict.fromkeys(node for stage in stages for node in stage.nodes))
    return Group(nodes[-1] if nodes else stages[-1].name, nodes, stages, common, every)


def _call(scheduled: ScheduledCall) -> CallPhase:
    call = scheduled.call
    if isinstance(call.routine, TensorRoutine):
        return TensorPhase(scheduled.name, (scheduled.name,), call.routine, scheduled.arrays, [])
    scalariser = _Scalariser(scheduled.sources, ar.ONE, ar.ONE, scheduled.task.body)
    scalars = [scalariser[arg][0] for arg in call.scalars]
    return CallPhase(scheduled.name, (scheduled.name,), call.routine, scheduled.arrays, scalars)


def _stage(scheduled: ScheduledStage) -> Stage:
    stage, work = scheduled.stage, scheduled.work
    if isinstance(work, Task) and is_row_primitive(work.expr):
        return replace(stage, primitive=_primitive(work.expr, scheduled))
    if isinstance(work, Task) and isinstance(work.expr, RunningSum):
        return replace(stage, loops=_running_loops(work.expr, work.body[:-1], scheduled))
    return replace(stage, loops=_loops(scheduled))


def _primitive(expr: Expr, scheduled: ScheduledStage) -> Primitive | Transposition:
    (target,), y, source = scheduled.stage.targets, row_index(scheduled.stage.height), expr.args[0]
    row = row_of(scheduled.sources[Read(source, sampling_of(expr))], y)
    result = row_of(target, BAND if isinstance(expr, Histogram) else y)
    if isinstance(expr, Transpose):
        first = ar.mul(y, TRANSPOSED_ROWS)
        return Transposition(row, result, first, source.size, source.channels, expr.mirrored)
    if isinstance(expr, Unpack):
        return Primitive(PrimitiveOp.UNPACK, row, result, expr.size.width, 1)
    op = PrimitiveOp.PACK if isinstance(expr, Pack) else PrimitiveOp.HISTOGRAM
    return Primitive(op, row, result, source.size.width, source.channels)


def _loops(scheduled: ScheduledStage) -> tuple[RowLoop, ...]:
    stage, work = scheduled.stage, scheduled.work
    (target,), y, rows = stage.targets, row_index(stage.height), stage.rows_per_source_row
    expr, body = (work.expr, work.body) if isinstance(work, Task) else (work, [])
    computed = expr if body else None  # a stage with no body copies its expression
    width = (expr.args[0] if isinstance(computed, Tile | Planes | Reduce) else expr).size.width
    lanes = _Scalariser(scheduled.sources, column_index(width), ar.floordiv(y, rows), body)[expr]
    if isinstance(computed, Reduce):
        row = row_of(target, y)
        totals = tuple(Write(row, 0, c, lane, computed.fold) for c, lane in enumerate(lanes))
        return (RowLoop(_ALWAYS, width, totals),)
    if isinstance(computed, Planes):
        planes = (row_of(target, ar.add(ar.mul(stage.height, c), y), c) for c in range(len(lanes)))
        writes = tuple(Write(row, 1, 0, lane) for row, lane in zip(planes, lanes, strict=True))
        return (RowLoop(_ALWAYS, width, writes),)
    loops, n = [], len(lanes) // rows
    for j in range(rows):  # a tile has a loop for each of its rows
        cells = enumerate(lanes[j * n : (j + 1) * n])
        writes = tuple(Write(row_of(target, y), n, i, lane) for i, lane in cells)
        loops.append(RowLoop(ar.eq(ar.mod(y, rows), j), width, writes))
    return tuple(loops)


def _running_loops(
    total: RunningSum, body: list[Expr], scheduled: ScheduledStage
) -> tuple[RowLoop, ...]:
    """A band starts as if its first row were the image's top, and in time for that not to show."""
    stage, n, width = scheduled.stage, total.channels, total.size.width
    (ring,), x, y = stage.targets, column_index(width), row_index(stage.height)
    assert isinstance(ring, Ring)
    top = ar.clamp(ar.sub(ar.mul(FIRST_STEP, stage.rate), stage.behind), 0, y)
    entering, leaving = (
        _Scalariser(scheduled.sources, x, row, body)[total.source]
        for row in (y, ar.maximum(ar.sub(y, total.rows), top))
    )
    above = row_of(ring, ar.add(y, ring.rows - 1), -1)
    before = (RowLoad.make(above, x, Bounds.of(total), n, c) for c in range(n))
    moved = map(ar.add, before, map(ar.sub, entering, leaving))

    def loop(condition: Expr, values: list[Expr]) -> RowLoop:
        writes = (Write(row_of(ring, y), n, c, value) for c, value in enumerate(values))
        return RowLoop(condition, width, tuple(writes))

    return (
        loop(ar.gt(y, top), [ar.wrap(lane, total.dtype) for lane in moved]),
        loop(_ALWAYS, [ar.mul(lane, total.rows) for lane in entering]),
    )


def _sampled_row(storage: Storage, y: Expr, sampling: Sampling) -> RowAddress:
    """The row that a read takes, with the border's rule applied above and below the image."""
    at, last = ar.add(ar.mul(y, sampling.sy), sampling.dy), ar.sub(storage.grid.height, 1)
    past_end = sampling.dy + sampling.beyond[1] > 0
    if sampling.dy >= 0 and not past_end:
        return row_of(storage, at, sampling.dy)
    if sampling.border.mode == "mirror":
        period = ar.mul(last, 2)
        folded = ar.mod(Pointwise.make(Op.ABS, at), ar.maximum(period, 1))
        at = ar.maximum(ar.minimum(folded, ar.sub(period, folded)), 0)
        return row_of(storage, at, sampling.dy)
    nearest = ar.maximum(ar.minimum(at, last) if past_end else at, 0)
    if sampling.border.mode == "replicate":
        return row_of(storage, nearest, sampling.dy)
    assert isinstance(storage, Ring)
    slot = ar.select(ar.eq(at, nearest), ar.mod(nearest, storage.rows), storage.rows)
    return RowAddress.make(storage, slot, sampling.dy)


class _Scalariser:
    """Gives an expression's channels, each as a scalar expression at (`x`, `y`).

    What `body` lists is computed, and anything else is loaded from `sources`.
    """

    def __init__(self, sources: Mapping[Read, Storage], x: Expr, y: Expr, body: list[Expr]) -> None:
        self.sources, self.x, self.y = sources, x, y
        self._lanes: dict[Expr, list[Expr]] = {}
        for expr in body:
            self._lanes[expr] = self._lower(expr)

    def __getitem__(self, expr: Expr) -> list[Expr]:
        return self._lanes[expr] if expr in self._lanes else self._read(expr, Sampling(), expr)

    def _spread(self, expr: Expr, channels: int) -> list[Expr]:
        return self[expr] * (channels // expr.channels)

    def _read(self, source: Expr, sampling: Sampling, reader: Expr) -> list[Expr]:
        row = _sampled_row(self.sources[Read(source, sampling)], self.y, sampling)
        bounds, n = Bounds.of(reader if sampling.border.outside else source), source.channels
        step, offset = sampling.sx * n, sampling.dx * n
        return [RowLoad.make(row, self.x, bounds, step, offset + c) for c in range(n)]

    def _fetch(self, expr: Fetch) -> list[Expr]:
        storage, bounds = self.sources[Read(expr.source, sampling_of(expr))], Bounds.of(expr.source)
        n = 1 if expr.by_element else expr.source.channels
        xs, ys = (self._spread(index, expr.channels) for index in (expr.x, expr.y))
        return [
            RowLoad.make(row_of(storage, y), x, bounds, n, c % n)
            for c, (x, y) in enumerate(zip(xs, ys, strict=True))
        ]

    def _lower(self, expr: Expr) -> list[Expr]:
        match expr:
            case Pointwise():
                columns = zip(*(self._spread(arg, expr.channels) for arg in expr.args), strict=True)
                return [expr.with_args(operands) for operands in columns]
            case Coord():
                return [self.x if expr.axis == "x" else self.y]
            case Sample():
                return self._read(expr.source, expr.sampling, expr)
            case Fetch():
                return self._fetch(expr)
            case Channel():
                return [self[expr.source][expr.index]]
            case Stack() | Tile():
                return [lane for arg in expr.args for lane in self[arg]]
            case Fill() | Copy() | Planes() | Reduce():
                return self._spread(expr.source, max(expr.channels, expr.source.channels))
        return [expr]
