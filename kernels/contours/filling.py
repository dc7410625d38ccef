"""Shapes as masks and label images."""

from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._fill import SLACK, _polygon_spans, between
from pixloom.kernels._rows import kinds
from pixloom.kernels.contours._outlines import _corners, read_shape, shape_of
from pixloom.kernels.contours._polygon import Place, along, is_finite, minus
from pixloom.runtime.language.poses import direction


class Filled(NamedTuple):
    mask: px.Mask
    labels: px.Labels


@px.loop
def _fill_ellipse(canvas: Any, shape: Any, value: Any) -> None:
    cos, sin = direction(shape.angle)
    a, b = (shape.width / 2) ** 2, (shape.height / 2) ** 2
    tall, lean = a * sin * sin + b * cos * cos, (a - b) * sin * cos
    start, stop = between(shape.y - px.sqrt(tall), shape.y + px.sqrt(tall), canvas.height)
    for y in range(start, stop):
        middle, half = shape.x, abs(shape.width * cos / 2) + abs(shape.height * sin / 2)
        if tall > 0:
            middle += (y - shape.y) * lean / tall
            half = px.sqrt(a * b * max(tall - (y - shape.y) ** 2, 0)) / tall
        left, right = between(middle - half, middle + half, canvas.width)
        canvas[y, left:right] = value


@px.loop
def _fill_line(canvas: Any, a: Any, b: Any, value: Any) -> None:
    """The nearest pixel in each column that a line passes or, if it is steep, in each row."""
    step = minus(b, a)
    steep = abs(step.y) > abs(step.x)
    first, span = (a.y, step.y) if steep else (a.x, step.x)
    low, high = px.round(min(first, first + span)), px.round(max(first, first + span))
    start, stop = between(low, high, canvas.height if steep else canvas.width)
    for i in range(start, stop):
        on = along(a, step, px.clamp((i - first) / span, 0, 1) if span else 0)
        x, y = (px.cast(on.x, px.s32), i) if steep else (i, px.cast(on.y, px.s32))
        if 0 <= x < canvas.width and 0 <= y < canvas.height:
            canvas[y, x] = value


@px.loop
def _level_parts(canvas: Any, points: Any, pixels: Any) -> None:
    """List the pixels at corners and on level sides, which spans may leave out or take in."""
    pixels.clear()
    a = points[-1]
    for b in points:
        y, other = px.cast(b.y, px.s32), px.select(a.y == b.y, a.x, b.x)
        if y == b.y and 0 <= y < canvas.height:
            start, stop = between(min(b.x, other), max(b.x, other), canvas.width)
            for x in range(start, stop):
                pixels.append((x, y, canvas[y, x]))
        a = b


@px.loop
def _filled(
    shapes: px.Table, height: int, width: int, holes: bool, labelled: Annotated[bool, px.Structural]
) -> px.Image[Any]:
    canvas = px.zeros((height, width), px.s32 if labelled else px.u8)
    shape, room = shape_of(shapes, "shapes"), px.capacity(shapes) + 16 * (height + width)
    points = px.list(Place, capacity=room)
    spans = px.list(y=px.s32, start=px.s32, stop=px.s32, capacity=room)
    level = px.list(x=px.s32, y=px.s32, value=px.s32, capacity=room)
    for number, row in enumerate(shapes):
        hole = (holes and row.hole != 0) if "hole" in kinds(shapes) else False
        value = 0 if hole else number + 1 if labelled else 255
        if shape is px.Circle or shape is px.Ellipse:
            own = read_shape(row, shape)
            if is_finite(own):
                _fill_ellipse(canvas, _as_ellipse(own), value)
            continue
        _corners(row, shape, points)
        if not points:
            continue
        if shape is px.Point or shape is px.Segment:
            _fill_line(canvas, points[0], points[-1], value)
        else:
            _level_parts(canvas, points, level)
            _polygon_spans(points, canvas.height, canvas.width, spans, 2 * SLACK if hole else 0)
            for span in spans:
                canvas[span.y, span.start : span.stop] = value
            for pixel in level:
                canvas[pixel.y, pixel.x] = pixel.value if hole else value
    return canvas


def _as_ellipse(shape: Any) -> Any:
    if isinstance(shape, px.Ellipse):
        return shape
    return px.Ellipse(shape.x, shape.y, 2 * shape.radius, 2 * shape.radius, 0.0)


@px.kernel(
    aliases="fillPoly, polygon2mask, gen_region_polygon_filled, Create Mask, rasterise, roi to mask"
)
def fill_shapes(src: px.Image[Any], shapes: px.Table, holes: bool = True) -> Filled:
    """The pixels whose centres are in or on any table of shapes, in the size of `src`.

    In `labels` the first row is 1, and a later row covers an earlier one. With `holes`, a row whose
    `hole` is set is cut out, so the polygons of `contours` give their mask back.

    Args:
        holes: Whether a row whose `hole` is set is cut out instead of filled.
    """
    given = (shapes, src.height, src.width, holes)
    mask, labels = (_filled(*given, labelled=labelled).showing(src) for labelled in (False, True))
    return Filled(mask, labels)
