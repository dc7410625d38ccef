"""Edits that change several blocks and wires at once, each of them one gesture in the editor."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pixloom.runtime.documents import edits, fragments
from pixloom.runtime.documents.document import VALUE_SECTIONS, BlockId, Document, Wire
from pixloom.runtime.documents.edits import EditError, End, Point

_PITCH = 240, 190
"""How far the inputs and outputs of an extracted graph stand from its nodes and each other."""


def splice(document: Document, wire: Wire, node: str, into: str, out_of: str) -> Document:
    """Lead a wire through a node, by one of its inputs and one of its outputs."""
    sources = {(BlockId("nodes", node), into): wire.source}
    return edits.rewire(document, sources | {(wire.block, wire.port): f"{node}.{out_of}"})


def dissolve(
    document: Document, blocks: Collection[BlockId], through: Mapping[BlockId, str]
) -> Document:
    """Remove blocks, and feed what each node fed from what arrives at its port in `through`."""
    gone = set(blocks)
    feeds = {w.block: w.source for w in document.wires if through.get(w.block) == w.port}

    def upstream(source: str | None) -> str | None:
        passed = set()
        while source and (origin := document.origin(source)) and origin[0] in gone:
            source = None if origin[0] in passed else feeds.get(origin[0])
            passed.add(origin[0])
        return source

    leaving = [wire for wire in edits.wires_from(document, *gone) if wire.block not in gone]
    joined = edits.rewire(document, {(w.block, w.port): upstream(w.source) for w in leaving})
    return edits.remove(joined, gone)


def toggle_bypass(document: Document, blocks: Collection[BlockId]) -> Document:
    """Bypass the nodes among the blocks, or restore them if all are bypassed."""
    nodes = [block for block in blocks if block.section == "nodes"]
    bypass = not all(document.diagram.nodes[node.name].bypass for node in nodes)
    return edits.put_all(document, {(*node, "bypass"): bypass or None for node in nodes})


def relink(
    document: Document, node: str, use: Mapping[str, Any], parameters: Collection[str]
) -> Document:
    """Give a node the `kernel` or the `graph` in `use`, which has these parameters.

    Its wires stay, and so do its values for those parameters.
    """
    old = document.diagram.nodes[node]
    given = {**use.get("params", {}), **old.params}
    kept = {
        key: value for key, value in given.items() if key in parameters and key not in old.wires
    }
    changes = {"kernel": use.get("kernel"), "graph": use.get("graph"), "params": kept or None}
    return edits.put_all(document, {("nodes", node, key): item for key, item in changes.items()})


def promote(document: Document, end: End, section: str, entry: Mapping[str, Any]) -> Document:
    """Feed a parameter from a new variable or constant that is named after it."""
    value = BlockId(section, edits.free_name(document, end[1]))
    return edits.connect(edits.add(document, value, entry), value.name, *end)


def extract(
    document: Document, blocks: Collection[BlockId], path: Path, samples: Mapping[str, str] = {}
) -> tuple[Document, Document, BlockId]:
    """Move nodes to a new graph. Gives the edited document, that graph, and the node that uses it.

    Variables and constants stay, so that they can still be set by name, and are wired to ones of
    the same name in the graph. `samples` are preview images for its inputs, by their source.
    """
    chosen = {block for block in blocks if block.section == "nodes"}
    if not chosen:
        raise EditError("select the nodes that the new graph is to hold")
    _check_closed(document, chosen)
    inner = fragments.fragment(document, chosen)
    graph = fragments.paste(Document.new(path), inner, (_PITCH[0], 0))[0]
    taken = {block.name for block in chosen}
    ports: dict[str, str] = {}
    """From each source that crosses the border to its port."""
    entries: dict[tuple[str, ...], Any] = {}
    inside: dict[End, str | None] = {}
    outside: dict[End, str | None] = {}
    use = BlockId("nodes", edits.free_name(document, graph.name))
    for wire in document.wires:
        start = (document.origin(wire.source) or (BlockId("", wire.source), None))[0]
        if (start in chosen) == (wire.block in chosen):
            continue
        if wire.source not in ports:
            is_end = wire.block.section != "nodes"
            wanted = (wire.block.name if is_end else "result") if start in chosen else start.name
            ports[wire.source] = name = edits.unused(wanted, taken)
            taken.add(name)
            if start in chosen:
                entries["outputs", name] = {"from": wire.source}
            elif start.section in VALUE_SECTIONS:
                entries[start.section, name] = edits.entry_of(document, start)
            else:
                sample = samples.get(wire.source)
                entries["inputs", name] = {"sample": sample} if sample else {}
        if start in chosen:
            outside[wire.block, wire.port] = f"{use.name}.{ports[wire.source]}"
        else:
            inside[wire.block, wire.port] = ports[wire.source]
            outside[use, ports[wire.source]] = wire.source
    graph = _with_ends_placed(edits.rewire(edits.put_all(graph, entries), inside))
    at = fragments.corner(inner) if edits.positions(inner) else None
    edited = edits.rewire(edits.add(document, use, {"graph": graph.name}, at), outside)
    return edits.remove(edited, chosen), graph, use


def downstream(
    document: Document, starts: Collection[BlockId], skipped: Collection[End] = ()
) -> set[BlockId]:
    """The blocks that wires lead to from these, at any distance, but for wires into `skipped`."""
    feeds: dict[BlockId, list[BlockId]] = {}
    for wire in document.wires:
        if (origin := document.origin(wire.source)) and (wire.block, wire.port) not in skipped:
            feeds.setdefault(origin[0], []).append(wire.block)
    reached: set[BlockId] = set()
    waiting = list(starts)
    while waiting:
        fed = feeds.pop(waiting.pop(), [])
        reached.update(fed)
        waiting += fed
    return reached


def _check_closed(document: Document, chosen: set[BlockId]) -> None:
    """A graph whose output came back to its input would look like a cycle."""
    after = downstream(document, chosen) - chosen
    for wire in edits.wires_from(document, *after):
        if wire.block in chosen:
            between = wire.source.partition(".")[0]
            raise EditError(f"{between!r} lies between the selected nodes; select it too")


def _with_ends_placed(graph: Document) -> Document:
    nodes = edits.positions(graph)
    if not nodes:
        return graph
    right = max(x for x, _ in nodes.values()) + _PITCH[0]
    places: dict[BlockId, Point] = {}
    for x, sections in ((0, ("inputs", *VALUE_SECTIONS)), (right, ("outputs",))):
        column = [block for block in graph.blocks if block.section in sections]
        places |= {block: (x, row * _PITCH[1]) for row, block in enumerate(column)}
    return edits.move(graph, places)
