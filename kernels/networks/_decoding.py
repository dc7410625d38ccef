"""The one loop that turns any detector's candidates into a table of boxes.

Nearly all candidates score too low. So the least score is first turned into the network's own
numbers, and only the candidates that reach it get an exponential or have their box read.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX
from pixloom.kernels.networks._codings import Coding, Prior
from pixloom.kernels.networks._fields import Field
from pixloom.kernels.networks._layouts import Names, label_column
from pixloom.runtime.language.loops.objects import opened
from pixloom.runtime.language.loops.tracing import trace_call
from pixloom.runtime.language.shapes import key_point_columns

_HIGHEST_SCORE = 1.05
"""A quantised network's scores can pass 1 a little."""


class Level(NamedTuple):
    """A grid of cells, each of which has a candidate for each anchor."""

    width: Any
    height: Any
    stride: int
    anchors: tuple[tuple[Any, ...], ...]
    start: Any
    """The position of its first candidate, in tensors that list those of several levels."""
    boxes: Field
    scores: Field
    objectness: Field | None = None
    points: Field | None = None
    stated: Field | None = None
    """The class, if the network has chosen it."""
    priors: Field | None = None
    """Places and sizes that replace the grid's, as shares of the only anchor."""


class _Candidate(NamedTuple):
    position: Any
    anchor: Any
    y: Any
    x: Any


def _candidate(level: Level, coding: Coding, anchor: Any, y: Any, x: Any) -> _Candidate:
    if coding.anchors_first:
        return _Candidate(level.start + (anchor * level.height + y) * level.width + x, anchor, y, x)
    position = (y * level.width + x) * len(level.anchors) + anchor
    return _Candidate(level.start + position, anchor, y, x)


def _raw(field: Field, at: _Candidate, number: Any) -> Any:
    own = field.first + number
    channel = at.anchor * field.total + own
    index = {
        "NF": (at.position, own), "FN": (own, at.position), "NCHW": (channel, at.y, at.x),
        "NHWC": (at.y, at.x, channel), "AHWF": (at.anchor, at.y, at.x, own),
    }[field.form]  # fmt: skip
    tensor = field.source.tensor
    return opened(tensor)[(0,) * (len(tensor.shape) - len(index)) + index]


class _Gate(NamedTuple):
    """A candidate can pass only if one of a field's numbers, from `first` on, reaches `floor`."""

    field: Field
    first: int
    floor: Any
    is_relative: bool
    """Whether each number counts by its lead over the first."""


def _gate(level: Level, coding: Coding, min_score: Any) -> _Gate:
    """It holds whatever the other factor of the score is."""
    field, first = (level.objectness, 0) if level.objectness else (level.scores, coding.first_class)
    # A softmax gives a class at most the sigmoid of its lead over the background.
    is_relative = coding.activation == "softmax" and not level.objectness
    least = (min_score**2 if coding.root else min_score) / _HIGHEST_SCORE
    real = least if coding.activation == "none" else px.log(least / (1 - least))
    floor = real / field.source.scale + (0 if is_relative else field.source.zero_point)
    return _Gate(field, first, -math.inf if is_relative and not first else floor, is_relative)


def _reaches(gate: _Gate, at: _Candidate, number: Any) -> Any:
    raw = _raw(gate.field, at, number)
    lead = raw - _raw(gate.field, at, 0) if gate.is_relative else raw
    return px.select(lead >= gate.floor, 1, 0)


@px.loop
def _mark_promising(marks: Any, level: Any, coding: Any, gate: Any, anchor: Any, y: Any) -> None:
    """Mark the candidates in a row of cells that may pass. Both loops read along the memory."""
    if gate.field.form in ("FN", "NCHW"):
        marks[:] = 0
        for k in range(gate.first, gate.field.count):
            for x in range(level.width):
                marks[x] |= _reaches(gate, _candidate(level, coding, anchor, y, x), k)
    else:
        for x in range(level.width):
            at, mark = _candidate(level, coding, anchor, y, x), 0
            for k in range(gate.first, gate.field.count):
                mark |= _reaches(gate, at, k)
            marks[x] = mark


def _held_fields(level: Level) -> dict[str, Field]:
    return {name: own for name, own in level._asdict().items() if isinstance(own, Field)}


@px.loop
def _read(numbers: Any, level: Any, at: Any) -> None:
    """Copy a candidate's fields, as real numbers."""
    for name, field in _held_fields(level).items():
        tensor, scale, zero_point = field.source
        for k in range(field.count):
            raw = _raw(field, at, k)
            numbers[name][k] = raw if tensor.dtype.is_float else (raw - zero_point) * scale


def _activated(value: Any, coding: Coding) -> Any:
    return value if coding.activation == "none" else 1 / (1 + px.exp(-value))


@px.loop
def _best_class(numbers: Any, coding: Any) -> Any:
    """A candidate's class and score."""
    scores = numbers["scores"]
    index, best = coding.first_class, scores[coding.first_class]
    for k in range(coding.first_class + 1, len(scores)):
        if scores[k] > best:
            index, best = k, scores[k]
    if coding.activation == "softmax":
        total: Any = 0.0
        for other in scores:
            total += px.exp(other - best)
        score: Any = 1 / total
    else:
        score = _activated(best, coding)
    if "objectness" in numbers:
        score *= _activated(numbers["objectness"][0], coding)
        if coding.root:
            score = px.sqrt(score)
    return index, score


@px.loop
def _stated_class(stated: Any, source: Any, names: Any) -> Any:
    index = round(stated)
    # A quantised class is whole only to within a step.
    if (
        not abs(index - stated) <= (0 if source.tensor.dtype.is_float else source.scale)
        or index < 0
    ):
        raise ValueError("as corners, a box's class is no whole number; choose another coding")
    if names and index >= len(names):
        raise ValueError("a box has a class that has no label")
    return index


