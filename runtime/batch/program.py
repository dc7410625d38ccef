"""One program of a run: its inputs, its items, and what each outlet's results depend on."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from pixloom.runtime.batch import fingerprint
from pixloom.runtime.batch.items import Item, Pairing, pair
from pixloom.runtime.batch.journal import InputTypes
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.origins import Origin
from pixloom.runtime.batch.worker import input_types
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, MediaError, Place, unknown
from pixloom.runtime.library.native import LoadedLibraries
from pixloom.runtime.media import inlets, outlets, tables
from pixloom.runtime.media.listing import is_many
from pixloom.runtime.media.networks import network_files
from pixloom.runtime.model.archive import PackedWorkspace
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.model.trace import trace
from pixloom.runtime.model.typed import Model
from pixloom.runtime.model.validation import analyse

_MOST_SAMPLES = 100
"""The fault is taken to be the document's once this many types and sizes of file have failed."""


class BatchProgram:
    """A program or a graph with a run's options. `prefix` is its folder below `--out`."""

    pairing: Pairing
    model: Model
    """The model for the first item that fits the document."""
    file_types: dict[str, str]

    def __init__(
        self, document: Document, workspace: Workspace, options: RunOptions, prefix: str = ""
    ) -> None:
        """Raises SettingError for a wrong call."""
        self.document, self.workspace = document, workspace
        self.options, self.prefix = options, prefix
        self.model_file = workspace.model_file if isinstance(workspace, PackedWorkspace) else None
        self.inlets = {name: inlet_of(entry) for name, entry in document.sources.items()}
        self.paths = self._paths()
        for name, path in self.paths.items():
            if options.rate and is_many(path):
                self.inlets[name] = msgspec.structs.replace(self.inlets[name], rate=options.rate)
        self.origin = Origin.of(self.paths, self.inlets, options.out)
        self.is_live = any(map(inlets.is_camera, self.paths.values()))
        if self.is_live and options.scheduler:
            raise SettingError("a camera can't be read through --scheduler")
        self.libraries = LoadedLibraries()
        self._resolve = functools.cache(os.path.realpath)
        self._job_digests: dict[InputTypes, dict[str, str]] = {}

    def validate(self, pairing: Pairing | None = None) -> None:
        """List the items, if none are given. Raises SettingError, DocumentError or MediaError."""
        document, out = self.document, self.options.out
        if document.faults or len(self.paths) < len(self.inlets):
            raise DocumentError(analyse(document, self.workspace, files=self.paths).faults)
        folders = [out / f"{self.prefix}{name}" for name in document.sinks]
        self.pairing = pairing or pair(self.paths, self.inlets, [out, *folders])
        self.model = self._first_model()

    def prepare(self) -> None:
        """Validate, and find out what the output folder is to hold. Raises as `validate` does."""
        self.validate()
        document, model = self.document, self.model
        self.file_types = {
            name: sink.type
            if isinstance(sink, schema.Outlet)
            else outlets.usual_type(model.tensors[model.flat.outputs[name]].type)
            for name, sink in document.sinks.items()
        }
        self._check_output_is_apart()
        self._job_digests[input_types(model)] = fingerprint.job_digests(model, self.workspace)
        # A note changes no result, and the files that a path names have stamps of their own.
        entries = {
            name: msgspec.to_builtins(entry) | dict.fromkeys(("note", "path", "sample"))
            for name, entry in document.sources.items()
        }
        rates = [inlet.rate for inlet in self.inlets.values()]
        self._shared = fingerprint.digest(entries, rates, self.options.backend)

    @property
    def read_files(self) -> Iterator[Path]:
        """Every file that the run reads."""
        yield from self.pairing.inputs
        yield from filter(None, [self.model_file])
        for graph in self.model.flat.subgraphs:
            yield graph.document.path
            diagram = graph.document.diagram
            values = (*diagram.variables.values(), *diagram.constants.values())
            yield from (graph.document.locate(value.path) for value in values if value.path)
        for node in self.model.flat.nodes.values():
            for value in node.params.values():
                yield from network_files(value) if isinstance(value, Path) else ()

    @property
    def sequence_question(self) -> str | None:
        """State over a folder of stills may be meant either way, so the user has to say which."""
        job = self.model.job(self.model.flat.outputs)
        if self.options.separate or not job.states or not self.pairing.folders:
            return None
        stills = (item for item in self.pairing.items if self._is_still(item))
        if len(list(itertools.islice(stills, 2))) < 2:
            return None
        node = next(name for name, record in self.model.traces.items() if record.states)
        path = self.paths[next(iter(self.pairing.folders))]
        return (
            f"{self.document.path.name}: {node} carries state from frame to frame. Are the images "
            f"in {path} one sequence? If so, pass its frame rate, as in --rate 25, or give the "
            "inlet a rate. If they are unrelated, pass --separate"
        )

    def input_key(self, item: Item) -> str:
        """A digest of an item's files and of how they are read."""
        stamps = {
            name: [fingerprint.stamp(file, self._resolve) for file in files]
            for name, files in item.files.items()
        }
        return fingerprint.digest(self._shared, item.stem, stamps)

    def job_digest(self, outlet: str, types: InputTypes) -> str:
        """A kernel's trace depends on its inputs' types, so each set of them has its own job."""
        if types not in self._job_digests:
            known = {name: kind for name, kind in types if name in self.inlets}
            model = trace(self.model.flat, known)
            is_complete = not model.faults and len(known) == len(self.inlets)
            digests = fingerprint.job_digests(model, self.workspace) if is_complete else {}
            self._job_digests[types] = digests
        return self._job_digests[types].get(outlet, "")

    def _paths(self) -> dict[str, Path]:
        given, paths = self.options.inlets, {}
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

    def _is_still(self, item: Item) -> bool:
        with contextlib.suppress(MediaError):  # the item will fail with the reason
            for name, files in item.files.items():
                if len(files) > 1:
                    return False
                with inlets.Frames(files, self.inlets[name]) as frames:
                    if frames.rate or len(frames) > 1:  # a video's rate is known without a count
                        return False
            return True
        return False

    def _first_model(self) -> Model:
        """Tries several items, since one odd file mustn't stop all the others."""
        document, workspace, failures = self.document, self.workspace, []
        for item in self._samples():
            files = {name: each[0] for name, each in item.files.items()} if item else self.paths
            analysis = analyse(document, workspace, self.options.settings, files)
            if not analysis.faults:
                return analysis.model
            failures.append((DocumentError(analysis.faults), files))
        error, files = failures[0]
        if self.options.settings and not analyse(document, workspace, files=files).faults:
            raise SettingError(str(error))
        raise error

    def _samples(self) -> Iterator[Item | None]:
        """One item for each set of types and sizes in the batch."""
        items, seen = self.pairing.items, set()
        for item in items if len(items) > 1 and not self.is_live else ():
            try:
                headers = tuple(inlets.probe(f[0], self.inlets[n]) for n, f in item.files.items())
            except MediaError:
                continue
            if headers not in seen:
                seen.add(headers)
                yield item
            if len(seen) == _MOST_SAMPLES:
                return
        if not seen:
            yield items[0] if items else None

    def _check_output_is_apart(self) -> None:
        """Outputs among the inputs would be read back as inputs by the next run."""
        for name, file_type in self.file_types.items():
            folder = (self.options.out / f"{self.prefix}{name}").resolve()
            for root in self.pairing.roots if file_type not in tables.TYPES else ():
                if root.resolve().is_relative_to(folder):
                    message = f"it would write into its input folder {root}; choose another --out"
                    raise DocumentError([Diagnostic(Place(self.document.path, name), message)])
