"""The default back end: a job's C library, compiled, loaded and run on the caller's arrays."""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.tensors import CapacityError, NDArray
from pixloom.runtime.library.binding import FaultError
from pixloom.runtime.library.buffers import check_out
from pixloom.runtime.library.hosts import call_host
from pixloom.runtime.library.library import HostCall
from pixloom.runtime.library.loader import Loaded, load

Arrays = Mapping[str, NDArray]
Results = dict[str, NDArray]
Symbols = Mapping[str, Any]

_NONE: Results = {}
_KEPT_LIBRARIES = 8


class LoadedLibraries:
    """The libraries of the last few jobs, for the runners of any thread to share.

    Planning and printing a large job takes seconds, even when its code is in the cache.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: list[tuple[Job, Mapping[str, Tensor], Loaded]] = []

    def of(self, job: Job, inputs: Mapping[str, Tensor]) -> Loaded:
        """While one thread loads a library, the others wait for it."""
        with self._lock:
            entry = next((each for each in self._loaded if each[:2] == (job, inputs)), None)
            entry = entry or (job, inputs, load(job, inputs))
            others = [each for each in self._loaded if each is not entry]
            self._loaded = [*others, entry][-_KEPT_LIBRARIES:]
            return entry[2]


class Native:
    """Runs a job that gives no text. A table comes as it is stored."""

    def __init__(
        self,
        job: Job,
        inputs: Mapping[str, Tensor],
        threads: int = 1,
        libraries: LoadedLibraries | None = None,
    ) -> None:
        self._library, self.code, new_context = (libraries or LoadedLibraries()).of(job, inputs)
        self._context = new_context(threads)
        self.plan = self._library.plan
        self.announce: Callable[[str], object] = lambda _: None
        """Told the name of each host node as it starts, and an empty one once it has returned."""
        # A bound method would make a cycle, and so keep the memory until the next collection.
        self._callbacks = [
            functools.partial(Native._call, weakref.proxy(self), phase.name, host)
            for phase, host in self._library.callbacks.items()
        ]
        self.has_callbacks = bool(self._callbacks)
        self._inputs = list(inputs)
        self._symbols: Symbols | None = None
        self._layouts: list[Any] | None = None
        """Of the arrays that C has in place. The context keeps those alive, so an equal `id` means
        the same array at the same address."""

    def prepare(self, shapes: Mapping[str, tuple[int, ...]], symbols: Symbols) -> None:
        """Check the sizes of a run that is to come, and allocate for it."""
        try:
            self._retune(symbols)
            for name in self._inputs:
                self._context.set_shape(name, shapes[name])
            self._context.allocate()
        except FaultError as fault:
            raise run_error(fault) from None

    def run(
        self, inputs: Arrays, symbols: Symbols, out: Arrays = _NONE, state: Results = _NONE,
        seconds: list[float] | None = None,
    ) -> tuple[Results, Results]:  # fmt: skip
        """One frame's results and the next frame's state, as `Runner.run` describes them.

        A result that C couldn't write straight to its array in `out` is a new array.
        """
        layouts = _layouts_of(inputs, out)
        try:
            if symbols is not self._symbols:
                self._retune(symbols)
            if layouts != self._layouts:
                self._layouts = None
                if self._bind(inputs, out):
                    self._layouts = layouts
            return self._context.run(state, self._callbacks, seconds)
        except FaultError as fault:
            raise run_error(fault) from None

    def holds(self, inputs: Mapping[str, Any], symbols: Symbols, out: Mapping[str, Any]) -> bool:
        """Whether C has these very arrays and symbols in place already."""
        return symbols is self._symbols and _layouts_of(inputs, out) == self._layouts

    def run_again(self, state: Results) -> tuple[Results, Results] | None:
        """As `run`, on what it `holds`. None if memory is short."""
        try:
            return self._context.run(state, self._callbacks)
        except MemoryError:  # the usual way reports it
            return None
        except FaultError as fault:
            raise run_error(fault) from None

    def cancel(self) -> None:
        self._context.cancel()

    def _retune(self, symbols: Symbols) -> None:
        """Set the variables that have changed. That may change the shapes of the results."""
        old, self._symbols, self._layouts = self._symbols, None, None
        for variable in self._library.variables:
            # By identity, since 0.0 equals -0.0.
            if old is None or any(symbols[name] is not old[name] for name in variable.symbols):
                values = [symbols[name] for name in variable.symbols]
                self._context.set_variable(variable.path, values)
        self._symbols = symbols

    def _bind(self, inputs: Arrays, out: Arrays) -> bool:
        """Gives whether the binding holds for a later run on the same arrays."""
        context, lasting = self._context, len(inputs) == len(self._inputs)
        for name in self._inputs:
            lasting &= context.bind_input(name, inputs[name])
        for name in self._library.job.outputs:
            if name in out:
                check_out(name, *context.result_form(name), out, inputs)
                lasting &= context.bind_output(name, out[name])
            else:
                context.bind_output(name, None)
        return lasting

    def _call(self, node: str, host: HostCall, inputs: Mapping[str, Any], outputs: Arrays) -> None:
        self.announce(node)
        try:
            call_host(host.routine, node, inputs, outputs)
        except RunError as error:
            if rows := "".join(f"row {row}: " for row in self._context.callback_rows()):
                raise type(error)(rows + error.message, error.node) from error.__cause__
            raise
        self.announce("")


def _layouts_of(inputs: Mapping[str, Any], out: Mapping[str, Any]) -> list[Any]:
    layouts: list[Any] = []
    for arrays in (inputs, out):
        for name, a in arrays.items():
            if isinstance(a, np.ndarray):
                layouts += name, id(a), a.strides, a.shape, a.dtype, a.flags.writeable
            layouts.append(arrays is out)
    return layouts


def run_error(fault: FaultError) -> RunError:
    if not fault.node:
        return RunError(str(fault))
    kind = CapacityError if fault.full else RunError
    return kind(fault.message, fault.node, fault.port or None)
