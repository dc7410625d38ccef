"""Gradients and edges against OpenCV."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tests.kernels.measuring import images, results
from tests.support import REPLICATE, noise, photo, run_kernel


@pytest.mark.sampled(every=3)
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


@pytest.mark.sampled(every=3)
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


@pytest.mark.parametrize(("dtype", "size"), [("uint8", 9), ("uint16", 31)])
def test_a_large_sobel(dtype, size):
    for src, found in results("sobel", images(dtype), {"size": size}):
        for name, order in (("dx", (1, 0)), ("dy", (0, 1))):
            expected = cv2.Sobel(src.astype(float), -1, *order, ksize=size, **REPLICATE)
            assert found[name].dtype == np.float32
            assert_allclose(found[name], expected, 0, 1e-7 * src.max() * 4.0 ** (size - 1))


def test_canny_with_sobel_7_does_not_saturate():
    src, params = photo("coins.png"), {"size": 7, "low": 20000, "high": 40000}
    wide = run_kernel("canny", {"src": src.astype("uint16")}, params)["dst"]
    assert wide.any()
    assert_array_equal(run_kernel("canny", {"src": src}, params)["dst"], wide)
