"""Template matching against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from skimage import feature

import pixloom as px
from tests.kernels.measuring import images, results
from tests.support import noise, photo, run_kernel


def _corner(src):
    return src[-5:, -7:].copy()


@pytest.mark.sampled(every=13)
@pytest.mark.parametrize(
    ("kernel", "method", "dtype", "channels"),
    [
        ("match_template", "ccoeff_normed", "uint8", 1),
        ("match_template", "ccoeff", "uint8", 3),
        ("match_template", "ccorr_normed", "float32", 1),
        ("match_template", "ccorr", "uint8", 1),
        ("match_template", "sqdiff_normed", "uint8", 1),
        ("match_template", "sqdiff", "uint16", 1),
        # It shares the formulas above, so these take each of its own paths.
        ("match_large_template", "ccoeff_normed", "uint8", 1),
        ("match_large_template", "ccorr", "uint8", 1),
        ("match_large_template", "sqdiff", "uint16", 1),
    ],
)
def test_match_template(kernel, method, dtype, channels):
    for src, found in results(
        kernel, images(dtype, channels, least=2), {"method": method}, template=_corner
    ):
        same = src if dtype == "uint8" else src.astype("f4")
        expected = cv2.matchTemplate(same, _corner(same), getattr(cv2, f"TM_{method.upper()}"))
        if method == "ccoeff_normed":  # OpenCV's f32 fails on flat areas
            expected = feature.match_template(src.astype(float), _corner(src).astype(float))
        assert_allclose(
            found["dst"],
            expected,
            atol=2e-5 * abs(expected).max()
            + 1e-6 * float(src.max()) ** 2 * ("normed" not in method) * 35,
        )


@pytest.mark.parametrize(("method", "term"), [("l1", abs), ("hamming", lambda d: d != 0)])
def test_matching_by_differences(method, term):
    for src, found in results("match_template", images(), {"method": method}, template=_corner):
        windows = sliding_window_view(src.astype("i2"), _corner(src).shape)
        assert_array_equal(found["dst"], term(windows - _corner(src)).sum((2, 3)))


@pytest.mark.long
def test_a_large_template_in_floats_with_flat_and_missing_parts():
    src = photo()[:290, :131].astype("f4") / 7
    template = src[30:75, 40:80].copy()
    src[200:, :70], src[100, 100, 1] = 0, np.nan
    inputs = {"src": src, "template": template}
    found = run_kernel("match_large_template", inputs)["dst"]
    assert_allclose(found, run_kernel("match_template", inputs)["dst"], atol=1e-4)
    assert np.isnan(found).sum() == 45 * 31
    assert not found[200:, :31].any()
    assert np.unravel_index(np.nanargmax(found), found.shape) == (30, 40)


def test_a_template_must_fit():
    with pytest.raises(px.RunError, match="the template, 9×2, is larger than the image, 8×8"):
        run_kernel("match_template", {"src": noise((8, 8)), "template": noise((2, 9))})
