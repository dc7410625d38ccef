"""A graph that holds one kernel, so that a kernel can be validated, run and emitted by itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import FORMAT
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import boolean, u8
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.signature import Port


def typical_value(parameter: Parameter) -> Any:
    """A JSON value to start from, for a parameter that has no default."""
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


def _typical_input(port: Port) -> dict[str, Any]:
    dtype = u8 if u8 in port.dtypes else port.dtypes[0]
    if port.form is Form.SCALAR:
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
    try:
        chosen = {k: p.parse(node["params"].get(k, p.default)) for k, p in parameters.items()}
        signature = kernel.signature_for(chosen)
    except (KernelError, ValueError):
        signature = kernel.signature
    needed = {k: _typical_input(port) for k, port in signature.inputs.items() if not port.optional}
    tree["inputs"] = needed | {key: dict(entry) for key, entry in (inputs or {}).items()}
    tree["outputs"] = {port: {"from": f"{name}.{port}"} for port in signature.outputs}
    node["in"] = {port: port for port in tree["inputs"]}
    return document
