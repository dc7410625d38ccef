"""The palettes. Drag an entry to the canvas, or click it and then click the canvas."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QCursor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pixloom.app.canvas.appearance import role_of
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.search import stack_over_help
from pixloom.app.canvas.templates import (
    CONNECTOR,
    MIME_TYPE,
    BlockTemplate,
    matching,
    summary,
    templates_for,
)
from pixloom.app.project.project import Project
from pixloom.app.widgets.theme import theme

_LISTED_GRAPHS = 4
"""More than these start folded, so that the kernels stay visible."""
_HINT = "Drag an entry to the canvas, or click it and then the canvas. F1 explains it."


class _Tree(QTreeWidget):
    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.templates: dict[QTreeWidgetItem, BlockTemplate] = {}
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(12)
        self.setUniformRowHeights(True)
        self.setDragEnabled(True)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, self.fontMetrics().horizontalAdvance("host") + 10)

    def mimeData(self, items: Iterable[QTreeWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(MIME_TYPE, json.dumps(self.templates[next(iter(items))]).encode())
        return data

    def startDrag(self, actions: Qt.DropAction) -> None:
        super().startDrag(Qt.DropAction.CopyAction)
        self.cancelled.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)


class Palettes(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self._canvas: Canvas | None = None
        self._templates: list[BlockTemplate] = []
        self._open: dict[tuple[str, ...], bool] = {}
        """The groups that the user has opened or closed."""
        self._groups: dict[QTreeWidgetItem, tuple[str, ...]] = {}
        self.filter, self.tree = QLineEdit(), _Tree()
        self.filter.setPlaceholderText("Search by name or task")
        self.filter.setClearButtonEnabled(True)
        self.help = stack_over_help(self, self.filter, self.tree)
        self.help.setText(_HINT)
        self.filter.textChanged.connect(self._fill)
        self.filter.returnPressed.connect(self._add_best)
        self.tree.itemSelectionChanged.connect(self._choose)
        self.tree.itemEntered.connect(self._explain)
        self.tree.itemClicked.connect(self._toggle)
        self.tree.itemDoubleClicked.connect(lambda item: self._add(self.tree.templates.get(item)))
        self.tree.itemExpanded.connect(self._remember)
        self.tree.itemCollapsed.connect(self._remember)
        self.tree.cancelled.connect(self.tree.clearSelection)
        project.changed.connect(self._follow)
        theme.changed.connect(self._fill)
        self.attach(None)

    def attach(self, canvas: Canvas | None) -> None:
        """List what can be added to this canvas."""
        self.tree.clearSelection()
        if self._canvas:
            self._canvas.tool_dropped.disconnect(self.tree.clearSelection)
        self._canvas = canvas
        if canvas:
            canvas.tool_dropped.connect(self.tree.clearSelection)
        self.setEnabled(canvas is not None)
        self._follow()

    def entry(self, label: str) -> QTreeWidgetItem | None:
        return next((item for item, o in self.tree.templates.items() if o.label == label), None)

    def pointed_at(self) -> BlockTemplate | None:
        """The entry under the pointer, or else the one that has been clicked for placing."""
        tree = self.tree
        at = tree.viewport().mapFromGlobal(QCursor.pos())
        item = tree.itemAt(at) if tree.underMouse() else next(iter(tree.selectedItems()), None)
        return tree.templates.get(item) if item else None

    def _follow(self) -> None:
        templates = (
            templates_for(self._canvas.document, self.project) if self._canvas else self._templates
        )
        before, self._templates = self._templates, templates
        if list(map(_without_values, templates)) != list(map(_without_values, before)):
            self._fill()

    def _fill(self) -> None:
        tree, text = self.tree, self.filter.text().strip()
        tree.clearSelection()
        tree.templates, self._groups = {}, {}
        tree.clear()
        swatch = functools.cache(_swatch)
        groups: dict[tuple[str, ...], QTreeWidgetItem] = {(): tree.invisibleRootItem()}
        for template, _ in matching(self._templates, text):
            place = template.place[:1] if text else template.place
            for depth in range(1, len(place) + 1):
                if place[:depth] not in groups:
                    groups[place[:depth]] = _group(groups[place[: depth - 1]], place[:depth])
            item = QTreeWidgetItem(groups[place], [template.label, "host" * template.is_host])
            item.setFirstColumnSpanned(not template.is_host)
            item.setIcon(0, swatch(role_of(template.section, template.entry)))
            if template.is_host:
                item.setForeground(1, theme.colour("warning"))
            if template is CONNECTOR:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDragEnabled)
            tree.templates[item] = template
        del groups[()]
        for place, group in groups.items():
            is_long = place[0] == "Graph" and len(place) > 1 and group.childCount() > _LISTED_GRAPHS
            group.setExpanded(bool(text) or self._open.get(place, len(place) < 3 and not is_long))
        self._groups = {} if text else {group: place for place, group in groups.items()}

    def _remember(self, group: QTreeWidgetItem) -> None:
        if group in self._groups:
            self._open[self._groups[group]] = group.isExpanded()

    def _toggle(self, item: QTreeWidgetItem) -> None:
        item.setExpanded(not item.isExpanded())

    def _choose(self) -> None:
        item = next(iter(self.tree.selectedItems()), None)
        if self._canvas:
            self._canvas.use_tool(self.tree.templates.get(item) if item else None)
        if item:
            self._explain(item)

    def _explain(self, item: QTreeWidgetItem) -> None:
        template = self.tree.templates.get(item)
        self.help.setText(summary(template) if template else _HINT)

    def _add_best(self) -> None:
        if self.filter.text().strip() and (found := matching(self._templates, self.filter.text())):
            self._add(found[0][0])

    def _add(self, template: BlockTemplate | None) -> None:
        if (canvas := self._canvas) and template and template is not CONNECTOR:
            at = canvas.cursor_point.toTuple()
            canvas.use_tool(None)
            canvas.prompts.attempt(canvas.editing.add, template, at)
            canvas.setFocus()


def _without_values(template: BlockTemplate) -> object:
    """What the palette shows of a template. A graph's values change with every slider move."""
    return template._replace(described=None), template.described and (
        template.described["inputs"],
        template.described["outputs"],
    )


def _group(parent: QTreeWidgetItem, place: tuple[str, ...]) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [place[-1]])
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    item.setFirstColumnSpanned(True)
    font = item.font(0)
    font.setBold(len(place) == 1)
    item.setFont(0, font)
    return item


def _swatch(role: str) -> QIcon:
    """The colour of the title that the block will have."""
    picture, colour = QPixmap(32, 32), theme.colour(role)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colour.lighter(140) if theme.dark else colour.darker(130))
        painter.setBrush(colour)
        painter.drawRoundedRect(5, 7, 22, 18, 5, 5)
    return QIcon(picture)
