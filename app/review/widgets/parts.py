"""What the pages of the results view share: colours, bars, labels and thumbnails."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPixmap, QPixmapCache
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

from pixloom.app.widgets.theme import theme

STATE_COLOURS = {
    "pass": "success",
    "fail": "error",
    "error": "warning",
    "met": "accent",
    "unexpected": "warning",
    "unmarked": "muted",
    "fixed": "success",
    "broke": "error",
    "changed": "keyword",
    "": "accent",
}
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter

Part = QWidget | QBoxLayout | None
"""None is a stretch."""


def faded(colour: str, alpha: float) -> QColor:
    found = theme.colour(colour)
    found.setAlphaF(alpha)
    return found


def resized(font: QFont, scale: float, is_bold: bool = False) -> QFont:
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(is_bold)
    return font


def draw_text(
    painter: QPainter, area: QRect, text: str, colour: str, side: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, cut short where it doesn't fit."""
    painter.setPen(theme.colour(colour))
    line = text.partition("\n")[0]
    line = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, side, line)


def draw_shares(
    painter: QPainter, area: QRectF, parts: Sequence[tuple[str, int]], whole: int
) -> None:
    """A bar with a stretch for each state. One sample among thousands still shows."""
    outline, left = QPainterPath(), area.left()
    outline.addRoundedRect(area, area.height() / 2, area.height() / 2)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
    painter.fillRect(area, theme.colour("border"))
    room = area.width() - 3 * sum(bool(count) for _, count in parts)
    for state, count in (part for part in parts if part[1]):
        width = 3 + room * count / whole
        stretch = QRectF(left, area.top(), width, area.height())
        painter.fillRect(stretch, theme.colour(STATE_COLOURS[state]))
        left += width
    painter.restore()


def draw_verdict(painter: QPainter, area: QRect, verdict: str) -> None:
    """A badge in the middle of the area. Its word serves those who can't tell its colour."""
    if not verdict:
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(resized(painter.font(), 0.9, is_bold=True))
    badge = QRect(0, 0, min(area.width(), 50), painter.fontMetrics().height() + 6)
    badge.moveCenter(area.center())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(STATE_COLOURS[verdict], 0.18))
    painter.drawRoundedRect(badge, 4, 4)
    draw_text(painter, badge, verdict.capitalize(), STATE_COLOURS[verdict], CENTRE)
    painter.restore()


def draw_thumbnail(painter: QPainter, area: QRect, jpeg: bytes) -> None:
    """Only those in view are ever decoded, and Qt's cache bounds their memory."""
    painter.fillRect(area, theme.colour("canvas"))
    if not jpeg:
        return
    density = painter.device().devicePixelRatio()
    key, pixmap = f"review {hash(jpeg)} {area.width()} {area.height()} {density}", QPixmap()
    if not QPixmapCache.find(key, pixmap):
        pixmap.loadFromData(jpeg)
        pixmap = pixmap.scaled(
            area.size() * density,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        pixmap.setDevicePixelRatio(density)
        QPixmapCache.insert(key, pixmap)
    place = QRect(area.topLeft(), pixmap.deviceIndependentSize().toSize())
    place.moveCenter(area.center())
    painter.drawPixmap(place.topLeft(), pixmap)


def row_of(*parts: Part, margins: tuple[int, int, int, int] = (8, 4, 8, 4)) -> QHBoxLayout:
    row = QHBoxLayout()
    _fill(row, parts, margins, 6)
    return row


def column_in(widget: QWidget, *parts: Part, stretched: QWidget | None = None) -> None:
    column = QVBoxLayout(widget)
    _fill(column, parts, (0, 0, 0, 0), 0)
    if stretched:
        column.setStretchFactor(stretched, 1)


def _fill(
    layout: QBoxLayout, parts: Sequence[Part], margins: tuple[int, int, int, int], spacing: int
) -> None:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
