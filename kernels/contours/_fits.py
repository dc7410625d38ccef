"""Rectangles, circles, ellipses and lines from the points of one polygon."""

import math
from typing import Any

import pixloom as px
from pixloom.kernels._linear import cross3, dot3
from pixloom.kernels.contours._polygon import Place, along, cross, dot, double, minus

_TINY = 1e-10
"""A determinant below this is taken for 0. The points have been scaled to a spread of 1."""


def axis_angle(degrees: Any) -> Any:
    """The same axis, above -90° and up to 90°."""
    return degrees - 180 * px.ceil(degrees / 180 - 0.5)


def degrees_of(step: Place) -> Any:
    return px.atan2(step.y, step.x) * (180 / math.pi)


@px.loop
def _furthest_along(hull: Any, i: Any, step: Any) -> Any:
    """The first corner from `i` on after which the hull no longer moves in a direction."""
    for _ in range(len(hull)):
        after = px.select(i + 1 < len(hull), i + 1, 0)
        if not dot(minus(hull[after], hull[i]), step) > 0:
            break
        i = after
    return i


@px.loop
def _least_rectangle(hull: Any) -> Any:
    """One of its sides lies along a side of the clockwise hull: rotating calipers try them all."""
    zero = double(0)
    least, width, height = double(math.inf), zero, zero
    centre, best = Place(*hull[0]), Place(double(1), zero)
    ahead = across = behind = 0
    a = hull[-1]
    for i, b in enumerate(hull):
        side = minus(b, a)
        inward, squared = Place(-side.y, side.x), dot(side, side)
        ahead = _furthest_along(hull, ahead, side)
        across = _furthest_along(hull, across if i else ahead, inward)
        behind = _furthest_along(hull, behind if i else across, minus(a, b))
        first, last = dot(minus(hull[behind], a), side), dot(minus(hull[ahead], a), side)
        deep = dot(minus(hull[across], a), inward)
        if (last - first) * deep / squared < least:
            least, best = (last - first) * deep / squared, side
            centre = along(along(a, side, (first + last) / 2 / squared), inward, deep / 2 / squared)
            width, height = (last - first) / px.sqrt(squared), deep / px.sqrt(squared)
        a = b
    angle = axis_angle(degrees_of(best) + px.select(height > width, 90, 0))
    return px.Rectangle._make((*centre, max(width, height), min(width, height), angle))


@px.loop
def _moments(points: Any, order: Any) -> Any:
    """The mean, the spread, and at `[i, j]` the mean of xⁱyʲ about that mean, in that unit."""
    x = y = double(0)
    for point in points:
        x, y = x + point.x, y + point.y
    mean = Place(x / len(points), y / len(points))
    sums = px.zeros((order + 1, order + 1), px.f64)
    for point in points:
        x, y = minus(point, mean)
        for i, j in _powers(order):
            sums[i, j] += x**i * y**j
    spread = px.sqrt((sums[2, 0] + sums[0, 2]) / len(points))
    for i, j in _powers(order):
        sums[i, j] /= len(points) * spread ** (i + j)
    return mean, spread, sums


def _powers(order: int) -> list[tuple[int, int]]:
    return [(i, total - i) for total in range(2, order + 1) for i in range(total + 1)]


def _long_axis(xx: Any, xy: Any, yy: Any) -> Any:
    """In radians."""
    return px.atan2(2 * xy, xx - yy) / 2


@px.loop
def _fit_line(points: Any) -> Any:
    """The segment, its angle, and the points' RMS distance from it: total least squares."""
    mean, _, m = _moments(points, 2)
    radians = _long_axis(m[2, 0], m[1, 1], m[0, 2])
    step = Place._make((px.cos(radians), px.sin(radians)))
    first = last = squares = double(0)
    for point in points:
        offset = minus(point, mean)
        first, last = min(first, dot(offset, step)), max(last, dot(offset, step))
        squares += cross(offset, step) ** 2
    ends = (*along(mean, step, first), *along(mean, step, last))
    return *ends, axis_angle(radians * (180 / math.pi)), px.sqrt(squares / len(points))


def _regression(m: Any, with_x: Any, with_y: Any) -> tuple[Any, Any]:
    """The plane's slopes that best give a term, from its mean products with x and y."""
    determinant = m[2, 0] * m[0, 2] - m[1, 1] ** 2
    scale = px.select(determinant > _TINY, 1 / determinant, math.nan)
    return (
        (m[0, 2] * with_x - m[1, 1] * with_y) * scale,
        (m[2, 0] * with_y - m[1, 1] * with_x) * scale,
    )


