"""What is emitted: a kernel, a graph, a program or an application, as libraries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.emit.destination import configured_folder, outside_workspace
from pixloom.runtime.emit.floats import without_floats
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, unknown
from pixloom.runtime.library.names import stems
from pixloom.runtime.model.kernel_graphs import kernel_graph
from pixloom.runtime.model.routing import route, route_settings
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.model.typed import Model
from pixloom.runtime.model.validation import analyse, display_faults, programs_of
from pixloom.runtime.targets import TARGETS


@dataclass
class Emittable:
    """What one emit is made from. `kind` is `kernel`, `graph`, `program` or `app`.

    Each of `parts` becomes a library.
    """

    name: str
    kind: str
    workspace: Workspace
    body: schema.Body
    parts: list[Document]
    settings: Mapping[str, Any] = field(default_factory=dict)
    application: Document | None = None
    sizes: Mapping[str | None, tuple[int, int]] = field(default_factory=dict)
    """The width and the height that an image input is fixed at. None stands for all the others."""

    @property
    def display(self) -> schema.Display | None:
        return self.body.display if isinstance(self.body, schema.Application) else None

    def folder(self, form: str | None) -> Path:
        """Where it goes if its user names no folder. Raises EmitError if that is elsewhere."""
        root = self.workspace.root
        folder = configured_folder(root, self.name, self.kind, self.body.emit, form)
        if real := outside_workspace(folder, root):
            raise EmitError(
                f"{self.name} would be written to {real}, which is outside its workspace {root}; "
                "nothing was written. If you want it there, name that folder with --out"
            )
        return folder

    def settings_for(self, part: Document) -> Mapping[str, Any]:
        if not self.application or not self.settings:
            return self.settings
        parts = {each.name: each for each in self.parts}
        return route_settings(self.settings, parts, self.workspace)[part.name]

    def libraries(
        self, taps: Sequence[str] = (), targets: Sequence[str] = ()
    ) -> list[DocumentLibrary]:
        """Raises DocumentError with every fault of every part, or SettingError for a wrong call."""
        models = {part.name: self._model(part) for part in self.parts}
        faults = [fault for model in models.values() for fault in model.faults or _untyped(model)]
        if self.application:
            faults += display_faults(self.application, models)
        if faults:
            raise DocumentError(dict.fromkeys(faults))
        if self.sizes or any(TARGETS[t].is_microcontroller for t in targets or self.body.targets):
            models = {name: without_floats(model) for name, model in models.items()}
        try:
            saved = self._taps(self.body.emit.taps if self.application else (), models)
        except SettingError as error:
            place = Place((self.application or self.parts[0]).path)
            raise DocumentError([Diagnostic(place, f"emit.taps: {error}")]) from None
        asked = self._taps(taps, models)
        libraries = []
        for name, stem in stems(models).items():
            own = [*models[name].flat.document.body.emit.taps, *saved[name], *asked[name]]
            libraries.append(DocumentLibrary(models[name], stem, own, self.kind == "kernel"))
        self._fix_sizes(libraries)
        return libraries

    def _fix_sizes(self, libraries: Sequence[DocumentLibrary]) -> None:
        images = {
            library.document.name: {e.name for e in library.inputs if e.tensor.type.is_image}
            for library in libraries
        }
        named = route({n: size for n, size in self.sizes.items() if n}, "image input", images)
        for library in libraries if self.sizes else ():
            part = library.document.name
            for entry in library.inputs:
                size = named[part].get(entry.name, self.sizes.get(None))
                if size and entry.name in images[part]:
                    library.fixed_shapes[entry.name] = size[::-1]
                elif entry.name not in library.fixed_shapes:
                    raise SettingError(
                        f"the size of {entry.name} is still open; fix that of each image with "
                        "--size, and that of any other input with its shape"
                    )

    def _model(self, part: Document) -> Model:
        model = analyse(part, self.workspace, self.settings_for(part)).model
        if model.faults and self.settings and not analyse(part, self.workspace).model.faults:
            raise SettingError(str(DocumentError(model.faults)))
        return model

    @staticmethod
    def _taps(taps: Sequence[str], models: Mapping[str, Model]) -> Mapping[str, Iterable[str]]:
        known = {
            name: {*m.tensors, *m.layers, *m.flat.aliases, *m.flat.outputs}
            for name, m in models.items()
        }
        return route(dict.fromkeys(taps), "tensor", known)


def _untyped(model: Model) -> list[Diagnostic]:
    document = model.flat.document
    message = "C needs the input's type; give it a dtype and channels, or a sample"
    faults = [
        Diagnostic(Place(document.path, name), message)
        for name in document.sources
        if name not in model.tensors
    ]
    if not document.sinks:
        faults.append(
            Diagnostic(Place(document.path), "it gives nothing, so there is nothing to emit")
        )
    return faults


def of_document(document: Document, workspace: Workspace, settings: Mapping[str, Any]) -> Emittable:
    emittable = Emittable(
        document.name, document.kind, workspace, document.body, [document], settings
    )
    if document.kind != "app":
        return emittable
    programs, faults = programs_of(document, workspace)
    if faults:
        raise DocumentError(faults)
    return replace(emittable, parts=list(programs.values()), application=document)


def of_kernels(
    source: Path, settings: Mapping[str, Any], inputs: Mapping[str, Mapping[str, Any]]
) -> Emittable:
    """Each kernel of a file in a workspace's `kernels` folder, or a registry kernel by its name.

    `settings` are parameters, and `inputs` are entries that replace the ports' typical types.
    """
    if source.suffix != ".py":
        workspace, references = Workspace(Path.cwd()), [str(source)]
    else:
        file = source.absolute()
        workspace = Workspace(file.parent.parent)
        if file not in workspace.kernel_files:
            message = "there is no such file in a workspace's `kernels` folder"
            raise DocumentError([Diagnostic(Place(file), message)])
        if failure := workspace.own.failures.get(file.stem):
            raise failure
        kernels = workspace.own.kernels.items()
        references = [PREFIX + name for name, kernel in kernels if Path(kernel.file) == file]
        if not references:
            raise DocumentError([Diagnostic(Place(file), "it defines no kernel")])
    signatures = {reference: workspace.kernel(reference).signature for reference in references}
    parameters = {name for signature in signatures.values() for name in signature.parameters}
    for name in settings.keys() - parameters:
        raise SettingError(unknown("parameter", name, sorted(parameters)))
    parts, ports = [], set[str]()
    for reference, signature in signatures.items():
        params = {name: value for name, value in settings.items() if name in signature.parameters}
        own = {*signature.inputs, *kernel_graph(workspace, reference, params).sources}
        entries = {port: entry for port, entry in inputs.items() if port in own}
        parts.append(kernel_graph(workspace, reference, params, entries))
        ports |= own
    for name in inputs.keys() - ports:
        raise SettingError(unknown("port", name, sorted(ports)))
    name = parts[0].name if len(parts) == 1 else source.stem
    return Emittable(name, "kernel", workspace, schema.Body(), parts)
