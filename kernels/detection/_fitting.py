"""Fits a pose to the edges under a model, by robust least squares, and scores it."""

import math
from typing import Any

import pixloom as px
from pixloom.kernels._linear import solved
from pixloom.kernels.detection._directions import as_byte, turns, units_in_turn
from pixloom.kernels.detection._profiles import (
    DX,
    DY,
    POINTS,
    X,
    Y,
    _profiles,
    _skews,
    centroid,
    nearest,
)
from pixloom.kernels.detection._search import Candidate, within
from pixloom.kernels.detection._teaching import RISE, SPACING, WEIGHT

_ROUGH_POINTS = 128
_MOST_STEPS = 5
"""Of the rough fit to a few points, and again of the exact fit to all."""
_HOPEFUL = 0.85
"""The share of the least score below which a fit is given up."""
_LANES = 16
_FAINT = 0.15
"""An edge with less than this share of the match's contrast is shading, and not the part's."""
_DAMPING = 1e-3
"""Keeps still what the edges leave open, such as the angle of a disc."""
_SHARED = 0.35
"""A match that owes this share of its edges to better matches is no part of its own."""
_CLEARLY = 0.08
"""A lead in the search's score that a fit doesn't turn round."""
_THERE, _OFFSET = range(2)
"""The rows of what was seen of each edge: how surely from 0 to 1, and how many pixels off."""


def _ramp(value: Any, zero: float, one: float) -> Any:
    """From 0 to 1 between two values, and 0 for NaN."""
    return px.min(px.max(0.0, (value - zero) * (1 / (one - zero))), 1.0)


def _known(value: Any, is_known: Any) -> Any:
    return px.select(is_known, value, 0.0)


@px.loop
def _dot(a: Any, b: Any) -> Any:
    """Summed in lanes, since a single running sum of floats can't be vectorised."""
    lanes, whole = px.zeros(_LANES, px.f32), len(a) // _LANES * _LANES
    for first in range(0, whole, _LANES):
        for i in range(_LANES):
            lanes[i] += a[first + i] * b[first + i]
    total = 0.0
    for i in range(whole, len(a)):
        total += a[i] * b[i]
    return total + sum([lanes[i] for i in range(_LANES)])


@px.loop
def _place(edges: Any, pose: Any, lines: Any) -> None:
    """The edges under a pose. A step is never under a pixel, which is as sharp as an image gets."""
    cos, sin = px.cos(pose.angle), px.sin(pose.angle)
    for i in range(edges.width):
        x, y, dx, dy = [edges[row, i] for row in (X, Y, DX, DY)]
        step = max(edges[SPACING, i] * pose.scale, 1.0)
        lines[X, i] = pose.x + (x * cos - y * sin) * pose.scale
        lines[Y, i] = pose.y + (x * sin + y * cos) * pose.scale
        lines[DX, i], lines[DY, i] = (dx * cos - dy * sin) * step, (dx * sin + dy * cos) * step


def _slopes(samples: list[Any]) -> list[Any]:
    return [after - before for before, after in zip(samples, samples[2:], strict=False)]


def _rising(samples: list[Any], polarity: str, rise: Any) -> list[Any]:
    """A profile, turned over if it falls and the polarity doesn't matter."""
    return samples if polarity == "same" else [px.select(rise < 0, -s, s) for s in samples]


def _edge_nearby(samples: list[Any], polarity: str) -> tuple[Any, Any, Any]:
    """As `_edge_here`, for the steepest edge in nine samples. A near one counts for more."""
    slopes = _slopes(_rising(samples, polarity, sum(samples[5:8]) - sum(samples[1:4])))
    best: Any = 0.0
    place, height = best, best
    for i in range(1, 6):
        before, own, after = slopes[i - 1 : i + 2]
        merit = _known(own * (1 - 0.15 * abs(i - 3)), (own > before) & (own >= after))
        past = 0.5 * (after - before) / (2 * own - before - after)
        place = px.select(merit > best, i - 3 + past, place)
        height, best = px.select(merit > best, own, height), px.max(best, merit)
    return 1.0, place, height


