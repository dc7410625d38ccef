"""The functions of pixel kernels."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import BY_NUMPY, DType, boolean, f32, narrowest, u8
from pixloom.runtime.ir.expr import MEMORY, Expr, Fill, Grid
from pixloom.runtime.ir.images import Coord, Data, Planes, Sample, Sampling, Tile
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise
from pixloom.runtime.ir.semantics import BIT_TWINS
from pixloom.runtime.ir.tensors import storage_shape
from pixloom.runtime.language import sizes, tracing, value
from pixloom.runtime.language.value import Value, lift, pointwise, shared_origin, shared_type
from pixloom.runtime.limits import MAX_PIXELS, MAX_SIDE


def select(condition: Any, a: Any, b: Any) -> Value[Any]:
    """`a` where the condition holds, and `b` elsewhere."""
    a, b = value.lift_all([a, b])
    return pointwise(
        ar.select, condition, a, b, declared=shared_type([a, b]), origin=shared_origin([a, b])
    )


def mask(condition: Any) -> Value[Any]:
    """255 where the condition holds and 0 elsewhere, as u8."""
    return select(condition, 255, 0).astype(u8)


def _extreme(op: ar.Binary, operands: tuple[Any, ...]) -> Value[Any]:
    if len(operands) == 1 and isinstance(operands[0], Iterable):
        operands = tuple(operands[0])
    return pointwise(
        lambda *exprs: reduce(op, exprs),
        *operands,
        declared=shared_type(operands),
        origin=shared_origin(operands),
    )


def min(*operands: Any) -> Value[Any]:
    """The least of several values, or of one value's channels. Only the first one's NaN is kept."""
    return _extreme(ar.minimum, operands)


def max(*operands: Any) -> Value[Any]:
    """The greatest of several values, or of one value's channels. NaN is as in `min`."""
    return _extreme(ar.maximum, operands)


def clamp(x: Any, low: Any, high: Any) -> Value[Any]:
    """`x`, held between two bounds."""
    return min(max(x, low), high)


def cast(x: Any, dtype: DType) -> Value[Any]:
    """`x.astype(dtype)`, for plain numbers and tuples too."""
    return lift(x, dtype).astype(dtype)


def known(x: Any) -> Any:
    """A number or a size as a plain one if it is the same in every run, and otherwise None."""
    if not isinstance(x, Value):
        return x
    return x.expr.value if isinstance(x.expr, Const) else None


def as_float(x: Any) -> Value[Any]:
    """A float as it is, and an integer as f32."""
    number = lift(x)
    return number if number.dtype.is_float else number.astype(f32)


def sqrt(x: Any) -> Value[Any]:
    """The square root, correctly rounded."""
    return pointwise(lambda a: Pointwise.make(Op.SQRT, a), as_float(x))


def floor(x: Any) -> Value[Any]:
    """Round down. A float stays a float."""
    return pointwise(lambda a: Pointwise.make(Op.FLOOR, a) if a.dtype.is_float else a, x)


def ceil(x: Any) -> Value[Any]:
    """Round up. A float stays a float."""
    return -floor(-lift(x))


def round(x: Any) -> Value[Any]:
    """Round half to even. A float stays a float."""
    return pointwise(lambda a: Pointwise.make(Op.RINT, a) if a.dtype.is_float else a, x)


def bitcast(x: Any, dtype: DType) -> Value[Any]:
    """The same bits, between f32 and s32 or f64 and s64. A NaN's bits are not defined."""
    source = lift(x).astype(BIT_TWINS[dtype])
    return pointwise(lambda a: Pointwise.make(Op.BITCAST, a, to=dtype), source, declared=dtype)


def stack(*channels: Any) -> Value[Any]:
    """One value from channels: `px.stack(r, g, b)`, or from a sequence of them."""
    spread = len(channels) == 1 and not isinstance(channels[0], Value | int | float)
    return value.stack(list(channels[0] if spread else channels))


