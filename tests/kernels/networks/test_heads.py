"""Decoding raw heads, against OpenCV's face detector and each format's own description."""

import cv2
import numpy as np
import onnx
import pytest
from scipy.special import expit, softmax

import pixloom as px
from pixloom.runtime.ir.dtypes import BY_NUMPY
from tests.networks import save_onnx
from tests.support import SHARED, assert_same, photo

HEIGHT, WIDTH = 40, 72
"""No multiples of the larger strides, so that a grid's last cells hang over the edge."""
IMAGE = np.zeros((HEIGHT, WIDTH), np.uint8)
STRIDES = (8, 16, 32)
SAMPLES = SHARED / "samples" / "networks"
COCO = np.reshape([10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326],
                  (3, 3, 2))  # fmt: skip


def cells(stride, repeats=1):
    """The column and the row of each cell, row by row."""
    rows, columns = np.mgrid[: -(-HEIGHT // stride), : -(-WIDTH // stride)]
    return np.stack([columns, rows], -1).reshape(-1, 2).repeat(repeats, 0)


def planes(table, stride, anchors=1):
    """(anchors × cells, fields) as NCHW, where each anchor's fields are channels."""
    height, width = cells(stride)[-1, ::-1] + 1
    parts = table.reshape(anchors, height, width, -1).transpose(0, 3, 1, 2)
    return parts.reshape(1, -1, height, width)


def rows(centres, sizes, scores, *points, first_class=0):
    own = scores[:, first_class:]
    best = [own.max(1), own.argmax(1) + first_class]
    return np.column_stack(
        [centres - sizes / 2, sizes, *best, *(p.reshape(len(p), -1) for p in points)]
    )


def between(first, last):
    return (first + last) / 2, last - first


def yunet(draw):
    inputs, expected = {}, []
    for stride in STRIDES:
        grid = cells(stride)
        score, objectness = (expit(draw(len(grid), 1)) for _ in range(2))
        box, points = draw(len(grid), 4), draw(len(grid), 5, 2)
        own = {"scores": score, "objectness": objectness, "boxes": box, "points": points}
        inputs |= {f"{name}_{stride}": a.reshape(1, len(grid), -1) for name, a in own.items()}
        place = (grid + box[:, :2]) * stride, np.exp(box[:, 2:]) * stride
        marks = (points + grid[:, None]) * stride
        expected.append(rows(*place, np.sqrt(score * objectness), marks))
    return {"coding": "yunet"}, inputs, np.vstack(expected)


def yolox(draw):
    grid = np.vstack([cells(stride) for stride in STRIDES])
    stride = np.vstack([np.full((len(cells(s)), 1), s) for s in STRIDES])
    head = np.hstack([draw(len(grid), 4), expit(draw(len(grid), 4))])
    place = (head[:, :2] + grid) * stride, np.exp(head[:, 2:4]) * stride
    return {"coding": "yolox"}, {"head": head[None]}, rows(*place, head[:, 4:5] * head[:, 5:])


def yolo(draw, version, arrange):
    inputs, expected = {}, []
    for stride, anchors in zip(STRIDES, COCO, strict=True):
        grid, sizes = np.tile(cells(stride), (3, 1)), anchors.repeat(len(cells(stride)), 0)
        head = draw(len(grid), 7)
        inputs[f"head_{stride}"], y = arrange(head, stride), expit(head)
        place = {
            3: ((y[:, :2] + grid) * stride, np.exp(head[:, 2:4]) * sizes),
            5: ((y[:, :2] * 2 - 0.5 + grid) * stride, (y[:, 2:4] * 2) ** 2 * sizes),
        }[version]
        expected.append(rows(*place, y[:, 4:5] * y[:, 5:]))
    return {"coding": f"yolov{version}"}, inputs, np.vstack(expected)


def yolov3_channels_last(draw):
    return yolo(draw, 3, lambda head, stride: planes(head, stride, 3).transpose(0, 2, 3, 1))


def yolov5_planes(draw):
    return yolo(draw, 5, lambda head, stride: planes(head, stride, 3))


def yolov5_anchors_first(draw):
    return yolo(draw, 5, lambda head, stride: head.reshape(3, -(-HEIGHT // stride), -1, 7))


def yolov5_joined(draw):
    params, inputs, expected = yolo(draw, 5, lambda head, _: head)
    return params | {"levels": "joined"}, {"head": np.vstack([*inputs.values()])[None]}, expected


def yolov8_pose(draw):
    inputs, expected = {}, []
    for stride in STRIDES:
        centres = cells(stride) + 0.5
        head, points = draw(len(centres), 64 + 2), draw(len(centres), 3, 3)
        inputs |= {
            f"head_{stride}": planes(head, stride),
            f"points_{stride}": planes(points, stride),
        }
        reach = softmax(head[:, :64].reshape(-1, 4, 16), 2) @ np.arange(16)
        place = between((centres - reach[:, :2]) * stride, (centres + reach[:, 2:]) * stride)
        marks = (points[..., :2] * 2 + centres[:, None] - 0.5) * stride
        expected.append(
            rows(*place, expit(head[:, 64:]), np.dstack([marks, expit(points[..., 2])]))
        )
    return {"coding": "yolov8"}, inputs, np.vstack(expected)


def fcos(draw):
    inputs, expected = {}, []
    for stride in (8, 64):
        centres = cells(stride) * stride + stride // 2
        scores, reach, centred = (draw(len(centres), n) for n in (3, 4, 1))
        own = {"scores": scores, "boxes": reach, "objectness": centred}
        inputs |= {f"{name}_{stride}": planes(a, stride) for name, a in own.items()}
        place = between(centres - reach[:, :2] * stride, centres + reach[:, 2:] * stride)
        expected.append(rows(*place, np.sqrt(expit(scores) * expit(centred))))
    return {"coding": "fcos", "strides": [8, 64]}, inputs, np.vstack(expected)


def scrfd(draw):
    inputs, expected = {}, []
    for stride in STRIDES:
        centres = cells(stride, 2) * stride
        scores, reach, points = (
            expit(draw(len(centres), 1)),
            *(draw(len(centres), n) for n in (4, 10)),
        )
        own = {"scores": scores, "boxes": reach, "points": points}
        inputs |= {f"{name}_{stride}": a for name, a in own.items()}
        place = between(centres - reach[:, :2] * stride, centres + reach[:, 2:] * stride)
        expected.append(rows(*place, scores, points * stride + np.tile(centres, 5)))
    return {"coding": "scrfd"}, inputs, np.vstack(expected)


def priors_of(levels):
    """Centres and sizes, for the anchors of each stride."""
    return np.array(
        [
            [*(cell + 0.5) * stride, *size]
            for stride, sizes in levels.items()
            for cell in cells(stride)
            for size in sizes
        ]
    )


def from_priors(priors, box):
    return priors[:, :2] + box[:, :2] * 0.1 * priors[:, 2:], priors[:, 2:] * np.exp(
        box[:, 2:] * 0.2
    )


def retinaface(draw):
    priors = priors_of({s: [(n, n), (2 * n, 2 * n)] for s, n in ((8, 16), (16, 64), (32, 256))})
    box, scores, points = (draw(len(priors), n) for n in (4, 2, 10))
    marks = np.tile(priors[:, :2], 5) + points * 0.1 * np.tile(priors[:, 2:], 5)
    inputs = {"boxes": box[None], "scores": softmax(scores, 1)[None], "points": points[None]}
    expected = rows(*from_priors(priors, box), softmax(scores, 1), marks, first_class=1)
    return {"coding": "retinaface"}, inputs, expected


def ssd_with_uneven_levels(draw):
    levels = {16: [(20, 30)], 32: [(40, 25), (25, 40), (50, 50)]}
    priors = priors_of(levels)
    box, scores = draw(len(priors), 4), draw(len(priors), 4) + 3
    params = {"coding": "ssd", "strides": [16, 32, 32, 32], "anchors": levels[16] + levels[32]}
    expected = rows(*from_priors(priors, box), softmax(scores, 1), first_class=1)
    return params, {"boxes": box.T[None], "scores": scores.T[None]}, expected


def ssd_tensorflow(draw):
    shares, box, scores = expit(draw(50, 4)), draw(50, 4), draw(50, 3)
    place = from_priors(shares * [WIDTH, HEIGHT, WIDTH, HEIGHT], box)
    y_first = [1, 0, 3, 2]
    inputs = {"priors": shares[:, y_first], "boxes": box[None, :, y_first], "scores": scores[None]}
    return {"coding": "ssd_tensorflow"}, inputs, rows(*place, expit(scores), first_class=1)


def blazeface(draw):
    centres = priors_of({8: [(1, 1)] * 2, 16: [(1, 1)] * 6})[:, :2]
    box, scores = draw(len(centres), 16) * 9, draw(len(centres), 1)
    expected = rows(
        box[:, :2] + centres, box[:, 2:4], expit(scores), box[:, 4:] + np.tile(centres, 6)
    )
    return {"coding": "blazeface"}, {"boxes": box[None], "scores": scores[None]}, expected


def softmax_without_background(draw):
    params, inputs, expected = yolox(draw)
    box, scores = inputs["head"][..., :4], draw(len(expected), 3)
    expected[:, 4:] = np.column_stack([softmax(scores, 1).max(1), scores.argmax(1)])
    params |= {"tensors": ["boxes", "scores"], "activation": "softmax"}
    return params, {"boxes": box, "scores": scores[None]}, expected


FORMATS = [
    yunet, yolox, yolov3_channels_last, yolov5_planes, yolov5_anchors_first, yolov5_joined,
    yolov8_pose, fcos, scrfd, retinaface, ssd_with_uneven_levels, ssd_tensorflow, blazeface,
    softmax_without_background,
]  # fmt: skip


def case(describe, change=lambda array: array.astype(np.float32)):
    random = np.random.default_rng(0)

    def draw(*shape):
        """Multiples of 1/16, which a quantised tensor can hold exactly."""
        return random.normal(0, 24, shape).round().clip(-99, 99) / 16

    params, inputs, expected = describe(draw)
    return params, {"image": IMAGE} | {name: change(a) for name, a in inputs.items()}, expected


def load(params, inputs, image_shape=IMAGE.shape, **options):
    built = px.Builder("heads.graph.json")
    shapes = {name: array.shape for name, array in inputs.items()} | {"image": image_shape}
    wires = {n: built.input(n, BY_NUMPY[a.dtype], shape=shapes[n]) for n, a in inputs.items()}
    built.output("dst", built.node("decode_heads", **wires, **params))
    return px.Graph(built.document, **options)


def assert_rows(table, expected, min_score):
    """In any order."""
    wanted, found = expected[expected[:, 4] > min_score], np.array(table.tolist())
    assert len(found) == len(wanted) and 3 < len(wanted) <= len(expected) - 3 * bool(min_score)
    nearest = np.abs(wanted[:, None] - found).sum(2).argmin(1)
    assert len({*nearest}) == len(wanted)
    np.testing.assert_allclose(found[nearest], wanted, rtol=1e-5, atol=2e-4)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("describe", FORMATS)
def test_each_format_is_decoded_as_described(describe):
    params, inputs, expected = case(describe)
    graph = load(params, inputs, backend="reference")
    for min_score in (0, 0.41, 0.61):
        graph.set("decode_heads.min_score", min_score)
        assert_rows(graph.run(inputs)["dst"], expected, min_score)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("describe", [yolov8_pose, yolov5_anchors_first, ssd_with_uneven_levels])
def test_quantised_heads_give_the_boxes_of_their_real_numbers(describe):
    params, inputs, expected = case(describe, lambda a: (a * 16 - 20).astype(np.int8))
    with pytest.raises(px.DocumentError, match="give the network's scale and zero_point"):
        load(params, inputs)
    params |= {"scale": [1 / 16], "zero_point": [-20], "min_score": 0.41}
    found = load(params, inputs).run(inputs)
    assert_rows(found["dst"], expected, 0.41)
    assert_same(found, load(params, inputs, backend="reference").run(inputs))


def test_a_networks_outputs_bring_their_own_quantisation(tmp_path):
    params, inputs, expected = case(ssd_with_uneven_levels)
    steps = {"boxes": (1 / 16, -20), "scores": (1 / 16, -60)}
    nodes = [("QuantizeLinear", [n, f"{n} step", f"{n} zero"], f"{n}_q", {}) for n in steps]
    weights = {f"{name} step": np.float32(step) for name, (step, _) in steps.items()}
    weights |= {f"{name} zero": np.int8(zero) for name, (_, zero) in steps.items()}
    ports = [{name + end: inputs[name].shape for name in steps} for end in ("", "_q")]
    model = onnx.load(path := save_onnx(tmp_path / "heads.onnx", nodes, *ports, weights))
    for output in model.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.INT8
    onnx.save(model, path)
    built = px.Builder(tmp_path / "a.graph.json")
    wires = {n: built.input(n, BY_NUMPY[a.dtype], shape=a.shape) for n, a in inputs.items()}
    network = built.node("infer", model=path.name, **{name: wires[name] for name in steps})
    wires |= {name: network[f"{name}_q"] for name in steps}
    built.output("dst", built.node("decode_heads", **wires, **params))
    assert_rows(px.Graph(built.document, backend="reference").run(inputs)["dst"], expected, 0.5)


@pytest.mark.parametrize(
    ("describe", "change", "message"),
    [
        (yolox, {"strides": [8, 16]}, r"head has the shape \(1, 66, 8\), which doesn't hold 60"),
        (yolox, {"point_count": 2}, "no input holds any"),
        (
            yolox,
            {"tensors": ["boxes+objectness+points+scores"], "point_count": 2},
            "can't have 8 numbers",
        ),
        (yolox, {"tensors": ["boxes+classes"]}, "must name boxes and scores"),
        (yolox, {"scale": [1, 2]}, "one for each integer input"),
        (yolox, {"names": ["a", "b"]}, "2 labels, and the scores are of 3 classes"),
        (yolov5_planes, {"anchors": [[1, 2]] * 4}, "as many for each of the 3 strides"),
        (yolov5_planes, {"anchors": [[1, 2]] * 6}, "head_8 has the shape"),
        (yolov5_planes, {"activation": "none"}, "a score above 1; choose an activation"),
        (retinaface, {"strides": [8, 16, 8]}, "a level is listed in two places"),
        (ssd_with_uneven_levels, {"anchors": None}, "needs a wire, unless"),
    ],
)
def test_a_wrong_description_is_refused(describe, change, message):
    params, inputs, _ = case(describe)
    with pytest.raises(px.PixloomError, match=message):
        load(params | change, inputs, backend="reference").run(inputs)


@pytest.mark.parametrize("describe", [ssd_with_uneven_levels, yolov5_anchors_first])
def test_a_tensors_form_is_found_when_the_images_size_is_open(describe):
    params, inputs, expected = case(describe)
    graph = load(params, inputs, image_shape=(None, None), backend="reference")
    assert_rows(graph.run(inputs)["dst"], expected, 0.5)
    with pytest.raises(px.RunError, match="doesn't hold"):
        graph.run(inputs | {"image": IMAGE[:20]})


def test_key_points_are_optional_but_on_all_levels_or_none():
    params, inputs, expected = case(scrfd)
    del inputs["points_16"]
    with pytest.raises(px.DocumentError, match="wire all or none"):
        load(params, inputs)
    del inputs["points_8"], inputs["points_32"]
    found = load(params, inputs, backend="reference").run(inputs)["dst"]
    assert_rows(found, expected[:, :6], 0.5)


def crowd():
    """Faces of several sizes, one of them turned."""
    rgb = photo()
    small = cv2.resize(rgb, (256, 256), interpolation=cv2.INTER_AREA)
    turned = cv2.warpAffine(small, cv2.getRotationMatrix2D((110, 70), 20, 1), (256, 256))
    return np.hstack([rgb, np.vstack([small[:, ::-1], turned])])


def face_graph(model, size):
    built = px.Builder(model.with_name("faces.graph.json"))
    image = built.input("photo", px.u8, channels=3)
    small = built.node("resize", src=image, width=size[0], height=size[1])
    real = built.node("mean_scale", src=built.node("reorder_channels", src=small), scale=[1])
    network = built.node("infer", model=model.name, input=built.node("to_nchw", src=real))
    ports = {"scores": "cls", "objectness": "obj", "boxes": "bbox", "points": "kps"}
    heads = {f"{a}_{n}": network[f"{b}_{n}"] for a, b in ports.items() for n in STRIDES}
    found = built.node("decode_heads", image=small, min_score=0.6, **heads)
    best = built.node("non_max_boxes", src=found, overlap=0.3)
    built.output(
        "faces", built.node("unletterbox", src=best, image=image, boxed=small, made_by="resize")
    )
    built.output("small", small)
    return px.Graph(built.document)


@pytest.mark.long
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample networks are absent")
@pytest.mark.parametrize(
    ("model", "size"), [("yunet_n_320_320", (320, 320)), ("yunet_n_dynamic", (480, 256))]
)
def test_faces_are_those_that_opencv_finds(model, size):
    path = SAMPLES / f"{model}.onnx"
    graph = face_graph(path, size)
    detector = cv2.FaceDetectorYN.create(str(path), "", size, 0.6, 0.3)
    for rgb, count in ((crowd(), 3), (photo(), 1), (photo("desk.jpg"), 0)):
        results = graph.run({"photo": rgb})
        _, faces = detector.detect(np.ascontiguousarray(results["small"][..., ::-1]))
        assert len(results["faces"]) == count
        if count:
            expected = faces[:, :14] * np.tile(np.divide(rgb.shape[1::-1], size), 7)
            found = np.array(results["faces"].tolist())
            np.testing.assert_allclose(np.delete(found, [4, 5], 1), expected, atol=0.01)
            np.testing.assert_allclose(found[:, 4], faces[:, 14], atol=1e-4)
