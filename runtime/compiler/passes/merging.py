"""Joins the loops of stages that work on the same row, so that they share loads and skip rings."""

from __future__ import annotations

import itertools

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import Index, RowAddress, RowLoad, is_fixed, is_setting
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Expr, walk

_MOST_OPERATIONS = 160


def merge_loops(plan: Plan, target: Target) -> Plan:
    return plan.map_stages(lambda stages: _without_unread_rings(_merged(stages, target)))


def _merged(stages: list[Stage], target: Target) -> list[Stage]:
    """Each stage joins the nearest earlier one that it can, short of passing one that it reads."""
    merged: list[Stage] = []
    for stage in stages:
        needed = _read_by(stage)
        for earlier in reversed(merged):
            if _join(earlier, stage, target):
                break
            if not needed.isdisjoint(earlier.targets):
                merged.append(stage)
                break
        else:
            merged.append(stage)
    return merged


def _without_unread_rings(stages: list[Stage]) -> list[Stage]:
    read = {storage for stage in stages for storage in _read_by(stage)}
    for stage in stages:
        stage.targets = [t for t in stage.targets if isinstance(t, Buffer) or t in read]
        stage.loops = tuple(
            loop._replace(writes=tuple(w for w in loop.writes if w.row.storage in stage.targets))
            for loop in stage.loops
        )
    return [stage for stage in stages if stage.targets]


def _read_by(stage: Stage) -> set[Storage]:
    return {row.storage for row in stage.rows_read}


def _vectors(nodes: list[Expr]) -> set[Expr]:
    """What a loop's vector loads bring in: a strided one brings the elements between too."""
    loads = (e for e in nodes if isinstance(e, RowLoad) and not is_fixed(e))
    return {load.row if load.step > 1 else load for load in loads}


def _widest_element(loop: RowLoop) -> int:
    written = [write.row for write in loop.writes if not write.fold]
    read = [expr for expr in loop.nodes if isinstance(expr, RowAddress)]
    return max([1, *(row.dtype.size for row in written + read)])


def _join(first: Stage, second: Stage, target: Target) -> bool:
    """Move the second stage's work into the first one's loop, if that is right and saves work."""
    if len({(s.height, s.rate, s.lead, s.behind) for s in (first, second)}) > 1:
        return False
    tiles = first.rows_per_source_row > 1 or second.rows_per_source_row > 1
    if tiles or min(len(first.loops), len(second.loops)) != 1:
        return False
    loops = []
    for a, b in itertools.product(first.loops, second.loops):
        if (loop := _joined(a, b, first.targets, target)) is None:
            return False
        loops.append(loop if len(second.loops) == 1 else loop._replace(condition=b.condition))
    first.loops = tuple(loops)
    first.targets = first.targets + second.targets
    first.nodes = tuple(dict.fromkeys(first.nodes + second.nodes))
    return True


def _joined(a: RowLoop, b: RowLoop, stored: list[Storage], target: Target) -> RowLoop | None:
    """One loop for two, the first of which writes into `stored`."""
    if a.length is not b.length or a.folds != b.folds:
        return None
    written = {(write.row, write.step, write.offset): write.value for write in a.writes}

    def forwarded(expr: Expr) -> Expr:
        if not isinstance(expr, RowLoad) or not isinstance(expr.index, Index) or is_fixed(expr):
            return expr
        return written.get((expr.row, expr.step, expr.offset), expr)

    moved = b.rewritten(forwarded)
    reads = (e for e in walk(moved.values, is_setting) if isinstance(e, RowAddress))
    if any(row.storage in stored for row in reads):
        return None
    ours, theirs = a.nodes, moved.nodes
    both = {*ours, *theirs}
    shares = moved != b or not _vectors(ours).isdisjoint(_vectors(theirs))
    rows = {e for e in both if isinstance(e, RowAddress)} | {w.row for w in a.writes + b.writes}
    if not shares or len(rows) > target.address_registers or len(both) > _MOST_OPERATIONS:
        return None
    if _widest_element(a) != _widest_element(b):
        return None
    return a._replace(writes=a.writes + moved.writes)
