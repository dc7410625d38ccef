"""Makes a program's expectations follow the renames of its inlets and outlets."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pixloom.app.project.open_files import OpenDocument
from pixloom.app.project.project import Project
from pixloom.runtime.documents.document import Document
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.review import expectations, renames
from pixloom.runtime.review.renames import Renames


class ExpectedNames(QObject):
    """A rename is an unsaved edit, so the expectations' file gets it once the program is saved."""

    failed = Signal(str)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._project = project
        self._seen: dict[OpenDocument, Document] = {}
        self._pending: dict[OpenDocument, Renames] = {}
        project.opened_document.connect(self._start)
        project.state_changed.connect(self._follow)

    def pending(self, path: Path) -> Renames:
        opened = self._project.opened.get(path)
        return self._pending.get(opened, Renames()) if opened else Renames()

    def _start(self, opened: OpenDocument) -> None:
        if opened.document.kind != "app":
            self._seen[opened] = opened.document

    def _follow(self) -> None:
        """One edit at a time, which leaves no doubt about what was renamed."""
        for opened, before in list(self._seen.items()):
            if opened.document is not before:
                self._seen[opened] = opened.document
                step = renames.between(before, opened.document)
                self._pending[opened] = self._pending.get(opened, Renames()).then(step)
            if opened in self._pending and not opened.modified:
                self._save(opened.document, self._pending.pop(opened))

    def _save(self, document: Document, renamed: Renames) -> None:
        path = expectations.path_for(document.path)
        if not renamed or not path.exists():
            return
        try:
            before = expectations.read(path)
            if (after := renames.following(before, renamed)) != before:
                expectations.save(replace(after, outlets=renames.wires_of(document)))
        except (DocumentError, OSError) as error:
            self.failed.emit(f"{path.name} didn't get the new names: {error}")
