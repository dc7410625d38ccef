"""Colour spaces against OpenCV and scikit-image."""

import colorsys

import cv2
import numpy as np
import pytest
from skimage import color

from tests.kernels.compare import (
    assert_close,
    check,
    converter,
    images,
    peak,
    picture,
    result,
    smooth,
    stored,
)
from tests.support import run_kernel

DTYPES = ["uint8", "uint16", "float32"]

TURNS = {"uint8": 180, "uint16": 36000, "float32": 360}


@pytest.mark.parametrize("dtype", DTYPES)
def test_gray(dtype):
    check("rgb_to_gray", {}, converter("RGB2GRAY"), images(dtype, 3))
    check("gray_to_rgb", {}, converter("GRAY2RGB"), images(dtype))


def test_hsv_of_every_u8_colour():
    src = np.arange(1 << 24, dtype="<u4").view("uint8").reshape(4096, 4096, 4)
    actual = result("rgb_to_hsv", src)
    off = cv2.absdiff(actual, cv2.cvtColor(src, cv2.COLOR_RGB2HSV))
    assert actual[:, :, 0].max() == 179
    assert ((off[:, :, 0] <= 1) | (off[:, :, 0] == 179)).all()
    assert off[:, :, 1:].max() <= 1


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("dtype", DTYPES)
def test_hsv(dtype):
    scale = np.array([TURNS[dtype], peak(dtype), peak(dtype)])
    for src in images(dtype, 3, [(67, 131)]):
        hsv = result("rgb_to_hsv", src)
        off = abs(hsv - color.rgb2hsv(src / peak(dtype)) * scale)
        assert (
            np.minimum(off, scale - off) <= (1e-5 * scale if dtype == "float32" else 0.51)
        ).all()
        check(
            "hsv_to_rgb", {}, lambda s: stored(color.hsv2rgb(s / scale) * scale[1], dtype), [hsv], 1
        )


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("dtype", DTYPES)
def test_lab(dtype):
    unit = peak(dtype) / 255
    scale, offset = (
        ([2.55 * unit, unit, unit], [0, 128 * unit, 128 * unit]) if unit >= 1 else (1, 0)
    )

    def lab(src):
        return stored(color.rgb2lab(src / peak(dtype)) * scale + offset, dtype)

    # scikit-image's white is not quite its matrix's, which moves a and b by 0.005.
    check("rgb_to_lab", {}, lab, images(dtype, 3), 1 if dtype == "uint8" else 3, 3e-4)
    if dtype == "float32":
        src = picture(dtype)
        assert_close(result("lab_to_rgb", result("rgb_to_lab", src)), src, fraction=2e-5)
    else:
        coded = lab(smooth((40, 50, 3), dtype) // 2 + peak(dtype) // 4)
        rgb = stored(color.lab2rgb((coded - offset) / scale) * peak(dtype), dtype)
        check("lab_to_rgb", {}, lambda _: rgb, [coded], 1 if dtype == "uint8" else 8)


@pytest.mark.parametrize(
    "matrix", [[[1.6, -0.4, -0.2], [0, 1, 0], [0.3, 0.3, 0.3]], [[1, -1, 0, 9]]]
)
def test_colour_matrix(matrix):
    sources = images("uint8", 3)
    check(
        "colour_matrix",
        {"matrix": matrix},
        lambda s: cv2.transform(s, np.array(matrix)),
        sources,
        1,
    )


def test_ranges():
    low, high = (40, 30, 0), (200, 180, 150)
    bounds = {"low": low, "high": high}
    for name in ("in_range", "hsv_range"):
        check(name, bounds, lambda s: cv2.inRange(s, low, high), images("uint8", 3))
    grey = images("float32", sizes=[(9, 70)])
    check("in_range", {"low": 0.25, "high": 0.5}, lambda s: cv2.inRange(s, 0.25, 0.5), grey)

    def reds(hsv):
        return cv2.inRange(hsv, (170, 100, 100), (255,) * 3) | cv2.inRange(
            hsv, (0, 100, 100), (10, 255, 255)
        )

    check("hsv_range", {}, reds, images("uint8", 3))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("dtype", "turn"), [("uint8", 180), ("uint16", 36000), ("float32", 360)])
def test_hls(dtype, turn):
    top = 1 if dtype == "float32" else np.iinfo(dtype).max
    scales, step = np.array([turn / 360, top, top]), 0 if top == 1 else 0.51
    for src in images(dtype, 3, [(67, 131)]):
        hls = run_kernel("rgb_to_hls", {"src": src})["dst"]
        exact = [colorsys.rgb_to_hls(*pixel) for pixel in src.reshape(-1, 3) / np.float64(top)]
        error = abs(hls.reshape(-1, 3) - np.multiply(exact, (turn, top, top)))
        error[:, 0] = np.minimum(error[:, 0], turn - error[:, 0])
        assert error.max() <= step + 2e-3
        back = cv2.cvtColor((hls / scales).astype("f4"), cv2.COLOR_HLS2RGB) * top
        assert abs(run_kernel("hls_to_rgb", {"src": hls})["dst"] - back).max() <= step + top * 1e-5
