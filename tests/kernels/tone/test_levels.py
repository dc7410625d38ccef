"""Tone curves and conversions against NumPy."""

import cv2
import numpy as np
import pytest
from skimage import exposure

from tests.kernels.compare import FORMATS, check, images, peak, picture, stored
from tests.support import noise, run_kernel


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("dtype", "channels"), FORMATS[1:])
def test_tone(dtype, channels):
    sources = images(dtype, channels)
    check("gain", {"gain": 1.7, "offset": -9}, lambda s: stored(s * 1.7 - 9, dtype), sources, 1)
    check("gamma", {}, lambda s: exposure.adjust_gamma(s, 1 / 2.2), sources, 1)
    check("invert", {}, lambda s: peak(dtype) - s, sources)
    check("clamp", {"low": 0, "high": 100}, lambda s: s.clip(0, 100), sources)
    scaled = {"dtype": "s16", "scale": 0.7, "offset": -3}
    check("convert", scaled, lambda s: stored(s * 0.7 - 3, "int16"), sources, 1)


def test_gamma_of_12_bits():
    raw = [np.arange(5000, dtype="uint16").reshape(50, 100)]

    def share(src):
        return (np.minimum(src, 4095) / 4095) ** (1 / 2.2)

    check("gamma", {"white": 4095}, lambda s: stored(share(s) * 4095, "uint16"), raw, 1)
    check(
        "gamma", {"white": 4095, "dtype": "u8"}, lambda s: stored(share(s) * 255, "uint8"), raw, 1
    )


def test_white_balance():
    gains = {"red": 1.9, "blue": 0.6}
    check(
        "white_balance", gains, lambda s: stored(s * [1.9, 1, 0.6], "uint8"), images(channels=3), 1
    )


def test_convert_depth():
    check("convert_depth", {"shift": 4}, lambda s: stored(s >> 4, "uint8"), images("int16"))
    wrap = {"dtype": "s8", "shift": 2, "overflow": "wrap"}
    check("convert_depth", wrap, lambda s: (s >> 2).astype("int8"), images("uint16"))
    check("convert_depth", {"dtype": "s16", "shift": 7}, lambda s: s.astype("int16") << 7, images())


def test_lookup():
    table, colours = noise(256), noise((1, 256, 3))
    check("lookup", {}, cv2.LUT, [{"src": s, "table": table} for s in images(channels=3)])
    check("lookup", {}, cv2.LUT, [{"src": picture(), "table": colours}])
    check("lookup", {}, lambda s, t: t[0][s], [{"src": picture(channels=1), "table": colours}])
    wide = [{"src": noise((2, 3, 4, 5), "int16"), "table": noise(65536, "float32")}]
    check("lookup", {"offset": 32768}, lambda s, t: t[s.astype(int) + 32768], wide)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("method", "dtype", "channels"),
    [("min_max", "uint8", 3), ("min_max", "float32", 1), ("l1", "uint8", 3), ("l2", "uint16", 1),
     ("max", "float32", 3)],
)  # fmt: skip
def test_normalize(method, dtype, channels):
    norm = getattr(cv2, "NORM_" + {"min_max": "MINMAX", "max": "INF"}.get(method, method.upper()))
    ends, depth = ((20, 200), -1) if method == "min_max" else ((200, 0), cv2.CV_32F)
    params = {"method": method, "low": 20, "high": 200}
    sources = images(dtype, channels)
    check("normalize", params, lambda s: cv2.normalize(s, None, *ends, norm, depth), sources, 1)


def test_normalize_passes_over_what_is_not_finite():
    src = np.float32([[2, 3, 6, np.nan, np.inf]])
    found = run_kernel("normalize", {"src": src})["dst"]
    np.testing.assert_array_equal(found, [[0, 0.25, 1, np.nan, np.inf]])
