"""Calipers: edges to a fraction of a pixel, along regions that follow a pose."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._types import Angle, Opaque, Share
from pixloom.kernels.measurement._caliper import (
    MARGIN,
    Step,
    Strip,
    _find_steps,
    _sample,
    longest_profile,
)
from pixloom.kernels.measurement._edge_curves import Arc, Line, degrees, is_sound, line_along
from pixloom.kernels.measurement._edge_fit import CHOICES, Search, _find_curve, new_tables
from pixloom.runtime.language.poses import direction

Pose = px.Table[px.Pose] | None
Polarity = Literal["any", "rising", "falling"]
Choice = Literal["best", "first", "last"]
Contrast = Annotated[float, px.Range(0, 65535)]
Reach = Annotated[float, px.Range(1, 1000)]
Tolerance = Annotated[float, px.Range(0.1, 100)]
Thickness = Annotated[int, px.Range(1, 1000)]

_SIGNS = {"any": 0, "rising": 1, "falling": -1, "bright": 1, "dark": -1}
_SEGMENT = px.Segment(10, 50, 90, 50)
_CIRCLE = px.Circle(50, 50, 20)
_RECTANGLE = px.Rectangle(50, 50, 80, 20, 0)


class Points(NamedTuple):
    dst: px.Table[px.Point]
    calipers: px.Table[px.Segment]


class MeasuredCircle(NamedTuple):
    dst: px.Table[px.Circle]
    calipers: px.Table[px.Segment]
    edges: px.Table[px.Point]


class MeasuredSegment(NamedTuple):
    dst: px.Table[px.Segment]
    calipers: px.Table[px.Segment]
    edges: px.Table[px.Point]


def _floats(capacity: Any, *names: str) -> Any:
    return px.table(capacity, **dict.fromkeys(names, px.f32))


@px.loop
def _one_caliper(segment: Any, pose: Any, thickness: Any) -> Any:
    """The curve and the strip of a caliper along a segment, and its table: empty if it has none."""
    ends = px.placed(px.first(segment, px.Segment), pose)
    path = line_along(ends)
    start = Line(ends.x1, ends.y1, path.dy, -path.dx, px.cast(thickness, px.f32))
    calipers = px.table(1, px.Segment)
    if is_sound(path):
        calipers.append(ends)
    # The length's last digits must not decide whether a profile has its last row.
    return start, Strip(0.5, 1.0, thickness, 0.0, path.length + 1e-3), calipers


@px.loop(aliases="profile_line, improfile, Plot Profile, measure_projection, line scan")
def measure_profile(
    src: Opaque[Any],
    segment: px.Segment = _SEGMENT,
    pose: Pose = None,
    thickness: Thickness = 1,
) -> Points:
    """The grey `value` at each pixel's `distance` along a segment, with its `x` and `y`.

    Values between pixels are interpolated, and colours count by their luma. Places outside the
    image, and those with no data, have no row.

    Args:
        segment: Where to read, in the frame of `pose` if that is wired.
        thickness: How many pixels across the segment are averaged. More lower the noise.
    """
    start, strip, calipers = _one_caliper(segment, pose, thickness)
    rows = _floats(longest_profile(src), "x", "y", "distance", "value")
    if calipers:
        profile, first, _ = _sample(src, start, strip, 0)
        for k, value in enumerate(profile):
            if value == value and first + k <= strip.far:
                rows.append((*start.normal(0.5).at(first + k), first + k, value))
    return Points(rows, calipers)


@px.loop(aliases="measure_pos, caliper, scan edges, edge tool, subpixel edges, count teeth")
def measure_edges(
    src: Opaque[Any],
    segment: px.Segment = _SEGMENT,
    pose: Pose = None,
    thickness: Thickness = 5,
    polarity: Polarity = "any",
    contrast: Contrast = 0,
) -> Points:
    """Each edge that a segment crosses, to a fraction of a pixel, in order from its start.

    A row has the edge's `x` and `y`, its `distance` from the start, its `gap` from the edge before,
    and its `contrast`, which is above 0 where the image gets brighter.

    Args:
        segment: Where to search, in the frame of `pose` if that is wired.
        thickness: How many pixels across the segment are averaged. More lower the noise, if the
            edges cross it squarely.
        polarity: Whether the image gets brighter (`rising`) or darker along the segment.
        contrast: The least height of an edge, in grey values. At 0, an edge must stand out from
            the noise and have a quarter of the strongest one's height.
    """
    start, strip, calipers = _one_caliper(segment, pose, thickness)
    rows = _floats(longest_profile(src), "x", "y", "distance", "gap", "contrast")
    if calipers:
        steps, before = px.list(Step, capacity=longest_profile(src)), math.nan
        _find_steps(src, start, strip, MARGIN, _SIGNS[polarity], contrast, steps)
        for step in steps:
            rows.append((*start.normal(0.5).at(step.at), step.at, step.at - before, step.contrast))
            before = step.at
    return Points(rows, calipers)


@px.loop(aliases="add_metrology_object_line_measure, fit line to edges, find line, straight edge")
def measure_line(
    src: Opaque[Any],
    segment: px.Segment = _SEGMENT,
    pose: Pose = None,
    search: Reach = 10,
    polarity: Polarity = "any",
    choice: Choice = "best",
    contrast: Contrast = 0,
    tolerance: Tolerance = 2,
    min_score: Share = 0.4,
) -> MeasuredSegment:
    """Find a straight edge near a segment, to a fraction of a pixel, passing over burrs and dirt.

    `dst` is the edge beside the segment, with its `angle`, or no row if there is none. `error`,
    `score`, `calipers` and `edges` are as in `measure_circle`. The calipers cross the segment from
    its left to its right, which is downwards if it points to the right.

    Args:
        segment: Where the edge is expected, in the frame of `pose` if that is wired.
        search: How many pixels to search on each side of it.
        polarity: Whether the image gets brighter (`rising`) or darker along the calipers.
        choice: Which of several edges to take. The `best` is strong and near the segment.
        contrast: The least height of an edge, in grey values. At 0 it follows from the image.
        tolerance: How many pixels an edge point may lie from the line and still count.
        min_score: The least share of the calipers that must find the line.
    """
    expected = line_along(px.placed(px.first(segment, px.Segment), pose))
    wanted = Search(
        -search, search, _SIGNS[polarity], contrast, CHOICES.index(choice), tolerance, min_score
    )
    calipers, edges = new_tables(1)
    line, _, error, score = _find_curve(src, expected, wanted, calipers, edges)
    rows = _floats(1, *px.Segment._fields, "angle", "error", "score")
    if score > 0:
        ends = (*line.normal(0.0).at(0), *line.normal(1.0).at(0))
        rows.append((*ends, degrees(line.dx, line.dy), error, score))
    return MeasuredSegment(rows, calipers, edges)


@px.loop(aliases="fit arc to edges, find arc, corner radius, fillet")
def measure_arc(
    src: Opaque[Any],
    circle: px.Circle = _CIRCLE,
    pose: Pose = None,
    start: Angle = 0,
    sweep: Angle = 90,
    search: Reach = 10,
    polarity: Polarity = "any",
    choice: Choice = "best",
    contrast: Contrast = 0,
    tolerance: Tolerance = 2,
    min_score: Share = 0.4,
) -> MeasuredCircle:
    """As `measure_circle`, from a part of the circle, such as a rounded corner.

    A short arc says little about its centre and radius, so give it all the edge that there is.

    Args:
        circle: Where the edge is expected, in the frame of `pose` if that is wired.
        start: Where the arc starts, in degrees clockwise from the frame's x axis.
        sweep: How many degrees it goes on, clockwise if above 0.
        search: How many pixels to search on each side of it.
        polarity: Whether the image gets brighter (`rising`) or darker outwards.
        choice: Which of several edges to take, outwards. The `best` is strong and near the arc.
        contrast: The least height of an edge, in grey values. At 0 it follows from the image.
        tolerance: How many pixels an edge point may lie from the arc and still count.
        min_score: The least share of the calipers that must find the arc.
    """
    disc = px.placed(px.first(circle, px.Circle), pose)
    turned = px.placed(px.Pose(0.0, 0.0, start), pose).angle
    expected = Arc(disc.x, disc.y, disc.radius, turned * (math.pi / 180), sweep * (math.pi / 180))
    inward = min(search, disc.radius)  # past the centre lies the other side's edge
    wanted = Search(
        -inward, search, _SIGNS[polarity], contrast, CHOICES.index(choice), tolerance, min_score
    )
    calipers, edges = new_tables(1)
    arc, _, error, score = _find_curve(src, expected, wanted, calipers, edges)
    rows = _floats(1, *px.Circle._fields, "diameter", "error", "score")
    if score > 0:
        rows.append((arc.x, arc.y, arc.radius, 2 * arc.radius, error, score))
    return MeasuredCircle(rows, calipers, edges)


@px.kernel(
    aliases="add_metrology_object_circle_measure, fit circle to edges, find circle, hole diameter"
)
def measure_circle(
    src: Opaque[Any],
    circle: px.Circle = _CIRCLE,
    pose: Pose = None,
    search: Reach = 10,
    polarity: Polarity = "any",
    choice: Choice = "best",
    contrast: Contrast = 0,
    tolerance: Tolerance = 2,
    min_score: Share = 0.4,
) -> MeasuredCircle:
    """Find a round edge near a circle, to a fraction of a pixel, passing over burrs and dirt.

    `dst` has its `x`, `y`, `radius` and `diameter`, or no row if there is none. `error` is the RMS
    distance of the edge points that were used, and `score` the share of the calipers that gave one.
    `calipers` are the lines that were searched, and `edges` the points found on them, each with its
    `deviation` outwards and `pass` unless it is an outlier.

    Args:
        circle: Where the edge is expected, in the frame of `pose` if that is wired.
        search: How many pixels to search on each side of it.
        polarity: Whether the image gets brighter (`rising`) or darker outwards.
        choice: Which of several edges to take, outwards. The `best` is strong and near the circle.
        contrast: The least height of an edge, in grey values. At 0 it follows from the image.
        tolerance: How many pixels an edge point may lie from the circle and still count.
        min_score: The least share of the calipers that must find the circle.
    """
    found: MeasuredCircle = measure_arc(
        src, circle, pose, 0, 360, search, polarity, choice, contrast, tolerance, min_score
    )
    return found


@px.loop(aliases="measure_pairs, caliper, edge pair, stripe, gap, thickness, distance across")
def measure_width(
    src: Opaque[Any],
    rectangle: px.Rectangle = _RECTANGLE,
    pose: Pose = None,
    polarity: Literal["any", "bright", "dark"] = "any",
    sides: Literal["outer", "inner"] = "outer",
    contrast: Contrast = 0,
    tolerance: Tolerance = 2,
    min_score: Share = 0.4,
) -> MeasuredSegment:
    """The distance between the two straight sides of a part or a gap, to a fraction of a pixel.

    Each side is found as by `measure_line`. `dst` is the segment from one to the other, square to
    them even if the rectangle isn't, with its `width` and the `taper` between them in degrees. It
    has no row unless both are found. `error` and `score` are those of the worse side.

    Args:
        rectangle: Its `width` crosses both sides, and its `height` is how much of them is used. It
            is in the frame of `pose` if that is wired.
        polarity: Whether what lies between the sides is `bright` or `dark`.
        sides: The `outer` edges, as a caliper's jaws close on a part, or the `inner` ones, as they
            open from the rectangle's centre.
        contrast: The least height of an edge, in grey values. At 0 it follows from the image.
        tolerance: How many pixels an edge point may lie from its side and still count.
        min_score: The least share of the calipers that must find each side.
    """
    region = px.placed(px.first(rectangle, px.Rectangle), pose)
    cos, sin = direction(region.angle)
    reach, is_inner = region.width / 2, sides == "inner"
    middle = Line(region.x, region.y, sin, -cos, region.height if 0 < reach < 1e6 else 0)
    calipers, edges = new_tables(2)
    rows = _floats(1, *px.Segment._fields, "width", "taper", "error", "score")
    lines = px.list(**dict.fromkeys(Line._fields, px.f32), capacity=2)
    sign, error, score = _SIGNS[polarity], 0.0, 1.0
    for second in range(2):
        near = 0.0 if is_inner and second else -reach
        far = 0.0 if is_inner and not second else reach
        choice = CHOICES.index("first") if second == is_inner else CHOICES.index("last")
        if second and not is_inner:  # the same lines are searched again
            calipers.clear()
        wanted = Search(near, far, sign, contrast, choice, tolerance, min_score)
        side = _find_curve(src, middle, wanted, calipers, edges)
        lines.append(side.curve)
        sign = -side.sign if side.sign else -sign
        error, score = max(error, side.error), min(score, side.score)
    a, b = Line(*lines[0]), Line(*lines[1])
    between = line_along(px.Segment(0.0, 0.0, a.dx + b.dx, a.dy + b.dy))
    ray = Line((a.x + b.x) / 2, (a.y + b.y) / 2, between.dx, between.dy, 0.0).normal(0.5)
    start, end = a.crossing(ray), b.crossing(ray)
    if score > 0 and end > start:
        taper = abs(degrees(a.dx * b.dx + a.dy * b.dy, a.dx * b.dy - a.dy * b.dx))
        rows.append((*ray.at(start), *ray.at(end), end - start, taper, error, score))
    return MeasuredSegment(rows, calipers, edges)
