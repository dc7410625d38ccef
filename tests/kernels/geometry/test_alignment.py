"""RANSAC finds a known map among false matches, and nothing where there is none."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import transform

from tests.kernels.measuring import run_on_tables

COS, SIN = np.cos(np.radians(130)), np.sin(np.radians(130))
MAPS = {
    "homography": [[0.8, -0.3, 220], [0.3, 1.0, -70], [3e-4, -1e-4, 1]],
    "affine": [[-0.8, 0.3, 620], [0.1, 1.2, -70], [0, 0, 1]],
    "similarity": [[2 * COS, -2 * SIN, 40], [2 * SIN, 2 * COS, -9], [0, 0, 1]],
    "rigid": [[COS, -SIN, 40], [SIN, COS, -9], [0, 0, 1]],
    "shift": [[1, 0, 33.3], [0, 1, -21.7], [0, 0, 1]],
}


def mapped(points, matrix):
    return cv2.perspectiveTransform(points[None], np.r_[matrix, [[0, 0, 1.0]]][:3])[0]


def fitted(folder, model, start, end, **params):
    columns = dict(zip(("x1", "y1", "x2", "y2"), np.c_[start, end].T, strict=True))
    columns["number"] = np.arange(len(start))
    if model == "homography":
        return run_on_tables(folder, "fit_homography", params, src=columns)
    return run_on_tables(folder, "fit_affine", params | {"model": model}, src=columns)


def matches(model, true=120, false=280, noise=0.3):
    """The true ones come last, against the search's guess that the first are the best."""
    random = np.random.default_rng(0)
    start = random.uniform(0, 800, (false + true, 2))
    end = mapped(start, MAPS[model]) + random.normal(0, noise, start.shape)
    end[:false] = np.roll(end[:false], 1, axis=0)
    return start, end


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("model", MAPS)
def test_a_map_among_false_matches(tmp_path, model):
    start, end = matches(model)
    start[0] = np.nan
    found = fitted(tmp_path, model, start, end)
    start, end = start[280:], end[280:]
    assert_array_equal(found["inliers"]["number"], range(280, 400))
    assert found["matrix"].shape == (3 if model == "homography" else 2, 3)
    assert_allclose(mapped(start, found["matrix"]), mapped(start, MAPS[model]), atol=0.25)
    (fit,) = found["fit"]
    errors = np.linalg.norm(mapped(start, found["matrix"]) - end, axis=1)
    assert fit["error"] == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-3)
    assert (fit["inliers"], fit["matches"]) == (120, 400)
    if model in ("similarity", "rigid"):
        kind = {"similarity": transform.SimilarityTransform, "rigid": transform.EuclideanTransform}
        least_squares = kind[model].from_estimate(start, end)
        assert_allclose(mapped(start, found["matrix"]), least_squares(start), atol=0.02)
        pose = (40, -9, 130, 2 if model == "similarity" else 1)
        assert fit[["x", "y", "angle", "scale"]].item() == pytest.approx(pose, rel=0.02)


def test_four_exact_matches_far_from_the_origin(tmp_path):
    start = np.array([(0, 0), (500, 20), (480, 400), (30, 450.0)]) + 20_000
    end = mapped(start - 20_000, MAPS["homography"])
    matrix = fitted(tmp_path, "homography", start, end, min_inliers=4)["matrix"]
    assert_allclose(mapped(start, matrix), end, atol=1e-3)


LINE = np.linspace(0, 500, 60)[:, None] * [1, 0.5]
CLUMPS = np.repeat(np.random.default_rng(0).uniform(0, 500, (2, 4, 2)), 5, axis=1)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        matches("homography", true=0),
        matches("homography", true=0, false=3),
        (np.empty((0, 2)), np.empty((0, 2))),
        (LINE, LINE + 5),
        (matches("shift")[0], np.ones((400, 2))),
        CLUMPS,
    ],
    ids=["false", "too few", "none", "in a line", "to one point", "four places"],
)
def test_no_map_gives_no_rows(tmp_path, start, end):
    found = fitted(tmp_path, "homography", start, end)
    assert np.isnan(found["matrix"]).all()
    assert len(found["fit"]) == len(found["inliers"]) == 0


def test_the_seed_chooses_the_samples(tmp_path):
    start = np.random.default_rng(0).uniform(0, 500, (40, 2))
    end = start + np.arange(40)[:, None] % 4 * 50
    shifts = [
        fitted(tmp_path, "shift", start, end, seed=seed, tries=1)["fit"]["x"].round().item()
        for seed in (0, 0, 1, 2, 3, 4)
    ]
    assert shifts[0] == shifts[1]
    assert len(set(shifts)) > 1
