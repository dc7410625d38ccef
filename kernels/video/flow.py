"""Optical flow by Bouguet's pyramidal form of the Lucas-Kanade method, in OpenCV's fixed point.

The pixels around a point are copied to a patch: a vector that holds their rows one after another.
Each step is then a single long loop, which is vectorised however narrow the window is.
"""

from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import LINE, require_same_size
from pixloom.kernels._windows import mirrored

Frame = Annotated[px.Image[px.u8], px.Channels(1)]

_WEIGHT_BITS = 14
_GRAY_BITS = 5
"""The bits after the point in a window's gray levels. Scharr's slopes have as many."""
_LEAST_TEXTURE = 1e-4 * (1 << 20)
"""The smaller eigenvalue of a window's gradient matrix, for each pixel, below which it is lost."""
_SETTLED = 0.01
"""A step of fewer pixels ends the search."""
_CHUNK = 32
"""The pixels that are copied at once."""
_PRODUCTS = 64
"""So many products of a slope and a difference of grays fit in s32."""
_RIM = 3
"""A patch's side exceeds its window's by a pixel to interpolate and two to take slopes."""


class _Level(NamedTuple):
    """A pyramid's images lie one below another in an array, each inside a mirrored margin."""

    top: px.s32
    width: px.s32
    height: px.s32


class _Window(NamedTuple):
    """What is looked for, laid out as a patch is."""

    inside: Any
    """1 for the window's own pixels. For the others it is 0, and so are the slopes."""
    gray: Any
    dx: Any
    dy: Any


def _rounded_up(count: Any, step: int) -> Any:
    return (count + step - 1) // step * step


def _whole(place: Any) -> Any:
    return px.cast(px.floor(place), px.s32)


@px.loop
def _layout(width: Any, height: Any, size: Any, halvings: Any) -> Any:
    """The levels, finest first. None but the first is as small as a window."""
    levels = px.list(_Level, capacity=halvings + 1)
    margin = top = size + _RIM
    for _ in range(halvings + 1):
        levels.append(_Level(top, width, height))
        top += height + 2 * margin
        width, height = (width + 1) // 2, (height + 1) // 2
        if min(width, height) <= size:
            break
    return levels


@px.loop
def _mirror_margin(pixels: Any, level: Any, margin: Any) -> None:
    top, width, height = level
    for i in range(margin):
        before, after = mirrored(-1 - i, width), mirrored(width + i, width)
        for y in range(top, top + height):
            pixels[y, margin - 1 - i] = pixels[y, margin + before]
            pixels[y, margin + width + i] = pixels[y, margin + after]
    for i in range(2 * margin):
        y = i - margin if i < margin else height + i - margin
        source = top + mirrored(y, height)
        for x in range(width + 2 * margin):
            pixels[top + y, x] = pixels[source, x]


