"""The bilateral filter against OpenCV."""

import cv2
import numpy as np
import pytest

from tests.kernels.compare import check, images, peak, spread, stored
from tests.support import REPLICATE, noise


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([9, 5, 3, 5, 7])))
def test_bilateral(size, dtype, channels):
    specks = np.where(noise((40, 70, channels), "float32") < 0.03, peak(dtype), 0)
    sources = [*images(dtype, channels), specks.squeeze().astype(dtype)]
    for colour, space in (
        (25, 3),
        (0.4, 9),
        (2, 0.4),
        (70, 50),
        (200, 1),
        (250 * 255 / peak(dtype), 2),
    ):
        sigma = min(colour * peak(dtype) / 255, 65535)

        def smoothed(src, sigmas=(sigma, space)):
            return stored(cv2.bilateralFilter(np.float32(src), size, *sigmas, **REPLICATE), dtype)

        params = {"size": size, "sigma_colour": sigma, "sigma_space": space}
        check("bilateral", params, smoothed, sources, 1)
