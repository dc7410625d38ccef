"""The whole diagram in a corner, while part of it is out of view. A click or a drag goes there."""

from __future__ import annotations

import functools

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.view import CanvasView
from pixloom.app.widgets.theme import theme

_INSET, _PAD = 8, 6
_LEAST_BLOCKS = 9
"""A smaller diagram is found again at a glance, and the map would only cover it."""


def _colour(name: str) -> QColor:
    """A title's colour is too faint for a block of a few pixels."""
    colour = theme.colour(name)
    if name in ("accent", "error"):
        return colour
    return colour.lighter(135) if theme.dark else colour.darker(125)


class Minimap(QWidget):
    def __init__(self, view: CanvasView, drawing: Drawing) -> None:
        super().__init__(view)
        self._view, self._drawing = view, drawing
        self._whole, self._measured = QRectF(), -1
        self._picture, self._drawn_for = QPixmap(), object()
        self._is_held = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Minimap")
        self.hide()
        view.moved.connect(self._follow)
        drawing.changed.connect(self._follow)
        drawing.selection_changed.connect(self.update)

    @property
    def from_scene(self) -> QTransform:
        room, whole = QRectF(self.rect()).marginsRemoved(QMarginsF(*[_PAD] * 4)), self._whole
        scale = min(room.width() / whole.width(), room.height() / whole.height())
        shift = room.center() - whole.center() * scale
        return QTransform(scale, 0, 0, scale, shift.x(), shift.y())

    def _follow(self) -> None:
        drawing, view = self._drawing, self._view
        if self._measured != drawing.revision:
            self._whole, self._measured = drawing.bounds(drawing.items), drawing.revision
        is_large = len(drawing.blocks) >= _LEAST_BLOCKS
        is_wanted = is_large and (self._is_held or not view.visible_area.contains(self._whole))
        if is_wanted:
            most = min(220, view.width() // 5), min(140, view.height() // 4)
            size = self._whole.size().scaled(*most, Qt.AspectRatioMode.KeepAspectRatio).toSize()
            width, height = max(size.width(), 60), max(size.height(), 40)
            left, top = view.width() - width - _INSET, view.height() - height - _INSET
            self.setGeometry(left, top, width, height)
            self.update()
        self.setVisible(is_wanted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_held = event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_held:
            self._view.is_user_framed = True
            self._view.look_at(self.from_scene.inverted()[0].map(event.position()), self._view.zoom)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_held = False
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        chosen = set(self._drawing.selection())
        shown = self._drawing.revision, chosen, set(self._drawing.faults)
        key = shown, self.size(), theme.dark, self.devicePixelRatio()
        if key != self._drawn_for:
            self._drawn_for, self._picture = key, QPixmap(self.size() * self.devicePixelRatio())
            self._picture.setDevicePixelRatio(self.devicePixelRatio())
            self._picture.fill(theme.colour("base"))
            with QPainter(self._picture) as painter:
                painter.setTransform(self.from_scene)
                colour = functools.cache(_colour)
                for block, item in self._drawing.blocks.items():
                    role = "error" if item.faulty else item.appearance.role
                    painter.fillRect(item.frame, colour("accent" if block in chosen else role))
        with QPainter(self) as painter:
            edge = QRectF(self.rect()).adjusted(0, 0, -1, -1)
            painter.drawPixmap(0, 0, self._picture)
            painter.setPen(theme.colour("border"))
            painter.drawRect(edge)
            tint = theme.colour("text")
            tint.setAlpha(28)
            painter.setPen(QPen(theme.colour("text"), 1))
            painter.setBrush(tint)
            painter.drawRect(self.from_scene.mapRect(self._view.visible_area).intersected(edge))
