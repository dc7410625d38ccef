"""A graph or a program, ready to run on NumPy arrays."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime import arguments
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, PortError, RunError, unknown
from pixloom.runtime.execution.runnable import Arrays, Results, Runnable, Shape
from pixloom.runtime.execution.runner import Backend, Runner, input_sizes
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.tensors import NDArray, TensorType, type_of
from pixloom.runtime.language.inputs import input_tensor
from pixloom.runtime.library.native import LoadedLibraries, Native
from pixloom.runtime.media import inlets
from pixloom.runtime.media.geometry import Geometry
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.inputs import example_type, probe_source, source_type, stated_type
from pixloom.runtime.model.listing import ModelListing, list_model
from pixloom.runtime.model.pixel_sizes import with_pixel_sizes
from pixloom.runtime.model.settings import flatten_with, full_path, present_value, retune
from pixloom.runtime.model.trace import trace
from pixloom.runtime.model.typed import Model

_Types = dict[str, TensorType]


class _Compiled(NamedTuple):
    runner: Runner
    recorded: dict[str, str]
    """The results of users' host kernels, each with its name among the runner's outputs."""
    private: tuple[str, ...]
    """Those of these names that the caller didn't ask for."""
    direct: Native | None
    """The runner's back end, if the runner has nothing to add to what that does."""


_LastRun = tuple[Model, Arrays, Mapping[str, Any], Results, Results]
"""The model, its array variables, its symbols, the state before the run, and the results of
users' host kernels, which a second call may not repeat. A named tuple would slow each run."""


def check_backend(backend: object) -> None:
    if (name := arguments.text("backend", backend)) not in ("native", "reference"):
        raise RunError(unknown("back end", name, ("native", "reference")))


