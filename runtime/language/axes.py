"""The axes that are in use while an element's expression is traced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from pixloom.runtime.ir.elements import Axis, Compute
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Gather

_in_use: ContextVar[int | None] = ContextVar("axes", default=None)


@contextmanager
def opened(extents: Sequence[Expr]) -> Iterator[list[Expr]]:
    """New axes, which differ from those around them."""
    first = _in_use.get() or 0
    token = _in_use.set(first + len(extents))
    try:
        yield [Axis.make(number, extent) for number, extent in enumerate(extents, first)]
    finally:
        _in_use.reset(token)


def as_number(element: Expr) -> Expr:
    """Outside any `px.compute`, an element is a scalar of its own."""
    return Gather.first(Compute.make(element, ())) if _in_use.get() is None else element
