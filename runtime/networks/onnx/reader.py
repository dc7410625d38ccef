"""Follows an ONNX graph, and traces the layer of each node.

Behind a node that has no layer it goes on with blank tensors, whose shapes ONNX's own inference
gives. So the sizes of the outputs are known for a network that ONNX Runtime has to run, too.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pixloom.runtime.ir.dtypes import f32
from pixloom.runtime.language import elements, tracing
from pixloom.runtime.language import functions as fn
from pixloom.runtime.media.networks import OnnxFile, library
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.onnx import arithmetic, arranging, quantised, windows
from pixloom.runtime.networks.onnx.node import Node, Operator
from pixloom.runtime.networks.reading import MALFORMED, Reading
from pixloom.runtime.networks.sizes import Shape, Size, identity
from pixloom.runtime.networks.tensors import (
    SHAPE_ELEMENTS,
    Tensor,
    UnsupportedError,
    element_type,
    traced,
)

OPERATORS: dict[str, dict[str, Operator]] = {
    "": arithmetic.OPERATORS | arranging.OPERATORS | windows.OPERATORS | quantised.OPERATORS,
    "com.microsoft": quantised.MICROSOFT_OPERATORS,
}
"""By domain. `If` is compiled too, where its condition is constant."""


def read(network: OnnxFile, inputs: Mapping[str, Tensor]) -> Reading:
    model = network.proto()
    if model.functions:
        model = library("onnx.inliner").inline_local_functions(model)
    reader = _Reader(network, model, inputs)
    reader.follow(model.graph)
    for port in network.outputs:
        if port.name not in reader.reading.tensors:  # it may be an input or a constant
            with reader.reading.layer(port.name, "An output"):
                reader.give(port.name, reader.tensor(port.name))
    return reader.reading


def _domain(message: Any) -> str:
    """The standard operators have two names for theirs."""
    return "" if message.domain == "ai.onnx" else str(message.domain)


class _Reader:
    def __init__(self, network: OnnxFile, model: Any, inputs: Mapping[str, Tensor]) -> None:
        self.reading, self._network, self._model = Reading(), network, model
        self._versions = {_domain(each): each.version for each in model.opset_import}
        self._tensors = dict(inputs)
        self._weights: dict[str, Any] = {}
        self._read: set[str] = set()
        """The names that a node or an output asks for."""

    def tensor(self, name: str) -> Tensor:
        if name not in self._tensors:
            self._network.embed(proto := self._weights[name])
            self._tensors[name] = arranging.weights(proto)
        return self._tensors[name]

    def give(self, name: str, tensor: Tensor) -> None:
        self._tensors[name] = tensor
        is_weight = tensor.array is not None and all(p.name != name for p in self._network.outputs)
        self.reading.tensors[name] = tensor if is_weight else real(tensor)

    def follow(self, graph: Any) -> None:
        self._weights |= {weight.name: weight for weight in graph.initializer}
        self._read |= {name for node in graph.node for name in node.input}
        self._read |= {output.name for output in graph.output}
        for position, proto in enumerate(graph.node):
            shapes: Sequence[Shape] = ()
            with self.reading.layer(proto.name or f"{proto.op_type}_{position}", proto.op_type):
                try:
                    self._give_all(proto.output, self._results(proto))
                except UnsupportedError as error:
                    shapes = error.shapes
                    raise
            if any(
                name in self._read and name not in self._tensors for name in proto.output if name
            ):
                with contextlib.suppress(UnsupportedError, *MALFORMED):
                    self._give_blanks(proto, shapes)

    def _give_all(self, names: Sequence[str], results: Sequence[Tensor]) -> None:
        for position, name in enumerate(names):
            if position < len(results) and name:
                self.give(name, results[position])
            elif name and name in self._read:
                raise UnsupportedError(f"with its output {position + 1}")

    def _results(self, proto: Any) -> Sequence[Tensor]:
        domain, name = _domain(proto), proto.op_type
        is_branch = (domain, name) == ("", "If")
        operator = self._branch if is_branch else OPERATORS.get(domain, {}).get(name)
        if operator is None:
            raise UnsupportedError
        for attribute in proto.attribute:
            self._network.embed(attribute.t)
        inputs = [self.tensor(name) if name else None for name in proto.input]
        node = Node(proto, self._versions[domain], inputs)
        results = operator(node)
        node.check_all_read()
        return [results] if isinstance(results, Tensor) else results

    def _branch(self, node: Node) -> list[Tensor]:
        if not node[0].is_constant:
            raise UnsupportedError("with a condition that isn't constant")
        node.ignore("then_branch", "else_branch")
        self.follow(
            graph := node.attribute("then_branch" if node[0].only_number else "else_branch")
        )
        return [self.tensor(output.name) for output in graph.output]

    def _give_blanks(self, proto: Any, shapes: Sequence[Shape]) -> None:
        helper, open_sizes = library("onnx").helper, dict[str, Size]()
        types = self._inferred_types(proto, open_sizes)
        with tracing.recording(tracing.Trace()):
            for position, name in enumerate(proto.output):
                kind = types[name].tensor_type if name in types else None
                if position < len(shapes):
                    shape = shapes[position]
                elif kind is not None and kind.HasField("shape"):
                    dims = kind.shape.dim
                    shape = tuple(d.dim_value or open_sizes[d.dim_param] for d in dims)
                else:
                    continue
                dtype = (
                    element_type(helper.tensor_dtype_to_np_dtype(kind.elem_type)) if kind else f32
                )
                zero = fn.cast(0, dtype)
                self.give(name, traced(elements.compute(shape, lambda *_, zero=zero: zero)))

    def _inferred_types(self, proto: Any, open_sizes: dict[str, Size]) -> Mapping[str, Any]:
        """ONNX's inference carries an open size by its name, which is added to `open_sizes`."""
        onnx, domain = library("onnx"), _domain(proto)
        inputs = {name: self.tensor(name) for name in proto.input if name}

        def dims(shape: Shape) -> Iterable[int | str]:
            for size in shape:
                if not isinstance(size, int):
                    open_sizes[name := f"size{id(identity(size))}"] = size
                yield size if isinstance(size, int) else name

        def kind(x: Tensor) -> Any:
            number = onnx.helper.np_dtype_to_tensor_dtype(
                (f32 if x.quantisation else x.dtype).numpy
            )
            return onnx.helper.make_tensor_type_proto(number, [*dims(x.shape)])

        small = {
            name: onnx.numpy_helper.from_array(x.array, name)
            for name, x in inputs.items()
            if x.is_constant and x.constant().size <= SHAPE_ELEMENTS and not x.quantisation
        }
        try:
            types: Mapping[str, Any] = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(proto.op_type, self._versions[domain], domain),
                proto,
                {name: kind(x) for name, x in inputs.items()},
                small,
                opset_imports=self._model.opset_import,
                ir_version=self._model.ir_version,
            )
        except Exception:  # an unknown operator or operand; its errors share no base class
            return {}
        return types
