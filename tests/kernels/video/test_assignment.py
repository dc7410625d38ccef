"""The assignment against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.support import load_kernel, write_kernels

PAIR = """
from pixloom.kernels.video._assignment import Offer, _assign

@px.loop
def pair(gains: px.Image[px.f64]) -> px.Tensor[px.s32]:
    offers, firsts, columns = px.list(Offer), px.list(px.s32), px.list(px.s32)
    columns.extend(range(gains.width))
    for row in range(gains.height):
        firsts.append(len(offers))
        for column in columns:
            if gains[row, column] > 0:
                offers.append((column, gains[row, column]))
    firsts.append(len(offers))
    taken = px.zeros(gains.height, px.s32)
    _assign(offers, firsts, columns, taken)
    return taken
"""


def test_the_total_gain_is_the_greatest(tmp_path):
    write_kernels(tmp_path, PAIR)
    graph = load_kernel("workspace:pair", {"gains": np.zeros((2, 2))}, folder=tmp_path)
    random = np.random.default_rng(0)
    for trial in range(300):
        gains = random.uniform(-4, 4, random.integers(1, 12, 2)).clip(0).round(trial % 3)
        taken = graph.run({"gains": gains})["dst"]
        (rows,) = np.nonzero(taken >= 0)
        assert len(set(taken[rows])) == len(rows)
        best = gains[linear_sum_assignment(gains, maximize=True)].sum()
        assert gains[rows, taken[rows]].sum() == pytest.approx(best)
