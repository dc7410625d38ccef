"""Where an edit puts blocks: clear of the others, into a wire, or laid out afresh."""

from __future__ import annotations

import math
from typing import Any

from PySide6.QtCore import QRectF

from pixloom.app.canvas.appearance import HEAD, ROW, WIDTH, PortId, port_id_of
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.note_item import TITLE
from pixloom.runtime.documents import arrange, edits, restructure
from pixloom.runtime.documents.document import (
    BlockId,
    Document,
    Wire,
)
from pixloom.runtime.documents.edits import Point

PITCH = WIDTH + arrange.GAP[0]
_FIRST_PORT = HEAD + 3 + ROW / 2
_SNAP = 90
"""A spliced node that is dropped this near its neighbour's height takes that height."""
_USUAL = WIDTH, 190
"""The size of a block that isn't drawn yet."""


class Placement:
    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing

    def at_loose_end(self, anchor: PortId, at: Point) -> Point:
        """The corner of a block whose first port is there, or level with its neighbour."""
        top, level = at[1] - _FIRST_PORT, self.drawing.places[anchor.block][1]
        return at[0] - WIDTH * (not anchor.is_output), level if abs(top - level) < ROW else top

    def laid_out(self, document: Document, chosen: list[BlockId]) -> Document:
        """A backdrop follows the blocks that are on it."""
        drawing = self.drawing
        sizes = {block: drawing.blocks[block].appearance.size for block in chosen}
        corner, view = drawing.bounds(chosen).topLeft(), drawing.scene.views()[0]
        aspect = min(max(view.width() / max(view.height(), 1), 1), 4)
        places = arrange.arrange(document, sizes, (corner.x(), corner.y()), aspect)
        changes: dict[tuple[str, ...], Any] = {}
        for block, item in drawing.notes.items():
            held = [b for b in drawing.blocks_on(block) if b in drawing.blocks]
            if item.note.backdrop and any(b in places for b in held):
                area = QRectF()
                for b in held:
                    at = places.get(b, drawing.places[b])
                    area = area.united(QRectF(*at, *drawing.blocks[b].appearance.size))
                changes |= {(*block, key): value for key, value in backdrop_around(area).items()}
        ends = {(w.end.block, w.end.port): () for b in chosen for w in drawing.blocks[b].wires}
        edited = edits.reroute(edits.move(document, places), ends)
        return edits.put_all(edited, changes)

    def is_forward(self, wire: Wire) -> bool:
        start, places = port_id_of(self.drawing.opened.document, wire.source), self.drawing.places
        return start is not None and places[start.block][0] < places[wire.block][0]

    def spliced(
        self, document: Document, wire: Wire, block: BlockId, ports: tuple[str, str]
    ) -> Document:
        """The document with the node in the wire, and the blocks to its right moved over."""
        edited = restructure.splice(document, wire, block.name, *ports)
        start, places = port_id_of(document, wire.source), self.drawing.places
        if start is None or not self.is_forward(wire):
            return edited
        (x, y), (edge, level) = edits.positions(document)[block], places[wire.block]
        x, y = max(x, places[start.block][0] + PITCH), level if abs(y - level) < _SNAP else y
        push = max(0, x + PITCH - edge)
        pushed = {b: (places[b][0] + push, places[b][1]) for b in self._blocks_to_push(wire.block)}
        return edits.move(edited, pushed | {block: (x, y)})

    def _blocks_to_push(self, first: BlockId) -> list[BlockId]:
        """A block, and the blocks to its right in the same row of the diagram."""
        items, places = self.drawing.items, self.drawing.places
        row: list[BlockId] = []
        bottom = -math.inf
        for top, block in sorted((y, b) for b, (x, y) in places.items() if x >= places[first][0]):
            if top >= bottom and first in row:
                break
            row = row if top < bottom else []
            row.append(block)
            bottom = max(bottom, top + items[block].height)
        return row

    def moved_clear(self, document: Document, block: BlockId, size: Point = _USUAL) -> Document:
        """The document with a new block moved down until it covers no other."""
        places, blocks = edits.positions(document), self.drawing.blocks
        area = QRectF(*places.pop(block), *size)
        others = [
            QRectF(*at, *(blocks[b].size if b in blocks else _USUAL)) for b, at in places.items()
        ]
        for other in sorted(others, key=QRectF.top):
            if other.intersects(area):
                area.moveTop(other.bottom() + arrange.GAP[1])
        return edits.move(document, {block: (area.x(), area.y())})


def backdrop_around(area: QRectF) -> dict[str, list[int]]:
    """The place and size of a backdrop for an area."""
    box = area.adjusted(-24, -TITLE - 14, 24, 24).toRect()
    return {"at": [box.x(), box.y()], "size": [box.width(), box.height()]}
