"""The compiler's passes, in order: from a job to a plan."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce

from pixloom.runtime.compiler.gathers import split_at_gathers
from pixloom.runtime.compiler.groups import Fusion, fuse
from pixloom.runtime.compiler.lower import Scalariser, lower
from pixloom.runtime.compiler.merge import merge_loops
from pixloom.runtime.compiler.plan import Buffer, Call, Group, Plan, Ring, Store
from pixloom.runtime.compiler.prepare import prepare
from pixloom.runtime.compiler.schedule import schedule
from pixloom.runtime.compiler.strides import close_gaps
from pixloom.runtime.compiler.tasks import Task, find_tasks
from pixloom.runtime.compiler.traffic import fetch_ahead
from pixloom.runtime.compiler.warps import cheapen_warps
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.job import Job
from pixloom.runtime.ir.routines import For, Routine

_STORED_AS_TYPED = frozenset({"result", "copy", "reduce", "pack", "unpack", "transpose"})


def plan(job: Job) -> Plan:
    wanted = _wanted(job)
    asked = [*(expr for expr, _ in wanted), *job.effects]
    became = prepare(asked)
    origins = _origins(job, became)
    buffers = _house(
        [(became[expr], buffer) for expr, buffer in wanted], [became[expr] for expr in asked]
    )
    roots = [*buffers, *(became[effect] for effect in job.effects)]
    seams = {became[expr] for expr in job.seams if expr in became}
    seams |= {plane for seam in seams if seam.op == "stack" for plane in seam.args}
    tasks = find_tasks(roots, seams)
    fusions = fuse(tasks)
    _add_buffers(fusions, buffers, origins, {array.attr.name for array in job.states})
    phases = [_phase(fusion, buffers, origins) for fusion in fusions]
    used = dict.fromkeys(buffer for phase in phases for buffer in phase.buffers)
    return Plan(phases, list(used), _share_memory(phases))


def _wanted(job: Job) -> list[tuple[Expr, Buffer]]:
    """What must end up in the caller's memory, and the buffers that stand for it."""
    wanted = []
    for name, (expr, kind, dims) in job.outputs.items():
        grid = ar.grid_of(dims)
        wanted.append(
            (ar.on_grid(expr, grid), Buffer(name, "output", kind.dtype, kind.channels, grid))
        )
    for array, expr in job.states.items():
        wanted.append(
            (expr, Buffer(array.attr.name, "next", array.dtype, array.channels, array.size))
        )
    return wanted


def _origins(job: Job, became: Mapping[Expr, Expr]) -> dict[Expr, str]:
    """The node of each prepared expression. What the rules made belongs to its reader's node."""
    origins: dict[Expr, str] = {}
    for old, new in became.items():
        if old in job.origins:
            for part in (new, *(new.args if new.op == "stack" != old.op else ())):
                origins.setdefault(part, job.origins[old])
    for expr in reversed(walk(became.values())):
        for arg in expr.args if expr in origins else ():
            origins.setdefault(arg, origins[expr])
    return origins


def _house(wanted: list[tuple[Expr, Buffer]], roots: list[Expr]) -> dict[Expr, Buffer]:
    """Compute straight into the caller's buffers, and copy only what lives elsewhere already."""
    buffers: dict[Expr, Buffer] = {}
    read_as_bytes = {e.args[0] for e in walk(roots) if e.op in ("transpose", "pack")}
    for expr, buffer in wanted:
        keeps_type = expr.op in _STORED_AS_TYPED or expr in read_as_bytes
        retyped = keeps_type and expr.dtype is not buffer.dtype
        if expr in buffers or expr.op in ("array", "data") or retyped:
            buffers[make("copy", (expr,), (buffer.dtype, (buffer.role, buffer.name)))] = buffer
        else:
            buffers[expr] = buffer
    return buffers


