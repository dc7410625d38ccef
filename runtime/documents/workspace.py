"""A workspace: a folder of documents, with its own kernels in `kernels/`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from pixloom.runtime.documents import storage
from pixloom.runtime.documents.document import Document, kind_of, name_fault
from pixloom.runtime.documents.kernel_folder import KernelFolder
from pixloom.runtime.documents.registry import (
    AnyKernel,
    KernelSet,
    find_kernel,
    registry,
    searchable,
)
from pixloom.runtime.errors import Diagnostic, DocumentError, KernelError, Place, unknown
from pixloom.runtime.files import SnapshotPath
from pixloom.runtime.forks import ForkSafeLock
from pixloom.runtime.search import search

PREFIX = "workspace:"

_snapshots_lock = ForkSafeLock()


class Workspace:
    """A snapshot: it reads each file once. Make another one to see later changes.

    `unsaved` documents stand in for their files. Unless it is `trusted`, it runs no kernel file.
    Any thread may use it.
    """

    def __init__(
        self, root: Path, unsaved: Mapping[Path, Document] | None = None, trusted: bool = True
    ) -> None:
        self.root, self.trusted = root.absolute(), trusted
        self._documents = dict(unsaved or {})
        self._snapshots: WeakValueDictionary[str, SnapshotPath] = WeakValueDictionary()

    def paths(self, kind: str | None = None) -> list[Path]:
        """The documents, or those of one kind."""
        paths = {*self.root.glob("*.json"), *self._documents}
        kinds = (kind,) if kind else ("graph", "program", "app")
        return sorted(p for p in paths if kind_of(p) in kinds and not p.name.startswith("."))

    def path(self, name: str, kind: str) -> Path:
        return self.root / f"{name}.{kind}.json"

    def open(self, path: Path) -> Document:
        path = path.absolute()
        if path not in self._documents:
            self._documents.setdefault(path, storage.read(path))
        return self._documents[path]

    def find(self, name: str, kind: str, user: Place) -> Document:
        """The document that another one names. Raises DocumentError."""
        path = self.path(name, kind)
        if path in self._documents or (not name_fault(name.replace(".", "_")) and path.is_file()):
            return self.open(path)
        known = [path.name.rsplit(".", 2)[0] for path in self.paths(kind)]
        raise DocumentError([Diagnostic(user, unknown(kind, name, known))])

    def snapshot(self, path: Path) -> Path:
        """The path of a network or another data file, which keeps it while any model names it."""
        with _snapshots_lock:
            return self._snapshots.setdefault(str(path), SnapshotPath(path))

    @cached_property
    def kernel_files(self) -> list[Path]:
        """The files whose kernels a document can name."""
        return sorted((self.root / "kernels").glob("[!.]*.py"))

    @property
    def kernel_sources(self) -> dict[Path, bytes]:
        """Every Python file below `kernels/`, subpackages included, as `own` imports it."""
        return self._kernel_folder.sources

    @cached_property
    def _kernel_folder(self) -> KernelFolder:
        return KernelFolder(self.root / "kernels")

    @cached_property
    def own(self) -> KernelSet:
        """The workspace's kernels. Reading this runs their files."""
        return self._kernel_folder.load() if self.trusted else KernelSet()

    def kernel(self, reference: str) -> AnyKernel:
        """The kernel that a node names. Only a `workspace:` name runs the workspace's code.

        Raises KernelError.
        """
        if reference.startswith(PREFIX):
            return self._own_kernel(reference)
        if kernel := find_kernel(reference):
            return kernel
        own = self._kernel_folder.decorated_functions()
        known = [PREFIX + reference] if reference in own else _references(own)
        message = (reference not in own and _by_search(reference)) or unknown(
            "kernel", reference, known
        )
        raise KernelError(message + _failures(registry()))

    def _own_kernel(self, reference: str) -> AnyKernel:
        name, own = reference.removeprefix(PREFIX), self.own
        if name in own.kernels:
            return own.kernels[name]
        if not self.trusted:
            raise KernelError("this workspace's kernels don't run until you trust it")
        for stem, failure in own.failures.items():
            if stem == name or len(own.failures) == 1:
                message = f"{stem}.py fails to import: {failure.message}"
                raise KernelError(message, failure.file, failure.line)
        if not own.failures and not own.kernels:
            message = "no file in kernels/ has a function with @px.kernel above it"
            raise KernelError(f"unknown kernel {reference!r}; {message}")
        raise KernelError(unknown("kernel", reference, _references(own.kernels)) + _failures(own))


def _by_search(name: str) -> str | None:
    """Say which of the registry's kernels the search finds for an unknown name."""
    kernels = list(registry().kernels.values())
    hits = search([searchable(kernel)._replace(family="", help="") for kernel in kernels], name)
    if not (hits and name.strip()):
        return None
    alike = [hit for hit in hits if hit.alias == hits[0].alias] if hits[0].alias else hits[:1]
    names = " or ".join(repr(kernels[hit.position].name) for hit in alike[:3])
    return f"unknown kernel {name!r}; did you mean {names}?"


def _references(own: Iterable[str]) -> list[str]:
    return [*registry().kernels, *(PREFIX + name for name in own)]


def _failures(kernels: KernelSet) -> str:
    return "".join(f"; {key} failed to load: {error}" for key, error in kernels.failures.items())
