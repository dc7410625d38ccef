"""Fits a pose to the edges under a model, by robust least squares, and scores it."""

import math
from typing import Any

import pixloom as px
from pixloom.kernels.detection._profiles import _brightness, centroid
from pixloom.kernels.detection._search import Candidate, within
from pixloom.kernels.detection._teaching import POINTS

_ROUGH_POINTS = 128
_FAINT = 0.15
"""An edge with less than this share of the match's contrast is noise or shading."""
_DAMPING = 1e-3
"""Keeps still what the edges leave open, such as the angle of a disc."""


def _ramp(value: Any, zero: float, one: float) -> Any:
    """From 0 to 1 between two values, and 0 for NaN."""
    return px.min(px.max(0.0, (value - zero) * (1 / (one - zero))), 1.0)


def on_image(edge: Any, pose: Any, cos: Any, sin: Any) -> tuple[Any, Any, Any, Any]:
    """An edge's place and direction under a pose."""
    x = pose.x + (edge.x * cos - edge.y * sin) * pose.scale
    y = pose.y + (edge.x * sin + edge.y * cos) * pose.scale
    return x, y, edge.dx * cos - edge.dy * sin, edge.dx * sin + edge.dy * cos


def _nearest_peak(slopes: list[Any]) -> tuple[Any, Any]:
    """The place and the height of the best top among seven slopes. A near one counts for more."""
    best, place, height = 0.0, 0.0, 0.0
    for i in range(1, 6):
        before, own, after = slopes[i - 1 : i + 2]
        merit = px.select((own > before) & (own >= after), own * (1 - 0.15 * abs(i - 3)), 0.0)
        past = 0.5 * (after - before) / (2 * own - before - after)
        place = px.select(merit > best, i - 3 + past, place)
        height, best = px.select(merit > best, own, height), px.max(best, merit)
    return place, height


@px.loop
def _look(
    src: Any, edges: Any, pose: Any, spacing: Any, polarity: Any, rough: Any, seen: Any
) -> Any:
    """Fill two rows of `seen`: how well each edge is there, and how far off. Gives the score."""
    cos, sin = px.cos(pose.angle), px.sin(pose.angle)
    step, reach = spacing * max(pose.scale, min(1.0, 1 / spacing)), 4 if rough else 3
    total, contrast = 0.0, 0.0
    for i, edge in enumerate(edges):
        x, y, dx, dy = on_image(edge, pose, cos, sin)
        seen[0, i], seen[1, i], seen[2, i] = 0, 0, 0
        if not (0.5 <= x <= src.width - 1.5 and 0.5 <= y <= src.height - 1.5):
            continue
        dx, dy = dx * step, dy * step
        taken = [_brightness(src, x + k * dx, y + k * dy) for k in range(-reach, reach + 1)]
        sign = 1.0 if polarity == "same" or taken[reach + 1] >= taken[reach - 1] else -1.0
        profile = [sample * sign for sample in taken]
        slopes = [profile[k + 2] - profile[k] for k in range(2 * reach - 1)]
        if rough:
            offset, rise = _nearest_peak(slopes)
            x, y, there = x + offset * dx, y + offset * dy, 1.0
        else:
            offset, rise = centroid(profile), slopes[2]
            there = _ramp(rise / max(slopes[1], slopes[3], rise), 0.4, 0.65)
        if rise > 0:
            along = _brightness(src, x - dy, y + dx) - _brightness(src, x + dy, y - dx)
            there *= _ramp(abs(along) / rise, 0.8, 0.45)
            if there > 0 and abs(offset) < reach:
                seen[0, i], seen[1, i], seen[2, i] = there, offset * step, rise / edge.rise
                total, contrast = total + there, contrast + there * rise / edge.rise
    score, faint = 0.0, _FAINT * contrast / total
    for i in range(len(edges)):
        seen[0, i] *= _ramp(seen[2, i] / faint, 0.7, 1.3)
        score += seen[0, i]
    return score / len(edges)


def _solved(matrix: list[list[Any]], target: list[Any]) -> list[Any]:
    """Gaussian elimination, for a positive definite matrix."""
    if not target:
        return []
    (pivot, *rest), first = matrix[0], target[0]
    lower = [
        [v - row[0] / pivot * r for v, r in zip(row[1:], rest, strict=True)] for row in matrix[1:]
    ]
    others = _solved(
        lower, [t - row[0] / pivot * first for t, row in zip(target[1:], matrix[1:], strict=True)]
    )
    return [(first - sum(r * o for r, o in zip(rest, others, strict=True))) / pivot, *others]


@px.loop
def _improve(edges: Any, seen: Any, pose: Any, radius: Any, limits: Any, tightest: Any) -> Any:
    """The pose that brings the edges nearest to where they were seen, and how far they move."""
    count = len(edges)
    turns = px.select(limits.angles[1] > limits.angles[0], 1 / radius, 0.0)
    grows = px.select(limits.scales[1] > limits.scales[0], 1 / radius, 0.0)
    # The unknowns are moves in pixels: along the model's axes, and of its rim around and outwards.
    move = px.zeros(4, px.f32)
    cut = 1e3
    for _ in range(3):
        sums = px.zeros((5, 4), px.f32)
        weights, misses = 0.0, 0.0
        for i in range(count):
            edge = edges[i]
            around = (edge.x * edge.dy - edge.y * edge.dx) * turns
            effects = [edge.dx, edge.dy, around, (edge.x * edge.dx + edge.y * edge.dy) * grows]
            miss = seen[1, i] - sum([effects[k] * move[k] for k in range(4)])
            weight = seen[0, i] * max(1 - (miss / cut) ** 2, 0.0) ** 2
            for j, factor in enumerate([*effects, seen[1, i]]):
                for k in (0, 1, 2, 3):
                    sums[j, k] += weight * factor * effects[k]
            weights += weight
        if not weights > 0:
            break
        matrix = [[sums[j, k] + (j == k) * _DAMPING * weights for k in range(4)] for j in range(4)]
        move[0], move[1], move[2], move[3] = _solved(matrix, [sums[4, k] for k in range(4)])
        weights = 0.0
        for i in range(count):
            edge = edges[i]
            around = (edge.x * edge.dy - edge.y * edge.dx) * turns
            effects = [edge.dx, edge.dy, around, (edge.x * edge.dx + edge.y * edge.dy) * grows]
            miss = seen[1, i] - sum([effects[k] * move[k] for k in range(4)])
            misses, weights = misses + seen[0, i] * min(abs(miss), cut), weights + seen[0, i]
        cut = max(4.5 * misses / weights, tightest)
    cos, sin = px.cos(pose.angle), px.sin(pose.angle)
    x, y = pose.x + move[0] * cos - move[1] * sin, pose.y + move[0] * sin + move[1] * cos
    angle = pose.angle + move[2] * turns / pose.scale
    moved = sum([abs(move[k]) for k in range(4)])
    return Candidate(pose.score, x, y, *within(limits, angle, pose.scale + move[3] * grows)), moved


@px.loop
def _fit(src: Any, model: Any, limits: Any, start: Any) -> Any:
    """The exact pose near a candidate, with its score. A hopeless one is given up early."""
    radius, spacing = model.summary[0].radius, px.cast(1 << model.summary[0].base, px.f32)
    seen, pose, score = px.empty((3, POINTS), px.f32), start, 0.0
    few = model.edges[: min(len(model.edges), _ROUGH_POINTS)]
    for _ in range(5):
        if _look(src, few, pose, spacing, limits.polarity, True, seen) < 0.7 * limits.score:
            return Candidate(0, *pose[1:])
        pose, moved = _improve(few, seen, pose, radius, limits, 0.7 * spacing)
        if moved < 0.3 * spacing:
            break
    for _ in range(5):
        score = _look(src, model.edges, pose, spacing, limits.polarity, False, seen)
        if score < 0.85 * limits.score:
            break
        pose, moved = _improve(model.edges, seen, pose, radius, limits, 0.3 * spacing)
        if moved < 0.03 * spacing:
            break
    return Candidate(score, *pose[1:])


@px.loop
def _claim(src: Any, model: Any, limits: Any, pose: Any, taken: Any) -> Any:
    """Mark the edges that a match rests on, unless better matches have taken too many of them."""
    spacing = px.cast(1 << model.summary[0].base, px.f32)
    cos, sin = px.cos(pose.angle), px.sin(pose.angle)
    seen = px.empty((3, POINTS), px.f32)
    few = model.edges[: min(len(model.edges), _ROUGH_POINTS)]
    score = _look(src, few, pose, spacing, limits.polarity, False, seen)
    shared = 0.0
    for i, edge in enumerate(few):
        x, y, dx, dy = on_image(edge, pose, cos, sin)
        if seen[0, i] > 0:
            shared += seen[0, i] * int(taken[int(y / 2), int(x / 2)] & _sector(dx, dy, limits) != 0)
    if not shared / len(few) < 0.35 * score:
        return False
    # Where a long outline has few points, each stands for a longer piece of it.
    reach = px.clamp(int(max(spacing, model.summary[0].radius / 128) * pose.scale), 1, 16)
    for edge in model.edges:
        x, y, dx, dy = on_image(edge, pose, cos, sin)
        if 0 <= x < src.width and 0 <= y < src.height:
            sector = _sector(dx, dy, limits)
            for row in range(max(int(y / 2) - reach, 0), min(int(y / 2) + reach + 1, taken.height)):
                for column in range(
                    max(int(x / 2) - reach, 0), min(int(x / 2) + reach + 1, taken.width)
                ):
                    taken[row, column] |= sector
    return True


def _sector(dx: Any, dy: Any, limits: Any) -> Any:
    """A bit for the eighth of a turn that a direction is in."""
    eighth = px.cast(px.atan2(dy, dx) * (4 / math.pi) + 0.3, px.s32)
    return 1 << (eighth & (7 if limits.polarity == "same" else 3))
