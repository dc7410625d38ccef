"""Features follow an image through turns, changes of size and of light."""

from functools import cache

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from pixloom.kernels.features._pattern import PAIRS
from tests.support import load_kernel, noise, photo

GRAY = cv2.cvtColor(photo(), cv2.COLOR_RGB2GRAY)


@cache
def finder(dtype, threads=2):
    return load_kernel("find_features", {"src": GRAY.astype(dtype)}, threads=threads)


def features(image, threads=2):
    return finder(image.dtype, threads).run({"src": np.ascontiguousarray(image)})["dst"]


def places(rows):
    return np.c_[rows["x"], rows["y"]]


def bits(rows):
    return np.unpackbits(np.stack(rows["descriptor"]).view(np.uint8), axis=1)


@pytest.mark.long
def test_the_strongest_come_first_and_each_level_has_some():
    found = features(GRAY)
    assert 900 < len(found) <= 1000
    assert (np.diff(found["strength"]) <= 0).all()
    assert_allclose(np.unique(found["scale"]), 2 ** (np.arange(8) / 3), rtol=0.005)
    assert len(np.unique(found[["x", "y", "scale"]].tolist(), axis=0)) == len(found)
    alone = features(GRAY, threads=1)
    assert_array_equal(places(alone), places(found))
    assert_array_equal(bits(alone), bits(found))


@pytest.mark.parametrize(("angle", "scale"), [(90, 1), (-37, 1), (160, 0.5)])
def test_features_follow_a_turn_and_a_change_of_size(angle, scale):
    matrix = cv2.getRotationMatrix2D((255.5, 255.5), -angle, scale)
    source = cv2.GaussianBlur(GRAY, (0, 0), 0.8) if scale < 1 else GRAY
    a, b = features(GRAY), features(cv2.warpAffine(source, matrix, (512, 512)))
    a = a[a["scale"] * scale > 0.99]
    tree = KDTree(np.c_[places(b), 10 * np.log(b["scale"])])
    moved = places(a) @ matrix[:, :2].T + matrix[:, 2]
    gaps, nearest = tree.query(np.c_[moved, 10 * np.log(a["scale"] * scale)])
    same = gaps < 1.5
    a, b = a[same], b[nearest[same]]
    assert same.mean() > 0.6
    assert_allclose(np.median(places(b) - moved[same], axis=0), 0, atol=0.05)
    assert np.median(abs((b["angle"] - a["angle"] - angle + 180) % 360 - 180)) < 3
    assert np.median((bits(a) != bits(b)).sum(1)) < 25
    assert np.median((bits(a) != bits(b)[::-1]).sum(1)) > 100


def test_a_corner_is_placed_to_a_fraction_of_a_pixel():
    found = []
    for step in range(8):
        fine = np.zeros((640, 640), np.uint8)
        fine[320:, 320 + step :] = 200
        rows = features(cv2.resize(fine, (80, 80), interpolation=cv2.INTER_AREA))
        found.append(rows[rows["scale"] == 1]["x"][0] - step / 8)
    assert np.ptp(found) < 0.3


@pytest.mark.long
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_a_deep_image_is_stretched_despite_a_bad_pixel(dtype):
    deep = GRAY.astype(dtype) * 12 + 900
    deep[3, 3] = 65535 if dtype == "uint16" else np.nan
    gaps, _ = KDTree(places(features(deep))).query(places(features(GRAY)))
    assert (gaps < 0.5).mean() > 0.85


@pytest.mark.parametrize("image", [np.full((90, 90), 7, np.uint8), noise((1, 1)), noise((42, 900))])
def test_a_plain_or_a_tiny_image_has_none(image):
    assert len(features(image)) == 0


@pytest.mark.parametrize("shape", [(43, 43), (44, 700), (700, 45), (171, 203)])
def test_noise_of_any_size_keeps_features_inside(shape):
    found = places(features(noise(shape)))
    assert ((found > 18) & (found < np.subtract(shape[::-1], 19))).all()


def test_the_pattern_stays_in_the_patch_at_any_angle():
    assert len(set(PAIRS)) == 256
    assert np.hypot(*np.reshape(PAIRS, (-1, 2)).T).max() < 14.5
