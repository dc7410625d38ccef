"""Layers that fold whole axes: sums, means and extremes, softmax and the normalisations."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from pixloom.runtime.ir.dtypes import DType, f64, s32, s64
from pixloom.runtime.language import elements, maths
from pixloom.runtime.language import functions as fn
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers.arranging import moves_elements
from pixloom.runtime.networks.layers.elementwise import each, log1p
from pixloom.runtime.networks.layers.quantising import centred, real
from pixloom.runtime.networks.sizes import replaced
from pixloom.runtime.networks.tensors import (
    SHAPE_ELEMENTS,
    Quantisation,
    Tensor,
    UnsupportedError,
    compute,
    constant,
)

Fold = Literal["sum", "product", "min", "max"]

_FOLDS: dict[Fold, tuple[Callable[[Any, Any], Any], Callable[..., Any] | None]] = {
    "sum": (operator.add, elements.sum_over),
    "product": (operator.mul, None),
    "min": (fn.min, elements.min_over),
    "max": (fn.max, elements.max_over),
}
"""How each joins two terms, and how it folds an axis."""
_LONG_SUM = 4096
"""Terms past which a sum of f32 loses too many digits, and is taken in f64."""
_WEIGHT_BITS, _SHARE_BITS = 30, 24
"""The fraction bits of a quantised softmax: of each exponential, and of its share of their sum."""


def _fold(
    x: Tensor,
    fold: Fold,
    axes: Iterable[int],
    dtype: DType,
    term: Callable[..., Any] | None = None,
    *read: Tensor,
) -> Tensor:
    """The axes keep a size of 1. `term` takes an index of `x`, and by default gives its element."""
    axes, term = sorted({*map(x.axis, axes)}), term or x.element
    extents = [x.shape[axis] for axis in axes]
    count = math.prod(extents) if sizes.is_fixed(extents) else math.inf
    join, fold_over = _FOLDS[fold]
    # Written out, the fold of a shape is an expression of sizes, which a later size may use.
    written_out = count <= SHAPE_ELEMENTS and (x.array is not None or not fold_over or not axes)
    if not count or not (written_out or fold_over):
        raise UnsupportedError("over an axis that is empty or long")
    widened = fold == "sum" and dtype.is_float and count > _LONG_SUM

    def element(*index: Any) -> Any:
        def at(*inner: Any) -> Any:
            folded = dict(zip(axes, inner, strict=True))
            number = term(*(folded.get(axis, own) for axis, own in enumerate(index)))
            return number.astype(f64) if widened else number

        if written_out or not fold_over:
            return functools.reduce(join, (at(*inner) for inner in np.ndindex(*extents)))
        return fold_over(extents, at)

    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    return compute(shape, dtype, element, x, *read)


def total(x: Tensor, axes: Sequence[int]) -> Tensor:
    if x.is_8_bit:
        return _fold(centred(x), "sum", axes, s32).quantised(Quantisation.of(x.scale))
    return _fold(x := real(x), "sum", axes, x.dtype)


def product(x: Tensor, axes: Sequence[int]) -> Tensor:
    x = real(x)
    if x.array is not None and x.array.dtype == object and x.rank == 1 and axes:
        return compute([1], x.dtype, lambda _: sizes.product(x.numbers()), x)
    return _fold(x, "product", axes, x.dtype)


def mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    count = sizes.product(x.shape[axis] for axis in {*map(x.axis, axes)})
    summed = total(x, axes)
    if summed.quantisation and isinstance(count, int):
        return summed.quantised(Quantisation.of(summed.scale / count))
    if summed.quantisation:
        return quantised_mean(summed, lambda *_: count)
    if not summed.dtype.is_float:
        raise UnsupportedError("on integers")
    return each(lambda number: number / count, summed)


def quantised_mean(summed: Tensor, count: Callable[..., Any], *read: Tensor) -> Tensor:
    """Sums of bytes, each divided by the count at its index, with enough fraction bits."""
    bits = 20

    def element(*index: Any) -> Any:
        return summed.element(*index) * ((1 << 31) // count(*index)) + (1 << 30 - bits) >> 31 - bits

    divided = compute(summed.shape, s32, element, summed, *read)
    return divided.quantised(Quantisation.of(summed.scale / 2**bits))


@moves_elements
def extreme(x: Tensor, axes: Sequence[int], fold: Fold) -> Tensor:
    """`fold` is `min` or `max`."""
    if x.dtype.is_integer or x.dtype.is_float:
        return _fold(x, fold, axes, x.dtype)
    return _fold(x, fold, axes, x.dtype, lambda *index: x.element(*index).astype(s32))


def place_of_extreme(x: Tensor, axis: int, fold: Fold, last: bool = False) -> Tensor:
    """The first or the `last` index along an axis at which the least or the greatest lies."""
    x = x.quantised(None) if x.is_8_bit else real(x)
    best, end = extreme(x, [axis], fold), x.shape[axis := x.axis(axis)] - 1

    def place(*index: Any) -> Any:
        found = x.element(*index) == best.broadcast(index)
        return fn.select(found, index[axis], 0 if last else end)

    return _fold(x, "max" if last else "min", [axis], s64, place, best)


def softmax(x: Tensor, axes: Sequence[int], gain: float = 1.0) -> Tensor:
    """Of `gain * x`, where `gain` is above 0."""
    if x.is_8_bit:
        return _quantised_softmax(x, axes, gain)
    x = real(x)
    weights = each(lambda n, top: maths.exp((n - top) * gain), x, extreme(x, axes, "max"))
    return each(operator.truediv, weights, total(weights, axes))


def _quantised_softmax(x: Tensor, axes: Sequence[int], gain: float) -> Tensor:
    """An element lies at most 255 below the greatest, so the exponentials are a table."""
    exponents = each(lambda n: maths.exp(n * (-gain * float(x.scale))), constant(range(256), f64))
    table = constant(np.rint(exponents.constant() * 2**_WEIGHT_BITS), s32)
    top = extreme(x, axes, "max")

    def weight(*index: Any) -> Any:
        return table.element(top.broadcast(index) - x.element(*index))

    summed = _fold(x, "sum", axes, s64, weight, top)
    one = 1 << _WEIGHT_BITS
    inverse = each(lambda n: one * one // fn.max(n, one), summed, dtype=s32)
    shift = 2 * _WEIGHT_BITS - _SHARE_BITS
    shares = compute(
        x.shape, s32, lambda *i: weight(*i) * inverse.broadcast(i) >> shift, x, inverse
    )
    return shares.quantised(Quantisation.of(2.0**-_SHARE_BITS))


def log_sum_exp(x: Tensor, axes: Sequence[int]) -> Tensor:
    top, rest = _log_sum_parts(real(x), axes)
    return each(operator.add, top, rest)


def log_softmax(x: Tensor, axes: Sequence[int]) -> Tensor:
    return each(lambda n, top, rest: n - top - rest, x, *_log_sum_parts(real(x), axes))


def _log_sum_parts(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The greatest is taken out, so that no exponential overflows, and small ones aren't lost."""
    top = extreme(x, axes, "max")
    tops = total(each(lambda n, most: fn.select(n == most, 1, 0), x, top), axes)
    rest = total(each(lambda n, most: fn.select(n == most, 0.0, maths.exp(n - most)), x, top), axes)
    return top, each(lambda count, others: log1p(others + (count - 1)), tops, rest)


