"""Specks go as in OpenCV, gaps take their far side, and depth follows from disparity."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import run_kernel

NAN = np.nan


@pytest.mark.parametrize(("min_area", "max_step"), [(1, 1), (2, 0), (7, 1), (60, 2)])
def test_specks_are_those_of_opencv(min_area, max_step):
    levels = np.random.default_rng(0).integers(0, 8, (60, 71)).astype(np.int16)
    params = {"min_area": min_area, "max_step": max_step}
    src = np.where(levels, levels, NAN).astype(np.float32)
    found = run_kernel("clean_disparity", {"src": src}, params)["dst"]
    cv2.filterSpeckles(levels, 0, min_area - 1, max_step)
    assert_array_equal(found, np.where(levels, levels, NAN))


def test_gaps_take_their_far_side():
    src = np.array([[NAN, 3, NAN, NAN, 9, NAN, 5, NAN], [NAN] * 8], np.float32)
    found = run_kernel("clean_disparity", {"src": src}, {"min_area": 0, "fill": True})["dst"]
    assert_array_equal(found, [[3, 3, 3, 3, 9, 5, 5, 5], [NAN] * 8])


def test_depth_is_that_of_opencvs_reprojection():
    src = np.array([[1, 20.5, 200, -4, -5, NAN]], np.float32)
    params = {"fx": 700, "baseline": 120, "offset": 4}
    found = run_kernel("disparity_to_depth", {"src": src}, params)["dst"]
    q = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 700], [0, 0, 1 / 120, 4 / 120]])
    assert_allclose(found[:, :3], cv2.reprojectImageTo3D(src, q)[:, :3, 2], rtol=1e-6)
    assert np.isnan(found[:, 3:]).all()
