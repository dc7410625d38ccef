"""Times contours and the kernels on polygons against OpenCV's calls, on one thread.

`python -m benchmarks.contours [NAME]`. A kernel on polygons is charged what it adds to a graph that
only traces them. Both graphs end in a count of rows, as when a filter follows.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage import measure

import pixloom as px


def scenes() -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    ovals, disc = np.zeros((1080, 1920), np.uint8), np.zeros((480, 640), np.uint8)
    for y, x in np.ndindex(40, 75):
        axes = random.integers(4, 11, 2).tolist()
        cv2.ellipse(
            ovals, (13 + 25 * x, 13 + 27 * y), axes, random.uniform(0, 180), 0, 360, 255, -1
        )
    cv2.circle(disc, (300, 200), 150, 255, -1)
    noise = cv2.GaussianBlur(random.normal(size=ovals.shape), (0, 0), 5)
    return {"3,000 ovals": ovals, "blotches": (noise > 0.05) * np.uint8(255), "one disc": disc}


def least(*calls: Callable[[], Any], rounds: int = 30) -> list[float]:
    """Each call's least CPU time, in milliseconds."""
    times = np.empty((rounds, len(calls)))
    for turn, i in np.ndindex(times.shape):
        start = time.process_time()
        calls[i]()
        times[turn, i] = time.process_time() - start
    return list(times.min(0) * 1e3)


def graph(folder: str, result: Callable[[px.Builder, Any, Any], Any]) -> Any:
    builder = px.Builder(Path(folder) / "g.graph.json")
    mask = builder.input("mask", dtype="u8", channels=1)
    builder.output("result", result(builder, mask, builder.node("contours", src=mask)))
    builder.save(overwrite=True)
    return px.load(Path(folder) / "g.graph.json", threads=1)


def counted(kernel: str | None, **params: Any) -> Callable[[px.Builder, Any, Any], Any]:
    def result(builder: px.Builder, _: Any, traced: Any) -> Any:
        table = (
            builder.node(kernel, src=traced["polygons"], **params) if kernel else traced["polygons"]
        )
        return builder.node("count_rows", src=table)

    return result


def each(call: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda _, outlines: [call(outline) for outline in outlines]


def find(mask: Any, _: Any = None) -> Any:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


WHOLE: dict[str, tuple[Any, Any]] = {
    "contours: polygons": (counted(None), find),
    "contours: polygons in Python": (lambda b, mask, traced: traced["polygons"], find),
    "contours: shapes in Python": (lambda b, mask, traced: traced["shapes"], find),
    "level_contours (scikit-image)": (
        lambda b, mask, _: b.node(
            "count_rows", src=b.node("level_contours", src=mask, level=127.5)
        ),
        lambda mask, _: measure.find_contours(mask, 127.5),
    ),
}
ADDED: dict[str, tuple[Any, Any]] = {
    "measure_polygons": (
        counted("measure_polygons"),
        each(
            lambda c: (cv2.moments(c), cv2.arcLength(c, True), cv2.contourArea(cv2.convexHull(c)))
        ),
    ),
    "simplify_polygons": (
        counted("simplify_polygons"),
        each(lambda c: cv2.approxPolyDP(c, 0.02 * cv2.arcLength(c, True), True)),
    ),
    "convex_hull": (counted("convex_hull"), each(cv2.convexHull)),
    "enclose rectangle": (counted("enclose"), each(cv2.minAreaRect)),
    "enclose circle": (counted("enclose", shape="circle"), each(cv2.minEnclosingCircle)),
    "fit_shape ellipse": (counted("fit_shape"), each(lambda c: len(c) < 5 or cv2.fitEllipse(c))),
    "fit_shape line": (
        counted("fit_shape", shape="line"),
        each(lambda c: cv2.fitLine(c, cv2.DIST_L2, 0, 0.01, 0.01)),
    ),
    "fill_shapes": (
        lambda b, mask, traced: b.node("fill_shapes", src=mask, shapes=traced["polygons"])["mask"],
        lambda mask, outlines: cv2.fillPoly(np.zeros_like(mask), outlines, 255),
    ),
}


def main(wanted: str = "") -> None:
    masks = scenes()
    print("| ms, ours and theirs |", " | ".join(masks), "|\n" + "| --- " * (len(masks) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        traced = graph(folder, counted(None))
        for name, (result, rival) in (WHOLE | ADDED).items():
            if wanted not in name:
                continue
            ours, cells = graph(folder, result), []
            for mask in masks.values():
                inputs = {"mask": mask}
                calls = (partial(ours.run, inputs), partial(traced.run, inputs))
                whole, tracing = least(*calls)
                (theirs,) = least(partial(rival, mask, find(mask)), rounds=2 if "(" in name else 20)
                cells.append(f"{whole - tracing * (name in ADDED):.3f}, {theirs:.3f}")
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(*sys.argv[1:])
