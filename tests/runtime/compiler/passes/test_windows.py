"""Gathers whose columns all rows share, which are picked from pages or pieces of the row."""

import pytest

from tests.support import assert_same, load_kernel, noise


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("dtype", "method"),
    [
        ("uint8", "nearest"),
        ("uint8", "linear"),
        ("uint16", "nearest"),
        ("int16", "linear"),
        ("float32", "linear"),
    ],
)
def test_columns_near_together_and_far_apart(dtype, method):
    given, params = {"src": noise((2, 9), dtype)}, {"width": 150, "height": 3, "method": method}
    graphs = [load_kernel("resize", given, params, backend=b) for b in ("native", "reference")]
    for width in (9, 20, 40, 127, 128, 290, 301, 590, 1000, 2300, 9000):
        given = {"src": noise((2, width), dtype, width)}
        assert_same(*(graph.run(given) for graph in graphs))
