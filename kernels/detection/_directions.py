"""The directions of an image's edges as bytes, and how far a list of edges is from matching them.

A direction is that of the gradient, in 256ths of a turn. A map has two halves side by side, which
differ only where there is no edge: the left one holds 128 there, and the right one 0. A point reads
the half whose filler is further from its own direction, so a missing edge needs no test.
"""

from typing import Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels.detection._profiles import nearest

Polarity = Literal["same", "any"]

GROUP = 8
"""The points whose costs add up in one byte. A list of points has whole groups."""
BLOCK = 32
"""The places that are scored at once."""
_FREE = 8
"""A difference of direction that costs nothing."""
MISS = 31
"""What a point costs at most."""
_BAND = 16
_FLANK = 0.45
"""A gradient below this share of a neighbour's is the flank of an edge, and doesn't count."""


class Map(NamedTuple):
    """Where a level's pixel 0, 0 lies in its map, and how far from there the second half is."""

    top: px.s32
    left: px.s32
    half: px.s32
    width: px.s32
    height: px.s32
    reach: px.s32
    """How far the map goes on around any pose."""


def as_byte(number: Any) -> Any:
    return nearest(number) & 255


def units_in_turn(polarity: Polarity) -> int:
    """Where polarity doesn't matter, half a turn goes once round the byte."""
    return 256 if polarity == "same" else 512


def sobel_at(above: Any, row: Any, below: Any) -> tuple[Any, Any]:
    """From three rows of three pixels."""
    falling, rising = below[2] - above[0], above[2] - below[0]
    across = falling + rising + 2 * (row[2] - row[0])
    down = falling - rising + 2 * (below[1] - above[1])
    return px.cast(across, px.f32), px.cast(down, px.f32)


def turns(dx: Any, dy: Any) -> Any:
    """A vector's angle in turns, within a third of a degree."""
    tangent = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx))
    angle = 0.125 + tangent * (0.15476 - 0.03054 * tangent * tangent)
    angle = px.select(dx < 0, 0.5 - angle, angle)
    return px.select(dy < 0, -angle, angle)


@px.loop
def _halve_row(image: Any, y: Any, row: Any) -> None:
    """A row of the image blurred by 1, 3, 3, 1 and halved. A new pixel lies amid four old ones."""
    line = px.empty(image.width + 3, px.u16 if image.dtype is px.u8 else px.f32)
    a, b, c, d = [image[px.clamp(2 * y + i, 0, image.height - 1)] for i in (-1, 0, 1, 2)]
    for x in range(image.width):
        line[x + 1] = a[x] + d[x] + 3 * (b[x] + c[x])
    line[0] = line[1]
    line[image.width + 1] = line[image.width + 2] = line[image.width]
    for x in range(len(row)):
        outer, inner = line[2 * x] + line[2 * x + 3], line[2 * x + 1] + line[2 * x + 2]
        row[x] = (outer + 3 * inner) * (1 / 64)


@px.loop
def _halve(image: Any, half: Any) -> None:
    for top in px.parallel(range(0, half.height, _BAND)):
        for y in range(top, min(top + _BAND, half.height)):
            _halve_row(image, y, half[y])


@px.loop
def _map_directions(image: Any, directions: Any, corner: Any, half: Any, polarity: Any) -> None:
    """Write the directions of an image's edges into a map, from the row and column `corner` on."""
    end = corner + image.height
    for first in px.parallel(range(corner, end, _BAND)):
        powers, codes = px.zeros((3, image.width), px.f32), px.empty((3, image.width), px.u8)
        for before in range(first - 1, first + 1):
            _gradients(image, before - corner, powers[before % 3], codes[before % 3], polarity)
        for y in range(first, min(first + _BAND, end)):
            _gradients(image, y + 1 - corner, powers[(y + 1) % 3], codes[(y + 1) % 3], polarity)
            around = [powers[(y + i) % 3] for i in (2, 0, 1)]
            _keep_edges(around, codes[y % 3], directions[y], corner, half)


@px.loop
def _keep_edges(powers: Any, codes: Any, row: Any, left: Any, half: Any) -> None:
    above, own, below = powers
    for start, filler in ((left, 128), (left + half, 0)):
        for x in range(1, len(codes) - 1):
            nearby = max(above[x], below[x], own[x - 1], own[x + 1])
            row[start + x] = px.select(own[x] > nearby * _FLANK**2, codes[x], filler)


@px.loop
def _gradients(image: Any, y: Any, powers: Any, codes: Any, polarity: Any) -> None:
    """The squared length and the direction of each gradient in a row."""
    if not 0 < y < image.height - 1:
        powers[:] = 0
        codes[:] = 0
        return
    lines = [image[y + i] for i in (-1, 0, 1)]
    for x in range(1, image.width - 1):
        dx, dy = sobel_at(*[[line[x + i] for i in (-1, 0, 1)] for line in lines])
        powers[x] = dx * dx + dy * dy
        codes[x] = as_byte(turns(dx, dy) * units_in_turn(polarity))


@px.loop
def _add_costs(directions: Any, points: Any, count: Any, x: Any, y: Any, costs: Any) -> None:
    """What `count` points cost at each place of `costs`, whose first is at `x`, `y` in the map.

    `points` has rows for their columns, their rows and their directions. Costs in bytes, which are
    faster and coarser, get the mean of each group, and four points pool their free difference.
    """
    costs[:] = 0
    in_bytes = costs.dtype is px.u8
    pool = 4 if in_bytes else 1
    for first in range(0, count, GROUP):
        group = [first + i for i in range(GROUP)]
        columns, rows = [points[0, i] + x for i in group], [points[1, i] + y for i in group]
        codes = [px.wrap(points[2, i], px.u8) for i in group]
        windows = [
            directions[row : row + costs.height, column : column + costs.width]
            for row, column in zip(rows, columns, strict=True)
        ]
        for v in range(costs.height):
            for u in range(costs.width):
                errors = [
                    px.wrap(abs(px.wrap(window[v, u] - code, px.s8)), px.u8)
                    for window, code in zip(windows, codes, strict=True)
                ]
                capped: list[Any] = [min(error, _FREE + MISS) for error in errors]
                total = sum(
                    [
                        max(sum(capped[i : i + pool]), pool * _FREE)
                        for i in tuple(range(0, GROUP, pool))
                    ]
                )
                cost = px.wrap(total - GROUP * _FREE + GROUP // 2 * in_bytes, px.u8)
                costs[v, u] = px.wrap(
                    costs[v, u] + (cost // GROUP if in_bytes else cost), costs.dtype
                )
