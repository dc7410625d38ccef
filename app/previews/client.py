"""Keeps validation and previews up with the edits, through two workers.

The first validates and fills the panes, with no taps but the pinned ones. The second follows with
thumbnails and the profile, so that those never hold up a slider.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from pixloom.app.previews.lane import Lane
from pixloom.app.previews.messages import (
    Checked,
    Picture,
    Pictures,
    Profile,
    Request,
    Subject,
    Thumbnails,
    Wishes,
)
from pixloom.app.previews.results import Results
from pixloom.app.project import Project
from pixloom.runtime.documents.document import kind_of
from pixloom.runtime.errors import Diagnostic, Place
from pixloom.runtime.ir.tensors import NDArray

T = TypeVar("T")

_DETAILS_MS = 60
"""The least time from one round of thumbnails to the next."""


def _completed(news: Mapping[str, T | None], last: Mapping[str, T]) -> dict[str, T]:
    return {name: last[name] if item is None else item for name, item in news.items()}


class Previews(QObject):
    checked = Signal(Checked)
    results_changed = Signal(Results)
    pictures_changed = Signal()
    profiled = Signal(Profile)
    settled = Signal()
    """The panes show the newest request."""
    working = Signal(float)
    """For how many seconds a worker has been at one request, or 0."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project
        self.subject: Subject | None = None
        self.results: Results | None = None
        self.pictures: dict[str, Picture] = {}
        self.names: list[str] = []
        """Of the panes, with a picture or without."""
        self._request = Request(project.root, False, {})
        self._substance: object = None
        self._panes, self._details = Lane(self, False), Lane(self, True)
        self._sent_pictures: dict[str, Picture] = {}
        self._sent_thumbnails: dict[Lane, dict[str, NDArray]] = {}
        self._found: list[Diagnostic] = []
        self._failed: dict[Lane, list[Diagnostic]] = {}
        self._details_due = QTimer(self, singleShot=True, interval=_DETAILS_MS)
        self._details_due.timeout.connect(self._ask_details)
        self._watch = QTimer(self, interval=100)
        self._watch.timeout.connect(self._look_at_time)
        self._panes.finished.connect(self._finish)
        for lane in (self._panes, self._details):
            lane.replied.connect(lambda request, reply, lane=lane: self._take(lane, request, reply))
            lane.finished.connect(self._look_at_time)
            lane.died.connect(lambda request, how, lane=lane: self._mourn(lane, request, how))
        self._panes.start()
        project.edited.connect(self.refresh)

    @property
    def idle(self) -> bool:
        return not (self._panes.running or self._details.running or self._details_due.isActive())

    def show(self, subject: Subject | None, wishes: Wishes) -> None:
        self.subject, self.results, self._failed, self.names = subject, None, {}, []
        self._ask(subject=subject, wishes=wishes, visit=self._request.visit + 1)

    def wish(self, wishes: Wishes) -> None:
        if wishes != self._request.wishes:
            self._ask(wishes=wishes)

    def seek(self, frame: int) -> None:
        self._ask(frame=frame)

    def want_profile(self, wanted: bool) -> None:
        self._request = replace(self._request, profile=wanted)
        if wanted:
            self._details_due.start()
            self._watch.start()

    def run(self) -> None:
        """Read, validate and compute everything afresh."""
        self._ask(run=self._request.run + 1)

    def refresh(self) -> None:
        """Follow an edit, unless it only moved blocks or saved a document."""
        if self.project.substance() != self._substance:
            self._ask()

    def stop(self) -> None:
        """End what is running. The next edit starts it again."""
        self._details_due.stop()
        for lane in (self._panes, self._details):
            if lane.running:  # perhaps still for an earlier tab, with this one's request waiting
                place = lane.place if lane.running.visit == self._request.visit else None
                lane.stop()
                message = "the preview was stopped; Run or an edit starts it again"
                self._fail(lane, self._request, message, place)
        self._look_at_time()

    def close(self) -> None:
        self.project.edited.disconnect(self.refresh)
        self.blockSignals(True)
        self._details_due.stop()
        self._watch.stop()
        self._panes.stop()
        self._details.stop()

    def _ask(self, **changes: object) -> None:
        trees = {path: opened.document.tree for path, opened in self.project.opened.items()}
        fields: dict[str, object] = {"trees": trees, "trusted": self.project.trusted, **changes}
        self._request = replace(self._request, **fields)  # type: ignore[arg-type]
        self._panes.ask(self._request)
        self._substance = self.project.substance()
        if not self._watch.isActive():
            self._watch.start()

    def _ask_details(self) -> None:
        is_diagram = self.subject and kind_of(self.subject.path) in ("graph", "program")
        if is_diagram or (self.subject and self._request.profile):
            self._details.ask(replace(self._request, details=True))

    def _finish(self, _: Request) -> None:
        if not self._details_due.isActive():
            self._details_due.start()
        if not self._panes.running:
            self.settled.emit()

    def _look_at_time(self) -> None:
        self.working.emit(max(self._panes.seconds, self._details.seconds))
        if self.idle:
            self._watch.stop()

    def _take(self, lane: Lane, request: Request, reply: object) -> None:
        is_current = request.visit == self._request.visit
        if isinstance(reply, Checked):
            self.project.set_own_kernels(reply.kernels)
            if is_current:
                self._take_checked(reply)
        elif isinstance(reply, Pictures):
            self._sent_pictures = _completed(reply.pictures, self._sent_pictures)
            if is_current:
                self.pictures, self.names = self._sent_pictures, reply.names
                self.pictures_changed.emit()
                if reply.faults != self._failed.get(lane, []):
                    self._failed[lane] = reply.faults
                    self._publish()
        elif isinstance(reply, Thumbnails):
            images = _completed(reply.images, self._sent_thumbnails.get(lane, {}))
            self._sent_thumbnails[lane] = images
            if is_current:
                self._failed[self._details] = reply.faults
                self._publish(thumbnails=images, summaries=reply.summaries)
        elif isinstance(reply, Diagnostic):
            self._fail(lane, request, reply.message)
        elif isinstance(reply, Profile) and is_current:
            self.profiled.emit(reply)

    def _take_checked(self, checked: Checked) -> None:
        self.project.watch(checked.files)
        self.checked.emit(checked)
        if (results := checked.results) is None:
            return
        if old := self.results:  # until the new ones come, so that nodes don't flicker
            results.thumbnails, results.summaries = old.thumbnails, old.summaries
        self.results, self._found, self._failed = results, results.faults, {}
        self._publish()

    def _mourn(self, lane: Lane, request: Request, how: str) -> None:
        if lane is self._panes:
            self._details_due.stop()
        message = (
            f"{'its' if lane.place else 'a'} kernel crashed the preview ({how}); your work is safe"
        )
        self._fail(lane, request, message, lane.place)
        self._look_at_time()

    def _fail(self, lane: Lane, request: Request, message: str, place: Place | None = None) -> None:
        if self.subject is None or request.visit != self._request.visit:
            return
        if self.results is None:
            self.results, self._found = Results(self.subject.path), []
        self._failed[lane] = [Diagnostic(place or Place(self.subject.path), message)]
        if lane is self._panes:  # what they show is no longer the document's result
            self.pictures = {}
            self.pictures_changed.emit()
        self._publish(thumbnails={}, summaries={})

    def _publish(self, **changes: object) -> None:
        if self.results is not None:
            faults = [*self._found, *(f for faults in self._failed.values() for f in faults)]
            fields: dict[str, object] = {"faults": list(dict.fromkeys(faults)), **changes}
            self.results = replace(self.results, **fields)  # type: ignore[arg-type]
            self.results_changed.emit(self.results)
