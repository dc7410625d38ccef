"""Someone at the real window, with a mouse and a keyboard."""

import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from pixloom.app.user_data import preferences
from pixloom.app.window.main_window import MainWindow
from tests.app.desk import LEFT, Desk


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.002)  # unlike Qt's waits, this lets the threads that read replies run
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return outcome


class User:
    item, title, output, input, empty = Desk.item, Desk.title, Desk.output, Desk.input, Desk.empty
    click, hover, drag, right_click = Desk.click, Desk.hover, Desk.drag, Desk.right_click
    enter, set, pick, select, menu = Desk.enter, Desk.set, Desk.pick, Desk.select, Desk.menu
    document, wires, search = Desk.document, Desk.wires, Desk.search
    port, answer, choose = Desk.port, Desk.answer, Desk.choose
    drop, drop_files = Desk.drop, Desk.drop_files

    def __init__(self, root=None, *names, trusted=True, window=None):
        if root and trusted:
            preferences.trust(root)
        self.window = window or MainWindow.start(root, [root / name for name in names])
        self.root = self.window.project.root
        self.window.resize(1600, 1000)
        self.project, self.tabs, self.previews = (
            self.window.project,
            self.window.tabs,
            self.window.previews,
        )
        self.palettes, self.inspector = self.window.palettes, self.window.inspector

    @property
    def canvas(self):
        return self.window.canvas

    @property
    def page(self):
        return self.tabs.page

    @property
    def panes(self):
        return {name: pane for name, pane in self.previews.panes.panes.items() if pane.picture}

    @property
    def faults(self):
        """Once the previews have caught up."""
        wait_until(lambda: self.previews.client.idle and self.previews.problems.faults is not None)
        return [str(fault) for fault in self.previews.problems.faults]

    def pixels(self, name):
        assert self.faults == [], self.faults
        return self.previews.panes.pictures[name].array

    def keys(self, sequence):
        self.window.activateWindow()
        QApplication.processEvents()
        wait_until(self.window.isActiveWindow)
        if self.page:
            self.page.setFocus()
        QTest.keySequence(QApplication.focusWidget() or self.window, sequence)

    def dialog(self):
        return wait_until(lambda: [d for d in self.window.findChildren(QDialog) if d.isVisible()])[
            -1
        ]

    def press(self, text, within=None):
        """Click the button with this text, in the open dialog unless told where."""
        buttons = (within or self.dialog()).findChildren(QAbstractButton)
        self.push(next(b for b in buttons if b.isVisible() and b.text().replace("&", "") == text))

    def push(self, button):
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def new(self, shortcut, name):
        self.keys(shortcut)
        self.answer(name)

    def open(self, name):
        tree = self.window.tree
        item = wait_until(lambda: tree.entries.get(self.root / name))
        tree.scrollToItem(item)
        QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(item).center())

    def rename(self, file, name):
        tree = self.window.tree
        tree.scrollToItem(tree.entries[self.root / file])
        tree.customContextMenuRequested.emit(
            tree.visualItemRect(tree.entries[self.root / file]).center()
        )
        self.menu("Rename")
        self.answer(name)

    def place(self, label, x, y=120):
        self.faults  # noqa: B018, the palette has the workspace's kernels by then
        self.pick(label)
        self.click(QPoint(x, y))

    def wire(self, source, end):
        self.drag(self.output(source), self.input(end))

    def draw_program(self, image, graph):
        """An inlet, a process of a graph from `image` to `result`, and an outlet."""
        self.place("Inlet", 100)
        self.set("path", image)
        self.place(graph, 370)
        self.place("Outlet", 640)
        self.wire("image_in", f"{graph}.image")
        self.wire(f"{graph}.result", "image_out")

    def draw_counter(self, folder):
        """From a folder of photos to a count and a table of their bright objects."""
        self.place("Inlet", 100)
        self.set("path", folder)
        self.choose("as", "gray8")
        for source, words in (
            ("image_in", "otsu"),
            ("threshold_otsu.dst", "count objects"),
            ("connected_components.count", "outlet"),
            ("connected_components.blobs", "outlet"),
        ):
            assert self.faults == [], self.faults
            self.drag(self.output(source), self.empty())
            self.search(words)
            self.keys("Ctrl+L")

    def descend(self, name):
        QApplication.processEvents()
        QTest.mouseDClick(self.canvas.viewport(), LEFT, pos=self.title(name))

    def row(self, view, text):
        return wait_until(lambda: view.findItems(text, Qt.MatchFlag.MatchExactly))[0]

    def tick(self, view, text):
        """Click the check box of a list's row."""
        area = view.visualItemRect(self.row(view, text))
        QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(area.x() + 10, area.center().y()))

    def write_code(self, old, new):
        """Select a piece of the code and type over it."""
        editor = self.page.editor
        editor.moveCursor(editor.textCursor().MoveOperation.Start)
        assert editor.find(old)
        QTest.keyClicks(editor, new)

    def leave(self):
        """Close every window, and discard what is unsaved."""
        for window in list(MainWindow.open_windows):
            for dialog in window.findChildren(QDialog):
                dialog.reject()
            self.window = window
            if not window.close():
                self.press("Discard")
        wait_until(lambda: not MainWindow.open_windows)
