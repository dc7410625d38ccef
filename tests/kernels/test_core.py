"""The core kernels against OpenCV."""

import cv2
import numpy as np
import pytest

from tests.support import REPLICATE, noise, run_both

PAIRS = {
    "add": cv2.add, "subtract": cv2.subtract, "abs_diff": cv2.absdiff, "min": cv2.min,
    "max": cv2.max, "bitwise_and": cv2.bitwise_and, "bitwise_or": cv2.bitwise_or,
    "bitwise_xor": cv2.bitwise_xor,
}  # fmt: skip


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_two_inputs(name, dtype):
    a, b = noise((23, 77, 3), dtype, 1), noise((23, 77, 3), dtype, 2)
    np.testing.assert_array_equal(run_both(name, {"a": a, "b": b})["dst"], PAIRS[name](a, b))


@pytest.mark.parametrize(
    ("name", "size", "call", "tolerance"),
    [
        *[
            ("gaussian_blur", n, lambda s, n: cv2.GaussianBlur(s, (n, n), 0, **REPLICATE), 0)
            for n in (3, 5, 7)
        ],
        *[
            ("box_blur", n, lambda s, n: cv2.blur(s, (n, n), **REPLICATE), 1)
            for n in (3, 4, 16, 51)
        ],
        *[
            ("erode", n, lambda s, n: cv2.erode(s, np.ones((n, n)), **REPLICATE), 0)
            for n in (3, 51)
        ],
        ("dilate", 13, lambda s, n: cv2.dilate(s, np.ones((n, n)), **REPLICATE), 0),
    ],
)
def test_windows(name, size, call, tolerance):
    src = cv2.resize(noise((30, 40, 3)), (131, 97))
    result = run_both(name, {"src": src}, {"size": size})["dst"]
    np.testing.assert_allclose(result, call(src, size).astype(int), rtol=0, atol=tolerance)
