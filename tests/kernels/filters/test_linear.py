"""Linear filters against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

import pixloom as px
from tests.kernels.compare import FORMATS, assert_close, check, images, spread, stored
from tests.support import REPLICATE, assert_same, load_kernel, noise, run_kernel


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("dtype", "size"), [("uint8", 5), ("uint16", 7), ("uint8", 15)])
def test_a_wired_sigma(tmp_path, dtype, size):
    built, src = px.Builder(tmp_path / "blur.graph.json"), noise((67, 131), dtype)
    sigma = built.variable("sigma", 0.0)
    built.output("dst", built.node("gaussian_blur", src=built.input("src"), size=size, sigma=sigma))
    graph = px.Graph(built.document)
    assert_same(graph.run({"src": src}), run_kernel("gaussian_blur", {"src": src}, {"size": size}))
    for value in (1e-30, 0.6, 2, 100):
        graph.variables["sigma"] = value
        expected = cv2.GaussianBlur(np.float32(src), (size, size), value, **REPLICATE)
        assert_close(graph.run({"src": src})["dst"], stored(expected, dtype), 1)


def test_sigma_compiles_only_when_it_leaves_0_or_sets_the_size():
    inputs = {"src": noise((9, 9))}
    graph = load_kernel("gaussian_blur", inputs, {"size": 5})
    compiled = []
    for sigma in (1, 2, 3, 0):
        before = graph.model
        graph.variables["gaussian_blur.sigma"] = sigma
        compiled.append(graph.model is not before)
    assert compiled == [True, False, False, True]
    assert not load_kernel("gaussian_blur", inputs, {"sigma": 2}).model.tunables


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([3, 4, 5, 16, 51, 1, 255, 3])))
def test_box_blur(size, dtype, channels):
    def mean(src):
        return stored(cv2.blur(src.astype(float), (size, size), **REPLICATE), dtype)

    check("box_blur", {"size": size}, mean, images(dtype, channels), 1)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([3, 5, 7, 5, 7, 1, 3, 9])))
def test_small_gaussians_are_exact(size, dtype, channels):
    def blurred(src):
        return cv2.GaussianBlur(src, (size, size), 0, **REPLICATE)

    check("gaussian_blur", {"size": size}, blurred, images(dtype, channels, [(67, 131), (2, 3)]))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("size", "sigma", "dtype", "channels"),
    spread((121, 20), (11, 0), (15, 2.5), (5, 1.1), (3, 0.01), (21, 0.5), (9, 0), (121, 20)),
)
def test_gaussian_blur(size, sigma, dtype, channels):
    def blurred(src):
        return stored(cv2.GaussianBlur(np.float32(src), (size, size), sigma, **REPLICATE), dtype)

    check("gaussian_blur", {"size": size, "sigma": sigma}, blurred, images(dtype, channels), 1)


def test_a_gaussian_takes_its_size_from_sigma():
    def blurred(src):
        return ndimage.gaussian_filter(src, 4, mode="nearest", truncate=3)

    check("gaussian_blur", {"sigma": 4}, blurred, images("float32"))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("size", "dtype", "channels"), spread(*zip([1, 3, 5, 7, 5])))
def test_laplacian(size, dtype, channels):
    def bend(src):
        exact = cv2.Laplacian(src.astype(float), cv2.CV_64F, ksize=size, **REPLICATE)
        return stored(exact, {"uint8": "int16", "uint16": "int32"}.get(dtype, dtype))

    check("laplacian", {"size": size}, bend, images(dtype, channels, [(67, 131), (2, 3)]))


@pytest.mark.sampled(every=3)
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


@pytest.mark.parametrize("size", [1, 3, 9, 63])
def test_a_gaussian_of_bytes_keeps_flat_areas_and_rounds_closely(size):
    levels = np.repeat(np.arange(256, dtype=np.uint8), size)[None].repeat(2, 0)
    src = noise((70, 131))
    graph = load_kernel("gaussian_blur", {"src": src}, {"size": size, "sigma": 1})
    for sigma in (0.01, 0.4, 1.3, 9, 100):
        graph.variables["gaussian_blur.sigma"] = sigma
        assert graph.run({"src": levels})["dst"][0, size // 2 :: size].tolist() == [*range(256)]
        exact = ndimage.gaussian_filter(np.float64(src), sigma, mode="nearest", radius=size // 2)
        assert np.abs(graph.run({"src": src})["dst"] - exact).max() < 0.7
