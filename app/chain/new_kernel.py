"""The New kernel dialog: a name, and a row for each port."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from pixloom.app.chain.kernel_source import ELEMENTS, NewPort, kernel_code
from pixloom.app.widgets.controls import tool_button
from pixloom.app.widgets.dialogs import NameDialog

E0_HELP = "The e0 size is the number of elements in one pixel: 1 for grey, and 3 for RGB."
EK_HELP = (
    "The ek size is the block of pixels that one step of the kernel takes or gives. It is mostly "
    "1×1. An output of 2×2 doubles the image, and an input of 2×2 halves it."
)
DEPENDENCY_HELP = "The spatial dependency is how many neighbours the kernel reads on each side."
_HEADINGS = (
    ("", 1, ""),
    ("Port", 1, ""),
    ("Element type", 1, ""),
    ("Channels\n(e0 size)", 1, E0_HELP),
    ("Step (ek size)\nwidth, height", 2, EK_HELP),
    ("Spatial dependency\nleft, right, top, bottom", 4, DEPENDENCY_HELP),
)


def _spin(low: int, high: int) -> QSpinBox:
    spin = QSpinBox()
    spin.setRange(low, high)
    return spin


class PortRow:
    def __init__(self, name: str, is_input: bool) -> None:
        self.is_input, self.name, self.element = is_input, QLineEdit(name), QComboBox()
        self.element.addItems(ELEMENTS)
        self.channels = _spin(0, 4)
        self.channels.setSpecialValueText("any")
        self.step = (_spin(1, 8), _spin(1, 8))
        self.reach = tuple(_spin(0, 7) for _ in range(4 if is_input else 0))
        self.cells: list[QWidget] = [QLabel("Input" if is_input else "Output")]
        self.cells += [self.name, self.element, self.channels, *self.step, *self.reach]

    @property
    def port(self) -> NewPort:
        left, right, top, bottom = [spin.value() for spin in self.reach] or [0] * 4
        return NewPort(
            self.name.text().strip(),
            self.element.currentText(),
            self.channels.value(),
            (self.step[0].value(), self.step[1].value()),
            (left, right, top, bottom),
        )


class NewKernel(NameDialog):
    def __init__(self, parent: QWidget, write: Callable[[str, str], object]) -> None:
        """`write` takes the kernel's name and its code."""
        super().__init__(parent, "New kernel", "", lambda name: write(name, self._code(name)))
        self.rows: list[PortRow] = []
        self._adders: list[QWidget] = []
        self._grid, buttons, column = QGridLayout(), QHBoxLayout(), 0
        for text, span, tip in _HEADINGS:
            heading = QLabel(text)
            heading.setToolTip(tip)
            self._grid.addWidget(heading, 0, column, 1, span, Qt.AlignmentFlag.AlignBottom)
            column += span
        self._last_column = column
        self.body.addSpacing(8)
        self.body.addLayout(self._grid)
        self.body.addLayout(buttons)
        explanation = QLabel(f"{E0_HELP} {EK_HELP} {DEPENDENCY_HELP}", wordWrap=True)
        explanation.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        explanation.setMinimumWidth(600)
        self.body.addWidget(explanation)
        for text, is_input in (("Add input", True), ("Add output", False)):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(lambda _=False, side=is_input: self.add_port(side))
            buttons.addWidget(button)
            self._adders.append(button)
            self.add_port(is_input)
        buttons.addStretch()

    def add_port(self, is_input: bool) -> None:
        count = sum(row.is_input == is_input for row in self.rows)
        row = PortRow(f"{'src' if is_input else 'dst'}{count + 1 if count else ''}", is_input)
        line = self._grid.rowCount()
        for column, cell in enumerate(row.cells):
            self._grid.addWidget(cell, line, column)
        if count:
            row.cells.append(tool_button("close", "Remove this port", lambda: self._remove(row)))
            self._grid.addWidget(row.cells[-1], line, self._last_column)
        self.rows.append(row)
        self._order_tabs()

    def _order_tabs(self) -> None:
        """Qt's order is that of creation, which would put OK before the ports."""
        cells = [cell for row in self.rows for cell in row.cells[1:]]
        for before, after in itertools.pairwise([self.name, *cells, *self._adders]):
            self.setTabOrder(before, after)

    def _remove(self, row: PortRow) -> None:
        self.rows.remove(row)
        for cell in row.cells:
            cell.deleteLater()

    def _code(self, name: str) -> str:
        inputs, outputs = ([r.port for r in self.rows if r.is_input == side] for side in (1, 0))
        return kernel_code(name, inputs, outputs)
