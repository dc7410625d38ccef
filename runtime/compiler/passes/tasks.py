"""Decides which expressions are stored. Each becomes a task, with the rest inlined into it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pixloom.runtime.compiler.passes.indices import is_coord, is_mirrored, unfilled
from pixloom.runtime.compiler.passes.operations import Fetch, RunningSum, Transpose
from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.plan.stages import TRANSPOSED_ROWS
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.arithmetic import ceil_div
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.ir.expr import Expr, Fill, Grid, Stack, X, Y, walk
from pixloom.runtime.ir.images import (
    Array,
    Channel,
    Copy,
    Data,
    Histogram,
    Pack,
    Planes,
    Reduce,
    Sample,
    Sampling,
    Tile,
    Unpack,
)
from pixloom.runtime.ir.points import Pointwise

_IN_MEMORY = (Array, Data, Result)
_WHOLE = (Reduce, Histogram, Planes, Transpose)
"""These can be read only when they are complete."""
_OWN_LOOP = (*_WHOLE, Tile, Copy, Pack, Unpack, RunningSum)
_FREE = (Fill, Channel, Stack)

_CHEAP = 3
"""An expression of at most this many operations is computed again by each stage that needs it."""
_SMALL = 16
"""Up to this many, computing an expression again costs no more than storing its image."""
_LARGE = 120
"""A stage of this many operations takes in no further node, so that compiles stay linear."""


def is_row_primitive(expr: Expr) -> bool:
    """Whether the base header has its loop, which takes its operand from memory."""
    return isinstance(expr, Histogram | Pack | Unpack | Transpose)


class Read(NamedTuple):
    source: Expr
    sampling: Sampling | None
    """None if any row may be read."""


@dataclass(eq=False)
class Task:
    """A stored expression or a call. `body` is what it computes itself, operands first."""

    expr: Expr
    body: list[Expr]
    reads: list[Read]
    readers: list[tuple[Task, Sampling | None]] = field(default_factory=list)

    @property
    def is_call(self) -> bool:
        return isinstance(self.expr, Call)

    @property
    def grid(self) -> Grid:
        """The pixels that it goes over."""
        if isinstance(self.expr, Transpose):  # each of its steps makes a block of rows
            return Grid(ceil_div(self.expr.size.height, TRANSPOSED_ROWS), self.expr.size.width)
        return self.expr.source.size if isinstance(self.expr, _WHOLE) else self.expr.size

    @property
    def rows_per_source_row(self) -> int:
        return self.expr.down if isinstance(self.expr, Tile) else 1


@dataclass(frozen=True)
class TaskGraph:
    program: ImageProgram
    phases: list[dict[Task, int]]
    """The tasks in running order. Those of a phase run in step, each making so many rows a step."""

    @property
    def tasks(self) -> list[Task]:
        return [task for phase in self.phases for task in phase]


def find_tasks(program: ImageProgram, target: Target) -> TaskGraph:
    """The tasks that compute the program, each in a phase of its own."""
    order = walk(program.roots)
    stored = _required(order, program.roots)
    stored |= _mirrored_pixels(order)
    _add_worthwhile(order, stored, program.node_results())
    tasks = {e: _task(e, stored) for e in order if e in stored and not isinstance(e, _IN_MEMORY)}
    for task in tasks.values():
        for source, sampling in task.reads:
            if producer := tasks.get(source.call if isinstance(source, Result) else source):
                by_row = not isinstance(source, (*_WHOLE, Result))
                producer.readers.append((task, sampling if by_row else None))
    return TaskGraph(program, [{task: task.rows_per_source_row} for task in tasks.values()])


def _required(order: list[Expr], roots: list[Expr]) -> set[Expr]:
    stored = set(roots)
    for expr in order:
        if isinstance(expr, (*_IN_MEMORY, *_OWN_LOOP)):
            stored.add(expr)
        if isinstance(expr, Sample | Fetch) or is_row_primitive(expr):
            stored.add(expr.args[0])
        elif isinstance(expr, Call):
            stored.update([expr, *expr.arrays])
    return stored


def _add_worthwhile(order: list[Expr], stored: set[Expr], node_results: Collection[Expr]) -> None:
    """Also store what several stages would repeat, and cut stages that grow too large."""
    per_pixel = [e for e in order if e.varies & (X | Y) == X | Y and e.grid]
    cost: dict[Expr, int] = {}

    def update_cost(expr: Expr) -> int:
        inlined = sum(1 if arg in stored else cost.get(arg, 0) for arg in expr.args)
        cost[expr] = min((not isinstance(expr, _FREE)) + inlined, _LARGE)
        return cost[expr]

    for expr in per_pixel:
        update_cost(expr)
    required = set(stored)
    flat = _element_gathers(per_pixel, stored, node_results)
    flat |= _before_single_channels(per_pixel, stored, node_results)
    # A look-up wants whole vectors of bytes, which would make a large loop four times as large.
    indices = (e.x for e in per_pixel if isinstance(e, Fetch) and e.dtype is u8 is e.x.dtype)
    flat.update(index for index in indices if cost.get(index, 0) >= _LARGE)
    users: dict[Expr, set[Expr]] = {}
    size: Counter[Expr] = Counter()
    for expr in reversed(per_pixel):
        stages = users.pop(expr, set())
        too_large = expr in node_results and any(size[stage] > _LARGE for stage in stages)
        # Reductions over the same row are merged into one loop later.
        merges = cost[expr] <= _SMALL and all(isinstance(stage, Reduce) for stage in stages)
        repeated = len(stages) > 1 and not merges
        if cost[expr] > _CHEAP and (repeated or too_large or expr in flat):
            stored.add(expr)
        if expr in stored:
            stages = {expr}
        size.update(stages)
        for arg in expr.args:
            if arg not in stored:
                users.setdefault(arg, set()).update(stages)
    for expr in per_pixel:  # with its operand stored too, one may have become cheap after all
        if update_cost(expr) < _CHEAP and expr not in required:
            stored.discard(expr)


def _element_gathers(
    order: list[Expr], stored: set[Expr], node_results: Collection[Expr]
) -> set[Expr]:
    """The results of nodes that gather elements.

    Their loop treats a row as one long channel, which a reader of single channels would prevent.
    """
    gathering: set[Expr] = set()
    for expr in order:
        inlined = (arg for arg in expr.args if arg not in stored and arg not in node_results)
        if (isinstance(expr, Fetch) and expr.by_element) or not gathering.isdisjoint(inlined):
            gathering.add(expr)
    return gathering.intersection(node_results)


def _before_single_channels(
    order: list[Expr], stored: set[Expr], node_results: Collection[Expr]
) -> set[Expr]:
    """The results that treat all channels of several loads alike, for a reader that doesn't.

    Inlined, each of those loads would have its channels taken apart. Stored, only one has.
    """
    loads: dict[Expr, set[Expr]] = {}
    results: dict[Expr, set[Expr]] = {}
    found: set[Expr] = set()
    for expr in order:
        varying = [arg for arg in expr.args if arg.varies & X or isinstance(arg, Stack)]
        alike = isinstance(expr, Pointwise | Fill) and all(arg in loads for arg in varying)
        below = set[Expr]().union(*(results.get(arg, ()) for arg in varying))
        if not alike:
            found |= below
        if expr.channels > 1 and (expr in stored or isinstance(expr, Sample)):
            loads[expr] = {expr}
        elif expr.channels > 1 and alike:
            loads[expr] = set[Expr]().union(*(loads[arg] for arg in varying))
            results[expr] = {expr} if expr in node_results and len(loads[expr]) > 1 else below
    return found


def _mirrored_pixels(order: list[Expr]) -> set[Expr]:
    """Pixels that are read backwards, and then treated alike in all their channels.

    One shuffle moves whole pixels, and the loop after that needn't take them apart.
    """
    operands = (arg for expr in order if isinstance(expr, Pointwise) for arg in expr.args)
    fetches = (e for e in map(unfilled, operands) if isinstance(e, Fetch) and e.channels > 1)
    return {e for e in fetches if is_mirrored(e.x, "x", e.source.size.width) and not e.y.varies & X}


def _task(root: Expr, stored: set[Expr]) -> Task:
    def is_leaf(expr: Expr) -> bool:
        return expr in stored and expr is not root

    body = [expr for expr in walk([root], is_leaf) if not is_leaf(expr)]
    reads = [
        Read(arg, sampling_of(expr) if position == 0 or isinstance(expr, Call) else Sampling())
        for expr in body
        for position, arg in enumerate(expr.args)
        if is_leaf(arg)
    ]
    return Task(root, body, list(dict.fromkeys(reads)))


def sampling_of(reader: Expr) -> Sampling | None:
    """How an expression reads its first operand."""
    if isinstance(reader, Sample):
        return reader.sampling
    if isinstance(reader, Fetch) and not is_coord(reader.y, "y", reader.source.size.height):
        return None
    return None if isinstance(reader, Call | Transpose) else Sampling()
