"""The tensors that pass between a network's layers: weights, shapes and traced values alike."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.ir.dtypes import BY_NUMPY, DType, f32, s64, u64
from pixloom.runtime.ir.element_semantics import constant_value
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language import elements
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import Value, lift
from pixloom.runtime.limits import MAX_PIXELS
from pixloom.runtime.networks.sizes import Shape, Size, identity, is_fixed, plain

MAX_RANK = 6
SHAPE_ELEMENTS = 16
"""A tensor up to this long may be a shape, or a list of pads, so its elements are kept apart."""
_ALWAYS_FOLDED = 1 << 16
"""Elements of a constant that is computed on import, even if its sources have far fewer."""


class UnsupportedError(Exception):
    """An operator, or a use of one, that no layer covers. The message continues "Conv ...".

    `shapes` are those of its results, if they are known all the same.
    """

    def __init__(self, detail: str = "", shapes: Sequence[Shape] = ()) -> None:
        super().__init__(detail)
        self.shapes = shapes


class Quantisation(NamedTuple):
    """An integer `q` stands for `scale * (q - zero_point)`.

    Both arrays have no dimensions, or else broadcast over the tensor and have its rank.
    """

    scale: NDArray
    zero_point: NDArray

    @staticmethod
    def of(scale: Any, zero_point: Any = 0) -> Quantisation:
        scales, points = np.broadcast_arrays(np.asarray(scale, float), np.asarray(zero_point, int))
        if not (np.isfinite(scales) & (scales > 0)).all():
            raise UnsupportedError("with a scale that isn't above 0")
        if scales.size == 1:
            return Quantisation(scales.reshape(()), points.reshape(()))
        return Quantisation(scales, points)

    @property
    def is_per_tensor(self) -> bool:
        return not self.scale.ndim

    def equals(self, other: Quantisation | None) -> bool:
        return other is not None and all(map(np.array_equal, self, other))


class Storage(NamedTuple):
    """The integers that a file wants a layer's result in."""

    dtype: DType
    quantisation: Quantisation
    rounds_twice: bool = False
    """As most of TFLite's kernels do: after the product, and again after the shift.

    A half then goes away from zero, and otherwise to the even integer.
    """
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """Real numbers that the result is clamped to, as by a fused activation."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """It has either an `array` or a `traced` value."""

    shape: Shape
    dtype: DType
    array: NDArray | None = None
    """A constant's numbers. Those that follow from open sizes are `Value`s in an object array."""
    traced: Value[Any] | None = None
    quantisation: Quantisation | None = None
    """If it has one, the layers take it for the real numbers that its integers stand for."""
    stored_as: Callable[[Storage], Tensor] | None = None
    """For floats that come from quantised tensors: the way to quantise them without any float."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_constant(self) -> bool:
        return self.array is not None and self.array.dtype != object

    @property
    def is_8_bit(self) -> bool:
        """Whether it is quantised to bytes, with one scale. Layers take those in integers."""
        return bool(self.quantisation and self.quantisation.is_per_tensor) and self.dtype.size == 1

    @property
    def zero_point(self) -> int:
        return int(self.quantisation.zero_point) if self.quantisation else 0

    @property
    def scale(self) -> NDArray:
        return self.quantisation.scale if self.quantisation else np.ones(())

    def quantised(self, quantisation: Quantisation | None) -> Tensor:
        """The same elements, standing for other numbers."""
        return (
            self if quantisation is self.quantisation else replace(self, quantisation=quantisation)
        )

    def axis(self, axis: int) -> int:
        """An axis that may count from the end."""
        if not -self.rank <= axis < self.rank:
            raise ValueError(f"a tensor of rank {self.rank} has no axis {axis}")
        return axis % self.rank

    @functools.cached_property
    def value(self) -> Value[Any]:
        if self.traced is not None:
            return self.traced
        assert self.array is not None
        if not self.array.size:
            raise UnsupportedError("on an empty tensor")
        if self.is_constant and self.rank:
            return fn.constant(self.array, self.dtype)
        return elements.compute(self.shape, lambda *at: fn.cast(self.element(*at), self.dtype))

    @functools.cached_property
    def only_number(self) -> Any:
        """The number that every element of a constant is, if there is one."""
        if self.array is None or not self.array.size or not self.is_constant:
            return None
        first = self.array.flat[0]
        return first.item() if self.array.size == 1 or (self.array == first).all() else None

    def element(self, *index: Any, outside: Any = None) -> Value[Any]:
        """The element at a clamped index, or else `outside`."""
        if self.array is None or not self.array.size:
            return self.value.element(*index, outside=outside)
        if outside is None and self.only_number is not None:
            return fn.cast(self.only_number, self.dtype)
        index = tuple(map(plain, index))
        if self.is_constant and not is_fixed(index):
            return self.value.element(*index, outside=outside)
        position, inside = 0, lift(True)
        for at, size in zip(index, self.shape, strict=True):
            position = plain(position * size + fn.clamp(at, 0, size - 1))
            inside &= (lift(at) >= 0) & (lift(at) < size)
        found = fn.cast(self.array.flat[position if isinstance(position, int) else 0], self.dtype)
        for place in range(1, 0 if isinstance(position, int) else self.array.size):
            found = fn.select(position == place, fn.cast(self.array.flat[place], self.dtype), found)
        return found if outside is None else fn.select(inside, found, fn.cast(outside, self.dtype))

    def broadcast(self, index: Sequence[Any]) -> Value[Any]:
        """The element that meets an index of a larger tensor. An open size of 1 clamps it."""
        own = zip(index[len(index) - self.rank :], self.shape, strict=True)
        return self.element(*(0 if identity(size) == 1 else at for at, size in own))

    def numbers(self) -> list[Any]:
        """The elements of a constant or a shape: Python numbers, or expressions of open sizes."""
        if self.array is None:
            raise UnsupportedError("with sizes that are computed from the data")
        return [*map(plain, self.array.ravel().tolist())]

    def constant(self) -> NDArray:
        if self.array is None or not self.is_constant:
            raise UnsupportedError("with a parameter that isn't constant")
        return self.array


def element_type(dtype: np.dtype[Any]) -> DType:
    """Half floats are computed as f32."""
    found = f32 if dtype == np.float16 else BY_NUMPY.get(dtype)
    if found is None or found is u64:
        raise UnsupportedError(f"on {dtype}")
    return found


def constant(numbers: Any, dtype: DType | None = None) -> Tensor:
    array = np.asarray(numbers)
    dtype = dtype or element_type(array.dtype)
    with np.errstate(over="ignore"):
        return Tensor(array.shape, dtype, array.astype(dtype.numpy, copy=False))


def traced(value: Value[Any]) -> Tensor:
    return Tensor(tuple(map(plain, value.shape)), value.dtype, traced=value)


def listed(numbers: Sequence[Any], shape: Shape, dtype: DType = s64) -> Tensor:
    """A tensor of numbers that may be expressions of open sizes."""
    numbers = [*map(plain, numbers)]
    if not any(isinstance(number, Value) for number in numbers):
        return constant(np.array(numbers, dtype.numpy).reshape(shape))
    return Tensor(shape, dtype, np.fromiter(numbers, object, len(numbers)).reshape(shape))


def compute(
    shape: Sequence[Size], dtype: DType, formula: Callable[..., Any], *sources: Tensor
) -> Tensor:
    """The tensor whose elements a formula gives, which reads `sources` and no other tensor.

    If those are constants or shapes, so is the result. That is how arithmetic on them folds away.
    """
    shape = checked(shape)
    if 0 in [*map(identity, shape)]:
        if not is_fixed(shape):
            raise UnsupportedError("on an empty tensor")
        return constant(np.empty(shape, dtype.numpy))

    def typed(*index: Any) -> Value[Any]:
        return fn.cast(formula(*index), dtype)

    arrays = [source.array for source in sources if source.array is not None]
    count = math.prod(shape) if is_fixed(shape) and len(arrays) == len(sources) else math.inf
    if count <= SHAPE_ELEMENTS and not typed(*[0] * len(shape)).expr.varies:
        numbers = [typed(*index) for index in np.ndindex(shape)]
        if not any(number.expr.varies for number in numbers):
            return listed(numbers, shape, dtype)
    value = elements.compute(shape, typed)
    if count <= _ALWAYS_FOLDED + 4 * sum(array.size for array in arrays):
        array = constant_value(value.expr)
        if array is not None:
            return constant(array.reshape(shape), dtype)
    return traced(value)


def checked(shape: Sequence[Size]) -> Shape:
    """A layer's shape, unless no tensor can have it."""
    sizes = tuple(map(plain, shape))
    fixed = [size for size in sizes if isinstance(size, int)]
    if len(sizes) > MAX_RANK:
        raise UnsupportedError(f"with more than {MAX_RANK} dimensions", [sizes])
    if min(fixed, default=0) < 0 or math.prod(fixed) > MAX_PIXELS:
        raise ValueError(f"no tensor can have the sizes {fixed}")
    return sizes
