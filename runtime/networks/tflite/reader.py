"""Follows a TFLite graph, and traces the layer of each operator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.ir.dtypes import s32
from pixloom.runtime.media.networks.tflite_graphs import TfliteGraph, TfliteNode
from pixloom.runtime.networks.layers import elementwise
from pixloom.runtime.networks.layers.quantising import real, stored
from pixloom.runtime.networks.reading import Reading
from pixloom.runtime.networks.sizes import replaced
from pixloom.runtime.networks.tensors import (
    Quantisation,
    Storage,
    Tensor,
    UnsupportedError,
    constant,
    element_type,
)
from pixloom.runtime.networks.tflite import arithmetic, arranging, custom
from pixloom.runtime.networks.tflite.operation import Operation, Operator

OPERATORS: dict[str, Operator] = arithmetic.OPERATORS | arranging.OPERATORS | custom.OPERATORS
_COPYING = {*arranging.OPERATORS, "CAST", "MAX_POOL_2D", "AVERAGE_POOL_2D"} - {"CONCATENATION"}
"""They give their integers as they are, even if the file gives the result another scale."""
_ROUND_ONCE = {"FULLY_CONNECTED"}
"""Their reference kernels rescale a sum in one step."""
_WEIGHTED = {"BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}
"""With 8-bit weights they round their floats to bytes, by a scale that they find on each run."""


def read(graph: TfliteGraph, inputs: Mapping[str, Tensor]) -> Reading:
    reader = _Reader(graph, inputs)
    for node in graph.nodes:
        with reader.reading.layer(node.name, node.operator):
            reader.trace(node)
    for name in graph.outputs:
        with reader.reading.layer(name, "An output"):
            reader.reading.tensors[name] = reader.tensor(name)
    return reader.reading


class _Reader:
    def __init__(self, graph: TfliteGraph, inputs: Mapping[str, Tensor]) -> None:
        self.reading, self._graph, self._inputs = Reading(), graph, inputs

    def tensor(self, name: str) -> Tensor:
        if name in self.reading.tensors:
            return self.reading.tensors[name]
        if name in self._inputs:
            return self._inputs[name].quantised(self._quantisation(name))
        if (array := self._graph.weights[name]) is None:
            raise LookupError(name)
        return constant(array).quantised(self._quantisation(name))

    def _quantisation(self, name: str) -> Quantisation | None:
        """A bias is in the units of its sum, whatever the file says, and so gets none."""
        entry = self._graph.tensors[name]
        dtype = element_type(entry.dtype)
        if not len(entry.scales) or not dtype.is_integer or dtype is s32:
            return None
        if dtype.size > 1:
            raise UnsupportedError("on quantised integers of more than 8 bits")
        shape: Any = (
            replaced([1] * len(entry.shape), entry.axis, -1) if len(entry.scales) > 1 else ()
        )
        points = entry.zero_points.reshape(shape) if entry.zero_points.any() else 0
        return Quantisation.of(entry.scales.reshape(shape), points)

    def trace(self, node: TfliteNode) -> None:
        if (operator := OPERATORS.get(node.operator)) is None:
            raise UnsupportedError
        dtypes = [element_type(self._graph.tensors[name].dtype) for name in node.outputs]
        inputs = [self.tensor(name) if name else None for name in node.inputs]
        given = [x for x in inputs if x]
        if node.operator in _WEIGHTED and dtypes[0].is_float and any(x.quantisation for x in given):
            raise UnsupportedError("on floats with 8-bit weights")
        results = operator(operation := Operation(inputs, node.options, dtypes))
        bounds = arithmetic.CLAMPS.get(node.operator) or operation.bounds
        each = [results] if isinstance(results, Tensor) else results
        for name, dtype, result in zip(node.outputs, dtypes, each, strict=True):
            if quantisation := self._quantisation(name):
                if node.operator in _COPYING and result.dtype is dtype:
                    result = result.quantised(quantisation)
                storage = Storage(dtype, quantisation, node.operator not in _ROUND_ONCE, bounds)
                self.reading.tensors[name] = stored(result, storage)
            else:
                result = real(result) if dtype.is_float else result.quantised(None)
                self.reading.tensors[name] = elementwise.clip(
                    elementwise.cast(result, dtype), *bounds
                )
