"""Turns a template into the model that `locate` searches for: its edge points at each level."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.detection._directions import GROUP, _halve, sobel_at
from pixloom.kernels.detection._profiles import _brightness, centroid

LEVELS = 8
POINTS = 1024
"""The most that a level keeps."""
_ENOUGH = 56
"""The points that a level needs to tell a partly hidden part from clutter."""
_FEWEST = 8
_WEAK = 0.3
"""An edge below this share of the template's typical one is left out."""
_FADED = 0.25
"""A level whose edges have faded to this share of their strength has lost the part's detail."""
_BLURRED = 1.4
"""Edges that get this much steeper by halving are too wide to measure at the finer level."""
_BINS = 256


class Summary(NamedTuple):
    """`x`, `y` is the middle of the edges in the template, and the origin of all points."""

    x: px.f32
    y: px.f32
    radius: px.f32
    base: px.s32
    """The finest level that shows more than the next."""
    top: px.s32
    """The coarsest level that still shows the part."""


class Edge(NamedTuple):
    """A point on an edge, the unit vector towards its bright side, and its rise over two steps."""

    x: px.f32
    y: px.f32
    dx: px.f32
    dy: px.f32
    rise: px.f32


class Model(NamedTuple):
    summary: px.Table
    """One row, or none if the template has no edges."""
    points: px.Tensor[px.f32]
    """Three rows for each level: x and y in the template's pixels, and the direction in turns."""
    counts: px.Tensor[px.s32]
    edges: px.Table
    """The points of the base level, measured exactly."""


@px.loop
def _is_inside(mask: Any, x: Any, y: Any) -> Any:
    column = px.clamp(px.cast(x, px.s32), 0, mask.width - 1)
    return mask[px.clamp(px.cast(y, px.s32), 0, mask.height - 1), column] != 0


@px.loop
def _slopes(image: Any, lengths: Any) -> None:
    lengths[:] = 0
    for y in range(1, image.height - 1):
        lines = [image[y + i] for i in (-1, 0, 1)]
        for x in range(1, image.width - 1):
            dx, dy = sobel_at(*[[line[x + i] for i in (-1, 0, 1)] for line in lines])
            length = px.sqrt(dx * dx + dy * dy)
            lengths[y, x] = px.select(length < math.inf, length, 0.0)


@px.loop
def _strengths(lengths: Any, mask: Any, size: Any) -> Any:
    """The slope of a typical edge, and the median slope, which is that of noise or texture."""
    # Odd strides don't fall in step with the levels' grids.
    stride = 1 + 2 * int(lengths.width * lengths.height > 4096)
    seen = px.list(px.f32, capacity=px.capacity(lengths))
    squares, cubes = px.cast(0, px.f64), px.cast(0, px.f64)
    for y in range(lengths.height):
        for x in range(y % stride, lengths.width, stride):
            if mask is None or _is_inside(mask, (x + 0.5) * size - 0.5, (y + 0.5) * size - 0.5):
                length = px.cast(lengths[y, x], px.f64)
                squares += length * length
                cubes += length * length * length
                seen.append(length)
    if not squares > 0:
        return 0.0, 0.0
    typical = px.cast(cubes / squares, px.f32)
    counts = px.zeros(_BINS, px.s32)
    for slope in seen:
        counts[px.clamp(px.cast(slope * (_BINS / typical), px.s32), 0, _BINS - 1)] += 1
    median, below = 0, counts[0]
    while 2 * below < len(seen) and median < _BINS - 1:
        median += 1
        below += counts[median]
    return typical, median * typical / _BINS


@px.loop
def _ridge_points(image: Any, lengths: Any, least: Any, found: Any) -> None:
    """The places where the slope is steeper than `least`, and than to both sides."""
    found.clear()
    for y in range(2, image.height - 2):
        for x in range(2, image.width - 2):
            own = lengths[y, x]
            if own > least:
                dx, dy = sobel_at(*[[image[y + j, x + i] for i in (-1, 0, 1)] for j in (-1, 0, 1)])
                u = int(abs(dx) >= abs(dy))
                v = 1 - u
                before, after = lengths[y - v, x - u], lengths[y + v, x + u]
                if own > before and own >= after:
                    past = 0.5 * (after - before) / (2 * own - before - after)
                    found.append((x + u * past, y + v * past, dx / own, dy / own, own))


@px.loop
def _spread_step(count: Any) -> Any:
    """A step that visits all of a list, so that the first few visits are spread evenly over it."""
    step = max(int(count * 0.381966), 1)
    while True:
        a, b = count, step
        while b:
            a, b = b, a % b
        if a == 1:
            return step
        step += 1


@px.loop
def _is_taught(template: Any, mask: Any, edge: Any, size: Any) -> Any:
    """Whether a point is in the template, and in its mask or on the mask's outline."""
    slack = 0.5 * size - 1
    if min(edge.x, edge.y, template.width - 1 - edge.x, template.height - 1 - edge.y) < -slack:
        return False
    if mask is None:
        return True
    reach = 1.3 + 0.2 * size
    sides = [(edge.x + edge.dx * reach * i, edge.y + edge.dy * reach * i) for i in (-1, 0, 1)]
    return any(_is_inside(mask, x, y) for x, y in sides)


