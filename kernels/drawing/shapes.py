"""Drawing any table of shapes, a label image or a mask."""

import math
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._fill import _polygon_spans
from pixloom.kernels._rows import require_columns
from pixloom.kernels._types import Light, Picture, Share
from pixloom.kernels.drawing._canvas import (
    BLOCK,
    Roles,
    Thickness,
    White,
    _copied,
    ground,
    new_brush,
)
from pixloom.kernels.drawing._coverage import (
    Span,
    Stencil,
    _box,
    _disc,
    _paint_inside,
    _paint_traced,
    _rows_touched,
    _trace_path,
)
from pixloom.kernels.drawing._objects import with_objects
from pixloom.kernels.drawing._palettes import (
    GREEN,
    Limit,
    MapName,
    Paint,
    _row_colour,
    is_gray,
    packed,
    row_colours,
)
from pixloom.runtime.language.annotations import ColumnOf
from pixloom.runtime.language.shapes import (
    LEAST_SHOWN_SCORE,
    SHAPES,
    SIZES,
    key_points,
    misfit,
    needed_fields,
    shape_name,
)

ShapeName = Literal[
    "auto", "polygon", "rectangle", "ellipse", "circle", "segment", "box", "pose", "point"
]

_MOST_CORNERS = 1024
_ARROW: tuple[tuple[float, float], ...] = ((0, 0), (8, 0), (6, -1.2), (8, 0), (6, 1.2))
"""A pose's x axis, in dot radii."""


@px.kernel(
    aliases="drawContours, mark_boundaries, paint_region, paint_xld, Flatten, overlay, annotate"
)
def draw(
    src: Picture[Light],
    shapes: px.Table | None = None,
    labels: Annotated[px.Image[Any], px.Channels(1)] | None = None,
    colour: Paint | None = None,
    thickness: Thickness = 2,
    opacity: Share = 1,
    colour_by: Annotated[str, ColumnOf("shapes")] = "",
    colour_map: MapName = "auto",
    low: Limit | None = None,
    high: Limit | None = None,
    radius: Thickness = 3,
    shape: ShapeName = "auto",
) -> px.Image[Any]:
    """Draw a table's shapes, or the objects of a label image or a mask, with smooth edges.

    A `thickness` of 0 fills them. `colour` is red, green and blue from 0 to 255, or one value for
    gray. Without it, a `pass` column gives green or red, and each label has its own colour.
    `colour_by` names a column, which goes through `colour_map` from `low` to `high`, by default its
    own range. With both inputs wired, the objects whose `label` is in the table are drawn in their
    rows' colours. Points and a row's key points are dots of `radius`, and `shape` chooses among a
    row's shapes.

    Args:
        colour: Red, green and blue from 0 to 255, or one value for gray. By default it follows the
            verdict or the label.
        thickness: The outline's width in pixels, or 0 to fill the shapes.
        opacity: How much the drawing covers the image, from 0 to 1.
        colour_by: The column whose values choose the colours.
        colour_map: The colours that the values of `colour_by` go through.
        low, high: The values of `colour_by` at the two ends of the map. By default they are its own
            extremes.
        radius: The radius of the dot that stands for a point or a key point, in pixels.
        shape: Which shape to draw, if a row holds several.

    Shown with: src="cells", labels="labels"
    """
    if shapes is None and labels is None:
        raise px.PortError("shapes", "needs a wire, unless `labels` has one")
    if shapes is None and colour_by:
        raise px.PortError("colour_by", "names a column, so `shapes` needs a table")
    canvas, roles = ground(src, is_gray(colour, colour_by))
    if labels is None:
        colours = row_colours(shapes, colour, colour_by, colour_map, low, high, GREEN)
        drawn = _with_shapes(
            canvas, shapes, colours, chosen_shape(shapes, shape), roles, src.peak,
            thickness, opacity, radius,
        )  # fmt: skip
    else:
        if labels.dtype.is_float:
            raise px.PortError("labels", f"needs a label image or a mask, and gets {labels.dtype}")
        is_mask = labels.dtype in (px.u8, px.bool) and not labels.labels
        if labels.dtype is px.bool or (is_mask and shapes is None):
            labels = px.mask(labels != 0)
        colouring = {"rgb": packed(colour or GREEN)} if colour is not None or is_mask else {}
        if shapes is not None:
            require_columns(shapes, "shapes", "label")
            colours = row_colours(shapes, colour, colour_by, colour_map, low, high, None)
            colouring = {"table": shapes, "colours": colours}
        drawn = with_objects(canvas, roles, labels, thickness, opacity, **colouring)
    return drawn.holding(alpha=canvas.alpha, white=src.peak)


