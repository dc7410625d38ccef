"""One block on the canvas: a frame, a title and its ports."""

from __future__ import annotations

from typing import Any

from NodeGraphQt.constants import PortTypeEnum
from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from NodeGraphQt.qgraphics.port import PortItem
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pixloom.app.blocks import Look
from pixloom.runtime.documents.document import BlockId

_WIDTH, _HEAD, _ROW = 160, 42, 22


class BlockItem(AbstractNodeItem):  # type: ignore[misc]
    def __init__(self, block: BlockId, look: Look) -> None:
        super().__init__(block.name)
        self.block, self.look, self.faulty = block, look, False
        self.id = "/".join(block)
        self.width = _WIDTH
        self.height = _HEAD + _ROW * max(len(look.inputs), len(look.outputs)) + 6
        self.inputs = [self._port(n, row, PortTypeEnum.IN) for row, n in enumerate(look.inputs)]
        self.outputs = [self._port(n, row, PortTypeEnum.OUT) for row, n in enumerate(look.outputs)]

    def _port(self, name: str, row: int, side: Any) -> Any:
        port = PortItem(self)
        port.name, port.port_type = name, side.value
        port.multi_connection = side is PortTypeEnum.OUT
        port.setToolTip("")
        x = _WIDTH if port.multi_connection else 0
        port.setPos(x - port.boundingRect().width() / 2, _HEAD + _ROW * row)
        return port

    def input(self, name: str) -> Any:
        return self.inputs[self.look.inputs.index(name)]

    def output(self, name: str) -> Any:
        return self.outputs[self.look.outputs.index(name)]

    def paint(self, painter: QPainter, *_: Any) -> None:
        frame = "#f0524f" if self.faulty else "#ffc857" if self.isSelected() else "#4a5160"
        painter.setPen(QPen(QColor(frame), 3 if self.faulty else 1.5))
        painter.setBrush(QColor("#2b303b"))
        painter.drawRoundedRect(self.boundingRect().adjusted(1, 1, -1, -1), 6, 6)
        left, right = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
        texts = [(4, left, "#f2f4f8", self.block.name), (21, left, "#9aa3b5", self.look.caption)]
        for names, side in ((self.look.inputs, left), (self.look.outputs, right)):
            texts += [(_HEAD + _ROW * row + 2, side, "#c8cedb", n) for row, n in enumerate(names)]
        for y, side, colour, text in texts:
            painter.setPen(QColor(colour))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _WIDTH - 24)
            painter.drawText(QRectF(12, y, _WIDTH - 24, 18), side, shown)
