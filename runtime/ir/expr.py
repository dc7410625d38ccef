"""The base of every expression, and walks over expressions that never recurse.

An expression is a scalar, or a grid of pixels with a fixed number of channels. Each operation is a
class. Its `make` infers the type, the range and the grid, folds what it can, and shares equal
nodes, so `is` compares expressions. `make` may therefore return another class than its own.

`points` has the scalars and point operations, `images` the operations on grids, and `calls` the
calls of loop and host kernels. The compiler adds operations of its own.
"""

from __future__ import annotations

import inspect
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, ClassVar, NamedTuple

from pixloom.runtime.ir.dtypes import DType, narrowest, u64
from pixloom.runtime.ir.ops import Op

# What an expression's value depends on: the bits of `Expr.varies`.
X, Y, MEMORY, LOCAL = 1, 2, 4, 8


class _Entry(weakref.ref["Expr"]):
    """A `WeakValueDictionary` runs several functions in Python for each one that it makes."""

    __slots__ = ("key",)
    key: object


_nodes: dict[object, _Entry] = {}
_lock = threading.RLock()
"""The collector may forget a node in the thread that is adding another."""
if os.name == "posix":
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def _forget(entry: _Entry, nodes: dict[object, _Entry] = _nodes, lock: Any = _lock) -> None:
    """It holds what it uses, since it also runs while Python exits."""
    with lock:
        if nodes.get(entry.key) is entry:
            del nodes[entry.key]


class Grid(NamedTuple):
    height: Expr
    width: Expr


class Arg:
    """Names the operand at a position of `Expr.args`."""

    def __init__(self, position: int) -> None:
        self.position = position

    def __get__(self, expr: Expr, owner: type) -> Expr:
        return expr.args[self.position]


class Expr:
    """A typed operation. `lo` and `hi` bound an integer or a truth value.

    A subclass names its operands with `Arg`, and annotates its attributes: the constants that say
    which operation of its kind it is.
    """

    args: tuple[Expr, ...]
    attributes: tuple[Any, ...]
    dtype: DType
    lo: int
    hi: int
    channels: int
    grid: Grid | None
    varies: int
    op: Op | None = None
    """Which point operation it is, if it is one."""
    attribute_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.attribute_names += tuple(inspect.get_annotations(cls))

    @classmethod
    def node(cls, args: tuple[Expr, ...], *attributes: Any) -> Expr:
        """The node of this class, or a simpler one with the same value, grid and channels."""
        key = (cls, args, cls.identity(attributes))
        if (entry := _nodes.get(key)) is not None and (known := entry()) is not None:
            return known
        expr = cls.unshared(args, attributes)
        simpler = expr.simplified()
        if simpler is None:
            own = _Entry(expr, _forget)
            own.key = key
            with _lock:
                if (known := _nodes.setdefault(key, own)()) is None:
                    _nodes[key], known = own, expr
            return known
        if expr.grid is not None and (simpler.grid, simpler.channels) != (expr.grid, expr.channels):
            return Fill.make(simpler, expr.grid, expr.channels)
        if simpler.channels != expr.channels:
            return Stack.make([simpler] * expr.channels)
        return simpler

    @classmethod
    def unshared(cls, args: tuple[Expr, ...], attributes: tuple[Any, ...]) -> Expr:
        expr = cls()
        expr.args, expr.attributes = args, attributes
        channels, grid, varies = 1, None, 0
        for arg in args:
            if arg.channels > channels:
                channels = arg.channels
            grid = grid or arg.grid
            varies |= arg.varies
        expr.channels, expr.grid, expr.varies = channels, grid, varies
        for name, value in zip(cls.attribute_names, attributes, strict=True):
            setattr(expr, name, value)
        expr.infer()
        return expr

    @staticmethod
    def identity(attributes: tuple[Any, ...]) -> Hashable:
        """Equal for attributes that mean the same."""
        return attributes

    def infer(self) -> None:
        """Set the type and the range. The channels, grid and `varies` start as the operands'."""
        raise TypeError(f"{type(self).__name__} is no operation")

    def simplified(self) -> Expr | None:
        """An equal, simpler expression, which may lack the grid or the channels."""
        return None

    def with_args(self, args: Iterable[Expr]) -> Expr:
        """The same operation on other operands."""
        args = tuple(args)
        return self if args == self.args else self.node(args, *self.attributes)

    @property
    def size(self) -> Grid:
        """The grid of an expression that is known to have one."""
        assert self.grid is not None
        return self.grid

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.dtype} {self.attributes!r:.60}>"

    def set_type(self, dtype: DType) -> None:
        self.dtype, self.lo, self.hi = dtype, dtype.lo, dtype.hi

    def set_range(self, lo: int, hi: int) -> None:
        self.dtype, self.lo, self.hi = narrowest(lo, hi), lo, hi

    def set_type_like(self, *sources: Expr) -> None:
        """For an expression that holds values of its sources."""
        if (first := sources[0]).dtype is u64:
            self.set_type(u64)
        elif len(sources) == 1 and first.dtype.is_integer:
            self.set_range(first.lo, first.hi)
        elif any(source.dtype.is_integer for source in sources):
            self.set_range(min(s.lo for s in sources), max(s.hi for s in sources))
        else:
            self.set_type(sources[0].dtype)

    def set_stored(self, grid: Grid, channels: int) -> None:
        """For an expression whose pixels come from memory."""
        self.grid, self.channels, self.varies = grid, channels, X | Y | MEMORY


class Fill(Expr):
    """A value broadcast over a grid, and over channels if it has only one."""

    source, height, width = Arg(0), Arg(1), Arg(2)
    channels: int

    @classmethod
    def make(cls, source: Expr, grid: Grid, channels: int) -> Expr:
        return cls.node((source, *grid), channels)

    def infer(self) -> None:
        self.set_type_like(self.source)
        self.grid = Grid(self.height, self.width)

    def simplified(self) -> Expr | None:
        same = (self.source.grid, self.source.channels) == (self.grid, self.channels)
        return self.source if same else None


class Stack(Expr):
    """Single channels, side by side."""

    @classmethod
    def make(cls, channels: Iterable[Expr]) -> Expr:
        return cls.node(tuple(channels))

    def infer(self) -> None:
        self.set_type_like(*self.args)
        self.channels = len(self.args)

    def simplified(self) -> Expr | None:
        return self.args[0] if len(self.args) == 1 else None


def walk(roots: Iterable[Expr], stop: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Everything under `roots`, operands first. A node that `stop` accepts is listed as a leaf."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        if (stop is not None and stop(root)) or not root.args:
            order.append(root)
            continue
        path = [(root, iter(root.args))]
        while path:
            for arg in path[-1][1]:
                if arg not in seen:
                    seen.add(arg)
                    if (stop is None or not stop(arg)) and arg.args:
                        path.append((arg, iter(arg.args)))
                        break
                    order.append(arg)
            else:
                order.append(path.pop()[0])
    return order


def rewrite(
    roots: Iterable[Expr],
    rule: Callable[[Expr], Expr],
    stop: Callable[[Expr], bool] | None = None,
) -> dict[Expr, Expr]:
    """Rebuild from the leaves up, passing each rebuilt node through `rule`. Maps old to new."""
    new: dict[Expr, Expr] = {}
    for expr in walk(roots, stop):
        is_leaf = stop is not None and stop(expr)
        new[expr] = rule(expr if is_leaf else expr.with_args([new[arg] for arg in expr.args]))
    return new


def replaced(root: Expr, old: Expr, new: Expr) -> Expr:
    return rewrite([root], lambda expr: new if expr is old else expr)[root]
