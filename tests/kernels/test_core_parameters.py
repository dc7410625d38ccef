"""The core kernels take the values that their OpenCV calls take."""

import cv2
import numpy as np
import pytest

import pixloom as px
from tests.kernels.compare import assert_close, check, images, stored
from tests.support import REPLICATE, assert_same, load_kernel, noise, run_kernel


@pytest.mark.parametrize(("dtype", "level"), [("uint8", 127.5), ("int16", -0.5), ("float32", 0.5)])
def test_a_fractional_level(dtype, level):
    ramp = np.arange(-9, 130).clip(0 if dtype == "uint8" else None).astype(dtype)[None]
    mask = np.uint8(cv2.threshold(ramp, level, 255, cv2.THRESH_BINARY)[1])
    check("threshold", {"level": level}, lambda _: mask, [ramp])


@pytest.mark.parametrize(("name", "size"), [("erode", 2), ("dilate", 4), ("erode", 12)])
def test_an_even_square(name, size):
    square, theirs = np.ones((size, size), np.uint8), getattr(cv2, name)
    check(name, {"size": size}, lambda src: theirs(src, square, **REPLICATE), images())
    with pytest.raises(px.DocumentError, match="must be odd for a disc"):
        run_kernel(name, {"src": noise((3, 3))}, {"size": size, "shape": "disc"})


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
