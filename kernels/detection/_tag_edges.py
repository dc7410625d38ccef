"""Moves a quadrilateral's sides onto the edges of a dark square, to a fraction of a pixel."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.contours._polygon import Place, along, cross, dot, double, minus

MOST_PROFILES = 20
_STEPS = 8
"""The differences along a profile, which crosses a side."""
_LEAST_REACH = 1.5
_BITS = 8
_PART = (1 << _BITS) - 1


class _Edge(NamedTuple):
    """Where a profile meets the edge."""

    along: px.f32
    """From -0.5 at the side's start to 0.5 at its end."""
    outside: px.f32
    """In pixels from the side."""
    weight: px.f32


def fixed(number: Any) -> Any:
    """A coordinate as an integer, in the units that `_sample` takes."""
    return px.cast(number * (1 << _BITS), px.s32)


@px.loop
def _sample(gray: Any, x: Any, y: Any) -> Any:
    """16 times the value between pixels, at `fixed` coordinates. The image's edge repeats."""
    across = px.min(px.max(x, 0), px.max(((gray.width - 1) << _BITS) - 1, 0))
    down = px.min(px.max(y, 0), px.max(((gray.height - 1) << _BITS) - 1, 0))
    left, top, across, down = across >> _BITS, down >> _BITS, across & _PART, down & _PART
    a, b, c, d = gray[top, left], gray[top, left + 1], gray[top + 1, left], gray[top + 1, left + 1]
    above, below = (a << _BITS) + across * (b - a), (c << _BITS) + across * (d - c)
    return px.wrap((above << _BITS) + down * (below - above), px.s32) >> (2 * _BITS - 4) & 0xFFF


@px.loop
def _cross_edge(gray: Any, middle: Any, step: Any, is_sharp: Any) -> Any:
    """A profile's edge in steps from its middle, how much it rises, and its steepest step.

    The centroid of the slopes is exact at a sharp edge. At a soft one, that of their squares is
    less disturbed by noise and by the next edge.
    """
    rise: Any = 0
    steepest = weight = moment = rise
    x, y, dx, dy = fixed(middle.x), fixed(middle.y), fixed(step.x), fixed(step.y)
    before = _sample(gray, x - _STEPS // 2 * dx, y - _STEPS // 2 * dy)
    for i in range(1 - _STEPS // 2, 1 + _STEPS // 2):
        value = _sample(gray, x + i * dx, y + i * dy)
        slope, before = px.max(value - before, 0), value
        rise, steepest = rise + slope, max(steepest, slope)
        pull = slope * px.select(is_sharp, 64, slope)
        weight, moment = weight + pull, moment + pull * (2 * i - 1)
    return moment / (2 * weight + 1), rise, steepest


@px.loop
def _fit_line(edges: Any) -> Any:
    """How far outside the side the edge is at its middle, and how much more at its end."""
    total = along_sum = out_sum = squares = products = px.cast(0, px.f32)
    for edge in edges:
        total += edge.weight
        along_sum += edge.weight * edge.along
        out_sum += edge.weight * edge.outside
        squares += edge.weight * edge.along * edge.along
        products += edge.weight * edge.along * edge.outside
    tilt = (total * products - along_sum * out_sum) / (total * squares - along_sum * along_sum)
    return (out_sum - tilt * along_sum) / total, tilt


@px.loop
def _snap(gray: Any, quad: Any, cells: Any, reach: Any, profiles: Any) -> Any:
    """Move a tag's corners to where its edges meet, looking up to `reach` pixels from each side.

    Gives the edges' width in pixels, or NaN if some side has no straight edge.
    """
    starts, directions = px.empty(4, Place), px.empty(4, Place)
    edges = px.empty(MOST_PROFILES, _Edge)
    width, i = double(0), 0
    while i < 4:  # a `for` this short would be compiled once for each turn
        a, side = quad[i], minus(quad[(i + 1) & 3], quad[i])
        length = px.sqrt(dot(side, side))
        outward = Place._make((side.y / length, -side.x / length))
        depth = -dot(outward, minus(quad[(i + 2) & 3], a)) - dot(
            outward, minus(quad[(i + 3) & 3], a)
        )
        cell = depth / (2 * cells)
        spacing = max(_LEAST_REACH, min(0.7 * cell, reach)) * 2 / _STEPS
        step = Place._make((outward.x * spacing, outward.y * spacing))
        count = px.clamp(px.cast(length / 1.5, px.s32), 4, profiles)
        span = 1 - 2 * min(0.25, max(0.5 / cells, min(reach, 1.5 * length / cells) / length))
        rises = slopes = double(0)
        for k in range(count):
            share = span * (k / (count - 1) - 0.5)
            steps, rise, steepest = _cross_edge(
                gray, along(a, side, share + 0.5), step, reach < 2.2
            )
            edges[k] = share, steps * spacing, rise
            rises, slopes = rises + rise, slopes + steepest
        shift, tilt = _fit_line(edges[:count])
        strays = double(0)
        for k in range(count):
            miss = (edges[k].outside - shift - tilt * edges[k].along) ** 2
            strays += edges[k].weight * miss
            edges[k].weight /= 1 + miss / (spacing * spacing)
        if not strays < rises * (0.3 + 0.15 * cell) ** 2:
            return double(math.nan)
        shift, tilt = _fit_line(edges[:count])
        starts[i], directions[i] = along(a, outward, shift - tilt / 2), along(side, outward, tilt)
        width += spacing * rises / slopes / 4
        i += 1
    for i in range(4):
        before = (i + 3) & 3
        turn = cross(directions[before], directions[i])
        if not turn > 0:
            return double(math.nan)
        share = cross(minus(starts[before], starts[i]), directions[before]) / -turn
        quad[i] = along(starts[i], directions[i], share)
    return width
