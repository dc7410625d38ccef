"""The lines and arcs that calipers stand along and that their edge points are fitted to.

Each has the same methods, so the search and the fit are written once for both.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import pixloom as px

_FARTHEST = 1e6
"""A shape with a larger number is taken for nothing, so that its pixels can be counted in s32."""


class Ray(NamedTuple):
    """A point and a direction of length 1."""

    x: Any
    y: Any
    dx: Any
    dy: Any

    def at(self, distance: Any) -> tuple[Any, Any]:
        return self.x + distance * self.dx, self.y + distance * self.dy


class Line(NamedTuple):
    """A stretch of a line around its middle. Calipers cross it from its left to its right."""

    x: Any
    y: Any
    dx: Any
    dy: Any
    length: Any

    def span(self) -> Any:
        return self.length

    def normal(self, share: Any) -> Ray:
        """The ray that crosses it at a share of the way from its start to its end."""
        along = (share - 0.5) * self.length
        return Ray(self.x + along * self.dx, self.y + along * self.dy, -self.dy, self.dx)

    def distance(self, x: Any, y: Any) -> Any:
        """How far a point lies past it, along its normal."""
        return (y - self.y) * self.dx - (x - self.x) * self.dy

    def through(self, a: Any, _: Any, c: Any) -> Line:
        """The line through the first and last of three points, abreast of this one."""
        run, rise = c.x - a.x, c.y - a.y
        scale = px.select(run * self.dx + rise * self.dy < 0, -1, 1) / px.hypot(run, rise)
        turned = Line(a.x, a.y, run * scale, rise * scale, self.length)
        middle = self.normal(0.5)
        x, y = middle.at(turned.crossing(middle))
        return turned._replace(x=x, y=y)

    def crossing(self, ray: Ray) -> Any:
        """How far along a ray it lies."""
        return self.distance(ray.x, ray.y) / (self.dy * ray.dx - self.dx * ray.dy)

    def normal_at(self, x: Any, y: Any) -> Ray:
        """The ray from a point in which its distance grows."""
        return Ray(x, y, -self.dy, self.dx)

    def levers(self, x: Any, y: Any) -> tuple[Any, Any]:
        """How far it comes towards a point for each of the two tilts of `moved`."""
        return (x - self.x) * self.dx + (y - self.y) * self.dy, 0.0

    def moved(self, shift: Any, tilt: Any, _: Any) -> Line:
        scale = 1 / px.sqrt(1 + tilt * tilt)
        dx, dy = (self.dx - tilt * self.dy) * scale, (self.dy + tilt * self.dx) * scale
        return Line(self.x - shift * self.dy, self.y + shift * self.dx, dx, dy, self.length)

    def blur_shift(self, _: Any) -> Any:
        """How far along the normal the true edge lies from one seen through a blur's variance."""
        return 0.0


class Arc(NamedTuple):
    """A part of a circle, with its angles in radians. Calipers cross it outwards."""

    x: Any
    y: Any
    radius: Any
    start: Any
    sweep: Any

    def span(self) -> Any:
        return abs(self.sweep) * self.radius

    def normal(self, share: Any) -> Ray:
        angle = self.start + share * self.sweep
        dx, dy = px.cos(angle), px.sin(angle)
        return Ray(self.x + self.radius * dx, self.y + self.radius * dy, dx, dy)

    def distance(self, x: Any, y: Any) -> Any:
        return px.sqrt((x - self.x) ** 2 + (y - self.y) ** 2) - self.radius

    def through(self, a: Any, b: Any, c: Any) -> Arc:
        bx, by, cx, cy = b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y
        to_b, to_c, twice = bx * bx + by * by, cx * cx + cy * cy, 2 * (bx * cy - by * cx)
        x, y = (cy * to_b - by * to_c) / twice, (bx * to_c - cx * to_b) / twice
        return self._replace(x=a.x + x, y=a.y + y, radius=px.sqrt(x * x + y * y))

    def normal_at(self, x: Any, y: Any) -> Ray:
        scale = 1 / (self.distance(x, y) + self.radius)
        return Ray(x, y, (x - self.x) * scale, (y - self.y) * scale)

    def levers(self, x: Any, y: Any) -> tuple[Any, Any]:
        return self.normal_at(x, y)[2:]

    def moved(self, shift: Any, right: Any, down: Any) -> Arc:
        return self._replace(x=self.x + right, y=self.y + down, radius=self.radius + shift)

    def blur_shift(self, variance: Any) -> Any:
        """Blur keeps a disc's area, which is π times the mean square of its edge's distance.

        That is the square of the mean distance, which calipers see, plus the blur's variance. The
        edge of a disc of a few pixels looks more blurred than it is. The divisor, which is fitted
        to rendered discs, makes up for that.
        """
        square = self.radius**2
        return px.sqrt(square + variance / (1 + 5 * (variance / square) ** 2)) - self.radius


def line_along(segment: Any) -> Line:
    run, rise = segment.x2 - segment.x1, segment.y2 - segment.y1
    length = px.hypot(run, rise)
    return Line(segment.x1 + run / 2, segment.y1 + rise / 2, run / length, rise / length, length)


def is_sound(curve: Any) -> Any:
    """Whether it has a place and a length. That of a pose that wasn't found is NaN."""
    return (sum(abs(number) for number in curve) < _FARTHEST) & (curve.span() > 0)


def degrees(dx: Any, dy: Any) -> Any:
    return px.atan2(dy, dx) * (180 / math.pi)
