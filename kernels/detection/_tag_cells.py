"""Reads a tag's cells inside its four corners, and finds their word in a family."""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.contours._polygon import Place, cross, dot, minus
from pixloom.kernels.detection._tag_edges import _sample, fixed

_SHARPENINGS = (0.25, 0.0, 0.6, 1.2)
"""Blur is unknown, so the cells are read with each of these."""


_FEW_PIXELS = 3.5
"""Narrower cells hardly show that they are square, and so a letter can look like a short word."""


class Homography(NamedTuple):
    """Takes the unit square to a quadrilateral. The last element of the matrix is 1."""

    xu: px.f64
    xv: px.f64
    x: px.f64
    yu: px.f64
    yv: px.f64
    y: px.f64
    wu: px.f64
    wv: px.f64


class Reading(NamedTuple):
    id: px.s32
    turns: px.s32
    """Which corner of the quadrilateral is the tag's top left."""
    errors: px.s32


def square_to(a: Any, b: Any, c: Any, d: Any) -> Homography:
    """The corners are those at (0, 0), (1, 0), (1, 1) and (0, 1)."""
    first, second = minus(b, c), minus(d, c)
    skew = Place(a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y)
    wu, wv = cross(skew, second) / cross(first, second), cross(first, skew) / cross(first, second)
    return Homography(
        b.x * (1 + wu) - a.x, d.x * (1 + wv) - a.x, a.x,
        b.y * (1 + wu) - a.y, d.y * (1 + wv) - a.y, a.y,
        wu, wv,
    )  # fmt: skip


def mapped(h: Homography, u: Any, v: Any) -> Place:
    scale = 1 / (h.wu * u + h.wv * v + 1)
    return Place((h.xu * u + h.xv * v + h.x) * scale, (h.yu * u + h.yv * v + h.y) * scale)


@px.loop
def _has_pattern(gray: Any, quad: Any, side: Any) -> Any:
    """Whether there are bright cells inside a rough quadrilateral. Most are plain dark spots."""
    h = square_to(quad[0], quad[1], quad[2], quad[3])
    darkest, brightest = 1 << 12, 0
    for row in range(side):
        v = (row + 1.5) / (side + 2)
        start, stop = mapped(h, 1.5 / (side + 2), v), mapped(h, 1 - 1.5 / (side + 2), v)
        x, y = fixed(start.x), fixed(start.y)
        dx, dy = (fixed(stop.x) - x) // (side - 1), (fixed(stop.y) - y) // (side - 1)
        for i in range(side):
            value = _sample(gray, x + i * dx, y + i * dy)
            darkest, brightest = min(darkest, value), max(brightest, value)
    margin = px.cast(0, px.f32)
    for u, v in ((0.5, -0.08), (1.08, 0.5), (0.5, 1.08), (-0.08, 0.5)):
        spot = mapped(h, u, v)
        margin += _sample(gray, fixed(spot.x), fixed(spot.y)) / 4
    return brightest - darkest > 0.4 * (margin - darkest)


@px.loop
def _ring_plane(grid: Any, inset: Any) -> Any:
    """The plane through a ring of cells: its value at the centre, and its two slopes."""
    last = len(grid) - 1
    total = across = down = squares = px.cast(0, px.f32)
    for i in range(inset, last - inset):
        near, step = inset - last / 2, i - last / 2
        top, right = grid[inset, i], grid[i, last - inset]
        bottom, left = grid[last - inset, last - i], grid[last - i, inset]
        total += top + right + bottom + left
        across += step * (top - bottom) + near * (left - right)
        down += near * (top - bottom) + step * (right - left)
        squares += 2 * (step * step + near * near)
    return total / (4 * (last - 2 * inset)), across / squares, down / squares


@px.loop
def _read_shades(gray: Any, quad: Any, cell: Any, grid: Any) -> Any:
    """Fill `grid` with the cells and the margin around: 0 as the border, and 1 as the margin.

    Gives whether the margin is the brighter all around.
    """
    size, h = len(grid), square_to(quad[0], quad[1], quad[2], quad[3])
    spots = 2 if cell > 6 else 1  # where there is room, four samples average noise away
    for y in range(size):
        for x in range(size):
            total = px.cast(0, px.f32)
            for k in range(spots * spots):
                u = x - 0.5 + (spots - 1) * 0.3 * ((k & 1) - 0.5)
                v = y - 0.5 + (spots - 1) * 0.3 * ((k >> 1) - 0.5)
                spot = mapped(h, u * (1 / (size - 2)), v * (1 / (size - 2)))
                total += _sample(gray, fixed(spot.x), fixed(spot.y))
            grid[y, x] = total
    white, black = _ring_plane(grid, 0), _ring_plane(grid, 1)
    for y in range(size):
        for x in range(size):
            u, v = x - (size - 1) / 2, y - (size - 1) / 2
            low = black[0] + black[1] * u + black[2] * v
            contrast = white[0] + white[1] * u + white[2] * v - low
            grid[y, x] = (grid[y, x] - low) / max(contrast, (white[0] - black[0]) / 4)
    return white[0] > black[0]


