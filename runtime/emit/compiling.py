"""Compiles emitted sources with the bundled compiler, in a folder of its own."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pixloom.runtime.compiler.toolchain import cache, zig
from pixloom.runtime.cores import available_cores
from pixloom.runtime.emit.log import Log, reminding
from pixloom.runtime.errors import CompileError

T = TypeVar("T")


class BuildFolder:
    """A scratch folder with the sources in it, so that a failed build leaves nothing behind."""

    def __init__(self, root: Path, cache_folder: Path, log: Log) -> None:
        self.root, self._cache, self._log = root, cache_folder, log

    def zig(self, *arguments: str, waiting: str = "still compiling", cached: bool = False) -> None:
        """A target's C library is kept in the user's cache, and with `cached` so is this result."""
        local = self._cache if cached else self.root / ".cache"
        with reminding(self._log, waiting):
            zig.run_zig(arguments, self.root, local, self._cache)

    def zig_in_parallel(self, commands: Sequence[Sequence[str]]) -> None:
        with ThreadPoolExecutor(available_cores()) as compilers:
            list(compilers.map(lambda command: self.zig(*command), commands))


def encoded(files: Mapping[str, str | bytes]) -> dict[str, bytes]:
    return {name: own.encode() if isinstance(own, str) else own for name, own in files.items()}


def in_build_folder(
    files: Mapping[str, str | bytes], log: Log, work: Callable[[BuildFolder], T]
) -> T:
    """Call `work` on a folder of these files. An unusable cache costs only a second try."""
    shared = cache.folder().with_name("zig").absolute()
    with tempfile.TemporaryDirectory(prefix="pixloom-", ignore_cleanup_errors=True) as name:
        root = Path(name)
        for file, content in encoded(files).items():
            (root / file).parent.mkdir(exist_ok=True)
            (root / file).write_bytes(content)
        try:
            return work(BuildFolder(root, shared, log))
        except CompileError:
            result = work(BuildFolder(root, root / ".fresh", log))
        shutil.rmtree(shared, ignore_errors=True)  # it was at fault, so the next build starts anew
        return result
