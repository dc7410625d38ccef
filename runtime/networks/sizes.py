"""Arithmetic on a tensor's sizes, each of which is an `int`, or a `Value` if runs differ in it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import Value, lift
from pixloom.runtime.limits import MAX_PIXELS

Size = Any
Shape = tuple[Size, ...]


def plain(number: Any) -> Any:
    """A number that is the same in every run as a Python one, and any other as it is."""
    known = fn.known(number)
    return number if known is None else known


def identity(size: Size) -> object:
    """Equal for sizes that are the same expression, where `==` would trace a comparison."""
    size = plain(size)
    return size.expr if isinstance(size, Value) else size


def same(a: Sequence[Size], b: Sequence[Size]) -> bool:
    """Whether two shapes are known to be equal."""
    return [*map(identity, a)] == [*map(identity, b)]


def is_fixed(shape: Iterable[Size]) -> bool:
    return all(isinstance(size, int) for size in shape)


def product(sizes: Iterable[Size]) -> Size:
    """An open one stops at the limit of a tensor's length, which keeps it within 64 bits."""

    def times(a: Size, b: Size) -> Size:
        return a * b if is_fixed((a, b)) else plain(fn.min(a * b, MAX_PIXELS))

    return functools.reduce(times, sizes, 1)


def flat_place(index: Sequence[Any], shape: Shape) -> Any:
    """The number of the element at a clamped index, in row-major order."""
    place: Any = 0
    for at, size in zip(index, shape, strict=True):
        place = fn.min(place * size, MAX_PIXELS) + fn.clamp(at, 0, size - 1)
    return place


def ceil_div(size: Size, divisor: Size) -> Size:
    return plain((size + (divisor - 1)) // divisor)


def truncated(number: Any) -> Value[Any]:
    """A float rounded towards zero, and still a float."""
    return fn.select(number < 0, fn.ceil(number), fn.floor(number))


def as_size(number: Any) -> Size:
    """A float as a size, rounded towards zero."""
    return plain(fn.clamp(truncated(lift(number)).astype(s64), -MAX_PIXELS, MAX_PIXELS))


def require_equal(a: Size, b: Size, what: str = "sizes") -> None:
    """Reads are clamped, so sizes that don't fit would otherwise give a wrong result."""
    if is_fixed((a, b)) and a == b:
        return
    fn.require(lift(a) == b, f"needs equal {what}, and gets {{}} and {{}}", a, b)


def broadcast(*shapes: Shape) -> Shape:
    """NumPy's rule. Sizes that meet are equal or 1, or else the run fails."""
    result: list[Size] = []
    for met in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        sizes = list({identity(size): size for size in met if identity(size) != 1}.values()) or [1]
        fixed = [size for size in sizes if isinstance(size, int)]
        size = fixed[0] if fixed else plain(fn.max(sizes))
        for other in sizes if len(sizes) > 1 else ():
            fits = (lift(other) == size) | (lift(other) == 1)
            fn.require(fits, "needs equal sizes, and gets {} and {}", size, other)
        result.insert(0, size)
    return tuple(result)


def inferred(old: Shape, new: Sequence[Size]) -> Shape:
    """A new shape for the same elements, in which a -1 is replaced by the size that is left."""
    sizes = [*map(plain, new)]
    missing = [axis for axis, size in enumerate(sizes) if identity(size) == -1]
    if not missing:
        return tuple(sizes)
    (axis,) = missing
    factors, divisors = list(old), []
    for size in sizes[:axis] + sizes[axis + 1 :]:  # sizes on both sides cancel
        if identity(size) in (known := [*map(identity, factors)]):
            del factors[known.index(identity(size))]
        else:
            divisors.append(size)
    sizes[axis] = plain(product(factors) // product(divisors))
    return tuple(sizes)


def replaced(items: Sequence[Any], axis: int, item: Any) -> tuple[Any, ...]:
    """A shape or an index with another entry along one axis."""
    return (*items[:axis], item, *items[axis + 1 :])
