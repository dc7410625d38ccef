"""Loops over one row become one, whatever order they were scheduled in."""

from tests.runtime.compiler.passes.plans import checked_plan, stages_of
from tests.support import noise


def test_a_column_is_sorted_in_one_loop(tmp_path):
    plan = checked_plan(tmp_path, noise((9, 150)), ("median_blur", {"size": 5}))
    assert [len(stage.targets) for stage in stages_of(plan)] == [5, 1]


def test_a_loop_waits_for_one_that_shares_its_loads(tmp_path):
    plan = checked_plan(tmp_path, noise((9, 150)), ("harris", {}))
    assert max(len(stage.targets) for stage in stages_of(plan)) == 3
