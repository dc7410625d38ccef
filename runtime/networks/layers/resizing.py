"""Resizing a tensor by its nearest elements, or by weighing several along each axis."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pixloom.runtime.ir.dtypes import f32, s16, s32
from pixloom.runtime.language import elements
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import lift
from pixloom.runtime.networks.layers.arranging import remapped
from pixloom.runtime.networks.layers.elementwise import cast, each, quotient
from pixloom.runtime.networks.layers.quantising import centred, real
from pixloom.runtime.networks.layers.reducing import total
from pixloom.runtime.networks.sizes import Size, as_size, replaced
from pixloom.runtime.networks.tensors import Quantisation, Tensor, UnsupportedError, compute

_WEIGHT_BITS = 11
"""Of an interpolation in integers. A byte with the weights of two axes stays within 32 bits."""


class Resampling(NamedTuple):
    """Along one axis."""

    size: Size
    source: Callable[[Any], Any]
    """Where an index of the result lies in the input: an integer for `nearest`, and else an f32."""
    stretch: float = 1
    """How much wider than usual a filter is, against aliasing."""


def scaled_size(size: Size, scale: Any) -> Size:
    """Rounded down, in f32 as the runtimes do it."""
    known = fn.known(scale)
    return size * int(known) if known and known == int(known) else as_size(scale * size)


def nearest(x: Tensor, axes: Mapping[int, Resampling]) -> Tensor:
    shape = [axes[axis].size if axis in axes else size for axis, size in enumerate(x.shape)]
    places = {axis: each.source for axis, each in axes.items()}
    return remapped(
        x, shape, lambda *i: [places[a](n) if a in axes else n for a, n in enumerate(i)]
    )


def _taps(resampling: Resampling) -> tuple[Tensor, Tensor]:
    """For each index of the result, the input's element before it and the way on from there."""
    size, source, _ = resampling
    before = compute([size], s32, lambda i: fn.floor(source(i)))
    return before, compute([size], f32, lambda i: source(i) - fn.floor(source(i)))


def linear(x: Tensor, axes: Mapping[int, Resampling]) -> Tensor:
    if x.dtype.size == 1 and not x.quantisation:
        return _linear_bytes(x, axes)
    in_integers = x.is_8_bit and len(axes) <= 2
    result = centred(x) if in_integers else real(x)
    for axis, resampling in sorted(axes.items(), reverse=True):
        result = _linear_along(result, axis, resampling, in_integers)
    if in_integers:
        return result.quantised(Quantisation.of(x.scale / 2 ** (_WEIGHT_BITS * len(axes))))
    return result


def _linear_bytes(x: Tensor, axes: Mapping[int, Resampling]) -> Tensor:
    """ONNX Runtime drops the fraction of bytes that have no quantisation."""
    mixed = linear(x.quantised(Quantisation.of(1)), axes)
    if not mixed.quantisation:
        return cast(mixed, x.dtype)
    one = 1 << _WEIGHT_BITS * len(axes)
    return each(lambda number: quotient(number, lift(one)), mixed.quantised(None), dtype=x.dtype)


def _linear_along(x: Tensor, axis: int, resampling: Resampling, in_integers: bool) -> Tensor:
    before, fractions = _taps(resampling)
    one = 1 << _WEIGHT_BITS if in_integers else 1.0
    dtype = s32 if in_integers else x.dtype
    if not in_integers and not dtype.is_float:
        raise UnsupportedError("on integers")
    weights = compute(
        fractions.shape,
        s16 if in_integers else dtype,
        lambda i: fn.clamp(fractions.element(i) * one, 0, one),
        fractions,
    )

    def element(*index: Any) -> Any:
        at, weight = before.element(index[axis]), weights.element(index[axis])
        first, second = (x.element(*replaced(index, axis, at + k)) for k in (0, 1))
        return first * (one - weight) + second * weight

    return compute(replaced(x.shape, axis, resampling.size), dtype, element, x, before, weights)


class Filter(NamedTuple):
    weight: Callable[[Any], Any]
    """Of an element at a distance from 0 up to the `radius`."""
    radius: int


TRIANGLE = Filter(lambda d: 1 - d, 1)


def keys_cubic(a: float) -> Filter:
    def weight(d: Any) -> Any:
        near, far = ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a
        return fn.select(d <= 1, near, far)

    return Filter(weight, 2)


def filtered(x: Tensor, axes: Mapping[int, Resampling], by: Filter, only_inside: bool) -> Tensor:
    """With `only_inside`, the edge isn't repeated."""
    x = real(x)
    if not x.dtype.is_float:
        raise UnsupportedError("on integers")
    for axis, resampling in sorted(axes.items(), reverse=True):
        x = _filtered_along(x, axis, resampling, by, only_inside)
    return x


def _filtered_along(
    x: Tensor, axis: int, resampling: Resampling, by: Filter, only_inside: bool
) -> Tensor:
    before, fractions = _taps(resampling)
    reach = math.ceil(by.radius * resampling.stretch)

    def unscaled(i: Any, k: Any) -> Any:
        at = before.element(i) + 1 - reach + k
        distance = abs(fractions.element(i) + (reach - 1 - k)) / resampling.stretch
        counts = (at >= 0) & (at < x.shape[axis]) if only_inside else True
        return fn.select((distance < by.radius) & counts, by.weight(distance), 0.0)

    def element(*index: Any) -> Any:
        first = before.element(i := index[axis]) + 1 - reach

        def term(k: Any) -> Any:
            return x.element(*replaced(index, axis, first + k)) * weights.element(i, k)

        return elements.sum_over([2 * reach], term)

    shares = compute([resampling.size, 2 * reach], x.dtype, unscaled, before, fractions)
    weights = each(operator.truediv, shares, total(shares, [1]))
    return compute(replaced(x.shape, axis, resampling.size), x.dtype, element, x, before, weights)
