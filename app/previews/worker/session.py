"""Answers the window's requests: validates a document, and computes its panes and thumbnails."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from pixloom.app.previews import shading
from pixloom.app.previews.protocol.messages import (
    PortInfo,
    PreviewRequest,
    PreviewTarget,
    Profile,
    Replaying,
    Reply,
    RunningHost,
    Thumbnails,
    Validated,
    WorkspaceKernels,
)
from pixloom.app.previews.protocol.results import THUMBNAIL_SIZE, Results
from pixloom.app.previews.worker.cameras import Cameras, camera_inlets
from pixloom.app.previews.worker.context import PreviewContext, context_of
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.app.previews.worker.pictures import PictureMaker
from pixloom.app.previews.worker.profiling import profile
from pixloom.runtime.cores import available_cores
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import Application
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import DocumentError, KernelError, PixloomError, Place
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.model.kernel_graphs import kernel_graph
from pixloom.runtime.model.trace import footprints_of
from pixloom.runtime.model.validation import validate_document, validate_kernels

_KEPT_DOCUMENTS = 8
_TAP_BYTES = 256 << 20
"""Thumbnails are made in batches whose full-size tensors take about this much."""


class PreviewSession:
    """Answers requests, and remembers what it has read, compiled and sent."""

    def __init__(self, send: Callable[[RunningHost], object]) -> None:
        self._send, self._run = send, 0
        self._documents: dict[Path, Document] = {}
        self._evaluators: dict[object, DocumentEvaluator] = {}
        self._last_validated: object = None
        self._pictures, self._cameras = PictureMaker(), Cameras()
        self._is_replaying = False
        self._thumbnails: dict[str, NDArray] = {}

    def answer(self, request: PreviewRequest) -> Iterator[Reply]:
        workspace, target = self._workspace(request), request.target
        validated = Validated()
        self._cameras.switch("off" if request.details else request.camera, request.frame)
        contexts: dict[str, PreviewContext] = {}
        if target is not None:
            try:
                contexts = self._validate(request, target, workspace, validated)
            except DocumentError as error:
                validated.results = Results(target.path, list(error.diagnostics))
        self._cameras.close_unused()
        for context in contexts.values():
            context.shown.announce = partial(self._announce, context)
        if not request.details:
            if _uses_own_kernels(target, contexts):
                yield _own_kernels(workspace)
            if self._last_validated != (request.generation, validated):
                self._last_validated = (request.generation, validated)
                yield validated
            pictures, self._is_replaying = self._pictures.make(request, contexts)
            pictures.faults += self._cameras.faults
            yield pictures
        diagram = contexts.get("") if target and not target.kernel else None
        if diagram and not self._is_replaying:
            # Only the worker that makes the panes sees every frame, and has the camera.
            needs_frames = diagram.shown.has_state or request.camera != "off"
            if needs_frames != request.details:
                yield self._make_thumbnails(diagram)
        if self._is_replaying:
            yield Replaying()
        if request.details and request.profile:
            threads, phases = available_cores(), []
            for context in contexts.values():
                with contextlib.suppress(PixloomError):  # the panes' run has reported it
                    phases += profile(context.shown, threads)
            yield Profile(phases, threads)
        # The palette lists the kernels in any case. Loading them last, and in the background, means
        # that a kernel file which hangs or crashes spoils no document that doesn't use it.
        if request.details:
            yield _own_kernels(workspace)

    def forget(self) -> None:
        self._evaluators, self._last_validated, self._thumbnails = {}, None, {}
        self._pictures = PictureMaker()

    def _announce(self, context: PreviewContext, place: Place | None) -> None:
        self._send(RunningHost(place and context.local(place)))

    def _workspace(self, request: PreviewRequest) -> Workspace:
        if request.run != self._run:
            self._run = request.run
            self.forget()
        old = self._documents
        self._documents = {
            path: old[path] if path in old and old[path].tree == tree else Document(path, tree)
            for path, tree in request.trees.items()
        }
        return Workspace(request.root, self._documents, request.trusted)

    def _validate(
        self,
        request: PreviewRequest,
        target: PreviewTarget,
        workspace: Workspace,
        validated: Validated,
    ) -> dict[str, PreviewContext]:
        """Validate, and return the contexts by the prefix of their panes' names."""

        def evaluators(key: object) -> DocumentEvaluator:
            evaluator = self._evaluators.pop(key, None) or DocumentEvaluator(
                1 if request.details else available_cores()
            )
            self._evaluators = dict(
                [*self._evaluators.items(), (key, evaluator)][-_KEPT_DOCUMENTS:]
            )
            evaluator.frame, evaluator.is_playing = request.frame, request.is_playing
            evaluator.rows = request.options.rows
            return evaluator

        contexts, cameras = {}, self._cameras
        if target.path.suffix == ".py":
            is_own = target.path in workspace.kernel_files
            faults = validate_kernels(target.path, workspace) if is_own else []
            validated.results = Results(target.path, faults)
            if target.kernel:
                document = kernel_graph(workspace, target.kernel, request.options.params)
                contexts[""] = context_of(document, target, workspace, evaluators, cameras)
                validated.ports = _ports(contexts[""].shown)
                if request.options.params and not faults:
                    validated.results.faults = contexts[""].own.analysis.faults
        elif isinstance(body := (document := workspace.open(target.path)).body, Application):
            validated.results = Results(target.path, validate_document(document, workspace))
            for name in body.programs:
                with contextlib.suppress(DocumentError):
                    program = workspace.find(name, "program", Place(target.path))
                    contexts[f"{name}."] = context_of(
                        program, target, workspace, evaluators, cameras
                    )
        else:
            contexts[""] = context_of(document, target, workspace, evaluators, cameras)
            validated.results = contexts[""].results(workspace)
        for reader in (
            reader for context in contexts.values() for reader in context.shown.readers.values()
        ):
            validated.files.append(reader.path)
            validated.frames = max(validated.frames, reader.count)
            validated.rate = validated.rate or reader.rate
        if diagram := contexts.get(""):
            validated.cameras = list(camera_inlets(diagram.shown.model.flat.document))
        return contexts

    def _make_thumbnails(self, context: PreviewContext) -> Thumbnails:
        reply, evaluator = Thumbnails({}, {}, []), context.shown
        names: dict[str, list[str]] = {}
        for name, tensor in context.tensors().items():
            if tensor not in evaluator.model.flat.values:
                names.setdefault(tensor, []).append(name)
        old, self._thumbnails = self._thumbnails, {}
        for batch in _batches(evaluator, list(names)):
            computed = evaluator.compute(batch)
            reply.faults += context.localise(computed.faults)
            self._is_replaying |= computed.replayed is not None
            for tensor, array in computed.arrays.items():
                kind = computed.types[tensor]
                if (image := shading.as_image(array, kind)) is None:
                    reply.summaries |= dict.fromkeys(names[tensor], shading.summary(array, kind))
                    continue
                image, kind = shading.all_channels(image, kind)
                levels = shading.natural_range(image, kind)
                small = shading.thumbnail(image, levels, kind, THUMBNAIL_SIZE)
                for name in names[tensor]:
                    same = name in old and np.array_equal(old[name], small)
                    reply.images[name] = None if same else small
                    self._thumbnails[name] = small
        return reply


