"""Frames, the rows of an `each`, and the Live button, in the real window."""

import os
import textwrap

import numpy as np
from PySide6.QtTest import QTest

from tests.app.user import wait_until
from tests.app.viewing import show
from tests.batches import save
from tests.each import objects, write_objects
from tests.support import write

MOCK_CAMERA = """
    import os, cv2, numpy as np

    def log(text):
        with open(os.environ["CAMERA_LOG"], "a") as file:
            print(text, file=file)

    class Capture:
        def __init__(self, number):
            self.number, self.count = number, 0
            self.asked = {cv2.CAP_PROP_FRAME_WIDTH: 16, cv2.CAP_PROP_FRAME_HEIGHT: 12}
            log("on")
        def isOpened(self): return self.number == 98
        def set(self, key, value): self.asked[key] = value
        def get(self, key): return self.asked.get(key, 0)
        def release(self): log(f"off at {self.get(cv2.CAP_PROP_FPS):g} fps")
        def read(self):
            self.count += 1
            size = self.get(cv2.CAP_PROP_FRAME_HEIGHT), self.get(cv2.CAP_PROP_FRAME_WIDTH), 3
            return True, np.full(size, min(self.count, 255), np.uint8)

    cv2.VideoCapture = Capture
"""


def test_only_live_switches_a_camera_on(start, tmp_path, monkeypatch):
    (mock := tmp_path / "mock").mkdir()
    (mock / "sitecustomize.py").write_text(textwrap.dedent(MOCK_CAMERA))
    (log := mock / "log").touch()
    monkeypatch.setenv("PYTHONPATH", str(mock), prepend=os.pathsep)
    monkeypatch.setenv("CAMERA_LOG", str(log))
    write(
        tmp_path,
        "main.program.json",
        inlets={"eye": {"path": "camera:98"}},
        nodes={"last": {"kernel": "delay", "in": {"src": "eye"}}},
        outlets={"result": {"from": "last.dst"}},
    )
    write(tmp_path, "other.program.json")
    user = start(tmp_path)
    panes, live = user.previews.panes, user.previews.panes.bar.live
    user.keys("F5")
    user.keys("F8")
    assert user.faults == [] and not log.read_text()

    user.push(live.button)
    wait_until(lambda: panes.pictures["eye"].array.shape == (12, 16, 3))
    wait_until(lambda: panes.pictures["eye"].array[0, 0, 0] > 3)
    assert (panes.pictures["result"].array + 1 == panes.pictures["eye"].array).all()
    user.push(live.button)
    held = user.pixels("eye")
    show(user, "last")
    assert user.pixels("eye") is held and log.read_text() == "on\noff at 0 fps\n"

    for box, text in ((live.sizes, "320"), (live.rates, "30")):
        QTest.keyClicks(box, text)
    assert user.faults == [] and log.read_text().count("on") == 1
    inlet = user.document.sources["eye"]
    assert (inlet.size, inlet.rate) == ((320, 240), 30)
    user.push(live.button)
    wait_until(lambda: panes.pictures["eye"].array.shape == (240, 320, 3))
    user.open("other.program.json")
    assert user.faults == [] and log.read_text().endswith("on\noff at 30 fps\n")
    user.open("main.program.json")
    assert user.faults == [] and not live.button.isChecked() and log.read_text().count("on") == 2

    show(user, "eye")
    user.set("path", "camera:99")
    user.push(live.button)
    wait_until(lambda: not live.button.isChecked())
    assert "no such camera" in user.faults[0]


def test_rows_are_stepped_through_and_each_document_keeps_its_frame(start, tmp_path):
    image, parts = objects(3)
    (tmp_path / "frames").mkdir()
    for number in range(3):
        save(tmp_path / "frames" / f"{number}.png", np.full((4, 4), number, np.uint8))
    for name in "ab":
        write(tmp_path, f"{name}.program.json", inlets={"film": {"path": "frames"}})
    save(tmp_path / "in.png", image)
    user = start(tmp_path, write_objects(tmp_path).name)
    assert user.faults == []
    bar = user.previews.panes.bar
    user.descend("parts")
    assert user.faults == []
    previous, following = bar.rows.buttons["parts"]
    for button, row in ((following, 1), (following, 2), (following, 0), (previous, 2)):
        user.push(button)
        np.testing.assert_array_equal(user.pixels("crop"), parts[row])
        assert "row" not in user.pixels("row").dtype.names  # outside, it would count from 0 again
        assert bar.rows.numbers["parts"].text() == f"row {row} / 2"

    user.open("a.program.json")
    assert user.faults == [] and bar.rows.isHidden()
    user.push(bar.frames.forward)
    user.push(bar.frames.forward)
    user.push(bar.actual_size)
    for name, frame in (("a", 2), ("b", 0), ("a", 2)):
        user.open(f"{name}.program.json")
        assert (user.previews.panes.viewpoint.zoom == 1) == (name == "b")
        assert user.pixels("film")[0, 0] == frame and bar.frames.number.text() == f"{frame} / 2"
    user.push(bar.frames.back)
    assert user.pixels("film")[0, 0] == 1

    (tmp_path / "more").mkdir()
    for number in range(6):
        save(tmp_path / "more" / f"{number}.png", np.full((4, 4), 10 + number, np.uint8))
    other = {"film": tmp_path / "more"}
    for files, frame, value in ((other, 5, 15), (other, 4, 14), ({}, 2, 2), (other, 5, 15)):
        user.previews.show_sample(files, frame)
        assert user.pixels("film")[0, 0] == value and bar.frames.number.value() == frame
    assert not user.canvas.opened.modified
    user.open("b.program.json")
    user.open("a.program.json")
    assert user.pixels("film")[0, 0] == 0
