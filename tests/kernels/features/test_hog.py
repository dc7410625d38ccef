"""Histograms of oriented gradients against scikit-image."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import feature

from tests.kernels.measuring import images, results
from tests.support import run_kernel


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("cell", "bins", "block"), [(8, 9, 2), (3, 4, 1)])
def test_hog(cell, bins, block):
    sources = (
        src + np.float32(1e-3) * np.random.default_rng(0).random(src.shape, "f4")
        for src in images("float32", least=cell * block)
    )
    for src, found in results("hog_cells", sources, {"cell": cell, "bins": bins}):
        features = run_kernel("hog_features", {"src": found["dst"]}, {"block": block})["dst"]
        expected = feature.hog(src, bins, (cell, cell), (block, block), feature_vector=False)
        assert_allclose(features, expected.reshape(features.shape), atol=1e-4)


@pytest.mark.parametrize(("bins", "dtype"), [(4, "uint8"), (9, "uint16")])
def test_cells_of_integers_whose_gradients_lie_on_the_bins_borders(bins, dtype):
    for src, found in results("hog_cells", images(dtype, least=2), {"cell": 2, "bins": bins}):
        rows, columns = (side // 2 for side in src.shape)
        wide = np.pad(src.astype(float), 1, "reflect")
        dx, dy = wide[1:-1, 2:] - wide[1:-1, :-2], wide[2:, 1:-1] - wide[:-2, 1:-1]
        direction = np.floor(np.arctan2(dy, dx) / np.pi * bins) % bins
        votes = (direction[..., None] == range(bins)) * np.hypot(dx, dy)[..., None]
        expected = votes[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, bins).mean((1, 3))
        assert_allclose(found["dst"], expected, 1e-6)


def test_a_flat_image_has_features_of_zero():
    cells = run_kernel("hog_cells", {"src": np.full((16, 16), 255, np.uint8)})["dst"]
    assert run_kernel("hog_features", {"src": cells})["dst"].tolist() == [[[0] * 36]]
