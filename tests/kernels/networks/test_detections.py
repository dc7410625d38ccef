"""Decoding and suppressing boxes, against OpenCV."""

import cv2
import numpy as np
import pytest

import pixloom as px
from tests.kernels.compare import chain
from tests.support import run_both


@pytest.mark.sampled(every=3)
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


def _random_boxes(count, side):
    random = np.random.default_rng(count)
    corner = random.integers(0, side, (count, 2))
    size = np.ceil(2 ** random.uniform(0, 7, (count, 2)))
    scores = random.permutation(count) / count / 2 + 0.3
    return np.column_stack([corner, corner + size, scores, random.integers(0, 3, count)])


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("each_class", [True, False])
def test_suppression_finds_every_rival_among_boxes_of_all_sizes(tmp_path, each_class):
    steps = (
        ("decode_boxes", {"coding": "corners"}),
        ("non_max_boxes", {"each_class": each_class, "overlap": 0.125, "limit": 10**6}),
    )
    graph = chain(tmp_path, *steps, image={"shape": [1, None, None]})
    for count in (1, 2, 3, 77, 3000):
        raw = _random_boxes(count, 400).astype(np.float32)
        rectangles = np.hstack([raw[:, :2], raw[:, 2:4] - raw[:, :2]]).astype(int)
        classes = raw[:, 5].astype(int) * each_class
        kept = cv2.dnn.NMSBoxesBatched(rectangles, raw[:, 4], classes, 0.25, 0.125)
        np.testing.assert_array_equal(graph.run({"image": raw[None]})["out"]["score"], raw[kept, 4])
    assert len(graph.run({"image": np.zeros((1, 5, 6), np.float32)})["out"]) == 0


@pytest.mark.parametrize("scale", [1, 1 / 640])
@pytest.mark.parametrize(
    ("made_as", "read_as"),
    [("corners", "yolov8"), ("yolov5", "yolov8"), ("yolov8", "yolov5"), ("yolov8", "corners"),
     ("corners", "yolov5"), ("one class", "corners")],
)  # fmt: skip
def test_a_tensor_of_another_coding_is_refused(tmp_path, made_as, read_as, scale):
    random = np.random.default_rng(0)
    place, scores = random.uniform(1, 600, (252, 4)) * scale, random.random((252, 81))
    raw = {
        "corners": np.column_stack([place, scores[:, 0], random.integers(0, 80, 252)]),
        "yolov5": np.hstack([place, scores]),
        "one class": np.hstack([place, scores[:, :2]]),
        "yolov8": np.hstack([place, scores[:, 1:]]).T,
    }[made_as]
    graph = chain(tmp_path, ("decode_boxes", {"coding": read_as}), image={"shape": [1, None, None]})
    with pytest.raises(px.RunError, match="choose another coding"):
        graph.run({"image": raw[None].astype(np.float32)})


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("coding", "numbers"), [("yolov8", 3), ("yolov5", 2), ("corners", 3)])
def test_key_points_stay_with_their_box(tmp_path, coding, numbers):
    points = np.arange(3 * 17 * numbers).reshape(3, -1) * 1.5
    scores = np.array([[0.5], [0.9], [0.7]])
    boxes = [[20, 20, 40, 40], [21, 21, 40, 40], [200, 200, 220, 220]]
    after = {"yolov8": [scores], "yolov5": [scores, scores**0], "corners": [scores, scores * 0]}
    raw = np.hstack([boxes, *after[coding], points], dtype=np.float32)
    decode = {"coding": coding, "point_count": 17, "point_scores": numbers == 3}
    steps = ("decode_boxes", decode), ("non_max_boxes", {})
    graph = chain(tmp_path, *steps, image={"shape": [1, None, None]}, backend="reference")
    found = graph.run({"image": (raw.T if coding == "yolov8" else raw)[None]})["out"]
    names = [f"point{i}_{part}" for i in range(17) for part in ("x", "y", "score")[:numbers]]
    assert list(found.dtype.names[6:]) == names
    np.testing.assert_array_equal(found[names].tolist(), points[1:])


def test_a_quantised_tensor_with_places_from_0_to_1():
    raw = np.int8([[-64, 0, 0, 64, 64, -128], [0, 0, 64, 64, -100, -128]])
    inputs = {"src": raw, "image": np.zeros((100, 200), np.uint8)}
    params = {"coding": "corners", "scale": [1 / 256], "zero_point": [-128]}
    assert run_both("decode_boxes", inputs, params)["dst"].tolist() == [(50, 50, 50, 25, 0.75, 0)]
