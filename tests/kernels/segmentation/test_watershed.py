"""The watershed against OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import morphology, segmentation

from tests.kernels.measuring import black, images, results
from tests.support import noise, run_kernel


def test_watershed_parts_touching_discs():
    mask = cv2.circle(cv2.circle(black(), (70, 60), 40, 255, -1), (135, 60), 40, 255, -1)
    depth = ndimage.distance_transform_edt(mask)
    markers = ndimage.label(depth > 33)[0]
    found = run_kernel("watershed", {"src": mask, "markers": markers, "within": mask})
    assert (found["labels"] != segmentation.watershed(-depth, markers, mask=mask)).mean() < 0.005
    assert ndimage.label(found["mask"])[1] == 2
    assert not found["mask"][mask == 0].any()
    one = {"src": mask[:1, :1], "markers": np.full((1, 1), 7, "i4")}
    assert run_kernel("watershed", one)["labels"] == 7


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("seed", range(3))
def test_connected_components_keeps_the_split(seed):
    """Thirty pairs of touching discs, at any angle."""
    random, mask = np.random.default_rng(seed), np.zeros((300, 360), "u1")
    markers = np.zeros(mask.shape, "i4")
    for pair in range(30):
        angle = random.uniform(0, np.pi)
        for side in (0, 1):
            reach = (2 * side - 1) * 10
            x = round(30 + pair % 6 * 60 + reach * np.cos(angle))
            y = round(30 + pair // 6 * 60 + reach * np.sin(angle))
            cv2.circle(mask, (x, y), int(random.integers(11, 15)), 255, -1)
            markers[y - 1 : y + 2, x - 1 : x + 2] = 2 * pair + side + 1
    found = run_kernel("watershed", {"src": mask, "markers": markers, "within": mask})
    objects = run_kernel("connected_components", {"src": found["mask"]})
    assert objects["count"] == 60
    assert (
        len(
            set(
                zip(
                    objects["labels"][found["mask"] > 0],
                    found["labels"][found["mask"] > 0],
                    strict=True,
                )
            )
        )
        == 60
    )
    assert (found["mask"] > 0).sum() > 0.97 * (found["labels"] > 0).sum()


def scattered_markers(src):
    shape = src.shape[:2]
    return ((noise(shape, "float32") < 0.01) * (noise(shape, "float32", 1) * 9 - 1)).astype("i4")


def test_flooding_by_edges_gives_opencvs_labels():
    for src, found in results("watershed", images(channels=3), markers=scattered_markers):
        padded = np.pad(src, ((1, 1), (1, 1), (0, 0)), "edge")
        expected = cv2.watershed(padded, np.pad(scattered_markers(src).clip(0), 1))
        assert_array_equal(found["labels"], expected[1:-1, 1:-1].clip(0))
        assert found["labels"][found["mask"] > 0].all()


def test_flooding_by_height_stays_within_the_mask():
    height = cv2.GaussianBlur(noise((90, 120), "float32"), (0, 0), 4)
    within = np.full(height.shape, 255, np.uint8)
    within[:, 100] = 0
    markers = ndimage.label(morphology.local_minima(height))[0]
    markers[:, 100:] = 0
    inputs = {"src": height, "markers": markers, "within": within}
    labels = run_kernel("watershed", inputs, {"method": "height"})["labels"]
    expected = segmentation.watershed(height, markers, mask=within)
    assert not labels[:, 100:].any()
    assert (labels == expected).mean() > 0.99


def test_markers_that_touch_both_reach_the_mask():
    markers = np.repeat([[1] * 4 + [2] * 4], 5, 0).astype("i4")
    mask = run_kernel("watershed", {"src": black()[:5, :8], "markers": markers})["mask"]
    assert ndimage.label(mask, np.ones((3, 3)))[1] == 2
