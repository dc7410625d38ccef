"""Moves downsampling to where pixels are read, so that dropped ones are never computed."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import MEMORY, Expr, Fill, Stack, walk
from pixloom.runtime.ir.images import Channel, Coord, Gather, Sample, Sampling
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise

_PER_PIXEL = (Pointwise, Channel, Stack, Fill, Gather)
"""These can be computed for some pixels alone."""


def _only_downsamples(expr: Expr) -> bool:
    if not isinstance(expr, Sample):
        return False
    return expr.sampling == Sampling(sx=expr.sampling.sx, sy=expr.sampling.sy) != Sampling()


def skip_unused_pixels(program: ImageProgram, target: Target) -> ImageProgram:
    order, whole = walk(program.roots), set(program.roots)
    for expr in reversed(order):
        if not _only_downsamples(expr) and (expr in whole or not isinstance(expr, _PER_PIXEL)):
            whole.update(expr.args)
        elif isinstance(expr, Gather):
            whole.add(expr.source)
    new: dict[Expr, Expr] = {}
    needed: set[Expr] = set()
    for expr in order:
        new[expr] = rebuilt = expr.with_args(new[arg] for arg in expr.args)
        if isinstance(rebuilt, Sample) and _only_downsamples(rebuilt):
            new[expr] = _at_lower_rate(rebuilt, needed)
        if expr in whole:
            needed.add(new[expr])
    return program.rewritten(new)


def _at_lower_rate(expr: Sample, needed: set[Expr]) -> Expr:
    """What is `needed` at every pixel anyway is read, and the rest computed at the lower rate."""
    step, grid = expr.sampling, expr.size

    def is_one_step(e: Expr) -> bool:
        """Whether it is a sum or a product of one narrower image, which isn't worth storing."""
        images = [arg for arg in e.args if arg.grid]
        return e.op in (Op.ADD, Op.MUL) and len(images) == 1 and images[0].dtype.size < e.dtype.size

    def is_leaf(e: Expr) -> bool:
        stored = e in needed and e.varies & MEMORY > 0 and not is_one_step(e)
        return e.grid is None or not isinstance(e, _PER_PIXEL) or stored

    new: dict[Expr, Expr] = {}

    def strided(e: Expr) -> Expr:
        if e.grid is None or not is_leaf(e):
            return new.get(e, e)
        if isinstance(e, Coord):
            return ar.mul(Coord.make(grid, e.axis), step.sx if e.axis == "x" else step.sy)
        if isinstance(e, Sample):
            both = e.sampling._replace(sx=e.sampling.sx * step.sx, sy=e.sampling.sy * step.sy)
            return Sample.make(e.source, grid, both)
        return Sample.make(e, grid, step)

    for e in walk([expr.source], is_leaf):
        if is_leaf(e):
            continue
        if isinstance(e, Fill):
            new[e] = Fill.make(strided(e.source), grid, e.channels)
        elif isinstance(e, Gather):
            new[e] = Gather.make(e.source, strided(e.x), strided(e.y))
        else:
            new[e] = e.with_args(map(strided, e.args))
    return strided(expr.source)
