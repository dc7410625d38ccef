"""Filters and morphology against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tests.kernels.compare import FORMATS, check, images, peak, stored
from tests.support import REPLICATE, noise, run_both

SHAPES = {"square": cv2.MORPH_RECT, "cross": cv2.MORPH_CROSS, "disc": cv2.MORPH_ELLIPSE}
MORPHS = {
    "erode": cv2.MORPH_ERODE, "dilate": cv2.MORPH_DILATE, "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE, "morph_gradient": cv2.MORPH_GRADIENT, "top_hat": cv2.MORPH_TOPHAT,
    "black_hat": cv2.MORPH_BLACKHAT,
}  # fmt: skip


def spread(*cases):
    """Each case in one of the formats, in turn."""
    return [(*case, *FORMATS[i % len(FORMATS)]) for i, case in enumerate(cases)]


@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([3, 4, 5, 16, 51, 1, 255, 3])))
def test_box_blur(size, dtype, channels):
    def mean(src):
        return stored(cv2.blur(src.astype(float), (size, size), **REPLICATE), dtype)

    check("box_blur", {"size": size}, mean, images(dtype, channels), 1)


@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([3, 5, 7, 5, 7, 1, 3, 9])))
def test_small_gaussians_are_exact(size, dtype, channels):
    def blurred(src):
        return cv2.GaussianBlur(src, (size, size), 0, **REPLICATE)

    check("gaussian_blur", {"size": size}, blurred, images(dtype, channels, [(67, 131), (2, 3)]))


@pytest.mark.parametrize(
    ("size", "sigma", "dtype", "channels"),
    spread((121, 20), (11, 0), (15, 2.5), (5, 1.1), (3, 0.01), (21, 0.5), (9, 0), (121, 20)),
)
def test_gaussian_blur(size, sigma, dtype, channels):
    def blurred(src):
        return stored(cv2.GaussianBlur(np.float32(src), (size, size), sigma, **REPLICATE), dtype)

    check("gaussian_blur", {"size": size, "sigma": sigma}, blurred, images(dtype, channels), 1)


@pytest.mark.parametrize(
    ("size", "dtype", "channels"),
    [
        *spread(*zip([3, 5, 7, 3, 15, 9, 11, 9, 1])),
        (5, "float32", 1),
        (9, "int16", 2),
        (17, "uint8", 2),
        (19, "int16", 1),
    ],
)
def test_median_blur(size, dtype, channels):
    def median(src):
        return ndimage.median_filter(src, size, mode="nearest", axes=(0, 1))

    check("median_blur", {"size": size}, median, images(dtype, channels))


def test_a_gaussian_takes_its_size_from_sigma():
    def blurred(src):
        return ndimage.gaussian_filter(src, 4, mode="nearest", truncate=3)

    check("gaussian_blur", {"sigma": 4}, blurred, images("float32"))


def test_a_large_median_survives_nan():
    src = noise((3, 30), "float32") - np.float32(0.5)
    src[:, :12] = np.nan
    result = run_both("median_blur", {"src": src}, {"size": 9})["dst"]
    np.testing.assert_equal(
        result[:, 17:], ndimage.median_filter(src[:, 12:], 9, mode="nearest")[:, 5:]
    )


@pytest.mark.parametrize(
    ("function", "shape", "size"),
    [("median", "cross", 5), ("median", "disc", 7), ("max", "disc", 5), ("median", "custom", 3)],
)
def test_nonlinear_filter(function, shape, size):
    pattern = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]]
    under = pattern if shape == "custom" else cv2.getStructuringElement(SHAPES[shape], (size, size))
    rank = ndimage.median_filter if function == "median" else ndimage.maximum_filter
    params = {"function": function, "shape": shape, "size": size, "pattern": pattern}
    check("nonlinear_filter", params, lambda s: rank(s, footprint=under, mode="nearest"), images())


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


@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([1, 3, 5, 7, 5])))
def test_laplacian(size, dtype, channels):
    def bend(src):
        exact = cv2.Laplacian(src.astype(float), cv2.CV_64F, ksize=size, **REPLICATE)
        return stored(exact, {"uint8": "int16", "uint16": "int32"}.get(dtype, dtype))

    check("laplacian", {"size": size}, bend, images(dtype, channels, [(67, 131), (2, 3)]))


@pytest.mark.parametrize(("dtype", "channels"), FORMATS[1:])
def test_custom_filters(dtype, channels):
    sources, weights = (
        images(dtype, channels),
        np.array([[1, -2, 0, 3], [4, 4, 1, 0], [0, 2, -1, 1]]),
    )

    def filtered(kernel, offset=0):
        return lambda s: stored(
            cv2.filter2D(np.float64(s), -1, kernel, delta=offset, **REPLICATE), dtype
        )

    params = {"weights": weights.tolist(), "divisor": 13, "offset": 2}
    check("convolve", params, filtered(weights / 13, 2), sources, 1)
    params = {"weights": (weights / 7).tolist(), "flip": True}
    check("convolve", params, filtered(weights[::-1, ::-1] / 7), sources, 1)
    params = {"across": [1, 2, 3, 4, 5], "down": [0.5, 1], "divisor": 22.5}
    check("separable_filter", params, filtered(np.outer([0.5, 1], range(1, 6)) / 22.5), sources, 1)


@pytest.mark.parametrize(
    ("amount", "least", "dtype", "channels"), spread((1, 0), (9.3, 4), (0.6, 900), (2, 0))
)
def test_unsharp_mask(amount, least, dtype, channels):
    def sharpened(src):
        detail = np.float64(src) - cv2.GaussianBlur(src, (5, 5), 0, **REPLICATE)
        return stored(src + amount * np.where(abs(detail) < least, 0, detail), dtype)

    params = {"amount": amount, "threshold": least}
    check("unsharp_mask", params, sharpened, images(dtype, channels, [(67, 131)]), int(amount != 1))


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
