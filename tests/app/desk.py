"""A canvas with its palettes, inspector and commands, driven by the mouse and the keyboard.

Results come from the real validation, run here and not in a worker, so that tests needn't wait.
"""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QMouseEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLineEdit, QWidget

from pixloom.app.canvas.appearance import PortId, port_id_of
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.commands import Commands
from pixloom.app.inspector.inspector import Inspector
from pixloom.app.palette.palettes import Palettes
from pixloom.app.previews.protocol.results import Results, TensorInfo
from pixloom.app.project.project import Project
from pixloom.runtime.documents import edits
from pixloom.runtime.model.validation import analyse

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Desk(QWidget):
    def __init__(self, root):
        super().__init__()
        self.project, self.canvas, self.messages = Project(root, self), None, []
        self.palettes, self.inspector = Palettes(self.project), Inspector(self.project)
        self.commands = Commands(self)
        layout = QHBoxLayout(self)
        for dock in (self.palettes, self.inspector):
            dock.setFixedWidth(280)
            layout.addWidget(dock)
        self.resize(2000, 900)
        self.show()

    def open(self, name, live=True):
        if self.canvas:
            self.canvas.hide()
        self.canvas = Canvas(self.project, self.project.open(self.project.root / name))
        self.canvas.message.connect(self.messages.append)
        self.layout().insertWidget(1, self.canvas)
        for part in (self.palettes, self.inspector, self.commands):
            part.attach(self.canvas)
        if live:
            self.canvas.opened.changed.connect(self.validate)
            self.validate()
        QApplication.processEvents()
        return self

    def validate(self):
        analysis = analyse(self.document, self.project.snapshot())
        tensors, aliases = analysis.model.tensors, analysis.model.flat.aliases
        info = {
            name: TensorInfo(tensors[tensor].type, analysis.shapes.get(tensor))
            for name, tensor in ({name: name for name in tensors} | aliases).items()
            if tensor in tensors
        }
        self.canvas.show_results(Results(self.document.path, analysis.faults, info))

    @property
    def document(self):
        return self.canvas.document

    @property
    def history(self):
        return self.canvas.opened.history

    @property
    def wires(self):
        return {f"{w.source} > {w.block.name}.{w.port}" for w in self.document.wires}

    def node(self, name):
        return self.document.diagram.nodes[name]

    def item(self, name):
        return next(item for block, item in self.canvas.drawing.items.items() if block.name == name)

    def title(self, name):
        return self.canvas.mapFromScene(self.item(name).pos() + QPointF(60, 12))

    def port(self, port_id):
        return self.canvas.mapFromScene(self.canvas.drawing.point_of(port_id))

    def output(self, source):
        return self.port(port_id_of(self.document, source))

    def input(self, end):
        name, _, port = end.partition(".")
        return self.port(PortId(self.item(name).block, port or "from", False))

    def on_wire(self, end):
        items = self.canvas.drawing.wires.items()
        item = next(item for w, item in items if f"{w.block.name}.{w.port}" == end)
        return self.canvas.mapFromScene(item.path().pointAtPercent(0.5))

    def empty(self):
        return QPoint(self.canvas.width() // 2, self.canvas.height() - 25)

    def click(self, at, keys=PLAIN, button=LEFT):
        QTest.mouseClick(self.canvas.viewport(), button, keys, at)

    def select(self, *names):
        self.click(self.empty())
        for name in names:
            self.click(self.title(name), Qt.KeyboardModifier.ShiftModifier)

    def hover(self, at, held=Qt.MouseButton.NoButton, keys=PLAIN, widget=None):
        widget = widget or self.canvas.viewport()
        kind, none = QMouseEvent.Type.MouseMove, Qt.MouseButton.NoButton
        event = QMouseEvent(kind, QPointF(at), QPointF(widget.mapToGlobal(at)), none, held, keys)
        QApplication.sendEvent(widget, event)

    def drag(self, start, end, keys=PLAIN, button=LEFT, release=True, widget=None):
        widget = widget or self.canvas.viewport()
        QTest.mousePress(widget, button, keys, start)
        for part in (0.3, 0.7, 1, 1):
            self.hover(start + (end - start) * part, button, keys, widget)
        if release:
            QTest.mouseRelease(widget, button, keys, end)

    def keys(self, sequence):
        self.activateWindow()
        self.canvas.setFocus()
        assert QTest.qWaitForWindowActive(self)
        QTest.keySequence(self.canvas, sequence)

    def answer(self, text):
        """Type a name or a path into the open dialog."""
        QApplication.processEvents()  # until it has the focus, Return is the canvas's shortcut
        self.enter(QApplication.activeModalWidget().findChild(QLineEdit), str(text))

    def enter(self, widget, text):
        """Type over what a field holds."""
        widget = widget.focusProxy() or widget
        widget.setFocus()
        widget.selectAll()
        widget.insert(text)
        widget.setModified(True)
        QTest.keyClick(widget, Qt.Key.Key_Return)

    def set(self, label, text):
        self.enter(self.inspector.rows.fields[label], text)

    def choose(self, label, text):
        box = self.inspector.rows.fields[label].box
        box.activated.emit(box.findText(text))

    def pick(self, label):
        tree, item = self.palettes.tree, self.palettes.entry(label)
        tree.scrollToItem(item)
        QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(item).center())

    def search(self, text):
        self.enter(QApplication.activePopupWidget().line, text)

    def right_click(self, at):
        viewport = self.canvas.viewport()
        self.click(at, button=Qt.MouseButton.RightButton)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
        QApplication.sendEvent(viewport, event)

    def menu(self, start):
        """Click the first entry of the open menu that starts with a text."""
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if action.text().startswith(start))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def drop(self, data, at):
        arguments = Qt.DropAction.CopyAction, data, LEFT, PLAIN
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(QPointF(at) if kind is QDropEvent else at, *arguments)
            QApplication.sendEvent(self.canvas.viewport(), event)
            assert event.isAccepted()

    def drop_files(self, files, at):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(file) for file in files])
        self.drop(data, at)

    def assert_agrees(self):
        """The scene holds what the document does, each thing in its place, and nothing else."""
        document, drawing = self.document, self.canvas.drawing
        shown = self.canvas.all_nodes()
        assert sorted(item.block for item in shown) == sorted(
            [*document.blocks, *(("notes", name) for name in document.diagram.notes)]
        )
        for block, at in edits.positions(document).items():
            assert drawing.blocks[block].pos().toTuple() == at
        for block, item in drawing.notes.items():
            assert item.pos().toTuple() == document.diagram.notes[block.name].at
        pipes = self.canvas.all_pipes()
        assert sorted(pipe.wire for pipe in pipes) == sorted(document.wires)
        for pipe in pipes:
            start, end = port_id_of(document, pipe.wire.source), pipe.end
            ends = pipe.path().pointAtPercent(0), pipe.path().currentPosition()
            assert pipe.isVisible() and ends == (drawing.point_of(start), drawing.point_of(end))
        for name, node in document.diagram.nodes.items():
            assert (drawing.blocks["nodes", name].appearance.mark == "bypassed") == node.bypass
