"""Each gesture on the canvas, by mouse and keyboard, and the one step that undoes it."""

import itertools
import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QPixmapCache, QTextDocumentFragment, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

import pixloom as px
from pixloom.app.canvas.templates import templates_for
from pixloom.app.canvas.view import ZOOMS
from pixloom.runtime.documents import edits, storage
from tests.app.desk import LEFT
from tests.support import EXAMPLE, assert_same, write

Key = Qt.KeyboardModifier


def run(desk):
    desk.project.save()
    return px.load(desk.document.path, backend="reference").run()


def one_step(desk, before):
    """The last gesture is undone in one step, and the canvas follows both ways."""
    after = desk.document
    desk.assert_agrees()
    desk.history.undo()
    assert desk.document == before
    desk.assert_agrees()
    desk.history.redo()
    assert desk.document == after != before


def assert_apart(desk):
    for a, b in itertools.combinations(desk.canvas.blocks.values(), 2):
        assert not a.frame.intersects(b.frame), (a.block, b.block)


def add(desk, label, at=None):
    desk.pick(label)
    desk.click(at or desk.empty() - QPoint(0, 200))


def test_the_connector_wires_with_two_clicks(desk):
    desk.pick("Connector")
    desk.click(desk.output("gray.dst"))
    desk.click(desk.input("mask.src"))
    assert "gray.dst > mask.src" in desk.wires
    assert desk.canvas.tool is None and not desk.palettes.tree.selectedItems()
    desk.pick("Connector")
    desk.click(desk.title("blur"))
    desk.click(desk.title("out"))
    assert "blur.dst > out.from" in desk.wires and desk.history.count() == 2


def test_a_palette_entry_is_dragged_to_the_canvas_or_into_a_wire(desk):
    tree, before = desk.palettes.tree, desk.document
    desk.drop(tree.mimeData([desk.palettes.entry("Variable")]), desk.empty())
    assert desk.item("value").frame.contains(desk.canvas.mapToScene(desk.empty()))
    one_step(desk, before)
    desk.drop(tree.mimeData([desk.palettes.entry("dilate")]), desk.on_wire("out.from"))
    assert {"mask.dst > dilate.src", "dilate.dst > out.from"} < desk.wires
    assert_apart(desk)


def test_the_palettes_filter_and_offer_what_the_document_can_hold(desk):
    desk.project.create("inner", "graph")
    desk.project.create("outer", "graph", {"format": 1, "nodes": {"a": {"graph": "inner"}}})
    assert desk.palettes.entry("outer").parent().text(0) == "Process from graph"
    assert desk.palettes.entry("Inlet") and not desk.palettes.entry("Input")
    assert desk.palettes.entry("read_codes").text(1) == "host"
    desk.open("inner.graph.json")
    assert [
        label for label in ("Input", "Inlet", "inner", "outer") if desk.palettes.entry(label)
    ] == ["Input"]
    desk.palettes.filter.setText("gauss blur")
    assert not desk.palettes.entry("sobel")
    QTest.keyClick(desk.palettes.filter, Qt.Key.Key_Return)
    assert desk.node("gaussian_blur").kernel == "gaussian_blur"


def test_tab_searches_at_the_cursor(desk):
    desk.hover(desk.empty())
    desk.keys("Tab")
    desk.search("([")
    assert desk.history.count() == 0
    desk.search("erode")
    assert desk.item("erode").frame.contains(desk.canvas.mapToScene(desk.empty()))


def test_tab_over_a_wire_inserts_in_line(desk):
    desk.hover(desk.on_wire("mask.src"))
    desk.keys("Tab")
    desk.search("erode")
    assert {"blur.dst > erode.src", "erode.dst > mask.src"} < desk.wires
    assert {item.y() for item in desk.canvas.blocks.values()} == {0}
    assert_apart(desk)


