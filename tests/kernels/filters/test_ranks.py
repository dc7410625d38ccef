"""Rank filters against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tests.kernels.compare import SHAPES, check, images, spread
from tests.support import noise, run_both


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize(
    ("size", "dtype", "channels"),
    [
        *spread(*zip([3, 5, 7, 3, 15, 9, 11, 9, 1])),
        (5, "float32", 1),
        (9, "int16", 2),
        (17, "uint8", 2),
        (19, "int16", 1),
    ],
)
def test_median_blur(size, dtype, channels):
    def median(src):
        return ndimage.median_filter(src, size, mode="nearest", axes=(0, 1))

    check("median_blur", {"size": size}, median, images(dtype, channels))


def test_a_large_median_survives_nan():
    src = noise((3, 30), "float32") - np.float32(0.5)
    src[:, :12] = np.nan
    result = run_both("median_blur", {"src": src}, {"size": 9})["dst"]
    np.testing.assert_equal(
        result[:, 17:], ndimage.median_filter(src[:, 12:], 9, mode="nearest")[:, 5:]
    )


@pytest.mark.parametrize(
    ("function", "shape", "size"),
    [("median", "cross", 5), ("median", "disc", 7), ("max", "disc", 5), ("median", "custom", 3)],
)
def test_nonlinear_filter(function, shape, size):
    pattern = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]]
    under = pattern if shape == "custom" else cv2.getStructuringElement(SHAPES[shape], (size, size))
    rank = ndimage.median_filter if function == "median" else ndimage.maximum_filter
    params = {"function": function, "shape": shape, "size": size, "pattern": pattern}
    check("nonlinear_filter", params, lambda s: rank(s, footprint=under, mode="nearest"), images())