def _add_buffers(
    fusions: list[Fusion],
    buffers: dict[Expr, Buffer],
    origins: Mapping[Expr, str],
    states: set[str],
) -> None:
    """Give a buffer to everything that is read from outside the phase that computes it."""
    for fusion in fusions:
        own = {task.expr for task in fusion.tasks}
        for task in fusion.tasks:
            sources = [source for source, _ in task.reads if source not in own]
            if task.expr.op == "call":
                made = enumerate(task.expr.attr.allocations)
                sources += [make("result", (task.expr,), i) for i, a in made if not a.private]
            for expr in sources:
                if expr in buffers:
                    continue
                name = origins.get(expr) or origins.get(task.expr, "work")
                buffer = buffers[expr] = Buffer(name, "work", expr.dtype, expr.channels, expr.size)
                if expr.op == "array":
                    buffer.name = expr.attr.name
                    buffer.role = "state" if buffer.name in states else "input"
                elif expr.op == "data":
                    buffer.role, buffer.data = "constant", expr.attr
                elif expr.op == "result":
                    buffer.name += "." + expr.args[0].attr.allocations[expr.attr].name


def _phase(
    fusion: Fusion, buffers: Mapping[Expr, Buffer], origins: Mapping[Expr, str]
) -> Group | Call:
    def describe(task: Task) -> tuple[str, tuple[str, ...]]:
        own = [e for e in task.body if e.grid or e is task.expr]
        nodes = tuple(dict.fromkeys(origins[e] for e in own if e in origins))
        return nodes[-1] if nodes else buffers[task.expr].name, nodes

    if fusion.tasks[0].expr.op == "call":
        return _call(fusion.tasks[0], buffers, origins.get(fusion.tasks[0].expr, "call"))
    placed = schedule(fusion, buffers, describe)
    for entry in placed:
        lower(entry)
    stages = [entry.stage for entry in placed]
    stages = merge_loops(stages)
    for stage in stages:
        variants = (part for variant in stage.variants for part in cheapen_warps(variant))
        stage.variants = tuple(close_gaps(split_at_gathers(variant)) for variant in variants)
    fetch_ahead(stages)
    sizes = list(dict.fromkeys((stage.height, stage.rate) for stage in stages))
    common = reduce(lambda a, b: ar.binary("min", a, b), (ar.binary("floordiv", *s) for s in sizes))
    every = reduce(lambda a, b: ar.binary("max", a, b), (ar.ceil_div(*size) for size in sizes))
    nodes = tuple(dict.fromkeys(node for stage in stages for node in stage.nodes))
    return Group(nodes[-1] if nodes else stages[-1].name, nodes, stages, common, every)


def _call(task: Task, buffers: Mapping[Expr, Buffer], name: str) -> Call:
    call, routine = task.expr, task.expr.attr
    stores: list[Store] = [buffers[array] for array in call.args[: routine.arrays]]
    for index, made in enumerate(routine.allocations):
        if made.private:
            grid = Grid(call.args[made.height], call.args[made.width])
            stores.append(Ring(made.name, made.dtype, made.channels, grid))
        else:
            stores.append(buffers[make("result", (call,), index)])
    scalariser = Scalariser({read: buffers[read.source] for read in task.reads}, ar.ONE, ar.ONE)
    scalariser.run(task.body)
    scalars = [scalariser[arg][0] for arg in call.args[routine.arrays :]]
    rows = ar.ONE
    if isinstance(routine, Routine) and routine.banded:
        stop = next(s.stop for s in routine.body if isinstance(s, For) and s.banded)
        rows = stop if stop.op == "const" else call.args[routine.arrays + int(stop.attr.name)]
    return Call(name, (name,), routine, stores, scalars, rows)


def _share_memory(phases: list[Group | Call]) -> list[Expr]:
    """Put each work buffer in a slot, using again those of its size that are no longer needed."""
    last = {buffer: phase for phase in phases for buffer in phase.buffers}
    slots: list[Expr] = []
    free: dict[Expr, list[int]] = {}
    for phase in phases:
        work = [buffer for buffer in phase.buffers if buffer.role == "work"]
        for buffer in work:
            if buffer.slot is None and free.get(buffer.size):
                buffer.slot = free[buffer.size].pop()
            elif buffer.slot is None:
                buffer.slot = len(slots)
                slots.append(buffer.size)
        for buffer in work:
            if last[buffer] is phase and buffer.slot is not None:
                free.setdefault(buffer.size, []).append(buffer.slot)
    return slots
