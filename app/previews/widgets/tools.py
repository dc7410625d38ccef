"""The mouse on a pane: dragging a shape's handles, and drawing a new shape."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from pixloom.app.previews.models import handles
from pixloom.app.previews.models.colouring import Colour
from pixloom.app.previews.models.handles import IMAGE_FRAME, Handle
from pixloom.app.previews.models.outlines import Outlines
from pixloom.app.previews.widgets.image_view import ImageView, Tool
from pixloom.app.previews.widgets.marks import caption_area, draw_caption, pens, polygon_of
from pixloom.runtime.language.shapes import Point, Polygon, Pose, Segment, Shape

REGION, RULER = (255, 214, 10), (255, 255, 255)
_REACH, _STALK, _SIDE = 8, 22, 7
"""In points: how near a press must be, how far the turning handle stands off, a handle's side."""
_LEAST_DRAG = 4
_Cursor = Qt.CursorShape
_RESIZE_CURSORS = (
    _Cursor.SizeHorCursor, _Cursor.SizeFDiagCursor, _Cursor.SizeVerCursor, _Cursor.SizeBDiagCursor,
)  # fmt: skip


class PosedShape(NamedTuple):
    """A shape in the frame of a pose."""

    shape: Shape
    pose: Pose = IMAGE_FRAME
    caption: str = ""

    @property
    def in_image(self) -> Shape:
        return handles.in_image(self.shape, self.pose)

    def local(self, at: complex) -> complex:
        return handles.place_in_image(at, handles.inverse(self.pose))


@functools.lru_cache(8, typed=True)
def _path_of(shape: Shape, scale: float) -> QPolygonF:
    """Its outline at a zoom. A dragged shape is painted twice: at once, and with its result."""
    return polygon_of(Outlines.of_one(shape).paths(np.arange(1), scale)[0] * scale)


def _draw_outline(
    painter: QPainter, view: ImageView, shape: Shape, colour: Colour, is_open: bool = False
) -> QRectF:
    """Returns its bounds on the screen."""
    path_of = _path_of.__wrapped__ if isinstance(shape, Polygon) else _path_of  # lists don't hash
    path = path_of(shape, view.scale).translated(view.to_widget(0j))
    is_open = is_open or isinstance(shape, Point | Pose | Segment)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in pens(colour):
        painter.setPen(pen)
        (painter.drawPolyline if is_open else painter.drawPolygon)(path)
    return path.boundingRect()


class _Drag(NamedTuple):
    number: int
    start: PosedShape
    handle: Handle
    offset: complex
    """From the press to the handle, so that it doesn't jump."""
    key: object


