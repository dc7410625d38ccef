"""Arithmetic with broadcasting, and the activations."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean, f32, s32, s64
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language import maths
from pixloom.runtime.language.value import Value, lift, pointwise
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import quantising
from pixloom.runtime.networks.layers.arranging import joins_elements
from pixloom.runtime.networks.layers.quantising import centred, real, stored, with_integer_form
from pixloom.runtime.networks.tensors import (
    Quantisation,
    Storage,
    Tensor,
    UnsupportedError,
    compute,
    constant,
)

Function = Callable[..., Any]

_SUM_BITS, _SQUARED_BITS = 20, 7
"""The fraction bits in which TFLite adds two quantised tensors, and squares their difference."""


def each(function: Function, *operands: Tensor, dtype: DType | None = None) -> Tensor:
    """A function of the real numbers that meet. Integers wrap, as they do in the runtimes.

    If all that varies is one 8-bit tensor, a quantised result comes from a table.
    """
    result = _each(function, [*map(real, operands)], dtype)
    varying = {x for x in operands if (x.rank and x.only_number is None) or not x.is_constant}
    if len(varying) != 1 or not (source := varying.pop()).is_8_bit:
        return result
    if not sizes.same(source.shape, result.shape) or not result.dtype.is_float:
        return result

    def by_table(storage: Storage) -> Tensor:
        every = quantising.every_byte(source)
        numbers = [
            real(every) if x is source else constant(real(x).constant().flat[0]) for x in operands
        ]
        return quantising.looked_up(source, stored(_each(function, numbers, dtype), storage))

    return with_integer_form(result, by_table)


def _each(function: Function, operands: Sequence[Tensor], dtype: DType | None = None) -> Tensor:
    to = dtype or operands[0].dtype

    def element(*index: Any) -> Any:
        number = function(*(operand.broadcast(index) for operand in operands))
        if to.is_integer and number.dtype.is_integer and not to.holds(*number.bounds):
            return pointwise(lambda expr: ar.wrap(expr, to), number)
        return number

    shape = sizes.broadcast(*(operand.shape for operand in operands))
    return compute(shape, to, element, *operands)


def cast(x: Tensor, dtype: DType) -> Tensor:
    """A float becomes an integer by dropping its fraction."""
    if dtype is (f32 if x.quantisation else x.dtype):
        return x
    if not dtype.is_integer or not (x.dtype.is_float or x.quantisation):
        return each(lambda number: number, x, dtype=dtype)
    is_shape = x.array is not None and not x.is_constant  # its range must leave room to compute
    return each((lambda n: lift(sizes.as_size(n))) if is_shape else sizes.truncated, x, dtype=dtype)


def add(a: Tensor, b: Tensor, sign: int = 1, bits: int = _SUM_BITS) -> Tensor:
    """`a + b`, or with a `sign` of -1 their difference."""
    combine = operator.add if sign > 0 else operator.sub
    if not (a.is_8_bit and b.is_8_bit):
        return each(combine, a, b)
    scale = 2 * max(float(a.scale), float(b.scale))
    first, second = (
        quantising.scaling(*quantising.fixed_point(x.scale / scale), True) for x in (a, b)
    )
    total = _each(
        lambda p, q: combine(first(p << bits, ()), second(q << bits, ())),
        [centred(a), centred(b)],
        s32,
    )
    return total.quantised(Quantisation.of(scale / 2**bits))


def subtract(a: Tensor, b: Tensor) -> Tensor:
    return add(a, b, -1)


def squared_difference(a: Tensor, b: Tensor) -> Tensor:
    difference = add(a, b, -1, _SQUARED_BITS)
    squares = _each(lambda number: number * number, [difference.quantised(None)])
    return squares.quantised(difference.quantisation and Quantisation.of(difference.scale**2))


def multiply(a: Tensor, b: Tensor) -> Tensor:
    if not (a.is_8_bit and b.is_8_bit):
        return each(operator.mul, a, b)
    product = _each(operator.mul, [centred(a), centred(b)], s32)
    return product.quantised(Quantisation.of(a.scale * b.scale))


def quotient(a: Value[Any], b: Value[Any]) -> Value[Any]:
    """Integers divide towards zero."""
    if a.dtype.is_float:
        return a / b
    size = abs(a) // abs(b)
    return fn.select((a < 0) ^ (b < 0), -size, size)


def remainder(a: Value[Any], b: Value[Any]) -> Value[Any]:
    """With the sign of `a`, as in C."""
    return a - quotient(a, b) * b


def power(base: Tensor, exponent: Tensor) -> Tensor:
    known = real(exponent).only_number
    if known in (1, 2, 3, 4):
        return each(lambda x, _: x ** int(known), base, exponent)
    if not real(base).dtype.is_float:
        raise UnsupportedError("on integers")
    return each((lambda x, _: fn.sqrt(x)) if known == 0.5 else maths.pow, base, exponent)


def extreme(function: Function, operands: Sequence[Tensor]) -> Tensor:
    """`function` is `px.min` or `px.max`."""
    return joins_elements(operands, lambda xs: _each(lambda *numbers: function(numbers), xs))


def choose(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return joins_elements([a, b], lambda xs: _each(fn.select, [condition, *xs], xs[0].dtype))


def compare(function: Function, a: Tensor, b: Tensor) -> Tensor:
    return each(function, a, b, dtype=boolean)


def clip(x: Tensor, low: float = -math.inf, high: float = math.inf) -> Tensor:
    """ReLU and its relatives. A sum of quantised products stays in integers."""
    if (low, high) == (-math.inf, math.inf):
        return x
    if x.quantisation and (x.dtype is s32 or (x.is_8_bit and (low, high) == (0, math.inf))):
        with np.errstate(over="ignore"):
            steps = (np.rint(bound / x.scale) + x.quantisation.zero_point for bound in (low, high))
            bounds = [constant(np.clip(n, *x.dtype.limits), x.dtype) for n in steps]
        return _each(fn.clamp, [x.quantised(None), *bounds]).quantised(x.quantisation)

    def clipped(number: Value[Any]) -> Value[Any]:
        number = number if low == -math.inf else fn.max(number, fn.cast(low, number.dtype))
        return number if high == math.inf else fn.min(number, fn.cast(high, number.dtype))

    return each(clipped, x)


def prelu(x: Tensor, slope: Tensor) -> Tensor:
    result = each(lambda number, gain: fn.select(number < 0, number * gain, number), x, slope)
    if not (x.is_8_bit and slope.is_8_bit):
        return result

    def in_integers(storage: Storage) -> Tensor:
        def either(x: Tensor, slope: Tensor) -> Tensor:
            negative = _each(lambda number: number < 0, [centred(x)], boolean)
            return choose(negative, stored(multiply(x, slope), storage), stored(x, storage))

        if slope.only_number is None:
            return either(x, slope)
        only = constant(slope.only_number, slope.dtype).quantised(slope.quantisation)
        return quantising.looked_up(x, either(quantising.every_byte(x), only))

    return with_integer_form(result, in_integers)


def leaky_relu(x: Tensor, slope: float) -> Tensor:
    if not x.is_8_bit:
        return prelu(x, constant(slope, real(x).dtype))
    sign = constant(np.int8(np.sign(slope)))
    return prelu(x, sign.quantised(Quantisation.of(abs(slope) or 1)))


def _power_of_two(x: Any) -> tuple[Any, Any]:
    """`scale` and `gain`, where `2 ** x = scale * (1 + gain)` for an f32 from -127 to 128.

    The gain is within 5e-7 of itself. That takes half the work of `maths.exp`.
    """
    rounder = 1.5 * 2**23 + 127  # its sum with x ends in the bits of the scale's exponent
    rest = x - (x + rounder - rounder)
    square = rest * rest
    higher = 0.05550381 + rest * 0.009666368 + square * 0.0013381302
    gain = rest * (0.6931472 + rest * 0.2402235) + rest * square * higher
    return fn.bitcast((fn.bitcast(x + rounder, s32) & 255) << 23, f32), gain


def sigmoid(x: Any) -> Any:
    if lift(x).dtype is not f32:
        return 1 / (1 + maths.exp(-x))
    scale, gain = _power_of_two(fn.clamp(x * -math.log2(math.e), -127.0, 128.0))
    return 1 / (1 + scale * (1 + gain))


def tanh(x: Any) -> Any:
    if lift(x).dtype is not f32:
        return maths.tanh(x)
    scale, gain = _power_of_two(fn.clamp(x * (2 * math.log2(math.e)), -60.0, 60.0))
    grown = scale * gain + (scale - 1)
    return grown / (grown + 2)


def hard_sigmoid(x: Any, slope: float = 1 / 6, offset: float = 0.5) -> Any:
    return fn.clamp(x * slope + offset, 0.0, 1.0)


def hard_swish(x: Any) -> Any:
    return x * hard_sigmoid(x)


def log1p(x: Any) -> Any:
    """The logarithm of `1 + x`, corrected for what that sum rounds away."""
    return fn.select(1 + x == 1, x, maths.log(1 + x) * (x / (1 + x - 1)))


def softplus(x: Any) -> Any:
    return fn.max(x, 0.0) + log1p(maths.exp(-abs(x)))


def elu(x: Any, gain: float = 1.0, width: float = 1.0) -> Any:
    return fn.select(x < 0, gain * (maths.exp(x / width) - 1), x)


def sign(x: Any) -> Any:
    return fn.select(x > 0, 1, fn.select(x < 0, -1, x))


def _polynomial(x: Any, *coefficients: float) -> Any:
    """The constant comes first."""
    return functools.reduce(lambda total, next_: total * x + next_, reversed(coefficients))


def _tail(x: Any) -> Any:
    """1 - erf(|x|), within 1.5e-7: formula 7.1.26 of Abramowitz and Stegun."""
    t = 1 / (1 + 0.3275911 * abs(x))
    series = _polynomial(t, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
    return t * series * maths.exp(-x * x)


def erf(x: Any) -> Any:
    """Near 0 it is Taylor's series, where the difference from 1 would lose the small digits."""
    near_zero = x * (2 / math.sqrt(math.pi)) * _polynomial(x * x, 1, -1 / 3, 1 / 10)
    return fn.select(abs(x) < 0.125, near_zero, fn.select(x < 0, _tail(x) - 1, 1 - _tail(x)))


def gelu(x: Any, approximate: bool = False) -> Any:
    if approximate:  # (1 + tanh(u)) / 2 is the sigmoid of 2u
        return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    tail = 0.5 * _tail(x * math.sqrt(0.5))
    return x * fn.select(x < 0, tail, 1 - tail)


def counting(start: Any, stop: Any, step: Any, dtype: DType = s64) -> Tensor:
    """The vector `start`, `start + step` and so on, short of `stop`."""
    start, stop, step = (fn.cast(number, dtype) for number in (start, stop, step))
    if dtype.is_float:
        count = sizes.as_size(fn.ceil((stop - start) / step))
    else:
        count = -((start - stop) // step)
    return compute([fn.max(count, 0)], dtype, lambda i: start + i * step)
