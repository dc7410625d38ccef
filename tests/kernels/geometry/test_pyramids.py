"""Pyramids against OpenCV."""

import cv2
import numpy as np
import pytest

from tests.kernels.compare import (
    FORMATS,
    assert_close,
    check,
    images,
)
from tests.support import REPLICATE, run_kernel


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize(("dtype", "channels"), [*FORMATS[:2], ("int16", 1), FORMATS[3]])
def test_pyramid_steps(dtype, channels):
    sources = images(dtype, channels)
    check("pyr_down", {}, cv2.pyrDown, sources)
    check("pyr_up", {}, cv2.pyrUp, sources)
    finer = [{"src": cv2.pyrDown(s), "like": s} for s in sources]
    check("pyr_up", {}, lambda s, like: cv2.pyrUp(s)[: len(like), : like.shape[1]], finer)


@pytest.mark.parametrize("size", [1, 3, 5])
def test_half_scale_gaussian(size):
    def halved(src):
        return cv2.GaussianBlur(src, (size, size), 0, **REPLICATE)[::2, ::2]

    check("half_scale_gaussian", {"size": size}, halved, images())


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("uint16", 1), ("float32", 1)])
def test_pyramids(dtype, channels):
    for src in images(dtype, channels, [(67, 131), (1, 1)]):
        levels = run_kernel("gaussian_pyramid", {"src": src}, {"levels": 2})
        half = cv2.pyrDown(src)
        assert_close(levels["level2"], cv2.pyrDown(half))
        bands = run_kernel("laplacian_pyramid", {"src": src}, {"levels": 2})
        detail = np.float64(src) - cv2.pyrUp(half)[: len(src), : src.shape[1]]
        assert_close(bands["band0"], detail.astype(bands["band0"].dtype))
        assert_close(run_kernel("laplacian_reconstruct", bands, {"levels": 2})["dst"], src)
