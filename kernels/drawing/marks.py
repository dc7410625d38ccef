"""Drawing a table's boxes, points, lines and circles on an image.

A loop kernel draws the shapes into a mask, and a pixel kernel then paints the colour through it.
"""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._rows import BOX, require_columns
from pixloom.kernels._types import Image, Light, Picture
from pixloom.kernels.contours._polygon import is_finite
from pixloom.kernels.drawing._palettes import Paint, check_colour

Thickness = Annotated[int, px.Range(0, 100)]

_FAR = 1 << 24


def _painted(src: Image, marks: Image, colour: Any) -> Image:
    """Paint is opaque. Red, green and blue leave a fourth channel that isn't alpha as it is."""
    check_colour(colour)
    colours, marked = src.colours, marks != 0
    if (len(colour), colours.channels) == (3, 2):
        raise px.PortError("colour", "needs 1 value for an image of two channels, and has 3")
    paint = [
        value / 255 * src.peak if src.dtype.is_float else (value * src.peak + 127) // 255
        for value in colour
    ]
    if len(paint) == 3:
        paint += list(colours)[3:]
    painted = px.select(marked, px.stack(paint), colours).astype(src.dtype).holding(white=src.peak)
    return painted.with_alpha_of(px.select(marked, px.cast(src.peak, src.dtype), src))


def _to_pixel(position: Any) -> Any:
    return px.clamp(px.cast(position, px.s32), -_FAR, _FAR)


@px.loop
def _fill(marks: Any, left: Any, top: Any, right: Any, bottom: Any) -> None:
    for y in range(max(top, 0), min(bottom, marks.height)):
        for x in range(max(left, 0), min(right, marks.width)):
            marks[y, x] = 255


@px.loop
def _ring(marks: Any, x: Any, y: Any, outer: Any, inner: Any) -> None:
    """The pixels within `outer` of a point, and further than `inner`."""
    for row in range(max(y - _to_pixel(outer) - 1, 0), min(y + _to_pixel(outer) + 2, marks.height)):
        rise = px.cast(row - y, px.f64)
        if abs(rise) <= outer:
            far = _to_pixel(px.floor(px.sqrt(outer * outer - rise * rise)))
            near = (
                _to_pixel(px.floor(px.sqrt(inner * inner - rise * rise)))
                if abs(rise) <= inner
                else -1
            )
            _fill(marks, x - far, row, x - near, row + 1)
            _fill(marks, x + near + 1, row, x + far + 1, row + 1)


@px.loop
def _box_marks(boxes: px.Table, height: int, width: int, thickness: Thickness) -> px.Mask:
    marks = px.zeros((height, width), px.u8)
    for i in range(len(boxes)):
        box = boxes[i]
        if is_finite((box.left, box.top, box.width, box.height)):
            left, top = _to_pixel(box.left), _to_pixel(box.top)
            right, bottom = _to_pixel(box.left + box.width), _to_pixel(box.top + box.height)
            depth = thickness if thickness else 2 * _FAR
            _fill(marks, left, top, right, min(top + depth, bottom))
            if thickness:
                _fill(marks, left, max(bottom - depth, top), right, bottom)
                _fill(marks, left, top, min(left + depth, right), bottom)
                _fill(marks, max(right - depth, left), top, right, bottom)
    return marks


@px.loop
def _point_marks(points: px.Table, height: int, width: int, radius: Thickness) -> px.Mask:
    marks = px.zeros((height, width), px.u8)
    for i in range(len(points)):
        if is_finite((points[i].x, points[i].y)):
            _ring(
                marks, _to_pixel(points[i].x), _to_pixel(points[i].y), px.cast(radius, px.f64), -1.0
            )
    return marks


@px.loop
def _circle_marks(circles: px.Table, height: int, width: int, thickness: Thickness) -> px.Mask:
    marks = px.zeros((height, width), px.u8)
    for i in range(len(circles)):
        circle = circles[i]
        if is_finite((circle.x, circle.y, circle.radius)):
            outer = px.cast(circle.radius, px.f64) + thickness / 2
            inner = outer - thickness if thickness else -1
            _ring(marks, _to_pixel(circle.x), _to_pixel(circle.y), outer, inner)
    return marks


