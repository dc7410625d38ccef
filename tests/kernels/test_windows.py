"""Each filter's borders, against OpenCV's."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.kernels.cases import KERNELS
from tests.kernels.compare import check, images
from tests.support import noise, run_kernel

MODES = {
    "mirror": {"mode": "reflect"},
    "zero": {"mode": "constant"},
    "constant": {"mode": "constant", "constant_values": 200},
}
FILTERS = [
    name
    for name, kernel in KERNELS.items()
    if "zero" in (getattr(kernel.signature.parameters.get("border"), "choices", None) or ())
]
TWO_STEPS = ("open", "close", "top_hat", "black_hat", "harris", "harris_corners", "canny")


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("name", [name for name in FILTERS if name not in TWO_STEPS])
def test_a_border_is_as_if_the_image_were_padded(name, border):
    src = noise((9, 11))
    larger = run_kernel(name, {"src": np.pad(src, 8, **MODES[border])}, backend="reference")
    params = {"border": border, "border_value": 200}
    for port, image in run_kernel(name, {"src": src}, params, backend="reference").items():
        assert_array_equal(image, larger[port][8:-8, 8:-8])


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("name", "params", "theirs"),
    [
        ("gaussian_blur", {"border": "mirror"}, lambda s: cv2.GaussianBlur(s, (5, 5), 0)),
        ("box_blur", {"size": 12, "border": "mirror"}, lambda s: cv2.blur(s, (12, 12))),
        ("open", {"size": 5, "border": "zero"},
         lambda s: cv2.morphologyEx(s, cv2.MORPH_OPEN, np.ones((5, 5)), borderValue=0)),
        ("erode", {"size": 5, "border": "constant", "border_value": 9},
         lambda s: cv2.erode(s, np.ones((5, 5)), borderValue=(9,) * 4)),
        ("median_blur", {"size": 9, "border": "zero"},
         lambda s: cv2.medianBlur(np.pad(s, 4), 9)[4:-4, 4:-4]),
    ],
)  # fmt: skip
def test_native_borders(name, params, theirs):
    check(name, params, theirs, images(), int(name == "box_blur"))


@pytest.mark.parametrize(
    ("border", "theirs"), [("mirror", cv2.BORDER_REFLECT_101), ("zero", cv2.BORDER_CONSTANT)]
)
def test_harris_and_canny_see_the_border_as_opencv_does(border, theirs):
    src = cv2.GaussianBlur(noise((19, 23)), (3, 3), 0)
    found = run_kernel("harris", {"src": src}, {"border": border}, backend="reference")["dst"]
    assert_allclose(found, cv2.cornerHarris(src, 3, 3, 0.04, borderType=theirs), atol=1e-7)
    slopes = (cv2.Sobel(src, cv2.CV_16S, x, 1 - x, borderType=theirs) for x in (1, 0))
    found = run_kernel("canny", {"src": src}, {"border": border}, backend="reference")["dst"]
    assert_array_equal(found, cv2.Canny(*slopes, 50, 150))
