"""From a detector's output to a table of boxes."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX, require_columns
from pixloom.kernels._types import Flag, Number, Share
from pixloom.kernels.networks._codings import DECODED
from pixloom.kernels.networks._decoding import Level, decode
from pixloom.kernels.networks._fields import (
    Field,
    Form,
    PointCount,
    Scales,
    Source,
    ZeroPoints,
    sources,
    split,
)
from pixloom.kernels.networks._layouts import Names, class_names

_MOST_NUMBERS = 100
"""In one box, if there are fewer boxes than that and no labels vouch for so many classes."""


@px.kernel(aliases="yolo, object detection, detections, pose estimation")
def decode_boxes(
    src: px.Tensor[Number],
    coding: Literal["yolov8", "yolov5", "corners", "corners_yx"] = "yolov8",
    min_score: Share = 0.25,
    labels: Path | None = None,
    names: Names = (),
    point_count: PointCount = 0,
    point_scores: Annotated[bool, px.Structural] = True,
    scale: Scales = None,
    zero_point: ZeroPoints = None,
    image: px.Image[Any] | None = None,
    scores: px.Tensor[Any] | None = None,
    classes: px.Tensor[Any] | None = None,
) -> px.Table[px.Box]:
    """The boxes above `min_score`: `left`, `top`, `width`, `height`, `score` and `index`.

    `yolov8` is (1, 4 + classes, boxes): centre, size and class scores. `yolov5` is (1, boxes, 5 +
    classes), with the objectness after the size. `corners` is (1, boxes, 6): x1, y1, x2, y2, score
    and class. `corners_yx` has y before x, as TensorFlow's detectors do. With `labels` or `names`,
    as in `top_k`, there is a `label` too. Key points follow a box's other numbers, and become
    `point0_x`, `point0_y`, `point0_score` and so on. For a network that leaves its strides or
    anchors to be applied, use `decode_heads`.

    A tensor of another coding is refused: one with a score above 1, or with more than 100 numbers
    in a box, fewer boxes than that, and no labels for its classes.

    Args:
        coding: How the network lays out its boxes.
        min_score: The score that a box must pass, from 0 to 1. Less finds more boxes.
        labels: A text file with one class name on each line.
        names: The class names, in place of a file.
        point_count: How many key points a box has, such as 17 for a pose.
        point_scores: Whether each key point has a score after its x and y.
        scale, zero_point: The quantisation of integers, if their wire doesn't tell it.
        image: The image that the network got, if it gives places from 0 to 1 and not in pixels.
        scores, classes: A number for each box, if the network gives those apart from the corners.
    """
    if len(src.dims) not in (2, 3) or src.channels > 1:
        raise px.PortError("src", f"needs a 2-D or 3-D tensor, and gets a {src.tensor.type}")
    if len(src.dims) == 3:
        px.require(src.shape[0] == 1, "the batch must be 1, and is {}", src.shape[0])
    own = DECODED[coding]._replace(point_numbers=2 + point_scores)
    count, total = src.shape[:-3:-1] if own.fields_first else src.shape[-2:]
    wired = {"src": src, "scores": scores, "classes": classes}
    given = sources({name: x for name, x in wired.items() if x is not None}, scale, zero_point)
    form: Form = "FN" if own.fields_first else "NF"
    held = own.tensors[0].split("+")
    if apart := _fields_apart(given, count, held):
        held = ["boxes", "points"]
    fields = apart | split(
        f"a tensor of {coding}", given["src"], form, total, held, own, point_count
    )
    named = class_names(labels, names)
    px.require(
        (total - point_count * own.point_numbers <= px.max(count, _MOST_NUMBERS)) | bool(named),
        f"as {coding}, this is {{}} boxes of {{}} numbers each; choose another coding, or give "
        "labels if there are that many classes",
        *(count, total),
    )
    unit = (1, 1) if image is None else (image.width, image.height)
    fault = f"as {coding}, a box has a score above 1; choose another coding, or give point_count"
    return decode([Level(count, 1, 0, (unit,), 0, **fields)], own, min_score, named, fault)


def _fields_apart(given: Mapping[str, Source], count: Any, held: list[str]) -> dict[str, Field]:
    """The scores and the classes that come in tensors of their own."""
    fields = {}
    for port, name in (("scores", "scores"), ("classes", "stated")):
        if source := given.get(port):
            if "stated" not in held or "scores" not in given:
                raise px.PortError(port, "needs a coding of corners, and a wire at `scores`")
            numbers = math.prod(source.tensor.shape)
            px.require(numbers == count, f"{port} has {{}} numbers, for {{}} boxes", numbers, count)
            row = px.reshape(source.tensor, (1, count))
            fields[name] = Field(source._replace(tensor=row), "FN", 1, 0, 1)
    return fields


@px.loop
def _overlap(a: Any, b: Any) -> Any:
    """The intersection of two boxes over their union."""
    across = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
    down = min(a.top + a.height, b.top + b.height) - max(a.top, b.top)
    shared = float(max(across, 0)) * max(down, 0)
    return shared / (float(a.width) * a.height + float(b.width) * b.height - shared)


class _Bounds(NamedTuple):
    """What some boxes lie within: a place, and a span of classes."""

    left: px.f64
    top: px.f64
    first_class: px.f64
    right: px.f64
    bottom: px.f64
    last_class: px.f64


_NOTHING = _Bounds._make([math.inf] * 3 + [-math.inf] * 3)


@px.loop
def _bounds(box: Any, each_class: Any) -> Any:
    kind = box["index"] if each_class else 0
    ends = (box.left, box.top, kind, box.left + box.width, box.top + box.height, kind)
    return _Bounds._make(px.cast(end, px.f64) for end in ends)


@px.loop
def _neighbourly_order(src: Any, each_class: Any) -> Any:
    """The boxes' numbers, class by class, in upright strips, and down each strip."""
    order = px.list(strip=px.s32, kind=px.f64, place=px.f64, row=px.s32, capacity=len(src))
    for i, box in enumerate(src):
        order.append((0, _bounds(box, each_class).first_class, box.left, i))
    order.sort(key=lambda item: (item.kind, item.place))
    for i, item in enumerate(order):
        item.strip, item.place = i // (int(math.sqrt(len(src))) + 1), src[item.row].top
    order.sort(key=lambda item: (item.strip, item.kind, item.place))
    return order