def chosen_shape(table: Any, name: str) -> Any:
    if name != "auto":
        if reason := misfit(SHAPES[name], table.columns):
            raise px.PortError("shape", f"is {name}, which the table doesn't hold: {reason}")
        return name
    if not (held := px.shapes_of(table)):
        columns = ", ".join(column.name for column in table.columns)
        message = f"needs a table of shapes, such as one with x and y, and gets {columns}"
        raise px.PortError("shapes", message)
    return shape_name(held[0])


def finite(*numbers: Any) -> Any:
    return sum(abs(px.cast(number, px.f32)) for number in numbers) < math.inf


def _turned(origin: Any, cos: Any, sin: Any, u: Any, v: Any) -> tuple[Any, Any]:
    return origin.x + u * cos - v * sin, origin.y + u * sin + v * cos


@px.loop
def _corners(row: Any, shape: Any, radius: Any, corners: Any) -> Any:
    """A shape as a path of straight lines."""
    corners.clear()
    if shape == "segment":
        corners.append((row.x1, row.y1))
        corners.append((row.x2, row.y2))
    else:
        angle = px.cast(row.angle, px.f32) * (math.pi / 180)
        cos, sin = px.cos(angle), px.sin(angle)
        if shape == "pose":
            for u, v in _ARROW:
                corners.append(_turned(row, cos, sin, u * radius, v * radius))
        elif shape == "rectangle":
            for u, v in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)):
                corners.append(_turned(row, cos, sin, u * row.width, v * row.height))
        else:
            # With this many corners, no side is 0.04 pixels from the curve.
            count = int(px.clamp(8 * px.sqrt(max(row.width, row.height)), 8, _MOST_CORNERS))
            for i in range(count):
                turn = i * math.tau / count
                along, across = px.cos(turn) * row.width / 2, px.sin(turn) * row.height / 2
                corners.append(_turned(row, cos, sin, along, across))
    return corners


@px.loop
def _is_drawable(row: Any, shape: Any) -> Any:
    if shape == "polygon":
        for point in row.points:  # noqa: SIM110
            if not finite(point.x, point.y):
                return False
        return True
    for name in needed_fields(SHAPES[shape]):
        if not finite(row[name]) or (name in SIZES and row[name] < 0):
            return False
    return True


@px.loop
def _dot_key_points(canvas: Any, row: Any, columns: Any, radius: Any, brush: Any) -> None:
    # They go through an array, so that the code of a dot isn't written out for each.
    points = px.empty((len(columns), 3), px.f32, channels=1)
    for i, names in enumerate(columns):
        points[i] = row[names[0]], row[names[1]], row[names[2]] if len(names) > 2 else 1
    for x, y, score in points:
        if finite(x, y) and score >= LEAST_SHOWN_SCORE:
            _disc(canvas, x, y, radius, 0.0, brush)


@px.loop
def _with_shapes(
    src: px.Image[Light],
    table: px.Table,
    colours: px.Table,
    shape: ShapeName,
    roles: Roles,
    white: White,
    thickness: Thickness,
    opacity: Share,
    radius: Thickness,
) -> px.Image[Light]:
    canvas = _copied(src)
    has_path, closed = shape not in ("box", "circle", "point"), shape not in ("segment", "pose")
    if has_path:
        covers, cleared = px.empty((src.height, src.width + BLOCK + 1), px.u8), 0
        edge = px.list(Span, capacity=src.height * (src.width // 32 + 8))
        most_in_a_row = src.width // 32 + 8 if shape == "polygon" else 2
        inside = px.list(Span, capacity=src.height * most_in_a_row)
        corners = px.list(px.Point, capacity=_MOST_CORNERS)
    for i, row in enumerate(table):
        if not _is_drawable(row, shape):
            continue
        brush = new_brush(_row_colour(colours, i), opacity, src.dtype, roles, white)
        if has_path:
            points = row.points if shape == "polygon" else _corners(row, shape, radius, corners)
            width = thickness if closed or thickness > 0 else 1.0
            top, bottom = _rows_touched(points, width, src.height)
            for y in range(cleared, bottom - top):
                covers[y] = 0
            cleared = max(cleared, bottom - top)
            stencil = Stencil(covers, top, bottom, src.width)
            _trace_path(stencil, edge, points, closed, width)
            if closed and thickness == 0:
                _polygon_spans(points, src.height, src.width, inside)
                _paint_inside(canvas, stencil, inside, brush)
            _paint_traced(canvas, stencil, edge, brush)
        elif shape == "box":
            _box(canvas, row, thickness, brush)
        elif shape == "circle":
            _disc(canvas, row.x, row.y, row.radius, thickness, brush)
        else:
            _disc(canvas, row.x, row.y, radius, 0.0, brush)
        if key_points(table.columns):
            _dot_key_points(canvas, row, key_points(table.columns), radius, brush)
    return canvas
