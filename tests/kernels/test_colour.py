"""Colour spaces and camera formats against OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from skimage import color

import pixloom as px
from tests.kernels.compare import assert_close, check, images, peak, picture, smooth, stored
from tests.support import noise, run_kernel

DTYPES = ["uint8", "uint16", "float32"]
TURNS = {"uint8": 180, "uint16": 36000, "float32": 360}


def converter(code):
    return lambda src: cv2.cvtColor(src, getattr(cv2, f"COLOR_{code}"))


def run(name, src, **params):
    return run_kernel(name, {"src": src}, params)["dst"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_gray(dtype):
    check("rgb_to_gray", {}, converter("RGB2GRAY"), images(dtype, 3))
    check("gray_to_rgb", {}, converter("GRAY2RGB"), images(dtype))


def test_hsv_of_every_u8_colour():
    src = np.arange(1 << 24, dtype="<u4").view("uint8").reshape(4096, 4096, 4)
    actual = run("rgb_to_hsv", src)
    off = cv2.absdiff(actual, cv2.cvtColor(src, cv2.COLOR_RGB2HSV))
    assert actual[:, :, 0].max() == 179
    assert ((off[:, :, 0] <= 1) | (off[:, :, 0] == 179)).all()
    assert off[:, :, 1:].max() <= 1


@pytest.mark.parametrize("dtype", DTYPES)
def test_hsv(dtype):
    scale = np.array([TURNS[dtype], peak(dtype), peak(dtype)])
    for src in images(dtype, 3, [(67, 131)]):
        hsv = run("rgb_to_hsv", src)
        off = abs(hsv - color.rgb2hsv(src / peak(dtype)) * scale)
        assert (
            np.minimum(off, scale - off) <= (1e-5 * scale if dtype == "float32" else 0.51)
        ).all()
        check(
            "hsv_to_rgb", {}, lambda s: stored(color.hsv2rgb(s / scale) * scale[1], dtype), [hsv], 1
        )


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
        assert_close(run("lab_to_rgb", run("rgb_to_lab", src)), src, fraction=2e-5)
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
    assert (run("demosaic", red, pattern=pattern) == (200, 0, 0)).all()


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
    coded = run("rgb_to_yuv", src, **params)
    assert_close(coded[0, 0], np.array(red, dtype), 1)
    assert_close(run("yuv_to_rgb", coded, **params), src, 2)
    grey = run("yuv_to_gray", coded, layout="yuv444", range=swing)
    weights = {
        "bt601": (299, 587, 114),
        "bt709": (212.6, 715.2, 72.2),
        "bt2020": (262.7, 678, 59.3),
    }
    assert_close(grey, stored(src @ np.array(weights[matrix]) / 1000, dtype), 1)


def test_odd_yuv_sizes_are_refused():
    with pytest.raises(px.RunError, match="even"):
        run("rgb_to_yuv", noise((5, 4, 3)))
    with pytest.raises(px.RunError, match="3 rows for every 2"):
        run("yuv_to_rgb", noise((4, 4)))
