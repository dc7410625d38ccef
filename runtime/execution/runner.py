"""Runs one job on either back end, and gives its results as users see them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from pixloom.runtime.errors import RunError, unknown
from pixloom.runtime.execution.engines import Engines
from pixloom.runtime.execution.reference import Reference
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tables import TableReader
from pixloom.runtime.ir.tensors import CapacityError, from_storage, plain_columns, storage_shape
from pixloom.runtime.library.buffers import check_out
from pixloom.runtime.library.hosts import host_calls, prepare_host
from pixloom.runtime.library.native import Arrays, LoadedLibraries, Native, Results, Symbols
from pixloom.runtime.limits import MAX_PIXELS, MAX_SIDE

Backend = Literal["native", "reference"]
Shapes = Mapping[str, tuple[int, ...]]
_FRESH, _BANDS = ar.FRESH.name, ar.BANDS.name


class Runner:
    """`inputs` are the arrays that each run is given, already of their tensors' element types.

    It is for one thread at a time, except for `cancel`.
    """

    def __init__(
        self,
        job: Job,
        inputs: Mapping[str, Tensor],
        backend: Backend = "native",
        threads: int = 1,
        libraries: LoadedLibraries | None = None,
    ) -> None:
        self.job, self.inputs, self.threads = job, inputs, threads
        self.engines = Engines(threads)
        arrays = {n: t for n, t in job.outputs.items() if t.type.dtype is not string}
        self._variable_length = {
            n
            for n in job.outputs
            if n not in arrays or arrays[n].type.columns or arrays[n].type.item
        }
        """The texts, the tables and the sequences."""
        self._readers = {
            name: TableReader(plain_columns(kind.columns))
            for name, (_, kind, _) in arrays.items()
            if kind.columns
        }
        exprs = walk(job.roots)
        self._hosts = list(host_calls(exprs, job.origins))
        self._capacity = 0 if ar.LEAST_CAPACITY in exprs else None
        """The rows that every table has at least, if the job has any. It grows as they fill."""
        self._completed: tuple[Symbols, Symbols] | None = None
        """The last symbols that were given, and the same with the capacity."""
        self.scalars = Scalars({})
        """Evaluates the plan's sizes, for the last run that was timed."""
        stored = replace(job, outputs=arrays)
        self.backend = (
            Native(stored, inputs, threads, libraries)
            if backend == "native"
            else _ReferenceFrames(stored, inputs, threads)
        )
        self.state: Results = {}
        """What the last run kept for the next. It is replaced and never changed, so it can be
        saved and put back. One that is empty, or doesn't fit, makes a first frame."""

    @property
    def capacity(self) -> int:
        return self._capacity or 0

    def reserve(self, capacity: int) -> None:
        """Give every table at least this capacity from now on."""
        if self._capacity is not None and capacity > self._capacity:
            self._capacity, self._completed = capacity, None

    def prepare_hosts(self) -> None:
        """Let the host kernels load what their first run would."""
        with self.engines:
            for routine, node in self._hosts:
                prepare_host(routine, node)

    def prepare(self, shapes: Shapes, symbols: Symbols) -> None:
        """Check the sizes of a run that is to come, and allocate for it."""
        try:
            self.backend.prepare(shapes, self._with_capacity(symbols))
        except MemoryError as error:
            raise _no_memory(error) from None

    def run(
        self,
        inputs: Arrays,
        symbols: Symbols,
        out: Arrays | None = None,
        seconds: list[float] | None = None,
    ) -> Results:
        """One frame. Pass a new `symbols` mapping when a value changes, and the same otherwise.

        Each native phase's time is appended to `seconds`, if that is given.
        """
        out = out or {}
        for name in out:
            if name not in self.job.outputs:
                raise RunError(unknown("output", name, self.job.outputs))
            if name in self._variable_length:
                message = "the length of a table, a sequence or a text isn't known in advance"
                raise RunError(f"out[{name!r}]: {message}")
        try:
            if self._hosts or self._capacity is not None or seconds is not None:
                results, self.state = self._run_growing_tables(inputs, symbols, out, seconds)
            else:  # the same, in less time
                results, self.state = self.backend.run(inputs, symbols, out, self.state, None)
        except MemoryError as error:
            raise _no_memory(error) from None
        for name, array in out.items():
            if results[name] is not array:
                array[...] = results[name]
                results[name] = array
        return self._decoded(results, symbols) if self._variable_length else results

    def cancel(self) -> None:
        """Make a native run that is in progress on another thread end soon, with a RunError."""
        if isinstance(self.backend, Native):
            self.backend.cancel()

    def _run_growing_tables(
        self, inputs: Arrays, symbols: Symbols, out: Arrays, seconds: list[float] | None
    ) -> tuple[Results, Results]:
        """Repeat the frame with larger tables for as long as one is full."""
        while True:
            complete = self._with_capacity(symbols)
            times = None if seconds is None else list[float]()
            try:
                with self.engines:
                    frame = self.backend.run(inputs, complete, out, self.state, times)
                break
            except CapacityError:
                if self._capacity is None or self._capacity >= ar.LEAST_CAPACITY.hi:
                    raise
                self.reserve(min(max(4 * self._capacity, 1024), ar.LEAST_CAPACITY.hi))
        if seconds is not None:
            seconds += times or ()
            shapes = {name: array.shape for name, array in inputs.items()}
            self.scalars = Scalars(_all_symbols(self.inputs, shapes, complete, self.threads))
        return frame

    def _with_capacity(self, symbols: Symbols) -> Symbols:
        if self._completed is None or self._completed[0] is not symbols:
            complete = {**symbols, ar.LEAST_CAPACITY.name: self._capacity}
            self._completed = (symbols, symbols if self._capacity is None else complete)
        return self._completed[1]

    def _decoded(self, stored: Arrays, symbols: Symbols) -> Results:
        results = {}
        for name, (expr, kind, _) in self.job.outputs.items():
            if kind.dtype is string:
                results[name] = np.array(Scalars(symbols)(expr))
            elif reader := self._readers.get(name):
                results[name] = reader(stored[name])
            elif kind.item:
                results[name] = from_storage(stored[name], kind, stored[name].shape)
            else:
                results[name] = stored[name]
        return results


