"""A network's file in the lists that describe a flat model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.networks import (
    NetworkFile,
    NetworkPort,
    OnnxFile,
    TfliteFile,
    library,
    onnx_port,
)
from pixloom.runtime.model.listing import (
    ANY_SIZE,
    ListedGraph,
    ListedNode,
    ListedTensor,
    ModelListing,
    Role,
    type_name,
)
from pixloom.runtime.networks.importing import import_alone

_SMALL_TENSOR = 64
"""Elements in a weight, past which it can't be a shape and so has no bearing on any."""
_Operation = tuple[str, str, dict[str, Any], list[str], list[str]]
"""A node's name, operation, attributes, inputs and outputs."""


def list_network(network: NetworkFile, shapes: Mapping[str, tuple[int, ...]]) -> ModelListing:
    """`shapes` are those of the inputs whose size is known."""
    inputs, outputs = ([port.name for port in ports] for ports in (network.inputs, network.outputs))
    tensors = {
        port.name: _tensor(port._replace(dims=shapes.get(port.name, port.dims)), "input")
        for port in network.inputs
    }
    if isinstance(network, OnnxFile):
        operations = _onnx_nodes(network, shapes, tensors)
    else:
        assert isinstance(network, TfliteFile)
        operations = _tflite_nodes(network, tensors)
    for port in network.outputs:
        if port.name not in tensors or tensors[port.name].type is None:
            tensors[port.name] = _tensor(port, "output")
    for name, tensor in tensors.items():
        tensor.quantisation = network.quantisations.get(name)
    index = {name: position for position, name in enumerate(tensors)}
    nodes = [
        ListedNode(name, operation, attributes, [index[t] for t in reads],
                   [index[t] for t in writes], reads, writes)
        for name, operation, attributes, reads, writes in operations
    ]  # fmt: skip
    first, last = ([index[name] for name in names] for names in (inputs, outputs))
    main = ListedGraph(network.path.stem, first, last, list(range(len(nodes))))
    return ModelListing(main.name, first, last, inputs, outputs, nodes, [*tensors.values()], [main])


def obstacle_of(network: NetworkFile) -> str | None:
    """Why it isn't compiled for inputs of the sizes that its file declares, if it isn't."""
    if any(port.dims is None for port in network.inputs):
        return None
    shapes = {
        port.name: tuple(
            size if isinstance(size, int) else None if axis and len(dims) <= 4 else 1
            for axis, size in enumerate(dims)
        )
        for port in network.inputs
        for dims in [port.dims or ()]
    }
    return import_alone(network, shapes)[1].obstacle


def _tensor(port: NetworkPort, role: Role) -> ListedTensor:
    dims = None if port.dims is None else [d if isinstance(d, int) else ANY_SIZE for d in port.dims]
    layout = port.layout if role == "input" else None
    return ListedTensor(port.name, role, type_name(port.dtype), dims, layout)


def _onnx_nodes(
    network: OnnxFile, shapes: Mapping[str, tuple[int, ...]], tensors: dict[str, ListedTensor]
) -> list[_Operation]:
    """It adds their `tensors`."""
    onnx, proto = library("onnx"), network.proto(weights=True)
    for weight in proto.graph.initializer:
        try:
            data = onnx.numpy_helper.to_array(weight)
        except (KeyError, TypeError, ValueError):
            message = f"{network.path.name}: the weights {weight.name!r} don't fit their shape"
            raise MediaError(message) from None
        tensors[weight.name] = ListedTensor(
            weight.name, "constant", type_name(data.dtype), list(data.shape), data=data
        )
        if math.prod(weight.dims) > _SMALL_TENSOR:
            weight.ClearField("raw_data")
    for info in proto.graph.input:
        for dim, size in zip(
            info.type.tensor_type.shape.dim, shapes.get(info.name, ()), strict=False
        ):
            dim.dim_value = size
    graph = onnx.shape_inference.infer_shapes(proto, data_prop=True).graph
    known = {info.name: onnx_port(info) for info in (*graph.value_info, *graph.output)}
    outputs = {port.name for port in network.outputs}
    operations = []
    for position, node in enumerate(graph.node):
        reads, writes = ([name for name in names if name] for names in (node.input, node.output))
        for name in (name for name in (*reads, *writes) if name not in tensors):
            role: Role = "output" if name in outputs else "intermediate"
            port = known.get(name)
            tensors[name] = _tensor(port, role) if port else ListedTensor(name, role)
        attributes = {a.name: _plain(onnx.helper.get_attribute_value(a)) for a in node.attribute}
        name = node.name or f"{node.op_type}_{position}"
        operations.append((name, node.op_type, attributes, reads, writes))
    return operations


def _tflite_nodes(network: TfliteFile, tensors: dict[str, ListedTensor]) -> list[_Operation]:
    """It adds their `tensors`."""
    graph, operations = network.graph, list[_Operation]()
    for node in graph.nodes:
        reads, writes = ([name for name in names if name] for names in (node.inputs, node.outputs))
        for name in (name for name in (*reads, *writes) if name not in tensors):
            data = graph.weights[name] if name in reads else None
            role: Role = "output" if name in graph.outputs else "intermediate"
            tensors[name] = _tensor(network.port(name), role if data is None else "constant")
            tensors[name].data = data
        options = getattr(node.options, "__dict__", {}).items()
        attributes = {key: np.asarray(value).tolist() for key, value in options}
        operations.append((node.name, node.operator, attributes, reads, writes))
    return operations


def _plain(value: Any) -> Any:
    """An attribute without protobuf's types. A nested graph goes by its name."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, library("onnx").TensorProto):
        return library("onnx").numpy_helper.to_array(value)
    return value if isinstance(value, int | float) else getattr(value, "name", None)
