"""The caller's arrays: which ones C can use where they lie, and which may take a result."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.tensors import NDArray

_KEPT_WHOLE = 1 << 16
"""Bytes of an input, up to which a copy costs about as little as a sample."""
_SAMPLES = 61


def row_stride(array: NDArray, rank: int) -> int | None:
    """The bytes from row to row, if C can use the array where it lies: each row must be dense."""
    flags = array.flags
    if not flags.aligned:
        return None
    if flags.c_contiguous:
        return math.prod(array.shape[rank - 1 if rank else 0 :]) * array.itemsize
    if rank != 2 or not (row := array[0]).flags.c_contiguous:
        return None
    return array.strides[0] if row.nbytes <= abs(array.strides[0]) < 1 << 31 else None


def check_out(
    name: str,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    out: Mapping[str, NDArray],
    inputs: Mapping[str, NDArray],
) -> None:
    """Raise RunError unless `out[name]` can take a result, and spoils nothing when it does."""
    array = out[name]
    if not isinstance(array, np.ndarray):
        raise RunError(f"out[{name!r}] must be a NumPy array, and is a {type(array).__name__}")
    if array.dtype != dtype or array.shape != shape:
        found = f"{array.dtype} of shape {array.shape}"
        raise RunError(f"out[{name!r}] must be {dtype} of shape {shape}, and is {found}")
    if not array.flags.writeable:
        raise RunError(f"out[{name!r}] is read-only")
    for group in (inputs, out):
        for other, held in group.items():
            if (group is inputs or other != name) and np.shares_memory(array, held):
                raise RunError(f"out[{name!r}] overlaps {other!r}; give it memory of its own")


def witness(array: NDArray) -> bytes:
    """What `as_it_was` needs: all of a small array, and a sample of a large one.

    A copy of a large frame would take as long as most runs.
    """
    if array.nbytes <= _KEPT_WHOLE:
        return array.tobytes()
    return array.flat[:: array.size // _SAMPLES | 1].tobytes()


def as_it_was(name: str, array: NDArray, seen: bytes) -> NDArray:
    """An input as a run saw it. Raises RunError if the caller has changed it since."""
    if len(seen) == array.nbytes:
        return np.frombuffer(seen, array.dtype).reshape(array.shape)
    if witness(array) != seen:
        raise RunError(
            f"the input {name!r} has changed since the last run, so a tensor that wasn't stored "
            "can't be computed again; run again, or name the tensor in `taps`"
        )
    return array
