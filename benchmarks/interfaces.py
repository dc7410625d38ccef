"""The edges pipeline through each interface that users call, on a small and a large image."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import pixloom as px
from benchmarks import emitted
from benchmarks.editor import until_repainted
from benchmarks.timing import EXAMPLE, SIZES, interleaved, photo
from pixloom.runtime.documents import edits, storage


def in_editor(program: Path) -> float:
    """From a new value of `level` to the end of the paint that shows it, with all thumbnails."""
    from tests.app.user import User

    user = User(program.parent, program.name)
    assert user.faults == []
    opened, times = user.window.project.open(program), []
    for level in range(40, 80):
        edited = edits.set_parameter(opened.document, "find", "level", level)
        times.append(until_repainted(user, partial(opened.edit, "Set", edited), "edges"))
    user.leave()
    return statistics.median(times)


def measure(folder: Path, executable: Path, image: np.ndarray) -> dict[str, float]:
    program = folder / "edges.program.json"
    for suffix in ("png", "ppm"):
        cv2.imwrite(str(folder / f"photo.{suffix}"), image[:, :, ::-1])
    storage.save(edits.put(storage.read(program), ("inlets", "photo", "path"), "photo.png"))
    graph, run = px.load(program), partial(subprocess.run, check=True, capture_output=True)

    def command() -> None:
        with tempfile.TemporaryDirectory() as out:
            run([sys.executable, "-m", "pixloom", "run", program, "--out", out])

    np.save(folder / "photo.npy", image)
    return interleaved(
        {
            "Python, `run`": lambda: graph.run({"photo": image}),
            "Emitted executable, whole process, PPM to PGM": lambda: run(
                [executable, folder / "photo.ppm", folder / "edges.pgm"]
            ),
            "`pixloom run`, whole process, PNG to PNG": command,
        },
        rounds=3,
    ) | {
        "Emitted C, one frame": emitted.in_executable(executable, folder / "photo.npy", 2, 99)
        / 1e3,
        "Editor, new value to repainted pane": in_editor(program),
    }


def main() -> None:
    from PySide6.QtWidgets import QApplication

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application, sizes = QApplication([]), ("640×480", "4K")
    with tempfile.TemporaryDirectory() as name:
        os.environ["PIXLOOM_HOME"] = f"{name}/home"
        folder = Path(shutil.copytree(EXAMPLE, f"{name}/example"))
        executable = emitted.built(folder / "c", "cc")
        columns = [measure(folder, executable, photo(*SIZES[size])) for size in sizes]
    application.quit()
    print(f"| Interface | {' | '.join(sizes)} |\n| --- | --- | --- |")
    for row in sorted(columns[0], key=columns[0].__getitem__):
        print(f"| {row} | {' | '.join(f'{column[row] * 1e3:.3g} ms' for column in columns)} |")


if __name__ == "__main__":
    main()
