"""Reshaping, transposing and multiplying tensors. An image's channels are its last dimension."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Flag, Image, Number
from pixloom.kernels.networks._layouts import as_rows
from pixloom.runtime.limits import MAX_PIXELS

Matrix = Annotated[px.Image[Number], px.Channels(1)]
_MOST_DIMENSIONS = 4


def _indices(shape: Sequence[Any], channels: int) -> tuple[Any, list[Any]]:
    """An empty array of this shape, and each element's index along each of its dimensions."""
    blank = px.empty(shape[: len(shape) - (channels > 1)], px.u8, channels=channels)
    x, y = px.coords(width=blank.width, height=blank.height)
    indices = [x, px.stack(range(channels))] if channels > 1 else [x]
    for size in reversed(shape[: len(shape) - len(indices)]):
        indices.insert(0, y if len(indices) == len(shape) - 1 else y % size)
        y = y // size
    return blank, indices


def _read(src: Image, column: Any, row: Any, channel: Any) -> Image:
    """Elements of a tensor by where they are stored. Each index may have channels."""
    result = as_rows(src).channel(0).gather(column, row)
    for c in range(1, src.channels):
        result = px.select(channel == c, as_rows(src).channel(c).gather(column, row), result)
    return result


def _flat(indices: Sequence[Any], shape: Sequence[Any]) -> Any:
    position: Any = 0
    for index, size in zip(indices, shape, strict=True):
        position = px.min(position * size + index, MAX_PIXELS)
    return position


@px.kernel(aliases="transposeND, permute, swap axes")
def transpose(
    src: px.Tensor[Number], order: Annotated[tuple[int, ...], px.Structural] = (1, 0)
) -> px.Tensor[Number]:
    """Reorder the dimensions: the new dimension `i` is the old dimension `order[i]`.

    Dimensions past those in `order` stay, so 1, 0 swaps an image's rows and columns.

    Args:
        order: For each new dimension, the old one that it is, counted from 0.
    """
    shape: tuple[Any, ...] = src.shape
    if sorted(order) != list(range(len(order))) or len(order) > len(shape):
        message = f"needs each number from 0 up once, for at most {len(shape)} dimensions"
        raise px.PortError("order", message)
    axes = [*order, *range(len(order), len(shape))]
    kept = src.channels if axes[-1] == len(shape) - 1 else 1
    blank, indices = _indices([shape[axis] for axis in axes], kept)
    old = [indices[axes.index(axis)] for axis in range(len(shape))]
    channel = old.pop() if src.channels > 1 else 0
    column, row = old[-1], _flat(old[:-1], shape[: len(old) - 1])
    moved = as_rows(src).gather(column, row) if kept > 1 else _read(src, column, row, channel)
    return px.Value(moved.expr, blank.dims, src.dtype).holding(
        alpha=src.alpha if kept > 1 else None, white=src.peak, labels=src.labels
    )


@px.kernel(aliases="flatten, squeeze, view")
def reshape(
    src: px.Tensor[Number],
    shape: tuple[Annotated[int, px.Structural, px.Range(-1, MAX_PIXELS)], ...] = (-1,),
) -> px.Tensor[Number]:
    """The same elements in the same order, in another shape. One size may be -1: what is left.

    Two sizes make an image, and so do three that end in 2, 3 or 4 channels.

    Args:
        shape: The new sizes. One may be -1, for what is left.
    """
    if len(shape) > _MOST_DIMENSIONS or 0 in shape or shape.count(-1) > 1:
        raise px.PortError("shape", "needs up to 4 sizes above 0, of which one may be -1")
    if (known := abs(math.prod(shape))) > MAX_PIXELS:
        raise px.PortError("shape", f"can hold at most {MAX_PIXELS} elements")
    rows = as_rows(src)
    count = px.min(rows.width * rows.height, MAX_PIXELS) * src.channels
    fits = count % known == 0 if -1 in shape else count == known
    px.require(fits, f"{{}} elements don't fill the shape {shape}", count)
    sizes = [px.max(count // known, 1) if size == -1 else size for size in shape]
    blank, indices = _indices(sizes, shape[2] if len(shape) == 3 and 1 < shape[2] <= 4 else 1)
    pixel, channel = _flat(indices, sizes) // src.channels, _flat(indices, sizes) % src.channels
    moved = _read(rows, pixel % rows.width, pixel // rows.width, channel)
    return px.Value(moved.expr, blank.dims, src.dtype)


@px.kernel(aliases="gemm, matmul, mult_matrix, dot product")
def matrix_multiply(
    a: Matrix[Number],
    b: Matrix[Number],
    c: Matrix[Number] | None = None,
    transpose_a: Flag = False,
    transpose_b: Flag = False,
    transpose_c: Flag = False,
) -> Matrix[Number]:
    """The matrix product of `a` and `b`, plus `c` if it is wired. Integers saturate at the end.

    Args:
        transpose_a, transpose_b, transpose_c: Whether that input's rows and columns are swapped
            first.

    Shown with: a="float", b="float", transpose_a=True
    """
    a, b = transpose(a) if transpose_a else a, transpose(b) if transpose_b else b
    message = "a has {} columns and b has {} rows, and they must be as many"
    px.require(a.width == b.height, message, a.width, b.height)
    a, b = (each if each.dtype.is_float else each.astype(px.f64) for each in (a, b))
    product = px.compute(
        (a.height, b.width),
        lambda y, x: px.sum_over((a.width,), lambda k: a.element(y, k) * b.element(k, x)),
    )
    return product if c is None else product + (transpose(c) if transpose_c else c)
