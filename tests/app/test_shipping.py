"""The editor's Emit as and Build menus, with the real command behind them."""

import json
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialogButtonBox, QMainWindow

import pixloom as px
from pixloom.app.project import Project
from pixloom.app.shipping.menus import Shipping
from tests.support import assert_same, photo, write_kernels


@pytest.fixture
def shipping(qtbot, example):
    """`shipping.front` is the file in front."""
    qtbot.addWidget(window := QMainWindow())
    project = Project(example, window)

    def save():
        for opened in project.opened.values():
            opened.save()
        return True

    made = Shipping(project, lambda: made.front, save, window)
    made.front, made.project = example / "edges.graph.json", project
    window.setCentralWidget(made.log)
    window.show()
    yield made
    made.log.process.shut_down()


def action(menu, text):
    return next(each for each in menu.actions() if each.text() == text)


def succeeds(qtbot, shipping, gesture):
    with qtbot.waitSignal(shipping.log.process.ended, timeout=120_000) as ended:
        gesture()
    return ended.args[0]


def test_a_configuration_is_saved_in_the_document_and_used(qtbot, shipping, example):
    action(shipping.emit_menu, "Emit configurations…").trigger()
    dialog = shipping.dialog
    qtbot.keyClicks(dialog.folder, "-out/my C")
    qtbot.keyClicks(dialog.taps, "blur.dst")
    dialog.targets["host"].click()
    assert not dialog.buttons.button(QDialogButtonBox.StandardButton.Save).isEnabled()
    dialog.targets["a53-bare"].click()
    assert succeeds(qtbot, shipping, dialog.emit_button.click)
    saved = json.loads(shipping.front.read_text())
    assert saved["emit"] == {"out": "-out/my C", "taps": ["blur.dst"]}
    assert saved["targets"] == ["a53-bare"]
    assert "px_buffer blur_dst;" in (example / "-out/my C/edges.h").read_text(encoding="utf-8")

    assert succeeds(qtbot, shipping, action(shipping.build_menu, "Build").trigger)
    assert "code size" in shipping.log.text.toPlainText()
    assert succeeds(qtbot, shipping, action(shipping.emit_menu, "Model").trigger)
    assert (example / "-out/my C/libedges.a").exists()
    model, image = px.load(example / "-out/my C-model/edges.pxm"), {"image": photo()}
    assert_same(model.run(image), px.load(shipping.front).run(image))
    shipping.project.open(shipping.front).history.undo()
    assert "emit" not in shipping.project.open(shipping.front).document.tree


def test_a_failure_shows_in_the_log(qtbot, shipping, example):
    shipping.front = write_kernels(example, "raise ValueError('<b>é</b>')")
    assert not succeeds(qtbot, shipping, action(shipping.emit_menu, "C sources").trigger)
    assert "<b>é</b>" in shipping.log.text.toPlainText()
    assert shipping.log.status.text() == "Emit own.py: failed"


def test_cancel_stops_the_command_and_what_it_started(qtbot, shipping, example):
    shipping.front = write_kernels(
        example,
        """
        import subprocess
        child = subprocess.Popen(["sleep", "100"])
        print(child.pid, flush=True)
        child.wait()
        """,
    )
    action(shipping.build_menu, "Build").trigger()
    qtbot.waitUntil(lambda: shipping.log.text.toPlainText().endswith("\n"), timeout=60_000)
    child = int(shipping.log.text.toPlainText())
    assert not action(shipping.build_menu, "Build").isEnabled()
    assert not succeeds(qtbot, shipping, shipping.log.cancel_button.click)
    assert shipping.log.status.text() == "Build own.py: cancelled"
    assert action(shipping.build_menu, "Build").isEnabled() and not (example / "build").exists()
    status = Path(f"/proc/{child}/status")
    qtbot.waitUntil(lambda: not status.exists() or "zombie" in status.read_text())
