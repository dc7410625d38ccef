"""Builds the small ONNX and TFLite networks that tests run."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

import numpy as np

from pixloom.runtime.media.networks import library, open_network
from pixloom.runtime.networks.importing import import_alone
from tests.tflite import Tflite


def save_onnx(path, nodes, inputs, outputs, weights=None, dtype="float32", opset=17, **options):
    """`nodes` are (operation, inputs, outputs, attributes). The ports map names to shapes."""
    import onnx
    from onnx import helper, numpy_helper

    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        [helper.make_node(op, ins, np.ravel(out).tolist(), f"{op.lower()}{i}", **more)
         for i, (op, ins, out, more) in enumerate(nodes)],
        path.stem,
        *([helper.make_tensor_value_info(n, element, s) for n, s in ports.items()]
          for ports in (inputs, outputs)),
        [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()],
    )  # fmt: skip
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    onnx.save(model, path, **options)
    return path


def _weights(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype(np.float32)


def classifier(path, **options):
    """From (batch, 3, 32, 32) to the scores of 4 classes."""
    nodes = [
        ("Conv", ["input.1", "filters"], "/conv/out", {"strides": [2, 2]}),
        ("Relu", ["/conv/out"], "relu", {}),
        ("GlobalAveragePool", ["relu"], "pooled", {}),
        ("Flatten", ["pooled"], "features", {}),
        ("MatMul", ["features", "dense"], "logits", {}),
    ]
    weights = {"filters": _weights(6, 3, 3, 3), "dense": _weights(6, 4)}
    ports = {"input.1": ["batch", 3, 32, 32]}, {"logits": ["batch", 4]}
    return save_onnx(path, nodes, *ports, weights, **options)


def segmenter(path, window=3):
    """From (1, 3, height, width) to the scores of 5 classes at half the size."""
    nodes = [("Conv", ["x", "filters"], "scores", {"strides": [2, 2], "pads": [window % 2] * 4})]
    ports = {"x": [1, 3, "height", "width"]}, {"scores": [1, 5, "height", "width"]}
    return save_onnx(path, nodes, *ports, {"filters": _weights(5, 3, window, window)})


@functools.cache
def doubler():
    """A file that lasts as long as the process. It doubles a 4-D tensor."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    shape = ["n", "c", "h", "w"]
    nodes = [("Add", ["x", "x"], "y", {})]
    return save_onnx(Path(folder) / "doubler.onnx", nodes, {"x": shape}, {"y": shape})


def onnx_runtime(path, inputs):
    """The first output, from ONNX Runtime called directly."""
    return library("onnxruntime").InferenceSession(path).run(None, inputs)[0]


def tflite_squarer(path):
    """Squares a tensor of the shape (1, 4, 6, 3)."""
    net = Tflite()
    x, y = net.input((1, 4, 6, 3), name="serving:0"), net.tensor((1, 4, 6, 3), name="squares")
    return net.save(path, net.operator("SQUARE", [x], y))


def tflite_quantised(path):
    """From s8 (1, 4, 6, 3) through a ReLU, `hidden`, to its sigmoid."""
    net, shape = Tflite(), (1, 4, 6, 3)
    x = net.input(shape, "int8", (0.05, -3), name="x")
    hidden = net.operator("RELU", [x], net.tensor(shape, "int8", (0.02, -128), name="hidden;fused"))
    y = net.tensor(shape, "int8", (1 / 256, -128), name="y")
    return net.save(path, net.operator("LOGISTIC", [hidden], y))


def assert_close(found, expected, within=1e-4):
    """Within a share of the peak."""
    tolerance = within * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, strict=True)


def assert_compiled(path, inputs):
    shapes = {name: array.shape for name, array in inputs.items()}
    assert import_alone(open_network(path), shapes)[1].obstacle is None
