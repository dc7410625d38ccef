"""Turns a template into the model that `locate` searches for: its edge points at each level."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.detection._directions import GROUP, _halve_row, sobel_at, turns
from pixloom.kernels.detection._profiles import DX, DY, POINTS, X, Y, _profiles, _skews, centroid

LEVELS = 8
RISE, SPACING, WEIGHT = 4, 5, 6
"""An edge's rows after its place and unit direction: its rise over two steps, a step's length, and
how much it counts. A faint edge is often dust or a reflection that other copies lack."""
_ENOUGH = 48
"""The points that a level needs to tell a partly hidden part from clutter."""
_FEWEST = 8
_WEAK = 0.25
"""An edge below this share of the template's typical one is left out."""
_FADED = 0.25
"""A level whose edges have faded to this share of their strength has lost the part's detail."""
_BLURRED = 1.4
"""If the edges get this much steeper by halving, the finer level adds only noise."""
_WIDE = 1.8
"""An edge that rises this much more over three times the way is measured at the next level."""
_WIDEST = 3
"""The most levels above the base that a wide edge is measured at."""
_RIM = 3
"""The pixels around the template that finding its outermost edges takes, at each level."""
_SETTLING = 3
_SAMPLES = 4096
_BINS = 256


class Summary(NamedTuple):
    """`x`, `y` is the middle of the edges in the template, and the origin of all points."""

    x: px.f32
    y: px.f32
    radius: px.f32
    edges: px.s32
    base: px.s32
    """The finest level at which the edges stand out from noise."""
    top: px.s32
    """The coarsest level that still shows the part."""


class Edge(NamedTuple):
    """A point on an edge, the unit vector towards its bright side, and its level's pixel size."""

    x: float
    y: float
    dx: float
    dy: float
    size: float