class _ReferenceFrames:
    """The reference, behind the calls of `Native`. It evaluates the job's sizes and checks by
    itself, so that it needs no compiler and is a check on the C's."""

    def __init__(self, job: Job, inputs: Mapping[str, Tensor], threads: int) -> None:
        self._job, self._inputs, self._threads = job, inputs, threads
        self._reference = Reference(job)

    def prepare(self, shapes: Shapes, symbols: Symbols) -> Scalars:
        scalars = Scalars(_all_symbols(self._inputs, shapes, symbols, self._threads))
        for check in self._job.checks:
            if message := scalars.failure(check):
                raise RunError(message, check.node, check.port)
        return scalars

    def run(
        self, inputs: Arrays, symbols: Symbols, out: Arrays, state: Results, _: object
    ) -> tuple[Results, Results]:
        scalars = self.prepare({name: array.shape for name, array in inputs.items()}, symbols)
        results = {}
        for name, (_, kind, dims) in self._job.outputs.items():
            shape = kind.shape(scalars.all(dims))
            if math.prod(shape[: kind.rank]) > MAX_PIXELS:
                raise RunError(f"{name!r} would have the shape {shape}, past {MAX_PIXELS} pixels")
            if name in out:
                check_out(name, kind.dtype.numpy, shape, out, inputs)
            results[name] = np.empty(shape, kind.dtype.numpy)
        following = {
            s.name: np.zeros(storage_shape(scalars.all(s.size), s.channels), s.dtype.numpy)
            for s in self._job.states
        }
        fresh = not all(
            name in state and (state[name].shape, state[name].dtype) == (blank.shape, blank.dtype)
            for name, blank in following.items()
        )
        last = {name: blank.copy() for name, blank in following.items()} if fresh else state
        roles = {"input": inputs, "output": results, "state": last, "next": following}
        self._reference.bind(Scalars({**scalars.symbols, _FRESH: fresh}))
        self._reference.run({(r, name): a for r, own in roles.items() for name, a in own.items()})
        return results, following or state


def _all_symbols(
    inputs: Mapping[str, Tensor], shapes: Shapes, symbols: Symbols, threads: int
) -> Symbols:
    values = {**symbols, _BANDS: threads}
    for name, tensor in inputs.items():
        values |= input_sizes(name, tensor, shapes[name])
    return values


def _no_memory(error: MemoryError) -> RunError:
    return RunError(f"there isn't enough memory for images of this size. {error}".strip())


def input_sizes(name: str, tensor: Tensor, shape: tuple[int, ...]) -> dict[str, int]:
    """The size symbols of an input. Raises RunError if the shape doesn't fit it."""
    kind = tensor.type
    dims = shape[: kind.rank]
    fits = len(dims) == kind.rank and shape in (kind.shape(dims), (*dims, kind.channels))
    if not fits or any(
        isinstance(d, Const) and d.value != n for d, n in zip(tensor.dims, dims, strict=True)
    ):
        wanted = kind.shape(tuple(d.hi if isinstance(d, Const) else "any" for d in tensor.dims))  # type: ignore[misc]
        raise RunError(
            f"{name!r} needs the shape ({', '.join(map(str, wanted))}), and gets {shape}"
        )
    if math.prod(dims) > MAX_PIXELS or any(
        not 1 <= n <= d.hi for d, n in zip(tensor.dims, dims, strict=True)
    ):
        most = f"at most {MAX_SIDE} along a side and {MAX_PIXELS} in all"
        raise RunError(f"{name!r} has the shape {shape}; it must have pixels, {most}")
    return {d.name: n for d, n in zip(tensor.dims, dims, strict=True) if isinstance(d, Symbol)}
