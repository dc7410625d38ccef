"""The model file: a ZIP archive of all that a graph or a program needs, and no Python.

`model.json` holds the documents, the workspace's kernels as IR, and where in `files/` the files
that the documents name are.
"""

from __future__ import annotations

import io
import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.registry import KernelSet
from pixloom.runtime.documents.schema import DRAWING_KEYS
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, KernelError, MediaError, Place
from pixloom.runtime.files import TemporaryFolder
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.tracing import describe
from pixloom.runtime.limits import MAX_DOCUMENT_BYTES
from pixloom.runtime.media.networks import self_contained
from pixloom.runtime.model.flat import FlatNode
from pixloom.runtime.model.listing import checked_analysis
from pixloom.runtime.model.pxm import format_1, schema
from pixloom.runtime.model.pxm.kernels import StoredKernel, store
from pixloom.runtime.model.pxm.types import read_type, write_type
from pixloom.runtime.model.trace import node_arguments
from pixloom.runtime.model.typed import Model

SUFFIX = ".pxm"
_MANIFEST = "model.json"
_MOST_MANIFEST_BYTES = 16 * MAX_DOCUMENT_BYTES
_RUNS_WITHOUT = {*DRAWING_KEYS, "emit", "targets"}


def pack(document: Document, workspace: Workspace) -> bytes:
    """The model file of a graph or a program. Raises DocumentError with all that prevents it."""
    model = checked_analysis(document, workspace).model
    used = {graph.document.path: graph.document for graph in model.flat.subgraphs}
    bypassed = [n for d in used.values() for n in d.diagram.nodes.values() if n.bypass]
    graphs = [workspace.find(n.graph, "graph", Place(document.path)) for n in bypassed if n.graph]
    documents = {each.path.name: _stripped(each) for each in (*used.values(), *graphs)}
    kernels = _kernels(model, workspace, [node.kernel for node in bypassed if node.kernel])
    named = model.flat.written
    typed = [name for name in document.sources if name in model.tensors]
    manifest = schema.Manifest(
        format=schema.FORMAT, documents=documents, kernels=kernels, files=tuple(named),
        source_types={name: write_type(model.tensors[name].type) for name in typed},
    )  # fmt: skip
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = json.dumps(msgspec.to_builtins(manifest), ensure_ascii=False)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        for position, file in enumerate(named.values()):
            try:
                archive.writestr(zipfile.ZipInfo(f"files/{position}"), self_contained(file))
            except (OSError, MediaError) as error:
                message = f"{file.name} can't be put in the model: {error}"
                raise DocumentError([Diagnostic(Place(document.path), message)]) from None
    return buffer.getvalue()


def _stripped(document: Document) -> dict[str, Any]:
    """Without its drawing, and without the paths of the images that it was tried on."""
    tree = {key: item for key, item in document.tree.items() if key not in _RUNS_WITHOUT}
    for section, key in (("inputs", "sample"), ("inlets", "path")):
        if section in tree:
            entries = tree[section].items()
            tree[section] = {n: {k: v for k, v in e.items() if k != key} for n, e in entries}
    return tree


def _kernels(model: Model, workspace: Workspace, bypassed: list[str]) -> dict[str, schema.Kernel]:
    """The workspace's kernels as IR. Of one that is only ever bypassed, its ports are enough."""
    uses: dict[str, list[FlatNode]] = {reference: [] for reference in bypassed}
    for node in model.flat.nodes.values():
        uses.setdefault(node.operation, []).append(node)
    stored, faults = {}, []
    for reference, nodes in uses.items():
        if not reference.startswith(PREFIX):
            continue
        known = [given for node in nodes if (given := node_arguments(model, node)) is not None]
        try:
            if len(known) < len(nodes):
                raise KernelError("the type of what it gets isn't known; give the inputs a dtype")
            stored[reference.removeprefix(PREFIX)] = store(workspace.kernel(reference), known)
        except KernelError as error:
            message = f"a model can't hold {reference}: {error.message}"
            faults += [Diagnostic(node.place, message) for node in nodes]
    if faults:
        raise DocumentError(faults)
    return stored


