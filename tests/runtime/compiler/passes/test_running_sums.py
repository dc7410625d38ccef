"""Long sums down a column take a few operations a row, and give the reference's bits."""

import pytest

import pixloom as px
from tests.runtime.compiler.passes.plans import checked_plan, stages_of
from tests.support import assert_same, noise, write_kernels


@pytest.mark.parametrize(
    ("rows", "border", "running"),
    [
        ("range(-20, 21)", "", [41]),
        ("range(-9, -1)", ", mirror=True", [8]),
        ("[*range(2, 12), 3]", ", outside=300", [10]),
        ("range(-9, 9, 2)", "", []),
    ],
)
def test_bands_agree_with_the_reference(tmp_path, rows, border, running):
    source = f"""
        @px.kernel
        def k(src: px.Image[px.u8]) -> px.Image[px.s32]:
            return sum((src * 3 + 1).at(1, dy{border}) for dy in {rows}).at(0, 1)
    """
    write_kernels(tmp_path, source)
    plan = checked_plan(tmp_path, noise((5, 150)), ("workspace:k", {}))
    assert [stage.running for stage in stages_of(plan) if stage.running] == running
    path, inputs = tmp_path / "chain.graph.json", {"src": noise((301, 210))}
    expected = px.load(path, backend="reference").run(inputs)
    assert_same(px.load(path, threads=16).run(inputs), expected)


def test_floats_are_added_in_their_order(tmp_path):
    plan = checked_plan(tmp_path, noise((12, 70), "float32"), ("box_blur", {"size": 9}))
    assert not any(stage.running for stage in stages_of(plan))
