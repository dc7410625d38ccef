"""The layers' own sigmoid and tanh, over all magnitudes."""

import numpy as np
import pytest
from scipy.special import expit

from tests.support import run_both, write_kernels


@pytest.mark.parametrize(("name", "exact"), [("sigmoid", expit), ("tanh", np.tanh)])
def test_an_activation_is_near_its_exact_value(tmp_path, name, exact):
    source = f"""
    from pixloom.runtime.networks.layers import elementwise

    @px.kernel
    def curve(src: px.Image[px.f32]) -> px.Image[px.f32]:
        return elementwise.{name}(src)
    """
    write_kernels(tmp_path, source)
    sizes = np.r_[0, np.geomspace(1e-30, 1e38, 500), np.linspace(0, 100, 3000), np.inf, np.nan]
    x = np.float32([sizes, -sizes])
    found = run_both("workspace:curve", {"src": x}, folder=tmp_path)["dst"]
    np.testing.assert_allclose(found, exact(x.astype(float)), rtol=1e-5, atol=1e-37)
    np.testing.assert_allclose(found, exact(x.astype(float)), rtol=0, atol=3e-7)
