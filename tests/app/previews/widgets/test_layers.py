"""Layers, values, plots and the ruler under the mouse, with the worker's session run here."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QSlider, QToolButton

from pixloom.app.previews.models.colouring import FAIL, LAYER_COLOURS, PASS, SELECTED, colour_map
from pixloom.app.previews.protocol.messages import (
    Picture,
    Pictures,
    PreviewOptions,
    PreviewRequest,
    PreviewTarget,
)
from pixloom.app.previews.widgets.layers import Layers
from pixloom.app.previews.widgets.panes import Panes
from pixloom.app.previews.worker.session import PreviewSession
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.ir.dtypes import f32
from pixloom.runtime.ir.tensors import Column, table_type, type_of
from tests.app.desk import LEFT, Desk
from tests.app.viewing import choose, click, colour_at, drag, handle, on_screen
from tests.support import write

CENTRES = (30, 20), (90, 30), (50, 60)


def node(kernel, source, **params):
    return {"kernel": kernel, "params": params, "in": {"src": source}}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Three squares of 9, 13 and 17 pixels a side, with the values 200, 210 and 220."""
    root, image = tmp_path_factory.mktemp("squares"), np.full((80, 120), 40, np.uint8)
    for n, (x, y) in enumerate(CENTRES):
        image[y - 4 - 2 * n : y + 5 + 2 * n, x - 4 - 2 * n : x + 5 + 2 * n] = 200 + 10 * n
    np.save(root / "in.npy", image)
    nodes = {
        "bright": node("threshold", "photo", level=100),
        "find": node("connected_components", "bright.dst"),
        "judge": node("add_column", "find.blobs", name="pass", formula="area > 100"),
        "scaled": node("to_units", "judge.dst", pixel_size=[0.5]),
        "counts": node("histogram", "photo"),
        "mirrored": node("flip", "photo"),
        "verdict": {
            "kernel": "record",
            "params": {"values": ["parts"], "low": [4]},
            "in": {"parts": "find.count"},
        },
    }
    outlets = {"rows": "scaled.dst", "n": "find.count", "verdict": "verdict.dst"}
    outlets |= {"counts": "counts.dst", "mirror": "mirrored.dst"}
    path = write(
        root,
        "main.program.json",
        inlets={"photo": {"path": "in.npy"}},
        nodes=nodes,
        outlets={name: {"from": source, "type": "npy"} for name, source in outlets.items()},
    )
    return PreviewSession(print), path, {}


class Viewer:
    hover, drag = Desk.hover, Desk.drag

    def __init__(self, session, panes):
        self.session, self.panes = session, panes

    def select(self, name):
        session, path, pictures = self.session
        options = PreviewOptions(selected=name and BlockId("nodes", name))
        request = PreviewRequest(path.parent, True, {}, PreviewTarget(path), options=options)
        (reply,) = (reply for reply in session.answer(request) if isinstance(reply, Pictures))
        assert not reply.faults
        pictures.update({name: new for name, new in reply.pictures.items() if new})
        self.panes.display(reply, {name: pictures[name] for name in reply.pictures}, ())
        QApplication.processEvents()
        return self.panes.stage


@pytest.fixture
def viewer(qtbot, session):
    qtbot.addWidget(panes := Panes(session[1].parent))
    panes.resize(1400, 700)
    panes.show()
    return Viewer(session, panes)


def tinted(gray, colour, opacity=0.35):
    return pytest.approx([gray + (part - gray) * opacity for part in colour], abs=2)


