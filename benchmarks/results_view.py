"""How soon the results view follows a slider on 200 VGA samples, and how it bears 20,000.

python -m benchmarks.results_view [edges | inspection | nuclei | many]...
"""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from benchmarks.editor import wait_until
from benchmarks.timing import EXAMPLE, photo
from benchmarks.tuning import Sample, Size, bracket, field

VGA, SAMPLES, MANY = (640, 480), 200, 20_000


def crop(number: int, _: np.random.Generator, size: Size) -> Sample:
    return {"photo": photo(size[0] + number, size[1])[:, number:, ::-1]}, {}


JOBS = {
    "edges": (crop, ["find"], "level"),
    "inspection": (bracket, ["surface"], "contrast"),
    "nuclei": (field, ["count", "find", "bright"], "noise_margin"),
}
"""What draws each example's samples, and the way down to a slider."""


def prepare(root: Path, name: str, count: int = SAMPLES, size: Size = VGA) -> None:
    """Past 200, the files are links to earlier ones. The view decodes and keeps each by itself."""
    shutil.copytree(EXAMPLE, root)
    random, marks, inlets = np.random.default_rng(1), {}, {}
    for number in range(SAMPLES):
        images, expected = JOBS[name][0](number, random, size)
        for inlet, image in images.items():
            (root / inlet).mkdir(exist_ok=True)
            cv2.imwrite(str(first := root / inlet / f"{number}.png"), image)
            inlets[inlet] = inlet
            for copy in range(number + SAMPLES, count, SAMPLES):
                os.link(first, first.with_stem(str(copy)))
        marks |= {f"{each}.png": expected for each in range(number, count, SAMPLES)}
    tree = {"format": 1, "inlets": inlets, "samples": marks}
    (root / f"{name}.program.expected.json").write_text(json.dumps(tree))


def opened(root: Path, name: str) -> tuple[Any, Callable[[int], None]]:
    """The view, and what drags the slider to a place and lets go of it."""
    from PySide6.QtCore import QPoint

    from tests.app.reviewing import Reviewer
    from tests.app.user import User

    user = User(root, f"{name}.program.json")
    user.window.resize(1920, 1080)
    *graphs, node = JOBS[name][1]
    for graph in graphs:
        assert user.faults == []
        user.descend(graph)
    assert user.faults == []
    user.select(node)
    assert user.faults == []
    slider = user.inspector.rows.fields[JOBS[name][2]].slider

    def slide(x: int) -> None:
        ends = (QPoint(each, slider.height() // 2) for each in (x - 3, x))
        user.drag(*ends, widget=slider)

    return Reviewer(user, patience=600), slide


def seconds(view: Any, action: Callable[[], object], until: Callable[[], object]) -> float:
    """Up to the end of the paint that shows the result."""
    start = time.perf_counter()
    action()
    wait_until(until)
    view.view.repaint()
    return time.perf_counter() - start


def follow_slider(root: Path, name: str) -> None:
    view, slide = opened(root, name)
    first = seconds(view, view.wait, lambda: True)
    times = []
    for x in (12, 15, 18, 21, 18, 15, 12, 15, 18):
        before = view.controller.client.source.version
        times.append(seconds(view, partial(slide, x), lambda: view.controller.idle))
        assert sum(each.version > before for each in view.table.rows.samples) == SAMPLES
        assert view.user.faults == [] and not view.page.counts["error"]
    print(
        f"{name}: {SAMPLES} samples follow a slider in {statistics.median(times):.2f} s, at worst "
        f"{max(times):.2f} s. Opening the view takes {first:.1f} s"
    )
    view.user.leave()


def bear_many(root: Path, name: str = "inspection") -> None:
    from PySide6.QtCore import QTimer

    view, slide = opened(root, name)
    controller, table, ticks = view.controller, view.table, list[float]()
    (timer := QTimer(interval=5)).timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    whole = seconds(view, lambda: None, lambda: controller.idle)
    timer.stop()
    pauses = sorted(later - earlier for earlier, later in pairwise(ticks))
    assert len(table.rows.samples) == MANY
    print(
        f"{MANY:,} samples take {whole:.0f} s. Meanwhile the window answers within "
        f"{1e3 * pauses[len(pauses) * 99 // 100]:.0f} ms in 99% of turns, and at worst in "
        f"{1e3 * pauses[-1]:.0f} ms"
    )
    for title, action in {
        "Sort": partial(view.sort, "hole_mm"),
        "Filter": partial(view.filter, "fail"),
        "Show all": partial(view.filter, "fail"),
        "Scroll to the end": table.scrollToBottom,
        "Select all": table.selectAll,
        "Go to a sample": partial(table.go_to, table.rows.samples[MANY // 2]),
        "Mark it": partial(view.type, "F"),
    }.items():
        print(f"  {title}: {1e3 * seconds(view, action, lambda: True):.0f} ms")
    before = controller.client.source.version
    in_view = seconds(
        view, partial(slide, 15), lambda: all(each.version > before for each in table.in_view)
    )
    print(f"  The rows in view follow a slider: {1e3 * in_view:.0f} ms")
    processes = {"window": os.getpid(), "worker": controller.client.process.pid}
    for title, pid in processes.items():
        print(f"  The {title}'s memory: {psutil.Process(pid).memory_info().rss >> 20} MB")
    view.user.leave()


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from pixloom.app.widgets.theme import theme

    application = QApplication([])
    for name in sys.argv[1:] or [*JOBS, "many"]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PIXLOOM_HOME"], root = f"{folder}/home", Path(folder, "workspace")
            theme.use(dark=True)
            if name == "many":
                prepare(root, "inspection", MANY, (400, 260))  # 2 GB of pixels
                bear_many(root)
            else:
                prepare(root, name)
                follow_slider(root, name)
    application.quit()


if __name__ == "__main__":
    main()
