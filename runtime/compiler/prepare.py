"""Rewrites of the IR that change no pixel and leave less work for each one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pixloom.runtime.compiler.masks import pack_masks
from pixloom.runtime.compiler.planes import split_channels
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make, rewrite
from pixloom.runtime.ir.expr import MEMORY, Expr, Grid, Sampling, X, Y, walk
from pixloom.runtime.ir.semantics import POINT

ELEMENTS = "elements"
"""The attribute of a `fetch` whose x counts a row's elements, and not its pixels."""
_MOST_SPREAD = 4
_INLINE = frozenset({*POINT, "channel", "stack"})
_THINNABLE = _INLINE | {"fill", "gather"}


def _only_thins(expr: Expr) -> bool:
    return (
        expr.op == "sample"
        and expr.attr == Sampling(sx=expr.attr.sx, sy=expr.attr.sy) != Sampling()
    )


def skip_unused_pixels(roots: list[Expr]) -> dict[Expr, Expr]:
    """Move a rate change down to where pixels are read, so that dropped ones are never computed."""
    order, whole = walk(roots), set(roots)
    for expr in reversed(order):
        if not _only_thins(expr) and (expr in whole or expr.op not in _THINNABLE):
            whole.update(expr.args)
        elif expr.op == "gather":
            whole.add(expr.args[0])
    new: dict[Expr, Expr] = {}
    needed: set[Expr] = set()
    for expr in order:
        args = tuple(new[arg] for arg in expr.args)
        rebuilt = expr if args == expr.args else make(expr.op, args, expr.attr)
        new[expr] = _thinned(rebuilt, needed) if _only_thins(rebuilt) else rebuilt
        if expr in whole:
            needed.add(new[expr])
    return new


def _thinned(expr: Expr, needed: set[Expr]) -> Expr:
    """What is `needed` at every pixel anyway is read, and the rest computed at the lower rate."""
    step, grid, source = expr.attr, expr.size, expr.args[0]

    def is_leaf(e: Expr) -> bool:
        return e.grid is None or e.op not in _THINNABLE or (e in needed and e.varies & MEMORY > 0)

    new: dict[Expr, Expr] = {}

    def strided(e: Expr) -> Expr:
        if e.grid is None or not is_leaf(e):
            return new.get(e, e)
        if e.op == "coord":
            return ar.mul(make("coord", grid, e.attr), step.sx if e.attr == "x" else step.sy)
        if e.op == "sample":
            both = e.attr._replace(sx=e.attr.sx * step.sx, sy=e.attr.sy * step.sy)
            return make("sample", (e.args[0], *grid), both)
        return make("sample", (e, *grid), step)

    for e in walk([source], is_leaf):
        if is_leaf(e):
            continue
        if e.op == "fill":
            new[e] = make("fill", (strided(e.args[0]), *grid), e.attr)
        elif e.op == "gather":
            new[e] = make("gather", (e.args[0], *map(strided, e.args[1:])))
        else:
            new[e] = make(e.op, tuple(map(strided, e.args)), e.attr)
    return strided(source)


def _unfilled(expr: Expr) -> Expr:
    while expr.op == "fill" and expr.args[0].channels == expr.channels:
        expr = expr.args[0]
    return expr


def is_coord(index: Expr, axis: str, size: Expr) -> bool:
    """Whether an index is a pixel's own coordinate along an axis of this size."""
    index = _unfilled(index)
    return index.op == "coord" and index.attr == axis and index.args[axis == "x"] is size


def _is_mirrored(index: Expr, axis: str, size: Expr) -> bool:
    index = _unfilled(index)
    last = index.op == "sub" and index.args[0] is ar.sub(size, 1)
    return last and is_coord(index.args[1], axis, size)


def _is_inside(index: Expr, axis: str, size: Expr) -> bool:
    """Whether an index is known to be in range: the coordinate, mirrored, or a crop's."""
    index = _unfilled(index)
    if is_coord(index, axis, size) or (index.lo >= 0 and index.hi < size.lo):
        return True
    if index.op == "sub":
        return _is_mirrored(index, axis, size)
    if index.op != "add" or index.args[0].op != "coord" or index.args[1].grid:
        return False
    coord, start = index.args
    extent = coord.args[coord.attr == "x"]
    if extent.op == "max" and extent.args[1] is ar.ONE and ar.sub(size, 1) in _upper_bounds(start):
        extent = extent.args[0]  # at least one pixel is left after such a start anyway
    return start.lo >= 0 and ar.sub(size, start) in _upper_bounds(extent)


