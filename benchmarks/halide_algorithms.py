"""Pipelines of the suite as Halide algorithms. Each uses the narrowest types."""

from __future__ import annotations

import functools
from collections.abc import Callable

import halide as hl

from benchmarks.suite import GAMMA_TABLE, HIGH, LOW, MEAN, SCALE

x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")


class Stages(dict[str, hl.Func]):
    """Defines a function for each call, and keeps it by name for a schedule to find."""

    def __call__(self, name: str, value: hl.Expr, *axes: hl.Var) -> hl.Func:
        assert name not in self, name
        func = self[name] = hl.Func(name)
        func[axes or (x, y)] = value
        return func


def bounded(image: hl.ImageParam) -> hl.Func:
    """Only the input repeats its edge, which is Halide's habit and less work than Pixloom does."""
    return hl.BoundaryConditions.repeat_edge(image, [(0, image.width()), (0, image.height())])


def blurred(stage: Stages, source: hl.Func, channels: int = 1) -> hl.Func:
    def bell(taps: list[hl.Expr]) -> hl.Expr:
        return taps[0] + taps[4] + (taps[1] + taps[3]) * 4 + taps[2] * 6

    down = stage("blur_down", bell([hl.u16(source[x, y + i]) for i in range(-2, 3)]))
    total = bell([down[x + i * channels, y] for i in range(-2, 3)])
    return stage("blur", hl.u8((total + 128) >> 8))


def sobel(stage: Stages, source: hl.Func) -> tuple[hl.Expr, hl.Expr]:
    smooth = stage("smooth", hl.i16(source[x, y - 1]) + hl.i16(source[x, y]) * 2 + source[x, y + 1])
    slope = stage("slope", hl.i16(source[x, y + 1]) - source[x, y - 1])
    return smooth[x + 1, y] - smooth[x - 1, y], slope[x - 1, y] + slope[x, y] * 2 + slope[x + 1, y]


def window(
    stage: Stages, name: str, source: hl.Func, size: int, combine: Callable[..., hl.Expr]
) -> hl.Func:
    offsets = range(-(size // 2), size // 2 + 1)
    down = stage(f"{name}_down", functools.reduce(combine, (source[x, y + i] for i in offsets)))
    return stage(name, functools.reduce(combine, (down[x + i, y] for i in offsets)))


def mask(stage: Stages, condition: hl.Expr) -> hl.Func:
    return stage("mask", hl.select(condition, hl.u8(255), hl.u8(0)))


def edges(stage: Stages, image: hl.ImageParam) -> hl.Func:
    """The high and the low bytes of gray's weights go apart, so that it needs only 16 bits."""
    source = bounded(image)
    r, g, b = (hl.u16(source[x, y, i]) for i in range(3))
    high, low = r * 38 + g * 75 + b * 14, r * 70 + g * 35 + b * 151
    dx, dy = sobel(stage, blurred(stage, stage("gray", hl.u8((high + (low >> 8) + 64) >> 7))))
    return window(stage, "dilate", mask(stage, hl.abs(dx) + hl.abs(dy) > hl.u16(80)), 3, hl.max)


def unsharp(stage: Stages, image: hl.ImageParam) -> hl.Func:
    """On rows as one long channel, which Halide's schedulers vectorise far better than three."""
    pixel = hl.i16(image[x, y])
    detail = pixel - blurred(stage, stage("padded", bounded(image)[x, y]), channels=3)[x, y]
    return stage("sharp", hl.u8_sat(pixel + ((detail * 3 + 1) >> 1)))


def harris(stage: Stages, image: hl.ImageParam) -> hl.Func:
    slopes = sobel(stage, stage("padded", bounded(image)[x, y]))
    dx, dy = (stage(name, hl.f32(s))[x, y] for name, s in zip(("dx", "dy"), slopes, strict=True))
    xx, xy, yy = (
        window(stage, f"sum_{name}", stage(name, product), 3, lambda a, b: a + b)[x, y]
        for name, product in {"xx": dx * dx, "xy": dx * dy, "yy": dy * dy}.items()
    )
    scale = hl.f32((4 * 3 * 255) ** -4.0)
    return stage("response", (xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)) * scale)


def morphology(stage: Stages, image: hl.ImageParam) -> hl.Func:
    result = mask(stage, bounded(image)[x, y] > 110)
    for name, combine in {"a": hl.min, "b": hl.max, "c": hl.max, "d": hl.min}.items():
        result = window(stage, f"pass_{name}", result, 5, combine)
    return result


def hsv_mask(stage: Stages, image: hl.ImageParam) -> hl.Func:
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
    eroded = window(stage, "erode", mask(stage, inside), 3, hl.min)
    return window(stage, "dilate", eroded, 3, hl.max)


def bayer(stage: Stages, image: hl.ImageParam) -> hl.Func:
    source = stage("padded", bounded(image)[x, y])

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
    linear = stage("linear", hl.mux(c, list(planes)), x, y, c)
    return stage("gamma", table[hl.i32(linear[x, y, c])], x, y, c)


def network_input(stage: Stages, image: hl.ImageParam) -> hl.Func:
    def between(at: hl.Var, size: hl.Expr) -> tuple[hl.Expr, hl.Expr, hl.Expr]:
        position = (hl.f32(at) + 0.5) * (hl.f32(size) / 640) - 0.5
        first = hl.i32(hl.floor(position))
        return hl.clamp(first, 0, size - 1), hl.clamp(first + 1, 0, size - 1), position - first

    top, bottom, down = between(y, image.height())
    columns = zip(("left", "right", "past"), between(x, image.width()), strict=True)
    left, right, past = (stage(name, value, x)[x] for name, value in columns)
    left, right = (hl.unsafe_promise_clamped(at, 0, image.width() - 1) for at in (left, right))
    mixed = hl.lerp(hl.f32(image[x, top, c]), hl.f32(image[x, bottom, c]), down)
    rows = stage("rows", mixed, x, y, c)
    pixel = hl.round(hl.lerp(rows[left, y, c], rows[right, y, c], past))
    mean, scale = (hl.mux(c, [hl.f32(v) for v in values]) for values in (MEAN, SCALE))
    return stage("normalised", (pixel - mean) * scale, x, y, c)


ALGORITHMS = {
    "edges": edges,
    "unsharp mask": unsharp,
    "Harris": harris,
    "morphology": morphology,
    "HSV mask": hsv_mask,
    "Bayer and gamma": bayer,
    "resize and normalise": network_input,
}
