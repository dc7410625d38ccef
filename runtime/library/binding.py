"""Runs a C library on NumPy arrays: the one binding, for previews and for emitted packages.

C checks the values, finds the sizes, lays out the memory and runs the threads. This allocates what
C asks for. Emitted Python packages carry a copy of it, so it imports only what they carry too.
"""

from __future__ import annotations

import ctypes
import math
import mmap
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.library.arrays import Array, Recycler, address, row_stride, view
from pixloom.runtime.library.exports import (
    CALLBACK,
    DTYPES,
    INTERRUPTED,
    BufferStruct,
    OperandStruct,
    RunStruct,
    Runtime,
    StateStruct,
)

Arrays = Mapping[str, Array]
Results = dict[str, Array]
Callback = Callable[[Mapping[str, Any], Arrays], None]
"""Stands in for a host kernel. It is given its inputs and its outputs by name, and fills these."""

_MEMORY = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE if os.name == "posix" else sys.maxsize
_BRIEF = 0.01
"""Seconds of a frame that Ctrl+C can wait for. Watching for it costs two system calls."""
_INT32_MAX = (1 << 31) - 1
_NUL = b"\xc0\x80"
"""Stands for the character 0 inside a C string. No other UTF-8 has these bytes."""


class TensorForm(NamedTuple):
    name: str
    dtype: str
    rank: int
    channels: int


class Interface(NamedTuple):
    """What Python must know of a `px_model`, each list in the model's order."""

    takes: Sequence[TensorForm]
    """The inputs and the array variables."""
    gives: Sequence[TensorForm]
    """The outputs and the taps."""
    states: Sequence[TensorForm]
    callbacks: Sequence[tuple[str, int, int]]
    """A name, and the numbers of inputs and of outputs."""
    steady: bool
    """Whether the time in C depends only on the sizes and the variables, and not on the pixels."""


class FaultError(ValueError):
    """A `px_fault`. `where` is the node and its port, or else a tensor or a variable."""

    def __init__(
        self, where: str, message: str, node: str = "", port: str = "", full: bool = False
    ) -> None:
        super().__init__(where, message, node, port, full)
        self.where, self.message, self.node, self.port, self.full = where, message, node, port, full

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


class _Port:
    """A tensor's `px_buffer` in the context, and the array that it points at."""

    def __init__(self, tensor: TensorForm, buffer: BufferStruct) -> None:
        self.name, self.rank, self.channels = tensor.name, tensor.rank, tensor.channels
        self.dtype, self.buffer = np.dtype(tensor.dtype), buffer
        self.array: Array | None = None
        self.shape: tuple[int, ...] | None = None
        """An input's, as C last saw it."""
        self.recycler = Recycler((), self.dtype)
        """Makes an output's arrays."""


class _State:
    """A `px_state` in the context."""

    def __init__(self, tensor: TensorForm, struct: StateStruct) -> None:
        self.name, self.channels, self.struct = tensor.name, tensor.channels, struct
        self.recycler = Recycler((), np.dtype(tensor.dtype))

    def fits(self, array: Array | None) -> bool:
        made = self.recycler
        return array is not None and (array.shape, array.dtype) == (made.shape, made.dtype)


