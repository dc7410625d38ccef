"""Finds a way for each wire that passes behind no block, and runs along no other source's wire.

Either would make a wire seem to start or end at a port that isn't its own.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from pixloom.app.canvas.appearance import WIDTH
from pixloom.runtime.documents.arrange import GAP
from pixloom.runtime.documents.edits import Point

Frame = tuple[float, float, float]
"""A block's left, top and bottom. All blocks are equally wide."""

_NEAR, _CLEAR = 5, 16
"""How near a wire may come to a block, and how far a detour keeps from one if there is room."""
_APART = 8
"""Between parallel wires."""
_TURNS = 20, 28, 36, 44, 12
"""How far from its port a detour may turn, in the order of preference."""
_SAMPLES = 16


class Route(NamedTuple):
    points: tuple[Point, ...]
    is_square: bool = False
    """Whether it turns corners at its points. Otherwise it passes each of them level."""


def pull(start: Point, end: Point) -> float:
    """How far a curve's control points lie from its ends."""
    across, down = abs(end[0] - start[0]), abs(end[1] - start[1])
    return max(across / 2, min(down / 2, 50, across if end[0] > start[0] else math.inf))


class Obstacles:
    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = sorted(frames)
        self._lefts = [frame[0] for frame in self._frames]

    def between(self, left: float, right: float) -> list[Frame]:
        """The blocks that reach between two values of x, at any height."""
        first = bisect.bisect_right(self._lefts, left - WIDTH)
        return self._frames[first : bisect.bisect_left(self._lefts, right)]

    def cover(self, a: Point, b: Point, margin: float = _NEAR) -> bool:
        """Whether a block reaches into the box with these corners."""
        if not (frames := self.between(a[0], b[0]) if a[0] < b[0] else self.between(b[0], a[0])):
            return False
        high, low = min(a[1], b[1]) - margin, max(a[1], b[1]) + margin
        return any(top < low and bottom > high for _, top, bottom in frames)


class WireRouter:
    """It remembers the straight parts of the wires that it has routed."""

    def __init__(self, obstacles: Obstacles) -> None:
        self._obstacles = obstacles
        self._runs: dict[tuple[int, int], list[tuple[float, float, float, Hashable]]] = {}
        """By axis and band: the coordinate across, the two ends along, and the source."""

    def route(self, start: Point, end: Point, source: Hashable) -> Route:
        """Wires of one `source` may share a way."""
        ahead = end[0] - start[0]
        if ahead > 2 * WIDTH:
            for middle in ((end[0] - GAP[0], start[1]), (start[0] + GAP[0], end[1])):
                first = middle[1] == start[1]
                run, bend = ((start, middle), (middle, end))[:: 1 if first else -1]
                if self._is_free(*run, source) and not self._curve_is_hidden(*bend):
                    self._occupy(*run, source)
                    return Route((start, middle, end))
        elif ahead > 0 and not self._curve_is_hidden(start, end):
            return Route((start, end))
        points = self._detour(start, end, source)
        for a, b in itertools.pairwise(points):
            self._occupy(a, b, source)
        return Route(points, True)

    def _detour(self, start: Point, end: Point, source: Hashable) -> tuple[Point, ...]:
        """Out of the port, up or down to a free strip, along that, and up or down to the port.

        Where blocks wall a port in, it is the shortest such way that has a free strip.
        """
        ways: list[tuple[int, int, tuple[Point, ...]]] = []
        for y in itertools.islice(self._heights(start, end), 24):
            right = self._turn(start, y, 1, source)
            left = self._turn(end, y, -1, source)
            out = start[0] + _TURNS[0] if right is None else right
            into = end[0] - _TURNS[0] if left is None else left
            way = start, (out, start[1]), (out, y), (into, y), (into, end[1]), end
            misses = 2 * (right is None) + 2 * (left is None)
            misses += not self._is_free(way[2], way[3], source)
            if not misses:
                return way
            ways.append((misses, len(ways), way))
        return min(ways)[-1]

    def _heights(self, start: Point, end: Point) -> Iterator[float]:
        """Heights at which no block stands between the two turns, the shortest way's first."""
        xs = sorted((start[0] + _TURNS[0], end[0] - _TURNS[0]))
        spans = sorted(frame[1:] for frame in self._obstacles.between(*xs))
        middle, reached, strips = (start[1] + end[1]) / 2, -math.inf, []
        for top, bottom in (*spans, (math.inf, math.inf)):
            if top - reached > 2 * _NEAR:
                margin = min(_CLEAR, (top - reached) / 2)
                strips.append((min(max(middle, reached + margin), top - margin), reached, top))
            reached = max(reached, bottom)
        for best, above, below in sorted(strips, key=lambda strip: abs(strip[0] - middle)):
            tracks = (best + step * _APART for step in (0, -1, 1, -2, 2, -3, 3, -4, 4))
            yield from (y for y in tracks if above + _NEAR <= y <= below - _NEAR)

    def _turn(self, port: Point, y: float, side: int, source: Hashable) -> float | None:
        """The x at which a wire can go from its port's height to `y`."""
        for x in (port[0] + side * turn for turn in _TURNS):
            corner = x, port[1]
            if self._is_free(corner, (x, y), source) and not self._obstacles.cover(port, corner):
                return x
        return None

    def _curve_is_hidden(self, start: Point, end: Point) -> bool:
        if not self._obstacles.cover(start, end):
            return False
        reach, points = pull(start, end), []
        for t in (step / _SAMPLES for step in range(_SAMPLES + 1)):
            share, bulge = t * t * (3 - 2 * t), 3 * t * (1 - t) * (1 - 2 * t) * reach
            x, y = (a + (b - a) * share for a, b in zip(start, end, strict=True))
            points.append((x + bulge, y))
        return any(self._obstacles.cover(a, b) for a, b in itertools.pairwise(points))

    def _is_free(self, a: Point, b: Point, source: Hashable) -> bool:
        """Whether a level or upright line is clear of blocks and of other sources' wires."""
        axis, at, low, high = _run(a, b)
        band = int(at // _APART)
        for near in (band - 1, band, band + 1):
            for other_at, other_low, other_high, other in self._runs.get((axis, near), ()):
                overlaps = other_low < high and low < other_high
                if overlaps and abs(other_at - at) < _APART - 1 and other != source:
                    return False
        return not self._obstacles.cover(a, b)

    def _occupy(self, a: Point, b: Point, source: Hashable) -> None:
        axis, at, low, high = _run(a, b)
        self._runs.setdefault((axis, int(at // _APART)), []).append((at, low, high, source))


def _run(a: Point, b: Point) -> tuple[int, float, float, float]:
    axis = int(a[1] != b[1])
    return axis, a[1 - axis], min(a[axis], b[axis]), max(a[axis], b[axis])
