"""Elementary functions as polynomials, so that every back end and target gives the same bits.

Each works in f32, or in f64 when an operand is f64. It is within a few units in the last place,
and treats zeros, infinities and NaN as C does.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import f32, f64, s32
from pixloom.runtime.ir.semantics import BIT_TWINS
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import Value, lift_all

Real = Value[Any]

_LN2 = Fraction("0.6931471805599453094172321214581765680755")
_HALF_PI = Fraction("1.5707963267948966192313216916397514420986")
_ATAN_F32 = (
    -0.33333153, 0.19993773, -0.14211056, 0.10666004, -0.075522125, 0.043211833, -0.01636791,
    0.0029206877,
)  # fmt: skip
"""The terms from the third power on, fitted for the least relative error from 0 to 1."""


def exp(x: Any) -> Real:
    """e to the power of `x`."""
    (x,) = _reals(x)
    whole, rest = _less_ln2(_within_exponents(x, math.log(2)))
    return _scaled(1 + _expm1_near_zero(rest), whole)


def exp2(x: Any) -> Real:
    """2 to the power of `x`."""
    (x,) = _reals(x)
    x = _within_exponents(x, 1)
    return _scaled(1 + _expm1_near_zero((x - fn.round(x)) * math.log(2)), fn.round(x))


def log(x: Any) -> Real:
    """The natural logarithm."""
    (x,) = _reals(x)
    exponent, rest = _log_parts(x)
    high, low = _pieces(_LN2, 12, 2)
    return _log_limits(x, exponent * high + (rest + exponent * low))


def log2(x: Any) -> Real:
    """The logarithm to base 2."""
    (x,) = _reals(x)
    exponent, rest = _log_parts(x)
    return _log_limits(x, exponent + rest * (1 / math.log(2)))


def log10(x: Any) -> Real:
    """The logarithm to base 10."""
    return log(x) * (1 / math.log(10))


def pow(base: Any, power: Any) -> Real:
    """`base` to any `power`. The error is about `power` units in the last place."""
    base, power = _reals(base, power)
    size = abs(base)
    exponent, rest = _log_parts(size)
    # The power's high bits times the exponent is exact, which keeps large results precise.
    bounded = fn.clamp(power, -(2.0**80), 2.0**80)
    high = fn.bitcast(fn.bitcast(bounded, BIT_TWINS[power.dtype]) & -(1 << 12), power.dtype)
    exact, small = high * exponent, (bounded - high) * exponent + bounded * rest * (1 / math.log(2))
    whole = fn.round(exact + small)
    fraction = fn.clamp(exact - whole + small, -1.0, 1.0)
    result = _scaled(1 + _expm1_near_zero(fraction * math.log(2)), _within_exponents(whole, 1))
    limit = fn.select((size == 0) ^ (power < 0), 0.0, math.inf)
    result = fn.select((size == 0) | (size == math.inf), limit, result)
    integer = fn.floor(power) == power
    odd = integer & (fn.floor(power * 0.5) != power * 0.5)
    result = fn.select(odd & _negative(base), -result, result)
    undefined = (base != base) | (power != power) | ((base < 0) & (size < math.inf) & ~integer)
    return fn.select((power == 0) | (base == 1), 1.0, fn.select(undefined, math.nan, result))


def cbrt(x: Any) -> Real:
    """The cube root."""
    (x,) = _reals(x)
    info, size = np.finfo(x.dtype.numpy), abs(x)
    tiny = size < float(info.smallest_normal)
    normal = fn.select(tiny, size * 2.0**54, size)
    # A float's bits are roughly its logarithm, so a third of them is within 6% of the root.
    one = (info.maxexp - 1) << info.nmant
    bits = fn.max(fn.bitcast(normal, BIT_TWINS[x.dtype]), 0)
    root = fn.bitcast(
        (bits >> (info.nmant - 7)) // 3 * (1 << (info.nmant - 7)) + one * 2 // 3, x.dtype
    )
    for _ in range(3 if x.dtype is f32 else 4):
        root = root - (root - normal / (root * root)) * (1 / 3)
    root = fn.select(tiny, root * 2.0**-18, root)
    return fn.select((size > 0) & (size < math.inf), fn.select(x < 0, -root, root), x)


def hypot(x: Any, y: Any) -> Real:
    """The length of the vector `x`, `y`, with no overflow on the way."""
    x, y = _reals(x, y)
    x, y = abs(x), abs(y)
    step, larger = 2.0 ** (np.finfo(x.dtype.numpy).maxexp * 0.625), fn.max(x, y)
    scale = fn.select(larger > math.sqrt(step), fn.cast(1 / step, x.dtype), 1.0)
    scale = fn.select(larger < 1 / math.sqrt(step), step, scale)
    length = fn.sqrt((x * scale) ** 2 + (y * scale) ** 2) / scale
    return fn.select((x == math.inf) | (y == math.inf), math.inf, length)


def tanh(x: Any) -> Real:
    """The hyperbolic tangent."""
    (x,) = _reals(x)
    whole, rest = _less_ln2(2 * fn.min(abs(x), 20.0))
    scale = _power_of_two(fn.clamp(whole.astype(s32), 0, 60), x)
    grown = _expm1_near_zero(rest) * scale + (scale - 1)
    result = grown / (grown + 2)
    return fn.select(_negative(x), -result, result)


def sin(x: Any) -> Real:
    """The sine of an angle in radians. Past 10^8 radians it loses digits."""
    quarter, sine, cosine = _quarter_turns(x)
    result = fn.select(quarter & 1, cosine, sine)
    return fn.select(quarter & 2, -result, result)


def cos(x: Any) -> Real:
    """The cosine of an angle in radians."""
    quarter, sine, cosine = _quarter_turns(x)
    result = fn.select(quarter & 1, -sine, cosine)
    return fn.select(quarter & 2, -result, result)


def tan(x: Any) -> Real:
    """The tangent of an angle in radians."""
    quarter, sine, cosine = _quarter_turns(x)
    return fn.select(quarter & 1, -cosine, sine) / fn.select(quarter & 1, sine, cosine)


def atan2(y: Any, x: Any) -> Real:
    """The angle of the vector `x`, `y`, from -pi to pi."""
    y, x = _reals(y, x)
    steep = abs(y) > abs(x)
    low, high = fn.min(abs(y), abs(x)), fn.max(abs(x), abs(y))
    angle = _flat_angle(low, high)
    angle = fn.select(low == high, fn.select(high == 0, high, math.pi / 4), angle)
    angle = fn.select(steep, math.pi / 2 - angle, angle)
    angle = fn.select(_negative(x), math.pi - angle, angle)
    return fn.select(_negative(y), -angle, angle)


def _flat_angle(low: Real, high: Real) -> Real:
    """The angle whose tangent is `low / high`, which is from 0 to 1."""

    def near_zero(slope: Real, terms: Sequence[float]) -> Real:
        return slope + slope * (slope * slope) * _series(slope * slope, terms)

    if low.dtype is f32:
        return near_zero(low / high, _ATAN_F32)
    # Past a sixteenth of a turn the angle is taken from the diagonal, to keep the series short.
    diagonal = low > high * math.tan(math.pi / 8)
    half = fn.select(high > 1, fn.cast(0.5, f64), 1.0)
    slope = fn.select(diagonal, (low - high) * half, low) / fn.select(
        diagonal, low * half + high * half, high
    )
    angle = near_zero(slope, [(-1) ** n / (2 * n + 1) for n in range(1, 20)])
    return fn.select(diagonal, angle + math.pi / 4, angle)


def atan(x: Any) -> Real:
    """The angle whose tangent is `x`."""
    return atan2(x, 1.0)


def asin(x: Any) -> Real:
    """The angle whose sine is `x`."""
    (x,) = _reals(x)
    return atan2(x, fn.sqrt((1 - x) * (1 + x)))


def acos(x: Any) -> Real:
    """The angle whose cosine is `x`."""
    (x,) = _reals(x)
    return atan2(fn.sqrt((1 - x) * (1 + x)), x)


def _reals(*operands: Any) -> list[Real]:
    values = lift_all(operands)
    dtype = f64 if any(value.dtype is f64 for value in values) else f32
    return [value.astype(dtype) for value in values]


def _series(x: Real, coefficients: Sequence[float]) -> Real:
    """The polynomial with these coefficients, the constant first."""
    total = fn.cast(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _pieces(number: Fraction, bits: int, count: int) -> list[float]:
    """A number as a sum of floats. All but the last have few bits, so multiples are exact."""
    pieces = []
    for place in range(1, count):
        pieces.append(Fraction(round(number * 2 ** (bits * place)), 2 ** (bits * place)))
        number -= pieces[-1]
    return [*map(float, pieces), float(number)]


def _negative(x: Real) -> Real:
    """The sign bit, which tells the two zeros apart."""
    return fn.bitcast(x, BIT_TWINS[x.dtype]) < 0


def _within_exponents(x: Real, unit: float) -> Real:
    """Clamped to where a power of two has long overflowed or vanished."""
    most = round(1.25 * np.finfo(x.dtype.numpy).maxexp * unit)
    return fn.clamp(x, float(-most), float(most))


def _less_ln2(x: Real) -> tuple[Real, Real]:
    """`whole` and a small `rest`, where `x = whole * ln 2 + rest`."""
    whole = fn.round(x * (1 / math.log(2)))
    high, low = _pieces(_LN2, 12 if x.dtype is f32 else 32, 2)
    return whole, x - whole * high - whole * low


def _expm1_near_zero(x: Real) -> Real:
    terms = [1 / math.factorial(n) for n in range(2, 8 if x.dtype is f32 else 14)]
    return x + x * x * _series(x, terms)


def _power_of_two(exponent: Value[Any], like: Real) -> Real:
    info = np.finfo(like.dtype.numpy)
    return fn.bitcast((exponent + info.maxexp - 1) << info.nmant, like.dtype)


def _scaled(x: Real, whole: Real) -> Real:
    """`x * 2 ** whole`, in two steps, so that the result may overflow or be subnormal.

    `whole` is within the exponents. Adding a large number leaves it in the lowest bits.
    """
    info = np.finfo(x.dtype.numpy)
    bits = fn.bitcast(whole + (1.5 * 2**info.nmant + 2 * info.maxexp - 2), BIT_TWINS[x.dtype])
    low = bits & (8 * info.maxexp - 1)
    for twice in (low, low + 1):
        x = x * fn.bitcast((twice & (4 * info.maxexp - 2)) << (info.nmant - 1), x.dtype)
    return x


def _log_parts(x: Real) -> tuple[Real, Real]:
    """For a finite `x` above 0, a whole `exponent` and `log(x / 2 ** exponent)`, which is small."""
    info, twin = np.finfo(x.dtype.numpy), BIT_TWINS[x.dtype]
    tiny = x < float(info.smallest_normal)
    start = int(np.asarray(math.sqrt(0.5), x.dtype.numpy).view(twin.numpy))
    bits = fn.max(fn.bitcast(fn.select(tiny, x * 2.0**54, x), twin), 0) - start
    less_one = fn.bitcast((bits & ((1 << info.nmant) - 1)) + start, x.dtype) - 1
    ratio = less_one / (less_one + 2)
    terms = [2 / (2 * n + 1) for n in range(1, 5 if x.dtype is f32 else 11)]
    square = ratio * ratio
    exponent = ((bits >> info.nmant) - fn.select(tiny, 54, 0)).astype(x.dtype)
    return exponent, less_one - ratio * (less_one - square * _series(square, terms))


def _log_limits(x: Real, result: Real) -> Real:
    result = fn.select(x < math.inf, result, x)
    return fn.select(x == 0, -math.inf, fn.select(x < 0, math.nan, result))


def _quarter_turns(angle: Any) -> tuple[Value[Any], Real, Real]:
    """The nearest count of quarter turns, modulo 4, and the sine and cosine of what is left."""
    (x,) = _reals(angle)
    rest = x.astype(f64)
    turns = fn.round(rest * (2 / math.pi))
    for piece in _pieces(_HALF_PI, 26, 2 if x.dtype is f32 else 4):
        rest = rest - turns * piece
    rest = fn.clamp(rest.astype(x.dtype), -1.0, 1.0)
    square, orders = rest * rest, range(5 if x.dtype is f32 else 9)
    sine = rest * _series(square, [(-1) ** n / math.factorial(2 * n + 1) for n in orders])
    cosine = _series(square, [(-1) ** n / math.factorial(2 * n) for n in orders])
    return (turns % 4).astype(s32) & 3, fn.select(x == 0, x, sine), cosine