@px.loop
def _is_suppressed(src: Any, box: Any, own: Any, order: Any, tree: Any, overlap: Any) -> Any:
    """Search only those nodes of the tree whose kept boxes can touch this one."""
    nodes = px.empty(64, px.s32)
    nodes[0], waiting = 1, 1
    while waiting:
        waiting -= 1
        node = nodes[waiting]
        kept = tree[node]
        across, down, alike = [(kept[k] <= own[k + 3]) & (own[k] <= kept[k + 3]) for k in (0, 1, 2)]
        if across & down & alike:
            if node < len(src):
                nodes[waiting], nodes[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
            elif _overlap(box, src[order[node - len(src)].row]) > overlap:
                return True
    return False


@px.loop(aliases="NMSBoxes, nms, iou, remove duplicate boxes")
def non_max_boxes(
    src: px.Table,
    overlap: Share = 0.45,
    each_class: Flag = True,
    limit: Annotated[int, px.Range(1, 1_000_000)] = 300,
) -> px.Table[px.Box]:
    """Non-maximum suppression: the `limit` best boxes, less those that a better one overlaps.

    `overlap` is the intersection over the union. With `each_class`, only boxes of one `index`
    suppress each other. The result is sorted by `score`.

    Args:
        overlap: The intersection over the union above which the worse box goes. Less removes more.
        each_class: Whether only boxes of the same class suppress each other.
        limit: The most boxes to give.

    Shown with: src="boxes", each_class=False, overlap=0
    """
    require_columns(src, "src", *BOX, "score", *(["index"] if each_class else []))
    ranking = px.list(score=px.f64, leaf=px.s32, capacity=len(src))
    order = _neighbourly_order(src, each_class)
    for box in src:
        ranking.append((box.score, 0))
    for position, item in enumerate(order):
        ranking[item.row].leaf = len(src) + position
    ranking.sort(key="score", reverse=True)
    # Node `n` bounds the boxes that are kept so far under nodes `2n` and `2n + 1`.
    tree = px.empty(2 * len(src), _Bounds)
    tree[:] = _NOTHING
    kept = px.zeros_like(src)
    for _, leaf in ranking:
        if len(kept) == limit:
            break
        candidate = src[order[leaf - len(src)].row]
        own = _bounds(candidate, each_class)
        if overlap >= 1 or not _is_suppressed(src, candidate, own, order, tree, overlap):
            kept.append(candidate)
            node = leaf
            while node > 0:
                old = tree[node]
                tree[node] = [
                    min(old[k], own[k]) if k < 3 else max(old[k], own[k]) for k in range(6)
                ]
                node >>= 1
    return kept
