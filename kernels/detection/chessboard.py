"""A chessboard's corners: a grid is grown through likely corners, from three that form a square."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Gray, Light
from pixloom.kernels.contours._polygon import cross
from pixloom.kernels.detection._saddles import MOST_SADDLES, _centred, saddles
from pixloom.runtime.media.conversion_kernels import luma

_LONGEST = 64
"""The most corners along a side."""
_SIDE = 2 * _LONGEST + 5
"""The grid reaches as far to each side of its seed, and has an empty rim."""
_SEEDS = 300
_NEIGHBOURS = 8

Count = Annotated[int, px.Range(0, _LONGEST)]


def _minus(a: Any, b: Any) -> px.Point:
    return px.Point(a.x - b.x, a.y - b.y)


def _squared(u: Any) -> Any:
    return u.x * u.x + u.y * u.y


@px.loop
def _colour(gray: Any, at: Any, u: Any, v: Any) -> Any:
    """Whether squares with the sides `u` and `v` meet at a point.

    It is 1 if the one between `u` and `v` is bright, -1 if it is dark, and otherwise 0.
    """
    sums = px.zeros((2, 4), px.f32)
    for k in range(24):
        quadrant, size = k & 3, 1 - 0.125 * (k >> 3)
        a, b = 0.32 if k & 4 else 0.16, 0.16 if k & 4 else 0.32
        a *= -size if quadrant & 1 else size
        b *= -size if quadrant & 2 else size
        x = px.clamp(px.cast(at.x + a * u.x + b * v.x, px.s32), 0, gray.width - 1)
        y = px.clamp(px.cast(at.y + a * u.y + b * v.y, px.s32), 0, gray.height - 1)
        sums[k >> 2 & 1, quadrant] += gray[y, x]
    same, other = [(*sums[:, a], *sums[:, b]) for a, b in ((0, 3), (1, 2))]
    clear = 0.3 * (max(*same, *other) - min(*same, *other))
    return int(min(same) - max(other) > clear) - int(min(other) - max(same) > clear)


@px.loop
def _seed(gray: Any, points: Any, first: Any) -> Any:
    """A point's neighbours along two sides of a square, the second clockwise, and its colour."""
    at, near = points[first], px.heap(distance=px.f32, i=px.s32, capacity=_NEIGHBOURS + 1)
    for i, point in enumerate(points):
        if point.strength < at.strength / 2:
            break
        distance = -_squared(_minus(point, at))
        if i != first and (len(near) < _NEIGHBOURS or distance > near[0].distance):
            near.push((distance, i))
            if len(near) > _NEIGHBOURS:
                near.pop()
    order = px.list(px.s32, capacity=_NEIGHBOURS)
    while near:
        order.append(near.pop().i)
    for later in range(len(order) - 2, -1, -1):
        for earlier in range(len(order) - 1, later, -1):
            a, b = order[earlier], order[later]
            if cross(_minus(points[a], at), _minus(points[b], at)) < 0:
                a, b = b, a
            u, v = _minus(points[a], at), _minus(points[b], at)
            if cross(u, v) ** 2 > 0.15 * _squared(u) * _squared(v):
                colour = _colour(gray, at, u, v)
                if (
                    colour
                    and _colour(gray, points[a], u, v) == -colour
                    and _colour(gray, points[b], u, v) == -colour
                ):
                    return a, b, colour
    return 0, 0, 0


@px.loop
def _strongest_near(points: Any, taken: Any, target: Any, u: Any, v: Any, least: Any) -> Any:
    """The first free point within a third of a square with the sides `u` and `v`, or else -1."""
    for i, point in enumerate(points):
        if point.strength < least:
            break
        miss = _minus(point, target)
        if cross(miss, u) ** 2 + cross(miss, v) ** 2 < (cross(u, v) / 3) ** 2 and not taken[i]:
            return i
    return -1


@px.loop
def _grow(gray: Any, points: Any, seed: Any, grid: Any, taken: Any) -> Any:
    """Fill `grid` with the points' numbers, and give the cells that it filled.

    Each cell hands its two sides on to its neighbours, so the grid follows slant and distortion.
    """
    first, a, b, colour = seed
    cells = px.list(
        **dict.fromkeys(("column", "row"), px.s32),
        **dict.fromkeys(("ux", "uy", "vx", "vy"), px.f32),
        capacity=MOST_SADDLES,
    )
    middle = _SIDE // 2
    cells.append(
        (middle, middle, *_minus(points[a], points[first]), *_minus(points[b], points[first]))
    )
    grid[:] = -1
    grid[middle, middle], taken[first] = first, True
    done = 0
    while done < 4 * len(cells):
        cell, way = cells[done >> 2], done & 3
        done += 1
        right, down = int(way == 0) - int(way == 2), int(way == 1) - int(way == 3)
        column, row = cell.column + right, cell.row + down
        if not (min(column, row) >= 2 and max(column, row) < _SIDE - 2) or grid[row, column] >= 0:
            continue
        u, v = px.Point(cell.ux, cell.uy), px.Point(cell.vx, cell.vy)
        at = points[grid[cell.row, cell.column]]
        target = px.Point(at.x + right * u.x + down * v.x, at.y + right * u.y + down * v.y)
        found = _strongest_near(points, taken, target, u, v, at.strength / 4)
        if found < 0:
            continue
        step = _minus(points[found], at)
        if right:
            u = px.Point(right * step.x, right * step.y)
        else:
            v = px.Point(down * step.x, down * step.y)
        if _colour(gray, points[found], u, v) == (-colour if (column + row) & 1 else colour):
            grid[row, column], taken[found] = found, True
            cells.append((column, row, *u, *v))
    return cells


