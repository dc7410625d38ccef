"""Spreads a group's memory traffic over its heaviest loops.

Left alone, the first stage waits for the input's row and the last for the output's, while the
memory idles during the others. So loops ask for parts of the next rows as they go.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from fractions import Fraction

from pixloom.runtime.compiler.gathers import is_fixed
from pixloom.runtime.compiler.lower import row_index
from pixloom.runtime.compiler.plan import Ahead, Buffer, Stage
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import replaced
from pixloom.runtime.ir.expr import MEMORY, Expr, Y, walk
from pixloom.runtime.ir.scalars import Scalars

_NEAR_BYTES = 8 << 20
"""Bytes of buffers below which the rows are near at hand anyway."""
_MOST_LOOPS, _MOST_ROWS = 2, 6
_PARTS = 16


def fetch_ahead(stages: list[Stage]) -> None:
    if len(stages) == 1:
        return  # it uses the memory evenly, which the processor sees for itself
    rows = [(stage, row) for stage in stages for row in _new_rows(stage)]
    traffic = ar.term(0)
    for buffer in dict.fromkeys(row.attr.store for _, row in rows):
        pixels = ar.binary("min", ar.mul(*buffer.grid), _NEAR_BYTES)
        traffic = ar.add(traffic, ar.mul(pixels, buffer.channels * buffer.dtype.size))
    large = ar.binary("ge", traffic, _NEAR_BYTES)
    for rate in dict.fromkeys(stage.rate for stage, _ in rows):
        loops = [stage for stage in stages if stage.rate == rate and _can_fetch(stage)]
        loops = sorted(loops, key=lambda stage: -_cost(stage))[:_MOST_LOOPS]
        _share([(s, row) for s, row in rows if s.rate == rate][:_MOST_ROWS], loops, large)


def _can_fetch(stage: Stage) -> bool:
    return bool(stage.variants) and not any(v.gaps or v.writes[0].fold for v in stage.variants)


def _typical(size: Expr) -> int:
    """A size when every size that it is made of is that of a common image."""
    return max(int(Scalars(defaultdict(lambda: 1024))(size)), 1)


def _cost(stage: Stage) -> int:
    writes = stage.variants[0].writes
    nodes = walk([write.value for write in writes], is_fixed)
    work = sum(expr.dtype.size for expr in nodes if not is_fixed(expr))
    return (work + 1) * _typical(stage.variants[0].length)


def _new_rows(stage: Stage) -> list[Expr]:
    """The rows of buffers that a stage uses, and didn't use for the row before."""
    writes = [write for variant in stage.variants for write in variant.writes if not write.fold]
    roots = [write.value for variant in stage.variants for write in variant.writes]
    roots += [*(write.row for write in writes), *(stage.primitive[1:3] if stage.primitive else ())]
    rows = [
        expr
        for expr in walk(roots)
        if expr.op == "row"
        and isinstance(expr.attr.store, Buffer)
        and expr.varies & ~MEMORY == Y
        and expr.attr.store.grid.height.op != "const"
    ]
    steps = {store: sampling.sy for store, sampling in stage.reads}
    lowest = {row.attr.store: row.attr.dy for row in sorted(rows, key=lambda row: row.attr.dy)}
    fresh = (
        row
        for row in rows
        if row.attr.dy > lowest[row.attr.store] - steps.get(row.attr.store, stage.rate + 8)
    )
    return list({(row.attr.store, row.args): row for row in fresh}.values())


def _spans(weights: list[int]) -> list[tuple[int, int]]:
    ends = [round(total * _PARTS / sum(weights)) for total in itertools.accumulate(weights)]
    return list(itertools.pairwise([0, *ends]))


def _share(rows: list[tuple[Stage, Expr]], loops: list[Stage], large: Expr) -> None:
    """Lay the rows by their bytes beside the loops by their cost: each loop takes what it faces."""
    stores = [row.attr.store for _, row in rows]
    sizes = [ar.mul(store.grid.width, store.channels * store.dtype.size) for store in stores]
    spans = _spans([_typical(size) for size in sizes])
    for (user, row), size, (start, stop) in zip(rows, sizes, spans, strict=True):
        for loop, (first, last) in zip(
            loops, _spans([_cost(stage) for stage in loops]), strict=True
        ):
            parts = (max(first, start) - start, min(last, stop) - start)
            if parts[0] >= parts[1]:
                continue
            shares = (Fraction(n, stop - start) for n in parts)
            begin, end = (
                ar.binary("floordiv", ar.mul(size, s.numerator), s.denominator) for s in shares
            )
            y = ar.add(row_index(loop.height), user.lead - loop.lead + loop.rate)
            y, own = ar.clamp(y, 0, ar.sub(user.height, 1)), row_index(user.height)
            later = replaced(row, own, y)
            loop.ahead.append(Ahead(later, begin, ar.select(large, ar.sub(end, begin), 0)))
