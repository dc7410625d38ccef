"""A region of any shape that follows a part: its place, its mask and its upright picture."""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels._types import Number, Side
from pixloom.kernels.contours._outlines import outlines, shape_of
from pixloom.kernels.contours._polygon import is_finite
from pixloom.kernels.contours.filling import fill_shapes
from pixloom.kernels.geometry.framing import cut_out
from pixloom.runtime.language.known_rows import known_cells

_RECTANGLE = px.Rectangle(100, 100, 100, 60, 0)


class Region(NamedTuple):
    dst: px.Image[Any]
    mask: px.Mask
    placed: px.Table


@px.loop
def _placed(shapes: px.Table, x: float, y: float, angle: float, scale: float) -> px.Table:
    shape, pose = shape_of(shapes, "shapes"), px.Pose(x, y, angle, scale)
    columns = {"hole": px.bool} if "hole" in kinds(shapes) else {}
    if shape is px.Polygon:
        result = px.table(px.capacity(shapes), points=list[px.Point], **columns)
        points = px.list(px.Point, capacity=px.capacity(shapes))
    else:
        fields = (px.Rectangle if shape is px.Box else shape)._fields
        result = px.table(px.capacity(shapes), **dict.fromkeys(fields, px.f32), **columns)
    if is_finite(pose):
        for row in shapes:
            others = {name: row[name] != 0 for name in columns}
            if shape is px.Polygon:
                points.clear()
                for point in row.points:
                    points.append(px.placed(px.Point(point.x, point.y), pose))
                result.append(points=points, **others)
            else:
                own = shape(*[px.cast(row[name], px.f32) for name in shape._fields])
                result.append(**px.placed(own, pose)._asdict(), **others)
    return result


def placed_shapes(shapes: Any, pose: px.Pose) -> Any:
    """A table's shapes, given in a pose's frame, in the image's. A missing pose leaves no rows."""
    shape = shape_of(shapes, "shapes")
    placed = _placed(shapes, *pose)

    @px.kernel
    def marked(table: px.Table) -> px.Table[px.Rectangle if shape is px.Box else shape]:  # type: ignore[valid-type]
        return table

    return marked(placed)


def _upright(shapes: Any, pose: px.Pose) -> tuple[Any, px.Pose, bool]:
    """The first shape's box in a frame where it is upright, that frame, and if the box is known."""
    shape, is_known = shape_of(shapes, "shapes"), known_cells(shapes.expr) is not None
    if shape is px.Box:
        return px.first(shapes, px.Box), pose, is_known
    if shape not in (px.Rectangle, px.Ellipse, px.Circle):
        extent = px.first(outlines(shapes, "shapes"))
        left, top = px.ceil(extent.left), px.ceil(extent.top)
        sides = px.floor(extent.right) - left + 1, px.floor(extent.bottom) - top + 1
        return px.Box._make((left, top, *sides)), pose, False
    own = px.first(shapes, shape)
    width, height, angle = (2 * own.radius, 2 * own.radius, 0.0) if shape is px.Circle else own[2:]
    frame = px.placed(px.Pose(own.x, own.y, angle), pose)
    width, height = px.round(width), px.round(height)
    return px.Box._make(((1 - width) / 2, (1 - height) / 2, width, height)), frame, is_known


@px.kernel(
    aliases="roi, fixture, reduce_domain, affine_trans_region, gen_rectangle2, crop_domain, "
    "rotated crop, mask of a shape"
)
def region(
    src: px.Image[Number],
    shapes: px.Table | None = None,
    pose: px.Table[px.Pose] | None = None,
    rectangle: px.Rectangle = _RECTANGLE,
    ellipse: px.Ellipse | None = None,
    circle: px.Circle | None = None,
    polygon: px.Polygon | None = None,
    width: Side = 0,
    height: Side = 0,
) -> Region:
    """Cut out a shape that follows a part, upright, and give its mask.

    `dst` shows the shape upright, and is blank around it. `mask` has the size of `src`, and
    `placed` is the shape in the image, to draw. Of several shapes, `dst` shows the first and the
    other outputs hold all. If no part is found, both images are blank.

    Args:
        shapes: Any table of shapes, to use instead of a drawn one.
        pose: A found part, in whose frame the shape is then given.
        rectangle: The region, unless another shape is given.
        ellipse, circle, polygon: A region of another shape. Give at most one.
        width, height: A side of `dst`, in pixels. At 0 it fits the shape. For a polygon, or a shape
            that is found during the run, it is then the image's side, and blank past the shape.
    """
    others = {"shapes": shapes, "ellipse": ellipse, "circle": circle, "polygon": polygon}
    given = {name: table for name, table in others.items() if table is not None}
    if len(given) > 1:
        first, second, *_ = given
        raise px.PortError(second, f"can't be given together with `{first}`; clear one of them")
    table: Any = next(iter(given.values()), rectangle)
    frame = px.Pose(0.0, 0.0, 0.0) if pose is None else px.first(pose, px.Pose)
    placed = placed_shapes(table, frame)
    mask = fill_shapes(src, placed).mask
    area, frame, fits = _upright(table, frame)
    upright = cut_out(src, area, width, height, frame, fits, turns=fits)
    inside = cut_out(mask, area, width, height, frame, fits, turns=fits)
    # The pixels along a rectangle's sides lie half outside its mask, and are kept all the same.
    least = 0 if shape_of(table, "shapes") in (px.Box, px.Rectangle) else 127
    return Region(px.select(inside > least, upright, 0).astype(src.dtype), mask, placed)