def test_a_users_text_stays_text(desk):
    desk.canvas.opened.edit("Note", edits.put(desk.document, ("nodes", "blur", "note"), "<b>&"))
    at, viewport = desk.title("blur"), desk.canvas.viewport()
    event = QHelpEvent(QHelpEvent.Type.ToolTip, at, viewport.mapToGlobal(at))
    QApplication.sendEvent(viewport, event)
    assert "<b>&" in QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
    QToolTip.hideText()


def test_a_wire_dropped_on_nothing_searches_by_type(desk):
    before = desk.document
    desk.drag(desk.output("gray.dst"), desk.empty())
    labels = {template.label for template in QApplication.activePopupWidget().shown}
    assert {"sobel", "Outlet"} < labels and not {"rgb_to_gray", "Inlet", "Variable"} & labels
    desk.search("sobel")
    assert "gray.dst > sobel.src" in desk.wires
    one_step(desk, before)


def test_a_parameter_dropped_on_nothing_becomes_a_variable(desk):
    expected = run(desk)
    desk.drag(desk.input("mask.level"), desk.empty())
    desk.search("variable")
    assert desk.document.tree["variables"] == {"level": {"dtype": "u8", "value": 80}}
    assert_same(run(desk), expected)
    desk.drag(desk.output("level"), desk.input("blur.size"))
    assert "takes a constant" in desk.messages[-1] and "level > blur.size" not in desk.wires


def test_a_wire_is_lifted_moved_cut_and_left_alone(desk):
    before = desk.document
    desk.click(desk.input("mask.src"))
    desk.right_click(desk.input("mask.src"))
    QApplication.activePopupWidget().close()
    desk.drag(desk.input("mask.src"), desk.empty(), release=False)
    desk.keys("Esc")
    QTest.mouseRelease(desk.canvas.viewport(), LEFT, pos=desk.empty())
    assert desk.document == before
    desk.assert_agrees()
    desk.drag(desk.input("mask.src"), desk.input("out"))
    assert desk.wires == {"photo > gray.src", "gray.dst > blur.src", "blur.dst > out.from"}
    one_step(desk, before)
    desk.drag(desk.input("out"), desk.empty())
    desk.click(desk.on_wire("blur.src"))
    desk.keys("Del")
    assert desk.wires == {"photo > gray.src"}
    at = desk.on_wire("gray.src")
    desk.drag(at - QPoint(0, 60), at + QPoint(4, 60), Key.AltModifier | Key.ShiftModifier)
    assert desk.wires == set()


def test_a_node_dropped_on_a_wire_is_spliced_in(desk):
    add(desk, "erode")
    before = desk.document
    desk.drag(desk.title("erode"), desk.on_wire("mask.src"))
    assert {"blur.dst > erode.src", "erode.dst > mask.src"} < desk.wires
    assert_apart(desk)
    one_step(desk, before)


def test_a_cycle_is_refused(desk):
    desk.drag(desk.output("mask.dst"), desk.input("blur.src"))
    assert "cycle" in desk.messages[-1] and desk.history.count() == 0
    desk.assert_agrees()


@pytest.mark.parametrize(("bits", "white"), [(12, 4095), (None, 65535)])
def test_a_refused_wire_offers_a_conversion_that_keeps_white(desk, tmp_path, bits, white):
    ramp = np.linspace(0, white, 256).round().astype(np.uint16).reshape(16, 16)
    np.save(tmp_path / "deep.npy", ramp)
    np.save(tmp_path / "none.npy", np.zeros((16, 16), np.uint8))
    write(
        tmp_path,
        "deep.program.json",
        inlets={"deep": {"path": "deep.npy", "bits": bits}, "none": {"path": "none.npy"}},
        nodes={"sum": {"kernel": "add", "in": {"a": "none"}}},
        outlets={"out": {"from": "sum.dst"}},
    )
    before = desk.open("deep.program.json").document
    desk.drag(desk.output("deep"), desk.input("sum.b"))
    assert "u16" in desk.messages[-1] and "u8" in desk.messages[-1] and desk.document == before
    desk.menu("Convert")
    np.testing.assert_array_equal(run(desk)["out"], np.arange(256).reshape(16, 16))
    assert_apart(desk)
    one_step(desk, before)


