"""What can be added to a diagram, for the palettes and the search. It knows no Qt."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pixloom.app.canvas.descriptions import Description, describe_graph, parameter_of, plain_help
from pixloom.app.project.project import Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.model.kernel_graphs import starting_value
from pixloom.runtime.search import Searchable, search

MIME_TYPE = "application/x-pixloom-template"
OUTLET_NAME = "image_out"


class BlockTemplate(NamedTuple):
    """A block that can be added. It holds only JSON, so that it can be a drag's data."""

    label: str
    place: tuple[str, ...]
    """Its palette, and its groups in that."""
    help: str
    section: str
    name: str = ""
    entry: Mapping[str, Any] = {}
    described: Description | None = None
    aliases: tuple[str, ...] = ()

    @property
    def searchable(self) -> Searchable:
        return Searchable(self.label, self.aliases, self.place[-1], self.help)

    @property
    def is_host(self) -> bool:
        return self.described is not None and self.described["kind"] == "host"


_GRAPH = ("Graph",)
_ALIASES = {
    "Inlet": ("imread", "read_image", "VideoCapture", "open file", "load", "camera", "input"),
    "Input": ("imread", "read_image", "load", "inlet"),
    "Outlet": ("imwrite", "write_image", "imshow", "save", "export", "output"),
    "Output": ("imwrite", "write_image", "imshow", "save", "outlet"),
    "Variable": ("slider", "parameter", "number"),
    "Note": ("comment",),
    "Backdrop": ("group", "frame"),
}
CONNECTOR = BlockTemplate(
    "Connector",
    ("Connection",),
    "Click a port and then another to wire them. Dragging from a port does the same.",
    "",
)
NOTE = BlockTemplate("Note", _GRAPH, "A text on the canvas.", edits.NOTES, entry={"text": "Note"})
BACKDROP = BlockTemplate(
    "Backdrop",
    _GRAPH,
    "A titled area. Dragging its title moves the blocks on it.",
    edits.NOTES,
    entry={"text": "Backdrop", "size": [480, 280], "backdrop": True},
)
_PORT_BLOCKS = {
    "graph": (
        BlockTemplate("Input", _GRAPH, "A port by which data enters the graph.", "inputs", "image"),
        BlockTemplate(
            "Output", _GRAPH, "A port by which a result leaves the graph.", "outputs", "result"
        ),
    ),
    "program": (
        BlockTemplate(
            "Inlet", _GRAPH, "Reads an image, a folder or a video.", "inlets", "image_in"
        ),
        BlockTemplate("Outlet", _GRAPH, "Writes a result to a file.", "outlets", OUTLET_NAME),
    ),
}
_ZERO = {"dtype": "f32", "value": 0}
_VALUES = (
    BlockTemplate(
        "Variable", _GRAPH, "A value that can change between runs.", "variables", "value", _ZERO
    ),
    BlockTemplate(
        "Constant", _GRAPH, "A value that is compiled in.", "constants", "constant", _ZERO
    ),
)


def templates_for(document: Document, project: Project) -> list[BlockTemplate]:
    found = [*_PORT_BLOCKS[document.kind], *_VALUES, NOTE, BACKDROP]
    found = [template._replace(aliases=_ALIASES.get(template.label, ())) for template in found]
    group = "Nested graph" if document.kind == "graph" else "Process from graph"
    for graph in _usable_graphs(document, project.snapshot()):
        text = graph.body.note or f"The graph in {graph.path.name}."
        entry, place = {"graph": graph.name}, ("Graph", group)
        found.append(
            BlockTemplate(
                graph.name, place, text, "nodes", graph.name, entry, describe_graph(graph)
            )
        )
    kernels = []
    for reference, kernel in project.kernels.items():
        family = kernel["family"].replace("_", " ").capitalize()
        groups = ("From workspace",) if reference.startswith(PREFIX) else ("From registry", family)
        kernel = kernel | kernel.get("default_ports", {})
        name, params = kernel["name"], _starting_values(kernel)
        use = {"kernel": reference} | ({"params": params} if params else {})
        text, folder, aliases = plain_help(kernel["help"]), ("Kernel", *groups), kernel["aliases"]
        kernels.append(
            BlockTemplate(name, folder, text, "nodes", name, use, kernel, tuple(aliases))
        )
    kernels.sort(key=lambda template: (len(template.place), template.place, template.label))
    return [*found, CONNECTOR, *kernels]


def _starting_values(kernel: Description) -> dict[str, Any]:
    """Values for the parameters with no default, so that a new node shows a result at once."""
    required = (parameter_of(each) for each in kernel["parameters"] if "default" not in each)
    return {p.name: value for p in required if (value := starting_value(p)) is not None}


def _usable_graphs(document: Document, workspace: Workspace) -> list[Document]:
    """All graphs but those that would make the document contain itself."""
    graphs = []
    for path in workspace.paths("graph"):
        with contextlib.suppress(DocumentError):
            graphs.append(workspace.open(path))
    barred = [document.name] if document.kind == "graph" else []
    for name in barred:  # it grows while it is read
        barred += [
            graph.name
            for graph in graphs
            if graph.name not in barred
            and any(node.graph == name for node in graph.diagram.nodes.values())
        ]
    return [graph for graph in graphs if graph.name not in barred]


def template_for_file(file: Path, document: Document, project: Project) -> BlockTemplate:
    """What a dropped file becomes. Raises EditError if it can be nothing."""
    templates, written = templates_for(document, project), edits.written_path(document, file)
    if kind_of(file) or file.suffix == ".py":
        for template in templates:
            if project.snapshot().path(template.entry.get("graph", ""), "graph") == file:
                return template
        raise edits.EditError(f"{file.name} is no graph that this {document.kind} can use")
    if file.suffix.lower() in (".onnx", ".tflite"):
        for template in templates:
            if template.described and template.entry.get("kernel") == "infer":
                key = next(
                    p["name"] for p in template.described["parameters"] if p["type"] == "path"
                )
                return template._replace(entry={**template.entry, "params": {key: written}})
    end = _PORT_BLOCKS[document.kind][0]
    return end._replace(name=file.stem, entry={file_key(end.section): written})


def file_key(section: str) -> str:
    """The key that names a block's file."""
    return "sample" if section == "inputs" else "path"


def matching(templates: Sequence[BlockTemplate], text: str) -> list[tuple[BlockTemplate, str]]:
    """The templates that match, best first, each with the other name that it was found by."""
    hits = search([template.searchable for template in templates], text)
    return [(templates[position], alias) for position, alias in hits]


def summary(template: BlockTemplate) -> str:
    """Its ports and the first paragraph of its help, as plain text."""
    if template.described is None:
        return template.help
    inputs, outputs = (
        ", ".join(port["name"] for port in template.described[side])
        for side in ("inputs", "outputs")
    )
    host = "\nA host kernel: it runs in Python, and isn't emitted as C." * template.is_host
    about = template.help.partition("\n")[0]
    return f"{template.label}: {inputs} → {outputs}\n{about}{host}"
