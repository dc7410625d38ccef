"""The workspace as the editor has it: its open documents, each with its undo history."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from pixloom.runtime.documents import storage
from pixloom.runtime.documents.document import Document, name_fault
from pixloom.runtime.documents.edits import EditError
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.model.describe import describe_kernel


class OpenDocument(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.history = document, QUndoStack(self)

    def edit(self, label: str, edited: Document) -> None:
        if edited != self.document:
            self.history.push(_Step(label, self, edited))

    def show(self, document: Document) -> None:
        self.document = document
        self.changed.emit()

    def save(self) -> None:
        storage.save(self.document)
        self.history.setClean()


class _Step(QUndoCommand):
    def __init__(self, label: str, target: OpenDocument, after: Document) -> None:
        super().__init__(label)
        self.target, self.before, self.after = target, target.document, after

    def redo(self) -> None:
        self.target.show(self.after)

    def undo(self) -> None:
        self.target.show(self.before)


class Project(QObject):
    changed = Signal()
    """The documents or the kernels are no longer what they were."""

    def __init__(self, root: Path, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.root = root
        self.opened: dict[Path, OpenDocument] = {}
        self._registry = {name: describe_kernel(k) for name, k in registry().kernels.items()}
        self.kernels: dict[str, dict[str, Any]] = self._registry
        """Each kernel's description, by the name that a node gives it."""

    def snapshot(self) -> Workspace:
        """Workspace kernels run only in the worker, so this one doesn't load them."""
        return Workspace(self.root, self.unsaved(), trusted=False)

    def unsaved(self) -> dict[Path, Document]:
        return {path: opened.document for path, opened in self.opened.items()}

    def set_own_kernels(self, own: dict[str, dict[str, Any]]) -> None:
        if self._registry | own != self.kernels:
            self.kernels = self._registry | own
            self.changed.emit()

    def open(self, path: Path) -> OpenDocument:
        if path not in self.opened:
            self.opened[path] = OpenDocument(storage.read(path), self)
            self.opened[path].changed.connect(self.changed)
        return self.opened[path]

    def create(self, name: str, kind: str) -> Path:
        path = self.snapshot().path(name, kind)
        if fault := name_fault(name) or (path.exists() and f"{path.name} exists already"):
            raise EditError(fault)
        storage.save(Document.new(path))
        self.changed.emit()
        return path
