"""A model as lists of nodes and tensors that refer to each other by index, as in NNRt's Model."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.edits import as_json
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, RunError
from pixloom.runtime.ir.dtypes import BY_NAME, BY_NUMPY, DType
from pixloom.runtime.ir.job import Tensor
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.language.shapes import held_shapes, is_shape, shape_name
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.flatten import flatten
from pixloom.runtime.model.typed import Model
from pixloom.runtime.model.validation import Analysis, analyse

ANY_SIZE = -1
Role = Literal["input", "output", "intermediate", "constant", "variable"]


class ListedTensor(Struct, rename="camel"):
    name: str
    role: Role
    type: str | None = None
    """The element type, `table` or `sequence`; None while an input of unknown type decides it."""
    dims: list[int] | None = None
    format: str | None = None
    """`NCHW` or `NHWC`; `HWC` for an image with channels."""
    data: Any = None
    """The value of a constant or a variable."""
    columns: dict[str, str] | None = None
    shapes: list[str] = []
    """What the rows of a table hold, the most specific first."""
    aliases: list[str] = []
    alpha: int | None = None
    """The channel of an image that is alpha."""
    white: int | None = None
    """The value of white in an image."""
    labels: bool = False
    quantisation: tuple[float, int] | None = None
    """The scale and the zero point of a quantised network's integers."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """As NumPy has it. Raises RunError while the type isn't known."""
        if self.type is None:
            raise RunError(f"the type of {self.name!r} isn't known until every input's is")
        if self.columns:
            return np.dtype([(name, _numpy(kind)) for name, kind in self.columns.items()])
        return _numpy("object" if self.type == "sequence" else self.type)


class ListedNode(Struct, rename="camel"):
    name: str
    operation: str
    attributes: dict[str, Any]
    input_index: list[int]
    output_index: list[int]
    input_ports: list[str]
    output_ports: list[str]
    notes: list[str] = []
    """What there is to know about how it runs, such as why a network isn't compiled."""


class ListedGraph(Struct, rename="camel"):
    name: str
    input_indices: list[int]
    output_indices: list[int]
    node_indices: list[int]
    """Its nodes, and those of the graphs inside it."""


class ModelListing(Struct, rename="camel"):
    name: str
    input_index: list[int]
    output_index: list[int]
    input_names: list[str]
    output_names: list[str]
    nodes: list[ListedNode]
    all_tensors: list[ListedTensor]
    sub_graph: list[ListedGraph]
    """The first is the main one."""


def _numpy(name: str) -> np.dtype[Any]:
    return np.dtype(str if name == "string" else BY_NAME[name].numpy if name in BY_NAME else name)


def type_name(dtype: np.dtype[Any]) -> str:
    """Pixloom's name for an element type, or NumPy's for one that only networks have."""
    if dtype in BY_NUMPY:
        return BY_NUMPY[dtype].name
    return "string" if dtype.kind in "OU" else dtype.name


def checked_analysis(document: Document, workspace: Workspace) -> Analysis:
    """Raises DocumentError for any fault, except in an inlet's file: a model is run on others."""
    if document.kind == "app":
        message = "an application is no one model; choose one of its programs"
        raise DocumentError([Diagnostic(Place(document.path), message)])
    analysis = analyse(document, workspace)
    written = flatten(document, workspace).faults if analysis.faults else []
    inlets = {Place(document.path, name) for name in document.sources}
    faults = [f for f in analysis.faults if f.place not in inlets or f in written]
    search = analysis.try_open_types()
    if faults := faults + [fault for fault in search.best.faults if search.is_certain(fault)]:
        raise DocumentError(faults)
    return analysis


def list_model(model: Model, shapes: Mapping[str, tuple[int, ...]]) -> ModelListing:
    """`shapes` are by tensor; those of the inputs count."""
    flat = model.flat
    tensors = {name: ListedTensor(name, "input") for name in flat.document.sources}
    for name, value in flat.values.items():
        role: Role = "constant" if value.constant else "variable"
        dims = list(np.shape(value.value))
        tensors[name] = ListedTensor(name, role, str(value.parameter.dtype), dims, data=value.value)
    for name in model.arrays:
        tensors.setdefault(name, ListedTensor(name, "variable", data=model.arrays[name]))
    given = set(flat.outputs.values())
    for node in flat.nodes.values():
        for name in node.outputs.values():
            tensors[name] = ListedTensor(name, "output" if name in given else "intermediate")
    tensors |= {name: ListedTensor(name, "intermediate") for name in model.layers}
    scalars = model.scalars({n: shapes[n] for n in flat.document.sources if n in shapes})
    for name, tensor in (model.tensors | model.layers).items():
        _describe(tensors[name], tensor, scalars)
    for alias, name in flat.aliases.items():
        tensors[name].aliases.append(alias)
    index = {name: position for position, name in enumerate(tensors)}
    nodes = []
    for node in flat.nodes.values():
        ports = [
            p for p in (*node.signature.inputs, *node.signature.parameters) if p in node.inputs
        ]
        nodes.append(
            ListedNode(
                node.name,
                node.operation,
                {key: _plain(value, flat) for key, value in node.params.items()},
                [index[node.inputs[port]] for port in ports],
                [index[name] for name in node.outputs.values()],
                ports,
                list(node.outputs),
                list(model.traces[node.name].notes) if node.name in model.traces else [],
            )
        )
    graphs = _graphs(flat, index)
    return ModelListing(
        flat.document.name,
        graphs[0].input_indices,
        graphs[0].output_indices,
        list(flat.document.sources),
        list(flat.outputs),
        nodes,
        list(tensors.values()),
        graphs,
    )


def _column_type(column: Column) -> str:
    return "object" if column.is_list else "string" if column.labels else column.dtype.name


def _describe(listed: ListedTensor, tensor: Tensor, scalars: Scalars) -> None:
    kind = tensor.type
    if kind.columns is not None:
        listed.type, listed.dims = "table", [ANY_SIZE]
        listed.columns = {column.name: _column_type(column) for column in kind.columns}
        listed.shapes = [shape_name(shape) for shape in held_shapes(kind.columns)]
        return
    if kind.item:
        listed.type, listed.dims = "sequence", [ANY_SIZE]
        return
    sizes = [ANY_SIZE] * kind.rank
    for axis, size in enumerate(tensor.dims):
        with contextlib.suppress(KeyError):
            sizes[axis] = scalars(size)
    listed.type, listed.dims = kind.dtype.name, list(kind.shape(tuple(sizes)))
    listed.format = kind.layout or ("HWC" if kind.is_image and kind.channels > 1 else None)
    listed.alpha, listed.labels, listed.quantisation = kind.alpha, kind.labels, kind.quantisation
    listed.white = kind.peak if kind.is_image else kind.white


def _plain(value: Any, flat: FlatModel) -> Any:
    if isinstance(value, PurePath):
        return next((text for text, file in flat.written.items() if file == value), value.name)
    if is_shape(type(value)):
        return as_json(value)
    return value.name if isinstance(value, DType) else value


def _graphs(flat: FlatModel, index: Mapping[str, int]) -> list[ListedGraph]:
    graphs = {
        graph.name: ListedGraph(
            graph.name or flat.document.name,
            [index[name] for name in graph.inputs.values()],
            [index[name] for name in graph.outputs.values()],
            [],
        )
        for graph in flat.subgraphs
    }
    for position, node in enumerate(flat.nodes.values()):
        for depth in range(len(node.place.path)):
            graphs[".".join(node.place.path[:depth])].node_indices.append(position)
    return list(graphs.values())
