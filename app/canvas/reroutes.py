"""Reroute points: dragging a wire makes one, and dragging one moves it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QLineF, QPointF

from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.routing import Route
from pixloom.app.canvas.wire_item import GRIP, WireItem
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Wire
from pixloom.runtime.documents.edits import Point

_LEVEL = 7
"""A point this near a neighbour's height takes that height, so that the wire runs straight."""
_SAMPLES = 200


def reroute_at(item: WireItem, point: QPointF) -> int | None:
    near = (i for i, at in enumerate(item.reroutes) if math.dist(at, point.toTuple()) < GRIP)
    return next(near, None)


def set_reroutes(editing: Editing, label: str, wire: Wire, points: Sequence[Point]) -> None:
    editing.commit(label, edits.reroute(editing.document, {(wire.block, wire.port): points}))


def remove_reroute(editing: Editing, item: WireItem, index: int) -> None:
    points = [at for i, at in enumerate(item.reroutes) if i != index]
    set_reroutes(editing, "Remove reroute point", item.wire, points)


def straighten(editing: Editing, wires: Iterable[Wire]) -> None:
    ends = {(wire.block, wire.port): () for wire in wires}
    editing.commit("Remove reroute points", edits.reroute(editing.document, ends))


class RerouteDrag:
    """Starts with a press on a wire, and changes nothing until it is led somewhere."""

    def __init__(self, item: WireItem, pressed: QPointF) -> None:
        self.item, self.has_moved = item, False
        self._points = list(item.reroutes)
        if (index := reroute_at(item, pressed)) is None:
            along = self._along(pressed)
            index = sum(self._along(QPointF(*at)) < along for at in self._points)
            self._points.insert(index, (pressed.x(), pressed.y()))
        self._index = index

    def lead_to(self, point: QPointF) -> None:
        start, *_, end = self.item.route.points
        around = [start, *self._points, end][self._index : self._index + 3 : 2]
        y = next((y for _, y in around if abs(y - point.y()) < _LEVEL), point.y())
        self._points[self._index], self.has_moved = (point.x(), y), True
        self.item.lay(Route((start, *self._points, end)), tuple(self._points))

    def finish(self, editing: Editing) -> None:
        if self.has_moved:
            set_reroutes(editing, "Reroute", self.item.wire, self._points)

    def _along(self, point: QPointF) -> int:
        """How far along the wire its nearest place to a point is."""
        path = self.item.path()
        return min(
            range(_SAMPLES + 1),
            key=lambda step: QLineF(point, path.pointAtPercent(step / _SAMPLES)).length(),
        )
