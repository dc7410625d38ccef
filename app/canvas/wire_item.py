"""A wire in the colour of its type, with its reroute points."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from NodeGraphQt.constants import Z_VAL_PIPE
from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from pixloom.app.canvas import style
from pixloom.app.canvas.appearance import PortId
from pixloom.app.canvas.routing import Route, pull
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.document import Wire
from pixloom.runtime.documents.edits import Point

GRIP = 14
"""The width within which a click means the wire."""
_BEND = 14


def path_of(route: Route) -> QPainterPath:
    points = route.points
    path = QPainterPath(QPointF(*points[0]))
    if route.is_square:
        corners = [QPointF(*point) for point in points]
        for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
            path.lineTo(_towards(corner, before))
            path.quadTo(corner, _towards(corner, after))
        path.lineTo(corners[-1])
        return path
    # A port is left and entered to the right. A point is passed the way that its neighbours lie.
    sides = [1, *(1 if b[0] >= a[0] else -1 for a, b in zip(points, points[2:], strict=False)), 1]
    for (a, out), (b, into) in itertools.pairwise(zip(points, sides, strict=True)):
        if a[1] == b[1] and out == into and (b[0] - a[0]) * out > 0:
            path.lineTo(*b)
        else:
            reach = pull(a, b) if out == into else min(pull(a, b), 80)
            path.cubicTo(a[0] + out * reach, a[1], b[0] - into * reach, b[1], *b)
    return path


def _towards(corner: QPointF, other: QPointF) -> QPointF:
    step = other - corner
    return corner + step * min(0.5, _BEND / max(step.manhattanLength(), 1))


class WireItem(PipeItem):  # type: ignore[misc]
    # NodeGraphQt restyles a wire in Python at each change; this one reads its state as it paints.
    itemChange = QGraphicsPathItem.itemChange  # noqa: N815

    def __init__(self, wire: Wire, start: PortId) -> None:
        self._bounds = QRectF()
        # `PipeItem` would add an arrow, which doubles the scene's items, and a huge cache.
        QGraphicsPathItem.__init__(self)
        self._input_port = self._output_port = None
        self.setZValue(Z_VAL_PIPE)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsSelectable)
        self.wire, self.start, self.end = wire, start, PortId(wire.block, wire.port, False)
        self.dtype: str | None = None
        self.label, self.faulty, self.is_highlighted = "", False, False
        self.is_emphasised = False
        """Whether it belongs to the one selected block."""
        self.route = Route(())
        self.reroutes: Sequence[Point] = ()

    @property
    def colour(self) -> QColor:
        return theme.colour("error") if self.faulty else style.type_colour(self.dtype)

    def lay(self, route: Route, reroutes: Sequence[Point] = ()) -> None:
        if (route, reroutes) != (self.route, self.reroutes):
            self.route, self.reroutes, path = route, reroutes, path_of(route)
            self.prepareGeometryChange()
            self._bounds = path.controlPointRect().adjusted(-8, -8, 8, 8)
            self.setPath(path)

    def show_tensor(self, dtype: str | None, label: str, faulty: bool) -> bool:
        """Returns whether anything has changed."""
        if is_new := (dtype, label, faulty) != (self.dtype, self.label, self.faulty):
            self.dtype, self.label, self.faulty = dtype, label, faulty
        return is_new

    def highlight(self, is_highlighted: bool) -> None:
        """Show that a node that is dropped now goes into this wire."""
        self.is_highlighted = is_highlighted
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def shape(self) -> QPainterPath:
        return QPainterPathStroker(QPen(Qt.GlobalColor.black, GRIP)).createStroke(self.path())

    def paint(self, painter: QPainter, *_: Any) -> None:
        zoom, lit = painter.worldTransform().m11(), self.is_highlighted or self.isSelected()
        colour = theme.colour("text") if lit else self.colour
        if zoom < style.LEGIBLE and not (lit or self.is_emphasised):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.strokePath(self.path(), QPen(colour, 0))  # one hard pixel is many times faster
            return
        pen = QPen(colour, 3.5 if lit or self.is_emphasised else 2)
        if zoom < style.LEGIBLE:
            pen.setWidthF(2.5 / zoom)
        elif self.faulty:
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.strokePath(self.path(), pen)
        for point in self.reroutes:
            painter.setPen(QPen(theme.colour("canvas"), 1.5))
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(*point), 5.5, 5.5)
