"""The worker process. All of a workspace's code runs here, away from the window."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from pixloom.app.previews import channel, shading
from pixloom.app.previews.live import Live
from pixloom.app.previews.messages import (
    Checked,
    Entered,
    Picture,
    Pictures,
    PortFacts,
    Profile,
    Reply,
    Request,
    Subject,
    Thumbnails,
)
from pixloom.app.previews.profiling import profile
from pixloom.app.previews.results import THUMBNAIL_SIZE, Results
from pixloom.app.previews.scene import Scene, scene_of
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import Application
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, KernelError, PixloomError, Place
from pixloom.runtime.execution.pool import available_cores
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.model.single import kernel_graph
from pixloom.runtime.model.trace import footprints_of
from pixloom.runtime.model.validation import validate_document, validate_kernels

_KEPT_DOCUMENTS = 8
_TAP_BYTES = 256 << 20
"""Thumbnails are made in batches whose full-size tensors take about this much."""


class Session:
    """Answers requests, and remembers what it has read, compiled and sent."""

    def __init__(self, tell: Callable[[Entered], object]) -> None:
        self._tell, self._run = tell, 0
        self._documents: dict[Path, Document] = {}
        self._lives: dict[object, Live] = {}
        self._checked: object = None
        self._pictures: dict[str, Picture] = {}
        self._thumbnails: dict[str, NDArray] = {}

    def answer(self, request: Request) -> Iterator[Reply]:
        workspace, subject = self._workspace(request), request.subject
        checked = Checked(_own_kernels(workspace))
        scenes: dict[str, Scene] = {}
        if subject is not None:
            try:
                scenes = self._check(request, subject, workspace, checked)
            except DocumentError as error:
                checked.results = Results(subject.path, list(error.diagnostics))
        for scene in scenes.values():
            scene.shown.announce = partial(self._announce, scene)
        if not request.details:
            if self._checked != (request.visit, checked):
                self._checked = (request.visit, checked)
                yield checked
            yield self._panes(request, scenes)
        diagram = scenes.get("") if subject and not subject.kernel else None
        # State must see every frame, and only the worker that makes the panes does.
        if diagram and diagram.shown.has_state != request.details:
            yield self._taps(diagram)
        if request.details and request.profile:
            threads, phases = available_cores(), []
            for scene in scenes.values():
                with contextlib.suppress(PixloomError):  # the panes' run has reported it
                    phases += profile(scene.shown, threads)
            yield Profile(phases, threads)

    def forget(self) -> None:
        self._lives, self._checked, self._pictures, self._thumbnails = {}, None, {}, {}

    def _announce(self, scene: Scene, place: Place | None) -> None:
        self._tell(Entered(place and scene.local(place)))

    def _workspace(self, request: Request) -> Workspace:
        if request.run != self._run:
            self._run = request.run
            self.forget()
        old = self._documents
        self._documents = {
            path: old[path] if path in old and old[path].tree == tree else Document(path, tree)
            for path, tree in request.trees.items()
        }
        return Workspace(request.root, self._documents, request.trusted)

    def _check(
        self, request: Request, subject: Subject, workspace: Workspace, checked: Checked
    ) -> dict[str, Scene]:
        """Validate, and give the scenes by the prefix of their panes' names."""

        def lives(key: object) -> Live:
            live = self._lives.pop(key, None) or Live(1 if request.details else available_cores())
            self._lives = dict([*self._lives.items(), (key, live)][-_KEPT_DOCUMENTS:])
            live.frame = request.frame
            return live

        scenes = {}
        if subject.path.suffix == ".py":
            is_own = subject.path in workspace.kernel_files
            faults = validate_kernels(subject.path, workspace) if is_own else []
            checked.results = Results(subject.path, faults)
            if subject.kernel:
                document = kernel_graph(workspace, subject.kernel, request.wishes.params)
                scenes[""] = scene_of(document, subject, workspace, lives)
                checked.ports = _ports(scenes[""].shown)
                if request.wishes.params and not faults:
                    checked.results.faults = scenes[""].own.analysis.faults
        elif isinstance(body := (document := workspace.open(subject.path)).body, Application):
            checked.results = Results(subject.path, validate_document(document, workspace))
            for name in body.programs:
                with contextlib.suppress(DocumentError):
                    program = workspace.find(name, "program", Place(subject.path))
                    scenes[f"{name}."] = scene_of(program, subject, workspace, lives)
        else:
            scenes[""] = scene_of(document, subject, workspace, lives)
            checked.results = scenes[""].results(workspace)
        for feed in (feed for scene in scenes.values() for feed in scene.shown.feeds.values()):
            checked.files.append(feed.path)
            checked.frames = max(checked.frames, feed.count)
            checked.rate = checked.rate or feed.rate
        return scenes

    def _panes(self, request: Request, scenes: dict[str, Scene]) -> Pictures:
        reply, sent = Pictures({}, [], []), {}
        for prefix, scene in scenes.items():
            tensors, bits = scene.tensors(), scene.bits()
            wanted = {name: tensors.get(name, "") for name in scene.document.sources}
            for name in request.wishes.pins:
                if scene.document.origin(name):
                    wanted.setdefault(name, tensors.get(name, ""))
            for name in scene.document.sinks:
                tensor = scene.graph.outputs.get(name, "")
                wanted[f"{name} (out)" if name in wanted else name] = tensor
            reply.names += [prefix + name for name in wanted]
            outcome = scene.shown.compute(wanted.values())
            reply.faults += scene.localise(outcome.faults)
            for name, tensor in wanted.items():
                if (array := outcome.arrays.get(tensor)) is None:
                    continue
                note = "a sample photo" if name in scene.stand_ins else ""
                if note and scene.document.kind == "program":
                    note += "; only a batch switches the camera on"
                if tensor in scene.shown.feeds:
                    note = note or scene.shown.feeds[tensor].label(request.frame)
                elif outcome.since:
                    note = f"state since frame {outcome.since + 1}"
                name, kind = prefix + name, scene.shown.model.tensors[tensor].type
                old = self._pictures.get(name)
                if old and old.array is array and old.note == note:
                    sent[name], reply.pictures[name] = old, None
                else:
                    levels = shading.natural_range(array, bits.get(tensor))
                    sent[name] = reply.pictures[name] = Picture(array, kind, levels, note)
        self._pictures = sent
        return reply

    def _taps(self, scene: Scene) -> Thumbnails:
        reply, live, bits = Thumbnails({}, {}, []), scene.shown, scene.bits()
        names: dict[str, list[str]] = {}
        for name, tensor in scene.tensors().items():
            if tensor not in live.model.flat.values:
                names.setdefault(tensor, []).append(name)
        old, self._thumbnails = self._thumbnails, {}
        for batch in _batches(live, list(names)):
            outcome = live.compute(batch)
            reply.faults += scene.localise(outcome.faults)
            for tensor, array in outcome.arrays.items():
                kind = live.model.tensors[tensor].type
                if (image := shading.as_image(array, kind)) is None:
                    reply.summaries |= dict.fromkeys(names[tensor], shading.summary(array, kind))
                    continue
                levels = shading.natural_range(image, bits.get(tensor))
                small = shading.thumbnail(image, levels, THUMBNAIL_SIZE)
                for name in names[tensor]:
                    same = name in old and np.array_equal(old[name], small)
                    reply.images[name] = None if same else small
                    self._thumbnails[name] = small
        return reply


