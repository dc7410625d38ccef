"""Means, extremes and sums against NumPy."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import transform

from tests.kernels.measuring import images, mask_for, results
from tests.support import noise, run_kernel


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint16", 3), ("float32", 1)])
def test_means_extremes_and_sums(dtype, channels):
    for masked in ({}, {"mask": mask_for}):
        for src, found in results("mean_stddev", images(dtype, channels), **masked):
            pixels = src[mask_for(src) > 0] if masked else src.reshape(-1, channels)
            assert_allclose(found["mean"], pixels.mean(0, float))
            assert_allclose(found["stddev"], pixels.std(0, float), atol=1e-7)
    for src, found in results("min_max", images(dtype, channels)):
        for c, plane in enumerate(cv2.split(src)):
            least, greatest, low, high = cv2.minMaxLoc(plane)
            assert (found["min"].flat[c], found["max"].flat[c]) == (least, greatest)
            assert found["min_at"][c].tolist() == (*low, c, least)
            assert found["max_at"][c].tolist() == (*high, c, greatest)
    for src, found in results("integral", images(dtype, channels), {"wrap": dtype == "uint8"}):
        assert_allclose(found["dst"], cv2.integral(src, sdepth=cv2.CV_64F)[1:, 1:], rtol=1e-12)
    for src, found in results("count_pixels", images(dtype, channels)):
        assert_array_equal(found["dst"], [cv2.countNonZero(plane) for plane in cv2.split(src)])


def test_a_small_deviation_beside_a_large_mean():
    src = noise((50, 60), "float32") + np.float32(1e6)
    assert_allclose(run_kernel("mean_stddev", {"src": src})["stddev"], src.std(dtype=float))


def test_an_integral_past_32_bits():
    src = noise((400, 401, 3), "uint16")
    exact = np.dstack([transform.integral_image(p, dtype=np.int64) for p in cv2.split(src)])
    assert exact.max() > 2**32
    assert_array_equal(run_kernel("integral", {"src": src})["dst"], exact)
    assert_array_equal(run_kernel("integral", {"src": src}, {"wrap": True})["dst"], exact % 2**32)


@pytest.mark.parametrize(
    ("of", "op"),
    [
        ("rows", "mean"),
        ("columns", "mean"),
        ("rows", "max"),
        ("columns", "min"),
        ("columns", "sum"),
    ],
)
def test_projection(of, op):
    for src, found in results("projection", images("uint8", 3), {"of": of, "function": op}):
        assert_allclose(found["dst"], getattr(src, op)(int(of == "rows")))
