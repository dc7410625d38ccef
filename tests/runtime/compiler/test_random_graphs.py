"""Random kernels in random graphs give the same bits on both back ends."""

import os
import random
from unittest import mock

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pixloom as px
from pixloom.runtime.compiler.target import PORTABLE
from pixloom.runtime.ir.dtypes import BY_NAME
from tests.random_graphs import CHANNELS, TYPES, extreme_pixels, random_graph
from tests.support import assert_same

SIZES = [(1, 1), (1, 131), (67, 1), (2, 3), (23, 37), (9, 64), (150, 201), (5, 613)]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("part", range(3))
@settings(max_examples=int(os.environ.get("PIXLOOM_FUZZ", "10")))
@given(seed=st.integers(0, 2**32))
def test_native_equals_reference(tmp_path_factory, part, seed):
    seed = 3 * seed + part
    draw = random.Random(seed)
    path = random_graph(draw, tmp_path_factory.mktemp("random"))
    dtypes = [BY_NAME[draw.choice(TYPES)].numpy for _ in "pq"]
    channels = draw.choice(CHANNELS)
    reference = px.load(path, backend="reference")
    natives = [px.load(path, threads=threads) for threads in (1, draw.randint(2, 4))]
    for size in SIZES:
        inputs = {
            n: extreme_pixels(size + channels, d, seed + ord(n))
            for n, d in zip("pq", dtypes, strict=True)
        }
        try:
            expected = reference.run(inputs)
        except px.DocumentError as error:
            assume("past 64 bits" not in str(error))
            raise
        for native in natives:
            # With a tiny cache, the larger sizes take the path of images that outgrow it.
            with mock.patch.dict(vars(PORTABLE), cache_bytes=2000, shared_cache_bytes=9000):
                assert_same(native.run(inputs), expected)
