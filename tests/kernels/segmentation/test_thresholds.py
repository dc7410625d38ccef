"""Thresholds against OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import filters

from tests.kernels.compare import check
from tests.kernels.measuring import images, results
from tests.support import load_kernel, run_kernel


@pytest.mark.parametrize(("dtype", "level"), [("uint8", 127.5), ("int16", -0.5), ("float32", 0.5)])
def test_a_fractional_level(dtype, level):
    ramp = np.arange(-9, 130).clip(0 if dtype == "uint8" else None).astype(dtype)[None]
    mask = np.uint8(cv2.threshold(ramp, level, 255, cv2.THRESH_BINARY)[1])
    check("threshold", {"level": level}, lambda _: mask, [ramp])


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("dtype", "low", "high"), [("uint8", 90, 200), ("uint16", 9000, 50000), ("float32", 0.25, 0.75)]
)
def test_fixed_thresholds(dtype, low, high):
    for src, found in results("threshold", images(dtype, 3), {"level": low, "invert": True}):
        assert_array_equal(found["dst"], cv2.threshold(src, low, 255, cv2.THRESH_BINARY_INV)[1])
    for src, found in results(
        "threshold_range", images(dtype, least=2), {"low": low, "high": high}
    ):
        assert_array_equal(found["dst"], cv2.inRange(src, low, high))
    params = {"low": low, "high": high, "connectivity": 4}
    for src, found in results("threshold_hysteresis", images(dtype), params):
        assert_array_equal(found["dst"], 255 * filters.apply_hysteresis_threshold(src, low, high))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_otsu(dtype):
    for src, found in results("threshold_otsu", images(dtype)):
        level, mask = cv2.threshold(src, 0, 255, cv2.THRESH_OTSU)
        if src.size == 1:  # OpenCV takes a blank field for foreground
            level, mask = src.item(), 0
        assert_array_equal(found["dst"], mask)
        assert found["level"] == level


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_otsu_finds_nothing_in_a_blank_channel(dtype, invert):
    fields = [np.full((6, 9, 2), value, dtype) for value in (0, 37, 255)]
    for field in fields:
        field[:, :, 1] = np.where(np.arange(9) < 4, 10, 200)
    for src, found in results("threshold_otsu", fields, {"invert": invert}):
        assert not found["dst"][:, :, 0].any()
        assert found["level"][0] == src[0, 0, 0]
        assert_array_equal(found["dst"][:, :, 1] > 0, (src[:, :, 1] > 100) != invert)


@pytest.mark.parametrize("invert", [False, True])
def test_otsu_counts_only_finite_values(invert):
    src = next(images("float32"))
    src[0, :3] = np.inf, -np.inf, np.nan
    found = run_kernel("threshold_otsu", {"src": src}, {"invert": invert})
    level = found["level"]
    assert level == pytest.approx(filters.threshold_otsu(src[np.isfinite(src)]), rel=1e-5)
    assert_array_equal(found["dst"] > 0, src <= level if invert else src > level)


def test_otsu_of_float_channels():
    for src, found in results("threshold_otsu", images("float32", 3, least=5)):
        levels = [filters.threshold_otsu(src[:, :, c]) for c in range(3)]
        assert_allclose(found["level"], levels, rtol=1e-5)
        assert_array_equal(found["dst"], 255 * (src > found["level"]))


@pytest.mark.parametrize(
    ("method", "size", "offset"), [("mean", 15, 4.5), ("mean", 3, -2), ("gaussian", 11, 3)]
)
def test_adaptive(method, size, offset):
    way = cv2.ADAPTIVE_THRESH_MEAN_C if method == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C
    params = {"method": method, "size": size, "offset": offset}
    for src, found in results("threshold_adaptive", images(), params):
        # A blur is within 1 of OpenCV's, so only a pixel that near its level may differ.
        strict, exact, loose = (
            cv2.adaptiveThreshold(src, 255, way, cv2.THRESH_BINARY, size, offset + d)
            for d in (-1, 0, 1)
        )
        assert (strict <= found["dst"]).all() and (found["dst"] <= loose).all()
        assert (found["dst"] != exact).mean() < 0.005


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("dtype", "invert"), [("uint8", False), ("uint8", True), ("float32", False)]
)
def test_otsu_s_margin_keeps_noise_out_and_leaves_clear_objects_alone(dtype, invert):
    field = np.random.default_rng(0).normal(120, 6, (200, 200))
    graph = load_kernel(
        "threshold_otsu", {"src": field.astype(dtype)}, {"invert": invert, "noise_margin": 5}
    )
    step, spot, half = (
        -60 if invert else 60,
        np.zeros(field.shape, bool),
        np.zeros(field.shape, bool),
    )
    spot[5:8, 5:8] = half[:140] = True
    for objects in (spot & False, spot):
        found = graph.run({"src": (field + step * objects).astype(dtype)})["dst"]
        assert_array_equal(found != 0, objects)
    image = {"src": (field + 1.5 * step * half).astype(dtype)}
    graph.set("threshold_otsu.noise_margin", 3)
    plain = run_kernel("threshold_otsu", image, {"invert": invert})
    assert_array_equal(graph.run(image)["level"], plain["level"])