def _edge_here(samples: list[Any], polarity: str, give: Any) -> tuple[Any, Any, Any]:
    """How surely seven samples have an edge in their middle, how many steps off, and its rise.

    An edge whose steepest place is a step further away counts for `give`.
    """
    samples = _rising(samples, polarity, samples[4] - samples[2])
    slopes = _slopes(samples)
    steepest = px.max(*slopes[1:4])
    on_it = _ramp(slopes[2] / steepest, 0.4, 0.65)
    beside_it = give * _ramp(steepest / px.max(steepest, slopes[0], slopes[4]), 0.75, 1)
    rise = px.select(beside_it > on_it, steepest, slopes[2])
    return px.max(on_it, beside_it), centroid(samples), rise


@px.loop
def _look(
    src: Any, edges: Any, pose: Any, radius: Any, polarity: Any, rough: Any, seen: Any
) -> Any:
    """Look for each edge near its place, or if `rough` a little further. Gives the score."""
    count = edges.width
    lines, profiles = px.empty((4, POINTS), px.f32)[:, :count], px.empty((9, POINTS), px.f32)
    work = px.empty((4, POINTS), px.f32)
    rises, skews, gains, ones = [work[k, :count] for k in range(4)]
    there, offsets = seen[_THERE, :count], seen[_OFFSET, :count]
    _place(edges, pose, lines)
    _profiles(src, lines, px.select(rough, 4, 3), profiles)
    if rough:
        for i in range(count):
            samples = [profiles[k, i] for k in range(9)]
            there[i], offsets[i], rises[i] = _edge_nearby(samples, polarity)
    else:
        # Large parts differ by more pixels, and clutter can't pass for them so easily.
        give = _ramp(radius * pose.scale, 45, 80)
        for i in range(count):
            near = [profiles[k, i] for k in range(7)]
            there[i], offsets[i], rises[i] = _edge_here(near, polarity, give)
    for i in range(count):
        x, y = lines[X, i], lines[Y, i]
        inside = min(x, y, src.width - 1 - x, src.height - 1 - y) >= 0
        found = inside & (rises[i] > 0) & (abs(offsets[i]) < 3)
        there[i], rises[i], shift = [_known(row[i], found) for row in (there, rises, offsets)]
        offsets[i] = shift * max(edges[SPACING, i] * pose.scale, 1.0)
        shift = _known(shift, rough)
        lines[X, i], lines[Y, i] = x + shift * lines[DX, i], y + shift * lines[DY, i]
    _skews(src, lines, skews)
    for i in range(count):
        skew = skews[i]
        there[i] *= _ramp(skew / rises[i], 1.15, 0.7)
        skews[i], gains[i], ones[i] = _known(skew, skew < math.inf), rises[i] / edges[RISE, i], 1
    # Along a true edge only noise changes the brightness. In texture, it changes as much as across.
    noise = _dot(skews, ones) / count
    for i in range(count):
        skews[i] = min(skews[i], noise)
    noise = _dot(skews, ones) / count
    faint = _FAINT * _dot(there, gains) / _dot(there, ones)
    for i in range(count):
        there[i] *= _ramp(gains[i] / faint, 0.7, 1.3) * _ramp(rises[i] / noise, 1.5, 3)
    return _dot(there, edges[WEIGHT]) / _dot(ones, edges[WEIGHT])