@px.loop
def _split(cells: Any, level: Any) -> Any:
    """The level midway between the cells above one and those below, and their clarity.

    That is the distance between the two kinds, in their standard deviations.
    """
    bright = bright_sum = total = squares = px.cast(0, px.f32)
    for y in range(len(cells)):
        for x in range(len(cells)):
            value = cells[y, x]
            bright += int(value > level)
            bright_sum += px.select(value > level, value, 0)
            total, squares = total + value, squares + value * value
    count = len(cells) * len(cells)
    high, low = bright_sum / bright, (total - bright_sum) / (count - bright)
    variance = (squares - bright * high * high - (count - bright) * low * low) / count
    return (high + low) / 2, (high - low) / px.sqrt(max(variance, 1e-4))


@px.loop
def _nearest_word(cells: Any, level: Any, words: Any, tolerance: Any) -> Any:
    """The errors, id and turns of the word nearest to the cells. Past `tolerance` the id is -1."""
    last = len(cells) - 1
    seen = px.zeros(4, px.s64)
    for y in range(1, last):
        for x in range(1, last):
            turned = (
                cells[y, x],
                cells[x, last - y],
                cells[last - y, last - x],
                cells[last - x, y],
            )
            for turns, value in enumerate(turned):
                seen[turns] = px.wrap(seen[turns] << 1 | int(value > level), px.s64)
    a, b, c, d = seen
    least, nearest, which = tolerance + 1, -1, 0
    for number, word in enumerate(words):
        errors = [px.popcount(word ^ bits) for bits in (a, b, c, d)]
        if min(errors) < least:
            least, which = min([(count, turns) for turns, count in enumerate(errors)])
            nearest = number
            if least == 0:
                break
    return least, nearest, which


@px.loop
def _decode(gray: Any, quad: Any, words: Any, side: Any, correctable: Any) -> Any:
    """The best reading of a quadrilateral. Its id is -1 if it is far from every word.

    A reading with too many errors to correct is a near miss, which better corners may mend.
    """
    tolerance = correctable + min(2 * correctable, 4)
    best = Reading._make((-1, 0, tolerance + 1))
    across = minus(quad[1], quad[0]), minus(quad[2], quad[3])
    down = minus(quad[3], quad[0]), minus(quad[2], quad[1])
    wide = (dot(across[0], across[0]) + dot(across[1], across[1])) / 2
    high = (dot(down[0], down[0]) + dot(down[1], down[1])) / 2
    grid, cells = px.empty((side + 4, side + 4), px.f32), px.empty((side + 2, side + 2), px.f32)
    cell = px.sqrt(min(wide, high)) / (side + 2)
    if not _read_shades(gray, quad, cell, grid):
        return best
    # A short word is often met by chance, so only cells that are clearly black or white count.
    least_clarity = 3 if side > 5 else 6.5 if cell > _FEW_PIXELS else 9
    # Blur mixes the cells most along the direction in which they are narrowest.
    x_share, y_share = [px.cast(min(wide, high) / length, px.f32) for length in (wide, high)]
    for amount in px.constant(_SHARPENINGS):
        for y in range(side + 2):
            for x in range(side + 2):
                own = grid[y + 1, x + 1]
                sideways = 2 * own - grid[y + 1, x] - grid[y + 1, x + 2]
                upright = 2 * own - grid[y, x + 1] - grid[y + 2, x + 1]
                cells[y, x] = own + amount * (x_share * sideways + y_share * upright)
        level = _split(cells, 0.5)[0]
        clarity = _split(cells, level)[1]
        gaps: Any = 0
        for i in range(side + 1):
            for value in (cells[0, i], cells[i, side + 1], cells[side + 1, i + 1], cells[i + 1, 0]):
                gaps += int(value > level)
        if gaps > min(2 * correctable, 4) + 1 or not clarity >= least_clarity:
            continue
        errors, number, turns = _nearest_word(cells, level, words, tolerance)
        if errors < best.errors:
            best = Reading(number, turns, errors)
        if errors == 0:
            break
    return best
