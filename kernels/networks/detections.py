"""From a detector's output to a table of boxes."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX, require_columns
from pixloom.kernels._types import Flag, Share
from pixloom.kernels.networks._layouts import Names, as_rows, class_names, label_column

Coding = Literal["yolov8", "yolov5", "corners"]


_HIGHEST_SCORE = 1.05
"""A quantised network's scores can pass 1 a little."""
_MOST_NUMBERS = 100
"""In one box, if there are fewer boxes than that and no labels vouch for so many classes."""


@px.loop
def _decoded(src: px.Image[px.f32], coding: Coding, min_score: Share, names: Names) -> px.Table:
    count, fields = (src.width, src.height) if coding == "yolov8" else (src.height, src.width)
    first = 5 if coding == "yolov5" else 4
    if coding == "corners":
        labels = dict.fromkeys(("label",) if names else (), names)
    else:
        labels = label_column(names, fields - first)
    boxes = px.table(count, **dict.fromkeys(BOX, px.f32), score=px.f32, index=px.s32, **labels)
    for i in range(count):
        box = src[:, i] if coding == "yolov8" else src[i]
        index, score = 0, box[first]
        if coding == "corners":
            index = round(box[5])
        else:
            for field in range(first + 1, fields):
                if box[field] > score:
                    index, score = field - first, box[field]
        if coding == "yolov5":
            score *= box[4]
        if score > min_score:
            if score > _HIGHEST_SCORE:
                raise ValueError(f"as {coding}, a box has a score above 1; choose another coding")
            if coding == "corners" and (index != box[5] or index < 0):
                raise ValueError(
                    "as corners, a box's class is no whole number; choose another coding"
                )
            if names and not 0 <= index < len(names):
                raise ValueError("a box has a class that has no label")
            a, b, c, d = box[:4]
            place = (a, b, c - a, d - b) if coding == "corners" else (a - c / 2, b - d / 2, c, d)
            cells = dict(zip(BOX, place, strict=True))
            boxes.append(**cells, score=score, index=index, **dict.fromkeys(labels, index))
    return boxes


@px.kernel(aliases="yolo, object detection, detections")
def decode_boxes(
    src: px.Tensor[px.f32],
    coding: Coding = "yolov8",
    min_score: Share = 0.25,
    labels: Path | None = None,
    names: Names = (),
) -> px.Table[px.Box]:
    """The boxes above `min_score`: `left`, `top`, `width`, `height`, `score` and `index`.

    `yolov8` is (1, 4 + classes, boxes): centre, size and class scores. `yolov5` is (1, boxes, 5 +
    classes), with the objectness after the size. `corners` is (1, boxes, 6): x1, y1, x2, y2, score
    and class. With `labels` or `names`, as in `top_k`, there is a `label` too.

    A tensor of another coding is refused: one with a score above 1, or with more than 100 numbers
    in a box, fewer boxes than that, and no labels for its classes.

    Args:
        coding: How the network lays out its boxes.
        min_score: The score that a box must pass, from 0 to 1. Less finds more boxes.
        labels: A text file with one class name on each line.
        names: The class names, in place of a file.
    """
    if len(src.dims) not in (2, 3) or src.channels > 1:
        raise px.PortError("src", f"needs a 2-D or 3-D tensor, and gets a {src.tensor.type}")
    if len(src.dims) == 3:
        px.require(src.shape[0] == 1, "the batch must be 1, and is {}", src.shape[0])
    fields = src.shape[-2 if coding == "yolov8" else -1]
    fits = fields == 6 if coding == "corners" else fields > (5 if coding == "yolov5" else 4)
    px.require(fits, f"a box of {coding} can't have {{}} numbers; choose another coding", fields)
    count, classes = src.shape[-1 if coding == "yolov8" else -2], class_names(labels, names)
    px.require(
        (fields <= px.max(count, _MOST_NUMBERS)) | bool(classes),
        f"as {coding}, this is {{}} boxes of {{}} numbers each; choose another coding, or give "
        "labels if there are that many classes",
        *(count, fields),
    )
    return _decoded(as_rows(src), coding, min_score, classes)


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
