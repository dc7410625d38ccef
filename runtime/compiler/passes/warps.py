"""Cheapens loads from any row: as few as possible, each at an offset that vectors worked out."""

from __future__ import annotations

from typing import TypeGuard

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import Pitch, RowAddress, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop
from pixloom.runtime.compiler.plan.storage import Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32, s64, u8, u16, u32
from pixloom.runtime.ir.expr import Expr, replaced, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise


def widen_warp_loads(plan: Plan, target: Target) -> Plan:
    return plan.map_loops(_widened_loops)


def is_warp(expr: Expr) -> TypeGuard[RowLoad]:
    return isinstance(expr, RowLoad) and not is_fixed(expr.row)


def _widened_loops(loop: RowLoop) -> list[RowLoop]:
    """Wide loads take bytes of a neighbour too, and offsets have 32 bits.

    So a source that is one pixel wide, or vast, gets a loop of its own.
    """
    warps = list(filter(is_warp, loop.nodes))
    if not warps:
        return [loop]

    def from_top(expr: Expr) -> Expr:
        return _at(expr, _first(expr)) if is_warp(expr) else expr

    pairs = _pairs(warps)
    nested = any(is_warp(e) for load in warps for e in walk(load.args))
    wide: dict[Expr, Expr] = {
        load: new for load in warps if not nested and (new := _widened(load, pairs))
    }
    needs = [ar.gt(load.row.storage.grid.width, 1) for load in warps if load in wide]
    for top in dict.fromkeys(_top(load.row.storage) for load in warps):
        reach = ar.mul(Pointwise.make(Op.ABS, Pitch.make(top)), top.storage.grid.height)
        needs.append(ar.le(reach, s32.hi // 2))
    usual = loop.rewritten(lambda expr: wide.get(expr) or from_top(expr))
    condition = ar.every([loop.condition, *dict.fromkeys(needs)])
    rare = loop.rewritten(lambda expr: _at(expr, _first(expr), s64) if is_warp(expr) else expr)
    return [usual._replace(condition=condition), rare._replace(rare=True, shortcuts=())]


def _top(storage: Storage) -> RowAddress:
    return RowAddress.make(storage, ar.term(0))


def _first(load: RowLoad) -> Expr:
    """The first element of the load's pixel, in its row."""
    return ar.mul(load.index, load.step)


def _at(load: RowLoad, element: Expr, offsets: DType = s32, size: int = 0) -> Expr:
    """The load's own channel of the pixel at `element`, or `size` bytes from there."""
    row = load.row
    offset = offset_of(row.storage, row.slot, element, offsets)
    return RowLoad.make(_top(row.storage), offset, load.bounds, 1, 0 if size else load.offset, size)


def offset_of(storage: Storage, y: Expr, element: Expr, offsets: DType = s32) -> Expr:
    """How many elements from the start of the top row an element of another row lies."""
    rows = ar.wrap(ar.mul(ar.wrap(y, s32), Pitch.make(_top(storage))), offsets)
    return ar.wrap(ar.add(rows, element), offsets)


def part_of(word: Expr, position: int, like: RowLoad) -> Expr:
    """An element of a wider load."""
    bits = 8 * like.row.dtype.size
    if bits == 8 and word.dtype is u32:  # by way of a half, which can go into narrower lanes
        word, position = ar.bit_and(ar.shr(word, position // 2 * 16), u16.hi), position % 2
    value = ar.bit_and(ar.shr(word, bits * position), (1 << bits) - 1)
    return ar.clamp(value, like.bounds.lo, like.bounds.hi)


def _pairs(warps: list[RowLoad]) -> dict[Expr, Expr]:
    """Finds clamped columns that lie side by side, and maps both of a pair to its left one."""
    columns = dict.fromkeys(load.index for load in warps)
    pairs: dict[Expr, Expr] = {}
    for column in columns:
        place = column
        while place.op in (Op.MIN, Op.MAX) and is_fixed(place.args[1]):
            place = place.args[0]
        further = [ar.add(place, 1)]
        if place.op in (Op.ADD, Op.SUB) and isinstance(amount := place.args[1], Const):
            by = amount.value * (1 if place.op is Op.ADD else -1) + 1
            further += [ar.add(place.args[0], by), ar.sub(place.args[0], -by)]
        for after in (replaced(column, place, each) for each in further):
            if after in columns and after is not column and not pairs.keys() & {column, after}:
                pairs[column] = pairs[after] = column
    return pairs


def _widened(load: RowLoad, pairs: dict[Expr, Expr]) -> Expr | None:
    """The load as a part of a wider one that it shares with other channels or its neighbour."""
    row, column, channels = load.row, load.index, load.step
    bits, size = 8 * row.dtype.size, channels * row.dtype.size
    if row.dtype not in (u8, u16) or size > 8:
        return None
    if column in pairs and size <= 2:
        left = ar.minimum(pairs[column], ar.maximum(ar.sub(row.storage.grid.width, 2), 0))
        both = _at(load, ar.mul(left, channels), size=2 * size)
        pixel = ar.select(ar.gt(column, left), ar.shr(both, 8 * size), both)
    elif channels == 3:
        four = _at(load, ar.maximum(ar.sub(_first(load), 1), 0), size=4 * row.dtype.size)
        pixel = ar.select(ar.gt(column, 0), ar.shr(four, bits), four)
    elif channels > 1 and size in (2, 4, 8):
        pixel = _at(load, _first(load), size=size)
    else:
        return None
    return part_of(pixel, load.offset, load)