class HandleTool(Tool):
    edited = Signal(int, object, object)
    """A shape's number, its new value, and a key that is the same for all of one drag."""

    def __init__(self, view: ImageView, colour: Colour) -> None:
        super().__init__(view)
        self.shapes: list[PosedShape] = []
        self._colour = colour
        self._drag: _Drag | None = None

    def show(self, shapes: list[PosedShape]) -> None:
        if len(shapes) != len(self.shapes):
            self._drag = None
        if shapes != self.shapes:
            self.shapes = shapes
            self.view.update()

    def handles(self, number: int) -> list[tuple[Handle, QPointF]]:
        """A shape's handles with their places in the widget, but for those that would crowd it."""
        shape, pose, _ = self.shapes[number]
        found: list[tuple[Handle, QPointF]] = []
        origin, scale = self.view.to_widget(0j), self.view.scale
        for handle in handles.handles_of(shape, _STALK / scale / pose.scale):
            place = handles.place_in_image(handle.at, pose) * scale
            at = origin + QPointF(place.real, place.imag)
            is_extra = handle.kind == "insert" or (handle.kind == "side" and abs(handle.which) == 1)
            if not is_extra or all(QLineF(at, other).length() > 2 * _SIDE for _, other in found):
                found.append((handle, at))
        return found

    def press(self, at: QPointF) -> bool:
        if hit := self._hit(at):
            start = self.shapes[hit[0]]
            offset = hit[1].at - start.local(self.view.to_image(at))
            self._drag = _Drag(hit[0], start, hit[1], offset, object())
        return hit is not None

    def drag(self, at: QPointF, is_snapped: bool) -> None:
        if drag := self._drag:
            to = drag.start.local(self.view.to_image(at)) + drag.offset
            shape = handles.dragged(drag.start.shape, drag.handle, to, is_snapped)
            self.edited.emit(drag.number, handles.rounded(shape, self.view.scale), drag.key)

    def release(self, at: QPointF) -> None:
        self._drag = None

    def cancel(self) -> None:
        drag, self._drag = self._drag, None
        if drag and drag.start.shape != self.shapes[drag.number].shape:
            self.edited.emit(drag.number, drag.start.shape, drag.key)

    def double_click(self, at: QPointF) -> bool:
        """Removes a polygon's corner."""
        hit = self._hit(at)
        if (
            hit
            and hit[1].kind == "corner"
            and isinstance(shape := self.shapes[hit[0]].shape, Polygon)
        ):
            self.edited.emit(hit[0], handles.without_corner(shape, hit[1].which), None)
        return hit is not None and hit[1].kind != "move"

    def cursor(self, at: QPointF) -> Qt.CursorShape | None:
        if (hit := self._hit(at)) is None:
            return None
        (shape, pose, _), handle = self.shapes[hit[0]], hit[1]
        if handle.kind not in ("side", "radius"):
            return _Cursor.SizeAllCursor if handle.kind == "move" else _Cursor.PointingHandCursor
        side = complex(handle.which or handle.at - complex(shape.x, shape.y))
        angle = math.degrees(math.atan2(side.imag, side.real)) + getattr(shape, "angle", 0)
        return _RESIZE_CURSORS[round((angle + pose.angle) / 45) % 4]

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        colour = QColor(*self._colour)
        for number, posed in enumerate(self.shapes):
            shape = posed.in_image
            bounds = _draw_outline(painter, self.view, shape, self._colour)
            for handle, at in self.handles(number):
                if handle.kind == "turn":
                    stalk = QLineF(at, self.view.to_widget(complex(shape.x, shape.y)))
                    stalk.setLength(stalk.length() if isinstance(shape, Pose) else _STALK)
                    for pen in pens(self._colour, 1.2):
                        painter.setPen(pen)
                        painter.drawLine(stalk)
                    bounds = bounds.united(QRectF(at.x(), at.y(), 1, 1))
                painter.setPen(QPen(QColor(0, 0, 0, 200), 1))
                painter.setBrush(QColor(0, 0, 0, 160) if handle.kind == "insert" else colour)
                if handle.kind == "insert":
                    painter.setPen(QPen(colour, 1.2))
                    painter.drawEllipse(at, 2.5, 2.5)
                elif handle.kind in ("turn", "move"):
                    painter.drawEllipse(at, 4.5, 4.5)
                else:
                    painter.drawRect(QRectF(at.x() - _SIDE / 2, at.y() - _SIDE / 2, _SIDE, _SIDE))
            if posed.caption and bounds.adjusted(-1, -1, 1, 1).intersects(QRectF(self.view.rect())):
                draw_caption(
                    painter,
                    posed.caption,
                    caption_area(painter, self.view, posed.caption, bounds, 9),
                )

    def _hit(self, at: QPointF) -> tuple[int, Handle] | None:
        """The nearest handle within reach, or else a shape that the point is on or in."""
        numbers = range(len(self.shapes))
        near = [
            (distance, number, handle)
            for number in numbers
            for handle, place in self.handles(number)
            if (distance := QLineF(at, place).length()) <= _REACH
        ]
        nearest = min(near, key=lambda entry: entry[0], default=None)
        point, reach = self.view.to_image(at), _REACH / self.view.scale
        for number in reversed(numbers):
            outlines = Outlines.of_one(self.shapes[number].in_image)
            if outlines.row_at(point.real, point.imag, reach) is not None:
                # A shape that is small on the screen is all handles, but its middle must move it.
                first, last = (
                    self.view.to_widget(complex(*p)) for p in outlines.bounds.reshape(2, 2)
                )
                is_small = outlines.is_closed and QLineF(first, last).length() < 4 * _REACH
                if nearest is None or (
                    is_small and QLineF(at, (first + last) / 2).length() < _SIDE / 2
                ):
                    return number, Handle("move", self.shapes[number].local(point))
        return nearest[1:] if nearest else None


