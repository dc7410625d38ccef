"""Layers that only move elements: reshaping, transposing, slicing, joining and padding."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Concatenate, Literal, ParamSpec

from pixloom.runtime.language import elements
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import lift
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers.quantising import real, stored, with_integer_form
from pixloom.runtime.networks.sizes import Size, identity, plain, replaced
from pixloom.runtime.networks.tensors import (
    Quantisation,
    Storage,
    Tensor,
    UnsupportedError,
    checked,
    compute,
    constant,
    traced,
)

P = ParamSpec("P")
PadMode = Literal["constant", "edge", "reflect", "symmetric", "wrap"]


def moves_elements(
    layer: Callable[Concatenate[Tensor, P], Tensor],
) -> Callable[Concatenate[Tensor, P], Tensor]:
    """For a layer that only picks elements of its first argument, and so keeps its quantisation."""

    def move(x: Tensor, /, *args: P.args, **kwargs: P.kwargs) -> Tensor:
        if x.quantisation and not x.quantisation.is_per_tensor:
            x = real(x)
        moved = layer(x, *args, **kwargs).quantised(x.quantisation)
        if x.stored_as is None:
            return moved
        return with_integer_form(moved, lambda to: move(stored(x, to), *args, **kwargs))

    return functools.wraps(layer)(move)


@moves_elements
def remapped(
    x: Tensor, shape: Sequence[Size], source: Callable[..., Sequence[Any]], *read: Tensor
) -> Tensor:
    """Each element is the one of `x` at the index that `source` gives, which may `read` tensors."""
    return compute(shape, x.dtype, lambda *index: x.element(*source(*index)), x, *read)


@moves_elements
def reshape(x: Tensor, shape: Sequence[Size]) -> Tensor:
    """One size may be -1."""
    shape = checked(sizes.inferred(x.shape, shape))
    if sizes.same(x.shape, shape):
        return x
    if x.array is not None and sizes.is_fixed(shape):
        return Tensor(shape, x.dtype, x.array.reshape(shape))
    old, new = ([a for a, n in enumerate(s) if identity(n) != 1] for s in (x.shape, shape))
    if sizes.same([x.shape[axis] for axis in old], [shape[axis] for axis in new]):
        axes = dict(zip(old, new, strict=True))
        return remapped(
            x, shape, lambda *i: [i[axes[a]] if a in axes else 0 for a in range(x.rank)]
        )
    sizes.require_equal(sizes.product(x.shape), sizes.product(shape), "numbers of elements")
    return traced(elements.reshape(x.value, shape))


def squeeze(x: Tensor, axes: Sequence[int] = ()) -> Tensor:
    """Without these axes of size 1, or by default all of them."""
    if not axes and not sizes.is_fixed(x.shape):
        raise UnsupportedError("with no axes, on a tensor of open size")
    dropped = {*map(x.axis, axes)} or {a for a, n in enumerate(x.shape) if identity(n) == 1}
    return reshape(x, [size for axis, size in enumerate(x.shape) if axis not in dropped])


def unsqueeze(x: Tensor, axes: Sequence[int]) -> Tensor:
    """`axes` are those of the result."""
    shape = list(x.shape)
    for axis in sorted(axis % (x.rank + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return reshape(x, shape)


def transpose(x: Tensor, order: Sequence[int]) -> Tensor:
    order = [*map(x.axis, order)]
    if sorted(order) != [*range(x.rank)]:
        raise ValueError(f"{order} is no order of {x.rank} axes")
    shape = tuple(x.shape[axis] for axis in order)
    if x.array is None:
        return remapped(x, shape, lambda *i: [i[order.index(axis)] for axis in range(x.rank)])
    quantisation = x.quantisation
    if quantisation and not quantisation.is_per_tensor:
        quantisation = Quantisation(*(array.transpose(order) for array in quantisation))
    return Tensor(shape, x.dtype, x.array.transpose(order), quantisation=quantisation)


def move_axis(x: Tensor, axis: int, to: int) -> Tensor:
    order = list(range(x.rank))
    order.insert(x.axis(to), order.pop(axis))
    return transpose(x, order)


def expand(x: Tensor, shape: Sequence[Size]) -> Tensor:
    """Broadcast against a shape."""
    first = len(shape := sizes.broadcast(x.shape, tuple(shape))) - x.rank
    repeated = [identity(size) == 1 for size in x.shape]
    return remapped(x, shape, lambda *i: [0 if r else i[first + a] for a, r in enumerate(repeated)])


def tile(x: Tensor, repeats: Sequence[Size]) -> Tensor:
    shape = [sizes.product(pair) for pair in zip(x.shape, repeats, strict=True)]
    return remapped(x, shape, lambda *i: [at % n for at, n in zip(i, x.shape, strict=True)])


def take(x: Tensor, axis: int, first: Size, count: Size, step: int = 1) -> Tensor:
    """`count` elements along an axis, which all lie inside it."""
    if sizes.same((first, count, step), (0, x.shape[axis], 1)):
        return x
    shape = replaced(x.shape, axis, count)
    return remapped(x, shape, lambda *i: replaced(i, axis, first + i[axis] * step))


def cut(x: Tensor, axis: int, start: Size, stop: Size, step: int = 1) -> Tensor:
    """A slice as in Python: negative places count from the end, and both stop at the ends."""
    size = x.shape[axis := x.axis(axis)]
    low, high = (0, size) if step > 0 else (-1, size - 1)
    first = plain(fn.clamp(position(start, size), 0, high))
    last = plain(fn.clamp(position(stop, size), low, high))
    span = fn.max(last - first if step > 0 else first - last, 0)
    return take(x, axis, first, sizes.ceil_div(span, abs(step)), step)


def position(index: Size, size: Size) -> Size:
    """A negative index counts from the end. Exporters write the largest integer for the end."""
    bounded = fn.clamp(index, -(1 << 31), 1 << 31)
    return fn.select(bounded < 0, bounded + size, bounded)


def split(x: Tensor, axis: int, parts: Sequence[Size]) -> list[Tensor]:
    *firsts, total = itertools.accumulate(parts, initial=0)
    sizes.require_equal(plain(total), x.shape[axis := x.axis(axis)])
    return [take(x, axis, first, count) for first, count in zip(firsts, parts, strict=True)]


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """As NumPy's `take`."""
    size, end = x.shape[axis := x.axis(axis)], axis + indices.rank
    if indices.is_constant and (array := indices.constant()).size:
        needed = max(int(array.max()) + 1, -int(array.min()))
        fn.require(lift(size) >= needed, f"needs a size of {needed}, and gets {{}}", size)

    def source(*index: Any) -> Sequence[Any]:
        return (*index[:axis], position(indices.element(*index[axis:end]), size), *index[end:])

    return remapped(x, (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]), source, indices)


