"""Questions about tensors that several parts of the worker ask."""

from __future__ import annotations

import numpy as np

from pixloom.runtime.ir.tensors import NDArray, TensorType


def states_pose(kind: TensorType) -> bool:
    """Whether a kernel declared a table's rows as poses. Having an angle isn't enough."""
    return any("pose" in column.shapes for column in kind.columns or ())


def has_same_bytes(one: NDArray, other: NDArray) -> bool:
    """A worker changes no array in place, so the same one needs no look."""
    if one is other or one.dtype.hasobject:
        return one is other
    first, second = (np.ascontiguousarray(a).reshape(-1).view(np.uint8) for a in (one, other))
    # Most pictures that differ do so in a sample too, which is quicker to compare.
    return all(np.array_equal(first[::step], second[::step]) for step in (1021, 1))