@px.loop
def _mean_bin(bins: Any) -> Any:
    highest = bins[0]
    for value in bins:
        highest = max(highest, value)
    total: Any = 0.0
    weighted: Any = 0.0
    for k, value in enumerate(bins):
        weight = px.exp(value - highest)
        total, weighted = total + weight, weighted + weight * k
    return weighted / total


def _in_x_order(numbers: Any, count: int, coding: Coding) -> list[Any]:
    return [numbers[i ^ coding.y_first] for i in range(count)]


def _chosen(number: Any, options: Sequence[Any]) -> Any:
    """`options[number]`, for a number that is known only at run time."""
    chosen = options[0]
    for i, option in enumerate(options[1:], 1):
        chosen = px.select(number == i, option, chosen)
    return chosen


def _prior(numbers: Any, level: Level, coding: Coding, at: _Candidate) -> list[Any]:
    sides = zip(*level.anchors, strict=True)
    width, height = (px.cast(_chosen(at.anchor, side), px.f32) for side in sides)
    if level.priors:
        x, y, across, down = _in_x_order(numbers["priors"], 4, coding)
        return [x * width, y * height, across * width, down * height, level.stride]
    x, y = ((px.cast(cell, px.f32) + coding.offset) * level.stride for cell in (at.x, at.y))
    return [x, y, width, height, level.stride]


@px.loop
def _box(numbers: Any, coding: Any, prior: Any) -> Any:
    """Left, top, width and height. The numbers are overwritten on the way."""
    for k in range(4 * (coding.bins > 1)):
        numbers[k] = _mean_bin(numbers[k * coding.bins : (k + 1) * coding.bins])
    for k in range(coding.activated):
        numbers[k] = _activated(numbers[k], coding)
    ordered = _in_x_order(numbers, 4, coding)
    return coding.box(prior, *[ordered[k] * coding.variances[k // 2] for k in range(4)])


@px.loop
def _place_points(numbers: Any, coding: Any, prior: Any) -> None:
    for first in range(0, len(numbers), coding.point_numbers):
        point = numbers[first : first + coding.point_numbers]
        x, y = _in_x_order(point, 2, coding)
        point[0], point[1] = coding.point(prior, x * coding.variances[0], y * coding.variances[0])
        if coding.point_numbers > 2:
            point[2] = _activated(point[2], coding)


def _point_columns(level: Level, coding: Coding) -> list[str]:
    count = level.points.count // coding.point_numbers if level.points else 0
    return [name for i in range(count) for name in key_point_columns(i)[: coding.point_numbers]]


@px.loop
def _decoded(levels: Any, coding: Any, min_score: Any, names: Any, fault: Any) -> Any:
    points = _point_columns(levels[0], coding)
    labels = {"label": names} if names else {}
    boxes = px.table(
        sum([level.width * level.height * len(level.anchors) for level in levels]),
        **dict.fromkeys(BOX, px.f32), score=px.f32, index=px.s32, **labels,
        **dict.fromkeys(points, px.f32),
    )  # fmt: skip
    numbers = {name: px.empty(f.count, px.f32) for name, f in _held_fields(levels[0]).items()}
    marks = px.empty(px.max([level.width for level in levels]), px.u8)
    prior = px.empty(len(Prior._fields), px.f32)
    gates = [_gate(level, coding, min_score) for level in levels]
    # Only the reading is written out for each level. The arithmetic, which is long, stands once.
    for number in range(len(levels)):
        for anchor in range(_chosen(number, [len(level.anchors) for level in levels])):
            for y in range(_chosen(number, [level.height for level in levels])):
                for i, level in enumerate(levels):
                    if number == i:
                        _mark_promising(marks, level, coding, gates[i], anchor, y)
                for x in range(_chosen(number, [level.width for level in levels])):
                    if not marks[x]:
                        continue
                    for i, level in enumerate(levels):
                        if number == i:
                            at = _candidate(level, coding, anchor, y, x)
                            _read(numbers, level, at)
                            prior[:] = _prior(numbers, level, coding, at)
                    index, score = _best_class(numbers, coding)
                    if not score > min_score:
                        continue
                    if score > _HIGHEST_SCORE:
                        raise ValueError(fault)
                    if levels[0].stated:
                        index = _stated_class(numbers["stated"][0], levels[0].stated.source, names)
                    cells = _cells(numbers, coding, Prior(*prior), points)
                    boxes.append(**cells, score=score, index=index, **dict.fromkeys(labels, index))
    return boxes


@px.loop
def _cells(numbers: Any, coding: Any, prior: Any, points: Any) -> Any:
    box = dict(zip(BOX, _box(numbers["boxes"], coding, prior), strict=True))
    if points:
        _place_points(numbers["points"], coding, prior)
    return box | {name: numbers["points"][k] for k, name in enumerate(points)}


def decode(
    levels: Sequence[Level], coding: Coding, min_score: Any, names: Names, fault: str
) -> Any:
    """The candidates above `min_score`. A score above 1 fails the run with the message `fault`."""
    for level in (level for level in levels if not level.stated):
        label_column(names, level.scores.count)
    # No port or parameter can carry the levels, so the loop gets them as a function would.
    arguments = {
        "levels": tuple(levels), "coding": coding, "min_score": min_score, "names": names,
        "fault": fault,
    }  # fmt: skip
    return trace_call(_decoded.source, arguments, lambda boxes: {"dst": boxes})["dst"]
