"""Random chains of layers give the reference's bits, in whichever layout they are stored."""

import os
import random

import pytest

import pixloom as px
from pixloom.runtime.compiler.passes.tensors import calls, layouts
from tests.random_tensors import random_chain
from tests.support import assert_same

SEEDS = range(int(os.environ.get("PIXLOOM_FUZZ", "12")))


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chain_of_layers(seed, tmp_path, monkeypatch):
    if seed % 3 == 2:
        pick = random.Random(seed)

        def any_cost(*arguments):
            found = layouts.choices(*arguments)
            return [choice._replace(cost=pick.random() * choice.cost) for choice in found]

        monkeypatch.setattr(calls, "choices", any_cost)
    document, workspace, inputs = random_chain(tmp_path, seed)
    expected = px.Graph(document, workspace, backend="reference").run(inputs)
    assert_same(px.Graph(document, workspace, threads=1 + seed % 2).run(inputs), expected)
