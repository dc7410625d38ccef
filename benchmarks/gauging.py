"""The calipers' errors on rendered edges, and their time, beside what OpenCV and NumPy give.

`python -m benchmarks.gauging [errors | times]`. OpenCV has no calipers. The rival is the usual
recipe: unwrap the ring, put a parabola through each ray's steepest slope, and fit a circle.

Each row of errors is over 30 rendered parts. Blur and noise are Gaussian, and are given by their
standard deviation. When it is timed, the rival reads the ring once and rejects no outlier.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks.timing import interleaved
from tests.kernels.measurement.edges import bar, disc, half_plane, rendered, union
from tests.support import load_kernel

_RUNS = 30
_SEARCH = 10


def _tool(kernel: str, shape: str, threads: int = 1) -> Callable[..., Any]:
    graph = load_kernel(kernel, {"src": np.zeros((9, 9), np.uint8)}, threads=threads)

    def run(image: np.ndarray, region: Any = None) -> Any:
        if region is not None:
            graph.set(f"{kernel}.{shape}", region)
        return graph.run({"src": image})["dst"][0]

    return run


def _rival(image: np.ndarray, near: Any) -> np.ndarray:
    x, y, radius = near
    turns = np.linspace(0, 2 * np.pi, max(int(2 * np.pi * radius), 32), endpoint=False)
    radii = np.arange(max(radius - _SEARCH, 0), radius + _SEARCH)
    ways = np.exp(1j * turns).astype(np.complex64)
    ring = np.complex64(complex(x, y)) + ways[:, None] * radii.astype(np.float32)
    strip = cv2.remap(image.astype(np.float32), ring.real, ring.imag, cv2.INTER_LINEAR)
    slope = abs(cv2.Sobel(strip, -1, 1, 0, ksize=5))
    top = slope[:, 1:-1].argmax(1) + 1
    a, b, c = (slope[np.arange(len(top)), top + i] for i in (-1, 0, 1))
    points = complex(x, y) + ways * (radii[top] + (a - c) / (2 * (a - 2 * b + c) - 1e-6))
    terms = np.c_[2 * points.real, 2 * points.imag, np.ones(len(points))]
    x, y, rest = np.linalg.lstsq(terms, abs(points) ** 2)[0]
    return np.array([x, y, np.sqrt(rest + x * x + y * y)])


def _summary(errors: Any) -> str:
    return f"{np.sqrt(np.mean(np.square(errors))):.3f} ({np.mean(errors):+.3f})"


def _circles(random: np.random.Generator) -> None:
    ours = _tool("measure_circle", "circle")
    print("measure_circle: RMS error (and mean) in pixels, at a contrast of 120")
    cases = [(3, 0.7, 2), (5, 1.5, 3), (10, 1.5, 3), (30, 0, 0), (30, 1.5, 3), (30, 2.5, 8)]
    for radius, blur, noise, burr in [*((*case, 0) for case in cases), (30, 1.5, 3, 6)]:
        found: dict[str, list[Any]] = {"ours": [], "rival": []}
        for seed in range(_RUNS):
            true = np.add((radius + 20, radius + 20, radius), random.random(3))
            part = union(disc(*true), disc(true[0] + radius, true[1], burr - 1))
            image = rendered(part, (2 * radius + 40,) * 2, blur, noise, seed=seed)
            near = true + random.uniform(-1.5, 1.5, 3)
            found["ours"].append(ours(image, near).tolist()[:3] - true)
            found["rival"].append(_rival(image, near) - true)
        results = (
            f"{name}: radius {_summary(e[:, 2])}, centre {_summary(e[:, :2])}"
            for name, e in ((name, np.array(errors)) for name, errors in found.items())
        )
        label = f"radius {radius}, blur {blur}, noise {noise}{', a burr' * bool(burr)}"
        print(f"  {label:38}", "; ".join(results))


def _straight_edges(random: np.random.Generator) -> None:
    line, width = _tool("measure_line", "segment"), _tool("measure_width", "rectangle")
    print("measure_line and measure_width, over 60 pixels of edge")
    for thick, blur, noise in ((20, 0, 0), (20, 1.5, 3), (20, 2.5, 5), (6, 1.5, 3), (3, 1.5, 3)):
        places, widths = [], []
        for seed in range(_RUNS):
            x, angle, true = (
                44 + random.random(),
                seed % 2 * random.uniform(0, 360),
                thick + seed / _RUNS,
            )
            look = partial(rendered, size=(88, 88), blur=blur, noise=noise, seed=seed)
            end, edge = 30j * np.exp(1j * np.radians(angle + 3)), half_plane(x, 44, angle)
            row = line(look(edge), (45 - end.real, 44 - end.imag, 45 + end.real, 44 + end.imag))
            places.append((edge(row["x1"], row["y1"]) + edge(row["x2"], row["y2"])) / 2)
            row = width(look(bar(x, 44, angle, true)), (44, 44, 50, 60, angle + 3))
            widths.append(row["width"] - true)
        label = f"width {thick}, blur {blur}, noise {noise}"
        print(f"  {label:38} line {_summary(places)}; width {_summary(widths)}")


def errors() -> None:
    random = np.random.default_rng(0)
    _circles(random)
    _straight_edges(random)


def times() -> None:
    tools = {threads: _tool("measure_circle", "circle", threads) for threads in (1, 2)}
    for radius in (20, 100, 400):
        side, near = 2 * radius + 40, (radius + 21, radius + 19, radius - 2)
        y, x = np.indices((side, side)) - side / 2
        image = (120 + 60 * np.tanh((radius - np.hypot(x, y)) / 1.5)).astype(np.uint8)
        rivals: dict[str, Callable[[], Any]] = {"rival": partial(_rival, image, near)}
        for threads, tool in tools.items():
            tool(image, near)
            rivals[f"{threads} thread{'s' * (threads > 1)}"] = partial(tool, image)
        found = (f"{name} {1e3 * s:.3f} ms" for name, s in interleaved(rivals, 5).items())
        print(f"measure_circle, radius {radius:3}:", ", ".join(found))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in (errors, times):
        if sys.argv[1:] in ([], [part.__name__]):
            part()
