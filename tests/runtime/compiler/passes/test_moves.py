"""Stages that only rearrange channels or pixels."""

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.plan.stages import Move
from tests.emitted import subject_of
from tests.support import noise, write

NODES = {
    "swap": ("reorder_channels", {"order": [2, 0, 1]}, lambda a: a[:, :, [2, 0, 1]]),
    "flip": ("flip", {"direction": "both"}, lambda a: a[::-1, ::-1]),
    "crop": ("crop", {"x": 1, "y": 1}, lambda a: a[1:, 1:]),
    "twice": ("upsample", {}, lambda a: a.repeat(2, 0).repeat(2, 1)),
}


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("dtype", "channels"), [("u8", 3), ("u8", 5), ("u16", 4), ("f32", 3)])
def test_rows_of_every_length(tmp_path, dtype, channels):
    for name, (kernel, params, moved) in NODES.items():
        path = write(
            tmp_path, f"{name}.graph.json", inputs={"a": {"dtype": dtype, "channels": channels}},
            nodes={name: {"kernel": kernel, "params": params, "in": {"src": "a"}}},
            outputs={"b": {"from": f"{name}.dst"}},
        )  # fmt: skip
        (group,) = subject_of(path).libraries()[0].plan.phases
        assert name in ("crop", "twice") or isinstance(group.stages[0].primitive, Move)
        graph = px.load(path)
        for width in [*range(2, 24), 131]:
            image = noise((3, width, channels)).astype(getattr(px, dtype).numpy) * 3
            expected = moved(image)
            canvas = np.full(
                (len(expected), expected.shape[1] + 8, expected.shape[2]), 7, image.dtype
            )
            graph.run({"a": image}, out={"b": canvas[:, :-8]})
            np.testing.assert_array_equal(canvas[:, :-8], expected)
            assert (canvas[:, -8:] == 7).all()
