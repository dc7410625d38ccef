"""Calls an emitted C library on NumPy arrays.

This file is copied into each emitted Python package, so it imports nothing of Pixloom's.
"""

from __future__ import annotations

import ctypes
import functools
import math
import os
import platform
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_char_p, c_double, c_int, c_int32, c_int64, c_ssize_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Callback = Callable[[Mapping[str, Any], Mapping[str, Array]], None]
"""Stands in for a host kernel. It is given its inputs and its outputs by name, and fills these."""

PLATFORM = f"{sys.platform}-{platform.machine().lower()}"

_DTYPES = ("?", "u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8", None)
_CORES = min(os.cpu_count() or 1, 256)
_Shape = c_int32 * 4


class _Fault(ctypes.Structure):
    _fields_ = (("where", c_char_p), ("message", c_char_p), ("values", c_double * 8))


class _Operand(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p), ("dtype", c_int), ("rank", c_int), ("channels", c_int),
        ("data", c_void_p), ("stride", c_ssize_t), ("shape", _Shape), ("lent", c_void_p),
    )  # fmt: skip


_Host = ctypes.CFUNCTYPE(c_int, c_void_p, ctypes.POINTER(_Operand), ctypes.POINTER(_Operand))
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "context_bytes": (c_int64, c_int),
    "create": (c_int, c_void_p, c_int),
    "fault": (ctypes.POINTER(_Fault), c_void_p),
    "bind": (c_int, c_void_p, c_int, c_void_p, c_int64, c_void_p, c_int),
    "get_shape": (c_int, c_void_p, c_int, c_void_p),
    "set_variable": (c_int, c_void_p, c_char_p, c_void_p, c_int),
    "set_text": (c_int, c_void_p, c_char_p, c_char_p),
    "set_callback": (c_int, c_void_p, c_char_p, _Host),
    "scratch_bytes": (c_int64, c_void_p, c_int),
    "move_state": (None, c_void_p, c_void_p),
    "start_pool": (c_void_p, c_int),
    "run": (c_int, c_void_p, c_void_p, c_int64, c_void_p),
}


@functools.cache
def _library(checksum: str) -> ctypes.CDLL:
    """What `make` built here from these sources, or else the best of the package's builds."""
    folder = Path(__file__).parent
    path = folder / f"native-{checksum}.so"
    if not path.exists():
        if not (plainest := folder / f"native-{PLATFORM}-0.so").exists():
            raise ImportError(f"there is no build for {PLATFORM}; run make in {folder}")
        path = folder / f"native-{PLATFORM}-{ctypes.CDLL(str(plainest)).pxl_cpu_level()}.so"
    library = ctypes.CDLL(str(path))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(library, f"pxl_{name}")
        function.restype, function.argtypes = result, parameters
    return library


@functools.cache
def _pool(checksum: str, threads: int, _process: int) -> tuple[int | None, threading.Lock]:
    """Native threads, for one run at a time. A forked process has none of its parent's."""
    return _library(checksum).pxl_start_pool(threads), threading.Lock()


@dataclass(frozen=True)
class Tensor:
    """A table has `columns`: each a name, a dtype and its labels, if it has any."""

    name: str
    dtype: str
    rank: int
    channels: int
    columns: tuple[tuple[str, str, tuple[str, ...] | None], ...] = ()


