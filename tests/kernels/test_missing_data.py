"""NaN stands for no data, and no measurement counts it."""

import warnings

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tests.support import noise, run_both

WHOLE = noise((24, 70), "float32")
GAPS = np.where(noise(WHOLE.shape, "float32", 1) < 0.2, np.nan, WHOLE)
GAPS[0], GAPS[:, 0], GAPS[5, 5] = np.nan, np.nan, 0
KNOWN = ~np.isnan(GAPS)


def measure(name, src=GAPS, **params):
    return run_both(name, {"src": src}, params)


def test_means_extremes_and_counts():
    spread, extremes = measure("mean_stddev"), measure("min_max")
    assert_allclose([spread["mean"], spread["stddev"]], [np.nanmean(GAPS), np.nanstd(GAPS)], 1e-6)
    assert (extremes["min"], extremes["max"]) == (np.nanmin(GAPS), np.nanmax(GAPS))
    assert measure("count_pixels")["dst"] == np.count_nonzero(GAPS[KNOWN])
    assert measure("histogram")["dst"].sum() == KNOWN.sum()
    assert_allclose(measure("integral")["dst"], np.nan_to_num(GAPS).cumsum(0, float).cumsum(1))
    mean = run_both("formula", {"a": GAPS}, {"formula": "mean(a)"})["dst"]
    assert_allclose(mean, np.nanmean(GAPS), 1e-6)


def test_no_data_at_all_gives_no_number():
    nothing = np.full_like(GAPS, np.nan)
    extremes = measure("min_max", nothing)
    assert np.isnan(
        [extremes["min"], extremes["max"], measure("mean_stddev", nothing)["mean"]]
    ).all()
    assert not len(extremes["min_at"])
    assert not len(measure("moments", nothing)["dst"])
    assert not measure("threshold_otsu", nothing)["dst"].any()
    for name in ("equalize_hist", "clahe"):
        assert np.isnan(measure(name, nothing)["dst"]).all()


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("function", ["mean", "sum", "min", "max"])
@pytest.mark.parametrize(("of", "axis"), [("rows", 1), ("columns", 0)])
def test_projection(of, axis, function):
    with warnings.catch_warnings(action="ignore"):  # of the lines that are all NaN
        expected = getattr(np, f"nan{function}")(GAPS.astype(float), axis)
    assert_allclose(measure("projection", of=of, function=function)["dst"], expected)


@pytest.mark.parametrize("binary", [False, True])
def test_moments(binary):
    (row,), expected = (
        measure("moments", binary=binary)["dst"],
        cv2.moments(np.nan_to_num(GAPS), binary),
    )
    assert_allclose([row["m00"], row["mu20"]], [expected["m00"], expected["mu20"]], 1e-6)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("threshold", {"level": 0.5}),
        ("threshold_range", {"low": 0.2, "high": 0.6}),
        ("threshold_otsu", {}),
        ("threshold_adaptive", {}),
    ],
)
def test_a_mask_and_its_inverse_cover_just_the_data(name, params):
    chosen, others = (measure(name, invert=invert, **params)["dst"] > 0 for invert in (False, True))
    assert_array_equal(chosen ^ others, KNOWN)
    assert not (chosen & others).any()


def test_an_adaptive_threshold_takes_the_mean_of_the_data():
    sums, counts = (
        ndimage.uniform_filter(np.nan_to_num(a).astype(float), 7, mode="nearest")
        for a in (GAPS, KNOWN)
    )
    assert_array_equal(measure("threshold_adaptive", size=7)["dst"] > 0, sums / counts < GAPS)


@pytest.mark.parametrize(
    ("name", "params"), [("equalize_hist", {}), ("clahe", {"columns": 1, "rows": 1})]
)
def test_equalising_ignores_a_margin_of_no_data(name, params):
    found = measure(name, np.pad(WHOLE, 6, constant_values=np.nan), **params)["dst"]
    assert_allclose(
        found, np.pad(measure(name, WHOLE, **params)["dst"], 6, constant_values=np.nan), 1e-6
    )


def test_a_flat_field_with_gaps():
    found = run_both("flat_field", {"src": WHOLE, "flat": GAPS + 1})["dst"]
    assert_allclose(found, WHOLE * np.nanmean(GAPS + 1) / (GAPS + 1), 1e-5)