def _batches(evaluator: DocumentEvaluator, tensors: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for tensor in tensors:
        batch.append(tensor)
        shape = evaluator.analysis.shapes.get(tensor, ())
        size += math.prod(shape) * evaluator.model.tensors[tensor].type.dtype.size
        if size > _TAP_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _uses_own_kernels(target: PreviewTarget | None, contexts: dict[str, PreviewContext]) -> bool:
    documents = (document for context in contexts.values() for document in context.documents())
    nodes = (node for document in documents for node in document.diagram.nodes.values())
    is_kernel_file = target is not None and target.path.suffix == ".py"
    return is_kernel_file or any((node.kernel or "").startswith(PREFIX) for node in nodes)


def _own_kernels(workspace: Workspace) -> WorkspaceKernels:
    described = {}
    for name, kernel in workspace.own.kernels.items():
        with contextlib.suppress(KernelError):  # validation reports it
            described[PREFIX + name] = describe_kernel(kernel)
    return WorkspaceKernels(described)


def _ports(evaluator: DocumentEvaluator) -> list[PortInfo]:
    """The port properties of a graph's one kernel: as declared, and otherwise as traced."""
    model, info = evaluator.model, []
    for name, node in model.flat.nodes.items():
        found = footprints_of(model, name) if name in model.traces else {}
        for is_input, ports in ((True, node.signature.inputs), (False, node.signature.outputs)):
            for port in ports.values():
                element = " | ".join(dtype.name for dtype in port.dtypes) if port.dtype else "any"
                traced = found.get(port.name)
                step = port.step or (traced.step if traced else None)
                reach = port.reach or (traced.reach if traced else None)
                info.append(PortInfo(port.name, is_input, element, port.channels, step, reach))
    return info