class State:
    """What a graph keeps from frame to frame. Pass one object with each frame of a sequence."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.owner: Graph | None = None
        self.context: Array = np.empty(0, np.int64)
        self.scratch: Array = np.empty(0, np.uint8)


class Graph:
    """`takes` are the inputs and the array variables, and `gives` the outputs and the taps."""

    def __init__(
        self, checksum: str, model: int, takes: Sequence[Tensor], gives: Sequence[Tensor]
    ) -> None:
        self.checksum, self.model, self._takes, self._gives = checksum, model, takes, gives
        self._spare = threading.local()

    def run(
        self,
        arrays: Sequence[Any],
        variables: Mapping[str, Any],
        callbacks: Mapping[str, tuple[Callback, int, int]],
        threads: int | None,
        state: State | None = None,
    ) -> list[Array]:
        """A callback comes with its counts of operands."""
        if state is None:  # fresh pages cost more than most graphs, so each thread keeps some
            state = vars(self._spare).setdefault("state", State())
            state.owner = None
        with state.lock:
            frame = _Frame(self, state)
            for position, (tensor, array) in enumerate(zip(self._takes, arrays, strict=True)):
                frame.take(position, tensor, array)
            for name, value in variables.items():
                frame.set(name, value)
            for name, callback in callbacks.items():
                frame.connect(name, *callback)
            results = [frame.give(i, t) for i, t in enumerate(self._gives, len(self._takes))]
            frame.run(_CORES if threads is None else threads)
        return [_table(r, t) if t.columns else r for r, t in zip(results, self._gives, strict=True)]


class _Frame:
    def __init__(self, graph: Graph, state: State) -> None:
        self._c, self._state, self._checksum = _library(graph.checksum), state, graph.checksum
        self._alive: list[Any] = []
        self._raised: list[BaseException] = []
        if state.owner is not graph:
            state.owner = graph
            state.context = np.empty(self._c.pxl_context_bytes(graph.model) // 8 + 1, np.int64)
            self._c.pxl_create(state.context.ctypes.data, graph.model)
        self._at = state.context.ctypes.data

    def _checked(self, status: int) -> int:
        if self._raised:
            raise self._raised[0]
        if status >= 0:
            return status
        fault = self._c.pxl_fault(self._at).contents
        message = fault.message.decode()
        for value in fault.values:
            message = message.replace("{}", f"{value:.10g}", 1)
        raise ValueError(f"{fault.where.decode()}: {message}")

    def take(self, position: int, tensor: Tensor, given: Any) -> None:
        array, rank = np.asarray(given), tensor.rank
        tail = array.shape[rank:]
        if array.dtype.newbyteorder("=") != tensor.dtype:
            raise TypeError(f"{tensor.name}: needs {tensor.dtype}, and gets {array.dtype}")
        if array.ndim < rank or len(tail) > 1 or math.prod(tail) != tensor.channels:
            wanted = ["any"] * rank + [str(tensor.channels)] * (tensor.channels > 1)
            raise ValueError(
                f"{tensor.name}: needs the shape ({', '.join(wanted)}), and gets {array.shape}"
            )
        flags, stride = array.flags, 0
        usable = flags.aligned and array.dtype.isnative and array.size
        dense_rows = usable and rank == 2 and array[0].flags.c_contiguous
        if dense_rows and abs(array.strides[0]) >= array[0].nbytes:
            stride = array.strides[0]
        elif not (usable and flags.c_contiguous):
            array = np.array(array, tensor.dtype, order="C")
        self._alive.append(array)
        shape = _Shape(*(min(size, 2**31 - 1) for size in array.shape[:rank]))
        self._checked(self._c.pxl_bind(self._at, position, array.ctypes.data, stride, shape, rank))

    def set(self, name: str, value: Any) -> None:
        if isinstance(value, str):
            self._alive.append(text := value.encode())
            self._checked(self._c.pxl_set_text(self._at, name.encode(), text))
        elif isinstance(value, int | float):  # far quicker than through an array
            number = ctypes.byref(c_double(value))
            self._checked(self._c.pxl_set_variable(self._at, name.encode(), number, 1))
        else:
            numbers = np.array(value, np.float64, order="C")
            at, count = numbers.ctypes.data, numbers.size
            self._checked(self._c.pxl_set_variable(self._at, name.encode(), at, count))

    def connect(self, name: str, callback: Callback, takes: int, gives: int) -> None:
        def run(_: int, inputs: Any, outputs: Any) -> int:
            try:
                callback(_operands(inputs[:takes]), _operands(outputs[:gives]))
            except BaseException as error:  # it can't pass through C, and is raised afterwards
                self._raised.append(error)
            return len(self._raised)

        self._alive.append(function := _Host(run))
        self._checked(self._c.pxl_set_callback(self._at, name.encode(), function))

    def give(self, position: int, tensor: Tensor) -> Array:
        rank = self._checked(self._c.pxl_get_shape(self._at, position, shape := _Shape()))
        array = np.empty(shape[:rank] + [tensor.channels] * (tensor.channels > 1), tensor.dtype)
        self._checked(self._c.pxl_bind(self._at, position, array.ctypes.data, 0, None, 0))
        return array

    def run(self, threads: int) -> None:
        c, at, state = self._c, self._at, self._state
        size = self._checked(c.pxl_scratch_bytes(at, threads))
        if size > len(state.scratch):
            old, state.scratch = state.scratch, np.empty(size, np.uint8)
            if len(old):
                c.pxl_move_state(at, state.scratch.ctypes.data)
        pool, turn = _pool(self._checksum, threads, os.getpid())
        if not turn.acquire(blocking=False):  # another call has the threads, so this one runs alone
            self._checked(c.pxl_run(at, state.scratch.ctypes.data, size, None))
            return
        try:
            self._checked(c.pxl_run(at, state.scratch.ctypes.data, size, pool))
        finally:
            turn.release()


def _operands(operands: Sequence[_Operand]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for operand in operands:
        name, code = operand.name.decode(), _DTYPES[operand.dtype]
        if code is None:
            found[name] = (c_char_p.from_address(operand.data).value or b"").decode()
            continue
        dims, dtype = operand.shape[: operand.rank], np.dtype(code)
        row = math.prod(dims[-1:]) * operand.channels
        rows = np.lib.stride_tricks.as_strided(
            np.asarray((ctypes.c_uint8 * dtype.itemsize).from_address(operand.data)).view(dtype),
            (math.prod(dims[:-1]), row),
            (operand.stride, dtype.itemsize),
        )
        found[name] = rows.reshape(dims + [operand.channels] * (operand.channels > 1))
    return found


def _table(cells: Array, tensor: Tensor) -> Array:
    """A structured array, from the rows below the one that holds the count."""
    rows = cells[1 : 1 + int(cells[0, 0])]
    columns = [
        np.take(labels, column.astype(int), mode="clip") if labels else column.astype(dtype)
        for column, (_, dtype, labels) in zip(rows.T, tensor.columns, strict=True)
    ]
    kinds = [(name, c.dtype) for (name, *_), c in zip(tensor.columns, columns, strict=True)]
    return np.asarray(np.rec.fromarrays(columns, kinds)).view(kinds)
