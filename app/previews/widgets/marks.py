"""Lines and captions that show on any image."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from shiboken6 import VoidPtr

from pixloom.app.previews.models.colouring import Colour
from pixloom.app.previews.widgets.image_view import ImageView
from pixloom.runtime.ir.tensors import NDArray

HALO = QColor(0, 0, 0, 150)
_CAPTION_WIDTH = 220


def polygon_of(points: NDArray) -> QPolygonF:
    """It is filled in place, since making a Python object of each point is slow."""
    polygon = QPolygonF()
    polygon.resize(len(points))
    if len(points):
        memory: Any = VoidPtr(polygon.data(), points.size * 8, True)
        np.frombuffer(memory, np.float64)[:] = points.ravel()
    return polygon


def pens(colour: Colour, width: float = 1.6) -> tuple[QPen, QPen]:
    """A dark rim and then the line, which so shows on any image."""
    rim, line = QPen(HALO, width + 1.6), QPen(QColor(*colour), width)
    for pen in (rim, line):
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return rim, line


def caption_area(painter: QPainter, view: ImageView, text: str, over: QRectF, gap: float) -> QRectF:
    """Above a shape, and inside the pane."""
    metrics = painter.fontMetrics()
    width, height = min(metrics.horizontalAdvance(text), _CAPTION_WIDTH) + 10, metrics.height() + 2
    left = min(max(over.center().x() - width / 2, 2), view.width() - width - 2)
    top = min(max(over.top() - height - gap, 2), view.height() - height - 2)
    return QRectF(left, top, width, height)


def draw_caption(painter: QPainter, text: str, area: QRectF) -> None:
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _CAPTION_WIDTH)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 175))
    painter.drawRoundedRect(area, 4, 4)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
