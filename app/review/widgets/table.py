"""The table of samples: a thumbnail, a verdict and values for each. It draws only those in view."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QTableView

from pixloom.app.review import wording
from pixloom.app.review.sample_list import NAME, Sample
from pixloom.app.review.widgets import parts
from pixloom.app.widgets.controls import plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.runtime.review.expectations import VERDICT
from pixloom.runtime.review.results import Limits

Index = QModelIndex | QPersistentModelIndex

_ROW_HEIGHT, _THUMBNAIL_WIDTH = 56, 72
_LEAST_NAME_WIDTH, _VERDICT_WIDTH = 200, 66
_MEASURED_ROWS = 200
"""A column's width and its decimals come from so many samples."""
_Role, _Flag = Qt.ItemDataRole, QItemSelectionModel.SelectionFlag


class SampleModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.samples: Sequence[Sample] = []
        self.keys: Sequence[str] = [NAME]
        self.titles: Sequence[str] = ["sample"]
        self.limits: Mapping[str, Limits] = {}
        self.decimals: dict[str, int | None] = {}
        self.current_version: int | None = None
        """If it is set, the samples of other versions are dimmed."""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.samples)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.keys)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.keys):
            return None
        key = self.keys[section]
        if role == _Role.ToolTipRole and key not in (NAME, VERDICT):
            limits = f"\n{wording.limits_text(self.limits[key])}" if key in self.limits else ""
            return plain_tip(key + limits if "." in key else f"The count of {key}")
        if role == _Role.TextAlignmentRole:
            return parts.LEFT if key == NAME else parts.CENTRE if key == VERDICT else parts.RIGHT
        return self.titles[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        row, key = self.samples[index.row()].row, self.keys[index.column()]
        if role == _Role.DisplayRole:
            text = wording.cell_text(row.values.get(key), self.decimals.get(key))
            return {NAME: row.name, VERDICT: row.verdict}.get(key, text)
        if key in (NAME, VERDICT):
            return plain_tip("\n".join([row.name, *wording.reasons(row)]))
        return plain_tip(f"{key} {row.misses.get(key) or f'is {row.values.get(key)}'}")


class _Cells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        model = option.widget.rows
        sample, key, area = model.samples[index.row()], model.keys[index.column()], option.rect
        row = sample.row
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, theme.colour("selection"))
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, theme.colour("window"))
        if model.current_version not in (None, sample.version):
            painter.setOpacity(0.4)
        if key == NAME:
            _draw_sample(painter, area, sample)
        elif key == VERDICT:
            parts.draw_verdict(painter, area, row.verdict)
        else:
            cell = row.values.get(key)
            if key in row.misses:
                painter.fillRect(area.adjusted(3, 15, -3, -15), parts.faded("warning", 0.25))
            is_outside = wording.is_outside(row, key)
            colour = "error" if is_outside else "muted" if cell is None else "text"
            painter.setFont(parts.resized(painter.font(), 1, is_outside))
            text = wording.cell_text(cell, model.decimals.get(key))
            parts.draw_text(painter, area.adjusted(4, 0, -8, 0), text, colour, parts.RIGHT)
        painter.restore()


def _remark(sample: Sample) -> tuple[str, str]:
    """The line under a sample's name, and the state whose colour it has."""
    row, (_, check, change) = sample.row, sample.states
    if row.failure:
        return row.failure, "error"
    if check == "unexpected":
        miss = wording.first_miss(row)
        return (f"Broke: {miss}", change) if change == "broke" else (miss, check)
    if change == "fixed":
        return "Fixed", change
    if change:
        return f"was {sample.before.verdict or 'not judged'}", change
    return "✓ as expected" * (check == "met"), "unmarked"


