"""Compiles the suite's Halide algorithms, with a manual schedule or with an autoscheduler's."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from pathlib import Path

import halide as hl
import numpy as np

from benchmarks.halide_algorithms import ALGORITHMS, Stages, bayer, c, unsharp
from benchmarks.halide_schedules import SCHEDULES, Schedule
from benchmarks.levels import held_level

MANUAL = "manual"


@functools.cache
def _load(scheduler: str) -> None:
    library = f"libautoschedule_{scheduler.lower()}.so"
    hl.load_plugin(str(next(Path(hl.install_dir()).rglob(library))))


def _machine() -> hl.Target:
    if level := held_level():
        return hl.Target(f"x86-64-{hl.get_host_target().os.name.lower()}-{level.halide_features}")
    return hl.get_host_target()


def _buffer(array: np.ndarray) -> hl.Buffer:
    """With the axes x, y and channel. An image keeps its interleaved memory."""
    return hl.Buffer(array.transpose(2, 0, 1) if array.ndim == 3 else array.squeeze())


def _describe(parameter: hl.OutputImageParam, buffer: hl.Buffer) -> list[tuple[int, int]]:
    """Tell Halide the layout of the channels, and give the sizes to schedule for."""
    for axis in range(2):
        parameter.dim(axis).set_min(0)
    if buffer.dimensions() == 3:
        parameter.dim(2).set_bounds(0, 3)
        if buffer.dim(0).stride() == 3:
            parameter.dim(0).set_stride(3)
            parameter.dim(2).set_stride(1)
    return [(0, buffer.dim(i).extent()) for i in range(buffer.dimensions())]


def compiled(
    name: str, scheduler: str, image: np.ndarray, like: np.ndarray, threads: int
) -> Callable[[], np.ndarray] | None:
    """A call that runs a pipeline on `image`, scheduled for its size, unless that schedule fails.

    Halide may write colour in planes, which its schedulers do faster than interleaved.
    """
    out = np.empty_like(like)
    if ALGORITHMS[name] is bayer:
        out = np.empty((3, *image.shape), like.dtype).transpose(1, 2, 0)
    flat = ALGORITHMS[name] is unsharp
    source, target = (_buffer(a.reshape(len(a), -1) if flat else a) for a in (image, out))
    parameter = hl.ImageParam(source.type(), source.dimensions())
    stages = Stages()
    result = ALGORITHMS[name](stages, parameter)
    parameter.set_estimates(_describe(parameter, source))
    result.set_estimates(_describe(result.output_buffer(), target))
    if target.dimensions() == 3:
        result.bound(c, 0, 3)
    pipeline, machine = hl.Pipeline(result), _machine()
    try:
        if scheduler == MANUAL:
            SCHEDULES[name](Schedule(stages, result, machine, target.height(), threads))
        else:
            _load(scheduler)
            parameters = hl.AutoschedulerParams(scheduler, {"parallelism": str(threads)})
            pipeline.apply_autoscheduler(machine, parameters)
        run = pipeline.compile_to_callable([parameter], machine)
        run(source, target)
    except hl.HalideError as error:
        if scheduler == MANUAL:
            raise
        print(f"{name}: the schedule of {scheduler} fails: {error}".strip(), file=sys.stderr)
        return None

    def call() -> np.ndarray:
        run(source, target)
        return out

    return call
