"""A file that is open in the editor: its content, its history, and whether it is saved."""

from __future__ import annotations

import hashlib
import io
import tokenize
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor, QTextDocument, QUndoCommand, QUndoStack
from PySide6.QtWidgets import QPlainTextDocumentLayout

from pixloom.runtime.documents import storage
from pixloom.runtime.documents.document import Document
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.files import save_bytes

Change = Callable[[Document], Document]
StepCallback = Callable[[bool], None]
"""Called with True each time that a step is done, and with False when it is undone."""


class SaveError(PixloomError):
    """A file wasn't saved, and is as it was."""


def digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


class OpenFile(QObject):
    changed = Signal()
    """Its content is new."""
    state_changed = Signal()
    """It was saved or renamed, or the file on disk is no longer what it was."""

    def __init__(self, path: Path, stored: bytes | None, parent: QObject) -> None:
        super().__init__(parent)
        self.path = path
        self.base = digest(stored)
        """The digest of the file that the edits were made to."""
        self.conflict = False
        """The file changed on disk, and saving would destroy that change."""
        self.missing = stored is None
        self.recovered = False

    @property
    def modified(self) -> bool:
        """Whether closing it would lose something."""
        return self.missing or self.has_edits()

    def has_edits(self) -> bool:
        raise NotImplementedError

    def content(self) -> bytes:
        raise NotImplementedError

    def load(self, content: bytes, label: str) -> None:
        """Take this content, as a step that can be undone. Raises PixloomError."""
        raise NotImplementedError

    def save(self, overwrite: bool = False) -> None:
        """Raises SaveError. Only `overwrite` replaces what another program has written."""
        try:
            content = self.content()
            if not overwrite and digest(self._stored()) not in ("", self.base, digest(content)):
                self.conflict = True
                self.state_changed.emit()
                raise SaveError(f"{self.path.name} has changed on disk; choose a version to keep")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            save_bytes(self.path, content)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SaveError(f"{self.path.name} wasn't saved: {cause}") from None
        self._mark_stored(content)

    def revert(self) -> None:
        """Take what is on disk. Raises PixloomError or OSError."""
        stored = self.path.read_bytes()
        self.load(stored, "Reload from disk")
        self._mark_stored(stored)

    def follow_disk(self) -> None:
        """Reload a file that changed on disk, unless it has changed here too."""
        before = (self.conflict, self.missing)
        try:
            stored = self._stored()
            self.missing = stored is None
            self.conflict = digest(stored) not in ("", self.base)
            if self.conflict and (not self.has_edits() or stored == self.content()):
                self.revert()
        except (PixloomError, OSError, UnicodeError):
            self.conflict = True
        if before != (self.conflict, self.missing):
            self.state_changed.emit()

    def move(self, path: Path) -> None:
        """Follow a rename of the file."""
        self.path = path
        self.state_changed.emit()

    def _stored(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None

    def _mark_stored(self, stored: bytes) -> None:
        self.base = digest(stored)
        self.conflict = self.missing = self.recovered = False
        self._mark_saved()
        self.state_changed.emit()

    def _mark_saved(self) -> None:
        raise NotImplementedError


class OpenDocument(OpenFile):
    def __init__(self, path: Path, stored: bytes | None, parent: QObject) -> None:
        """Raises DocumentError if `stored` is no JSON object."""
        document = Document.new(path) if stored is None else storage.parse(path, stored)
        super().__init__(path, stored, parent)
        self.document = self._saved = document
        self.history = QUndoStack(self)

    def edit(
        self,
        label: str,
        edited: Document,
        merge: object = None,
        on_step: StepCallback | None = None,
    ) -> None:
        """Consecutive edits with an equal `merge` key are one step: use a new key for each drag."""
        if edited != self.document:
            self.history.push(_EditCommand(label, self, edited, merge, on_step))

    def add_step(self, label: str, edited: Document, on_step: StepCallback) -> None:
        """A step that counts even if all that it changes lies in other documents."""
        self.history.push(_EditCommand(label, self, edited, None, on_step))

    def rewrite(self, change: Change, on_disk: bool = False) -> None:
        """Apply a rename to the document and its history, so that undo restores no old name.

        With `on_disk`, the file is changed too, without the unsaved edits. Raises OSError.
        """
        saved = change(self._saved) if on_disk else self._saved
        if saved.tree != self._saved.tree and digest(self._stored()) == self.base:
            storage.save(saved)
            self.base, self._saved = digest(storage.render(saved)), saved
        for index in range(self.history.count()):
            step = self.history.command(index)
            assert isinstance(step, _EditCommand)
            step.before, step.after = change(step.before), change(step.after)
        if (changed := change(self.document)) != self.document:
            self.show(changed)

    def move(self, path: Path) -> None:
        self.path, self._saved = path, replace(self._saved, path=path)
        self.rewrite(lambda document: replace(document, path=path))
        super().move(path)

    def show(self, document: Document) -> None:
        self.document = document
        self.changed.emit()

    def content(self) -> bytes:
        return storage.render(self.document)

    def load(self, content: bytes, label: str) -> None:
        self.edit(label, storage.parse(self.path, content))

    def has_edits(self) -> bool:
        return self.document.tree != self._saved.tree

    def _mark_saved(self) -> None:
        self._saved = self.document
        self.history.setClean()


class _EditCommand(QUndoCommand):
    def __init__(
        self,
        label: str,
        target: OpenDocument,
        after: Document,
        merge: object,
        on_step: StepCallback | None,
    ) -> None:
        super().__init__(label)
        self.target, self.before, self.after = target, target.document, after
        self.merge, self.on_step = merge, on_step

    def id(self) -> int:
        return -1 if self.merge is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _EditCommand) or other.merge != self.merge:
            return False
        self.after = other.after
        self.setObsolete(self.after == self.before)
        return True

    def redo(self) -> None:
        self.target.show(self.after)
        if self.on_step:
            self.on_step(True)

    def undo(self) -> None:
        self.target.show(self.before)
        if self.on_step:
            self.on_step(False)


class OpenText(OpenFile):
    """A kernel file, or a document whose JSON is broken. It is saved as it was encoded."""

    def __init__(self, path: Path, stored: bytes | None, parent: QObject) -> None:
        """Raises PixloomError if `stored` is no text."""
        super().__init__(path, stored, parent)
        self.text = QTextDocument(self)
        self.text.setDocumentLayout(QPlainTextDocumentLayout(self.text))
        self.text.setPlainText(self._decode(stored or b""))
        self._saved = self.source
        self.text.contentsChanged.connect(self.changed)

    @property
    def source(self) -> str:
        return self.text.toRawText().replace("\u2029", "\n")

    def replace_source(self, source: str) -> None:
        if source != self.source:
            cursor = QTextCursor(self.text)
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(source)

    def content(self) -> bytes:
        return self.source.replace("\n", self._newline).encode(self._encoding)

    def load(self, content: bytes, label: str) -> None:
        self.replace_source(self._decode(content))

    def _decode(self, content: bytes) -> str:
        try:
            encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            text = content.decode(encoding)
        except (SyntaxError, UnicodeError):
            raise PixloomError(f"{self.path.name} isn't UTF-8; save it as UTF-8") from None
        self._encoding, self._newline = encoding, "\r\n" if "\r\n" in text else "\n"
        return text.replace("\r\n", "\n")

    def has_edits(self) -> bool:
        return self.source != self._saved

    def _mark_saved(self) -> None:
        self._saved = self.source
