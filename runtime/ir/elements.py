"""Tensors that are defined element by element, as a network's layers are.

A `Compute` holds a scalar expression of its axes. That expression reads other tensors through
`Element`, and is the only place where an `Axis` or an `Element` may stand.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import f32
from pixloom.runtime.ir.expr import MEMORY, Arg, Expr, rewrite, walk
from pixloom.runtime.ir.images import Fold
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, const
from pixloom.runtime.ir.ranges import require_s64
from pixloom.runtime.limits import MAX_PIXELS

AXIS = 32
"""The bit of `Expr.varies` for what depends on the axes of a `Compute`."""


class Axis(Expr):
    """An index that goes from 0 up to its extent. Along an axis of one element it is a constant."""

    extent = Arg(0)
    number: int

    @classmethod
    def make(cls, number: int, extent: Expr) -> Expr:
        return cls.node((extent,), number)

    def infer(self) -> None:
        self.set_range(0, self.extent.hi - 1)
        self.varies = AXIS

    def simplified(self) -> Expr | None:
        return None if self.hi else const(0)


class Element(Expr):
    """One element of a source whose elements, in row-major order, are taken to fill `shape`.

    Past the bounds it is `outside`, or without that, the indices are clamped.
    """

    source = Arg(0)
    outside: Const | None

    @classmethod
    def make(
        cls,
        source: Expr,
        indices: Iterable[Expr],
        shape: Iterable[Expr],
        outside: Const | None = None,
    ) -> Expr:
        return cls.node((source, *indices, *shape), outside)

    @property
    def indices(self) -> tuple[Expr, ...]:
        return self.args[1 : len(self.args) // 2 + 1]

    @property
    def shape(self) -> tuple[Expr, ...]:
        return self.args[len(self.args) // 2 + 1 :]

    def infer(self) -> None:
        self.set_type_like(self.source, *([] if self.outside is None else [self.outside]))
        self.grid, self.channels, self.varies = None, 1, AXIS | MEMORY


class ExactProduct(Expr):
    """The product of two f32 as the term of a sum, which then rounds only once at each step."""

    @classmethod
    def make(cls, a: Expr, b: Expr) -> Expr:
        return cls.node((a, b))

    def infer(self) -> None:
        self.set_type(f32)
        self.varies |= AXIS


class Compute(Expr):
    """A tensor whose element is `value`, with its axes numbered from 0.

    With a `fold`, the axes after the first `rank` are reduction axes: the element starts as
    `start`, and is then combined with the value at each place along them, in row-major order.
    """

    value, start = Arg(0), Arg(1)
    rank: int
    fold: Fold | None

    @classmethod
    def make(cls, value: Expr, shape: Sequence[Expr]) -> Expr:
        return cls.node((value, const(0), *shape), len(shape), None)

    @classmethod
    def folding(
        cls, fold: Fold, value: Expr, start: Expr, shape: Sequence[Expr], over: Sequence[Expr]
    ) -> Expr:
        return cls.node((value, start, *shape, *over), len(shape), fold)

    @property
    def extents(self) -> tuple[Expr, ...]:
        return self.args[2:]

    @property
    def shape(self) -> tuple[Expr, ...]:
        return self.extents[: self.rank]

    @property
    def axes(self) -> list[Expr]:
        return [Axis.make(number, extent) for number, extent in enumerate(self.extents)]

    @cached_property
    def operands(self) -> list[Expr]:
        """The tensors and scalars that it takes from outside."""
        return [e for e in walk(self.args, is_operand) if is_operand(e)]

    def infer(self) -> None:
        value, start = self.value, self.start
        if self.fold is None or not value.dtype.is_integer:
            self.set_type_like(value)
        elif self.fold is Op.ADD:
            most = min(math.prod(extent.hi for extent in self.extents[self.rank :]), MAX_PIXELS)
            ends = start.lo + min(value.lo, 0) * most, start.hi + max(value.hi, 0) * most
            self.set_range(*require_s64(*ends))
        else:
            self.set_type_like(value, start)
        self.set_stored(ar.grid_of(self.shape), 1)


def is_operand(expr: Expr) -> bool:
    """Whether it has a value apart from any axes."""
    return not expr.varies & AXIS


def inner_nodes(roots: Iterable[Expr]) -> list[Expr]:
    """All that varies with the axes under some elements' expressions, operands first."""
    return [expr for expr in walk(roots, is_operand) if not is_operand(expr)]


def axes_in(*roots: Expr) -> list[Axis]:
    found = (expr for expr in inner_nodes(roots) if isinstance(expr, Axis))
    return sorted(found, key=lambda axis: axis.number)


def changed(root: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """An element's expression, with each node that varies passed through `rule`."""
    return rewrite([root], lambda e: e if is_operand(e) else rule(e), is_operand)[root]


def substituted(root: Expr, new: Mapping[Expr, Expr]) -> Expr:
    """All of `new` at once, so that axes may trade places."""
    replaced: dict[Expr, Expr] = {}
    for expr in walk([root], lambda e: e in new or is_operand(e)):
        if expr in new or is_operand(expr):
            replaced[expr] = new.get(expr, expr)
        else:
            replaced[expr] = expr.with_args(replaced[arg] for arg in expr.args)
    return replaced[root]
