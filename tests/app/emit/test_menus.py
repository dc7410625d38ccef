"""The editor's Emit as and Build menus, with the real command behind them."""

import json
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialogButtonBox, QMainWindow, QMessageBox

import pixloom as px
from pixloom.app.emit.menus import EmitMenus
from pixloom.app.project.project import Project
from tests.support import assert_same, photo, write_kernels


@pytest.fixture
def emit_menus(qtbot, example):
    """`emit_menus.front` is the file in front."""
    qtbot.addWidget(window := QMainWindow())
    project = Project(example, window)

    def save():
        for opened in project.opened.values():
            opened.save()
        return True

    made = EmitMenus(project, lambda: made.front, save, window)
    made.front, made.project = example / "edges.graph.json", project
    window.setCentralWidget(made.log)
    window.show()
    yield made
    made.log.process.shut_down()


def action(menu, text):
    return next(each for each in menu.actions() if each.text() == text)


def succeeds(qtbot, emit_menus, gesture):
    with qtbot.waitSignal(emit_menus.log.process.ended, timeout=120_000) as ended:
        gesture()
    return ended.args[0]


@pytest.mark.long
def test_a_configuration_is_saved_in_the_document_and_used(qtbot, emit_menus, example):
    action(emit_menus.emit_menu, "Emit configurations…").trigger()
    dialog = emit_menus.dialog
    qtbot.keyClicks(dialog.folder, "-out/my C")
    qtbot.keyClicks(dialog.taps, "blur.dst")
    dialog.targets["host"].click()
    assert not dialog.buttons.button(QDialogButtonBox.StandardButton.Save).isEnabled()
    dialog.targets["a53-bare"].click()
    assert succeeds(qtbot, emit_menus, dialog.emit_button.click)
    saved = json.loads(emit_menus.front.read_text())
    assert saved["emit"] == {"out": "-out/my C", "taps": ["blur.dst"]}
    assert saved["targets"] == ["a53-bare"]
    assert "px_buffer blur_dst;" in (example / "-out/my C/edges.h").read_text(encoding="utf-8")

    assert succeeds(qtbot, emit_menus, action(emit_menus.build_menu, "Build").trigger)
    assert "code size" in emit_menus.log.text.toPlainText()
    assert succeeds(qtbot, emit_menus, action(emit_menus.emit_menu, "Model").trigger)
    assert (example / "-out/my C/libedges.a").exists()
    model, image = px.load(example / "-out/my C-model/edges.pxm"), {"image": photo()}
    assert_same(model.run(image), px.load(emit_menus.front).run(image))
    emit_menus.project.open(emit_menus.front).history.undo()
    assert "emit" not in emit_menus.project.open(emit_menus.front).document.tree


@pytest.mark.long
def test_a_folder_outside_the_workspace_is_asked_about(qtbot, emit_menus, example):
    tree = json.loads(emit_menus.front.read_text()) | {"emit": {"out": "../outside"}}
    emit_menus.front = example / "strange.graph.json"
    emit_menus.front.write_text(json.dumps(tree))
    outside, emit = example.parent / "outside", action(emit_menus.build_menu, "Emit").trigger

    def question():
        (box,) = (b for b in emit_menus.parent().findChildren(QMessageBox) if b.isVisible())
        assert str(outside) in box.text() and not emit_menus.log.process.is_running
        return {button.text().replace("&", ""): button for button in box.buttons()}

    action(emit_menus.build_menu, "Build").trigger()
    question()["Cancel"].click()
    emit()
    assert not outside.exists()
    assert succeeds(qtbot, emit_menus, question()["Write there"].click)
    assert (outside / "strange.c").exists()
    assert succeeds(qtbot, emit_menus, emit)  # once is enough

    action(emit_menus.emit_menu, "Emit configurations…").trigger()
    emit_menus.dialog.folder.setText("../chosen")
    assert succeeds(qtbot, emit_menus, emit_menus.dialog.emit_button.click)
    assert (example.parent / "chosen" / "strange.c").exists()


def test_a_failure_shows_in_the_log(qtbot, emit_menus, example):
    emit_menus.front = write_kernels(example, "raise ValueError('<b>é</b>')")
    assert not succeeds(qtbot, emit_menus, action(emit_menus.emit_menu, "C sources").trigger)
    assert "<b>é</b>" in emit_menus.log.text.toPlainText()
    assert emit_menus.log.status.text() == "Emit own.py: failed"


def test_cancel_stops_the_command_and_what_it_started(qtbot, emit_menus, example):
    emit_menus.front = write_kernels(
        example,
        """
        import subprocess
        child = subprocess.Popen(["sleep", "100"])
        print(child.pid, flush=True)
        child.wait()
        """,
    )
    action(emit_menus.build_menu, "Build").trigger()
    qtbot.waitUntil(lambda: emit_menus.log.text.toPlainText().endswith("\n"), timeout=60_000)
    child = int(emit_menus.log.text.toPlainText())
    assert not action(emit_menus.build_menu, "Build").isEnabled()
    assert not succeeds(qtbot, emit_menus, emit_menus.log.cancel_button.click)
    assert emit_menus.log.status.text() == "Build own.py: cancelled"
    assert action(emit_menus.build_menu, "Build").isEnabled() and not (example / "build").exists()
    status = Path(f"/proc/{child}/status")
    qtbot.waitUntil(lambda: not status.exists() or "zombie" in status.read_text())
