"""The emitted edges graph, built by its own Makefile, against the same graph in process."""

from __future__ import annotations

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pixloom as px
from benchmarks.timing import EXAMPLE, SIZES, photo

ROUNDS = 5
TURN = 0.04
"""Seconds that each rival runs for in a round."""


def built(folder: Path, compiler: str) -> Path:
    emit = [
        sys.executable,
        "-m",
        "pixloom",
        "emit",
        EXAMPLE / "edges.program.json",
        "--out",
        folder,
    ]
    subprocess.run(emit, check=True, capture_output=True)
    subprocess.run(["make", "-s", "-j2", "-C", folder, f"CC={compiler}"], check=True)
    return folder / "edges"


def in_process(graph: px.Graph, image: np.ndarray) -> tuple[float, int]:
    """The median milliseconds of the runs that fit in a turn, and their number."""
    times, end = [], time.perf_counter() + TURN
    while (start := time.perf_counter()) < end:
        graph.run({"image": image})
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times), len(times)


def in_executable(executable: Path, file: Path, threads: int, runs: int) -> float:
    command = [executable, f"--threads={threads}", f"--time={runs}", file, "/dev/null"]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return float(re.findall(r"([\d.]+) ms", report)[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        builds = {cc: built(folder / cc, cc) for cc in ("gcc", "clang") if shutil.which(cc)}
        print(f"| Size | Threads | In process, ms | {' | '.join(builds)} |")
        print("| --- " * (3 + len(builds)) + "|")
        for label, size in SIZES.items():
            np.save(file := folder / "image.npy", image := photo(*size))
            for threads in (1, 2):
                graph = px.load(EXAMPLE / "edges.graph.json", threads=threads)
                graph.run({"image": image})
                rounds = []
                for _ in range(ROUNDS):
                    own, runs = in_process(graph, image)
                    others = (in_executable(path, file, threads, runs) for path in builds.values())
                    rounds.append([own, *others])
                own, *others = np.median(rounds, axis=0)
                cells = " | ".join(f"{each:.3f} ({each / own - 1:+.0%})" for each in others)
                print(f"| {label} | {threads} | {own:.3f} | {cells} |")


if __name__ == "__main__":
    main()
