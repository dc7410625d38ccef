"""Cheapens loads from any row: as few as possible, each at an offset that vectors worked out."""

from __future__ import annotations

from pixloom.runtime.compiler.gathers import is_fixed, rewritten
from pixloom.runtime.compiler.plan import Element, Variant
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make, replaced
from pixloom.runtime.ir.dtypes import u8, u16
from pixloom.runtime.ir.expr import Expr, walk


def _is_warp(expr: Expr) -> bool:
    return expr.op == "load" and not is_fixed(expr.args[0])


def cheapen_warps(variant: Variant) -> list[Variant]:
    """Wide loads take bytes of a neighbour too, so a source one pixel wide gets its own loop."""
    warps = list(filter(_is_warp, walk([write.value for write in variant.writes], is_fixed)))
    if not warps:
        return [variant]
    plain = rewritten(variant, lambda expr: _at(expr, _first(expr)) if _is_warp(expr) else expr)
    partners = _partners(warps)
    wide = {load: new for load in warps if (new := _widened(load, partners))}
    if not wide or any(_is_warp(e) for load in warps for e in walk(load.args)):
        return [plain]
    roomy = [ar.binary("gt", load.args[0].attr.store.grid.width, 1) for load in wide]
    fast = rewritten(variant, lambda e: (wide.get(e) or _at(e, _first(e))) if _is_warp(e) else e)
    condition = ar.every([variant.condition, *dict.fromkeys(roomy)])
    return [fast._replace(condition=condition), plain]


def _first(load: Expr) -> Expr:
    """The first element of the load's pixel, in its row."""
    return ar.mul(load.args[1], load.attr.step)


def _at(load: Expr, element: Expr, size: int = 0) -> Expr:
    """The load's own channel of the pixel at `element`, or `size` bytes from there."""
    row = load.args[0]
    top = make("row", (ar.term(0),), row.attr)
    offset = ar.add(ar.mul(row.args[0], make("pitch", (top,))), element)
    return make(
        "load", (top, offset), Element(load.attr.like, 1, 0 if size else load.attr.offset, size)
    )


def _partners(warps: list[Expr]) -> dict[Expr, Expr]:
    """For clamped columns that come in pairs, at some place and one further, the first of each."""
    columns = dict.fromkeys(load.args[1] for load in warps)
    partners: dict[Expr, Expr] = {}
    for column in columns:
        place = column
        while place.op in ("min", "max") and is_fixed(place.args[1]):
            place = place.args[0]
        further = [ar.add(place, 1)]
        if place.op in ("add", "sub") and place.args[1].op == "const":
            by = place.args[1].value * (1 if place.op == "add" else -1) + 1
            further += [ar.add(place.args[0], by), ar.sub(place.args[0], -by)]
        for after in (replaced(column, place, each) for each in further):
            if after in columns and after is not column and not partners.keys() & {column, after}:
                partners[column] = partners[after] = column
    return partners


def _widened(load: Expr, partners: dict[Expr, Expr]) -> Expr | None:
    """The load as a part of a wider one that it shares with other channels or its neighbour."""
    (row, column), (like, channels, channel, _) = load.args, load.attr
    bits, size = 8 * row.dtype.size, channels * row.dtype.size
    if row.dtype not in (u8, u16) or size > 8:
        return None
    if column in partners and size <= 2:
        left = ar.binary(
            "min", partners[column], ar.binary("max", ar.sub(row.attr.store.grid.width, 2), 0)
        )
        both = _at(load, ar.mul(left, channels), 2 * size)
        pixel = ar.select(ar.binary("gt", column, left), ar.binary("shr", both, 8 * size), both)
    elif channels == 3:
        four = _at(load, ar.binary("max", ar.sub(_first(load), 1), 0), 4 * row.dtype.size)
        pixel = ar.select(ar.binary("gt", column, 0), ar.binary("shr", four, bits), four)
    elif channels > 1:
        pixel = _at(load, _first(load), size)
    else:
        return None
    value = ar.binary("and", ar.binary("shr", pixel, bits * channel), (1 << bits) - 1)
    return ar.clamp(value, like.lo, like.hi)
