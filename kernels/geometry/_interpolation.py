"""Reading an image between its pixels."""

from typing import Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Image,
    precise,
    saturated,
)
from pixloom.kernels._windows import total
from pixloom.runtime.limits import MAX_SIDE

Method = Literal["nearest", "linear", "cubic"]

_KEYS_A = -0.75
"""The free parameter of Keys' cubic, as OpenCV sets it."""


def cubic_weights(past: Image) -> list[Image]:
    """Keys' weights of the four pixels around a point that is `past` the second of them."""
    before = 1 - past
    outer = [_KEYS_A * past * before * before, _KEYS_A * before * past * past]
    second = ((_KEYS_A + 2) * past - (_KEYS_A + 3)) * past * past + 1
    return [outer[0], second, 1 - outer[0] - second - outer[1], outer[1]]


def _taps(at: Image, new: Any, old: Any, method: Method, real: px.DType) -> list[tuple[Image, Any]]:
    """The source positions and weights along one axis, with pixel centres aligned."""
    if method == "nearest":
        return [(((2 * at + 1) * old // (2 * new)).astype(px.s32), 1)]
    step = 1 / (px.cast(new, px.f64) / old)
    position = (at + 0.5) * step - 0.5
    first, past = px.floor(position).astype(px.s32), (position % 1).astype(real)
    if method == "linear":
        return [(first, 1 - past), (first + 1, past)]
    return [(first + i - 1, weight) for i, weight in enumerate(cubic_weights(past))]


def _in_16_bits(pixels: list[tuple[Image, Any]], first_pass: bool) -> Image:
    """A weighted sum from the high halves of products. Two passes take u8 to u8, within 0.25."""
    if len(pixels) == 2:
        shift, weights = 8 * first_pass, [(w * 65535).astype(px.u16) for _, w in pixels]
    else:
        shift = 7 if first_pass else 1
        weights = [px.clamp((w * 16384).astype(px.s16), -4096, 16384) for _, w in pixels]
    mixed = total([(p << shift) * w >> 16 for (p, _), w in zip(pixels, weights, strict=True)])
    # The added constants round the result, and make up for the products' dropped low halves.
    if len(pixels) == 2:
        return mixed & 0xFFFF if first_pass else (mixed + 134 & 0xFFFF) >> 8
    return px.clamp(mixed + 2, -4096, 12287) if first_pass else mixed + 10 >> 4


def resized(
    src: Image,
    width: Any,
    height: Any,
    method: Method,
    part: tuple[Any, ...] | None = None,
    *,
    at_once: bool = False,
) -> Image:
    """The image at a new size, or the `part` of that: left, top, width and height.

    Rows are mixed first, since that reads them in order, and then columns. For linear u8, whose
    gathers are cheap, one pass over four pixels is faster. With `at_once`, other types get their
    usual result in one pass too.
    """

    def mixed(pixels: list[tuple[Image, Any]], first_pass: bool) -> Image:
        if method == "nearest":
            return pixels[0][0]
        if src.dtype is px.u8:
            return _in_16_bits(pixels, first_pass)
        return total([precise(pixel) * weight for pixel, weight in pixels])

    real = precise(src).dtype
    left, top, part_width, part_height = part or (0, 0, width, height)
    if src.dtype is px.u8 and method == "linear":
        x, y = px.coords(width=part_width, height=part_height)
        across = _taps(x + left, width, src.width, method, real)
        lines = [
            (mixed([(src.gather(column, row), w) for column, w in across], True), weight)
            for row, weight in _taps(y + top, height, src.height, method, real)
        ]
        return mixed(lines, False)
    if at_once:
        x, y = px.coords(width=part_width, height=part_height)
        down = _taps(y + top, height, src.height, method, real)
        columns = [
            (mixed([(src.gather(column, row), w) for row, w in down], True), weight)
            for column, weight in _taps(x + left, width, src.width, method, real)
        ]
        return mixed(columns, False)
    x, y = px.coords(src, height=part_height)
    down = _taps(y + top, height, src.height, method, real)
    rows = mixed([(src.gather(x, row), weight) for row, weight in down], True)
    x, y = px.coords(rows, width=part_width)
    across = _taps(x + left, width, src.width, method, real)
    result = mixed([(rows.gather(column, y), weight) for column, weight in across], False)
    return saturated(result, src) if method == "cubic" else result


def sampled(src: Image, x: Image, y: Image, method: Method, outside: Image | None) -> Image:
    """The image at float coordinates. Around it lies `outside`, or else its edge repeats."""
    # `px.max` keeps its first operand against NaN, so a NaN coordinate lies outside.
    x, y = (px.min(px.max(-4.0, at), MAX_SIDE + 4.0) for at in (x, y))

    def rounded(at: Image) -> Image:
        # Adding 1.5 × 2²³ rounds, and leaves the integer in the lowest bits.
        return (px.bitcast(at + 1.5 * 2**23, px.s32) & 0x7FFFFF) - 0x400000

    if method == "nearest":
        return src.gather(rounded(x), rounded(y), outside=outside)
    if method == "linear" and src.dtype is px.u8 and (outside is None or outside.dtype is px.u8):
        return _between_bytes(src, x, y, outside)
    left, top = px.floor(x), px.floor(y)

    def read(dx: int, dy: int) -> Image:
        return src.gather(rounded(left) + dx, rounded(top) + dy, outside=outside).astype(px.f32)

    if method == "linear":
        upper, lower = (read(0, dy) + (read(1, dy) - read(0, dy)) * (x - left) for dy in (0, 1))
        return upper + (lower - upper) * (y - top)
    across, down = cubic_weights(x - left), cubic_weights(y - top)
    rows = [total([read(i - 1, j - 1) * w for i, w in enumerate(across)]) for j in range(4)]
    return saturated(total([row * weight for row, weight in zip(rows, down, strict=True)]), src)


def _between_bytes(src: Image, x: Image, y: Image, outside: Image | None) -> Image:
    """As `_in_16_bits`, at the nearest 1024th of a pixel. It is within a third of a level."""
    x, y = ((at * 1024).astype(px.s32) for at in (x, y))

    def mixed(first: Image, second: Image, at: Image) -> Image:
        weight = (at & 1023) << 6
        return (first * (weight ^ 0xFFFF) >> 16) + (second * weight >> 16)

    def read(dx: int, dy: int) -> Image:
        return src.gather((x >> 10) + dx, (y >> 10) + dy, outside=outside) << 8

    upper, lower = (mixed(read(0, dy), read(1, dy), x) & 0xFFFF for dy in (0, 1))
    return (mixed(upper, lower, y) + 131 & 0xFFFF) >> 8
