"""Cheapens computed coordinates: it drops needless clamps, and tabulates what each row repeats."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.operations import Fetch, Transpose
from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, Fill, Grid, Stack, X, Y, rewrite
from pixloom.runtime.ir.images import Axis, Channel, Coord, Copy, Gather
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise

_MOST_CHANNELS = 4
"""With more channels than this, a table of columns lists pixels and not elements."""


def clamp_gathers(program: ImageProgram, target: Target) -> ImageProgram:
    """Turn each `Gather` into a `Fetch`, with the clamps that it needs, or into a `Transpose`."""
    return program.rewritten(rewrite(program.roots, _clamped))


def tabulate_columns(program: ImageProgram, target: Target) -> ImageProgram:
    """Compute what depends on the column alone once, as a table that each row then reads."""
    return program.rewritten(rewrite(program.roots, _with_tables))


def unfilled(expr: Expr) -> Expr:
    while isinstance(expr, Fill) and expr.source.channels == expr.channels:
        expr = expr.source
    return expr


def is_coord(index: Expr, axis: Axis, size: Expr) -> bool:
    """Whether an index is a pixel's own coordinate along an axis of this size."""
    index = unfilled(index)
    return isinstance(index, Coord) and index.axis == axis and index.extent is size


def is_mirrored(index: Expr, axis: Axis, size: Expr) -> bool:
    index = unfilled(index)
    from_last = index.op is Op.SUB and index.args[0] is ar.sub(size, 1)
    return from_last and is_coord(index.args[1], axis, size)


def _is_inside(index: Expr, axis: Axis, size: Expr) -> bool:
    """Whether an index is known to be in range: the coordinate, mirrored, or a crop's."""
    index = unfilled(index)
    if is_coord(index, axis, size) or (index.lo >= 0 and index.hi < size.lo):
        return True
    if index.op is Op.SUB:
        return is_mirrored(index, axis, size)
    if index.op is not Op.ADD:
        return False
    coord, start = index.args
    if not isinstance(coord, Coord) or start.grid:
        return False
    extent = coord.extent
    at_least_one = extent.op is Op.MAX and extent.args[1] is ar.ONE
    if at_least_one and ar.sub(size, 1) in _upper_bounds(start):
        extent = extent.args[0]  # at least one pixel is left after such a start anyway
    return start.lo >= 0 and ar.sub(size, start) in _upper_bounds(extent)


def _upper_bounds(expr: Expr) -> list[Expr]:
    if expr.op is Op.MIN:
        return [expr, *(bound for arg in expr.args for bound in _upper_bounds(arg))]
    return [expr]


def _clamped(expr: Expr) -> Expr:
    if not isinstance(expr, Gather):
        return expr
    source, x, y = expr.args
    height, width = source.size
    mirrored = (is_mirrored(x, "y", width), is_mirrored(y, "x", height))
    swaps = (mirrored[0] or is_coord(x, "y", width)) and (mirrored[1] or is_coord(y, "x", height))
    if swaps and expr.grid == (width, height) and expr.channels == source.channels:
        return Transpose.make(source, mirrored)

    def inside(index: Expr, axis: Axis, size: Expr) -> Expr:
        return index if _is_inside(index, axis, size) else ar.clamp(index, 0, ar.sub(size, 1))

    return Fetch.make(source, inside(x, "x", width), inside(y, "y", height))


def _with_tables(expr: Expr) -> Expr:
    if not isinstance(expr, Pointwise | Channel | Stack | Fetch) or expr.varies & (X | Y) != X | Y:
        return expr
    channels = expr.channels
    if isinstance(expr, Fetch):
        source, x, y = expr.args
        if _is_columns(x) and x.channels == 1 < channels <= _MOST_CHANNELS and not y.varies & X:
            elements = Stack.make(ar.add(ar.mul(x, channels), c) for c in range(channels))
            return Fetch.make(source, _tabulated(elements), y, by_element=True)
        x, y = (_tabulated(index) if _is_columns(index) else index for index in (x, y))
        return Fetch.make(source, x, y)
    # Beside pixels whose channels are all gathered alike, a table has each channel's entry too.
    spread = isinstance(expr, Pointwise) and any(map(_gathers_elements, expr.args))
    return expr.with_args(
        _tabulated(Fill.make(arg, arg.size, channels) if spread else arg)
        if _is_columns(arg)
        else arg
        for arg in expr.args
    )


def _is_columns(expr: Expr) -> bool:
    return expr.varies & (X | Y) == X and not _is_affine(unfilled(expr))


def _tabulated(expr: Expr) -> Expr:
    table = Copy.make(ar.on_grid(expr, Grid(ar.ONE, expr.size.width)), expr.dtype, "columns")
    return Fetch.make(table, Coord.make(expr.size, "x"), ar.term(0))


def _gathers_elements(expr: Expr, depth: int = 4) -> bool:
    if isinstance(expr, Fetch):
        return expr.by_element
    inlined = depth > 0 and isinstance(expr, Pointwise | Fill)
    return inlined and any(_gathers_elements(arg, depth - 1) for arg in expr.args)


def _is_affine(expr: Expr) -> bool:
    """Whether it is cheaper to count along than to load."""
    while (expr.op in (Op.ADD, Op.SUB) or isinstance(expr, Fill)) and not expr.dtype.is_float:
        varying = [arg for arg in expr.args if arg.varies & X]
        if len(varying) > 1:
            return False
        expr = varying[0]
    return isinstance(unfilled(expr.x) if isinstance(expr, Fetch) else expr, Coord)
