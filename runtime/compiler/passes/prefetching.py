"""Spreads a group's memory traffic over its heaviest loops.

Left alone, the first stage waits for the input's row and the last for the output's, while the
memory idles during the others. So loops prefetch parts of the next rows as they go.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from fractions import Fraction

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowAddress, is_fixed, row_index
from pixloom.runtime.compiler.plan.stages import Prefetch, Stage
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, X, Y, replaced
from pixloom.runtime.ir.points import Const
from pixloom.runtime.ir.scalars import Scalars

_MOST_LOOPS, _MOST_ROWS = 2, 6
_PARTS = 16
"""Shares of the traffic are rounded to so many parts."""


def add_prefetches(plan: Plan, target: Target) -> Plan:
    return plan.map_stages(lambda stages: _prefetching(stages, target))


def _prefetching(stages: list[Stage], target: Target) -> list[Stage]:
    if len(stages) == 1:
        return stages  # one loop uses the memory evenly, which the processor sees for itself
    rows = [(stage, row) for stage in stages for row in _new_rows(stage)]
    traffic = ar.term(0)
    for buffer in dict.fromkeys(row.storage for _, row in rows):
        pixels = ar.minimum(ar.mul(*buffer.grid), target.shared_cache_bytes)
        traffic = ar.add(traffic, ar.mul(pixels, buffer.channels * buffer.dtype.size))
    # Nothing waits for a store, so asking for its row pays only if that comes from main memory.
    reads, writes = (ar.ge(traffic, n) for n in (target.cache_bytes, target.shared_cache_bytes))
    large = {row: writes if row.storage in stage.targets else reads for stage, row in rows}
    for rate in dict.fromkeys(stage.rate for stage, _ in rows):
        able = [stage for stage in stages if stage.rate == rate and _can_prefetch(stage)]
        heaviest = sorted(able, key=lambda stage: -_cost(stage))[:_MOST_LOOPS]
        _share([(s, row) for s, row in rows if s.rate == rate][:_MOST_ROWS], heaviest, large)
    return stages


def _can_prefetch(stage: Stage) -> bool:
    return bool(stage.loops) and not any(loop.folds for loop in stage.loops)


def _typical(size: Expr) -> int:
    """A size when every size that it is made of is that of a common image."""
    return max(int(Scalars(defaultdict(lambda: 1024))(size)), 1)


def _cost(stage: Stage) -> int:
    work = sum(expr.dtype.size for expr in stage.loops[0].nodes if not is_fixed(expr))
    return (work + 1) * _typical(stage.loops[0].length)


def _new_rows(stage: Stage) -> list[RowAddress]:
    """The rows of buffers that a stage uses, and didn't use for the row before."""
    written = [write.row for loop in stage.loops if not loop.folds for write in loop.writes]
    written += [stage.primitive.target] if stage.primitive else []
    rows = [
        row
        for row in dict.fromkeys(stage.rows_read + written)
        if isinstance(row.storage, Buffer)
        and row.varies & (X | Y) == Y
        and not isinstance(row.storage.grid.height, Const)
    ]
    steps = {storage: sampling.sy for storage, sampling in stage.reads}
    lowest = {row.storage: row.dy for row in sorted(rows, key=lambda row: row.dy)}
    new = (r for r in rows if r.dy > lowest[r.storage] - steps.get(r.storage, stage.rate + 8))
    return list({(row.storage, row.slot): row for row in new}.values())


def _spans(weights: list[int]) -> list[tuple[int, int]]:
    """Divide the range from 0 to `_PARTS` in proportion to the weights."""
    ends = [round(total * _PARTS / sum(weights)) for total in itertools.accumulate(weights)]
    return list(itertools.pairwise([0, *ends]))


def _share(
    rows: list[tuple[Stage, RowAddress]], stages: list[Stage], large: dict[RowAddress, Expr]
) -> None:
    """Share the rows' bytes among the stages, in proportion to the stages' cost."""
    buffers = [row.storage for _, row in rows]
    sizes = [ar.mul(buffer.grid.width, buffer.channels * buffer.dtype.size) for buffer in buffers]
    row_spans, stage_spans = _spans(list(map(_typical, sizes))), _spans(list(map(_cost, stages)))
    for (user, row), size, (start, stop) in zip(rows, sizes, row_spans, strict=True):
        for stage, (first, last) in zip(stages, stage_spans, strict=True):
            overlap = (max(first, start) - start, min(last, stop) - start)
            if overlap[0] >= overlap[1]:
                continue
            shares = (Fraction(n, stop - start) for n in overlap)
            begin, end = (ar.floordiv(ar.mul(size, s.numerator), s.denominator) for s in shares)
            y = ar.add(row_index(stage.height), user.lead - stage.lead + stage.rate)
            later = replaced(row, row_index(user.height), ar.clamp(y, 0, ar.sub(user.height, 1)))
            part = ar.sub(end, begin)
            usual = -(_typical(part) // -_typical(stage.loops[0].length))
            prefetch = Prefetch(later, begin, ar.select(large[row], part, 0), usual)
            stage.prefetches = [*stage.prefetches, prefetch]
