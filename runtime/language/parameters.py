"""A kernel's parameters, and the one place that decides whether a value fits one."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from pixloom.runtime.errors import unknown
from pixloom.runtime.ir.dtypes import BY_NAME, DType, boolean, string
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shape_values import parse_shape, read_shape
from pixloom.runtime.language.shapes import Polygon, Shape

REQUIRED: Any = type("Required", (), {"__repr__": lambda _: "required"})()


class Typed(str):
    """A value as someone typed it, on a command line or in a field. The parameter interprets it."""

    __slots__ = ()


@dataclass(frozen=True)
class Parameter:
    """A kernel's parameter, or a document's variable."""

    name: str
    kind: Literal["value", "choice", "dtype", "path", "shape"]
    dtype: DType | TypeVar = string
    """A type variable stands for the element type of the ports that share it."""
    default: Any = REQUIRED
    depth: int = 0
    """1 for a list, and 2 for a list of lists."""
    structural: bool = False
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()
    odd: bool = False
    colour: bool = False
    rounded_down: bool = False
    pixel_size: bool = False
    tunable_with: str | None = None
    shape: Shape = None
    column_of: str | None = field(default=None, compare=False)
    names_layer: bool = field(default=False, compare=False)
    formula: tuple[str, ...] | None = field(default=None, compare=False)
    """If it is a formula, the parameters that it may name. Only the editor reads these three."""

    def is_compiled_in(self, values: Mapping[str, Any]) -> bool:
        """Whether a node with these values takes this one as a constant."""
        if self.tunable_with is None:
            return self.structural
        return not (values[self.name] and values.get(self.tunable_with))

    def typed(self, bindings: dict[TypeVar, DType]) -> Parameter:
        """The parameter once the element types of the ports are known."""
        if isinstance(self.dtype, TypeVar) and self.dtype in bindings:
            return replace(self, dtype=bindings[self.dtype])
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.dtype.limits if isinstance(self.dtype, DType) else (-math.inf, math.inf)
        return (
            low if self.low is None else max(low, self.low),
            high if self.high is None else min(high, self.high),
        )

    def parse(self, value: Any) -> Any:
        """The value in its normal form, with tuples for lists. Raises ValueError with the cause."""
        if isinstance(value, np.ndarray | np.generic) and not self.shape:
            value = value.tolist()
        if isinstance(value, Typed):
            value = read_shape(value) if self.shape else self._read(value)
        if value is None and self.default is None:
            return None
        if self.shape:
            return parse_shape(self.shape, value)
        if self.depth == 1 and not isinstance(value, list | tuple):
            value = [value]
        return self._nested(value, self.depth)

    def _read(self, text: str) -> Any:
        if self.dtype is string and not self.depth and not any(
            isinstance(choice, int) for choice in self.choices
        ):  # fmt: skip
            return str(text)
        if self.dtype is string and self.depth and not text.startswith("["):
            return text.split(",")
        listed = text if not self.depth or text.lstrip().startswith("[") else f"[{text}]"
        try:
            return json.loads(listed.lower() if self.dtype is boolean else listed)
        except (ValueError, RecursionError):
            return str(text)

    def _nested(self, value: Any, depth: int) -> Any:
        if not depth:
            return self._single(value)
        if not isinstance(value, list | tuple) or (not value and self.dtype is not string):
            raise ValueError(f"needs a list{' of lists' * (depth - 1)}, and is {value!r:.60}")
        items = tuple(self._nested(item, depth - 1) for item in value)
        if depth > 1 and len({np.shape(item) for item in items}) > 1:
            raise ValueError("needs rows of equal length")
        return items

    def _single(self, value: Any) -> Any:
        if self.kind in ("choice", "dtype"):
            name = value.name if isinstance(value, DType) else value
            for choice in self.choices:
                if choice == name and isinstance(name, bool) == isinstance(choice, bool):
                    return BY_NAME[choice] if self.kind == "dtype" else choice
            raise ValueError(unknown("value", str(name), map(str, self.choices)))
        if self.kind == "path" and hasattr(value, "__fspath__"):
            return value
        if self.dtype is string or self.dtype is boolean:
            wanted = (str, "text") if self.dtype is string else (bool, "true or false")
            if not isinstance(value, wanted[0]):
                raise ValueError(f"needs {wanted[1]}, and is {value!r:.60}")
            return value
        return self._number(value)

    def _number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ValueError(f"needs a number, and is {value!r:.60}")
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"needs a finite number, and is {value}")
        low, high = self.bounds
        if isinstance(self.dtype, DType) and self.dtype.is_float:
            most = float(np.finfo(self.dtype.numpy).max)
            low, high = max(low, -most), min(high, most)
        if not low <= value <= high:
            raise ValueError(f"must be from {low:.10g} to {high:.10g}, and is {value!r:.60}")
        if not isinstance(self.dtype, DType):
            return value
        if self.dtype.is_float:
            return float(value)
        if self.rounded_down:
            return math.floor(value)
        if value != int(value):
            raise ValueError(f"needs a whole number, and is {value}")
        if self.odd and value % 2 == 0:
            raise ValueError(f"must be odd, and is {value}")
        return int(value)


def run_values(path: str, value: Any) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """The symbols and the arrays in which a run gets a tunable's value.

    A polygon is an array, so that its length can change. With no points, it holds a pair of NaNs.
    """
    if isinstance(value, Polygon):
        points: Any = value.points or [(math.nan, math.nan)]
        value = np.array(points, np.float32)
    return ({}, {path: value}) if isinstance(value, np.ndarray) else (dict(leaves(path, value)), {})


def leaves(name: str, value: Any) -> list[tuple[str, Any]]:
    """Each single value in a possibly nested tuple, named `NAME/0`, `NAME/1/0` and so on."""
    if not isinstance(value, tuple):
        return [(name, value)]
    return [leaf for i, item in enumerate(value) for leaf in leaves(f"{name}/{i}", item)]


def map_leaves(name: str, value: Any, change: Any) -> Any:
    """The same nesting, with `change(name, value)` for each of its `leaves`."""
    if not isinstance(value, tuple):
        return change(name, value)
    return tuple(map_leaves(f"{name}/{i}", item, change) for i, item in enumerate(value))
