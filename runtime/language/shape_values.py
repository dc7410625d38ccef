"""Reads the value of a shape parameter from a document, a command line or Python."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pixloom.runtime.errors import unknown
from pixloom.runtime.language.shapes import (
    SIZES,
    Point,
    Polygon,
    Shape,
    is_shape,
    needed_fields,
    shape_name,
    with_article,
)

_MOST = float(np.finfo(np.float32).max)


def read_shape(text: str) -> Any:
    """What is typed: JSON, the numbers alone, or fields such as `x=5, y=7`."""
    written = text
    if "=" in text:
        fields = (part.partition("=") for part in text.split(","))
        written = f"{{{', '.join(f'{json.dumps(key.strip())}: {n}' for key, _, n in fields)}}}"
    for candidate in (written, f"[{written}]"):
        try:
            return json.loads(candidate)
        except (ValueError, RecursionError):
            continue
    return str(text)


def parse_shape(shape: Shape, value: Any) -> Any:
    """An instance of the shape, with floats for its numbers. Raises ValueError with the cause."""
    fields = shape_fields(shape, value)
    if shape is Polygon:
        return Polygon._make([_points(fields["points"])])
    return shape(**{name: _number(name, number) for name, number in fields.items()})


def shape_fields(shape: Shape, value: Any) -> dict[str, Any]:
    """From an object of the fields, a sequence in their order, or a row of a table."""
    if type(value) is shape:
        return dict(value._asdict())
    wanted = f"{with_article(shape_name(shape))} ({', '.join(shape._fields)})"
    if isinstance(value, np.ndarray | np.generic) and (names := value.dtype.names):
        if value.size != 1:
            raise ValueError(f"needs one row of a table, and gets {value.size}")
        value = {name: value.reshape(-1)[0][name] for name in names if name in shape._fields}
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    elif is_shape(type(value)) and type(value) is not shape:
        raise ValueError(f"needs {wanted}, and is {with_article(shape_name(type(value)))}")
    elif hasattr(value, "_fields"):
        value = {n: v for n, v in zip(value._fields, value, strict=True) if n in shape._fields}
    if isinstance(value, list | tuple):
        if shape is Polygon:
            return {"points": value}
        if len(needed_fields(shape)) <= len(value) <= len(shape._fields):
            value = dict(zip(shape._fields, value, strict=False))
    if not isinstance(value, Mapping):
        raise ValueError(f"needs {wanted}, and is {value!r:.60}")
    if strays := [name for name in value if name not in shape._fields]:
        raise ValueError(f"has an {unknown('field', str(strays[0]), shape._fields)}")
    if missing := [name for name in needed_fields(shape) if name not in value]:
        raise ValueError(f"needs {wanted}, and lacks {', '.join(missing)}")
    return {name: value.get(name, shape._field_defaults.get(name)) for name in shape._fields}


def _points(points: Any) -> tuple[Point, ...]:
    if not isinstance(points, list | tuple | np.ndarray) or getattr(points, "ndim", 1) == 0:
        raise ValueError(f"needs a list of points, and is {points!r:.60}")
    if len(points) % 2 == 0 and all(isinstance(number, int | float) for number in points):
        points = list(zip(points[::2], points[1::2], strict=True))
    return tuple(parse_shape(Point, point) for point in points)


def _number(field: str, number: Any) -> float:
    number = number.item() if isinstance(number, np.generic) else number
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise ValueError(f"needs a number for {field}, and has {number!r:.60}")
    if not (abs(number) <= _MOST and math.isfinite(number)):
        raise ValueError(f"needs a finite number for {field}, and has {number!r:.60}")
    if field in SIZES and number < 0:
        raise ValueError(f"can't have a negative {field}, and has {number}")
    return float(number)
