"""Stereo matching against OpenCV's, in time and in bad pixels: python -m benchmarks.stereo.

Both pairs are from the Middlebury sets: `aloe` at 1282×1110 from OpenCV's samples, and
scikit-image's `motorcycle` at 741×500. Neither side removes specks.

A pixel is bad if it has no value or is more than 2 pixels off, so hidden pixels count. "Inner"
leaves out the columns that OpenCV doesn't match. "False" is the share of the inner values that are
more than 2 pixels off.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skimage import data

import pixloom as px
from benchmarks.rivals import cv
from benchmarks.timing import interleaved

SAMPLES = Path(__file__).parents[2] / "shared" / "samples" / "opencv"


def pairs(samples: Path) -> Iterator[tuple[str, Any, Any, Any, int]]:
    """The name, both images, the true disparities with 0 for unknown, and how many to try."""
    if samples.is_dir():
        names = ("aloeL.jpg", "aloeR.jpg", "aloeGT.png")
        yield "aloe", *(cv.imread(str(samples / name), cv.IMREAD_GRAYSCALE) for name in names), 224
    *images, truth = data.stereo_motorcycle()
    left, right = (cv.cvtColor(image, cv.COLOR_RGB2GRAY) for image in images)
    yield "motorcycle", left, right, np.nan_to_num(truth, posinf=0), 64


def opencv_matchers(kernel: str, count: int) -> dict[str, Any]:
    """The semi-global ones check uniqueness and compare left with right, as ours do."""
    if kernel == "stereo_blocks":
        return {"StereoBM": cv.StereoBM_create(count, 15)}
    semi_global = partial(cv.StereoSGBM_create, 0, count, 5, 200, 800, 1, 63, 10)
    return {
        "StereoSGBM": semi_global(),
        "StereoSGBM, 3-way": semi_global(mode=cv.STEREO_SGBM_MODE_SGBM_3WAY),
    }


def shares(found: Any, truth: Any, count: int) -> list[str]:
    """Bad pixels everywhere, and past the columns that OpenCV leaves out; and false matches."""
    if found.dtype == np.int16:
        found = np.where(found < 0, np.nan, found / 16)
    error, known = abs(found - truth), truth > 0
    inner = known & (np.arange(truth.shape[1]) >= count)
    cases = ((known, 2), (inner, 2), (inner, 1), (inner & ~np.isnan(found), 2))
    return [f"{1 - np.mean(error[where] <= limit):.1%}" for where, limit in cases]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, default=SAMPLES, help="the folder that has aloe")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    cv.setNumThreads(options.threads)
    head = ["Pair", "Matcher", "ms", "÷ ours", "Bad", "Bad, inner", "Over 1 px, inner", "False"]
    print("|", " | ".join(head), f"|\n|{' --- |' * len(head)}")
    for name, left, right, truth, count in pairs(options.samples):
        for kernel in ("stereo_blocks", "stereo_semi_global"):
            build, images = px.Builder("stereo.graph.json"), {"left": left, "right": right}
            wires = {side: build.input(side, px.u8, channels=1) for side in images}
            build.output("dst", build.node(kernel, disparities=count, **wires))
            graph = px.Graph(build.document, threads=options.threads)
            found = {kernel: graph.run(images)["dst"]}
            calls = {kernel: partial(graph.run, images, out={"dst": found[kernel]})}
            for rival, matcher in opencv_matchers(kernel, count).items():
                found[rival] = np.empty(left.shape, np.int16)
                calls[rival] = partial(matcher.compute, left, right, found[rival])
            times = interleaved(calls, options.rounds, 0.1)
            for who, seconds in times.items():
                cells = [name, who, f"{seconds * 1e3:.1f}", f"{seconds / times[kernel]:.1f}×"]
                print("|", " | ".join(cells + shares(found[who], truth, count)), "|")


if __name__ == "__main__":
    main()
