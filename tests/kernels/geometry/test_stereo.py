"""Both matchers find known disparities, leave hidden pixels out, and do as well as OpenCV's."""

from functools import cache

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import data

import pixloom as px
from tests.support import load_kernel, noise

TEXTURE = ndimage.gaussian_filter(
    np.random.default_rng(0).normal(128, 90, (2, 150, 300)), (0, 1, 1)
)
pytestmark = pytest.mark.parametrize("kernel", ["stereo_blocks", "stereo_semi_global"])


@cache
def matcher(kernel, threads):
    return load_kernel(kernel, dict.fromkeys(("left", "right"), noise((9, 9))), threads=threads)


def match(kernel, left, right, disparities=0, least=0, threads=2):
    graph = matcher(kernel, threads)
    graph.set(f"{kernel}.disparities", disparities)
    graph.set(f"{kernel}.min_disparity", least)
    return graph.run({"left": left.astype(np.uint8), "right": right.astype(np.uint8)})["dst"]


def moved(image, disparity):
    return ndimage.shift(image, (0, -disparity), mode="wrap")


def test_a_square_before_a_wall(kernel):
    left, right = TEXTURE[0].copy(), np.roll(TEXTURE[0], -5, axis=1)
    left[40:110, 120:200] = right[40:110, 85:165] = TEXTURE[1, 40:110, 120:200]
    found = match(kernel, left, right * 0.6 + 30)
    assert_allclose(found[48:102, 128:192], 35, atol=0.4)
    assert_allclose(found[:32, 16:-8], 5, atol=0.4)
    assert np.isnan(found[48:102, 95:115]).mean() > 0.85, "the square hides this from the right"
    assert np.isnan(found[:, :3]).mean() > 0.7, "this is past the right image's edge"
    assert_array_equal(found, match(kernel, left, right * 0.6 + 30, threads=1))


@pytest.mark.parametrize("disparity", [7.25, 7.5, -12.75])
def test_fractions_and_negative_disparities(kernel, disparity):
    found = match(kernel, TEXTURE[0], moved(TEXTURE[0], disparity), 40, -20)[:, 30:-30]
    assert np.mean(abs(found - disparity)) < 0.13


def test_no_disparity_past_the_range_is_given(kernel):
    assert not (match(kernel, TEXTURE[0], moved(TEXTURE[0], 25), 20, 2) > 21).any()


@pytest.mark.parametrize("shape", [(1, 1), (70, 2), (3, 90), (70, 200)])
def test_a_plain_pair_has_no_disparity(kernel, shape):
    assert np.isnan(match(kernel, np.full(shape, 80), np.full(shape, 80))).all()


def test_sizes_must_agree(kernel):
    with pytest.raises(px.PixloomError, match="the sizes differ"):
        match(kernel, TEXTURE[0], TEXTURE[0, 1:])


def test_a_real_pair_has_no_more_bad_pixels_than_with_opencv(kernel):
    *pair, truth = data.stereo_motorcycle()
    left, right = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in pair)
    rival = cv2.StereoSGBM_create(0, 64, 5, 200, 800, 1, 63, 10)
    rival = cv2.StereoBM_create(64, 11) if kernel == "stereo_blocks" else rival
    known = np.isfinite(truth) & (np.arange(truth.shape[1]) >= 64)
    ours, theirs = (
        np.mean(abs(found[known] - truth[known]) <= 1)
        for found in (match(kernel, left, right, 64), rival.compute(left, right) / 16)
    )
    assert ours >= theirs > 0.75