def tile(rows: Sequence[Sequence[Any]], *, like: Value[Any] | None = None) -> Value[Any]:
    """A block of output pixels for each input pixel.

    With `like`, the result takes that image's size, which may differ by less than a block.
    """
    if not rows or not all(isinstance(row, Sequence) and len(row) == len(rows[0]) for row in rows):
        raise KernelError("px.tile takes rows of equal length, such as [[a, b], [c, d]]")
    cells = [cell for row in rows for cell in row]
    nx, ny = len(rows[0]), len(rows)
    lead = pointwise(lambda *exprs: builtins.max(exprs, key=lambda e: e.channels), *cells)
    if len(lead.dims) != 2:
        raise KernelError("px.tile needs an image among its cells")
    for size, n in zip(lead.dims, (ny, nx), strict=True):
        tracing.within(ar.mul(size, n), 1, MAX_SIDE, "the tiled size")
    parts = ar.promote(*(cell.expr for cell in value.lift_all(cells)))
    filled = tuple(Fill.make(part, Grid(*lead.dims), lead.channels) for part in parts)
    expr = Tile.make(filled, nx, ny)
    if like is not None:
        sides = zip(like.dims, expr.size, (ny, nx), strict=True)
        near = tuple(
            ar.clamp(want, ar.sub(have, n - 1), ar.add(have, n - 1)) for want, have, n in sides
        )
        sizes.require_same_size(near, like.dims)
        expr = Sample.make(expr, Grid(*like.dims), Sampling(beyond=(nx - 1, ny - 1)))
    content = value.content_from(shared_origin(cells), expr)
    return Value(expr, tuple(expr.size), shared_type(cells), content=content)


def side(size: Any, limit: int = MAX_SIDE) -> Expr:
    """A size, which may depend on input sizes and parameters but not on pixels."""
    number = lift(size).expr
    if number.varies or number.channels > 1 or not number.dtype.is_integer:
        cause = "computed from pixels" if number.varies & MEMORY else f"a {lift(size).tensor.type}"
        raise KernelError(f"a size is an integer made of sizes and parameters, and this is {cause}")
    return tracing.within(number, 1, limit, "a size")


def coords(
    like: Value[Any] | None = None, *, width: Any = None, height: Any = None
) -> tuple[Value[Any], Value[Any]]:
    """The coordinates `x, y` of each pixel of an image, or of a new `width` and `height`."""
    if like is not None:
        width = like.width if width is None else width
        height = like.height if height is None else height
    grid = Grid(side(height), side(width))
    return Value(Coord.make(grid, "x"), grid), Value(Coord.make(grid, "y"), grid)


def arange(length: Any) -> Value[Any]:
    """The vector 0, 1, 2 and so on. Arithmetic on it makes a table to look up in."""
    width = side(length, MAX_PIXELS)
    return Value(Coord.make(Grid(ar.ONE, width), "x"), (width,))


def constant(values: Any, dtype: DType | None = None) -> Value[Any]:
    """A constant vector, image or tensor. `table[index]` looks up in a vector."""
    array = np.asarray(values, dtype and dtype.numpy)
    if array.dtype.kind not in "biuf" or not array.size or not array.ndim:
        raise KernelError("px.constant takes a rectangular list of numbers that isn't empty")
    if dtype is None and isinstance(values, np.ndarray):
        dtype = BY_NUMPY.get(array.dtype)
    if dtype is None:
        dtype = f32 if array.dtype.kind == "f" else narrowest(int(array.min()), int(array.max()))
    data = Data.make(dtype, storage_shape(array.shape, 1), array.astype(dtype.numpy).tobytes())
    return Value(data, tuple(map(ar.term, array.shape)), dtype)


def planes(image: Value[Any]) -> Value[Any]:
    """An image as the NCHW tensor that a network takes, with N = 1."""
    dims = (ar.ONE, ar.term(image.channels), image.height.expr, image.width.expr)
    return Value(Planes.make(image.expr), dims, image.declared, "NCHW")


def require(condition: Any, message: str, *values: Any) -> None:
    """Fail the run unless a condition on scalars holds. Each `{}` in the message takes a value."""
    holds = lift(condition)
    if holds.dims:
        raise KernelError("px.require takes a condition on scalars, not on every pixel")
    truth = ar.every([ar.cast(channel.expr, boolean) for channel in holds])
    tracing.require(truth, message, *(lift(item).expr for item in values))
