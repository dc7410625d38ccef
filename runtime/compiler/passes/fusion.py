"""Sorts tasks into phases: as few fused groups as their reads allow, with the calls between."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from fractions import Fraction

from pixloom.runtime.compiler.passes.tasks import Task, TaskGraph
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Grid

_MOST_STAGES = 192
"""Enough for a blend of two colour pyramids. A cut puts all the rings that it crosses in memory."""
_DEEPEST = 192
"""Rows of overlap between bands, past which storing a whole image costs less."""
_WIDEST_RATES = 32


class _Fusion:
    """A group as it grows upstream. A task's rate is its rows for each row of the first task."""

    def __init__(self, first: Task) -> None:
        self.rates = {first: Fraction(1)}
        self._depth = {first: Fraction(0)}
        self._grids: dict[Grid, Fraction] = {}
        if not first.is_call:
            self._grids[first.grid] = Fraction(1)

    def whole_rates(self) -> dict[Task, int]:
        """The tasks in running order, and the rows of each in one step of the group."""
        parts = (rate / task.rows_per_source_row for task, rate in self.rates.items())
        scale = math.lcm(*(part.denominator for part in parts))
        return {task: int(rate * scale) for task, rate in reversed(self.rates.items())}

    def take(self, task: Task) -> bool:
        """Add a task whose readers are all placed, if it can run in step with the group."""
        rates, depth = set(), Fraction(0)
        for reader, sampling in task.readers:
            if reader not in self.rates:
                continue
            if sampling is None:
                return False
            rate = self.rates[reader] * sampling.sy / reader.rows_per_source_row
            rates.add(rate)
            depth = max(depth, self._depth[reader] + abs(sampling.dy) / rate)
        if not rates and task.grid in self._grids:
            rates.add(self._grids[task.grid])
        if len(rates) != 1 or len(self.rates) >= _MOST_STAGES:
            return False
        (rate,) = rates
        known = [rate, *self._grids.values()]
        if max(known) > _WIDEST_RATES * min(known) or depth * max(known) > _DEEPEST:
            return False
        self.rates[task], self._depth[task] = rate, depth
        self._grids.setdefault(task.grid, rate)
        return True


def fuse(graph: TaskGraph, target: Target) -> TaskGraph:
    """A call stays a phase of one task.

    Phases are formed from the last to the first, so that each task runs as late as it can and its
    rows are used while they are still in a ring.
    """
    tasks = graph.tasks
    position = {task: index for index, task in enumerate(tasks)}
    producers: dict[Task, list[Task]] = {task: [] for task in tasks}
    for task in tasks:
        for reader, _ in task.readers:
            producers[reader].append(task)
    waiting = Counter({task: len(task.readers) for task in tasks})
    ready: list[tuple[bool, int]] = []

    def release(task: Task) -> None:
        heapq.heappush(ready, (not task.is_call, -position[task]))

    def place(task: Task) -> None:
        for producer in producers[task]:
            waiting[producer] -= 1
            if not waiting[producer]:
                release(producer)

    for task in tasks:
        if not task.readers:
            release(task)
    phases = []
    while ready:
        first = tasks[-heapq.heappop(ready)[1]]
        phases.append(fusion := _Fusion(first))
        place(first)
        refused = []
        while ready and not first.is_call:
            task = tasks[-heapq.heappop(ready)[1]]
            if not task.is_call and fusion.take(task):
                place(task)
            else:
                refused.append(task)
        for task in refused:
            release(task)
    return TaskGraph(graph.program, [fusion.whole_rates() for fusion in reversed(phases)])