@px.loop
def _fit_circle(points: Any) -> Any:
    """The circle and the points' RMS distance from it, by Kåsa's least squares."""
    mean, spread, m = _moments(points, 3)
    x, y = _regression(m, (m[3, 0] + m[1, 2]) / 2, (m[2, 1] + m[0, 3]) / 2)
    centre, radius = along(mean, Place(x, y), spread), spread * px.sqrt(1 + x * x + y * y)
    squares = double(0)
    for point in points:
        squares += (px.sqrt(dot(minus(point, centre), minus(point, centre))) - radius) ** 2
    return *centre, radius, px.sqrt(squares / len(points))


_SQUARES = ((2, 0), (1, 1), (0, 2))


def _reduced(m: Any) -> tuple[list[Any], list[Any]]:
    """How x², xy and y² follow x and y, and the eigenproblem for their three coefficients."""
    slopes = [_regression(m, m[i + 1, j], m[i, j + 1]) for i, j in _SQUARES]
    scatter = [
        [
            m[i + p, j + q] - m[i, j] * m[p, q] - m[i + 1, j] * dx - m[i, j + 1] * dy
            for (p, q), (dx, dy) in zip(_SQUARES, slopes, strict=True)
        ]
        for i, j in _SQUARES
    ]
    return slopes, [[v * k for v in scatter[i]] for i, k in ((2, 0.5), (1, -1), (0, 0.5))]


@px.loop
def _greatest_eigenvector(rows: Any) -> Any:
    """Of a 3×3 matrix with real eigenvalues. From above them all, Newton's method only descends."""
    trace = rows[0][0] + rows[1][1] + rows[2][2]
    minors = sum([cross3(rows[i - 2], rows[i - 1])[i] for i in range(3)])
    determinant = dot3(rows[0], cross3(rows[1], rows[2]))
    value = (trace + 2 * px.sqrt(max(trace * trace - 3 * minors, 0))) / 3
    for _ in range(100):
        residue = ((value - trace) * value + minors) * value - determinant
        lower = value - residue / ((3 * value - 2 * trace) * value + minors)
        if not lower < value:
            break
        value = lower
    shifted = [[rows[i][j] - value * (i == j) for j in range(3)] for i in range(3)]
    normals = [cross3(shifted[i - 1], shifted[i]) for i in range(3)]
    return max([(dot3(normal, normal), *normal) for normal in normals])[1:]


@px.loop
def _fit_ellipse(points: Any) -> Any:
    """The ellipse and the points' RMS distance from it, to first order.

    It is Fitzgibbon's direct least squares, as Halíř and Flusser split it: the conic
    ax² + bxy + cy² + dx + ey + f of least residue for which 4ac - b² is 1.
    """
    mean, spread, m = _moments(points, 4)
    slopes, rows = _reduced(m)
    a, b, c = _greatest_eigenvector(rows)
    scale = 1 / (a + c) if len(points) >= 5 and 4 * a * c > b * b else math.nan
    a, b, c = a * scale, b * scale, c * scale
    d, e = [-dot3((a, b, c), [slope[axis] for slope in slopes]) for axis in range(2)]
    f = -dot3((a, b, c), [m[i, j] for i, j in _SQUARES])
    centre = Place(
        (b * e - 2 * c * d) / (4 * a * c - b * b), (b * d - 2 * a * e) / (4 * a * c - b * b)
    )
    depth, uneven = -f - dot(Place(d, e), centre) / 2, px.sqrt((a - c) ** 2 + b * b)
    width, height = [2 * spread * px.sqrt(2 * depth / (1 + k * uneven)) for k in (-1, 1)]
    residues = slants = double(0)
    for point in points:
        x, y = [part * (1 / spread) for part in minus(point, mean)]
        residues += ((a * x + b * y + d) * x + (c * y + e) * y + f) ** 2
        slants += (2 * a * x + b * y + d) ** 2 + (b * x + 2 * c * y + e) ** 2
    angle = axis_angle(_long_axis(c, -b / 2, a) * (180 / math.pi))
    return *along(mean, centre, spread), width, height, angle, spread * px.sqrt(residues / slants)
