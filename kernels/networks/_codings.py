"""How each kind of detector writes a box, its key points and its score. A new kind is a new row."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import pixloom as px

Activation = Literal["none", "sigmoid", "softmax"]


class Prior(NamedTuple):
    """What a candidate's numbers are measured from, in pixels: a place, and its anchor's size."""

    x: Any
    y: Any
    width: Any
    height: Any
    stride: Any


def _around(x: Any, y: Any, width: Any, height: Any) -> tuple[Any, ...]:
    return x - width / 2, y - height / 2, width, height


def _shifted(prior: Prior, x: Any, y: Any) -> tuple[Any, Any]:
    return prior.x + x * prior.width, prior.y + y * prior.height


def _centre_and_size(prior: Prior, x: Any, y: Any, width: Any, height: Any) -> tuple[Any, ...]:
    return _around(*_shifted(prior, x, y), width * prior.width, height * prior.height)


def _centre_and_log_size(prior: Prior, x: Any, y: Any, width: Any, height: Any) -> tuple[Any, ...]:
    return _centre_and_size(prior, x, y, px.exp(width), px.exp(height))


def _corners(prior: Prior, x1: Any, y1: Any, x2: Any, y2: Any) -> tuple[Any, ...]:
    return *_shifted(prior, x1, y1), (x2 - x1) * prior.width, (y2 - y1) * prior.height


def _distances(prior: Prior, left: Any, up: Any, right: Any, down: Any) -> tuple[Any, ...]:
    return _corners(prior, -left, -up, right, down)


def _yolov3(prior: Prior, x: Any, y: Any, width: Any, height: Any) -> tuple[Any, ...]:
    centre = prior.x + x * prior.stride, prior.y + y * prior.stride
    return _around(*centre, px.exp(width) * prior.width, px.exp(height) * prior.height)


def _yolov5(prior: Prior, x: Any, y: Any, width: Any, height: Any) -> tuple[Any, ...]:
    centre = prior.x + (2 * x - 0.5) * prior.stride, prior.y + (2 * y - 0.5) * prior.stride
    return _around(*centre, (2 * width) ** 2 * prior.width, (2 * height) ** 2 * prior.height)


def _yolov8_point(prior: Prior, x: Any, y: Any) -> tuple[Any, Any]:
    return _shifted(prior, 2 * x - 0.5, 2 * y - 0.5)


class Coding(NamedTuple):
    box: Callable[..., tuple[Any, ...]]
    """From a prior and four numbers to left, top, width and height."""
    tensors: tuple[str, ...]
    """The fields of each tensor, in order, with `+` between them."""
    joined: bool = True
    """Whether a tensor holds all levels, one after the other."""
    fields_first: bool = False
    """Whether a tensor is (fields, candidates), where its sizes don't tell."""
    anchors_first: bool = False
    """Whether a list of candidates has all cells for one anchor, and then all for the next."""
    strides: tuple[int, ...] = (8, 16, 32)
    anchors: tuple[tuple[float, ...], ...] | None = None
    """Widths and heights. With None, each anchor is the size of its cell."""
    offset: float = 0
    """Where a prior lies in its cell: 0 is the top left corner, and 0.5 the centre."""
    variances: tuple[float, ...] = (1, 1)
    """The factors on the numbers that give a place, and on those that give a size."""
    y_first: bool = False
    bins: int = 1
    """With several, a box's number is the mean of a softmax over 0, 1, 2 and so on."""
    activation: Activation = "none"
    activated: int = 0
    """How many of a box's numbers go through a sigmoid, if the scores do."""
    first_class: int = 0
    """1 if class 0 is the background."""
    root: bool = False
    """Whether the score is the geometric mean of class and objectness, and not their product."""
    point: Callable[..., tuple[Any, Any]] = _shifted
    point_numbers: int = 2
    """A third number is the point's score."""


DECODED = {
    "yolov8": Coding(_centre_and_size, ("boxes+scores+points",), fields_first=True),
    "yolov5": Coding(_centre_and_size, ("boxes+objectness+scores+points",)),
    "corners": Coding(_corners, ("boxes+scores+stated+points",)),
    "corners_yx": Coding(_corners, ("boxes+scores+stated+points",), y_first=True),
}
"""Networks that have applied their priors themselves."""

_COCO_ANCHORS = (
    (10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326),
)  # fmt: skip
_YOLO = Coding(
    _yolov5, ("boxes+objectness+scores",), joined=False, anchors_first=True, anchors=_COCO_ANCHORS,
    activation="sigmoid", activated=4,
)  # fmt: skip
_SSD = Coding(
    _centre_and_log_size, ("boxes", "scores"), strides=(), anchors=(), offset=0.5,
    variances=(0.1, 0.2), activation="softmax", first_class=1,
)  # fmt: skip

HEADS = {
    "yunet": Coding(
        _centre_and_log_size, ("scores", "objectness", "boxes", "points"), joined=False, root=True
    ),
    "yolox": Coding(_centre_and_log_size, ("boxes+objectness+scores",)),
    "yolov3": _YOLO._replace(box=_yolov3, activated=2),
    "yolov5": _YOLO,
    "yolov8": Coding(
        _distances, ("boxes+scores", "points"), joined=False, fields_first=True, offset=0.5,
        bins=16, activation="sigmoid", point=_yolov8_point, point_numbers=3,
    ),
    "fcos": Coding(
        _distances, ("scores", "boxes", "objectness"), joined=False,
        strides=(8, 16, 32, 64, 128), offset=0.5, activation="sigmoid", root=True,
    ),
    "scrfd": Coding(
        _distances, ("scores", "boxes", "points"), joined=False, strides=(8, 8, 16, 16, 32, 32)
    ),
    "ssd": _SSD,
    "ssd_tensorflow": _SSD._replace(y_first=True, activation="sigmoid"),
    "retinaface": _SSD._replace(
        tensors=("boxes", "scores", "points"), strides=(8, 16, 32), activation="none",
        anchors=tuple((side, side) for side in (16, 32, 64, 128, 256, 512)),
    ),
    "blazeface": Coding(
        _centre_and_size, ("boxes+points", "scores"), strides=(8, 16, 16, 16),
        anchors=((1, 1),) * 8, offset=0.5, activation="sigmoid",
    ),
}  # fmt: skip
"""Networks whose numbers are measured from a grid of priors."""
