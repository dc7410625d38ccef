"""Running networks, against ONNX Runtime and LiteRT."""

import gc

import cv2
import numpy as np
import pytest

import pixloom as px
from tests import networks
from tests.kernels.compare import chain
from tests.support import noise, photo


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_a_classifier_equals_onnx_runtime(tmp_path, backend):
    path, rgb = networks.classifier(tmp_path / "net.onnx"), photo()[100:132, 200:232]
    infer = ("infer", {"model": "net.onnx"}, "input_1", "logits")
    graph = chain(tmp_path, ("mean_scale", {}), ("to_nchw", {}), infer, backend=backend)
    graph.tensor("image").bind(rgb)
    graph.prerun()
    blob = cv2.dnn.blobFromImage(rgb, 1 / 255)
    expected = networks.onnx_runtime(path, {"input.1": blob})
    np.testing.assert_allclose(graph.run({"image": rgb})["out"], expected, rtol=1e-5, strict=True)
    with pytest.raises(px.RunError, match=r"\(batch, 3, 32, 32\), and gets \(1, 3, 31, 32\)"):
        graph.run({"image": rgb[1:]})


@pytest.mark.parametrize("window", [2, 3], ids=["rounds down", "rounds up"])
def test_an_output_follows_the_size_of_the_input(tmp_path, window):
    path = networks.segmenter(tmp_path / "net.onnx", window)
    infer = ("infer", {"model": "net.onnx"}, "x", "scores")
    graph = chain(tmp_path, ("to_nchw", {}), infer, ("argmax", {}, "src", "classes"))
    for shape in [(20, 30, 3), (33, 17, 3)]:
        image = noise(shape, "float32")
        scores = networks.onnx_runtime(path, {"x": cv2.dnn.blobFromImage(image)})
        np.testing.assert_array_equal(graph.run({"image": image})["out"], scores[0].argmax(0))


def test_a_tflite_file_takes_an_image(tmp_path):
    networks.tflite_squarer(tmp_path / "net.tflite")
    graph = chain(tmp_path, ("infer", {"model": "net.tflite"}, "serving_0", "squares"))
    image = noise((4, 6, 3), "float32")
    np.testing.assert_array_equal(graph.run({"image": image})["out"], image[None] ** 2, strict=True)


def test_a_changed_file_gives_new_ports(tmp_path):
    networks.segmenter(tmp_path / "net.onnx")
    chain(tmp_path, ("infer", {"model": "net.onnx"}, "x", "scores"))
    networks.classifier(tmp_path / "net.onnx")
    with pytest.raises(px.DocumentError, match="unknown port 'x'"):
        chain(tmp_path, ("infer", {"model": "net.onnx"}, "x", "scores"))


def test_an_image_at_planes_is_told_what_to_insert(tmp_path):
    networks.segmenter(tmp_path / "net.onnx")
    image = {"dtype": "f32", "channels": 3}
    with pytest.raises(px.DocumentError, match=r"infer.x: needs the shape .* insert to_nchw"):
        chain(tmp_path, ("infer", {"model": "net.onnx"}, "x", "scores"), image=image)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.caffemodel", "Caffe model; convert it to ONNX"),
        ("a.pb", "TensorFlow model; convert it to ONNX"),
        ("a.tmfile", "Tengine model; convert .* to ONNX"),
        ("a.onnx", "a.onnx can't be read as ONNX"),
        ("a.tflite", "a.tflite can't be read as TFLite"),
    ],
)
def test_other_files_are_told_what_to_become(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"not a network")
    with pytest.raises(px.DocumentError, match=message):
        chain(tmp_path, ("infer", {"model": name}))


@pytest.mark.long
def test_a_network_takes_the_graphs_threads_and_goes_with_it(tmp_path):
    def sessions():
        gc.collect()
        found = [each for each in gc.get_objects() if type(each).__name__ == "InferenceSession"]
        return [each.get_session_options().intra_op_num_threads for each in found]

    networks.classifier(tmp_path / "net.onnx")
    step = ("infer", {"model": "net.onnx", "use_runtime": True}, "input_1", "logits")
    with chain(tmp_path, step, threads=7) as graph:
        graph.run({"image": noise((1, 3, 32, 32), "float32")})
        assert sessions().count(7) == 1
    assert 7 not in sessions()


def test_a_network_of_open_size_beside_one_that_fixes_the_same_size(tmp_path):
    networks.classifier(tmp_path / "fixed.onnx")
    ports = {"x": [1, 3, "h", "w"]}, {"y": None}
    nodes = [("Relu", ["x"], "a", {}), ("Transpose", ["a"], "y", {"perm": [0, 1, 3, 2]})]
    networks.save_onnx(tmp_path / "open.onnx", nodes, *ports)
    built = px.Builder(tmp_path / "both.graph.json")
    planes = built.node("to_nchw", src=built.input("image", px.f32, channels=3))
    built.output("logits", built.node("infer", model="fixed.onnx", input_1=planes)["logits"])
    built.output("turned", built.node("infer", model="open.onnx", x=planes)["y"])
    image = noise((32, 32, 3), "float32")
    found = px.load(built.save()).run({"image": image})["turned"]
    np.testing.assert_array_equal(found[0], np.maximum(image, 0).T)
