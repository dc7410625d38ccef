"""A network's file by itself, behind the calls of a graph."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.errors import MediaError, RunError, unknown
from pixloom.runtime.execution.runnable import Arrays, Results, Runnable, Shape
from pixloom.runtime.execution.runner import Backend, Runner, input_sizes
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.value import lift
from pixloom.runtime.library.buffers import check_out
from pixloom.runtime.library.native import Native
from pixloom.runtime.media.networks import NetworkFile, NetworkSession, open_network
from pixloom.runtime.model.listing import ModelListing
from pixloom.runtime.model.network_listing import list_network
from pixloom.runtime.networks.importing import PORT_RANK, Imported, import_alone

_NO_SYMBOLS: dict[str, Any] = {}


class Network(Runnable):
    """An ONNX or a TFLite file. It is compiled as an `infer` node is, and gives the same bits."""

    def __init__(
        self,
        path: Path,
        threads: int | None = None,
        taps: Sequence[str] = (),
        backend: Backend = "native",
    ) -> None:
        self._file, self.backend = open_network(path), backend
        self._ports = {port.name: port for port in self._file.inputs}
        super().__init__(list(self._ports), threads, taps)
        self._engines: dict[object, _Compiled | NetworkSession | None] = {}
        """By the sizes that each is compiled for, if it can be. The runtime's is under None."""
        self._last: _Compiled | NetworkSession | None = None
        for name in self.taps:
            self.tensor(name)

    def _engine(self, wanted: Sequence[str], kept: dict[object, Any]) -> _Compiled | NetworkSession:
        """Open sizes stay open, so a new size needs no compile, unless a layer can't do that."""
        for shapes in (dict(map(self._open_shape, self._ports)), self._shapes):
            if (key := tuple(shapes[name] for name in self._ports)) not in kept:
                kept[key] = self._compiled(shapes, wanted)
            if isinstance(engine := kept[key], _Compiled):
                return engine
        if None not in kept:
            outputs = [port.name for port in self._file.outputs]
            kept[None] = self._file.session(
                self.threads, tuple(n for n in wanted if n not in outputs)
            )
        session: NetworkSession = kept[None]
        return session

    def _open_shape(self, name: str) -> tuple[str, tuple[int | None, ...]]:
        """A size of 1, as of most batches, is worth a compile of its own."""
        shape, dims = self._shapes[name], self._ports[name].dims
        if dims is None or len(shape) > PORT_RANK:
            return name, shape
        pairs = zip(shape, dims, strict=True)
        return name, tuple(n if n <= 1 or isinstance(dim, int) else None for n, dim in pairs)

    def _compiled(
        self, shapes: Mapping[str, tuple[int | None, ...]], wanted: Sequence[str]
    ) -> _Compiled | None:
        if any(0 in shape for shape in shapes.values()):
            return None
        arrays, imported = import_alone(self._file, shapes)
        if imported.obstacle:
            return None
        return _Compiled(self._file, arrays, imported, wanted, self.backend, self.threads)

    def _current(self) -> _Compiled | NetworkSession:
        wanted = dict.fromkeys((*(port.name for port in self._file.outputs), *self.taps))
        self._last = self._engine(list(wanted), self._engines)
        if isinstance(self._last, _Compiled):
            self._queue.cancel_running = self._last.runner.cancel
        return self._last

    def _prepare(self) -> None:
        for name, port in self._ports.items():
            if name in self._bound_in:
                self._expect(name, self._bound_in[name].dtype, self._bound_in[name].shape)
            elif name not in self._shapes and port.is_fixed:
                self._shapes[name] = port.dims  # type: ignore[assignment]
        if self._shapes.keys() < self._ports.keys():
            return  # what is compiled depends on the sizes, so the first run does it
        if isinstance(engine := self._current(), _Compiled):
            engine.prepare(self._shapes)
        else:
            engine.prepare()

    def _run_again(self, inputs: Mapping[str, Any], out: Arrays) -> Results | None:
        return self._last.run_again(inputs, out) if isinstance(self._last, _Compiled) else None

    def _run(self, inputs: Results, out: Arrays) -> Results:
        for name, array in inputs.items():
            self._expect(name, array.dtype, array.shape)
        engine = self._current()
        if isinstance(engine, _Compiled) and engine.is_direct:
            return engine.runner.run(inputs, _NO_SYMBOLS, out)
        results = _results(engine, inputs)
        for name in out:
            if name not in results:
                raise RunError(unknown("output", name, results))
            check_out(name, results[name].dtype, results[name].shape, out, inputs)
        for name, array in out.items():
            array[...] = results[name]
        return results | dict(out)

    def _recompute(self, name: str) -> NDArray:
        inputs = self._snapshot.inputs(name)
        if name in inputs:
            return inputs[name]
        shapes, self._shapes = self._shapes, {n: array.shape for n, array in inputs.items()}
        try:
            return _results(self._engine([name], {}), inputs)[name]
        finally:
            self._shapes = shapes

    def _expect(self, name: str, dtype: np.dtype[Any] | None, shape: Shape) -> None:
        port = self._ports[name]
        if dtype is not None and dtype != port.dtype:
            raise RunError(f"the input {name!r} needs {port.dtype}, and gets {dtype}")
        if not port.takes(shape) or min(shape, default=0) < 0:
            raise RunError(f"{name!r} needs the shape {port.shape_text}, and gets {shape}")
        if self._shapes.get(name) != shape:
            self._shapes[name], self._last = shape, None

    def _list(self) -> ModelListing:
        return list_network(self._file, self._shapes)

    def _unload(self) -> None:
        self._engines, self._last, self._queue.cancel_running = {}, None, None

    def _release(self) -> None:
        self._listed = None
        self._unload()


