"""The IR's constructor: it infers type, range and grid, folds, and shares equal nodes."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import semantics
from pixloom.runtime.ir.dtypes import DType, boolean, f64, narrowest, s32, s64, string, u8, u16, u32
from pixloom.runtime.ir.expr import LOCAL, MEMORY, Expr, Grid, Sampling, X, Y, walk
from pixloom.runtime.ir.ranges import RANGES
from pixloom.runtime.limits import MAX_SIDE

CHECKED = "checked"
"""The attribute of a loop kernel's operation that may pass s64, and then fails the run."""

_nodes: weakref.WeakValueDictionary[object, Expr] = weakref.WeakValueDictionary()


def const(value: float | str, dtype: DType | None = None) -> Expr:
    """A constant. An integer needs no type."""
    if dtype is not None and dtype.is_float:
        with np.errstate(over="ignore"):
            value = float(dtype.numpy.type(value))
    elif dtype is not string:
        value = int(value)
        if not s64.holds(value, value):
            raise KernelError(f"{value} doesn't fit 64 bits; write it as a float")
        dtype = boolean if dtype is boolean else narrowest(value, value)
    return make("const", (), (dtype, value))


def make(op: str, args: tuple[Expr, ...] = (), attr: Any = None) -> Expr:
    """The node for an operation, or a simpler one with the same value, grid and channels."""
    if attr == CHECKED:
        attr = None
    # 0.0 equals -0.0 and NaN equals nothing, so constants are told apart by their text.
    key = (op, args, repr(attr) if op == "const" else attr)
    if (known := _nodes.get(key)) is not None:
        return known
    expr = Expr()
    expr.op, expr.args, expr.attr = op, args, attr
    expr.channels, expr.grid, expr.varies = 1, None, 0
    for arg in args:
        expr.channels = max(expr.channels, arg.channels)
        expr.grid = expr.grid or arg.grid
        expr.varies |= arg.varies
    (_infer_point if op in semantics.POINT else _INFER[op])(expr)
    simpler = _fold(expr)
    if simpler is None:
        return _nodes.setdefault(key, expr)
    if expr.grid is not None and (simpler.grid, simpler.channels) != (expr.grid, expr.channels):
        return make("fill", (simpler, *expr.grid), expr.channels)
    if simpler.channels != expr.channels:
        return make("stack", (simpler,) * expr.channels)
    return simpler


def rewrite(
    roots: Iterable[Expr],
    rule: Callable[[Expr], Expr],
    stop: Callable[[Expr], bool] | None = None,
) -> dict[Expr, Expr]:
    """Rebuild from the leaves up, passing each rebuilt node through `rule`. Maps old to new."""
    new: dict[Expr, Expr] = {}
    for expr in walk(roots, stop):
        args = expr.args if stop and stop(expr) else tuple([new[arg] for arg in expr.args])
        new[expr] = rule(expr if args == expr.args else make(expr.op, args, expr.attr))
    return new


def replaced(root: Expr, old: Expr, new: Expr) -> Expr:
    return rewrite([root], lambda expr: new if expr is old else expr)[root]


def _typed(expr: Expr, dtype: DType) -> None:
    expr.dtype, expr.lo, expr.hi = dtype, dtype.lo, dtype.hi


def _bounded(expr: Expr, lo: int, hi: int) -> None:
    if not s64.holds(lo, hi):
        if not expr.varies & LOCAL:
            raise KernelError(
                f"this integer can reach {max(lo, hi, key=abs):.3g}, which is past 64 bits; "
                "give its parameters a px.Range, px.clamp it, or compute in floats"
            )
        expr.attr, lo, hi = CHECKED, min(max(lo, s64.lo), 0), max(min(hi, s64.hi), 0)
    expr.dtype, expr.lo, expr.hi = narrowest(lo, hi), lo, hi


def _like(expr: Expr, sources: Iterable[Expr]) -> None:
    """Type an expression that holds values of its sources."""
    sources = list(sources)
    if any(source.dtype.is_integer for source in sources):
        _bounded(expr, min(s.lo for s in sources), max(s.hi for s in sources))
    else:
        _typed(expr, sources[0].dtype)


