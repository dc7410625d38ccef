"""Bayer and YUV conversion against OpenCV."""

import cv2
import numpy as np
import pytest

import pixloom as px
from tests.kernels.compare import (
    assert_close,
    check,
    converter,
    images,
    peak,
    picture,
    result,
    stored,
)
from tests.support import noise


@pytest.mark.parametrize(
    ("pattern", "dtype"),
    [("rggb", "uint8"), ("bggr", "uint16"), ("grbg", "uint8"), ("gbrg", "uint8")],
)
def test_demosaic(pattern, dtype):
    def bilinear(src):
        framed = cv2.copyMakeBorder(src, 2, 2, 2, 2, cv2.BORDER_REFLECT_101)
        return converter(f"Bayer{pattern.upper()}2RGB")(framed)[2:-2, 2:-2]

    check("demosaic", {"pattern": pattern}, bilinear, images(dtype))
    red = np.tile(np.array([200 * (c == "r") for c in pattern], dtype).reshape(2, 2), (3, 4))
    assert (result("demosaic", red, pattern=pattern) == (200, 0, 0)).all()


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("layout", ["nv12", "nv21", "i420", "yuyv", "uyvy"])
def test_yuv_layouts(layout):
    packed, decode = layout[0] in "yu", converter(f"YUV2RGB_{layout.upper()}")
    sizes = [(66, 134), (2, 2), (6, 4)]
    frames = [noise((h, w, 2) if packed else (h * 3 // 2, w)).clip(16) for h, w in sizes]
    check("yuv_to_rgb", {"layout": layout}, decode, frames, 1)
    luma = converter(f"YUV2GRAY_{layout.upper()}")
    check("yuv_to_gray", {"layout": layout, "range": "full"}, luma, frames)

    def encode(rgb):
        if packed:
            return converter(f"RGB2YUV_{layout.upper()}")(rgb)
        means = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        frame = converter("RGB2YUV_I420")(means.repeat(2, 0).repeat(2, 1))
        frame[: len(rgb)] = converter("RGB2YUV_I420")(rgb)[: len(rgb)]
        u, v = frame[len(rgb) :].reshape(2, -1)
        if layout != "i420":
            frame[len(rgb) :].flat = np.stack((u, v) if layout == "nv12" else (v, u), 1)
        return frame

    check("rgb_to_yuv", {"layout": layout}, encode, images("uint8", 3, sizes), 1)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("matrix", "swing", "dtype", "red"),
    [
        ("bt709", "limited", "uint8", (63, 102, 240)),
        ("bt601", "full", "uint8", (76, 85, 255)),
        ("bt2020", "limited", "uint16", (18824, 24761, 61440)),
        ("bt709", "full", "float32", (0.2126, 0.385428, 1)),
    ],
)
def test_yuv_matrices(matrix, swing, dtype, red):
    params = {"layout": "yuv444", "matrix": matrix, "range": swing}
    src = picture(dtype)
    src[0, 0] = peak(dtype), 0, 0
    coded = result("rgb_to_yuv", src, **params)
    assert_close(coded[0, 0], np.array(red, dtype), 1)
    assert_close(result("yuv_to_rgb", coded, **params), src, 2)
    grey = result("yuv_to_gray", coded, layout="yuv444", range=swing)
    weights = {
        "bt601": (299, 587, 114),
        "bt709": (212.6, 715.2, 72.2),
        "bt2020": (262.7, 678, 59.3),
    }
    assert_close(grey, stored(src @ np.array(weights[matrix]) / 1000, dtype), 1)


def test_odd_yuv_sizes_are_refused():
    with pytest.raises(px.RunError, match="even"):
        result("rgb_to_yuv", noise((5, 4, 3)))
    with pytest.raises(px.RunError, match="3 rows for every 2"):
        result("yuv_to_rgb", noise((4, 4)))
