"""Edits: functions from one document to the next. The editor and Python programs share them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId, Document, Wire, name_fault
from pixloom.runtime.errors import PixloomError

_KEY_ORDER = (
    "format", "note", "inputs", "inlets", "variables", "constants", "nodes", "outputs", "outlets",
    "programs", "targets", "emit", "display", "notes", "layout",
)  # fmt: skip


class EditError(PixloomError):
    """An edit is refused, and the document stays as it was."""


def put(document: Document, keys: tuple[str, ...], value: Any) -> Document:
    """Set the JSON value at a path of keys. None removes it, and what that leaves empty."""

    def changed(tree: Any, depth: int) -> dict[str, Any]:
        copy, key = dict(tree) if isinstance(tree, Mapping) else {}, keys[depth]
        item = changed(copy.get(key), depth + 1) if depth + 1 < len(keys) else value
        is_block = depth == 1 and key in copy and BlockId(keys[0], key) in document.blocks
        if item is None or (item == {} and value is None and not is_block):
            copy.pop(key, None)
        else:
            copy[key] = item
        return copy

    tree = changed(document.tree, 0)
    if keys[0] not in document.tree:
        rank = {key: position for position, key in enumerate(_KEY_ORDER)}
        tree = dict(sorted(tree.items(), key=lambda item: rank.get(item[0], len(rank))))
    return replace(document, tree=tree)


def free_name(document: Document, wanted: str) -> str:
    """`wanted`, with a number added if a block has that name."""
    taken = {block.name for block in document.blocks}
    stem = wanted.rstrip("0123456789") or wanted
    candidates = (wanted, *(f"{stem}{n}" for n in range(2, len(taken) + 3)))
    return next(name for name in candidates if name not in taken)


def _check_name(document: Document, name: str) -> None:
    if fault := name_fault(name):
        raise EditError(fault)
    if any(block.name == name for block in document.blocks):
        raise EditError(f"another block is named {name!r}")


def add(
    document: Document,
    block: BlockId,
    entry: Mapping[str, Any],
    at: tuple[float, float] | None = None,
) -> Document:
    """Add a block, given as its JSON entry."""
    _check_name(document, block.name)
    if not hasattr(document.body, block.section):
        raise EditError(f"a {document.kind} has no {block.section}")
    document = put(document, block, dict(entry))
    return move(document, {block: at}) if at else document


def remove(document: Document, blocks: Iterable[BlockId]) -> Document:
    """Remove blocks and their wires."""
    gone = set(blocks)
    edited = document
    for wire in document.wires:
        if (origin := document.origin(wire.source)) and origin[0] in gone:
            edited = disconnect(edited, wire.block, wire.port)
    for block in gone:
        edited = put(edited, block, None)
    return _with_layout(edited, positions(document))


def rename(document: Document, block: BlockId, name: str) -> Document:
    """Rename a block in its place, and the wires that start at it."""
    if name == block.name:
        return document
    _check_name(document, name)
    edited = document
    for wire in wires_from(document, block):
        edited = connect(edited, name + wire.source.removeprefix(block.name), wire.block, wire.port)
    entries = edited.tree[block.section].items()
    edited = put(edited, (block.section,), {name if k == block.name else k: v for k, v in entries})
    renamed = block._replace(name=name)
    return _with_layout(
        edited, {renamed if b == block else b: at for b, at in positions(document).items()}
    )


def connect(document: Document, source: str | None, block: BlockId, port: str = "from") -> Document:
    """Wire a source to a port, in place of the wire or the parameter's value that it had."""
    if block not in document.blocks:
        raise EditError(f"there is no {block.name!r} among the {block.section}")
    if block.section in SINK_SECTIONS:
        return put(document, (*block, "from"), source)
    if source is not None and port in document.diagram.nodes[block.name].params:
        document = put(document, (*block, "params", port), None)
    return put(document, (*block, "in", port), source)


def disconnect(document: Document, block: BlockId, port: str = "from") -> Document:
    return connect(document, None, block, port)


def set_parameter(document: Document, node: str, name: str, value: Any) -> Document:
    """Give a node's parameter a JSON value, or with None its default."""
    return put(document, ("nodes", node, "params", name), value)


def positions(document: Document) -> dict[BlockId, tuple[float, float]]:
    """Where the blocks that have a place stand."""
    layout = document.diagram.layout
    return {block: layout[key] for block, key in document.blocks.items() if key in layout}


def move(document: Document, places: Mapping[BlockId, tuple[float, float]]) -> Document:
    return _with_layout(document, positions(document) | dict(places))


def _with_layout(document: Document, places: Mapping[BlockId, tuple[float, float]]) -> Document:
    keys = document.blocks
    layout = {keys[b]: [round(x), round(y)] for b, (x, y) in places.items() if b in keys}
    return put(document, ("layout",), layout or None)


def wires_from(document: Document, block: BlockId) -> list[Wire]:
    return [
        w for w in document.wires if (origin := document.origin(w.source)) and origin[0] == block
    ]
