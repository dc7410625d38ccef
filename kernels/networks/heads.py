"""From a detector's raw heads, whose numbers are measured from priors, to a table of boxes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import Share
from pixloom.kernels.networks._codings import HEADS, Coding
from pixloom.kernels.networks._decoding import Level, decode
from pixloom.kernels.networks._fields import (
    FIELDS,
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

CodingName = Literal[
    "yunet", "yolox", "yolov3", "yolov5", "yolov8", "fcos", "scrfd", "ssd", "ssd_tensorflow",
    "retinaface", "blazeface",
]  # fmt: skip
Levels = Literal["auto", "joined", "apart"]
Strides = Annotated[tuple[int, ...] | None, px.Structural, px.Range(1, 16384)]
Anchors = Annotated[tuple[tuple[float, ...], ...] | None, px.Structural, px.Range(0, 1e6)]

_Grid = tuple[Any, Any, int]
"""A level's height and width in cells, and the anchors of a cell."""


def _wiring(coding: str, strides: Strides, tensors: Names, levels: Levels) -> Coding:
    """The coding, with the parameters that decide the ports."""
    usual = HEADS[coding]
    joined = usual.joined if levels == "auto" else levels == "joined"
    if not (joined or strides or usual.strides):
        raise px.PortError("strides", "levels that are apart need their strides")
    return usual._replace(
        strides=strides or usual.strides, tensors=tensors or usual.tensors, joined=joined
    )


def _tensor_fields(coding: Coding) -> dict[str, list[str]]:
    """The fields of each tensor, by the start of its port's name."""
    held = [[name.strip() for name in text.split("+")] for text in coding.tensors]
    every = [name for names in held for name in names]
    if not {"boxes", "scores"} <= {*every} <= {*FIELDS} or len({*every}) < len(every):
        message = "must name boxes and scores, and may name objectness and points, each once"
        raise px.PortError("tensors", message)
    return {"head" if {"boxes", "scores"} <= {*names} else names[0]: names for names in held}


def _port_name(stem: str, stride: int, coding: Coding) -> str:
    return stem if coding.joined else f"{stem}_{stride}"


def _ports(
    coding: str, strides: Strides, tensors: Names, levels: Levels
) -> tuple[list[px.Port], list[px.Port]]:
    own = _wiring(coding, strides, tensors, levels)
    optional = {
        _port_name(stem, stride, own): names in (["points"], ["objectness"])
        for stem, names in _tensor_fields(own).items()
        for stride in own.strides or [0]
    }
    return [px.Port(n, px.Form.TENSOR, optional=o) for n, o in optional.items()], []


