"""Pipelines of the suite in Halide, with its autoschedulers. Each uses the narrowest types."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from pathlib import Path

import halide as hl
import numpy as np

from benchmarks.suite import GAMMA_TABLE, HIGH, LOW, MEAN, SCALE

SCHEDULERS = ("Adams2019", "Mullapudi2016")
x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")
BELL = (1, 4, 6, 4, 1)


def stage(value: hl.Expr, *axes: hl.Var) -> hl.Func:
    func = hl.Func()
    func[axes or (x, y)] = value
    return func


def bounded(image: hl.ImageParam) -> hl.Func:
    """Only the input repeats its edge, which is Halide's habit and less work than Pixloom does."""
    return hl.BoundaryConditions.repeat_edge(image, [(0, image.width()), (0, image.height())])


def blurred(source: hl.Func, channels: int = 1) -> hl.Func:
    down = stage(sum(hl.u16(source[x, y + i - 2]) * w for i, w in enumerate(BELL)), x, y)
    total = sum(down[x + (i - 2) * channels, y] * w for i, w in enumerate(BELL))
    return stage(hl.u8((total + 128) >> 8), x, y)


def sobel(source: hl.Func) -> tuple[hl.Expr, hl.Expr]:
    smooth = stage(hl.i16(source[x, y - 1]) + hl.i16(source[x, y]) * 2 + source[x, y + 1])
    slope = stage(hl.i16(source[x, y + 1]) - source[x, y - 1])
    return smooth[x + 1, y] - smooth[x - 1, y], slope[x - 1, y] + slope[x, y] * 2 + slope[x + 1, y]


