"""The second page: one number's values side by side. A click on a card takes its value."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QCompleter,
    QLabel,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from pixloom.app.review import wording
from pixloom.app.review.messages import Sweep, SweepStep
from pixloom.app.review.widgets import parts
from pixloom.app.widgets.controls import Caption, plain_tip, tool_button
from pixloom.app.widgets.theme import theme
from pixloom.app.wording import counted
from pixloom.runtime.limits import MAX_SWEPT_VALUES
from pixloom.runtime.review.sweep import usual_range
from pixloom.runtime.review.tunables import Tunable

_GAP, _LINE, _LEAST_WIDTH, _MOST_VALUES = 8, 17, 136, 3
_HELP = (
    "Choose a parameter to see its values side by side: what the current sample gives with each, "
    "and how all samples do. A click on a value takes it."
)


class Card(QAbstractButton):
    """One value: what the shown sample gives with it, and how all samples do."""

    def __init__(self, page: SweepPage, number: float) -> None:
        super().__init__(page.board)
        self.number, self._page = number, page
        self.step: SweepStep | None = None
        self.is_present = self.is_best = False
        self.setText(wording.number_text(number))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_pointed_at = self.underMouse() or self.hasFocus()
            edge = "accent" if self.is_present else "muted" if is_pointed_at else "border"
            painter.setPen(QPen(theme.colour(edge), 2 if self.is_present else 1))
            painter.setBrush(theme.colour("base"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)
            title = QRect(9, 4, self.width() - 18, 22)
            painter.setFont(parts.resized(self.font(), 1.15, is_bold=True))
            parts.draw_text(painter, title, self.text(), "text")
            painter.setFont(parts.resized(self.font(), 0.92))
            tags = ["now"] * self.is_present + ["★ best"] * self.is_best
            colour = "success" if self.is_best else "accent"
            parts.draw_text(painter, title, "  ".join(tags), colour, parts.RIGHT)
            self._draw_results(painter)

    def _draw_results(self, painter: QPainter) -> None:
        page, row = self._page, self.step.row if self.step else None
        picture = QRect(3, 28, self.width() - 6, self.height() - page.text_height)
        parts.draw_thumbnail(painter, picture, row.thumbnail if row else b"")
        line = QRect(9, picture.bottom() + 4, self.width() - 18, _LINE)
        if row and row.failure:
            painter.setPen(theme.colour("warning"))
            flags = Qt.TextFlag.TextWordWrap | parts.CENTRE
            painter.drawText(picture.adjusted(6, 2, -6, -2), flags, row.failure)
        elif row and row.verdict:
            badge = QRect(picture.right() - 53, picture.bottom() - 23, 50, 20)
            painter.fillRect(badge, theme.colour("base"))
            parts.draw_verdict(painter, badge, row.verdict)
        for key, title in zip(page.keys, wording.titles_of(page.keys), strict=True):
            cell = row.values.get(key) if row else None
            colour = "error" if row and wording.is_outside(row, key) else "text"
            parts.draw_text(painter, line.adjusted(0, 0, -40, 0), title, "muted")
            parts.draw_text(painter, line, wording.cell_text(cell), colour, parts.RIGHT)
            line.translate(0, _LINE)
        if counts := self.step and self.step.counts:
            if counts.marked:
                text = f"{counts.met:,}/{counts.marked:,} as expected"
                shares = [("met", counts.met), ("unexpected", counts.marked - counts.met)]
            else:
                text = (
                    f"{wording.share(counts.passed, counts.samples)} yield"
                    if counts.passed + counts.failed
                    else ""
                )
                shares = [
                    ("pass", counts.passed),
                    ("fail", counts.failed),
                    ("error", counts.errors),
                ]
            if text:
                bar = QRectF(line.left(), line.top() + 3, line.width(), 5)
                parts.draw_shares(painter, bar, shares, counts.marked or counts.samples)
                parts.draw_text(painter, line.translated(0, 9), text, "text")


class SweepPage(QWidget):
    changed = Signal()
    """Another sweep is wanted."""
    taken = Signal(str, object)
    """A number's name, and the changes that set it or the reason why none can."""

    def __init__(self) -> None:
        super().__init__()
        self.number = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.low, self.high = QLineEdit(maxLength=30), QLineEdit(maxLength=30)
        self.steps = QSpinBox(minimum=2, maximum=MAX_SWEPT_VALUES, value=9, suffix=" values")
        self.back = tool_button("chevron-left", "Previous sample")
        self.forward = tool_button("chevron-right", "Next sample")
        self.sample, self.hint = Caption(), Caption(muted=True)
        self.board, self._scroll = QWidget(), QScrollArea()
        self.remark = QLabel(_HELP, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=12)
        self.cards: list[Card] = []
        self.keys: Sequence[str] = ()
        """The values that the cards show."""
        self._offered_keys: Sequence[str] = ()
        self._tunables: dict[str, Tunable] = {}
        self._name = self._range = ""
        self._has_counts = False
        self._lay_out()
        self.number.activated.connect(lambda: self.choose(self.number.currentText()))
        self.steps.valueChanged.connect(self.changed)
        for end in (self.low, self.high):
            end.editingFinished.connect(self._take_range)

    @property
    def text_height(self) -> int:
        """What a card needs besides its picture."""
        return 37 + _LINE * len(self.keys) + (_LINE + 9) * self._has_counts

    def task(self, shown: str, samples: Sequence[str]) -> Sweep | None:
        self.sample.setText(shown)
        if not self._name:
            return None
        return Sweep(f"{self._name}={self._range}", self.steps.value(), shown, samples)

    def offer(self, tunables: Sequence[Tunable]) -> None:
        """The numbers of the program as it is now."""
        names = [*self._tunables]
        self._tunables = {each.name: each for each in tunables}
        if names != [*self._tunables]:
            with QSignalBlocker(self.number):
                self.number.clear()
                self.number.addItems([*self._tunables])
                self.number.setCurrentIndex(self.number.findText(self._name))
            if self._name not in self._tunables:
                self.choose("")
        self._mark_cards()

    def choose(self, name: str) -> None:
        tunable = self._tunables.get(name)
        self._name = name if tunable else ""
        self.number.setCurrentIndex(self.number.findText(self._name))
        ends = [wording.number_text(end) for end in usual_range(tunable)] if tunable else ["", ""]
        for field, text in zip((self.low, self.high), ends, strict=True):
            field.setText(text)
        self._set_cards([])
        self._take_range()

    def display(self, step: SweepStep) -> None:
        """A card keeps its counts until new ones come, so that nothing flickers after an edit."""
        if [card.number for card in self.cards] != step.numbers:
            self._set_cards(step.numbers)
        card = self.cards[step.place]
        card.step = step._replace(counts=step.counts or (card.step and card.step.counts))
        if counts := step.counts:
            self._has_counts = bool(counts.marked or counts.passed or counts.failed)
            self.hint.setText(
                f"The bars count {counted(counts.samples, 'sample')}" * self._has_counts
            )
        reasons = wording.reasons(step.row) if step.row else []
        card.setToolTip(plain_tip("\n".join([f"Set {self._name} to {card.text()}", *reasons])))
        self._mark_cards()

    def refuse(self, reason: str) -> None:
        self._set_cards([])
        self._say(reason)

    def set_keys(self, keys: Sequence[str]) -> None:
        self._offered_keys = keys

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_cards()

    def _lay_out(self) -> None:
        line = self.number.lineEdit()
        assert line is not None
        line.setPlaceholderText("Choose a parameter")
        completer = self.number.completer()
        assert completer is not None
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.number.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.number.setMaxVisibleItems(24)
        self.steps.setKeyboardTracking(False)
        for field, name in ((self.low, "From"), (self.high, "To")):
            field.setFixedWidth(62)
            field.setAccessibleName(name)
        controls = parts.row_of(
            self.number, self.low, QLabel("to"), self.high, self.steps, margins=(8, 8, 8, 2)
        )
        controls.setStretchFactor(self.number, 1)
        shown = parts.row_of(self.back, self.forward, self.sample, self.hint, margins=(4, 2, 10, 0))
        for caption in (self.sample, self.hint):
            shown.setStretchFactor(caption, 1)
        self.hint.setAlignment(parts.RIGHT)
        self._scroll.setWidget(self.board)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parts.column_in(self, controls, shown, self.remark, self._scroll, stretched=self._scroll)

    def _say(self, text: str) -> None:
        self.remark.setText(text)
        self.remark.setVisible(bool(text))

    def _take_range(self) -> None:
        self._range = f"{self.low.text()}:{self.high.text()}"
        self.changed.emit()

    def _set_cards(self, numbers: Sequence[float]) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [Card(self, number) for number in numbers]
        self.hint.setText("")
        self._say("" if self._name else _HELP)
        for card in self.cards:
            card.clicked.connect(lambda _=False, card=card: self._take(card))
            card.show()

    def _mark_cards(self) -> None:
        rows = [card.step.row for card in self.cards if card.step and card.step.row]
        varying = [k for k in self._offered_keys if len({row.values.get(k) for row in rows}) > 1]
        self.keys = varying[:_MOST_VALUES] or self._offered_keys[:1]
        met = [c.step.counts.met if c.step and c.step.counts else None for c in self.cards]
        known = [count for count in met if count is not None]
        best = max(known) if len(known) == len(met) and len(set(known)) > 1 else -1
        for card, count in zip(self.cards, met, strict=True):
            card.is_present = card.number == self._tunables[self._name].present
            card.is_best = count == best
            card.update()
        self._place_cards()

    def _place_cards(self) -> None:
        """In the number of columns that gives the largest pictures without scrolling."""
        count, room = max(len(self.cards), 1), self._scroll.size()
        width = room.width() - _GAP - 6

        def picture_height(columns: int) -> int:
            fitting = (room.height() - _GAP) // math.ceil(count / columns) - _GAP - self.text_height
            return min(fitting, (width // columns - _GAP) * 3 // 4)

        columns = max(range(max(width // _LEAST_WIDTH, 1), 0, -1), key=picture_height)
        pitch = width // columns, max(picture_height(columns), 64) + self.text_height + _GAP
        for place, card in enumerate(self.cards):
            left, top = _GAP + place % columns * pitch[0], _GAP + place // columns * pitch[1]
            card.setGeometry(left, top, pitch[0] - _GAP, pitch[1] - _GAP)
        self.board.resize(room.width(), math.ceil(len(self.cards) / columns) * pitch[1] + _GAP)

    def _take(self, card: Card) -> None:
        if card.step:
            self.taken.emit(self._name, card.step.changes)
