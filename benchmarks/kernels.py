"""Times each registry kernel alone against its OpenCV call: `python -m benchmarks.kernels`."""

from __future__ import annotations

import argparse
import fnmatch
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import cv2
import numpy as np

import pixloom as px
from benchmarks import measuring_rivals, pixel_rivals
from benchmarks.levels import hold_opencv
from benchmarks.rivals import RIVALS, Rival
from benchmarks.timing import EXAMPLE, SIZES, interleaved, photo
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NAME, BY_NUMPY
from pixloom.runtime.model.kernel_graphs import kernel_graph

FORMATS = ("u8x1", "u8x3", "u16x1", "u16x3", "f32x1", "f32x3")
TARGET = 0.9


def frame(size: str, form: str) -> np.ndarray:
    name, channels = form.split("x")
    dtype, rgb = BY_NAME[name], photo(*SIZES[size])
    image = rgb if channels == "3" else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return np.asarray(image * (dtype.peak / 255), dtype.numpy)


def race(rival: Rival, image: np.ndarray, threads: int, rounds: int) -> dict[str, float] | None:
    """Seconds for the first run and for each side's later ones, or None if a side refuses."""
    try:
        inputs = {name: np.ascontiguousarray(a) for name, a in rival.inputs(image).items()}
        theirs = rival.opencv(*inputs.values(), None)
        entries: dict[str, Any] = {n: {"dtype": BY_NUMPY[a.dtype].name} for n, a in inputs.items()}
        workspace, start = Workspace(EXAMPLE), time.perf_counter()
        document = kernel_graph(workspace, rival.kernel, rival.params_for(image), entries)
        graph = px.Graph(document, workspace, threads=threads)
        ours = {name: a for name, a in graph.run(inputs).items() if not a.dtype.names}
    except (cv2.error, px.DocumentError):
        return None
    first = time.perf_counter() - start
    calls = {
        "pixloom": lambda: graph.run(inputs, out=ours),
        "opencv": lambda: rival.opencv(*inputs.values(), theirs),
    }
    with graph:
        return interleaved(calls, rounds, 0.005) | {"first": first}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="rows to time, such as 'resize*'")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--size", choices=SIZES, default="1080p")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    return parser.parse_args()


def sweep(options: argparse.Namespace) -> None:
    pixel_rivals.add_all()
    measuring_rivals.add_all()
    cv2.setNumThreads(options.threads)
    images = [frame(options.size, form) for form in options.formats]
    print(
        "OpenCV's time over Pixloom's, and Pixloom's in ms. A first run compiles unless cached.\n"
    )
    print(f"| Kernel | {' | '.join(options.formats)} | Slowest first run, s |")
    print("| --- " * (len(images) + 2) + "|")
    ratios = []
    for label, rival in RIVALS.items():
        if not any(fnmatch.fnmatch(label, pattern) for pattern in options.names):
            continue
        cells, firsts = [], [0.0]
        for image in images:
            if times := race(rival, image, options.threads, options.rounds):
                ratios.append(times["opencv"] / times["pixloom"])
                firsts.append(times["first"])
                ratio = f"{ratios[-1]:.2f}×" if ratios[-1] >= TARGET else f"**{ratios[-1]:.2f}×**"
            cells.append(f"{ratio} {times['pixloom'] * 1e3:.2f}" if times else "")
        print(f"| {label} | {' | '.join(cells)} | {max(firsts):.2f} |", flush=True)
    if not ratios:
        raise SystemExit(f"nothing to time; the rows are {', '.join(RIVALS)}")
    reached, mean = sum(ratio >= TARGET for ratio in ratios), statistics.geometric_mean(ratios)
    print(f"\n{reached} of {len(ratios)} reach {TARGET}×. The geometric mean is {mean:.2f}×.")


if __name__ == "__main__":
    hold_opencv()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would spin on the rivals' cores
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        process.submit(sweep, parse_arguments()).result()
