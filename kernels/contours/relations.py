"""Distances, angles and intersections between the shapes of two tables."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import CAPACITY, LINE, Capacity, kinds
from pixloom.kernels.contours._fits import axis_angle, degrees_of
from pixloom.kernels.contours._outlines import outlines, shape_of
from pixloom.kernels.contours._polygon import (
    Place,
    along,
    cross,
    dot,
    double,
    minus,
    nearest_on_segment,
    next_index,
    place,
    squared_distance,
)


class Distances(NamedTuple):
    dst: px.Table
    gaps: px.Table[px.Segment]


class _Crossing(NamedTuple):
    x: px.f64
    y: px.f64
    angle: px.f64


class _Arc(NamedTuple):
    """A whole circle, as a part of an outline."""

    centre: Place
    radius: Any


class _Side(NamedTuple):
    start: Place
    end: Place


def _count(outline: Any) -> Any:
    """How many parts an outline has. That of a segment doesn't come back."""
    corners = outline.points.shape[0]
    return px.select(corners == 2, 1, corners)


def _part(outline: Any, i: Any, is_round: bool) -> _Arc | _Side:
    points = outline.points
    if is_round:
        return _Arc(place(points[i]), double(outline.radius))
    return _Side(place(points[i]), place(points[next_index(i, points)]))


def _heading(part: Any, point: Place) -> Place:
    if isinstance(part, _Side):
        return minus(part.end, part.start)
    outward = minus(point, part.centre)
    return Place(-outward.y, outward.x)


def _box_gap(a: Any, b: Any) -> Any:
    """A distance, squared, that no two points of these outlines are below."""
    gap = Place(
        double(px.max(a.left - b.right, b.left - a.right, 0)),
        double(px.max(a.top - b.bottom, b.top - a.bottom, 0)),
    )
    return dot(gap, gap)


@px.loop
def _meetings(p: Any, q: Any, endless: Any) -> Any:
    """Two places, each with whether the parts meet there. An `endless` side is a line."""
    if isinstance(p, _Arc) and isinstance(q, _Side):
        side, arc, goes_on = q, p, endless[1]
    else:
        side, arc, goes_on = p, q, endless[0]
    if isinstance(side, _Arc):
        step = minus(q.centre, p.centre)
        share = 0.5 + (p.radius**2 - q.radius**2) / (2 * dot(step, step))
        foot, half = along(p.centre, step, share), px.sqrt(p.radius**2 / dot(step, step) - share**2)
        return [(along(foot, Place(-step.y, step.x), k * half), half >= 0) for k in (1, -1)]
    step = minus(side.end, side.start)
    if isinstance(arc, _Arc):
        middle = dot(minus(arc.centre, side.start), step) / dot(step, step)
        aside = squared_distance(along(side.start, step, middle), arc.centre)
        half = px.sqrt((arc.radius**2 - aside) / dot(step, step))
        shares = [(middle + k * half, half >= 0) for k in (-1, 1)]
    else:
        other, offset = minus(q.end, q.start), minus(q.start, p.start)
        turn = cross(step, other)
        on_other = endless[1] | _is_share(cross(offset, step) / turn)
        shares = [(cross(offset, other) / turn, (turn != 0) & on_other)]
    return [(along(side.start, step, t), met & (goes_on | _is_share(t))) for t, met in shares]


def _is_share(t: Any) -> Any:
    return (t >= 0) & (t <= 1)


def _nearest(part: Any, point: Place) -> Place:
    if isinstance(part, _Side):
        return nearest_on_segment(point, *part)
    outward = minus(point, part.centre)
    length = px.sqrt(dot(outward, outward))
    outward = Place._make((px.select(length > 0, outward.x, 1), outward.y))
    return along(part.centre, outward, part.radius / px.select(length > 0, length, 1))


def _candidates(part: Any, other: Any) -> list[Place]:
    """If two parts don't meet, one end of their least gap is among the candidates of one."""
    if isinstance(part, _Side):
        return [*part, *([_nearest(part, other.centre)] if isinstance(other, _Arc) else [])]
    if isinstance(other, _Side):
        return []
    near = _nearest(part, other.centre)
    return [near, along(near, minus(part.centre, near), 2)]


@px.loop
def _least_gap(a: Any, b: Any, a_shape: Any, b_shape: Any) -> Any:
    """The squared distance between two outlines, and the nearest point of each."""
    least = x1 = y1 = x2 = y2 = double(math.inf)
    for i in range(_count(a)):
        p = _part(a, i, a_shape is px.Circle)
        for j in range(_count(b)):
            q = _part(b, j, b_shape is px.Circle)
            for u, v in _pairs(p, q, a_shape, b_shape):
                if squared_distance(u, v) < least:
                    least, x1, y1, x2, y2 = squared_distance(u, v), *u, *v
            if a_shape is not px.Point and b_shape is not px.Point:
                for u, met in _meetings(p, q, (False, False)):
                    if met:
                        return double(0), px.Segment(*u, *u)
    return least, px.Segment(x1, y1, x2, y2)


def _pairs(p: Any, q: Any, a_shape: Any, b_shape: Any) -> list[tuple[Place, Place]]:
    if a_shape is px.Point:
        return [(p.start, _nearest(q, p.start))]
    if b_shape is px.Point:
        return [(_nearest(p, q.start), q.start)]
    pairs = [(u, _nearest(q, u)) for u in _candidates(p, q)]
    return pairs + [(_nearest(p, v), v) for v in _candidates(q, p)]


