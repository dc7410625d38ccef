"""The shapes that a table's rows and a kernel's parameters can hold.

Pixel centres have whole coordinates, y points down, and angles are degrees clockwise on the screen.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pixloom.runtime.ir.tensors import Column


class Point(NamedTuple):
    """A place in an image."""

    x: float
    y: float


class Segment(NamedTuple):
    """The straight line from one point to another."""

    x1: float
    y1: float
    x2: float
    y2: float


class Box(NamedTuple):
    """An upright block of pixels. `left` and `top` are those of its first pixel."""

    left: float
    top: float
    width: float
    height: float


class Rectangle(NamedTuple):
    """A rectangle around its centre. `width` is the side that points along `angle`."""

    x: float
    y: float
    width: float
    height: float
    angle: float


class Ellipse(NamedTuple):
    """The ellipse that fits in the rectangle with the same fields."""

    x: float
    y: float
    width: float
    height: float
    angle: float


class Circle(NamedTuple):
    """A circle around its centre."""

    x: float
    y: float
    radius: float


class Polygon(NamedTuple):
    """Corners in order. The last is joined to the first."""

    points: list[Point]


class Pose(NamedTuple):
    """A frame: its origin, the direction of its x axis, and the pixels in one of its units."""

    x: float
    y: float
    angle: float
    scale: float = 1.0


Shape = Any
"""One of the classes above."""

SHAPES: dict[str, Shape] = {
    shape.__name__.lower(): shape
    for shape in (Polygon, Rectangle, Ellipse, Circle, Segment, Box, Pose, Point)
}
"""By name, the most specific first."""

SIZES = ("width", "height", "radius", "scale")
"""The fields that can't be negative."""
LEAST_SHOWN_SCORE = 0.5
"""A key point that scores less is hidden or outside the image, and isn't drawn."""
_DIFFERING = ("width", "height")
"""The fields that mean something else in each shape that has them."""


def is_shape(candidate: Any) -> bool:
    return any(candidate is shape for shape in SHAPES.values())


def shape_name(shape: Shape) -> str:
    return str(shape.__name__.lower())


def needed_fields(shape: Shape) -> list[str]:
    return [field for field in shape._fields if field not in shape._field_defaults]


def misfit(shape: Shape, columns: Iterable[Column]) -> str | None:
    """Why a table's rows don't hold a shape, or None if they do.

    The columns decide. A mark only keeps the sides of one shape from passing as another's.
    """
    own, name = {column.name: column for column in columns}, shape_name(shape)
    if missing := [field for field in needed_fields(shape) if field not in own]:
        return f"it lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}"
    for column in (own[field] for field in shape._fields if field in own):
        if shape is Polygon:
            if not isinstance(column.items, tuple) or misfit(Point, column.items):
                return "its column points holds no lists of points"
        elif column.labels is not None or column.is_list:
            return f"its column {column.name} holds no numbers"
        if column.name in _DIFFERING and column.shapes and name not in column.shapes:
            return f"its {column.name} is that of {with_article(column.shapes[0])}"
    return None


def with_article(name: str) -> str:
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def held_shapes(columns: Sequence[Column]) -> tuple[Shape, ...]:
    return tuple(shape for shape in SHAPES.values() if misfit(shape, columns) is None)


def key_point_columns(number: int) -> tuple[str, str, str]:
    """The names of a key point's x, its y and its score, which it may lack."""
    return f"point{number}_x", f"point{number}_y", f"point{number}_score"


def key_points(columns: Iterable[Column]) -> list[tuple[str, ...]]:
    """The columns of each key point that a table's rows hold beside their shapes."""
    numbers = {c.name for c in columns if c.labels is None and not c.is_list}
    held = (key_point_columns(number) for number in range(len(numbers)))
    return [own if own[2] in numbers else own[:2] for own in held if {*own[:2]} <= numbers]


def marked(
    columns: Sequence[Column], declared: Sequence[Shape], sources: Iterable[Column] = ()
) -> tuple[Column, ...]:
    """A kernel's result columns, marked with the `declared` shapes and those that they have kept.

    A column without a mark has that of its namesake among the `sources`. A shape is kept only if
    all its columns are.
    """
    inherited = {column.name: column.shapes for column in reversed(list(sources))}
    claimed = []
    for column in columns:
        stated = tuple(shape_name(shape) for shape in declared if column.name in shape._fields)
        names = stated or column.shapes or inherited.get(column.name, ())
        claimed.append(replace(column, shapes=names))
    held = [
        shape
        for shape in held_shapes(claimed)
        if any(shape_name(shape) in column.shapes for column in claimed)
    ]
    return tuple(
        replace(column, shapes=tuple(shape_name(s) for s in held if column.name in s._fields))
        for column in columns
    )
