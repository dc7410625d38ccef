"""Edits: functions from one document to the next. The editor and Python programs share them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.document import (
    EACH,
    SECTIONS,
    SINK_SECTIONS,
    BlockId,
    Document,
    Wire,
    name_fault,
)
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.language.shapes import is_shape

Point = tuple[float, float]
End = tuple[BlockId, str]
"""Where a wire ends: a block and its port."""

NOTES = "notes"
"""The section in a note's `BlockId`. Notes are moved, copied and removed as blocks are."""

_KEY_ORDER = (
    "$schema", "format", "note", "inputs", "inlets", "variables", "constants", "nodes", "outputs",
    "outlets", "programs", "targets", "emit", "display", "notes", "layout", "collapsed",
    "reroutes",
)  # fmt: skip


class EditError(PixloomError):
    """An edit is refused, and the document stays as it was."""


def put(document: Document, keys: tuple[str, ...], value: Any) -> Document:
    """Set the JSON value at a path of keys. None removes it, and what that leaves empty."""
    return put_all(document, {keys: value})


def put_all(document: Document, changes: Mapping[tuple[str, ...], Any]) -> Document:
    """As `put` for each change in turn, copying each object once however many there are."""
    root = dict(document.tree)
    copies = {id(root): root}
    for keys, value in changes.items():
        chain = [root]
        for key in keys[:-1]:
            child = chain[-1].get(key)
            if not isinstance(child, Mapping) and value is None:
                break
            if id(child) not in copies:
                child = chain[-1][key] = dict(child) if isinstance(child, Mapping) else {}
                copies[id(child)] = child
            chain.append(copies[id(child)])
        else:
            if value is not None:
                chain[-1][keys[-1]] = value
                continue
            for depth in reversed(range(len(keys))):
                chain[depth].pop(keys[depth], None)
                if chain[depth] or (depth == 2 and keys[0] in (*SECTIONS, NOTES)):
                    break  # a block with no keys is still a block
    if root.keys() - document.tree.keys():
        rank = {key: position for position, key in enumerate(_KEY_ORDER)}
        root = dict(sorted(root.items(), key=lambda item: rank.get(item[0], len(rank))))
    return replace(document, tree=root)


def entry_of(document: Document, block: BlockId) -> dict[str, Any]:
    """A copy of a block's JSON entry, which is empty if the file holds something else there."""
    entry = document.tree[block.section][block.name]
    return dict(entry) if isinstance(entry, Mapping) else {}


def as_json(value: Any) -> Any:
    """A parameter's value as it is when its file is read again: lists, and objects for shapes."""
    if is_shape(type(value)):
        return {name: as_json(field) for name, field in value._asdict().items()}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def unused(wanted: str, taken: Container[str], numbers: Iterable[int] | None = None) -> str:
    """`wanted`, with a number added if it is taken. Calls that share `numbers` try each once."""
    stem = wanted.rstrip("0123456789") or wanted
    candidates = itertools.chain([wanted], (f"{stem}{n}" for n in numbers or itertools.count(2)))
    return next(name for name in candidates if name not in taken)


def free_name(document: Document, wanted: str) -> str:
    """`wanted`, made fit for a block and with a number added if a block has that name."""
    fit = "".join("_" if name_fault(f"_{letter}_") else letter for letter in wanted[:48]).strip()
    return unused(fit or "block", {block.name for block in document.blocks})


def written_path(document: Document, file: Path) -> str:
    """How a document names a file: relative if it lies in the workspace, so that both can move."""
    file, folder = (Path(os.path.normpath(p.absolute())) for p in (file, document.path.parent))
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def source_name(block: BlockId, port: str) -> str:
    """What a wire from this port calls its source."""
    return f"{block.name}.{port}" if block.section == "nodes" else block.name


def _check_name(document: Document, name: str) -> None:
    if fault := name_fault(name):
        raise EditError(fault)
    if any(block.name == name for block in document.blocks):
        raise EditError(f"another block is named {name!r}")


def add(
    document: Document,
    block: BlockId,
    entry: Mapping[str, Any],
    at: Point | None = None,
) -> Document:
    """Add a block, given as its JSON entry."""
    _check_name(document, block.name)
    if not hasattr(document.body, block.section):
        raise EditError(f"a {document.kind} has no {block.section}")
    document = put(document, block, dict(entry))
    return move(document, {block: at}) if at else document


def add_note(document: Document, note: Mapping[str, Any]) -> tuple[Document, BlockId]:
    """Add a note or a backdrop, given as its JSON entry."""
    wanted = "backdrop" if note.get("backdrop") else "note"
    block = BlockId(NOTES, unused(wanted, document.diagram.notes))
    return put(document, block, dict(note)), block


def remove(document: Document, blocks: Iterable[BlockId]) -> Document:
    """Remove blocks with their wires, and notes."""
    gone = set(blocks)
    edited = rewire(document, {(w.block, w.port): None for w in wires_from(document, *gone)})
    return _drawn_like(put_all(edited, dict.fromkeys(gone)), edited, {})


def rename(document: Document, block: BlockId, name: str) -> Document:
    """Rename a block in its place, and the wires that start at it."""
    if name == block.name:
        return document
    _check_name(document, name)
    wires = wires_from(document, block)
    edited = rewire(
        document, {(w.block, w.port): name + w.source.removeprefix(block.name) for w in wires}
    )
    entries = edited.tree[block.section].items()
    edited = put(edited, (block.section,), {name if k == block.name else k: v for k, v in entries})
    return _drawn_like(edited, document, {block: block._replace(name=name)})


