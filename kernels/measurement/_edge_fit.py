"""Finds the line or the arc that a row of calipers agrees on, and measures it.

The calipers first search around the expected curve, and each reports several edges. Curves through
three of them are tried, and the one that most calipers support is fitted. The calipers then stand
on that curve and measure again, so the result doesn't depend on how well it was expected.
"""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.measurement._caliper import MARGIN, Step, Strip, _find_steps, longest_profile
from pixloom.kernels.measurement._edge_curves import is_sound

MOST_CALIPERS = 256
CHOICES = ("best", "first", "last")
_BEST, _FIRST = CHOICES.index("best"), CHOICES.index("first")
_SPACING = 4
"""Pixels from one caliper to the next. Their strands lie a pixel apart, and so read every pixel."""
_MOST_STRANDS = 8
_EDGES_EACH = 6
_TRIES = 96


class Search(NamedTuple):
    """What the calipers look for. `sign` and `contrast` are as in `_find_steps`."""

    near: Any
    far: Any
    sign: Any
    contrast: Any
    choice: Any
    """A position in `CHOICES`."""
    tolerance: Any
    min_score: Any


class Edge(NamedTuple):
    x: px.f32
    y: px.f32
    contrast: px.f32
    blur: px.f32


class Found(NamedTuple):
    """`score` is the share of the calipers whose edge was used, and 0 if nothing was found."""

    curve: Any
    sign: Any
    error: Any
    score: Any


def _caliper_count(curve: Any) -> Any:
    """A short curve has them closer together, so that a few can fail."""
    span = curve.span()
    return px.clamp(px.cast(px.max(span / _SPACING, px.min(span, 16)), px.s32), 3, MOST_CALIPERS)


@px.loop
def _scan(src: Any, curve: Any, search: Any, margin: Any, edges: Any, counts: Any) -> None:
    """Give each caliper its row of `edges`, the one that it prefers first, and their count."""
    strands = px.clamp(px.cast(curve.span() / len(counts), px.s32), 1, _MOST_STRANDS)
    share = min(1 / len(counts), _MOST_STRANDS / curve.span())
    reach = max(abs(search.near), abs(search.far))
    for i in px.parallel(range(len(counts))):
        strip = Strip((i + 0.5) / len(counts), share, strands, search.near, search.far)
        steps = px.list(Step, capacity=longest_profile(src))
        _find_steps(src, curve, strip, margin, search.sign, search.contrast, steps)
        if len(steps) > 1:
            steps.sort(key=lambda step: _rank(step, search.choice, reach))
        counts[i] = min(len(steps), _EDGES_EACH)
        ray = curve.normal(strip.middle)
        for k in range(min(len(steps), _EDGES_EACH)):
            edges[i, k] = (*ray.at(steps[k].at), steps[k].contrast, steps[k].blur)


def _rank(step: Any, choice: Any, reach: Any) -> Any:
    """The best edge is the strongest, where one at the end of the search counts half."""
    best = abs(step.contrast) * (abs(step.at) / reach - 2)
    return px.select(choice == _BEST, best, px.select(choice == _FIRST, step.at, -step.at))


@px.loop
def _nearest(curve: Any, sign: Any, edges: Any, count: Any) -> Any:
    """The distance from a curve of a caliper's nearest edge of one sign, and which that is."""
    least, nearest = math.inf, 0
    for k in range(count):
        distance = abs(curve.distance(edges[k].x, edges[k].y))
        if distance < least and edges[k].contrast * sign > 0:
            least, nearest = distance, k
    return least, nearest


@px.loop
def _consensus(expected: Any, edges: Any, counts: Any) -> Any:
    """The curve through three edges that has the most support, and its edges' sign.

    Every other triple is of preferred edges. The rest start from any edge and take the two that lie
    most abreast of it, which finds a curve that clutter outshines in most calipers.

    The triples follow a low-discrepancy sequence: they cover the calipers evenly, with no seed.
    """
    seeing = px.list(px.s32, capacity=MOST_CALIPERS)
    for i, count in enumerate(counts):
        if count:
            seeing.append(i)
    best, best_sign, most = expected, 0, 0.0
    for turn in range(_TRIES if len(seeing) >= 3 else 0):
        start, one, two = [(turn * step) % 1 for step in (0.8191725, 0.6710436, 0.5497005)]
        places = (start, start + 0.1 + 0.3 * one, start + 0.5 + 0.35 * two)
        i, j, k = [seeing[int(place * len(seeing)) % len(seeing)] for place in places]
        a, b, c = edges[i, (turn >> 2) % counts[i] if turn & 1 else 0], edges[j, 0], edges[k, 0]
        sign = 1 if a.contrast > 0 else -1
        if turn & 1:
            abreast = expected.moved(expected.distance(a.x, a.y), 0.0, 0.0)
            b, c = [edges[n, _nearest(abreast, sign, edges[n], counts[n])[1]] for n in (j, k)]
        if c.contrast * sign < 0:
            continue
        curve, support = expected.through(a, b, c), 0.0
        for i in seeing:
            distance, k = _nearest(curve, sign, edges[i], counts[i])
            support += (0.5 if k else 1) / (1 + 4 * distance * distance)
        if support > most:
            best, best_sign, most = curve, sign, support
            if support > 0.8 * len(seeing):
                break
    return best, best_sign