def _draw_sample(painter: QPainter, area: QRect, sample: Sample) -> None:
    picture = QRect(area.left() + 8, area.top() + 3, _THUMBNAIL_WIDTH, area.height() - 7)
    parts.draw_thumbnail(painter, picture, sample.row.thumbnail)
    (remark, state), line = _remark(sample), painter.fontMetrics().height() + 2
    if state != "unmarked":
        colour = theme.colour(parts.STATE_COLOURS[state])
        painter.fillRect(area.left(), picture.top(), 3, picture.height(), colour)
    left = picture.right() + 9
    top = area.center().y() - (line if remark else line // 2)
    text = QRect(left, top, area.right() - left - 2, line)
    name = painter.fontMetrics().elidedText(
        sample.row.name, Qt.TextElideMode.ElideMiddle, text.width()
    )
    parts.draw_text(painter, text, name, "text")
    parts.draw_text(painter, text.translated(0, line), remark, parts.STATE_COLOURS[state])


class SampleTable(QTableView):
    opened = Signal()
    """The user has gone to a sample, with the mouse or the keys."""
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.empty_text, self._is_arranging = SampleModel(), "", False
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self))
        self.setAccessibleName("Samples")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.verticalScrollBar().setSingleStep(_ROW_HEIGHT // 2)
        header = self.horizontalHeader()
        # Its own model of the selection would visit every row of a long one at each paint.
        header.setSelectionModel(QItemSelectionModel(self.rows, self))
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.selectionModel().currentRowChanged.connect(self._open)
        self.selectionModel().selectionChanged.connect(self._report_selection)
        self.clicked.connect(self._open)

    @property
    def current(self) -> Sample | None:
        index = self.currentIndex()
        return self.rows.samples[index.row()] if index.isValid() else None

    @property
    def selected(self) -> list[Sample]:
        spans = self.selectionModel().selection()
        samples = self.rows.samples
        ranges = (spans.at(place) for place in range(spans.count()))
        return list(dict.fromkeys(s for r in ranges for s in samples[r.top() : r.bottom() + 1]))

    @property
    def in_view(self) -> Sequence[Sample]:
        first = max(self.rowAt(0), 0)
        return self.rows.samples[first : first + self.height() // _ROW_HEIGHT + 2]

    @property
    def order(self) -> tuple[str, bool]:
        """The key that it is sorted by, and whether it descends."""
        header, keys = self.horizontalHeader(), self.rows.keys
        place = header.sortIndicatorSection()
        is_descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        return keys[place] if 0 <= place < len(keys) else NAME, is_descending

    def set_columns(self, keys: Sequence[str], measured: Sequence[Sample]) -> None:
        """The order stays with its column, as long as that does."""
        rows, header, (sorted_by, _) = self.rows, self.horizontalHeader(), self.order
        measured = measured[:: len(measured) // _MEASURED_ROWS + 1]
        cells = {key: [sample.row.values.get(key) for sample in measured] for key in keys}
        rows.decimals = {key: wording.decimals_for(each) for key, each in cells.items()}
        if keys == rows.keys:
            return
        titles = {NAME: "sample", VERDICT: "verdict"}
        named = zip(keys, wording.titles_of(keys), strict=True)
        self._reset(rows.samples, keys, [titles.get(key, title) for key, title in named])
        header.blockSignals(True)
        header.setSortIndicator(
            keys.index(sorted_by) if sorted_by in keys else 0, header.sortIndicatorOrder()
        )
        header.blockSignals(False)
        width = self.fontMetrics().horizontalAdvance
        for place, key in enumerate(keys[1:], 1):
            widest = max((width(wording.cell_text(c)) for c in cells[key]), default=0)
            fitting = max(width(rows.titles[place]) + 22, min(widest + 20, 220), _VERDICT_WIDTH)
            self.setColumnWidth(place, fitting)
        self._fit_names()

    def display(self, samples: Sequence[Sample]) -> None:
        """The selection and the scrolling stay as they are."""
        if samples != self.rows.samples:
            self._reset(samples, self.rows.keys, self.rows.titles)
        self.viewport().update()

    def go_to(self, sample: Sample | None, is_opened: bool = True) -> None:
        if sample in self.rows.samples and sample is not self.current:
            self._is_arranging = not is_opened
            index = self.rows.index(self.rows.samples.index(sample), 0)
            self.selectionModel().setCurrentIndex(index, _Flag.ClearAndSelect | _Flag.Rows)
            self.scrollTo(index)
            self._is_arranging = False
            self.selection_changed.emit()

    def step(self, rows: int) -> None:
        place = self.currentIndex().row() + rows
        if 0 <= place < len(self.rows.samples):
            self.go_to(self.rows.samples[place])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_names()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.samples:
            with QPainter(self.viewport()) as painter:
                parts.draw_text(
                    painter, self.viewport().rect(), self.empty_text, "muted", parts.CENTRE
                )

    def _fit_names(self) -> None:
        others = sum(map(self.columnWidth, range(1, len(self.rows.keys))))
        self.setColumnWidth(0, max(self.viewport().width() - others, _LEAST_NAME_WIDTH))

    def _reset(self, samples: Sequence[Sample], keys: Sequence[str], titles: Sequence[str]) -> None:
        rows, current, selected = self.rows, self.current, set(self.selected)
        bars = self.verticalScrollBar(), self.horizontalScrollBar()
        scrolled, widths = [bar.value() for bar in bars], [*map(self.columnWidth, range(len(keys)))]
        self._is_arranging = True
        rows.beginResetModel()
        rows.samples, rows.keys, rows.titles = samples, keys, titles
        rows.endResetModel()
        selection, top = QItemSelection(), 0
        for is_selected, run in itertools.groupby(
            samples if selected else (), selected.__contains__
        ):
            bottom = top + len(list(run))
            if is_selected:
                selection.select(rows.index(top, 0), rows.index(bottom - 1, len(keys) - 1))
            top = bottom
        self.selectionModel().select(selection, _Flag.Select)
        if current and current in samples:
            index = rows.index(samples.index(current), 0)
            self.selectionModel().setCurrentIndex(index, _Flag.NoUpdate)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)
        self.updateGeometries()
        for bar, value in zip(bars, scrolled, strict=True):
            bar.setValue(value)
        self._is_arranging = False

    def _open(self, index: Index) -> None:
        if index.isValid() and not self._is_arranging:
            self.opened.emit()

    def _report_selection(self) -> None:
        if not self._is_arranging:
            self.selection_changed.emit()
