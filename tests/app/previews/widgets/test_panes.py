"""The panes, through the real workers and the real window."""

import cv2
import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pixloom.runtime.media.display_kernels import LABEL_COLOURS
from tests.app.desk import LEFT
from tests.app.user import wait_until
from tests.support import opencv_edges, photo, write, write_kernels


def program(folder, path, nodes, source, **inlet):
    inlets = {"photo": {"path": path, **inlet}}
    outlets = {"result": {"from": source, "type": "npy"}}
    return write(folder, "main.program.json", inlets=inlets, nodes=nodes, outlets=outlets)


def on_pixel(view, x, y):
    height, width = view.layer.image.shape[:2]
    area = view.area()
    offset = QPointF((x + 0.5) / width * area.width(), (y + 0.5) / height * area.height())
    return (area.topLeft() + offset).toPoint()


def colour_at(view, at):
    return view.grab().toImage().pixelColor(at).getRgb()[:3]


def test_a_graph_is_followed_live_and_inspected(start, example, tmp_path):
    user = start(example, "edges.program.json")
    user.select("find")
    user.set("level", "140")
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo(), 140))
    user.descend("find")
    np.testing.assert_array_equal(user.pixels("edges"), opencv_edges(photo(), 140))
    results = user.previews.client.results
    assert results.overrides["level"].value == 140
    assert results.tensors["gradient.dx"].shape == (512, 512)
    assert results.thumbnails.keys() >= {wire.source for wire in user.document.wires} - {"level"}
    small = cv2.resize(photo(), (128, 128), interpolation=cv2.INTER_AREA)
    assert np.abs(results.thumbnails["image"] - small.astype(int)).mean() < 3

    user.select("gradient")
    user.keys("P")
    dx, panes = user.pixels("gradient.dx"), user.previews.panes
    pane, view = user.panes["gradient.dx"], user.panes["gradient.dx"].view
    at = QPointF(on_pixel(view, 200, 100))
    wheel = (QPoint(), QPoint(0, 2400), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(view, QWheelEvent(at, at, *wheel, Qt.ScrollPhase.NoScrollPhase, False))
    user.drag(QPoint(50, 50), QPoint(60, 70), widget=view)
    x, y = (int(512 * part) for part in panes.viewpoint.centre.toTuple())
    user.hover(on_pixel(view, x, y), widget=view)
    assert pane.readout.text() == f"x {x}  y {y}  =  {dx[y, x]}"
    assert user.panes["image"].readout.text().endswith(", ".join(map(str, photo()[y, x])))
    corner = on_pixel(view, x, y) - QPoint(*[int(view.scale * 0.4)] * 2)
    pane.black.setText(str(dx[y, x] - 51))
    pane.white.setText(str(dx[y, x] + 204))
    assert colour_at(view, corner) == (51, 51, 51)

    pane = user.panes["image"]
    QTest.keySequence(pane.channel, "Down")
    user.push(panes.bar.histograms)
    np.testing.assert_array_equal(pane.histogram.counts, [np.bincount(photo()[:, :, 0].ravel())])
    QTest.keySequence(pane.channel, "Up")
    user.select()
    assert user.faults == []
    user.push(panes.bar.wipe)
    wait_until(lambda: not pane.isVisible())
    view = user.panes["edges"].view
    corner = on_pixel(view, x, y) - QPoint(*[int(view.scale * 0.4)] * 2)
    user.drag(QPoint(view.width() // 2, 80), QPoint(view.width() - 5, 80), widget=view)
    assert colour_at(view, corner) == tuple(photo()[y, x])
    user.drag(QPoint(view.width() - 5, 80), QPoint(5, 80), widget=view)
    assert colour_at(view, corner) == (opencv_edges(photo(), 140)[y, x],) * 3
    user.push(panes.bar.wipe)

    user.push(user.panes["gradient.dx"].save_button)
    user.answer(tmp_path / "dx.tif")
    np.testing.assert_array_equal(cv2.imread(str(tmp_path / "dx.tif"), -1), dx, strict=True)

    user.keys("F6")
    profile = user.previews.profile
    (phase,) = wait_until(lambda: profile.profile.phases)
    assert {"find.blur", "find.thicken"} <= set(phase.nodes) and phase.stored == 512 * 512
    user.push(profile.code_button)
    assert "px_rows" in profile.code.toPlainText() and phase.seconds > 0


def test_the_eyedropper_takes_a_colour_from_a_pane(start, tmp_path):
    np.save(tmp_path / "in.npy", np.repeat(np.uint8([[[200, 30, 40], [10, 220, 90]]]), 9, axis=0))
    params = {"low": [0, 0, 0], "high": [1, 1, 1]}
    nodes = {"pick": {"kernel": "in_range", "params": params, "in": {"src": "photo"}}}
    user = start(tmp_path, program(tmp_path, "in.npy", nodes, "pick.dst").name)
    assert not user.pixels("result").any()
    user.select("pick")
    assert user.faults == []
    assert user.inspector.eyedropper.text() == "Pick low and high from the image"
    user.push(user.inspector.eyedropper)
    view = user.panes["photo"].view
    QTest.mouseClick(view, LEFT, pos=on_pixel(view, 1, 4))
    assert user.pixels("result")[0].tolist() == [0, 255]


def test_frames_play_in_order_and_tables_show(start, tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(1, 12):
        cv2.imwrite(str(tmp_path / "frames" / f"{number}.png"), np.full((8, 8), number, np.uint8))
    write_kernels(
        tmp_path,
        """
        @px.loop
        def first(src: px.Image[px.u8]) -> px.Table:
            rows = px.table(4, value=px.s32, twice=px.f32)
            rows.append(value=src[0, 0], twice=src[0, 0] * 2.5)
            return rows
        """,
    )
    nodes = {
        "last": {"kernel": "delay", "in": {"src": "photo"}},
        "corner": {"kernel": "workspace:first", "in": {"src": "last.dst"}},
    }
    user = start(tmp_path, program(tmp_path, "frames", nodes, "corner.dst", rate=200).name)
    assert user.faults == []
    panes, seen = user.previews.panes, []
    frame_controls = panes.frame_controls

    def note():
        if not frame_controls.play.isChecked():
            return
        seen.append((panes.pictures["photo"].array[0, 0], panes.pictures["result"].array[0][0]))
        if len(seen) == 4:
            frame_controls.pause()

    user.previews.client.pictures_changed.connect(note)
    user.push(frame_controls.play)
    wait_until(lambda: len(seen) == 4)
    assert seen == [(2, 1), (3, 2), (4, 3), (5, 4)] and user.faults == []
    assert [line[:2] for line in panes.values.lines[1:]] == [("value", "4"), ("twice", "10")]
    assert user.previews.client.results.summaries["corner.dst"] == "1 row"
    QTest.keySequence(frame_controls.slider, "End")
    assert user.pixels("photo")[0, 0] == 11
    assert user.pixels("result")["value"] == 10
    user.push(frame_controls.back)  # the state is that of playing to this frame
    assert user.pixels("photo")[0, 0] == 10 and user.pixels("result")["value"] == 9


def test_a_large_label_image_keeps_its_colours_when_it_is_reduced(start, tmp_path):
    labels = np.kron(np.int32([[0, 1], [2, 70_000]]), np.ones((800, 800), np.int32))
    np.save(tmp_path / "in.npy", labels)
    program(tmp_path, "in.npy", {}, "photo", labels=True)
    user = start(tmp_path)
    assert user.faults == []
    view = user.panes["result"].view
    assert view.scale < 0.5
    for x, y in ((400, 400), (1200, 400), (400, 1200), (1200, 1200)):
        expected = LABEL_COLOURS[labels[y, x] % len(LABEL_COLOURS)] if labels[y, x] else (0, 0, 0)
        assert tuple(colour_at(view, on_pixel(view, x, y))) == expected
