"""A shape's handles, and what dragging one does to it.

A place is a complex number, x + iy, so that turning and scaling are a product.
"""

from __future__ import annotations

import cmath
import math
from typing import Any, Literal, NamedTuple

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import (
    SIZES,
    Box,
    Circle,
    Ellipse,
    Point,
    Polygon,
    Pose,
    Rectangle,
    Segment,
    Shape,
)

IMAGE_FRAME = Pose(0, 0, 0)
_SIDES = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1j, 1, 1j, -1)
_LEAST_SIZE, _ANGLE_STEP = 1.0, 15


class Handle(NamedTuple):
    kind: Literal["move", "side", "radius", "turn", "corner", "insert"]
    at: complex
    which: Any = None
    """A side's direction from the centre, or a corner's number."""


def first_pose(table: NDArray) -> Pose | None:
    """The frame that a kernel takes from a table, or None if nothing was found."""
    names = [name for name in Pose._fields if name in (table.dtype.names or ())]
    if len(names) < 3 or not len(table):
        return None
    pose = Pose(*(float(table[name][0]) for name in names))
    return pose if all(map(math.isfinite, pose)) and pose.scale > 0 else None


def place_in_image(at: complex, pose: Pose) -> complex:
    return complex(pose.x, pose.y) + at * _turn(pose.angle) * pose.scale


def inverse(pose: Pose) -> Pose:
    """The image's frame, as seen from a pose."""
    origin = -complex(pose.x, pose.y) * _turn(-pose.angle) / pose.scale
    return Pose(origin.real, origin.imag, -pose.angle, 1 / pose.scale)


def in_image(shape: Shape, pose: Pose) -> Shape:
    """As `px.placed` does in a kernel: a box comes back as a rectangle."""
    if isinstance(shape, Box):
        shape = _as_rectangle(shape)
    if isinstance(shape, Polygon | Segment):
        return _through(shape, [place_in_image(at, pose) for at in _corners(shape)])
    centre = place_in_image(_centre(shape), pose)
    fields = {name: getattr(shape, name) * pose.scale for name in shape._fields if name in SIZES}
    if "angle" in shape._fields:
        fields["angle"] = _wrapped(shape.angle + pose.angle)
    return shape._replace(x=centre.real, y=centre.imag, **fields)


def converted(shape: Shape, wanted: Shape) -> Shape | None:
    """The same area as another kind of shape, or the box around it. None if there is neither.

    A segment gives the pose that starts it, or a rectangle along it.
    """
    if type(shape) is wanted:
        return shape
    if isinstance(shape, Circle):
        shape = Ellipse(shape.x, shape.y, 2 * shape.radius, 2 * shape.radius, 0)
    if isinstance(shape, Ellipse) and wanted is Box:
        turn = _turn(shape.angle)
        width = math.hypot(shape.width * turn.real, shape.height * turn.imag)
        height = math.hypot(shape.width * turn.imag, shape.height * turn.real)
        return _as_box(Rectangle(shape.x, shape.y, width, height, 0))
    if isinstance(shape, Rectangle) and wanted in (Polygon, Box):
        shape = _through(Polygon([]), [_on_side(shape, side) for side in _SIDES[:4]])
    if isinstance(shape, Polygon) and wanted is Box:
        (left, right), (top, bottom) = ((min(n), max(n)) for n in zip(*shape.points, strict=True))
        return _as_box(sketched(Rectangle, complex(left, top), complex(right, bottom)))
    if isinstance(shape, Segment) and wanted in (Pose, Rectangle):
        start, end = _corners(shape)
        middle, length, angle = (start + end) / 2, abs(end - start), cmath.phase(end - start)
        if wanted is Pose:
            return Pose(start.real, start.imag, math.degrees(angle))
        return Rectangle(middle.real, middle.imag, length, length / 3, math.degrees(angle))
    return shape if type(shape) is wanted else None


def sketched(kind: Shape, start: complex, end: complex, is_snapped: bool = False) -> Shape:
    """What a drag draws. A circle grows from its centre. Snapping makes squares and even angles."""
    if kind is Point:
        return Point(end.real, end.imag)
    if kind is Circle:
        return Circle(start.real, start.imag, abs(end - start))
    if kind is Segment:
        end = _snapped(start, end) if is_snapped else end
        return Segment(start.real, start.imag, end.real, end.imag)
    span = end - start
    if is_snapped:
        side = max(abs(span.real), abs(span.imag))
        span = complex(math.copysign(side, span.real), math.copysign(side, span.imag))
    centre = start + span / 2
    return kind(centre.real, centre.imag, abs(span.real), abs(span.imag), 0.0)


