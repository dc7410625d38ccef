"""Handles, markers and drawn regions, with the mouse in the real window."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.app.desk import LEFT
from tests.app.user import wait_until
from tests.app.viewing import SHIFT, drag, draw, escape, handle, offers, on_screen, show
from tests.support import write, write_kernels

KERNELS = """
    @px.kernel
    def disc(
        src: px.Image[px.u8],
        circle: px.Circle = px.Circle(10, 0, 15),
        pose: px.Table[px.Pose] | None = None,
    ) -> px.Mask:
        where = px.placed(px.first(circle, px.Circle), pose)
        x, y = px.coords(src)
        return px.hypot(x - where.x, y - where.y) <= where.radius

    @px.loop
    def totals(
        src: px.Image[px.u8],
        area: px.Rectangle = px.Rectangle(60, 50, 40, 20, 0),
        fence: px.Polygon | None = None,
    ) -> px.Table:
        rows = px.table(1, angle=px.f32, corners=px.s32)
        rows.append(angle=area[0].angle, corners=0 if fence is None else len(fence[0].points))
        return rows

    @px.loop
    def finder(src: px.Image[px.u8], part: px.Image[px.u8]) -> px.Table[px.Pose]:
        rows = px.table(1, x=px.f32, y=px.f32, angle=px.f32, scale=px.f32)
        rows.append(x=100, y=60, angle=90, scale=part.width / 20)
        return rows
