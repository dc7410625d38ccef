"""A graph that holds one kernel, so that a kernel can be validated, run and emitted by itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.edits import as_json
from pixloom.runtime.documents.registry import AnyKernel
from pixloom.runtime.documents.schema import FORMAT
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import DType, boolean, u8
from pixloom.runtime.language import shapes
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.signature import Port, Signature

_TYPICAL_SHAPES = {
    type(shape): shape
    for shape in (
        shapes.Point(50, 50),
        shapes.Segment(20, 50, 80, 50),
        shapes.Box(20, 30, 60, 40),
        shapes.Rectangle(50, 50, 60, 40, 0),
        shapes.Ellipse(50, 50, 60, 40, 0),
        shapes.Circle(50, 50, 30),
        shapes.Polygon([shapes.Point(x, y) for x, y in ((20, 20), (80, 20), (80, 80), (20, 80))]),
        shapes.Pose(0, 0, 0),
    )
}


def typical_value(parameter: Parameter) -> Any:
    """A JSON value to start from, for a parameter that has no default."""
    if parameter.shape:
        return as_json(_TYPICAL_SHAPES[parameter.shape])
    low, high = parameter.bounds
    value: Any = min(max(3 if parameter.odd else 1, low), high)
    if parameter.choices:
        value = parameter.choices[0]
    elif parameter.dtype is boolean:
        value = False
    elif parameter.kind == "path" or str(parameter.dtype) == "string":
        value = ""
    for _ in range(parameter.depth):
        value = [value]
    return value


def starting_value(parameter: Parameter) -> Any:
    """What a new node is given so that it shows a result at once, or None to give it nothing."""
    if parameter.default is not REQUIRED or parameter.depth:
        return None
    if parameter.shape or parameter.choices:
        return typical_value(parameter)
    return 127 if isinstance(parameter.dtype, TypeVar) else None


def _typical_input(port: Port) -> dict[str, Any]:
    dtype = _dtype(port, {})
    if port.form in (Form.SCALAR, Form.SCALAR_OR_TABLE):
        return {"dtype": dtype.name, "shape": []}
    return {"dtype": dtype.name, "channels": port.channels[0] if port.channels else 1}


def kernel_graph(
    workspace: Workspace,
    reference: str,
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Mapping[str, Any]] | None = None,
) -> Document:
    """An unsaved graph with the kernel's ports. `inputs` are entries; by default, typical ones."""
    name = reference.removeprefix(PREFIX)
    node: dict[str, Any] = {"kernel": reference}
    tree: dict[str, Any] = {"format": FORMAT, "nodes": {name: node}}
    document = Document(workspace.path(name, "graph"), tree)
    try:
        kernel = workspace.kernel(reference)
        parameters = kernel.signature.parameters
        node["params"] = {
            key: typical_value(parameter)
            for key, parameter in parameters.items()
            if parameter.default is REQUIRED
        } | dict(params or {})
    except KernelError:
        return document  # validating it says why
    signature = signature_with(kernel, node["params"])
    needed = {k: _typical_input(port) for k, port in signature.inputs.items() if not port.optional}
    tree["inputs"] = needed | {key: dict(entry) for key, entry in (inputs or {}).items()}
    tree["outputs"] = {port: {"from": f"{name}.{port}"} for port in signature.outputs}
    node["in"] = {port: port for port in tree["inputs"]}
    return document


def signature_with(kernel: AnyKernel, params: Mapping[str, Any]) -> Signature:
    """With the ports that these values bring. If they are refused, validation will say why."""
    parameters = kernel.signature.parameters
    try:
        chosen = {k: p.parse(params.get(k, p.default)) for k, p in parameters.items()}
        return kernel.signature_for(chosen)
    except Exception:  # the kernel's own code ran, and may have raised anything
        return kernel.signature


def trial_graphs(workspace: Workspace, reference: str) -> Iterator[Document]:
    """Graphs that take a kernel through each branch of its code that its signature shows.

    The first has typical arguments. Each other one changes a choice, a switch, an optional input
    or a declared element type. Ranks and channels are left open.
    """
    typical = kernel_graph(workspace, reference)
    if "inputs" not in typical.tree:  # its signature is faulty
        yield typical
        return
    kernel, (node,) = workspace.kernel(reference), typical.diagram.nodes.values()

    def graph(params: Mapping[str, Any], dtypes: Mapping[Any, DType], extra: str = "") -> Document:
        ports = signature_with(kernel, node.params | dict(params)).inputs
        inputs = {
            name: {} if port.form is Form.TABLE else {"dtype": _dtype(port, dtypes).name}
            for name, port in ports.items()
            if not port.optional or name == extra
        }
        return kernel_graph(workspace, reference, params, inputs)

    yield graph({}, {})
    for name, parameter in kernel.signature.parameters.items():
        is_switch = parameter.structural and parameter.dtype is boolean and not parameter.depth
        choices = parameter.choices if parameter.kind == "choice" else (False, True) * is_switch
        yield from (graph({name: value}, {}) for value in choices if value != parameter.default)
    ports = kernel.signature.inputs.values()
    yield from (graph({}, {}, port.name) for port in ports if port.optional)
    for variable in dict.fromkeys(port.dtype for port in ports):
        if isinstance(variable, TypeVar):
            yield from (graph({}, {variable: dtype}) for dtype in variable.__constraints__)


def _dtype(port: Port, chosen: Mapping[Any, DType]) -> DType:
    return chosen.get(port.dtype) or (u8 if u8 in port.dtypes else port.dtypes[0])
