"""Steps through the rows of each `each` that the graph lies inside."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QToolButton, QWidget

from pixloom.app.widgets.controls import plain_tip, tool_button


class RowControls(QWidget):
    row_chosen = Signal(str, int)
    """The node with `each`, and the row."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: dict[str, QSpinBox] = {}
        self.buttons: dict[str, tuple[QToolButton, QToolButton]] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(0)
        self.hide()

    def display(self, counts: Mapping[str, int], chosen: Mapping[str, int]) -> None:
        """A frame with too few rows shows its last, and the choice holds for the next frame."""
        if list(counts) != list(self.numbers):
            for part in (
                *self.numbers.values(),
                *(b for two in self.buttons.values() for b in two),
            ):
                part.hide()
                part.deleteLater()
            self.numbers, self.buttons = {}, {}
            for node in counts:
                self._add(node)
        for node, number in self.numbers.items():
            last = max(counts[node] - 1, 0)
            with QSignalBlocker(number):
                if number.suffix() != f" / {last}":
                    number.setRange(0, last)
                    number.setSuffix(f" / {last}")
                number.setSpecialValueText("" if counts[node] else "no rows")
                if number.value() != min(chosen.get(node, 0), last):
                    number.setValue(chosen.get(node, 0))
        self.setVisible(bool(counts))

    def _add(self, node: str) -> None:
        number = self.numbers[node] = QSpinBox(prefix="row ", keyboardTracking=False, wrapping=True)
        number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        number.setToolTip(plain_tip(f"The row of {node} that is shown, counted from 0"))
        number.valueChanged.connect(lambda row: self.row_chosen.emit(node, row))
        self.buttons[node] = (
            tool_button("chevron-left", "Previous row", lambda: number.stepBy(-1)),
            tool_button("chevron-right", "Next row", lambda: number.stepBy(1)),
        )
        for part in (self.buttons[node][0], number, self.buttons[node][1]):
            self._row.addWidget(part)
