"""The distance transform against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from tests.kernels.measuring import masks, results


@pytest.mark.sampled(every=3)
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


@pytest.mark.parametrize("metric", ["l2", "chessboard"])
def test_near_and_far_rows_in_one_image(metric):
    src = np.full((420, 300), 255, np.uint8)
    src[[0, 3, 60, 70], [0, 290, 140, 141]] = 0
    ((_, found),) = results("distance_transform", [src], {"metric": metric})
    exact = ndimage.distance_transform_edt if metric == "l2" else ndimage.distance_transform_cdt
    assert_allclose(found["dst"], exact(src), rtol=1e-6)
