"""F1 and the start page in the real window, with pictures from the real process."""

import shutil

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pixloom.app.help import gallery, pages
from pixloom.app.window.main_window import MainWindow
from tests.app.desk import LEFT
from tests.app.user import wait_until
from tests.support import EXAMPLE, write, write_kernels

DIM = '''
@px.kernel(aliases="darken <b>")
def dim(src: px.Image[px.u8], by: int = 1) -> px.Image[px.u8]:
    """Divide each value, unlike `gain`.

    Args:
        by: The divisor <i>, above 0.

    Shown with: src="gray", by=4
    """
    print("tracing")
    return src // by
'''


def test_f1_explains_a_workspace_kernel_with_its_real_result(start, tmp_path):
    write_kernels(tmp_path, DIM)
    write(tmp_path, "own.graph.json", nodes={"n": {"kernel": "workspace:dim"}})
    user = start(tmp_path, "own.graph.json")
    wait_until(lambda: user.project.has_own_kernels)
    user.select("n")
    user.keys("F1")
    window = user.window.help.window
    wait_until(lambda: isinstance(window.shown, pages.Shown))
    text = window.page.toPlainText()
    assert "The divisor <i>, above 0." in text and "darken <b>" in text
    assert "with by = 4" in text and "Shown with" not in text
    before, after = (
        np.asarray(Image.fromqimage(QImage.fromData(figure.png)))
        for (figure,) in (window.shown.illustration.before, window.shown.illustration.after)
    )
    assert before.std() > 20 and np.abs(before / 4 - after).max() < 1.5

    window.page.find("gain")
    at = window.page.cursorRect().center()
    at.setX(at.x() - 6)
    QTest.mouseClick(window.page.viewport(), LEFT, pos=at)
    assert window.described["name"] == "gain"
    QTest.keyClicks(window.line, "regoinprops")
    assert "measure_objects" in window.page.toPlainText()


def test_f1_follows_the_palette_and_the_search(start, tmp_path):
    write(tmp_path, "empty.graph.json")
    user = start(tmp_path, "empty.graph.json")
    user.keys("F1")
    window = user.window.help.window
    assert window.described is None and "Segmentation" in window.page.toPlainText()
    window.close()
    user.keys("Tab")
    QTest.keyClicks(QApplication.activePopupWidget().line, "otsu")
    QTest.keyClick(QApplication.activePopupWidget().line, Qt.Key.Key_F1)
    assert window.isVisible() and window.described["name"] == "threshold_otsu"
    window.close()
    user.pick("erode")
    user.keys("F1")
    assert window.described["name"] == "erode"


def test_the_start_page_lists_the_examples_keeps_their_results_and_opens_one(
    start, tmp_path, tmp_path_factory, monkeypatch
):
    few = tmp_path_factory.mktemp("few")  # compiling all would take long
    for path in (*EXAMPLE.glob("edges.*"), *EXAMPLE.glob("upsample.*")):
        shutil.copy(path, few)
    monkeypatch.setattr(gallery, "original_example", lambda: few)
    view = start(tmp_path).window.welcome.gallery
    wait_until(lambda: view.cards)
    assert list(view.cards) == ["edges", "upsample"]
    (kept,) = wait_until(lambda: list(gallery.pictures_folder().glob("edges-*.png")))
    edges = np.asarray(Image.open(kept))
    assert view.cards["edges"].data(gallery.PICTURE).toImage().pixel(9, 9) == QImage(kept).pixel(
        9, 9
    )
    assert np.ptp(edges, axis=2).max() == 0 and np.isin(edges, (0, 255)).mean() > 0.6  # a mask
    view.scrollToItem(view.cards["upsample"])
    QTest.mouseClick(
        view.viewport(), LEFT, pos=view.visualItemRect(view.cards["upsample"]).center()
    )
    (window,) = (each for each in MainWindow.open_windows if each.isEnabled())
    assert window.tabs.page.file.path.name == "upsample.program.json"

    user = start(window=window)
    user.press("Start page", window)
    assert window.welcome.isVisible() and not window.docks["Previews"].isVisible()
    user.open("upsample.program.json")
    assert not window.welcome.isVisible() and window.docks["Previews"].isVisible()