@px.loop
def _improved(curve: Any, points: Any) -> Any:
    """A Gauss-Newton step towards the least sum of the points' squared distances."""
    sums = px.zeros((3, 3), px.f64)
    means = px.zeros(3, px.f64)
    for point in points:
        terms = (*curve.levers(point.x, point.y), curve.distance(point.x, point.y))
        for i, term in enumerate(terms):
            means[i] += term
            for j in tuple(range(i + 1)):
                sums[i, j] += px.cast(term, px.f64) * terms[j]
    u, v, distance = [means[i] / len(points) for i in range(3)]
    uu, uv, vv, du, dv = [
        sums[i, j] - means[i] * means[j] / len(points)
        for i, j in ((0, 0), (1, 0), (1, 1), (2, 0), (2, 1))
    ]
    vv += 1e-12  # a line has no second lever
    one, two = (du * vv - dv * uv) / (uu * vv - uv**2), (dv * uu - du * uv) / (uu * vv - uv**2)
    return curve.moved(*[px.cast(n, px.f32) for n in (distance - one * u - two * v, one, two)])


@px.loop
def _fit(start: Any, sign: Any, tolerance: Any, edges: Any, counts: Any, used: Any) -> Any:
    """Least squares over each caliper's nearest edge, which fill `used`, less the outliers.

    Returns the curve and the distance past which an edge was an outlier. That is 3.5 deviations,
    judged by the median, and at most the tolerance.
    """
    curve, limit = start, tolerance
    distances = px.list(px.f32, capacity=MOST_CALIPERS)
    for _ in range(5):
        distances.clear()
        for i, count in enumerate(counts):
            distance = _nearest(curve, sign, edges[i], count)[0]
            if distance <= tolerance:
                distances.append(distance)
        distances.sort()
        if distances:
            limit = min(max(3.5 * 1.4826 * distances[len(distances) // 2], 0.1), tolerance)
        used.clear()
        for i, count in enumerate(counts):
            distance, k = _nearest(curve, sign, edges[i], count)
            if distance <= limit:
                used.append(edges[i, k])
        curve = _improved(curve, used)
    return curve, limit


@px.loop
def _is_credible(expected: Any, search: Any, curve: Any, limit: Any, counts: Any, used: Any) -> Any:
    """Whether a curve lies in the searched band, and has more edges than texture would give it."""
    crossed = others = 0
    for i, count in enumerate(counts):
        ray = expected.normal((i + 0.5) / len(counts))
        if curve.distance(*ray.at(0)) <= 1 - search.near:
            crossed += curve.distance(*ray.at(0)) >= -1 - search.far
        others += count
    chance = (others - len(used)) * 2 * limit / (search.far - search.near)
    # The curve was chosen among many, which counts the more the fewer calipers agree with it.
    chance *= 5 * (1 - len(used) / len(counts))
    return len(used) - chance >= search.min_score * len(counts) and 2 * crossed >= len(counts)


@px.loop
def _mean_blur(used: Any) -> Any:
    total = 0.0
    for edge in used:
        total += edge.blur
    return max(total / len(used), 0)


@px.loop
def _add_points(curve: Any, sign: Any, edges: Any, counts: Any, points: Any) -> None:
    """Each caliper's nearest edge, or else the one that it prefers, with no verdict yet."""
    for i, count in enumerate(counts):
        if count:
            edge = edges[i, _nearest(curve, sign, edges[i], count)[1]]
            points.append((edge.x, edge.y, edge.contrast, math.nan, False))


@px.loop
def _find_curve(src: Any, expected: Any, search: Any, calipers: Any, points: Any) -> Any:
    """Measure the edge near a curve, and add rows to the tables of `new_tables`."""
    nothing = Found(expected, 0, 0.0, 0.0)
    if not is_sound(expected):
        return nothing
    edges = px.empty((MOST_CALIPERS, _EDGES_EACH), Edge)
    all_counts, used = px.empty(MOST_CALIPERS, px.s32), px.list(Edge, capacity=MOST_CALIPERS)
    count = _caliper_count(expected)
    for i in range(count):
        ray = expected.normal((i + 0.5) / count)
        calipers.append((*ray.at(search.near), *ray.at(search.far)))
    curve, current, margin, sign, loosest, first = expected, search, 10, 0, 0.0, len(points)
    for again in range(2):
        counts = all_counts[:count]
        _scan(src, curve, current, margin, edges, counts)
        if not again:
            curve, sign = _consensus(expected, edges, counts)
            _add_points(curve, sign, edges, counts, points)
        curve, limit = _fit(curve, sign, search.tolerance, edges, counts, used)
        if not (is_sound(curve) and len(used) >= max(3, search.min_score * count)):
            return nothing
        loosest = max(loosest, limit)
        if again:
            break
        if not _is_credible(expected, search, curve, limit, counts, used):
            return nothing
        reach = search.tolerance + 1
        current = Search(-reach, reach, sign, search.contrast, _BEST, *search[-2:])
        # Far enough to see any edge whose slope reaches into this one's window.
        margin = min(int(8 * px.sqrt(_mean_blur(used))) + 5, MARGIN)
        count = _caliper_count(curve)
    shift, squares = curve.blur_shift(_mean_blur(used)), 0.0
    for edge in used:
        squares += curve.distance(edge.x, edge.y) ** 2
    for i in range(first, len(points)):
        point = points[i]
        point.deviation = curve.distance(point.x, point.y)
        point["pass"] = abs(point.deviation) <= loosest and point.contrast * sign > 0
        point.x, point.y = curve.normal_at(point.x, point.y).at(shift)
    error = px.sqrt(squares / len(used))
    return Found(curve.moved(shift, 0.0, 0.0), sign, error, len(used) / count)


def new_tables(curves: int) -> tuple[Any, Any]:
    """Empty tables for the calipers and the edge points of some curves."""
    columns = dict.fromkeys(("x", "y", "contrast", "deviation"), px.f32) | {"pass": px.bool}
    return px.table(curves * MOST_CALIPERS, px.Segment), px.table(curves * MOST_CALIPERS, **columns)