def gather_elements(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """As NumPy's `take_along_axis`."""
    return remapped(x, indices.shape, along_axis(x, indices, axis), indices)


def along_axis(x: Tensor, indices: Tensor, axis: int) -> Callable[..., Sequence[Any]]:
    """From an index of `indices` to that of `x`, which differs from it along one axis."""
    size = x.shape[axis := x.axis(axis)]
    return lambda *index: replaced(index, axis, position(indices.element(*index), size))


def gather_slices(x: Tensor, indices: Tensor, batches: int = 0) -> Tensor:
    return remapped(x, *slices_at(x, indices, batches), indices)


def slices_at(
    x: Tensor, indices: Tensor, batches: int = 0
) -> tuple[Sequence[Size], Callable[..., Sequence[Any]]]:
    """The shape of the slices whose first indices are the rows of `indices`, and where they lie.

    The first `batches` axes are those of both tensors.
    """
    *outer, depth = indices.shape
    if not isinstance(depth, int):
        raise UnsupportedError("with indices of an open length")

    def source(*index: Any) -> Sequence[Any]:
        row, rest = index[: len(outer)], index[len(outer) :]
        named = (position(indices.element(*row, k), x.shape[batches + k]) for k in range(depth))
        return (*index[:batches], *named, *rest)

    return (*outer, *x.shape[batches + depth :]), source


def joins_elements(parts: Iterable[Tensor], layer: Callable[[list[Tensor]], Tensor]) -> Tensor:
    """For a layer that picks elements of several tensors, which must then share a quantisation."""
    first, *others = parts = list(parts)
    if not any(part.quantisation or part.stored_as for part in parts):
        return layer(parts)
    if first.quantisation and first.is_8_bit:
        shared = first.quantisation
        if all(part.dtype is first.dtype and shared.equals(part.quantisation) for part in others):
            return layer(parts).quantised(shared)

    def in_integers(storage: Storage) -> Tensor:
        return layer([stored(part, storage) for part in parts]).quantised(storage.quantisation)

    return with_integer_form(layer([*map(real, parts)]), in_integers)


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    filled = [part for part in parts if 0 not in map(identity, part.shape)] or parts[:1]
    first, axis = filled[0], filled[0].axis(axis)
    if len(filled) == 1:
        return first
    for part in filled[1:]:
        for a, b in zip(replaced(first.shape, axis, 1), replaced(part.shape, axis, 1), strict=True):
            sizes.require_equal(a, b)
    *starts, total = itertools.accumulate((part.shape[axis] for part in filled), initial=0)

    def layer(parts: list[Tensor]) -> Tensor:
        def element(*index: Any) -> Any:
            found = parts[0].element(*index)
            for part, start in zip(parts[1:], starts[1:], strict=True):
                own = part.element(*replaced(index, axis, index[axis] - start))
                found = fn.select(lift(index[axis]) < start, found, own)
            return found

        return compute(replaced(first.shape, axis, total), parts[0].dtype, element, *parts)

    return joins_elements(filled, layer)


def pad(
    x: Tensor, margins: Sequence[Sequence[Size]], mode: PadMode, fill: Tensor | None = None
) -> Tensor:
    """`margins` come before and after each axis. A negative one cuts."""
    for axis, (before, after) in enumerate(margins) if mode != "constant" else ():
        first, last = (plain(fn.max(-margin, 0)) for margin in (before, after))
        x = take(x, axis, first, plain(x.shape[axis] - (first + last)))
        margins = replaced(margins, axis, (plain(before + first), plain(after + last)))
    shape = [
        size + (before + after) for size, (before, after) in zip(x.shape, margins, strict=True)
    ]

    def source(*index: Any) -> list[Any]:
        return [
            at if sizes.same(margin, (0, 0)) else _BORDERS[mode](at - margin[0], size)
            for at, margin, size in zip(index, margins, x.shape, strict=True)
        ]

    if mode != "constant":
        return remapped(x, shape, source)

    def layer(parts: list[Tensor]) -> Tensor:
        inner, outside = parts[0], parts[1].constant().item()
        return compute(
            shape, inner.dtype, lambda *i: inner.element(*source(*i), outside=outside), inner
        )

    if fill is None or (fill.only_number == 0 and not fill.quantisation):
        x = x if x.is_8_bit else real(x)
        fill = constant(x.zero_point, x.dtype).quantised(x.quantisation)
    return joins_elements([x, fill], layer)


def _mirrored(at: Any, period: Size, turn: Size) -> Any:
    return fn.min(at % period, turn - at % period)


_BORDERS: dict[PadMode, Callable[[Any, Size], Any]] = {
    "constant": lambda at, _: at,
    "edge": lambda at, _: at,
    "reflect": lambda at, size: _mirrored(lift(at), 2 * size - 2, 2 * size - 2),
    "symmetric": lambda at, size: _mirrored(lift(at), 2 * size, 2 * size - 1),
    "wrap": lambda at, size: at % size,
}


def depth_to_space(x: Tensor, side: int, axis: int, blocks_first: bool = True) -> Tensor:
    """Channels, along `axis`, become blocks of pixels.

    With `blocks_first`, a block's pixels lie far apart among the channels, and else side by side.
    """
    channels = plain(x.shape[axis] // side**2)
    sizes.require_equal(plain(channels * side**2), x.shape[axis], "numbers of channels")
    rows, columns = (other for other in range(1, 4) if other != axis)
    shape = replaced([size * side if a else size for a, size in enumerate(x.shape)], axis, channels)

    def source(*i: Any) -> Sequence[Any]:
        cell = i[rows] % side * side + i[columns] % side
        channel = cell * channels + i[axis] if blocks_first else i[axis] * side**2 + cell
        return replaced([at // side if a else at for a, at in enumerate(i)], axis, channel)

    return remapped(x, shape, source)


def space_to_depth(x: Tensor, side: int, axis: int, blocks_first: bool = True) -> Tensor:
    """The reverse of `depth_to_space`."""
    channels = x.shape[axis]
    rows, columns = (other for other in range(1, 4) if other != axis)
    for size in (x.shape[rows], x.shape[columns]):
        fn.require(lift(size) % side == 0, f"needs a multiple of {side}, and gets {{}}", size)
    shape = [size // side if a else size for a, size in enumerate(x.shape)]

    def source(*i: Any) -> Sequence[Any]:
        at, period = i[axis], channels if blocks_first else side**2
        cell, channel = (at // period, at % period)[:: 1 if blocks_first else -1]
        index = replaced(i, rows, i[rows] * side + cell // side)
        return replaced(replaced(index, columns, i[columns] * side + cell % side), axis, channel)

    return remapped(x, replaced(shape, axis, channels * side**2), source)
