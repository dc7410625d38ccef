"""Makes the pictures in docs/images, by doing in the real window what the pages describe.

python -m scripts.screenshots [editor | inspection | viewer | results | gallery | tutorial]...
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

import av
from PIL import Image, ImageOps
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from pixloom.app.user_data.example import data_folder, example_workspace
from pixloom.app.widgets.theme import theme
from tests.app.reviewing import Reviewer
from tests.app.user import User, wait_until
from tests.app.viewing import show
from tests.support import pixloom

IMAGES = Path(__file__).parent.parent / "docs" / "images"
_TILE = (480, 320)
_GALLERY = {
    "inspection": ("marked", 4),
    "nuclei": ("marked", 0),
    "count_line": ("marked", 110),
    "tags": ("marked", 0),
}
"""For each example in the gallery, the outlet to show and its frame."""


def save(user: User, name: str, widget: QWidget | None = None) -> None:
    assert user.page is None or user.faults == [], user.faults
    user.window.statusBar().clearMessage()
    for _ in range(3):  # layouts settle over several rounds of events
        QApplication.processEvents()
    Image.fromqpixmap((widget or user.window).grab()).save(IMAGES / f"{name}.webp", quality=88)


def editor() -> None:
    user = User(example_workspace(), "edges.graph.json")
    assert user.faults == []
    user.window.resizeDocks([user.window.docks["Previews"]], [370], Qt.Orientation.Vertical)
    user.select("blur")
    user.page.toggle_pin("gradient.dx")
    save(user, "editor")

    user.open("coins.program.json")
    user.descend("count")
    assert user.faults == []
    user.keys("F6")
    wait_until(lambda: user.previews.profile.profile.phases)
    user.push(user.previews.profile.code_button)
    save(user, "profile", user.previews.profile)
    user.keys("F5")
    user.leave()


def inspection() -> None:
    user = User(example_workspace(), "inspection.program.json")
    assert user.faults == []
    user.previews.panes.frame_controls.slider.setValue(4)
    user.window.resizeDocks([user.window.docks["Previews"]], [480], Qt.Orientation.Vertical)
    show(user, "surface")
    user.keys("Home")
    save(user, "inspection")
    user.leave()


def viewer() -> None:
    user = User(example_workspace(), "inspection.program.json")
    assert user.faults == []
    user.previews.panes.frame_controls.slider.setValue(2)
    user.window.resizeDocks([user.window.docks["Previews"]], [560], Qt.Orientation.Vertical)
    stage = show(user, "hole")
    circle = stage.handles.shapes[0].in_image
    stage.view.zoom_to(3.5, stage.view.to_widget(complex(circle.x, circle.y)))
    save(user, "viewer", user.window.docks["Previews"])
    user.leave()


def results() -> None:
    user = User(example_workspace(), "inspection.program.json")
    view = Reviewer(user, patience=300)
    view.accept("verdict")
    user.select("surface")
    user.set("contrast", "0.3")
    view.click("5_scratched.png")
    user.keys("Home")
    save(user, "results")
    user.leave()


def gallery() -> None:
    """The examples' own results, as `pixloom run` writes them."""
    for name, (outlet, frame) in _GALLERY.items():
        out = data_folder() / "results" / name
        run = pixloom("run", example_workspace() / f"{name}.program.json", "--out", out)
        assert run.returncode == 0, run.stderr
        (result,) = out.glob(f"{outlet}*")
        if result.suffix == ".mp4":
            with av.open(result) as video:
                picture = next(islice(video.decode(video=0), frame, None)).to_image()
        else:
            picture = Image.open(sorted(result.iterdir())[frame] if result.is_dir() else result)
        ImageOps.pad(picture.convert("RGB"), _TILE).save(IMAGES / f"job-{name}.webp", quality=82)


def tutorial() -> None:
    theme.use(dark=False)
    (root := data_folder().parent / "tutorial").mkdir()
    shutil.copy(example_workspace() / "images" / "in_grey_256x256.png", root / "in.png")
    user = User(root)
    user.window.resize(1280, 800)
    user.keys("Ctrl+K")
    QTest.keyClicks(user.dialog().name, "upsample")
    for spin in user.dialog().rows[1].step:
        spin.setValue(2)
    save(user, "tutorial-new-kernel", user.dialog())
    user.press("OK")
    save(user, "tutorial-kernel")

    user.new("Ctrl+N", "double")
    for label, x in (("Input", 100), ("upsample", 370), ("Output", 640)):
        user.place(label, x)
    user.wire("image", "upsample.src")
    user.wire("upsample.dst", "result")
    user.keys("Ctrl+L")
    save(user, "tutorial-graph")

    user.new("Ctrl+Shift+N", "main")
    user.draw_program("in.png", "double")
    user.keys("Ctrl+L")
    user.select("image_in")
    save(user, "tutorial-program")

    user.new("Ctrl+Alt+N", "viewer")
    user.tick(user.page.programs, "main")
    assert user.faults == []
    for pane in ("main.image_in", "main.image_out"):
        user.tick(user.page.panes, pane)
    layout = user.page.screen_layout
    QApplication.processEvents()
    grip = layout.to_screen().map(layout.areas()[1].center()).toPoint()
    user.drag(grip, grip + QPoint(70, 40), widget=layout)
    save(user, "tutorial-application")

    (root / "photos").mkdir()
    with Image.open(example_workspace() / "images" / "coins.png") as coins:
        for number, top in enumerate((160, 90)):  # the rows that are evenly lit
            coins.crop((0, top, coins.width, coins.height)).save(root / "photos" / f"{number}.png")
    user.new("Ctrl+Shift+N", "count")
    user.draw_counter("photos")
    user.select("connected_components")
    user.set("min_area", "100")
    save(user, "tutorial-count")
    user.leave()


def main() -> None:
    parts = {
        part.__name__: part for part in (editor, inspection, viewer, results, gallery, tutorial)
    }
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PIXLOOM_HOME"] = f"{folder}/home"
            theme.use(dark=True)
            parts[name]()
    application.quit()


if __name__ == "__main__":
    main()
