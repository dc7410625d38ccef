"""The list of the current tab's faults. A click goes to the fault."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate

from pixloom.app.widgets.theme import theme
from pixloom.runtime.errors import Diagnostic

_MOST_LISTED = 200
_SPACING = 2


class _Wrapped(QStyledItemDelegate):
    """Qt measures a wrapped text as if it had no icon, and so cuts off its last line."""

    def sizeHint(self, option: Any, index: Any) -> QSize:
        width = option.widget.viewport().width() - 2 * _SPACING
        room = QRect(0, 0, width - option.decorationSize.width() - 16, 0)
        text = option.fontMetrics.boundingRect(room, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(width, text.height() + 4)


class Problems(QListWidget):
    chosen = Signal(Diagnostic)

    def __init__(self) -> None:
        super().__init__()
        self.faults: list[Diagnostic] | None = None
        self._tab: Path | None = None
        self.setWordWrap(True)
        self.setSpacing(_SPACING)
        self.setItemDelegate(_Wrapped(self))
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        theme.changed.connect(self._fill)

    def display(self, faults: Sequence[Diagnostic] | None, tab: Path | None = None) -> None:
        """None is a tab that hasn't been validated yet. The tab's own file goes unnamed."""
        listed = None if faults is None else list(faults)
        if listed != self.faults:
            self.faults, self._tab = listed, tab
            self._fill()

    def _fill(self) -> None:
        self.clear()
        faults = self.faults or []
        for fault in faults[:_MOST_LISTED]:
            text = str(fault).replace(f"{fault.place.document.parent}/", "")
            if self._tab and fault.place.document == self._tab:
                text = text.removeprefix(f"{self._tab.name}: ")
            QListWidgetItem(theme.icon("alert-circle", "error"), text, self)
        if len(faults) > _MOST_LISTED:
            self.addItem(f"…and {len(faults) - _MOST_LISTED} more")
        if self.faults == []:
            QListWidgetItem(theme.icon("check-circle", "success"), "No faults", self)

    def _choose(self, item: QListWidgetItem) -> None:
        if self.faults and self.row(item) < len(self.faults):
            self.chosen.emit(self.faults[self.row(item)])
