"""The outlines of a mask's parts, and those at a grey level, as polygons."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX, CAPACITY, LINE, Capacity
from pixloom.kernels._types import Number, Plane
from pixloom.kernels.contours._borders import _follow_all, packed
from pixloom.kernels.contours._polygon import (
    Place,
    _append_polygon,
    _area_and_perimeter,
    _bounds,
    _hull_on_rows,
    _least_circle,
    _simplify,
)
from pixloom.runtime.limits import MAX_SIDE

Tolerance = Annotated[float, px.Range(0, 100)]

_COUNTS = dict.fromkeys(("contour", "parent", "hole", "corners"), px.s32)
_MARGIN = 1e-4
"""Keeps every corner inside a circle that has been rounded to f32."""


class Contours(NamedTuple):
    shapes: px.Table[px.Circle, px.Box]
    lines: px.Table[px.Segment]
    polygons: px.Table[px.Polygon]


class _Kind(NamedTuple):
    contour: px.s32
    parent: px.s32
    hole: px.s32


@px.loop
def _tree_order(outlines: Any, holes: Any) -> Any:
    """Each outline's row, and each row's outline: a parent before its children, the last first."""
    sizes, row, order = [px.empty(len(outlines), px.s32) for _ in range(3)]
    sizes[:] = 1
    for i in range(len(outlines) - 1, -1, -1):
        if holes and outlines[i].parent >= 0:
            sizes[outlines[i].parent] += sizes[i]
    count = 0
    for i in range(len(outlines) - 1, -1, -1):
        if outlines[i].parent < 0:
            row[i], count = count, count + sizes[i]
    for i, outline in enumerate(outlines):
        if holes and outline.parent >= 0:
            sizes[outline.parent] -= sizes[i]
            row[i] = row[outline.parent] + sizes[outline.parent]
        if holes or outline.parent < 0:
            order[row[i]] = i
    return row, order[:count]


@px.loop
def _polygons(
    words: px.Image[px.u32],
    width: Annotated[int, px.Range(1, MAX_SIDE)],
    holes: bool,
    tolerance: Tolerance,
    room: Capacity,
    image: px.Image[Any] | None = None,
    level: Annotated[float, px.f64] = 0,
) -> px.Table:
    outlines, corners = _follow_all(words, width, holes, room, image, level)
    found = px.table((room, room), **_COUNTS, area=px.f64, perimeter=px.f64, points=list[px.Point])
    simpler = px.list(px.Point, capacity=room)
    row, order = _tree_order(outlines, holes)
    for i in order:
        outline = outlines[i]
        points = corners[outline.begin : outline.end]
        parent = row[outline.parent] if outline.parent >= 0 else -1
        kind = _Kind._make((len(found), parent, outline.hole))
        if tolerance > 0:
            _simplify(points, tolerance, simpler)
            _append_polygon(found, kind, simpler)
        else:
            _append_polygon(found, kind, points)
    return found


@px.loop
def _measured(polygons: px.Table, room: Capacity) -> px.Table:
    sizes = ("area", "perimeter", "circularity", "solidity", *px.Circle._fields)
    found = px.table(room, **_COUNTS, **dict.fromkeys(sizes, px.f64), **dict.fromkeys(BOX, px.s32))
    for row in px.parallel(polygons):
        spare, hull = px.list(Place, capacity=room), px.list(Place, capacity=room)
        left, top, right, bottom = _bounds(row.points)
        _hull_on_rows(row.points, top, bottom, spare, hull)
        circle = _least_circle(hull)
        found.append(
            row,
            px.Box(left, top, right - left + 1, bottom - top + 1),
            circularity=4 * math.pi * row.area / row.perimeter**2 if row.area else 0,
            solidity=row.area / _area_and_perimeter(hull)[0] if row.area else 0,
            x=circle.x,
            y=circle.y,
            radius=circle.radius + _MARGIN,
        )
    return found


@px.loop
def _sides(polygons: px.Table, room: Capacity) -> px.Table:
    found = px.table(room, **dict.fromkeys(("contour", *LINE), px.s32))
    for row in polygons:
        points = row.points
        for i, a in enumerate(points):
            b = points[px.select(i + 1 < len(points), i + 1, 0)]
            found.append((row.contour, a.x, a.y, b.x, b.y))
    return found


@px.kernel(
    aliases="findContours, gen_contour_region_xld, Create Selection, trace outlines, boundary"
)
def contours(
    src: Plane, holes: bool = False, tolerance: Tolerance = 0, capacity: Capacity = CAPACITY
) -> Contours:
    """The outlines of a mask's parts, as polygons through the centres of their edge pixels.

    `polygons` has a row for each `contour`: its `parent` or -1, whether it is a `hole`, its number
    of `corners`, its `area`, `perimeter` and `points`. In place of the points, `shapes` has the
    `circularity`, the `solidity`, the smallest circle around it, and its box. `lines` has the sides
    in order. With `holes`, inner outlines count too. A `tolerance` above 0 simplifies the polygons
    by up to so many pixels.

    Args:
        holes: Whether the outlines of holes are listed too.
        tolerance: By how many pixels a polygon may be simplified. At 0 it is exact.
        capacity: How many corners emitted C has room for. In Python and the editor it grows.
    """
    polygons = _polygons(packed(src), src.width, holes, tolerance, capacity)
    return Contours(_measured(polygons, capacity), _sides(polygons, capacity), polygons)


@px.kernel(aliases="find_contours, threshold_sub_pix, marching squares, isolines, subpixel outline")
def level_contours(
    src: Annotated[px.Image[Number], px.Channels(1)],
    level: float | None = None,
    holes: bool = True,
    capacity: Capacity = CAPACITY,
) -> px.Table[px.Polygon]:
    """The outlines of all that is above a grey `level`, to a fraction of a pixel.

    The columns are those of `polygons` in `contours`. The level is by default midway between the
    image's extremes. An outline that reaches the image's edge or a NaN is closed along it.

    Args:
        level: The grey value that the outlines follow. By default it is midway between the
            extremes.
        holes: Whether the outlines of holes are listed too.
        capacity: How many corners emitted C has room for. In Python and the editor it grows.
    """
    grey: Any = src
    at: Any = (px.as_float(px.amin(grey)) + px.amax(grey)) / 2 if level is None else level
    return _polygons(packed(grey > at), grey.width, holes, 0, capacity, grey, at)