def test_a_mask_lies_over_its_photo_with_a_thin_border_at_any_zoom(viewer):
    stage, colour = viewer.select("bright"), LAYER_COLOURS[0]
    assert stage.name == "photo" and colour_at(stage.view, (10, 70)) == (40, 40, 40)
    for scale in (3, 20):
        stage.view.zoom_to(scale, stage.view.to_widget(26 + 20j))
        image, y = stage.view.grab().toImage(), round(stage.view.to_widget(26 + 20j).y())
        x = round(stage.view.to_widget(25.5 + 20j).x())
        across = [image.pixelColor(x + step, y).getRgb()[:3] for step in range(-2, 3)]
        assert across.count(colour) == 1 and across[0] == (40, 40, 40)
        assert across[-1] == tinted(200, colour)
    QTest.mouseClick(stage.layers.chips["bright.dst"], LEFT)
    assert colour_at(stage.view, (27, 20)) == (200, 200, 200)
    QTest.mouseClick(stage.layers.button, LEFT)
    slider = QApplication.activePopupWidget().findChild(QSlider)
    grip = QPoint(round(0.35 * slider.width()) + 2, slider.height() // 2)
    viewer.drag(grip, grip + QPoint(slider.width(), 0), widget=slider)
    QApplication.activePopupWidget().close()
    assert colour_at(stage.view, (27, 20)) == colour


def test_objects_have_their_verdict_s_colour_and_select_their_rows(viewer):
    stage = viewer.select("scaled")
    table = viewer.panes.panes["rows"].table
    assert table.rows.names[table.columnAt(0)].endswith(("_mm", "_mm2"))  # what the node has added
    assert colour_at(stage.view, (27, 17)) == tinted(200, FAIL)
    assert colour_at(stage.view, (87, 27)) == tinted(210, PASS)
    area, header = table.rows.names.index("area"), table.horizontalHeader()
    table.scrollTo(table.rows.index(0, area))
    for _ in range(2):  # upwards, and then downwards
        at = QPoint(header.sectionViewportPosition(area) + 15, 8)
        QTest.mouseClick(header.viewport(), LEFT, pos=at)
    click(stage, (45, 55))
    assert [index.row() for index in table.selectionModel().selectedRows()] == [0]
    QTest.mouseClick(table.viewport(), LEFT, pos=QPoint(5, table.rowViewportPosition(2) + 5))
    assert colour_at(stage.view, (27, 17)) == tinted(200, SELECTED, 0.51)
    assert colour_at(stage.view, (45, 55)) == tinted(220, PASS)
    click(stage, (110, 70))
    assert not table.selectionModel().selectedRows()


def test_outlets_are_shapes_on_their_image_values_and_plots(viewer):
    viewer.select(None)
    panes = viewer.panes.panes
    assert list(panes) == ["photo", "rows", "counts", "mirror"]
    assert [len(panes[name].overlays) for name in ("photo", "mirror")] == [1, 0]
    click(panes["photo"], (90, 30))
    assert [index.row() for index in panes["rows"].table.selectionModel().selectedRows()] == [1]
    lines = [(line.name, line.text, line.verdict) for line in viewer.panes.values.lines]
    assert lines == [("n", "3", None), ("verdict", "FAIL", False), ("parts", "3", False)]
    plot = panes["counts"].plot
    assert plot.isVisible() and plot.values[[200, 210, 220], 0].tolist() == [81, 169, 289]
    QTest.mouseClick(panes["counts"].plot_button, LEFT)
    assert not plot.isVisible() and panes["counts"].table.rows.text(200, 0) == "81"

    views = panes["photo"].view, panes["mirror"].view
    for is_linked in (True, False):
        before = views[1].area()
        drag(viewer, panes["photo"], (60, 40), (70, 45))
        assert (views[1].area() != before) == is_linked
        QTest.mouseClick(viewer.panes.bar.link, LEFT)


def test_the_ruler_the_profile_and_a_colour_map(viewer):
    stage = viewer.select("bright")
    QTest.mouseClick(viewer.panes.bar.tools["profile"], LEFT)
    drag(viewer, stage, (10, 20), (50, 20))
    QApplication.processEvents()
    assert stage.ruler.line == pytest.approx((10, 20, 50, 20), abs=0.2)
    assert stage.ruler.plot.isVisible()
    assert stage.ruler.plot.values[[5, 20, 35], 0] == pytest.approx([40, 200, 40])
    drag(viewer, stage, handle(stage.ruler, "corner", 1), (70, 20))
    pixels, _, millimetres, unit, _ = stage.ruler.shapes[0].caption.split()
    assert (float(pixels), float(millimetres)) == pytest.approx((60, 30), abs=0.3) and unit == "mm"
    QTest.keyClick(stage.view, Qt.Key.Key_Escape)
    assert not stage.ruler.shapes and not stage.ruler.plot.isVisible()
    QTest.mouseClick(stage.range_button, LEFT)
    choose(stage.colours, "viridis")
    assert colour_at(stage.view, (10, 70)) == tuple(colour_map("viridis")[40])
    buttons = {button.toolTip(): button for button in stage.findChildren(QToolButton)}
    for tip, level in (("Stretch to the data", 0), ("Automatic range", 40)):
        QTest.mouseClick(buttons[tip], LEFT)
        assert colour_at(stage.view, (10, 70)) == tuple(colour_map("viridis")[level])


def test_many_shapes_stay_on_their_pixels_through_a_pan(viewer):
    fields, image = ("x", "y", "radius"), np.zeros((300, 400), np.uint8)
    rows = [(x, y, 3) for x in range(10, 400, 10) for y in range(10, 300, 10)]
    table = np.array(rows, [(name, "f4") for name in fields])
    pictures = {
        "photo": Picture(image, type_of(image), (0, 255), origin="photo"),
        "discs": Picture(table, table_type(Column(n, f32) for n in fields), (0, 1), origin="photo"),
    }
    viewer.panes.display(Pictures({}, [], list(pictures)), pictures, ())
    pane = viewer.panes.panes["photo"]
    pane.view.zoom_to(7)
    for _ in range(2):
        shot = pane.view.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        pixels = np.reshape(shot.bits(), (shot.height(), shot.width(), 4))
        down, across = np.nonzero(pixels[:, :, 0] > 100)
        places = pane.view.to_image(QPointF(0.5, 0.5)) + (across + 1j * down) / 7
        centres = np.round(places / 10) * 10
        assert np.abs(np.abs(places - centres) - 3).max() < 0.2
        assert len(set(centres)) >= (shot.width() // 70) * (shot.height() // 70)
        drag(viewer, pane, (200, 150), (163, 137))


def test_key_points_are_marked_unless_they_score_low(viewer):
    cells = {"left": 10, "top": 10, "width": 90, "height": 60, "point0_x": 30, "point0_y": 40}
    cells |= {"point1_x": 70, "point1_y": 30, "point1_score": 0.2}
    image = np.zeros((80, 120), np.uint8)
    table = np.array([tuple(cells.values())], [(name, "f4") for name in cells])
    pictures = {
        "photo": Picture(image, type_of(image), (0, 255), origin="photo"),
        "found": Picture(table, table_type(Column(n, f32) for n in cells), (0, 1), origin="photo"),
    }
    viewer.panes.display(Pictures({}, [], list(pictures)), pictures, ())
    QApplication.processEvents()
    view = viewer.panes.panes["photo"].view
    assert max(colour_at(view, (30, 40))) > 60 and colour_at(view, (70, 30)) == (0, 0, 0)


def test_layers_that_were_first_seen_apart_get_different_colours_together():
    table = np.zeros(1, [("x", "f4"), ("y", "f4")])
    picture, layers = Picture(table, table_type(Column(n, f32) for n in "xy"), (0, 1)), Layers()
    pictures = {name: replace(picture) for name in "ab"}
    for names in ("a", "b", "ab"):
        stack = layers.stack("", {name: pictures[name] for name in names}, {})
    assert stack[0].style.colour != stack[1].style.colour


def test_a_column_is_written_above_each_shape(viewer):
    def is_written(x, y):
        above = stage.view.to_widget(complex(x, y)).toPoint() - QPoint(0, 4)
        return stage.view.grab().toImage().pixelColor(above).red() < 30

    stage = viewer.select("scaled")
    assert not is_written(30, 15.5)
    stage.overlays[-1].style.shape = "box"
    QTest.mouseClick(stage.layers.button, LEFT)
    choose(QApplication.activePopupWidget().findChildren(QComboBox)[2], "Write area")
    QApplication.activePopupWidget().close()
    assert stage.overlays[-1].caption == "area"
    assert is_written(30, 15.5) and is_written(90, 23.5) and not is_written(60, 15.5)


def test_the_values_under_a_resting_mouse_follow_the_layers(viewer):
    stage = viewer.select("bright")
    viewer.hover(on_screen(stage.view, CENTRES[1]), widget=stage.view)
    assert stage.readout.text().endswith("bright.dst = 255")
    assert "find.labels = 2" in viewer.select("find").readout.text()
