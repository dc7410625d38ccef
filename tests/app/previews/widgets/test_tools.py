"""Each tool of the bar, and the handles of what it draws, with the mouse in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from pixloom.app.previews.models.colouring import FAIL, PASS
from tests.app.desk import LEFT
from tests.app.user import wait_until
from tests.app.viewing import (
    SHIFT,
    choose,
    click,
    colour_at,
    drag,
    draw,
    escape,
    handle,
    offers,
    on_screen,
    show,
)
from tests.support import write, write_kernels

KERNELS = """
    @px.loop
    def shapes(
        src: px.Image[px.u8],
        spot: px.Point | None = None,
        oval: px.Ellipse | None = None,
        line: px.Segment | None = None,
        fence: px.Polygon | None = None,
    ) -> px.Table:
        rows = px.table(1, width=px.f32, rest=px.f32)
        rest = (0 if spot is None else spot[0].x) + (0 if line is None else line[0].x1)
        rows.append(width=0 if oval is None else oval[0].width, rest=rest)
        return rows

    @px.loop
    def finder(src: px.Image[px.u8], at: px.Pose = px.Pose(100, 60, 0)) -> px.Table[px.Pose]:
        rows = px.table(1, x=px.f32, y=px.f32, angle=px.f32)
        rows.append(x=at[0].x, y=at[0].y, angle=at[0].angle)
        return rows

    @px.loop
    def twins(src: px.Image[px.u8]) -> px.Table[px.Pose]:
        rows = px.table(2, x=px.f32, y=px.f32, angle=px.f32, width=px.f32, height=px.f32)
        rows.append(x=40, y=60, angle=0, width=60, height=60)
        rows.append(x=150, y=60, angle=30, width=60, height=60)
        return rows
