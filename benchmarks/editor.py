"""How soon the editor answers: a slider, a rewire and the start, on a 1080p image and ten nodes.

python -m benchmarks.editor
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

CHAIN = (
    ("gray", "rgb_to_gray", {}, {"src": "photo"}),
    ("blur", "gaussian_blur", {"size": 5}, {"src": "gray.dst"}),
    ("gradient", "sobel", {}, {"src": "blur.dst"}),
    ("strength", "magnitude", {"norm": "l1"}, {"dx": "gradient.dx", "dy": "gradient.dy"}),
    ("narrow", "convert", {"dtype": "u8"}, {"src": "strength.dst"}),
    ("mask", "threshold", {"level": 80}, {"src": "narrow.dst"}),
    ("thicken", "dilate", {"size": 3}, {"src": "mask.dst"}),
    ("thin", "erode", {"size": 3}, {"src": "thicken.dst"}),
    ("soften", "box_blur", {"size": 3}, {"src": "thin.dst"}),
    ("overlay", "max", {}, {"a": "soften.dst", "b": "gray.dst"}),
)
REWIRES = (
    ("gray.dst", "gradient.src"),
    ("blur.dst", "overlay.b"),
    ("mask.dst", "thin.src"),
    ("thicken.dst", "soften.src"),
    ("narrow.dst", "overlay.b"),
)


def write_workspace(root: Path) -> Path:
    import cv2

    from benchmarks.timing import photo

    cv2.imwrite(str(root / "photo.png"), photo(1920, 1080)[:, :, ::-1])
    tree = {
        "format": 1,
        "inlets": {"photo": {"path": "photo.png", "as": "rgb8"}},
        "nodes": {n: {"kernel": k, "params": params, "in": wires} for n, k, params, wires in CHAIN},
        "outlets": {"result": {"from": "overlay.dst"}},
    }
    (root / "ten.program.json").write_text(json.dumps(tree))
    return root / "ten.program.json"


def wait_until(condition: Callable[[], object]) -> None:
    """In Qt's own loop, as the editor runs."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop, timer = QEventLoop(), QTimer(interval=2)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def until_repainted(user: Any, gesture: Callable[[], object], outlet: str = "result") -> float:
    """The seconds from a gesture to the end of the paint that shows its result."""
    pane, times = user.panes[outlet], []
    old = pane.picture

    def note() -> None:
        if pane.picture is not old:
            times.append(time.perf_counter())

    pane.view.painted.connect(note)
    start = time.perf_counter()
    gesture()
    wait_until(lambda: times)
    pane.view.painted.disconnect(note)
    return times[0] - start


def edits(path: Path) -> dict[str, list[float]]:
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from pixloom.app.widgets.theme import theme
    from tests.app.user import User

    application, left = QApplication([]), Qt.MouseButton.LeftButton
    theme.use(dark=True)
    user = User(path.parent, path.name)
    assert user.faults == []
    user.select("mask")
    application.processEvents()
    assert user.faults == []  # showing the selected node may compile
    compiled = set(Path(os.environ["PIXLOOM_CACHE"]).rglob("*"))
    slider = user.inspector.rows.fields["level"].slider
    places = [QPoint(x, slider.height() // 2) for x in range(20, slider.width() - 20, 2)]
    QTest.mousePress(slider, left, pos=places[0])
    assert user.faults == []
    drags = [
        until_repainted(user, partial(user.hover, at, left, widget=slider))
        for at in (places[1:] + places[-2::-1]) * 2
    ]
    QTest.mouseRelease(slider, left, pos=places[0])
    assert user.faults == [] and compiled == set(Path(os.environ["PIXLOOM_CACHE"]).rglob("*"))
    rewires = []
    for source, end in REWIRES:
        user.drag(user.output(source), user.input(end), release=False)
        drop = partial(QTest.mouseRelease, user.canvas.viewport(), left, pos=user.input(end))
        rewires.append(until_repainted(user, drop))
        assert user.faults == []
    user.leave()
    return {"Slider to repainted pane": drags, "Rewire to new preview, compiling": rewires}


def watched_start(path: str) -> None:
    """The real command. It prints when the canvas has been painted, and then the outlet's pane."""
    from pixloom.app import cli  # isort: skip  # before Qt, as in the real command
    from PySide6 import QtWidgets

    class Watched(QtWidgets.QApplication):
        def exec(self) -> int:
            from pixloom.app.window.main_window import MainWindow

            window = MainWindow.open_windows[0]
            window.canvas.viewport().repaint()
            self.processEvents()
            print(time.time())
            wait_until(lambda: "result" in window.previews.client.pictures)
            self.processEvents()
            print(time.time())
            window.close()
            return 0

    QtWidgets.QApplication = Watched
    cli.main([path])


def starts(path: Path) -> dict[str, list[float]]:
    code = "import sys, benchmarks.editor as b; b.watched_start(sys.argv[1])"
    # Bytecode is cached, as it is after pip has installed; the first start fills that cache.
    os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(path.parent / "bytecode"))
    windows, previews = [], []
    for _ in range(6):
        start = time.time()
        output = subprocess.check_output(
            [sys.executable, "-c", code, path], stderr=subprocess.DEVNULL
        )
        window, preview = (float(stamp) - start for stamp in output.split())
        windows.append(window)
        previews.append(preview)
    return {"Start to usable window": windows[1:], "Start to first preview": previews[1:]}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.update(PIXLOOM_HOME=f"{folder}/home", PIXLOOM_CACHE=f"{folder}/cache")
        path = write_workspace(Path(folder))
        print("| | Median | 95th percentile | Samples |\n| --- | --- | --- | --- |")
        for name, times in (edits(path) | starts(path)).items():
            high = statistics.quantiles(times, n=20, method="inclusive")[-1]
            figures = " | ".join(f"{t * 1e3:.1f} ms" for t in (statistics.median(times), high))
            print(f"| {name} | {figures} | {len(times)} |")


if __name__ == "__main__":
    main()
