"""A pyramid with three levels to an octave, and the corners in each level.

The levels lie one after another in a vector, so that a loop can run over many rows at once.
"""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._windows import total
from pixloom.kernels.features.corners import _RING, _over_arcs

PER_OCTAVE = 3
MARGIN = 21
"""No corner is nearer to a level's edge. It leaves room to move one, and then to describe it."""
_CELL = 4
"""A square of this side gives one corner at most."""
_STRIP = 32
"""The rows that a thread searches at a time."""
_LANES = 32
_SLACK = 4 * _LANES
"""Loops run in whole vectors, and so read a little past a level's end."""
_SIDE = 16
"""The side of the patch in which a corner is measured."""
_WINDOW = (1, 4, 8, 10, 8, 4, 1)
_REACH = 2
"""How far a corner may move from where FAST found it."""


class Level(NamedTuple):
    start: px.s32
    width: px.s32
    height: px.s32
    first_strip: px.s32
    strips: px.s32


class Corner(NamedTuple):
    """`dx` and `dy` lead from the pixel to the corner's exact place."""

    strength: px.f32
    x: px.s32
    y: px.s32
    dx: px.f32
    dy: px.f32


def index_of(level: Any, x: Any, y: Any) -> Any:
    """In 32 bits, so that the indices made from it need no check for overflow."""
    return px.cast(level.start + px.cast(y, px.s32) * level.width + px.cast(x, px.s32), px.s32)


def _in_steps(count: Any, step: int) -> Any:
    return (count + step - 1) // step


@px.loop
def _layout(octave: Any, count: Any) -> Any:
    """The first `count` levels, or as many as have room for a corner."""
    levels = px.list(Level, capacity=count)
    start = first_strip = 0
    for k in range(count):
        width = height = 0
        for step, image in enumerate(octave):
            if k % PER_OCTAVE == step:
                width, height = image.width >> k // PER_OCTAVE, image.height >> k // PER_OCTAVE
        if min(width, height) <= 2 * MARGIN:
            break
        strips = _in_steps(height - 2 * MARGIN, _STRIP)
        levels.append((start, width, height, first_strip, strips))
        start, first_strip = start + width * height, first_strip + strips
    return levels


@px.loop
def _halve(line: Any, upper: Any, lower: Any) -> None:
    for x in range(len(line)):
        four = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
        line[x] = px.wrap(four + 2, px.u16) >> 2


