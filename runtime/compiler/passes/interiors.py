"""Gives a warp simpler forms for where all its reads lie inside the source, or all outside.

Inside, no coordinate is clamped and no border is chosen. The reads of a pixel lie at fixed
distances from one offset, and those in one row share wide loads. Outside, nothing is read.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from pixloom.runtime.compiler.passes.warps import is_warp, offset_of, part_of
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowAddress, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop, Shortcut
from pixloom.runtime.compiler.plan.storage import Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import u8, u16
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const

_WORD = 4


class _Patch(NamedTuple):
    """Reads of one source around one computed place."""

    storage: Storage
    x: Expr
    y: Expr


def find_interiors(plan: Plan, target: Target) -> Plan:
    return plan.map_loops(lambda loop: [loop if loop.folds else _with_interior(loop)])


def _unclamped(index: Expr, size: Expr) -> tuple[Expr, int] | None:
    """The place and the constant step from it, of an index that is clamped to a size."""
    if index.op is not Op.MIN or index.args[1] is not ar.sub(size, 1) or is_fixed(index):
        return None
    place = index.args[0]
    return _stepped(
        place.args[0] if place.op is Op.MAX and place.args[1].hi == 0 == place.args[1].lo else place
    )


def _stepped(place: Expr) -> tuple[Expr, int]:
    step = 0
    while place.op in (Op.ADD, Op.SUB) and isinstance(amount := place.args[1], Const):
        place, step = place.args[0], step + amount.value * (1 if place.op is Op.ADD else -1)
    return place, step


def _with_interior(loop: RowLoop) -> RowLoop:
    patches: dict[_Patch, dict[RowLoad, tuple[int, int]]] = {}
    for load in filter(is_warp, loop.nodes):
        height, width = load.row.storage.grid
        across, down = _unclamped(load.index, width), _unclamped(load.row.slot, height)
        if not across or not down or any(map(is_warp, walk(load.args, is_fixed))):
            return loop
        patches.setdefault(_Patch(load.row.storage, across[0], down[0]), {})[load] = (
            across[1],
            down[1],
        )
    if not patches:
        return loop
    simpler: dict[Expr, Expr] = {}
    tests: list[Expr] = []
    inside: set[tuple[Expr, int, Expr]] = set()
    for (storage, x, y), taps in patches.items():
        columns, rows = ([tap[axis] for tap in taps.values()] for axis in (0, 1))
        corner = (ar.add(x, min(columns)), ar.add(y, min(rows)))
        reach = _read_patch(storage, corner, taps, simpler)
        spans = (reach, max(rows) - min(rows) + 1)
        for start, span, size in zip(corner, spans, storage.grid[::-1], strict=True):
            tests += [ar.le(0, start), ar.le(start, ar.sub(size, span))]
        inside |= {(x, n, storage.grid.width) for n in columns}
        inside |= {(y, n, storage.grid.height) for n in rows}

    def assumed(expr: Expr) -> Expr:
        if expr.op is Op.LT and (*_stepped(expr.args[0]), expr.args[1]) in inside:
            return ar.every([])
        if expr.op is Op.LE and expr.args[0].hi <= 0:
            place = _stepped(expr.args[1])
            return ar.every([]) if any(known[:2] == place for known in inside) else expr
        return simpler.get(expr, expr)

    interior = loop.rewritten(assumed)
    if any(map(is_warp, interior.nodes)):  # a place itself depends on what was assumed
        return loop
    inner = Shortcut(ar.every(tests), tuple(interior.values))
    return loop._replace(shortcuts=(inner, *_exterior(loop)))


def _exterior(loop: RowLoop) -> list[Shortcut]:
    """The form for pixels that take a border's value in place of every read, if there are such."""
    choices = (e for e in loop.nodes if e.op is Op.SELECT and is_warp(e.args[1]))
    guards = dict.fromkeys(choice.args[0] for choice in choices)
    never = ar.negate(ar.every([]))
    exterior = loop.rewritten(lambda expr: never if expr in guards else expr)
    if any(map(is_warp, walk([*exterior.values, *guards], is_fixed))):
        return []
    return [Shortcut(ar.negate(reduce(ar.bit_or, guards)), tuple(exterior.values))]


def _read_patch(
    storage: Storage,
    corner: tuple[Expr, Expr],
    taps: dict[RowLoad, tuple[int, int]],
    simpler: dict[Expr, Expr],
) -> int:
    """Note each tap's new form in `simpler`, and give the pixels of a row that they touch."""
    left, top = (min(tap[axis] for tap in taps.values()) for axis in (0, 1))
    size, channels = storage.dtype.size, storage.channels
    offset = offset_of(storage, corner[1], ar.mul(corner[0], channels))
    elements = {load: (dx - left) * channels + load.offset for load, (dx, _) in taps.items()}
    count = max(elements.values()) + 1
    each = min(_WORD // size, 1 << (count - 1).bit_length()) if storage.dtype in (u8, u16) else 1
    if each < count < 2 * each:  # two whole words are one load
        count = 2 * each
    for load, element in elements.items():
        row = RowAddress.make(storage, ar.term(taps[load][1] - top), taps[load][1] - top)
        if each == 1:
            simpler[load] = RowLoad.make(row, offset, load.bounds, 1, element)
        else:
            first = max(min(element // each * each, count - each), 0)
            word = RowLoad.make(row, offset, load.bounds, 1, first, each * size)
            simpler[load] = part_of(word, element - first, load)
    return -(max(count, each) // -channels)
