"""The Batch dialog, driven by keys and clicks, on the real command."""

import shlex
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from pixloom.app.batch.dialog import BatchDialog
from tests.batches import gray, levels, load, measuring, picture, run, statuses
from tests.support import write

PATIENCE = 100_000


def shown(qtbot, program):
    dialog = BatchDialog(None, program)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def click(qtbot, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_a_batch_with_a_bad_file(qtbot, tmp_path):
    program, modules = measuring(tmp_path, 3), set(sys.modules)
    (tmp_path / "in" / "<b>bad.png").write_text("no picture")
    (tmp_path / "in").rename(tmp_path / "my photos")
    dialog = shown(qtbot, program)
    qtbot.keyClicks(dialog.form.inlets["image"], "my photos/*.png")
    qtbot.keyClicks(dialog.form.settings, "up.by=0 find.level=1")
    with qtbot.waitSignal(dialog.batch.ended, timeout=PATIENCE):
        click(qtbot, dialog.run_button)
    out = tmp_path / "out" / "measure"
    np.testing.assert_array_equal(load(out / "bright" / "2.png"), picture(2))
    assert dialog.status.text().startswith("3 done, 1 failed")
    assert "<b>bad.png can't be read" in dialog.log.toPlainText()
    assert not any(name.startswith("pixloom_workspace") for name in set(sys.modules) - modules)

    again = shown(qtbot, program)
    click(qtbot, again.copy_button)
    _, _, file, _, folder, *rest = shlex.split(QGuiApplication.clipboard().text())
    assert statuses(run(file, folder, *rest, status=1))["2.png"] == "current"


@pytest.mark.long
def test_the_dialog_asks_about_a_sequence_and_about_earlier_results(qtbot, tmp_path):
    for number in range(3):
        gray(tmp_path / f"day1/{number}.png", 10 + number)
        gray(tmp_path / f"day2/{number}.png", 20 + number)
    program = write(
        tmp_path,
        "late.program.json",
        inlets={"a": {"path": "day1"}},
        nodes={"last": {"kernel": "delay", "in": {"src": "a"}}},
        outlets={"y": {"from": "last.dst"}},
    )
    dialog = shown(qtbot, program)
    for folder, answer, expected in (
        ("day1", "One sequence", [10, 10, 11]),
        ("day2", "Replace", [20, 20, 21]),
    ):
        dialog.form.inlets["a"].setText(folder)
        with qtbot.waitSignal(dialog.batch.ended, timeout=PATIENCE):
            click(qtbot, dialog.run_button)
        (box,) = (box for box in dialog.findChildren(QMessageBox) if box.isVisible())
        with qtbot.waitSignal(dialog.batch.ended, timeout=PATIENCE):
            click(qtbot, next(button for button in box.buttons() if button.text() == answer))
        assert list(levels(tmp_path / "out/late/y").values()) == expected
    assert "--overwrite" not in dialog.form.arguments()


def test_stop_ends_a_kernel_that_hangs(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))
    monkeypatch.setattr("pixloom.app.project.process._GRACE_MS", 100)
    dialog = shown(qtbot, measuring(tmp_path))
    click(qtbot, dialog.run_button)
    qtbot.waitUntil(
        lambda: (tmp_path / "gate").exists() and dialog.bar.value() > 0, timeout=PATIENCE
    )
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert dialog.isVisible() and dialog.batch.process.is_running
    with qtbot.waitSignal(dialog.batch.ended, timeout=PATIENCE):
        click(qtbot, dialog.stop_button)
    with qtbot.waitSignal(dialog.batch.ended, timeout=PATIENCE) as ended:
        click(qtbot, dialog.run_button)
    counts = ended.args[0].counts
    assert counts["current"] and counts["current"] + counts["done"] == 12
