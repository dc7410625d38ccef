"""Between real numbers and the integers that stand for them.

The way from one quantisation to another has no float in it, so an int8 network needs none.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import DType, f32, narrowest, s32, s64
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import Value
from pixloom.runtime.networks.sizes import truncated
from pixloom.runtime.networks.tensors import Storage, Tensor, compute, constant

_MULTIPLIER_BITS = 31
_UNDER_HALF = 0.5 - 2.0**-25
"""The f32 below a half. Added and truncated, it rounds every f32 with halves away from zero."""
_FEW_BITS = 16
"""A multiplier with this many zeros at its end often leaves a product just between two results."""


def centred(x: Tensor) -> Tensor:
    """The integers of a quantised tensor less its zero point, standing for themselves."""
    if x.quantisation is None or not x.quantisation.zero_point.any():
        return x.quantised(None)
    points = x.quantisation.zero_point
    dtype = narrowest(x.dtype.lo - int(points.max()), x.dtype.hi - int(points.min()))
    zero = constant(points)
    return compute(x.shape, dtype, lambda *i: x.element(*i) - zero.broadcast(i), x)


def real(x: Tensor) -> Tensor:
    """A quantised tensor as floats, and any other as it is."""
    if x.quantisation is None:
        return x
    steps, scale = centred(x), constant(x.scale, f32)
    return compute(x.shape, f32, lambda *i: steps.element(*i) * scale.broadcast(i), steps)


def with_integer_form(floats: Tensor, stored_as: Callable[[Storage], Tensor]) -> Tensor:
    """A layer's result, with the way to compute it in integers if it is quantised next."""
    return replace(floats, stored_as=stored_as)


def stored(x: Tensor, storage: Storage) -> Tensor:
    """A tensor's real numbers in a quantisation."""
    dtype, quantisation, _, _ = storage
    if x.stored_as and quantisation.is_per_tensor and dtype.size == 1:
        return x.stored_as(storage)
    if x.quantisation is None or not quantisation.is_per_tensor:
        return _quantised_floats(real(x), storage)
    (low, high), zero = limits(storage), int(quantisation.zero_point)
    if x.dtype is dtype and quantisation.equals(x.quantisation):
        if (low, high) == dtype.limits:
            return x
        result = compute(x.shape, dtype, lambda *i: fn.clamp(x.element(*i), low, high), x)
        return result.quantised(quantisation)
    steps = centred(x)
    factors = fixed_point(x.scale / quantisation.scale)
    scaled = scaling(*factors, storage.rounds_twice, signed=low < zero)

    def element(*index: Any) -> Any:
        return fn.clamp(scaled(steps.element(*index), index) + zero, low, high)

    return compute(x.shape, dtype, element, steps).quantised(quantisation)


def limits(storage: Storage) -> tuple[int, int]:
    """The least and the greatest integer that a result may be."""
    dtype, (scale, zero_point), _, bounds = storage
    if not storage.quantisation.is_per_tensor:
        return dtype.lo, dtype.hi
    steps = rounded(np.array(bounds, np.float32) / scale.astype(np.float32))
    low, high = np.clip(steps + zero_point, dtype.lo, dtype.hi)
    return int(low), int(high)


def rounded(numbers: Any) -> NDArray:
    """Halves go away from zero, as they do in TFLite."""
    return np.asarray(np.copysign(np.floor(np.abs(numbers, dtype=float) + 0.5), numbers))


def _quantised_floats(x: Tensor, storage: Storage) -> Tensor:
    scale, zero = (
        constant(storage.quantisation.scale, f32),
        constant(storage.quantisation.zero_point),
    )
    low, high = limits(storage)

    def element(*index: Any) -> Any:
        steps = x.element(*index) / scale.broadcast(index)
        if storage.rounds_twice:
            steps = truncated(steps + fn.select(steps < 0, -_UNDER_HALF, _UNDER_HALF))
        return fn.clamp(steps.astype(s32) + zero.broadcast(index), low, high)

    return compute(x.shape, storage.dtype, element, x).quantised(storage.quantisation)


def fixed_point(factors: Any) -> tuple[NDArray, NDArray]:
    """Multipliers of 31 bits and exponents, where `factor = multiplier * 2 ** (exponent - 31)`."""
    fractions, exponents = np.frexp(factors)
    multipliers = rounded(fractions * 2.0**_MULTIPLIER_BITS).astype(np.int64)
    carried = multipliers >> _MULTIPLIER_BITS
    multipliers, exponents = multipliers >> carried, exponents + carried
    vanishes = exponents < -_MULTIPLIER_BITS
    return np.where(vanishes, 0, multipliers), np.where(vanishes, 0, exponents)


def scaling(
    multipliers: NDArray, exponents: NDArray, rounds_twice: bool, signed: bool = True
) -> Callable[[Value[Any], Sequence[Any]], Value[Any]]:
    """A function that multiplies an integer by the `fixed_point` at an index, and rounds.

    Unless the result is `signed`, a negative one may be off by 1, which saves a comparison.
    """
    right = np.maximum(-exponents, 0)
    if (multipliers == 1 << _MULTIPLIER_BITS - 1).all() and (exponents == 1).all():
        return lambda number, _: number
    multiplier = constant(multipliers, s32)
    gain = constant(1 << np.clip(exponents, 0, 30), s32)
    shift = _smallest(right if rounds_twice else right + _MULTIPLIER_BITS)
    half = _smallest(1 << (right if rounds_twice else right + _MULTIPLIER_BITS) >> 1)
    has_half = _smallest(np.minimum(right, 1))
    has_ties = (multipliers % (1 << _FEW_BITS) == 0).any()

    def scaled(number: Value[Any], index: Sequence[Any]) -> Value[Any]:
        product = (number.astype(s32) * gain.broadcast(index)).astype(s32)
        product, bits = product * multiplier.broadcast(index), shift.broadcast(index)
        if rounds_twice:  # first halves up, and then halves away from zero
            product = (product + (1 << _MULTIPLIER_BITS - 1)) >> _MULTIPLIER_BITS
            product += (product >> 31) * has_half.broadcast(index) if signed else 0
        elif has_ties:  # halves to even
            product += (product >> bits & 1) - 1
        return (product + half.broadcast(index)) >> bits

    return scaled


def _smallest(numbers: NDArray) -> Tensor:
    return constant(numbers, narrowest(int(numbers.min()), int(numbers.max())))


def every_byte(x: Tensor) -> Tensor:
    """The 256 values that an 8-bit tensor can have, in order."""
    return constant(np.arange(x.dtype.lo, x.dtype.hi + 1), x.dtype).quantised(x.quantisation)


def looked_up(x: Tensor, table: Tensor) -> Tensor:
    """The entry for each element of an 8-bit tensor, in a table in the order of `every_byte`."""
    found = compute(
        x.shape, table.dtype, lambda *i: table.element(x.element(*i) - x.dtype.lo), x, table
    )
    return found.quantised(table.quantisation)


def integers(numbers: NDArray, dtype: DType = s32) -> Tensor | None:
    """Floats rounded to a constant, if they fit with room to add to them."""
    fits = np.abs(numbers).max() <= dtype.hi // 2
    return constant(np.rint(numbers).astype(s64.numpy), dtype) if fits else None
