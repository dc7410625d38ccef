"""Follows objects from frame to frame, and gives each a number that lasts."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX, kinds
from pixloom.kernels.contours._polygon import double
from pixloom.kernels.video._assignment import Offer, _assign
from pixloom.kernels.video._memory import Memory, Room, _recall, _remember, memory_of

Frames = Annotated[int, px.Range(0, 100_000)]
Distance = Annotated[float, px.Range(0, 1e6)]
Agility = Annotated[float, px.Range(0.001, 100)]

_ADDED = {"track": px.s32, "vx": px.f32, "vy": px.f32, "age": px.s32, "merged": px.bool}
_MOST_OFFERS = 16
"""A track considers so many of the nearest objects."""
_SLACK = 3
"""Pixels by which even a tiny box that stands still may be off."""
_UNKNOWN_SPEED = 1e4
"""A new track's variance of velocity. All variances are in units of a measured place's."""
_SHARED_FRAMES = 10
"""A track lasts so many frames inside another's blob for each frame that it was seen alone."""


class Tracks(NamedTuple):
    tracks: px.Table[px.Point]


class _Step(NamedTuple):
    tracks: px.Table
    memory: Memory


class _Bounds(NamedTuple):
    left: px.f64
    top: px.f64
    right: px.f64
    bottom: px.f64


class _Object(NamedTuple):
    row: px.s32
    x: px.f64
    y: px.f64
    left: px.f64
    top: px.f64
    right: px.f64
    bottom: px.f64


class _Track(NamedTuple):
    number: px.s32
    """0 until it has been seen often enough."""
    age: px.s32
    missed: px.s32
    """Frames since it was last seen, alone or merged."""
    credit: px.s32
    """The frames that it may yet spend merged."""
    x: px.f64
    y: px.f64
    vx: px.f64
    vy: px.f64
    to_left: px.f64
    """With the next three, how far its box reached from `x`, `y` when it was last alone."""
    to_top: px.f64
    to_right: px.f64
    to_bottom: px.f64
    place_variance: px.f64
    """With the next two, the Kalman filter's covariance, which is the same for both axes."""
    covariance: px.f64
    speed_variance: px.f64
    surprise: px.f64
    """How far it last was from where it was expected."""


def _has(table: Any, names: tuple[str, ...]) -> bool:
    return kinds(table).keys() >= set(names)


def _box_of(track: Any) -> _Bounds:
    x, y = track.x, track.y
    return _Bounds(x - track.to_left, y - track.to_top, x + track.to_right, y + track.to_bottom)


def _covered(part: Any, by: Any) -> Any:
    """The share of one box that lies in another. For a box with no area it is 0."""
    width = px.max(px.min(part.right, by.right) - px.max(part.left, by.left), 0)
    height = px.max(px.min(part.bottom, by.bottom) - px.max(part.top, by.top), 0)
    return width * height / px.max((part.right - part.left) * (part.bottom - part.top), 1e-9)


@px.loop
def _objects(src: Any) -> Any:
    """The rows whose place is known. A point is a box with no size."""
    objects = px.list(_Object, capacity=px.capacity(src))
    for number, row in enumerate(src):
        if _has(src, BOX):
            left, top = double(row.left) - 0.5, double(row.top) - 0.5
            right, bottom = left + row.width, top + row.height
        else:
            left, top, right, bottom = double(row.x), double(row.y), double(row.x), double(row.y)
        x, y = (row.x, row.y) if _has(src, ("x", "y")) else ((left + right) / 2, (top + bottom) / 2)
        if abs(left + top + right + bottom + x + y) < math.inf:
            objects.append((number, x, y, left, top, right, bottom))
    return objects


@px.loop
def _predict(track: Any, agility: Any) -> None:
    jolt = double(agility) ** 2
    track.x, track.y = track.x + track.vx, track.y + track.vy
    track.place_variance += 2 * track.covariance + track.speed_variance + jolt / 4
    track.covariance += track.speed_variance + jolt / 2
    track.speed_variance += jolt
    track.age += 1


@px.loop
def _correct(track: Any, x: Any, y: Any) -> None:
    trust = 1 / (track.place_variance + 1)
    place_gain, speed_gain = track.place_variance * trust, track.covariance * trust
    dx, dy = x - track.x, y - track.y
    track.x, track.y = track.x + place_gain * dx, track.y + place_gain * dy
    track.vx, track.vy = track.vx + speed_gain * dx, track.vy + speed_gain * dy
    track.speed_variance -= speed_gain * track.covariance
    track.place_variance, track.covariance = place_gain, speed_gain
    track.missed, track.surprise = 0, px.hypot(dx, dy)


