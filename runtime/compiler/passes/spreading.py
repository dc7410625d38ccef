"""Repeats a mask or a weight for each channel of the pixels that it chooses among or mixes.

The loop can then treat their rows as one long channel, and need not take each of them apart.
"""

from __future__ import annotations

from pixloom.runtime.compiler.passes.indices import unfilled
from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.regions import regions
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.expr import Expr, Fill, X, Y, walk
from pixloom.runtime.ir.images import Array, Channel, Copy, Planes, Reduce, Sample
from pixloom.runtime.ir.points import Pointwise

_CHANNELS = 3
"""Two or four are taken apart cheaply."""


def spread_masks(program: ImageProgram, target: Target) -> ImageProgram:
    order = walk(program.roots)
    taken_apart = {e.args[0] for e in order if isinstance(e, Channel | Planes | Reduce)}
    alike = (e for e in order if isinstance(e, Pointwise | Fill) and e.channels == _CHANNELS)
    masks: dict[Expr, Expr] = {}
    for region in regions(alike):
        if taken_apart.isdisjoint(region) and (mask := _only_mask(region)):
            masks |= dict.fromkeys(region, mask)
    new: dict[Expr, Expr] = {}
    for expr in order:
        new[expr] = expr.with_args(
            _spread(arg, masks[expr], new) if expr in masks and _is_single(arg) else new[arg]
            for arg in expr.args
        )
    return program.rewritten(new)


def _is_single(expr: Expr) -> bool:
    return expr.channels == 1 and expr.varies & X > 0


def _origin(expr: Expr) -> Expr:
    """The byte of which it is one step, as an inverse or a comparison is, or else itself."""
    images = [unfilled(arg) for arg in expr.args if arg.grid]
    is_step = isinstance(expr, Pointwise) and len(images) == 1 and images[0].dtype.size == 1
    return images[0] if is_step else expr


def _only_mask(region: list[Expr]) -> Expr | None:
    """The one image of bytes that it takes besides whole pixels from memory, if there is one."""
    operands = {arg for expr in region for arg in expr.args}.difference(region)
    pixels = [operand for operand in operands if operand.channels > 1]
    if not pixels or not all(isinstance(each, Array | Sample | Result) for each in pixels):
        return None
    singles = {unfilled(operand) for operand in operands if _is_single(operand)}
    origins = singles if len(singles) == 1 else singles.intersection(map(_origin, singles))
    if len(origins) != 1:
        return None
    (mask,) = origins
    is_all = all(mask in (each, _origin(each)) for each in singles)
    return mask if is_all and mask.dtype.size == 1 and mask.varies & Y else None


def _spread(single: Expr, mask: Expr, new: dict[Expr, Expr]) -> Expr:
    repeated = Copy.make(Fill.make(new[mask], mask.size, _CHANNELS), mask.dtype, "channels")
    if (step := unfilled(single)) is not mask:
        repeated = step.with_args(repeated if arg.grid else new[arg] for arg in step.args)
    return Fill.make(repeated, single.size, _CHANNELS)
