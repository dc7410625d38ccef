"""Sums and extremes of rows in vectors, which must keep the reference's order for floats."""

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler import planner
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.scalars import Scalars
from tests.random_graphs import extreme_pixels
from tests.support import assert_same, write, write_kernels

SOURCE = """
    @px.kernel
    def folds(src: px.Image[Any]) -> px.Tensor[px.f64]:
        kept = px.select(abs(src) < 1e30, src, 0)
        sums = [px.sum(term, "x") for term in (kept, kept * 0.3, src > 5, kept.astype(px.s16) ** 2)]
        rows = [*sums, px.amin(src, "x"), px.amax(src, "x")]
        index = px.arange(len(rows) * src.height)
        found = px.cast(0, px.f64)
        for n, row in enumerate(rows):
            found = px.select(index % len(rows) == n, row.astype(px.f64)[index // len(rows)], found)
        return found
"""


def write_graph(folder, dtype, channels):
    write_kernels(folder, SOURCE)
    return write(
        folder,
        "folds.graph.json",
        inputs={"src": {"dtype": dtype, "channels": channels}},
        nodes={"folds": {"kernel": "workspace:folds", "in": {"src": "src"}}},
        outputs={"dst": {"from": "folds.dst"}},
    )


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u8", 1), ("s8", 3), ("s32", 1), ("f32", 1), ("f32", 3), ("f64", 1)]
)
def test_rows_of_every_length_give_the_references_bits(tmp_path, dtype, channels):
    path, kind = write_graph(tmp_path, dtype, channels), getattr(px, dtype)
    native, reference = px.load(path), px.load(path, backend="reference")
    for width in (1, 31, 32, 33, 75, 4096, 8301):
        shape = (4, width, channels)[: 2 + (channels > 1)]
        src = extreme_pixels(shape, kind.numpy, width)
        if kind.is_float:  # of like sizes, so that another order would round differently
            src[:2] = np.random.default_rng(width).lognormal(0, 9, src[:2].shape)
        else:
            src[0], src[1] = kind.lo, kind.hi
        assert_same(native.run({"src": src}), reference.run({"src": src}))


def test_threads_share_a_large_fold_though_it_stores_little(tmp_path):
    model = px.load(write_graph(tmp_path, "u8", 1), backend="reference").model
    bands = planner.plan(model.job(model.flat.outputs)).phases[0].bands
    for side, is_shared in ((20, False), (1000, True)):
        sizes = {"src/height": side, "src/width": side, ar.BANDS.name: 2}
        assert (Scalars(sizes)(bands) > 1) == is_shared
