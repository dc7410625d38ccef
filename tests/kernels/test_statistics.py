"""Histograms, statistics, template matching and averages against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from skimage import exposure, feature, measure, transform

import pixloom as px
from tests.kernels.cases import shapes
from tests.kernels.measuring import images, results
from tests.support import load_kernel, noise, photo, run_kernel


def _mask(src):
    mask = shapes(src.shape[1], src.shape[0])
    mask[0, 0] = 255
    return mask


@pytest.mark.parametrize(
    ("dtype", "params", "span"),
    [
        ("uint8", {"bins": 256}, (0, 256)),
        ("uint16", {"bins": 10, "low": 1000, "high": 41000}, (1000, 41000)),
        ("int16", {"bins": 64}, (-32768, 32768)),
        ("float32", {"bins": 16, "low": 0.25, "high": 0.75}, (0.25, 0.75)),
    ],
)
def test_histogram(dtype, params, span):
    for src, found in results("histogram", images(dtype, 3), params, mask=_mask):
        for c in range(3):
            expected = cv2.calcHist([src.astype("f4")], [c], _mask(src), [params["bins"]], span)
            assert_array_equal(found["dst"][:, c], expected.ravel())


def test_a_float_histogram_counts_white_and_no_nan():
    src = np.array([[0, 0.5, 1, np.nan, 1.5, -np.inf]], "f4")
    assert run_kernel("histogram", {"src": src}, {"bins": 2})["dst"].tolist() == [1, 2]


def test_equalize_hist():
    for src, found in results("equalize_hist", [*images(), np.full((3, 70), 9, "u1")]):
        assert_array_equal(found["dst"], cv2.equalizeHist(src))
    for dtype, white in (("uint16", 65535), ("float32", 1)):
        src = next(images(dtype, 3))
        share = exposure.equalize_hist(next(images("uint8", 3))[:, :, 1])
        expected = (share - share.min()) / (1 - share.min())
        assert_allclose(
            run_kernel("equalize_hist", {"src": src})["dst"][:, :, 1] / white, expected, atol=2e-5
        )


@pytest.mark.parametrize(
    ("dtype", "limit", "columns", "rows"),
    [("uint8", 2, 8, 8), ("uint8", 0, 3, 1), ("uint8", 40, 1, 7), ("uint16", 3, 2, 3)],
)
def test_clahe(dtype, limit, columns, rows):
    sources = [*images(dtype), next(images(dtype))[:168, :240].copy()]
    for src, found in results("clahe", sources, {"limit": limit, "columns": columns, "rows": rows}):
        expected = cv2.createCLAHE(limit, (columns, rows)).apply(src)
        assert_allclose(found["dst"], expected.astype(int), rtol=0, atol=1)


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint16", 3), ("float32", 1)])
def test_means_extremes_and_sums(dtype, channels):
    for masked in ({}, {"mask": _mask}):
        for src, found in results("mean_stddev", images(dtype, channels), **masked):
            pixels = src[_mask(src) > 0] if masked else src.reshape(-1, channels)
            assert_allclose(found["mean"], pixels.mean(0, float))
            assert_allclose(found["stddev"], pixels.std(0, float), atol=1e-7)
    for src, found in results("min_max", images(dtype, channels)):
        for c, plane in enumerate(cv2.split(src)):
            least, greatest, low, high = cv2.minMaxLoc(plane)
            assert (found["min"].flat[c], found["max"].flat[c]) == (least, greatest)
            assert found["min_at"][c].tolist() == (*low, c, least)
            assert found["max_at"][c].tolist() == (*high, c, greatest)
    for src, found in results("integral", images(dtype, channels), {"wrap": dtype == "uint8"}):
        assert_allclose(found["dst"], cv2.integral(src, sdepth=cv2.CV_64F)[1:, 1:], rtol=1e-12)
    for src, found in results("count_pixels", images(dtype, channels)):
        assert_array_equal(found["dst"], [cv2.countNonZero(plane) for plane in cv2.split(src)])


def test_a_small_deviation_beside_a_large_mean():
    src = noise((50, 60), "float32") + np.float32(1e6)
    assert_allclose(run_kernel("mean_stddev", {"src": src})["stddev"], src.std(dtype=float))


def test_an_integral_past_32_bits():
    src = noise((400, 401, 3), "uint16")
    exact = np.dstack([transform.integral_image(p, dtype=np.int64) for p in cv2.split(src)])
    assert exact.max() > 2**32
    assert_array_equal(run_kernel("integral", {"src": src})["dst"], exact)
    assert_array_equal(run_kernel("integral", {"src": src}, {"wrap": True})["dst"], exact % 2**32)


@pytest.mark.parametrize(
    ("of", "op"),
    [
        ("rows", "mean"),
        ("columns", "mean"),
        ("rows", "max"),
        ("columns", "min"),
        ("columns", "sum"),
    ],
)
def test_projection(of, op):
    for src, found in results("projection", images("uint8", 3), {"of": of, "function": op}):
        assert_allclose(found["dst"], getattr(src, op)(int(of == "rows")))


@pytest.mark.parametrize(
    ("dtype", "binary"), [("uint8", False), ("uint8", True), ("float32", False)]
)
def test_moments(dtype, binary):
    for src, found in results("moments", images(dtype, least=3), {"binary": binary}):
        expected, (row,) = cv2.moments(src, binary), found["dst"]
        for name in row.dtype.names[3:]:
            assert row[name] == pytest.approx(expected[name], rel=1e-6, abs=1e-6), name
        assert row["x"] == pytest.approx(expected["m10"] / expected["m00"])


def test_the_angle_of_an_ellipse():
    mask = cv2.ellipse(np.zeros((99, 120), "u1"), (60, 50), (40, 12), 30, 0, 360, 255, -1)
    (region,), (row,) = measure.regionprops(mask), run_kernel("moments", {"src": mask})["dst"]
    assert row["angle"] == pytest.approx(90 - np.degrees(region.orientation))
    assert not len(run_kernel("moments", {"src": mask * 0})["dst"])


def _corner(src):
    return src[-5:, -7:].copy()


@pytest.mark.parametrize("kernel", ["match_template", "match_large_template"])
@pytest.mark.parametrize(
    ("method", "dtype", "channels"),
    [
        ("ccoeff_normed", "uint8", 1),
        ("ccoeff", "uint8", 3),
        ("ccorr_normed", "float32", 1),
        ("ccorr", "uint8", 1),
        ("sqdiff_normed", "uint8", 1),
        ("sqdiff", "uint16", 1),
    ],
)
def test_match_template(kernel, method, dtype, channels):
    for src, found in results(
        kernel, images(dtype, channels, least=2), {"method": method}, template=_corner
    ):
        same = src if dtype == "uint8" else src.astype("f4")
        expected = cv2.matchTemplate(same, _corner(same), getattr(cv2, f"TM_{method.upper()}"))
        if (
            method == "ccoeff_normed" and kernel == "match_template"
        ):  # OpenCV's f32 fails on flat areas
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


def test_a_template_must_fit():
    with pytest.raises(px.RunError, match="the template, 9×2, is larger than the image, 8×8"):
        run_kernel("match_template", {"src": noise((8, 8)), "template": noise((2, 9))})


def test_running_average():
    frames = [np.roll(photo()[:67, :129], 5 * i, 1) for i in range(6)]
    graph = load_kernel("running_average", {"src": frames[0]}, {"rate": 0.3})
    average = frames[0].astype("f4")
    for frame in frames:
        cv2.accumulateWeighted(frame, average, 0.3)
        assert_allclose(graph.run({"src": frame})["dst"], average, rtol=0, atol=0.501)
