"""Algorithms on one polygon: a vector or a list of records with an `x` and a `y`."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._hull import _hull_of_sorted, _push_corner, turn

_MOST_ROWS = 4096
_SWEEPS = 2


class Place(NamedTuple):
    """A point with all the digits that products of coordinates need."""

    x: px.f64
    y: px.f64


def double(number: Any) -> Any:
    return px.cast(number, px.f64)


def place(point: Any) -> Place:
    return Place(double(point.x), double(point.y))


def is_finite(numbers: Any) -> Any:
    total: Any = sum(map(double, numbers))
    return abs(total) < math.inf


def minus(a: Any, b: Any) -> Place:
    return Place(place(a).x - b.x, place(a).y - b.y)


def along(a: Any, step: Place, share: Any) -> Place:
    return Place(a.x + share * step.x, a.y + share * step.y)


def dot(u: Place, v: Place) -> Any:
    return u.x * v.x + u.y * v.y


def cross(u: Any, v: Any) -> Any:
    """Above 0 if `v` points clockwise of `u` on the screen."""
    return u.x * v.y - u.y * v.x


def squared_distance(a: Any, b: Any) -> Any:
    return dot(minus(a, b), minus(a, b))


def nearest_on_segment(point: Any, a: Any, b: Any) -> Place:
    side = minus(b, a)
    share = px.select(dot(side, side) > 0, dot(minus(point, a), side) / dot(side, side), 0)
    return along(a, side, px.clamp(share, 0, 1))


def next_index(i: Any, items: Any) -> Any:
    return px.select(i + 1 < items.shape[0], i + 1, 0)


@px.loop
def _area_and_perimeter(points: Any) -> Any:
    """The area is above 0 if the corners go clockwise on the screen."""
    twice, perimeter = double(0), double(0)
    if len(points) > 0:
        a = place(points[len(points) - 1])
        for b in points:
            twice += cross(a, place(b))
            perimeter += px.sqrt(px.cast(squared_distance(a, b), px.f32))
            a = place(b)
    return twice / 2, perimeter


@px.loop
def _append_polygon(found: Any, row: Any, points: Any) -> None:
    area, perimeter = _area_and_perimeter(points)
    found.append(row, points=points, corners=len(points), area=abs(area), perimeter=perimeter)


def _widened(low: Any, high: Any, value: Any) -> tuple[Any, Any]:
    """A range that takes in a value, unless that is NaN. It is faster than `min` and `max`."""
    return px.select(value < low, value, low), px.select(value > high, value, high)


@px.loop
def _bounds(points: Any) -> Any:
    """The least and the greatest `x` and `y`, as left, top, right and bottom."""
    left = top = px.cast(math.inf, px.f32)
    right = bottom = px.cast(-math.inf, px.f32)
    for point in points:
        left, right = _widened(left, right, point.x)
        top, bottom = _widened(top, bottom, point.y)
    return left, top, right, bottom


@px.loop
def _hull_of_rows(points: Any, top: Any, rows: Any, hull: Any) -> None:
    """Points on whole rows need no sort: go down each row's last one, and up each row's first."""
    spans = px.empty(rows, px.f32, channels=2, capacity=_MOST_ROWS)
    ring = px.empty(2 * rows + 1, Place, capacity=2 * _MOST_ROWS + 1)
    for y in range(rows):
        spans[y] = math.inf, -math.inf
    for point in points:
        row = px.cast(point.y - top, px.s32)
        spans[row] = _widened(spans[row, 0], spans[row, 1], point.x)
    count: Any = 0
    for y in range(rows):
        ring[count] = spans[y, 1], top + y
        count += int(spans[y, 1] > -math.inf)
    for y in range(rows - 1, -1, -1):
        ring[count] = spans[y, 0], top + y
        count += int(spans[y, 0] < math.inf)
    # No branch on a turn can be predicted, so sweeps with none first drop most of the dents.
    for _ in range(_SWEEPS):
        a, b, kept = ring[0], ring[1], 1
        for i in range(2, count):
            c = ring[i]
            ring[kept] = b
            kept += int((turn(a, b, c) > 0) | (a.y == b.y) | (b.y == c.y))
            a, b = b, c
        ring[kept], count = b, kept + 1
    hull.clear()
    hull.append(ring[count - 1])
    fixed = 1
    for i in range(count):
        if i > 0 and ring[i].y == ring[i - 1].y:
            fixed = len(hull)
        _push_corner(hull, ring[i], fixed)
    hull.pop()


@px.loop
def _hull_on_rows(points: Any, top: Any, bottom: Any, spare: Any, hull: Any) -> None:
    """As `_convex_hull`. Unless `top` is NaN, all points are finite and lie on whole rows."""
    if 0 <= bottom - top < min(16 * len(points), _MOST_ROWS):
        _hull_of_rows(points, top, int(bottom - top) + 1, hull)
    else:
        spare.clear()
        for point in points:
            if is_finite(place(point)):
                spare.append(place(point))
        spare.sort(key=lambda point: (point.y, point.x))
        _hull_of_sorted(spare, hull)
    if len(hull) == 2 and hull[0] == hull[1]:
        hull.pop()


@px.loop
def _convex_hull(points: Any, spare: Any, hull: Any) -> None:
    """Fill `hull` with its corners, clockwise from the top. `spare` is another list of places."""
    top, bottom, irregular = px.cast(math.inf, px.f32), px.cast(-math.inf, px.f32), 0
    for point in points:
        top, bottom = _widened(top, bottom, point.y)
        irregular |= int(point.y - px.floor(point.y) + (point.x - point.x) != 0)
    _hull_on_rows(points, px.select(irregular != 0, math.nan, top), bottom, spare, hull)


def _circumcentre(a: Any, b: Any, c: Any) -> Place:
    u, v = minus(b, a), minus(c, a)
    towards = Place(dot(u, u) * v.y - dot(v, v) * u.y, dot(v, v) * u.x - dot(u, u) * v.x)
    return along(a, towards, 0.5 / cross(u, v))


@px.loop
def _farthest(points: Any, origin: Any) -> Any:
    """The index of the first point that lies farthest from `origin`, and that distance squared."""
    index: Any = 0
    most = double(0)
    for i, point in enumerate(points):
        squared = squared_distance(point, origin)
        index, most = px.select(squared > most, i, index), px.select(squared > most, squared, most)
    return index, most


@px.loop
def _least_circle(points: Any) -> Any:
    """The least circle around the points, by Elzinga and Hearn's method. There must be a point.

    The circle rests on `a`, `b` and `c`, which may repeat. The farthest point outside it takes the
    place of one or two of them, so it grows at each turn.
    """
    a = place(points[_farthest(points, points[0])[0]])
    b = c = centre = a
    size = double(0)
    while True:
        index, most = _farthest(points, centre)
        if not most > size * (1 + 1e-12):
            break
        new, before = place(points[index]), size
        far = a
        for other in (b, c):
            far = _chosen(squared_distance(other, new) > squared_distance(far, new), other, far)
        centre = along(new, minus(far, new), 0.5)
        size = squared_distance(centre, new)
        first, second = far, far
        if max([squared_distance(centre, old) for old in (a, b, c)]) > size * (1 + 1e-12):
            size = double(math.inf)
            for p, q, rest in ((a, b, c), (b, c, a), (c, a, b)):
                tried = _circumcentre(new, p, q)
                needed = max(squared_distance(tried, new), squared_distance(tried, rest))
                better = needed < size
                centre, size = _chosen(better, tried, centre), min(size, needed)
                first, second = _chosen(better, p, first), _chosen(better, q, second)
        a, b, c = new, first, second
        if not size > before:
            break
    rounded = px.Point._make([px.cast(part, px.f32) for part in centre])
    squares = [
        (px.cast(p.x - rounded.x, px.f32) ** 2 + px.cast(p.y - rounded.y, px.f32) ** 2)
        for p in (a, b, c)
    ]
    return px.Circle._make((*rounded, px.sqrt(min(squares))))


def _chosen(condition: Any, a: Place, b: Place) -> Place:
    return Place._make(px.select(condition, p, q) for p, q in zip(a, b, strict=True))


@px.loop
def _most_aside(points: Any, start: Any, stop: Any) -> Any:
    """Of the corners between two, the one farthest from their chord, and that distance squared."""
    a, b = points[start], points[stop]
    chord = minus(b, a)
    length = dot(chord, chord)
    index, most = start, double(0)
    i = next_index(start, points)
    while i != stop:
        offset = minus(points[i], a)
        reach = dot(offset, chord)
        # All three are multiplied by `length`, so that they are exact and ties stay ties.
        scaled = cross(offset, chord) ** 2
        if reach < 0 or reach > length:
            scaled = squared_distance(points[i], _chosen(reach < 0, place(a), place(b))) * length
        if scaled > most:
            index, most = i, scaled
        i = next_index(i, points)
    return index, most / length


@px.loop
def _drop_straight_corners(kept: Any, limit: Any) -> None:
    """Drop the corners that lie on a slanting line between their neighbours, never two in a row."""
    count = left = len(kept)
    before, i, written = kept[-1], 0, 0
    while i < count and left > 2:
        corner, after = kept[i], kept[(i + 1) % count]
        chord, offset = minus(after, before), minus(corner, before)
        straight = cross(offset, chord) ** 2 <= limit / 2 * dot(chord, chord)
        if straight and chord.x != 0 and chord.y != 0 and dot(offset, minus(after, corner)) >= 0:
            corner, left, i = after, left - 1, i + 1
        kept[written] = before = corner
        i, written = i + 1, written + 1
    while len(kept) > left:
        kept.pop()


@px.loop
def _simplify(points: Any, tolerance: Any, kept: Any) -> None:
    """Fill `kept` by Douglas and Peucker's method, from two corners that lie far apart."""
    kept.clear()
    if len(points) == 0:
        return
    limit = double(tolerance) ** 2
    start, stop, span = 0, 0, double(0)
    for _ in range(3):
        start, span = stop, double(0)
        for step in range(1, len(points)):
            i = start + step if start + step < len(points) else start + step - len(points)
            if squared_distance(points[i], points[start]) > span:
                stop, span = i, squared_distance(points[i], points[start])
    if not span > limit:
        kept.append(points[start])
        return
    stops = px.list(px.s32, capacity=px.capacity(kept))
    stops.append(start)
    stops.append(stop)
    while stops:
        index, aside = _most_aside(points, start, stops[-1])
        if aside > limit:
            stops.append(index)
        else:
            kept.append(points[start])
            start = stops.pop()
    _drop_straight_corners(kept, limit)
