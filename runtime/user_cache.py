"""The files that Pixloom keeps for each user, so as not to do slow work twice.

A file is moved into place whole and ends in its own checksum, so a kill, a second process or a
damaged disk costs at most that work again. Threads and processes share the files with no lock.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import sys
from pathlib import Path

import platformdirs

from pixloom.runtime.files import replacing

_MOST_FILES = 4000


def folder(name: str) -> Path:
    return Path(os.environ.get("PIXLOOM_CACHE") or platformdirs.user_cache_path("pixloom")) / name


def source_stamp(*folders: Path) -> bytes:
    """It changes with any Python file below them. As bytecode does, it goes by size and time."""
    stamps = [
        (name, (status := Path(parent, name).stat()).st_size, status.st_mtime_ns)
        for top in folders
        for parent, _, names in os.walk(top)
        for name in names
        if name.endswith(".py") and not name.startswith(".")
    ]
    return repr((sys.version, sorted(stamps))).encode()


def read(path: Path) -> bytes | None:
    """What `write` kept there, or None if it is missing or damaged."""
    with contextlib.suppress(OSError):
        content = path.read_bytes()
        if content[-32:] == _checksum(path, content[:-32]):
            return content[:-32]
    return None


def write(path: Path, content: bytes) -> None:
    """A cache that is full or read-only is no fault."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as partial:
            partial.write_bytes(content + _checksum(path, content))
        _prune(path.parent)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


@functools.cache
def _prune(cache: Path) -> None:
    """Once in a process, drop the older half of a large folder."""
    entries = list(os.scandir(cache))
    if len(entries) > _MOST_FILES:
        for entry in sorted(entries, key=lambda e: e.stat().st_atime)[: len(entries) // 2]:
            Path(entry.path).unlink(missing_ok=True)
