"""The Fourier transform against NumPy's, at sizes that take every radix and Bluestein's way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.kernels.measuring import results
from tests.support import noise

SIZES = [(1, 1), (1, 11), (2, 1), (3, 2), (32, 64), (30, 49), (210, 33), (67, 131), (97, 480)]


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize(("dtype", "centred"), [("uint8", False), ("float32", True)])
def test_fft(dtype, centred):
    sources = [noise(size, dtype) for size in SIZES] + [np.zeros((5, 11), dtype)]
    for src, found in results("fft", sources, {"centred": centred}):
        waves = np.fft.fft2(src.astype(float))
        waves = np.fft.fftshift(waves) if centred else waves
        tolerance = 3e-6 * np.linalg.norm(src.astype(float)) + 3e-7 * abs(waves).max()
        assert_allclose(found["dst"], np.dstack([waves.real, waves.imag]), 0, tolerance)


@pytest.mark.long
@pytest.mark.parametrize("centred", [False, True])
def test_the_inverse_of_any_spectrum_is_its_real_part(centred):
    sources = [noise((*size, 2), "float32") - np.float32(0.5) for size in SIZES]
    for src, found in results("inverse_fft", sources, {"centred": centred}):
        waves = src.astype(float) @ (1, 1j)
        image = np.fft.ifft2(np.fft.ifftshift(waves) if centred else waves)
        assert_allclose(found["dst"], image.real, 0, 2e-6 * abs(image).max())
