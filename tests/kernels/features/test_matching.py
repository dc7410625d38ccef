"""Matches are those of a search through all pairs, and lead to a good alignment."""

from functools import cache

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from tests.kernels.measuring import run_on_tables
from tests.support import photo

GRAY = cv2.cvtColor(photo(), cv2.COLOR_RGB2GRAY)


@cache
def aligner():
    build = px.Builder("matching.graph.json")
    a, b = (build.node("find_features", src=build.input(n, px.u8, channels=1)) for n in "ab")
    matches = build.node("match_features", a=a, b=b)
    matrix = build.node("fit_homography", src=matches)["matrix"]
    for name, wire in {"first": a, "second": b, "matches": matches, "matrix": matrix}.items():
        build.output(name, wire)
    return px.Graph(build.document)


def test_against_a_search_in_numpy():
    other = cv2.cvtColor(photo("astronaut_tilted.jpg"), cv2.COLOR_RGB2GRAY)
    found = aligner().run({"a": GRAY, "b": other})
    a, b, matches = found["first"], found["second"], found["matches"]
    ours, theirs = np.stack(a["descriptor"]), np.stack(b["descriptor"])
    distances = np.array([np.bitwise_count(own ^ theirs).sum(1) for own in ours])
    best, least = distances.argmin(1), distances.min(1)
    apart = np.maximum(*(abs(b[axis] - b[axis][best, None]) for axis in "xy")) > 8
    ratios = least / np.where(apart, distances, 256).min(1)
    clear = np.flatnonzero((ratios < 0.8) & (least <= 80))
    winners = {best[i]: i for i in sorted(clear, key=lambda i: (least[i], ratios[i], i))[::-1]}
    assert len(matches) > 300
    assert dict(matches[["b", "a"]].tolist()) == winners
    assert len(matches) == len(winners)
    assert_allclose(matches["ratio"], np.sort(ratios[matches["a"]]), rtol=1e-6)
    assert matches[["x1", "y1"]].tolist() == a[matches["a"]][["x", "y"]].tolist()
    assert matches[["x2", "y2"]].tolist() == b[matches["b"]][["x", "y"]].tolist()


@pytest.mark.parametrize("other", [np.zeros_like(GRAY), photo("coins.png")])
def test_unrelated_images_are_not_aligned(other):
    for a, b in ((GRAY, other), (other, GRAY)):
        assert np.isnan(aligner().run({"a": a, "b": b})["matrix"]).all()


def test_graf_is_aligned_within_a_pixel(shared):
    folder = shared / "samples" / "opencv"
    a, b = (cv2.imread(str(folder / f"graf{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (1, 3))
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    matrices = storage.getNode("H13").mat(), aligner().run({"a": a, "b": b})["matrix"]
    grid = np.mgrid[:800:40.0, :640:40.0].reshape(2, 1, -1).T
    true, found = (cv2.perspectiveTransform(grid, matrix) for matrix in matrices)
    assert np.linalg.norm(true - found, axis=2).mean() < 1


def test_points_without_descriptors_are_refused(tmp_path):
    points = {"x": [1], "y": [2]}
    with pytest.raises(px.DocumentError, match="needs a `descriptor` column"):
        run_on_tables(tmp_path, "match_features", a=points, b=points)
