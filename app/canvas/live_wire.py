"""The wire that is being drawn: where it would end, and whether it may."""

from __future__ import annotations

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from pixloom.app.canvas import style
from pixloom.app.canvas.appearance import PortId
from pixloom.app.canvas.block_item import BlockItem
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.routing import Route
from pixloom.app.canvas.wire_item import path_of
from pixloom.app.canvas.wiring import Refusal
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import VALUE_SECTIONS, Wire

_SNAP = 18


class LiveWire:
    def __init__(self, drawing: Drawing, grabbed: PortId, lift: bool) -> None:
        """With `lift`, grabbing a wired input detaches its wire, and drags that from its source."""
        self.drawing = drawing
        self.lifted: Wire | None = drawing.wire_into(grabbed) if lift else None
        self.anchor = drawing.wires[self.lifted].start if self.lifted else grabbed
        self.point = drawing.point_of(grabbed)
        self.target: PortId | None = None
        self.refusal: Refusal | None = None
        self._show_lifted(False)

    def is_possible(self) -> bool:
        """Whether both ends still exist. Reloading a kernel may remove a port."""
        blocks = self.drawing.blocks
        ends = filter(None, (self.anchor, self.target))
        return all(end.block in blocks and end in blocks[end.block].port_ids() for end in ends)

    def end(self) -> None:
        self._show_lifted(True)

    def _show_lifted(self, shown: bool) -> None:
        if self.lifted in self.drawing.wires:
            self.drawing.wires[self.lifted].setVisible(shown)

    def lead_to(self, point: QPointF) -> None:
        """Snap to the port under the pointer, or to the best port of the block under it."""
        drawing = self.drawing
        self.point, target = point, drawing.port_at(point, _SNAP)
        item = drawing.item_at(point)
        if target is None and isinstance(item, BlockItem) and item.block != self.anchor.block:
            facing = [s for s in item.port_ids() if s.is_output != self.anchor.is_output]
            target = min(facing, key=self._rank, default=None)
        target = None if target == self.anchor else target
        if target != self.target:
            self.target = target
            self.refusal = target and drawing.wiring.refusal(self.anchor, target)

    def _rank(self, port_id: PortId) -> tuple[bool, bool, bool, float]:
        drawing = self.drawing
        start, end = (self.anchor, port_id) if self.anchor.is_output else (port_id, self.anchor)
        refusal = drawing.wiring.mismatch(edits.source_name(*start[:2]), *end[:2])
        is_value = start.block.section in VALUE_SECTIONS
        is_parameter = any(
            r.name == end.port for r in drawing.blocks[end.block].appearance.parameters
        )
        return (
            is_parameter != is_value,
            refusal is not None,
            drawing.wire_into(port_id) is not None,
            QLineF(self.point, drawing.point_of(port_id)).length() if is_value else 0,
        )

    def paint(self, painter: QPainter, zoom: float) -> None:
        drawing, anchor = self.drawing, self.anchor
        loose = drawing.point_of(self.target) if self.target else self.point
        ends = (drawing.point_of(anchor), loose)[:: 1 if anchor.is_output else -1]
        kind = drawing.type_name(edits.source_name(*anchor[:2])) if anchor.is_output else None
        colour = theme.colour("error") if self.refusal else style.type_colour(kind)
        line = Qt.PenStyle.SolidLine if self.target else Qt.PenStyle.DashLine
        path = path_of(Route(tuple((end.x(), end.y()) for end in ends)))
        painter.strokePath(path, QPen(colour, 2.5, line))
        painter.setPen(QPen(colour, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush if self.target else colour)
        radius = 8 if self.target else 3
        painter.drawEllipse(loose, radius, radius)
        if self.refusal:
            painter.translate(loose)
            painter.scale(1 / zoom, 1 / zoom)
            painter.setFont(style.font(12))
            flags, reason = Qt.TextFlag.TextWordWrap, self.refusal.reason
            text = painter.boundingRect(QRectF(-130, 24, 260, 200), flags, reason)
            painter.setBrush(theme.colour("base"))
            painter.setPen(QPen(colour, 1))
            painter.drawRoundedRect(text.adjusted(-8, -5, 8, 5), 5, 5)
            painter.setPen(theme.colour("text"))
            painter.drawText(text, flags, reason)