def test_the_first_conversion_to_signed_bytes_loses_no_value(desk, tmp_path):
    ramp = np.arange(256).reshape(16, 16)
    np.save(tmp_path / "ramp.npy", ramp.astype(np.uint8))
    np.save(tmp_path / "none.npy", np.zeros((16, 16), np.int8))
    write(
        tmp_path,
        "signed.program.json",
        inlets={"ramp": {"path": "ramp.npy"}, "none": {"path": "none.npy"}},
        nodes={"sum": {"kernel": "add", "in": {"a": "none"}}},
        outlets={"out": {"from": "sum.dst", "type": "npy"}},
    )
    desk.open("signed.program.json").drag(desk.output("ramp"), desk.input("sum.b"))
    desk.menu("Convert")
    np.testing.assert_array_equal(run(desk)["out"], ramp - 128)


def test_a_fault_is_marked_and_mended_from_the_menu(desk):
    add(desk, "add")
    desk.drag(desk.output("gray.dst"), desk.input("add.a"))
    desk.drag(desk.output("photo"), desk.input("add.b"))
    desk.menu("Wire anyway")
    assert [block.name for block, item in desk.canvas.blocks.items() if item.faulty] == ["add"]
    assert "channel" in desk.item("add").help()
    desk.right_click(desk.title("add"))
    desk.menu("Insert rgb_to_gray")
    assert not desk.item("add").faulty
    labels = {item.wire.source: item.label for item in desk.canvas.all_pipes()}
    assert (labels["photo"], labels["gray.dst"]) == ("u8×3 512×512", "u8 512×512")


def test_a_dropped_image_becomes_an_inlet_or_relinks_one(desk, tmp_path):
    other = tmp_path / "other.v2.png"
    (tmp_path / "photo.png").rename(other)
    desk.drop_files([other], desk.empty())
    assert desk.document.tree["inlets"]["other_v2"] == {"path": "other.v2.png"}
    assert desk.item("photo").faulty
    desk.drop_files([other], desk.title("photo"))
    assert not desk.item("photo").faulty and len(desk.document.sources) == 2


def test_what_is_missing_keeps_its_wires_and_is_relinked(desk, tmp_path):
    wires, document = desk.wires, edits.put(desk.document, ("nodes", "blur", "kernel"), "gone")
    desk.canvas.opened.edit("Break", edits.put(document, ("inlets", "photo", "path"), "gone.png"))
    assert desk.item("blur").appearance.mark == "missing"
    desk.assert_agrees()
    desk.right_click(desk.title("blur"))
    desk.menu("Relink")
    desk.search("box_blur")
    desk.select("photo")
    desk.inspector.quick_fix.click()
    desk.answer(tmp_path / "photo.png")
    assert desk.wires == wires and not desk.canvas.drawing.results.faults


def test_an_untrusted_kernel_is_a_placeholder_with_its_wires(desk):
    desk.project.trusted = False
    own = edits.put(desk.document, ("nodes", "blur", "kernel"), "workspace:own")
    desk.canvas.opened.edit("Use", own)
    assert desk.item("blur").appearance.mark == "untrusted"
    desk.assert_agrees()


def test_a_box_is_selected_copied_and_pasted_in_another_tab(desk):
    desk.drag(desk.title("photo") - QPoint(80, 40), desk.title("blur") + QPoint(0, 60))
    assert [block.name for block in desk.canvas.selected_blocks()] == ["photo", "gray", "blur"]
    desk.keys("Ctrl+C")
    desk.project.create("part", "graph")
    before = desk.open("part.graph.json").document
    desk.keys("Ctrl+V")
    assert desk.document.tree["inputs"] == {"photo": {"sample": "photo.png"}}
    assert desk.wires == {"photo > gray.src", "gray.dst > blur.src"}
    one_step(desk, before)
    QApplication.clipboard().setText("no blocks")
    desk.keys("Ctrl+V")
    assert desk.messages == ["the clipboard holds no blocks"]


