"""Padding, filtering and cropping give the reference's pixels, with few copies."""

import random

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.plan.rows import RowLoad
from tests.emitted import subject_of
from tests.support import noise, write, write_kernels

BORDERS = ["", "", ", mirror=True", ", outside=300"]


def chain(draw):
    """It pads by 3 or more, and crops by at most 3, so that a single pixel is enough."""

    def numbers(count, low, high):
        return ", ".join(str(draw.randint(low, high)) for _ in range(count))

    def tap():
        return f"s.at({numbers(2, -2, 2)}{draw.choice(BORDERS)})"

    lines = [f"s = (src ^ {draw.randint(0, 1)}).padded({numbers(4, 3, 5)}{draw.choice(BORDERS)})"]
    for _ in range(draw.randint(1, 2)):
        lines.append(f"s = {tap()} + {tap()} * 2 + {draw.choice(['s', tap()])}")
    return [*lines, f"return s.padded({numbers(4, -3, draw.choice([-2, -2, 1]))}).astype(px.s32)"]


def graph_of(folder, nodes):
    nodes = {name: node | {"in": {"src": "image"}} for name, node in nodes.items()}
    outputs = {name: {"from": f"{name}.dst"} for name in nodes}
    inputs = {"image": {"dtype": "u8", "channels": 1}}
    return write(folder, "g.graph.json", inputs=inputs, nodes=nodes, outputs=outputs)


def test_random_chains(tmp_path, seed=0):
    draw, names = random.Random(seed), [f"k{n}" for n in range(10)]
    head = "@px.kernel\ndef {}(src: px.Image[px.u8]) -> px.Image[px.s32]:"
    write_kernels(tmp_path, "\n".join("\n    ".join([head.format(n), *chain(draw)]) for n in names))
    path = graph_of(tmp_path, {name: {"kernel": f"workspace:{name}"} for name in names})
    reference, native = px.load(path, backend="reference"), px.load(path, threads=5)
    for size in [(1, 1), (2, 3), (4, 70), (6, 3000), (23, 900)]:
        expected, found = (graph.run({"image": noise(size)}) for graph in (reference, native))
        for name in names:
            np.testing.assert_array_equal(found[name], expected[name], f"{name} at {size}")


@pytest.mark.parametrize(
    ("kernel", "params", "copies"),
    [("box_blur", {"size": 15}, 0), ("gaussian_blur", {"border": "mirror"}, 1)],
)
def test_only_an_input_with_side_borders_is_copied(tmp_path, kernel, params, copies):
    path = graph_of(tmp_path, {"blur": {"kernel": kernel, "params": params}})
    (group,) = subject_of(path).libraries()[0].plan.phases
    values = [value for stage in group.stages for value in stage.loops[0].values]
    assert sum(isinstance(value, RowLoad) for value in values) == copies
