"""Starting and quitting the real window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QDockWidget

from pixloom.app import launch
from pixloom.app.user_data import preferences
from pixloom.app.widgets.theme import theme
from pixloom.app.window.main_window import MainWindow
from tests.support import opencv_edges, photo, write, write_kernels


@pytest.mark.long
def test_the_first_start_and_what_the_next_one_remembers(start, tmp_path):
    user = start(window=launch.first_window(None))
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo()))
    example = user.root
    user.keys("Ctrl+Shift+T")
    user.window.docks["Palettes"].close()
    user.open("upsample.program.json")
    user.window.switch_to(tmp_path)
    user = start(window=MainWindow.open_windows[-1])
    assert preferences.recent_workspaces() == [tmp_path, example] and user.page is None
    user.press("Open the example", user.window)
    user.leave()

    theme.use(dark=True)
    user = start(window=launch.first_window(None))
    assert not theme.dark and not user.window.findChild(QDockWidget, "Palettes").isVisible()
    assert user.page.file.path == example / "upsample.program.json" and user.tabs.count() == 3
    assert user.pixels("image_out").shape == (512, 512)
    theme.use(dark=True)


def test_quitting_asks_while_a_build_runs(start, tmp_path):
    write_kernels(tmp_path, "import time; time.sleep(1000)")
    user = start(tmp_path, "kernels/own.py")
    user.keys("Ctrl+Shift+B")
    log = user.window.emit_menus.log
    assert log.isVisible() and not user.window.close()
    assert "Build own.py" in user.dialog().text()
    user.press("Cancel")
    assert log.process.is_running
    ended = []
    log.process.ended.connect(ended.append)
    user.window.close()
    user.press("Stop it")
    assert ended == [False]


def test_the_previews_are_in_front_in_the_next_workspace(start, example, tmp_path):
    window = start(example, "edges.graph.json").window
    window.docks.show("Emit and build")
    (tmp_path / "other").mkdir()
    write(tmp_path / "other", "empty.program.json")
    window.switch_to(tmp_path / "other")
    docks = window.open_windows[-1].docks
    QApplication.processEvents()
    assert not docks["Previews"].visibleRegion().isEmpty()
    assert docks["Profile"].visibleRegion().isEmpty()


def test_find_goes_to_a_block_by_its_kernel(start, example):
    user = start(example, "edges.graph.json")
    user.keys("Ctrl+F")
    user.search("dilate")
    assert [block.name for block in user.canvas.selected_blocks()] == ["thicken"]
