"""Long sums that share their weights advance together, and keep their bits."""

from tests.runtime.compiler.passes.plans import checked_plan, stages_of
from tests.support import noise


def test_only_where_weights_would_wait(tmp_path):
    plan = checked_plan(tmp_path, noise((9, 70, 3)), ("bilateral", {"size": 7}))
    *others, last = (stage.loops[0].vectors.body for stage in stages_of(plan))
    assert set(last.stores) < set(last.order)
    assert not others[0].order
