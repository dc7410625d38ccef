"""ONNX's element-wise operators, reductions and normalisations."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from pixloom.runtime.language import functions as fn
from pixloom.runtime.language import maths
from pixloom.runtime.media.networks import library
from pixloom.runtime.networks.layers import arranging, elementwise, reducing
from pixloom.runtime.networks.layers.elementwise import Function, each
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.onnx.node import Node, Operator
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, element_type

_Reduction = Callable[[Tensor, Sequence[int]], Tensor]


def _unary(function: Function, **defaults: Any) -> Operator:
    """The function takes the attributes that `defaults` names, in that order."""

    def apply(node: Node) -> Tensor:
        values = [node.attribute(name, default) for name, default in defaults.items()]
        return each(lambda x: function(x, *values), node[0])

    return apply


def _along(x: Tensor, axis: int, rank: int) -> Tensor:
    """A tensor whose first axis meets this one of a tensor of `rank`."""
    return arranging.reshape(x, (*x.shape, *[1] * (rank - axis - x.rank)))


def _binary(layer: Callable[[Tensor, Tensor], Tensor]) -> Operator:
    def apply(node: Node) -> Tensor:
        node.ignore("broadcast")
        a, b, axis = node[0], node[1], node.attribute("axis", None)  # before version 7
        return layer(a, b if axis is None else _along(b, a.axis(axis), a.rank))

    return apply


def _comparison(function: Function) -> Operator:
    return _binary(functools.partial(elementwise.compare, function))


def _sum(node: Node) -> Tensor:
    return functools.reduce(elementwise.add, node.operands)


def _modulo(node: Node) -> Tensor:
    function = elementwise.remainder if node.attribute("fmod", 0) else operator.mod
    if real(node[0]).dtype.is_float:  # the exact remainder of floats takes a loop
        raise UnsupportedError("on floats")
    return each(function, node[0], node[1])


def _cast(node: Node) -> Tensor:
    node.ignore("saturate", "round_mode")
    if node.operator == "CastLike":
        return elementwise.cast(node[0], real(node[1]).dtype)
    dtype = library("onnx").helper.tensor_dtype_to_np_dtype(node.attribute("to"))
    return elementwise.cast(node[0], element_type(dtype))


def _clip(node: Node) -> Tensor:
    x, low, high = node[0], *(bound and real(bound) for bound in map(node.optional, (1, 2)))
    if all(bound is None or bound.is_constant for bound in (low, high)):
        least = low.constant().item() if low else node.attribute("min", -math.inf)
        most = high.constant().item() if high else node.attribute("max", math.inf)
        return elementwise.clip(x, least, most)
    x = each(fn.max, x, low) if low else x
    return each(fn.min, x, high) if high else x


def _prelu(node: Node) -> Tensor:
    x, slope = node[0], node[1]
    by_channel = node.version < 7 and slope.rank == 1
    return elementwise.prelu(x, _along(slope, 1, x.rank) if by_channel else slope)


def _reduction(layer: _Reduction) -> Operator:
    def apply(node: Node) -> Tensor:
        x, axes = node[0], node.numbers(1, "axes", ())
        keeps, none = node.attribute("keepdims", 1), node.attribute("noop_with_empty_axes", 0)
        axes = axes or ([] if none else [*range(x.rank)])
        return arranging.squeeze(layer(x, axes), axes) if axes and not keeps else layer(x, axes)

    return apply


def _place(fold: reducing.Fold) -> Operator:
    def apply(node: Node) -> Tensor:
        axis, last = node.attribute("axis", 0), node.attribute("select_last_index", 0)
        places = reducing.place_of_extreme(node[0], axis, fold, last)
        return places if node.attribute("keepdims", 1) else arranging.squeeze(places, [axis])

    return apply


def softmax_axes(node: Node, version: int) -> Sequence[int]:
    """Before version 13, all from the axis on."""
    x = node[0]
    return (
        [node.attribute("axis", -1)]
        if version >= 13
        else range(x.axis(node.attribute("axis", 1)), x.rank)
    )


def _scaled(x: Tensor, gain: Tensor, offset: Tensor | None) -> Tensor:
    return (
        each(lambda n, a, b: n * a + b, x, gain, offset) if offset else each(operator.mul, x, gain)
    )


def _by_channel(node: Node, *positions: int) -> list[Tensor]:
    return [_along(node[position], 1, node[0].rank) for position in positions]


def _batch_normalisation(node: Node) -> Tensor:
    node.ignore("momentum", "is_test", "spatial")
    node.require("training_mode", 0)
    if node.output_count > 1:
        raise UnsupportedError("in training mode")
    gain, offset, mean, variance = _by_channel(node, 1, 2, 3, 4)
    epsilon = node.attribute("epsilon", 1e-5)
    gain = each(lambda scale, spread: scale / fn.sqrt(spread + epsilon), gain, variance)
    return _scaled(node[0], gain, each(lambda b, m, a: b - m * a, offset, mean, gain))


def _group_normalisation(node: Node) -> Tensor:
    node.ignore("stash_type")
    if node.version < 21:
        raise UnsupportedError("before version 21")
    (batch, channels, *rest), groups = node[0].shape, node.attribute("num_groups")
    grouped = arranging.reshape(node[0], (batch, groups, channels // groups, *rest))
    even = reducing.standardised(grouped, range(2, grouped.rank), node.attribute("epsilon", 1e-5))
    return _scaled(arranging.reshape(even, node[0].shape), *_by_channel(node, 1, 2))


def _instance_normalisation(node: Node) -> Tensor:
    even = reducing.standardised(node[0], range(2, node[0].rank), node.attribute("epsilon", 1e-5))
    return _scaled(even, *_by_channel(node, 1, 2))


def _layer_normalisation(node: Node) -> list[Tensor]:
    """`RMSNormalization` is the same, but leaves the mean in."""
    node.ignore("stash_type")
    x, means = real(node[0]), []
    axes = range(x.axis(node.attribute("axis", -1)), x.rank)
    if node.operator == "LayerNormalization":
        x = each(operator.sub, x, *(means := [reducing.mean(x, axes)]))
    gain = reducing.inverse_rms(x, axes, node.attribute("epsilon", 1e-5))
    return [_scaled(each(operator.mul, x, gain), node[1], node.optional(2)), *means, gain]


def _length_normalisation(node: Node) -> Tensor:
    length = reducing.norm(node[0], [node.attribute("axis", -1)], node.attribute("p", 2))
    return each(lambda x, by: fn.select(by == 0, 0.0, x / by), node[0], length)


def _response_normalisation(node: Node) -> Tensor:
    size, bias = node.attribute("size"), node.attribute("bias", 1.0)
    gain, exponent = node.attribute("alpha", 1e-4) / size, node.attribute("beta", 0.75)
    return reducing.response_normalised(node[0], 1, (size - 1) // 2, size, bias, gain, exponent)


def _shrink(x: Any, bias: float, limit: float) -> Any:
    return fn.select(x < -limit, x + bias, fn.select(x > limit, x - bias, 0))


_FUNCTIONS: dict[str, Function] = {
    "Abs": abs, "Acos": maths.acos, "Asin": maths.asin, "Atan": maths.atan, "Ceil": fn.ceil,
    "Cos": maths.cos, "Erf": elementwise.erf, "Exp": maths.exp, "Floor": fn.floor,
    "HardSwish": elementwise.hard_swish, "Log": maths.log, "Neg": operator.neg,
    "Not": operator.invert, "Round": fn.round, "Sigmoid": elementwise.sigmoid,
    "Sign": elementwise.sign, "Sin": maths.sin, "Softplus": elementwise.softplus, "Sqrt": fn.sqrt,
    "Tan": maths.tan, "Tanh": elementwise.tanh,
    "Mish": lambda x: x * elementwise.tanh(elementwise.softplus(x)),
    "Reciprocal": lambda x: 1 / x,
    "Softsign": lambda x: x / (1 + abs(x)),
}  # fmt: skip
_COMPARISONS: dict[str, Function] = {
    "And": operator.and_, "Equal": operator.eq, "Greater": operator.gt,
    "GreaterOrEqual": operator.ge, "Less": operator.lt, "LessOrEqual": operator.le,
    "Or": operator.or_, "Xor": operator.xor,
}  # fmt: skip
_REDUCTIONS: dict[str, _Reduction] = {
    "ReduceL1": lambda x, axes: reducing.norm(x, axes, 1),
    "ReduceL2": lambda x, axes: reducing.norm(x, axes, 2),
    "ReduceLogSum": lambda x, axes: each(maths.log, reducing.total(x, axes)),
    "ReduceLogSumExp": reducing.log_sum_exp,
    "ReduceMax": lambda x, axes: reducing.extreme(x, axes, "max"),
    "ReduceMean": reducing.mean,
    "ReduceMin": lambda x, axes: reducing.extreme(x, axes, "min"),
    "ReduceProd": reducing.product,
    "ReduceSum": reducing.total,
    "ReduceSumSquare": lambda x, axes: reducing.total(each(lambda n: n * n, x), axes),
}
_SELU = {"alpha": 1.6732632423543772, "gamma": 1.0507009873554805}

OPERATORS: dict[str, Operator] = {
    **{name: _unary(function) for name, function in _FUNCTIONS.items()},
    **{name: _comparison(function) for name, function in _COMPARISONS.items()},
    **{name: _reduction(layer) for name, layer in _REDUCTIONS.items()},
    "Add": _binary(elementwise.add),
    "ArgMax": _place("max"),
    "ArgMin": _place("min"),
    "BatchNormalization": _batch_normalisation,
    "Cast": _cast,
    "CastLike": _cast,
    "Celu": _unary(lambda x, alpha: elementwise.elu(x, alpha, alpha), alpha=1.0),
    "Clip": _clip,
    "Div": _binary(functools.partial(each, elementwise.quotient)),
    "Elu": _unary(elementwise.elu, alpha=1.0),
    "Gelu": _unary(lambda x, way: elementwise.gelu(x, way == "tanh"), approximate="none"),
    "GlobalAveragePool": lambda node: reducing.mean(node[0], range(2, node[0].rank)),
    "GlobalMaxPool": lambda node: reducing.extreme(node[0], range(2, node[0].rank), "max"),
    "GroupNormalization": _group_normalisation,
    "HardSigmoid": _unary(elementwise.hard_sigmoid, alpha=0.2, beta=0.5),
    "InstanceNormalization": _instance_normalisation,
    "IsNaN": lambda node: elementwise.compare(operator.ne, node[0], node[0]),
    "LayerNormalization": _layer_normalisation,
    "LeakyRelu": lambda node: elementwise.leaky_relu(node[0], node.attribute("alpha", 0.01)),
    "LogSoftmax": lambda node: reducing.log_softmax(node[0], softmax_axes(node, node.version)),
    "LpNormalization": _length_normalisation,
    "LRN": _response_normalisation,
    "Max": lambda node: elementwise.extreme(fn.max, node.operands),
    "Mean": lambda node: each(lambda total: total / len(node.inputs), _sum(node)),
    "Min": lambda node: elementwise.extreme(fn.min, node.operands),
    "Mod": _modulo,
    "Mul": _binary(elementwise.multiply),
    "Pow": _binary(elementwise.power),
    "PRelu": _prelu,
    "Relu": lambda node: elementwise.clip(node[0], 0),
    "RMSNormalization": _layer_normalisation,
    "Selu": _unary(lambda x, alpha, gamma: gamma * elementwise.elu(x, alpha), **_SELU),
    "Shrink": _unary(_shrink, bias=0.0, lambd=0.5),
    "Softmax": lambda node: reducing.softmax(node[0], softmax_axes(node, node.version)),
    "Sub": _binary(elementwise.subtract),
    "Sum": _sum,
    "Swish": _unary(lambda x, alpha: x * elementwise.sigmoid(x * alpha), alpha=1.0),
    "ThresholdedRelu": _unary(lambda x, alpha: fn.select(x > alpha, x, 0.0), alpha=1.0),
    "Where": lambda node: elementwise.choose(node[0], node[1], node[2]),
}
