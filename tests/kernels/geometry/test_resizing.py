"""Resizing against OpenCV."""

from fractions import Fraction

import cv2
import numpy as np
import pytest

from tests.kernels.compare import (
    FORMATS,
    METHODS,
    assert_close,
    check,
    images,
    picture,
)
from tests.support import load_kernel, noise, run_both, run_kernel


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("method", ["linear", "cubic", "area"])
@pytest.mark.parametrize(("dtype", "channels"), FORMATS)
def test_resize(method, dtype, channels):
    sources = [*images(dtype, channels), noise((9, 1920, channels), dtype).squeeze()]
    with load_kernel("resize", {"src": sources[0]}, {"method": method}) as graph:
        for size in ((101, 75), (1, 1), (77, 31), (404, 300), (1283, 7), (20, 211)):
            graph.variables.update({"resize.width": size[0], "resize.height": size[1]})
            for src in sources:
                if method != "area" or (size[0] <= src.shape[1] and size[1] <= len(src)):
                    expected = cv2.resize(src, size, interpolation=METHODS[method])
                    assert_close(graph.run({"src": src})["dst"], expected, 1)


def resized_to(sizes, src, **params):
    with load_kernel("resize", {"src": src}, params) as graph:
        for size in sizes:
            graph.variables.update({"resize.width": size[0], "resize.height": size[1]})
            yield size, graph.run({"src": src})["dst"]


@pytest.mark.parametrize(("dtype", "channels"), FORMATS)
def test_nearest_takes_the_pixel_under_each_centre(dtype, channels):
    src = picture(dtype, channels)
    sizes = ((101, 75), (1, 1), (37, 31), (404, 300), (1283, 7), (202, 150))
    for size, found in resized_to(sizes, src, method="nearest"):
        columns, rows = (
            [int(Fraction(2 * i + 1, 2) * Fraction(old, new)) for i in range(new)]
            for new, old in zip(size, src.shape[1::-1], strict=True)
        )
        assert_close(found, src[rows][:, columns], fraction=0)


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize(("dtype", "channels"), FORMATS)
def test_the_default_averages_what_shrinks_and_interpolates_what_grows(dtype, channels):
    src = picture(dtype, channels)
    sizes = ((37, 31), (404, 300), (20, 211), (202, 150), (300, 149), (202, 75), (1, 1))
    for size, found in resized_to(sizes, src):
        least = tuple(map(min, size, src.shape[1::-1]))
        expected = cv2.resize(cv2.resize(src, least, interpolation=cv2.INTER_AREA), size)
        assert_close(found, expected, 1 + (least not in (size, src.shape[1::-1])), 1e-4)


def test_fine_stripes_shrink_to_an_even_grey():
    stripes = np.tile(np.arange(1000) % 10 > 0, (40, 1)).astype("uint8") * 255
    for name, params, inputs in (
        ("rescale", {"factor": 0.097}, {}),
        ("resize_like", {}, {"like": noise((80, 97))}),
    ):
        found = run_kernel(name, {"src": stripes} | inputs, params)["dst"]
        assert 200 <= found.min() <= found.max() <= 235


@pytest.mark.long
def test_sizes_that_follow_from_others():
    src, area = [picture()], {"interpolation": cv2.INTER_AREA}
    check("resize", {"width": 101}, lambda s: cv2.resize(s, (101, 75), **area), src, 1)
    check("resize", {"height": 50}, lambda s: cv2.resize(s, (67, 50), **area), src, 1)
    check("resize", {}, np.copy, src)
    check("rescale", {"factor": 1.5}, lambda s: cv2.resize(s, (303, 225)), src, 1)
    like = [{"src": src[0], "like": noise((40, 33), "float32")}]
    check("resize_like", {}, lambda s, _: cv2.resize(s, (33, 40), **area), like, 1)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("method", METHODS)
def test_resizing_keeps_all_digits_of_labels(method):
    labels = [np.full((9, 11), 2**30 + 1, "int32")]
    params = {"width": 7, "height": 4, "method": method}
    check("resize", params, lambda s: s[:4, :7], labels)


def test_whole_factors():
    check("upsample", {"factor": 3}, lambda s: s.repeat(3, 0).repeat(3, 1), images(channels=3))
    sources = images(channels=3, sizes=[(67, 131), (3, 5)])

    def blocks(src):
        return src[: len(src) // 3 * 3, : src.shape[1] // 3 * 3]

    def means(src):
        return cv2.resize(blocks(src), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)

    check("downsample", {"factor": 3}, means, sources)
    check(
        "downsample", {"factor": 3, "method": "nearest"}, lambda s: blocks(s)[1::3, 1::3], sources
    )


def test_area_keeps_a_nan_to_the_pixel_that_covers_it():
    src = np.ones((9, 12), np.float32)
    src[4, 5] = np.nan
    found = run_both("resize", {"src": src}, {"width": 4, "height": 3, "method": "area"})["dst"]
    assert np.argwhere(np.isnan(found)).tolist() == [[1, 1]]
