"""Lays a group out: its rings, and how far each stage runs ahead of the output."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pixloom.runtime.compiler.groups import Fusion
from pixloom.runtime.compiler.plan import Buffer, Ring, Stage, Store
from pixloom.runtime.compiler.tasks import Read, Task
from pixloom.runtime.ir.dtypes import DType, narrowest
from pixloom.runtime.ir.expr import Border, Expr, Sampling


@dataclass
class Placed:
    """A stage, what it computes (a task, or a copy of an expression) and where it reads."""

    stage: Stage
    work: Task | Expr
    stores: dict[Read, Store] = field(default_factory=dict)


def _needs_border(sampling: Sampling) -> bool:
    """Rows above and below are chosen by index, but pixels to the side must be in memory."""
    sideways = sampling.dx or sampling.beyond[0]
    upright = sampling.dy or sampling.beyond[1]
    return bool(sideways or (upright and sampling.border.mode == "constant"))


def schedule(
    fusion: Fusion,
    buffers: Mapping[Expr, Buffer],
    describe: Callable[[Task], tuple[str, tuple[str, ...]]],
) -> list[Placed]:
    """The group's stages in running order. `describe` gives a task's name and nodes."""
    rates = fusion.whole_rates()
    placed: list[Placed] = []
    made: dict[Expr, Ring] = {}
    bordered: dict[tuple[Expr, Border, int], Ring] = {}

    def attach(reader: Placed, read: Read, store: Store) -> None:
        reader.stores[read] = store
        if read.sampling:
            reader.stage.reads.append((store, read.sampling))
        if isinstance(store, Ring) and read.sampling:
            store.left = max(store.left, -read.sampling.dx)
            store.right = max(store.right, read.sampling.dx + read.sampling.beyond[0])

    def copy(expr: Expr, target: Store, rate: int) -> None:
        placed.append(Placed(Stage(target.name, (), [target], expr.size.height, rate), expr))
        attach(placed[-1], Read(expr, Sampling()), made.get(expr) or buffers[expr])

    def locate(source: Expr, sampling: Sampling | None, rate: int) -> Store:
        plain = made.get(source) or buffers[source]
        if sampling is None or not _needs_border(sampling):
            return plain
        key = (source, sampling.border, rate * sampling.sy)
        if key not in bordered:
            dtype = _holding(source, sampling.border)
            bordered[key] = Ring(plain.name, dtype, source.channels, source.size, sampling.border)
            copy(source, bordered[key], key[2])
        return bordered[key]

    for task in fusion.tasks:
        expr, rate, (name, nodes) = task.expr, rates[task], describe(task)
        inside = [sampling for reader, sampling in task.readers if reader in rates and sampling]
        target: Store
        if inside:
            # Its own ring keeps its type, which the header's loops over bytes rely on.
            borders = (s.border for s in inside if _needs_border(s))
            border = next((b for b in borders if _holding(expr, b) is expr.dtype), Border())
            target = Ring(name, expr.dtype, expr.channels, expr.size, border)
        else:
            target = buffers[expr]
        stage = Stage(name, nodes, [target], task.grid.height, rate, task.rows_per_source_row)
        entry = Placed(stage, task)
        for read in task.reads:
            attach(entry, read, locate(*read, rate // task.rows_per_source_row))
        placed.append(entry)
        if isinstance(target, Ring):
            made[expr] = bordered[expr, target.border, rate] = target
            if expr in buffers:
                copy(expr, buffers[expr], rate)
    _time([entry.stage for entry in placed])
    return placed


def _holding(expr: Expr, border: Border) -> DType:
    """An element type that holds both an expression and its border."""
    if (outside := border.outside) is None or not expr.dtype.is_integer:
        return expr.dtype
    return narrowest(min(expr.dtype.lo, outside.lo), max(expr.dtype.hi, outside.hi))


def _reach(sampling: Sampling) -> tuple[int, int]:
    """The offsets of the rows that a read may touch, once the border has mapped them inside."""
    if sampling.border.mode == "mirror":
        far = abs(sampling.dy) + 2 * sampling.beyond[1]
        return -far, far
    return min(sampling.dy, 0), max(sampling.dy, 0)


def _time(stages: list[Stage]) -> None:
    """Set each stage's lead from those of its readers, and then the rows of its ring."""
    readers: dict[Store, list[tuple[Stage, Sampling]]] = {}
    for stage in reversed(stages):
        (target,), oldest = stage.targets, []
        for reader, sampling in readers.get(target, ()):
            up, down = _reach(sampling)
            rows = (-reader.behind, reader.lead, reader.lead + reader.rate - 1)
            start, first, last = (row // reader.rows_per_source_row * sampling.sy for row in rows)
            stage.lead = max(stage.lead, last + down + 1 - stage.rate)
            stage.behind = max(stage.behind, -(start + up))
            oldest.append(first + up)
        if isinstance(target, Ring):
            target.rows = stage.lead + stage.rate - min(oldest)
        for ring, sampling in stage.reads:
            readers.setdefault(ring, []).append((stage, sampling))