def _upper_bounds(expr: Expr) -> list[Expr]:
    if expr.op == "min":
        return [expr, *(bound for arg in expr.args for bound in _upper_bounds(arg))]
    return [expr]


def clamp_gathers(expr: Expr) -> Expr:
    """Turn `gather` into `fetch`, whose indices are inside its source, or into `transpose`."""
    if expr.op != "gather":
        return expr
    source, x, y = expr.args
    crossed = ((x, "y", source.size.width), (y, "x", source.size.height))
    swaps = all(is_coord(*index) or _is_mirrored(*index) for index in crossed)
    if swaps and expr.grid == source.size[::-1] and expr.channels == source.channels:
        mirrored = tuple(_is_mirrored(*index) for index in crossed)
        return make("transpose", (source,), mirrored)
    x, y = (
        index if _is_inside(index, axis, size) else ar.clamp(index, 0, ar.sub(size, 1))
        for index, axis, size in ((x, "x", source.size.width), (y, "y", source.size.height))
    )
    return make("fetch", (source, x, y))


def tabulate_columns(expr: Expr) -> Expr:
    """Compute what depends on the column alone once, as a row that each row then reads."""
    if expr.op not in (*_INLINE, "fetch") or expr.varies & (X | Y) != X | Y:
        return expr

    args, channels = list(expr.args), expr.channels
    if expr.op == "fetch":
        source, x, y = args
        if _is_columns(x) and x.channels == 1 < channels <= _MOST_SPREAD and not y.varies & X:
            elements = tuple(ar.add(ar.mul(x, channels), c) for c in range(channels))
            return make("fetch", (source, _tabulated(make("stack", elements)), y), ELEMENTS)
        return make("fetch", (source, *(_tabulated(a) if _is_columns(a) else a for a in (x, y))))
    # Beside pixels whose channels are all gathered alike, a table has each channel's entry too.
    spread = expr.op in POINT and any(_gathers_elements(arg) for arg in args)
    for position, arg in enumerate(args):
        if _is_columns(arg):
            args[position] = _tabulated(make("fill", (arg, *arg.size), channels) if spread else arg)
    return make(expr.op, tuple(args), expr.attr)


def _is_columns(expr: Expr) -> bool:
    return expr.varies & (X | Y) == X and not _is_affine(_unfilled(expr))


def _tabulated(expr: Expr) -> Expr:
    row = ar.on_grid(expr, Grid(ar.ONE, expr.size.width))
    table = make("copy", (row,), (expr.dtype, "columns"))
    return make("fetch", (table, make("coord", expr.size, "x"), ar.term(0)))


def _gathers_elements(expr: Expr, depth: int = 4) -> bool:
    if expr.op == "fetch" or not depth:
        return expr.attr is ELEMENTS
    return expr.op in (*POINT, "fill") and any(_gathers_elements(a, depth - 1) for a in expr.args)


def _is_affine(expr: Expr) -> bool:
    """Whether it is cheaper to count along than to load."""
    while expr.op in ("add", "sub", "fill") and not expr.dtype.is_float:
        varying = [arg for arg in expr.args if arg.varies & X]
        if len(varying) > 1:
            return False
        expr = varying[0]
    return expr.op == "coord" or (expr.op == "fetch" and _unfilled(expr.args[1]).op == "coord")


PASSES: tuple[Callable[[list[Expr]], dict[Expr, Expr]], ...] = (
    skip_unused_pixels,
    split_channels,
    pack_masks,
    partial(rewrite, rule=clamp_gathers),
    partial(rewrite, rule=tabulate_columns),
)


def prepare(roots: list[Expr]) -> dict[Expr, Expr]:
    """Apply the passes in turn. Maps every expression under the roots to what it became."""
    became = {expr: expr for expr in walk(roots)}
    for apply in PASSES:
        step = apply([became[root] for root in roots])
        became = {old: step.get(new, new) for old, new in became.items()}
    return became
