"""The notches in an outline on both sides of a neck, measured on a mask's runs.

The depth of a small object is too coarse to show a shallow neck. A notch shows it on any grid: no
convex shape has a pixel of the background between two of its own.
"""

import math
from typing import Any, NamedTuple

import pixloom as px

_RIM = 1.5
"""How far past its inscribed circle an object's outline may lie, in pixels."""


class _End(NamedTuple):
    """A run's end pixel, or the background beside it, seen along the line between two centres."""

    along: px.f32
    aside: px.f32
    part: px.s32
    """0 or 1 for a pixel of one of the two objects, and -1 for the background."""


@px.loop
def _first_reaching(spans: Any, low: Any, high: Any, x: Any) -> Any:
    """Of the runs from `low` up to `high`, which are of one row, the first that stops after `x`."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if spans[middle, 1] > x else (middle + 1, high)
    return low


@px.loop
def _list_ends(first: Any, spans: Any, a: Any, b: Any, neck: Any, ends: Any) -> None:
    length = px.hypot(b.x - a.x, b.y - a.y)
    cos, sin = (b.x - a.x) / length, (b.y - a.y) / length
    between = (neck.x - a.x) * cos + (neck.y - a.y) * sin
    reach = max(a.radius, b.radius) + _RIM + 1
    top: Any = px.cast(min(a.y, b.y) - reach, px.s32)
    bottom: Any = px.cast(max(a.y, b.y) + reach, px.s32)
    ends.clear()
    for y in range(max(top, 0), min(bottom + 1, len(first) - 1)):
        for run in range(
            _first_reaching(spans, first[y], first[y + 1], min(a.x, b.x) - reach), first[y + 1]
        ):
            if spans[run, 0] > max(a.x, b.x) + reach:
                break
            for side in range(2):
                x = spans[run, side] - side
                along, aside = (x - a.x) * cos + (y - a.y) * sin, (y - a.y) * cos - (x - a.x) * sin
                beyond = along > between
                centre, radius = (length, b.radius) if beyond else (0.0, a.radius)
                if (along - centre) ** 2 + aside**2 < (radius + _RIM) ** 2:
                    ends.append((along, aside, int(beyond)))
                ends.append((along + (2 * side - 1) * cos, aside - (2 * side - 1) * sin, -1))


@px.loop
def _notch(ends: Any, side: Any) -> Any:
    """How far the background reaches inside the line that touches both objects on this side."""
    bulges = px.zeros(2, px.f32, channels=2)
    for end in ends:
        if end.part >= 0 and end.aside * side > bulges[end.part, 1]:
            bulges[end.part] = end.along, end.aside * side
    (start, near), (stop, far) = bulges[0], bulges[1]
    deepest = px.cast(-math.inf, px.f32)
    for end in ends:
        if end.part < 0 and start < end.along < stop and min(end.aside * side, near, far) > 0:
            line = near + (far - near) * (end.along - start) / (stop - start)
            deepest = max(deepest, line - end.aside * side)
    return deepest


@px.loop
def _notches(first: Any, spans: Any, a: Any, b: Any, neck: Any, ends: Any) -> Any:
    """The depths on the two sides of a `neck` between the circles `a` and `b`, in pixels.

    `ends` is a list from `new_ends`.
    """
    _list_ends(first, spans, a, b, neck, ends)
    return _notch(ends, 1), _notch(ends, -1)


def new_ends(largest_radius: int) -> Any:
    """Room for objects up to this radius, whose centres are less than twice that apart."""
    side = 4 * largest_radius + 10
    return px.list(_End, capacity=2 * side * side)
