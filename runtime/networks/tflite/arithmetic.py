"""TFLite's operators that compute. On integers they round as its reference kernels do.

A difference of 1 in an early layer grows on its way through a network, so "nearly" wouldn't do.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import f32, s8, s32
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language import maths
from pixloom.runtime.networks.layers import (
    arranging,
    elementwise,
    products,
    quantising,
    reducing,
    resizing,
    windows,
)
from pixloom.runtime.networks.layers.elementwise import Function, each
from pixloom.runtime.networks.layers.quantising import real, stored, with_integer_form
from pixloom.runtime.networks.layers.resizing import Resampling
from pixloom.runtime.networks.layers.windows import Sliding, Window
from pixloom.runtime.networks.sizes import Size, plain, product
from pixloom.runtime.networks.tensors import (
    Quantisation,
    Storage,
    Tensor,
    UnsupportedError,
    compute,
    constant,
)
from pixloom.runtime.networks.tflite.operation import Operation, Operator

_POSITION_BITS = 10
"""The fraction bits of a place in the input, as an s8 tensor is resized."""


def _sliding(op: Operation, extents: Sequence[Size], kernel: Sequence[int]) -> Sliding:
    slid = []
    for letter, extent, size in zip("HW", extents, kernel, strict=True):
        window = Window(size, op.option(f"stride{letter}"), op.option(f"dilation{letter}Factor", 1))
        slid.append(window.over(extent) if op.option("padding") else window.same(extent))
    return Sliding(slid, 1)


def _convolution(op: Operation) -> Tensor:
    x, weights = op.x, op.operand(1)
    sliding = _sliding(op, x.shape[1:3], weights.shape[1:3])
    groups = x.shape[3] // weights.shape[3] if isinstance(x.shape[3], int) else 1
    return products.convolution(x, weights, op.optional(2), sliding, groups)


def _depthwise(op: Operation) -> Tensor:
    x, weights = op.x, arranging.transpose(op.operand(1), [3, 1, 2, 0])
    sliding = _sliding(op, x.shape[1:3], weights.shape[1:3])
    return products.convolution(x, weights, op.optional(2), sliding, x.shape[3])


def transposed_convolution(op: Operation) -> Tensor:
    extents, weights, x = op.numbers(0)[1:3], op.operand(1), op.operand(2)
    forward = _sliding(op, extents, weights.shape[1:3]).windows
    slid = [window._replace(places=size) for window, size in zip(forward, extents, strict=True)]
    return products.transposed_convolution(x, weights, op.optional(3), Sliding(slid, 1))


def _dense(op: Operation) -> Tensor:
    if op.option("weightsFormat"):
        raise UnsupportedError("with shuffled weights")
    x, weights = op.x, arranging.transpose(op.operand(1), [1, 0])
    rows = x if op.option("keepNumDims") else arranging.reshape(x, [-1, weights.shape[0]])
    return products.matrix_product(rows, weights, op.optional(2))


def _batch_product(op: Operation) -> Tensor:
    a, b = (
        arranging.move_axis(x, -1, -2) if op.option(name) else x
        for x, name in zip(op.operands, ("adjX", "adjY"), strict=True)
    )
    return products.matrix_product(a, b)


def _pool(op: Operation) -> Sliding:
    return _sliding(op, op.x.shape[1:3], [op.option("filterHeight"), op.option("filterWidth")])


def _average_pool(op: Operation) -> Tensor:
    """It averages the integers as they are, and so rounds halves away from the integer 0."""
    x, sliding = op.x, _pool(op)
    if not x.is_8_bit:
        return windows.average_pool(x, sliding)
    sums = windows.window_sums(x.quantised(None), sliding)
    count = windows.window_counts(x, sliding)

    def element(*index: Any) -> Any:
        total, n = sums.element(*index), count(*index)
        size = (abs(total) + n // 2) // n
        return fn.select(total < 0, -size, size)

    return compute(sums.shape, x.dtype, element, sums).quantised(x.quantisation)


def _reduction(layer: Callable[[Tensor, Sequence[int]], Tensor]) -> Operator:
    def apply(op: Operation) -> Tensor:
        result = layer(op.x, axes := op.numbers(1))
        return arranging.squeeze(result, axes) if axes and not op.option("keepDims") else result

    return apply


def _mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    """TFLite divides its multiplier by the count, and keeps a shift that is up to 1 longer."""
    count = product(x.shape[axis] for axis in {*map(x.axis, axes)})
    if not x.is_8_bit or not isinstance(count, int):
        return reducing.mean(x, axes)

    def in_integers(storage: Storage) -> Tensor:
        multiplier, exponent = quantising.fixed_point(x.scale / storage.quantisation.scale)
        shift = min(count.bit_length() - 1, 31 + int(exponent))
        factor = np.array((int(multiplier) << shift) // count), exponent - shift
        scaled, sums = quantising.scaling(*factor, True), reducing.total(x, axes).quantised(None)
        steps = each(lambda total: scaled(total, ()), sums)
        return stored(steps.quantised(Quantisation.of(storage.quantisation.scale)), storage)

    return with_integer_form(real(reducing.mean(x, axes)), in_integers)


def _place(fold: reducing.Fold) -> Operator:
    def apply(op: Operation) -> Tensor:
        (axis,) = op.numbers(1)
        return arranging.squeeze(reducing.place_of_extreme(op.x, axis, fold), [axis])

    return apply


def _resize(op: Operation, source: Callable[[Operation, Size, Size], Any]) -> dict[int, Resampling]:
    news = dict(zip((1, 2), op.numbers(1), strict=True))
    return {axis: Resampling(new, source(op, op.x.shape[axis], new)) for axis, new in news.items()}


def _spans(op: Operation, old: Size, new: Size) -> tuple[Size, Size]:
    """The lengths of the input and of the result that cover each other."""
    corners = fn.select(fn.cast(new, s32) > 1, int(op.option("alignCorners")), 0)
    return plain(old - corners), plain(new - corners)


def _nearest_source(op: Operation, old: Size, new: Size) -> Callable[[Any], Any]:
    old, new = _spans(op, old, new)
    offset, lift = 0.5 * op.option("halfPixelCenters"), 0.5 * op.option("alignCorners")
    if (
        not lift
        and isinstance(old, int)
        and isinstance(new, int)
        and new in (old, 2 * old, 4 * old, 8 * old)
    ):
        return lambda i: i // (new // old)
    return lambda i: fn.floor((i + offset) * (fn.cast(old, f32) / new) + lift).astype(s32)


def _linear_source(op: Operation, old: Size, new: Size) -> Callable[[Any], Any]:
    (old, new), centres = _spans(op, old, new), int(op.option("halfPixelCenters"))
    if op.x.dtype is not s8:
        return lambda i: (i + 0.5 * centres) * (fn.cast(old, f32) / new) - 0.5 * centres
    one = 1 << _POSITION_BITS
    step = (one * old + new // 2) // new
    return lambda i: fn.cast(i * step + (step // 2 - one // 2) * centres, f32) / one


def _bilinear(op: Operation) -> Tensor:
    """As the pool does, it rounds the integers as they are. It weighs a u8 in floats."""
    x, axes = op.x, _resize(op, _linear_source)
    if not x.is_8_bit:
        return resizing.linear(x, axes)
    plain_numbers = Quantisation.of(1)
    numbers = x.quantised(plain_numbers)
    mixed = resizing.linear(numbers if x.dtype is s8 else real(numbers), axes)
    return stored(mixed, Storage(x.dtype, plain_numbers, True)).quantised(x.quantisation)


def _hard_swish(op: Operation) -> Tensor:
    x, floats = op.x, each(elementwise.hard_swish, op.x)

    def by_table(storage: Storage) -> Tensor:
        steps = _hard_swish_steps(x, float(storage.quantisation.scale))
        table = np.clip(steps + storage.quantisation.zero_point, *storage.dtype.limits)
        return quantising.looked_up(
            x, constant(table, storage.dtype).quantised(storage.quantisation)
        )

    return with_integer_form(floats, by_table) if x.is_8_bit else floats


def _hard_swish_steps(x: Tensor, scale: float) -> Any:
    """For each byte. TFLite multiplies `x` by its gate in 16-bit fixed point."""
    fine = (np.arange(x.dtype.lo, x.dtype.hi + 1) - x.zero_point) << 7
    fine_scale = np.float32(x.scale) / np.float32(128)

    def multiplier(factor: Any) -> tuple[int, int]:
        wide, exponent = quantising.fixed_point(float(factor))
        return min((int(wide) + (1 << 15)) >> 16, 32767), int(exponent)

    def times(numbers: Any, factor: int) -> Any:
        return (numbers * factor + (1 << 14)) >> 15

    def shifted(numbers: Any, bits: int) -> Any:
        return np.clip(quantising.rounded(numbers * 2.0**bits), -32768, 32767).astype(int)

    gate_factor, gate_bits = multiplier(fine_scale / np.float32(3 / 32768))
    factor, bits = multiplier(fine_scale / np.float32(scale))
    gate = shifted(times(shifted(fine, max(gate_bits - 1, 0)), gate_factor), min(gate_bits, 1))
    return shifted(np.trunc(((gate + 32768) >> 1) * times(fine, factor) / 32768), bits)


def _unit_length(op: Operation) -> Tensor:
    return each(lambda x, length: x / fn.max(length, 1e-6), op.x, reducing.norm(op.x, [-1], 2))


def _response_normalisation(op: Operation) -> Tensor:
    radius, *factors = map(op.option, ("radius", "bias", "alpha", "beta"))
    return reducing.response_normalised(op.x, 3, radius, 2 * radius + 1, *factors)


def _select(op: Operation) -> Tensor:
    condition, a, b = op.operands
    rows = arranging.reshape(condition, (*condition.shape, *[1] * (a.rank - condition.rank)))
    return elementwise.choose(rows, a, b)


def _applied(function: Function) -> Operator:
    return lambda op: each(function, *op.operands)


def _compared(function: Function) -> Operator:
    return lambda op: elementwise.compare(function, *op.operands)


def _softmax(op: Operation) -> Tensor:
    if (gain := op.option("beta")) <= 0:
        raise UnsupportedError("with a beta that isn't above 0")
    return reducing.softmax(op.x, [-1], gain)


_FUNCTIONS: dict[str, Function] = {
    "ABS": abs, "CEIL": fn.ceil, "COS": maths.cos, "DIV": elementwise.quotient,
    "ELU": elementwise.elu, "EXP": maths.exp, "FLOOR": fn.floor, "FLOOR_DIV": operator.floordiv,
    "FLOOR_MOD": operator.mod, "LOG": maths.log, "LOGICAL_NOT": operator.invert,
    "LOGISTIC": elementwise.sigmoid, "NEG": operator.neg, "ROUND": fn.round,
    "SIGN": elementwise.sign, "SIN": maths.sin, "SQRT": fn.sqrt, "TANH": elementwise.tanh,
    "RSQRT": lambda x: 1 / fn.sqrt(x),
    "SQUARE": lambda x: x * x,
}  # fmt: skip
_COMPARISONS: dict[str, Function] = {
    "EQUAL": operator.eq, "GREATER": operator.gt, "GREATER_EQUAL": operator.ge, "LESS": operator.lt,
    "LESS_EQUAL": operator.le, "LOGICAL_AND": operator.and_, "LOGICAL_OR": operator.or_,
    "NOT_EQUAL": operator.ne,
}  # fmt: skip

CLAMPS = {
    "RELU": (0.0, np.inf),
    "RELU6": (0.0, 6.0),
    "RELU_0_TO_1": (0.0, 1.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}
"""These are a fused activation with no layer before it."""

OPERATORS: dict[str, Operator] = {
    **{name: _applied(function) for name, function in _FUNCTIONS.items()},
    **{name: _compared(function) for name, function in _COMPARISONS.items()},
    **dict.fromkeys((*CLAMPS, "DENSIFY", "DEQUANTIZE", "QUANTIZE"), lambda op: op.x),
    "ADD": lambda op: elementwise.add(op.x, op.operand(1)),
    "ADD_N": lambda op: functools.reduce(elementwise.add, op.operands),
    "ARG_MAX": _place("max"),
    "ARG_MIN": _place("min"),
    "AVERAGE_POOL_2D": _average_pool,
    "BATCH_MATMUL": _batch_product,
    "CAST": lambda op: elementwise.cast(op.x.quantised(None), op.output_types[0]),
    "CONV_2D": _convolution,
    "DEPTHWISE_CONV_2D": _depthwise,
    "FULLY_CONNECTED": _dense,
    "GELU": lambda op: each(lambda x: elementwise.gelu(x, op.option("approximate")), op.x),
    "HARD_SWISH": _hard_swish,
    "L2_NORMALIZATION": _unit_length,
    "LEAKY_RELU": lambda op: elementwise.leaky_relu(op.x, op.option("alpha")),
    "LOCAL_RESPONSE_NORMALIZATION": _response_normalisation,
    "LOG_SOFTMAX": lambda op: reducing.log_softmax(op.x, [-1]),
    "MAX_POOL_2D": lambda op: windows.max_pool(op.x, _pool(op)),
    "MAXIMUM": lambda op: elementwise.extreme(fn.max, op.operands),
    "MEAN": _reduction(_mean),
    "MINIMUM": lambda op: elementwise.extreme(fn.min, op.operands),
    "MUL": lambda op: elementwise.multiply(op.x, op.operand(1)),
    "POW": lambda op: elementwise.power(op.x, op.operand(1)),
    "PRELU": lambda op: elementwise.prelu(op.x, op.operand(1)),
    "REDUCE_MAX": _reduction(lambda x, axes: reducing.extreme(x, axes, "max")),
    "REDUCE_MIN": _reduction(lambda x, axes: reducing.extreme(x, axes, "min")),
    "REDUCE_PROD": _reduction(reducing.product),
    "RESIZE_BILINEAR": _bilinear,
    "RESIZE_NEAREST_NEIGHBOR": lambda op: resizing.nearest(op.x, _resize(op, _nearest_source)),
    "SELECT": _select,
    "SELECT_V2": lambda op: elementwise.choose(*op.operands),
    "SOFTMAX": _softmax,
    "SQUARED_DIFFERENCE": lambda op: elementwise.squared_difference(*op.operands),
    "SUB": lambda op: elementwise.subtract(op.x, op.operand(1)),
    "SUM": _reduction(reducing.total),
    "TRANSPOSE_CONV": transposed_convolution,
}
