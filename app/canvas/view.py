"""NodeGraphQt's viewer with its faults worked around: zoom, pan, box selection and the slicer."""

from __future__ import annotations

import itertools
import math
from typing import Any

from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QEvent, QLineF, QMarginsF, QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsOpacityEffect, QGraphicsView

from pixloom.app.widgets.theme import theme

ZOOMS = 0.05, 3.0
_GRID, _MARGIN, _PAN_STEP = 40, 30, 10
_ROOM = QRectF(-90, -20, 180, 190)
"""What a new block covers, around the middle of its title."""
_OUTSIDE = QPoint(-1, -1)
_Key = Qt.KeyboardModifier


class CanvasView(NodeViewer):  # type: ignore[misc]
    moved = Signal()
    """It shows another part of the scene."""

    zoom = 1.0
    MMB_state: bool
    _previous_pos: QPoint
    is_user_framed = False
    """Whether the user has panned, zoomed or edited. Until then, a resize fits the diagram."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.SmartViewportUpdate)
        self.setMouseTracking(True)
        self._rubber_band.setGraphicsEffect(QGraphicsOpacityEffect(self, opacity=0.4))
        self._ctx_menu_bar.hide()
        self._search_widget.setParent(self, Qt.WindowType.Popup)  # or it outlives the viewer

    @property
    def cursor_point(self) -> QPointF:
        """Where in the scene the pointer is or, if it is outside, where there is room in view."""
        if self.viewport().rect().contains(self._previous_pos):
            point: QPointF = self.mapToScene(self._previous_pos)
            return point
        area = self.visible_area
        steps = sorted(itertools.product(range(-5, 5), repeat=2), key=lambda s: math.hypot(*s))
        points = [
            area.center() + QPointF(x * area.width(), y * area.height()) / 12 for x, y in steps
        ]
        free = (point for point in points if not self.scene().items(_ROOM.translated(point)))
        return next(free, area.center())

    @property
    def visible_area(self) -> QRectF:
        return QRectF(self._scene_range)

    def frame(self, area: QRectF) -> None:
        """Show all of an area, at a zoom of at most 1."""
        self.look_at(area.center(), self.zoom_for(area))

    def zoom_for(self, area: QRectF) -> float:
        size, area = self.viewport().size(), area + (QMarginsF() + _MARGIN)
        return float(min(size.width() / area.width(), size.height() / area.height(), 1))

    def bring_into_view(self, area: QRectF) -> None:
        """Pan no further than it takes, and leave room to draw the next wire."""
        seen, area = self.visible_area, area.adjusted(-_GRID / 2, -8, 2 * _GRID, 8)
        x = min(max(area.right() - seen.right(), 0), area.left() - seen.left())
        y = min(max(area.bottom() - seen.bottom(), 0), area.top() - seen.top())
        self.look_at(seen.center() + QPointF(x, y), self.zoom)

    def pan_towards_pointer(self, limit: QRectF) -> bool:
        """A step towards a pointer that is dragged outside, unless the view shows `limit`'s end."""
        seen, at = self.visible_area, self.mapToScene(self._previous_pos)
        limit, most = limit.adjusted(-_GRID, -_GRID, _GRID, _GRID), _PAN_STEP / self.zoom

        def step(place: float, first: float, last: float, least: float, greatest: float) -> float:
            back = max(place - first, least - first, -most)
            return min(back, 0) + max(min(place - last, greatest - last, most), 0)

        x = step(at.x(), seen.left(), seen.right(), limit.left(), limit.right())
        y = step(at.y(), seen.top(), seen.bottom(), limit.top(), limit.bottom())
        if is_panning := self._previous_pos != _OUTSIDE and max(abs(x), abs(y)) * self.zoom >= 1:
            self.look_at(seen.center() + QPointF(x, y), self.zoom)
        return is_panning

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self.zoom = min(max(zoom, ZOOMS[0]), ZOOMS[1])
        self._scene_range = QRectF(QPointF(), QSizeF(self.viewport().size()) / self.zoom)
        self._scene_range.moveCenter(centre)
        self._update_scene()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        centre, self.is_user_framed = self._scene_range.center(), True
        about = centre if about is None else about
        zoom = min(max(self.zoom * factor, ZOOMS[0]), ZOOMS[1])
        self.look_at(about + (centre - about) * (self.zoom / zoom), zoom)

    def _update_scene(self) -> None:
        """NodeGraphQt fits the range with a margin, which makes its zoom drift."""
        self.setSceneRect(self._scene_range)
        self.setTransform(QTransform.fromScale(self.zoom, self.zoom))
        self.moved.emit()

    def _set_viewer_zoom(self, value: float, *_: Any, pos: QPoint | None = None) -> None:
        self.zoom_by(1 + value / 2, None if pos is None else self.mapToScene(pos))

    def _items_near(self, point: QPointF, *_: Any) -> list[Any]:
        """NodeGraphQt looks above and left of the point, and grabs any wire there."""
        return [item for item in self.scene().items(point) if isinstance(item, AbstractNodeItem)]

    def resizeEvent(self, event: QResizeEvent) -> None:
        QGraphicsView.resizeEvent(self, event)
        self.look_at(self._scene_range.center(), self.zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, self.is_user_framed = event.angleDelta(), True
        is_swipe = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if turn.x() or (is_swipe and not event.modifiers() & _Key.ControlModifier):
            step = QPointF(event.pixelDelta() or turn / 2) / -self.zoom
            self._set_viewer_pan(step.x(), step.y())
        else:
            self.zoom_by(1.0012 ** turn.y(), self.mapToScene(event.position().toPoint()))

    def viewportEvent(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.zoom_by(1 + event.value(), self.mapToScene(event.position().toPoint()))
            return True
        if event.type() == QEvent.Type.Leave:
            # A drag goes on outside, and a menu's commands act where the menu was opened.
            is_held = self.LMB_state or self.MMB_state or QApplication.activePopupWidget()
            self._previous_pos = self._previous_pos if is_held else _OUTSIDE
        return bool(super().viewportEvent(event))

    def read_modifiers(self, event: QMouseEvent) -> None:
        """NodeGraphQt keeps them from key events, so they stick when the focus is lost."""
        self.ALT_state = bool(event.modifiers() & _Key.AltModifier)
        self.SHIFT_state = bool(event.modifiers() & (_Key.ShiftModifier | _Key.ControlModifier))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.read_modifiers(event)
        self._previous_pos = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif event.button() == Qt.MouseButton.MiddleButton:
            self.MMB_state = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.LMB_state:
            super().mouseReleaseEvent(event)
        self.MMB_state = bool(event.buttons() & Qt.MouseButton.MiddleButton)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()

    keyReleaseEvent = keyPressEvent  # noqa: N815

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.clear_key_state()
        super().focusOutEvent(event)

    def sceneMousePressEvent(self, event: Any) -> None:
        """NodeGraphQt would delete a wire's graphic here, at a press of any button."""

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, theme.colour("canvas"))
        step = _GRID * 4 ** max(0, math.ceil(math.log(0.45 / self.zoom, 4)))
        left, top, right, bottom = area.getCoords()
        columns = range(math.floor(left / step) * step, math.ceil(right) + 1, step)
        rows = range(math.floor(top / step) * step, math.ceil(bottom) + 1, step)
        colour = theme.colour("grid")
        colour.setAlpha(130)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(colour, 0))
        painter.drawLines(
            [QLineF(x, top, x, bottom) for x in columns] + [QLineF(left, y, right, y) for y in rows]
        )
        painter.restore()