@px.loop
def _cover(track: Any, objects: Any) -> Any:
    """The object whose box holds most of a numbered track's, and at least half of it, or -1."""
    best, most, box = -1, double(0.5), _box_of(track)
    for i in range(len(objects) if track.number else 0):
        if _covered(box, objects[i]) > most:
            best, most = i, _covered(box, objects[i])
    return best


@px.loop
def _match(tracks: Any, objects: Any, max_distance: Any) -> Any:
    """Each track's object, or -1. Tracks share one where their objects have run together."""
    room = px.capacity(tracks)
    offers, firsts = (
        px.list(Offer, capacity=_MOST_OFFERS * room),
        px.list(px.s32, capacity=room + 1),
    )
    near = px.heap(gain=px.f64, column=px.s32, capacity=_MOST_OFFERS + 1)
    covers = px.empty(len(tracks), px.s32, capacity=room)
    for i, track in enumerate(tracks):
        firsts.append(len(offers))
        covers[i] = _cover(track, objects)
        width, height = track.to_left + track.to_right, track.to_top + track.to_bottom
        reach = max_distance
        if track.number and track.age > 2 and width > 0:
            # A box further away is another object: a bounce is off by only twice the speed.
            speed, size = px.hypot(track.vx, track.vy), (width + height) / 2
            stray = size / 2 + speed * (1 + track.missed / 4) if track.missed else size + 2 * speed
            reach = min(reach, stray + track.surprise + _SLACK)
        for column, seen in enumerate(objects):
            miss = (seen.x - track.x) ** 2 + (seen.y - track.y) ** 2
            if miss < reach * reach:
                growth = (seen.right - seen.left - width) ** 2 + (
                    seen.bottom - seen.top - height
                ) ** 2
                gain = (max_distance**2 - miss) / (1 + growth / (4 * max_distance**2))
                near.push((gain if track.number else gain / 2, column))
                if len(near) > _MOST_OFFERS:
                    near.pop()
        while near:
            gain, column = near.pop()
            offers.append((column, gain))
    firsts.append(len(offers))
    taken = px.zeros(len(tracks), px.s32, capacity=room)
    _assign(offers, firsts, objects, taken)
    for i, track in enumerate(tracks):
        if taken[i] < 0 and track.credit > 0:
            taken[i] = covers[i]
    return taken


def _shared_place(own: Any, before: Any, after: Any, blob: Any, group: Any) -> Any:
    """A track's place along one axis, inside a blob. `group` is where the blob was expected.

    Each end of the blob belongs to the track that was expected furthest out on that side.
    """
    lowest, highest = blob[0] + before, blob[1] - after
    is_first, is_last = own - before <= group[0], own + after >= group[1]
    inside = px.select(
        is_first, lowest, px.select(is_last, highest, px.clamp(own, lowest, highest))
    )
    return px.select((is_first & is_last) | (lowest > highest), (lowest + highest) / 2, inside)


@px.loop
def _new_track(seen: Any, claims: Any, groups: Any, max_gap: Any) -> Any:
    """What shows where another object was expected may be a piece of it, and starts in debt."""
    credit = 0
    for i in range(len(claims)):
        if claims[i] and _covered(seen, groups[i]) > 0.5:
            credit = -_SHARED_FRAMES * max_gap
    x, y = seen.x, seen.y
    reaches = (x - seen.left, y - seen.top, seen.right - x, seen.bottom - y)
    return _Track._make((0, 1, 0, credit, x, y, 0, 0, *reaches, 1, 0, _UNKNOWN_SPEED, 0))


@px.loop
def _report(found: Any, row: Any, track: Any, x: Any, y: Any, merged: Any) -> None:
    found.append(
        row, x=x, y=y, track=track.number, vx=track.vx, vy=track.vy, age=track.age, merged=merged
    )
    if _has(found, BOX) and merged:
        own = found[len(found) - 1]
        own.left, own.top = x - track.to_left + 0.5, y - track.to_top + 0.5
        own.width, own.height = track.to_left + track.to_right, track.to_top + track.to_bottom


def _columns(src: Any) -> dict[str, Any]:
    places = {} if _has(src, ("x", "y")) else dict.fromkeys(("x", "y"), px.f32)
    return kinds(src) | places | _ADDED


