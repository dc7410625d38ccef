"""Compiles emitted sources with the bundled compiler, in a folder of its own."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pixloom.runtime.compiler import cache, toolchain
from pixloom.runtime.errors import CompileError
from pixloom.runtime.execution.pool import available_cores

Log = Callable[[str], None]

_PATIENCE = 5
"""Seconds between two signs of life."""


class Bench:
    """A scratch folder with the sources in it, so that a failed build leaves nothing behind."""

    def __init__(self, root: Path, log: Log) -> None:
        self.root, self._log = root, log

    def zig(self, *arguments: str, waiting: str = "still compiling", keep: bool = False) -> None:
        """A target's C library is kept in the user's cache, and with `keep` so is this result."""
        kept = cache.folder().with_name("zig").absolute()
        caches = {
            "ZIG_GLOBAL_CACHE_DIR": str(kept),
            "ZIG_LOCAL_CACHE_DIR": str(kept if keep else self.root / ".cache"),
        }
        try:
            process = subprocess.Popen(
                [toolchain.zig(), *arguments], cwd=self.root, env=os.environ | caches,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                encoding="utf-8", errors="replace",
            )  # fmt: skip
        except OSError as error:
            raise CompileError(f"the C compiler can't be started: {error}") from None
        seconds, output = 0, None
        with process:
            while output is None:
                try:
                    output = process.communicate(timeout=_PATIENCE)[0]
                except subprocess.TimeoutExpired:
                    seconds += _PATIENCE
                    self._log(f"  {waiting} ({seconds} s)")
        if process.returncode:
            raise CompileError(f"the C compiler failed:\n{output[:4000]}")

    def side_by_side(self, commands: Sequence[Sequence[str]], keep: bool = False) -> None:
        with ThreadPoolExecutor(available_cores()) as compilers:
            list(compilers.map(lambda command: self.zig(*command, keep=keep), commands))


@contextlib.contextmanager
def bench(files: Mapping[str, str], log: Log) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="pixloom-", ignore_cleanup_errors=True) as name:
        for file, text in files.items():
            Path(name, file).write_text(text, encoding="utf-8")
        yield Bench(Path(name), log)
