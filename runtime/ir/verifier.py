"""Checks that expressions are well formed: right operands, and only one level's operations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakSet

from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import boolean, f32, s64, string, u64
from pixloom.runtime.ir.elements import AXIS, Axis, Compute, Element, ExactProduct, axes_in
from pixloom.runtime.ir.expr import LOCAL, Expr, Fill, Stack, walk
from pixloom.runtime.ir.images import (
    Array,
    Channel,
    Coord,
    Copy,
    Data,
    Gather,
    Histogram,
    Indexed,
    Pack,
    Planes,
    Reduce,
    Sample,
    Tile,
    Unpack,
)
from pixloom.runtime.ir.loops.verifier import verify_routine
from pixloom.runtime.ir.malformed import MalformedError as MalformedError
from pixloom.runtime.ir.malformed import require as require
from pixloom.runtime.ir.ops import BIT_COUNTS, CONVERSIONS, FLOAT_ONLY, INTEGER_ONLY, SHIFTS, Op
from pixloom.runtime.ir.points import Const, Pointwise, Symbol
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.ir.semantics import BIT_TWINS

Level = tuple[type[Expr], ...]
"""The operations that a level of the IR may hold."""

IMAGE_LEVEL: Level = (
    Const, Symbol, Pointwise, Coord, Array, Data, Channel, Stack, Fill, Copy, Sample, Tile, Gather,
    Planes, Reduce, Histogram, Pack, Unpack, Call, Result, Axis, Element, ExactProduct,
    Compute,
)  # fmt: skip

_sound: defaultdict[Level, WeakSet[Expr]] = defaultdict(WeakSet)
"""An expression never changes, and a pass leaves most of them as they were."""


def verify(roots: Iterable[Expr], level: Level = IMAGE_LEVEL) -> None:
    """Raise MalformedError at the first expression that breaks a rule."""
    sound = _sound[level]
    for expr in walk(roots, sound.__contains__):
        if expr in sound:
            continue
        require(isinstance(expr, level), expr, "this level of the IR has no such operation")
        in_range = expr.dtype.lo <= expr.lo <= expr.hi <= expr.dtype.hi
        require(in_range, expr, "its range must lie inside its type")
        require(all(map(_is_size, expr.grid or ())), expr, "its grid must be made of sizes")
        per_element = expr.varies & AXIS
        require(not per_element or (expr.grid, expr.channels) == (None, 1), expr, "it has pixels")
        terms = expr.args[isinstance(expr, Compute) and expr.fold is Op.ADD :]
        require(ExactProduct not in map(type, terms), expr, "only a sum takes an exact product")
        if isinstance(expr, Pointwise):
            verify_point(expr)
        else:
            _verify_image(expr)
        sound.add(expr)


def _is_size(expr: Expr) -> bool:
    return expr.dtype.is_integer and not expr.varies and expr.channels == 1 and not expr.grid


def _kind(expr: Expr) -> object:
    """Exact integers and truth values mix freely. Any other type goes only with itself."""
    return s64 if expr.dtype.hi and expr.dtype is not u64 else expr.dtype


def verify_point(point: Pointwise) -> None:
    op, operands = point.op, point.args
    require(len(operands) == op.arity, point, f"{op} takes {op.arity} operands")
    require((point.to is not None) == (op in CONVERSIONS), point, "only a conversion names a type")
    require({arg.channels for arg in operands} <= {1, point.channels}, point, "channels must agree")
    require(not point.checked or point.varies & LOCAL, point, "only a loop kernel can overflow")
    if op is Op.SELECT:
        require(operands[0].dtype is boolean, point, "a condition must be a truth value")
        operands = operands[1:]
    if op in SHIFTS or op is Op.POW2:
        count = operands[-1]
        fits = _kind(count) is s64 and count.lo >= 0 and count.hi <= 63
        require(fits, point, "a shift must be from 0 to 63")
        operands = operands[:1]
    dtype = operands[0].dtype
    require(len(set(map(_kind, operands))) == 1, point, "its operands must be of one kind")
    require(dtype is not string, point, "text takes no arithmetic")
    require(op not in FLOAT_ONLY or dtype.is_float, point, "it takes floats")
    require(op not in INTEGER_ONLY or not dtype.is_float, point, "it takes integers")
    require(op not in BIT_COUNTS | {Op.SHL} or dtype is u64, point, "it takes a u64")
    if op is Op.BITCAST:
        twin = BIT_TWINS.get(point.dtype)
        fits = twin is dtype or (twin is not None and twin.is_integer and _kind(operands[0]) is s64)
        require(fits, point, "it goes between a float and the integer of its size")


def _verify_image(expr: Expr) -> None:
    if isinstance(expr, Sample | Indexed | Element | Planes | Reduce | Histogram | Pack | Unpack):
        require(expr.source.grid, expr, "its source must be an image")
    match expr:
        case Channel():
            require(0 <= expr.index < expr.source.channels, expr, "its source lacks the channel")
        case Stack():
            require(all(arg.channels == 1 for arg in expr.args), expr, "it takes single channels")
            require(len(set(map(_kind, expr.args))) == 1, expr, "its operands must be of one kind")
        case Fill():
            require(expr.source.channels in (1, expr.channels), expr, "channels must agree")
        case Sample():
            at = expr.sampling
            require(min(at.sx, at.sy) >= 1 and min(at.beyond) >= 0, expr, "it must step forwards")
            has_value = at.border.outside is not None
            require(has_value == (at.border.mode == "constant"), expr, "its border has no value")
        case Tile():
            require(len(expr.args) == expr.across * expr.down, expr, "it needs each of its cells")
            require({arg.channels for arg in expr.args} == {expr.channels}, expr, "cells differ")
        case Indexed():
            require(_kind(expr.x) is _kind(expr.y) is s64, expr, "an index must be an integer")
        case Histogram():
            inside = expr.source.lo >= 0 and expr.source.hi < expr.bins
            require(_kind(expr.source) is s64 and inside, expr, "each value must be a bin's number")
        case Pack() | Unpack():
            require(expr.source.channels == 1, expr, "it takes one channel")
        case Data():
            height, width, channels = expr.shape
            size = height * width * channels * expr.dtype.size
            require(len(expr.content) == size > 0, expr, "its content must fill its shape")
        case Element():
            whole = all(_kind(index) is s64 for index in expr.indices)
            require(whole and len(expr.args) % 2, expr, "it needs an integer for each dimension")
            require(all(map(_is_size, expr.shape)), expr, "its shape must be made of sizes")
        case ExactProduct():
            require([arg.dtype for arg in expr.args] == [f32, f32], expr, "it takes two f32")
        case Compute():
            require(all(map(_is_size, expr.extents)), expr, "its extents must be sizes")
            require(expr.fold or expr.rank == len(expr.extents), expr, "only a fold has more axes")
            own = set(axes_in(expr.value)) <= set(expr.axes)
            starts = set(axes_in(expr.start)) <= set(expr.axes[: expr.rank])
            require(own and starts, expr, "it uses an axis that it lacks")
            alike = not expr.fold or _kind(expr.value) is _kind(expr.start)
            require(alike, expr, "its start must be of its terms' kind")
        case Call():
            require(all(array.grid for array in expr.arrays), expr, "its arrays must be images")
            require(not any(s.grid for s in expr.scalars), expr, "its scalars must have no grid")
            if isinstance(expr.routine, Routine):
                for point in verify_routine(expr.routine, expr.args):
                    verify_point(point)
