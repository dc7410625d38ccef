"""The histogram of one column with its limits. A click or a drag on its bars filters the list."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from pixloom.app.review import wording
from pixloom.app.review.distribution import STACKED, Distribution
from pixloom.app.review.sample_list import Selection
from pixloom.app.review.widgets import parts
from pixloom.app.widgets.theme import theme


class Histogram(QWidget):
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown = Distribution("")
        self.selection: Selection | None = None
        self.own_values: Sequence[float] = ()
        """Those of the current sample, which are marked on the axis."""
        self._pressed: tuple[int, Selection | None] | None = None
        self.setMinimumHeight(70)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def display(self, shown: Distribution, own_values: Sequence[float]) -> None:
        self.shown, self.own_values = shown, own_values
        self.update()

    def select(self, selection: Selection | None) -> None:
        if selection != self.selection:
            self.selection = selection
            self.update()
            self.selection_changed.emit()

    def x_of(self, value: float) -> float:
        plot, edges = self._plot, self.shown.edges
        return float(plot.left() + plot.width() * (value - edges[0]) / (edges[-1] - edges[0]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.shown.counts.size:
            self._pressed = self._bar_at(event), self.selection
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.shown.counts.size:
            return
        bar = self._bar_at(event)
        if self._pressed:
            self.select(self.shown.selection(self._pressed[0], bar))
        count = int(self.shown.counts[:, bar].sum())
        self.setToolTip(
            ""
            if self.shown.categories
            else f"{count:,} in {selection_text(self.shown.selection(bar, bar))}"
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A second click on a bar, or one on an empty place, shows all samples again."""
        pressed, self._pressed = self._pressed, None
        if pressed and pressed[0] == (bar := self._bar_at(event)):
            is_again = pressed[1] == self.selection
            self.select(None if is_again or not self.shown.counts[:, bar].any() else self.selection)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            painter.setFont(parts.resized(self.font(), 0.9))
            if not self.shown.counts.size:
                parts.draw_text(painter, self.rect(), "No values to show", "muted", parts.CENTRE)
                return
            self._draw_limits(painter)
            self._draw_bars(painter)
            self._draw_axis(painter)

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect().adjusted(12, 20, -12, -22))

    def _bar_at(self, event: QMouseEvent) -> int:
        bars, plot = self.shown.counts.shape[1], self._plot
        return int(
            min(max(bars * (event.position().x() - plot.left()) // plot.width(), 0), bars - 1)
        )

    def _is_selected(self, bar: int) -> bool:
        chosen, own = self.selection, self.shown.selection(bar, bar)
        if chosen is None or chosen.category is not None:
            return chosen in (None, own)
        return chosen.low <= (own.low + own.high) / 2 <= chosen.high

    def _draw_bars(self, painter: QPainter) -> None:
        plot, counts = self._plot, self.shown.counts
        width, scale = plot.width() / counts.shape[1], plot.height() / counts.sum(0).max()
        gap = max(1, (width - 60) / 2, width / 12)
        for bar in range(counts.shape[1]):
            bottom, alpha = plot.bottom(), 0.9 if self._is_selected(bar) else 0.25
            for verdict, count in zip(STACKED, counts[:, bar], strict=True):
                height = max(float(count * scale), 3 * bool(count))  # a lone outlier must show
                area = QRectF(
                    plot.left() + bar * width + gap, bottom - height, width - 2 * gap + 1, height
                )
                painter.fillRect(area, parts.faded(parts.STATE_COLOURS[verdict], alpha))
                bottom -= height

    def _draw_limits(self, painter: QPainter) -> None:
        plot, shown = self._plot, self.shown
        for side, limit in zip((-1, 1), shown.limits, strict=True):
            if limit is None:
                continue
            # A bar of whole numbers that meets the limit lies inside it.
            at = (
                side * (math.floor(side * limit) + 0.5)
                if shown.is_whole and math.isfinite(limit)
                else limit
            )
            x = min(max(self.x_of(at), plot.left()), plot.right())
            outer = plot.left() if side < 0 else plot.right()
            beyond = QRectF(QPointF(x, plot.top() - 4), QPointF(outer, plot.bottom())).normalized()
            painter.fillRect(beyond, parts.faded("error", 0.08))
            painter.setPen(QPen(theme.colour("error"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, beyond.top(), x, beyond.bottom()))
            text = f"{'min' if side < 0 else 'max'} {limit:g}"
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            left = min(max(round(x) - width * (side < 0), 2), self.width() - width - 2)
            parts.draw_text(painter, QRect(left, 1, width, 15), text, "error", parts.CENTRE)

    def _draw_axis(self, painter: QPainter) -> None:
        plot, shown = self._plot, self.shown
        painter.setPen(theme.colour("border"))
        painter.drawLine(QLineF(plot.bottomLeft(), plot.bottomRight()))
        labels = [(place + 0.5, name) for place, name in enumerate(shown.categories)]
        labels = labels or [(tick, f"{tick:.8g}") for tick in _ticks(shown, plot.width() / 80)]
        room = round(plot.width() / max(len(labels), 1))
        for value, text in labels:
            area = QRect(round(self.x_of(value) - room / 2), round(plot.bottom()) + 6, room, 15)
            parts.draw_text(painter, area, text, "muted", parts.CENTRE)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("text"))
        size = 5 if len(self.own_values) == 1 else 2
        for x in {
            round(self.x_of(v)) for v in self.own_values if shown.edges[0] <= v <= shown.edges[-1]
        }:
            tip = QPointF(x, plot.bottom() + 1)
            painter.drawPolygon(QPolygonF([tip, tip + QPointF(size, 6), tip + QPointF(-size, 6)]))


def _ticks(shown: Distribution, most: float) -> list[float]:
    low, high = float(shown.edges[0]), float(shown.edges[-1])
    least = max((high - low) / max(most, 2), shown.is_whole)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [step * place for place in range(math.ceil(low / step), math.floor(high / step) + 1)]


def selection_text(selection: Selection) -> str:
    if selection.category is not None:
        return selection.category
    ends = dict.fromkeys(map(wording.cell_text, (selection.low, selection.high)))
    return " to ".join(ends)
