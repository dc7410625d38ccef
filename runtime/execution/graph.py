"""`px.load`: a saved graph or program, ready to run on NumPy arrays."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError, PortError, RunError, unknown
from pixloom.runtime.execution.pool import MOST_THREADS, available_cores
from pixloom.runtime.execution.runner import Backend, Runner
from pixloom.runtime.ir.tensors import NDArray, TensorType, type_of
from pixloom.runtime.language.parameters import leaves
from pixloom.runtime.media import inlets
from pixloom.runtime.model import values
from pixloom.runtime.model.settings import flatten_with, full_path
from pixloom.runtime.model.trace import check_input, declared_type, trace
from pixloom.runtime.model.typed import Model


class Graph:
    """Compiles when it first meets a set of input types. Any thread may call it."""

    def __init__(
        self,
        document: Document,
        workspace: Workspace | None = None,
        *,
        backend: Backend = "native",
        threads: int | None = None,
        settings: Mapping[str, Any] | None = None,
        taps: Sequence[str] = (),
    ) -> None:
        if backend not in ("native", "reference"):
            raise RunError(unknown("back end", backend, ("native", "reference")))
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise RunError(f"threads must be from 1 to {MOST_THREADS}")
        if document.kind == "app":
            raise RunError(f"{document.path.name} is an application; load one of its programs")
        self.document, self.workspace = document, workspace or Workspace(document.path.parent)
        self.backend, self.threads, self.taps = backend, threads or available_cores(), tuple(taps)
        self._lock = threading.RLock()
        self._build(dict(settings or {}))

    def _build(self, settings: dict[str, Any]) -> None:
        flat = flatten_with(self.document, self.workspace, settings)
        stated = {name: self._stated_type(name) for name in self.document.sources}
        model = trace(flat, {name: kind for name, kind in stated.items() if kind})
        if model.faults:
            raise DocumentError(model.faults)
        self.flat, self.model, self._settings = flat, model, settings
        self._symbols, self._arrays = model.symbols, model.arrays
        self._runners: dict[Any, tuple[Model, Runner]] = {}
        self._last: tuple[Mapping[str, NDArray], Mapping[str, Any], dict[str, NDArray]] | None = (
            None
        )

    def _stated_type(self, name: str) -> TensorType | None:
        entry = self.document.sources[name]
        return (
            declared_type(entry) if isinstance(entry, schema.Input) else inlets.stated_type(entry)
        )

    @property
    def variables(self) -> MutableMapping[str, Any]:
        """The variables by name. Assigning also takes the path of any parameter."""
        return _Variables(self)

    def run(
        self, inputs: Mapping[str, Any] | None = None, out: Mapping[str, NDArray] | None = None
    ) -> dict[str, NDArray]:
        """Run one frame. A program reads the files of the inlets that it isn't given."""
        with self._lock:
            arrays = self._inputs(inputs or {})
            key = tuple([(array.dtype, array.ndim, array.shape[2:]) for array in arrays.values()])
            if key not in self._runners:
                self._runners[key] = self._prepare(arrays)
            self.model, runner = self._runners[key]
            if out and (strays := out.keys() - runner.job.outputs.keys()):
                raise RunError(unknown("output", min(strays), runner.job.outputs))
            if len(self._symbols) < len(self.model.symbols):
                self._symbols = self.model.symbols | self._symbols
            arrays |= self._arrays
            self._last = (arrays, self._symbols, runner.state)
            return runner.run(arrays, self._symbols, out)

    def tensor(self, name: str) -> NDArray:
        """Any tensor of the last run. One that was fused away is computed again."""
        with self._lock:
            if self._last is None:
                raise RunError("a tensor has no value before the first run")
            arrays, symbols, state = self._last
            runner = self._runner(self.model, {name: self.model.resolve(name)})
            runner.state = state
            return runner.run(arrays, symbols)[name]

    def reset(self) -> None:
        """Forget what `delay` and other kernels kept, so that the next frame is a first one."""
        with self._lock:
            for _, runner in self._runners.values():
                runner.state = {}

    def set(self, name: str, value: Any) -> None:
        """Change a variable or a parameter. Only a structural one, or a list's length, compiles."""
        with self._lock:
            path = full_path(self.flat, name)
            settings = self._settings | {path: value}
            if not self._retune(path, value):
                self._build(settings)
            self._settings = settings

    def get(self, name: str) -> Any:
        path = full_path(self.flat, name)
        node, _, key = path.rpartition(".")
        if path in self._arrays:
            return self._arrays[path].copy()
        if path in self._settings:
            return self.flat.settable[path].parse(self._settings[path])
        return (
            self.flat.values[path].value
            if path in self.flat.values
            else self.flat.nodes[node].params.get(key)
        )

    def close(self) -> None:
        """Release the buffers. A later run prepares them again."""
        with self._lock:
            self._runners, self._last = {}, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _retune(self, path: str, value: Any) -> bool:
        """Change a value in place, if the compiled code can take it."""
        if (parameter := self.model.tunables.get(path)) is None:
            return False
        try:
            parsed = (
                values.parse(parameter, value)
                if path in self.flat.values
                else parameter.parse(value)
            )
        except ValueError as error:
            raise RunError(f"{path} {error}") from None
        if isinstance(parsed, np.ndarray):
            if parsed.shape != self._arrays[path].shape:
                return False
            self._arrays = self._arrays | {path: parsed}
            return True
        changed = dict(leaves(path, parsed))
        if changed.keys() != {
            s for s in self.model.symbols if s == path or s.startswith(path + "/")
        }:
            return False
        self._symbols = self._symbols | changed
        return True

    def _inputs(self, given: Mapping[str, Any]) -> dict[str, NDArray]:
        sources, arrays = self.document.sources, {}
        for name in given:
            if name not in sources:
                raise RunError(unknown("input", name, sources))
        for name, entry in sources.items():
            if name in given:
                array = np.asarray(given[name])
            elif isinstance(entry, schema.Inlet) and entry.path:
                array = inlets.read(self.document.locate(entry.path), entry)
            else:
                raise RunError(f"the input {name!r} is missing")
            arrays[name] = (
                array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
            )
        return arrays

    def _prepare(self, arrays: Mapping[str, NDArray]) -> tuple[Model, Runner]:
        types = {}
        for name, array in arrays.items():
            entry, stated = self.document.sources[name], self._stated_type(name)
            if not isinstance(entry, schema.Input):
                dtype: Any = stated and stated.dtype.name
                entry = schema.Input(dtype=dtype, channels=stated.channels if stated else None)
            kind = type_of(
                array, stated.rank if stated else len(entry.shape) if entry.shape else None
            )
            try:
                check_input(name, entry, kind)
            except PortError as error:
                raise RunError(f"the input {name!r} {error.message.partition(';')[0]}") from None
            types[name] = declared_type(entry, kind) or kind
        model = self.model
        if self._settings or any(
            n not in model.tensors or model.tensors[n].type != k for n, k in types.items()
        ):
            model = trace(flatten_with(self.document, self.workspace, self._settings), types)
        if model.faults:
            raise DocumentError(model.faults)
        wanted = model.flat.outputs | {name: model.resolve(name) for name in self.taps}
        return model, self._runner(model, wanted)

    def _runner(self, model: Model, wanted: Mapping[str, str]) -> Runner:
        inputs = {name: model.tensors[name] for name in (*self.document.sources, *model.arrays)}
        return Runner(model.job(wanted), inputs, self.backend, self.threads)


class _Variables(MutableMapping[str, Any]):
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __getitem__(self, name: str) -> Any:
        try:
            return self._graph.get(name)
        except RunError as error:
            raise KeyError(str(error)) from None

    def __setitem__(self, name: str, value: Any) -> None:
        self._graph.set(name, value)

    def __delitem__(self, name: str) -> None:
        raise TypeError("a variable can't be removed from a loaded graph")

    def __iter__(self) -> Iterator[str]:
        return (name for name, value in self._graph.flat.values.items() if not value.constant)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def load(
    path: str | os.PathLike[str],
    *,
    backend: Backend = "native",
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    taps: Sequence[str] = (),
) -> Graph:
    """Open a graph or a program. Raises DocumentError with every fault that it has.

    `settings` override values as `--set` does. `taps` are tensors that each run also returns.
    """
    file = Path(path).absolute()
    workspace = Workspace(file.parent)
    return Graph(
        workspace.open(file),
        workspace,
        backend=backend,
        threads=threads,
        settings=settings,
        taps=taps,
    )
