"""Finds an emitted Python package's build, and calls its libraries as functions.

Emitted Python packages carry a copy of this file, so it imports only what they carry too.
"""

from __future__ import annotations

import ctypes
import functools
import os
import platform
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.cores import available_cores
from pixloom.runtime.ir.sequences import PlainItem, read_sequence
from pixloom.runtime.ir.tables import PlainColumn, TableReader
from pixloom.runtime.library.arrays import Array
from pixloom.runtime.library.binding import Callback, Context, Interface, Results
from pixloom.runtime.library.exports import Runtime, model_in

PLATFORM = f"{sys.platform}-{platform.machine().lower()}"


@functools.cache
def _build(checksum: str) -> tuple[ctypes.CDLL, Runtime]:
    """What `make` built here from these sources, or else the best of the package's builds."""
    folder = Path(__file__).parent
    path = folder / f"native-{checksum}.so"
    if not path.exists():
        if not (plainest := folder / f"native-{PLATFORM}-0.so").exists():
            raise ImportError(f"there is no build for {PLATFORM}; run make in {folder}")
        most = {"x86-64-v2": 0, "x86-64-v3": 1}.get(os.environ.get("PIXLOOM_CPU", ""), 2)
        level = min(ctypes.CDLL(str(plainest)).pxl_cpu_level(), most)
        path = folder / f"native-{PLATFORM}-{level}.so"
    shared = ctypes.CDLL(str(path))
    return shared, Runtime(shared)


class State:
    """What a graph keeps from frame to frame. Pass one object with each frame of a sequence."""

    def __init__(self) -> None:
        self.owner: Function | None = None
        self.arrays: Results = {}


class Function:
    """One of the package's libraries, by its position among them."""

    def __init__(
        self, checksum: str, position: int, interface: Interface,
        tables: Mapping[str, Sequence[PlainColumn]], sequences: Mapping[str, PlainItem],
    ) -> None:  # fmt: skip
        self._checksum, self._position = checksum, position
        self._interface, self._sequences = interface, sequences
        self._tables = {name: TableReader(columns) for name, columns in tables.items()}
        self._idle: list[Context] = []
        """Each call takes a context for itself, and leaves it here with its memory for the next."""

    def __call__(
        self,
        arrays: Sequence[Any],
        variables: Mapping[str, Any],
        callbacks: Sequence[Callback],
        threads: int | None,
        state: State | None = None,
    ) -> list[Any]:
        try:
            context = self._idle.pop()
        except IndexError:
            shared, runtime = _build(self._checksum)
            context = Context(runtime, model_in(shared, self._position), self._interface, 1)
        try:
            context.set_threads(available_cores() if threads is None else threads)
            for tensor, array in zip(self._interface.takes, arrays, strict=True):
                context.bind_input(tensor.name, np.asarray(array))
            for name, value in variables.items():
                is_single = type(value) in (int, float, bool, str)
                context.set_variable(name, [value] if is_single else np.ravel(value).tolist())
            last = state.arrays if state and state.owner is self else {}
            results, following = context.run(last, callbacks)
        finally:
            context.unbind()
            self._idle.append(context)
        if state:
            state.owner, state.arrays = self, following
        return [self._decoded(name, array) for name, array in results.items()]

    def _decoded(self, name: str, array: Array) -> Array | list[Array]:
        if name in self._sequences:
            return read_sequence(array, self._sequences[name])
        return self._tables[name](array) if name in self._tables else array
