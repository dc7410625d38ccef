"""The histogram under a pane, over its display range, with the thresholds that are set on it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pixloom.app.previews import shading
from pixloom.app.previews.protocol.stage import Level
from pixloom.app.previews.widgets.image_view import Layer
from pixloom.app.previews.widgets.marks import polygon_of
from pixloom.app.previews.widgets.plot import CHANNEL_COLOURS
from pixloom.app.widgets.theme import theme
from pixloom.runtime.ir.tensors import NDArray

_MARGIN = 6


class Marker(NamedTuple):
    level: Level
    value: float


def level_counts(layer: Layer) -> list[NDArray]:
    """For each colour channel, how many pixels show at each of the 256 levels."""
    import cv2

    colours = np.atleast_3d(shading.without_alpha(layer.image, layer.type))
    plain = replace(layer.type, alpha=None, labels=False)
    pixels = np.atleast_3d(shading.shade(colours, layer.levels, plain))
    channels = min(colours.shape[2], 3)
    return [cv2.calcHist([pixels], [c], None, [256], [0, 256]).ravel() for c in range(channels)]


class HistogramView(QWidget):
    edited = Signal(Level, float, object)
    """A `Level`, its new value, and a key that is the same for all of one drag."""

    def __init__(self) -> None:
        super().__init__()
        self._layer: Layer | None = None
        self._counts: list[NDArray] = []
        self.markers: list[Marker] = []
        self._drag: tuple[int, object] | None = None
        self.setFixedHeight(64)

    @property
    def counts(self) -> list[NDArray]:
        if self._layer and not self._counts:
            self._counts = level_counts(self._layer)
        return self._counts

    def describe(self, layer: Layer | None) -> None:
        if layer is not self._layer:
            self._layer, self._counts = layer, []
            self.update()

    def mark(self, markers: list[Marker]) -> None:
        if len(markers) != len(self.markers):
            self._drag = None
            self.setCursor(Qt.CursorShape.SplitHCursor if markers else Qt.CursorShape.ArrowCursor)
        if markers != self.markers:
            self.markers = markers
            self.update()

    def place_of(self, value: float) -> float:
        """The x at the middle of a value's bar."""
        low, high = self._layer.levels if self._layer else (0, 1)
        share = min(max((value - low) / (high - low or 1), 0), 1)
        return _MARGIN + (share * 255 + 0.5) * self._step

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Takes the nearest marker, however far it is."""
        if self.markers and event.button() == Qt.MouseButton.LeftButton:
            x, count = event.position().x(), len(self.markers)
            # Of two at one place, the side of the press decides.
            gaps = [abs(self.place_of(m.value) + n / count - x) for n, m in enumerate(self.markers)]
            self._drag = gaps.index(min(gaps)), object()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None or self._layer is None:
            return
        (number, key), (low, high) = self._drag, self._layer.levels
        share = min(max(((event.position().x() - _MARGIN) / self._step - 0.5) / 255, 0), 1)
        value, level = low + share * (high - low), self.markers[number].level
        value = round(value) if level.is_whole else float(f"{value:.4g}")
        values = [marker.value for marker in self.markers]
        least, most = level.bounds
        if values == sorted(values):  # the ends of a range don't cross
            least, most = max([least, *values[:number]]), min([most, *values[number + 1 :]])
        self.edited.emit(level, min(max(value, least), most), key)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            if self._layer is None:
                return
            base = self.height() - painter.fontMetrics().height()
            peak = max(float(counts.max()) for counts in self.counts) or 1
            x = _MARGIN + np.arange(257).repeat(2) * self._step
            painter.setPen(Qt.PenStyle.NoPen)
            for counts, name in zip(self.counts, CHANNEL_COLOURS, strict=False):
                colour = QColor(name) if len(self.counts) > 1 else theme.colour("muted")
                colour.setAlpha(130 if len(self.counts) > 1 else 255)
                # The square root keeps small counts visible next to the background's large one.
                tops = base - np.sqrt(counts / peak) * (base - 4)
                painter.setBrush(colour)
                painter.drawPolygon(polygon_of(np.stack([x, np.r_[base, tops.repeat(2), base]], 1)))
            painter.setPen(theme.colour("muted"))
            room, flags = self.rect().adjusted(_MARGIN, 0, -_MARGIN, 0), Qt.AlignmentFlag
            for level, side in zip(
                self._layer.levels, (flags.AlignLeft, flags.AlignRight), strict=True
            ):
                painter.drawText(room, side | flags.AlignBottom, f"{level:.6g}")
            self._draw_markers(painter, base)

    @property
    def _step(self) -> float:
        return (self.width() - 2 * _MARGIN) / 256

    def _draw_markers(self, painter: QPainter, base: int) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, (level, value) in enumerate(self.markers):
            x, text = self.place_of(value), f"{level.name} {value:.6g}"
            width = painter.fontMetrics().horizontalAdvance(text) + 12
            share = 0.5 if len(self.markers) == 1 else float(number == 0)  # two face outwards
            left = min(max(x - width * share, 0), self.width() - width)
            tag = QRectF(left, base, width, self.height() - base)
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.drawLine(QLineF(QPointF(x, 0), QPointF(x, base + 2)))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent"))
            painter.drawRoundedRect(tag, 3, 3)
            painter.setPen(theme.colour("on_accent"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
