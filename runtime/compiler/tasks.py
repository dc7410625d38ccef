"""Decides which expressions are stored. Each becomes a task, with the rest inlined into it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pixloom.runtime.compiler.plan import TRANSPOSED_ROWS
from pixloom.runtime.compiler.prepare import ELEMENTS, is_coord
from pixloom.runtime.ir.arithmetic import ceil_div
from pixloom.runtime.ir.expr import Expr, Grid, Sampling, X, Y, walk

SOURCES = frozenset({"array", "data", "result"})
"""These are in memory already."""
WHOLE = frozenset({"reduce", "histogram", "planes", "transpose"})
"""These can be read only when they are complete."""
_OWN_LOOP = WHOLE | {"tile", "copy", "pack", "unpack"}
_FREE = frozenset({"fill", "channel", "stack"})

_CHEAP = 3
"""An expression of at most this many operations is computed again by each stage that needs it."""
_LARGE = 120
"""A stage of this many operations takes in no further node, so that compiles stay linear."""


def is_row_primitive(expr: Expr) -> bool:
    """Whether the base header has its loop, which takes its operand from memory."""
    in_lanes = expr.op == "reduce" and expr.dtype.is_float
    return in_lanes or expr.op in ("histogram", "pack", "unpack", "transpose")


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
    def grid(self) -> Grid:
        """The pixels that it goes over."""
        if self.expr.op == "transpose":  # each of its steps makes a block of rows
            return Grid(ceil_div(self.expr.size.height, TRANSPOSED_ROWS), self.expr.size.width)
        return self.expr.args[0].size if self.expr.op in WHOLE else self.expr.size

    @property
    def rows_per_source_row(self) -> int:
        return int(self.expr.attr[1]) if self.expr.op == "tile" else 1


def find_tasks(roots: list[Expr], seams: Collection[Expr]) -> list[Task]:
    """The tasks that compute the roots, each after those that it reads."""
    order = walk(roots)
    stored = _required(order, roots)
    _add_worthwhile(order, stored, seams)
    tasks = {e: _task(e, stored) for e in order if e in stored and e.op not in SOURCES}
    for task in tasks.values():
        for source, sampling in task.reads:
            if producer := tasks.get(source.args[0] if source.op == "result" else source):
                by_row = source.op not in WHOLE and source.op != "result"
                producer.readers.append((task, sampling if by_row else None))
    return list(tasks.values())


def _required(order: list[Expr], roots: list[Expr]) -> set[Expr]:
    stored = set(roots)
    for expr in order:
        if expr.op in SOURCES or expr.op in _OWN_LOOP:
            stored.add(expr)
        if expr.op in ("sample", "fetch") or is_row_primitive(expr):
            stored.add(expr.args[0])
        elif expr.op == "call":
            stored.update([expr, *expr.args[: expr.attr.arrays]])
    return stored


def _add_worthwhile(order: list[Expr], stored: set[Expr], seams: Collection[Expr]) -> None:
    """Also store what several stages would repeat, and cut stages that grow too large."""
    per_pixel = [e for e in order if e.varies & (X | Y) == X | Y and e.grid]
    cost: dict[Expr, int] = {}

    def price(expr: Expr) -> int:
        inlined = sum(1 if arg in stored else cost.get(arg, 0) for arg in expr.args)
        cost[expr] = min((expr.op not in _FREE) + inlined, _LARGE)
        return cost[expr]

    for expr in per_pixel:
        price(expr)
    required = set(stored)
    flat = _flat_gathers(per_pixel, stored, seams)
    users: dict[Expr, set[Expr]] = {}
    size: Counter[Expr] = Counter()
    for expr in reversed(per_pixel):
        stages = users.pop(expr, set())
        crowded = expr in seams and any(size[stage] > _LARGE for stage in stages)
        if cost[expr] > _CHEAP and (len(stages) > 1 or crowded or expr in flat):
            stored.add(expr)
        if expr in stored:
            stages = {expr}
        size.update(stages)
        for arg in expr.args:
            if arg not in stored:
                users.setdefault(arg, set()).update(stages)
    for expr in per_pixel:  # with its operand stored too, one may have become cheap after all
        if price(expr) < _CHEAP and expr not in required:
            stored.discard(expr)


def _flat_gathers(order: list[Expr], stored: set[Expr], seams: Collection[Expr]) -> set[Expr]:
    """The results of nodes that gather elements. Work on single channels would spoil their loop."""
    gathering: set[Expr] = set()
    for expr in order:
        inlined = (arg for arg in expr.args if arg not in stored and arg not in seams)
        if expr.attr == ELEMENTS or not gathering.isdisjoint(inlined):
            gathering.add(expr)
    return gathering.intersection(seams)


def _task(root: Expr, stored: set[Expr]) -> Task:
    def is_leaf(expr: Expr) -> bool:
        return expr in stored and expr is not root

    body = [expr for expr in walk([root], is_leaf) if not is_leaf(expr)]
    reads = []
    for expr in body:
        for position, arg in enumerate(expr.args):
            if is_leaf(arg):
                reads.append(
                    Read(
                        arg, sampling_of(expr) if position == 0 or expr.op == "call" else Sampling()
                    )
                )
    return Task(root, body, list(dict.fromkeys(reads)))


def sampling_of(reader: Expr) -> Sampling | None:
    """How an expression reads its first operand."""
    if reader.op == "sample":
        return reader.attr  # type: ignore[no-any-return]
    if reader.op == "fetch" and not is_coord(reader.args[2], "y", reader.args[0].size.height):
        return None
    return None if reader.op in ("call", "transpose") else Sampling()
