"""Moments against OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from skimage import measure

from tests.kernels.measuring import images, results
from tests.support import noise, run_kernel


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("dtype", "binary"), [("uint8", False), ("uint8", True), ("float32", False)]
)
def test_moments(dtype, binary):
    for src, found in results("moments", images(dtype, least=3), {"binary": binary}):
        expected, (row,) = cv2.moments(src, binary), found["dst"]
        for name in row.dtype.names[3:]:
            assert row[name] == pytest.approx(expected[name], rel=1e-6, abs=1e-6), name
        assert row["x"] == pytest.approx(expected["m10"] / expected["m00"])


def test_the_angle_of_an_ellipse():
    mask = cv2.ellipse(np.zeros((99, 120), "u1"), (60, 50), (40, 12), 30, 0, 360, 255, -1)
    (region,), (row,) = measure.regionprops(mask), run_kernel("moments", {"src": mask})["dst"]
    assert row["angle"] == pytest.approx(90 - np.degrees(region.orientation))
    assert not len(run_kernel("moments", {"src": mask * 0})["dst"])


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize(("top", "left"), [(60, 59_000), (59_000, 70)])
def test_central_moments_are_the_same_far_from_the_origin(dtype, top, left):
    part = noise((9, 7), dtype)
    far = np.pad(part, ((top, 3), (left, 5)))
    (row,), expected = run_kernel("moments", {"src": far})["dst"], cv2.moments(part.astype(float))
    for name in row.dtype.names[-7:]:
        assert row[name] == pytest.approx(expected[name], rel=1e-7), name