@pytest.mark.parametrize(
    ("keys", "gained", "lost"),
    [
        ("Ctrl+D", {"gray.dst > blur2.src"}, 0),
        ("Del", set(), 2),
        ("Ctrl+X", set(), 2),
        ("Ctrl+Del", {"gray.dst > mask.src"}, 2),
        ("M", set(), 0),
        ("Right", set(), 0),
    ],
)
def test_shortcuts_act_on_the_selection(desk, keys, gained, lost):
    before, wires = desk.document, desk.wires
    desk.select("blur")
    desk.keys(keys)
    assert (desk.wires - wires, len(wires - desk.wires)) == (gained, lost)
    one_step(desk, before)


def test_a_selection_is_extracted_to_a_graph(desk):
    expected, before = run(desk), desk.document
    desk.select("gray", "blur")
    desk.keys("Ctrl+G")
    desk.answer("soft")
    assert list(desk.document.diagram.nodes) == ["mask", "soft"]
    one_step(desk, before)
    file = desk.project.root / "soft.graph.json"
    desk.history.undo()
    assert not file.exists()
    desk.history.redo()
    assert_same(run(desk), expected)
    desk.history.undo()
    assert file.exists()  # the saved document uses it


def test_an_outlet_takes_a_type_that_holds_a_number(desk):
    desk.select("mask")
    desk.drag(desk.output("mask.dst"), desk.empty())
    desk.search("count objects")
    run(desk)
    desk.canvas.frame_all()
    desk.drag(desk.output("connected_components.count"), desk.empty())
    desk.search("outlet")
    assert desk.document.sinks["count"].type == "csv"


def test_a_backdrop_carries_its_blocks_and_a_note_is_typed(desk):
    desk.select("gray", "blur")
    desk.keys("Ctrl+J")
    before, places = desk.document, dict(desk.canvas.drawing.places)
    desk.click(desk.on_wire("blur.src") + QPoint(0, 14))
    desk.drag(desk.title("backdrop"), desk.title("backdrop") + QPoint(0, 120))
    moved = {block.name for block, at in desk.canvas.drawing.places.items() if at != places[block]}
    assert moved == {"gray", "blur", "backdrop"}
    one_step(desk, before)
    size = desk.document.diagram.notes["backdrop"].size
    corner = desk.canvas.mapFromScene(desk.item("backdrop").frame.bottomRight() - QPointF(6, 6))
    desk.drag(corner, corner + QPoint(0, 50))
    assert desk.document.diagram.notes["backdrop"].size[1] > size[1] + 40
    desk.keys("N")
    steps = desk.history.count()
    QTest.keyClicks(QApplication.focusWidget(), "<b>check</b>")
    assert desk.document.diagram.notes["note"].text == "<b>check</b>"
    assert desk.history.count() == steps + 1