class Model(NamedTuple):
    summary: px.Table
    """One row, or none if the template has no edges."""
    points: px.Tensor[px.f32]
    """Three rows for each level: x and y in the template's pixels, and the direction in turns."""
    counts: px.Tensor[px.s32]
    edges: px.Tensor[px.f32]
    """A column for each point that is fitted, measured exactly."""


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
def _strengths(lengths: Any, mask: Any, size: Any, seen: Any) -> Any:
    """The slope of a typical edge, and the median slope, which is that of noise or texture."""
    # An odd stride doesn't fall in step with a regular pattern so easily.
    stride = min(lengths.width * lengths.height // _SAMPLES, 14) | 1
    seen.clear()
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
def _ridge_points(image: Any, lengths: Any, least: Any, taught: Any, size: Any, found: Any) -> None:
    """The places where the slope is steeper than `least`, and than to both sides."""
    template, mask = taught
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
                    left, top = [
                        (at + 0.5 - _RIM) * size - 0.5 for at in (x + u * past, y + v * past)
                    ]
                    edge = Edge(left, top, dx / own, dy / own, size)
                    if _is_taught(template, mask, edge) and len(found) < _room(template):
                        found.append(edge)


@px.loop
def _spread(count: Any, order: Any) -> None:
    """List up to `POINTS` of `count` indices, such that any first few are spread evenly over all.

    Steps of one Fibonacci number, modulo the next, visit each index once, by the golden ratio.
    """
    step, cycle = 1, 2
    while cycle < count:
        step, cycle = cycle, step + cycle
    order.clear()
    index = 0
    while len(order) < min(count, POINTS):
        if index < count:
            order.append(index)
        index += step if index + step < cycle else step - cycle


@px.loop
def _is_taught(template: Any, mask: Any, edge: Any) -> Any:
    """Whether a point is in the template, and in its mask or on the mask's outline."""
    slack = 0.5 * edge.size - 1
    if min(edge.x, edge.y, template.width - 1 - edge.x, template.height - 1 - edge.y) < -slack:
        return False
    if mask is None:
        return True
    reach = 1.3 + 0.2 * edge.size
    sides = [(edge.x + edge.dx * reach * i, edge.y + edge.dy * reach * i) for i in (-1, 0, 1)]
    return any(_is_inside(mask, x, y) for x, y in sides)


@px.loop
def _is_covered(lines: Any, edge: Any) -> Any:
    """Whether one of the finer `lines` lies on the same edge."""
    # The lines are in scattered order, so a near one usually comes early.
    for first in range(0, lines.width, 64):
        near = 0
        for i in range(first, min(first + 64, lines.width)):
            x, y = lines[X, i] - edge.x, lines[Y, i] - edge.y
            is_alike = lines[DX, i] * edge.dx + lines[DY, i] * edge.dy > 0
            near += int((x * x + y * y < (1.5 * edge.size) ** 2) & is_alike)
        if near:
            return True
    return False


@px.loop
def _list_edges(template: Any, points: Any, counts: Any, levels: Any, found: Any) -> None:
    """Take each edge from the finest of the `levels` at which it is sharp, a point a pixel."""
    finer, profiles = px.empty((4, (_WIDEST + 1) * POINTS), px.f32), px.empty((7, POINTS), px.f32)
    lines, taken = px.empty((4, POINTS), px.f32), 0
    found.clear()
    for level in range(levels[0], levels[1] + 1):
        size, count = 1 << level, 0
        for i in range(counts[level]):
            angle = points[3 * level + 2, i] * math.tau
            lines[X, i], lines[Y, i] = points[3 * level, i], points[3 * level + 1, i]
            lines[DX, i], lines[DY, i] = px.cos(angle) * size, px.sin(angle) * size
        for i in range(counts[level]):
            x, y, dx, dy = [lines[k, i] for k in range(4)]
            if not _is_covered(finer[:, :taken], Edge(x, y, dx, dy, size)):
                for k in range(4):
                    lines[k, count] = lines[k, i]
                count += 1
        _profiles(template, lines[:, :count], 3, profiles)
        for i in range(count):
            is_wide = profiles[6, i] - profiles[0, i] > _WIDE * (profiles[4, i] - profiles[2, i])
            if is_wide and level < levels[1]:
                continue
            edge = Edge(lines[X, i], lines[Y, i], lines[DX, i] / size, lines[DY, i] / size, size)
            finer[:, taken] = lines[:, i]
            taken += 1
            for k in range(min(size, _room(template) - len(found))):
                along = k - (size - 1) / 2
                found.append((edge.x - along * edge.dy, edge.y + along * edge.dx, *edge[2:]))


@px.loop
def _measure_edges(template: Any, found: Any, edges: Any) -> Any:
    """Move some points to where a fit finds them in the template. Gives how many stay there."""
    order = px.list(px.s32, capacity=POINTS)
    _spread(len(found), order)
    count = len(order)
    lines, profiles = px.empty((4, POINTS), px.f32)[:, :count], px.empty((7, POINTS), px.f32)
    shifts, skews = px.empty(POINTS, px.f32), px.empty(POINTS, px.f32)
    for i in range(count):
        x, y, dx, dy, size = found[order[i]]
        lines[X, i], lines[Y, i], lines[DX, i], lines[DY, i] = x, y, dx * size, dy * size
    passes = 0
    while passes < _SETTLING:  # a short `for` would be written out, and compile slowly
        passes += 1
        _profiles(template, lines, 3, profiles)
        for i in range(count):
            shifts[i] = centroid([profiles[k, i] for k in range(7)])
            lines[X, i] += shifts[i] * lines[DX, i]
            lines[Y, i] += shifts[i] * lines[DY, i]
    _skews(template, lines, skews)
    kept, total = 0, 0.0
    for i in range(count):
        edge, x, y = found[order[i]], lines[X, i], lines[Y, i]
        rise = profiles[4, i] - profiles[2, i]
        inset = min(x, y, template.width - 1 - x, template.height - 1 - y)
        stays = abs(shifts[i]) < 0.15 and abs(x - edge.x) + abs(y - edge.y) < 1.2 * edge.size
        if stays and skews[i] < 0.7 * rise and inset >= edge.size:
            for row, value in enumerate((x, y, edge.dx, edge.dy, rise, edge.size)):
                edges[row, kept] = value
            kept, total = kept + 1, total + rise
    for i in range(kept):
        edges[WEIGHT, i] = min(edges[RISE, i] * kept / total, 1.0)
    return kept


def _room(template: Any) -> Any:
    """For a list of edge points. Not even noise has them at more than half of its pixels."""
    return template.width * template.height // 2 + 64


def _levels(template: Any) -> Any:
    """The most that a template of this size can use."""
    longest = px.max(template.width, template.height)
    return 1 + sum(px.select(longest >= 12 << level, 1, 0) for level in range(1, LEVELS))


@px.loop
def _teach(template: px.Image[Any], mask: px.Image[Any] | None = None) -> Model:
    points, counts = px.zeros((3 * LEVELS, POINTS), px.f32), px.zeros(LEVELS, px.s32)
    summary, edges = px.table(1, Summary), px.zeros((WEIGHT + 1, POINTS), px.f32)
    if min(template.width, template.height) < 3:
        return Model(summary, points, counts, edges)
    levels = _levels(template)
    # The template's border is continued, so that coarse levels keep the edges that lie near it.
    margin = px.clamp(_RIM << (levels - 1), _RIM, _RIM << LEVELS)
    shape = template.height + 2 * margin, template.width + 2 * margin
    image, lengths = px.empty(shape, px.f32), px.empty(shape, px.f32)
    height, width = shape
    found = px.list(Edge, capacity=_room(template))
    seen = px.list(px.f32, capacity=(shape[1] // 15 + 1) * shape[0] + 4 * _SAMPLES)
    for y in range(height):
        line = template[px.clamp(y - margin, 0, template.height - 1)]
        image[y, :margin] = line[0]
        image[y, margin : margin + template.width] = line
        image[y, margin + template.width :] = line[template.width - 1]
    order = px.list(px.s32, capacity=POINTS)
    typical, noise = px.zeros(LEVELS, px.f32), px.zeros(LEVELS, px.f32)
    for level in range(levels):
        size, skipped = 1 << level, (margin >> level) - _RIM
        used = image[skipped : height - skipped, skipped : width - skipped]
        slopes = lengths[: used.height, : used.width]
        _slopes(used, slopes)
        typical[level], noise[level] = _strengths(slopes[_RIM:-_RIM, _RIM:-_RIM], mask, size, seen)
        # Halving averages noise away. What a coarse level's median shows beyond that is the part.
        grain = min(noise[level], noise[0] / size)
        least = px.clamp(3.5 * grain, _WEAK * typical[level], 0.7 * typical[level])
        _ridge_points(used, slopes, least, (template, mask), size, found)
        if len(found) >= _FEWEST:
            _spread(len(found), order)
            counts[level] = len(order)
            for i in range((counts[level] + GROUP - 1) // GROUP * GROUP):
                chosen = found[order[i % len(order)]]
                points[3 * level, i], points[3 * level + 1, i] = chosen.x, chosen.y
                points[3 * level + 2, i] = turns(chosen.dx, chosen.dy)
        half = lengths[: (height + 1) // 2, : (width + 1) // 2]
        for y in range(half.height):
            _halve_row(image[:height, :width], y, half[y])
        image[: half.height, : half.width] = half
        height, width = half.height, half.width
    base, top = _useful_levels(counts, typical, noise)
    _list_edges(template, points, counts, (base, min(max(top, 1), base + _WIDEST)), found)
    count = _measure_edges(template, found, edges)
    if count >= _FEWEST:
        summary.append((*_centre(points, edges[:, :count]), count, base, top))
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
    """Put the origin in the middle of the edges. Gives that place, and the radius around it."""
    x, y, radius = 0.0, 0.0, 1.0
    for i in range(edges.width):
        x, y = x + edges[X, i] / edges.width, y + edges[Y, i] / edges.width
    for i in range(edges.width):
        edges[X, i] -= x
        edges[Y, i] -= y
        radius = max(radius, math.sqrt(edges[X, i] ** 2 + edges[Y, i] ** 2))
    for level in range(LEVELS):
        for i in range(POINTS):
            points[3 * level, i] -= x
            points[3 * level + 1, i] -= y
    return x, y, radius
