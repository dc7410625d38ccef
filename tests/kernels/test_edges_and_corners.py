"""Gradients, edges, corners and texture codes against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tests.kernels.measuring import images, masks, results
from tests.support import REPLICATE, noise, photo, run_kernel


@pytest.mark.parametrize(
    ("dtype", "channels", "size"),
    [
        ("uint8", 1, 1),
        ("uint8", 3, 3),
        ("uint8", 1, 7),
        ("uint16", 1, 5),
        ("float32", 1, 3),
        ("uint8", 1, -1),
    ],
)
def test_sobel_and_scharr(dtype, channels, size):
    kernel, params = ("sobel", {"size": size}) if size > 0 else ("scharr", {})
    depth = cv2.CV_16S if dtype == "uint8" else cv2.CV_64F
    for src, found in results(kernel, images(dtype, channels), params):
        for name, order in (("dx", (1, 0)), ("dy", (0, 1))):
            expected = cv2.Sobel(src, depth, *order, ksize=size, **REPLICATE)
            assert_allclose(found[name], expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_magnitude(dtype):
    dx, dy = noise((131, 167), dtype, 1), noise((131, 167), dtype, 2)
    x, y = dx.astype(float), dy.astype(float)
    for norm, exact in (("l1", abs(x) + abs(y)), ("l2", np.hypot(x, y))):
        if dtype != "float32":
            exact = np.minimum(exact.round(), np.iinfo(dtype).max)
        found = run_kernel("magnitude", {"dx": dx, "dy": dy}, {"norm": norm})["dst"]
        assert_allclose(found, exact, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("unit", "turn", "error"),
    [("degrees", 360, 1e-4), ("radians", 2 * np.pi, 2e-6), ("byte", 256, 0.501)],
)
def test_phase(unit, turn, error):
    dx, dy = (cv2.Sobel(photo("coins.png"), cv2.CV_16S, x, 1 - x) for x in (1, 0))
    found = run_kernel("phase", {"dx": dx, "dy": dy}, {"unit": unit})["dst"].astype(float)
    exact = np.arctan2(dy, dx, dtype=float) * turn / (2 * np.pi)
    assert abs((found - exact + turn / 2) % turn - turn / 2).max() < error
    assert found.min() >= 0 and found.max() < turn


@pytest.mark.parametrize(("dtype", "size"), [("uint8", 3), ("int16", 5), ("float32", 11)])
def test_non_max_suppression(dtype, size):
    order = np.arange(size * size).reshape(size, size) - size * size // 2
    lowest = -32768 if dtype == "int16" else 0
    found = results(
        "non_max_suppression",
        images(dtype),
        {"size": size},
        ignore=lambda a: (noise(a.shape) == 7) * np.uint8(255),
    )
    for src, outputs in found:
        ignored = noise(src.shape) == 7
        rivals = np.where(ignored, -1e9, src.astype(float))
        before, after = (
            ndimage.maximum_filter(rivals, footprint=half, mode="constant", cval=-1e9)
            for half in (order < 0, order > 0)
        )
        assert_array_equal(
            outputs["dst"], np.where(ignored | (src >= before) & (src > after), src, lowest)
        )


@pytest.mark.parametrize(
    ("channels", "size", "norm", "low", "high"),
    [
        (1, 3, "l1", 50, 150),
        (1, 3, "l1", 0, 400.5),
        (1, 3, "l2", 90.7, 20.2),
        (1, 5, "l1", 300, 2000),
        (1, 5, "l2", 300, 2000),
        (3, 3, "l1", 50, 300),
    ],
)
def test_canny(channels, size, norm, low, high):
    params = {"low": low, "high": high, "size": size, "norm": norm}
    for src, found in results("canny", images("uint8", channels), params):
        expected = cv2.Canny(src, low, high, apertureSize=size, L2gradient=norm == "l2")
        assert_array_equal(found["dst"], expected)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_canny_of_other_types(dtype):
    src = photo("coins.png")
    found = run_kernel("canny", {"src": src.astype(dtype)})["dst"]
    assert_array_equal(found, cv2.Canny(src, 50, 150))


@pytest.mark.parametrize(("dtype", "block"), [("uint8", 3), ("uint8", 5), ("float32", 3)])
def test_harris(dtype, block):
    for src, found in results("harris", images(dtype), {"block": block, "k": 0.05}):
        expected = cv2.cornerHarris(src, block, 3, 0.05, **REPLICATE)
        assert_allclose(found["dst"], expected, rtol=0, atol=1e-5 * abs(expected).max() + 1e-12)


@pytest.mark.parametrize(("distance", "limit"), [(0, 5000), (7, 5000), (25, 30)])
def test_harris_corners(distance, limit):
    # A flat frame, since OpenCV mirrors the border here.
    framed = (np.pad(src, 4, constant_values=128) for src in images(least=5))
    for src, found in results("harris_corners", framed, {"min_distance": distance, "limit": limit}):
        expected = cv2.goodFeaturesToTrack(src, limit, 0.01, distance, useHarrisDetector=True)
        assert_array_equal(found["dst"][["x", "y"]].tolist(), expected.reshape(-1, 2))


@pytest.mark.parametrize("suppress", [True, False])
def test_fast_corners(suppress):
    detector = cv2.FastFeatureDetector_create(25, suppress)
    for src, found in results("fast_corners", images(), {"contrast": 25, "suppress": suppress}):
        expected = detector.detect(src)
        assert found["dst"][["x", "y"]].tolist() == [point.pt for point in expected]
        if suppress:  # OpenCV gives the greatest threshold that still finds it
            assert_array_equal(found["dst"]["strength"], [point.response + 1 for point in expected])


def test_find_points():
    for src, found in results("find_points", masks(), image=lambda a: noise(a.shape, "uint16")):
        y, x = np.nonzero(src)
        assert found["dst"].tolist() == list(
            zip(x, y, noise(src.shape, "uint16")[y, x], strict=True)
        )


@pytest.mark.parametrize(("method", "radius"), [("plain", 1), ("modified", 2), ("uniform", 1)])
def test_lbp(method, radius):
    def code(window):
        square = window.reshape(2 * radius + 1, -1)[::radius, ::radius].ravel()
        ring = square[[0, 1, 2, 5, 8, 7, 6, 3]]
        bits = ring >= (ring.mean() if method == "modified" else square[4])
        if method == "uniform":
            return bits.sum() if (bits != np.roll(bits, 1)).sum() <= 2 else 9
        return np.packbits(bits, bitorder="little")[0]

    small = (src[:30, :70] for src in images())
    for src, found in results("lbp", small, {"method": method, "radius": radius}):
        assert_array_equal(
            found["dst"], ndimage.generic_filter(src, code, 2 * radius + 1, mode="nearest")
        )
