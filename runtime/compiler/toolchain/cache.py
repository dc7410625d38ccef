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
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime import user_cache
from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.compiler.toolchain import zig

_WORK_PREFIX = "pixloom-compile-"
_loaded: dict[Path, ctypes.CDLL] = {}
_PARSES_TO_PRECOMPILE = 3
"""Precompiling a header costs as much as parsing it three times, so a first run goes without."""
_parses: Counter[Path] = Counter()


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
        flags = (*unit.flags, *_precompiled(unit, work))
        zig.compile_library(work, "unit.c", path.name, flags, unit.system_headers)
        user_cache.write(path, (work / path.name).read_bytes())
        with contextlib.suppress(OSError):
            _remove_old_work()
        return find(unit) or _loaded.setdefault(path, ctypes.CDLL(str(work / path.name)))
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _precompiled(unit: Unit, work: Path) -> tuple[str, ...]:
    """The flags that spare the compiler from parsing the header that a unit starts with."""
    first = re.match(r'#include "(.*)"', unit.source)
    if sys.platform != "linux" or unit.system_headers or first is None:
        return ()
    source = Path(str(files("pixloom.resources")), "c", first[1])
    places = os.fsencode(f"{source}\0{zig.executable()}")
    key = hashlib.sha256(_setting(unit.includes, unit.flags) + places).hexdigest()
    if (content := user_cache.read(path := user_cache.folder("headers") / key)) is None:
        _parses[path] += 1
        if _parses[path] != _PARSES_TO_PRECOMPILE:
            return ()
        content = zig.precompile(work, source, unit.flags)
        if any(support_file(name) != _support_file(name) for name in unit.includes):
            return ()  # Pixloom was upgraded under this process
        user_cache.write(path, content)
    (header := work / "first.pch").write_bytes(content)
    return zig.header_flags(header)


@functools.cache
def _remove_old_work() -> None:
    """Once in a process, drop what killed compiles left."""
    for work in Path(tempfile.gettempdir()).glob(_WORK_PREFIX + "*"):
        if time.time() - work.lstat().st_mtime > 3600:
            shutil.rmtree(work, ignore_errors=True)