class Graph(Runnable):
    """Compiles when it first meets a set of input types.

    `file_types` are as for `set_file_types`, and save a look at those inputs' files.
    """

    def __init__(
        self,
        document: Document,
        workspace: Workspace | None = None,
        *,
        backend: Backend = "native",
        threads: int | None = None,
        settings: Mapping[str, Any] | None = None,
        taps: Sequence[str] = (),
        file_types: Mapping[str, TensorType | None] | None = None,
    ) -> None:
        check_backend(backend)
        if not isinstance(document, Document):
            wanted = "a Builder's `document` (px.load opens a file)"
            raise arguments.wrong("the document", wanted, document)
        if not isinstance(workspace, Workspace | None):
            raise arguments.wrong("the workspace", "a Workspace or None", workspace)
        if document.kind == "app":
            raise RunError(f"{document.path.name} is an application; load one of its programs")
        super().__init__(list(document.sources), threads, taps)
        self.document, self.workspace = document, workspace or Workspace(document.path.parent)
        self.backend = backend
        self.libraries: LoadedLibraries | None = None
        """Graphs that are given the same ones plan an equal job only once."""
        self._state: Results = {}
        self._last: _LastRun | None = None
        self._traced: dict[Any, Model] = {}
        self._compiled: dict[Any, _Compiled] = {}
        """By the inputs' types, as `_traced` is."""
        self._current: tuple[list[Any], _Compiled] | None = None
        """The element types and shapes of the last run's inputs, and what ran them."""
        self._file_types: dict[str, TensorType | None] = {}
        self._geometries: Mapping[str, Geometry] = {}
        self._read_geometries: dict[str, Geometry] = {}
        """Of the files that this run has read itself."""
        self._calibrated: tuple[object, Mapping[str, Any]] = (None, {})
        """The last run's symbols with its files' pixel sizes, after what they depend on."""
        self.set_file_types(arguments.by_name("file_types", file_types))
        self._types = {name: kind for name in self._sources if (kind := self._initial_type(name))}
        self._build({k: _copied(k, v) for k, v in arguments.by_name("settings", settings).items()})
        for name in self.taps:
            self.tensor(name)

    @property
    def flat(self) -> FlatModel:
        return self.model.flat

    def reset(self) -> None:
        with self._queue.lock():
            self._state = {}

    def set(self, name: str, value: Any) -> None:
        """Change a variable or a parameter. Only a structural one, or a list's length, compiles."""
        with self._queue.lock():
            path = full_path(self.flat, arguments.text("a variable's name", name))
            if not retune(self.model, path, value):
                self._build(self._settings | {path: _copied(path, value)})
                return
            self._settings[path], self._listed = present_value(self.flat, path), None
            # The other types' models have the old value, and the new one may not fit them.
            self._traced = {k: e for k, e in self._traced.items() if e is self.model}
            self._compiled = {k: e for k, e in self._compiled.items() if k in self._traced}

    def get(self, name: str) -> Any:
        with self._queue.lock():
            path = full_path(self.flat, arguments.text("a variable's name", name))
            return copy.copy(present_value(self.flat, path))

    def set_file_types(self, types: Mapping[str, TensorType | None]) -> None:
        """Give the types of the files that the next inputs come from, which say what they hold."""
        with self._queue.lock():
            for name, kind in arguments.by_name("the types", types).items():
                if not isinstance(kind, TensorType | None):
                    raise arguments.wrong(f"the type of {name!r}", "a TensorType", kind)
                if name not in self._file_types or kind != self._file_types[name]:
                    self._file_types[name], self._current = kind, None

    def set_geometries(self, geometries: Mapping[str, Geometry]) -> None:
        """Give the pixel sizes of the files that the next inputs come from, for `to_units`."""
        with self._queue.lock():
            given = arguments.by_name("the geometries", geometries)
            for name, geometry in given.items():
                if not isinstance(geometry, Geometry):
                    raise arguments.wrong(f"the geometry of {name!r}", "a px.Geometry", geometry)
                if (size := geometry.pixel_size) is not None and not _is_pixel_size(size):
                    wanted = "a width and a height in metres, above 0"
                    raise arguments.wrong(f"the pixel size of {name!r}", wanted, size)
                if name not in self.document.sources:
                    raise RunError(unknown("input", name, self.document.sources))
            self._geometries = {name: each for name, each in given.items() if each.is_calibrated}

    def _symbols_for_files(self) -> Mapping[str, Any]:
        geometries, self._read_geometries = {**self._geometries, **self._read_geometries}, {}
        key = (self.model, self.model.symbols, geometries, self._shapes)
        if key != self._calibrated[0]:
            self._calibrated = key, with_pixel_sizes(self.model, geometries, self._shapes)
        return self._calibrated[1]

    def _variable_names(self) -> list[str]:
        return [name for name, value in self.flat.values.items() if not value.constant]

    def _build(self, settings: dict[str, Any]) -> None:
        """Take new settings, or raise and stay as it was."""
        flat = flatten_with(self.document, self.workspace, settings)
        self.model = _without_faults(trace(flat, self._types))
        self._settings = {full_path(flat, name): value for name, value in settings.items()}
        self._traced = {frozenset(self._types.items()): self.model}
        self._listed = None
        self._unload()

    def _unload(self) -> None:
        self._compiled, self._current = {}, None
        self._queue.cancel_running = None

    def _retype(self, types: _Types) -> None:
        if (key := frozenset(types.items())) not in self._traced:
            self._traced[key] = _without_faults(trace(self.flat, types))
        if self._traced[key] is not self.model:
            self.model, self._types = self._traced[key], types
            self._listed = self._current = None

    def _compile(self) -> _Compiled:
        if (key := frozenset(self._types.items())) not in self._compiled:
            model, outputs = self.model, self.flat.outputs
            wanted = outputs | {n: model.resolve(n) for n in self.taps if n not in outputs}
            names = {tensor: name for name, tensor in wanted.items()}
            recorded = {t: names.get(t, t) for t in _host_results(model, wanted.values())}
            private = {tensor: tensor for tensor in recorded if tensor not in names}
            runner = self._new_runner(model, wanted | private)
            self._compiled[key] = _Compiled(runner, recorded, tuple(private), _direct(runner))
        return self._compiled[key]

    def _new_runner(self, model: Model, wanted: Mapping[str, str]) -> Runner:
        inputs = {name: model.tensors[name] for name in (*self._sources, *model.arrays)}
        return Runner(model.job(wanted), inputs, self.backend, self.threads, self.libraries)

    def _run_again(self, inputs: Mapping[str, Any], out: Arrays) -> Results | None:
        model, state = self.model, self._state
        if self._current is None or self._geometries or (native := self._current[1].direct) is None:
            return None
        if not native.holds(inputs, model.symbols, out):
            return None
        self._last = None  # the next state can then take the memory of the one before this
        if (frame := native.run_again(state)) is None:
            return None
        self._last = model, model.arrays, model.symbols, state, {}
        results, self._state = frame
        return results

    def _run(self, inputs: Results, out: Arrays) -> Results:
        layouts = [(array.dtype, array.shape) for array in inputs.values()]
        if self._current is None or layouts != self._current[0]:
            self._retype(
                {name: self._checked(name, a.dtype, a.shape) for name, a in inputs.items()}
            )
            self._shapes = {name: array.shape for name, array in inputs.items()}
            self._current = (layouts, self._compile())
            self._queue.cancel_running = self._current[1].runner.cancel
        model, (runner, recorded, private, _), self._last = self.model, self._current[1], None
        if model.arrays:
            inputs = inputs | model.arrays
        runner.state = self._state
        has_files = self._geometries or self._read_geometries
        symbols = self._symbols_for_files() if has_files else model.symbols
        results = runner.run(inputs, symbols, out)
        host_results = {t: results[name] for t, name in recorded.items()} if recorded else {}
        for name in private:
            del results[name]
        self._last = model, model.arrays, symbols, self._state, host_results
        self._state = runner.state
        return results

    def _recompute(self, name: str) -> NDArray:
        assert self._last is not None
        model, arrays, symbols, state, host_results = self._last
        if (tensor := model.resolve(name)) in host_results:
            return host_results[tensor].copy()
        if name in (inputs := self._snapshot.inputs(name)):
            return inputs[name]
        repeated = [t for t in _host_results(model, [tensor]) if t in host_results]
        runner = self._new_runner(model, {t: t for t in (tensor, *repeated)})
        runner.state = state
        results = runner.run({**inputs, **arrays}, symbols)
        for each in repeated:
            if _content(results[each]) != _content(host_results[each]):
                node, _, port = each.rpartition(".")
                message = (
                    f"a second call gives another result, so {name!r} of the last run can't be "
                    "computed again; name it in `taps`"
                )
                raise RunError(message, node, port)
        return results[tensor]

    def _expect(self, name: str, dtype: np.dtype[Any] | None, shape: Shape) -> None:
        if dtype is None and name not in self._types:
            raise RunError(f"the input {name!r} states no dtype; give it one, or bind a buffer")
        dtype = self._types[name].dtype.numpy if dtype is None else dtype
        self._retype(self._types | {name: self._checked(name, dtype, shape)})
        self._shapes, self._current = self._shapes | {name: shape}, None

    def _prepare(self) -> None:
        for name in self._sources:
            if name in self._bound_in:
                self._expect(name, self._bound_in[name].dtype, self._bound_in[name].shape)
            elif name not in self._shapes:
                kind, shape, _ = probe_source(self.document, name)
                if kind and shape is not None:
                    self._expect(name, kind.dtype.numpy, shape)
            if name not in self._types:
                raise RunError(f"the type of {name!r} isn't known; bind a buffer to it first")
        runner, listing = self._compile().runner, self.listing
        runner.prepare_hosts()
        shapes = {t.name: tuple(t.dims or ()) for t in listing.all_tensors}
        if all(min(shapes[name], default=1) > 0 for name in runner.inputs):
            runner.state = self._state
            runner.prepare(shapes, self.model.symbols)

    def _list(self) -> ModelListing:
        return list_model(self.model, self._shapes)

    def _release(self) -> None:
        self._state, self._last = {}, None
        self._unload()

    def _unstated(self, name: str) -> NDArray:
        """A program reads the files of the inlets that it isn't given."""
        entry = self.document.sources[name]
        if isinstance(entry, schema.Inlet) and entry.path:
            frame = inlets.first_frame(self.document.locate(entry.path), entry)
            self.set_file_types({name: frame.type})
            self._read_geometries[name] = frame.geometry
            return frame.array
        return super()._unstated(name)

    def _file_type(self, name: str) -> TensorType | None:
        if name not in self._file_types:
            self._file_types[name] = example_type(self.document, name)
        return self._file_types[name]

    def _initial_type(self, name: str) -> TensorType | None:
        """The type of an input that states it, so that loading already checks what follows it."""
        entry = self.document.sources[name]
        if self.document.is_newer or not stated_type(entry):
            return None
        try:
            return source_type(name, entry, None, self._file_type(name))
        except PortError as error:
            place = Place(self.document.path, name, (name,))
            raise DocumentError([Diagnostic(place, f"it {error.message}")]) from None

    def _checked(self, name: str, dtype: np.dtype[Any], shape: Shape) -> TensorType:
        """The type of an input, which must be one that the document takes."""
        entry = self.document.sources[name]
        fixed = entry.shape if isinstance(entry, schema.Input) else None
        if min(shape, default=1) < 1:
            raise RunError(f"the input {name!r} has the shape {shape}, and can't be empty")
        stated = stated_type(entry)
        rank = stated.rank if stated else None if fixed is None else len(fixed)
        try:
            arriving = type_of(np.broadcast_to(np.zeros((), dtype), shape), rank)
            kind = source_type(name, entry, arriving, self._file_type(name))
        except PortError as error:
            raise RunError(f"the input {name!r} {error.message.partition(';')[0]}") from None
        except ValueError as error:
            raise RunError(f"the input {name!r}: {error}") from None
        assert kind is not None
        input_sizes(name, input_tensor(name, kind, fixed), shape)
        return kind