def handles_of(shape: Shape, stalk: float) -> list[Handle]:
    """`stalk` is how far the handle that turns it stands off."""
    if isinstance(shape, Polygon | Segment):
        corners = _corners(shape)
        found = [Handle("corner", at, number) for number, at in enumerate(corners)]
        pairs = zip(corners, [*corners[1:], *corners[:1]], strict=True)
        middles = [Handle("insert", (a + b) / 2, n + 1) for n, (a, b) in enumerate(pairs)]
        return found + middles if isinstance(shape, Polygon) else found
    area = _as_rectangle(shape) if isinstance(shape, Box) else shape
    centre = _centre(area)
    if isinstance(shape, Point):
        return [Handle("move", centre)]
    if isinstance(shape, Pose):
        return [Handle("move", centre), Handle("turn", centre + 2 * stalk * _turn(shape.angle))]
    if isinstance(shape, Circle):
        return [Handle("radius", centre + side * shape.radius) for side in _SIDES[4:]]
    found = [Handle("side", _on_side(area, side), side) for side in _SIDES]
    turn = Handle("turn", _on_side(area, 1) + stalk * _turn(area.angle))
    return found if isinstance(shape, Box) else [*found, turn]


def dragged(shape: Shape, handle: Handle, to: complex, is_snapped: bool = False) -> Shape:
    """The shape once a handle has gone from its place to another."""
    if isinstance(shape, Box):
        if handle.kind == "move":
            step = to - handle.at
            return shape._replace(left=shape.left + step.real, top=shape.top + step.imag)
        return _as_box(dragged(_as_rectangle(shape), handle, to))
    if handle.kind == "move":
        step = to - handle.at
        return in_image(shape, Pose(step.real, step.imag, 0))
    if isinstance(shape, Polygon | Segment):
        corners = _corners(shape)
        to = _snapped(corners[handle.which - 1], to) if is_snapped else to
        corners[handle.which : handle.which + (handle.kind == "corner")] = [to]
        return _through(shape, corners)
    centre = _centre(shape)
    if handle.kind == "radius":
        return shape._replace(radius=max(abs(to - centre), _LEAST_SIZE / 2))
    if handle.kind == "turn":
        to = _snapped(centre, to) if is_snapped else to
        return shape._replace(angle=math.degrees(cmath.phase(to - centre)))
    # The opposite side stays where it is.
    turn, side = _turn(shape.angle), complex(handle.which)
    at = (to - centre) / turn
    width, height = (
        max(sign * place + size / 2, _LEAST_SIZE) if sign else size
        for sign, place, size in (
            (side.real, at.real, shape.width),
            (side.imag, at.imag, shape.height),
        )
    )
    growth = complex(side.real * (width - shape.width), side.imag * (height - shape.height))
    centre += growth / 2 * turn
    return type(shape)(centre.real, centre.imag, width, height, shape.angle)


def without_corner(polygon: Polygon, number: int) -> Polygon:
    """A triangle keeps all three."""
    points = [point for n, point in enumerate(polygon.points) if n != number]
    return Polygon(points) if len(points) > 2 else polygon


def rounded(shape: Shape, scale: float) -> Shape:
    """With no more digits than a mouse can mean at a zoom. A box holds whole pixels."""
    digits = 0 if isinstance(shape, Box) else 1 if scale < 10 else 2
    if isinstance(shape, Polygon):
        return Polygon([rounded(point, scale) for point in shape.points])
    numbers = (
        n if name == "scale" else round(n, digits) + 0.0 for name, n in shape._asdict().items()
    )
    return type(shape)(*numbers)


def _turn(degrees: float) -> complex:
    return cmath.rect(1, math.radians(degrees))


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def _snapped(start: complex, end: complex) -> complex:
    steps = round(math.degrees(cmath.phase(end - start)) / _ANGLE_STEP)
    return start + abs(end - start) * _turn(steps * _ANGLE_STEP)


def _centre(shape: Shape) -> complex:
    return complex(shape.x, shape.y)


def _on_side(area: Shape, side: complex) -> complex:
    offset = complex(side.real * area.width, side.imag * area.height) / 2
    return _centre(area) + offset * _turn(area.angle)


def _corners(shape: Polygon | Segment) -> list[complex]:
    points = shape.points if isinstance(shape, Polygon) else (shape[:2], shape[2:])
    return [complex(x, y) for x, y in points]


def _through(like: Polygon | Segment, corners: list[complex]) -> Polygon | Segment:
    points = [Point(at.real, at.imag) for at in corners]
    return Polygon(points) if isinstance(like, Polygon) else Segment(*points[0], *points[1])


def _as_rectangle(box: Box) -> Rectangle:
    left, top, width, height = box
    return Rectangle(left + (width - 1) / 2, top + (height - 1) / 2, width, height, 0.0)


def _as_box(area: Rectangle) -> Box:
    """Each edge goes to the nearest border between pixels."""
    left, right = (math.floor(area.x + sign * area.width / 2 + 1) for sign in (-1, 1))
    top, bottom = (math.floor(area.y + sign * area.height / 2 + 1) for sign in (-1, 1))
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))
