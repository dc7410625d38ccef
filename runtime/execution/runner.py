"""Runs one job on the caller's arrays: it checks them, owns the state, and feeds a back end."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.execution.memory import Recycler, address
from pixloom.runtime.execution.native import Native
from pixloom.runtime.execution.reference import Reference
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tensors import NDArray, from_storage, storage_shape
from pixloom.runtime.limits import MAX_PIXELS

Backend = Literal["native", "reference"]
_FRESH, _BANDS = ar.FRESH.attr.name, ar.BANDS.attr.name


def row_stride(array: NDArray, rank: int) -> int | None:
    """The bytes from row to row, if C can use the array where it lies: each row must be dense."""
    flags = array.flags
    if not flags.aligned:
        return None
    if flags.c_contiguous:
        return math.prod(array.shape[max(rank - 1, 0) :]) * array.itemsize
    return array.strides[0] if rank == 2 and array[0].flags.c_contiguous else None


class Runner:
    """`inputs` are the arrays that each run is given, already of their tensors' element types.

    It is for one thread at a time.
    """

    def __init__(
        self, job: Job, inputs: Mapping[str, Tensor], backend: Backend = "native", threads: int = 1
    ) -> None:
        self.job, self.inputs, self.threads = job, inputs, threads
        self._strings = {n: t for n, t in job.outputs.items() if t.type.dtype is string}
        self._stored = {n: t for n, t in job.outputs.items() if n not in self._strings}
        stored = Job(self._stored, job.checks, job.effects, job.states, job.origins, job.seams)
        self.backend = Native(stored, threads) if backend == "native" else Reference(stored)
        self._places: Mapping[Any, list[int]] = (
            self.backend.places if isinstance(self.backend, Native) else {}
        )
        self._words: Any = getattr(self.backend, "words", None)
        self._bound: tuple[Any, ...] = ()
        self._recyclers: dict[str, Recycler] = {}
        self.state: dict[str, NDArray] = {}
        """What the last run kept for the next. It is replaced and never changed, so it can be
        saved and put back. Empty means a first frame."""

    def run(
        self,
        inputs: Mapping[str, NDArray],
        symbols: Mapping[str, Any],
        out: Mapping[str, NDArray] | None = None,
        seconds: list[float] | None = None,
    ) -> dict[str, NDArray]:
        """One frame. Pass a new `symbols` mapping when a value changes, and the same otherwise.

        Each native phase's time is appended to `seconds`, if that is given.
        """
        shapes = [inputs[name].shape for name in self.inputs]
        fresh = bool(self.job.states) and not self.state
        bound = self._bound
        if not bound or bound[0] is not symbols or bound[1] != shapes or bound[2] != fresh:
            self._bind(inputs, symbols, shapes, fresh)
        arrays: dict[tuple[str, str], NDArray] = {}
        for name, tensor in self.inputs.items():
            array = inputs[name]
            if (stride := row_stride(array, tensor.type.rank)) is None:
                array = np.array(array, order="C")
                stride = row_stride(array, tensor.type.rank)
            self._place(arrays, ("input", name), array, address(array), stride)
        results: dict[str, NDArray] = {}
        for name in self._stored:
            if out and name in out and (stride := self._check_out(name, out, inputs)):
                array, at = out[name], address(out[name])
            else:
                (array, at), stride = self._recyclers[name].take(), self._strides[name]
            self._place(arrays, ("output", name), array, at, stride)
            results[name] = array
        kept = self._place_state(arrays) if self.job.states else self.state
        if seconds is not None and isinstance(self.backend, Native):
            seconds += self.backend.profile(arrays)
        else:
            self.backend.run(arrays)
        self.state = kept
        return self._finish(results, out) if out or self._special else results

    def _place(
        self, arrays: dict[tuple[str, str], NDArray], key: tuple[str, str], array: NDArray,
        at: int, stride: int | None,
    ) -> None:  # fmt: skip
        arrays[key], words = array, self._words
        for place in self._places.get(key, ()):
            words[place], words[place + 1] = at, stride

    def _place_state(self, arrays: dict[tuple[str, str], NDArray]) -> dict[str, NDArray]:
        kept = {}
        for state in self.job.states:
            name, recycler = state.attr.name, self._recyclers[state.attr.name]
            old = self.state[name] if self.state else np.zeros(recycler.shape, recycler.dtype)
            kept[name], at = recycler.take()
            self._place(arrays, ("state", name), old, address(old), self._strides[name])
            self._place(arrays, ("next", name), kept[name], at, self._strides[name])
        return kept

    def _check_out(
        self, name: str, out: Mapping[str, NDArray], inputs: Mapping[str, NDArray]
    ) -> int | None:
        array, wanted, kind = out[name], self._recyclers[name], self._stored[name].type
        if kind.columns is not None:
            raise RunError(f"out[{name!r}]: a table's length isn't known before the run")
        if (
            not isinstance(array, np.ndarray)
            or array.dtype != wanted.dtype
            or array.shape != wanted.shape
        ):
            found = (
                f"{array.dtype} of shape {array.shape}"
                if hasattr(array, "dtype")
                else type(array).__name__
            )
            raise RunError(
                f"out[{name!r}] must be {wanted.dtype} of shape {wanted.shape}, and is {found}"
            )
        if not array.flags.writeable:
            raise RunError(f"out[{name!r}] is read-only")
        for group in (inputs, out):
            for other, held in group.items():
                if (group is inputs or other != name) and np.shares_memory(array, held):
                    raise RunError(f"out[{name!r}] overlaps {other!r}; give it memory of its own")
        return row_stride(array, kind.rank)

    def _finish(
        self, results: dict[str, NDArray], out: Mapping[str, NDArray] | None
    ) -> dict[str, NDArray]:
        for name, array in (out or {}).items():
            if results[name] is not array:
                array[...] = results[name]
                results[name] = array
        for name in self._special:
            tensor = self.job.outputs[name]
            if name in self._strings:
                results[name] = np.array(self.scalars(tensor.expr))
            else:
                results[name] = from_storage(results[name], tensor.type, results[name].shape)
        return {name: results[name] for name in self.job.outputs} if self._strings else results

    def _bind(
        self,
        inputs: Mapping[str, NDArray],
        symbols: Mapping[str, Any],
        shapes: list[Any],
        fresh: bool,
    ) -> None:
        values = {**symbols, _BANDS: self.threads}
        for name, tensor in self.inputs.items():
            values |= _sizes(name, tensor, inputs[name].shape)
        self._bound, scalars = (), Scalars(values)
        for check in self.job.checks:
            if message := scalars.failure(check):
                raise RunError(f"{check.node}{f'.{check.port}' if check.port else ''}: {message}")
        stored = {
            n: (t.type.shape(scalars.all(t.dims)), t.type.dtype, t.type.rank)
            for n, t in self._stored.items()
        }
        for state in self.job.states:
            shape: tuple[int, ...] = storage_shape(scalars.all(state.size), state.channels)
            stored[state.attr.name] = (shape, state.dtype, 2)
            if self.state and self.state[state.attr.name].shape != shape:
                self.state, fresh = {}, True
        self._strides = {}
        for name, (shape, dtype, rank) in stored.items():
            if math.prod(shape[:rank]) > MAX_PIXELS:
                raise RunError(f"{name!r} would have the shape {shape}, past {MAX_PIXELS} pixels")
            if name not in self._recyclers or self._recyclers[name].shape != shape:
                self._recyclers[name] = Recycler(shape, dtype.numpy)
            self._strides[name] = math.prod(shape[max(rank - 1, 0) :]) * dtype.size
        self._special = [*self._strings, *(n for n, t in self._stored.items() if t.type.columns)]
        values[_FRESH] = fresh
        self.scalars = scalars
        self.backend.bind(scalars)
        self._bound = (symbols, shapes, fresh)


def _sizes(name: str, tensor: Tensor, shape: tuple[int, ...]) -> dict[str, int]:
    """The size symbols of an input. Raises RunError if the shape doesn't fit it."""
    kind = tensor.type
    dims = shape[: kind.rank]
    fits = len(dims) == kind.rank and shape in (kind.shape(dims), (*dims, kind.channels))
    if not fits or any(
        d.op == "const" and d.value != n for d, n in zip(tensor.dims, dims, strict=True)
    ):
        wanted = kind.shape(tuple(d.value if d.op == "const" else "any" for d in tensor.dims))  # type: ignore[misc]
        raise RunError(
            f"{name!r} needs the shape ({', '.join(map(str, wanted))}), and gets {shape}"
        )
    if math.prod(dims) > MAX_PIXELS or any(
        not 1 <= n <= d.hi for d, n in zip(tensor.dims, dims, strict=True)
    ):
        raise RunError(f"{name!r} has the shape {shape}; it can't be empty or past the size limits")
    return {d.attr.name: n for d, n in zip(tensor.dims, dims, strict=True) if d.op == "symbol"}
