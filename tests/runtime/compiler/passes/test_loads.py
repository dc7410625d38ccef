"""Neighbours and moved pixels are loaded in the cheapest way, with the reference's bits."""

import pytest

from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations
from tests.support import noise


@pytest.mark.parametrize(
    ("dtype", "opcode"), [("uint8", VectorOp.DOT_BYTES), ("float32", VectorOp.LOAD_NEAR)]
)
def test_a_blur(tmp_path, dtype, opcode):
    plan = checked_plan(tmp_path, noise((9, 150), dtype), ("gaussian_blur", {"size": 5}))
    assert operations(plan, opcode)


@pytest.mark.parametrize("step", [("flip", {}), ("crop", {"x": 3, "width": 140})])
def test_moved_pixels_stay_whole(tmp_path, step):
    plan = checked_plan(tmp_path, noise((5, 150, 3)), step, ("invert", {}))
    assert not operations(plan, VectorOp.LOAD_CHANNEL)