@px.loop
def _measure_edges(template: Any, points: Any, count: Any, spacing: Any, edges: Any) -> None:
    """Move each point to where the fit will find it, in an image that is just like the template."""
    for i in range(count):
        x, y, angle = points[0, i], points[1, i], points[2, i] * math.tau
        dx, dy = px.cos(angle), px.sin(angle)
        moved, shift, rise = 0.0, 0.0, 0.0
        for _ in range(4):
            profile = [
                _brightness(
                    template, x + dx * (moved + k * spacing), y + dy * (moved + k * spacing)
                )
                for k in range(-3, 4)
            ]
            shift, rise = centroid(profile) * spacing, profile[4] - profile[2]
            moved += shift
            if not abs(shift) > 0.01 * spacing:
                break
        x, y = x + dx * moved, y + dy * moved
        inset = min(x, y, template.width - 1 - x, template.height - 1 - y)
        if abs(shift) < 0.1 * spacing and abs(moved) < spacing and rise > 0 and inset >= 1:
            edges.append((x, y, dx, dy, rise))


def _levels(template: Any) -> Any:
    """The most that a template of this size can use."""
    longest = px.max(template.width, template.height)
    return 1 + sum(px.select(longest >= 12 << level, 1, 0) for level in range(1, LEVELS))


@px.loop
def _teach(template: px.Image[Any], mask: px.Image[Any] | None = None) -> Model:
    points, counts = px.zeros((3 * LEVELS, POINTS), px.f32), px.zeros(LEVELS, px.s32)
    summary, edges = px.table(1, Summary), px.table(POINTS, Edge)
    levels = _levels(template)
    # The template's border is continued, so that coarse levels keep the edges that lie near it.
    margin = px.clamp(3 << (levels - 1), 3, 3 << LEVELS)
    width, height = template.width + 2 * margin, template.height + 2 * margin
    image, lengths = px.empty((height, width), px.f32), px.empty((height, width), px.f32)
    found = px.list(Edge, capacity=width * height)
    kept = px.list(Edge, capacity=width * height)
    for y in range(height):
        line = template[px.clamp(y - margin, 0, template.height - 1)]
        image[y, :margin] = line[0]
        image[y, margin : margin + template.width] = line
        image[y, margin + template.width :] = line[template.width - 1]
    typical, noise = px.zeros(LEVELS, px.f32), px.zeros(LEVELS, px.f32)
    for level in range(levels):
        size, skipped = 1 << level, (margin >> level) - 3
        used = image[skipped : height - skipped, skipped : width - skipped]
        slopes = lengths[: used.height, : used.width]
        _slopes(used, slopes)
        typical[level], noise[level] = _strengths(slopes[3:-3, 3:-3], mask, size)
        least = px.clamp(3 * noise[level], _WEAK * typical[level], 0.7 * typical[level])
        _ridge_points(used, slopes, least, found)
        kept.clear()
        for point in found:
            edge = Edge(*[(at - 2.5) * size - 0.5 for at in point[:2]], *point[2:])
            if _is_taught(template, mask, edge, size):
                kept.append(edge)
        if len(kept) >= _FEWEST:
            counts[level], step = min(len(kept), POINTS), _spread_step(len(kept))
            for i in range((counts[level] + GROUP - 1) // GROUP * GROUP):
                chosen = kept[i * step % len(kept)]
                points[3 * level, i], points[3 * level + 1, i] = chosen.x, chosen.y
                points[3 * level + 2, i] = px.atan2(chosen.dy, chosen.dx) / math.tau
        half = lengths[: (height + 1) // 2, : (width + 1) // 2]
        _halve(image[:height, :width], half)
        image[: half.height, : half.width] = half
        height, width = half.height, half.width
    base, top = _useful_levels(counts, typical, noise)
    _measure_edges(template, points[3 * base : 3 * base + 3], counts[base], 1 << base, edges)
    if len(edges) >= _FEWEST:
        summary.append((*_centre(points, edges), base, top))
    return Model(summary, points, counts, edges)


@px.loop
def _useful_levels(counts: Any, typical: Any, noise: Any) -> Any:
    top, strongest = 0, typical[0]
    for level in range(1, LEVELS):
        strongest = max(strongest, typical[level])
        if counts[level] >= _ENOUGH and typical[level] >= _FADED * strongest:
            top = level
    base = 0
    while base + 1 < top:
        is_blurred = typical[base + 1] > _BLURRED * typical[base]
        is_noisy = 4 * noise[base] > typical[base] and typical[base + 1] > 0.9 * typical[base]
        if not (is_blurred or is_noisy):
            break
        base += 1
    return base, top


@px.loop
def _centre(points: Any, edges: Any) -> Any:
    """Put the origin in the middle of the edges. Gives that place, and the furthest edge's way."""
    x, y, radius = 0.0, 0.0, 1.0
    for edge in edges:
        x, y = x + edge.x / len(edges), y + edge.y / len(edges)
    for edge in edges:
        edge.x -= x
        edge.y -= y
        radius = max(radius, px.sqrt(edge.x * edge.x + edge.y * edge.y))
    for level in range(LEVELS):
        for i in range(POINTS):
            points[3 * level, i] -= x
            points[3 * level + 1, i] -= y
    return x, y, radius