def _infer_point(expr: Expr) -> None:
    op, last = expr.op, expr.args[-1]
    if op in semantics.CONVERSIONS:
        _typed(expr, expr.attr)
    elif last.dtype.is_float:
        _typed(expr, boolean if op in semantics.COMPARISONS else last.dtype)
    else:
        _bounded(expr, *RANGES[op](*expr.args))
        logical = op in ("and", "or", "xor", "select")
        if op in semantics.COMPARISONS or (logical and all(a.dtype is boolean for a in expr.args)):
            expr.dtype = boolean


def _const(expr: Expr) -> None:
    _typed(expr, expr.attr[0])
    if expr.dtype.hi:
        expr.lo = expr.hi = expr.value


def _symbol(expr: Expr) -> None:
    _typed(expr, expr.attr.dtype)
    if expr.dtype.is_integer:
        _bounded(expr, expr.attr.lo, expr.attr.hi)
    expr.varies = {"symbol": 0, "local": LOCAL, "index": X if expr.attr.name == "x" else Y}[expr.op]


def _coord(expr: Expr) -> None:
    expr.grid, expr.varies = Grid(*expr.args), X if expr.attr == "x" else Y
    _bounded(expr, 0, expr.args[expr.attr == "x"].hi - 1)


def _stored(expr: Expr, grid: Grid, channels: int) -> None:
    expr.grid, expr.channels, expr.varies = grid, channels, X | Y | MEMORY


def _array(expr: Expr) -> None:
    _typed(expr, expr.attr.dtype)
    _stored(expr, Grid(*expr.args), expr.attr.channels)


def _data(expr: Expr) -> None:
    dtype, (height, width, channels), content = expr.attr
    _typed(expr, dtype)
    if dtype.is_integer:
        values = np.frombuffer(content, dtype.numpy)
        expr.lo, expr.hi = int(values.min()), int(values.max())
    _stored(expr, Grid(const(height), const(width)), channels)


def _channel(expr: Expr) -> None:
    _like(expr, expr.args)
    expr.channels = 1


def _stack(expr: Expr) -> None:
    _like(expr, expr.args)
    expr.channels = len(expr.args)


def _fill(expr: Expr) -> None:
    _like(expr, expr.args[:1])
    expr.grid, expr.channels = Grid(*expr.args[1:]), expr.attr


def _copy(expr: Expr) -> None:
    _like(expr, expr.args)
    expr.dtype = expr.attr[0]


def _sample(expr: Expr) -> None:
    source, outside = expr.args[0], expr.attr.border.outside
    _like(expr, [source] if outside is None else [source, outside])
    _stored(expr, Grid(*expr.args[1:]), source.channels)


def _tile(expr: Expr) -> None:
    _like(expr, expr.args)
    sides = zip(expr.size, reversed(expr.attr), strict=True)
    grown = [make("min", (make("mul", (side, const(n))), const(MAX_SIDE))) for side, n in sides]
    _stored(expr, Grid(*grown), expr.channels)


def _gather(expr: Expr) -> None:
    source, x, y = expr.args
    _like(expr, [source])
    expr.grid, expr.varies = x.grid or y.grid, x.varies | y.varies | MEMORY


def _planes(expr: Expr) -> None:
    _like(expr, expr.args)
    height = make("mul", (const(expr.channels), expr.size.height))
    _stored(expr, Grid(height, expr.size.width), 1)


def _reduce(expr: Expr) -> None:
    (source,) = expr.args
    if expr.attr != "add":
        _like(expr, [source])
    elif source.dtype.is_float:
        _typed(expr, f64)
    else:
        most = source.size.width.hi
        _bounded(expr, min(source.lo, 0) * most, max(source.hi, 0) * most)
    _stored(expr, Grid(source.size.height, const(1)), source.channels)


def _histogram(expr: Expr) -> None:
    _typed(expr, u32)
    _stored(expr, Grid(expr.args[1], const(expr.attr)), expr.channels)


def _transpose(expr: Expr) -> None:
    _like(expr, expr.args)
    expr.dtype = expr.args[0].dtype
    _stored(expr, Grid(expr.size.width, expr.size.height), expr.channels)


def _pack(expr: Expr) -> None:
    height, width = expr.size
    _typed(expr, u32)
    _stored(expr, Grid(height, make("shr", (make("add", (width, const(31))), const(5)))), 1)


