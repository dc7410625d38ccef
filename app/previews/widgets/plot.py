"""A line plot, for a vector, a table's column or a line profile."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pixloom.app.previews import shading
from pixloom.app.previews.widgets.marks import polygon_of
from pixloom.app.widgets.theme import theme
from pixloom.runtime.ir.tensors import NDArray

CHANNEL_COLOURS = ("#f0524f", "#3fb950", "#4c8dff")
_Align = Qt.AlignmentFlag


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between two others."""
    rough = (high - low) / max(most, 1)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _span(values: NDArray) -> shading.Range:
    low, high = shading.finite_range(values)
    spare = max(abs(low) / 1000, 0.5)
    return (low, high) if high - low > abs(high) * 1e-12 else (low - spare, high + spare)


class PlotView(QWidget):
    pointed = Signal(object)
    """The number of the sample under the cursor, or None."""

    def __init__(self) -> None:
        super().__init__()
        self.places: NDArray = np.empty(0)
        self.values: NDArray = np.empty((0, 1))
        """(samples, lines)."""
        self._names = "", ""
        self._pointed: int | None = None
        self.setMouseTracking(True)
        self.setMinimumHeight(50)

    def display(
        self, values: NDArray, places: NDArray | None = None, names: tuple[str, str] = ("", "")
    ) -> None:
        """`names` are those of the places and of the values."""
        self.values = values.astype(np.float64).reshape(len(values), math.prod(values.shape[1:]))
        self.places = (np.arange(len(values)) if places is None else places).astype(np.float64)
        self._names, self._pointed = names, None
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if len(self.places):
            (first, last), room = _span(self.places), self._room()
            place = first + (event.position().x() - room.x()) / room.width() * (last - first)
            self._point(int(np.argmin(np.nan_to_num(abs(self.places - place), nan=np.inf))))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            if not self.values.size:
                return
            room, (first, last), (low, high) = self._room(), _span(self.places), _span(self.values)
            across, down = room.width() / (last - first), room.height() / (high - low)
            line = painter.fontMetrics().height()
            for value in ticks(low, high, int(room.height() / line / 1.3)):
                y = round(room.bottom() - (value - low) * down)
                painter.setPen(theme.colour("grid"))
                painter.drawLine(QLineF(room.left(), y, room.right(), y))
                painter.setPen(theme.colour("muted"))
                box = QRectF(0, y - line / 2, room.left() - 5, line)
                painter.drawText(box, _Align.AlignRight | _Align.AlignVCenter, f"{value:.6g}")
            for place in ticks(first, last, int(room.width() / 70)):
                box = QRectF(room.x() + (place - first) * across - 40, room.bottom() + 1, 80, line)
                painter.drawText(box, _Align.AlignHCenter, f"{place:.6g}")
            x = room.x() + (self.places - first) * across
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, column in enumerate(self.values.T):
                is_alone = self.values.shape[1] == 1
                colour = theme.colour("accent") if is_alone else QColor(CHANNEL_COLOURS[number % 3])
                painter.setPen(QPen(colour, 1.4 if len(x) < 2000 else 0))
                _draw_line(painter, np.stack([x, room.bottom() - (column - low) * down], 1))
            self._draw_reading(painter, room, x)

    def _draw_reading(self, painter: QPainter, room: QRectF, x: NDArray) -> None:
        text, at = " against ".join(filter(None, self._names[::-1])), self._pointed
        painter.setPen(theme.colour("muted"))
        if at is not None:
            painter.drawLine(QPointF(x[at], room.top()), QPointF(x[at], room.bottom()))
            painter.setPen(theme.colour("text"))
            text = f"{self.places[at]:.6g}: {', '.join(f'{v:.6g}' for v in self.values[at])}"
        flags = _Align.AlignRight | _Align.AlignTop
        painter.fillRect(painter.boundingRect(room, flags, text), theme.colour("base"))
        painter.drawText(room, flags, text)

    def _room(self) -> QRectF:
        metrics, (low, high) = self.fontMetrics(), _span(self.values)
        left = max(metrics.horizontalAdvance(f"{n:.6g}") for n in ticks(low, high, 8)) + 10
        return QRectF(
            left, 8, max(self.width() - left - 14, 1), self.height() - metrics.height() - 10
        )

    def _point(self, sample: int | None) -> None:
        self._pointed = sample
        self.pointed.emit(sample)
        self.update()


def _draw_line(painter: QPainter, points: NDArray) -> None:
    """It has a gap at each missing value."""
    is_known = np.isfinite(points).all(1)
    ends = np.flatnonzero(np.diff(np.r_[False, is_known, False])).reshape(-1, 2)
    for first, end in ends.tolist():
        (painter.drawPolyline if end - first > 1 else painter.drawPoints)(
            polygon_of(points[first:end])
        )
