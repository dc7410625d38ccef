"""Counts tracked objects as they cross a line, and as they enter and leave a zone.

Both remember on which side each object last stood clear of the boundary. So jitter on the boundary
counts nothing, and a gap in a track loses nothing.
"""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import LINE, kinds, require_columns
from pixloom.kernels.contours._polygon import (
    Place,
    cross,
    dot,
    double,
    is_finite,
    minus,
    nearest_on_segment,
    next_index,
    place,
    squared_distance,
)
from pixloom.kernels.contours.relations import _contains
from pixloom.kernels.video._memory import Memory, Room, _recall, _remember, memory_of

Margin = Annotated[float, px.Range(0, 1000)]

_LINE = px.Segment(100, 0, 100, 200)
_ZONE = px.Polygon._make([((50, 50), (150, 50), (150, 150), (50, 150))])


class Crossings(NamedTuple):
    counts: px.Table[px.Segment]
    crossed: px.Table[px.Point]


class Occupancy(NamedTuple):
    counts: px.Table[px.Polygon]
    inside: px.Table[px.Point]


class _Step(NamedTuple):
    counts: px.Table
    rows: px.Table
    memory: Memory


class _Anchor(NamedTuple):
    """Where an object last stood clear of the boundary, or else where it was first seen."""

    track: px.f64
    x: px.f64
    y: px.f64
    last_frame: px.s64
    entry_frame: px.s64
    """When it came into the zone, or 0 while it is outside."""


@px.loop
def _anchor(anchors: Any, room: Any, row: Any, frame: Any) -> Any:
    """The index of an object's anchor. With no room, a new one replaces that longest unseen."""
    oldest = 0
    for i, anchor in enumerate(anchors):
        if anchor.track == row.track:
            anchors[i].last_frame = frame
            return i
        oldest = i if anchor.last_frame < anchors[oldest].last_frame else oldest
    new = (row.track, row.x, row.y, frame, 0)
    if len(anchors) < room:
        anchors.append(new)
        return len(anchors) - 1
    assert anchors[oldest].last_frame < frame, "there are more objects than `capacity`; raise it"
    anchors[oldest] = new
    return oldest


@px.loop
def _cross_line(tracks: px.Table, line: px.Table, before: Memory, margin: Margin) -> _Step:
    anchors = _recall(before, _Anchor)
    frame, forward, backward = int(before[0, 1]) + 1, int(before[0, 2]), int(before[0, 3])
    crossed = px.table(px.capacity(tracks), **(kinds(tracks) | {"direction": px.s32}))
    ends = px.first(line, px.Segment)
    start, stop = Place(double(ends.x1), double(ends.y1)), Place(double(ends.x2), double(ends.y2))
    side = minus(stop, start)
    for row in tracks:
        if not is_finite((row.track, row.x, row.y)):
            continue
        i = _anchor(anchors, before.height - 1, row, frame)
        now, then = cross(minus(row, start), side), cross(minus(anchors[i], start), side)
        if not abs(now) > margin * px.sqrt(dot(side, side)):
            continue
        path = minus(row, anchors[i])
        between_ends = cross(path, minus(start, row)) * cross(path, minus(stop, row)) <= 0
        if now * then < 0 and between_ends:
            forward, backward = forward + int(now > 0), backward + int(now < 0)
            crossed.append(row, direction=1 if now > 0 else -1)
        anchors[i].x, anchors[i].y = row.x, row.y
    counts = px.table(1, forward=px.s64, backward=px.s64, **dict.fromkeys(LINE, px.f32))
    counts.append((forward, backward, *ends))
    return _Step(counts, crossed, _remember(anchors, (frame, forward, backward), before))


