"""The custom operators of TFLite files that are compiled, against LiteRT."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers

import pixloom as px
from pixloom.runtime.media.networks import open_network
from tests import networks
from tests.kernels.compare import chain
from tests.tflite import Tflite, reference

BOXES, CLASSES = 60, 4
OUTPUTS = ("boxes", "classes", "scores", "count")


def detector(path, dtype, **options):
    """The end of an SSD, whose one input holds each box's encoding and its scores."""
    net, random = Tflite(), np.random.default_rng(0)
    quantisation = (1 / 64, 100) if dtype == "uint8" else None
    x = net.input((1, BOXES, 5 + CLASSES), dtype, quantisation, name="x")
    parts = [net.tensor((1, BOXES, n), dtype, quantisation) for n in (4, CLASSES + 1)]
    net.operator("SPLIT_V", [x, [4, -1], np.int32(2)], parts, "SplitV", numSplits=2)
    anchors = random.integers(60, 200, (BOXES, 4))
    anchors = anchors.astype("u1") if quantisation else (anchors / 256).astype("f4")
    options = {
        "max_detections": 20, "max_classes_per_detection": 1, "num_classes": CLASSES,
        "nms_score_threshold": 0.3, "nms_iou_threshold": 0.5,
        "y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0,
    } | options  # fmt: skip
    inputs = [*parts, net.constant(anchors, quantisation and (1 / 256, 0))]
    outputs = [net.tensor((), name=name) for name in OUTPUTS]
    net.custom("TFLite_Detection_PostProcess", inputs, outputs, flexbuffers.Dumps(options))
    numbers = random.random((1, BOXES, 5 + CLASSES)) * (256 if quantisation else 1)
    return net.save(path, outputs), {"x": numbers.astype(dtype)}


@pytest.mark.parametrize(
    ("dtype", "backend", "options"),
    [
        ("uint8", "native", {}),
        ("float32", "reference", {"nms_score_threshold": 0.95}),
        ("float32", "reference", {"nms_score_threshold": 1.5}),
        ("float32", "reference", {"use_regular_nms": True}),
        ("float32", "reference", {"use_regular_nms": True, "detections_per_class": 3}),
    ],
)
def test_the_end_of_an_ssd(tmp_path, dtype, backend, options):
    path, given = detector(tmp_path / "ssd.tflite", dtype, **options)
    networks.assert_compiled(path, given)
    found, expected = px.load(path, backend=backend).run(given), reference(path, given)
    np.testing.assert_array_equal(found["count"], expected["count"], strict=True)
    count = int(expected["count"][0])
    for name in OUTPUTS[:3]:
        expected[name][0, count:] = 0  # LiteRT leaves whatever was there
        networks.assert_close(found[name], expected[name], 1e-6)


def test_an_ssd_in_a_graph_gives_a_table(tmp_path):
    path, given = detector(tmp_path / "ssd.tflite", "float32", nms_score_threshold=0.9)
    built = px.Builder(tmp_path / "ssd.graph.json")
    ssd = built.node("infer", model=path.name, x=built.input("x", px.f32, shape=(1, BOXES, 9)))
    ports = {"src": ssd["boxes"], "scores": ssd["scores"], "classes": ssd["classes"]}
    built.output("found", built.node("decode_boxes", coding="corners_yx", **ports))
    found = px.load(built.save(), backend="reference").run(given)["found"]
    expected = reference(path, given)
    assert len(found) == expected["count"] > 3
    top, left, bottom, right = expected["boxes"][0, : len(found)].T
    columns = {"left": left, "top": top, "width": right - left, "height": bottom - top}
    for name, column in columns.items():
        networks.assert_close(found[name], column, 1e-6)
    assert found["index"].tolist() == expected["classes"][0, : len(found)].tolist()
    assert found["score"].tolist() == expected["scores"][0, : len(found)].tolist()


def test_outputs_with_no_shape_in_the_file_get_one_on_litert_too(tmp_path):
    path, given = detector(tmp_path / "ssd.tflite", "float32", max_classes_per_detection=2)
    step = ("infer", {"model": path.name}, "x", "count")
    graph = chain(tmp_path, step, image={"dtype": "f32", "shape": [1, BOXES, 5 + CLASSES]})
    found = graph.run({"image": given["x"]})["out"]
    np.testing.assert_array_equal(found, reference(path, given)["count"], strict=True)


def test_the_transposed_convolution_of_mediapipe(tmp_path):
    net, random = Tflite(), np.random.default_rng(0)
    x, weights, bias = (random.random(s, "f4") for s in ((1, 5, 4, 6), (3, 2, 2, 6), 3))
    inputs, y = [net.input(x.shape, name="x"), weights, bias], net.tensor((1, 10, 8, 3), name="y")
    net.custom("Convolution2DTransposeBias", inputs, y, struct.pack("<3i", 1, 2, 2))
    networks.assert_compiled(path := net.save(tmp_path / "net.tflite", y), {"x": x})
    found = px.load(path, backend="reference").run({"x": x})["y"]
    networks.assert_close(found, open_network(path).session(1).run({"x": x})["y"], 1e-6)
