"""The main window. It only wires its parts together."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence, QMouseEvent, QUndoGroup
from PySide6.QtWidgets import (
    QDockWidget,
    QInputDialog,
    QListWidget,
    QMainWindow,
    QMenu,
    QMessageBox,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pixloom.app.canvas.canvas import Canvas
from pixloom.app.inspector.inspector import Inspector
from pixloom.app.palette.palettes import Palettes
from pixloom.app.previews.client import Previews
from pixloom.app.previews.panes import Panes
from pixloom.app.previews.worker import Reply, Request
from pixloom.app.project import Project
from pixloom.runtime.errors import PixloomError

_Area = Qt.DockWidgetArea


class Window(QMainWindow):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.setWindowTitle(f"{root.name} - Pixloom")
        self.resize(1400, 900)
        self.project, self.previews = Project(root, self), Previews(self)
        self.tabs, self.tree, self.palettes = QTabWidget(), QTreeWidget(), Palettes()
        self.inspector, self.problems, self.panes = Inspector(), QListWidget(), Panes()
        self.history = QUndoGroup(self)
        self.setCentralWidget(self.tabs)
        self.tree.setHeaderHidden(True)
        self._dock("Workspace", self.tree, _Area.LeftDockWidgetArea)
        self._dock("Palettes", self.palettes, _Area.LeftDockWidgetArea)
        self._dock("Properties", self.inspector, _Area.RightDockWidgetArea)
        self._dock("Previews", self.panes, _Area.BottomDockWidgetArea)
        self._dock("Problems", self.problems, _Area.RightDockWidgetArea)
        self._menus()
        self.project.edited.connect(self._refresh)
        self.tree.itemClicked.connect(
            lambda item: self.open(root / item.text(0)) if item.parent() else None
        )
        self.tabs.currentChanged.connect(self._refresh)
        self.project.changed.connect(self._refresh)
        self.inspector.refused.connect(self.statusBar().showMessage)
        self.previews.replied.connect(self._show)
        self.previews.ask(Request(root, {}))
        self._refresh()

    @property
    def canvas(self) -> Canvas | None:
        current = self.tabs.currentWidget()
        return current if isinstance(current, Canvas) else None

    def open(self, path: Path) -> None:
        for index in range(self.tabs.count()):
            if self.tabs.tabText(index) == path.name:
                self.tabs.setCurrentIndex(index)
                return
        try:
            opened = self.project.open(path)
        except PixloomError as error:
            self.problems.addItem(str(error))
            return
        if opened.document.kind == "app":
            self.previews.ask(Request(self.project.root, self.project.documents(), path))
            return
        canvas = Canvas(self.project, opened)
        canvas.menu_requested.connect(self._canvas_menu)
        canvas.selection_changed.connect(self._inspect)
        canvas.viewport().installEventFilter(self)
        self.history.addStack(opened.history)
        opened.changed.connect(canvas.follow)
        self.tabs.setCurrentIndex(self.tabs.addTab(canvas, path.name))
        canvas.frame_all()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click on the canvas places the entry that was clicked in a palette."""
        pressed = isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress
        if pressed and self.canvas and (offer := self.palettes.take_chosen()):
            assert isinstance(event, QMouseEvent)
            self.canvas.add_block(offer, event.position().toPoint())
            return True
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(opened.history.isClean() for opened in self.project.opened.values()):
            buttons = QMessageBox.StandardButton
            choices = buttons.Save | buttons.Discard | buttons.Cancel
            answer = QMessageBox.question(self, "Pixloom", "Save your changes?", choices)
            if answer == buttons.Cancel or (answer == buttons.Save and not self._save()):
                event.ignore()
                return
        self.previews.close()

    def _dock(self, title: str, widget: QWidget, area: Qt.DockWidgetArea) -> None:
        dock = QDockWidget(title, self)
        dock.setWidget(widget)
        self.addDockWidget(area, dock)

    def _action(self, menu: QMenu, text: str, keys: str, slot: Callable[[], object]) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: slot())
        return action

    def _menus(self) -> None:
        file, edit, diagram = (
            self.menuBar().addMenu(name) for name in ("&File", "&Edit", "&Diagram")
        )
        self._action(file, "New graph…", "Ctrl+N", lambda: self._new("graph"))
        self._action(file, "New program…", "Ctrl+Shift+N", lambda: self._new("program"))
        self._action(file, "Save all", "Ctrl+S", self._save)
        self._action(edit, "Undo", "Ctrl+Z", self.history.undo)
        self._action(edit, "Redo", "Ctrl+Shift+Z", self.history.redo)
        self._action(diagram, "Validate diagram", "F7", lambda: self._ask(run=False))
        self._action(diagram, "Run", "F5", lambda: self._ask(run=True))
        self.diagram_menu = diagram

    def _canvas_menu(self, at: QPoint) -> None:
        self.diagram_menu.popup(at)

    def _new(self, kind: str) -> None:
        name, accepted = QInputDialog.getText(self, f"New {kind}", "Name")
        try:
            if accepted:
                self.open(self.project.create(name, kind))
        except (PixloomError, OSError) as error:
            self.statusBar().showMessage(str(error))

    def _save(self) -> bool:
        try:
            for opened in self.project.opened.values():
                if not opened.history.isClean():
                    opened.save()
        except OSError as error:
            self.statusBar().showMessage(f"Not saved: {error}")
            return False
        return True

    def _ask(self, run: bool) -> None:
        if self.canvas:
            path = self.canvas.document.path
            self.previews.ask(Request(self.project.root, self.project.documents(), path, run))

    def _show(self, reply: Reply) -> None:
        self.project.set_own_kernels(reply.kernels)
        if reply.path is None:
            return
        self.problems.clear()
        self.problems.addItems([str(fault) for fault in reply.faults] or ["No faults"])
        if self.canvas and self.canvas.document.path == reply.path:
            self.canvas.mark(reply.faults)
        if reply.outlets:
            shown = {f"{name} (in)": array for name, array in reply.inlets.items()}
            self.panes.display(shown | reply.outlets)

    def _refresh(self) -> None:
        self.tree.clear()
        for kind, title in (("graph", "Graphs"), ("program", "Programs"), ("app", "Applications")):
            branch = QTreeWidgetItem(self.tree, [title])
            for path in self.project.snapshot().paths(kind):
                QTreeWidgetItem(branch, [path.name])
        self.tree.expandAll()
        if self.canvas:
            self.history.setActiveStack(self.canvas.opened.history)
            self.palettes.offer_for(self.canvas.document, self.project)
            self._inspect()

    def _inspect(self) -> None:
        if canvas := self.canvas:
            self.inspector.inspect(
                self.project, canvas.opened, next(iter(canvas.selected_blocks()), None)
            )
