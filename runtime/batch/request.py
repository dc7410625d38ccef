"""What a run is asked to do, and each of its programs checked against that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixloom.runtime.batch import fingerprint
from pixloom.runtime.batch.folder import Target
from pixloom.runtime.batch.tasks import Pairing, Task, pair
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, MediaError, Place, unknown
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.media import inlets, outlets, tables
from pixloom.runtime.model.archive import PackedWorkspace
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.model.typed import Model
from pixloom.runtime.model.validation import analyse, inlet_of

_MOST_SAMPLES = 100
"""Kinds of file that must all fail before the fault is taken to be the document's."""


@dataclass(frozen=True)
class Request:
    """The options of `pixloom run`."""

    out: Path
    inlets: Mapping[str, Path] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    backend: Backend = "native"
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    frames: int | None = None
    """The most frames to take from each video, sequence or camera."""


class Program:
    """A sound program or graph, with its tasks. `prefix` is its folder below `--out`.

    Raises SettingError for a wrong call, DocumentError or MediaError.
    """

    def __init__(
        self, document: Document, workspace: Workspace, request: Request, prefix: str = ""
    ) -> None:
        self.document, self.workspace = document, workspace
        self.request, self.prefix = request, prefix
        self.model_file = workspace.model_file if isinstance(workspace, PackedWorkspace) else None
        self.inlets = {name: inlet_of(entry) for name, entry in document.sources.items()}
        paths = self._paths()
        self.is_live = any(map(inlets.is_camera, paths.values()))
        if self.is_live and request.scheduler:
            raise SettingError("a camera can't be read through --scheduler")
        folders = [request.out / f"{prefix}{name}" for name in document.sinks]
        if document.faults or len(paths) < len(self.inlets):
            raise DocumentError(analyse(document, workspace, files=paths).faults)
        self.pairing: Pairing = pair(paths, self.inlets, [request.out, *folders])
        self.model = self._model(paths)
        tensors, wired = self.model.tensors, self.model.flat.outputs
        self.types = {
            name: sink.type
            if isinstance(sink, schema.Outlet)
            else outlets.usual_type(tensors[wired[name]].type)
            for name, sink in document.sinks.items()
        }
        self.tables = [name for name, kind in self.types.items() if kind in tables.TYPES]
        self._keep_apart()
        common = fingerprint.digest(self.inlets, request.backend, request.frames, self.model_file)
        self._recipes = {name: (r, common) for name, r in fingerprint.recipes(self.model).items()}

    @property
    def inputs(self) -> Iterator[Path]:
        """Every file that the run reads."""
        yield from self.pairing.inputs
        yield from filter(None, [self.model_file])
        for graph in self.model.flat.subgraphs:
            yield graph.document.path
            values = (
                *graph.document.diagram.variables.values(),
                *graph.document.diagram.constants.values(),
            )
            yield from (graph.document.locate(value.path) for value in values if value.path)
        for node in self.model.flat.nodes.values():
            yield from (value for value in node.params.values() if isinstance(value, Path))

    def targets(self, task: Task) -> dict[str, Target]:
        """Each outlet's place in the journal."""
        stamps = {name: list(map(fingerprint.stamp, files)) for name, files in task.files.items()}
        where = self.prefix, task.name, task.stem is None, str(task.source)
        inputs = fingerprint.digest(where, task.stem, stamps)
        return {
            name: Target(
                fingerprint.digest(where, name, kind),
                fingerprint.digest(inputs, name, kind, self._recipes[name]),
            )
            for name, kind in self.types.items()
        }

    def _paths(self) -> dict[str, Path]:
        given, paths = self.request.inlets, {}
        for name in given.keys() - self.inlets.keys():
            raise SettingError(unknown("inlet", name, self.inlets))
        for name, inlet in self.inlets.items():
            if name in given:
                paths[name] = given[name].absolute()
            elif inlet.path:
                paths[name] = self.document.locate(inlet.path)
            elif (self.model_file or self.document.kind == "graph") and not self.document.faults:
                raise SettingError(f"{name!r} has no file; pass --in {name}=PATH")
        return paths

    def _model(self, paths: Mapping[str, Path]) -> Model:
        """The model for the first task that fits it. One odd file mustn't stop all the others."""
        failures = []
        for task in self._samples():
            files = {name: each[0] for name, each in task.files.items()} if task else paths
            analysis = analyse(self.document, self.workspace, self.request.settings, files)
            if not analysis.faults:
                return analysis.model
            failures.append((DocumentError(analysis.faults), files))
        error, files = failures[0]
        if self.request.settings and not analyse(self.document, self.workspace, files=files).faults:
            raise SettingError(str(error))
        raise error

    def _samples(self) -> Iterator[Task | None]:
        """One task for each set of types and sizes in the batch."""
        tasks, seen = self.pairing.tasks, set()
        for task in tasks if len(tasks) > 1 and not self.is_live else ():
            try:
                form = tuple(inlets.probe(f[0], self.inlets[n]) for n, f in task.files.items())
            except MediaError:
                continue
            if form not in seen:
                seen.add(form)
                yield task
            if len(seen) == _MOST_SAMPLES:
                return
        if not seen:
            yield tasks[0] if tasks else None

    def _keep_apart(self) -> None:
        """Outputs among the inputs would be read back as inputs by the next run."""
        for name in self.types.keys() - set(self.tables):
            folder = self.request.out / f"{self.prefix}{name}"
            for root in self.pairing.roots:
                if root.resolve().is_relative_to(folder.resolve()):
                    message = f"it would write into its input folder {root}; choose another --out"
                    raise DocumentError([Diagnostic(Place(self.document.path, name), message)])
