"""The yield and the state of the check, whose counts are also the filters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QToolButton, QWidget

from pixloom.app.review import wording
from pixloom.app.review.widgets import parts
from pixloom.app.widgets.theme import theme

_FIGURE_WIDTH = 104
_VERDICTS = ("pass", "fail", "error")
_TIPS = {
    "pass": "The samples that pass",
    "fail": "The samples that fail",
    "error": "The samples that couldn't be read or run",
    "changed": "The last edit changed their verdict, and neither fixed nor broke them",
    "unexpected": "The samples that don't give what they are marked with",
    "unmarked": "The samples of which nothing is expected",
    "fixed": "The last edit made them give what is expected",
    "broke": "They gave what is expected until the last edit",
}


class _Line(QWidget):
    """A large figure, and beside it a bar above a row of buttons."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.figure = self.caption = ""
        self.hint = ""
        """Takes the place of the buttons while there is nothing to count."""
        self._parts: Sequence[tuple[str, int]] = ()
        self._whole = 0
        row = parts.row_of(*buttons, None, margins=(_FIGURE_WIDTH, 17, 8, 2))
        row.setSpacing(2)
        self.setLayout(row)
        self.setFixedHeight(46)

    def display(
        self, figure: str, caption: str, shares: Sequence[tuple[str, int]], whole: int
    ) -> None:
        self.figure, self.caption, self._parts, self._whole = figure, caption, shares, whole
        self.setAccessibleName(f"{figure} {caption}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            bar = QRectF(_FIGURE_WIDTH + 4, 8, self.width() - _FIGURE_WIDTH - 14, 6)
            parts.draw_shares(painter, bar, self._parts, self._whole)
            room = QRect(round(bar.left()), 17, round(bar.width()), 27)
            parts.draw_text(painter, room, self.hint, "muted")
            parts.draw_text(painter, QRect(10, 27, _FIGURE_WIDTH - 10, 16), self.caption, "muted")
            painter.setFont(
                parts.resized(self.font(), min(1.8, 12 / len(self.figure or " ")), True)
            )
            parts.draw_text(painter, QRect(10, 2, _FIGURE_WIDTH - 8, 26), self.figure, "text")


class Summary(QWidget):
    state_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.state = ""
        self.chips = {
            state: QToolButton(checkable=True, toolTip=tip) for state, tip in _TIPS.items()
        }
        chips = list(self.chips.values())
        self.yield_line, self.check_line = _Line(*chips[:4]), _Line(*chips[4:])
        for state, chip in self.chips.items():
            chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            chip.setMinimumWidth(24)
            chip.clicked.connect(partial(self._toggle, state))
        parts.column_in(self, self.yield_line, self.check_line)
        theme.changed.connect(self._draw_icons)
        self._draw_icons()
        self.display(Counter(), 0)

    def choose(self, state: str) -> None:
        self.state = state
        for name, chip in self.chips.items():
            chip.setChecked(name == state)
        self.state_chosen.emit()

    def display(self, counts: Counter[str], total: int) -> None:
        is_judged, marked = (
            counts["pass"] + counts["fail"] > 0,
            counts["met"] + counts["unexpected"],
        )
        verdicts = [(state, counts[state]) for state in _VERDICTS]
        if is_judged:
            figure = wording.share(counts["pass"], total)
            self.yield_line.display(figure, f"yield of {total:,}", verdicts, total)
        else:
            ran = [("", total - counts["error"]), verdicts[-1]]
            self.yield_line.display(f"{total:,}", "sample" + "s" * (total != 1), ran, total)
        self.yield_line.setVisible(is_judged or bool(counts["error"]) or self.state in _VERDICTS)
        checks = [(state, counts[state]) for state in ("met", "unexpected")]
        figure = f"{counts['met']:,}/{marked:,}" if marked else "0"
        self.check_line.display(figure, "as expected" if marked else "marked", checks, total)
        is_bare = not marked and self.state not in ("unexpected", "unmarked", "fixed", "broke")
        self.check_line.hint = "Mark samples to see what an edit fixes and breaks" * is_bare
        always = {"pass": is_judged, "fail": is_judged, "unexpected": bool(marked)}
        for state, chip in self.chips.items():
            chip.setText(f"{counts[state]:,} {state}")
            has_some = counts[state] and (marked or state != "unmarked")
            chip.setVisible(bool(has_some or always.get(state) or state == self.state))

    def _toggle(self, state: str) -> None:
        self.choose("" if state == self.state else state)

    def _draw_icons(self) -> None:
        for state, chip in self.chips.items():
            chip.setIcon(theme.icon("circle-medium", parts.STATE_COLOURS[state]))
