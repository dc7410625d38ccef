"""How soon the stage answers: handles and a threshold on a 1080p image, and 10,000 objects panned.

python -m benchmarks.viewer
"""

from __future__ import annotations

import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.editor import wait_until
from benchmarks.timing import photo

FOLLOWING = {"src": "photo", "pose": "locate.matches"}
CORNERS = [[-140, -140], [140, -140], [140, 60], [-140, 140]]
NODES = {
    "gray": ("rgb_to_gray", {}, {"src": "photo"}),
    "cut": ("crop", {"box": [300, 200, 1300, 700]}, {"src": "photo"}),
    "area": ("region", {"ellipse": [960, 540, 900, 600, 20]}, {"src": "photo"}),
    "hole": ("measure_circle", {"circle": [960, 540, 300]}, {"src": "gray.dst"}),
    "bright": ("threshold", {"level": 100}, {"src": "gray.dst"}),
    "locate": ("locate", {"limit": 1}, {"src": "photo", "template": "part"}),
    "arm": ("measure_width", {"rectangle": [0, 0, 200, 100, 30]}, FOLLOWING),
    "flaws": ("find_defects", {"polygon": CORNERS}, {**FOLLOWING, "good": "part"}),
    "find": ("connected_components", {"capacity": 12_000}, {"src": "dots"}),
    "trace": ("contours", {}, {"src": "dots"}),
}
STEPS = 40


def write_program(root: Path, name: str, inlets: str, *nodes: str) -> str:
    tree = {
        "format": 1,
        "inlets": {inlet: {"path": f"{inlet}.npy"} for inlet in inlets.split()},
        "nodes": {n: dict(zip(("kernel", "params", "in"), NODES[n], strict=True)) for n in nodes},
    }
    (root / f"{name}.program.json").write_text(json.dumps(tree))
    return f"{name}.program.json"


def dots() -> np.ndarray[Any, Any]:
    """A 1080p mask of 10,000 discs."""
    y, x = np.indices((1080, 1920))
    inside = np.hypot(x % 15 - 7, y % 13 - 6) < 4.5
    return np.where(inside & (x < 125 * 15) & (y < 80 * 13), 255, 0).astype(np.uint8)


def until_shown(user: Any, result: str, gesture: Callable[[], object]) -> float:
    """The seconds from a gesture to the end of the paint that shows its result."""
    panes, times = user.previews.panes, []
    old, view = panes.pictures[result], panes.panes.get(result, panes.stage).view
    view = view if view.layer else panes.stage.view

    def note() -> None:
        if panes.pictures[result] is not old:
            times.append(time.perf_counter())

    view.painted.connect(note)
    start = time.perf_counter()
    gesture()
    wait_until(lambda: times)
    view.painted.disconnect(note)
    return times[0] - start


def drag(user: Any, node: str, result: str) -> list[float]:
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    user.page.select([node])
    assert user.faults == []
    stage, left = user.previews.panes.stage, Qt.MouseButton.LeftButton
    widget = stage.view if stage.handles.shapes else stage.histogram
    start = stage.handles.handles(0)[2][1].toPoint() if stage.handles.shapes else QPoint(200, 20)
    QTest.mousePress(widget, left, pos=start)
    assert user.faults == []
    places = [start + QPoint(4, 2) * (1 + step % 10) for step in range(STEPS)]
    times = [
        until_shown(user, result, partial(user.hover, at, left, widget=widget)) for at in places
    ]
    QTest.mouseRelease(widget, left, pos=places[-1])
    return times


def pan(user: Any, node: str, zoom: float) -> list[float]:
    """Each time is from a move of the mouse to the end of the window's repaint."""
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    user.page.select([node])
    assert user.faults == []
    stage, left = user.previews.panes.stage, Qt.MouseButton.LeftButton
    assert len(stage.overlays[-1].picture.array) == 10_000
    stage.view.viewpoint.move(zoom)
    QApplication.processEvents()
    start, times, paints = stage.view.rect().center(), [], []
    stage.view.painted.connect(lambda: paints.append(1))
    QTest.mousePress(stage.view, left, pos=start)
    for step in range(1, STEPS + 1):
        began = time.perf_counter()
        user.hover(start + QPoint(8, 4) * step, left, widget=stage.view)
        QApplication.processEvents()
        times.append(time.perf_counter() - began)
    QTest.mouseRelease(stage.view, left, pos=start)
    assert len(paints) >= STEPS
    return times


def measure(root: Path) -> dict[str, list[float]]:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from pixloom.app.widgets.theme import theme
    from tests.app.user import User

    np.save(root / "photo.npy", photo(1920, 1080))
    np.save(root / "dots.npy", dots())
    np.save(root / "part.npy", photo(1920, 1080)[200:500, 700:1000])
    station = write_program(root, "station", "photo part", "locate", "arm", "flaws")
    objects = write_program(root, "objects", "dots", "find", "trace")
    regions = write_program(root, "regions", "photo", "gray", "cut", "area", "hole", "bright")
    application = QApplication([])
    theme.use(dark=True)
    user = User(root, objects, regions)
    user.window.resize(1920, 1080)
    application.processEvents()
    user.window.resizeDocks([user.window.docks["Previews"]], [540], Qt.Orientation.Vertical)
    times = {
        "A caliper's handle to its edges": drag(user, "hole", "hole.calipers"),
        "A region's handle to its 1080p mask": drag(user, "area", "area.mask"),
        "A crop's handle to its image": drag(user, "cut", "cut.dst"),
        "A threshold's marker to its 1080p mask": drag(user, "bright", "bright.dst"),
    }
    user.tabs.open(root / station)
    times["A caliper that follows a located part"] = drag(user, "arm", "arm.calipers")
    times["A located part's outline to its 1080p defects"] = drag(user, "flaws", "flaws.difference")
    user.tabs.open(root / objects)
    user.previews.panes.enlarge.click()
    for node, what in (("find", "labelled objects"), ("trace", "contours")):
        for zoom in (1, 3):
            times[f"Panning 10,000 {what}, at {zoom}× the fit"] = pan(user, node, zoom)
    user.leave()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["PIXLOOM_HOME"] = f"{folder}/home"
        print("| | Median | 95th percentile |\n| --- | --- | --- |")
        for name, times in measure(Path(folder)).items():
            high = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(f"| {name} | {statistics.median(times) * 1e3:.1f} ms | {high * 1e3:.1f} ms |")


if __name__ == "__main__":
    main()
