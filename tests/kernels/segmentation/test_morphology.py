"""Morphology against OpenCV."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tests.kernels.compare import SHAPES, check, images, spread
from tests.support import REPLICATE

MORPHS = {
    "erode": cv2.MORPH_ERODE, "dilate": cv2.MORPH_DILATE, "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE, "morph_gradient": cv2.MORPH_GRADIENT, "top_hat": cv2.MORPH_TOPHAT,
    "black_hat": cv2.MORPH_BLACKHAT,
}  # fmt: skip


@pytest.mark.parametrize(("name", "size"), [("erode", 2), ("dilate", 4), ("erode", 12)])
def test_an_even_square(name, size):
    square, theirs = np.ones((size, size), np.uint8), getattr(cv2, name)
    check(name, {"size": size}, lambda src: theirs(src, square, **REPLICATE), images())


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("name", "size", "height", "shape"),
    [("erode", 15, 1, "square"), ("dilate", 1, 6, "square"), ("erode", 21, 7, "disc"),
     ("dilate", 6, 6, "disc"), ("erode", 5, 12, "disc"), ("morph_gradient", 8, 3, "cross")],
)  # fmt: skip
def test_any_width_and_height(name, size, height, shape):
    element = cv2.getStructuringElement(SHAPES[shape], (size, height))
    params = {"size": size, "height": height, "shape": shape}
    check(name, params, lambda s: cv2.morphologyEx(s, MORPHS[name], element, **REPLICATE), images())


def test_an_even_opening_and_closing_shift_nothing():
    params = {"size": 4, "height": 2}
    check("open", params, lambda s: ndimage.grey_opening(s, (2, 4), mode="nearest"), images())
    check("close", params, lambda s: ~ndimage.grey_opening(~s, (2, 4), mode="nearest"), images())


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("name", "size", "shape", "dtype", "channels"),
    spread(
        ("erode", 51, "square"), ("dilate", 13, "square"), ("erode", 3, "disc"),
        ("open", 5, "disc"), ("dilate", 31, "disc"), ("close", 3, "square"),
        ("morph_gradient", 3, "cross"), ("top_hat", 21, "cross"), ("black_hat", 9, "disc"),
        ("erode", 1, "disc"),
    ),
)  # fmt: skip
def test_morphology(name, size, shape, dtype, channels):
    element = cv2.getStructuringElement(SHAPES[shape], (size, size))

    def morphed(src):
        return cv2.morphologyEx(src, MORPHS[name], element, **REPLICATE)

    check(name, {"size": size, "shape": shape}, morphed, images(dtype, channels))
