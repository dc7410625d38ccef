"""Proves that a loop kernel writes each pixel of a result where it read that pixel.

The proof covers the usual form: `out[y, x]` is made, in loops over `y` and `x`, from the pixels at
and around `src[y, x]`. For anything else, such as a flip, the answer is no.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.expr import Expr, rewrite
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import ZERO, Linear, linear
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local
from pixloom.runtime.ir.routines import Routine

_UNKNOWN = Linear({"an index that isn't followed": 1})
_GIVEN = "given "
"""Marks the names of a function's parameters."""


class _Access(NamedTuple):
    """A read or a write. `array` is a position among the call's arrays and then its allocations."""

    array: int
    row: Linear
    column: Linear
    loops: tuple[st.For, ...]
    writes: bool
    fills: bool = False
    """It writes a value that depends on no variable."""


def is_aligned(result: Result) -> bool:
    """Whether each pixel is known to come from the same place in the call's images."""
    call, routine = result.call, result.call.routine
    if not isinstance(routine, Routine):
        return False
    channels = [array.channels for array in call.arrays] + [a.channels for a in routine.allocations]
    function = _Function(routine.function, routine.arrays_at)
    tables = {i for i, array in enumerate(call.arrays) if isinstance(array, Data)}
    accesses = [access for access in function.accesses() if access.array not in tables]
    aligned = set(range(len(channels)))
    while moved := {
        write.array
        for write in accesses
        if write.writes and write.array in aligned and _moves(write, accesses, aligned, channels)
    }:
        aligned -= moved
    own = routine.arrays + result.index
    return own in aligned and any(
        write.writes and write.array == own and _reads_beside(write, accesses) for write in accesses
    )


def _pixel_loops(write: _Access) -> list[st.For]:
    """The outer two of the loops that move a write. A third goes through the channels."""
    moving = write.row.names() | write.column.names()
    return [loop for loop in write.loops if loop.local.name in moving][:2]


def _reads_beside(write: _Access, accesses: list[_Access]) -> list[_Access]:
    """The reads of images in the same turn of the loops over the write's pixels."""
    inner = _pixel_loops(write)[-1:]
    return [read for read in accesses if not read.writes and inner and inner[0] in read.loops]


def _is_plain(write: _Access) -> bool:
    """Whether only the counters of loops decide its place, and no data."""
    counters = {loop.local.name for loop in write.loops}
    names = write.row.names() | write.column.names()
    return all(name in counters or name.startswith(_GIVEN) for name in names)


def _moves(write: _Access, accesses: list[_Access], aligned: set[int], channels: list[int]) -> bool:
    counters = [loop.local.name for loop in _pixel_loops(write)]
    if not (reads := _reads_beside(write, accesses)):
        return not (write.fills and _is_plain(write))
    if len(counters) < 2 or not aligned.issuperset(read.array for read in reads):
        return True
    place = _place(write, counters, channels[write.array])
    if place.offsets != (0, 0) or [len(steps) for steps in place.steps] != [1, 1]:
        return True
    places = [_place(read, counters, channels[read.array]) for read in reads]
    if any(other.steps != place.steps for other in places):
        return True
    offsets = zip(*(other.offsets for other in places), strict=True)
    return not all(min(axis) <= 0 <= max(axis) for axis in offsets)


class _Place(NamedTuple):
    """For the row and for the column: the pixels for a step of each variable, and those added."""

    steps: tuple[dict[object, Fraction], ...]
    offsets: tuple[int, ...]


