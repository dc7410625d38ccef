"""Where a previewed document gets its inputs: its own files, the document above, or a photo."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pixloom.app.previews.protocol.messages import PreviewTarget
from pixloom.app.previews.protocol.results import Override, Results, TensorInfo
from pixloom.app.previews.worker.cameras import Cameras
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.app.user_data.example import data_folder, original_example
from pixloom.runtime.documents import schema, uses
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.files import replacing
from pixloom.runtime.ir.dtypes import BY_NAME
from pixloom.runtime.media import inlets
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.model.flat import SubGraph

EvaluatorCache = Callable[[object], DocumentEvaluator]
"""Returns the `DocumentEvaluator` that is kept under a key."""


@dataclass
class PreviewContext:
    document: Document
    own: DocumentEvaluator
    """The document by itself, which is what validation reports on."""
    shown: DocumentEvaluator
    """What is run: the document, or the one above that feeds it."""
    graph: SubGraph
    """The document within `shown`."""
    placeholders: frozenset[str] = frozenset()
    """The inputs that have no sample, and the cameras. They get a photo."""

    @property
    def nesting(self) -> tuple[str, ...]:
        return tuple(self.graph.name.split(".")) if self.graph.name else ()

    @property
    def prefix(self) -> str:
        """What the names of the document's nodes start with in `shown`."""
        return f"{self.graph.name}." if self.graph.name else ""

    def tensors(self) -> dict[str, str]:
        """The tensor in `shown` for each source of a wire in the document."""
        model, prefix = self.shown.model, self.prefix
        names = dict(self.graph.inputs)
        for name in (*model.tensors, *model.flat.aliases):
            local = name.removeprefix(prefix)
            if name.startswith(prefix) and local.count(".") < 2 and self.document.origin(local):
                is_own = name in model.tensors
                if is_own or "." in local:
                    names.setdefault(local, name if is_own else model.flat.aliases[name])
        wired = {b.port: b.tensor for b in model.flat.boundaries if b.place.path == self.nesting}
        return {name: t for name, t in (wired | names).items() if t in model.tensors}

    def local(self, place: Place) -> Place | None:
        """A place in `shown` as the document would report it, or None if it lies outside."""
        depth = len(self.nesting)
        is_inside = place.path[:depth] == self.nesting and len(place.path) > depth
        return replace(place, path=place.path[depth:]) if is_inside or not place.path else None

    def localise(self, faults: list[Diagnostic]) -> list[Diagnostic]:
        """The faults of `shown` that lie in the document."""
        return [replace(f, place=place) for f in faults if (place := self.local(f.place))]

    def documents(self) -> list[Document]:
        """Every document that was read for it."""
        graphs = (*self.own.model.flat.subgraphs, *self.shown.model.flat.subgraphs)
        return [graph.document for graph in graphs]

    def results(self, workspace: Workspace) -> Results:
        faults = self.own.analysis.faults
        if self.nesting:
            faults = [*faults, *(f for f in self.localise(self.shown.model.faults) if f.place.path)]
        results = Results(self.document.path, list(dict.fromkeys(faults)))
        model = self.shown.model
        for name, tensor in self.tensors().items():
            is_open = self.placeholders and tensor not in self.own.model.tensors
            kind = model.tensors[tensor].type
            # A table's shape is only that of its storage, which a handle may change at each move.
            info = TensorInfo(
                kind, None if kind.columns else self.shown.analysis.shapes.get(tensor)
            )
            (results.examples if is_open else results.tensors)[name] = info
        for name, node in self.own.model.flat.nodes.items():
            if name in self.document.diagram.nodes and node.signature != node.kernel.signature:
                shaped = copy.copy(node.kernel)
                shaped.signature = node.signature
                results.kernels[name] = describe_kernel(shaped)
        for name in self.document.diagram.nodes:
            if (record := model.traces.get(path := self.prefix + name)) is None:
                continue
            if record.notes:
                results.notes[name] = record.notes
            for layer, inner in record.layers.items():
                info = TensorInfo(inner.type, self.shown.analysis.shapes.get(f"{path}.{layer}"))
                results.layers.setdefault(name, {})[layer] = record.operators[layer], info
        results.overrides = self._overrides(workspace)
        return results

    def _overrides(self, workspace: Workspace) -> dict[str, Override]:
        """The values set by the node that feeds the graph or, if none does, by any that uses it."""
        held = {*self.document.section("variables"), *self.document.section("constants")}
        users: list[tuple[Document, str]] = []
        if self.nesting:
            outer = ".".join(self.nesting[:-1])
            graphs = self.shown.model.flat.subgraphs
            users = [(g.document, self.nesting[-1]) for g in graphs if g.name == outer]
        elif held and self.document.kind == "graph":
            for path in workspace.paths("program"):
                with contextlib.suppress(DocumentError):
                    user = workspace.open(path)
                    users += [
                        (user, n) for n in uses.nodes_using(user, "graph", self.document.name)
                    ]
        found = {}
        for user, name in users:
            node = user.diagram.nodes[name]
            for key in held & {*node.params, *node.wires}:
                found[key] = Override(user.path.name, node.params.get(key), node.wires.get(key))
        return found


