"""The IR's one node type, and walks over it that never recurse.

An expression is a scalar, or a grid of pixels with a fixed number of channels. Equal
expressions are one object, so `is` compares them. `build.make` is the only constructor.

Leaves:
    const                   attr (dtype, value)
    symbol                  attr Symbol: a tunable or an input's size, given at run time
    local                   attr Symbol: a variable of a loop kernel
    coord(h, w)             attr "x" or "y"
    array(h, w)             attr Array: an input, an array variable or the state
    data                    attr Data: a constant table
Point operations: see `semantics.POINT`. A scalar or a single channel broadcasts.
Others:
    channel(e)              attr index
    stack(e...)             single channels, side by side
    fill(e, h, w)           attr channels: `e` broadcast over a grid
    copy(e)                 attr (dtype, tag): `e`, stored apart as `dtype`
    sample(e, h, w)         attr Sampling: neighbours and rate changes down
    tile(e...)              attr (nx, ny): a block of pixels for each pixel
    gather(e, x, y)         `e` at computed, clamped coordinates
    pack(e)                 one channel of bytes as u32 words, a bit for each that isn't 0
    unpack(e, width)        those words as a mask again
    planes(e)               the channels, one below the other
    reduce(e)               attr "add", "min" or "max": one pixel for each row
    histogram(e, bands)     attr bins: one row of counts for each band
    call(e...)              attr Routine or HostRoutine; `result(call)`, attr index, reads it
The planner adds `mulhi`, `fetch` and `transpose` (see `compiler/prepare.py`), and `index`, `row`,
`pitch` and `load` (see `compiler/plan.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from pixloom.runtime.ir.dtypes import DType

# What an expression's value depends on.
X, Y, MEMORY, LOCAL = 1, 2, 4, 8


class Expr:
    """A typed operation. `lo` and `hi` bound an integer or a truth value."""

    __slots__ = (
        "__weakref__", "args", "attr", "channels", "dtype", "grid", "hi", "lo", "op", "varies",
    )  # fmt: skip

    op: str
    args: tuple[Expr, ...]
    attr: Any
    dtype: DType
    lo: int
    hi: int
    channels: int
    grid: Grid | None
    varies: int

    @property
    def value(self) -> Any:
        """The number that a `const` stands for."""
        return self.attr[1]

    @property
    def size(self) -> Grid:
        """The grid of an expression that is known to have one."""
        assert self.grid is not None
        return self.grid

    def __repr__(self) -> str:
        return f"<{self.op} {self.dtype}{'' if self.attr is None else f' {self.attr!r:.60}'}>"


class Grid(NamedTuple):
    height: Expr
    width: Expr


class Symbol(NamedTuple):
    name: str
    dtype: DType
    lo: int = 0
    hi: int = 0


class Array(NamedTuple):
    name: str
    dtype: DType
    channels: int


class Data(NamedTuple):
    dtype: DType
    shape: tuple[int, int, int]
    content: bytes


class Border(NamedTuple):
    """What lies outside an image. A mirror doesn't repeat the edge pixel."""

    mode: Literal["replicate", "mirror", "constant"] = "replicate"
    outside: Expr | None = None


class Sampling(NamedTuple):
    """Pixel (x, y) reads the source at (x * sx + dx, y * sy + dy).

    Before the offset, that position lies at most `beyond` past the source's last column and row.
    """

    dx: int = 0
    dy: int = 0
    sx: int = 1
    sy: int = 1
    border: Border = Border()
    beyond: tuple[int, int] = (0, 0)


def walk(roots: Iterable[Expr], stop: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Everything under `roots`, operands first. A node that `stop` accepts is listed as a leaf."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        expr, expanded = pending.pop()
        if expanded:
            order.append(expr)
        elif expr not in seen:
            seen.add(expr)
            pending.append((expr, True))
            if stop is None or not stop(expr):
                pending.extend([(arg, False) for arg in reversed(expr.args) if arg not in seen])
    return order
