"""One block on the canvas: its title, ports, parameters and thumbnails, or its fault.

The block paints its own ports. An item for each would triple the time to open a large diagram.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from pixloom.app.canvas import style
from pixloom.app.canvas.appearance import HEAD, WIDTH, Appearance, BlockRow, PortId
from pixloom.app.canvas.descriptions import NEW_INPUT
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.documents.edits import Point

if TYPE_CHECKING:
    from pixloom.app.canvas.wire_item import WireItem

REACH = 11
"""How far from a port's centre a click still means the port."""
_PAD = 10
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
_MARKS = {"host": "warning", "bypassed": "muted", "missing": "error", "untrusted": "warning"}


class BlockStatus(NamedTuple):
    """What the last results say about a block."""

    types: Mapping[tuple[str, bool], str] = {}
    """The name of the type at each (port, is_output)."""
    pictures: tuple[QImage, ...] = ()
    summary: str = ""
    faults: tuple[str, ...] = ()
    faulty_ports: frozenset[str] = frozenset()


class BlockItem(AbstractNodeItem):  # type: ignore[misc]
    def __init__(self, block: BlockId, appearance: Appearance) -> None:
        super().__init__(block.name)
        self.block, self.status = block, BlockStatus()
        self.id = "/".join(block)
        self.wires: set[WireItem] = set()
        self._measure(appearance)

    @property
    def faulty(self) -> bool:
        return bool(self.status.faults)

    @property
    def frame(self) -> QRectF:
        """Its outline in the scene."""
        return QRectF(self.x(), self.y(), WIDTH, self.height)

    def show_appearance(self, appearance: Appearance) -> None:
        self.prepareGeometryChange()
        self._measure(appearance)
        self.update()

    def show_status(self, status: BlockStatus) -> None:
        self.status = status
        self.update()

    def update(self) -> None:
        """Qt would keep stale pixels in the cache of an item that reaches far out of view."""
        self.setCacheMode(self.cacheMode())
        super().update()

    def port_point(self, port_id: PortId, corner: Point) -> Point:
        """A port's centre when the block stands at `corner`."""
        return corner[0] + WIDTH * port_id.is_output, corner[1] + self.levels[port_id[1:]]

    def port_ids(self) -> list[PortId]:
        return [PortId(self.block, *key) for key in self.levels]

    def help(self) -> str:
        title = f"{self.block.name} ({self.appearance.caption})"
        return "\n\n".join(filter(None, (title, *self.status.faults, self.appearance.help)))

    def boundingRect(self) -> QRectF:
        return self._bounds

    def _measure(self, appearance: Appearance) -> None:
        self.appearance = appearance
        self.width, self.height = appearance.size
        self._bounds = QRectF(-REACH, -9, WIDTH + 2 * REACH, self.height + 12)
        self.levels = {(row.name, is_output): y for row, is_output, y in appearance.levels()}

    def paint(self, painter: QPainter, *_: Any) -> None:
        body = QRectF(0, 0, WIDTH, self.height)
        zoom, appearance = painter.worldTransform().m11(), self.appearance
        legible, head = zoom >= style.LEGIBLE, self.height if appearance.is_collapsed else HEAD
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, legible)
        painter.setOpacity(0.5 if self.appearance.mark == "bypassed" else 1)
        if not legible:
            painter.fillRect(body, theme.colour("node"))
            painter.fillRect(QRectF(0, 0, WIDTH, head), theme.colour(appearance.role))
        else:
            self._paint_body(painter, body)
            if zoom >= style.TITLED:
                self._paint_title(painter, head / 2, zoom)
        if tall := appearance.result_height:
            area = QRectF(6, self.height - tall, WIDTH - 12, tall - 6)
            self._paint_preview(painter, area, legible)
        painter.setOpacity(1)
        self._paint_frame(painter, body)
        if legible:
            for row, is_output, y in appearance.levels():
                self._paint_port(painter, row, is_output, y)
            self._paint_mark(painter)

    def _paint_body(self, painter: QPainter, body: QRectF) -> None:
        appearance, room = self.appearance, WIDTH - 2 * _PAD
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(appearance.role if appearance.is_collapsed else "node"))
        painter.drawRoundedRect(body, 7, 7)
        if appearance.is_collapsed:
            return
        head = QPainterPath()
        head.setFillRule(Qt.FillRule.WindingFill)
        head.addRoundedRect(0, 0, WIDTH, HEAD, 7, 7)
        head.addRect(0, HEAD / 2, WIDTH, HEAD / 2)
        painter.fillPath(head, theme.colour(appearance.role))
        for row, is_output, y in appearance.levels():
            colour = "error" if not is_output and row.name in self.status.faulty_ports else "text"
            if row in appearance.parameters:
                left = room - min(style.text_width(row.label, 11), room / 2) - 8
                _write(painter, row.value, y, left, _RIGHT, colour, 11)
                left = room - min(style.text_width(row.value, 11), left) - 6
                _write(painter, row.label, y, left, _LEFT, colour.replace("text", "muted"), 11)
            else:
                colour = "muted" if row.name == NEW_INPUT else colour
                own, facing = (appearance.inputs, appearance.outputs)[:: -1 if is_output else 1]
                other = "".join(each.label for each in facing[own.index(row) :][:1])
                shared = room - min(style.text_width(other, 11), room / 2 - 4) - 8 * bool(other)
                _write(painter, row.label, y, shared, _RIGHT if is_output else _LEFT, colour, 11)

    def _paint_title(self, painter: QPainter, y: float, zoom: float) -> None:
        """A long name is smaller. Zoomed out, a name grows as far as it still fits."""
        name, caption, room = self.block.name, self.appearance.caption, WIDTH - 2 * _PAD
        fitting = int(12 * room / max(style.text_width(name, 12, True), 1))
        pixels = max(10, min(max(12, round(10 / zoom)), fitting, 18))
        _write(painter, name, y, room, _LEFT, "text", pixels, bold=True)
        left = room - style.text_width(name, pixels, True) - 6
        is_useful = left >= min(40, style.text_width(caption, 10))
        if is_useful and caption not in (name, name.rstrip("0123456789")):
            painter.setOpacity(painter.opacity() * 0.72)
            _write(painter, caption, y + 1, left, _RIGHT, "text", 10)
            painter.setOpacity(painter.opacity() / 0.72)

    def _paint_preview(self, painter: QPainter, area: QRectF, legible: bool) -> None:
        status = self.status
        painter.fillRect(area, theme.colour("canvas"))
        if status.pictures and not status.faults:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            share = QRectF(
                area.topLeft(), QSizeF(area.width() / len(status.pictures), area.height())
            )
            for picture in status.pictures:
                size = QSizeF(picture.size()).scaled(
                    share.size(), Qt.AspectRatioMode.KeepAspectRatio
                )
                target = QRectF(QPointF(), size.expandedTo(QSizeF(2, 2)))
                target.moveCenter(share.center())
                painter.drawImage(target, picture)
                share.translate(share.width(), 0)
        elif legible:
            text = status.faults[0] if status.faults else status.summary
            lines = int(area.height() // 12) - 2
            text = text if lines > 0 else text.replace("\n", "; ")
            painter.setFont(style.font(13 if len(text) < 16 and not status.faults else 10))
            painter.setPen(theme.colour("error" if status.faults else "text"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            words = [style.elided(word, area.width() - 8, 10) for word in text.split(" ")]
            text = style.elided(" ".join(words), max(lines, 0.94) * area.width(), 10)
            painter.drawText(area.adjusted(4, 2, -4, -2), flags, text)

    def _paint_frame(self, painter: QPainter, body: QRectF) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        least = 1 / painter.worldTransform().m11()
        pen = QPen(theme.colour("node_border"), 1)
        if self.faulty:
            pen = QPen(theme.colour("error"), min(max(2, least), 5))
        if self.appearance.mark in ("bypassed", "missing", "untrusted"):
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(pen)
        painter.drawRoundedRect(body, 7, 7)
        if self.isSelected():
            grown = 2 * self.faulty
            painter.setPen(
                QPen(theme.colour("accent"), 2 if self.faulty else min(max(2, least), 5))
            )
            painter.drawRoundedRect(body.adjusted(-grown, -grown, grown, grown), 7, 7)

    def _paint_port(self, painter: QPainter, row: BlockRow, is_output: bool, y: float) -> None:
        """A circle carries pixels, a diamond a value and a square a table. Filled if wired."""
        kind = self.status.types.get((row.name, is_output))
        colour = style.type_colour(kind or ("table" if row.form == "table" else row.dtype))
        if not is_output and row.name in self.status.faulty_ports:
            colour = theme.colour("error")
        port_id = PortId(self.block, row.name, is_output)
        wired = any(port_id in (wire.start, wire.end) for wire in self.wires)
        painter.setPen(QPen(colour, 1.6))
        painter.setBrush(colour if wired else theme.colour("node"))
        x = WIDTH * is_output
        if row.form == "scalar":
            corners = (x - 4.5, y), (x, y - 4.5), (x + 4.5, y), (x, y + 4.5)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        elif row.form == "table" or kind == "table":
            painter.drawRect(QRectF(x - 4, y - 4, 8, 8))
        else:
            painter.drawEllipse(QPointF(x, y), 4.5, 4.5)

    def _paint_mark(self, painter: QPainter) -> None:
        if mark := self.appearance.mark:
            width = style.text_width(mark, 9, True) + 10
            pill = QRectF(WIDTH - width - 8, -8, width, 13)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(_MARKS[mark]))
            painter.drawRoundedRect(pill, 6, 6)
            painter.setFont(style.font(9, True))
            painter.setPen(QColor(theme.colour("on_accent")))
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, mark)


def _write(
    painter: QPainter, text: str, y: float, room: float, side: Qt.AlignmentFlag, colour: str,
    pixels: int, bold: bool = False,
) -> None:  # fmt: skip
    if text and room > 12:
        painter.setFont(style.font(pixels, bold))
        painter.setPen(theme.colour(colour))
        line = QRectF(_PAD, y - HEAD / 2, WIDTH - 2 * _PAD, HEAD)
        flags = side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        painter.drawText(line, flags, style.elided(text, room + 1, pixels, bold))
