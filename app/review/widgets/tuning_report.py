"""What a search found: each value with its margin, and how the searched and held-out samples do."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QScrollArea, QWidget

from pixloom.app.review import wording
from pixloom.app.review.messages import Tuned
from pixloom.app.review.widgets import parts
from pixloom.app.widgets.controls import Caption, plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.app.wording import counted
from pixloom.runtime.review.search import Span, Tally
from pixloom.runtime.review.tunables import Tunable

_TALLIES_HEIGHT, _NUMBER_HEIGHT, _MOST_LISTED = 104, 68, 200


class _Figures(QWidget):
    found: Tuned | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.found is None:
            return
        tuning, half = self.found.tuning, (self.width() - 24) // 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_tally(painter, QRect(8, 8, half, 88), "Searched", tuning.searched)
            self._draw_tally(painter, QRect(16 + half, 8, half, 88), "Held out", tuning.held_out)
            for place, each in enumerate(self.found.tunables):
                top = _TALLIES_HEIGHT + 6 + place * _NUMBER_HEIGHT
                span = tuning.spans[place] if tuning.spans else None
                line = QRect(18, top, self.width() - 36, 20)
                self._draw_number(painter, line, each, tuning.numbers[place], span)

    def _draw_tally(self, painter: QPainter, area: QRect, title: str, tally: Tally) -> None:
        painter.setPen(theme.colour("border"))
        painter.setBrush(theme.colour("base"))
        painter.drawRoundedRect(area, 6, 6)
        line = QRect(area.left() + 10, area.top() + 6, area.width() - 20, 18)
        painter.setFont(self.font())
        parts.draw_text(painter, line, f"{title}, {counted(tally.samples, 'sample')}", "muted")
        if not tally.samples:
            parts.draw_text(
                painter, line.translated(0, 28), "Nothing tests these values", "warning"
            )
            return
        before = f"expectations met, {tally.met_before:,} before"
        parts.draw_text(painter, line.translated(0, 58), before, "muted")
        shares = [("met", tally.met), ("unexpected", tally.expectations - tally.met)]
        bar = QRectF(line.left(), line.top() + 50, line.width(), 5)
        parts.draw_shares(painter, bar, shares, tally.expectations)
        painter.setFont(parts.resized(self.font(), 1.8, is_bold=True))
        is_worse = tally.met < tally.met_before
        colour = "error" if is_worse else "success" if not tally.broken else "text"
        figure = f"{tally.met:,} of {tally.expectations:,}"
        parts.draw_text(painter, line.adjusted(0, 18, 0, 28), figure, colour)

    def _draw_number(
        self, painter: QPainter, line: QRect, each: Tunable, number: float, span: Span | None
    ) -> None:
        """Its range as a track, with the span that is as good, a ring for before and a dot."""

        def x_of(value: float) -> float:
            return line.left() + line.width() * each.place_of(min(max(value, each.low), each.high))

        painter.setFont(parts.resized(self.font(), 1, is_bold=True))
        change = (
            f"{each.present:g}  →  {number:g}" if number != each.present else f"stays {number:g}"
        )
        parts.draw_text(painter, line, change, "text", parts.RIGHT)
        room = line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(change) - 10, 0)
        painter.setFont(self.font())
        parts.draw_text(painter, room, each.name, "text")
        y, below = line.bottom() + 11, line.translated(0, 37)
        painter.fillRect(QRectF(line.left(), y - 2, line.width(), 4), theme.colour("border"))
        painter.setFont(parts.resized(self.font(), 0.9))
        parts.draw_text(painter, below, wording.number_text(each.low), "muted")
        parts.draw_text(painter, below, wording.number_text(each.high), "muted", parts.RIGHT)
        if span:
            good = QRectF(x_of(span[0]), y - 4, max(x_of(span[1]) - x_of(span[0]), 2), 8)
            painter.fillRect(good, parts.faded("success", 0.6))
            is_free = span == (each.low, each.high)
            text = (
                "no mark depends on it" if is_free else f"as good from {span[0]:g} to {span[1]:g}"
            )
            parts.draw_text(painter, below, text, "muted", parts.CENTRE)
        painter.setPen(QPen(theme.colour("muted"), 2))
        painter.setBrush(theme.colour("window"))
        painter.drawEllipse(QPointF(x_of(each.present), y), 4, 4)
        painter.setPen(QPen(theme.colour("window"), 2))
        painter.setBrush(theme.colour("accent"))
        painter.drawEllipse(QPointF(x_of(number), y), 7, 7)


class TuningReport(QWidget):
    sample_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._figures, scroll = _Figures(), QScrollArea(widgetResizable=True)
        self.remarks = [Caption(muted=True), Caption(muted=True)]
        self.broken = QListWidget(maximumHeight=130, objectName="values")
        self.broken.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.broken.itemClicked.connect(
            lambda item: self.sample_chosen.emit(item.data(Qt.ItemDataRole.UserRole))
        )
        scroll.setWidget(self._figures)
        remarks = (parts.row_of(each, margins=(10, 4, 8, 0)) for each in self.remarks)
        parts.column_in(self, scroll, self.broken, *remarks, stretched=scroll)

    def display(self, found: Tuned) -> None:
        tuning, changes = found.tuning, found.changes
        self._figures.found = found
        self._figures.setMinimumHeight(_TALLIES_HEIGHT + _NUMBER_HEIGHT * len(found.tunables))
        self._figures.update()
        ending = "" if tuning.spans else ". It was stopped, and these are the best so far"
        trials = counted(tuning.trials, "trial")
        self.remarks[0].setText(f"{trials} in {tuning.seconds:.1f} s{ending}")
        files = "" if isinstance(changes, str) else ", ".join(path.name for path in changes)
        self.remarks[1].setText(f"The values go into {files}" if files else str(changes))
        self.broken.clear()
        for note, tally in ((" (held out)", tuning.held_out), ("", tuning.searched)):
            for outcome in tally.broken[:_MOST_LISTED]:
                text = f"{outcome.sample}{note}: {outcome.reasons[0]}"
                item = QListWidgetItem(theme.icon("alert-circle", "warning"), text, self.broken)
                item.setData(Qt.ItemDataRole.UserRole, outcome.sample)
                item.setToolTip(plain_tip("\n".join(outcome.reasons)))
        self.broken.setVisible(bool(self.broken.count()))