@px.loop
def _pyramid(octave: Any, levels: Any) -> Any:
    """`octave` has the first levels, and each later one halves that an octave below."""
    area = sum([image.width * image.height for image in octave])
    pixels = px.empty(area * 4 // 3 + _SLACK, px.u8)
    line, end = px.empty(octave[0].width, px.u8), 0
    for k, level in enumerate(levels):
        for y in range(level.height):
            start, end = end, end + level.width
            for step, image in enumerate(octave):
                if k == step:
                    pixels[start:end] = image[y]
            if k >= PER_OCTAVE:
                finer = levels[k - PER_OCTAVE]
                upper = finer.start + 2 * y * finer.width
                _halve(line[: level.width], pixels[upper:], pixels[upper + finer.width :])
                pixels[start:end] = line[: level.width]
    pixels[end : end + _SLACK] = 0
    return pixels


def _fast_score(centre: Any, ring: list[Any]) -> Any:
    """By how much nine pixels in a row of the ring are all brighter, or all darker."""
    brighter = px.max(_over_arcs(ring, px.min, px.max), centre) - centre
    darker = centre - px.min(_over_arcs(ring, px.max, px.min), centre)
    return px.max(px.wrap(brighter, px.u8), px.wrap(darker, px.u8))


@px.loop
def _search_strip(cells: Any, pixels: Any, level: Any, top: Any) -> None:
    """Each cell's best peak, as its score above a byte that says where in the cell it lies."""
    inner = level.width - 2 * MARGIN
    rows, lanes = min(level.height - MARGIN - top, _STRIP), _in_steps(inner + 2, _LANES) * _LANES
    room = _in_steps(cells.width * _CELL, _LANES) * _LANES + 2 * _LANES
    scores, best = px.empty((_STRIP + 2, room), px.u8), px.empty(room, px.u16)
    strip = px.empty((_STRIP + 8, room), px.u8)  # with the ring's radius and one more on each side
    for y in range(rows + 8):
        first = index_of(level, MARGIN - 4, top + y - 4)
        strip[y, : lanes + 6] = pixels[first : first + lanes + 6]
    for y in range(rows + 2):
        for x in range(lanes):
            ring = [strip[y + 3 + dy, x + 3 + dx] for dx, dy in _RING]
            scores[y, x] = _fast_score(strip[y + 3, x + 3], ring)
        scores[y, lanes : lanes + 2] = 0
    cells[:] = 0
    for row in range(_in_steps(rows, _CELL)):
        best[:] = 0
        down = px.cast(0, px.u16)
        for y in range(row * _CELL, min(row * _CELL + _CELL, rows)):
            for x in range(lanes):
                around = px.max([scores[y + i // 3, x + i % 3] for i in range(9)])
                peak = px.select(scores[y + 1, x + 1] == around, around, 0)
                best[x] = max(best[x], px.wrap(peak << 8 | down, px.u16))
            down = px.wrap(down + _CELL, px.u16)
        best[inner:] = 0
        for x in range(_in_steps(inner, _CELL)):
            cells[row, x] = px.max([best[_CELL * x + i] | i for i in range(_CELL)])


@px.loop
def _search(pixels: Any, levels: Any, src: Any) -> Any:
    """The cells of all levels, with a row for each strip."""
    down, across = _STRIP // _CELL, _in_steps(src.width, _CELL)
    # The levels' heights add up to less than five times the first.
    cells = px.empty(((5 * src.height // _STRIP + 1) * down, across), px.u16)
    strips = levels[-1].first_strip + levels[-1].strips if levels else 0
    for row in px.parallel(range(0, strips * down, down)):
        found = px.empty((down, across), px.u16)
        for level in levels:
            strip = row // down - level.first_strip
            if 0 <= strip < level.strips:
                _search_strip(found, pixels, level, MARGIN + strip * _STRIP)
        for y in range(down):
            cells[row + y] = found[y]
    return cells


def _windowed(values: list[Any]) -> Any:
    middle = len(_WINDOW) // 2
    pairs = [(values[i] + values[-1 - i]) * _WINDOW[i] for i in range(middle)]
    return total(pairs) + values[middle] * _WINDOW[middle]


def _summit(before: Any, middle: Any, after: Any) -> Any:
    """Where a parabola through three values peaks, within the middle one's pixel."""
    bend = before + after - 2 * middle
    return px.select(bend < 0, px.clamp((before - after) / (2 * bend), -0.5, 0.5), 0)


@px.loop
def _measured(pixels: Any, level: Any, x: Any, y: Any) -> Any:
    """The corner at the peak of Harris's response near a pixel."""
    span, centre = 2 * _REACH + 3, _REACH + 1
    rows, corner = span + len(_WINDOW) - 1, centre + len(_WINDOW) // 2 + 1
    patch = px.zeros((rows + 3) * _SIDE, px.s16)
    for row in range(rows + 2):
        first = index_of(level, x - corner, y - corner) + row * level.width
        patch[row * _SIDE : (row + 1) * _SIDE] = pixels[first : first + _SIDE]
    products = [px.empty(rows * _SIDE, px.f32) for _ in range(3)]
    for i in range(rows * _SIDE):
        a, b, c, d, _, f, g, h, k = [patch[i + n // 3 * _SIDE + n % 3] for n in range(9)]
        dx = px.cast(px.wrap(c - a + k - g + 2 * (f - d), px.s16), px.f32)
        dy = px.cast(px.wrap(g - a + k - c + 2 * (h - b), px.s16), px.f32)
        products[0][i], products[1][i], products[2][i] = dx * dx, dx * dy, dy * dy
    columns = [px.zeros((span + 1) * _SIDE, px.f32) for _ in range(3)]
    for product, column in zip(products, columns, strict=True):
        for i in range(span * _SIDE):
            column[i] = _windowed([product[i + n * _SIDE] for n in range(len(_WINDOW))])
    response = px.empty(span * _SIDE, px.f32)
    for i in range(span * _SIDE):
        xx, xy, yy = [_windowed([c[i + n] for n in range(len(_WINDOW))]) for c in columns]
        response[i] = xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)
    at = px.cast(centre * _SIDE + centre, px.s32)
    most = response[at]
    for row in range(1, span - 1):
        for i in range(row * _SIDE + 1, row * _SIDE + span - 1):
            at, most = px.select(response[i] > most, i, at), max(most, response[i])
    return Corner(
        most * (1 / (4 * 255 * sum(_WINDOW)) ** 4),
        x + at % _SIDE - centre,
        y + at // _SIDE - centre,
        _summit(response[at - 1], most, response[at + 1]),
        _summit(response[at - _SIDE], most, response[at + _SIDE]),
    )


@px.loop
def _add_corners(corners: Any, pixels: Any, cells: Any, level: Any, count: Any, least: Any) -> None:
    """Measure the `count` cells of a level whose scores are the highest, and above `least`."""
    down, across = _STRIP // _CELL, _in_steps(level.width - 2 * MARGIN, _CELL)
    own = cells[level.first_strip * down : (level.first_strip + level.strips) * down, :across]
    counts = px.zeros((256, 4), px.s32)  # neighbours often score alike, and so count apart
    for y in range(own.height):
        for x in range(across):
            counts[own[y, x] >> 8, x % 4] += 1
    limit, room = 255, count
    while limit > least + 1 and sum([counts[limit, i] for i in range(4)]) < room:
        limit, room = limit - 1, room - sum([counts[limit, i] for i in range(4)])
    # Of the cells that tie at the limit, those taken are spread evenly over the level.
    tied, credit = sum([counts[limit, i] for i in range(4)]), 0
    for y in range(own.height):
        for x in range(across):
            cell = own[y, x]
            if cell < limit << 8:
                continue
            if cell >> 8 == limit:
                credit += min(room, tied)
                if credit < tied:
                    continue
                credit -= tied
            column, row = x * _CELL + cell % _CELL, y * _CELL + cell // _CELL % _CELL
            corners.append(_measured(pixels, level, MARGIN + column, MARGIN + row))
