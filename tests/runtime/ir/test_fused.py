"""A sum of f32 products rounds once at each step. `test_levels` has the CPUs without FMA."""

from fractions import Fraction

import numpy as np
import pytest

from tests.random_tensors import KERNELS, near_ties
from tests.support import assert_same, run_kernel, write_kernels


def nearest(exact):
    """The f32 nearest to a fraction, with ties to even."""
    guess = np.float32(float(exact))
    around = [np.nextafter(guess, np.float32(end)) for end in (-np.inf, np.inf)]
    return min([guess, *around], key=lambda f: (abs(Fraction(float(f)) - exact), f.view("i4") & 1))


@pytest.mark.parametrize("backend", ["reference", "native"])
def test_products_are_added_with_one_rounding(backend, tmp_path):
    write_kernels(tmp_path, KERNELS)
    a, b, c = near_ties(403)
    exact = np.vectorize(lambda *f: nearest(Fraction(f[0]) * Fraction(f[1]) + Fraction(f[2])))
    expected = exact(*(each.astype(object) for each in (a, b, c))).astype(np.float32)
    assert ((a.astype(float) * b + c).astype(np.float32) != expected).sum() > 100
    found = run_kernel(
        "workspace:fused", {"a": a, "b": b, "c": c}, folder=tmp_path, backend=backend
    )
    assert_same(found, {"dst": expected})
