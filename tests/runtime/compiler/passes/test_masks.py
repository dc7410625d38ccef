"""Morphology of masks runs on bits, and gives the same pixels."""

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.passes import masks
from tests.support import REPLICATE, noise, run_both, write, write_kernels


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("size", "shape"), [(5, "square"), (41, "square"), (9, "cross")])
def test_open_then_close(tmp_path, monkeypatch, size, shape):
    params = {"size": size, "shape": shape}
    nodes = {
        "mask": {"kernel": "threshold", "params": {"level": 0}, "in": {"src": "image"}},
        "open": {"kernel": "open", "params": params, "in": {"src": "mask.dst"}},
        "close": {"kernel": "close", "params": params, "in": {"src": "open.dst"}},
    }
    outputs = {name: {"from": f"{name}.dst"} for name in ("open", "close")}
    graph = px.load(
        write(tmp_path, "g.graph.json", inputs={"image": {}}, nodes=nodes, outputs=outputs)
    )
    shifts, neighbour = [], masks._neighbour
    monkeypatch.setattr(masks, "_neighbour", lambda *args: shifts.append(args) or neighbour(*args))
    form = cv2.MORPH_RECT if shape == "square" else cv2.MORPH_CROSS
    element = cv2.getStructuringElement(form, (size, size))
    for width in (1, 2, 31, 32, 33, 64, 95, 600, 1025):
        blocks = noise((9, width // (size // 2 + 1) + 2), seed=width)
        image = cv2.resize(blocks, (width, 150), interpolation=cv2.INTER_NEAREST)
        found = graph.run({"image": image})
        opened = cv2.morphologyEx((image > 0) * np.uint8(255), cv2.MORPH_OPEN, element, **REPLICATE)
        closed = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, element, **REPLICATE)
        np.testing.assert_array_equal(found["open"], opened)
        np.testing.assert_array_equal(found["close"], closed)
    assert shifts


def test_a_mask_that_is_also_needed_in_a_wider_type(tmp_path):
    source = """
        class Out(NamedTuple):
            mask: px.Image[px.s16]
            framed: px.Image[px.s32]

        @px.kernel
        def k(src: px.Image[px.u8]) -> Out:
            mask = px.mask(src > 0)
            thin = px.min([mask.at(dx, 0) for dx in range(-5, 6)])
            return Out(mask, thin.at(2, 1, outside=300) + mask.at(1, 0, outside=-7))
    """
    write_kernels(tmp_path, source)
    framed = run_both("workspace:k", {"src": noise((20, 131))}, folder=tmp_path)["framed"]
    assert framed[-1, -1] == 293
