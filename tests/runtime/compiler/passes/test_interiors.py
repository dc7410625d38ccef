"""A warp's forms for the inside and the outside of its source give the reference's bits."""

import pytest

from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations, stages_of
from tests.support import noise

SHIFT = [[1, 0.02, 280.3], [0.004, 1, 2.6]]


@pytest.mark.parametrize(
    ("dtype", "shape", "border", "shortcuts"),
    [("uint8", (12, 700, 3), "constant", 2), ("float32", (12, 700), "replicate", 1)],
)
def test_neighbours_share_a_load_inside(tmp_path, dtype, shape, border, shortcuts):
    params = {"matrix": SHIFT, "width": 1300, "border": border, "colour": [7]}
    plan = checked_plan(tmp_path, noise(shape, dtype), ("warp_affine", params))
    assert len(stages_of(plan)[-1].loops[0].shortcuts) == shortcuts
    assert operations(plan, VectorOp.GATHER_PAIRS)
