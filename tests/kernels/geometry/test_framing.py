"""Crops, borders, flips and quarter turns against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import pixloom as px
from tests.kernels.compare import (
    BORDERS,
    assert_close,
    check,
    images,
    picture,
    result,
    smooth,
)
from tests.support import load_kernel, write


def test_whole_pixels():
    sources = images("uint8", 3)
    check("crop", {"x": 5, "y": 9, "width": 100}, lambda s: s[9:, 5:105], sources[:2])
    for direction, code in (("horizontal", 1), ("vertical", 0), ("both", -1)):
        check("flip", {"direction": direction}, lambda s, c=code: cv2.flip(s, c), sources)
    for angle in (90, 180, 270):
        check("rotate", {"angle": angle}, lambda s, a=angle: np.rot90(s, -a // 90), sources)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("right", [70, 300])
def test_pad(border, right):
    params = {
        "left": 3,
        "right": right,
        "top": 0,
        "bottom": 5,
        "border": border,
        "colour": [1, 2, 3],
    }

    def framed(src):
        return cv2.copyMakeBorder(src, 0, 5, 3, right, BORDERS[border], value=(1, 2, 3))

    check("pad", params, framed, images("uint8", 3))


def following_graph(folder, wires, image=None, backend="native", **params):
    """A crop whose `wires` come from the blobs of a mask."""
    nodes = {
        "find": {"kernel": "connected_components", "in": {"src": "mask"}},
        "pose": {"kernel": "moments", "in": {"src": "mask"}},
        "cut": {"kernel": "crop", "params": params, "in": {"src": "image", **wires}},
    }
    tree = {
        "inputs": {"image": image or {}, "mask": {"dtype": "u8", "channels": 1}},
        "outputs": {"out": {"from": "cut.dst"}},
    }
    return px.load(write(folder, "g.graph.json", nodes=nodes, **tree), backend=backend)


def following(folder, wires, **options):
    graph = following_graph(folder, wires, **options)
    return lambda image, mask: graph.run({"image": image, "mask": mask})["out"]


def test_crop_fits_a_box_that_is_known_before_the_run():
    src = picture()
    padded = np.pad(src, ((50, 50), (50, 50), (0, 0)))
    with load_kernel("crop", {"src": src}, {"box": [0, 0, 1, 1]}) as graph:
        for box in ((5, 9, 70, 33), (-7, -3, 20, 10), (190, 140, 30, 30), (4.4, 4.6, 9.6, 3.2)):
            graph.set("crop.box", box)
            left, top, width, height = map(round, box)
            expected = padded[top + 50 :, left + 50 :][:height, :width]
            assert_close(graph.run({"src": src})["dst"], expected)
        graph.set("crop.box", (-9, -9, 1e9, 1e9))
        assert_close(graph.run({"src": src})["dst"], src)
        for box in ((5, 5, 0, 0), (5, 5, 0, 8), (1e30, -1e30, 4, 4)):
            graph.set("crop.box", box)
            assert not graph.run({"src": src})["dst"].any()


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_crop_follows_a_found_box(tmp_path, backend):
    src, mask = picture(), np.zeros((150, 202), np.uint8)
    stated = following(tmp_path, {"box": "find.blobs"}, backend=backend, width=40, height=20)
    unstated = following(tmp_path, {"box": "find.blobs"}, backend=backend)
    assert_close(stated(src, mask), np.zeros((20, 40, 3), np.uint8))
    assert_close(unstated(src, mask), np.zeros_like(src))
    mask[50:60, 100:130] = 255
    assert_close(stated(src, mask), src[45:65, 95:135])
    assert_close(unstated(src, mask), np.pad(src[50:60, 100:130], ((0, 140), (0, 172), (0, 0))))


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_crop_follows_a_pose(tmp_path, dtype):
    src = smooth((150, 202)).astype(dtype)
    mask = np.zeros(src.shape, np.uint8)
    boxed = following(tmp_path, {"pose": "pose.dst"}, box=[-30, 5, 90, 60])
    centred = following(tmp_path, {"pose": "pose.dst"}, width=41, height=30)
    assert_close(boxed(src, mask), np.zeros((60, 90), dtype))
    cv2.ellipse(mask, ((120, 80), (90, 30), 25), 255, -1)
    (pose,) = result("moments", mask)
    cos, sin = np.cos(np.radians(pose["angle"])), np.sin(np.radians(pose["angle"]))
    for crop, x, y, size in ((boxed, -30, 5, (90, 60)), (centred, -20, -14.5, (41, 30))):
        column, row = np.meshgrid(np.arange(size[0]) + x, np.arange(size[1]) + y)
        places = pose["y"] + column * sin + row * cos, pose["x"] + column * cos - row * sin
        expected = map_coordinates(src, places, order=dtype == "uint8", mode="grid-constant")
        assert (abs(crop(src, mask).astype(float) - expected) > 1).mean() < 0.001


@pytest.mark.parametrize(
    ("entry", "held"),
    [
        ({"dtype": "u8", "channels": 4, "alpha": True}, (3, 255, False)),
        ({"dtype": "u16", "channels": 1, "white": 4095}, (None, 4095, False)),
        ({"dtype": "s32", "channels": 1, "labels": True}, (None, 2**31 - 1, True)),
    ],
)
@pytest.mark.parametrize("wires", [{"box": "find.blobs"}, {"pose": "pose.dst"}])
def test_a_following_crop_keeps_what_the_image_holds(tmp_path, entry, held, wires):
    cut = following_graph(tmp_path, wires, entry).tensor("out")
    assert (cut.alpha, cut.white, cut.labels) == held
