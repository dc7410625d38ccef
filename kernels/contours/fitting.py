"""The simple shape that lies around a polygon, or along its corners."""

import math
from typing import Any, Literal

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels.contours._fits import _fit_circle, _fit_ellipse, _fit_line, _least_rectangle
from pixloom.kernels.contours._outlines import point_sets
from pixloom.kernels.contours._polygon import Place, _convex_hull, _least_circle

Enclosing = Literal["rectangle", "circle"]
Fitted = Literal["ellipse", "circle", "line"]

_SHAPES: dict[str, Any] = {
    "rectangle": px.Rectangle,
    "circle": px.Circle,
    "ellipse": px.Ellipse,
    "line": px.Segment,
}
_FITS = {"ellipse": _fit_ellipse, "circle": _fit_circle, "line": _fit_line}


def _columns(src: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """The columns that aren't part of a shape, so that the new shape is the only one, and those."""
    old = {name for shape in px.shapes_of(src) for name in shape._fields}
    kept = {name: column for name, column in kinds(src).items() if name not in old}
    return kept | dict.fromkeys(names, px.f32)


@px.loop
def _enclosed(src: px.Table, shape: Enclosing) -> px.Table:
    names = _SHAPES[shape]._fields
    found = px.table(px.capacity(src), **_columns(src, names))
    spare, hull = px.list(Place), px.list(Place)
    for row in src:
        _convex_hull(row.points, spare, hull)
        if hull:
            found.append(row, _least_circle(hull) if shape == "circle" else _least_rectangle(hull))
        else:
            found.append(row, **dict.fromkeys(names, math.nan))
    return found


@px.loop
def _fitted(src: px.Table, shape: Fitted) -> px.Table:
    names = (*_SHAPES[shape]._fields, *(("angle",) if shape == "line" else ()), "error")
    found = px.table(px.capacity(src), **_columns(src, names))
    for row in src:
        found.append(row, **dict(zip(names, _FITS[shape](row.points), strict=True)))
    return found


@px.kernel(
    aliases="minAreaRect, minEnclosingCircle, smallest_rectangle2, smallest_circle, bounding shape"
)
def enclose(src: px.Table, shape: Enclosing = "rectangle") -> px.Table:
    """Put the smallest rectangle or circle around each polygon in its place.

    The other columns stay. A table of points gives one shape around them all. A rectangle may be
    turned: its `width` is its longer side, and its `angle` is above -90 and up to 90.

    Args:
        shape: The shape that is put around each polygon.
    """
    return _declared(_enclosed(point_sets(src), shape), _SHAPES[shape])


@px.kernel(
    aliases="fitEllipse, fitLine, EllipseModel, CircleModel, fit_circle_contour_xld, least squares"
)
def fit_shape(src: px.Table, shape: Fitted = "ellipse") -> px.Table:
    """Put the ellipse, circle or line that best fits each polygon's corners in its place.

    The other columns stay, and `error` is the corners' RMS distance from the shape. A table of
    points gives one fit to them all. A line is a segment as long as its points, with an `angle`.
    Points that fix no shape give NaN: an ellipse needs five, not all in line.

    Args:
        shape: The shape that is fitted.
    """
    return _declared(_fitted(point_sets(src), shape), _SHAPES[shape])


def _declared(table: Any, shape: Any) -> Any:
    """The table with a shape's mark, which an annotation can't give if a parameter chooses it."""

    @px.kernel
    def marked(src: px.Table) -> px.Table[shape]:
        return src

    return marked(table)
