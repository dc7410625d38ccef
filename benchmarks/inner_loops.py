"""Typical inner loops of loop kernels, from the bundled clang and from gcc at the Makefile's flags.

Run as `python -m benchmarks.inner_loops [KERNEL...]`. It uses one thread.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np

import pixloom as px
from benchmarks.timing import interleaved, photo
from pixloom.runtime import user_cache
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.documents.workspace import Workspace

FOLDER = Path(__file__).parent / "inner"
GCC = ("gcc", "-O3", "-std=c11", "-march=native", "-ffp-contract=off", "-fno-math-errno")


def _with_gcc(folder: Path, source: str, output: str, *_: Any) -> None:
    library = ("-fPIC", "-shared", "-pthread", f"-D{zig.EXPORT}=")
    subprocess.run([*GCC, *library, source, "-o", output], cwd=folder, check=True)


def prepared(name: str, gray: np.ndarray) -> Callable[[], Any]:
    builder = px.Builder(FOLDER / "one.graph.json")
    builder.output("dst", builder.node(f"workspace:{name}", src=builder.input("src")))
    graph = px.Graph(builder.document, threads=1)
    graph.run({"src": gray})
    return functools.partial(graph.run, {"src": gray})


def main(names: Sequence[str]) -> None:
    gray = cv2.cvtColor(photo(1024, 512), cv2.COLOR_RGB2GRAY)
    apart = {"PIXLOOM_CACHE": str(user_cache.folder("gcc"))}
    print("| Loop | clang, ns a pixel | gcc |\n| --- | --- | --- |")
    for name in names or Workspace(FOLDER).own.kernels:
        builds = {"clang": prepared(name, gray)}
        if shutil.which("gcc"):
            with (
                mock.patch.dict(os.environ, apart),
                mock.patch.object(zig, "compile_library", _with_gcc),
            ):
                builds["gcc"] = prepared(name, gray)
            np.testing.assert_equal(builds["gcc"](), builds["clang"]())
        seconds = interleaved(builds, rounds=4, turn=0.005)
        print(f"| {name} | {' | '.join(f'{s / gray.size * 1e9:.3f}' for s in seconds.values())} |")


if __name__ == "__main__":
    main(sys.argv[1:])