class Context:
    """A library's context. It is for one thread at a time, except for `cancel`."""

    def __init__(
        self, runtime: Runtime, model: int, interface: Interface, threads: int,
        code: Sequence[int] = (), constants: Sequence[bytes] = (),
    ) -> None:  # fmt: skip
        """`model` is its address. `code` and `constants` are for one that lacks its own."""
        self._c, self._interface = runtime, interface
        self._memory = np.empty(runtime.context_bytes(model) // 8 + 1, np.int64)
        self._code = (ctypes.c_void_p * len(code))(*code)
        self._constants = (ctypes.c_char_p * len(constants))(*constants)
        operands = max((takes + gives for _, takes, gives in interface.callbacks), default=0)
        self._run = RunStruct(
            operands=(OperandStruct * operands)(),
            parameters=(ctypes.c_int64 * operands)(),
            users=(ctypes.c_void_p * len(interface.callbacks))(),
        )
        self._run_address = ctypes.c_void_p(ctypes.addressof(self._run))
        self._graph = address(self._memory)
        links = [table if len(table) else None for table in (self._code, self._constants)]
        if runtime.create(self._run_address, model, self._graph, *links):
            raise ImportError("the library was built for another version of the runtime")
        ports = [
            _Port(tensor, runtime.buffer(self._graph, position).contents)
            for position, tensor in enumerate((*interface.takes, *interface.gives))
        ]
        self._inputs = {port.name: port for port in ports[: len(interface.takes)]}
        self._outputs = {port.name: port for port in ports[len(interface.takes) :]}
        self._states = [
            _State(tensor, runtime.state(self._graph, position).contents)
            for position, tensor in enumerate(interface.states)
        ]
        self._texts: dict[str, object] = {}
        self._operands: dict[tuple[int, int], tuple[str, Any]] = {}
        """By callback and position, those that stay where they are until the next measure."""
        self._scratch: Array = np.empty(0, np.uint8)
        self._measured = self._brief = False
        self.set_threads(threads)

    def set_threads(self, threads: int) -> None:
        self._run.workers, self._measured = max(-1, min(threads, _INT32_MAX)), False

    def set_variable(self, name: str, values: Sequence[Any]) -> None:
        """All the numbers or texts of a variable, as Python's own types."""
        kind: Any
        if all(isinstance(value, int) and -(1 << 63) <= value < 1 << 63 for value in values):
            setter, kind = self._c.set_integers, ctypes.c_int64
        elif all(isinstance(value, str) for value in values):
            setter, kind = self._c.set_texts, ctypes.c_char_p
            values = [v.encode(errors="surrogatepass").replace(b"\0", _NUL) for v in values]
        else:
            setter, kind = self._c.set_floats, ctypes.c_double
        items, self._measured = (kind * len(values))(*values), False
        self._check(setter(self._graph, name.encode(), items, len(values)))
        if kind is ctypes.c_char_p:  # C keeps the pointers
            self._texts[name] = items

    def set_shape(self, name: str, shape: tuple[int, ...]) -> None:
        """The shape of an input, with its channels."""
        port = self._inputs[name]
        dims, tail = shape[: port.rank], shape[port.rank :]
        if len(dims) < port.rank or len(tail) > 1 or math.prod(tail) != port.channels:
            wanted = ["any"] * port.rank + [str(port.channels)] * (port.channels > 1)
            raise FaultError(name, f"needs the shape ({', '.join(wanted)}), and gets {shape}")
        port.buffer.shape[: port.rank] = [min(size, _INT32_MAX) for size in dims]
        port.shape, self._measured = shape, False

    def bind_input(self, name: str, array: Array) -> bool:
        """Gives whether C reads the array itself, and so sees later changes, and not a copy."""
        port = self._inputs[name]
        if array.dtype != port.dtype and array.dtype.newbyteorder("=") != port.dtype:
            raise TypeError(f"{name}: needs {port.dtype}, and gets {array.dtype}")
        if array.shape != port.shape:
            self.set_shape(name, array.shape)
        stride = row_stride(array, port.rank)
        port.array = np.array(array, port.dtype, order="C") if stride is None else array
        port.buffer.data, port.buffer.stride = address(port.array), stride or 0
        return stride is not None

    def bind_output(self, name: str, array: Array | None) -> bool:
        """Have results written to an array that fits `result_form`, or with None to new ones.

        Gives whether the array is used. One that C can't write in place is not.
        """
        port = self._outputs[name]
        if array is None or (stride := row_stride(array, port.rank)) is None:
            port.array, port.buffer.stride = None, 0
        else:
            port.array, port.buffer.data, port.buffer.stride = array, address(array), stride
        return port.array is not None

    def unbind(self) -> None:
        """Let go of the caller's arrays."""
        for port in self._inputs.values():
            port.array = port.buffer.data = None
        for name in self._outputs:
            self.bind_output(name, None)

    def result_form(self, name: str) -> tuple[np.dtype[Any], tuple[int, ...]]:
        """The element type and the shape that an output will have."""
        if not self._measured:
            self._measure()
        recycler = self._outputs[name].recycler
        return recycler.dtype, recycler.shape

    def scratch_bytes(self, with_state: bool) -> int:
        """As a caller in C needs it who binds every output. It also has C find all sizes."""
        size: int = self._c.scratch_bytes(self._graph, self._run.workers, with_state)
        self._measured = False
        self._check(0 if size else -1)
        return size

    def allocate(self) -> None:
        """Check the shapes and the variables, and take the memory that the next run would."""
        self._measure()
        for port in self._outputs.values():
            port.recycler.take()

    def _measure(self) -> None:
        size = self.scratch_bytes(with_state=False)
        for port in self._outputs.values():
            shape = (*port.buffer.shape[: port.rank], *[port.channels] * (port.channels > 1))
            port.recycler = port.recycler.reshaped(shape)
        for state in self._states:
            shape = (state.struct.height, state.struct.width, state.channels)
            state.recycler = state.recycler.reshaped(shape)
        needed = size + sum(port.recycler.nbytes for port in self._outputs.values())
        needed += 2 * sum(state.recycler.nbytes for state in self._states)
        if needed > _MEMORY:  # the system may grant it, and then kill the process that uses it
            raise MemoryError(f"It takes {needed >> 20} MB, and the machine has {_MEMORY >> 20} MB")
        if not size <= len(self._scratch) <= 2 * size:
            self._scratch = np.empty(size, np.uint8)
            self._run.scratch, self._run.scratch_bytes = address(self._scratch), size
        self._operands = {}
        self._measured, self._run.stale, self._brief = True, True, False

    def run(
        self, state: Results, callbacks: Sequence[Callback], seconds: list[float] | None = None
    ) -> tuple[Results, Results]:
        """One frame. Gives the results by name, and the state for the next frame.

        A `state` is never changed. One that is empty, or doesn't fit, makes a first frame. Each
        phase's time is appended to `seconds`, if that is given.
        """
        if not self._measured:
            self._measure()
        results = {}
        for name, port in self._outputs.items():
            if (array := port.array) is None:
                array, port.buffer.data = port.recycler.take()
            results[name] = array
        last = state
        if self._states:
            last, state = self._bind_state(state)
        run = self._run
        run.interruptible = not self._brief and _on_main_thread()
        run.stepping = seconds is not None
        start = time.perf_counter()
        status = self._c.run(self._run_address)
        while status > 0:
            if status == CALLBACK:
                self._call_back(callbacks[run.callback], (results, last, state))
            elif status == INTERRUPTED:  # Python's handler runs now, and usually raises
                signal.raise_signal(signal.SIGINT)
            elif seconds is not None:
                seconds.append(time.perf_counter() - start)
                start = time.perf_counter()
            status = self._c.resume(self._run_address)
        if status:
            self._check(status)
        self._brief = (
            self._interface.steady and not seconds and time.perf_counter() - start < _BRIEF
        )
        return results, state

    def cancel(self) -> None:
        """Make the run in progress, if there is one, end soon with a FaultError."""
        self._c.cancel(self._graph)

    def _bind_state(self, given: Arrays) -> tuple[Results, Results]:
        """The arrays that this frame reads its state from, and those that it writes."""
        fresh = not all(state.fits(given.get(state.name)) for state in self._states)
        if fresh != self._run.fresh:
            self._run.fresh, self._run.stale = fresh, True
        last, following = {}, {}
        for state in self._states:
            name, made = state.name, state.recycler
            last[name] = np.zeros(made.shape, made.dtype) if fresh else given[name]
            state.struct.last = address(last[name])
            following[name], state.struct.next = made.take()
        return last, following

    def _call_back(self, callback: Callback, arrays: object) -> None:
        run = self._run
        _, takes, gives = self._interface.callbacks[run.callback]
        operands = []
        for position in range(takes + gives):
            if (operand := self._operands.get((run.callback, position))) is None:
                operand = self._operand(position, arrays)
            operands.append(operand)
        callback(dict(operands[:takes]), dict(operands[takes:]))

    def callback_rows(self) -> list[int]:
        """During a callback, the row of each node with `each` around it, the outermost first."""
        return [int(row) for row in self._c.fault(self._graph).contents.values[: self._run.depth]]

    def _operand(self, position: int, arrays: object) -> tuple[str, Any]:
        """A name, and a text or a view. A kernel may keep the view, which holds its memory."""
        run, scratch = self._run, self._scratch
        struct = run.operands[position]
        name, dtype, buffer = struct.name.decode(), DTYPES[struct.dtype], struct.buffer
        if dtype is None:
            text = ctypes.c_char_p.from_address(buffer.data).value or b""
            return name, text.replace(_NUL, b"\0").decode(errors="surrogatepass")
        form = (buffer.data, buffer.stride, buffer.shape[: struct.rank], struct.channels, dtype)
        is_copy = buffer.data == ctypes.addressof(run.parameters.contents) + 8 * position
        if not run.depth and (is_copy or 0 <= buffer.data - run.scratch < len(scratch)):
            operand = self._operands[run.callback, position] = name, view(*form, (run, scratch))
            return operand
        inputs = [port.array for port in self._inputs.values()]
        return name, view(*form, (arrays, inputs, self._constants, run, scratch))

    def _check(self, status: int) -> None:
        if status >= 0:
            return
        fault = self._c.fault(self._graph).contents
        message = fault.message.decode()
        for value in fault.values[: fault.value_count]:
            whole = value.is_integer() and abs(value) < 1e15
            message = message.replace("{}", f"{value:.0f}" if whole else f"{value:.7g}", 1)
        node, port = fault.node.decode(), fault.port.decode()
        raise FaultError(fault.where.decode(), message, node, port, fault.full)


def _on_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident
