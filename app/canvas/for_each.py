"""Starts a graph that runs for each row of a table, from a wire that is dropped."""

from __future__ import annotations

from typing import Any

from pixloom.app.canvas.appearance import PortId
from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.templates import BlockTemplate
from pixloom.app.canvas.wiring import Wiring
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import EACH, ROW, BlockId, Document
from pixloom.runtime.documents.edits import Point
from pixloom.runtime.language.shapes import Box, held_shapes

FOR_EACH = BlockTemplate(
    "For each…",
    ("Graph",),
    "A new graph that runs for each row of this table. It starts by cutting out the row's object."
    " Double-click its node to go on.",
    "nodes",
    aliases=("for each", "loop", "every object", "per object", "iterate"),
)


def add_for_each(editing: Editing, start: PortId, at: Point, name: str) -> None:
    """Make the graph and its node as one step. Raises EditError."""
    project, wiring = editing.drawing.project, editing.drawing.wiring
    source, document = edits.source_name(start.block, start.port), editing.document
    kind, image = wiring.type_of(source), _image_under(wiring, source)
    shapes = held_shapes(kind.columns or ()) if kind else ()
    graph = Document.new(project.free_path(name, "graph"))
    entry: dict[str, Any] = {"graph": name}
    if image and shapes:
        kernel, port = ("crop", "box") if Box in shapes else ("region", "shapes")
        for block, keys in (
            (BlockId("inputs", "image"), {}),
            (BlockId("nodes", kernel), {"kernel": kernel, "in": {"src": "image", port: ROW}}),
            (BlockId("outputs", "picture"), {"from": f"{kernel}.dst"}),
        ):
            graph = edits.add(graph, block, keys)
        entry["in"] = {"image": image}
    graph = edits.add(graph, BlockId("inputs", ROW), {})
    node = BlockId("nodes", edits.free_name(document, name))
    edited = edits.add(document, node, entry, editing.placement.at_loose_end(start, at))
    edited = edits.connect(edited, source, node, EACH)
    editing.commit_with_graph(
        f"Add {name}", editing.placement.moved_clear(edited, node), graph, node
    )


def _image_under(wiring: Wiring, source: str) -> str | None:
    """Back along the first wires, the earliest image of the size that a table was measured in."""
    found: str | None = None
    size: object = None
    passed = set()
    while source not in passed and (info := wiring.info(source)):
        passed.add(source)
        if info.type.is_image:
            if found and (info.shape or ())[:2] != size:
                break
            found, size = source, (info.shape or ())[:2]
        name, _, port = source.partition(".")
        if port and (described := wiring.nodes.get(name)):
            wires = wiring.document.diagram.nodes[name].wires
            source = next(
                (wires[p["name"]] for p in described["inputs"] if p["name"] in wires), source
            )
    return found