class _Compiled:
    """Runs the imported layers on arrays of the file's own types and shapes."""

    def __init__(
        self,
        file: NetworkFile,
        arrays: Mapping[str, Tensor],
        imported: Imported,
        wanted: Sequence[str],
        backend: Backend,
        threads: int,
    ) -> None:
        self._arrays, self._shapes, self._wanted = arrays, imported.shapes, wanted
        self._constants = imported.constants
        self._dtypes = {port.name: port.dtype for port in file.outputs}
        outputs = {n: imported.values[n].tensor for n in wanted if n in imported.values}
        origins = dict.fromkeys(walk(tensor.expr for tensor in outputs.values()), file.path.stem)
        job = Job(outputs, imported.checks, (), {}, origins, frozenset())
        self.runner = Runner(job, arrays, backend, threads)
        ends = [(port, arrays[port.name]) for port in file.inputs]
        ends += [(port, outputs[port.name]) for port in file.outputs if port.name in outputs]
        self.is_direct = (
            len(outputs) == len(wanted)
            and all(port.dtype == tensor.type.dtype.numpy for port, tensor in ends)
            and all(len(self._shapes[name]) <= PORT_RANK for name in (*arrays, *outputs))
        )
        """Whether the runner takes and gives every array as it is."""

    def prepare(self, shapes: Mapping[str, Shape]) -> None:
        self.runner.prepare({n: _stored_shape(shapes[n]) for n in self._arrays}, _NO_SYMBOLS)

    def run_again(self, inputs: Mapping[str, Any], out: Arrays) -> Results | None:
        if not self.is_direct or not isinstance(native := self.runner.backend, Native):
            return None
        frame = native.run_again({}) if native.holds(inputs, _NO_SYMBOLS, out) else None
        return None if frame is None else frame[0]

    def run(self, inputs: Arrays) -> Results:
        given, symbols = {}, dict[str, int]()
        for name, tensor in self._arrays.items():
            array = np.asarray(inputs[name], tensor.type.dtype.numpy)
            given[name] = array.reshape(_stored_shape(array.shape))
            symbols |= input_sizes(name, tensor, given[name].shape)
        stored = {**self._constants, **inputs, **self.runner.run(given, _NO_SYMBOLS)}
        scalars = Scalars(symbols)
        return {
            name: np.array(stored[name], self._dtypes.get(name)).reshape(
                scalars.all(lift(size).expr for size in self._shapes[name])
            )
            for name in self._wanted
        }


def _stored_shape(shape: Shape) -> Shape:
    return shape if len(shape) <= PORT_RANK else (math.prod(shape),)


def _results(engine: _Compiled | NetworkSession, inputs: Arrays) -> Results:
    try:
        return engine.run({name: np.asarray(array, order="C") for name, array in inputs.items()})
    except MediaError as error:
        raise RunError(str(error)) from None
