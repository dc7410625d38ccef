"""Each pipeline as emitted C, built by its own Makefile, against the same graph in process.

The builds are kept, and a second run makes only those whose sources have changed.
"""

from __future__ import annotations

import ctypes
import itertools
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import pixloom as px
from benchmarks.drawing import Frame, Pipeline
from benchmarks.emitting import BUILDS, emittable, folder_name
from benchmarks.groups import chosen, pipeline_parser
from benchmarks.levels import held_level, makefile_level
from benchmarks.timing import SIZES, interleaved
from pixloom.runtime.cores import available_cores
from pixloom.runtime.emit.c_form import c_files
from pixloom.runtime.emit.compiling import encoded
from pixloom.runtime.emit.folder import Folder

COMPILERS = ("gcc", "clang", "clang-14")
TARGET = 0.15
DRIVER = Path(__file__).with_name("emitted_driver.c")
DRIVER_RULE = f"""\
driver.so: {DRIVER.name} libpipeline.a
\t$(CC) -O2 -shared -fPIC -pthread $^ -o $@
"""


def sources(pipeline: Pipeline) -> dict[str, str]:
    graph = emittable(pipeline, pipeline.frames(64, 64)[0])
    driver = {DRIVER.name: DRIVER.read_text("utf-8"), "driver.mk": DRIVER_RULE}
    return c_files(graph, graph.libraries(), executable=False) | driver


def build(files: dict[str, str], folder: Path, compiler: str, level: int | None) -> Path:
    """The default `make`, or with `level` only that level's code, with the same flags."""
    Folder(folder).write_sources(encoded(files))
    command = ["make", "-s", "-f", "Makefile", "-f", "driver.mk", f"CC={compiler}", "driver.so"]
    if level is not None:
        (plainest,) = re.findall(r"^ARCH := (.*) -DPX_LEVELS", files["Makefile"], re.M)
        command.append(f"ARCH={plainest} $(LEVEL_{level})")
    subprocess.run(command, cwd=folder, check=True)
    return folder / "driver.so"


@contextmanager
def driven(
    path: Path, frames: list[Frame], out: Frame, threads: int
) -> Iterator[Callable[[], None]]:
    """A call that runs a build on the next frame, and writes to `out`."""
    driver = ctypes.CDLL(str(path))
    driver.fault.restype = ctypes.c_char_p

    def check(status: int) -> None:
        if status:
            raise RuntimeError(f"{path}: {driver.fault().decode()}")

    def pointers(arrays: Frame) -> list[tuple[bytes, ctypes.c_void_p]]:
        return [(name.encode(), ctypes.c_void_p(a.ctypes.data)) for name, a in arrays.items()]

    def call() -> None:
        for name, pixels in next(inputs):
            driver.set_pixels(name, pixels)
        check(driver.run())

    inputs = itertools.cycle(map(pointers, frames))
    check(driver.start(threads))
    for name, array in frames[0].items():
        check(driver.set_size(name.encode(), *array.shape[:2]))
    for name, pixels in pointers(out):
        check(driver.set_pixels(name, pixels))
    yield call
    driver.stop()


def measure(
    pipeline: Pipeline, builds: dict[str, Path], size: str, threads: int, rounds: int
) -> dict[str, float]:
    """Seconds in process and for each build, once their images have the same bits.

    All write to the same arrays, since where memory lies can change a time by a tenth.
    """
    frames = pipeline.frames(*SIZES[size])
    frames = [{name: np.ascontiguousarray(a) for name, a in frame.items()} for frame in frames]
    graph, ours = px.Graph(pipeline.document(frames[0]), threads=threads), itertools.cycle(frames)
    *_, expected = (graph.run(frame) for frame in frames)
    out = {name: np.empty_like(array) for name, array in expected.items() if not array.dtype.names}
    calls: dict[str, Callable[[], Any]] = {"in process": lambda: graph.run(next(ours), out=out)}
    with ExitStack() as stack:
        for compiler, path in builds.items():
            calls[compiler] = stack.enter_context(driven(path, frames, out, threads))
            for array in out.values():
                array.fill(1)
            for _ in frames:
                calls[compiler]()
            for name, array in out.items():
                assert array.tobytes() == expected[name].tobytes(), f"{path}: {name} differs"
        return interleaved(calls, rounds, 0.01)


def main() -> None:
    parser = pipeline_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["1080p"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--compilers", nargs="+", default=list(filter(shutil.which, COMPILERS)))
    parser.add_argument("--folder", type=Path, default=BUILDS, help="where the builds are kept")
    parser.add_argument(
        "--one-level", action="store_true",
        help="build only the x86 level that this CPU runs; PIXLOOM_CPU implies it",
    )  # fmt: skip
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    level = makefile_level() if options.one_level or held_level() else None
    root = options.folder.absolute() / ("default" if level is None else f"level_{level}")
    pipelines = [pipeline for _, pipeline in chosen(options)]
    with ThreadPoolExecutor(available_cores()) as makers:
        made = [
            {
                cc: makers.submit(build, files, root / Path(cc).name / folder_name(p), cc, level)
                for cc in options.compilers
            }
            for p, files in zip(pipelines, map(sources, pipelines), strict=True)
        ]
    builds = [{cc: future.result() for cc, future in each.items()} for each in made]
    if options.build_only:
        return
    head = ["Pipeline", "Size", "Threads", "In process, ms", *options.compilers]
    print("|", " | ".join(head), f"|\n|{' --- |' * len(head)}", flush=True)
    ratios: dict[str, list[float]] = {cc: [] for cc in options.compilers}
    for (pipeline, paths), size, threads in itertools.product(
        zip(pipelines, builds, strict=True), options.sizes, options.threads
    ):
        seconds = measure(pipeline, paths, size, threads, options.rounds)
        own = seconds.pop("in process")
        cells = [f"{1e3 * each:.3f} ({each / own - 1:+.0%})" for each in seconds.values()]
        row = [pipeline.name, size, str(threads), f"{1e3 * own:.3f}", *cells]
        print("|", " | ".join(row), "|", flush=True)
        for cc, each in seconds.items():
            ratios[cc].append(each / own)
    for cc, found in ratios.items():
        print(
            f"{cc}: geometric mean {statistics.geometric_mean(found) - 1:+.0%}, "
            f"most {max(found) - 1:+.0%}, "
            f"{sum(ratio > 1 + TARGET for ratio in found)} of {len(found)} over {TARGET:.0%}"
        )


if __name__ == "__main__":
    main()
