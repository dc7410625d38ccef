"""Compiled libraries, kept on disk for each user by source, compiler and CPU.

Threads and processes that miss the same unit both compile it.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import hashlib
import shutil
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime import user_cache
from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.compiler.toolchain import zig

_WORK_PREFIX = "pixloom-compile-"
_loaded: dict[Path, ctypes.CDLL] = {}


class Unit(NamedTuple):
    """C that becomes one shared library."""

    source: str
    includes: tuple[str, ...]
    """The support files that it needs."""
    flags: tuple[str, ...] = ()
    system_headers: bool = False


def folder() -> Path:
    return user_cache.folder("code")


_support_file = functools.cache(support_file)


@functools.cache
def _setting(includes: tuple[str, ...], flags: tuple[str, ...]) -> bytes:
    """A digest of all that a library depends on besides its own source."""
    parts = [zig.identity(), *flags, *map(_support_file, includes)]
    return hashlib.sha256("\0".join(parts).encode()).digest()


def _path(unit: Unit) -> Path:
    key = hashlib.sha256(_setting(unit.includes, unit.flags) + unit.source.encode()).hexdigest()
    return folder() / (key[:40] + zig.LIBRARY_SUFFIX)


def find(unit: Unit) -> ctypes.CDLL | None:
    """The library of a unit, if it needs no compile."""
    path = _path(unit)
    if path not in _loaded and user_cache.read(path) is not None:
        with contextlib.suppress(OSError):
            _loaded.setdefault(path, ctypes.CDLL(str(path)))
    return _loaded.get(path)


def load(unit: Unit) -> ctypes.CDLL:
    if library := find(unit):
        return library
    path = _path(unit)
    # A TemporaryDirectory would also be removed by any forked child, when that one exits.
    work = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX))
    try:
        for name in unit.includes:
            (work / name).write_text(_support_file(name), encoding="utf-8")
        (work / "unit.c").write_text(unit.source, encoding="utf-8")
        zig.compile_library(work, "unit.c", path.name, unit.flags, unit.system_headers)
        user_cache.write(path, (work / path.name).read_bytes())
        with contextlib.suppress(OSError):
            _remove_old_work()
        return find(unit) or _loaded.setdefault(path, ctypes.CDLL(str(work / path.name)))
    finally:
        shutil.rmtree(work, ignore_errors=True)


@functools.cache
def _remove_old_work() -> None:
    """Once in a process, drop what killed compiles left."""
    for work in Path(tempfile.gettempdir()).glob(_WORK_PREFIX + "*"):
        if time.time() - work.lstat().st_mtime > 3600:
            shutil.rmtree(work, ignore_errors=True)