def window(source: hl.Func, size: int, combine: Callable[..., hl.Expr]) -> hl.Func:
    offsets = range(-(size // 2), size // 2 + 1)
    down = stage(functools.reduce(combine, (source[x, y + i] for i in offsets)))
    return stage(functools.reduce(combine, (down[x + i, y] for i in offsets)))


def mask(condition: hl.Expr) -> hl.Func:
    return stage(hl.select(condition, hl.u8(255), hl.u8(0)))


def edges(image: hl.ImageParam) -> hl.Func:
    r, g, b = (hl.u32(bounded(image)[x, y, i]) for i in range(3))
    dx, dy = sobel(blurred(stage(hl.u8((r * 9798 + g * 19235 + b * 3735 + 16384) >> 15))))
    return window(mask(hl.min(hl.abs(dx) + hl.abs(dy), 255) > 80), 3, hl.max)


def unsharp(image: hl.ImageParam) -> hl.Func:
    """On rows as one long channel, which Halide's schedulers vectorise far better than three."""
    pixel = hl.i16(image[x, y])
    detail = pixel - blurred(bounded(image), channels=3)[x, y]
    return stage(hl.u8_sat(pixel + ((detail * 3 + 1) >> 1)))


def harris(image: hl.ImageParam) -> hl.Func:
    dx, dy = (stage(hl.f32(slope))[x, y] for slope in sobel(bounded(image)))
    xx, xy, yy = (
        window(stage(p), 3, lambda a, b: a + b)[x, y] for p in (dx * dx, dx * dy, dy * dy)
    )
    scale = hl.f32((4 * 3 * 255) ** -4.0)
    return stage((xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)) * scale)


def morphology(image: hl.ImageParam) -> hl.Func:
    result = mask(bounded(image)[x, y] > 110)
    for combine in (hl.min, hl.max, hl.max, hl.min):
        result = window(result, 5, combine)
    return result


def hsv_mask(image: hl.ImageParam) -> hl.Func:
    source = bounded(image)
    r, g, b = (hl.i16(source[x, y, i]) for i in range(3))
    value = hl.max(r, g, b)
    spread = value - hl.min(r, g, b)
    others = hl.select(value == g, b - r + spread * 2, r - g + spread * 4)
    sixths = hl.select(value == r, g - b + hl.select(g < b, spread * 6, 0), others)
    hue = hl.u8(hl.f32(sixths) * 30 / hl.f32(hl.max(spread, 1)) + 0.5)
    saturation = hl.u8(hl.f32(spread) * 255 / hl.f32(hl.max(value, 1)) + 0.5)
    bounds = zip((hue, saturation, hl.u8(value)), LOW, HIGH, strict=True)
    inside = functools.reduce(lambda p, q: p & q, ((v >= lo) & (v <= hi) for v, lo, hi in bounds))
    return window(window(mask(inside), 3, hl.min), 3, hl.max)


def bayer(image: hl.ImageParam) -> hl.Func:
    source = bounded(image)

    def mean(*offsets: tuple[int, int]) -> hl.Expr:
        total = sum(hl.u16(source[x + dx, y + dy]) for dx, dy in offsets)
        return hl.u8((total + len(offsets) // 2) // len(offsets))

    level, upright = ((-1, 0), (1, 0)), ((0, -1), (0, 1))
    red_row, green = y % 2 == 0, (x + y) % 2 == 1
    along = hl.select(green, mean(*level), source[x, y])
    across = hl.select(green, mean(*upright), mean((-1, -1), (1, -1), (-1, 1), (1, 1)))
    planes = (
        hl.select(red_row, along, across),
        hl.select(green, source[x, y], mean(*level, *upright)),
        hl.select(red_row, across, along),
    )
    table = hl.Buffer(GAMMA_TABLE)
    return stage(table[hl.i32(hl.mux(c, list(planes)))], x, y, c)


def network_input(image: hl.ImageParam) -> hl.Func:
    def between(at: hl.Var, size: hl.Expr) -> tuple[hl.Expr, hl.Expr, hl.Expr]:
        position = (hl.f32(at) + 0.5) * (hl.f32(size) / 640) - 0.5
        first = hl.i32(hl.floor(position))
        return hl.clamp(first, 0, size - 1), hl.clamp(first + 1, 0, size - 1), position - first

    (top, bottom, down), (left, right, past) = between(y, image.height()), between(x, image.width())
    rows = stage(hl.lerp(hl.f32(image[x, top, c]), hl.f32(image[x, bottom, c]), down), x, y, c)
    pixel = hl.round(hl.lerp(rows[left, y, c], rows[right, y, c], past))
    mean, scale = (hl.mux(c, [hl.f32(v) for v in values]) for values in (MEAN, SCALE))
    return stage((pixel - mean) * scale, x, y, c)


ALGORITHMS = {
    "edges": edges,
    "unsharp mask": unsharp,
    "Harris": harris,
    "morphology": morphology,
    "HSV mask": hsv_mask,
    "Bayer and gamma": bayer,
    "resize and normalise": network_input,
}


@functools.cache
def _load(scheduler: str) -> None:
    library = f"libautoschedule_{scheduler.lower()}.so"
    hl.load_plugin(str(next(Path(hl.install_dir()).rglob(library))))


def _buffer(array: np.ndarray) -> hl.Buffer:
    """With the axes x, y and channel. An image keeps its interleaved memory."""
    return hl.Buffer(array.transpose(2, 0, 1) if array.ndim == 3 else array.squeeze())


def _describe(parameter: hl.OutputImageParam, buffer: hl.Buffer) -> list[tuple[int, int]]:
    """Tell Halide the layout of the channels, and give the sizes to schedule for."""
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
    _load(scheduler)
    flat = ALGORITHMS[name] is unsharp
    source, target = (_buffer(a.reshape(len(a), -1) if flat else a) for a in (image, out))
    parameter = hl.ImageParam(source.type(), source.dimensions())
    result = ALGORITHMS[name](parameter)
    parameter.set_estimates(_describe(parameter, source))
    result.set_estimates(_describe(result.output_buffer(), target))
    if target.dimensions() == 3:
        result.bound(c, 0, 3)
    pipeline, machine = hl.Pipeline(result), hl.get_host_target()
    pipeline.apply_autoscheduler(
        machine, hl.AutoschedulerParams(scheduler, {"parallelism": str(threads)})
    )
    run = pipeline.compile_to_callable([parameter], machine)

    def call() -> np.ndarray:
        run(source, target)
        return out

    try:
        call()
    except hl.HalideError as error:
        print(f"{name}: the schedule of {scheduler} fails: {error}".strip(), file=sys.stderr)
        return None
    return call