"""


def near(**fields):
    return pytest.approx(fields, abs=0.5)


def open_program(start, folder, **nodes):
    """Its photo is dark, with a bright disc of radius 20 at 100, 60."""
    y, x = np.indices((120, 200))
    np.save(folder / "in.npy", np.uint8(40 + 160 * np.clip(20.5 - np.hypot(x - 100, y - 60), 0, 1)))
    write_kernels(folder, KERNELS)
    write(folder, "main.program.json", inlets={"photo": {"path": "in.npy"}}, nodes=nodes)
    user = start(folder)
    assert user.faults == []
    return user


def test_points_ellipses_lines_and_poses_are_drawn_and_dragged(start, tmp_path):
    wires = {"src": "photo"}
    user = open_program(
        start,
        tmp_path,
        own={"kernel": "workspace:shapes", "in": wires},
        find={"kernel": "workspace:finder", "in": wires},
    )
    params = lambda name: user.document.diagram.nodes[name].params  # noqa: E731
    stage = show(user, "own")
    assert stage.readout.text().startswith("Draw a point or an ellipse or")

    draw(user, stage, "point", (30, 20))  # a node with no shape yet takes it at once
    assert params("own") == {"spot": near(x=30, y=20)}
    drag(user, show(user, "own"), (30, 20), (50, 45))
    assert params("own") == {"spot": near(x=50, y=45)}

    draw(user, stage, "ellipse", (60, 30), (140, 70))
    user.menu("Make it the oval of own")
    assert params("own") == {"oval": near(x=100, y=50, width=80, height=40, angle=0)}
    drag(user, show(user, "own"), handle(stage.handles, "side", 1), (160, 50))
    drag(user, stage, handle(stage.handles, "turn"), (112, 100), SHIFT)
    assert params("own") == {"oval": near(x=110, y=50, width=100, height=40, angle=90)}
    assert user.pixels("own.dst")["width"] == pytest.approx(100, abs=0.5)
    kept, centre = params("own"), stage.view.viewpoint.centre
    drag(user, stage, (110, 50), (90, 50), Qt.KeyboardModifier.AltModifier)
    assert params("own") == kept and stage.view.viewpoint.centre.x() > centre.x()
    user.push(user.previews.panes.bar.fit)

    draw(user, stage, "segment", (20, 100), (80, 90))
    user.menu("Make it the line of own")
    drag(user, show(user, "own"), handle(stage.handles, "corner", 1), (70, 103), SHIFT)
    assert params("own") == {"line": near(x1=20, y1=100, x2=70, y2=100)}

    for is_finished in (False, True):
        assert not stage.sketch.sketch and not user.previews.panes.bar.tool
        user.push(user.previews.panes.bar.tools["polygon"])
        for place in ((120, 20), (180, 20), (180, 90)):
            click(stage, place)
        if is_finished:
            QTest.mouseDClick(stage.view, LEFT, pos=on_screen(stage.view, (180, 90)))
        else:
            escape(user)
    user.menu("Make it the fence of own")
    assert [round(point["x"]) for point in params("own")["fence"]["points"]] == [120, 180, 180]

    drag(user, show(user, "find"), (100, 60), (70, 40))
    drag(user, stage, handle(stage.handles, "turn"), (72, 90), SHIFT)
    assert user.pixels("find.dst")[0].item() == pytest.approx((70, 40, 90), abs=0.5)


def test_a_caliper_is_drawn_fixed_in_the_image_and_shows_its_work(start, tmp_path):
    user = open_program(
        start, tmp_path, find={"kernel": "workspace:finder", "in": {"src": "photo"}}
    )
    panes, stage = user.previews.panes, show(user, "photo")
    assert stage.isVisible() and not panes.panes["photo"].isVisible()  # it would show twice
    draw(user, stage, "circle", (101, 60), (123, 60))
    assert "measure_circle" in offers()["Measure, following find.dst"]
    user.menu("Fixed in the image")
    wait_until(lambda: QApplication.activePopupWidget().title() == "Fixed in the image", 5)
    user.menu("measure_circle")
    node = user.document.diagram.nodes["measure_circle"]
    assert node.wires == {"src": "photo"} and node.params["circle"] == near(x=101, y=60, radius=22)
    assert user.pixels("measure_circle.dst")["radius"] == pytest.approx(20, abs=0.1)

    QTest.mouseDClick(stage.view, LEFT, pos=on_screen(stage.view, (20, 20)))
    assert stage.view.scale == 1
    stage.view.zoom_to(12, stage.view.to_widget(100 + 60j))
    stage.view.viewpoint.move(stage.view.viewpoint.zoom)
    line, edge = (user.pixels(f"measure_circle.{port}")[0] for port in ("calipers", "edges"))
    on_line = [0.9 * line[f"{axis}1"] + 0.1 * line[f"{axis}2"] for axis in "xy"]

    def colourfulness(x, y):
        steps = (-0.08, 0, 0.08)
        return max(np.ptp(colour_at(stage.view, (x + a, y + b))) for a in steps for b in steps)

    assert colourfulness(*on_line) > 30
    QTest.mouseClick(stage.layers.chips["measure_circle.calipers"], LEFT)
    QTest.mouseClick(stage.layers.chips["measure_circle.dst"], LEFT)
    assert colourfulness(*on_line) == 0 and colourfulness(edge["x"], edge["y"]) > 30

    user.push(panes.bar.fit)
    user.push(panes.bar.tools["ruler"])
    drag(user, stage, (20, 100), (60, 103), SHIFT)
    length, unit, angle = stage.ruler.shapes[0].caption.split()
    assert (float(length), unit, angle) == (pytest.approx(40, abs=0.5), "px", "0.0°")
    assert not stage.ruler.plot.isVisible()

    user.keys("Ctrl+L")
    user.drag(user.output("measure_circle.dst"), user.empty())
    user.search("outlet")
    assert list(user.document.sinks) == ["measure_circle_out"]

    draw(user, show(user, "photo"), "segment", (70, 30), (130, 90))  # it aims a rectangle
    assert [task for task, kernels in offers().items() if "region" in kernels] == []
    user.menu("measure_width")
    area = user.document.diagram.nodes["measure_width"].params["rectangle"]
    assert area == pytest.approx({"x": 0, "y": 0, "width": 85, "height": 28, "angle": 45}, abs=1)


def test_numbers_show_over_the_shapes_that_they_come_from(start, tmp_path):
    def node(kernel, source, **params):
        return {"kernel": kernel, "params": params, "in": {"src": source}}

    user = open_program(
        start,
        tmp_path,
        bright=node("threshold", "photo", level=100),
        blobs=node("connected_components", "bright.dst"),
        judge=node("add_column", "blobs.blobs", name="big", formula="area > 5000"),
        total=node("summarise", "judge.dst"),
    )
    stage = show(user, "total")
    assert [overlay.name for overlay in stage.overlays] == ["blobs.labels", "judge.dst"]

    def nearest_verdict():
        colour = np.array(colour_at(stage.view, (90, 50)))
        return [
            c for c in (PASS, FAIL) if np.abs(200 + 0.35 * (np.array(c) - 200) - colour).max() < 3
        ]

    assert nearest_verdict() == []
    QTest.mouseClick(stage.layers.button, LEFT)
    popup = QApplication.activePopupWidget()
    choose(popup.findChildren(QComboBox)[0], "Colour by big")
    popup.close()
    assert nearest_verdict() == [FAIL]


@pytest.mark.long
def test_a_zone_is_drawn_for_tracks_and_has_handles_though_its_kernel_takes_no_image(
    start, tmp_path
):
    user = open_program(
        start,
        tmp_path,
        bright={"kernel": "threshold", "params": {"level": 100}, "in": {"src": "photo"}},
        blobs={"kernel": "connected_components", "in": {"src": "bright.dst"}},
        follow={
            "kernel": "track_objects",
            "params": {"min_frames": 1},
            "in": {"src": "blobs.blobs"},
        },
    )
    stage = show(user, "follow")
    assert stage.overlays[-1].column == stage.overlays[-1].caption == "track"
    draw(user, stage, "rectangle", (10, 10), (60, 50))
    assert offers()["Measure, in follow.tracks"] == ["count_in_zone"]
    user.menu("count_in_zone")
    assert len(user.pixels("count_in_zone.inside")) == 0
    assert "follow.tracks" in [overlay.name for overlay in stage.overlays]
    drag(user, stage, (35, 30), (100, 60))
    assert len(user.pixels("count_in_zone.inside")) == 1


def test_a_region_is_kept_in_the_frame_of_the_part_that_it_was_drawn_on(start, tmp_path):
    user = open_program(start, tmp_path, both={"kernel": "workspace:twins", "in": {"src": "photo"}})
    corners = (complex(150, 60) + at * np.exp(np.pi / 6 * 1j) for at in (-20 - 5j, 10 + 15j))
    draw(user, show(user, "both"), "rectangle", *((at.real, at.imag) for at in corners))
    user.menu("region")
    area = user.document.diagram.nodes["region"].params["rectangle"]
    assert area == near(x=-5, y=5, width=30, height=20, angle=0)