@px.loop
def _is_on_a_square(grid: Any, column: Any, row: Any) -> Any:
    """A stray point beside the board has no three others to form a square with."""
    squares = [
        min(grid[row + dy, column], grid[row, column + dx], grid[row + dy, column + dx])
        for dx, dy in ((-1, -1), (1, -1), (-1, 1), (1, 1))
    ]
    return max(squares) >= 0


def _turned(column: Any, row: Any, turns: Any) -> tuple[Any, Any]:
    """A cell's place after some quarter turns of the grid's axes."""
    across, down = px.select(turns & 1, row, column), px.select(turns & 1, -column, row)
    return px.select(turns & 2, -across, across), px.select(turns & 2, -down, down)


@px.loop
def _number(gray: Any, points: Any, cells: Any, grid: Any, size: Any, found: Any) -> None:
    """Put a grid's corners in `found`, if it has the `size` and more of them than that holds."""
    corners = px.list(x=px.f32, y=px.f32, column=px.s32, row=px.s32, capacity=MOST_SADDLES)
    left = top = _SIDE
    right = bottom = 0
    ux = vx = px.cast(0, px.f32)
    for cell in cells:
        if _is_on_a_square(grid, cell.column, cell.row):
            u, v = px.Point(cell.ux, cell.uy), px.Point(cell.vx, cell.vy)
            room = 0.4 * cross(u, v) / px.sqrt(max(_squared(u), _squared(v)))
            x, y = _centred(gray, points[grid[cell.row, cell.column]], room)
            if x == x:
                corners.append((x, y, cell.column, cell.row))
                left, right = min(left, cell.column), max(right, cell.column)
                top, bottom = min(top, cell.row), max(bottom, cell.row)
                ux, vx = ux + u.x / px.sqrt(_squared(u)), vx + v.x / px.sqrt(_squared(v))
    wide, high = right - left + 1, bottom - top + 1
    fits, fits_turned = (wide, high) == size, (high, wide) == size
    if size[0] == 0:
        fits = fits_turned = min(wide, high) >= 3 and len(corners) >= 9
    if not (fits or fits_turned) or len(corners) < max(size[0] * size[1], len(found) + 1):
        return
    turns = 0 if ux >= 0 else 2
    if fits_turned and (not fits or abs(vx) > abs(ux)):
        turns = 1 if vx >= 0 else 3
    one, other = _turned(left, top, turns), _turned(right, bottom, turns)
    found.clear()
    for corner in corners:
        column, row = _turned(corner.column, corner.row, turns)
        found.append((*corner[:2], column - min(one[0], other[0]), row - min(one[1], other[1])))


@px.loop
def _largest_board(gray: Gray[Light], points: px.Table, columns: Count, rows: Count) -> px.Table:
    found = px.table(MOST_SADDLES, x=px.f32, y=px.f32, column=px.s32, row=px.s32)
    grid, taken = px.empty((_SIDE, _SIDE), px.s16), px.zeros(MOST_SADDLES, px.bool)
    grown, tries = px.zeros(MOST_SADDLES, px.bool), 0
    for first in range(len(points)):
        if grown[first] or tries == _SEEDS:
            continue
        tries += 1
        a, b, colour = _seed(gray, points, first)
        if colour:
            taken[:] = False
            cells = _grow(gray, points, (first, a, b, colour), grid, taken)
            if len(cells) >= max(columns * rows, len(found) + 1):
                _number(gray, points, cells, grid, (columns, rows), found)
            if len(cells) >= 9:
                for i in range(len(points)):
                    grown[i] |= taken[i]
    found.sort(key=lambda corner: (corner.row, corner.column))
    return found


@px.kernel(
    aliases="findChessboardCorners, findChessboardCornersSB, cornerSubPix, find_calib_object, "
    "checkerboard, calibration target"
)
def find_chessboard(
    src: Annotated[px.Image[Light], px.Channels(1, 2, 3, 4), px.Alpha.IGNORED],
    columns: Count = 0,
    rows: Count = 0,
) -> px.Table[px.Point]:
    """The inner corners of a chessboard, as `x` and `y`, with their `column` and `row` on it.

    They come row by row. Columns count along the side that points most nearly to the right, and
    rows clockwise from that. With no board there are no rows.

    Args:
        columns, rows: The inner corners along each side: one less than the squares. The board must
            then be whole. With both 0, it gives all that it sees of the largest board.
    """
    is_sound = ((columns == 0) & (rows == 0)) | ((columns >= 2) & (rows >= 2))
    px.require(
        is_sound, "columns and rows must both be 0, or both 2 or more: {}, {}", columns, rows
    )
    gray = src[0] if src.channels < 3 else luma(src[0], src[1], src[2]).astype(src.dtype)
    return _largest_board(gray, saddles(gray), columns, rows)
