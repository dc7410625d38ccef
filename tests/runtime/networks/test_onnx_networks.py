"""Whole ONNX networks, in floats and quantised, against ONNX Runtime."""

import logging
import random

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.media.networks import library, open_network
from pixloom.runtime.networks.importing import import_alone
from tests import networks
from tests.runtime.networks import nets
from tests.runtime.networks.nets import Net

OPEN, FIXED = ("n", 3, "h", "w"), (1, 3, 16, 24)


def image(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("f4")


def assert_like_onnx_runtime(path, shapes, backend="reference"):
    """With the sizes open that the file leaves open."""
    (port,) = (network := open_network(path)).inputs
    dims = tuple(size if isinstance(size, int) else None for size in port.dims)
    assert import_alone(network, {"x": dims})[1].obstacle is None
    loaded = px.load(path, backend=backend)
    for x in map(image, shapes):
        (found,) = loaded.run({"x": x}).values()
        networks.assert_close(found, networks.onnx_runtime(path, {"x": x}))
    return found


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize(
    "build", [nets.mobile, nets.yolo, nets.unet, nets.shuffle, nets.signal, nets.segnet]
)
def test_usual_architectures(tmp_path, build):
    path = (net := Net()).save(tmp_path, build(net), OPEN)
    found = assert_like_onnx_runtime(path, [(2, 3, 20, 12), FIXED])
    in_c = assert_like_onnx_runtime(path, [FIXED], "native")
    np.testing.assert_array_equal(in_c, found)


@pytest.mark.parametrize(
    "build",
    [
        nets.detector,
        nets.back_to_the_input_size,
        nets.padded_to_a_multiple,
        nets.scaled_by_arithmetic,
    ],
)
def test_arithmetic_on_open_sizes(tmp_path, build):
    path = (net := Net()).save(tmp_path, build(net))
    assert_like_onnx_runtime(path, [(2, 1, 37, 50), (1, 1, 64, 21)])


def test_random_stacks_of_layers(tmp_path):
    for seed in range(40):
        net, x, choose = Net(), "x", random.Random(seed).choice
        for _ in range(3):
            x = nets.random_layer(net, x, choose)
        shape = (1, 1, choose(range(150, 190)), choose(range(90, 130)))
        path = net.save(tmp_path, x, choose([shape, ("n", 1, "h", "w")]))
        assert_like_onnx_runtime(path, [shape])


def quantised(path, form, activations, per_channel):
    """By ONNX Runtime's own quantiser."""
    tools = library("onnxruntime.quantization")

    class Samples(tools.CalibrationDataReader):
        def __init__(self):
            self.left = [{"x": image(FIXED, seed)} for seed in range(4)]

        def get_next(self):
            return self.left.pop() if self.left else None

    logging.disable(logging.WARNING)
    try:
        tools.quantize_static(
            path, result := path.with_name("quantised.onnx"), Samples(), tools.QuantFormat[form],
            per_channel=per_channel, activation_type=tools.QuantType[activations],
        )  # fmt: skip
    finally:
        logging.disable(logging.NOTSET)
    return result


def plain_run(path, inputs):
    """Each node as the standard defines it. Fused kernels may saturate sums on some CPUs."""
    runtime = library("onnxruntime")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")
    return runtime.InferenceSession(path, options).run(None, inputs)[0]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("build", [nets.mobile, nets.yolo, nets.unet, nets.shuffle])
@pytest.mark.parametrize(
    ("form", "activations", "per_channel"), [("QDQ", "QInt8", True), ("QOperator", "QUInt8", False)]
)
def test_quantised_networks(tmp_path, build, form, activations, per_channel):
    path = (net := Net()).save(tmp_path, build(net), FIXED)
    path = quantised(path, form, activations, per_channel)
    networks.assert_compiled(path, inputs := {"x": image(FIXED)})
    (found,) = px.load(path, backend="reference").run(inputs).values()
    expected = plain_run(path, inputs)
    steps = abs(found - expected) / (np.ptp(expected) / 255)
    # A mean of four bytes often lies just between two, where ONNX Runtime's floats go either way.
    assert steps.max() < (8 if build is nets.unet else 1.01)
    assert (steps > 0.1).mean() < 0.15


def test_a_few_long_means(tmp_path):
    path = (net := Net()).save(tmp_path, net("GlobalAveragePool", "x"), OPEN)
    assert_like_onnx_runtime(path, [(1, 3, 150, 170)])
