"""The one list that scalars, verdicts and single rows share."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pixloom.app.previews.models.values import ValueLine, value_lines
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.widgets.controls import copy_cells, plain_tip, popup_menu
from pixloom.app.widgets.theme import theme


class ValueList(QTreeWidget):
    unpinned = Signal(str)
    save_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[ValueLine] = []
        self.pins: tuple[str, ...] = ()
        self._owners: list[str] = []
        """The picture that each line belongs to."""
        self.setObjectName("values")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setAlternatingRowColors(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        theme.changed.connect(self._restyle)

    @property
    def wanted_height(self) -> int:
        return len(self.lines) * self.sizeHintForRow(0) + 4 if self.lines else 0

    def display(self, pictures: Mapping[str, Picture | None], block: str = "") -> None:
        """Several results of `block` are named by their ports alone, which leaves them the room."""
        prefix = f"{block}." * (sum(name.startswith(f"{block}.") for name in pictures) > 1)
        found = [
            (name, line)
            for name, picture in pictures.items()
            for line in value_lines(name.removeprefix(prefix), picture)
        ]
        old, self.lines, self._owners = self.lines, [e[1] for e in found], [e[0] for e in found]
        while self.topLevelItemCount() > len(found):
            self.takeTopLevelItem(len(found))
        for number, line in enumerate(self.lines):
            if old[number : number + 1] != [line]:
                self._fill(self.topLevelItem(number) or QTreeWidgetItem(self), line)
        self._fit_values()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_values()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        else:
            super().keyPressEvent(event)

    def _fit_values(self) -> None:
        """The values get the room that they need, short of what leaves the names unreadable."""
        self.setColumnWidth(1, min(self.sizeHintForColumn(1), self.viewport().width() * 2 // 3))

    def _fill(self, item: QTreeWidgetItem, line: ValueLine) -> None:
        colour = {None: "text", True: "success", False: "error"}[line.verdict]
        font = self.font()
        font.setBold(not line.is_cell)
        item.setText(0, "   " * line.is_cell + line.name)
        item.setFirstColumnSpanned(not line.text)
        item.setFont(0, font)
        item.setForeground(0, theme.colour("muted" if line.is_cell else "text"))
        item.setText(1, line.text)
        font.setBold(not line.is_cell and line.verdict is not None)
        item.setFont(1, font)
        item.setForeground(1, theme.colour(colour))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setToolTip(1, plain_tip(line.exact) if line.exact else "")
        mark = "check-bold" if line.verdict else "close-thick"
        item.setIcon(1, QIcon() if line.verdict is None else theme.icon(mark, colour))

    def _restyle(self) -> None:
        for number, line in enumerate(self.lines):
            self._fill(self.topLevelItem(number) or QTreeWidgetItem(self), line)

    def _copy(self) -> None:
        rows = sorted(map(self.indexOfTopLevelItem, self.selectedItems()))
        chosen = [self.lines[row] for row in rows] or self.lines
        copy_cells((line.name, line.exact or line.text) for line in chosen)

    def _open_menu(self, at: QPoint) -> None:
        menu, row = popup_menu(self), self.indexAt(at).row()
        menu.addAction("Copy", self._copy)
        if row >= 0:
            menu.addAction("Save…", partial(self.save_wanted.emit, self._owners[row]))
            if self._owners[row] in self.pins:
                menu.addAction("Unpin", partial(self.unpinned.emit, self._owners[row]))
        menu.popup(self.viewport().mapToGlobal(at))
