"""How long the canvas blocks the window with 300 nodes: opening, and each edit until it is painted.

Run it as `scripts/python -m benchmarks.canvas`.
"""

from __future__ import annotations

import itertools
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QSplitter

from benchmarks.timing import photo
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.commands import Commands
from pixloom.app.canvas.looks import Socket
from pixloom.app.canvas.offers import offers_for
from pixloom.app.inspector.inspector import Inspector
from pixloom.app.palette.palettes import Palettes
from pixloom.app.previews.results import Results, TensorFacts
from pixloom.app.project import Project
from pixloom.runtime.documents import arrange
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.ir.tensors import TensorType

NODES, ROUNDS = 300, 5


def diagram(count: int) -> dict[str, object]:
    """A chain in which every fifth node rejoins an earlier one. It has no layout."""
    nodes, sources = {}, ["image"]
    for i in range(count):
        nodes[f"n{i}"] = (
            {"kernel": "add", "in": {"a": sources[-1], "b": sources[-4]}}
            if i % 5 == 4
            else {"kernel": "threshold", "params": {"level": 80}, "in": {"src": sources[-1]}}
        )
        sources.append(f"n{i}.dst")
    ends = {"inputs": {"image": {"dtype": "u8"}}, "outputs": {"result": {"from": sources[-1]}}}
    return {"format": 1, "nodes": nodes, **ends}


def painted(action: Callable[[], object]) -> float:
    """Milliseconds until the action is done and the window is painted."""
    start = time.perf_counter()
    action()
    QApplication.processEvents()
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - start)


def measure(root: Path) -> None:
    path = root / "large.graph.json"
    path.write_text(json.dumps(diagram(NODES)))
    project, window = Project(root), QSplitter()
    palettes, inspector, commands = Palettes(project), Inspector(project), Commands(window)
    window.addWidget(palettes)
    window.addWidget(inspector)
    window.resize(1600, 900)
    painted(window.show)

    def open_canvas() -> None:
        window.insertWidget(1, Canvas(project, project.open(path)))
        window.setSizes([250, 1050, 300])
        for part in (palettes, inspector, commands):
            part.attach(window.widget(1))

    print(f"open {NODES} nodes and lay them out: {painted(open_canvas):.0f} ms")
    canvas = window.widget(1)
    editing, drawing, history = canvas.editing, canvas.drawing, canvas.opened.history
    names = ["image", *(f"n{i}.dst" for i in range(NODES))]
    facts = dict.fromkeys(names, TensorFacts(TensorType(u8), (1080, 1920)))
    picture, shades = photo(192, 108), itertools.count()

    def results() -> None:
        shade = next(shades)
        thumbnails = {name: np.array(picture + shade) for name in names}
        canvas.show_results(Results(path, tensors=facts, thumbnails=thumbnails))

    one, other = BlockId("nodes", "n150"), BlockId("nodes", "n100")
    erode = next(offer for offer in offers_for(canvas.document, project) if offer.label == "erode")
    wire = Socket(other, "dst", True), Socket(one, "src", False)
    everything = list(drawing.blocks)
    cases: dict[str, tuple[list[BlockId], Callable[[], object]]] = {
        "new thumbnails for all": ([], results),
        "select a node": ([], lambda: drawing.select([one])),
        "slider step": ([one], lambda: inspector.fields["level"].slider.setValue(9)),
        "add": ([], lambda: editing.add(erode, (0, -200))),
        "splice": ([], lambda: editing.add(erode, (0, 0), drawing.wire_into(wire[1]))),
        "wire": ([], lambda: canvas.prompts.connect_ports(*wire, None)),
        "rename": ([one], lambda: project.rename_block(canvas.opened, one, "other")),
        "bypass": ([one], editing.bypass),
        "delete and reconnect": ([one], editing.dissolve),
        "select all": ([], lambda: drawing.select(everything)),
        "move all": (everything, lambda: editing.nudge((10, 0))),
        "lay out half": (everything[: NODES // 2], editing.arrange),
        "duplicate all": (everything, editing.duplicate),
        "delete all": (everything, editing.delete),
    }
    painted(results)
    print(f"{'':24}{'median ms':>10}{'worst':>7}{'undo':>7}{'worst':>7}")
    for label, (chosen, action) in cases.items():
        done, undone = [], []
        for _ in range(ROUNDS):
            painted(lambda chosen=chosen: drawing.select(chosen))
            done.append(painted(action))
            undone.append(painted(history.undo))
        figures = (f(times) for times in (done, undone) for f in (statistics.median, max))
        print(f"{label:27}" + "".join(f"{figure:7.0f}" for figure in figures))
    project.close()


def main() -> None:
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PIXLOOM_HOME"] = folder
        measure(Path(folder))
    for count in (300, 3000, 30000):
        document = Document(Path("large.graph.json"), diagram(count))
        sizes, start = dict.fromkeys(document.blocks, (156, 170)), time.perf_counter()
        arrange.arrange(document, sizes)
        print(f"layout of {count} nodes: {1000 * (time.perf_counter() - start):.0f} ms")
    application.quit()


if __name__ == "__main__":
    main()
