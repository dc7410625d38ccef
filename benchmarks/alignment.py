"""Aligning two photos against OpenCV, in time and in error: python -m benchmarks.alignment.

Both sides find 1,000 features in each image, and use a ratio of 0.8 and a tolerance of 3 pixels.
`graf` is images 1 and 3 of that set in OpenCV's samples, at 800×640.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skimage import data

import pixloom as px
from benchmarks.rivals import cv
from benchmarks.stereo import SAMPLES
from benchmarks.timing import interleaved

LIMIT = 1000
PHOTOS = ("left01.jpg", "smarties.png", "sudoku.png")
VIEWS = ((1, 0.9), (0.5, 0.9), (1.1, 0.6), (1.8, 0.75))
"""Each one's scale, and the share to which a tilt squeezes it."""
METHODS = {"RANSAC": cv.RANSAC, "MAGSAC": cv.USAC_MAGSAC}
Pair = tuple[Any, Any, Any]
"""Two gray images, and the homography from the first to the second."""


def graf(samples: Path) -> Pair:
    storage = cv.FileStorage(str(samples / "H1to3p.xml"), cv.FILE_STORAGE_READ)
    a, b = (cv.imread(str(samples / f"graf{n}.png"), cv.IMREAD_GRAYSCALE) for n in (1, 3))
    return a, b, storage.getNode("H13").mat()


def rendered(samples: Path) -> Iterator[Pair]:
    """Turned, tilted, dimmed and noisy views of photos that the descriptor wasn't learnt from."""
    random = np.random.default_rng(0)
    photos = [cv.imread(str(samples / name), cv.IMREAD_GRAYSCALE) for name in PHOTOS]
    for a in (*photos, cv.cvtColor(data.stereo_motorcycle()[0], cv.COLOR_RGB2GRAY)):
        centre = np.array([[1, 0, a.shape[1] / 2], [0, 1, a.shape[0] / 2], [0, 0, 1]])
        for scale, squeeze in VIEWS:
            turns = [cv.getRotationMatrix2D((0, 0), d, 1)[:, :2] for d in random.uniform(0, 360, 2)]
            view = np.eye(3)
            view[:2, :2] = scale * turns[0] @ np.diag([1, squeeze]) @ turns[1]
            view[2, :2] = random.normal(0, 0.15 / a.shape[1], 2)
            true = centre @ view @ np.linalg.inv(centre)
            b = cv.warpPerspective(cv.GaussianBlur(a, (0, 0), 0.6 / scale), true, a.shape[::-1])
            yield a, np.clip(b * 0.7 + random.normal(20, 3, b.shape), 0, 255).astype(np.uint8), true


def error(found: Any, pair: Pair) -> float:
    """The mean distance from the true places, over the part of the first image in the second."""
    a, b, true = pair
    if found is None or np.isnan(found).any():
        return math.inf
    grid = np.mgrid[: a.shape[1] : 16.0, : a.shape[0] : 16.0].reshape(2, 1, -1).T
    wanted, got = (cv.perspectiveTransform(grid, matrix)[:, 0] for matrix in (true, found))
    seen = ((wanted >= 0) & (wanted < b.shape[::-1])).all(1)
    return float(np.linalg.norm(wanted - got, axis=1)[seen].mean())


def opencv_alignment(orb: Any, method: int, a: Any, b: Any) -> Any:
    (starts, ours), (ends, theirs) = (orb.detectAndCompute(image, None) for image in (a, b))
    nearest = cv.BFMatcher(cv.NORM_HAMMING).knnMatch(ours, theirs, k=2)
    clear = [best for best, second in nearest if best.distance < 0.8 * second.distance]
    points = np.array([(starts[m.queryIdx].pt, ends[m.trainIdx].pt) for m in clear])
    return cv.findHomography(points[:, 0], points[:, 1], method, 3)[0] if len(clear) > 3 else None


def graphs(threads: int) -> dict[str, px.Graph]:
    made = {}
    for job in ("features", "alignment", "shift"):
        build = px.Builder(f"{job}.graph.json")
        names = "a" if job == "features" else "ab"
        images = {name: build.input(name, px.u8, channels=1) for name in names}
        if job == "shift":
            result = build.node("phase_correlate", **images)["matrix"]
        else:
            found = {n: build.node("find_features", src=i, limit=LIMIT) for n, i in images.items()}
            result = found["a"]
            if job == "alignment":
                matches = build.node("match_features", **found)
                result = build.node("fit_homography", src=matches)["matrix"]
        build.output("result", result)
        made[job] = px.Graph(build.document, threads=threads)
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, default=SAMPLES, help="the folder that has graf")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cv.setNumThreads(options.threads)
    ours, orb = graphs(options.threads), cv.ORB_create(LIMIT)
    aligners = {"Pixloom": lambda a, b: ours["alignment"].run({"a": a, "b": b})["result"]}
    aligners |= {f"ORB, {n}": partial(opencv_alignment, orb, m) for n, m in METHODS.items()}
    a, b, _ = wall = graf(options.samples)
    times = interleaved({n: partial(f, a, b) for n, f in aligners.items()}, options.rounds, 0.05)
    others = list(rendered(options.samples))
    for name, align in aligners.items():
        errors = np.array([error(align(*pair[:2]), pair) for pair in others])
        print(
            f"{name}: graf in {times[name] * 1e3:.1f} ms ({times[name] / times['Pixloom']:.1f}×), "
            f"{error(align(a, b), wall):.2f} px off; {len(others)} rendered pairs: median "
            f"{np.median(errors):.2f} px, {np.sum(errors > 3)} over 3 px"
        )

    shift = np.array([[1, 0, 31.3], [0, 1, -12.6]])
    moved = cv.warpAffine(a, shift, a.shape[::-1], flags=cv.INTER_LANCZOS4)
    window = cv.createHanningWindow(a.shape[::-1], cv.CV_32F)
    races = {
        "find_features": (
            lambda: ours["features"].run({"a": a}),
            lambda: orb.detectAndCompute(a, None),
        ),
        "phase_correlate": (
            lambda: ours["shift"].run({"a": a, "b": moved})["result"][:, 2],
            lambda: cv.phaseCorrelate(a.astype(np.float32), moved.astype(np.float32), window)[0],
        ),
    }
    for name, calls in races.items():
        own, rival = interleaved(dict(zip("ab", calls, strict=True)), options.rounds).values()
        print(f"{name}: {own * 1e3:.2f} ms, OpenCV {rival * 1e3:.2f} ms ({rival / own:.1f}×)")
    own, rival = (math.dist(call(), shift[:, 2]) for call in races["phase_correlate"])
    print(f"phase_correlate: {own:.3f} px off, OpenCV {rival:.3f} px")


if __name__ == "__main__":
    main()
