"""Calls a host kernel on stored arrays, and holds its results to what it promised."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.routines import HostRoutine, Operand
from pixloom.runtime.ir.tensors import TABLE_FULL, NDArray, from_storage
from pixloom.runtime.language.tracing import located


def run_host(
    routine: HostRoutine, node: str, args: Sequence[Any], results: Sequence[NDArray]
) -> None:
    """`args` are the call's: stored arrays, then Python scalars. It fills `results`."""
    arguments: dict[str, Any] = {}
    for operand in routine.inputs:
        value = args[operand.position]
        if isinstance(value, np.ndarray):
            value = from_storage(value, operand.type, tuple(args[i] for i in operand.dims)).view()
            value.flags.writeable = False
            value = value if value.ndim else value.item()
        elif operand.type.dtype.numpy.kind == "b":
            value = bool(value)
        *path, last = operand.name.split("/")
        level = arguments
        for key in path:
            level = level.setdefault(key, {})
        level[last] = value
    try:
        returned = routine.function(
            **routine.fixed, **{k: _tuples(v) for k, v in arguments.items()}
        )
        if isinstance(returned, dict) and returned.keys() == {o.name for o in routine.outputs}:
            returned = tuple(returned[operand.name] for operand in routine.outputs)
        elif len(results) == 1 and not hasattr(returned, "_fields"):
            returned = (returned,)
        for operand, value, storage in zip(routine.outputs, returned, results, strict=True):
            _store(operand, value, storage, tuple(args[i] for i in operand.dims))
    except RunError as error:
        raise RunError(f"{node}: {error}") from None
    except Exception as error:  # the kernel's own code ran, and may have raised anything
        raise RunError(f"{node}: {located(error)}") from error


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value.values())) if isinstance(value, dict) else value


def _store(operand: Operand, value: Any, storage: NDArray, dims: tuple[int, ...]) -> None:
    kind = operand.type
    if kind.columns is not None:
        _store_table(operand, value, storage[:, :, 0])
        return
    array = np.asarray(value, None if kind.rank else kind.dtype.numpy)
    if array.dtype != kind.dtype.numpy or array.shape != kind.shape(dims):
        raise RunError(
            f"{operand.name!r} must be {kind.dtype.numpy} of shape {kind.shape(dims)}, and the "
            f"kernel returned {array.dtype} of shape {array.shape}"
        )
    storage[...] = array.reshape(storage.shape)


def _store_table(operand: Operand, value: Any, cells: NDArray) -> None:
    """A table comes as columns by name, a structured array, rows of numbers, or None if empty."""
    columns = operand.type.columns or ()
    if isinstance(value, dict) or getattr(getattr(value, "dtype", None), "names", None):
        parts = [np.ravel(value[column.name]) for column in columns]
    else:
        parts = list(
            np.asarray(() if value is None else value, np.float64).reshape(-1, len(columns)).T
        )
    count = len(parts[0])
    if count >= len(cells):
        raise RunError(TABLE_FULL)
    cells[0, 0] = count
    for position, (column, part) in enumerate(zip(columns, parts, strict=True)):
        numbers = (
            [column.labels.index(t) for t in part]
            if column.labels and part.dtype.kind == "U"
            else part
        )
        cells[1 : 1 + count, position] = np.asarray(numbers).astype(column.dtype.numpy)
