"""Keeps validation and previews up to date with the edits, through two workers.

The foreground worker validates, and computes only what the panes show. The background worker then
makes the thumbnails, the profile and the list of kernels, so that those never delay a slider.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from pixloom.app.previews.protocol.messages import (
    CameraMode,
    Picture,
    Pictures,
    PreviewOptions,
    PreviewRequest,
    PreviewTarget,
    Profile,
    Replaying,
    Thumbnails,
    Validated,
    WorkspaceKernels,
)
from pixloom.app.previews.protocol.results import Results
from pixloom.app.previews.worker_process import WorkerProcess
from pixloom.app.project.project import Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document, kind_of
from pixloom.runtime.errors import Diagnostic, Place
from pixloom.runtime.ir.tensors import NDArray

T = TypeVar("T")

_DETAILS_MS = 60
"""The least time from one round of thumbnails to the next."""
_DRAG_SECONDS = 0.25
"""The same while edits keep coming, as in a drag, whose own result needs the processor."""


def _with_unchanged(received: Mapping[str, T | None], last: Mapping[str, T]) -> dict[str, T]:
    return {name: last[name] if item is None else item for name, item in received.items()}


def _reading(document: Document, files: Mapping[str, Path]) -> Document:
    section, key = ("inlets", "path") if document.kind == "program" else ("inputs", "sample")
    for name in (name for name in files if name in document.sources):
        document = edits.put(document, (section, name, key), str(files[name]))
    return document


def _without_sizes(results: Results) -> object:
    types = [
        {name: info.type for name, info in d.items()} for d in (results.tensors, results.examples)
    ]
    return results.faults, results.kernels, results.overrides, types


class PreviewClient(QObject):
    validated = Signal(Validated)
    results_changed = Signal(Results)
    pictures_changed = Signal()
    profiled = Signal(Profile)
    caught_up = Signal()
    """The panes show the newest request."""
    working = Signal(float)
    """For how many seconds a worker has worked on one request, or 0."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project
        self.target: PreviewTarget | None = None
        self.results: Results | None = None
        self.pictures: dict[str, Picture] = {}
        self.contents = Pictures({}, [], [])
        """The last reply with pictures. It names the panes and describes the stage."""
        self._request = PreviewRequest(project.root, False, {})
        self.stand_ins: Mapping[Path, Mapping[str, Path]] = {}
        """For a document, the files that its inlets or inputs read in place of their own."""
        self._content_key: object = None
        self._kernels_serial, self._is_replaying = 0, False
        self._foreground, self._background = WorkerProcess(self, False), WorkerProcess(self, True)
        self._sent_pictures: dict[str, Picture] = {}
        self._sent_thumbnails: dict[WorkerProcess, dict[str, NDArray]] = {}
        self._validation_faults: list[Diagnostic] = []
        self._run_faults: dict[WorkerProcess, list[Diagnostic]] = {}
        self._details_asked = 0.0
        self._details_due = QTimer(self, singleShot=True, interval=_DETAILS_MS)
        self._details_due.timeout.connect(self._ask_details)
        self._sizes_due = QTimer(self, singleShot=True, interval=_DETAILS_MS)
        self._sizes_due.timeout.connect(self._publish)
        self._progress_timer = QTimer(self, interval=100)
        self._progress_timer.timeout.connect(self._report_progress)
        self._foreground.finished.connect(self._finish)
        for worker in (self._foreground, self._background):
            worker.replied.connect(
                lambda request, reply, worker=worker: self._receive(worker, request, reply)
            )
            worker.finished.connect(self._report_progress)
            worker.died.connect(
                lambda request, how, worker=worker: self._report_crash(worker, request, how)
            )
        self._foreground.start()
        project.edited.connect(self.refresh)

    @property
    def idle(self) -> bool:
        is_due = self._details_due.isActive() or self._sizes_due.isActive()
        return not (self._foreground.running or self._background.running or is_due)

    @property
    def frame(self) -> int:
        return self._request.frame

    def show(
        self, target: PreviewTarget | None, options: PreviewOptions, frame: int | None = None
    ) -> None:
        """With no `frame`, it has the inputs of the last target, and those go on as they are."""
        self.target, self.results, self._run_faults = target, None, {}
        self.contents = Pictures({}, [], [])
        inputs = {} if frame is None else {"frame": frame, "is_playing": False, "camera": "off"}
        self._send(
            target=target, options=options, generation=self._request.generation + 1, **inputs
        )

    def set_options(self, options: PreviewOptions) -> None:
        if options != self._request.options:
            self._send(options=options)

    def seek(self, frame: int) -> None:
        self._send(frame=frame)

    def set_playing(self, is_playing: bool) -> None:
        if is_playing:
            self._request = replace(self._request, is_playing=True)
        elif self._request.is_playing:  # an edit on the way may have left the state inexact
            self._send(is_playing=False)

    def set_camera(self, mode: CameraMode) -> None:
        if mode != self._request.camera:
            self._send(camera=mode)

    def want_profile(self, wanted: bool) -> None:
        self._request = replace(self._request, profile=wanted)
        if wanted:
            self._details_due.start()
            self._progress_timer.start()

    def run(self) -> None:
        """Read, validate and compute everything afresh."""
        self._send(run=self._request.run + 1)

    def refresh(self) -> None:
        """Follow an edit, unless it only moved blocks or saved a document."""
        if self.project.content_key() != self._content_key:
            self._send()

    def stop(self) -> None:
        """Kill the workers that are busy. The next edit starts it again."""
        self._details_due.stop()
        for worker in (self._foreground, self._background):
            if worker.running:  # perhaps still for an earlier tab, with this one's request waiting
                place = (
                    worker.place if worker.running.generation == self._request.generation else None
                )
                worker.stop()
                message = "the preview was stopped; Run or an edit starts it again"
                self._fail(worker, self._request, message, place)
        self._report_progress()

    def close(self) -> None:
        self.project.edited.disconnect(self.refresh)
        self.blockSignals(True)
        for timer in (self._details_due, self._sizes_due, self._progress_timer):
            timer.stop()
        self._foreground.stop()
        self._background.stop()

    def _send(self, **changes: object) -> None:
        trees = {
            path: _reading(opened.document, self.stand_ins.get(path, {})).tree
            for path, opened in self.project.opened.items()
        }
        fields: dict[str, object] = {"trees": trees, "trusted": self.project.trusted, **changes}
        fields["serial"] = self._request.serial + 1
        self._request = replace(self._request, **fields)  # type: ignore[arg-type]
        self._foreground.ask(self._request)
        self._content_key = self.project.content_key()
        if not self._progress_timer.isActive():
            self._progress_timer.start()

    def _ask_details(self) -> None:
        if self._foreground.running and monotonic() < self._details_asked + _DRAG_SECONDS:
            return  # the end of that request asks again
        self._details_asked = monotonic()
        is_diagram = self.target and kind_of(self.target.path) in ("graph", "program")
        has_kernels = self.project.kernel_files or self.project.has_own_kernels
        if is_diagram or has_kernels or (self.target and self._request.profile):
            self._background.ask(replace(self._request, details=True))

    def _finish(self, _: PreviewRequest) -> None:
        is_replaying, self._is_replaying = self._is_replaying, False
        if is_replaying and not self._foreground.running:
            self._foreground.ask(self._request)
        if not self._details_due.isActive():
            self._details_due.start()
        if not self._foreground.running:
            self.caught_up.emit()

    def _report_progress(self) -> None:
        self.working.emit(max(self._foreground.seconds, self._background.seconds))
        if self.idle:
            self._progress_timer.stop()

    def _receive(self, worker: WorkerProcess, request: PreviewRequest, reply: object) -> None:
        is_current = request.generation == self._request.generation
        if isinstance(reply, WorkspaceKernels):
            if request.serial > self._kernels_serial:  # either worker may be the first to reply
                self._kernels_serial = request.serial
                self.project.set_own_kernels(reply.descriptions)
        elif isinstance(reply, Validated) and is_current:
            self._receive_validated(reply)
        elif isinstance(reply, Pictures):
            self._sent_pictures = _with_unchanged(reply.pictures, self._sent_pictures)
            if is_current:
                self.pictures, self.contents = self._sent_pictures, reply
                self.pictures_changed.emit()
                if reply.faults != self._run_faults.get(worker, []):
                    self._run_faults[worker] = reply.faults
                    self._publish()
        elif isinstance(reply, Thumbnails):
            images = _with_unchanged(reply.images, self._sent_thumbnails.get(worker, {}))
            self._sent_thumbnails[worker] = images
            if is_current:
                self._run_faults[self._background] = reply.faults
                self._publish(thumbnails=images, summaries=reply.summaries)
        elif isinstance(reply, Replaying):
            self._is_replaying = True
        elif isinstance(reply, Diagnostic):
            self._fail(worker, request, reply.message)
        elif isinstance(reply, Profile) and is_current:
            self.profiled.emit(reply)

    def _receive_validated(self, validated: Validated) -> None:
        self.project.watch(validated.files)
        self.validated.emit(validated)
        if (results := validated.results) is None:
            return
        if old := self.results:  # until the new ones come, so that nodes don't flicker
            results.thumbnails, results.summaries = old.thumbnails, old.summaries
        self.results, self._validation_faults, self._run_faults = results, results.faults, {}
        if not (old and _without_sizes(old) == _without_sizes(results)):
            self._publish()
        elif not self._sizes_due.isActive():  # a dragged crop shows before its wires' labels
            self._sizes_due.start()

    def _report_crash(self, worker: WorkerProcess, request: PreviewRequest, how: str) -> None:
        if worker is self._foreground:
            self._details_due.stop()
        message = f"{'its' if worker.place else 'a'} kernel crashed the preview ({how})"
        message += "; your work is safe"
        self._fail(worker, request, message, worker.place)
        self._report_progress()

    def _fail(
        self,
        worker: WorkerProcess,
        request: PreviewRequest,
        message: str,
        place: Place | None = None,
    ) -> None:
        if self.target is None or request.generation != self._request.generation:
            return
        if self.results is None:
            self.results, self._validation_faults = Results(self.target.path), []
        self._run_faults[worker] = [Diagnostic(place or Place(self.target.path), message)]
        if worker is self._foreground:  # the panes no longer show the document's result
            self.pictures = {}
            self.pictures_changed.emit()
        self._publish(thumbnails={}, summaries={})

    def _publish(self, **changes: object) -> None:
        self._sizes_due.stop()
        if self.results is not None:
            faults = [
                *self._validation_faults,
                *(f for faults in self._run_faults.values() for f in faults),
            ]
            fields: dict[str, object] = {"faults": list(dict.fromkeys(faults)), **changes}
            self.results = replace(self.results, **fields)  # type: ignore[arg-type]
            self.results_changed.emit(self.results)