@px.loop
def _line_marks(lines: px.Table, height: int, width: int, thickness: Thickness) -> px.Mask:
    """A round pen steps along the longer axis, over only the part that can touch the image."""
    marks = px.zeros((height, width), px.u8)
    pen = px.cast(thickness, px.f64) / 2
    for i in range(len(lines)):
        ends = lines[i].x1, lines[i].y1, lines[i].x2, lines[i].y2
        if is_finite(ends):
            x1, y1, x2, y2 = [_to_pixel(end) for end in ends]
            steep = abs(y2 - y1) > abs(x2 - x1)
            u1, u2 = y1 if steep else x1, y2 if steep else x2
            v1, v2 = x1 if steep else y1, x2 if steep else y2
            slope = px.cast(v2 - v1, px.f64) / (u2 - u1) if u1 != u2 else 0
            stop = (height if steep else width) + thickness
            for u in range(max(min(u1, u2), -thickness), min(max(u1, u2) + 1, stop)):
                v = _to_pixel(v1 + slope * (u - u1))
                _ring(marks, v if steep else u, u if steep else v, pen, -1.0)
    return marks


@px.kernel(aliases="rectangle, rectangle_perimeter, disp_rectangle1, bounding boxes")
def draw_boxes(
    src: Picture[Light], boxes: px.Table, colour: Paint = (0, 255, 0), thickness: Thickness = 2
) -> px.Image[Any]:
    """Outline each box of `left`, `top`, `width` and `height`. A `thickness` of 0 fills it.

    In all drawing, `colour` is red, green and blue from 0 to 255, where 255 is the image's white,
    and makes a gray image RGB. One value draws in gray.

    Args:
        colour: Red, green and blue from 0 to 255, or one value for gray.
        thickness: The outline's width in pixels, or 0 to fill the box.
    """
    require_columns(boxes, "boxes", *BOX)
    return _painted(src, _box_marks(boxes, src.height, src.width, thickness), colour)


@px.kernel(aliases="drawKeypoints, drawMarker, disp_cross, dots, markers")
def draw_points(
    src: Picture[Light], points: px.Table, colour: Paint = (255, 0, 0), radius: Thickness = 2
) -> px.Image[Any]:
    """Draw a dot at each `x`, `y`. The `colour` is as in `draw_boxes`.

    Args:
        colour: Red, green and blue from 0 to 255, or one value for gray.
        radius: The radius of each dot, in pixels.
    """
    require_columns(points, "points", "x", "y")
    return _painted(src, _point_marks(points, src.height, src.width, radius), colour)


@px.kernel(aliases="line, polylines, disp_line, segments")
def draw_lines(
    src: Picture[Light],
    lines: px.Table,
    colour: Paint = (255, 255, 0),
    thickness: Annotated[int, px.Range(1, 100)] = 2,
) -> px.Image[Any]:
    """Draw each line from `x1`, `y1` to `x2`, `y2`. The `colour` is as in `draw_boxes`.

    Args:
        colour: Red, green and blue from 0 to 255, or one value for gray.
        thickness: The width of each line, in pixels.
    """
    require_columns(lines, "lines", "x1", "y1", "x2", "y2")
    return _painted(src, _line_marks(lines, src.height, src.width, thickness), colour)


@px.kernel(aliases="circle, circle_perimeter, disp_circle, rings")
def draw_circles(
    src: Picture[Light], circles: px.Table, colour: Paint = (0, 255, 255), thickness: Thickness = 2
) -> px.Image[Any]:
    """Draw each circle of `x`, `y` and `radius`. A `thickness` of 0 fills it.

    The `colour` is as in `draw_boxes`.

    Args:
        colour: Red, green and blue from 0 to 255, or one value for gray.
        thickness: The outline's width in pixels, or 0 to fill the circle.
    """
    require_columns(circles, "circles", "x", "y", "radius")
    return _painted(src, _circle_marks(circles, src.height, src.width, thickness), colour)