def _unpack(expr: Expr) -> None:
    words, width = expr.args
    _typed(expr, u8)
    most = make("mul", (words.size.width, const(32)))
    exact = words.size.width is make("shr", (make("add", (width, const(31))), const(5)))
    _stored(expr, Grid(words.size.height, width if exact else make("min", (width, most))), 1)


def _call(expr: Expr) -> None:
    _typed(expr, u8)
    expr.grid, expr.channels, expr.varies = None, 1, MEMORY


def _result(expr: Expr) -> None:
    (call,) = expr.args
    made = call.attr.allocations[expr.attr]
    _typed(expr, made.dtype)
    _stored(expr, Grid(call.args[made.height], call.args[made.width]), made.channels)


def _row(expr: Expr) -> None:
    _typed(expr, expr.attr.store.dtype)
    if expr.attr.rolls:
        expr.varies |= Y


def _pitch(expr: Expr) -> None:
    _bounded(expr, -s32.hi, s32.hi)


def _load(expr: Expr) -> None:
    _like(expr, [expr.attr.like])
    if expr.attr.bytes:
        _typed(expr, {2: u16, 4: u32, 8: s64}[expr.attr.bytes])
    expr.varies |= MEMORY


_INFER: dict[str, Callable[[Expr], None]] = {
    "const": _const, "symbol": _symbol, "local": _symbol, "coord": _coord, "array": _array,
    "data": _data, "channel": _channel, "stack": _stack, "fill": _fill, "copy": _copy,
    "sample": _sample, "tile": _tile, "gather": _gather, "fetch": _gather, "planes": _planes,
    "reduce": _reduce, "histogram": _histogram, "call": _call, "result": _result, "row": _row,
    "load": _load, "index": _symbol, "pack": _pack, "unpack": _unpack,
    "transpose": _transpose, "pitch": _pitch,
}  # fmt: skip


def _fold(expr: Expr) -> Expr | None:
    """An equal, simpler expression, which may lack the grid or the channels."""
    op, args = expr.op, expr.args
    if op == "channel":
        source = args[0]
        if source.op == "stack":
            return source.args[int(expr.attr)]
        return source if source.channels == 1 else None
    if op == "stack":
        return args[0] if len(args) == 1 else None
    if op in ("fill", "sample"):
        same = (args[0].grid, args[0].channels) == (expr.grid, expr.channels)
        return args[0] if same and (op == "fill" or expr.attr[:4] == Sampling()[:4]) else None
    if op not in semantics.POINT or expr.attr == CHECKED:
        return None
    if expr.dtype.hi and expr.lo == expr.hi:
        return const(expr.lo, expr.dtype)
    if all(arg.op == "const" for arg in args):
        operands = [np.asarray(arg.value, semantics.working_type(arg.dtype)) for arg in args]
        with np.errstate(all="ignore"):
            return const(semantics.apply(op, expr.dtype, expr.attr, operands).item(), expr.dtype)
    if op == "select":
        if args[0].lo == args[0].hi:
            return args[1] if args[0].lo else args[2]
        return args[1] if args[1] is args[2] else None
    return _fold_binary(expr, *args) if len(args) == 2 else None


def _fold_binary(expr: Expr, a: Expr, b: Expr) -> Expr | None:
    op = expr.op
    if a.dtype.is_float:
        return a if op in ("mul", "div") and b.op == "const" and b.value == 1 else None
    if op in ("min", "max"):
        if a is b or a.hi <= b.lo:
            return a if op == "min" else b
        if b.hi <= a.lo:
            return b if op == "min" else a
        return None
    if op in ("add", "mul", "and", "or", "xor") and a.lo == a.hi:
        a, b = b, a
    if b.lo != b.hi or (a.dtype is boolean) != (expr.dtype is boolean):
        return None
    n = b.lo
    power_of_two = n > 0 and n & (n - 1) == 0
    if (n == 0 and op in ("add", "sub", "or", "xor", "shr")) or (
        n == 1 and op in ("mul", "floordiv")
    ):
        return a
    if op == "and" and n & (n + 1) == 0 and a.lo >= 0 and a.hi <= n:
        return a
    if op == "floordiv" and power_of_two:
        return make("shr", (a, const(n.bit_length() - 1)))
    if op == "mod" and power_of_two:
        return make("and", (a, const(n - 1)))
    return None