"""
RAMP = np.tile(np.arange(200, dtype=np.uint8), (120, 1))
CLOSE = 4
"""A zoom at which the mouse's whole pixels are fine enough, whatever the window's size."""


def diameter(pixels):
    """Of a disc, from its area. Its count of rows jumps by two at a whole radius."""
    return 2 * np.sqrt(len(pixels) / np.pi)


def test_handles_and_markers_edit_a_workspace_s_kernels(start, tmp_path):
    np.save(tmp_path / "in.npy", RAMP)
    np.save(tmp_path / "part.npy", RAMP[:9, :40])
    write_kernels(tmp_path, KERNELS)
    write(
        tmp_path,
        "main.program.json",
        inlets={"photo": {"path": "in.npy"}, "part": {"path": "part.npy"}},
        variables={"top": {"dtype": "u8", "value": 150}},
        nodes={
            "find": {"kernel": "workspace:finder", "in": {"src": "photo", "part": "part"}},
            "spot": {"kernel": "workspace:disc", "in": {"src": "photo", "pose": "find.dst"}},
            "sum": {"kernel": "workspace:totals", "in": {"src": "photo"}},
            "band": {
                "kernel": "threshold_range",
                "params": {"low": 20},
                "in": {"src": "photo", "high": "top"},
            },
        },
    )
    user = start(tmp_path)
    assert user.faults == []
    history, params = user.canvas.opened.history, lambda n: user.document.diagram.nodes[n].params
    user.select("spot")
    stage = show(user, "spot")
    stage.view.zoom_to(CLOSE)

    # The pose is at 100, 60, turned by a quarter and twice as large.
    assert stage.handles.shapes[0].in_image == pytest.approx((100, 80, 30))
    drag(user, stage, (100, 80), (60, 70))
    assert params("spot")["circle"] == pytest.approx({"x": 5, "y": 20, "radius": 15}, abs=0.3)
    drag(user, stage, handle(stage.handles, "radius"), (60, 50), release=False)
    rows, columns = np.nonzero(user.pixels("spot.dst"))  # while the button is still down
    assert (columns.mean(), rows.mean(), diameter(rows)) == pytest.approx((60, 70, 40), abs=1.5)
    QTest.mouseRelease(stage.view, LEFT, pos=on_screen(stage.view, (60, 50)))
    assert history.count() == 2
    wait_until(lambda: user.canvas.drawing.wiring.document is user.document)
    kept = params("spot")
    drag(user, stage, (60, 70), (90, 90), release=False)
    escape(user)
    assert params("spot") == kept and history.count() == 2
    user.keys("Ctrl+Z")
    user.keys("Ctrl+Z")
    assert stage.handles.shapes[0].shape == (10, 0, 15) and not params("spot")

    stage = show(user, "sum")
    stage.view.zoom_to(CLOSE)
    drag(user, stage, handle(stage.handles, "side", 1 + 1j), (100, 80))
    expected = {"x": 70, "y": 60, "width": 60, "height": 40, "angle": 0}
    assert params("sum")["area"] == pytest.approx(expected, abs=0.3)
    drag(user, stage, handle(stage.handles, "turn"), (110, 102), SHIFT)
    assert user.pixels("sum.dst")["angle"] == 45
    draw(user, stage, "polygon", (130, 20), (180, 20), (180, 90))
    user.menu("Make it the fence of sum")
    assert user.pixels("sum.dst")["corners"] == 3
    drag(user, stage, handle(stage.handles, "insert", 3, number=1), (130, 90))
    assert params("sum")["fence"]["points"][3] == pytest.approx({"x": 130, "y": 90}, abs=0.3)
    QTest.mouseDClick(stage.view, LEFT, pos=handle(stage.handles, "corner", 0, number=1))
    assert [round(point["x"]) for point in params("sum")["fence"]["points"]] == [180, 180, 130]

    histogram, steps = show(user, "band").histogram, history.index()
    at = lambda value: QPoint(round(histogram.place_of(value)), 20)  # noqa: E731
    user.drag(at(150), at(120), widget=histogram)
    assert user.document.diagram.variables["top"].value == 120 and history.index() == steps + 1
    user.drag(at(20), at(200), widget=histogram)
    assert np.flatnonzero(user.pixels("band.dst")[0]).tolist() == [120]


def test_a_drawn_region_offers_the_kernels_that_take_it(start, tmp_path):
    photo = np.dstack([RAMP, RAMP[:, ::-1], RAMP])
    cv2.imwrite(str(tmp_path / "in.png"), photo)
    gray = "Annotated[px.Image[px.u8], px.Channels(1)]"
    write_kernels(tmp_path, KERNELS.replace("px.Image[px.u8]", gray))
    write(tmp_path, "main.program.json", inlets={"photo": {"path": "in.png"}})
    user = start(tmp_path)
    assert user.faults == []
    nodes = lambda: user.document.diagram.nodes  # noqa: E731

    draw(user, user.panes["photo"], "rectangle", (19.5, 29.5), (59.5, 79.5))
    found = offers()
    assert "crop" in found["Crop"] and {"measure_width", "totals"} <= set(found["Measure"])
    assert {"finder", "locate"} <= set(found["Teach this part to"])
    user.menu("crop")
    np.testing.assert_array_equal(user.pixels("crop.dst"), photo[30:80, 20:60])
    stage = user.previews.panes.stage
    drag(user, stage, handle(stage.handles, "side", -1), (9.5, 50))
    assert nodes()["crop"].params["box"] == {"left": 10, "top": 30, "width": 50, "height": 50}
    user.keys("Ctrl+Z")
    user.keys("Ctrl+Z")
    assert user.faults == [] and not nodes()

    draw(user, user.panes["photo"], "rectangle", (19.5, 29.5), (59.5, 79.5))
    user.menu("finder")
    np.testing.assert_array_equal(user.pixels("part"), photo[30:80, 20:60])
    assert (tmp_path / "parts" / "part.png").exists()

    draw(user, show(user, "finder"), "circle", (60, 70), (80, 70))
    assert "disc" in offers()["Mask, following finder.dst"]
    user.menu("disc")
    assert nodes()["disc"].wires == {"src": "rgb_to_gray.dst", "pose": "finder.dst"}
    rows, columns = np.nonzero(user.pixels("disc.dst"))
    assert (columns.mean(), rows.mean(), diameter(rows)) == pytest.approx((60, 70, 40), abs=1.5)
