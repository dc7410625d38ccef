"""Thresholds, components, holes and distances against OpenCV, SciPy and scikit-image."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import filters, segmentation

import pixloom as px
from tests.kernels.measuring import images, masks, results
from tests.support import noise, photo, run_kernel

SQUARE, CROSS = np.ones((3, 3)), ndimage.generate_binary_structure(2, 1)


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [("uint8", 90, 200), ("uint16", 9000, 50000), ("float32", 0.25, 0.75)]
)
def test_fixed_thresholds(dtype, low, high):
    for src, found in results("threshold", images(dtype, 3), {"level": low, "invert": True}):
        assert_array_equal(found["dst"], cv2.threshold(src, low, 255, cv2.THRESH_BINARY_INV)[1])
    for src, found in results(
        "threshold_range", images(dtype, least=2), {"low": low, "high": high}
    ):
        assert_array_equal(found["dst"], cv2.inRange(src, low, high))
    params = {"low": low, "high": high, "connectivity": 4}
    for src, found in results("threshold_hysteresis", images(dtype), params):
        assert_array_equal(found["dst"], 255 * filters.apply_hysteresis_threshold(src, low, high))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_otsu(dtype):
    for src, found in results("threshold_otsu", images(dtype)):
        level, mask = cv2.threshold(src, 0, 255, cv2.THRESH_OTSU)
        assert_array_equal(found["dst"], mask)
        assert found["level"] == level


def test_otsu_of_float_channels():
    for src, found in results("threshold_otsu", images("float32", 3, least=5)):
        levels = [filters.threshold_otsu(src[:, :, c]) for c in range(3)]
        assert_allclose(found["level"], levels, rtol=1e-5)
        assert_array_equal(found["dst"], 255 * (src > found["level"]))


@pytest.mark.parametrize(
    ("method", "size", "offset"), [("mean", 15, 4.5), ("mean", 3, -2), ("gaussian", 11, 3)]
)
def test_adaptive(method, size, offset):
    way = cv2.ADAPTIVE_THRESH_MEAN_C if method == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C
    params = {"method": method, "size": size, "offset": offset}
    for src, found in results("threshold_adaptive", images(), params):
        # A blur is within 1 of OpenCV's, so only a pixel that near its level may differ.
        strict, exact, loose = (
            cv2.adaptiveThreshold(src, 255, way, cv2.THRESH_BINARY, size, offset + d)
            for d in (-1, 0, 1)
        )
        assert (strict <= found["dst"]).all() and (found["dst"] <= loose).all()
        assert (found["dst"] != exact).mean() < 0.005


@pytest.mark.parametrize(("connectivity", "dtype"), [(4, "uint8"), (8, "float32")])
def test_connected_components(connectivity, dtype):
    def shades(src):
        return noise(src.shape, dtype)

    for src, found in results(
        "connected_components", masks(), {"connectivity": connectivity}, image=shades
    ):
        labels, count = ndimage.label(src, SQUARE if connectivity == 8 else CROSS)
        assert_array_equal(found["labels"], labels)
        assert_array_equal(found["mask"], src)
        blobs, index = found["blobs"], np.arange(1, count + 1)
        assert found["count"] == count
        assert_array_equal(blobs["label"], index)
        _, theirs, stats, centres = cv2.connectedComponentsWithStats(src, connectivity=connectivity)
        same = theirs.ravel()[np.unique(labels, return_index=True)[1][-count:]] if count else index
        assert blobs[["left", "top", "width", "height", "area"]].tolist() == [
            *map(tuple, stats[same])
        ]
        assert_allclose(np.column_stack([blobs["x"], blobs["y"]]), centres[same])
        for name, measure in (
            ("mean", ndimage.mean),
            ("min", ndimage.minimum),
            ("max", ndimage.maximum),
        ):
            assert_allclose(blobs[name], measure(shades(src), labels, index) if count else [])


def test_components_of_a_size_in_colour():
    image = photo()
    mask = (image[:, :, 0] > 150) * np.uint8(255)
    found = run_kernel(
        "connected_components", {"src": mask, "image": image}, {"min_area": 5, "max_area": 400}
    )
    labels = ndimage.label(mask, SQUARE)[0]
    areas = np.bincount(labels.ravel())[labels]
    kept, count = ndimage.label((areas >= 5) & (areas <= 400), SQUARE)
    assert_array_equal(found["labels"], kept)
    assert_array_equal(found["mask"], 255 * (kept > 0))
    assert_allclose(
        found["blobs"]["mean_2"], ndimage.mean(image[:, :, 2], kept, range(1, count + 1))
    )


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({}, "the table is full"), ({"image": noise((4, 4))}, "sizes differ, 384×303 and 4×4")],
)
def test_components_refuse(inputs, message):
    with pytest.raises(px.RunError, match=message):
        run_kernel("connected_components", {"src": next(masks())} | inputs, {"capacity": 3})


def test_holes_and_border():
    for src, found in results("fill_holes", masks()):
        assert_array_equal(found["dst"], 255 * ndimage.binary_fill_holes(src))
    for src, found in results("clear_border", masks()):
        assert_array_equal(found["dst"], segmentation.clear_border(src))


@pytest.mark.parametrize("metric", ["l2", "l1", "chessboard"])
def test_distance_transform(metric):
    for src, found in results("distance_transform", masks(), {"metric": metric}):
        if src.all():
            expected = np.inf
        elif metric == "l2":
            expected = ndimage.distance_transform_edt(src)
        else:
            expected = ndimage.distance_transform_cdt(src, "taxicab" if metric == "l1" else metric)
        assert_allclose(found["dst"], expected, rtol=1e-6)
