"""A pipeline from an empty workspace to pixels, by gestures in the real window."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

import pixloom as px
from pixloom.app import preferences
from pixloom.app.window import Window
from tests.support import EXAMPLE, opencv_edges, photo

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, root):
        preferences.trust(root)
        self.bot, self.window = qtbot, Window(root)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)

    def keys(self, text):
        self.window.activateWindow()
        self.bot.waitUntil(lambda: QApplication.focusWindow() is self.window.windowHandle())
        self.bot.keySequence(self.window, text)

    def new(self, shortcut, name):
        def answer():
            dialog = QApplication.activeModalWidget()
            self.bot.keyClicks(dialog.focusWidget(), name)
            self.bot.keyClick(dialog, Qt.Key.Key_Return)

        QTimer.singleShot(50, answer)
        self.keys(shortcut)
        self.window.activateWindow()
        self.bot.waitUntil(self.window.isActiveWindow)

    def place(self, label, x):
        palettes, flags = self.window.palettes, Qt.MatchFlag.MatchRecursive
        self.bot.waitUntil(lambda: bool(palettes.findItems(label, flags)), timeout=30_000)
        item = palettes.findItems(label, flags)[0]
        palettes.scrollToItem(item)
        self.bot.mouseClick(palettes.viewport(), LEFT, pos=palettes.visualItemRect(item).center())
        self.bot.mouseClick(self.window.canvas.viewport(), LEFT, pos=QPoint(x, 150))

    def wire(self, source, target):
        canvas = self.window.canvas
        items = {block.name: item for block, item in canvas.blocks.items()}
        start, end = (
            canvas.mapFromScene(port.sceneBoundingRect().center())
            for port in (items[source].outputs[0], items[target].inputs[0])
        )
        self.bot.mousePress(canvas.viewport(), LEFT, pos=start)
        self.bot.mouseMove(canvas.viewport(), end)
        self.bot.mouseRelease(canvas.viewport(), LEFT, pos=end)

    def right_click(self, text):
        viewport, menu = self.window.canvas.viewport(), self.window.diagram_menu
        at = QPoint(20, 20)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
        QApplication.sendEvent(viewport, event)
        action = next(action for action in menu.actions() if action.text() == text)
        with self.bot.waitSignal(
            self.window.previews.replied, timeout=30_000, check_params_cb=lambda r: r.path
        ):
            self.bot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def pixels(self, name):
        picture = self.window.panes.panes[name].picture
        return np.array(picture.constBits()).reshape(picture.height(), picture.width())


@pytest.fixture
def start(qtbot):
    users = []
    yield lambda root: users.append(User(qtbot, root)) or users[-1]
    for user in users:
        for opened in user.window.project.opened.values():
            opened.history.setClean()
        user.window.close()


def test_upsample_is_drawn_validated_and_run(start, qtbot, tmp_path):
    shutil.copytree(EXAMPLE / "kernels", tmp_path / "kernels")
    shutil.copy(EXAMPLE / "images" / "in_grey_256x256.png", tmp_path / "in.png")
    user = start(tmp_path)
    user.new("Ctrl+N", "double")
    for label, x in (("Input", 30), ("upsample", 280), ("Output", 530)):
        user.place(label, x)
    user.wire("image", "upsample")
    user.right_click("Validate diagram")
    assert [b.name for b, item in user.window.canvas.blocks.items() if item.faulty] == ["result"]
    assert "nothing is wired" in user.window.problems.item(0).text()
    user.wire("upsample", "result")

    user.new("Ctrl+Shift+N", "main")
    user.place("Inlet", 30)
    qtbot.keyClicks(user.window.inspector.fields["path"], "in.png")
    qtbot.keyClick(user.window.inspector.fields["path"], Qt.Key.Key_Return)
    user.place("double", 280)
    user.place("Outlet", 530)
    user.wire("image_in", "double")
    user.wire("double", "image_out")
    user.keys("Ctrl+Z")
    assert len(user.window.canvas.all_pipes()) == 1
    user.keys("Ctrl+Shift+Z")
    user.right_click("Run")
    expected = photo("in_grey_256x256.png").repeat(2, 0).repeat(2, 1)
    np.testing.assert_array_equal(user.pixels("image_out"), expected)
    user.keys("Ctrl+S")
    np.testing.assert_array_equal(
        px.load(tmp_path / "main.program.json").run()["image_out"], expected
    )


def test_the_shared_workspace_runs_unchanged(start, shared):
    user = start(shared / "workspace")
    user.window.open(shared / "workspace" / "edges.program.json")
    user.right_click("Run")
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo()))
