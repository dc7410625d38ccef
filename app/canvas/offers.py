"""What can be added to a diagram, for the palettes and the search. It knows no Qt."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pixloom.app.canvas.descriptions import Description, describe_graph, plain_help
from pixloom.app.project import Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import DocumentError

MIME_TYPE = "application/x-pixloom-offer"


class Offer(NamedTuple):
    """It is JSON, so that it can be dragged."""

    label: str
    place: tuple[str, ...]
    """Its palette, and its groups in that."""
    help: str
    section: str
    name: str = ""
    entry: Mapping[str, Any] = {}
    described: Description | None = None

    @property
    def is_host(self) -> bool:
        return self.described is not None and self.described["kind"] == "host"


_GRAPH = ("Graph",)
CONNECTOR = Offer(
    "Connector",
    ("Connection",),
    "Click a port and then another to wire them. Dragging from a port does the same.",
    "",
)
NOTE = Offer("Note", _GRAPH, "A text on the canvas.", edits.NOTES, entry={"text": "Note"})
BACKDROP = Offer(
    "Backdrop",
    _GRAPH,
    "A titled area. Dragging its title moves the blocks on it.",
    edits.NOTES,
    entry={"text": "Backdrop", "size": [480, 280], "backdrop": True},
)
_ENDS = {
    "graph": (
        Offer("Input", _GRAPH, "A port by which data enters the graph.", "inputs", "image"),
        Offer("Output", _GRAPH, "A port by which a result leaves the graph.", "outputs", "result"),
    ),
    "program": (
        Offer("Inlet", _GRAPH, "Reads an image, a folder or a video.", "inlets", "image_in"),
        Offer("Outlet", _GRAPH, "Writes a result to a file.", "outlets", "image_out"),
    ),
}
_ZERO = {"dtype": "f32", "value": 0}
_VALUES = (
    Offer("Variable", _GRAPH, "A value that can change between runs.", "variables", "value", _ZERO),
    Offer("Constant", _GRAPH, "A value that is compiled in.", "constants", "constant", _ZERO),
)


def offers_for(document: Document, project: Project) -> list[Offer]:
    found = [*_ENDS[document.kind], *_VALUES, NOTE, BACKDROP]
    group = "Nested graph" if document.kind == "graph" else "Process from graph"
    for graph in _usable_graphs(document, project.snapshot()):
        text = graph.body.note or f"The graph in {graph.path.name}."
        entry, place = {"graph": graph.name}, ("Graph", group)
        found.append(
            Offer(graph.name, place, text, "nodes", graph.name, entry, describe_graph(graph))
        )
    kernels = []
    for reference, kernel in project.kernels.items():
        family = kernel["family"].replace("_", " ").capitalize()
        groups = ("From workspace",) if reference.startswith(PREFIX) else ("From registry", family)
        name, params = kernel["name"], _starting_values(kernel)
        use = {"kernel": reference} | ({"params": params} if params else {})
        text = plain_help(kernel["help"])
        kernels.append(Offer(name, ("Kernel", *groups), text, "nodes", name, use, kernel))
    kernels.sort(key=lambda offer: (len(offer.place), offer.place, offer.label))
    return [*found, CONNECTOR, *kernels]


def _starting_values(kernel: Description) -> dict[str, Any]:
    """For the parameters that have no default, so that a new node shows a result at once."""
    values = {}
    for parameter in kernel["parameters"]:
        if "default" in parameter or parameter["list_depth"]:
            continue
        if parameter.get("choices"):
            values[parameter["name"]] = parameter["choices"][0]
        elif parameter["type"] == "pixel":
            values[parameter["name"]] = 127
    return values


def _usable_graphs(document: Document, workspace: Workspace) -> list[Document]:
    """All but those that would make the document contain itself."""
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


def offer_for_file(file: Path, document: Document, project: Project) -> Offer:
    """What a dropped file becomes. Raises EditError if it can be nothing."""
    offers, written = offers_for(document, project), edits.written_path(document, file)
    if kind_of(file) or file.suffix == ".py":
        for offer in offers:
            if project.snapshot().path(offer.entry.get("graph", ""), "graph") == file:
                return offer
        raise edits.EditError(f"{file.name} is no graph that this {document.kind} can use")
    if file.suffix.lower() in (".onnx", ".tflite"):
        for offer in offers:
            if offer.described and offer.entry.get("kernel") == "infer":
                key = next(p["name"] for p in offer.described["parameters"] if p["type"] == "path")
                return offer._replace(entry={**offer.entry, "params": {key: written}})
    end = _ENDS[document.kind][0]
    return end._replace(name=file.stem, entry={file_key(end.section): written})


def file_key(section: str) -> str:
    """The key that names a block's file."""
    return "sample" if section == "inputs" else "path"


def matching(offers: Iterable[Offer], text: str) -> list[Offer]:
    """Those that hold every word, the best first: in the name, then the group, then the help."""
    words = _spelt(text).split()
    ranked = []
    for offer in offers:
        label = _spelt(offer.label)
        initials = "".join(word[0] for word in label.split())
        tests: tuple[Callable[[str], bool], ...] = (
            label.split().__contains__,
            label.startswith,
            label.replace(" ", "").__contains__,
            initials.startswith,
            _spelt(offer.place[-1]).__contains__,
            _spelt(offer.help.partition("\n")[0]).__contains__,
            _spelt(offer.help).__contains__,
        )
        ranks = [next((i for i, test in enumerate(tests) if test(word)), None) for word in words]
        if None not in ranks:
            ranked.append((sum(filter(None, ranks)), (len(label), label) if words else (), offer))
    return [offer for *_, offer in sorted(ranked, key=lambda entry: entry[:2])]


def _spelt(text: str) -> str:
    """In one case and one spelling."""
    return text.casefold().replace("_", " ").replace("grey", "gray").replace("colour", "color")


def summary(offer: Offer) -> str:
    """Its ports and its help, as plain text."""
    if offer.described is None:
        return offer.help
    inputs, outputs = (
        ", ".join(port["name"] for port in offer.described[side]) for side in ("inputs", "outputs")
    )
    host = "\nA host kernel: it runs in Python, and isn't emitted as C." * offer.is_host
    return f"{offer.label}: {inputs} → {outputs}\n{offer.help}{host}"
