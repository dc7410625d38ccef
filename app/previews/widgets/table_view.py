"""Shows a table, a vector or a number as rows that can be sorted and copied."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from pixloom.app.previews import shading
from pixloom.app.widgets.controls import copy_cells
from pixloom.app.wording import counted
from pixloom.runtime.ir.tensors import NDArray

Index = QModelIndex | QPersistentModelIndex
_GAP, _ARROW, _WIDEST = 20, 18, 480
_SAMPLED_ROWS, _FITTED_COLUMNS = 30, 100
_Role = Qt.ItemDataRole
_DISPLAY, _TOOL_TIP, _ALIGNMENT = _Role.DisplayRole, _Role.ToolTipRole, _Role.TextAlignmentRole
_ROOT = QModelIndex()
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _sort_keys(column: NDArray) -> NDArray:
    """A column of lists sorts by their lengths."""
    has_lists = len(column) and isinstance(column[0], np.ndarray)
    return np.array(list(map(len, column))) if has_lists else column


class _TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.columns: list[NDArray] = []
        self.order: NDArray = np.arange(0)
        self._sorted_by = (-1, Qt.SortOrder.AscendingOrder)

    def take(self, array: NDArray) -> None:
        self.beginResetModel()
        if array.dtype.names:
            self.names = list(array.dtype.names)
            self.columns = [array[name] for name in self.names]
        else:
            self.columns = list(array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1).T)
            self.names = [str(i) for i in range(len(self.columns))] if array.ndim > 1 else ["value"]
        column, direction = self._sorted_by
        self.order = np.arange(len(self.columns[0]))
        if 0 <= column < len(self.columns):
            self.order = np.argsort(_sort_keys(self.columns[column]), kind="stable")
            if direction == Qt.SortOrder.DescendingOrder:
                self.order = self.order[::-1]
        self._array = array
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by = (column, order)
        if self.columns:
            self.take(self._array)

    def text(self, row: int, column: int) -> str:
        value = self.columns[column][self.order[row]]
        return (
            json.dumps(value.tolist()) if isinstance(value, np.ndarray) else shading.number(value)
        )

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def brief(self, row: int, column: int) -> str:
        value = self.columns[column][self.order[row]]
        if isinstance(value, np.ndarray):
            return counted(len(value), "item")
        return f"{value:.6g}" if isinstance(value, np.floating) else shading.number(value)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.brief(index.row(), index.column())
        if role == _TOOL_TIP and self.columns[index.column()].dtype.kind == "f":
            return self.text(index.row(), index.column())
        return _RIGHT if role == _ALIGNMENT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        across = orientation == Qt.Orientation.Horizontal
        return self.names[section] if across else str(self.order[section])


class TableView(QTableView):
    rows_chosen = Signal(object)
    """The user has selected these rows, by their numbers in the table."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = _TableModel()
        self._chosen: NDArray = np.arange(0)
        self._is_following = False
        self.setModel(self.rows)
        self.rows.modelReset.connect(lambda: self.choose(self._chosen))  # sorting resets it
        self.selectionModel().selectionChanged.connect(self._report)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().sortIndicatorChanged.connect(self._make_room_for_arrow)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setDefaultAlignment(_RIGHT)
        self.setCornerButtonEnabled(False)
        self.setSortingEnabled(True)
        self.setAlternatingRowColors(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)

    @property
    def current_column(self) -> str:
        """The name of the column that was clicked or sorted last, if any was."""
        current = self.currentIndex()
        column = (
            current.column()
            if current.isValid()
            else self.horizontalHeader().sortIndicatorSection()
        )
        return self.rows.names[column] if 0 <= column < len(self.rows.names) else ""

    def display(self, array: NDArray, added: Sequence[str] = ()) -> None:
        """The columns that were `added` stand first, since they are the news."""
        names, self._chosen = self.rows.names, np.arange(0)
        widths = [self.columnWidth(column) for column in range(len(names))]
        self.rows.take(array)
        self._fit_columns(dict(enumerate(widths)) if names == self.rows.names else {})
        header, names = self.horizontalHeader(), self.rows.names
        for place, column in enumerate(
            sorted(range(len(names)), key=lambda n: names[n] not in added)
        ):
            header.moveSection(header.visualIndex(column), place)

    def _fit_columns(self, kept: Mapping[int, int]) -> None:
        """Columns only widen, so that they don't jitter. Qt's own fit is too slow for a drag."""
        rows, measure = self.rows, self.fontMetrics().horizontalAdvance
        sampled = range(0, rows.rowCount(), rows.rowCount() // _SAMPLED_ROWS + 1)
        for column, name in enumerate(rows.names[:_FITTED_COLUMNS]):
            longest = max((rows.brief(row, column) for row in sampled), key=len, default="")
            arrow = _ARROW * (column == self.horizontalHeader().sortIndicatorSection())
            width = max(measure(longest), measure(name) + arrow) + _GAP
            self.setColumnWidth(column, max(kept.get(column, 0), min(width, _WIDEST)))

    def _make_room_for_arrow(self) -> None:
        self._fit_columns({n: self.columnWidth(n) for n in range(len(self.rows.names))})

    def choose(self, rows: NDArray) -> None:
        """Select rows by their numbers in the table, and scroll to the first."""
        self._chosen, self._is_following, selection = rows, True, QItemSelection()
        is_chosen = np.r_[False, np.isin(self.rows.order, rows), False]
        for first, end in np.flatnonzero(np.diff(is_chosen)).reshape(-1, 2).tolist():
            selection.select(self.rows.index(first, 0), self.rows.index(end - 1, 0))
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)
        if not selection.isEmpty():
            top = self.rows.index(selection.first().top(), max(self.columnAt(0), 0))
            self.selectionModel().setCurrentIndex(top, flags.NoUpdate)
            self.scrollTo(top)
        self._is_following = False

    def _report(self) -> None:
        if not self._is_following:
            ranges = self.selectionModel().selection().toList()
            parts = [self.rows.order[part.top() : part.bottom() + 1] for part in ranges]
            self._chosen = np.unique(np.concatenate([np.arange(0), *parts]))
            self.rows_chosen.emit(self._chosen)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        chosen = sorted(index.row() for index in self.selectionModel().selectedRows())
        columns = range(len(self.rows.names))
        copy_cells(
            [self.rows.names, *([self.rows.text(row, c) for c in columns] for row in chosen)]
        )
