"""The distance transform: down the columns, and then along each row."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._types import Image, Plane

_FAR = 1 << 22
"""More than any distance in an image, and small enough to square."""
_NEAR = 176
"""How far the direct search reaches. Two such squares add up within 16 bits."""
_SHORT = 63
"""The reach whose offsets fit in 7 bits."""
_BLOCK = 32
_STEPS = (1, 2, 3, 4)
Metric = Literal["l2", "l1", "chessboard"]


@px.loop
def _column_distances(src: px.Mask) -> px.Image[px.s32]:
    depth, run = px.empty_like(src, px.s32), px.empty(src.width, px.s32)
    for x in range(src.width):
        run[x] = _FAR
    for y in range(src.height):
        for x in range(src.width):
            depth[y, x] = run[x] = px.select(src[y, x] != 0, (run[x] + 1) & (2 * _FAR - 1), 0)
    for y in range(src.height - 1, -1, -1):
        for x in range(src.width):
            depth[y, x] = run[x] = min(depth[y, x], (run[x] + 1) & (2 * _FAR - 1))
    return depth


def _cost(across: Any, down: Any, metric: Metric) -> Any:
    across, down = abs(across), down & (2 * _FAR - 1)
    return across * across + down * down if metric == "l2" else px.max(across, down)


def _last_nearer(a: Any, down_a: Any, b: Any, down_b: Any, metric: Metric) -> Any:
    """The last position to which column `a` is as near as the later column `b`."""
    if metric == "l2":
        gain = _cost(b, down_b, metric) - _cost(a, down_a, metric)
        return px.floor(px.cast(gain, px.f64) / (2 * (b - a))).astype(px.s32)
    middle = (a + b) >> 1
    return px.select(down_a <= down_b, px.max(a + down_b, middle), px.min(b - down_a, middle))


@px.loop
def _lower_envelope(depth: Any, metric: Any, owner: Any, since: Any) -> Any:
    """The nearest column for each stretch of a row, as Meijster, Roerdink and Hesselink find it.

    Column `owner[k]` is nearest from `since[k]` up to `since[k + 1]`. The result is their count.
    """
    width = len(depth)
    top = -1
    for x in range(width):
        down = depth[x]
        if down == 0 and 0 < x < width - 1 and depth[x - 1] + depth[x + 1] == 0:
            continue  # the background's inside is nearest only to itself
        start = 0
        while top >= 0:
            rival, at = owner[top] & (_FAR - 1), since[top] & (_FAR - 1)
            if _cost(at - rival, depth[rival], metric) <= _cost(at - x, down, metric):
                start = _last_nearer(rival, depth[rival], x, down, metric) + 1
                break
            top -= 1
        if start < width:
            top += 1
            owner[top], since[top] = x, start
    since[top + 1] = width
    return top + 1


@px.loop
def _search_nearby(depth: Any, metric: Any, costs: Any) -> Any:
    """Try every column within reach, for a block of pixels at once. False if that isn't enough.

    It has no branch for each pixel, and so beats the envelope until objects are very large.
    """
    width = len(depth)
    own = px.empty(width + _BLOCK + 2 * _NEAR, px.u16)
    least = px.empty(width + _BLOCK, px.u16)
    limit = _cost(0, _NEAR, metric)
    own[:_NEAR] = limit
    own[_NEAR + width :] = limit
    least[width:] = 0
    for x in range(width):
        own[_NEAR + x] = least[x] = _cost(0, px.cast(min(depth[x], _NEAR), px.u8), metric)
    for left in range(0, width, _BLOCK):
        worst = px.cast(0, px.u16)
        for x in range(_BLOCK):
            worst = max(worst, least[left + x])
        reach = 0
        while reach < _NEAR and _cost(reach + 1, 0, metric) < worst:
            worst = px.cast(0, px.u16)
            across = [px.cast(_cost(reach + step, 0, metric), px.u16) for step in _STEPS]
            for x in range(_BLOCK):
                cost, at = least[left + x], _NEAR + left + x
                for step, added in zip(_STEPS, across, strict=True):
                    down = min(own[at - reach - step], own[at + reach + step])
                    both = px.wrap(down + added, px.u16) if metric == "l2" else max(down, added)
                    cost = min(cost, both)
                least[left + x] = cost
                worst = max(worst, cost)
            reach += len(_STEPS)
        if worst >= limit:
            return False
    for x in range(width):
        costs[x] = least[x]
    return True


@px.loop
def _row_distances(depth: px.Image[px.s32], metric: Metric) -> px.Image[px.f32]:
    costs = px.empty_like(depth, px.f32)
    for y in px.rows(depth.height):
        if _search_nearby(depth[y], metric, costs[y]):
            continue
        owner, since = px.empty(depth.width, px.s32), px.empty(depth.width + 1, px.s32)
        for k in range(_lower_envelope(depth[y], metric, owner, since)):
            column = owner[k] & (_FAR - 1)
            height = depth[y, column]
            for x in range(since[k] & (_FAR - 1), since[k + 1] & (_FAR - 1)):
                costs[y, x] = _cost(x - column, height, metric)
    return costs


@px.loop
def _row_walks(depth: px.Image[px.s32]) -> px.Image[px.f32]:
    costs = px.empty_like(depth, px.f32)
    for y in px.rows(depth.height):
        from_left = px.empty(depth.width, px.s32)
        nearest = _FAR  # the least depth less its position, so that each step is one minimum
        for x in range(depth.width):
            nearest = min(nearest, depth[y, x] - x)
            from_left[x] = nearest + x
        nearest = 4 * _FAR
        for x in range(depth.width - 1, -1, -1):
            nearest = min(nearest, from_left[x] + x)
            costs[y, x] = nearest - x
    return costs


@px.kernel(aliases="distance_transform_edt, Distance Map, edt, thickness")
def distance_transform(src: Plane, metric: Metric = "l2") -> px.Image[px.f32]:
    """Each pixel's exact distance from the nearest 0 of a mask, or infinity if there is none.

    `l2` is the straight line, `l1` walks along rows and columns, and `chessboard` also diagonally.

    Args:
        metric: How distance is measured. `l2` is the straight line.

    Shown with: src="mask"
    """
    depth = _column_distances(src)
    costs = _row_walks(depth) if metric == "l1" else _row_distances(depth, metric)
    distance = px.sqrt(costs) if metric == "l2" else costs
    return px.select(src == 0, 0.0, px.select(distance >= _FAR, math.inf, distance))


class _Nearest(NamedTuple):
    column: px.Image[px.s32]
    rows: px.Image[px.s32]


@px.loop
def _try_columns(depth: Any, reach: Any, column: Any, rows: Any) -> None:
    """Try each column within a short reach. A key holds a cost, and below it an offset."""
    width = len(depth)
    own, keys = px.empty(width + 2 * _SHORT, px.s32), px.empty(width, px.s32)
    own[:] = keys[:] = _FAR
    for x in range(width):
        own[_SHORT + x] = _cost(0, px.cast(depth[x], px.u8), "l2") << 7
    for offset in range(_SHORT - reach, _SHORT + reach + 1):
        added = px.cast((offset - _SHORT) * (offset - _SHORT) << 7 | offset, px.s32)
        for x in range(width):
            keys[x] = min(keys[x], px.wrap(own[x + offset] + added, px.s32))
    for x in range(width):
        nearest = x if keys[x] == _FAR else x + (keys[x] & 127) - _SHORT
        column[x], rows[x] = nearest, depth[nearest]


@px.loop
def _nearest_columns(depth: px.Image[px.s32], reach: Annotated[int, px.Range(0, _FAR)]) -> _Nearest:
    column, rows = px.empty_like(depth), px.empty_like(depth)
    for y in px.rows(depth.height):
        if reach <= _SHORT:
            _try_columns(depth[y], min(reach, _SHORT), column[y], rows[y])
            continue
        owner, since = px.empty(depth.width, px.s32), px.empty(depth.width + 1, px.s32)
        for k in range(_lower_envelope(depth[y], "l2", owner, since)):
            column[y, since[k] : since[k + 1]] = owner[k]
            rows[y, since[k] : since[k + 1]] = depth[y, owner[k]]
    return _Nearest(column, rows)


def nearest_pixels(chosen: Image, reach: Any) -> tuple[Image, Image]:
    """The column of the nearest chosen pixel, and how many rows above or below it lies.

    If none is within `reach`, they stand for some place that is further than that.
    """
    depth = _column_distances(px.mask(~chosen))
    whole: Any = px.floor(reach).astype(px.s32)
    column, rows = _nearest_columns(depth, whole)
    return px.select(chosen, px.coords(chosen)[0], column), px.select(chosen, 0, rows)