def norm(x: Tensor, axes: Sequence[int], order: int) -> Tensor:
    """The sum of the sizes for the `order` 1, and the length for 2."""
    if order == 1:
        return total(each(abs, x), axes)
    return each(fn.sqrt, total(each(lambda number: number * number, x), axes))


def standardised(x: Tensor, axes: Sequence[int], epsilon: float) -> Tensor:
    """With a mean of 0 and a variance of 1 along the axes."""
    deviations = each(operator.sub, x, mean(real(x), axes))
    return each(operator.mul, deviations, inverse_rms(deviations, axes, epsilon))


def inverse_rms(x: Tensor, axes: Sequence[int], epsilon: float) -> Tensor:
    """The factor that makes the mean square 1 along the axes."""
    squares = mean(each(lambda number: number * number, x), axes)
    return each(lambda square: 1 / fn.sqrt(square + epsilon), squares)


def response_normalised(
    x: Tensor, axis: int, before: int, size: int, bias: float, gain: float, exponent: float
) -> Tensor:
    """Each element over a power of the squares of `size` channels, from `before` its own."""
    x = real(x)

    def element(*index: Any) -> Any:
        def square(k: Any) -> Any:
            return x.element(*replaced(index, axis, index[axis] - before + k), outside=0.0) ** 2

        squares = elements.sum_over([size], square)
        return x.element(*index) * maths.pow(bias + gain * squares, -exponent)

    return compute(x.shape, x.dtype, element, x)
