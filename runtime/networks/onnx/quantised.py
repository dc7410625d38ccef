"""ONNX's operators on quantised tensors.

`DequantizeLinear` computes nothing: it marks its integers with their quantisation. The layers that
follow then work in integers where they can, and `QuantizeLinear` rescales what they give.
"""

from __future__ import annotations

from collections.abc import Callable

from pixloom.runtime.ir.dtypes import DType, u8
from pixloom.runtime.media.networks import library
from pixloom.runtime.networks.layers import arranging, elementwise, products, reducing
from pixloom.runtime.networks.layers.quantising import real, stored
from pixloom.runtime.networks.onnx import arithmetic, windows
from pixloom.runtime.networks.onnx.node import Node, Operator
from pixloom.runtime.networks.sizes import replaced
from pixloom.runtime.networks.tensors import (
    Quantisation,
    Storage,
    Tensor,
    UnsupportedError,
    element_type,
)


def _quantisation(x: Tensor, scale: Tensor | None, zero: Tensor | None, axis: int) -> Quantisation:
    """Vectors of scales and zero points lie along `axis`."""
    found = Quantisation.of(scale.constant() if scale else 1, zero.constant() if zero else 0)
    if found.is_per_tensor:
        return found
    if found.scale.shape != (x.shape[axis],):
        raise UnsupportedError("with scales for blocks")
    shape = replaced([1] * x.rank, x.axis(axis), -1)
    return Quantisation(*(array.reshape(shape) for array in found))


def _operand(node: Node, first: int, axis: int = 1) -> Tensor:
    """An input, which its scale and its zero point follow."""
    if not (x := node[first]).dtype.is_integer:
        raise UnsupportedError("on floats")
    return x.quantised(_quantisation(x, node[first + 1], node.optional(first + 2), axis))


def _result(node: Node, first: int, x: Tensor, axis: int = 1, dtype: DType = u8) -> Tensor:
    """`x` with the scale and the zero point from the input `first` on."""
    zero = node.optional(first + 1)
    storage = Storage(zero.dtype if zero else dtype, _quantisation(x, node[first], zero, axis))
    return stored(x, storage).quantised(None)


def _quantise(node: Node) -> Tensor:
    node.ignore("saturate")
    node.require("block_size", 0)
    dtype: DType = u8
    if number := node.attribute("output_dtype", 0):
        dtype = element_type(library("onnx").helper.tensor_dtype_to_np_dtype(number))
    return _result(node, 1, node[0], node.attribute("axis", 1), dtype)


def _dequantise(node: Node) -> Tensor:
    node.require("block_size", 0)
    return _operand(node, 0, node.attribute("axis", 1))


def _convolution(node: Node) -> Tensor:
    sums = windows.convolution(node, _operand(node, 0), _operand(node, 3, 0), node.optional(8))
    return _result(node, 6, sums)


def _in_integers(layer: Callable[[Node, Tensor, Tensor], Tensor], axis: int) -> Operator:
    """The operators whose operands have zero points and no scales, and whose result is the sum."""

    def apply(node: Node) -> Tensor:
        a, b = (
            node[i].quantised(_quantisation(node[i], None, node.optional(i + 2), along))
            for i, along in enumerate((-2, axis))
        )
        if not a.is_8_bit:
            raise UnsupportedError("with a zero point for each row")
        return layer(node, a, b).quantised(None)

    return apply


def _dense(node: Node) -> Tensor:
    weights = _operand(node, 3, 0 if node.attribute("transB", 0) else 1)
    sums = windows.dense(node, _operand(node, 0), weights, node.optional(6))
    return _result(node, 7, sums) if node.optional(7) else real(sums)


def _unary(layer: Callable[[Node, Tensor], Tensor]) -> Operator:
    def apply(node: Node) -> Tensor:
        node.require("channels_last", 0)
        return _result(node, 3, layer(node, _operand(node, 0)), dtype=node[0].dtype)

    return apply


def _binary(layer: Callable[[Tensor, Tensor], Tensor]) -> Operator:
    def apply(node: Node) -> Tensor:
        result = layer(_operand(node, 0, -2), _operand(node, 3, -1))
        return _result(node, 6, result, dtype=node[0].dtype)

    return apply


def _concat(node: Node) -> Tensor:
    parts = [_operand(node, first) for first in range(2, len(node.inputs), 3)]
    return _result(node, 0, arranging.concat(parts, node.attribute("axis")))


OPERATORS: dict[str, Operator] = {
    "ConvInteger": _in_integers(lambda node, x, w: windows.convolution(node, x, w, None), 0),
    "DequantizeLinear": _dequantise,
    "MatMulInteger": _in_integers(lambda _, a, b: products.matrix_product(a, b), -1),
    "QLinearConv": _convolution,
    "QLinearMatMul": _binary(products.matrix_product),
    "QuantizeLinear": _quantise,
}

MICROSOFT_OPERATORS: dict[str, Operator] = {
    "DequantizeLinear": _dequantise,
    "QGemm": _dense,
    "QLinearAdd": _binary(elementwise.add),
    "QLinearAveragePool": _unary(windows.average_pool),
    "QLinearConcat": _concat,
    "QLinearGlobalAveragePool": _unary(lambda _, x: reducing.mean(x, range(2, x.rank))),
    "QLinearLeakyRelu": _unary(
        lambda node, x: elementwise.leaky_relu(x, node.attribute("alpha", 0.01))
    ),
    "QLinearMul": _binary(elementwise.multiply),
    "QLinearSigmoid": _unary(lambda _, x: elementwise.each(elementwise.sigmoid, x)),
    "QLinearSoftmax": _unary(
        lambda node, x: reducing.softmax(x, arithmetic.softmax_axes(node, node.attribute("opset")))
    ),
    "QuantizeLinear": _quantise,
}
"""Those that ONNX Runtime's quantiser writes, in the domain `com.microsoft`."""