@px.loop
def _step(
    src: px.Table, before: Memory, max_distance: Distance, max_gap: Frames, min_frames: Frames,
    agility: Agility,
) -> _Step:  # fmt: skip
    tracks, objects = _recall(before, _Track), _objects(src)
    last_number = int(before[0, 1])
    for i in range(len(tracks)):
        _predict(tracks[i], agility)
    taken = _match(tracks, objects, double(max_distance))

    claims = px.zeros(len(objects), px.s32, capacity=px.capacity(src))
    groups = px.empty(len(objects), _Bounds, capacity=px.capacity(src))
    for i, track in enumerate(tracks):
        if taken[i] >= 0 and track.number:
            box = _box_of(track)
            group = groups[taken[i]] if claims[taken[i]] else box
            groups[taken[i]] = (
                min(group.left, box.left), min(group.top, box.top),
                max(group.right, box.right), max(group.bottom, box.bottom),
            )  # fmt: skip
            claims[taken[i]] += 1
    for i, track in enumerate(tracks):
        if taken[i] >= 0 and not track.number:
            if claims[taken[i]]:
                taken[i] = -1
            else:
                claims[taken[i]], groups[taken[i]] = 1, _box_of(track)

    found = px.table(px.capacity(tracks), **_columns(src))
    kept = px.zeros_like(tracks)
    for i in range(len(tracks)):
        track = tracks[i]
        if taken[i] < 0:
            track.missed += 1
            if track.number and track.missed <= max_gap:
                kept.append(track)
            continue
        seen, merged = objects[taken[i]], claims[taken[i]] > 1
        x, y = seen.x, seen.y
        if merged:
            group = groups[taken[i]]
            across, down = (seen.left, seen.right), (seen.top, seen.bottom)
            x = _shared_place(
                track.x, track.to_left, track.to_right, across, (group.left, group.right)
            )
            y = _shared_place(
                track.y, track.to_top, track.to_bottom, down, (group.top, group.bottom)
            )
            track.credit -= 1
        else:
            track.to_left, track.to_top = x - seen.left, y - seen.top
            track.to_right, track.to_bottom = seen.right - x, seen.bottom - y
            track.credit += _SHARED_FRAMES
        _correct(track, x, y)
        if not track.number and track.age >= min_frames:
            last_number += 1
            track.number = last_number
        if track.number:
            _report(found, src[seen.row], track, x, y, merged)
        kept.append(track)

    for column, seen in enumerate(objects):
        if not claims[column]:
            assert len(kept) < before.height - 1, "there are more objects than `capacity`; raise it"
            kept.append(_new_track(seen, claims, groups, max_gap))
            if min_frames <= 1:
                last_number += 1
                kept[-1].number = last_number
                _report(found, src[seen.row], kept[-1], seen.x, seen.y, False)
    return _Step(found, _remember(kept, (last_number,), before))


@px.kernel(aliases="SORT, TrackMate, KalmanFilter, multi-object tracking, follow objects, identity")
def track_objects(
    src: px.Table,
    max_distance: Distance = 50,
    max_gap: Frames = 10,
    min_frames: Frames = 3,
    agility: Agility = 0.2,
    capacity: Room = 1000,
) -> Tracks:
    """Follow points or boxes through the frames, and give each object a number that lasts.

    `tracks` has the row of each object that is seen in this frame, with its `track` number, its
    velocity `vx`, `vy` in pixels a frame, and its `age` in frames. Where boxes have run together,
    each object keeps a row with its own place and box, and is marked as `merged`.

    Args:
        max_distance: How far an object may be from where it is expected, in pixels. A new object
            is expected to stand still, so this is also the greatest speed.
        max_gap: For how many frames an object may be missing, and keep its number.
        min_frames: In how many frames in a row an object must be seen before it gets a number and a
            row. Raising it leaves out more flicker.
        agility: How much the velocity changes in a frame, compared with the noise of a place.
            Raising it follows turns sooner, and gives noisier velocities.
        capacity: The objects that are remembered at once. A frame with more fails.
    """
    if not (_has(src, ("x", "y")) or _has(src, BOX)):
        raise px.PortError("src", "needs points, with `x` and `y`, or boxes")
    memory = memory_of(_Track, capacity)
    tracks, after = _step(src, memory.previous, max_distance, max_gap, min_frames, agility)
    memory.keep(after)
    return Tracks(tracks)
