"""Finds long sums of integers down a column, and gets each row's sum from that of the row above."""

from __future__ import annotations

from collections import Counter
from functools import reduce

from pixloom.runtime.compiler.passes.operations import RunningSum
from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.vectorising.idioms import terms
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import u64
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.images import Sample, Sampling
from pixloom.runtime.ir.ops import Op

_FEWEST_ROWS = 7
"""Fewer are added up as fast, in a loop that can take in other work too."""


def find_running_sums(program: ImageProgram, target: Target) -> ImageProgram:
    order = walk(program.roots)
    uses = Counter([*program.roots, *(arg for expr in order for arg in expr.args)])
    sums = {e for e in order if e.op is Op.ADD and e.dtype.is_integer and e.dtype is not u64}
    partial = {arg for expr in sums for arg in expr.args if arg in sums and uses[arg] == 1}
    new: dict[Expr, Expr] = {}
    for expr in order:
        new[expr] = _joined(expr.with_args(new[arg] for arg in expr.args))
        if expr in sums and expr not in partial and expr.grid:
            added = [new[term] for term in terms(expr, partial.__contains__)]
            if len(added) >= _FEWEST_ROWS and (running := _running(added, expr.grid)):
                new[expr] = running
    return program.rewritten(new)


def _joined(expr: Expr) -> Expr:
    """A neighbour in the same row as a sum is read from the running sum, with no copy between."""
    if not isinstance(expr, Sample) or not isinstance(read := expr.source, Sample):
        return expr
    at, below = expr.sampling, read.sampling.dy
    is_sum = isinstance(read.source, RunningSum) and read.sampling == Sampling(0, below)
    if not is_sum or read.size.width is not read.source.size.width:
        return expr
    in_own_row = (at.dy, at.sy, at.beyond[1]) == (0, 1, 0)
    return Sample.make(read.source, expr.size, at._replace(dy=below)) if in_own_row else expr


def _running(added: list[Expr], grid: Grid) -> Expr | None:
    """The same sum, if its pixels lie one below the other."""
    reads = [term for term in added if isinstance(term, Sample) and term.grid == grid]
    if not reads:
        return None
    source, like = reads[0].source, reads[0].sampling
    rows = range(min(read.sampling.dy for read in reads), max(r.sampling.dy for r in reads) + 1)
    if like.sy > 1 or not _FEWEST_ROWS <= len(rows) <= len(added):
        return None
    others = Counter(added)
    others.subtract(Sample.make(source, grid, like._replace(dy=dy)) for dy in rows)
    if min(others.values()) < 0:
        return None
    # The running sum repeats its first row, as such a border does.
    first = min(max(rows[0], 0), rows[-1]) if like.border.mode == "replicate" else rows[0]
    later = rows[-1] - first
    taller = Grid(ar.add(grid.height, later), grid.width)
    sampling = like._replace(dy=first, beyond=(like.beyond[0], like.beyond[1] + later))
    running = RunningSum.make(Sample.make(source, taller, sampling), len(rows))
    return reduce(ar.add, others.elements(), Sample.make(running, grid, Sampling(0, later)))
