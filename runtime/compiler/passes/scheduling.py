"""Gives each task its storage, and says how far each stage runs ahead of its group's output."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pixloom.runtime.compiler.passes.operations import RunningSum
from pixloom.runtime.compiler.passes.tasks import Read, Task, TaskGraph
from pixloom.runtime.compiler.plan.rows import is_short
from pixloom.runtime.compiler.plan.stages import Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Ring, Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import DType, narrowest
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Array, Border, Data, Sampling


@dataclass
class ScheduledStage:
    """A stage with no loops yet. Its work is a task, or an expression to copy."""

    stage: Stage
    work: Task | Expr
    sources: dict[Read, Storage] = field(default_factory=dict)


@dataclass
class ScheduledCall:
    name: str
    call: Call
    task: Task
    arrays: list[Storage]
    """Its array arguments, and then its allocations."""
    sources: dict[Read, Storage]


@dataclass(frozen=True)
class Schedule:
    phases: list[list[ScheduledStage] | ScheduledCall]


def schedule(graph: TaskGraph, target: Target) -> Schedule:
    origins = graph.program.origins()
    buffers = _assign_buffers(graph, origins)
    phases: list[list[ScheduledStage] | ScheduledCall] = []
    for rates in graph.phases:
        first = next(iter(rates))
        if isinstance(call := first.expr, Call):
            phases.append(_call(origins.get(call, "call"), call, first, buffers))
        else:
            phases.append(_group(rates, buffers, origins))
    return Schedule(phases)


def _assign_buffers(graph: TaskGraph, origins: Mapping[Expr, str]) -> dict[Expr, Buffer]:
    """Give a buffer to everything that is read from outside the phase that computes it."""
    buffers = dict(graph.program.outputs)
    for phase in graph.phases:
        own = {task.expr for task in phase}
        for task in phase:
            stored = [source for source, _ in task.reads if source not in own]
            if isinstance(call := task.expr, Call):
                made = enumerate(call.routine.allocations)
                stored += [Result.make(call, i) for i, array in made if not array.private]
            for expr in stored:
                if expr in buffers:
                    continue
                name = origins.get(expr) or origins.get(task.expr, "work")
                buffer = buffers[expr] = Buffer(name, "work", expr.dtype, expr.channels, expr.size)
                if isinstance(expr, Array):
                    buffer.name = expr.name
                    buffer.role = "state" if expr.name in graph.program.states else "input"
                elif isinstance(expr, Data):
                    buffer.role, buffer.data = "constant", expr
                elif isinstance(expr, Result):
                    buffer.name += f".{expr.allocation.name}"
    return buffers


def _call(name: str, call: Call, task: Task, buffers: Mapping[Expr, Buffer]) -> ScheduledCall:
    arrays: list[Storage] = [buffers[array] for array in call.arrays]
    for index, made in enumerate(call.routine.allocations):
        if made.private:
            arrays.append(Ring(made.name, made.dtype, made.channels, call.grid_of(made)))
        else:
            arrays.append(buffers[Result.make(call, index)])
    return ScheduledCall(name, call, task, arrays, {r: buffers[r.source] for r in task.reads})


def _needs_border(sampling: Sampling) -> bool:
    """Rows above and below are chosen by index, but pixels to the side must be in memory."""
    sideways = sampling.dx or sampling.beyond[0]
    upright = sampling.dy or sampling.beyond[1]
    return bool(sideways or (upright and sampling.border.mode == "constant"))


def _group(
    rates: Mapping[Task, int], buffers: Mapping[Expr, Buffer], origins: Mapping[Expr, str]
) -> list[ScheduledStage]:
    """The group's stages in running order."""
    stages: list[ScheduledStage] = []
    rings: dict[Expr, Ring] = {}
    bordered: dict[tuple[Expr, Border, int], Ring] = {}

    def attach(reader: ScheduledStage, read: Read, storage: Storage) -> None:
        reader.sources[read] = storage
        if read.sampling:
            reader.stage.reads.append((storage, read.sampling))
        if isinstance(storage, Ring) and read.sampling:
            storage.left = max(storage.left, -read.sampling.dx)
            storage.right = max(storage.right, read.sampling.dx + read.sampling.beyond[0])

    def copy(expr: Expr, target: Storage, rate: int) -> None:
        stages.append(
            ScheduledStage(Stage(target.name, (), [target], expr.size.height, rate), expr)
        )
        attach(stages[-1], Read(expr, Sampling()), rings.get(expr) or buffers[expr])

    def locate(source: Expr, sampling: Sampling | None, rate: int) -> Storage:
        plain = rings.get(source) or buffers[source]
        if sampling is None or not _needs_border(sampling):
            return plain
        key = (source, sampling.border, rate * sampling.sy)
        if key not in bordered:
            dtype = _holding(source, sampling.border)
            bordered[key] = Ring(plain.name, dtype, source.channels, source.size, sampling.border)
            copy(source, bordered[key], key[2])
        return bordered[key]

    for task, rate in rates.items():
        expr = task.expr
        own = [e for e in task.body if e in origins and (e.grid or e is expr)]
        nodes = tuple(dict.fromkeys(origins[e] for e in own))
        name = nodes[-1] if nodes else buffers[expr].name
        inside = [sampling for reader, sampling in task.readers if reader in rates and sampling]
        target: Storage
        if inside or isinstance(expr, RunningSum):
            # Its own ring keeps its type, which the header's loops over bytes rely on.
            borders = (s.border for s in inside if _needs_border(s))
            border = next((b for b in borders if _holding(expr, b) is expr.dtype), Border())
            target = Ring(name, expr.dtype, expr.channels, expr.size, border)
        else:
            target = buffers[expr]
        stage = Stage(name, nodes, [target], task.grid.height, rate, task.rows_per_source_row)
        stage.running = expr.rows if isinstance(expr, RunningSum) else 0
        scheduled = ScheduledStage(stage, task)
        for read in task.reads:
            attach(scheduled, read, locate(*read, rate // task.rows_per_source_row))
        stages.append(scheduled)
        if isinstance(target, Ring):
            rings[expr] = bordered[expr, target.border, rate] = target
            if expr in buffers:
                copy(expr, buffers[expr], rate)
    _set_leads([scheduled.stage for scheduled in stages])
    return stages


def _holding(expr: Expr, border: Border) -> DType:
    """An element type that holds both an expression and its border."""
    if (outside := border.outside) is None or not expr.dtype.is_integer:
        return expr.dtype
    return narrowest(min(expr.dtype.lo, outside.lo), max(expr.dtype.hi, outside.hi))


def _reach(sampling: Sampling) -> tuple[int, int]:
    """The offsets of the rows that a read may touch, once the border has mapped them inside."""
    if sampling.border.mode == "mirror":
        return -max(-sampling.dy, sampling.dy + 2 * sampling.beyond[1]), abs(sampling.dy)
    return min(sampling.dy, 0), max(sampling.dy, 0)


def _set_leads(stages: list[Stage]) -> None:
    """Set each stage's lead from those of its readers, and then the rows of its ring."""
    readers: dict[Storage, list[tuple[Stage, Sampling]]] = {}
    for stage in reversed(stages):
        (target,), oldest = stage.targets, []
        for reader, sampling in readers.get(target, ()):
            up, down = _reach(sampling)
            rows = (-reader.behind, reader.lead, reader.lead + reader.rate - 1)
            start, first, last = (row // reader.rows_per_source_row * sampling.sy for row in rows)
            # A short row is made a step early, or its neighbours' loads would wait for its stores.
            early = stage.rate if is_short(target.grid.width) and any(sampling[:2]) else 0
            stage.lead = max(stage.lead, last + down + 1 - stage.rate + early)
            stage.behind = max(stage.behind, -(start + up))
            # The last row, which stands for those below it, is never overwritten.
            highest = up if sampling.border.mode == "mirror" else sampling.dy
            oldest.append(first + highest - reader.running)
        if isinstance(target, Ring):
            target.rows = max(stage.lead + stage.rate - min(oldest), 2 if stage.running else 1)
        stage.behind += max(stage.running - 1, 0)
        for storage, sampling in stage.reads:
            readers.setdefault(storage, []).append((stage, sampling))
