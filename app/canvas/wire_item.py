"""A wire, in the colour of its type and labelled with its type and size."""

from __future__ import annotations

from typing import Any

from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from pixloom.app.canvas import style
from pixloom.app.canvas.looks import Socket
from pixloom.app.theme import theme
from pixloom.runtime.documents.document import Wire

_GRIP = 12
"""The width within which a click means the wire."""
_TURN, _BEND, _CLEAR = 26, 14, 35
"""A wire that runs backwards: its distance from the ports, its corners, and from the blocks."""


def route(start: QPointF, end: QPointF, upper: QRectF | None = None) -> QPainterPath:
    """A curve, or for a wire that runs backwards a path above the block `upper`."""
    path = QPainterPath(start)
    if upper is None or end.x() > start.x() - _TURN:
        pull = QPointF(max(abs(end.x() - start.x()) / 2, min(abs(end.y() - start.y()) / 2, 50)), 0)
        path.cubicTo(start + pull, end - pull, end)
        return path
    y, right, left = upper.top() - _CLEAR, start.x() + _TURN, end.x() - _TURN
    corners = [QPointF(right, start.y()), QPointF(right, y), QPointF(left, y)]
    points = [start, *corners, QPointF(left, end.y()), end]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        path.lineTo(_towards(corner, before))
        path.quadTo(corner, _towards(corner, after))
    path.lineTo(end)
    return path


def _towards(corner: QPointF, other: QPointF) -> QPointF:
    step = other - corner
    return corner + step * min(0.5, _BEND / max(step.manhattanLength(), 1))


class WireItem(PipeItem):  # type: ignore[misc]
    # NodeGraphQt restyles a wire in Python at each change; this one reads its state as it paints.
    itemChange = QGraphicsPathItem.itemChange  # noqa: N815

    def __init__(self, wire: Wire, start: Socket) -> None:
        self._bounds = self._pill = QRectF()
        super().__init__()
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)  # a long wire's cache is huge
        self.setAcceptHoverEvents(False)
        self._dir_pointer.hide()
        self.wire, self.start, self.end = wire, start, Socket(wire.block, wire.port, False)
        self.dtype: str | None = None
        self.label, self.faulty, self.aimed_at = "", False, False
        self._middle = QPointF()

    def reset(self) -> None:
        """NodeGraphQt's pens aren't used."""

    def lay(self, start: QPointF, end: QPointF, upper: QRectF) -> None:
        path = route(start, end, upper)
        self.setPath(path)
        self._middle = (start + end) / 2
        if path.elementCount() > 4:
            self._middle.setY(upper.top() - _CLEAR)
        self._measure()

    def show_tensor(self, dtype: str | None, label: str, faulty: bool) -> None:
        if (dtype, label, faulty) != (self.dtype, self.label, self.faulty):
            self.dtype, self.label, self.faulty = dtype, label, faulty
            self._measure()

    def aim(self, aimed_at: bool) -> None:
        """Show that a node that is dropped now goes into this wire."""
        self.aimed_at = aimed_at
        self.update()

    def _measure(self) -> None:
        self.prepareGeometryChange()
        width = style.text_width(self.label, 9) + 6
        self._pill = QRectF(self._middle.x() - width / 2, self._middle.y() - 15, width, 12)
        self._bounds = self.path().controlPointRect().adjusted(-6, -6, 6, 6).united(self._pill)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def shape(self) -> QPainterPath:
        return QPainterPathStroker(QPen(Qt.GlobalColor.black, _GRIP)).createStroke(self.path())

    def paint(self, painter: QPainter, *_: Any) -> None:
        zoom, lit = painter.worldTransform().m11(), self.aimed_at or self.isSelected()
        colour = theme.colour("error") if self.faulty else style.type_colour(self.dtype)
        pen = QPen(theme.colour("text") if lit else colour, 3.5 if lit else 2)
        if zoom < style.LEGIBLE:
            pen.setWidth(0)  # one hard pixel, which is many times faster to draw
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        elif self.faulty:
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.strokePath(self.path(), pen)
        if self.label and zoom >= style.LEGIBLE:
            painter.fillRect(self._pill, theme.colour("canvas"))
            painter.setFont(style.font(9))
            painter.setPen(colour)
            painter.drawText(self._pill, Qt.AlignmentFlag.AlignCenter, self.label)