@px.loop
def _depth(point: Any, zone: Any) -> Any:
    """How far inside the first polygon of a table a point is. Outside, it is below 0."""
    if len(zone) == 0 or len(zone[0].points) < 3:
        return double(-math.inf)
    corners, nearest = zone[0].points, double(math.inf)
    for i, corner in enumerate(corners):
        foot = nearest_on_segment(point, place(corner), place(corners[next_index(i, corners)]))
        nearest = min(nearest, squared_distance(point, foot))
    return px.sqrt(nearest) if _contains(zone[0], px.Polygon, point) else -px.sqrt(nearest)


@px.loop
def _visit_zone(tracks: px.Table, zone: px.Table, before: Memory, margin: Margin) -> _Step:
    anchors = _recall(before, _Anchor)
    frame, entered, exited = int(before[0, 1]) + 1, int(before[0, 2]), int(before[0, 3])
    inside = px.table(px.capacity(tracks), **(kinds(tracks) | {"frames": px.s64}))
    for row in tracks:
        if not is_finite((row.track, row.x, row.y)):
            continue
        i = _anchor(anchors, before.height - 1, row, frame)
        depth = _depth(place(row), zone)
        if depth > margin and not anchors[i].entry_frame:
            anchors[i].entry_frame, entered = frame, entered + 1
        if depth < -margin and anchors[i].entry_frame:
            anchors[i].entry_frame, exited = 0, exited + 1
        if anchors[i].entry_frame:
            inside.append(row, frames=frame - anchors[i].entry_frame + 1)
    totals = dict.fromkeys(("inside", "entered", "exited"), px.s64)
    counts = px.table(1, **totals, points=list[px.Point])
    counts.append(inside=len(inside), entered=entered, exited=exited, points=())
    if len(zone) > 0:
        counts[0].points = zone[0].points
    return _Step(counts, inside, _remember(anchors, (frame, entered, exited), before))


def _counted(step: Any, tracks: Any, boundary: Any, margin: Any, capacity: Any) -> tuple[Any, Any]:
    require_columns(tracks, "tracks", "track")
    memory = memory_of(_Anchor, capacity)
    counts, rows, after = step(tracks, boundary, memory.previous, margin)
    memory.keep(after)
    return counts, rows


@px.kernel(aliases="LineZone, line crossing, tripwire, people counter, conveyor belt counter")
def count_crossings(
    tracks: px.Table[px.Point], line: px.Segment = _LINE, margin: Margin = 3, capacity: Room = 1000
) -> Crossings:
    """Count the objects of `track_objects` that cross a line, in each direction.

    `counts` is one row with the totals since the first frame, and the line to draw. `forward` is to
    the right over a line that is drawn downwards, and upwards over one that is drawn to the right.
    `crossed` has the rows that crossed in this frame, with a `direction` of 1 or -1.

    Args:
        line: The line to count at. What passes beyond its ends isn't counted.
        margin: How many pixels past the line an object must get, so that jitter counts nothing.
        capacity: The objects that are remembered. Those longest unseen are forgotten first.
    """
    return Crossings(*_counted(_cross_line, tracks, line, margin, capacity))


@px.kernel(aliases="PolygonZone, occupancy, dwell time, intrusion, region counter")
def count_in_zone(
    tracks: px.Table[px.Point], zone: px.Polygon = _ZONE, margin: Margin = 3, capacity: Room = 1000
) -> Occupancy:
    """Count the objects of `track_objects` that are in a zone, and those that came and went.

    `counts` is one row with those `inside` now, the totals that have `entered` and `exited`, and
    the zone to draw. What first shows in the zone has entered it, and what vanishes there hasn't
    exited. `inside` has the rows in the zone, with the `frames` since each came in.

    Args:
        zone: The polygon to count in.
        margin: How many pixels past the outline an object must get, so that jitter counts nothing.
        capacity: The objects that are remembered. Those longest unseen are forgotten first.

    Shown with: tracks="tracks", zone=[[40, 30], [200, 50], [180, 170], [30, 150]]
    """
    return Occupancy(*_counted(_visit_zone, tracks, zone, margin, capacity))