def _batches(live: Live, tensors: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for tensor in tensors:
        batch.append(tensor)
        shape = live.analysis.shapes.get(tensor, ())
        size += math.prod(shape) * live.model.tensors[tensor].type.dtype.size
        if size > _TAP_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _own_kernels(workspace: Workspace) -> dict[str, dict[str, object]]:
    described = {}
    for name, kernel in workspace.own.kernels.items():
        with contextlib.suppress(KernelError):  # validation reports it
            described[PREFIX + name] = describe_kernel(kernel)
    return described


def _ports(live: Live) -> list[PortFacts]:
    """The port properties of a graph's one kernel: as declared, and otherwise as traced."""
    model, facts = live.model, []
    for name, node in model.flat.nodes.items():
        found = footprints_of(model, name) if name in model.traces else {}
        for is_input, ports in ((True, node.signature.inputs), (False, node.signature.outputs)):
            for port in ports.values():
                element = " | ".join(dtype.name for dtype in port.dtypes) if port.dtype else "any"
                traced = found.get(port.name)
                step = port.step or (traced.step if traced else None)
                reach = port.reach or (traced.reach if traced else None)
                facts.append(PortFacts(port.name, is_input, element, port.channels, step, reach))
    return facts


def _end_with_parent() -> None:
    """Without this, a kernel that hangs would outlive an editor that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def serve(link: socket.socket, background: bool) -> None:
    sys.dont_write_bytecode = True  # it would miss a quick edit of a kernel file's neighbour
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if background and hasattr(os, "nice"):
        os.nice(5)
    session = Session(partial(channel.send, link))
    with contextlib.suppress(EOFError, ConnectionError):
        while request := channel.receive(link):
            try:
                for reply in session.answer(request):
                    channel.send(link, reply)
            except Exception as error:  # a bug of ours must not end the previews
                traceback.print_exc()
                session.forget()
                place = Place(request.subject.path if request.subject else request.root)
                channel.send(link, Diagnostic(place, f"the preview failed: {error!r}"))
            channel.send(link, None)
