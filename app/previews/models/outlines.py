"""The outlines of a table's shapes: where they are, how they are drawn, and which one is hit."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import (
    Box,
    Circle,
    Ellipse,
    Point,
    Polygon,
    Pose,
    Segment,
    Shape,
    needed_fields,
)

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_LEAST_SIDES, _MOST_SIDES = 8, 720
_SAG = 0.15
"""How far a curve's chords may stray from it, in points of the screen."""


class Outlines:
    """One of the shapes that a table's rows hold. A row with a missing number is nowhere."""

    def __init__(self, table: NDArray, shape: Shape) -> None:
        self.table, self.shape = table, shape
        self.is_closed = shape not in (Point, Pose, Segment)
        self._fields = {
            name: table[name].astype(np.float64)
            for name in needed_fields(shape)
            if name != "points"
        }

    @classmethod
    def of_one(cls, shape: Shape) -> Outlines:
        """From an instance of a shape."""
        if isinstance(shape, Polygon):
            table = np.empty(1, [("points", object)])
            table["points"][0] = np.array(
                list(map(tuple, shape.points)), [("x", "f8"), ("y", "f8")]
            )
            return cls(table, Polygon)
        return cls(np.array([tuple(shape)], [(name, "f8") for name in shape._fields]), type(shape))

    @cached_property
    def bounds(self) -> NDArray:
        """Each row's left, top, right and bottom."""
        if self.shape is Polygon:
            points, starts = self._polygons
            bounds, filled = np.full((len(self.table), 4), np.nan), np.diff(starts) > 0
            for side, end in ((np.s_[:2], np.minimum), (np.s_[2:], np.maximum)):
                bounds[filled, side] = end.reduceat(points, starts[:-1][filled])
        else:
            with np.errstate(all="ignore"):
                points = self._points(np.arange(len(self.table)), _CORNERS)
            bounds = np.hstack([points.min(1), points.max(1)])
        return np.where(np.isfinite(bounds).all(1, keepdims=True), bounds, np.nan)

    @cached_property
    def largest(self) -> float:
        """The longest side of any row's bounds."""
        return float(np.fmax.reduce(self.bounds[:, 2:] - self.bounds[:, :2], None, initial=0))

    @cached_property
    def spacing(self) -> float:
        """The usual distance from the middle of one row to that of the next."""
        steps = np.hypot(*np.diff(self.bounds[:, :2] + self.bounds[:, 2:], axis=0).T) / 2
        steps = np.sort(steps[np.isfinite(steps)])
        return float(steps[len(steps) // 2]) if len(steps) else math.inf

    def rows_within(self, left: float, top: float, right: float, bottom: float) -> NDArray:
        """The rows whose bounds touch an area."""
        first_x, first_y, last_x, last_y = self.bounds.T
        across, down = (last_x >= left) & (first_x <= right), (last_y >= top) & (first_y <= bottom)
        return np.flatnonzero(across & down)

    def paths(self, rows: NDArray, scale: float) -> NDArray | list[NDArray]:
        """The corners of each of these rows, with curves fine enough for a zoom."""
        if self.shape is Polygon:
            points, starts = self._polygons
            return [points[starts[row] : starts[row + 1]] for row in rows.tolist()]
        if self.shape not in (Circle, Ellipse):
            return self._points(rows, _CORNERS)
        bounds = self.bounds[rows]
        radius = float(np.fmax.reduce(bounds[:, 2:] - bounds[:, :2], None, initial=0)) * scale / 2
        sides = min(max(math.pi * math.sqrt(radius / (2 * _SAG)), _LEAST_SIDES), _MOST_SIDES)
        turns = np.linspace(0, math.tau, 4 * math.ceil(sides / 4), endpoint=False)
        return self._points(rows, np.stack([np.cos(turns), np.sin(turns)], 1) / 2)

    def row_at(self, x: float, y: float, reach: float) -> int | None:
        """The row whose outline is nearest within `reach`, or else the smallest one around x, y."""
        import cv2

        rows = self.rows_within(x - reach, y - reach, x + reach, y + reach)
        hits = []
        for row, path in zip(rows.tolist(), self.paths(rows, 4 / reach), strict=True):
            around = (path - (x, y)).astype(np.float32)
            depth = cv2.pointPolygonTest(around, (0, 0), True)  # positive inside
            if abs(depth) <= reach:
                hits.append((0, abs(depth), row))
            elif depth > 0 and self.is_closed:
                hits.append((1, cv2.contourArea(around), row))
        return min(hits)[2] if hits else None

    def row_around(self, at: complex) -> int | None:
        """Of the rows whose bounds hold a place, or nearly do, the one with the nearest middle."""
        spare = self.largest / 10
        rows = self.rows_within(at.real - spare, at.imag - spare, at.real + spare, at.imag + spare)
        middles = (self.bounds[rows, :2] + self.bounds[rows, 2:]) / 2
        return int(rows[np.argmin(abs(middles @ (1, 1j) - at))]) if len(rows) else None

    @cached_property
    def _polygons(self) -> tuple[NDArray, NDArray]:
        """The points of all rows, and where each row's start, with the end of the last."""
        lists = self.table["points"]
        kind = lists[0].dtype if len(lists) else [("x", "f4"), ("y", "f4")]
        joined = np.frombuffer(b"".join(points.tobytes() for points in lists), kind)
        return np.stack([joined["x"], joined["y"]], 1, dtype="f8"), np.cumsum([0, *map(len, lists)])

    def _points(self, rows: NDArray, unit: NDArray) -> NDArray:
        """(rows, points, 2). `unit` is the outline of a shape of size 1 around the origin."""
        own = {name: column[rows, None] for name, column in self._fields.items()}
        if self.shape is Segment:
            x, y = (np.hstack([own[f"{axis}1"], own[f"{axis}2"]]) for axis in "xy")
        elif self.shape in (Point, Pose):
            x, y = own["x"], own["y"]
        elif self.shape is Box:
            x = own["left"] - 0.5 + (unit[:, 0] + 0.5) * own["width"]
            y = own["top"] - 0.5 + (unit[:, 1] + 0.5) * own["height"]
        elif self.shape is Circle:
            x, y = (own[axis] + 2 * own["radius"] * unit[:, i] for i, axis in enumerate("xy"))
        else:
            along, across = own["width"] * unit[:, 0], own["height"] * unit[:, 1]
            cos, sin = np.cos(np.radians(own["angle"])), np.sin(np.radians(own["angle"]))
            x, y = own["x"] + along * cos - across * sin, own["y"] + along * sin + across * cos
        return np.stack([x, y], 2)
