"""Stages that only one of a kernel's ways needs."""

import pixloom as px
from pixloom.runtime.compiler.plan.storage import Ring
from tests.runtime.compiler.passes.plans import checked_plan, stages_of
from tests.support import assert_same, noise


def test_only_the_way_that_a_run_takes_is_computed(tmp_path):
    src = noise((40, 150), "uint16")
    plan = checked_plan(tmp_path, src, ("resize", {"width": 50, "height": 20}))
    resting = [stage for stage in stages_of(plan) if not stage.needed.lo]
    assert len({stage.needed for stage in resting}) == 2
    assert all(isinstance(target, Ring) for stage in resting for target in stage.targets)
    path = tmp_path / "chain.graph.json"
    graphs = px.load(path), px.load(path, backend="reference")
    for width, height in ((300, 90), (300, 20), (70, 30)):
        for graph in graphs:
            graph.set("step0.width", width)
            graph.set("step0.height", height)
        assert_same(*(graph.run({"src": src}) for graph in graphs))