def _place(access: _Access, counters: list[str], channels: int) -> _Place:
    """With the counters of windows and of channels at their centres."""
    steps: list[dict[object, Fraction]] = []
    offsets = []
    for form, size in ((access.row, 1), (access.column, channels)):
        for loop in reversed(access.loops):
            name = loop.local.name
            if name not in counters and (factor := form.factors.get(name)):
                form = form.plus(_centre(loop).plus(Linear({name: 1}), -1), factor)
        steps.append({atom: Fraction(factor, size) for atom, factor in form.factors.items()})
        offsets.append(form.constant // size)
    return _Place(tuple(steps), tuple(offsets))


def _centre(loop: st.For) -> Linear:
    """What a window's counter passes through: 0 in `range(-r, r + 1)`, or `y` if that is added."""
    if loop.start.hi <= 0 < loop.stop.lo:
        return ZERO
    start, stop = (linear(_unclamped(end), {}) for end in (loop.start, loop.stop))
    twice = start.plus(stop).shifted(-1)
    if twice.constant == 0 and list(twice.factors.values()) == [2]:
        return Linear(dict.fromkeys(twice.factors, 1))
    return _UNKNOWN


def _unclamped(index: Expr) -> Expr:
    """A clamp at an image's edge moves no pixel inside it."""

    def inner(expr: Expr) -> Expr:
        if expr.op not in (Op.MIN, Op.MAX):
            return expr
        free = [arg for arg in expr.args if not _is_edge(arg, expr.op is Op.MAX)]
        return free[0] if len(free) == 1 else expr

    return rewrite([index], inner)[index]


def _is_edge(bound: Expr, is_lower: bool) -> bool:
    """Whether it is 0 for a lower bound, or made of sizes for an upper one."""
    if is_lower:
        return bound.lo == bound.hi == 0
    names = [local.name for local in st.locals_in([bound])]
    return bool(names) and all(name.startswith(_GIVEN) for name in names)


class _Function:
    """Lists the accesses to arrays with rows. A variable that is assigned once is written out."""

    def __init__(self, function: st.Function, positions: tuple[int, ...]) -> None:
        self._function = function
        self._positions: Mapping[st.ArrayRef, int] = dict(
            zip(function.arrays, positions, strict=True)
        )
        assigned = (local for s in st.statements(function.body) for local in st.targets(s))
        self._assignments = Counter(local.name for local in assigned)
        self._values: dict[str, Expr] = {}

    def accesses(self) -> Iterator[_Access]:
        return self._block(self._function.body, ())

    def _written_out(self, expr: Expr) -> Expr:
        def value(part: Expr) -> Expr:
            if not isinstance(part, Local):
                return part
            if not self._assignments[part.name]:
                return Local.make(_GIVEN + part.name, part.dtype, part.lo, part.hi)
            return self._values.get(part.name, part)

        return rewrite([expr], value)[expr]

    def _index(self, expr: Expr) -> Linear:
        form = linear(_unclamped(self._written_out(expr)), {})
        return _UNKNOWN if any(self._assignments[name] > 1 for name in form.names()) else form

    def _block(self, block: st.Block, loops: tuple[st.For, ...]) -> Iterator[_Access]:
        for statement in block:
            inside = loops
            match statement:
                case st.Assign(local, value) if self._assignments[local.name] == 1:
                    self._values[local.name] = self._written_out(value)
                case st.For(local, start, stop, step):
                    start, stop = self._written_out(start), self._written_out(stop)
                    inside = (*loops, st.For(local, start, stop, step, ()))
                case st.Load() | st.Store():
                    yield from self._element(statement, loops)
                case st.Fork(function, arrays) if all(a in self._positions for a in arrays):
                    positions = tuple(self._positions[array] for array in arrays)
                    yield from _Function(function, positions).accesses()
                case st.Invoke() | st.Fork():
                    for array, writes in st.array_uses([statement]):
                        if array.has_rows and array in self._positions:
                            yield _Access(self._positions[array], _UNKNOWN, _UNKNOWN, loops, writes)
            for inner in st.blocks_of(statement):
                yield from self._block(inner, inside)

    def _element(
        self, statement: st.Load | st.Store, loops: tuple[st.For, ...]
    ) -> Iterator[_Access]:
        element, writes = statement.element, isinstance(statement, st.Store)
        fills = isinstance(statement, st.Store) and st.is_fixed(statement.value)
        for array in element.arrays:
            if array.has_rows and array in self._positions:
                row, column = self._index(element.row), self._index(element.column)
                yield _Access(self._positions[array], row, column, loops, writes, fills)