def rewire(document: Document, sources: Mapping[End, str | None]) -> Document:
    """Give each port its source, in place of the wire or the parameter's value that it had.

    A wire that goes takes its reroute points with it.
    """
    changes: dict[tuple[str, ...], Any] = {}
    if points := reroutes(document):
        kept = {(w.block, w.port): w.source for w in document.wires}
        gone = [end for end in points if end in sources and sources[end] != kept[end]]
        document = reroute(document, dict.fromkeys(gone, ()))
    for (block, port), source in sources.items():
        if block not in document.blocks:
            raise EditError(f"there is no {block.name!r} among the {block.section}")
        if block.section in SINK_SECTIONS:
            changes[*block, "from"] = source
            continue
        if block.section != "nodes":
            raise EditError(f"{block.name!r} takes no wire")
        if port == EACH:
            changes[*block, "each"] = source
            continue
        changes[*block, "in", port] = source
        if source is not None:
            changes[*block, "params", port] = None
    return put_all(document, changes)


def connect(document: Document, source: str | None, block: BlockId, port: str = "from") -> Document:
    return rewire(document, {(block, port): source})


def disconnect(document: Document, block: BlockId, port: str = "from") -> Document:
    return connect(document, None, block, port)


def set_parameter(document: Document, node: str, name: str, value: Any) -> Document:
    """Give a node's parameter a JSON value, or with None its default."""
    return put(document, ("nodes", node, "params", name), value)


def positions(document: Document) -> dict[BlockId, Point]:
    """Where the blocks that have a place stand."""
    layout = document.diagram.layout
    return {block: layout[key] for block, key in document.blocks.items() if key in layout}


def move(document: Document, places: Mapping[BlockId, Point]) -> Document:
    """Move blocks and notes. Reroute points follow if both ends of their wire move alike."""
    if points := reroutes(document):
        document = reroute(document, moved_reroutes(document, points, positions(document), places))
    notes: dict[tuple[str, ...], Any] = {
        (*b, "at"): _rounded(at) for b, at in places.items() if b.section == NOTES
    }
    return put_all(_with_layout(document, positions(document) | dict(places)), notes)


def collapsed(document: Document) -> set[BlockId]:
    keys = set(document.diagram.collapsed)
    return {block for block, key in document.blocks.items() if key in keys}


def collapse(document: Document, blocks: Container[BlockId]) -> Document:
    """Make exactly these blocks the collapsed ones."""
    keys = [key for block, key in document.blocks.items() if block in blocks]
    return put(document, ("collapsed",), keys or None)


def reroutes(document: Document) -> dict[End, Sequence[Point]]:
    """The reroute points of the wires that have some, from their start to their end."""
    stored = document.diagram.reroutes
    return {
        (wire.block, wire.port): points
        for wire in (document.wires if stored else ())
        if (points := stored.get(document.blocks[wire.block], {}).get(wire.port))
    }


def reroute(document: Document, points: Mapping[End, Sequence[Point]]) -> Document:
    """Give the wires that end at these ports their reroute points."""
    changes: dict[tuple[str, ...], Any] = {
        ("reroutes", document.blocks[block], port): list(map(_rounded, passed)) or None
        for (block, port), passed in points.items()
        if block in document.blocks
    }
    return put_all(document, changes) if changes else document


def moved_reroutes(
    document: Document,
    points: Mapping[End, Sequence[Point]],
    before: Mapping[BlockId, Point],
    after: Mapping[BlockId, Point],
) -> dict[End, Sequence[Point]]:
    """The new points of the wires whose two blocks both make the same step."""
    steps = {
        block: (round(x - before[block][0]), round(y - before[block][1]))
        for block, (x, y) in after.items()
        if block in before
    }
    moved: dict[End, Sequence[Point]] = {}
    for source, block, port in document.wires:
        if (block, port) in points and (step := steps.get(block)):
            start = document.origin(source)
            if start and steps.get(start[0]) == step:
                moved[block, port] = [(x + step[0], y + step[1]) for x, y in points[block, port]]
    return moved


def _drawn_like(document: Document, old: Document, renamed: Mapping[BlockId, BlockId]) -> Document:
    """Draw the blocks as `old` does. Their keys may differ, once one is removed or renamed."""
    places = {renamed.get(block, block): at for block, at in positions(old).items()}
    points = {(renamed.get(b, b), port): passed for (b, port), passed in reroutes(old).items()}
    edited = reroute(put(_with_layout(document, places), ("reroutes",), None), points)
    return collapse(edited, {renamed.get(block, block) for block in collapsed(old)})


def _rounded(point: Point) -> list[int]:
    return [round(point[0]), round(point[1])]


def _with_layout(document: Document, places: Mapping[BlockId, Point]) -> Document:
    keys = document.blocks
    layout = {keys[block]: _rounded(at) for block, at in places.items() if block in keys}
    return put(document, ("layout",), layout or None)


def wires_from(document: Document, *blocks: BlockId) -> list[Wire]:
    starts = set(blocks)
    return [w for w in document.wires if (at := document.origin(w.source)) and at[0] in starts]
