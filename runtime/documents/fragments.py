"""Copy and paste. A fragment is some blocks and notes of a diagram, in the keys of a document."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.documents.edits import NOTES, Point

_COUNTERPARTS = {"inputs": "inlets", "inlets": "inputs", "outputs": "outlets", "outlets": "outputs"}
_SHARED_KEYS = {"path": "sample", "sample": "path"} | {
    key: key for key in ("note", "from", "alpha", "white", "labels")
}
"""The keys that survive when an input or an output becomes its counterpart, and their new names."""


def fragment(document: Document, chosen: Collection[BlockId]) -> Document:
    """The chosen blocks and notes, with the wires between them."""
    notes = [BlockId(NOTES, name) for name in document.diagram.notes]
    kept = set(chosen)
    return edits.remove(document, [b for b in (*document.blocks, *notes) if b not in kept])


def corner(document: Document) -> Point:
    """The top left of what has a place."""
    places = _places(document).values() or [(0, 0)]
    return min(x for x, _ in places), min(y for _, y in places)


def paste(document: Document, copied: Document, at: Point) -> tuple[Document, list[BlockId]]:
    """Add a fragment with its corner at a point, and say which blocks are new.

    Between a graph and a program, inputs become inlets, outputs become outlets, and the reverse.
    """
    edited, new = _paste(document, copied, at)
    return edited, list(new.values())


def duplicate(
    document: Document, chosen: Collection[BlockId], offset: Point
) -> tuple[Document, list[BlockId]]:
    """Copy blocks in place. The copies are fed by what feeds the originals."""
    copied = fragment(document, chosen)
    x, y = corner(copied)
    edited, new = _paste(document, copied, (x + offset[0], y + offset[1]))
    inner = set(copied.wires)
    feeds = {
        (new[w.block], w.port): w.source
        for w in document.wires
        if w.block in new and w not in inner
    }
    return edits.rewire(edited, feeds), list(new.values())


def _places(document: Document) -> dict[BlockId, Point]:
    notes = {BlockId(NOTES, name): note.at for name, note in document.diagram.notes.items()}
    return edits.positions(document) | notes


def _paste(
    document: Document, copied: Document, at: Point
) -> tuple[Document, dict[BlockId, BlockId]]:
    places, (left, top) = _places(copied), corner(copied)
    taken = {block.name for block in document.blocks} | set(document.diagram.notes)
    numbers: dict[str, Iterator[int]] = {}
    new: dict[BlockId, BlockId] = {}
    entries: dict[tuple[str, ...], Any] = {}
    for block in {**copied.blocks, **places}:
        entry, section = _rebased(edits.entry_of(copied, block), copied, document), block.section
        if not hasattr(document.body, section):
            section = _COUNTERPARTS[section]
            entry = {_SHARED_KEYS[key]: item for key, item in entry.items() if key in _SHARED_KEYS}
        stem = block.name.rstrip("0123456789")
        name = edits.unused(block.name, taken, numbers.setdefault(stem, itertools.count(2)))
        taken.add(name)
        new[block] = BlockId(section, name)
        entries[new[block]] = entry
    sources = {}
    for wire in copied.wires:
        start = copied.origin(wire.source)
        source = start and edits.source_name(new[start[0]], start[1] or "")
        sources[new[wire.block], wire.port] = source
    edited = edits.rewire(edits.put_all(document, entries), sources)
    moved = {new[b]: (x - left + at[0], y - top + at[1]) for b, (x, y) in places.items()}
    points = {
        (new[block], port): [(x - left + at[0], y - top + at[1]) for x, y in passed]
        for (block, port), passed in edits.reroutes(copied).items()
    }
    edited = edits.reroute(edits.move(edited, moved), points)
    if collapsed := {new[block] for block in edits.collapsed(copied)}:
        edited = edits.collapse(edited, edits.collapsed(edited) | collapsed)
    return edited, new


def _rebased(entry: Mapping[str, Any], old: Document, new: Document) -> dict[str, Any]:
    """The entry with paths that mean the same files in another document."""
    return {
        key: edits.written_path(new, old.locate(item))
        if key in ("path", "sample") and isinstance(item, str)
        and old.path.parent != new.path.parent
        else item
        for key, item in entry.items()
    }  # fmt: skip
