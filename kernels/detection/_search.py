"""Finds the poses at which a model's directions match an image's, from coarse to fine.

Every pose is tried at the coarsest level, and the good ones are followed down the pyramid.
"""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.detection._directions import (
    BLOCK,
    GROUP,
    MISS,
    _add_costs,
    as_byte,
    units_in_turn,
)
from pixloom.kernels.detection._profiles import nearest
from pixloom.kernels.detection._pyramid import _map_level, _pyramid, from_level, map_shape, to_level
from pixloom.kernels.detection._teaching import LEVELS

_COARSE_POINTS = 64
_FINE_POINTS = 256
_STEP = 1.8
"""How far the model's rim moves from one angle or scale to the next, in a level's pixels."""
_WIDEST_STEP = 0.25
_FIRST_SHARE, _LATER_SHARE = 0.75, 0.88
"""How much of the least score a pose needs at the coarsest level, and at the others."""
_TIE = 0.03
"""Poses whose scores are this close can't be told apart yet, as for a nearly round part."""
_CHILDREN = 3
"""The most poses that one pose leads to at the next level."""
_RIVALS = 24
"""The poses at one place that are fitted."""
_REACH = 2
"""How far a pose can move from one level to the next, in the finer one's pixels."""
_WINDOW = 16
_BAND = 16


class Candidate(NamedTuple):
    """The model's origin in the image's pixels, and its angle in radians."""

    score: float
    x: float
    y: float
    angle: float
    scale: float


class Limits(NamedTuple):
    """What is searched for. Angles are in radians."""

    score: Any
    angles: tuple[Any, Any]
    scales: tuple[Any, Any]
    polarity: Any


def is_full_turn(limits: Limits) -> Any:
    return limits.angles[1] - limits.angles[0] > math.tau - 1e-4


def within(limits: Limits, angle: Any, scale: Any) -> tuple[Any, Any]:
    angle = px.select(is_full_turn(limits), angle, px.clamp(angle, *limits.angles))
    return angle, px.clamp(scale, *limits.scales)


def _step(radius: Any, level: Any) -> Any:
    """From one angle to the next, and from one logarithm of the scale to the next."""
    return px.min(_STEP * (1 << level) / radius, _WIDEST_STEP)


def _octaves(scale: Any) -> Any:
    return px.clamp(px.cast(px.log2(scale), px.s32), -LEVELS, LEVELS)


