"""A mask is repeated for each channel, so that the pixels need not be taken apart."""

import pytest

from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations
from tests.support import noise, write_kernels


@pytest.mark.parametrize(
    ("formula", "is_spread"),
    [
        ("px.select(src[0] > 99, src, src.at(1, 0))", True),
        ("src * (src[1] ^ 9) + src.at(0, 1) * (255 - (src[1] ^ 9)) >> 8", True),
        ("src * src[1] + src.at(0, 1) * src[2] >> 8", False),
    ],
)
def test_which_formulas(tmp_path, formula, is_spread):
    source = f"""
        @px.kernel
        def k(src: px.Image[px.u8]) -> px.Image[px.u8]:
            return {formula}
    """
    write_kernels(tmp_path, source)
    plan = checked_plan(tmp_path, noise((5, 150, 3)), ("workspace:k", {}))
    assert bool(operations(plan, VectorOp.STORE_THRICE)) == is_spread
    assert bool(operations(plan, VectorOp.STORE_CHANNELS)) != is_spread
