"""What the canvas draws for each block of a document. It knows no Qt."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId, Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError, Place

VALUE = "value"
"""The one port of a block that isn't a node."""


@dataclass(frozen=True)
class Look:
    caption: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def source_name(block: BlockId, port: str) -> str:
    return f"{block.name}.{port}" if block.section == "nodes" else block.name


def looks(
    document: Document, workspace: Workspace, kernels: Mapping[str, Mapping[str, Any]]
) -> dict[BlockId, Look]:
    """A port that has a wire is drawn even if its kernel or graph is missing."""
    inputs: dict[BlockId, list[str]] = {block: [] for block in document.blocks}
    outputs: dict[BlockId, list[str]] = {block: [] for block in document.blocks}
    captions = {block: block.section.removesuffix("s") for block in document.blocks}
    for block in document.blocks:
        if block.section in SINK_SECTIONS:
            inputs[block].append("from")
        elif block.section != "nodes":
            outputs[block].append(VALUE)
        else:
            node = document.diagram.nodes[block.name]
            captions[block] = node.kernel or f"graph {node.graph}"
            if kernel := kernels.get(node.kernel or ""):
                inputs[block] += [port["name"] for port in kernel["inputs"]]
                outputs[block] += [port["name"] for port in kernel["outputs"]]
            with contextlib.suppress(DocumentError):
                graph = workspace.find(node.graph or "", "graph", Place(document.path))
                inputs[block] += graph.sources
                outputs[block] += graph.sinks
    for wire in document.wires:
        inputs[wire.block].append(wire.port)
        if origin := document.origin(wire.source):
            outputs[origin[0]].append(origin[1] or VALUE)
    return {
        b: Look(captions[b], tuple(dict.fromkeys(inputs[b])), tuple(dict.fromkeys(outputs[b])))
        for b in document.blocks
    }


def default_positions(document: Document) -> dict[BlockId, tuple[float, float]]:
    """Each block one column to the right of those that feed it."""
    column = dict.fromkeys(document.blocks, 0)
    for _ in range(min(len(column), 64)):
        for wire in document.wires:
            if origin := document.origin(wire.source):
                column[wire.block] = max(column[wire.block], column[origin[0]] + 1)
    rows: dict[int, int] = {}
    places = {}
    for block, x in column.items():
        rows[x] = rows.get(x, -1) + 1
        places[block] = (220.0 * x, 130.0 * rows[x])
    return places
