"""Gives each channel rows of its own where the pixel rate changes across the image.

Picking every second pixel of interleaved channels shuffles every tap. In planes, the channels are
taken apart once on the way in and put together once on the way out.
"""

from __future__ import annotations

from pixloom.runtime.compiler.regions import regions
from pixloom.runtime.ir.build import make
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.semantics import POINT

_MOST_PLANES = 4
_CHANNEL_BY_CHANNEL = frozenset({*POINT, "fill", "sample", "tile"})


def _can_split(expr: Expr) -> bool:
    return 1 < expr.channels <= _MOST_PLANES and expr.op in _CHANNEL_BY_CHANNEL and bool(expr.grid)


def _filters_across_rates(expr: Expr) -> bool:
    if expr.op == "sample":
        return bool(expr.attr.sx > 1 and expr.attr.dx)
    if expr.op != "tile" or expr.attr[0] == 1:
        return False
    cells = walk(expr.args, lambda e: e.op not in POINT and e.op != "fill")
    return any(cell.op == "sample" and cell.attr.dx for cell in cells)


def split_channels(roots: list[Expr]) -> dict[Expr, Expr]:
    """Maps each expression to an equal one, which in a region is a stack of planes."""
    order = walk(roots)
    alike = regions(filter(_can_split, order))
    region = {expr for part in alike if any(map(_filters_across_rates, part)) for expr in part}
    new: dict[Expr, Expr] = {}
    for expr in order:
        args = tuple(new[arg] for arg in expr.args)
        if expr in region:
            attr = 1 if expr.op == "fill" else expr.attr
            planes = (
                make(expr.op, tuple(make("channel", (arg,), c) for arg in args), attr)
                for c in range(expr.channels)
            )
            new[expr] = make("stack", tuple(planes))
        else:
            new[expr] = expr if args == expr.args else make(expr.op, args, expr.attr)
    return new
