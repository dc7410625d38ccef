"""Values with several parts: tuples, records, views and containers.

At run time each is only its numbers. So one walk over the parts lets any of them be kept in a
variable, chosen by a condition or returned from a function.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import DType, string
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.language.value import Value, lift


class Structure:
    """A frozen dataclass whose expressions may change at run time. The rest is its type."""

    hints: ClassVar[tuple[str, ...]] = ()
    """Its fields that may be None, and become that where structures that differ in them meet."""


@dataclass(frozen=True)
class ViewTarget(Structure):
    """Which array a view looks into: the one of `options` whose number `selector` has."""

    selector: Expr
    options: frozenset[tuple[int, st.ArrayRef]]

    @property
    def arrays(self) -> set[st.ArrayRef]:
        return {array for _, array in self.options}

    @property
    def only(self) -> st.ArrayRef:
        """The array, where there is no choice."""
        ((_, array),) = self.options
        return array

    @property
    def target(self) -> st.ArrayRef | st.Choice:
        if len(self.options) == 1:
            return self.only
        return st.Choice(self.selector, tuple(sorted(self.options, key=lambda option: option[0])))


def is_number(item: Any) -> bool:
    if isinstance(item, Value):
        return not item.dims and item.channels == 1 and item.dtype is not string
    return isinstance(item, int | float | np.number)


def scalar(operand: Any, beside: DType | None = None) -> Expr:
    if isinstance(operand, Structure):
        raise KernelError(f"expected one number, and got {operand}")
    value = lift(operand, beside)
    if value.dims or value.channels > 1:
        raise KernelError(f"expected one number, and got a {value.tensor.type}; index it")
    return value.expr


def parts_of(value: Any) -> dict[Any, Any] | None:
    """The parts by position, key or field, or None for a value that has none."""
    if isinstance(value, Structure):
        return vars(value)
    if isinstance(value, (tuple, list)):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else None


def with_parts(value: Any, parts: dict[Any, Any]) -> Any:
    if isinstance(value, Structure):
        return replace(value, **parts)  # type: ignore[type-var]
    if isinstance(value, dict):
        return parts
    return tuple.__new__(type(value) if isinstance(value, tuple) else tuple, parts.values())


def mapped(value: Any, change: Callable[[Any], Any], whole: tuple[type, ...] = ()) -> Any:
    """Replace what has no parts, and what is of a type in `whole`."""
    if type(value) is Value or isinstance(value, whole) or (parts := parts_of(value)) is None:
        return change(value)
    changed = parts
    for key, part in parts.items():
        if (new := mapped(part, change, whole)) is not part:
            changed = dict(parts) if changed is parts else changed
            changed[key] = new
    return value if changed is parts else with_parts(value, changed)


def with_exprs(value: Any, change: Callable[[Expr], Expr]) -> Any:
    """Replace each number that isn't fixed. Python's lists become tuples, as `[a, b]` is one."""

    def leaf(part: Any) -> Any:
        if isinstance(part, list):
            return with_exprs(tuple(part), change)
        if isinstance(part, Expr) and not st.is_fixed(part):
            return change(part)
        if not isinstance(part, Value) or st.is_fixed(part.expr):
            return part
        new = change(scalar(part))
        return part if new is part.expr else Value(new, (), part.declared)

    return mapped(value, leaf, (list,))


def leaves(value: Any, kind: type[Any] | tuple[type[Any], ...]) -> list[Any]:
    """The parts of one type, at any depth."""
    found, pending = [], [value]
    while pending:
        if isinstance(part := pending.pop(), kind):
            found.append(part)
        elif isinstance(part, (tuple, list)):
            pending += reversed(part)
        elif isinstance(part, (Structure, dict)):
            pending += reversed((part if isinstance(part, dict) else vars(part)).values())
    return found


def changing_exprs(value: Any) -> list[Expr]:
    exprs = [*leaves(value, Expr), *(part.expr for part in leaves(value, Value))]
    return [expr for expr in exprs if not st.is_fixed(expr)]
