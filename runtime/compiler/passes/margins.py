"""Spares the copies that padding an image, filtering it and cropping it again would make.

A read of a padded image becomes a read of the image itself, and a crop moves into the reads of the
expression that it crops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Expr, Fill, Grid, Stack, walk
from pixloom.runtime.ir.images import Channel, Sample, Sampling
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise

_PER_PIXEL = (Pointwise, Channel, Stack, Fill)


class _Margins(NamedTuple):
    """Pixels at the sides of an image. Negative ones lie outside it."""

    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 0


def join_samples(program: ImageProgram, target: Target) -> ImageProgram:
    order = walk(program.roots)
    if not any(isinstance(expr, Sample) and expr.grid != expr.source.grid for expr in order):
        return program
    readers: dict[Expr, set[Expr | None]] = defaultdict(set, {r: {None} for r in program.roots})
    for expr in order:
        for arg in expr.args:
            readers[arg].add(expr)
    unread = _unread_margins(order, readers)
    new: dict[Expr, Expr] = {}
    for expr in order:
        new[expr] = expr.with_args(new[arg] for arg in expr.args)
        if isinstance(expr, Sample) and (spare := _spare(expr, unread[expr])):
            joined = _joined(expr, new[expr.source], spare) or _sunk(expr, new, readers)
            new[expr] = joined or new[expr]
    return program.rewritten(new)


def _growth(size: Expr, source: Expr) -> int | None:
    """How much larger a side is than its source's. A run checks that the limits don't bind."""
    while size is not source and size.op in (Op.MIN, Op.MAX) and isinstance(size.args[1], Const):
        size = size.args[0]
    if size is source:
        return 0
    if isinstance(size, Const) and isinstance(source, Const):
        return size.lo - source.lo
    added = size.op is Op.ADD and size.args[0] is source and isinstance(size.args[1], Const)
    return size.args[1].lo if added else None


def _spare(sample: Sample, unread: _Margins) -> _Margins | None:
    """What a sample leaves of its source, apart from pixels of its own that nothing reads."""
    dx, dy, sx, sy, *_ = sample.sampling
    taller, wider = map(_growth, sample.size, sample.source.size)
    if (sx, sy) != (1, 1) or taller is None or wider is None:
        return None
    left, right, top, bottom = unread
    return _Margins(left + dx, right - wider - dx, top + dy, bottom - taller - dy)


def _unread_margins(
    order: list[Expr], readers: Mapping[Expr, set[Expr | None]]
) -> dict[Expr, _Margins]:
    """For each image, the pixels on which no result depends."""
    unread: dict[Expr, _Margins] = {}

    def left_by(reader: Expr | None) -> _Margins:
        if isinstance(reader, _PER_PIXEL):
            return unread[reader]
        spare = _spare(reader, unread[reader]) if isinstance(reader, Sample) else None
        # A border, which may mirror or repeat, takes pixels from anywhere along its axis.
        across, down = (spare[:2], spare[2:]) if spare else ((0, 0), (0, 0))
        return _Margins(*(n if min(axis) >= 0 else 0 for axis in (across, down) for n in axis))

    for expr in reversed(order):
        if expr.grid:
            each = map(left_by, readers[expr])
            unread[expr] = _Margins(*(min(side) for side in zip(*each, strict=True)))
    return unread


def _after(first: Sample, second: Sampling, grid: Grid) -> Expr:
    """One sample for two, with the border of the first."""
    at = first.sampling
    beyond = (at.beyond[0] + second.beyond[0] * at.sx, at.beyond[1] + second.beyond[1] * at.sy)
    dx, dy = at.dx + second.dx * at.sx, at.dy + second.dy * at.sy
    return Sample.make(first.source, grid, at._replace(dx=dx, dy=dy, beyond=beyond))


def _joined(sample: Sample, source: Expr, spare: _Margins) -> Expr | None:
    """Along each axis, the sample must stay inside its source, or only repeat a repeated edge."""
    if not isinstance(source, Sample) or (inner := _spare(source, _Margins())) is None:
        return None
    repeats = source.sampling.border.mode == sample.sampling.border.mode == "replicate"
    for left_over, cut in ((spare[:2], inner[:2]), (spare[2:], inner[2:])):
        if min(left_over) < 0 and not (repeats and max(cut) <= 0):
            return None
    return _after(source, sample.sampling, sample.size)


def _sunk(
    crop: Sample, new: Mapping[Expr, Expr], readers: Mapping[Expr, set[Expr | None]]
) -> Expr | None:
    """A crop as an expression of cropped reads, if all that those read is stored anyway."""
    if min(_spare(crop, _Margins()) or [-1]) < 0:
        return None
    own: set[Expr | None] = {crop}
    for expr in reversed(walk([crop.source], lambda e: not isinstance(e, _PER_PIXEL))):
        if expr.grid and isinstance(expr, _PER_PIXEL) and readers[expr] <= own:
            own.add(expr)
    if crop.source not in own:
        return None
    cropped: dict[Expr, Expr] = {}
    for expr in walk([crop.source], lambda e: e not in own):
        if not expr.grid:
            cropped[expr] = new[expr]
        elif isinstance(expr, Fill) and expr in own:
            cropped[expr] = Fill.make(cropped[expr.source], crop.size, expr.channels)
        elif expr in own:
            cropped[expr] = expr.with_args(cropped[arg] for arg in expr.args)
        elif isinstance(read := new[expr], Sample):
            cropped[expr] = _after(read, crop.sampling, crop.size)
        elif any(isinstance(other, Sample) and other.sampling.dx for other in readers[expr]):
            cropped[expr] = Sample.make(read, crop.size, crop.sampling)
        else:
            return None
    return cropped[crop.source]
