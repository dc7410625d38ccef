"""The shape and the intensity of each object of a label image."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._hull import _feret_diameters, _push_corner
from pixloom.kernels._rows import CAPACITY, Capacity, require_same_size
from pixloom.kernels._runs import Label, LabelPlane, _by_object, label_runs
from pixloom.kernels._types import Image, Number
from pixloom.kernels._windows import total
from pixloom.kernels.measurement._regions import (
    PLACE,
    _covariance,
    _measure_intensity,
    _measure_place,
    intensity_columns,
    long_axis_angle,
)

_SHAPE = dict.fromkeys(
    (
        *("diameter", "perimeter", "circularity", "major_axis", "minor_axis", "angle"),
        *("eccentricity", "solidity", "extent", "feret_max", "feret_min"),
    ),
    px.f64,
)
_STATISTICS = ("mean", "sum", "min", "max", "stddev")
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))
_CORNERS = ((1, 1), (-1, 1), (1, -1), (-1, -1))


class _Corner(NamedTuple):
    x: px.s32
    y: px.s32


def _outline_steps(labels: Image) -> Image:
    """Each pixel's share of its outline: straight half steps in 2 bits, and diagonal ones above.

    This is Benkrid and Crookes's estimate, which scikit-image and CellProfiler report.
    """
    same = {}
    for dx, dy in (*_SIDES[::2], *_CORNERS[:2]):
        same[dx, dy] = (labels.at(dx, dy, outside=0) == labels).astype(px.u8)
        same[-dx, -dy] = same[dx, dy].at(-dx, -dy, outside=0)
    rim = (total([same[at] for at in _SIDES]) < 4).astype(px.u8)
    sides, corners = (
        total([same[at] & rim.at(*at) for at in offsets]) for offsets in (_SIDES, _CORNERS)
    )
    straight = (sides >= 2) & (sides <= 3) & (corners <= 2)
    diagonal = (sides == 0) & (corners == 2) | (sides == 1) & (corners == 3)
    bend = (sides == 1) & (corners >= 1) & (corners <= 2)
    steps = px.select(straight, 2, px.select(diagonal, 2 << 2, px.select(bend, 1 + (1 << 2), 0)))
    return px.select(rim != 0, steps, 0).astype(px.u8)


@px.loop
def _perimeter(runs: Any, steps: Any) -> Any:
    straight = diagonal = 0
    for run in runs:
        for step in steps[run.y, run.start : run.stop]:
            straight += step & 3
            diagonal += step >> 2
    return (straight + px.cast(diagonal, px.f64) * math.sqrt(2)) / 2


@px.loop
def _add_side(hull: Any, runs: Any, side: Any) -> None:
    """Add the hull's right side going down (`side` 1), or its left side going up (-1).

    It is the hull of the midpoints of the pixels' edges, in doubled coordinates.
    """
    fixed = len(hull) + 1
    ordered = runs[::side]
    for i, run in enumerate(ordered):
        if i + 1 == len(runs) or ordered[i + 1].y != run.y:
            x, y = 2 * (run.stop - 1 if side > 0 else run.start), 2 * run.y
            for dx, dy in ((0, -side), (side, 0), (0, side)):
                # Of two points at one height only the outer can be a corner.
                if len(hull) < fixed or hull[-1].y != y + dy or side * (x - hull[-1].x) > 0:
                    _push_corner(hull, _Corner(x + dx, y + dy), fixed)
    last = ordered[len(runs) - 1]
    if last.stop - last.start == 1 and (len(runs) == 1 or ordered[len(runs) - 2].y != last.y):
        hull.pop()  # the other side starts at this very point


@px.loop
def _pixels_inside(hull: Any) -> Any:
    """How many pixel centres lie in or on a convex polygon in doubled coordinates."""
    count = 0
    a = hull[-1]
    for b in hull:
        # Edges on the right add the pixels up to them, and those on the left take them away.
        rise = b.y - a.y
        for row in range((min(a.y, b.y) + 1) >> 1, (max(a.y, b.y) + 1) >> 1):
            crossing = a.x * rise + (b.x - a.x) * (2 * row - a.y)
            count += crossing // (2 * abs(rise)) + int(rise > 0)
        a = b
    return count


@px.loop
def _measure_shape(row: Any, runs: Any, steps: Any, hull: Any) -> None:
    area = px.cast(row.area, px.f64)
    row.diameter = px.sqrt(area * (4 / math.pi))
    row.extent = area / (row.width * row.height)
    length = _perimeter(runs, steps)
    row.perimeter = length
    row.circularity = 4 * math.pi * area / (length * length) if length > 0 else math.nan

    xx, xy, yy = _covariance(runs, row.x, row.y)
    gap = px.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)
    major, minor = (xx + yy + gap) / (2 * area), max(xx + yy - gap, 0) / (2 * area)
    row.major_axis, row.minor_axis = 4 * px.sqrt(major), 4 * px.sqrt(minor)
    row.eccentricity = px.sqrt(1 - minor / major) if major > 0 else 0
    row.angle = long_axis_angle(xx, xy, yy)

    for side in (1, -1):
        _add_side(hull, runs, side)
    row.solidity = area / _pixels_inside(hull)
    longest, narrowest = _feret_diameters(hull)
    row.feret_max, row.feret_min = longest / 2, narrowest / 2


@px.loop
def _object_table(
    first: px.Tensor[px.s32],
    spans: px.Tensor[px.s32],
    label: px.Tensor[Any],
    largest: px.Scalar[Any],
    steps: px.Image[px.u8],
    image: px.Image[Any] | None = None,
    capacity: Capacity = CAPACITY,
) -> px.Table:
    shades = intensity_columns(image, *_STATISTICS)
    columns = {"label": label.dtype} | PLACE | _SHAPE | {"on_border": px.u8} | shades
    objects = px.table(capacity, **columns)
    runs, begins = _by_object(first, spans, label, largest)
    for _ in range(len(begins) - 1):
        objects.append(**dict.fromkeys(columns, 0))
    for i in px.parallel(range(len(objects))):
        own = runs[begins[i] : begins[i + 1]]
        hull = px.list(_Corner, capacity=6 * steps.height + 2)
        row = objects[i]
        row.label = label[own[0].number]
        _measure_place(row, own)
        _measure_shape(row, own, steps, hull)
        right, bottom = row.left + row.width, row.top + row.height
        row.on_border = min(row.left, row.top, steps.width - right, steps.height - bottom) == 0
        if image is not None:
            _measure_intensity(row, own, image, _STATISTICS)
    return objects


class Objects(NamedTuple):
    objects: px.Table[px.Box, px.Point]


@px.kernel(
    aliases="regionprops, regionprops_table, region_features, area_center, Analyze Particles, "
    "blob analysis, shape descriptors, size"
)
def measure_objects(
    labels: LabelPlane[Label], image: px.Image[Number] | None = None, capacity: Capacity = CAPACITY
) -> Objects:
    """A row for each label above 0: its place, its shape, and its intensity in `image`.

    The columns are `label`, `area`, the centroid `x`, `y`, the box `left`, `top`, `width`,
    `height`, and `diameter`, `perimeter`, `circularity`, `major_axis`, `minor_axis`, `angle`,
    `eccentricity`, `solidity`, `extent`, `feret_max`, `feret_min` and `on_border`. With `image`
    there are `mean`, `sum`, `min`, `max` and `stddev`, which skip NaN; with several channels they
    are `mean_0` and so on.

    All pixels of one value are one object, so a mask is a single one. `split_objects` and
    `connected_components` label its parts.

    Args:
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    require_same_size(labels, image)
    values = labels.astype(px.u8) if labels.dtype is px.bool else labels
    return Objects(_object_table(*label_runs(values), _outline_steps(values), image, capacity))