def context_of(
    document: Document,
    target: PreviewTarget,
    workspace: Workspace,
    evaluators: EvaluatorCache,
    cameras: Cameras,
) -> PreviewContext:
    own = evaluators(document.path)
    own.update(document, workspace)
    if target.above and (context := _inside(document, own, target, workspace, evaluators, cameras)):
        return context
    without_file, live = _sources_without_file(document), cameras.readers(document)
    tried = [] if without_file else [own]
    for channels in (3, 1) if without_file else ():
        files = {
            n: _placeholder(dtype, own_channels or channels)
            for n, (dtype, own_channels) in without_file.items()
        }
        tried.append(evaluators((document.path, channels)))
        tried[-1].update(document, workspace, files, live)
        if len(tried[-1].model.faults) <= len(own.model.faults):
            break
    shown = min(tried, key=lambda evaluator: len(evaluator.model.faults))
    placeholders = frozenset(without_file.keys() - live.keys())
    return PreviewContext(document, own, shown, shown.model.flat.subgraphs[0], placeholders)


def _sources_without_file(document: Document) -> dict[str, tuple[str, int | None]]:
    """The element type and the channels of each source that has no file to preview."""
    found = {
        name: (entry.dtype or "u8", entry.channels)
        for name, entry in document.section("inputs").items()
        if not entry.sample and entry.shape is None and not entry.layout and entry.dtype != "string"
    }
    for name, inlet in document.section("inlets").items():
        if inlets.is_camera(Path(inlet.path or "")):
            kind = inlets.camera_type(inlet)
            found[name] = kind.dtype.name, kind.channels
    return found


def _inside(
    document: Document,
    own: DocumentEvaluator,
    target: PreviewTarget,
    workspace: Workspace,
    evaluators: EvaluatorCache,
    cameras: Cameras,
) -> PreviewContext | None:
    """The graph within the document above, if that still uses it and feeds all its inputs."""
    assert target.above is not None
    try:
        above = workspace.open(target.above)
    except DocumentError:
        return None
    outer = context_of(above, PreviewTarget(above.path), workspace, evaluators, cameras).shown
    for graph in outer.model.flat.subgraphs:
        if graph.name == ".".join(target.nodes) and graph.document.path == document.path:
            fed = all(graph.inputs.get(name) in outer.analysis.shapes for name in document.sources)
            return PreviewContext(document, own, outer, graph) if fed else None
    return None


def _placeholder(element: str, channels: int) -> Path:
    """The example's photo in this type, as a file."""
    path = data_folder() / "stand-ins" / f"{element}x{channels}.npy"
    if not path.exists():
        dtype = BY_NAME[element]
        inlet = schema.Inlet(read_as="gray8" if channels == 1 else "rgb8")
        photo = inlets.read(original_example() / "images" / "astronaut.png", inlet)
        if channels > 1:
            photo = np.dstack([photo, *[np.full_like(photo[:, :, :1], 255)] * channels])
            photo = photo[:, :, :channels]
        values = photo / 255 * (1 if dtype.is_float else min(dtype.hi, 65535))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            np.save(partial, (values if dtype.is_float else values.round()).astype(dtype.numpy))
    return path
