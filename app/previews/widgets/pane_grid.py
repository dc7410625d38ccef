"""Places the stage, the list of values and a grid of panes."""

from __future__ import annotations

import statistics
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from pixloom.app.previews.models import grid
from pixloom.app.previews.widgets.pane import PreviewPane
from pixloom.app.previews.widgets.value_list import ValueList

_USUAL_ASPECT = 4 / 3


def aspect_of(pane: PreviewPane) -> float | None:
    """Its image's width over its height."""
    layer = pane.view.layer
    return layer.image.shape[1] / layer.image.shape[0] if layer else None


class _Sheet(QScrollArea):
    """A grid of panes. It scrolls if they don't fit."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.panes: Sequence[PreviewPane] = ()
        self._page = QWidget()
        self.setWidget(self._page)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def take(self, panes: Sequence[PreviewPane]) -> None:
        self.panes = panes
        for pane in panes:
            if pane.parent() is not self._page:
                pane.setParent(self._page)
            pane.show()

    def fill(self, width: int, height: int) -> None:
        aspect = statistics.median(aspect_of(pane) or _USUAL_ASPECT for pane in self.panes)
        cells = grid.cells(width, height, len(self.panes), aspect)
        if cells[-1].top + cells[-1].height > height:
            width -= self.verticalScrollBar().sizeHint().width()
            cells = grid.cells(width, height, len(self.panes), aspect)
        self._page.resize(width, cells[-1].top + cells[-1].height)
        for pane, cell in zip(self.panes, cells, strict=True):
            pane.setGeometry(*cell)


class PaneGrid(QWidget):
    def __init__(self, stage: PreviewPane, values: ValueList) -> None:
        super().__init__()
        self._stage, self._values = stage, values
        self._has_stage = self._has_values = False
        self._results, self._others = _Sheet(self), _Sheet(self)
        for part in (stage, values):
            part.setParent(self)

    def arrange(
        self,
        results: Sequence[PreviewPane],
        others: Sequence[PreviewPane],
        has_stage: bool,
        has_values: bool,
    ) -> None:
        """`results` are the selected block's, which get more room than the other panes."""
        self._results.take(results)
        self._others.take(others)
        self._has_stage, self._has_values = has_stage, has_values
        self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        rooms = grid.rooms(
            grid.Area(0, 0, self.width(), self.height()),
            (aspect_of(self._stage) or _USUAL_ASPECT) if self._has_stage else None,
            bool(self._results.panes),
            self._values.wanted_height * self._has_values,
            bool(self._others.panes),
        )
        parts = self._stage, self._results, self._values, self._others
        for part, room in zip(parts, rooms, strict=True):
            part.setVisible(room is not None)
            if room:
                part.setGeometry(*room)
            if room and isinstance(part, _Sheet):
                part.fill(room.width, room.height)
