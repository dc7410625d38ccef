"""A row's places, lengths and areas on the plane of a calibrated camera."""

import math
from typing import Any

import pixloom as px
from pixloom.kernels.geometry._camera import _to_ray, projected
from pixloom.runtime.language.poses import direction
from pixloom.runtime.media.geometry import is_square

_PLACES = {
    px.Point: [("x", "y")],
    px.Box: [("left", "top")],
    px.Segment: [("x1", "y1"), ("x2", "y2")],
}


def _held_places(shapes: Any) -> list[tuple[str, str]]:
    places = [pair for shape, pairs in _PLACES.items() if shape in shapes for pair in pairs]
    if not places:
        raise px.PortError("src", "needs an x and a y: a camera's scale depends on the place")
    return places


def _centre(row: Any, shapes: Any) -> tuple[Any, Any]:
    if px.Point in shapes:
        return row.x, row.y
    if px.Box in shapes:
        return row.left + (row.width - 1) / 2, row.top + (row.height - 1) / 2
    return (row.x1 + row.x2) / 2, (row.y1 + row.y2) / 2


@px.loop
def _place(view: Any, column: Any, row: Any) -> Any:
    lens, plane = view
    return projected(plane, *_to_ray(lens, column, row))


@px.loop
def _chord(view: Any, centre: Any, dx: Any, dy: Any) -> Any:
    """The vector on the plane that a vector of pixels around a centre covers."""
    x, y = px.cast(centre[0], px.f64), px.cast(centre[1], px.f64)
    start, end = _place(view, x - dx / 2, y - dy / 2), _place(view, x + dx / 2, y + dy / 2)
    return end[0] - start[0], end[1] - start[1]


def _own_vectors(row: Any, shapes: Any, lengths: Any) -> dict[str, tuple[Any, Any]]:
    """The lengths whose direction the row's shape gives, as vectors of pixels."""
    ways: dict[str, tuple[Any, Any]] = {}
    if px.Box in shapes:
        ways = {"width": (1, 0), "height": (0, 1)}
    elif px.Rectangle in shapes or px.Ellipse in shapes:
        cos, sin = direction(row.angle)
        ways = {"width": (cos, sin), "height": (-sin, cos)}
    elif px.Segment in shapes:
        run, rise = row.x2 - row.x1, row.y2 - row.y1
        way = run / px.hypot(run, rise), rise / px.hypot(run, rise)
        ways = dict.fromkeys(("width", "length"), way)
    return {name: ways[name] for name in lengths if name in ways}


def _factors(across: Any, down: Any, lengths: Any, areas: Any) -> dict[str, Any]:
    """From the sides of a pixel on the plane. A circle looks as large as its area says."""
    area = abs(across[0] * down[1] - across[1] * down[0])
    even, odd = (px.hypot(across[0] + k * down[1], across[1] - k * down[0]) for k in (1, -1))
    any_way = px.select(is_square(even + odd, abs(even - odd)), px.sqrt(area), math.nan)
    found = {n: px.sqrt(area) if n.endswith(("radius", "diameter")) else any_way for n in lengths}
    return found | dict.fromkeys(areas, area)


@px.loop
def _on_plane(view: Any, row: Any, shapes: Any, lengths: Any, areas: Any) -> Any:
    """A value for each of the `lengths` and then the `areas`. `view` is a lens and its plane."""
    pairs, centre = _held_places(shapes), _centre(row, shapes)
    factors = _factors(_chord(view, centre, 1, 0), _chord(view, centre, 0, 1), lengths, areas)
    values = {name: row[name] * factor for name, factor in factors.items()}
    for name, (dx, dy) in _own_vectors(row, shapes, lengths).items():
        values = values | {name: px.hypot(*_chord(view, centre, dx * row[name], dy * row[name]))}
    for x, y in pairs:
        values = values | dict(zip((x, y), _place(view, row[x], row[y]), strict=True))
    return [values[name] for name in (*lengths, *areas)]
