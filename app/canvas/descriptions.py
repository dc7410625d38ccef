"""What a node takes and gives, as plain data, and the runtime's own rules rebuilt from that data.

The window runs no workspace code, so it knows a kernel only by its description. A graph gets a
description of the same shape, with its variables and constants as parameters.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from typing import Any, TypeVar

from pixloom.app.previews.protocol.results import Results
from pixloom.app.project.project import Project
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import EACH, ROW, ROWS, VALUE_SECTIONS, Document
from pixloom.runtime.errors import DocumentError, Place
from pixloom.runtime.ir.dtypes import BY_NAME, DType, f32, string
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.shape_values import parse_shape
from pixloom.runtime.language.shapes import SHAPES, Polygon
from pixloom.runtime.language.signature import Port, Signature

Description = Mapping[str, Any]
NEW_INPUT = "+ add"
"""The last port of a node that gathers values. A wire to it adds an input."""

_NEW_HELP = "Wire a number or a table to this, to add a value."
_PIXEL: Any = TypeVar("_PIXEL")  # type: ignore[misc]


def describe_graph(graph: Document) -> Description:
    inputs = [
        {
            "name": name,
            "form": "tensor",
            "dtypes": [entry.dtype] if entry.dtype else [],
            "channels": [entry.channels] if entry.channels else [],
        }
        for name, entry in graph.section("inputs").items()
    ]
    return {
        "name": graph.name,
        "kind": "graph",
        "help": graph.body.note,
        "inputs": [port | {"form": None} if _takes_all(port) else port for port in inputs],
        "outputs": [{"name": name, "form": None, "dtypes": []} for name in graph.sinks],
        "parameters": [
            describe_value(name, entry, section == "constants")
            for section in VALUE_SECTIONS
            for name, entry in graph.section(section).items()
        ],
    }


def _takes_all(port: Description) -> bool:
    return not (port["dtypes"] or port["channels"])


def describe_value(name: str, entry: schema.Variable, constant: bool) -> Description:
    """A variable or a constant as a parameter."""
    described = {
        "name": name,
        "type": entry.dtype,
        "list_depth": len(shape_of(entry.value)),
        "structural": constant,
        "default": entry.value,
        "help": entry.note,
        "file": entry.path,
    }
    return described | ({"range": list(entry.range)} if entry.range else {})


def shape_of(value: Any) -> tuple[int, ...]:
    """The lengths of nested lists, along their first items."""
    shape = []
    while isinstance(value, list | tuple):
        shape.append(len(value))
        value = value[0] if value else None
    return tuple(shape)


def shape_numbers(parameter: Parameter, value: Any) -> list[Any] | None:
    """A shape's numbers, or a polygon's pairs of them. None if the value is no such shape."""
    try:
        shape = parse_shape(parameter.shape, value)
    except ValueError:
        return None
    return [list(point) for point in shape.points] if parameter.shape is Polygon else list(shape)


def describe_nodes(
    document: Document, project: Project, results: Results
) -> dict[str, Description | None]:
    """Each node's description, or None if its kernel or its graph is missing."""
    workspace = project.snapshot()
    graphs: dict[str, Description | None] = {}

    def of_graph(name: str) -> Description | None:
        """With the forms of its outputs, as its nodes give them."""
        if name not in graphs:
            graphs[name] = None  # a graph that holds itself is a fault, and mustn't recurse
            with contextlib.suppress(DocumentError):
                graph = workspace.find(name, "graph", Place(document.path))
                graphs[name] = described = describe_graph(graph)
                inner = {key: of_node(node) for key, node in graph.diagram.nodes.items()}
                for port, sink in zip(described["outputs"], graph.sinks.values(), strict=True):
                    port["form"] = source_form(sink.source, inner)
        return graphs[name]

    def of_node(node: schema.Node) -> Description | None:
        graph = of_graph(node.graph) if node.graph else None
        return project.kernels.get(node.kernel or "") or (graph and _with_each(graph, node))

    found: dict[str, Description | None] = {}
    for name, node in document.diagram.nodes.items():
        usual, actual = of_node(node), results.kernels.get(name)
        is_current = node.kernel and usual and actual and actual["name"] == usual["name"]
        found[name] = described = actual if is_current else usual
        if usual and described and gathered_parameter(usual):
            port = {**usual["default_ports"]["inputs"][0], "name": NEW_INPUT, "help": _NEW_HELP}
            found[name] = {**usual, **described, "inputs": [*described["inputs"], port]}
    return found