def _anchors_by_stride(coding: Coding) -> dict[int, tuple[tuple[float, ...], ...]]:
    strides, anchors = coding.strides, coding.anchors
    if anchors is None:
        anchors = tuple((stride, stride) for stride in strides)
    if not (strides and anchors):
        raise px.PortError("priors", "needs a wire, unless `strides` and `anchors` are given")
    if len(anchors[0]) != 2 or len(anchors) % len(strides):
        message = f"needs pairs of width and height, as many for each of the {len(strides)} strides"
        raise px.PortError("anchors", message)
    share = len(anchors) // len(strides)
    found: dict[int, tuple[tuple[float, ...], ...]] = {}
    for stride, run in itertools.groupby(enumerate(anchors), lambda a: strides[a[0] // share]):
        if stride in found:
            raise px.PortError("strides", f"a level is listed in two places: {stride}")
        found[stride] = tuple((float(width), float(height)) for _, (width, height) in run)
    return found


def _form(
    port: str, tensor: Any, coding: Coding, count: Any, grid: _Grid | None
) -> tuple[Form, Any]:
    """How a tensor holds `count` candidates, and how many numbers each has.

    The sizes that are known decide. An open size goes with an open number of cells, and if that
    leaves a tie, there are more candidates than numbers.
    """
    shape = [px.cast(size, px.s32) for size in tensor.shape]
    if len(shape) in (2, 3):
        batch = [1] * (len(shape) - 2)
        forms: dict[Form, list[Any]] = {"NF": [*batch, count, None], "FN": [*batch, None, count]}
        rows, columns = map(px.known, shape[-2:])
        is_wide = columns > rows if rows and columns and rows != columns else coding.fields_first
        usual, each = "FN" if is_wide else "NF", 1
    elif len(shape) == 4 and grid:
        height, width, each = grid
        forms = {"NCHW": [1, None, height, width], "NHWC": [1, height, width, None]}
        forms |= {"AHWF": [each, height, width, None]} if each > 1 else {}
        usual = tensor.layout or "NCHW"
    else:
        wanted = "2 to 4" if grid else "2 or 3"
        raise px.PortError(port, f"needs {wanted} dimensions, and gets a {tensor.tensor.type}")

    def agreement(form: Form) -> tuple[int, bool]:
        pairs = [(a, b) for a, b in zip(shape, forms[form], strict=True) if b is not None]
        return sum(px.known(a) == px.known(b) for a, b in pairs), form == usual

    form = max(forms, key=agreement)
    each = 1 if form == "AHWF" else each
    message = (
        f"{port} has the shape ({', '.join(['{}'] * len(shape))}), which doesn't hold {{}} boxes; "
        "check the strides and the anchors, and that `image` has the size that the network got"
    )
    for size, wanted in zip(shape, forms[form], strict=True):
        px.require(size % each == 0 if wanted is None else size == wanted, message, *shape, count)
    return form, shape[[wanted is None for wanted in forms[form]].index(True)] // each


def _fields(
    wired: Mapping[str, Source], coding: Coding, stride: int, count: Any, grid: _Grid | None,
    points: int,
) -> dict[str, Field]:  # fmt: skip
    fields: dict[str, Field] = {}
    for stem, names in _tensor_fields(coding).items():
        if (source := wired.get(port := _port_name(stem, stride, coding))) is not None:
            form, total = _form(port, source.tensor, coding, count, grid)
            fields |= split(port, source, form, total, names, coding, points)
    if points and "points" not in fields:
        raise px.PortError(
            "point_count", "no input holds any; wire them, or name them in `tensors`"
        )
    return fields


def _grid_levels(
    wired: Mapping[str, Source], coding: Coding, image: Any, points: int
) -> list[Level]:
    anchors = _anchors_by_stride(coding)
    grids = {
        stride: (-(-image.height // stride), -(-image.width // stride), len(own))
        for stride, own in anchors.items()
    }
    counts = {stride: px.cast(math.prod(grid), px.s32) for stride, grid in grids.items()}
    levels, start = [], px.cast(0, px.s32)
    for stride, grid in grids.items():
        if coding.joined:
            fields = _fields(wired, coding, stride, sum(counts.values()), None, points)
        else:
            fields = _fields(wired, coding, stride, counts[stride], grid, points)
        levels.append(Level(grid[1], grid[0], stride, anchors[stride], start, **fields))
        start = px.cast(start + counts[stride], px.s32) if coding.joined else start
    return levels


def _listed_level(
    wired: Mapping[str, Source], coding: Coding, image: Any, points: int, priors: Any
) -> Level:
    if not coding.joined or coding.activated:
        raise px.PortError("priors", "needs joined levels, and a coding that uses no strides")
    if len(priors.shape) not in (2, 3):
        raise px.PortError("priors", f"needs 2 or 3 dimensions, and gets a {priors.tensor.type}")
    *_, count, numbers = (px.cast(size, px.s32) for size in priors.shape)
    px.require(numbers == 4, "a prior needs 4 numbers, and has {}", numbers)
    fields = _fields(wired, coding, 0, count, None, points)
    listed = Field(Source(priors), "NF", 4, 0, 4)
    return Level(count, 1, 1, ((image.width, image.height),), 0, priors=listed, **fields)


def _require_alike(levels: Sequence[Level]) -> None:
    for level in levels[1:]:
        counts = [each.points and each.points.count for each in (levels[0], level)]
        if counts[0] != counts[1] or bool(level.objectness) != bool(levels[0].objectness):
            message = f"the levels of the strides {levels[0].stride} and {level.stride} differ in "
            raise px.KernelError(message + "their points or their objectness; wire all or none")
        classes = levels[0].scores.count, level.scores.count
        px.require(classes[0] == classes[1], "one level has {} classes, and another {}", *classes)


@px.kernel(
    ports=_ports,
    aliases="FaceDetectorYN, DetectionOutput, face detection, anchors, priors, landmarks, "
    "key points, yunet, yolox, ssd, retinaface, blazeface, scrfd, fcos",
)
def decode_heads(
    image: px.Image[Any],
    priors: px.Tensor[px.f32] | None = None,
    coding: CodingName = "yunet",
    min_score: Share = 0.5,
    labels: Path | None = None,
    names: Names = (),
    strides: Strides = None,
    anchors: Anchors = None,
    tensors: Names = (),
    levels: Levels = "auto",
    activation: Literal["auto", "none", "sigmoid", "softmax"] = "auto",
    point_count: PointCount = 0,
    bins: Annotated[int | None, px.Structural, px.Range(1, 256)] = None,
    variances: Annotated[tuple[float, ...] | None, px.Structural] = None,
    scale: Scales = None,
    zero_point: ZeroPoints = None,
    **inputs: Any,
) -> px.Table[px.Box]:
    """The boxes above `min_score` in a detector's raw heads, with their key points.

    The columns are those of `decode_boxes`. `coding` gives the node its inputs, and the other
    parameters the values that are usual for that kind of network. Set only those that differ.

    Args:
        image: The image that the network got. Only its size is read, which gives the grids.
        priors: Each candidate's centre and size, as shares of the image, in place of a grid.
        coding: The kind of network, which says how its numbers become a box and a score.
        min_score: The score that a box must pass, from 0 to 1. Less finds more boxes.
        labels: A text file with one class name on each line. A background class has a line too.
        names: The class names, in place of a file.
        strides: The pixels in a cell of each level. One that is repeated gets more anchors.
        anchors: Widths and heights in pixels, which are shared evenly among the strides.
        tensors: What each tensor holds, such as `boxes+objectness+scores` and `points`.
        levels: Whether each level has tensors of its own, or all are joined end to end.
        activation: What makes probabilities of the scores. `none` if the network has done it.
        point_count: How many key points a box has. Needed only if they share the scores' tensor.
        bins: How many numbers give each side of a box, as a distribution.
        variances: The factor on the numbers that give a place, and that on those that give a size.
        scale, zero_point: For integers whose wires don't tell it: one value, or one for each input.
    """
    own = _wiring(coding, strides, tensors, levels)
    given: dict[str, Any] = {"anchors": anchors, "bins": bins, "variances": variances}
    given |= {"activation": None if activation == "auto" else activation}
    own = own._replace(**{name: value for name, value in given.items() if value is not None})
    if len(own.variances) != 2:
        raise px.PortError("variances", "needs two numbers")
    wired = sources({n: t for n, t in inputs.items() if t is not None}, scale, zero_point)
    if priors is None:
        found = _grid_levels(wired, own, image, point_count)
    else:
        found = [_listed_level(wired, own, image, point_count, priors)]
    _require_alike(found)
    fault = f"as {coding}, a box has a score above 1; choose an activation, or another coding"
    return decode(found, own, min_score, class_names(labels, names), fault)
