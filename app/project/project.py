"""The workspace as the editor has it: the files on disk, and those open with their edits."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from pixloom.app.project.open_files import (
    Change,
    OpenDocument,
    OpenFile,
    OpenText,
    SaveError,
    StepCallback,
)
from pixloom.app.user_data import preferences
from pixloom.runtime.documents import edits, storage, taps, uses
from pixloom.runtime.documents.document import BlockId, Document, name_fault
from pixloom.runtime.documents.edits import EditError
from pixloom.runtime.documents.schema import DRAWING_KEYS
from pixloom.runtime.documents.storage import stamp
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.model.describe import describe_registry

_RESCAN_DELAY_MS = 60
"""Other editors save in several steps, so the rescan waits for the last one."""
_INTERFACE = ("inputs", "outputs", "variables", "constants")


class Project(QObject):
    changed = Signal()
    """The kernels, the list of files or a graph's ports and variables are new."""
    edited = Signal()
    """Something that a preview may depend on is new, here or on disk."""
    state_changed = Signal()
    """A file was changed, saved or renamed, or came into conflict with the disk."""
    opened_document = Signal(OpenDocument)
    kernel_changed = Signal(object, object)
    """A workspace kernel's descriptions before and after an edit of its code."""

    def __init__(self, root: Path, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.root = root.absolute()
        self.trusted = preferences.is_trusted(self.root)
        self.opened: dict[Path, OpenDocument] = {}
        self.texts: dict[Path, OpenText] = {}
        self.kernel_files: list[Path] = []
        self.paths: list[Path] = []
        """The documents and the kernel files on disk."""
        self._registry = describe_registry()
        self.kernels: dict[str, dict[str, Any]] = self._registry
        """Each kernel's description, by the name that a node gives it."""
        self._last_loaded: dict[str, dict[str, Any]] = {}
        self._stored: dict[Path, Document] = {}
        self._stamps: dict[Path, object] = {}
        self._media: list[Path] = []
        self._interfaces: object = None
        self._snapshot: Workspace | None = None
        self._watcher = QFileSystemWatcher(self)
        self._rescan_timer = QTimer(self, singleShot=True, interval=_RESCAN_DELAY_MS)
        self._rescan_timer.timeout.connect(self.rescan)
        self._watcher.fileChanged.connect(self._schedule_rescan)
        self._watcher.directoryChanged.connect(self._schedule_rescan)
        self.rescan()

    @property
    def files(self) -> list[OpenFile]:
        return [*self.opened.values(), *self.texts.values()]

    @property
    def has_own_kernels(self) -> bool:
        return len(self.kernels) > len(self._registry)

    def snapshot(self) -> Workspace:
        """Workspace kernels run only in the worker, so this one doesn't load them."""
        if self._snapshot is None:
            self._snapshot = Workspace(self.root, self.documents(), trusted=False)
        return self._snapshot

    def documents(self) -> dict[Path, Document]:
        """Every document that can be read, with its unsaved edits."""
        return self._stored | {path: opened.document for path, opened in self.opened.items()}

    def content_key(self) -> object:
        """A value that changes whenever the previews may. Moving blocks doesn't change it."""
        edited = {
            path: (opened.document.faults, {**opened.document.tree, **dict.fromkeys(DRAWING_KEYS)})
            for path, opened in self.opened.items()
        }
        return self.trusted, self._stamps | edited

    def trust(self) -> None:
        preferences.trust(self.root)
        self.trusted = True
        self.changed.emit()
        self.edited.emit()

    def set_own_kernels(self, own: dict[str, dict[str, Any]]) -> None:
        """Take the workspace's kernels. One that differs only in its name counts as renamed."""
        if self._registry | own == self.kernels:
            return
        self.kernels = self._registry | own
        before, self._last_loaded = self._last_loaded, self._last_loaded | own
        for name, now in own.items():
            alike = [
                old
                for old, was in before.items()
                if old not in own and name not in before and was | {"name": now["name"]} == now
            ]
            was = self._last_loaded.pop(alike[0], now) if len(alike) == 1 else before.get(name, now)
            if was != now:
                self.kernel_changed.emit(was, now)
        self.changed.emit()

    def open(self, path: Path) -> OpenDocument:
        """Raises DocumentError."""
        if path not in self.opened:
            self.adopt(OpenDocument(path, storage.read_bytes(path), self))
        return self.opened[path]

    def open_text(self, path: Path) -> OpenText:
        """Raises PixloomError."""
        if path not in self.texts:
            self.adopt(OpenText(path, storage.read_bytes(path), self))
        return self.texts[path]

    def adopt(self, file: OpenFile) -> None:
        if isinstance(file, OpenDocument):
            self.opened[file.path] = file
            file.changed.connect(self._follow_edit)
            self.opened_document.emit(file)
        elif isinstance(file, OpenText):
            self.texts[file.path] = file
        file.changed.connect(self.state_changed)
        file.state_changed.connect(self.state_changed)

    def forget(self, path: Path) -> None:
        """Drop an open file and its edits."""
        self.opened.pop(path, None)
        self.texts.pop(path, None)
        self._follow_edit()
        self.state_changed.emit()

    def move(self, path: Path, target: Path) -> None:
        """Rename a file, which keeps its edits if it is open. Raises OSError."""
        path.rename(target)
        self._stored.pop(path, None)
        if opened := self.opened.pop(path, None):
            self.opened[target] = opened
            opened.move(target)
        if text := self.texts.pop(path, None):
            self.texts[target] = text
            text.move(target)
        self.rescan()

    def free_path(self, name: str, kind: str) -> Path:
        """Where a new document goes. Raises EditError if the name is taken or can't be used."""
        path = self.snapshot().path(name, kind)
        if fault := name_fault(name):
            raise EditError(fault)
        if path.exists() or path in self.opened:
            raise EditError(f"{path.name} exists already")
        return path

    def create(self, name: str, kind: str, tree: Mapping[str, Any] | None = None) -> Path:
        """Save a new document. Raises EditError."""
        path = self.free_path(name, kind)
        try:
            storage.save(Document(path, tree) if tree else Document.new(path))
        except OSError as error:
            raise EditError(f"{path.name} can't be written: {error.strerror}") from None
        self.rescan()
        return path

    def undoable_creation(self, made: Document) -> StepCallback:
        """A callback for the step that made a file: undo removes it, unless it is in use."""
        content = storage.render(made)

        def on_step(done: bool) -> None:
            self.rescan()
            users = [*self._stored.values(), *self.documents().values()]
            is_needed = made.path in self.opened or any(uses.uses(user, made) for user in users)
            with contextlib.suppress(OSError):  # validation reports a graph that is missing
                if done and not made.path.exists():
                    storage.save(made)
                elif not (done or is_needed) and made.path.read_bytes() == content:
                    made.path.unlink()
            self.rescan()

        return on_step

    def save(self) -> None:
        """Save every file that can be saved. Raises SaveError for the others."""
        failures = []
        for file in self.files:
            try:
                if file.modified:
                    file.save()
            except SaveError as error:
                failures.append(str(error))
        self.rescan()
        if failures:
            raise SaveError("\n".join(failures))

    def rename_block(self, opened: OpenDocument, block: BlockId, name: str) -> None:
        """Rename a block, and the port that it is in other documents. Raises EditError."""
        renamed = edits.rename(opened.document, block, name)
        renamed = taps.block_renamed(renamed, self.snapshot(), renamed.path, block, name)

        def on_step(done: bool) -> None:
            old, new = (block, name) if done else (block._replace(name=name), block.name)
            owner, workspace = opened.document, self.snapshot()

            def follow(user: Document) -> Document:
                if user.path != owner.path:  # its own taps are part of the step
                    user = taps.block_renamed(user, workspace, owner.path, old, new)
                return uses.block_renamed(user, owner, old, new)

            self.rewrite(follow)

        opened.edit(f"Rename {block.name}", renamed, on_step=on_step)

    def rewrite(self, change: Change, on_disk: bool = False) -> list[Path]:
        """Apply a rename to every document. Returns those that it changed."""
        users = [
            path for path, document in self.documents().items() if change(document) != document
        ]
        for path in users:
            self.open(path)
        for opened in list(self.opened.values()):
            opened.rewrite(change, on_disk)
        return users

    def watch(self, media: Iterable[Path]) -> None:
        """Also follow these files, which the current preview reads."""
        if (paths := list(media)) != self._media:
            self._media = paths
            self._stamps |= {path: stamp(path) for path in paths if path not in self._stamps}
            self._watch_all()

    def rescan(self) -> None:
        """Read again what has changed on disk."""
        disk = Workspace(self.root, trusted=False)
        self.kernel_files, documents = disk.kernel_files, disk.paths()
        self.paths = [*documents, *self.kernel_files]
        paths = [*self.paths, *self._media, *(f.path for f in self.files)]
        before, self._stamps = self._stamps, {path: stamp(path) for path in paths}
        fresh = {path for path, now in self._stamps.items() if before.get(path, 0) != now}
        kept = set(documents) - fresh
        self._stored = {path: stored for path, stored in self._stored.items() if path in kept}
        for path in fresh.intersection(documents):
            with contextlib.suppress(DocumentError):  # opening it says why
                self._stored[path] = storage.read(path)
        for file in self.files:
            if file.path in fresh:
                file.follow_disk()
        self._watch_all()
        if self._stamps != before:
            self._follow_edit()

    def close(self) -> None:
        self._watcher.blockSignals(True)
        self._rescan_timer.stop()

    def _schedule_rescan(self, _: str) -> None:
        self._rescan_timer.start()

    def _watch_all(self) -> None:
        folders = {self.root, self.root / "kernels", *(path.parent for path in self._media)}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        wanted = {str(path) for path in (*folders, *self._stamps) if stamp(path)}
        if wanted - watched:
            self._watcher.addPaths(list(wanted - watched))
        if watched - wanted:
            self._watcher.removePaths(list(watched - wanted))

    def _follow_edit(self) -> None:
        self._snapshot = None
        self.edited.emit()
        graphs = {
            path: [document.tree.get(section) for section in _INTERFACE]
            for path, document in self.documents().items()
            if document.kind == "graph"
        }
        interfaces = (graphs, self.paths)
        if interfaces != self._interfaces:
            self._interfaces = interfaces
            self.changed.emit()