def _is_pixel_size(size: object) -> bool:
    sides = size if isinstance(size, tuple | list) else ()
    return len(sides) == 2 and all(
        isinstance(n, numbers.Real) and 0 < float(n) < np.inf for n in sides
    )


def _direct(runner: Runner) -> Native | None:
    """Tables, texts and host kernels need the runner. So do lists, whose symbols it adds to."""
    backend, kinds = runner.backend, [tensor.type for tensor in runner.job.outputs.values()]
    plain = not any(kind.columns or kind.item or kind.dtype is string for kind in kinds)
    return backend if plain and isinstance(backend, Native) and not backend.has_callbacks else None


def _without_faults(model: Model) -> Model:
    if model.faults:
        raise DocumentError(model.faults)
    return model


def _copied(name: str, value: Any) -> Any:
    """A setting is applied again with each later one, so the caller's list must not be kept."""
    try:
        return copy.deepcopy(value)
    except TypeError:
        raise arguments.wrong(name, "a number, a text, a list or an array", value) from None


def _host_results(model: Model, tensors: Collection[str]) -> list[str]:
    """The outputs of the host kernels that these tensors depend on, built-in ones aside.

    A kernel that runs for each row has no one result, so the tables of its node stand for that.
    """
    nodes = [model.flat.nodes[name] for name in model.upstream(tensors)]
    read = {*tensors, *(tensor for node in nodes for tensor in node.inputs.values())}
    found: list[str] = []
    for node in nodes:
        if node.kernel.kind != "host" or node.kernel.is_built_in:
            continue
        outer = node
        while outer.each:
            outer = model.flat.nodes[outer.each]
        found += (
            tensor
            for tensor in outer.outputs.values()
            if outer is node or (tensor in read and model.tensors[tensor].type.columns)
        )
    return list(dict.fromkeys(found))


def _content(result: Any) -> object:
    """What compares equal where two results have the same bits. A table's cells may be lists."""
    if not isinstance(result, np.ndarray):
        return result
    if result.dtype.names:
        return [_content(result[name]) for name in result.dtype.names]
    return list(map(_content, result)) if result.dtype.hasobject else result.tobytes()
