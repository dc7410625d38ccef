"""Joins the loops of stages that work on the same row, so that they share loads and skip rings."""

from __future__ import annotations

from itertools import chain, product

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import Index, RowAddress, RowLoad, is_fixed, is_setting
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Expr, walk

_MOST_OPERATIONS = 200


def merge_loops(plan: Plan, target: Target) -> Plan:
    return plan.map_stages(lambda stages: _without_unread_rings(_merged(stages, target)))


def _merged(stages: list[Stage], target: Target) -> list[Stage]:
    """Each stage joins the nearest earlier one that it can, and what that gives tries again."""
    reads = {stage: _read_by(stage) for stage in stages}
    order = list(stages)

    def joined(stage: Stage) -> Stage | None:
        """The loops meet where the first one is, or else where the second is."""
        place, needed, can_rise = order.index(stage), set[Storage](), True
        for earlier in reversed(order[:place]):
            feeds = not reads[stage].isdisjoint(earlier.targets)
            related = feeds or not reads[stage].isdisjoint(reads[earlier])
            if related and (can_rise or needed.isdisjoint(earlier.targets)):
                others = (reads[each] for each in order if each not in (earlier, stage))
                if _in_step(earlier, stage) and _join(earlier, stage, set(chain(*others)), target):
                    order[place] = earlier
                    del order[place if can_rise else order.index(earlier)]
                    reads[earlier] = _read_by(earlier)
                    return earlier
            can_rise &= not feeds
            needed |= reads[earlier]
        return None

    for stage in stages:
        grown = joined(stage)
        while grown:
            grown = joined(grown)
    return order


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


def _in_step(first: Stage, second: Stage) -> bool:
    """Whether two stages make the same rows at the same time, one of them in a single loop."""
    if len({(s.height, s.rate, s.lead, s.behind) for s in (first, second)}) > 1:
        return False
    tiles = first.rows_per_source_row > 1 or second.rows_per_source_row > 1
    return not tiles and min(len(first.loops), len(second.loops)) == 1


def _join(first: Stage, second: Stage, read_elsewhere: set[Storage], target: Target) -> bool:
    """Move the second stage's work into the first one's loop, if that is right and saves work."""
    loops = []
    for a, b in product(first.loops, second.loops):
        loop = _joined(a, b, first.targets)
        if loop is None or _addresses(loop, read_elsewhere) > target.row_addresses:
            return False
        loops.append(loop if len(second.loops) == 1 else loop._replace(condition=b.condition))
    first.loops = tuple(loops)
    first.targets = first.targets + second.targets
    first.nodes = tuple(dict.fromkeys(first.nodes + second.nodes))
    return True


def _addresses(loop: RowLoop, read_elsewhere: set[Storage]) -> int:
    """The rows that a loop uses, once it no longer writes rings that nothing reads."""
    rows = {write.row for write in loop.writes}
    kept = {r for r in rows if isinstance(r.storage, Buffer) or r.storage in read_elsewhere}
    return len(kept) + sum(isinstance(expr, RowAddress) for expr in loop.nodes)


def _joined(a: RowLoop, b: RowLoop, stored: list[Storage]) -> RowLoop | None:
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
    if not shares or len(both) > _MOST_OPERATIONS:
        return None
    return a._replace(writes=a.writes + moved.writes)
