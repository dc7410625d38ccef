"""Phase correlation finds a known shift, and none between unrelated images."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

import pixloom as px
from tests.support import load_kernel, noise, photo

SCENE = photo()[:, :, 1].astype(np.float32)


@cache
def correlator():
    return load_kernel("phase_correlate", {"a": SCENE, "b": SCENE})


def correlate(a, b):
    return correlator().run({"a": a.astype(np.float32), "b": b.astype(np.float32)})


@pytest.mark.long
@pytest.mark.parametrize(("width", "height"), [(256, 256), (331, 127)])
@pytest.mark.parametrize("shift", [(0, 0), (0.3, -0.5), (-41.25, 17.8)])
def test_a_shift_in_other_light(width, height, shift):
    part = np.s_[80 : 80 + height, 90 : 90 + width]
    moved = ndimage.shift(SCENE, shift[::-1]) * 0.4 + 500
    moved[100, 100] = np.nan
    found = correlate(SCENE[part], moved[part])
    (row,) = found["shift"]
    assert row[["x", "y"]].item() == pytest.approx(shift, abs=0.05)
    assert row["score"] > (0.9 if abs(shift[0]) < 1 else 0.5)
    assert_allclose(found["matrix"], [[1, 0, row["x"]], [0, 1, row["y"]]], atol=1e-5)


@pytest.mark.parametrize("other", [SCENE[300:, 300:], np.full((212, 212), 0.3), noise((212, 212))])
def test_unrelated_images_have_no_shift(other):
    found = correlate(SCENE[:212, :212], other)
    assert len(found["shift"]) == 0 and np.isnan(found["matrix"]).all()


def test_two_plain_images_have_no_shift():
    assert len(correlate(*np.full((2, 99, 99), 0.3))["shift"]) == 0


def test_sizes_must_agree():
    with pytest.raises(px.PixloomError, match="the sizes differ"):
        correlate(SCENE, SCENE[1:])