@px.loop
def _improve(edges: Any, seen: Any, pose: Any, radius: Any, limits: Any, slack: Any) -> Any:
    """The pose that brings the edges nearest to where they were seen, and how far they move.

    Tukey's weights leave out edges that are much further off than most, and than `slack` steps.
    """
    count = edges.width
    turning = _known(1 / radius, limits.angles[1] > limits.angles[0])
    growing = _known(1 / radius, limits.scales[1] > limits.scales[0])
    # The unknowns are in pixels: moves along the model's axes, and of its rim around and outwards.
    effects, work = px.empty((5, POINTS), px.f32)[:, :count], px.empty((3, POINTS), px.f32)
    weights, weighted, misses = [work[k, :count] for k in range(3)]
    there = seen[_THERE, :count]
    for i in range(count):
        x, y, dx, dy = [edges[row, i] for row in (X, Y, DX, DY)]
        around, outwards = (x * dy - y * dx) * turning, (x * dx + y * dy) * growing
        for row, effect in enumerate((dx, dy, around, outwards, seen[_OFFSET, i])):
            effects[row, i] = effect
        weights[i], misses[i] = there[i] * edges[WEIGHT, i] / edges[SPACING, i], 1
    present, move, sums = _dot(there, misses), px.zeros(4, px.f32), px.empty((4, 5), px.f32)
    passes = 0
    while passes < 3:  # a short `for` would be written out, and compile slowly
        passes += 1
        for entry in range(20):
            j, k = divmod(entry, 5)
            if k == j:
                for i in range(count):
                    weighted[i] = weights[i] * effects[j, i]
            sums[j, k] = sums[k, j] if k < j else _dot(weighted, effects[k])
        damping = _DAMPING * (sums[0, 0] + sums[1, 1]) + 1e-6
        rows = [[sums[a, b] + (a == b) * damping for b in range(5)] for a in range(4)]
        move[0], move[1], move[2], move[3] = solved(rows)
        for i in range(count):
            miss = effects[4, i] - sum([effects[a, i] * move[a] for a in range(4)])
            misses[i] = abs(miss) / max(edges[SPACING, i] * pose.scale, 1.0)
        cut = max(slack, 4 * _dot(there, misses) / present)
        for i in range(count):
            near = max(1 - (misses[i] / cut) ** 2, 0.0)
            weights[i] = there[i] * edges[WEIGHT, i] * near * near / edges[SPACING, i]
    cos, sin = px.cos(pose.angle), px.sin(pose.angle)
    left, top = move[0] * cos - move[1] * sin, move[0] * sin + move[1] * cos
    angle, scale = pose.angle + move[2] * turning / pose.scale, pose.scale + move[3] * growing
    better = Candidate(pose.score, pose.x + left, pose.y + top, *within(limits, angle, scale))
    return better, sum([abs(move[a]) for a in range(4)])


@px.loop
def _step(src: Any, model: Any, limits: Any, pose: Any, rough: Any) -> Any:
    """A better pose, with the score of this one, and how far the edges have moved."""
    summary, seen = model.summary[0], px.empty((2, POINTS), px.f32)
    edges = model.edges[:, : min(summary.edges, px.select(rough, _ROUGH_POINTS, POINTS))]
    score = _look(src, edges, pose, summary.radius, limits.polarity, rough, seen)
    if not score > _HOPEFUL * limits.score:
        return Candidate(-1.0, *pose[1:]), 0.0
    better, moved = _improve(edges, seen, pose, summary.radius, limits, px.select(rough, 0.7, 0.3))
    return Candidate(score, *better[1:]), moved


@px.loop
def _fit(src: Any, model: Any, limits: Any, start: Any, is_final: Any) -> Any:
    """Move a few edges roughly into place and score them all, or if `is_final` fit all exactly."""
    pose, rough, steps = start, not is_final, 0
    while True:
        pose, moved = _step(src, model, limits, pose, rough)
        steps += 1
        has_settled = moved < px.select(rough, 0.3, 0.02) or steps >= _MOST_STEPS
        if pose.score < 0 or (not rough and (has_settled or not is_final)):
            return pose
        rough = rough and not has_settled


