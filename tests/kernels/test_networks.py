"""The kernels before, at and after a network, against OpenCV, SciPy and ONNX Runtime."""

import gc

import cv2
import numpy as np
import pytest
import scipy.special

import pixloom as px
from pixloom.runtime.compiler.planner import plan
from tests import networks
from tests.support import noise, photo, run_both, run_kernel, write


def chain(folder, *steps, image=None, **options):
    """Nodes in a row. A step is (kernel, params) or (kernel, params, input, output)."""
    nodes, source = {}, "image"
    for kernel, params, *ports in steps:
        first, last = ports or ("src", "dst")
        nodes[kernel] = {"kernel": kernel, "params": params, "in": {first: source}}
        source = f"{kernel}.{last}"
    tree = {"inputs": {"image": image or {}}, "nodes": nodes, "outputs": {"out": {"from": source}}}
    return px.load(write(folder, "chain.graph.json", **tree), **options)


def test_normalised_planes_equal_opencvs_blob(tmp_path):
    rgb = photo()[:40, :50]
    steps = ("mean_scale", {"mean": [10, 20, 30], "scale": 0.5}), ("to_nchw", {})
    blob = chain(tmp_path, *steps).run({"image": rgb})["out"]
    expected = cv2.dnn.blobFromImage(rgb, 0.5, mean=(10, 20, 30))
    np.testing.assert_array_equal(blob, expected, strict=True)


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


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_an_image_goes_to_a_tensor_and_back(tmp_path, shape, layout):
    image = noise(shape)
    graph = chain(tmp_path, (f"to_{layout}", {}), ("to_image", {}), taps=[f"to_{layout}.dst"])
    results = graph.run({"image": image})
    nhwc = image.reshape(1, 5, 7, -1)
    expected = nhwc if layout == "nhwc" else nhwc.transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(results[f"to_{layout}.dst"], expected, strict=True)
    np.testing.assert_array_equal(results["out"], image, strict=True)


@pytest.mark.parametrize(
    ("shape", "axis"), [((9,), None), ((3, 40), 0), ((4, 5, 3), None), ((2, 3, 4, 5), 1)]
)
def test_softmax(shape, axis):
    scores = noise(shape, "float32") * 300 - 100
    shares = run_both("softmax", {"src": scores}, {"axis": axis})["dst"]
    expected = scipy.special.softmax(scores.astype(float), -1 if axis is None else axis)
    np.testing.assert_allclose(shares, expected, atol=1e-6)


def test_top_k_names_the_best_from_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "labels.txt").write_bytes(
        "\ufeffcat\r\nсобака\r\n=owl, barn\r\nfox\r\n\r\n".encode()
    )
    scores = np.array([[np.nan, 2, -1, 2]], np.float32)
    best = run_both("top_k", {"src": scores}, {"labels": "labels.txt"}, tmp_path)["dst"]
    assert best.tolist() == [(1, "собака", 2), (3, "fox", 2), (2, "=owl, barn", -1)]
    with pytest.raises(px.RunError, match="4 labels, and the scores are of 3 classes"):
        run_kernel("top_k", {"src": scores[:, :3]}, {"labels": "labels.txt"}, tmp_path)
    with pytest.raises(px.RunError, match="must be one vector"):
        run_kernel("top_k", {"src": scores.reshape(2, 2)})


@pytest.mark.parametrize(
    ("shape", "layout", "axis"),
    [((1, 6, 9, 11), "NCHW", 1), ((1, 9, 11, 6), "NHWC", 3), ((9, 11, 6), "auto", 2)],
)
def test_argmax(shape, layout, axis):
    scores = noise(shape) // 64
    found = run_both("argmax", {"src": scores}, {"layout": layout, "keep": 2})
    classes = scores.argmax(axis).reshape(9, 11)
    np.testing.assert_array_equal(found["classes"], classes)
    np.testing.assert_array_equal(found["dst"], (classes == 2) * 255)


@pytest.mark.parametrize("coding", ["yolov8", "yolov5", "corners"])
def test_boxes_are_those_that_opencv_keeps(tmp_path, coding):
    random = np.random.default_rng(1)
    corner, size = random.uniform(0, 100, (200, 2)), random.uniform(10, 60, (200, 2))
    scores = random.random((200, 3))
    best, index = scores.max(1, keepdims=True), scores.argmax(1, keepdims=True)
    raw = {
        "yolov8": np.hstack([corner + size / 2, size, scores]).T,
        "yolov5": np.hstack([corner + size / 2, size, np.full((200, 1), 2), scores / 2]),
        "corners": np.hstack([corner, corner + size, best, index]),
    }[coding]
    decode = ("decode_boxes", {"coding": coding, "min_score": 0.6, "names": ["a", "b", "c"]})
    graph = chain(
        tmp_path, decode, ("non_max_boxes", {"overlap": 0.3}), image={"shape": [1, None, None]}
    )
    boxes = graph.run({"image": raw[None].astype(np.float32)})["out"]
    rectangles = np.hstack([corner, size])
    kept = cv2.dnn.NMSBoxesBatched(rectangles, best.ravel(), index.ravel(), 0.6, 0.3)
    assert 10 < len(kept) < (best > 0.6).sum()
    found = boxes[["left", "top", "width", "height", "score"]].tolist()
    np.testing.assert_allclose(found, np.hstack([rectangles, best])[kept], atol=1e-4)
    assert list(boxes["label"]) == ["abc"[i] for i in index[kept, 0]]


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


def test_a_network_takes_the_graphs_threads_and_goes_with_it(tmp_path):
    def sessions():
        gc.collect()
        found = [each for each in gc.get_objects() if type(each).__name__ == "InferenceSession"]
        return [each.get_session_options().intra_op_num_threads for each in found]

    networks.classifier(tmp_path / "net.onnx")
    step = ("infer", {"model": "net.onnx"}, "input_1", "logits")
    with chain(tmp_path, step, threads=7) as graph:
        graph.run({"image": noise((1, 3, 32, 32), "float32")})
        assert sessions().count(7) == 1
    assert 7 not in sessions()
