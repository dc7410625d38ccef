"""What is stored, beyond what must be."""

from pixloom.runtime.compiler.plan.vectors import VectorOp
from tests.runtime.compiler.passes.plans import checked_plan, operations
from tests.support import noise


def test_channels_are_taken_apart_after_a_filter_and_not_for_each_of_its_taps(tmp_path):
    steps = [("gaussian_blur", {"size": 11}), ("rgb_to_hsv", {})]
    plan = checked_plan(tmp_path, noise((12, 150, 3)), *steps)
    assert len(operations(plan, VectorOp.LOAD_CHANNEL)) == 3
