"""Columns are chosen from a list, and formulas complete names."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pixloom.runtime.documents.registry import registry
from tests.app.desk import LEFT
from tests.support import write

BLOBS = {"src": "parts.blobs"}


@pytest.fixture
def desk(desk, tmp_path):
    nodes = {
        "parts": {"kernel": "connected_components", "in": {"src": "gray"}},
        "keep": {"kernel": "filter_table", "in": BLOBS},
        "some": {"kernel": "select_columns", "in": BLOBS},
        "sums": {"kernel": "summarise", "in": BLOBS},
        "scaled": {"kernel": "scale_column", "in": BLOBS},
        "one": {"kernel": "calculate", "in": {"a": "parts.blobs"}},
        "pixels": {"kernel": "formula", "in": {"a": "photo"}},
    }
    inlets = {"photo": {"path": "photo.png"}, "gray": {"path": "photo.png", "as": "gray8"}}
    write(tmp_path, "tables.program.json", inlets=inlets, nodes=nodes)
    desk.open("tables.program.json").activateWindow()
    assert QTest.qWaitForWindowActive(desk)
    return desk


def field(desk, node, label):
    desk.select(node)
    QApplication.processEvents()
    return desk.inspector.rows.fields[label]


def type_keys(line, *keys):
    """Texts and keys, which go to the open list as they do from a keyboard."""
    line.setFocus()
    line.selectAll()
    for key in (each for text in keys for each in (text if isinstance(text, str) else [text])):
        QTest.keyClick(QApplication.activePopupWidget() or line, key)


def test_a_column_and_several_columns_are_chosen_from_the_table_that_arrives(desk):
    QTest.mouseClick(field(desk, "keep", "column").button, LEFT)
    desk.menu("width")
    assert desk.node("keep").params == {"column": "width"}
    columns = field(desk, "some", "columns")
    for name in ("area", "x"):
        QTest.mouseClick(columns.button, LEFT)
        desk.menu(name)
    assert desk.node("some").params["columns"] == ["y", "area"] and columns.line.text() == "y, area"
    desk.set("columns", "left, top")
    assert desk.node("some").params["columns"] == ["left", "top"]
    assert not desk.item("some").faulty


@pytest.mark.parametrize(
    ("node", "keys", "formula"),
    [
        ("keep", ["wi", Qt.Key.Key_Tab, " > med", Qt.Key.Key_Tab, "x)"], "width > median(x)"),
        ("one", ["a.ar", Qt.Key.Key_Tab, " * p"], "a.area * p"),
        ("pixels", ["a.", *[Qt.Key.Key_Down] * 2, Qt.Key.Key_Return, " + x"], "a.g + x"),
        ("keep", ["he", Qt.Key.Key_Escape, "ight > 2"], "height > 2"),
    ],
)  # fmt: skip
def test_a_formula_completes_names_and_is_one_edit(desk, node, keys, formula):
    type_keys(field(desk, node, "formula").line, *keys, Qt.Key.Key_Return)
    assert desk.node(node).params == {"formula": formula} and not desk.item(node).faulty
    assert desk.history.count() == 1


def test_a_list_of_formulas_has_a_line_for_each(desk):
    lines = field(desk, "sums", "values").lines
    type_keys(lines[2], "far = highest(hypot(x, y))", Qt.Key.Key_Return)
    type_keys(lines[0], Qt.Key.Key_Delete, Qt.Key.Key_Return)
    values = ["mean(area)", "far = highest(hypot(x, y))"]
    assert desk.node("sums").params["values"] == values and not desk.item("sums").faulty
    assert [line.text() for line in lines if not line.isHidden()] == [*values, ""]


def test_no_two_fields_have_one_label(desk):
    desk.select("scaled")
    labels = [prop.label for prop in desk.inspector.rows.each]
    assert len(set(labels)) == len(labels) and {"name", "node name"} < set(labels)


def test_the_marks_name_ports_and_parameters_that_the_kernel_has():
    for signature in (kernel.signature for kernel in registry().kernels.values()):
        for parameter in signature.parameters.values():
            assert parameter.column_of in (None, *signature.inputs)
            assert set(parameter.formula or ()) <= signature.parameters.keys()


def test_a_fix_shows_its_whole_text_and_leaves_the_keys_to_the_canvas(desk, tmp_path):
    nodes = {
        "slope": {"kernel": "sobel", "in": {"src": "photo"}},
        "sum": {"kernel": "add", "in": {"a": "photo", "b": "slope.dx"}},
    }
    write(tmp_path, "fix.program.json", inlets={"photo": {"path": "photo.png"}}, nodes=nodes)
    desk.inspector.setFixedWidth(160)
    desk.open("fix.program.json").select("sum")
    QApplication.processEvents()
    button = desk.inspector.quick_fix
    metrics = button.fontMetrics()
    assert metrics.horizontalAdvance(button.text()) > button.width()
    assert button.height() >= 2 * metrics.height()
    QTest.mouseClick(button, LEFT)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_M)
    assert "convert" in desk.document.diagram.nodes and desk.node("sum").bypass


def test_enter_keeps_what_is_typed_though_a_word_is_on_offer(desk):
    type_keys(field(desk, "sums", "values").lines[0], "n = count", Qt.Key.Key_Return)
    assert desk.node("sums").params["values"][0] == "n = count"
