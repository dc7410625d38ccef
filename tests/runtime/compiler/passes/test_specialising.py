"""Loops that were split for a choice that holds along the row."""

import numpy as np
import pytest

from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations
from tests.support import noise, run_kernel, write_kernels


def test_an_absolute_value_whose_operand_turns_out_unsigned(tmp_path):
    source = """
        @px.kernel
        def k(src: px.Image[px.u8]) -> px.Image[px.s32]:
            _, y = px.coords(src)
            return abs(px.select(y % 2 == 0, (y - src) * 2 + src * 3 - 900, src))
    """
    write_kernels(tmp_path, source)
    src, y = noise((6, 70)), np.arange(6)[:, None]
    expected = abs(np.where(y % 2 == 0, 2 * y + src - 900, src))
    found = run_kernel("workspace:k", {"src": src}, folder=tmp_path)["dst"]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_mean_of_four_stays_in_its_own_lanes(tmp_path, dtype):
    source = """
        @px.kernel
        def k(src: px.Image[Pixel]) -> px.Image[Pixel]:
            return (src + src.at(1, 0) + src.at(0, 1) + src.at(1, 1) + 2) >> 2
    """
    write_kernels(tmp_path, source.replace("Pixel", f"px.u{dtype[4:]}"))
    top = np.iinfo(dtype).max
    levels = np.array([0, 1, 2, 3, top - 3, top - 2, top - 1, top], dtype)
    plan = checked_plan(tmp_path, levels[noise((90, 300)) % 8], ("workspace:k", {}))
    assert len(operations(plan, VectorOp.AVERAGE)) == 3
