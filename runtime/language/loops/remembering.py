"""Remembers traced calls of loop kernels, in memory and on disk, since parsing one is slow.

A call is traced on placeholders, which have the types and ranges of its arrays and symbols. So its
trace serves every node and graph that gives the kernel such arguments, wherever they come from.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import pickle
import uuid
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pixloom.runtime import user_cache
from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr, Grid, rewrite, walk
from pixloom.runtime.ir.images import Array, Data
from pixloom.runtime.ir.job import Check
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.ir.serials import serial_of, with_serial
from pixloom.runtime.language import known_rows, tracing
from pixloom.runtime.language.loops import dependencies
from pixloom.runtime.language.loops.structures import leaves, mapped
from pixloom.runtime.language.value import Value

_MOST_IN_MEMORY = 512

Values = dict[str, Any]


class Placeholder(Expr):
    """Stands for an array. Its operands are its height and width, and then its known `cells`."""

    number: int
    dtype: DType
    lo: int
    hi: int
    channels: int
    varies: int
    stored: bool
    cells: tuple[str, ...] | None

    def infer(self) -> None:
        self.grid = Grid(*self.args[:2])


def is_stored(expr: Expr) -> bool:
    """Whether an array lies in memory as its own type, whatever the planner decides."""
    return expr.stored if isinstance(expr, Placeholder) else isinstance(expr, Array | Result | Data)


class _TracedCall(NamedTuple):
    outputs: Values
    checks: list[Check]
    effects: list[Expr]


_calls: dict[str, _TracedCall] = {}


def remembered(trace: Callable[[Values], Values], arguments: Values, code: Any) -> Values:
    """`trace(arguments)`, where `code` is all else that decides the result."""
    record, stand_ins = tracing.current(), _StandIns()
    given = _with_exprs(arguments, stand_ins.of)
    pairs = list(zip(leaves(arguments, Value), leaves(given, Value), strict=True))
    ports = {new.dims: record.ports[old.dims] for old, new in pairs if old.dims in record.ports}
    described = mapped(given, stand_ins.describe)
    key = dependencies.digest(
        code, described, stand_ins.listing, [ports.get(new.dims) for _, new in pairs]
    )
    if key is None:
        return trace(arguments)
    if (call := _calls.pop(key, None) or _load(key)) is None:
        with tracing.recording(own := tracing.Trace(record.node, ports)):
            call = _TracedCall(trace(given), own.checks, own.effects)
        if own.states:  # they are named after their node
            return trace(arguments)
        _save(key, call)
    _calls[key] = call
    for oldest in list(_calls)[:-_MOST_IN_MEMORY]:
        _calls.pop(oldest, None)
    return _applied(call, stand_ins.originals, record)


def _with_exprs(values: Any, change: Callable[[Expr], Expr]) -> Any:
    def changed(part: Any) -> Any:
        if not isinstance(part, Value):
            return part
        expr, dims = change(part.expr), tuple(map(change, part.dims))
        return Value(expr, dims, part.declared, part.layout, part.columns, part.content)

    return mapped(values, changed)


class _StandIns:
    """Scalars keep their operations, since the parser learns from them how sizes are related."""

    def __init__(self) -> None:
        self.originals: dict[Expr, Expr] = {}
        self.listing: list[str] = []
        """A line for each expression that it has made, the same in every process."""
        self._new: dict[Expr, Expr] = {}
        self._lines: dict[Expr, int] = {}

    def of(self, root: Expr) -> Expr:
        for expr in walk([root], lambda e: e in self._new or e.grid is not None):
            if expr not in self._new:
                self._new[expr] = new = self._replaced(expr)
                for part in walk([new], self._lines.__contains__):
                    self._list(part)
        return self._new[root]

    def describe(self, part: Any) -> Any:
        if not isinstance(part, Value):
            return part
        lines = [self._lines[expr] for expr in (part.expr, *part.dims)]
        return Value, repr((lines, part.declared, part.layout, part.columns, part.content))

    def _list(self, expr: Expr) -> None:
        if expr not in self._lines:
            self._lines[expr], attributes = len(self._lines), expr.attributes
            if isinstance(expr, Data):
                attributes = expr.dtype, expr.shape, hashlib.sha256(expr.content).digest()
            operands = [self._lines[arg] for arg in expr.args]
            self.listing.append(repr((type(expr).__name__, operands, attributes)))

    def _replaced(self, expr: Expr) -> Expr:
        if isinstance(expr, Symbol) and not expr.name.startswith("/"):  # not one of the runtime's
            stem = expr.name.replace(".", "/").rpartition("/")[2]
            new: Expr = Symbol.make(f"{len(self.originals)}/{stem}", expr.dtype, expr.lo, expr.hi)
        elif expr.grid is not None and not isinstance(expr, Data):
            new = self._placeholder(expr)
        else:
            return expr.with_args([self._new[arg] for arg in expr.args])
        self.originals[new] = expr
        return new

    def _placeholder(self, array: Expr) -> Expr:
        cells = known_rows.known_cells(array)
        args = tuple(map(self.of, (*array.size, *(cells or {}).values())))
        new = Placeholder.node(
            args, len(self.originals), array.dtype, array.lo, array.hi, array.channels,
            array.varies, is_stored(array), None if cells is None else tuple(cells),
        )  # fmt: skip
        if cells is not None:
            known_rows.note_row(new, dict(zip(cells, args[2:], strict=True)))
        return new


def _applied(call: _TracedCall, originals: dict[Expr, Expr], record: tracing.Trace) -> Values:
    """The call's outputs on the real arguments. Its checks and effects go into the record."""
    roots = [expr for value in leaves(call.outputs, Value) for expr in (value.expr, *value.dims)]
    roots += [expr for check in call.checks for expr in (check.condition, *check.values)]
    real = rewrite([*roots, *call.effects], lambda e: originals.get(e, e), originals.__contains__)

    def every(exprs: Iterable[Expr]) -> tuple[Expr, ...]:
        return tuple(real[expr] for expr in exprs)

    record.checks += [
        check._replace(
            condition=real[check.condition], values=every(check.values), node=record.node
        )
        for check in call.checks
    ]
    record.effects += every(call.effects)
    return dict(_with_exprs(call.outputs, real.__getitem__))


# The cache holds compiled libraries too, so a pickle in it needs no more trust than it has.


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Expr):  # equal expressions must come back as one object
            return type(value).node, (value.args, *value.attributes)
        if isinstance(value, Routine):  # and so must one that several traces share
            with_serial(value, serial := serial_of(value) or uuid.uuid4().hex)
            return _routine, (vars(value), serial)
        return NotImplemented


def _routine(fields: dict[str, Any], serial: str) -> Routine:
    return with_serial(Routine(**fields), serial)


def _save(key: str, call: _TracedCall) -> None:
    content = io.BytesIO()
    with contextlib.suppress(RecursionError):
        _Pickler(content).dump(call)
        user_cache.write(user_cache.folder("traces") / key, content.getvalue())


def _load(key: str) -> _TracedCall | None:
    content = user_cache.read(user_cache.folder("traces") / key)
    return None if content is None else _TracedCall(*pickle.loads(content))
