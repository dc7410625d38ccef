"""Costly functions of one byte become tables, with the same bits."""

import pytest

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations
from tests.support import noise, write_kernels


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("formula", "is_tabulated"),
    [
        ("46 * px.log(1 + src * gain)", True),
        ("px.exp(px.max(src.at(1, 0), 9) * 0.02) + src", True),
        ("src * gain + 3", True),
        ("px.sqrt(src * px.stack([gain, 2.0, 0.3])) * 9", True),
        ("src * 2 + 3", False),
        ("(src * gain + src.at(1, 0)).astype(px.u8) * gain + 3", False),
        ("px.log(src + src.at(1, 0)) * 40", False),
    ],
)
def test_which_formulas(tmp_path, formula, is_tabulated):
    source = f"""
        @px.kernel
        def k(src: px.Image[px.u8], gain: float = 0.7) -> px.Image[px.u8]:
            return {formula}
    """
    write_kernels(tmp_path, source)
    plan = checked_plan(tmp_path, noise((5, 150, 3)), ("workspace:k", {}))
    assert bool(operations(plan, VectorOp.LOOK_UP)) == is_tabulated


def test_two_curves_become_one(tmp_path):
    steps = [("gamma", {"gamma": 2}), ("gain", {"gain": 1.3}), ("gamma", {"gamma": 0.7})]
    plan = checked_plan(tmp_path, noise((5, 150)), *steps)
    assert len(operations(Plan(plan.phases[-1:]), VectorOp.LOOK_UP)) == 1