@dataclass(frozen=True)
class _PackedDocument(Document):
    files: Mapping[str, Path] = field(default_factory=dict)
    folder: TemporaryFolder | None = None
    """Holds the files for as long as a document can name them."""
    source_types: Mapping[str, TensorType] = field(default_factory=dict)

    def recorded_type(self, source: str) -> TensorType | None:
        return self.source_types.get(source)

    def locate(self, written: str) -> Path:
        return self.files.get(str(written)) or super().locate(written)


class PackedWorkspace(Workspace):
    """What a model file holds. It uses none of the documents or kernels that lie beside that."""

    def __init__(self, model_file: Path) -> None:
        self.model_file = model_file = model_file.absolute()
        try:
            with zipfile.ZipFile(model_file) as archive:
                manifest = _read_manifest(archive)
                folder = TemporaryFolder() if manifest.files else None
                files = _extract(archive, manifest.files, folder.path) if folder else {}
            kernels = {name: StoredKernel(name, tree) for name, tree in manifest.kernels.items()}
            paths = [model_file.with_name(name) for name in manifest.documents]
            types = {name: read_type(kind) for name, kind in manifest.source_types.items()}
            self._packed = {
                path: _PackedDocument(path, tree, files, folder, types if path is paths[0] else {})
                for path, tree in zip(paths, manifest.documents.values(), strict=True)
            }
            self.main: Document = self._packed[paths[0]]
        except Exception as error:  # the ZIP, the JSON and the IR's constructor each have their own
            message = f"this model file is damaged ({describe(error)}); emit it again"
            if isinstance(error, OSError) and error.filename:
                message = f"can't be read: {error.strerror}"
            elif isinstance(error, MediaError):
                message = str(error)
            raise DocumentError([Diagnostic(Place(model_file), message)]) from None
        super().__init__(model_file.parent, self._packed)
        self.kernel_files, self.own = [], KernelSet(dict(kernels))

    def paths(self, kind: str | None = None) -> list[Path]:
        return [path for path, document in self._packed.items() if kind in (None, document.kind)]

    def find(self, name: str, kind: str, user: Place) -> Document:
        if self.path(name, kind) not in self._packed:
            raise DocumentError([Diagnostic(user, f"the model holds no {kind} {name!r}")])
        return self._packed[self.path(name, kind)]


def _read_manifest(archive: zipfile.ZipFile) -> schema.Manifest:
    if archive.getinfo(_MANIFEST).file_size > _MOST_MANIFEST_BYTES:
        raise ValueError(f"{_MANIFEST} is past {_MOST_MANIFEST_BYTES >> 20} MB")
    tree = json.loads(archive.read(_MANIFEST))
    if tree["format"] > schema.FORMAT:
        raise MediaError(
            f"model format {tree['format']} is newer than this Pixloom, which reads format "
            f"{schema.FORMAT}; upgrade Pixloom"
        )
    return msgspec.convert(format_1.migrate(tree) if tree["format"] == 1 else tree, schema.Manifest)


def _extract(archive: zipfile.ZipFile, written: tuple[str, ...], folder: Path) -> dict[str, Path]:
    """Kernels and runtimes read real files. No name in the archive chooses a folder."""
    files = {}
    for position, name in enumerate(written):
        member = archive.getinfo(f"files/{position}")
        if member.compress_type != zipfile.ZIP_STORED:  # so it is no larger than the archive
            raise ValueError(f"{member.filename} is compressed")
        files[name] = file = folder / str(position) / Path(name).name
        file.parent.mkdir()
        with archive.open(member) as source, file.open("xb") as target:
            shutil.copyfileobj(source, target)
    return files


def open_file(path: Path) -> tuple[Document, Workspace]:
    """A document with its folder as the workspace, or a model file's main document."""
    if path.suffix.lower() == SUFFIX:
        packed = PackedWorkspace(path)
        return packed.main, packed
    workspace = Workspace(path.absolute().parent)
    return workspace.open(path), workspace
