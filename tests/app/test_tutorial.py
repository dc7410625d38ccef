"""The jobs of docs/tutorial.md, by gestures in the real window and with its own commands."""

import csv
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import pixloom as px
from tests.app.user import wait_until
from tests.support import EXAMPLE, opencv_edges, photo, samples, shell


def emit(user):
    log, ended = user.window.emit_menus.log, []
    log.process.ended.connect(ended.append)
    user.keys("Ctrl+E")
    assert wait_until(lambda: ended) == [True], log.text.toPlainText()


@pytest.mark.long
def test_from_an_empty_workspace_to_an_arm_executable(start, tmp_path):
    shutil.copy(EXAMPLE / "images" / "in_grey_256x256.png", tmp_path / "in.png")
    expected = photo("in_grey_256x256.png").repeat(2, 0).repeat(2, 1)
    user = start(tmp_path, trusted=False)

    user.keys("Ctrl+K")
    for spin in user.dialog().rows[1].step:
        QTest.keySequence(spin, "Up")
    user.answer("upsample")
    assert user.pixels("dst").shape == (1024, 1024)

    user.new("Ctrl+N", "double")
    for label, x in (("Input", 100), ("upsample", 420), ("Output", 740)):
        user.place(label, x)
    user.wire("image", "upsample.src")
    user.right_click(user.empty())
    user.menu("&Validate diagram")
    assert user.faults == ["double.graph.json: result: nothing is wired to it"]
    assert [b.name for b, item in user.canvas.blocks.items() if item.faulty] == ["result"]
    user.wire("upsample.dst", "result")

    user.new("Ctrl+Shift+N", "main")
    user.draw_program("in.png", "double")
    user.keys("Ctrl+Z")
    assert len(user.canvas.all_pipes()) == 1
    user.keys("Ctrl+Shift+Z")
    user.right_click(user.empty())
    user.menu("&Run")
    np.testing.assert_array_equal(user.pixels("image_out"), expected)
    np.testing.assert_array_equal(user.pixels("image_in"), expected[::2, ::2])

    user.new("Ctrl+Alt+N", "viewer")
    assert "needs a program" in user.faults[0]
    page = user.page
    user.tick(page.programs, "main")
    assert user.faults == []
    user.tick(page.panes, "main.image_in")
    user.tick(page.panes, "main.image_out")
    user.push(page.targets["a53-linux"])
    assert user.faults == []
    layout = page.screen_layout
    grip = layout.to_screen().map(layout.areas()[1].center()).toPoint()
    user.drag(grip, grip + QPoint(60, 30), widget=layout)
    x, y = page.display.panes[1].at
    assert x > 272 and y > 0 and page.opened.history.count() == 5

    emit(user)
    assert not any(file.modified for file in user.project.files)
    np.testing.assert_array_equal(
        px.load(tmp_path / "main.program.json").run()["image_out"], expected
    )
    user.push(user.panes["main.image_in"].save_button)
    user.answer(tmp_path / "in.pgm")
    subprocess.run(shell(samples("tutorial.md", "sh")[0]), check=True, cwd=tmp_path)
    display = cv2.imread(str(tmp_path / "display.ppm"))[y : y + 512, x : x + 512, 0]
    np.testing.assert_array_equal(display, expected)


def test_counting_objects_in_a_folder(start, tmp_path):
    (tmp_path / "photos").mkdir()
    for count in (1, 2, 3):
        picture = np.full((40, 100, 3), 30, np.uint8)
        for x in range(count):
            cv2.circle(picture, (20 + 30 * x, 20), 9, (200, 220, 180), -1)
        cv2.imwrite(str(tmp_path / "photos" / f"{count}.jpg"), picture)
    user = start(tmp_path)
    user.new("Ctrl+Shift+N", "count")
    user.draw_counter("photos")
    assert user.pixels("count") == 1
    user.keys("Ctrl+B")
    user.press("Run")
    wait_until(lambda: "3 done" in user.dialog().status.text())
    with (tmp_path / "out" / "count" / "count.csv").open(encoding="utf-8-sig") as file:
        rows = [(row[0], row[-1]) for row in csv.reader(file)]
    assert rows[1:] == [("1.jpg", "1"), ("2.jpg", "2"), ("3.jpg", "3")]


def test_a_16_bit_kernel_is_called_from_c(start, tmp_path):
    user = start(tmp_path, trusted=False)
    user.new("Ctrl+K", "level")
    user.page.text.replace_source(*samples("tutorial.md", "python"))
    emit(user)
    (tmp_path / "try.c").write_text(*samples("tutorial.md", "c"))
    printed = subprocess.check_output(shell(samples("tutorial.md", "sh")[1]), cwd=tmp_path)
    assert printed.endswith(b"0 72 1872 65535\n")


def test_the_shared_workspace_runs_unchanged(start, shared):
    user = start(shared / "workspace", "edges.program.json")
    user.keys("F5")
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo()))
    user.open("upsample.app.json")
    assert user.pixels("upsample.image_out").shape == (512, 512)
    assert not any(file.modified for file in user.project.files)