def gathered_parameter(described: Description | None) -> Description | None:
    """The list of formulas whose names are a kernel's inputs, as the `values` of `record` are."""
    if not (described and described.get("default_ports", {}).get("inputs")):
        return None
    lists = (each for each in described["parameters"] if "formula" in each and each["list_depth"])
    return next((each for each in lists if each.get("default")), None)


def quoted(column: str) -> str:
    """As a formula names it."""
    return column if column.isidentifier() else f"`{column}`"


def source_form(source: str | None, nodes: Mapping[str, Description | None]) -> str | None:
    """The form that a node declares for an output, such as `table`."""
    name, _, port = (source or "").partition(".")
    output = named(nodes.get(name), "outputs", port)
    return output["form"] if output else None


def _with_each(graph: Description, node: schema.Node) -> Description:
    """A graph that takes a `row` offers `each` too. Once one is wired, the other is hidden."""
    each = {"name": EACH, "form": "table", "dtypes": [], "channels": []}
    if node.each is None:
        is_open = named(graph, "inputs", ROW) and ROW not in node.wires
        return {**graph, "inputs": [*graph["inputs"], each]} if is_open else graph
    inputs = [port for port in graph["inputs"] if port["name"] != ROW]
    outputs = [{**port, "form": None} for port in graph["outputs"] if port["name"] != ROWS]
    rows = {"name": ROWS, "form": "table", "dtypes": []}
    return {**graph, "inputs": [*inputs, each], "outputs": [*outputs, rows]}


@functools.cache
def plain_help(docstring: str) -> str:
    """With a line for each paragraph, and without the marks around code."""
    return "\n".join(" ".join(part.split()) for part in docstring.replace("`", "").split("\n\n"))


def named(described: Description | None, part: str, name: str) -> Description | None:
    """One of the `inputs`, `outputs` or `parameters`."""
    return next((p for p in described[part] if p["name"] == name), None) if described else None


def signature_of(described: Description) -> Signature:
    """The inputs that restrict what arrives, for `Signature.match`."""
    shared: dict[str, Any] = {}
    ports = {}
    for port in described["inputs"]:
        if port["form"] is not None:
            dtypes, key = [BY_NAME[n] for n in port["dtypes"]], port.get("shares") or port["name"]
            variable: Any = TypeVar
            dtype = (
                dtypes[0] if len(dtypes) == 1 else shared.setdefault(key, variable(key, *dtypes))
            )
            form = Form.IMAGE if port["form"] == "mask" else Form(port["form"])
            shapes = tuple(SHAPES[name] for name in port.get("shapes", ()))
            channels = tuple(port["channels"])
            ports[port["name"]] = Port(port["name"], form, dtype, channels, shapes=shapes)
    return Signature(ports, {}, {})


def parameter_of(described: Description, pixel: DType | None = None) -> Parameter:
    """`pixel` is the element type that arrives, for a parameter that follows it."""
    if shape := SHAPES.get(described.get("shape", "")):
        default = described.get("default", REQUIRED)
        return Parameter(described["name"], "shape", f32, default, shape=shape)
    kind: Any = described["type"] if described["type"] in ("choice", "dtype", "path") else "value"
    dtype = BY_NAME.get(described["type"], pixel or _PIXEL) if kind == "value" else string
    low, high = described.get("range", (None, None))
    return Parameter(
        described["name"],
        kind,
        dtype,
        described.get("default", REQUIRED),
        described["list_depth"],
        described["structural"],
        low,
        high,
        tuple(described.get("choices", ())),
        described.get("odd", False),
        described.get("colour", False),
    )
