"""The inspector's fields, by mouse and keyboard."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import pixloom as px
from pixloom.app.previews.protocol.results import Override, Results
from tests.app.desk import LEFT
from tests.support import photo


def place(desk, label):
    desk.pick(label)
    desk.click(desk.empty() - QPoint(0, 240))


def remark(desk, label):
    return next(
        row for shown, row in desk.inspector.rows.each.items() if shown.label == label
    ).remark.text()


def slide(desk, slider, start, end, **options):
    QApplication.processEvents()
    ends = (QPoint(round(slider.width() * part), 8) for part in (start, end))
    desk.drag(*ends, widget=slider, **options)


def promote(desk, label, entry):
    next(
        row for shown, row in desk.inspector.rows.each.items() if shown.label == label
    ).button.click()
    desk.menu(entry)


@pytest.mark.parametrize("wired", [False, True])
def test_a_slider_drag_is_one_step_and_keeps_its_widget(desk, wired):
    desk.select("mask")
    if wired:
        promote(desk, "level", "Make it a variable")
    before, field, seen = desk.document, desk.inspector.rows.fields["level"], []
    desk.canvas.opened.changed.connect(lambda: seen.append(int(field.line.text())))
    slide(desk, field.slider, 0.1, 1)
    assert len(seen) == 4 and seen == sorted(seen) and seen[-1] == 255
    assert desk.inspector.rows.fields["level"] is field and desk.focusWidget() is field.slider
    slide(desk, field.slider, 0.5, 0)
    desk.history.undo()
    assert field.line.text() == "255"
    desk.history.undo()
    assert desk.document == before and field.line.text() == "80"


def test_a_size_slides_over_odd_numbers_and_a_bad_one_is_refused(desk):
    desk.select("blur")
    seen = set()
    desk.canvas.opened.changed.connect(
        lambda: seen.add(desk.node("blur").params.get("size", 1) % 2)
    )
    slide(desk, desk.inspector.rows.fields["size"].slider, 0, 0.4)
    assert seen == {1}
    before = desk.document
    for text, reason in (("4", "odd"), ("wide", "number"), ("-1", "must be from")):
        desk.set("size", text)
        assert reason in remark(desk, "size") and desk.document == before
    desk.set("size", "")
    assert desk.node("blur").params == {} and remark(desk, "size") == ""


def test_typing_goes_to_the_block_that_it_was_typed_for(desk):
    desk.keys("Esc")
    desk.select("mask")
    line = desk.inspector.rows.fields["level"].line
    line.setFocus()
    line.selectAll()
    QTest.keyClicks(line, "1")
    desk.validate()
    desk.click(desk.title("blur"))
    assert desk.node("mask").params["level"] == 1 and "level" not in desk.node("blur").params


def test_undo_in_a_finished_field_undoes_the_edit(desk):
    undo = QShortcut("Ctrl+Z", desk)
    undo.activated.connect(desk.history.undo)
    desk.keys("Esc")
    desk.select("mask")
    desk.set("level", "7")
    QTest.keySequence(QApplication.focusWidget(), "Ctrl+Z")
    assert desk.node("mask").params == {"level": 80}


def test_a_matrix_parameter_is_typed_in_a_grid(desk):
    kernel = next(
        kernel
        for kernel in desk.project.kernels.values()
        if [p["list_depth"] for p in kernel["parameters"][:1]] == [2]
    )
    name = kernel["parameters"][0]["name"]
    place(desk, kernel["name"])
    desk.set(f"{name} shape", "3")
    assert "2 sizes" in remark(desk, f"{name} shape")
    desk.set(f"{name} shape", "3×3")
    cells = desk.inspector.rows.fields[name].table.model()
    cells.setData(cells.index(2, 1), "2")
    matrix = np.array(desk.node(kernel["name"]).params[name])
    assert matrix.shape == (3, 3) and matrix[2, 1] == 2


def test_rename_keeps_the_wires_and_refuses_a_taken_name(desk):
    desk.select("blur")
    desk.keys("F2")
    desk.enter(QApplication.focusWidget(), "gray")
    assert "another block" in remark(desk, "name")
    desk.set("name", "weich")
    assert "weich.dst > mask.src" in desk.wires
    assert desk.canvas.selected_blocks() == [("nodes", "weich")]


def test_every_key_of_an_inlet_and_an_outlet(desk, tmp_path):
    np.arange(12, dtype="<u2").tofile(tmp_path / "frame.raw")
    desk.select("photo")
    desk.inspector.rows.fields["path"].buttons[0].click()
    desk.answer(tmp_path / "frame.raw")
    desk.choose("as", "The file's own")
    desk.choose("raw.format", "gray16")
    for label, text in (("raw.width", "4"), ("raw.height", "3"), ("bits", "12"), ("bits", "17")):
        desk.set(label, text)
    assert "<= 16" in remark(desk, "bits")
    raw = {"format": "gray16", "width": 4, "height": 3}
    assert desk.document.tree["inlets"]["photo"] == {"path": "frame.raw", "raw": raw, "bits": 12}
    assert desk.canvas.drawing.results.tensors["photo"].shape == (3, 4)
    desk.choose("raw.format", "Not a raw file")
    assert desk.document.sources["photo"].raw is None
    desk.select("out")
    desk.choose("type", "npy")
    assert desk.document.sinks["out"].type == "npy"


def test_a_variable_takes_every_type_a_grid_and_a_file(desk, tmp_path):
    place(desk, "Variable")

    def value():
        assert not desk.item("value").faulty
        entry = desk.document.diagram.variables["value"]
        return entry.dtype, entry.path or entry.value

    desk.set("value", "300.6")
    desk.choose("type", "u8")
    assert value() == ("u8", 255)
    desk.choose("type", "bool")
    desk.inspector.rows.fields["value"].box.click()
    assert value() == ("bool", False)
    desk.choose("type", "string")
    desk.set("value", "Größe, 寸法")
    assert value() == ("string", "Größe, 寸法")
    desk.choose("type", "s16")
    desk.set("shape", "2x3")
    table = desk.inspector.rows.fields["value"].table
    table.model().setData(table.model().index(0, 2), "-7")
    table.setCurrentIndex(table.model().index(0, 0))
    QApplication.clipboard().setText("1\t2\r\n3\t4\r\n")
    table.setFocus()
    QTest.keySequence(table, "Ctrl+V")
    assert value() == ("s16", [[1, 2, -7], [3, 4, 0]])
    table.model().setData(table.model().index(0, 0), "1.5")
    assert "whole" in remark(desk, "value")
    desk.set("shape", "2, 1, 2")
    assert value() == ("s16", [[[1, 2]], [[0, 0]]])
    np.save(tmp_path / "weights.npy", np.ones((2, 2), ">f8"))
    desk.set("file", "photo.png")
    assert ".npy" in remark(desk, "file")
    desk.set("file", "weights.npy")
    assert value() == ("f64", "weights.npy")


def test_the_eyedropper_sets_a_range_that_holds_what_was_picked(desk, qtbot):
    desk.drag(desk.output("photo"), desk.empty() - QPoint(0, 200))
    desk.search("in_range")
    desk.drag(desk.output("in_range.dst"), desk.input("out"))
    with qtbot.waitSignal(desk.inspector.colour_wanted, timeout=0) as asked:
        QTest.mouseClick(desk.inspector.eyedropper, LEFT)
    assert asked.args == ["photo"]
    patch = photo()[380:390, 100:110].reshape(-1, 3)
    desk.inspector.take_colour(patch)
    assert desk.node("in_range").params == {
        "low": patch.min(0).tolist(),
        "high": patch.max(0).tolist(),
    }
    desk.project.save()
    mask = px.load(desk.document.path, backend="reference").run()["out"]
    assert mask[380:390, 100:110].all() and mask.mean() < 64
    desk.enter(desk.inspector.rows.fields["low"].numbers[1], "3")
    assert desk.node("in_range").params["low"] == [patch[:, 0].min(), 3, patch[:, 2].min()]


def test_a_process_shows_its_variables_and_the_graph_says_who_overrides_them(desk):
    level = {"level": {"dtype": "u8", "value": 9}}
    path = desk.project.create("part", "graph", {"format": 1, "variables": level})
    place(desk, "part")
    assert desk.inspector.rows.fields["level"].line.text() == "9"
    desk.set("level", "60")
    assert desk.node("part").params == {"level": 60}
    desk.open(path.name)
    desk.canvas.show_results(Results(path, overrides={"level": Override("chain.program.json", 60)}))
    assert remark(desk, "level") == "chain.program.json overrides it with 60."


def test_every_registry_kernel_is_drawn_and_its_defaults_can_be_typed_back(desk):
    desk.project.create("all", "graph")
    desk.open("all.graph.json", live=False)
    for template in desk.palettes.tree.templates.values():
        if template.place[0] != "Kernel":
            continue
        desk.canvas.editing.add(template, (0, 0))
        assert {
            p["name"] for p in template.described["parameters"]
        } < desk.inspector.rows.fields.keys()
        for shown, row in list(desk.inspector.rows.each.items()):
            if (line := getattr(row.field, "line", None)) and line.text():
                line.setModified(True)
                QTest.keyClick(line, Qt.Key.Key_Return)
                assert row.remark.text() == "", (template.label, shown.label)
        desk.history.setIndex(0)


def test_the_eyedropper_says_which_colour_it_sets(desk):
    desk.drag(desk.output("photo"), desk.empty())
    desk.search("rotate_by")
    assert desk.inspector.eyedropper.text() == "Pick colour from the image"
    assert desk.inspector.eyedropper_help.text().startswith("The colour around the image")
