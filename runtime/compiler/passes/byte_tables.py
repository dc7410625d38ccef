"""Computes a costly function of one byte once for each value, and looks the pixels up in that."""

from __future__ import annotations

from typing import NamedTuple

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.plan.rows import FAST_TABLES
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, u8, u64
from pixloom.runtime.ir.expr import Expr, Fill, Grid, Stack, X, Y, walk
from pixloom.runtime.ir.images import Channel, Coord, Gather
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise

_TABLE = Grid(ar.ONE, ar.term(256))
_MOST_TABLES = 4
_FEWEST_PIXELS = 4096
_SHUFFLED, _GATHERED = 36, 75
"""What a look-up costs in a table of bytes and in any other, if an operation on bytes costs 1."""
_WITH_FAST_TABLES = 18
"""A function that is worth a table on some CPUs, unless its byte is in wide lanes already."""
_SLOW = {Op.DIV: 6, Op.SQRT: 10, Op.FLOORDIV: 32, Op.MOD: 32, Op.ROUND: 8}
"""Operations that cost so many times the bytes of their result."""
_GAIN = 1.3
"""A table must pay for its own phase too."""


class _Function(NamedTuple):
    byte: Expr
    """The only image that it depends on."""
    steps: frozenset[Expr]
    """What it computes for a pixel, or enough of that to be worth any table."""
    by_channel: bool = False
    """Whether it takes numbers that differ from channel to channel."""

    @property
    def cost(self) -> int:
        return sum(map(_cost, self.steps))


def tabulate_bytes(program: ImageProgram, target: Target) -> ImageProgram:
    order = walk(program.roots)
    functions: dict[Expr, _Function] = {}
    ends = set(program.roots)
    for expr in order:
        if function := _as_function(expr, functions):
            functions[expr] = function
            continue
        ends.update(expr.args)
        if expr.dtype is u8 and _is_large_image(expr):
            functions[expr] = _Function(expr, frozenset())
    wide: set[Expr] = set()
    for expr in order:
        is_warp = isinstance(expr, Gather) and expr.y.varies & X
        inherits = isinstance(expr, Pointwise | Stack) and not wide.isdisjoint(expr.args)
        if is_warp or inherits or (expr.dtype.is_float and expr.varies & X):
            wide.add(expr)

    new: dict[Expr, Expr] = {}
    for expr in order:
        direct = new[expr] = expr.with_args(new[arg] for arg in expr.args)
        if expr not in ends or expr not in functions or expr.dtype in (boolean, u64):
            continue
        function = functions[expr]
        always = function.cost > _GAIN * _look_up_cost(expr)
        stays_narrow = expr.dtype.size == 1 and function.byte not in wide
        if always or (stays_narrow and function.cost > _WITH_FAST_TABLES and expr.op):
            found = _looked_up(expr, function, new)
            if (found.dtype, found.lo, found.hi) == (expr.dtype, expr.lo, expr.hi):
                new[expr] = found if always else ar.select(FAST_TABLES, found, direct)
    return program.rewritten(new)


def _looked_up(expr: Expr, function: _Function, new: dict[Expr, Expr]) -> Expr:
    def entries(byte: Expr, channel: int) -> Expr:
        return Gather.make(_table(expr, function.byte, channel, new), byte, ar.term(0))

    byte = new[function.byte]
    if not function.by_channel:
        return entries(byte, 0)
    return Stack.make(entries(Channel.make(byte, c), c) for c in range(expr.channels))


def _is_large_image(expr: Expr) -> bool:
    if expr.varies & (X | Y) != X | Y or not expr.grid:
        return False
    return expr.grid.height.hi * expr.grid.width.hi >= _FEWEST_PIXELS


def _operands(expr: Expr) -> tuple[Expr, ...]:
    """Those that it takes pixel by pixel."""
    return expr.args[1:] if isinstance(expr, Gather) else expr.args


def _scalar(expr: Expr) -> Expr | None:
    """The one number that it is in all pixels, or one for each channel."""
    number = expr.source if isinstance(expr, Fill) else expr
    return number if number.grid is None and number.channels <= _MOST_TABLES else None


def _as_function(expr: Expr, functions: dict[Expr, _Function]) -> _Function | None:
    is_look_up = isinstance(expr, Gather) and expr.source.channels == 1
    if not is_look_up and not isinstance(expr, Pointwise):
        return None
    varying = [arg for arg in _operands(expr) if not _scalar(arg)]
    parts = [functions[arg] for arg in varying if arg in functions]
    if len(parts) < len(varying) or len({part.byte for part in parts}) != 1:
        return None
    numbers = filter(None, map(_scalar, _operands(expr)))
    by_channel = any(p.by_channel for p in parts) or any(n.channels > 1 for n in numbers)
    if expr.op is Op.SELECT and _scalar(expr.args[0]):  # a row computes only the side that it takes
        parts = [min(parts, key=lambda part: part.cost)]
    if ample := [part for part in parts if part.cost > _GAIN * _GATHERED]:
        return ample[0]._replace(by_channel=by_channel)
    steps = frozenset([expr]).union(*(part.steps for part in parts))
    return _Function(parts[0].byte, steps, by_channel)


def _look_up_cost(expr: Expr) -> int:
    return _SHUFFLED if expr.dtype.size == 1 else _GATHERED


def _cost(expr: Expr) -> int:
    if expr.op is None:
        return _look_up_cost(expr)
    return expr.dtype.size * _SLOW.get(expr.op, 1)


def _table(function: Expr, byte: Expr, channel: int, new: dict[Expr, Expr]) -> Expr:
    """`new` has what the scalars and the tables that it reads have become."""
    entries = {byte: ar.clamp(Coord.make(_TABLE, "x"), byte.lo, byte.hi)}
    pending = [function]
    while pending:
        expr = pending[-1]
        if number := _scalar(expr):
            entries[expr] = Channel.make(new[number], channel)
        elif missing := [arg for arg in _operands(expr) if expr is not byte and arg not in entries]:
            pending += missing
            continue
        elif expr is not byte:
            source = [new[expr.source]] if isinstance(expr, Gather) else []
            entries[expr] = expr.with_args([*source, *(entries[arg] for arg in _operands(expr))])
        pending.pop()
    return ar.on_grid(entries[function], _TABLE)