@px.loop
def _turn(model: Any, level: Any, place: Any, pose: Any, polarity: Any, most: Any, out: Any) -> Any:
    """Up to `most` points at an angle and a scale, as `_add_costs` takes them. Gives the count."""
    angle, scale = pose
    own = px.clamp(level - _octaves(scale), 0, LEVELS - 1)
    while own > 0 and model.counts[own] == 0:
        own -= 1
    count = min((model.counts[own] + GROUP - 1) // GROUP * GROUP, most)
    cos, sin = px.cos(angle) * scale / (1 << level), px.sin(angle) * scale / (1 << level)
    xs, ys, turns = [model.points[3 * own + i] for i in range(3)]
    furthest = px.cast(place.reach, px.f32)
    half = px.clamp(place.half, 0, 1 << 24)
    for i in range(count):
        code = as_byte((turns[i] + angle * (1 / math.tau)) * units_in_turn(polarity))
        x = px.clamp(xs[i] * cos - ys[i] * sin, -furthest, furthest)
        y = px.clamp(xs[i] * sin + ys[i] * cos, -furthest, furthest)
        out[0, i] = nearest(x) + px.select((code + 64) & 128 != 0, half, 0)
        out[1, i], out[2, i] = nearest(y), code
    return count


@px.loop
def _list_poses(radius: Any, level: Any, limits: Any, poses: Any) -> None:
    (first, last), (least, most) = limits.angles, limits.scales
    span = min(last - first, math.tau)
    scales = max(int(px.ceil(px.log(most / least) / _step(radius * most, level))), 1)
    for s in range(scales):
        scale = least * px.pow(most / least, (s + 0.5) / scales)
        angles = max(int(px.ceil(span / _step(radius * scale, level))), 1)
        for a in range(angles):
            poses.append((first + span * (a + 0.5) / angles, scale))


@px.loop
def _peaks(
    directions: Any, place: Any, points: Any, count: Any, least: Any, best: Any, most: Any
) -> None:
    """Keep the `most` places that score best among their neighbours, and at `least`."""
    width, worst = (place.width + BLOCK - 1) // BLOCK * BLOCK, count // GROUP * MISS
    allowed = int(worst * (1 - least))
    # The last two rows of a band stay, as the neighbours of the next band's first.
    costs = px.empty((_BAND + 2, directions.width // 2), px.u8)[:, : width + 2]
    costs[:] = 255
    for top in range(0, place.height + 1, _BAND):
        rows = min(place.height - top, _BAND)
        costs[0], costs[1] = costs[_BAND], costs[_BAND + 1]
        _add_costs(
            directions, points, count, place.left, place.top + top, costs[2 : rows + 2, 1:-1]
        )
        costs[rows + 2 :] = 255
        for y in range(1, min(rows + 1, _BAND) + 1):
            above, own, below = costs[y - 1], costs[y], costs[y + 1]
            for first in range(1, width + 1, BLOCK):
                if not _any_within(own[first : first + BLOCK], px.wrap(allowed, px.u8)):
                    continue
                for x in range(first, min(first + BLOCK, place.width + 1)):
                    if own[x] <= allowed:
                        earlier = min(above[x - 1], above[x], above[x + 1], own[x - 1])
                        later = min(below[x - 1], below[x], below[x + 1], own[x + 1])
                        if own[x] < earlier and own[x] <= later:
                            best.push((worst - own[x], x - 1, top + y - 2))
                            if len(best) > most:
                                allowed = worst - best.pop().merit


@px.loop
def _any_within(costs: Any, allowed: Any) -> Any:
    hits = 0
    for x in range(BLOCK):
        hits |= int(costs[x] <= allowed)
    return hits != 0


@px.loop
def _try_all(
    model: Any, directions: Any, place: Any, level: Any, limits: Any, room: Any, found: Any
) -> None:
    """Try every pose at every place, and keep no more than a few for each part that could fit."""
    poses = px.list(angle=px.f32, scale=px.f32, capacity=1 << 14)
    _list_poses(model.summary[0].radius, level, limits, poses)
    size = model.summary[0].radius * limits.scales[0] / (1 << level)
    parts = min(place.width * place.height / size**2, room)
    most = px.clamp(min(16 + int(parts), _CHILDREN * room // len(poses)), 1, room)
    for pose in px.parallel(poses):
        points = px.empty((3, _COARSE_POINTS), px.s32)
        best = px.heap(merit=px.s32, x=px.s32, y=px.s32, capacity=most + 1)
        count = _turn(model, level, place, pose, limits.polarity, _COARSE_POINTS, points)
        if count == 0:
            continue
        _peaks(directions, place, points, count, _FIRST_SHARE * limits.score, best, most)
        for peak in best:
            x, y = from_level(peak.x, level), from_level(peak.y, level)
            found.append((peak.merit / (count // GROUP * MISS), x, y, pose.angle, pose.scale))


@px.loop
def _follow(
    model: Any, directions: Any, place: Any, level: Any, limits: Any, coarse: Any, found: Any
) -> None:
    """Try the poses around each of the `coarse` ones at the next level, and keep the best."""
    radius = model.summary[0].radius
    turns = int(limits.angles[1] > limits.angles[0])
    grows = int(limits.scales[1] > limits.scales[0])
    for start in px.parallel(coarse):
        points = px.empty((3, _FINE_POINTS), px.s32)
        costs = px.empty((2 * _REACH + 1, _WINDOW), px.u16)
        tried = px.list(Candidate, capacity=9)
        left = px.clamp(to_level(start.x - 0.25, level), 0, place.width - 1) - _REACH
        top = px.clamp(to_level(start.y - 0.25, level), 0, place.height - 1) - _REACH
        step, best = _step(radius * start.scale, level), 0.0
        most = px.select(level >= model.summary[0].top - 1, _FINE_POINTS // 2, _FINE_POINTS)
        for s in range(-grows, grows + 1):
            for a in range(-turns, turns + 1):
                pose = within(limits, start.angle + a * step, start.scale * (1 + s * step))
                count = _turn(model, level, place, pose, limits.polarity, most, points)
                _add_costs(directions, points, count, place.left + left, place.top + top, costs)
                least = 1 << 30
                for v in range(2 * _REACH + 1):
                    for u in range(2 * _REACH + 2):
                        least = min(least, costs[v, u] << 8 | v << 4 | u)
                score = 1 - (least >> 8) / (count * MISS)
                x, y = left + (least & 15), top + (least >> 4 & 15)
                tried.append((score, from_level(x, level), from_level(y, level), *pose))
                best = max(best, score)
        tried.sort(key="score", reverse=True)
        for candidate in tried[: min(len(tried), _CHILDREN)]:
            if candidate.score >= max(best - _TIE, _LATER_SHARE * limits.score):
                found.append(candidate)


@px.loop
def _thin_out(
    src: Any, radius: Any, level: Any, rivals: Any, found: Any, kept: Any, most: Any
) -> None:
    """Keep the best first: none that a neighbouring pose beats, and `rivals` at one place."""
    found.sort(key="score", reverse=True)
    kept.clear()
    near = 1.5 * (1 << level)
    crowd = max(near, radius / 8)
    cell = max(crowd, max(src.width, src.height) / 63)
    latest, earlier = px.zeros((66, 66), px.s32), px.list(px.s32, capacity=px.capacity(kept))
    for own in found:
        column, row = [px.clamp(int(at / cell), 0, 63) + 1 for at in (own.x, own.y)]
        step, count = _step(radius * own.scale, level), 0
        for i in range(9):
            link = latest[row + i // 3 - 1, column + i % 3 - 1]
            while link and count < rivals:
                other = kept[link - 1]
                link = earlier[link - 1]
                distance = max(abs(other.x - own.x), abs(other.y - own.y))
                count += int(distance <= crowd)
                if distance <= near:
                    turn = abs(other.angle - own.angle)
                    steps = max(min(turn, abs(math.tau - turn)), abs(other.scale / own.scale - 1))
                    if steps < px.select(other.score > own.score + _TIE, 1.5, 0.5) * step:
                        count = rivals
        if count < rivals and len(kept) < most:
            kept.append(own)
            earlier.append(latest[row, column])
            latest[row, column] = len(kept)


@px.loop
def _candidates(src: Any, template: Any, model: Any, limits: Any, room: Any) -> Any:
    """The poses that are worth fitting, the best first. `room` is the most that can be kept."""
    summary, (least, most) = model.summary[0], limits.scales
    longest = px.cast(px.hypot(template.width, template.height) * most, px.s32)
    reach = px.clamp(longest, 1, src.width + src.height)
    # A large part needs no map at full size, which would take most of the time and the memory.
    finest = px.select(template.width * template.height * least * least >= 96 * 96, 1, 0)
    top = px.clamp(summary.top + _octaves(least), finest, LEVELS - 1)
    bottom = px.clamp(summary.base + _octaves(least), finest, top)
    width, height = (src.width >> finest) + 1, (src.height >> finest) + 1
    directions = px.empty(map_shape(width, height, (reach >> finest) + 2), px.u8)
    pyramid = _pyramid(src, top)
    used = px.clamp(int(summary.radius * most * 1.1), 1, reach)
    found, kept = px.list(Candidate, capacity=_CHILDREN * room), px.list(Candidate, capacity=room)
    for level in range(top, bottom - 1, -1):
        if level < top and not kept:
            break
        place = _map_level(src, pyramid, level, kept, used, limits.polarity, directions)
        found.clear()
        if level == top:
            _try_all(model, directions, place, level, limits, room, found)
        else:
            _follow(model, directions, place, level, limits, kept, found)
        rivals = px.select(level == bottom, _RIVALS, room)
        _thin_out(src, summary.radius, level, rivals, found, kept, room)
    return kept
