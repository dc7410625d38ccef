"""Kernels that call OpenCV, against scenes of known geometry and against scikit-image."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import feature, segmentation

from tests.kernels.measuring import images, masks, results, run_on_tables
from tests.support import photo, run_kernel


def _black():
    return np.zeros((121, 203), np.uint8)


def test_hough_lines():
    scene = cv2.line(cv2.line(_black(), (10, 20), (190, 20), 255), (30, 40), (100, 110), 255)
    found = np.sort(run_kernel("hough_lines", {"src": scene})["dst"], order="angle")
    assert_allclose(
        found.tolist(), [(10, 20, 190, 20, 180, 0), (30, 40, 100, 110, 99, 45)], atol=0.1
    )
    assert not len(run_kernel("hough_lines", {"src": _black()[:1, :1]})["dst"])


def test_hough_circles_find_the_coins():
    params = {"min_radius": 15, "max_radius": 35, "min_distance": 35, "edge": 150, "votes": 22}
    coins = cv2.GaussianBlur(photo("coins.png"), (5, 5), 0)
    assert len(run_kernel("hough_circles", {"src": coins}, params)["dst"]) == 24
    scene = cv2.GaussianBlur(cv2.circle(_black(), (70, 60), 30, 200, -1), (5, 5), 0)
    assert_allclose(
        run_kernel("hough_circles", {"src": scene}, params)["dst"].item(), (70, 60, 30), atol=1.6
    )
    assert not len(run_kernel("hough_circles", {"src": _black()[:1, :1]})["dst"])


def test_contours():
    scene = _black()
    scene[10:41, 20:71], scene[20:25, 30:40] = 255, 0
    found = run_kernel("contours", {"src": scene}, {"holes": True})
    outer, inner = found["shapes"]
    assert outer[["parent", "hole", "corners", "area", "perimeter", "solidity"]].item() == (
        -1,
        0,
        4,
        1500,
        160,
        1,
    )
    assert outer[["left", "top", "width", "height"]].item() == (20, 10, 51, 31)
    assert (inner["parent"], inner["hole"]) == (0, 1)
    sides = found["lines"][found["lines"]["contour"] == 0]
    assert (abs(sides["x2"] - sides["x1"]) + abs(sides["y2"] - sides["y1"])).sum() == 160
    for src, found in results("contours", masks(), {"holes": True}):
        assert (found["shapes"]["hole"] == 0).sum() == ndimage.label(src, np.ones((3, 3)))[1]


def test_watershed_parts_touching_discs():
    mask = cv2.circle(cv2.circle(_black(), (70, 60), 40, 255, -1), (135, 60), 40, 255, -1)
    depth = ndimage.distance_transform_edt(mask)
    markers = ndimage.label(depth > 33)[0]
    found = run_kernel("watershed", {"src": mask, "markers": markers, "within": mask})
    assert (found["labels"] != segmentation.watershed(-depth, markers, mask=mask)).mean() < 0.005
    assert ndimage.label(found["mask"])[1] == 2
    assert not found["mask"][mask == 0].any()
    one = {"src": mask[:1, :1], "markers": np.full((1, 1), 7, "i4")}
    assert run_kernel("watershed", one)["labels"] == 7


def test_optical_flow(tmp_path):
    before = photo("coins.png")
    after = ndimage.shift(before, (-3.25, 6.5), order=1)
    y, x = feature.corner_peaks(feature.corner_harris(before), 20, exclude_border=40).T
    points = {"x": [*x, -500], "y": [*y, -500]}
    found = run_on_tables(tmp_path, "optical_flow", before=before, after=after, points=points)[
        "dst"
    ]
    assert_array_equal(found["point"], range(len(x)))
    assert_allclose(found[["dx", "dy"]].tolist(), [(6.5, -3.25)] * len(x), atol=0.25)
    none = {"x": [], "y": []}
    assert not len(
        run_on_tables(tmp_path, "optical_flow", before=before, after=after, points=none)["dst"]
    )


@pytest.mark.parametrize(("cell", "bins", "block"), [(8, 9, 2), (3, 4, 1)])
def test_hog(cell, bins, block):
    sources = (
        src + np.float32(1e-3) * np.random.default_rng(0).random(src.shape, "f4")
        for src in images("float32", least=cell * block)
    )
    for src, found in results("hog_cells", sources, {"cell": cell, "bins": bins}):
        features = run_kernel("hog_features", {"src": found["dst"]}, {"block": block})["dst"]
        expected = feature.hog(src, bins, (cell, cell), (block, block), feature_vector=False)
        assert_allclose(features, expected.reshape(features.shape), atol=1e-4)
