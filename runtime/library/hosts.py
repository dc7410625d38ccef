"""Calls a host kernel on stored arrays, and holds its results to what it promised."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.routines import HostRoutine, Operand
from pixloom.runtime.ir.tables import TableFullError, read_table, saturated, write_table
from pixloom.runtime.ir.tensors import CapacityError, NDArray, TensorType, plain_columns
from pixloom.runtime.language.kernel import call_by_name
from pixloom.runtime.language.tracing import located


def host_calls(
    exprs: Iterable[Expr], origins: Mapping[Expr, str]
) -> Iterator[tuple[HostRoutine, str]]:
    """The host kernels that these expressions call, also for each row, and the node of each."""
    for call in (expr for expr in exprs if isinstance(expr, Call)):
        if isinstance(routine := call.routine, HostRoutine):
            yield routine, origins.get(call, routine.name)
        elif isinstance(routine, EachRoutine):
            yield from host_calls(walk(routine.job.roots), routine.job.origins)


def call_host(
    routine: HostRoutine, node: str, inputs: Mapping[str, Any], outputs: Mapping[str, NDArray]
) -> None:
    """`inputs` and `outputs` are by operand. An array has its tensor's shape, as it is stored."""
    arguments: dict[str, Any] = {}
    for operand in routine.inputs:
        value = inputs[operand.name]
        if isinstance(value, np.ndarray):
            value = _shown(value, operand.type)
        elif operand.type.dtype.numpy.kind == "b":
            value = bool(value)
        *path, last = operand.name.split("/")
        level = arguments
        for key in path:
            level = level.setdefault(key, {})
        level[last] = value
    try:
        given = {name: _tuples(value) for name, value in arguments.items()}
        returned = routine.function(**routine.fixed, **given)
        for operand, value in zip(routine.outputs, _listed(routine, returned), strict=True):
            _store(operand, value, outputs[operand.name])
    except (Exception, SystemExit) as error:  # the kernel's own code may raise anything
        raise _blamed(node, error) from error


def run_host(
    routine: HostRoutine, node: str, args: Sequence[Any], results: Sequence[NDArray]
) -> None:
    """The same on a call's own arguments, stored arrays and then scalars, and its allocations."""

    def shaped(operand: Operand, value: Any) -> Any:
        shape = operand.type.shape(tuple(args[i] for i in operand.dims))
        return value.reshape(shape) if isinstance(value, np.ndarray) else value

    inputs = {operand.name: shaped(operand, args[operand.position]) for operand in routine.inputs}
    outputs = {o.name: shaped(o, results[o.position]) for o in routine.outputs}
    call_host(routine, node, inputs, outputs)


def prepare_host(routine: HostRoutine, node: str) -> None:
    """Let the kernel load what its first run would."""
    try:
        if routine.prepare is not None:
            call_by_name(routine.prepare, routine.fixed)
    except (Exception, SystemExit) as error:
        raise _blamed(node, error) from error


def _blamed(node: str, error: BaseException) -> RunError:
    if isinstance(error, TableFullError):
        return CapacityError(str(error), node)
    return RunError(str(error if isinstance(error, RunError) else located(error)), node)


def _shown(stored: NDArray, kind: TensorType) -> Any:
    """An input as the kernel gets it: a Python number, or an array that it can't change."""
    if not stored.ndim:
        return stored.item()
    array = read_table(stored, plain_columns(kind.columns)) if kind.columns else stored.view()
    array.setflags(write=False)
    return array


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value.values())) if isinstance(value, dict) else value


def _listed(routine: HostRoutine, returned: Any) -> tuple[Any, ...]:
    names = [operand.name for operand in routine.outputs]
    if isinstance(returned, dict) and returned.keys() == set(names):
        return tuple(returned[name] for name in names)
    if len(names) == 1 and not hasattr(returned, "_fields"):
        return (returned,)
    if not isinstance(returned, tuple) or len(returned) != len(names):
        raise RunError(f"the kernel must return its {len(names)} outputs: {', '.join(names)}")
    return returned


def _store(operand: Operand, value: Any, storage: NDArray) -> None:
    kind = operand.type
    if kind.columns is not None:
        try:
            write_table(storage, plain_columns(kind.columns), value)
        except TableFullError:
            raise
        except ValueError as error:
            raise RunError(f"{operand.name!r} {error}") from None
        return
    if value is None:
        raise RunError(f"the kernel returned nothing for {operand.name!r}")
    # A loose number rounds and saturates, as it does at any other kernel's port.
    array = np.asarray(value) if kind.rank else saturated(value, kind.dtype.numpy)
    if array.dtype != storage.dtype or array.shape != storage.shape:
        raise RunError(
            f"{operand.name!r} must be {storage.dtype} of shape {storage.shape}, and the "
            f"kernel returned {array.dtype} of shape {array.shape}"
        )
    storage[...] = array