def _eighth(lines: Any, i: Any, polarity: Any) -> Any:
    """A bit for the direction of a line. The common ones, level and upright, are in mid-eighth."""
    code = as_byte(turns(lines[DX, i], lines[DY, i]) * units_in_turn(polarity) + 16)
    return 1 << (code >> 5)


@px.loop
def _is_taken(model: Any, pose: Any, polarity: Any, taken: Any) -> Any:
    """Whether a pose owes too much of its score to edges that are `taken`."""
    count, lines = min(model.summary[0].edges, _ROUGH_POINTS), px.empty((4, POINTS), px.f32)
    _place(model.edges[:, :count], pose, lines)
    shared, total = 0.0, 0.0
    for i in range(count):
        x, y = nearest(lines[X, i] / 2), nearest(lines[Y, i] / 2)
        total += model.edges[WEIGHT, i]
        if 0 <= x < taken.width and 0 <= y < taken.height and taken[y, x]:
            shared += _known(model.edges[WEIGHT, i], taken[y, x] & _eighth(lines, i, polarity) != 0)
    return shared > _SHARED * pose.score * total


@px.loop
def _take(model: Any, pose: Any, polarity: Any, taken: Any) -> None:
    """Mark a match's edges at half size. A bit for each direction lets other edges cross them."""
    summary, lines = model.summary[0], px.empty((4, POINTS), px.f32)
    _place(model.edges[:, : summary.edges], pose, lines)
    for i in range(summary.edges):
        # On a long outline the points lie apart, and each stands for a longer piece.
        wide = max(model.edges[SPACING, i], summary.radius / 128) * pose.scale
        reach, bit = px.clamp(nearest(wide), 1, 16), _eighth(lines, i, polarity)
        x, y = nearest(lines[X, i] / 2), nearest(lines[Y, i] / 2)
        for row in range(max(y - reach, 0), min(y + reach + 1, taken.height)):
            for column in range(max(x - reach, 0), min(x + reach + 1, taken.width)):
                taken[row, column] |= bit


@px.loop
def _fit_all(src: Any, model: Any, limits: Any, limit: Any, candidates: Any) -> Any:
    """The poses of the best `limit` parts, or for 0 of all, the best first.

    Most candidates are a part's edges taken for others of the same part. So they are fitted in
    rounds, and one is passed over if a clearly better one has been found to own its edges.
    """
    taken = px.zeros((src.height // 2 + 1, src.width // 2 + 1), px.u8)
    fitted = px.list(Candidate, capacity=px.capacity(candidates))
    promised = px.list(px.f32, capacity=px.capacity(candidates))
    first, settled, parts = 0, 0, 0
    while first < len(candidates):
        best, end = candidates[first].score, first + 1
        while end < len(candidates) and candidates[end].score > best - _CLEARLY:
            end += 1
        while settled < len(fitted) and promised[settled] > best + _CLEARLY:
            if not _is_taken(model, fitted[settled], limits.polarity, taken):
                _take(model, fitted[settled], limits.polarity, taken)
                parts += int(fitted[settled].score > best + 2 * _CLEARLY)
            settled += 1
        if 0 < limit <= parts:
            break
        for start in px.parallel(candidates[first:end]):
            if not _is_taken(model, start, limits.polarity, taken):
                pose = _fit(src, model, limits, start, False)
                if pose.score >= limits.score:
                    fitted.append(pose)
                    promised.append(start.score)
        first = end
    fitted.sort(key="score", reverse=True)
    taken[:] = 0
    kept = px.zeros_like(fitted)
    for pose in fitted:
        if not (0 < limit <= len(kept) or _is_taken(model, pose, limits.polarity, taken)):
            _take(model, pose, limits.polarity, taken)
            kept.append(pose)
    fitted.clear()
    for chosen in px.parallel(kept):
        exact = _fit(src, model, limits, chosen, True)
        fitted.append(Candidate(chosen.score, *exact[1:]))
    return fitted
