"""The output folder. Every file enters it here, whole, and under the rules on what may be replaced.

A file is staged, then entered in the journal, and only then moved into place. So whenever a run is
killed, the next one knows every file that it finds.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from pixloom.runtime.batch.fingerprint import file_digest
from pixloom.runtime.batch.journal import Journal, Result, Written
from pixloom.runtime.errors import MediaError
from pixloom.runtime.files import PARTIAL_PREFIX
from pixloom.runtime.media.listing import JOURNAL
from pixloom.runtime.media.outlets import writing


class Target(NamedTuple):
    """An outlet's result for a task, in the journal's terms."""

    slot: str
    key: str


class Staged(NamedTuple):
    """A finished file in the staging folder, and its path below the output folder."""

    partial: Path
    path: str
    digest: str


def partial_in(staging: Path) -> Path:
    return staging / f"{PARTIAL_PREFIX}{secrets.token_hex(8)}"


def staged(partial: Path, path: str) -> Staged:
    return Staged(partial, path, file_digest(partial))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


class OutputFolder:
    def __init__(self, root: Path, inputs: Iterable[Path], overwrite: bool) -> None:
        self.root, self._overwrite = root, overwrite
        self._inputs = set(map(_identity, inputs)) - {None}
        with writing(root):
            if root.exists() and not root.is_dir():
                raise ValueError("it is a file, and a folder is needed")
            root.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root).close()  # SQLite wouldn't give the system's reason
            self.journal = Journal(root / JOURNAL)
            for left in root.glob(f"{PARTIAL_PREFIX}*/"):
                shutil.rmtree(left, ignore_errors=True)
            self.staging = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=root)).absolute()
            shutil.copymode(root, self.staging)  # a cluster's workers may be other users

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        self.journal.close()

    def present(self, target: Target) -> list[str]:
        """The target's files that are in place, as they were written."""
        files = self.journal.files(target.slot)
        return [os.fsdecode(f.path) for f in files if f.key == target.key and self._is_intact(f)]

    def check(self, path: str) -> list[Written]:
        """Raise MediaError unless a file may be put here. Gives the journal's entries for it."""
        file = self.root / path
        if ".." in path.split("/") or Path(path).anchor:
            raise MediaError(f"{path} would lead outside {self.root}")
        versions = self.journal.versions(os.fsencode(path))
        if not os.path.lexists(file):
            return versions
        if _identity(file) in self._inputs:
            raise MediaError(f"{file} is an input, and is never replaced; choose another --out")
        if not self._overwrite and not any(map(self._is_intact, versions)):
            cause = "was changed after Pixloom wrote it" if versions else "is in the way"
            raise MediaError(f"{file} {cause}; move it, or pass --overwrite to replace it")
        return versions

    def place(self, file: Staged, target: Target | None) -> None:
        """With no target the file can't be made again, and so isn't ours to replace later."""
        path = self.root / file.path
        try:
            older = self.check(file.path)
            with writing(path):
                status = file.partial.stat()
            if target:
                stamp = status.st_size, status.st_mtime_ns
                name = os.fsencode(file.path)
                self.journal.add(Written(name, file.digest, *stamp, target.key, target.slot))
            with writing(path):
                if not path.parent.is_dir():
                    path.parent.mkdir(parents=True)
                file.partial.replace(path)
        except MediaError:
            file.partial.unlink(missing_ok=True)
            raise
        for version in older:
            if version.digest != file.digest or not target:
                self.journal.forget(version)

    def finish(self, target: Target, result: Result) -> None:
        """Mark a target as done, and remove what is left of the slot's earlier result."""
        for old in self.journal.files(target.slot):
            if old.key != target.key:
                file = self.root / os.fsdecode(old.path)
                if self._is_intact(old) and _identity(file) not in self._inputs:
                    with contextlib.suppress(OSError):
                        file.unlink()
                self.journal.forget(old)
        self.journal.finish(target.slot, target.key, result)

    def _is_intact(self, written: Written) -> bool:
        """A copied folder has new times, so then the content decides."""
        file = self.root / os.fsdecode(written.path)
        try:
            status = file.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size != written.size:
                return False
            return status.st_mtime_ns == written.mtime or file_digest(file) == written.digest
        except OSError:
            return False