@px.loop
def _contains(outline: Any, shape: Any, point: Any) -> Any:
    """By the even-odd rule. A point on the outline may go either way."""
    if shape is px.Circle:
        return squared_distance(point, outline.points[0]) < outline.radius**2
    crossed, points = 0, outline.points
    a = points[len(points) - 1]
    for b in points:
        if (a.y > point.y) != (b.y > point.y):
            crossed ^= int((cross(minus(b, a), minus(point, a)) > 0) == (b.y > a.y))
        a = b
    return crossed == 1 and len(points) > 2


def _direction(row: Any, shape: Any, columns: Any) -> Any:
    if shape is px.Segment:
        step = minus(Place(row.x2, row.y2), Place(row.x1, row.y1))
        return px.select(dot(step, step) > 0, degrees_of(step), math.nan)
    return row.angle if "angle" in columns else 0 if shape is px.Box else math.nan


@px.loop
def _distances(a: px.Table, b: px.Table, a_outlines: px.Table, b_outlines: px.Table) -> Distances:
    shapes = shape_of(a, "a"), shape_of(b, "b")
    added = {"nearest": px.s32, "distance": px.f32, "inside": px.s32, "turn": px.f32}
    found = px.table(px.capacity(a), **(kinds(a) | added))
    gaps = px.table(px.capacity(a), row=px.s32, **dict.fromkeys((*LINE, "distance"), px.f32))
    for number, row in enumerate(a):
        own = a_outlines[number]
        nearest, inside, least = -1, False, double(math.inf)
        gap = px.Segment(least, least, least, least)
        for k, other in enumerate(b_outlines):
            if _box_gap(own, other) > least or len(own.points) == 0 or len(other.points) == 0:
                continue
            squared, ends = _least_gap(own, other, *shapes)
            if squared > 0:
                within = _contains(other, shapes[1], Place(ends.x1, ends.y1))
            else:
                within = shapes[0] is px.Point
            if (within and not inside) or (within == inside and squared < least):
                nearest, inside, least, gap = k, within, squared, ends
        distance = turn = double(math.nan)
        if nearest >= 0:
            distance, first = px.sqrt(least), _direction(row, shapes[0], kinds(a))
            turn = axis_angle(_direction(b[nearest], shapes[1], kinds(b)) - double(first))
            gaps.append((number, *gap, distance))
        found.append(row, nearest=nearest, distance=distance, inside=inside, turn=turn)
    return Distances(found, gaps)


@px.kernel(
    aliases="pointPolygonTest, distance_pp, distance_pl, distance_cc, angle_ll, gap, clearance"
)
def shape_distance(a: px.Table, b: px.Table) -> Distances:
    """For each shape of `a`, the `nearest` row of `b`, their `distance`, and if it is `inside`.

    The distance is between outlines, and 0 where they meet. A shape that holds it comes before a
    nearer one, and a point on an outline is inside. `turn` is the angle from its direction to the
    other's, above -90 and up to 90. `gaps` has each shortest line, with its `row` of `a`.
    """
    return _distances(a, b, outlines(a, "a"), outlines(b, "b"))


@px.loop
def _add_crossings(p: Any, q: Any, endless: Any, crossings: Any) -> None:
    for point, met in _meetings(p, q, endless):
        if met:
            known = False  # two sides share a corner, and a tangent meets twice
            for earlier in crossings:
                known |= squared_distance(earlier, point) < 1e-12
            if not known:
                u, v = _heading(p, point), _heading(q, point)
                crossings.append((*point, axis_angle(degrees_of(Place(dot(u, v), cross(u, v))))))


@px.loop
def _intersections(
    a: px.Table,
    b: px.Table,
    a_outlines: px.Table,
    b_outlines: px.Table,
    extend: bool,
    room: Capacity,
) -> px.Table:
    shapes = shape_of(a, "a"), shape_of(b, "b")
    endless = [extend & (shape is px.Segment) for shape in shapes]
    found = px.table(room, a=px.s32, b=px.s32, x=px.f32, y=px.f32, turn=px.f32)
    crossings = px.list(_Crossing, capacity=room)
    for m, first in enumerate(a_outlines):
        for n, second in enumerate(b_outlines):
            if _box_gap(first, second) > 0 and not (endless[0] or endless[1]):
                continue
            crossings.clear()
            for i in range(_count(first)):
                p = _part(first, i, shapes[0] is px.Circle)
                for j in range(_count(second)):
                    _add_crossings(p, _part(second, j, shapes[1] is px.Circle), endless, crossings)
            for crossing in crossings:
                found.append((m, n, *crossing))
    return found


@px.kernel(aliases="intersection_lines, intersection_contours_xld, crossing, line intersection")
def intersect_shapes(
    a: px.Table, b: px.Table, extend: bool = False, capacity: Capacity = CAPACITY
) -> px.Table[px.Point]:
    """The points where an outline of `a` crosses one of `b`, with the rows `a` and `b` of the two.

    `turn` is the angle there from the first outline to the second, above -90 and up to 90. With
    `extend`, segments are endless lines. Sides that are parallel don't cross.

    Args:
        extend: Whether segments count as endless lines.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    return _intersections(a, b, outlines(a, "a"), outlines(b, "b"), extend, capacity)
