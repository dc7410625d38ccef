"""What a `Compute` means, in NumPy: for the reference back end, and for folding constants."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from pixloom.runtime.ir import semantics
from pixloom.runtime.ir.elements import (
    Axis,
    Compute,
    Element,
    ExactProduct,
    inner_nodes,
    is_operand,
)
from pixloom.runtime.ir.expr import Expr, Fill, walk
from pixloom.runtime.ir.images import Data, Fold, Gather
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise
from pixloom.runtime.ir.tensors import NDArray

_FEW_ELEMENTS = 256
"""For fewer results than this, many places along the reduction axes are taken at once."""
_AT_ONCE = 1 << 16
_FOLLOW_OPERANDS = (Const, Data, Pointwise, Fill, Gather, Axis, Element, ExactProduct, Compute)


def evaluate(tensor: Compute, operands: Mapping[Expr, Any]) -> NDArray:
    """Its elements as (height, width, 1). Call it under `np.errstate(all="ignore")`."""
    known = {e: np.ravel(v) if e.grid else np.ravel(v)[0] for e, v in operands.items()}
    extents = [int(known[extent]) for extent in tensor.extents]
    shape, over = extents[: tensor.rank], extents[tensor.rank :]
    known |= zip(tensor.axes, np.indices(shape, sparse=True), strict=False)
    steps = inner_nodes([tensor.value, tensor.start])
    moving: set[Expr] = {axis for axis in tensor.axes[tensor.rank :] if isinstance(axis, Axis)}
    for expr in steps:
        if not moving.isdisjoint(expr.args):
            moving.add(expr)
        elif not isinstance(expr, Axis):
            known[expr] = _step(expr, known)
    if tensor.fold is None:
        return _stored(known[tensor.value], shape)
    total, count = np.broadcast_to(known[tensor.start], shape), math.prod(over)
    run = 1 if total.size >= _FEW_ELEMENTS else _AT_ONCE // total.size
    steps = [expr for expr in steps if expr in moving and not isinstance(expr, Axis)]
    for first in range(0, count, run):
        places = np.arange(first, min(first + run, count))
        # NumPy 2.4 unravels a column of more than 8192 places wrongly, so it gets a vector.
        flat = np.unravel_index(places, over)
        indices = [index.reshape(-1, *[1] * len(shape)) if run > 1 else index[0] for index in flat]
        pairs = zip(tensor.axes[tensor.rank :], indices, strict=True)
        known |= {axis: index for axis, index in pairs if axis in moving}
        for expr in steps:
            known[expr] = _step(expr, known)
        terms = np.broadcast_to(known[tensor.value], (len(places), *shape))
        if isinstance(tensor.value, ExactProduct):
            total = reduce(semantics.add_exact, terms, total)
        else:
            total = _folded(tensor.fold, total, terms)
    return _stored(total, shape)


def _stored(values: Any, shape: list[int]) -> NDArray:
    return np.broadcast_to(values, shape).reshape(-1, shape[-1] if shape else 1, 1)


def _folded(fold: Fold, total: NDArray, terms: NDArray) -> NDArray:
    if len(terms) == 1:
        return np.asarray(semantics.POINT[fold](total, terms[0]))
    if fold is Op.ADD:  # unlike `sum`, it keeps the order
        return np.asarray(np.add.accumulate(np.concatenate([total[None], terms]))[-1])
    best = (np.fmin if fold is Op.MIN else np.fmax).reduce(terms)
    first = np.take_along_axis(terms, (terms == best).argmax(0, keepdims=True), 0)[0]
    return np.asarray(semantics.POINT[fold](total, first))  # of 0.0 and -0.0, the earlier


def _step(expr: Expr, known: Mapping[Expr, Any]) -> Any:
    if isinstance(expr, Pointwise):
        return semantics.apply(expr.op, expr.dtype, [known[arg] for arg in expr.args])
    if isinstance(expr, ExactProduct):
        return np.multiply(known[expr.args[0]], known[expr.args[1]], dtype=np.float64)
    assert isinstance(expr, Element)
    place: Any = 0
    inside: Any = True
    for index, size in zip(expr.indices, expr.shape, strict=True):
        wanted, length = known[index], known[size]
        nearest = wanted
        if index.lo < 0 or index.hi >= size.lo:
            nearest = np.minimum(np.maximum(wanted, 0), length - 1)
            inside = inside & (nearest == wanted) if expr.outside else True
        place = place * length + nearest
    found = np.asarray(known[expr.source][place], semantics.working_type(expr.dtype))
    return found if expr.outside is None else np.where(inside, found, expr.outside.value)


def constant_value(root: Expr) -> NDArray | None:
    """The (height, width, 1) elements of what follows from constant tensors alone, or else None."""
    order = walk([root], lambda expr: not isinstance(expr, _FOLLOW_OPERANDS))
    if not all(isinstance(expr, _FOLLOW_OPERANDS) and expr.channels == 1 for expr in order):
        return None
    values: dict[Expr, Any] = {}
    with np.errstate(all="ignore"):
        for expr in filter(is_operand, order):
            shape = [int(values[side].item()) for side in expr.grid or () if side in values]
            if isinstance(expr, Data):
                values[expr] = np.frombuffer(expr.content, expr.dtype.numpy).reshape(expr.shape)
            else:
                value = np.asarray(_constant(expr, values), semantics.working_type(expr.dtype))
                filled = isinstance(expr, Fill)
                values[expr] = np.broadcast_to(value, (*shape, 1)) if filled else value
    return np.atleast_3d(values[root]).astype(root.dtype.numpy)


def _constant(expr: Expr, values: Mapping[Expr, Any]) -> Any:
    if isinstance(expr, Const):
        return expr.value
    if isinstance(expr, Compute):
        return evaluate(expr, {operand: values[operand] for operand in expr.operands})
    operands = [np.asarray(values[arg], semantics.working_type(arg.dtype)) for arg in expr.args]
    if isinstance(expr, Pointwise):
        return semantics.apply(expr.op, expr.dtype, operands)
    if isinstance(expr, Gather):
        source, x, y = operands
        return source[np.clip(y, 0, len(source) - 1), np.clip(x, 0, source.shape[1] - 1), 0]
    return operands[0]
