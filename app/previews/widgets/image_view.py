"""Draws a picture at any zoom, with its layers or a wipe, and hands the mouse to its tools."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from pixloom.app.previews import shading
from pixloom.app.previews.widgets.kept_painting import KeptPainting
from pixloom.app.widgets.theme import theme
from pixloom.runtime.ir.tensors import NDArray, TensorType

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888_Premultiplied,
}
_SHARP_SCALE, _MOST_SCALE = 3, 160
_GRIP, _LEAST_DRAG = 8, 2


def to_qimage(pixels: NDArray) -> QImage:
    """A view of pixels as `shading.shade` gives them. They must outlive it."""
    kind = _FORMATS[pixels.shape[2] if pixels.ndim == 3 else 1]
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels[0].nbytes, kind)


@dataclass(eq=False)
class Layer:
    """An image as a pane shows it."""

    name: str
    image: NDArray
    levels: shading.Range
    type: TensorType
    colours: NDArray | None = None
    """A colour map for one channel."""
    _halves: list[NDArray] = field(default_factory=list)

    def reduced(self, times: int) -> NDArray:
        """The image halved by averaging, since thin lines break up under plain sampling.

        If its values can't be averaged, the halves are of its shaded pixels.
        """
        import cv2

        while len(self._halves) < times:
            last = self._halves[-1] if self._halves else self._full_size()
            height, width = (max(1, side // 2) for side in last.shape[:2])
            even = last[: 2 * height, : 2 * width]
            self._halves.append(cv2.resize(even, (width, height), None, 0, 0, cv2.INTER_AREA))
        return self._halves[times - 1] if times else self.image

    def shaded(self, part: NDArray, times: int = 0) -> NDArray:
        """The pixels for a part of the image that was halved so many times."""
        if times and not shading.is_averageable(self.type):
            return np.ascontiguousarray(part)
        pixels = shading.shade(part, self.levels, self.type)
        return pixels if self.colours is None or pixels.ndim > 2 else self.colours.take(pixels, 0)

    def _full_size(self) -> NDArray:
        is_averageable = shading.is_averageable(self.type)
        return shading.resizable(self.image) if is_averageable else self.shaded(self.image)


class Viewpoint(QObject):
    """A zoom and a centre in fractions of the image, so that images of any size stay in step."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.zoom, self.centre = 1.0, QPointF(0.5, 0.5)

    def move(self, zoom: float = 1.0, centre: QPointF | None = None) -> None:
        """A zoom of 1 fits the pane."""
        x, y = (0.5, 0.5) if centre is None else (centre.x(), centre.y())
        self.zoom, self.centre = zoom, QPointF(min(max(x, 0), 1), min(max(y, 0), 1))
        self.changed.emit()


class Tool(QObject):
    """Takes the left button on a view, ahead of panning. Places are the widget's."""

    def __init__(self, view: ImageView) -> None:
        super().__init__(view)
        self.view = view

    def press(self, at: QPointF) -> bool:
        """Whether it takes the gesture, and so gets `drag` and then `release` or `cancel`."""
        return False

    def drag(self, at: QPointF, is_snapped: bool) -> None: ...

    def release(self, at: QPointF) -> None: ...

    def cancel(self) -> None: ...

    def hover(self, at: QPointF) -> None: ...

    def double_click(self, at: QPointF) -> bool:
        return False

    def cursor(self, at: QPointF) -> Qt.CursorShape | None:
        return None

    def paint(self, painter: QPainter) -> None: ...


