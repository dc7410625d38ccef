"""Making, opening and renaming kernels, graphs, programs and applications in the real window."""

import json

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDockWidget

import pixloom as px
from pixloom.app import launch, preferences
from pixloom.app.chain.kernel_source import NewPort, kernel_code
from pixloom.app.theme import theme
from pixloom.app.window import Window
from pixloom.runtime.documents.edits import EditError
from tests.app.user import wait_until
from tests.support import opencv_edges, photo, run_kernel, write, write_kernels

TWICE = "px.tile([[src, src], [src, src]])"


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ([NewPort("src", "u16", 3, reach=(1, 2, 0, 3))], [NewPort("dst", "f32", 1)]),
        (
            [NewPort("src", channels=1, step=(2, 3), reach=(1, 1, 1, 1))],
            [NewPort("dst", channels=4)],
        ),
        ([NewPort("src", step=(2, 2))], [NewPort("dst", "s16", step=(2, 4))]),
        (
            [NewPort("dx", "s16", reach=(1, 0, 0, 0)), NewPort("dy", "f64", 3)],
            [NewPort("big", "u32", 2, (3, 1)), NewPort("same")],
        ),
    ],
)
def test_a_new_kernel_runs_with_the_ports_that_were_asked_for(tmp_path, inputs, outputs):
    write_kernels(tmp_path, "").write_text(kernel_code("made", inputs, outputs), encoding="utf-8")
    assert px.validate(tmp_path) == []
    arrays = {
        port.name: np.full(
            (12, 18, port.channels or 1), 7, getattr(px, port.element).numpy
        ).squeeze()
        for port in inputs
    }
    results = run_kernel("workspace:made", arrays, folder=tmp_path, backend="reference")
    across, down = inputs[0].step
    for port in outputs:
        shape = (12 // down * port.step[1], 18 // across * port.step[0], port.channels or 1)
        expected = np.full(shape, 7, getattr(px, port.element).numpy).squeeze()
        np.testing.assert_array_equal(results[port.name], expected, strict=True)


@pytest.mark.parametrize("name", ["", "two words", "class", "_hidden", "px", "../up"])
def test_a_kernel_needs_a_python_name(name):
    with pytest.raises(EditError):
        kernel_code(name, [NewPort("src")], [NewPort("dst")])


def test_down_the_chain_to_a_kernel_and_back(start, example):
    user = start(example, "upsample.app.json")
    user.page.programs.itemDoubleClicked.emit(user.row(user.page.programs, "upsample"))
    user.descend("process")
    assert user.pixels("result").shape == (512, 512)  # the program's file, not the sample photo
    user.descend("up")
    assert user.faults == []
    kernel = user.page
    output = kernel.ports.topLevelItem(1)
    assert [output.child(row).text(1) for row in range(3)] == ["u8", "any", "2×2"]

    user.write_code(TWICE, "src.blurred()")
    user.keys("Ctrl+S")
    assert "upsample.py: upsample: line 7" in user.faults[0]
    assert list(kernel.editor.faults) == [7]
    user.push(kernel.crumbs[1])
    assert user.page.file.path.name == "upsample.program.json"
    assert len(user.faults) == 1 and user.item("process").faulty
    user.live.problems.itemClicked.emit(user.live.problems.item(0))
    assert user.page is kernel and kernel.editor.textCursor().blockNumber() == 6

    user.push(kernel.crumbs[1])
    file = example / "kernels" / "upsample.py"
    file.write_text(file.read_text().replace("src.blurred()", "255 - src"))  # in another editor
    wait_until(lambda: "image_out" in user.panes)
    np.testing.assert_array_equal(user.pixels("image_out"), 255 - photo("in_grey_256x256.png"))
    assert "255 - src" in kernel.editor.toPlainText() and not kernel.file.modified


def test_renames_reach_what_uses_them(start, example):
    user = start(example, "upsample.program.json", "upsample.graph.json")
    user.select("result")
    user.set("name", "larger")
    program = user.project.open(example / "upsample.program.json")
    assert program.document.sinks["image_out"].source == "process.larger"
    user.keys("Ctrl+Z")
    assert not program.modified
    user.keys("Ctrl+Shift+Z")

    user.rename("upsample.graph.json", "edges")
    assert "exists already" in user.dialog().refusal.text()
    user.answer("grow")
    user.rename("upsample.program.json", "main")
    user.rename("kernels/upsample.py", "twice")
    assert px.validate(example) == []  # whole on disk, without the edit that is still unsaved
    assert "larger" not in (example / "main.program.json").read_text()
    user.keys("Ctrl+Z")
    assert user.document.diagram.nodes["up"].kernel == "workspace:twice"
    user.keys("Ctrl+Shift+Z")

    user.open("main.program.json")
    user.select("image_out")
    user.set("name", "big")
    user.open("kernels/twice.py")
    assert user.faults == []
    source = user.page.text.source.replace("src", "small")
    user.page.text.replace_source(source)
    user.keys("Ctrl+S")
    assert user.faults == []
    user.write_code("def twice", "def double")
    user.keys("Ctrl+S")
    assert user.faults == []
    user.keys("Ctrl+S")
    assert px.validate(example) == []
    node = json.loads((example / "grow.graph.json").read_text())["nodes"]["up"]
    assert node == {"kernel": "workspace:double", "in": {"small": "image"}}
    panes = json.loads((example / "upsample.app.json").read_text())["display"]["panes"]
    assert [pane["show"] for pane in panes] == ["main.image_in", "main.big"]


def test_taps_follow_renames(start, example):
    taps = {
        "upsample.graph.json": "up.dst",
        "upsample.program.json": "process.up.dst",
        "upsample.app.json": "upsample.process.up.dst",
    }
    for name, tap in taps.items():
        tree = json.loads((example / name).read_text()) | {"emit": {"taps": [tap]}}
        (example / name).write_text(json.dumps(tree))
    user = start(example, "upsample.graph.json")

    def tapped():
        return [tap for d in user.project.documents().values() for tap in d.body.emit.taps]

    user.select("up")
    user.set("name", "grow")
    assert sorted(tapped()) == ["grow.dst", "process.grow.dst", "upsample.process.grow.dst"]
    user.keys("Ctrl+Z")
    assert not any(file.modified for file in user.project.files)
    user.rename("upsample.program.json", "main")
    assert sorted(tapped()) == ["main.process.up.dst", "process.up.dst", "up.dst"]


def test_a_kernel_is_tried_with_other_values_and_searched(start, tmp_path):
    file = write_kernels(
        tmp_path,
        """
        @px.kernel
        def lift(src: px.Image[px.u16], amount: int = 5) -> px.Image[px.u16]:
            return src // 2 + amount
        """,
    )
    user = start(tmp_path, "kernels/own.py")
    half, trial = user.pixels("src") // 2, user.window.trial
    user.enter(trial.rows.fields["amount"], "300")
    np.testing.assert_array_equal(user.pixels("dst"), half + 300)
    user.push(trial.reset_button)
    np.testing.assert_array_equal(user.pixels("dst"), half + 5)

    editor, source, found = user.page.editor, file.read_text(), []
    user.keys("Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "amount")
    for _ in range(3):
        found.append(editor.textCursor().selectionStart())
        QTest.keySequence(editor.finder.line, "Return")
    assert found == [source.index("amount"), source.rindex("amount"), source.index("amount")]
    QTest.keySequence(editor.finder.line, "Esc")
    assert editor.hasFocus() and not user.page.file.modified


def test_a_camera_is_previewed_with_a_photo(start, tmp_path):
    write(
        tmp_path,
        "main.program.json",
        inlets={"eye": {"path": "camera:99", "as": "gray8"}},
        nodes={"flip": {"kernel": "bitwise_not", "in": {"src": "eye"}}},
        outlets={"result": {"from": "flip.dst"}},
    )
    user = start(tmp_path)
    np.testing.assert_array_equal(user.pixels("result"), ~user.pixels("eye"))
    assert "sample photo" in user.panes["eye"].readout.text()


def test_the_first_start_and_what_the_next_one_remembers(start, tmp_path):
    user = start(window=launch.first_window(None))
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo()))
    example = user.root
    user.keys("Ctrl+Shift+T")
    user.window.docks["Palettes"].close()
    user.open("upsample.program.json")
    user.window.switch_to(tmp_path)
    user = start(window=Window.living[-1])
    assert preferences.recent_workspaces() == [tmp_path, example] and user.page is None
    user.press("Open the example", user.window)
    user.leave()

    theme.use(dark=True)
    user = start(window=launch.first_window(None))
    assert not theme.dark and not user.window.findChild(QDockWidget, "Palettes").isVisible()
    assert user.page.file.path == example / "upsample.program.json" and user.tabs.count() == 3
    assert user.pixels("image_out").shape == (512, 512)
    theme.use(dark=True)
