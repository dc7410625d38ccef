"""The workspace as the editor has it: its open documents, each with its undo history."""

from __future__ import annotations

from collections.abc import Mapping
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

    def edit(self, label: str, edited: Document, merge: object = None) -> None:
        """Edits in a row with an equal `merge` key are one step: use a new key for each drag."""
        if edited != self.document:
            self.history.push(_Step(label, self, edited, merge))

    def show(self, document: Document) -> None:
        self.document = document
        self.changed.emit()

    def save(self) -> None:
        storage.save(self.document)
        self.history.setClean()


class _Step(QUndoCommand):
    def __init__(self, label: str, target: OpenDocument, after: Document, merge: object) -> None:
        super().__init__(label)
        self.target, self.before, self.after, self.merge = target, target.document, after, merge

    def id(self) -> int:
        return -1 if self.merge is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Step) or other.merge != self.merge:
            return False
        self.after = other.after
        self.setObsolete(self.after == self.before)
        return True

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

    def create(self, name: str, kind: str, tree: Mapping[str, Any] | None = None) -> Path:
        """Save a new document. Raises EditError for a name that is taken or can't be used."""
        path = self.snapshot().path(name, kind)
        if fault := name_fault(name) or (path.exists() and f"{path.name} exists already"):
            raise EditError(fault)
        storage.save(Document(path, tree) if tree else Document.new(path))
        self.changed.emit()
        return path
