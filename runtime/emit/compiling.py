"""Compiles emitted sources with the bundled compiler, in a folder of its own."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pixloom.runtime import user_cache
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

    def zig_in_parallel(self, commands: Sequence[Sequence[str]], shared: bool = False) -> None:
        """Each command ends in `SOURCE -o OBJECT`.

        With `shared`, other programs have the same source, so its objects are kept for them.
        """
        compile_one = self._compile_once if shared else lambda command: self.zig(*command)
        with ThreadPoolExecutor(available_cores()) as compilers:
            list(compilers.map(compile_one, commands))

    def _compile_once(self, command: Sequence[str]) -> None:
        """For a source that includes only support files. zig's own cache goes by paths."""
        *_, source, _, output = command
        read = [self.root / source, *sorted(self.root.glob("pixloom_*.h"))]
        key = repr((zig.identity(), command, [file.read_bytes() for file in read]))
        kept = self._cache / "pixloom" / hashlib.sha256(key.encode()).hexdigest()
        if (content := user_cache.read(kept)) is not None:
            (self.root / output).write_bytes(content)
            return
        self.zig(*command)
        user_cache.write(kept, (self.root / output).read_bytes())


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
