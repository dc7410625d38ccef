"""Tensors that a kernel defines element by element, and folds along reduction axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, f32, u8, u64
from pixloom.runtime.ir.elements import Axis, Compute, Element, ExactProduct, axes_in, substituted
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Fold, Gather
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import const
from pixloom.runtime.language import axes, tracing
from pixloom.runtime.language.functions import side
from pixloom.runtime.language.value import Value, lift
from pixloom.runtime.limits import MAX_PIXELS

_MOST_DIMENSIONS = 8


def _extents(shape: Sequence[Any]) -> list[Expr]:
    if not isinstance(shape, Sequence) or len(shape) > _MOST_DIMENSIONS:
        raise KernelError(f"a shape is a tuple of at most {_MOST_DIMENSIONS} sizes")
    extents = [side(size, MAX_PIXELS) for size in shape]
    if math.prod(extent.lo for extent in extents) > MAX_PIXELS:
        raise KernelError(f"a tensor has at most {MAX_PIXELS} elements")
    tracing.require(ar.le(_count(extents), MAX_PIXELS), "a tensor has too many elements")
    return extents


def _count(extents: Sequence[Expr]) -> Expr:
    """It stops just past the limit."""
    return reduce(lambda a, b: ar.minimum(ar.mul(a, b), MAX_PIXELS + 1), extents, ar.ONE)


def _number(result: Any) -> Value[Any]:
    number = lift(result)
    if number.dims or number.channels > 1:
        raise KernelError(f"an element is one number, and this is a {number.tensor.type}")
    return number


def _renumbered(root: Expr, old: Sequence[Expr]) -> Expr:
    """With these axes counted from 0."""
    pairs = ((axis, n) for n, axis in enumerate(old) if isinstance(axis, Axis))
    return substituted(root, {axis: Axis.make(n, axis.extent) for axis, n in pairs})


def compute(shape: Sequence[Any], element: Callable[..., Any]) -> Value[Any]:
    """The tensor whose element at each index is `element(*index)`."""
    extents = _extents(shape)
    with axes.opened(extents) as own:
        number = _number(element(*map(Value, own)))
    if not set(axes_in(number.expr)) <= set(own):
        raise KernelError("a tensor can't depend on the indices of another px.compute around it")
    tensor = Compute.make(_renumbered(number.expr, own), extents)
    return Value(tensor if extents else Gather.first(tensor), tuple(extents), number.declared)


def reshape(tensor: Value[Any], shape: Sequence[Any]) -> Value[Any]:
    """The same elements, in row-major order, in another shape."""
    source, extents = lift(tensor), _extents(shape)
    had, count = _count([lift(size).expr for size in source.shape]), _count(extents)
    tracing.require(ar.eq(had, count), "{} elements don't fill a shape of {}", had, count)
    stored = ar.on_grid(source.expr, ar.grid_of(source.dims))

    def element(*index: Value[Any]) -> Value[Any]:
        return Value(Element.make(stored, (i.expr for i in index), extents), (), source.declared)

    return compute([Value(extent) for extent in extents], element)


def _fold(fold: Fold, sizes: Sequence[Any], term: Callable[..., Any], start: Any) -> Value[Any]:
    """A tensor of its own, over the axes around it that it uses, and an element of that."""
    extents = _extents(sizes)
    with axes.opened(extents) as own:
        number = _number(term(*map(Value, own)))
    number = number.astype(u8) if number.dtype is boolean else number
    if number.dtype is u64:
        raise KernelError("a u64 can't be folded; convert it with .astype(px.s64)")
    if start is None:
        first: Expr = const(number.bounds[fold is Op.MIN], number.dtype)
        if number.dtype.is_float:
            first = const(math.inf if fold is Op.MIN else -math.inf, number.dtype)
    else:
        first = _number(lift(start, number.dtype)).expr
    value, first = ar.promote(number.expr, first)
    if fold is Op.ADD and value.op is Op.MUL and value.dtype is f32:
        value = ExactProduct.make(*value.args)
    outer = [axis for axis in axes_in(value, first) if axis not in own]
    value, first = (_renumbered(root, [*outer, *own]) for root in (value, first))
    shape = [axis.extent for axis in outer]
    tensor = Compute.folding(fold, value, first, shape, extents or [ar.ONE])
    declared = None if fold is Op.ADD else number.declared
    return Value(axes.as_number(Element.make(tensor, outer, shape)), (), declared)


def sum_over(sizes: Sequence[Any], term: Callable[..., Any], start: Any = 0) -> Value[Any]:
    """`start`, plus `term(*index)` for each index in row-major order. Floats keep their type.

    A term that is a product in f32 is multiplied and added with one rounding.
    """
    return _fold(Op.ADD, sizes, term, start)


def min_over(sizes: Sequence[Any], term: Callable[..., Any]) -> Value[Any]:
    """The least `term(*index)`. NaNs are passed over; if all are NaN, it is infinite."""
    return _fold(Op.MIN, sizes, term, None)


def max_over(sizes: Sequence[Any], term: Callable[..., Any]) -> Value[Any]:
    """The greatest `term(*index)`. NaNs are as in `min_over`."""
    return _fold(Op.MAX, sizes, term, None)
