"""Whole pipelines in Pixloom, OpenCV and Halide, and a plain copy of their bytes, side by side."""

from __future__ import annotations

import argparse
import itertools
import json
import os
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import pixloom as px
from benchmarks.drawing import Kept, Pipeline
from benchmarks.groups import chosen, pipeline_parser
from benchmarks.levels import hold_opencv
from benchmarks.timing import SIZES, interleaved

COLUMNS = ("Pixloom", "with out=", "OpenCV", "Halide", "copy")
SCHEDULERS = ("manual", "Adams2019", "Mullapudi2016")


def rivals(
    pipeline: Pipeline, size: str, threads: int, schedulers: list[str]
) -> dict[str, Callable[[], Any]]:
    """The calls to time, after each one's result has been checked."""
    frames = pipeline.frames(*SIZES[size])
    graph, kept = px.Graph(pipeline.document(frames[0]), threads=threads), Kept()
    ours, theirs = itertools.cycle(frames), itertools.cycle(frames)

    def opencv() -> np.ndarray:
        kept.calls = 0
        return pipeline.opencv(kept, **next(theirs))

    for _ in range(2 * len(frames)):
        results = graph.run(next(ours))
        result = results["result"]
        pipeline.check(result, opencv(), "OpenCV")
    out = {name: np.empty_like(array) for name, array in results.items() if not array.dtype.names}
    moved = sum(array.nbytes for array in (*frames[0].values(), *results.values())) // 2
    source, target = np.ones(moved, np.uint8), np.ones(moved, np.uint8)
    calls: dict[str, Callable[[], Any]] = {
        "Pixloom": lambda: graph.run(next(ours)),
        "with out=": lambda: graph.run(next(ours), out=out),
        "OpenCV": opencv,
        "copy": lambda: np.copyto(target, source),
    }
    if schedulers:
        from benchmarks import halide_suite

        for name in schedulers * (pipeline.name in halide_suite.ALGORITHMS):
            if call := halide_suite.compiled(
                pipeline.name, name, frames[0]["image"], result, threads
            ):
                inner = (..., slice(8, -8), slice(8, -8)) if result.ndim == 4 else np.s_[8:-8, 8:-8]
                pipeline.check(result[inner], call()[inner], name)
                calls[name] = call
    return calls


def measure(options: argparse.Namespace, threads: int) -> list[dict[str, Any]]:
    os.environ["HL_NUM_THREADS"] = str(threads)  # read once, so each count has its own process
    cv2.setNumThreads(threads)
    rows = []
    for (group, pipeline), size in itertools.product(chosen(options), options.sizes):
        calls = rivals(pipeline, size, threads, options.schedulers)
        ms = {name: 1e3 * t for name, t in interleaved(calls, options.rounds, 0.04).items()}
        if schedules := [ms.pop(name) for name in list(ms) if name not in COLUMNS]:
            ms["Halide"] = min(schedules)
        cells = [f"{ms[name]:.3f}" if name in ms else "" for name in COLUMNS]
        ratios = [
            f"{ms[n] / ms['with out=']:.1f}×" if n in ms else "" for n in ("OpenCV", "Halide")
        ]
        if not options.summary:
            row = [pipeline.name, size, str(threads), *cells, *ratios]
            print("|", " | ".join(row), "|", flush=True)
        rows.append(
            {"group": group, "pipeline": pipeline.name, "size": size, "threads": threads, "ms": ms}
        )
    return rows


def summarise(group: str, rows: list[dict[str, Any]]) -> None:
    classes = (("1080p", "4K"), ("640×480",), ("1283×719",))
    for threads, sizes, rival in itertools.product((2, 1), classes, ("OpenCV", "Halide")):
        timed = [row for row in rows if row["threads"] == threads and row["size"] in sizes]
        times, names = [row["ms"] for row in timed], sorted({row["size"] for row in timed})
        if ratios := [ms[rival] / ms["with out="] for ms in times if rival in ms]:
            print(
                f"{group}: {rival}, {' and '.join(names)}, {threads} thread(s): geometric mean "
                f"{statistics.geometric_mean(ratios):.2f}×, least {min(ratios):.2f}×"
            )


def main() -> None:
    parser = pipeline_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--threads", nargs="+", type=int, default=[2, 1])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--summary", action="store_true", help="print only each group's figures")
    parser.add_argument(
        "--schedulers", nargs="+", choices=SCHEDULERS, default=list(SCHEDULERS),
        help="Halide's, of which the fastest counts; the two autoschedulers take minutes",
    )  # fmt: skip
    parser.add_argument("--no-halide", action="store_const", dest="schedulers", const=[])
    parser.add_argument("--json", type=Path, help="save the figures, for benchmarks.chart")
    options = parser.parse_args()
    head = ["Pipeline", "Size", "Threads", *(f"{n}, ms" for n in COLUMNS), "OpenCV ÷", "Halide ÷"]
    if not options.summary:
        print("|", " | ".join(head), f"|\n|{' --- |' * len(head)}", flush=True)
    rows = []
    hold_opencv()
    for threads in options.threads:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows += process.submit(measure, options, threads).result()
    for group in options.groups:
        summarise(group, [row for row in rows if row["group"] == group])
    if options.json:
        options.json.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
