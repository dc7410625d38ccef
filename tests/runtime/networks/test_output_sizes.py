"""The sizes that are worked out for a network's outputs, against those that its runtime gives."""

import random

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.language.value import Value, lift
from pixloom.runtime.media.networks import open_network
from pixloom.runtime.networks import output_sizes
from pixloom.runtime.networks.importing import import_alone
from pixloom.runtime.networks.tensors import traced
from tests import networks
from tests.runtime.networks.nets import (
    Net,
    back_to_the_input_size,
    best_few,
    detector,
    padded_to_a_multiple,
    random_layer,
    scaled_by_arithmetic,
)

SIZES = [(64, 64), (375, 500), (97, 131), (224, 225), (50, 1001), (254, 63), (130, 258), (71, 70)]


def assert_sizes_are_right(path, sizes=SIZES, batch=1, measured=False):
    """If they are `measured`, no layer helps, as behind an operator that has no rule."""
    network = open_network(path)
    arrays, imported = import_alone(network, {"x": (None, 1, None, None)})
    inputs = {"x": traced(Value.of(arrays["x"])).shape}
    derived = {} if measured else imported.shapes
    (found,) = output_sizes.output_sizes(network, inputs, derived).values()
    session, compared = network.session(1), 0
    for height, width in sizes:
        try:
            (result,) = session.run({"x": np.zeros((batch, 1, height, width), "f4")}).values()
        except px.MediaError:
            continue
        scalars = Scalars({"x/dim0": batch, "x/dim2": height, "x/dim3": width})
        if result.size:
            assert scalars.all(lift(size).expr for size in found) == result.shape, (height, width)
            compared += 1
    return compared


@pytest.fixture
def no_trials(monkeypatch):
    monkeypatch.setattr(output_sizes._Trials, "sizes", None)


def test_random_stacks_of_layers(tmp_path, no_trials):
    compared = 0
    for seed in range(60):
        net, x, choose = Net(), "x", random.Random(seed).choice
        for _ in range(choose([1, 2, 3, 4])):
            x = random_layer(net, x, choose)
        compared += assert_sizes_are_right(net.save(tmp_path, x))
    assert compared > 400


@pytest.mark.parametrize(
    "build",
    [detector, back_to_the_input_size, padded_to_a_multiple, scaled_by_arithmetic, best_few],
)
def test_networks_that_compute_with_shapes(tmp_path, build, no_trials):
    net = Net()
    assert assert_sizes_are_right(net.save(tmp_path, build(net)), batch=2) == len(SIZES)


MEASURED = {
    "convolution and pool": lambda net: net(
        "MaxPool", net.conv("x", 3, 2, pads=[1] * 4), kernel_shape=[2, 2], strides=[2, 2]
    ),
    "stride 24": lambda net: net.conv(net.conv("x", 7, 3), 5, 8),
    "down and up": lambda net: net.conv(net.conv("x", 3, 4), 5, 4, operator="ConvTranspose"),
    "one and a half": lambda net: net("Resize", "x", "", [1, 1, 1.5, 0.75]),
}


@pytest.mark.parametrize("name", MEASURED)
def test_measured_sizes(tmp_path, name):
    net = Net()
    path = net.save(tmp_path, MEASURED[name](net))
    assert assert_sizes_are_right(path, batch=3, measured=True) == len(SIZES)


def test_a_pool_that_is_larger_than_its_input(tmp_path, no_trials):
    net = Net()
    path = net.save(tmp_path, net("MaxPool", "x", kernel_shape=[4, 4], strides=[3, 3]))
    assert assert_sizes_are_right(path, [(2, 3), (3, 7)]) == 2


def test_a_real_face_detector(shared, no_trials):
    network = open_network(shared / "samples" / "networks" / "yunet_n_dynamic.onnx")
    found = import_alone(network, {"input": (1, 3, None, None)})[1].shapes
    scalars = Scalars({"input/dim2": 96, "input/dim3": 160})
    for name, result in network.session(1).run({"input": np.zeros((1, 3, 96, 160), "f4")}).items():
        assert scalars.all(lift(size).expr for size in found[name]) == result.shape


def test_measuring_a_network_that_takes_only_multiples(tmp_path):
    net = Net()
    path = net.save(tmp_path, net("SpaceToDepth", "x", blocksize=32))
    assert assert_sizes_are_right(path, [(32, 64), (96, 1024), (224, 160)], measured=True) == 3


def test_a_size_that_no_measured_formula_gives_is_refused(tmp_path):
    net = Net()
    with pytest.raises(px.MediaError, match="isn't known before the run"):
        assert_sizes_are_right(
            net.save(tmp_path, net("Slice", "x", [0], [300], [2])), measured=True
        )


def test_a_size_that_depends_on_the_data_is_refused(tmp_path):
    net = Net()
    with pytest.raises(px.MediaError, match="isn't known before the run"):
        assert_sizes_are_right(net.save(tmp_path, net("Cast", net("NonZero", "x"), to=1)))


def test_a_graph_takes_a_detector_at_any_size(tmp_path):
    net = Net()
    path = net.save(tmp_path, output := detector(net))
    built = px.Builder(tmp_path / "a.graph.json")
    planes = built.node("to_nchw", src=built.input("image", px.f32, channels=1))
    built.output("out", built.node("infer", model=path.name, x=planes)[output])
    graph = px.Graph(built.document)
    for size in SIZES:
        image = np.ones(size, np.float32)
        expected = networks.onnx_runtime(path, {"x": image[None, None]})
        np.testing.assert_array_equal(graph.run({"image": image})["out"], expected, strict=True)
