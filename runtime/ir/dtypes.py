"""The element types. Each is a class, so that it can stand in an annotation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np


class DType(type):
    """An element type, such as `u8`."""

    name: str
    numpy: np.dtype[Any]
    size: int
    is_float: bool
    is_integer: bool
    lo: int
    hi: int

    def __repr__(cls) -> str:
        return cls.name

    def holds(cls, lo: int, hi: int) -> bool:
        return cls.lo <= lo and hi <= cls.hi

    @property
    def peak(cls) -> int:
        """The value of white: the largest integer, or 1 for a float."""
        return 1 if cls.is_float else cls.hi

    @property
    def limits(cls) -> tuple[float, float]:
        return (-math.inf, math.inf) if cls.is_float else (cls.lo, cls.hi)


if TYPE_CHECKING:
    _Operand = Any  # a parameter annotated `px.u8` takes part in any arithmetic
else:
    _Operand = object


class Element(_Operand, metaclass=DType):  # type: ignore[misc]
    """The base of the element types."""

    def __init_subclass__(cls, numpy: str, name: str = "") -> None:
        cls.name, cls.numpy = name or cls.__name__, np.dtype(numpy)
        cls.size = cls.numpy.itemsize
        cls.is_float, cls.is_integer = cls.numpy.kind == "f", cls.numpy.kind in "iu"
        cls.lo, cls.hi = 0, int(cls.numpy.kind == "b")
        if cls.is_integer:
            cls.lo, cls.hi = int(np.iinfo(numpy).min), int(np.iinfo(numpy).max)


# fmt: off
class boolean(Element, numpy="bool", name="bool"): ...
class u8(Element, numpy="uint8"): ...
class s8(Element, numpy="int8"): ...
class u16(Element, numpy="uint16"): ...
class s16(Element, numpy="int16"): ...
class u32(Element, numpy="uint32"): ...
class s32(Element, numpy="int32"): ...
class s64(Element, numpy="int64"): ...
class u64(Element, numpy="uint64"): ...
class f32(Element, numpy="float32"): ...
class f64(Element, numpy="float64"): ...
class string(Element, numpy="object"): ...
# fmt: on


INTEGERS: tuple[DType, ...] = (u8, s8, u16, s16, s32, u32, s64)
"""What range analysis chooses from. u64 isn't among them: it has no ranges, and it wraps."""
NUMBERS: tuple[DType, ...] = (u8, s8, u16, s16, u32, s32, s64, f32, f64)
BY_NAME: dict[str, DType] = {dtype.name: dtype for dtype in (boolean, *NUMBERS, u64, string)}
BY_NUMPY: dict[np.dtype[Any], DType] = {dtype.numpy: dtype for dtype in (boolean, *NUMBERS, u64)}


def narrowest(lo: int, hi: int) -> DType:
    """The smallest integer type that holds a range inside s64."""
    for dtype in INTEGERS:
        if dtype.lo <= lo and hi <= dtype.hi:
            return dtype
    raise ValueError(f"no integer type holds {lo} and {hi}")
