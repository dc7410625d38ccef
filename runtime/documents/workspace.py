"""A workspace: a folder of documents, with its own kernels in `kernels/`."""

from __future__ import annotations

import hashlib
import importlib.util
import linecache
import sys
from collections.abc import Mapping
from functools import cached_property
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from pixloom.runtime.documents import storage
from pixloom.runtime.documents.document import Document, kind_of, name_fault
from pixloom.runtime.documents.registry import AnyKernel, KernelSet, registry
from pixloom.runtime.errors import Diagnostic, DocumentError, KernelError, Place, unknown
from pixloom.runtime.language.tracing import located

PREFIX = "workspace:"


class Workspace:
    """A snapshot: it reads each file once. Make another one to see later changes.

    `unsaved` documents stand in for their files. Unless it is `trusted`, it runs no kernel file.
    """

    def __init__(
        self, root: Path, unsaved: Mapping[Path, Document] | None = None, trusted: bool = True
    ) -> None:
        self.root, self.trusted = root.absolute(), trusted
        self._documents = dict(unsaved or {})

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
            self._documents[path] = storage.read(path)
        return self._documents[path]

    def find(self, name: str, kind: str, user: Place) -> Document:
        """The document that another one names. Raises DocumentError."""
        path = self.path(name, kind)
        if path in self._documents or (not name_fault(name.replace(".", "_")) and path.is_file()):
            return self.open(path)
        known = [path.name.rsplit(".", 2)[0] for path in self.paths(kind)]
        raise DocumentError([Diagnostic(user, unknown(kind, name, known))])

    @cached_property
    def kernel_files(self) -> list[Path]:
        return sorted((self.root / "kernels").glob("[!.]*.py"))

    @cached_property
    def own(self) -> KernelSet:
        """The workspace's kernels. A file may import its neighbours as `from . import NAME`."""
        if not self.trusted:
            return KernelSet()
        sources = {}
        for file in self.kernel_files:
            try:
                sources[file] = file.read_bytes()
            except OSError as error:
                sources[file] = f"raise OSError({error.strerror!r})".encode()
        digest = hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
        return _import(f"pixloom_workspace_{digest}", self.root / "kernels", sources)

    def kernel(self, reference: str) -> AnyKernel:
        """The kernel that a node names. Raises KernelError."""
        name = reference.removeprefix(PREFIX)
        source = self.own if reference.startswith(PREFIX) else registry()
        if name in source.kernels:
            return source.kernels[name]
        if reference.startswith(PREFIX) and not self.trusted:
            raise KernelError("this workspace's kernels don't run until you trust it")
        for key, failure in source.failures.items():
            if source is self.own and (key == name or len(source.failures) == 1):
                message = f"{key}.py fails to import: {failure.message}"
                raise KernelError(message, failure.file, failure.line)
        known = [*registry().kernels, *(PREFIX + own for own in self.own.kernels)]
        broken = "".join(f"; {key} failed to load: {e}" for key, e in source.failures.items())
        if name in self.own.kernels:
            known = [PREFIX + name]
        elif source is self.own and not broken and not source.kernels:
            message = "no file in kernels/ has a function with @px.kernel above it"
            raise KernelError(f"unknown kernel {reference!r}; {message}")
        raise KernelError(unknown("kernel", reference, known) + broken)


class _SourceLoader(SourceFileLoader):
    """For a neighbour that a kernel file imports: it neither reads nor writes bytecode."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _import(package: str, folder: Path, sources: dict[Path, bytes]) -> KernelSet:
    """Run the files from the bytes that were read, since cached bytecode can miss a quick edit."""
    if package in sys.modules:
        return sys.modules[package].found  # type: ignore[no-any-return]
    root = ModuleType(package)
    found = KernelSet()
    vars(root).update(__path__=[str(folder)], found=found)
    sys.modules[package] = root
    sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (_SourceLoader, [".py"]))
    for file, source in sources.items():
        name = f"{package}.{file.stem}"
        linecache.cache.pop(str(file), None)
        try:
            if name not in sys.modules:
                spec = importlib.util.spec_from_file_location(name, file)
                assert spec is not None
                sys.modules[name] = importlib.util.module_from_spec(spec)
                exec(compile(source, file, "exec", dont_inherit=True), vars(sys.modules[name]))  # noqa: S102
            found.collect(sys.modules[name], file.stem)
        except (Exception, SystemExit) as error:
            sys.modules.pop(name, None)
            found.failures[file.stem] = located(error)
    return found
