"""Fitting an image to a network's size, and boxes back to the image."""

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.compiler.planner import plan
from tests.kernels.compare import chain
from tests.support import noise, photo, run_both, write


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("method", ["linear", "area"])
@pytest.mark.parametrize(("shape", "scaled"), [((200, 333), (64, 38)), ((301, 120), (19, 48))])
def test_letterbox_is_a_resize_between_bars(shape, scaled, method):
    rgb = photo()[: shape[0], : shape[1]]
    boxed = run_both("letterbox", {"src": rgb}, {"width": 64, "height": 48, "method": method})
    expected, left, top = np.full((48, 64, 3), 114), (64 - scaled[0]) // 2, (48 - scaled[1]) // 2
    flag = cv2.INTER_LINEAR if method == "linear" else cv2.INTER_AREA
    small = cv2.resize(rgb, scaled, interpolation=flag)
    expected[top : top + scaled[1], left : left + scaled[0]] = small
    np.testing.assert_allclose(boxed["dst"], expected, atol=1)


def test_resize_crop_is_the_centre_of_a_resize():
    rgb = photo()[:200, :400]
    cut = run_both("resize_crop", {"src": rgb}, {"width": 56, "height": 56, "keep": 0.875})["dst"]
    np.testing.assert_allclose(cut, cv2.resize(rgb, (128, 64))[4:60, 36:92].astype(int), atol=1)


def test_preparing_a_networks_input_is_one_pass(tmp_path):
    steps = ("letterbox", {}), ("mean_scale", {}), ("to_nchw", {})
    model = chain(tmp_path, *steps, image={"dtype": "u8", "channels": 3}).model
    whole = [
        p for p in plan(model.job(model.flat.outputs)).phases if p.arrays[-1].grid.height.hi > 1
    ]
    assert len(whole) == 1


def test_boxes_return_to_the_photo(tmp_path):
    nodes = {
        "fit": {
            "kernel": "letterbox",
            "params": {"width": 64, "height": 64},
            "in": {"src": "image"},
        },
        "found": {"kernel": "decode_boxes", "params": {"coding": "corners"}, "in": {"src": "raw"}},
        "back": {
            "kernel": "unletterbox",
            "in": {"src": "found.dst", "image": "image", "boxed": "fit.dst"},
        },
    }
    tree = {"inputs": {"image": {}, "raw": {}}, "outputs": {"boxes": {"from": "back.dst"}}}
    graph = px.load(write(tmp_path, "a.graph.json", nodes=nodes, **tree))
    raw = np.array([[8, 20, 24, 60, 1, 0]], np.float32)
    boxes = graph.run({"image": noise((128, 256, 3)), "raw": raw})["boxes"]
    assert boxes[["left", "top", "width", "height"]].tolist() == [(32, 16, 64, 112)]


@pytest.mark.parametrize(
    ("kernel", "more"), [("letterbox", {}), ("resize", {}), ("resize_crop", {"keep": 0.8})]
)
def test_a_box_and_its_key_point_return_to_what_they_were_found_on(kernel, more):
    image = np.zeros((200, 320), np.uint8)
    image[60:140, 120:200] = 255
    built = px.Builder("back.graph.json")
    source = built.input("image", px.u8, channels=1)
    small = built.node(kernel, src=source, width=80, height=100, method="nearest", **more)
    blobs = built.node("connected_components", src=built.node("threshold", src=small, level=200))
    found = blobs["blobs"]
    for name, formula in (("point0_x", "left + width / 2"), ("point0_y", "top + height / 4")):
        found = built.node("add_column", src=found, name=name, formula=formula)
    back = built.node("unletterbox", src=found, image=source, boxed=small, made_by=kernel, **more)
    built.output("boxes", back)
    (row,) = px.Graph(built.document, backend="reference").run({"image": image})["boxes"]
    moved = row[["left", "top", "width", "height", "point0_x", "point0_y"]].tolist()
    np.testing.assert_allclose(moved, (120, 60, 80, 80, 160, 80), atol=1.6)
