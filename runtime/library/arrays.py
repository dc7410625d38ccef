"""NumPy arrays as C sees them: their addresses and strides, and memory for results.

Emitted Python packages carry a copy of this file, so it imports nothing but NumPy.
"""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ALIGNMENT = 64


def address(array: Array) -> int:
    return array.ctypes.data


def row_stride(array: Array, rank: int) -> int | None:
    """The bytes from row to row, or 0 if they are dense. None if C can't use the array in place."""
    flags = array.flags
    if not flags.aligned or not array.dtype.isnative:
        return None
    if flags.c_contiguous:
        return 0
    if rank != 2 or not (row := array[0]).flags.c_contiguous:
        return None
    return array.strides[0] if row.nbytes <= abs(array.strides[0]) < 1 << 31 else None


class _Memory:
    """Memory that NumPy can view, and that stays allocated for as long as a view of it exists."""

    def __init__(self, interface: dict[str, Any], owners: object) -> None:
        self.__array_interface__, self.owners = interface, owners


def view(
    start: int, stride: int, dims: list[int], channels: int, dtype: np.dtype[Any], owners: object
) -> Array:
    """An array over rows that lie `stride` bytes apart, in memory that `owners` keep allocated."""
    shape = (*dims, channels) if channels > 1 else tuple(dims)
    strides = [dtype.itemsize * channels] * min(len(dims), 1) + [dtype.itemsize] * (channels > 1)
    for size in reversed(dims[:-1]):
        strides.insert(0, stride)
        stride *= size
    interface = {"version": 3, "typestr": dtype.str, "data": (start, False), "shape": shape}
    return np.asarray(_Memory({**interface, "strides": tuple(strides)}, owners))


class Recycler:
    """Makes aligned arrays of one shape. Fresh pages cost more than most graphs, so memory is used
    again once no array or view refers to it."""

    _KEPT = 3

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype = shape, dtype
        self.nbytes = math.prod(shape) * dtype.itemsize
        self._blocks: list[tuple[Array, int, int]] = []
        self._idle = 0
        self._spare = 0
        """Bytes to grow into. A size that has changed, as a dragged crop's does, changes again."""

    def reshaped(self, shape: tuple[int, ...]) -> Recycler:
        """One for arrays of a shape, with those of this one's blocks that suit them."""
        if shape == self.shape:
            return self
        new = Recycler(shape, self.dtype)
        for entry in self._blocks:  # a new tuple would be one more reference to its block
            block, offset, _ = entry
            if new.nbytes <= len(block) - offset <= 2 * new.nbytes:
                new._blocks.append(entry)
        new._idle = self._idle
        new._spare = new.nbytes // 4 if self._blocks else 0
        return new

    def take(self) -> tuple[Array, int]:
        """An array that nobody else has, and its address."""
        for entry in self._blocks:
            if sys.getrefcount(entry[0]) == self._idle:
                break
        else:
            entry = self._allocate()
            self._idle = sys.getrefcount(entry[0])
            self._blocks = [entry, *self._blocks[: self._KEPT - 1]]
        return np.ndarray(self.shape, self.dtype, entry[0], entry[1]), entry[2]

    def _allocate(self) -> tuple[Array, int, int]:
        block = np.empty(self.nbytes + self._spare + _ALIGNMENT, np.uint8)
        offset = -address(block) % _ALIGNMENT
        return block, offset, address(block) + offset
