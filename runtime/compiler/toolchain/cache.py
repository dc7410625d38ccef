"""Compiled libraries, kept on disk for each user by source, compiler and CPU.

Threads and processes that miss the same unit both compile it.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime import user_cache
from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.compiler.toolchain import zig

_WORK_PREFIX = "pixloom-compile-"
_loaded: dict[Path, ctypes.CDLL] = {}
_headers: dict[Path, bytes | None] = {}
"""The precompiled headers that this process has read or made."""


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
    with _work_folder() as work:
        for name in unit.includes:
            (work / name).write_text(_support_file(name), encoding="utf-8")
        (work / "unit.c").write_text(unit.source, encoding="utf-8")
        flags = (*unit.flags, *_header_flags(unit, work))
        zig.compile_library(work, "unit.c", path.name, flags, unit.system_headers)
        user_cache.write(path, (work / path.name).read_bytes())
        with contextlib.suppress(OSError):
            _remove_old_work()
        return find(unit) or _loaded.setdefault(path, ctypes.CDLL(str(work / path.name)))


@contextlib.contextmanager
def _work_folder() -> Iterator[Path]:
    """A TemporaryDirectory would also be removed by any forked child, when that one exits."""
    work = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX))
    try:
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _header(unit: Unit) -> tuple[Path, Path] | None:
    """The header that a unit starts with, and its place in the cache, if it can be precompiled."""
    first = re.match(r'#include "(.*)"', unit.source)
    if sys.platform != "linux" or unit.system_headers or first is None:
        return None
    source = Path(str(files("pixloom.resources")), "c", first[1])
    places = os.fsencode(f"{source}\0{zig.executable()}")
    key = hashlib.sha256(_setting(unit.includes, unit.flags) + places).hexdigest()
    return source, user_cache.folder("headers") / key


def lacks_header(unit: Unit) -> bool:
    """Whether `precompile` would do something."""
    found = _header(unit)
    return found is not None and found[1] not in _headers and not found[1].exists()


def precompile(unit: Unit) -> None:
    """Spare later units with the same flags from parsing the header that this one starts with."""
    if found := _header(unit):
        source, path = found
        with _work_folder() as work:
            content = zig.precompile(work, source, unit.flags)
        # Pixloom may have been upgraded under this process.
        is_current = all(support_file(name) == _support_file(name) for name in unit.includes)
        _headers[path] = content if is_current else None
        if is_current:
            user_cache.write(path, content)


def _header_flags(unit: Unit, work: Path) -> tuple[str, ...]:
    if (found := _header(unit)) is None:
        return ()
    _, path = found
    if path not in _headers and path.exists():
        if (stored := user_cache.read(path)) is not None:
            _headers[path] = stored
        else:
            with contextlib.suppress(OSError):
                path.unlink()  # it is damaged, and is made again once it is missed
    if (content := _headers.get(path)) is None:
        return ()
    (header := work / "first.pch").write_bytes(content)
    return zig.header_flags(header)


@functools.cache
def _remove_old_work() -> None:
    """Once in a process, drop what killed compiles left."""
    for work in Path(tempfile.gettempdir()).glob(_WORK_PREFIX + "*"):
        if time.time() - work.lstat().st_mtime > 3600:
            shutil.rmtree(work, ignore_errors=True)