def test_lay_out_and_frame_all(desk):
    places = dict(desk.canvas.drawing.places)
    desk.drag(desk.title("blur"), desk.title("gray") + QPoint(10, 50))
    desk.keys("Ctrl+L")
    assert desk.canvas.drawing.places == places
    desk.drag(desk.title("blur"), desk.empty(), button=Qt.MouseButton.MiddleButton)
    for turn, zoom in ((-1200, ZOOMS[0]), (1200, ZOOMS[1])):
        at, none = QPointF(9, 9), Qt.MouseButton.NoButton
        wheel = QWheelEvent(
            at,
            at,
            QPoint(),
            QPoint(0, turn),
            none,
            Key.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        for _ in range(9):
            QApplication.sendEvent(desk.canvas.viewport(), wheel)
        assert desk.canvas.transform().m11() == zoom
    desk.keys("Home")
    assert desk.canvas.visible_area.contains(desk.canvas.drawing.bounds(desk.canvas.blocks))
    assert desk.canvas.drawing.places == places


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("path", sorted(EXAMPLE.glob("*.graph.json")), ids=lambda path: path.stem)
def test_laid_out_examples_have_no_wire_behind_a_block(desk, tmp_path, path):
    for graph in EXAMPLE.glob("*.graph.json"):
        shutil.copy(graph, tmp_path)
    desk.open(path.name, live=False).keys("Ctrl+L")
    assert_apart(desk)
    for pipe, block in itertools.product(desk.canvas.all_pipes(), desk.canvas.blocks.values()):
        inside = block.frame.adjusted(8, 0, -8, 0)
        points = (pipe.path().pointAtPercent(step / 100) for step in range(100))
        assert not any(map(inside.contains, points)), (pipe.wire, block.block)


def test_a_modifier_does_not_stick(desk):
    QTest.keyPress(desk.canvas, Qt.Key.Key_Control, Key.ControlModifier)
    desk.click(desk.title("gray"))
    desk.click(desk.title("blur"))
    assert [block.name for block in desk.canvas.selected_blocks()] == ["blur"]


def test_double_clicks_descend_and_pin(desk, qtbot):
    for at, signal, argument in (
        (desk.title("blur"), desk.canvas.descend_requested, ("nodes", "blur")),
        (desk.output("gray.dst"), desk.canvas.pin_requested, "gray.dst"),
    ):
        with qtbot.waitSignal(signal, timeout=0) as sent:
            QTest.mouseDClick(desk.canvas.viewport(), LEFT, pos=at)
        assert sent.args == [argument]
    assert desk.canvas.live_wire is None


def test_a_faulty_document_is_drawn_and_edited_without_loss(desk, tmp_path):
    nodes = {
        "a": {"kernel": 7, "odd": [1]},
        "b": "junk",
        "c": {
            "kernel": "add",
            "params": {"x": {}},
            "in": {"a": "c.dst", "b": "no.dst", "z": "a.q"},
        },
    }
    values = {"v": {"value": [[1], [2, 3]]}, "w": {"dtype": "u8", "value": "x"}, "e": {"value": []}}
    path = write(tmp_path, "bad.graph.json", nodes=nodes, variables=values, layout={"b": [1, 2]})
    desk.open("bad.graph.json")
    for name in (*nodes, *values):
        desk.canvas.reveal(name)
        assert desk.item(name).faulty and not desk.grab().isNull()
    desk.keys("Down")
    storage.save(desk.document)
    saved = json.loads(path.read_bytes())
    assert (saved["nodes"], saved["variables"]) == (nodes, values)


def test_a_dropped_wire_brings_the_conversion_that_a_kernel_needs(desk):
    before = desk.document
    desk.drag(desk.output("photo"), desk.empty())
    desk.search("findContours")
    assert {"photo > rgb_to_gray.src", "rgb_to_gray.dst > contours.src"} < desk.wires
    assert not desk.canvas.drawing.faults
    one_step(desk, before)
    wires = desk.wires
    desk.drag(desk.output("photo"), QPoint(20, 20))
    desk.search("infer")  # it has no ports before it has a file, and `invert` is a near match
    assert desk.node("infer").kernel == "infer" and desk.wires == wires


def test_a_block_that_grows_out_of_view_is_painted_afresh(desk):
    canvas = desk.canvas
    canvas.setFixedSize(500, 300)
    QApplication.processEvents()
    canvas.look_at(desk.item("gray").pos() + QPointF(80, 80), 1.7)
    canvas.viewport().grab()
    taller = next(t for t in templates_for(desk.document, desk.project) if t.name == "find_defects")
    canvas.editing.relink(desk.item("gray").block, taller)
    shown = canvas.viewport().grab().toImage()
    QPixmapCache.clear()
    assert shown == canvas.viewport().grab().toImage()