class SketchTool(Tool):
    """Draws one shape by a drag, or a polygon by clicks."""

    drawn = Signal(object)
    """The shape, in the image's coordinates."""
    drawing = Signal(object)

    def __init__(self, view: ImageView) -> None:
        super().__init__(view)
        self.kind: Shape = None
        self.colour = REGION
        self.parts: Outlines | None = None
        """A table of poses. A rectangle that starts on one of these parts lines up with it."""
        self.sketch: PosedShape | None = None
        """It stays on show once it is drawn, until `cancel`."""
        self._corners: list[complex] = []

    def press(self, at: QPointF) -> bool:
        if self.kind is None:
            return False
        point = self.view.to_image(at)
        if self.kind is not Polygon:
            self._corners, self.sketch = [point], None
        elif len(self._corners) > 2 and self._is_near(at, self._corners[0]):
            self._finish_polygon()
        elif not (self._corners and self._is_near(at, self._corners[-1])):
            self._corners.append(point)
            self.hover(at)
        return True

    def drag(self, at: QPointF, is_snapped: bool) -> None:
        if self.kind is Polygon:
            self.hover(at)
        elif self._corners:
            frame = PosedShape(None, self._frame_at(self._corners[0]))
            start, end = map(frame.local, (self._corners[0], self.view.to_image(at)))
            self.sketch = frame._replace(shape=handles.sketched(self.kind, start, end, is_snapped))
            self.drawing.emit(self.sketch.in_image)
            self.view.update()

    def hover(self, at: QPointF) -> None:
        if self.kind is Polygon and self._corners:
            corners = [*self._corners, self.view.to_image(at)]
            self.sketch = PosedShape(Polygon([Point(c.real, c.imag) for c in corners]))
            self.view.update()

    def release(self, at: QPointF) -> None:
        if self.kind is Polygon or not self._corners:
            return
        if self.kind is Point:
            self.drag(at, False)
        elif QLineF(at, self.view.to_widget(self._corners[0])).length() < _LEAST_DRAG:
            self.sketch = None
        self._corners = []
        if self.sketch:
            self.drawn.emit(self.sketch.in_image)

    def double_click(self, at: QPointF) -> bool:
        if self.kind is Polygon and len(self._corners) > 2:
            self._finish_polygon()
            return True
        return self.kind is not None or self.sketch is not None

    def cancel(self) -> None:
        self._corners, self.sketch = [], None
        self.view.update()

    def cursor(self, at: QPointF) -> Qt.CursorShape | None:
        return _Cursor.CrossCursor if self.kind else None

    def paint(self, painter: QPainter) -> None:
        if self.sketch is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shape = self.sketch.in_image
        _draw_outline(painter, self.view, shape, self.colour, self.kind is Polygon)
        painter.setPen(QPen(QColor(0, 0, 0, 200), 1))
        painter.setBrush(QColor(*self.colour))
        for corner in [complex(*shape)] if isinstance(shape, Point) else self._corners:
            painter.drawEllipse(self.view.to_widget(corner), 3, 3)

    def _frame_at(self, at: complex) -> Pose:
        parts = self.parts
        if parts is None or self.kind is Segment or (row := parts.row_around(at)) is None:
            return IMAGE_FRAME
        return handles.first_pose(parts.table[row:]) or IMAGE_FRAME

    def _is_near(self, at: QPointF, corner: complex) -> bool:
        return QLineF(at, self.view.to_widget(corner)).length() <= _REACH

    def _finish_polygon(self) -> None:
        self.sketch = PosedShape(Polygon([Point(c.real, c.imag) for c in self._corners]))
        self._corners = []
        self.drawn.emit(self.sketch.shape)