def _binomial(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    return px.wrap(a + e + 4 * (b + d) + 6 * c, px.u16)


@px.loop
def _pyramid(src: Any, levels: Any, margin: Any) -> Any:
    """Each level is `pyr_down` of the one before, which only a structural count could call."""
    rows = 2 * src.height + px.capacity(levels) * (2 * margin + 1)
    pixels = px.empty((rows, src.width + 2 * margin + _CHUNK), px.u8)
    blurred = px.empty(src.width + 5, px.u16)
    pixels[margin : margin + src.height, margin : margin + src.width] = src
    _mirror_margin(pixels, levels[0], margin)
    for k in range(1, len(levels)):
        top, width, height = levels[k]
        for y in range(height):
            above = levels[k - 1].top + 2 * y - 2
            for x in range(2 * width + 3):
                blurred[x] = _binomial(*[pixels[above + i, margin - 2 + x] for i in range(5)])
            for x in range(width):
                total = _binomial(*[blurred[2 * x + i] for i in range(5)])
                pixels[top + y, margin + x] = px.wrap(total + 128, px.u16) >> 8
        _mirror_margin(pixels, levels[k], margin)
    return pixels


@px.loop
def _copy_patch(patch: Any, pixels: Any, level: Any, left: Any, top: Any, side: Any) -> None:
    """Whole chunks are copied, so each row overwrites what the one before left over."""
    for y in range(side):
        for x in range(_rounded_up(side, _CHUNK)):
            patch[y * side + x] = pixels[level.top + top + y, side + left + x]


def _weights(x: Any, y: Any) -> tuple[Any, ...]:
    """Those of the four pixels around a place, in reading order."""
    a, b, whole = x - px.floor(x), y - px.floor(y), 1 << _WEIGHT_BITS
    three = [
        px.cast(share * whole, px.s16) for share in ((1 - a) * (1 - b), a * (1 - b), b - a * b)
    ]
    return (*three, px.cast(whole - sum(three), px.s16))


@px.loop
def _between(patch: Any, i: Any, side: Any, weights: Any, kept_bits: Any) -> Any:
    """The value between element `i` and those to its right and below."""
    shift = _WEIGHT_BITS - kept_bits
    above = patch[i] * weights[0] + patch[i + 1] * weights[1]
    below = patch[i + side] * weights[2] + patch[i + side + 1] * weights[3]
    return px.wrap(px.wrap(above + below + (1 << (shift - 1)), px.s32) >> shift, px.s16)


@px.loop
def _dot(a: Any, b: Any) -> Any:
    total = px.cast(0, px.s64)
    for start in range(0, len(a), _PRODUCTS):
        part = px.cast(0, px.s32)
        for i in range(_PRODUCTS):
            part = px.wrap(part + a[start + i] * b[start + i], px.s32)
        total += part
    return px.cast(total, px.f64)


def _overlaps(level: Any, x: Any, y: Any, size: Any) -> Any:
    """Whether a window with this top left corner touches the image. NaN doesn't."""
    return (x >= -size) & (x < level.width) & (y >= -size) & (y < level.height)


@px.loop
def _take_window(window: Any, patch: Any, level: Any, x: Any, y: Any, size: Any) -> Any:
    """Fill the window and give its gradient matrix. The patch starts a pixel before `x`, `y`."""
    side, left, top = size + _RIM, _whole(x), _whole(y)
    slopes = _rounded_up(len(window.gray) + side + 1, _CHUNK)
    dx, dy = px.empty(slopes, px.s16), px.empty(slopes, px.s16)
    for i in range(slopes):
        a, b, c, d, _, f, g, h, k = [patch[i + n // 3 * side + n % 3] for n in range(9)]
        dx[i] = 3 * (c - a + k - g) + 10 * (f - d)
        dy[i] = 3 * (g - a + k - c) + 10 * (h - b)
    if min(left, top) < 0 or left + size >= level.width or top + size >= level.height:
        for row in range(size + 1):  # the margin has no texture to follow
            inside = 0 <= top + row < level.height
            start, stop = (-left, level.width - left) if inside else (0, 0)
            for column in range(start):
                dx[row * side + column] = dy[row * side + column] = 0
            for column in range(stop, size + 1):
                dx[row * side + column] = dy[row * side + column] = 0
    weights = _weights(x, y)
    for i in range(len(window.gray)):
        window.gray[i] = _between(patch, i + side + 1, side, weights, _GRAY_BITS)
        window.dx[i] = px.wrap(_between(dx, i, side, weights, 0) * window.inside[i], px.s16)
        window.dy[i] = px.wrap(_between(dy, i, side, weights, 0) * window.inside[i], px.s16)
    return _dot(window.dx, window.dx), _dot(window.dx, window.dy), _dot(window.dy, window.dy)


@px.loop
def _changes(window: Any, patch: Any, x: Any, y: Any, side: Any) -> Any:
    """How much brighter than the window a patch is, at a corner within its first pixel."""
    weights, changes = _weights(x, y), px.empty_like(window.gray)
    for i in range(len(changes)):
        changes[i] = px.wrap(_between(patch, i, side, weights, _GRAY_BITS) - window.gray[i], px.s16)
    return changes


@px.loop
def _search(
    window: Any, matrix: Any, patch: Any, pixels: Any, level: Any, start: Any, size: Any, steps: Any
) -> Any:
    """Newton's steps towards the corner at which the window fits best."""
    (xx, xy, yy), (x, y), side = matrix, start, size + _RIM
    inverse = 1 / (xx * yy - xy * xy)
    left = top = -side
    last_dx = last_dy = px.cast(0, px.f32)
    for _ in range(steps):
        if not _overlaps(level, x, y, size):
            break
        if (_whole(x), _whole(y)) != (left, top):
            left, top = _whole(x), _whole(y)
            _copy_patch(patch, pixels, level, left, top, side)
        changes = _changes(window, patch, x, y, side)
        along_x, along_y = _dot(changes, window.dx), _dot(changes, window.dy)
        dx = px.cast((xy * along_y - yy * along_x) * inverse, px.f32)
        dy = px.cast((xy * along_x - xx * along_y) * inverse, px.f32)
        x, y = x + dx, y + dy
        if dx * dx + dy * dy <= _SETTLED**2:
            break
        if max(abs(dx + last_dx), abs(dy + last_dy)) < _SETTLED:  # it swings to and fro
            return x - dx / 2, y - dy / 2
        last_dx, last_dy = dx, dy
    return x, y


@px.loop(aliases="calcOpticalFlowPyrLK, Lucas-Kanade, klt, track points, motion")
def optical_flow(
    before: Frame,
    after: Frame,
    points: px.Table[px.Point],
    size: Annotated[int, px.Range(3, 101)] = 21,
    levels: Annotated[int, px.Range(0, 8)] = 3,
    iterations: Annotated[int, px.Range(1, 100)] = 30,
) -> px.Table[px.Segment]:
    """Follow each `x`, `y` from one frame to the next, by pyramidal Lucas-Kanade.

    A `point` that is found moved from `x1`, `y1` to `x2`, `y2`, by `dx`, `dy`, and `error` is the
    mean difference of its windows, whose side is `size`. Lost points are left out. `delay` gives
    the frame before, and `harris_corners` good points.

    Args:
        size: The side of the window that is compared, in pixels.
        levels: How many coarser levels are searched first. Each doubles the motion that is found.
        iterations: The most steps for a point on each level.
    """
    require_same_size(before, after)
    measures = dict.fromkeys((*LINE, "dx", "dy", "error"), px.f32)
    moves = px.table(px.capacity(points), point=px.s32, **measures)
    side, half = size + _RIM, (size - 1) / 2
    layout = _layout(before.width, before.height, size, levels)
    inside = px.zeros(_rounded_up(size * side, _PRODUCTS), px.s16)
    for row in range(size):
        inside[row * side : row * side + size] = 1
    old, new = _pyramid(before, layout, side), _pyramid(after, layout, side)

    for number in px.parallel(range(len(points))):
        patch = px.zeros(len(inside) + 3 * side + 2 * _CHUNK, px.u8)
        window = _Window(inside, *[px.empty_like(inside) for _ in range(3)])
        x1, y1 = px.cast(points[number].x, px.f32), px.cast(points[number].y, px.f32)
        x2, y2 = x1 / (1 << len(layout)), y1 / (1 << len(layout))
        found = False
        for k in range(len(layout) - 1, -1, -1):
            level = layout[k]
            x, y, x2, y2 = x1 / (1 << k) - half, y1 / (1 << k) - half, 2 * x2, 2 * y2
            if not _overlaps(level, x, y, size):
                continue
            _copy_patch(patch, old, level, _whole(x) - 1, _whole(y) - 1, side)
            xx, xy, yy = matrix = _take_window(window, patch, level, x, y, size)
            if (xx + yy - px.hypot(xx - yy, 2 * xy)) / 2 < _LEAST_TEXTURE * size * size:
                continue
            start = (x2 - half, y2 - half)
            x, y = _search(window, matrix, patch, new, level, start, size, iterations)
            x2, y2, found = x + half, y + half, k == 0
        x, y = x2 - half, y2 - half
        if found and _overlaps(layout[0], x, y, size):
            _copy_patch(patch, new, layout[0], _whole(x), _whole(y), side)
            changes = _changes(window, patch, x, y, side)
            for i in range(len(changes)):
                changes[i] = abs(changes[i])
            error = _dot(changes, inside) / (size * size << _GRAY_BITS)
            moves.append((number, x1, y1, x2, y2, x2 - x1, y2 - y1, error))
    return moves
