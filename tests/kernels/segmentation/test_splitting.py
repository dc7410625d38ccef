"""`split_objects` on shapes whose true parts are known."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import measure

from tests.kernels.measuring import masks, results
from tests.support import load_kernel, run_kernel


@pytest.fixture(scope="module")
def split():
    graph = load_kernel("split_objects", {"src": np.zeros((1, 1), "u1")})
    return lambda inside: graph.run({"src": inside * np.uint8(255)})


def frames(radius):
    """Coordinates in radii, turned and shifted in several ways, and a random generator."""
    random = np.random.default_rng(radius)
    for angle in np.arange(6) * 0.29:
        y, x = np.mgrid[: 11 * radius, : 11 * radius] + random.random((2, 1, 1))
        yield (x + 1j * y - 5.5 * radius * (1 + 1j)) / radius * np.exp(1j * angle), random


@pytest.mark.parametrize("radius", [8, 14, 45])
@pytest.mark.parametrize(
    ("centres", "radii"),
    [
        ([-0.75, 0.75], [1, 1]),
        ([-2, 0.75], [1, 2]),
        ([-3.2, -1.6, 0, 1.6, 3.2], [1] * 5),
        ([0, 1.9, 0.95 + 1.645j], [1] * 3),
    ],
)
def test_touching_discs_are_parted_at_their_necks(split, radius, centres, radii):
    for at, _ in frames(radius):
        power = np.array([abs(at - c) ** 2 - r**2 for c, r in zip(centres, radii, strict=True)])
        inside = power.min(0) < 0
        found = split(inside)
        assert found["count"] == len(centres)
        for disc in range(len(centres)):
            own = found["labels"][inside & (power.argmin(0) == disc)]
            assert np.bincount(own).max() > 0.9 * len(own)


@pytest.mark.parametrize(("radius", "gap"), [(5, 1.6), (6, 1.45), (8, 1.4), (11, 1.3)])
def test_small_discs_that_overlap_much_are_nearly_always_parted(split, radius, gap):
    counts = [
        split((abs(at - gap / 2) < 1) | (abs(at + gap / 2) < 1))["count"]
        for at, _ in frames(radius)
    ]
    assert max(counts) == 2 and counts.count(1) <= 1


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("radius", [3, 6, 9, 14, 45])
def test_long_bent_and_rough_objects_stay_whole(split, radius):
    for at, random in frames(radius):
        grain = cv2.GaussianBlur(random.normal(size=at.shape), (0, 0), max(1, radius / 8))
        grain /= grain.std()
        shapes = {
            "ellipse": np.hypot(at.real / 4, at.imag) < 1,
            "rod": np.hypot(np.maximum(abs(at.real) - 4, 0), at.imag) < 1,
            "bar": (abs(at.real) < 5) & (abs(at.imag) < 0.5),
            "ring": abs(abs(at) - 4) < 1,
            "cog": abs(at) < 1 + 0.15 * np.sin(9 * np.angle(at)),
            "rough disc": abs(at) < 1 + 0.08 * grain,
            "rough ellipse": np.hypot(at.real / 2.5, at.imag) < 1 + 0.05 * grain,
        }
        for name, inside in shapes.items():
            inside = inside if name == "ring" else ndimage.binary_fill_holes(inside)
            assert split(inside)["count"] == measure.label(inside).max(), name


def test_labels_cover_the_mask_in_connected_parts_and_reading_order():
    for src, found in results("split_objects", masks()):
        assert_array_equal(found["labels"] > 0, src > 0)
        assert_array_equal(found["labels"], measure.label(found["labels"]))
        assert found["count"] == found["labels"].max()


def test_without_sensitivity_the_objects_are_the_connected_parts():
    src = [*masks()][1]
    found = run_kernel("split_objects", {"src": src}, {"sensitivity": 0, "min_area": 9})
    parts = measure.label(src)
    assert_array_equal(
        found["labels"], measure.label((np.bincount(parts.ravel())[parts] >= 9) * parts)
    )
