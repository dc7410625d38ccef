"""The tensors and operators of a TFLite file's main graph, by name."""

from __future__ import annotations

import math
import struct
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.networks.base import library

CUSTOM = "the custom operator "
"""It comes before the name of an operator that the schema lacks."""
DETECTIONS = CUSTOM + "TFLite_Detection_PostProcess"
TRANSPOSE_WITH_BIAS = CUSTOM + "Convolution2DTransposeBias"
_NUMPY_TYPES = {
    "BOOL", "FLOAT16", "FLOAT32", "FLOAT64", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16",
    "UINT32", "UINT64", "COMPLEX64", "COMPLEX128",
}  # fmt: skip
_MOST_SPARSE = 1 << 27
"""Elements of a sparse tensor. A file of a few bytes could otherwise claim any amount of memory."""


class TfliteTensor(NamedTuple):
    dtype: np.dtype[Any]
    """It is `object` for a type that NumPy lacks."""
    shape: tuple[int, ...]
    has_rank: bool
    """Whether an empty shape is that of a scalar."""
    open_axes: tuple[int, ...]
    """Those whose size follows an input's."""
    scales: NDArray
    """None, one, or one for each place along `axis`."""
    zero_points: NDArray
    axis: int
    buffer: int
    sparsity: Any
    """The schema's table, if the file leaves out the zeros."""


class TfliteNode(NamedTuple):
    name: str
    operator: str
    options: Any
    inputs: list[str]
    """An optional one that is left out has no name."""
    outputs: list[str]


class DamageError(ValueError):
    """With a message for users. Other damage raises whatever a wrong offset or index does."""


class TfliteGraph:
    def __init__(self, content: bytes) -> None:
        schema = library("ai_edge_litert.schema_py_generated")
        if not schema.Model.ModelBufferHasIdentifier(content, 0):
            raise DamageError("it doesn't start as such a file does")
        self._content, self._model = content, schema.ModelT.InitFromPackedBuf(content, 0)
        graph = self._model.subgraphs[0]
        types, operators = _names(schema.TensorType), _names(schema.BuiltinOperator)
        ports = _listed(graph.inputs), _listed(graph.outputs)
        names = _unique_names(graph.tensors or [], [*ports[0], *ports[1]])
        self.inputs, self.outputs = ([names[index] for index in side] for side in ports)
        self.tensors = {
            names[index]: _tensor(entry, types.get(entry.type, ""))
            for index, entry in enumerate(graph.tensors or [])
        }
        self.weights = {name: self._weights(name) for name in self.tensors}
        """The elements of each tensor that is constant."""
        self.nodes = []
        for position, entry in enumerate(graph.operators or []):
            code = self._model.operatorCodes[entry.opcodeIndex]
            number = max(code.builtinCode, code.deprecatedBuiltinCode)
            operator, options = operators.get(number, f"operator {number}"), entry.builtinOptions
            if code.customCode:
                operator = CUSTOM + code.customCode.decode(errors="replace")
                options = _custom_options(operator, bytes(_listed(entry.customOptions)))
            reads, writes = (
                [names[index] if index >= 0 else "" for index in _listed(side)]
                for side in (entry.inputs, entry.outputs)
            )
            name = f"{operators.get(number, 'OPERATOR')}_{position}"
            self.nodes.append(TfliteNode(name, operator, options, reads, writes))

    def _weights(self, name: str) -> NDArray | None:
        tensor = self.tensors[name]
        data = (buffer := self._model.buffers[tensor.buffer]).data
        if buffer.offset > 1:  # a large file keeps them behind the flat buffer
            data = memoryview(self._content)[buffer.offset : buffer.offset + buffer.size]
        if tensor.dtype.hasobject:
            return None
        if data is None or not len(data):
            return np.empty(tensor.shape, tensor.dtype) if 0 in tensor.shape else None
        try:
            if tensor.sparsity:
                return _dense(np.frombuffer(data, tensor.dtype), tensor)
            return np.frombuffer(data, tensor.dtype, math.prod(tensor.shape)).reshape(tensor.shape)
        except (LookupError, OverflowError, ValueError):
            raise DamageError(f"the weights {name!r} don't fit their shape") from None


def _custom_options(operator: str, content: bytes) -> Any:
    """Each custom operator has its own form. Those that are compiled get fields by name."""
    if operator == DETECTIONS:
        return SimpleNamespace(**library("flatbuffers.flexbuffers").Loads(content))
    if operator == TRANSPOSE_WITH_BIAS:
        padding, across, down = struct.unpack_from("<3i", content)
        return SimpleNamespace(padding=padding - 1, strideH=down, strideW=across)
    return None


def _dense(numbers: NDArray, tensor: TfliteTensor) -> NDArray:
    """A sparse tensor is a tree, with a level for each axis and then for each axis of a block.

    A level has either every child of each parent, or those that it lists as compressed rows do.
    """
    levels, rank = tensor.sparsity.dimMetadata, len(tensor.shape)
    places, parents = np.zeros((rank, 1), int), 1
    for level, axis in zip(levels, _listed(tensor.sparsity.traversalOrder), strict=True):
        if max(math.prod(tensor.shape), parents * level.denseSize) > _MOST_SPARSE:
            raise ValueError("its sparse weights are too large")
        if level.arrayIndices is None:
            counts, own = level.denseSize, np.tile(np.arange(level.denseSize), parents)
        else:
            counts, own = np.diff(level.arraySegments.values), level.arrayIndices.values
        if (parents := int(np.broadcast_to(counts, parents).sum())) != len(own):
            raise ValueError("its sparse weights don't fit their indices")
        places = np.repeat(places, counts, axis=1)
        axis = axis if axis < rank else tensor.sparsity.blockMap[axis - rank]
        places[axis] = places[axis] * level.denseSize + own
    dense = np.zeros(tensor.shape, tensor.dtype)
    dense[tuple(places)] = numbers
    return dense


def _names(enumeration: Any) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if name.isupper()}


def _listed(vector: Any) -> list[int]:
    return [] if vector is None else [*map(int, vector)]


def _unique_names(tensors: list[Any], ports: list[int]) -> dict[int, str]:
    """A file may leave names out or repeat them. The ports have the first claim to theirs."""
    names: dict[str, int] = {}
    for index in dict.fromkeys([*ports, *range(len(tensors))]):
        name = (tensors[index].name or b"").decode(errors="replace") or "tensor"
        while name in names:
            name = f"{name}_{index}"
        names[name] = index
    return {index: name for name, index in names.items()}


def _tensor(entry: Any, type_name: str) -> TfliteTensor:
    given = entry.quantization
    scales, points = (getattr(given, field, None) for field in ("scale", "zeroPoint"))
    return TfliteTensor(
        np.dtype(type_name.lower() if type_name in _NUMPY_TYPES else object),
        tuple(_listed(entry.shape)),
        entry.hasRank,
        tuple(axis for axis, size in enumerate(_listed(entry.shapeSignature)) if size < 0),
        np.array([] if scales is None else scales.tolist(), float),
        np.array(_listed(points), int),
        getattr(given, "quantizedDimension", 0),
        entry.buffer,
        entry.sparsity,
    )
