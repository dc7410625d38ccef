"""A network's file that is damaged or vast is refused with its cause, and never crashes."""

import contextlib
import os
import random

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.limits import MAX_NETWORK_BYTES, MAX_WEIGHT_BYTES
from pixloom.runtime.media.networks import open_network
from pixloom.runtime.model.network_listing import list_network, obstacle_of
from tests import networks
from tests.kernels.compare import chain
from tests.runtime.networks.nets import Net, scaled_by_arithmetic
from tests.runtime.networks.test_tflite_custom import detector
from tests.tflite import Tflite

FILES = {
    "onnx": lambda folder: (net := Net()).save(folder, net.conv(scaled_by_arithmetic(net), 2)),
    "tflite": lambda folder: detector(folder / "net.tflite", "uint8")[0],
}


@pytest.mark.long
@pytest.mark.parametrize("kind", FILES)
def test_changed_bytes_raise_nothing_but_our_own_errors(tmp_path, kind):
    content, choose, refused = FILES[kind](tmp_path).read_bytes(), random.Random(0), 0
    for count in range(150):
        changed = bytearray(content)
        changed[choose.randrange(len(content))] = choose.choice([0, 1, 127, 255])
        (path := tmp_path / f"{count}.{kind}").write_bytes(changed)
        refused += 1
        with contextlib.suppress(px.MediaError):
            obstacle_of(network := open_network(path))
            list_network(network, {})
            refused -= 1
    assert 15 < refused < 135


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_short_or_vast_or_a_pipe(tmp_path, kind):
    path = FILES[kind](tmp_path)
    for size, message in (
        (path.stat().st_size // 2, "can't be read as"),
        (MAX_NETWORK_BYTES + 1, "past the 2 GB"),
    ):
        os.truncate(path, size)
        with pytest.raises(px.MediaError, match=message):
            px.load(path)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(px.MediaError, match="no ordinary file"):
        px.load(path)


def test_vast_external_data_is_not_read(tmp_path):
    options = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    path = networks.classifier(tmp_path / "net.onnx", **options)
    os.truncate(tmp_path / "net.data", MAX_WEIGHT_BYTES)
    with pytest.raises(px.MediaError, match=r"net\.data can't be read: .* 8 GB in all"):
        px.load(path)


def test_layers_that_make_no_sense_are_a_fault_of_the_node(tmp_path):
    shape, image = [1, 4], {"dtype": "f32", "shape": [1, 4]}
    nodes = [("Add", ["x", "missing"], "y", {})]
    networks.save_onnx(tmp_path / "net.onnx", nodes, {"x": shape}, {"y": shape})
    net = Tflite()
    inputs = [net.input(shape, name="x"), np.ones((2, 4), "f4"), np.ones(3, "f4")]
    y = net.operator("CONV_2D", inputs, net.tensor((1, 2), name="y"), "Conv2D")
    net.save(tmp_path / "net.tflite", y)
    for name, message in (("onnx", "ONNX Runtime refuses"), ("tflite", "LiteRT refuses")):
        with pytest.raises(px.DocumentError, match=message):
            chain(tmp_path, ("infer", {"model": f"net.{name}"}, "x", "y"), image=image)