class ImageView(QWidget):
    hovered = Signal(object)
    """The cursor's place in fractions of the image, or None."""
    picked = Signal(QRect)
    clicked = Signal(complex)
    """A click that was no drag, at this place in the image."""
    painted = Signal()

    def __init__(self, viewpoint: Viewpoint) -> None:
        super().__init__()
        self.viewpoint = viewpoint
        self.layer: Layer | None = None
        self.before: Layer | None = None
        """Shown left of the wipe."""
        self.wipe, self.picking = 0.5, False
        self.overlays: list[Callable[[QPainter, ImageView], None]] = []
        """Each paints a layer, the lowest first."""
        self.tools: list[Tool] = []
        self._gesture: tuple[str | Tool, QPointF] | None = None
        self._pressed: QPointF | None = None
        """Where the left button went down, until the mouse has moved away."""
        self._patch = QRect()
        self._kept_image = KeptPainting(self, self._paint_image)
        self._kept_layers = KeptPainting(self, self._paint_layers)
        self.setMouseTracking(True)
        self.setMinimumSize(40, 40)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def scale(self) -> float:
        """Points on the screen for each pixel."""
        return self._fit() * self.viewpoint.zoom

    def area(self) -> QRectF:
        """Where the whole image lies in the widget."""
        height, width = self.layer.image.shape[:2] if self.layer else (1, 1)
        scale, centre = self.scale, self.viewpoint.centre
        across, down = width * scale, height * scale
        left, top = self.width() / 2 - centre.x() * across, self.height() / 2 - centre.y() * down
        ratio = self.devicePixelRatioF()  # at a whole pixel of the screen, where tiles are sharp
        return QRectF(round(left * ratio) / ratio, round(top * ratio) / ratio, across, down)

    def to_image(self, at: QPointF) -> complex:
        """A point of the widget as x + iy, where pixels' centres are whole."""
        offset = (at - self.area().topLeft()) / self.scale
        return complex(offset.x() - 0.5, offset.y() - 0.5)

    def to_widget(self, at: complex) -> QPointF:
        return self.area().topLeft() + QPointF(at.real + 0.5, at.imag + 0.5) * self.scale

    def reveal(self, at: complex) -> None:
        """Pan to a place in the image, unless it is in view."""
        if not QRectF(self.rect()).contains(point := self.to_widget(at)):
            self.viewpoint.move(self.viewpoint.zoom, self._fraction(point))

    def cancel(self) -> bool:
        """End a tool's drag as if it had never begun. Returns whether there was one."""
        tool, self._gesture, self._pressed = self._gesture and self._gesture[0], None, None
        if isinstance(tool, Tool):
            tool.cancel()
        return isinstance(tool, Tool)

    def zoom_to(self, scale: float, around: QPointF | None = None) -> None:
        """Keep the pixel at a point of the widget where it is."""
        middle = QRectF(self.rect()).center()
        around = middle if around is None else around
        zoom = max(min(scale, _MOST_SCALE) / self._fit(), min(0.25, 1 / self._fit()))
        anchor = self._fraction(around)
        offset = (anchor - self.viewpoint.centre) * (self.viewpoint.zoom / zoom)
        self.viewpoint.move(zoom, anchor - offset)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._gesture and isinstance(self._gesture[0], Tool):
                # A handle moves before its result comes, and a slow paint would hold that up.
                key = self._gesture, self.layer, self.area(), self.overlays
                self._kept_layers.draw(painter, key)
            else:
                self._paint_layers(painter)
            if self.layer and self.before:
                self._draw_wipe(painter, self.before, self.layer)
            if self.layer and not self._patch.isNull():
                painter.setPen(QPen(theme.colour("accent"), 2))
                painter.drawRect(self._on_screen(self._patch, self.layer.image))
            for tool in reversed(self.tools) if self.layer else ():
                tool.paint(painter)
        self.painted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_to(self.scale * 2 ** (event.angleDelta().y() / 360), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if any(tool.double_click(event.position()) for tool in self.tools):
            return
        if self.viewpoint.zoom == 1:
            self.zoom_to(1 / self.devicePixelRatioF(), event.position())
        else:
            self.viewpoint.move()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton or self.layer is None:
            return
        at, is_left = event.position(), event.button() == Qt.MouseButton.LeftButton
        self._pressed = at if is_left and not self.picking else None
        if not is_left or event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._gesture = "pan", at
        elif self.picking or self._on_wipe(at):
            self._gesture = "pick" if self.picking else "wipe", at
            self.mouseMoveEvent(event)
        else:
            self._gesture = next((tool for tool in self.tools if tool.press(at)), "pan"), at

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        kind, start = self._gesture or ("", at)
        if self._pressed is not None and (at - self._pressed).manhattanLength() > _LEAST_DRAG:
            self._pressed = None
        if isinstance(kind, Tool):
            if self._pressed is None:
                kind.drag(at, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif kind == "pan" and at != start:
            moved = self._fraction(start) - self._fraction(at)
            self.viewpoint.move(self.viewpoint.zoom, self.viewpoint.centre + moved)
            self._gesture = (kind, at)
        elif kind == "wipe":
            self.wipe = min(max(at.x() / self.width(), 0), 1)
            self.update()
        elif kind == "pick" and self.layer:
            self._patch = self._pixels_in(QRectF(start, at).normalized(), self.layer.image)
            self.update()
        elif not kind and self.layer:
            self._hover(at)
        self.hovered.emit(self._fraction(at) if self.area().contains(at) else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        kind, patch, pressed = self._gesture and self._gesture[0], self._patch, self._pressed
        self._gesture, self._patch, self._pressed = None, QRect(), None
        if isinstance(kind, Tool):
            kind.release(event.position())
        if not patch.isEmpty():
            self.update()
            self.picked.emit(patch)
        elif pressed is not None:
            self.clicked.emit(self.to_image(pressed))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _paint_image(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), theme.colour("canvas"))
        if self.layer:
            self.draw_layer(painter, self.layer)

    def _paint_layers(self, painter: QPainter) -> None:
        self._kept_image.draw(painter, (self.layer, self.area()))
        for paint in self.overlays if self.layer else ():
            painter.save()
            paint(painter, self)
            painter.restore()

    def _hover(self, at: QPointF) -> None:
        for tool in self.tools:
            tool.hover(at)
        cursors = (tool.cursor(at) for tool in self.tools if not self.picking)
        usual = Qt.CursorShape.SplitHCursor if self._on_wipe(at) else Qt.CursorShape.CrossCursor
        self.setCursor(next((cursor for cursor in cursors if cursor is not None), usual))

    def _fit(self) -> float:
        height, width = self.layer.image.shape[:2] if self.layer else (1, 1)
        return float(min(self.width() / width, self.height() / height))

    def _fraction(self, at: QPointF) -> QPointF:
        area = self.area()
        return QPointF((at.x() - area.x()) / area.width(), (at.y() - area.y()) / area.height())

    def _on_wipe(self, at: QPointF) -> bool:
        return self.before is not None and abs(at.x() - self.wipe * self.width()) <= _GRIP

    def _pixels_in(self, part: QRectF, image: NDArray) -> QRect:
        """The image's pixels that a part of the widget touches."""
        height, width = image.shape[:2]
        first, last = self._fraction(part.topLeft()), self._fraction(part.bottomRight())
        left, top = math.floor(first.x() * width), math.floor(first.y() * height)
        right, bottom = math.floor(last.x() * width), math.floor(last.y() * height)
        return QRect(left, top, right - left + 1, bottom - top + 1) & QRect(0, 0, width, height)

    def _on_screen(self, pixels: QRect, image: NDArray) -> QRectF:
        area = self.area()
        across, down = area.width() / image.shape[1], area.height() / image.shape[0]
        left, top = area.x() + pixels.x() * across, area.y() + pixels.y() * down
        return QRectF(left, top, pixels.width() * across, pixels.height() * down)

    def draw_layer(self, painter: QPainter, layer: Layer) -> None:
        """Only the visible part is shaded, and at no more than twice the screen's resolution."""
        scale = self.area().width() / layer.image.shape[1] * self.devicePixelRatioF()
        times = max(0, math.floor(-math.log2(scale)))
        image = layer.reduced(times)
        seen = self._pixels_in(QRectF(self.rect()), image)
        if seen.isEmpty():
            return
        part = image[seen.top() : seen.bottom() + 1, seen.left() : seen.right() + 1]
        pixels, target = layer.shaded(part, times), self._on_screen(seen, image)
        if pixels.shape[2:] == (4,):
            painter.fillRect(target, theme.colour("raised"))
            painter.fillRect(target, Qt.BrushStyle.DiagCrossPattern)
        # Sharp pixels of a size between whole numbers make straight edges ragged.
        is_smooth = scale < 0.999 or (scale < _SHARP_SCALE and abs(scale - round(scale)) > 0.001)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
        painter.drawImage(target, to_qimage(pixels))
        self._draw_values(painter, np.atleast_3d(part), np.atleast_3d(pixels), target)

    def _draw_values(self, painter: QPainter, part: NDArray, shown: NDArray, area: QRectF) -> None:
        """Write each pixel's values in it, once they fit."""
        side, metrics = area.width() / part.shape[1], painter.fontMetrics()
        longest = "000" if part.itemsize == 1 else "-00000" if part.itemsize == 2 else "-0.000e+00"
        if side < max(metrics.horizontalAdvance(longest), metrics.height() * part.shape[2]) + 6:
            return
        bright = shown[:, :, :3].mean(axis=2) > 128
        for y, x in np.ndindex(part.shape[:2]):
            values = (f"{v:.4g}" if isinstance(v, float) else f"{v:d}" for v in part[y, x].tolist())
            cell = QRectF(area.x() + x * side, area.y() + y * side, side, side)
            painter.setPen(QColor(128, 128, 128, 90))
            painter.drawRect(cell)
            painter.setPen(Qt.GlobalColor.black if bright[y, x] else Qt.GlobalColor.white)
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, "\n".join(values))

    def _draw_wipe(self, painter: QPainter, before: Layer, after: Layer) -> None:
        x = round(self.wipe * self.width())
        painter.setClipRect(0, 0, x, self.height())
        painter.fillRect(self.rect(), theme.colour("canvas"))
        self.draw_layer(painter, before)
        painter.setClipping(False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(x - 1, 0, 2, self.height(), theme.colour("accent"))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent"))
        painter.drawEllipse(QPointF(x, self.height() / 2), _GRIP, _GRIP)
        metrics = painter.fontMetrics()
        for layer, side in ((before, -1), (after, 1)):
            width = metrics.horizontalAdvance(layer.name) + 12
            tag = QRectF(x + side * (6 + width / 2) - width / 2, 6, width, metrics.height() + 4)
            painter.fillRect(tag, theme.colour("window"))
            painter.setPen(theme.colour("text"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, layer.name)
