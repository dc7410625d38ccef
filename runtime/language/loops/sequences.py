"""What a `for` can count through at run time: ranges, arrays, containers and their pairings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.passes import trip_count
from pixloom.runtime.ir.points import Const
from pixloom.runtime.language import functions
from pixloom.runtime.language.loops.builder import ZERO, current
from pixloom.runtime.language.loops.containers import Container
from pixloom.runtime.language.loops.objects import opened
from pixloom.runtime.language.loops.views import LENGTH_UNKNOWN, View
from pixloom.runtime.language.value import Value


@dataclass(frozen=True)
class Counted:
    """A range, and the item for each of its numbers."""

    stop: Callable[[], Expr]
    """It reads the length anew, for a list that changes while the loop goes through it."""
    item: Callable[[Expr], Any]
    start: Expr = ZERO
    step: Expr = ar.ONE
    lengths: frozenset[st.ArrayRef] = frozenset()
    """The arrays that `stop` reads."""

    def from_zero(self) -> Counted:
        """The same items, counted 0, 1, 2 and so on."""
        if self.start is ZERO and self.step is ar.ONE:
            return self
        count = current().hold("count", trip_count(self.start, self.stop(), self.step))
        return Counted(lambda: count, lambda i: self.item(ar.add(self.start, ar.mul(i, self.step))))

    def __iter__(self) -> Iterator[Any]:
        bounds = (self.start, self.stop(), self.step)
        if not all(isinstance(bound, Const) for bound in bounds):
            raise KernelError(LENGTH_UNKNOWN)
        return (self.item(ar.term(number)) for number in range(*(bound.lo for bound in bounds)))


def number(counter: Expr) -> Any:
    """A counter for the kernel's code. In an unrolled loop it is a plain `int`."""
    return counter.value if isinstance(counter, Const) else Value(counter)


def is_counted(item: Any) -> bool:
    return isinstance(item, Counted | View | Container) or (
        isinstance(item, Value) and bool(item.dims)
    )


def counted(items: Any) -> Counted:
    if isinstance(items, Counted):
        return items
    if isinstance(items, range):
        return counted_range(items.start, items.stop, items.step)
    if isinstance(items, tuple | list) and items and all(isinstance(n, int | float) for n in items):
        items = functions.constant(items)
    items = current().held("items", opened(items))
    if isinstance(items, View):
        return Counted(items.length, lambda i: items.at(i).get())
    if not isinstance(items, Container):
        raise KernelError("this needs a range, an array, a list or a table")
    lengths = items.state.place.arrays if isinstance(items.state, View) else ()
    return Counted(items.length, items.at, lengths=frozenset(lengths))


def counted_range(*args: Any) -> Counted:
    builder = current()
    if not 1 <= len(args) <= 3:
        raise KernelError("range takes one, two or three numbers")
    given = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
    start, stop, step = (
        builder.hold("bound", builder.integer(n, "a range's bound")) for n in given
    )
    if step.lo == step.hi == 0:
        raise KernelError("a range's step can't be 0")
    if step.lo <= 0 <= step.hi:
        message = f"{builder.line}: a step that may have either sign must be above 0"
        builder.check(ar.gt(step, 0), message)
        step = builder.hold("step", ar.clamp(step, 1, s64.hi))
    return Counted(lambda: stop, number, start, step)


def counted_enumerate(items: Any, start: Any = 0) -> Counted:
    inner, first = counted(items).from_zero(), current().held("first", start)
    return replace(inner, item=lambda i: (number(i) + first, inner.item(i)))


def counted_zip(*sequences: Any, strict: bool = False) -> Counted:
    builder, parts = current(), [counted(items).from_zero() for items in sequences]
    for part in parts[1:] if strict else ():
        lengths = (ar.maximum(each.stop(), 0) for each in (part, parts[0]))
        builder.check(ar.eq(*lengths), f"{builder.line}: the lengths differ")
    return Counted(
        lambda: reduce(ar.minimum, (part.stop() for part in parts)),
        lambda i: tuple(part.item(i) for part in parts),
        lengths=frozenset().union(*(part.lengths for part in parts)),
    )


def counted_reversed(items: Any) -> Counted:
    inner = counted(items).from_zero()
    last = current().hold("last", ar.sub(inner.stop(), 1))
    return Counted(lambda: ar.term(-1), inner.item, last, ar.term(-1))


COUNTED_FORMS: dict[Any, Callable[..., Counted]] = {
    enumerate: counted_enumerate, zip: counted_zip, reversed: counted_reversed,
}  # fmt: skip
"""What each of these builtins does with a sequence that exists only at run time."""
