"""One graph or program in the worker, kept typed and compiled so that an edit costs little."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from pixloom.app.previews.shading import contact_sheet
from pixloom.app.previews.worker.costly_nodes import CostlyNodes, SplitRunner, work_of
from pixloom.app.previews.worker.history import State, StateHistory
from pixloom.app.previews.worker.inlet_reader import InletReader
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, PixloomError, Place, RunError
from pixloom.runtime.execution.runner import Runner
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Array
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.language.parameters import run_values
from pixloom.runtime.library.native import Native
from pixloom.runtime.model.each import for_one_row, row_symbol
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.flatten import flatten
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.model.pixel_sizes import with_pixel_sizes
from pixloom.runtime.model.typed import Model
from pixloom.runtime.model.validation import Analysis, analyse

_KEPT_RUNS = 8
_REPLAY_SECONDS = 0.1
"""One request replays frames for this long at most, so that edits are answered meanwhile."""


@dataclass
class Evaluation:
    arrays: dict[str, NDArray] = field(default_factory=dict)
    types: dict[str, TensorType] = field(default_factory=dict)
    """Of the arrays as they are shown. A sequence has become one array."""
    faults: list[Diagnostic] = field(default_factory=list)
    replayed: int | None = None
    """The frame that a replay has reached, if the state is not yet that of playing to this one."""

    def add(self, name: str, array: Any, kind: TensorType) -> None:
        if item := kind.item:
            array = contact_sheet(array, item)
            kind = item if item.is_image else TensorType(item.dtype, 1)
        self.arrays[name], self.types[name] = array, kind


class DocumentEvaluator:
    """Validates one document, and computes its tensors for the current frame."""

    analysis: Analysis

    def __init__(self, threads: int) -> None:
        self.threads, self.frame, self.is_playing = threads, 0, False
        self.rows: Mapping[str, int] = {}
        """The row that is computed of each node with `each`, for the tensors inside it."""
        self.readers: dict[str, InletReader] = {}
        self.announce: Callable[[Place | None], object] = lambda _: None
        """Called with each host node's place as it starts, and with None as it returns."""
        self._structure: object = None
        self._runs: dict[tuple[str, ...], tuple[object, SplitRunner]] = {}
        self._costly = CostlyNodes()
        self._history = StateHistory()

    @property
    def model(self) -> Model:
        return self.analysis.model

    @property
    def has_state(self) -> bool:
        return any(record.states for record in self.model.traces.values())

    def update(
        self,
        document: Document,
        workspace: Workspace,
        files: Mapping[str, Path] | None = None,
        cameras: Mapping[str, InletReader] | None = None,
    ) -> None:
        """Take the document as it is now. `files` and `cameras` replace what its sources name."""
        readers = {}
        for name, entry in () if document.is_newer else document.sources.items():
            inlet = inlet_of(entry)
            if cameras and name in cameras:
                readers[name] = cameras[name]
            elif path := (files or {}).get(name) or (inlet.path and document.locate(inlet.path)):
                reader, old = InletReader(path, inlet), self.readers.get(name)
                readers[name] = old if old and old.key == reader.key else reader
        flat = flatten(document, workspace)
        structure = flat.structure(), [reader.header(self.frame) for reader in readers.values()]
        self.readers = readers
        if structure != self._structure or not self._retune(flat):
            self._structure = None
            current = {name: reader.file(self.frame) for name, reader in readers.items()}
            self.analysis = analyse(document, workspace, files=current)
            self._structure = structure

    def _retune(self, flat: FlatModel) -> bool:
        """Take the tunables' new values without tracing. Returns False if they need validation."""
        model = self.model
        symbols: dict[str, Any] = {}
        arrays = dict(model.arrays)
        if model.faults != model.flat.faults:
            return False
        try:
            for path, parameter in model.tunables.items():
                node, _, name = path.rpartition(".")
                if path not in flat.values:
                    numbers, points = run_values(
                        path, parameter.parse(flat.nodes[node].params[name])
                    )
                    symbols |= numbers
                    arrays |= points
                elif path not in model.arrays:
                    symbols[path] = flat.values[path].value
        except ValueError:
            return False
        if symbols.keys() != model.symbols.keys():
            return False
        model.flat = flat
        changed = {
            name.partition("/")[0] for name in symbols if symbols[name] != model.symbols[name]
        }
        for path, new in arrays.items():
            if new is not model.arrays[path] and new.tobytes() != model.arrays[path].tobytes():
                changed.add(path)
        if not changed:
            return True
        model.symbols, model.arrays, shapes = symbols, arrays, self.analysis.shapes
        scalars = model.scalars({name: shapes[name] for name in self.readers if name in shapes})
        for path in changed - flat.values.keys():
            changed.update(flat.nodes[path.rpartition(".")[0]].outputs.values())
        # Only what lies after a changed value can have another size, or fail a check.
        affected = model.tensors.keys() - self.reachable(model.tensors, changed)
        makers = {tensor.rpartition(".")[0] for tensor in affected} & model.traces.keys()
        for check in (check for name in makers for check in model.traces[name].checks):
            try:
                if scalars.failure(check):
                    return False
            except KeyError:  # it needs a size that isn't known
                continue
        for name in affected & shapes.keys():
            shapes[name] = model.tensors[name].type.shape(scalars.all(model.tensors[name].dims))
        return True

    def compute(self, tensors: Iterable[str]) -> Evaluation:
        """Compute as many of the tensors as possible. A failed node loses only its dependents."""
        computed, model, wanted = Evaluation(), self.model, list(dict.fromkeys(tensors))
        inputs = self.read(computed.faults)
        for name in filter(inputs.__contains__, wanted):
            computed.add(name, inputs[name], model.tensors[name].type)
        failed = model.flat.document.sources.keys() - inputs.keys()
        # Every state is computed whatever is shown, so that a new tap needs no replay.
        stateful = [model.flat.nodes[name] for name, trace in model.traces.items() if trace.states]
        needed = dict.fromkeys([*wanted, *(t for n in stateful for t in [*n.outputs.values()][:1])])
        while names := [t for t in self.reachable(needed, failed) if t not in inputs]:
            try:
                runner = self._runner(names, inputs)
                for name, array in self._run(runner, inputs, computed).items():
                    kind, own = runner.last.job.outputs[name].type, model.tensors[name].type
                    if name in wanted:
                        computed.add(name, *_as_inside_each(array, kind, own))
                break
            except (PixloomError, MemoryError) as error:
                node = (
                    model.flat.nodes.get(error.node or "") if isinstance(error, RunError) else None
                )
                if node is None or failed.issuperset(node.outputs.values()):
                    place = Place(model.flat.document.path)
                    computed.faults.append(Diagnostic(place, str(error) or "out of memory"))
                    break
                assert isinstance(error, RunError)
                computed.faults.append(Diagnostic(node.place, error.message, error.port))
                failed.update(node.outputs.values())
        return computed

    def read(self, faults: list[Diagnostic]) -> dict[str, NDArray]:
        """The arrays that a run is given."""
        inputs, path = dict(self.model.arrays), self.model.flat.document.path
        for name, reader in self.readers.items():
            try:
                if name in self.analysis.shapes:
                    inputs[name] = reader.read(self.frame, self.model.tensors[name].type)
            except PixloomError as error:
                faults.append(Diagnostic(Place(path, name, (name,)), str(error)))
        return inputs

    def symbols(self, inputs: Mapping[str, NDArray]) -> Mapping[str, Any]:
        """The tunables' values for the arrays that were just read."""
        geometries = {name: self.readers[name].geometry for name in inputs if name in self.readers}
        shapes = {name: inputs[name].shape for name in geometries}
        loops = {node.each for node in self.model.flat.nodes.values() if node.each}
        rows = {row_symbol(node).name: self.rows.get(node, 0) for node in loops}
        return {**with_pixel_sizes(self.model, geometries, shapes), **rows}

    def reachable(self, tensors: Iterable[str], failed: set[str]) -> list[str]:
        """The tensors that are typed, and depend on none of the `failed` ones."""
        model, failed, count = self.model, set(failed), -1
        while count != len(failed):  # more than once, since a delay's wire runs backwards
            count = len(failed)
            for node in model.flat.nodes.values():
                if any(t in failed or t not in model.tensors for t in node.inputs.values()):
                    failed.update(node.outputs.values())
        return [name for name in tensors if name in model.tensors and name not in failed]

    def _announce(self, name: str) -> None:
        node = self.model.flat.nodes.get(name)
        self.announce(node.place if node else None)

    def _runner(self, names: list[str], arrays: Mapping[str, NDArray]) -> SplitRunner:
        job = self.model.job({name: name for name in names})
        inputs = {name: self.model.tensors[name] for name in arrays}
        inside = [name for name in names if self.model.each_of(name)]
        key = work_of(job, inputs), inside and self.model
        known, runner = self._runs.pop(tuple(names), (None, None))
        if runner is None or known != key:
            job = replace(job, outputs={**job.outputs, **for_one_row(self.model, inside)})
            runner = self._costly.split(self.model, job, inputs, self._new_runner)
        self._runs = dict([*self._runs.items(), (tuple(names), (key, runner))][-_KEPT_RUNS:])
        return runner

    def _new_runner(self, job: Job, inputs: Mapping[str, Tensor]) -> Runner:
        runner = Runner(job, inputs, threads=self.threads)
        assert isinstance(runner.backend, Native)
        runner.backend.announce = self._announce
        return runner

    def _run(
        self, runner: SplitRunner, inputs: Mapping[str, NDArray], computed: Evaluation
    ) -> dict[str, NDArray]:
        """Run the current frame, from the state that playing to it gives."""
        symbols, history, frame = self.symbols(inputs), self._history, self.frame
        if not runner.last.job.states:
            return runner.run(inputs, symbols)
        names = [state.name for state in runner.last.job.states]
        history.depend_on(self._state_key(symbols))
        is_live = any(reader.is_live for reader in self.readers.values())
        reached, state = self._last_known(names)
        recent = history.recent(frame, names)
        if not (is_live or (self.is_playing and recent is not None)):
            reached, state = self._replay(runner, list(inputs), symbols, reached, state)
            computed.replayed = reached if reached < frame else None
        is_exact = reached == frame and not is_live
        runner.last.state = before = state if is_exact or recent is None else recent
        results = runner.run(inputs, symbols)
        history.note_recent({frame: before, frame + 1: runner.last.state})
        if is_exact:
            history.keep(frame + 1, runner.last.state)
        return results

    def _last_known(self, names: list[str]) -> tuple[int, State]:
        """The last frame up to the current one whose starting state is known, and that state."""
        readers = self.readers.values()
        if not all(reader.follows(self.frame) for reader in readers):
            return self.frame, {}
        known, state = self._history.latest(self.frame, names)
        if any(reader.is_live for reader in readers):
            return known, state
        for frame in range(self.frame - 1, known - 1, -1):
            if not all(reader.follows(frame) for reader in readers):
                return frame, {}
        return known, state

    def _replay(
        self,
        runner: SplitRunner,
        names: list[str],
        symbols: Mapping[str, Any],
        frame: int,
        state: State,
    ) -> tuple[int, State]:
        """Run the frames from `frame` towards the current one, for as long as there is time."""
        end = monotonic() + _REPLAY_SECONDS
        readers = {name: self.readers[name].twin for name in names if name in self.readers}
        while frame < self.frame and monotonic() < end:
            runner.last.state = state
            try:
                arrays = {n: r.read(frame, self.model.tensors[n].type) for n, r in readers.items()}
                runner.run(self.model.arrays | arrays, symbols)
            except PixloomError:  # a frame that fails leaves the state as it was
                runner.last.state = state
            frame, state = frame + 1, runner.last.state
            self._history.keep(frame, state)
        return frame, state

    def _state_key(self, symbols: Mapping[str, Any]) -> object:
        """All that the states depend on. An edit after the last state changes none of it."""
        traces, arrays = self.model.traces.values(), self.model.arrays
        states = {a: e for trace in traces for a, e in trace.states.items() if isinstance(e, Expr)}
        used = {
            expr.name for expr in walk(list(states.values())) if isinstance(expr, Symbol | Array)
        }
        return (
            states,
            {name: symbols[name] for name in used & symbols.keys()},
            {name: arrays[name].tobytes() for name in used & arrays.keys()},
            [reader.key for reader in self.readers.values()],
        )


def _as_inside_each(
    array: NDArray, kind: TensorType, own: TensorType
) -> tuple[NDArray, TensorType]:
    """An `each` hands a tensor out as the last columns of a table. `own` is its type inside."""
    if kind.columns and not own.rank and len(array):
        numbers = np.array(array[0].item()[-own.channels :], own.dtype.numpy)
        return numbers.reshape(own.shape(())), own
    if kind.columns and own.columns and len(kind.columns) > len(own.columns):
        last = [column.name for column in kind.columns[-len(own.columns) :]]
        fields = [(c.name, array.dtype[name]) for c, name in zip(own.columns, last, strict=True)]
        return array[last].astype(fields), own
    return array, kind
