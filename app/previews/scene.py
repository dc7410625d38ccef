"""A document as its tab sees it: fed by its own files, by the document above, or by a photo."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pixloom.app.example import data_folder, original_example
from pixloom.app.previews.live import Live
from pixloom.app.previews.messages import Subject
from pixloom.app.previews.results import Override, Results, TensorFacts
from pixloom.runtime.documents import schema, uses
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.files import replacing
from pixloom.runtime.ir.dtypes import BY_NAME
from pixloom.runtime.media import inlets
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.model.flat import SubGraph

Lives = Callable[[object], Live]
"""Gives the `Live` that is kept under a key."""


@dataclass
class Scene:
    document: Document
    own: Live
    """The document by itself, which is what validation reports on."""
    shown: Live
    """What runs."""
    graph: SubGraph
    """The document within `shown`."""
    stand_ins: frozenset[str] = frozenset()
    """The inputs that have no sample, and the cameras. They get a photo."""

    @property
    def nesting(self) -> tuple[str, ...]:
        return tuple(self.graph.name.split(".")) if self.graph.name else ()

    def tensors(self) -> dict[str, str]:
        """The tensor in `shown` for each source of a wire in the document."""
        model, depth = self.shown.model, len(self.nesting)
        prefix = f"{self.graph.name}." if depth else ""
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

    def bits(self) -> dict[str, int]:
        """The significant bits that an inlet states, carried on until a node converts them."""
        model = self.shown.model
        found = {n: feed.inlet.bits for n, feed in self.shown.feeds.items() if feed.inlet.bits}
        for node in model.flat.nodes.values() if found else ():
            arriving = [t for t in node.inputs.values() if t in found and t in model.tensors]
            for name in node.outputs.values() if node.operation != "convert" else ():
                for source in arriving if name in model.tensors else ():
                    if model.tensors[source].type.dtype is model.tensors[name].type.dtype:
                        found[name] = max(found[source], found.get(name, 0))
        return found

    def results(self, workspace: Workspace) -> Results:
        faults = self.own.analysis.faults
        if self.nesting:
            faults = [*faults, *(f for f in self.localise(self.shown.model.faults) if f.place.path)]
        results = Results(self.document.path, list(dict.fromkeys(faults)))
        model, bits = self.shown.model, self.bits()
        for name, tensor in self.tensors().items():
            is_open = self.stand_ins and tensor not in self.own.model.tensors
            shape = self.shown.analysis.shapes.get(tensor)
            facts = TensorFacts(model.tensors[tensor].type, shape, bits.get(tensor))
            (results.examples if is_open else results.tensors)[name] = facts
        for name, node in self.own.model.flat.nodes.items():
            if name in self.document.diagram.nodes and node.signature != node.kernel.signature:
                shaped = copy.copy(node.kernel)
                shaped.signature = node.signature
                results.kernels[name] = describe_kernel(shaped)
        results.overrides = self._overrides(workspace)
        return results

    def _overrides(self, workspace: Workspace) -> dict[str, Override]:
        """Those of the node that feeds the graph or, if none does, of any that uses it."""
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


def scene_of(document: Document, subject: Subject, workspace: Workspace, lives: Lives) -> Scene:
    own = lives(document.path)
    own.update(document, workspace)
    if subject.above and (scene := _inside(document, own, subject, workspace, lives)):
        return scene
    bare = _unfed(document)
    tried = [] if bare else [own]
    for channels in (3, 1) if bare else ():
        files = {
            n: _stand_in(dtype, own_channels or channels)
            for n, (dtype, own_channels) in bare.items()
        }
        tried.append(lives((document.path, channels)))
        tried[-1].update(document, workspace, files)
        if len(tried[-1].model.faults) <= len(own.model.faults):
            break
    shown = min(tried, key=lambda live: len(live.model.faults))
    return Scene(document, own, shown, shown.model.flat.subgraphs[0], frozenset(bare))


def _unfed(document: Document) -> dict[str, tuple[str, int | None]]:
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
    document: Document, own: Live, subject: Subject, workspace: Workspace, lives: Lives
) -> Scene | None:
    """The graph within the document above, if that still uses it and feeds all its inputs."""
    assert subject.above is not None
    try:
        above = workspace.open(subject.above)
    except DocumentError:
        return None
    outer = scene_of(above, Subject(above.path), workspace, lives).shown
    for graph in outer.model.flat.subgraphs:
        if graph.name == ".".join(subject.nodes) and graph.document.path == document.path:
            fed = all(graph.inputs.get(name) in outer.analysis.shapes for name in document.sources)
            return Scene(document, own, outer, graph) if fed else None
    return None


def _stand_in(element: str, channels: int) -> Path:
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
