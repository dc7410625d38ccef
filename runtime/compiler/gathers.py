"""Splits a loop at its loads from computed places, so that the arithmetic around them vectorises.

A block of the row then goes through several short loops, which hand values on in small arrays.
"""

from __future__ import annotations

from collections.abc import Callable

from pixloom.runtime.compiler.plan import (
    ALIGNMENT,
    Buffer,
    Lookup,
    Pass,
    Ring,
    RowOf,
    Variant,
    Window,
)
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make, rewrite
from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.ir.expr import Expr, Grid, X, Y, walk

_MOST_PERMUTES = 32
"""For a block of 64 elements. Past that, loading them one by one is as fast."""


def is_fixed(expr: Expr) -> bool:
    """Whether it is the same all along a row."""
    return not expr.varies & X


def rewritten(variant: Variant, rule: Callable[..., Expr]) -> Variant:
    new = rewrite([write.value for write in variant.writes], rule, is_fixed)
    return variant._replace(writes=tuple(w._replace(value=new[w.value]) for w in variant.writes))


def is_gather(expr: Expr) -> bool:
    if expr.op != "load" or is_fixed(expr):
        return False
    index = expr.args[1]
    while index.op in ("add", "sub") and sum(not is_fixed(arg) for arg in index.args) == 1:
        index = next(arg for arg in index.args if not is_fixed(arg))
    return index.op != "index"


def _lookup(load: Expr) -> Lookup | None:
    """The load as permutes of a small table, if all the vectors that hold the table can be read."""
    row, index = load.args
    store, size = row.attr.store, row.dtype.size
    if not isinstance(store, Buffer) or store.grid.width.op != "const":
        return None
    if load.attr.bytes or any(expr.op == "pitch" for expr in walk([index])):
        return None
    element = ar.add(ar.mul(index, load.attr.step), load.attr.offset)
    vectors = -((min(element.hi + 1, store.grid.width.value * store.channels) * size) // -ALIGNMENT)
    readable = store.grid.width.value * store.channels * size
    if store.role == "work":
        readable = store.stride.value
    if size > 4 or vectors * ALIGNMENT > readable or -(vectors // -2) * size > _MOST_PERMUTES:
        return None
    if size > 1:
        return Lookup(load, (element,), vectors)
    return Lookup(load, (ar.binary("and", element, 255), ar.binary("shr", element, 7)), vectors)


def _window(load: Expr, length: Expr, plans: dict[object, Expr]) -> Window | None:
    row, index = load.args
    store, size = row.attr.store, row.dtype.size
    if size > 4 or index.op != "load" or index.varies & Y:
        return None
    if index.args[1].op != "index" or (*load.attr[1:3], *index.attr[1:3]) != (1, 0, 1, 0):
        return None
    limit = ar.mul(store.grid.width, store.channels)
    if (key := (index, size, limit)) not in plans:
        notes = ar.mul(ar.ceil_div(length, ALIGNMENT), ALIGNMENT * (1 + max(size, 2)))
        ring = Ring(f"{store.name} windows", u8, 1, Grid(ar.ONE, notes))
        plans[key] = make("row", (ar.term(0),), RowOf(ring))
    return Window(load, plans[key], limit)


def split_at_gathers(variant: Variant) -> Variant:
    if variant.writes[0].fold:
        return variant
    values = [write.value for write in variant.writes]
    depth: dict[Expr, int] = {}
    levels: dict[int, list[Expr]] = {}
    for expr in walk(values, is_fixed):
        depth[expr] = max([0, *(depth.get(arg, 0) for arg in expr.args)])
        if is_gather(expr):
            levels.setdefault(depth[expr], []).append(expr)
            depth[expr] += 1
    owner: dict[Expr, list[Expr]] = {}
    gathered: set[Expr] = set()

    def compute(roots: list[Expr], kept: list[Expr]) -> None:
        """A loop computes these. What an earlier one has computed is kept by it."""
        for expr in walk(roots, lambda e: is_fixed(e) or e in owner or e in gathered):
            cheap = is_fixed(expr) or expr.op in ("load", "index")
            if expr in owner and expr not in owner[expr]:
                owner[expr].append(expr)
            elif not cheap:
                owner.setdefault(expr, kept)

    drafts = []
    plans: dict[object, Expr] = {}
    for _, loads in sorted(levels.items()):
        lookups = [lookup for load in loads if (lookup := _lookup(load))]
        direct = [load for load in loads if not _lookup(load)]
        windows = [w for load in direct if (w := _window(load, variant.length, plans))]
        direct = [load for load in direct if all(load is not w.load for w in windows)]
        places = [load.args[1] for load in direct]
        kept = [
            p for p in dict.fromkeys(places) if p.op not in ("load", "index") and p not in owner
        ]
        compute([*places, *(part for lookup in lookups for part in lookup.places)], kept)
        gathered.update(loads)
        drafts.append((kept, lookups, windows, direct))
    compute(values, [])
    return variant._replace(passes=tuple(Pass(*map(tuple, draft)) for draft in drafts))  # type: ignore[arg-type]
