"""Watches a program and the files that it reads, and makes a new `Source` when any changes."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from pixloom.app.chain.expected_names import ExpectedNames
from pixloom.app.project.project import Project
from pixloom.app.review.messages import Source
from pixloom.runtime.documents.schema import DRAWING_KEYS
from pixloom.runtime.documents.storage import stamp

_DISK_DELAY_MS = 300
"""A folder that is being filled changes many times in a row."""
_MOST_WATCHED = 200
"""The system allows only so many watches. The other folders are looked at after each edit."""


class SourceWatcher(QObject):
    changed = Signal(bool, bool)
    """Whether the user has edited something, and whether that began a new step of a history."""

    def __init__(self, parent: QObject, project: Project, names: ExpectedNames) -> None:
        super().__init__(parent)
        self._project, self._names = project, names
        self._version = self._run = 0
        self._contents: object = None
        self._steps: object = None
        self._stamps: Mapping[Path, object] = {}
        self.is_writing = False
        """The worker is saving marks, so the stamps that it sent are about to be renewed."""
        self._watcher = QFileSystemWatcher(self)
        # A step changes its document before the history counts it, so edits wait a turn too.
        self._edit_timer = QTimer(self, singleShot=True, interval=0)
        self._disk_timer = QTimer(self, singleShot=True, interval=_DISK_DELAY_MS)
        for timer in (self._edit_timer, self._disk_timer):
            timer.timeout.connect(self.look)
        project.edited.connect(self._edit_timer.start)
        self._watcher.fileChanged.connect(self._look_later)
        self._watcher.directoryChanged.connect(self._look_later)

    @property
    def is_due(self) -> bool:
        return self._edit_timer.isActive()

    def source(self, path: Path, inlets: Mapping[str, Path], afresh: bool = False) -> Source:
        """A new version. With `afresh`, the worker reads everything again."""
        project = self._project
        self._version, self._run = self._version + 1, self._run + afresh
        self._contents, self._steps, self._stamps = self._content_key(), self._step_key(), {}
        trees = {file: opened.document.tree for file, opened in project.opened.items()}
        return Source(
            project.root, project.trusted, trees, path, inlets, self._names.pending(path),
            self._version, self._run,
        )  # fmt: skip

    def watch(self, stamps: Mapping[Path, object]) -> None:
        self._stamps, watcher = stamps, self._watcher
        present = [
            str(path) for path in (self._project.root, *stamps)[:_MOST_WATCHED] if stamp(path)
        ]
        watched = {*watcher.files(), *watcher.directories()}
        if gone := watched.difference(present):
            watcher.removePaths(list(gone))
        if new := set(present) - watched:
            watcher.addPaths(list(new))

    def look(self) -> None:
        self._edit_timer.stop()
        if self._content_key() != self._contents:
            self.changed.emit(True, self._step_key() != self._steps)
        elif self.is_writing:
            self._look_later()
        elif any(stamp(path) != known for path, known in self._stamps.items()):
            self.changed.emit(False, False)

    def close(self) -> None:
        self.blockSignals(True)

    def _look_later(self) -> None:
        if not self._disk_timer.isActive():
            self._disk_timer.start()

    def _content_key(self) -> object:
        """Unlike the previews' key, it stays the same when a tab is opened."""
        project, undrawn = self._project, dict.fromkeys(DRAWING_KEYS)
        trees = {path: {**each.tree, **undrawn} for path, each in project.documents().items()}
        return project.trusted, trees, [stamp(file) for file in project.kernel_files]

    def _step_key(self) -> object:
        """It stays the same during a drag, whose edits merge into one step."""
        project = self._project
        steps = {opened: opened.history.index() for opened in project.opened.values()}
        return {o: at for o, at in steps.items() if at}, [*map(stamp, project.kernel_files)]
