"""Measuring and simplifying polygons, and their convex hulls."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._hull import _hull_of_sorted
from pixloom.kernels._rows import BOX, LINE, kinds
from pixloom.kernels._types import Flag, Share
from pixloom.kernels.contours._outlines import point_sets
from pixloom.kernels.contours._polygon import (
    Place,
    _append_polygon,
    _area_and_perimeter,
    _bounds,
    _convex_hull,
    _simplify,
    cross,
    double,
    minus,
    next_index,
    squared_distance,
)

Pixels = Annotated[float, px.Range(0, 100_000)]

_SIZES = {"corners": px.s32, "area": px.f64, "perimeter": px.f64}


class Hulls(NamedTuple):
    dst: px.Table[px.Polygon]
    defects: px.Table[px.Segment, px.Point]


@px.loop
def _centroid(points: Any) -> Any:
    """The centre of the area or, if there is none, the mean of the corners."""
    twice = x = y = mean_x = mean_y = double(0)
    origin = points[0]
    a = minus(points[len(points) - 1], origin)
    for point in points:
        b = minus(point, origin)
        twice, mean_x, mean_y = twice + cross(a, b), mean_x + b.x, mean_y + b.y
        x, y = x + (a.x + b.x) * cross(a, b), y + (a.y + b.y) * cross(a, b)
        a = b
    if twice == 0:
        return Place(origin.x + mean_x / len(points), origin.y + mean_y / len(points))
    return Place(origin.x + x / (3 * twice), origin.y + y / (3 * twice))


@px.loop(aliases="contourArea, arcLength, boundingRect, area_center_xld, perimeter")
def measure_polygons(src: px.Table[px.Polygon]) -> px.Table[px.Polygon, px.Box, px.Point]:
    """Add each polygon's `corners`, `area`, `perimeter`, `circularity`, `solidity`, centre and box.

    `x` and `y` are the centre of its area. Circularity is 1 for a circle, and solidity is the share
    of the convex hull that the polygon fills.
    """
    added = dict.fromkeys(("circularity", "solidity", "x", "y", *BOX), px.f64)
    found = px.table(px.capacity(src), **(kinds(src) | _SIZES | added))
    spare, hull = px.list(Place), px.list(Place)
    for row in src:
        signed, perimeter = _area_and_perimeter(row.points)
        _convex_hull(row.points, spare, hull)
        found.append(
            row,
            corners=len(row.points),
            area=abs(signed),
            perimeter=perimeter,
            circularity=4 * math.pi * abs(signed) / perimeter**2,
            solidity=abs(signed) / _area_and_perimeter(hull)[0],
            **dict.fromkeys(("x", "y", *BOX), math.nan),
        )
        if len(row.points) > 0:
            last = found[-1]
            last.x, last.y = _centroid(row.points)
            left, top, right, bottom = _bounds(row.points)
            last.left, last.top = left, top
            last.width, last.height = right - left + 1, bottom - top + 1
    return found


@px.loop(
    aliases="approxPolyDP, approximate_polygon, gen_polygons_xld, Douglas-Peucker, count corners"
)
def simplify_polygons(
    src: px.Table[px.Polygon], tolerance: Share = 0.02, pixels: Pixels = 0
) -> px.Table[px.Polygon]:
    """Keep only the corners that matter, and give each polygon's `corners`, `area` and `perimeter`.

    A side may stray by `tolerance` times the perimeter, or by `pixels` if that is more. So a
    triangle has 3 corners and a page 4, at any size.

    Args:
        tolerance: How far a side may stray, as a share of the perimeter. More leaves fewer corners.
        pixels: How far a side may stray in any case, in pixels.
    """
    found = px.table(px.capacity(src), **(kinds(src) | _SIZES))
    kept = px.list(Place)
    for row in src:
        _simplify(row.points, max(tolerance * _area_and_perimeter(row.points)[1], pixels), kept)
        _append_polygon(found, row, kept)
    return found


@px.loop
def _hulls(src: px.Table) -> px.Table:
    found = px.table(px.capacity(src), **(kinds(src) | _SIZES))
    spare, hull = px.list(Place), px.list(Place)
    for row in src:
        _convex_hull(row.points, spare, hull)
        _append_polygon(found, row, hull)
    return found


@px.loop
def _defects(src: px.Table, min_depth: Pixels, in_order: Flag) -> px.Table:
    found = px.table(
        px.capacity(src), row=px.s32, **dict.fromkeys((*LINE, "x", "y", "depth"), px.f32)
    )
    numbered = px.list(x=px.f64, y=px.f64, number=px.s32)
    hull = px.zeros_like(numbered)
    for number, row in enumerate(src):
        points = row.points
        numbered.clear()
        for i, point in enumerate(points):
            numbered.append((point.x, point.y, i))
        numbered.sort(key=lambda point: (point.y, point.x))
        _hull_of_sorted(numbered, hull)
        if len(hull) < 3 or not in_order:
            continue
        hull.sort(key="number")
        for k, a in enumerate(hull):
            b = hull[(k + 1) % len(hull)]
            deepest, most = a.number, double(0)
            i = next_index(a.number, points)
            while i != b.number:
                aside = abs(cross(minus(b, a), minus(points[i], a)))
                if aside > most:
                    deepest, most = i, aside
                i = next_index(i, points)
            depth = most / px.sqrt(squared_distance(a, b))
            if most > 0 and depth >= min_depth:
                found.append(
                    (number, a.x, a.y, b.x, b.y, points[deepest].x, points[deepest].y, depth)
                )
    return found


@px.kernel(aliases="convexityDefects, convex_hull_image, shape_trans, dents")
def convex_hull(src: px.Table, min_depth: Pixels = 2) -> Hulls:
    """Each polygon's convex hull, clockwise, with its `corners`, `area` and `perimeter`.

    A table of points gives one hull around them all. `defects` has the polygons' dents of at least
    `min_depth` pixels: the polygon's `row`, the hull's side that spans the dent, its deepest point
    and its `depth`.

    Args:
        min_depth: The depth in pixels from which a dent is listed in `defects`.
    """
    polygons = point_sets(src)
    return Hulls(_hulls(polygons), _defects(polygons, min_depth, polygons is src))
