"""Disparities between a rectified pair of images, by block matching and by semi-global matching.

Both compare census codes, which no change of exposure alters. Every inner loop runs over a pixel's
disparities in 8 or 16 bits, so the right image is mirrored: its candidates then lie in order.
"""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._gray import View, brightness
from pixloom.kernels._rows import require_same_size
from pixloom.kernels._types import Image, Light, Share
from pixloom.kernels._windows import total
from pixloom.kernels.filters.ranks import median_blur

Count = Annotated[int, px.Range(0, 2048)]
Least = Annotated[int, px.Range(-2048, 2048)]
Penalty = Annotated[int, px.Range(0, 64)]
Census = Annotated[px.Image[px.u8], px.Channels(1)]

_LANES = 32
"""Loops over disparities run in whole multiples of this."""
_MOST = 2048
_NEIGHBOURS = ((1, 0), (-2, 0), (4, 1), (-1, -2), (3, -2), (-4, 1), (-2, 3), (2, 2))
"""No two are opposite, since a block's pixels would then make each comparison twice."""
_STEPS = 32
"""The matchers give a u16 in so many steps to a pixel. It starts at 1, and 0 is for no match."""
_BAND = 64
"""The rows that one thread takes at a time. It is fixed, so that threads can't change a result."""
_LEAD = 8
"""The rows above a band in which the path from the top starts."""
_SMALL = 5
"""The side of the semi-global matcher's block."""
_COARSER = 2
"""Shifted by this, a block's cost fits a byte along with the penalties of three paths."""
_AHEAD = _SMALL // 2 + 1
_STRETCH = 16
"""The pixels whose costs the block matcher keeps at once."""
_SPREAD = 3
"""How far apart the disparities of a low cost may lie in a match that is unique."""


class _Winners(NamedTuple):
    """For each pixel of a row, what is known of its best disparity.

    It is found in steps, each for many pixels: one pixel's steps would wait for each other.
    """

    lowest: Any
    first: Any
    last: Any
    """The range of the disparities whose costs are near the `lowest`."""
    best: Any
    before: Any
    after: Any
    """By how much the blocks on each side of the `best` cost more."""
    numbers: Any
    """0, 1, 2 and so on, which unlike a loop's counter have 16 bits."""


def _census(src: Image) -> Image:
    """A bit for each of eight neighbours that is darker."""
    gray = brightness(src)
    bits = [px.select(gray.at(x, y) < gray, 1 << i, 0) for i, (x, y) in enumerate(_NEIGHBOURS)]
    return total(bits).astype(px.u8)


def _in_pixels(found: Image, least: Any) -> Image:
    """After a median, which closes narrow gaps and drops lone matches."""
    middle = median_blur(found, size=5)
    return px.select(middle == 0, math.nan, (middle - 1) * (1 / _STEPS) + least).holding()


def _lanes(count: Any) -> Any:
    return (count + _LANES - 1) // _LANES * _LANES


def _prepared(left: Image, right: Image, disparities: Any, least: Any) -> tuple[Image, Image, Any]:
    """The left census, the right one mirrored and widened, and the number of disparities."""
    require_same_size(left, right)
    automatic = px.min(_lanes((left.width + 4) // 5), _MOST)
    count = px.select(disparities > 0, disparities, automatic)
    codes = _census(right)
    x, y = px.coords(codes, width=right.width + _lanes(count))
    return _census(left), codes.gather(right.width - 1 - least - x, y), count


@px.loop
def _start_columns(left: Any, right: Any, row: Any, size: Any, lanes: Any) -> Any:
    """For each column and disparity, the cost of the `size` rows around a row."""
    columns = px.zeros((left.width, lanes), px.u8)
    for step in range(size):
        y = px.clamp(row - size // 2 + step, 0, left.height - 1)
        for x in range(left.width):
            code, first = left[y, x], left.width - 1 - x
            for d in range(lanes):
                cost = px.popcount(code ^ right[y, first + d])
                columns[x, d] = px.wrap(columns[x, d] + cost, px.u8)
    return columns


def _edge_rows(image: Any, y: Any, size: Any) -> tuple[Any, Any]:
    """The row that a block gains on moving down to `y`, and the one that it loses."""
    last = image.height - 1
    return px.clamp(y + size // 2, 0, last), px.clamp(y - size // 2 - 1, 0, last)


@px.loop
def _lower_column(columns: Any, left: Any, right: Any, x: Any, rows: Any) -> None:
    new, old = rows
    entering, leaving, first = left[new, x], left[old, x], left.width - 1 - x
    for d in range(columns.width):
        gained = px.popcount(entering ^ right[new, first + d])
        lost = px.popcount(leaving ^ right[old, first + d])
        columns[x, d] = px.wrap(columns[x, d] + gained - lost, px.u8)


@px.loop
def _new_winners(width: Any, lanes: Any) -> Any:
    numbers = px.empty(lanes, px.u16)
    for d in range(lanes):
        numbers[d] = d
    lowest, first, last, best = (px.empty(width, px.u16) for _ in range(4))
    before, after = (px.empty(width, px.s16) for _ in range(2))
    return _Winners(lowest, first, last, best, before, after, numbers)


@px.loop
def _find_contenders(winners: Any, x: Any, costs: Any, margin: Any) -> None:
    lowest = winners.lowest[x]
    limit = px.cast(min(lowest + (lowest * margin >> 8), costs.dtype.hi - 1), costs.dtype)
    from_start = px.cast(0xFFFF, px.u16)
    from_end = px.cast(0xFFFF, px.u16)
    for d in range(len(costs)):
        # The difference's sign becomes the top bit, which puts high costs after all others.
        number = winners.numbers[d] | px.wrap(limit - costs[d], px.u16) & 0x8000
        from_start, from_end = min(from_start, number), min(from_end, number ^ (_MOST - 1))
    winners.first[x], winners.last[x] = from_start, from_end ^ (_MOST - 1)


@px.loop
def _pick_best(winners: Any, x: Any, costs: Any, count: Any) -> Any:
    """Gives the best disparity between its neighbours. At the range's ends, all three are it."""
    first, lowest, end = winners.first[x], winners.lowest[x], count - 1
    a, b, c = [int(costs[min(first + i, end)] != lowest) for i in range(_SPREAD)]
    best = min(first + a + (a & b) + (a & b & c), end)
    winners.best[x], inner = best, int((best > 0) & (best < end))
    return best - inner, best, best + inner


@px.loop
def _note_sides(winners: Any, x: Any, costs: Any) -> None:
    before, middle, after = costs
    winners.before[x], winners.after[x] = max(before - middle, 0), max(after - middle, 0)


@px.loop
def _write_row(row: Any, winners: Any, least: Any) -> None:
    """Where several pixels claim one of the right image, the costlier are hidden or wrong."""
    width = len(row)
    claims, places, strongest = (px.empty(width + 1, px.s32) for _ in range(3))
    for x in range(width):
        best, lowest = winners.best[x], winners.lowest[x]
        before, after = winners.before[x], winners.after[x]
        # Sums of differences make a V around the true disparity, and not a parabola.
        row[x] = 1 + best * _STEPS + (before - after) * (_STEPS // 2) / max(before, after, 1)
        seen, unique = x - least - best, winners.last[x] - winners.first[x] <= _SPREAD
        places[x] = px.select(unique & (seen >= 0) & (seen < width), seen, width)
        claims[x], strongest[x] = lowest * _MOST + best, px.s32.hi
    strongest[width] = 0
    for x in range(width):
        strongest[places[x]] = min(strongest[places[x]], claims[x])
    for x in range(width):
        claims[x] = strongest[places[x]]
    for x in range(width):
        agrees = (places[x] < width) & (abs(claims[x] % _MOST - winners.best[x]) <= 1)
        row[x] = px.select(agrees, row[x], 0)


@px.loop
def _match_blocks(
    left: Census,
    right: Census,
    count: Annotated[int, px.Range(1, _MOST)],
    least: Least,
    size: Annotated[int, px.Range(3, 31)],
    uniqueness: Share,
) -> px.Image[px.u16]:
    dst = px.empty((left.height, left.width), px.u16)
    width, lanes, radius = left.width, _lanes(count), size // 2
    margin = px.cast(uniqueness * 256, px.u16)
    for top in px.parallel(range(0, left.height, _BAND)):
        columns = _start_columns(left, right, top - 1, size, lanes)
        costs, kept = px.empty(lanes, px.u16), px.empty((_STRETCH, lanes), px.u16)
        winners = _new_winners(width, lanes)
        for y in range(top, min(top + _BAND, left.height)):
            rows = _edge_rows(left, y, size)
            for x in range(width):
                _lower_column(columns, left, right, x, rows)
            costs[:count] = 0
            costs[count:] = 0x4000  # the lanes past the last disparity never win
            for step in range(size):
                column = px.clamp(step - radius - 1, 0, width - 1)
                for d in range(lanes):
                    costs[d] = px.wrap(costs[d] + columns[column, d], px.u16)
            for start in range(0, width, _STRETCH):
                stretch = min(width - start, _STRETCH)
                for i in range(stretch):
                    new, old = min(start + i + radius, width - 1), max(start + i - radius - 1, 0)
                    lowest = px.cast(0xFFFF, px.u16)
                    for d in range(lanes):
                        cost = px.wrap(costs[d] + columns[new, d] - columns[old, d], px.u16)
                        costs[d], kept[i, d], lowest = cost, cost, min(lowest, cost)
                    winners.lowest[start + i] = lowest
                for i in range(stretch):
                    _find_contenders(winners, start + i, kept[i], margin)
                for i in range(stretch):
                    around = _pick_best(winners, start + i, kept[i], count)
                    _note_sides(winners, start + i, [kept[i, d] for d in around])
            _write_row(dst[y], winners, least)
    return dst


@px.kernel(aliases="StereoBM, binocular_disparity, block matching, disparity map")
def stereo_blocks(
    left: View[Light],
    right: View[Light],
    disparities: Count = 0,
    min_disparity: Least = 0,
    size: Annotated[int, px.Range(3, 31), px.Odd] = 11,
    uniqueness: Share = 0.1,
) -> px.Image[px.f32]:
    """How many pixels further left each pixel of `left` lies in `right`, by comparing blocks.

    The pair must be rectified, so that a point has the same row in both. The result is NaN where
    the right image doesn't show the point, or no match is clear. `stereo_semi_global` takes longer,
    and does better on plain surfaces and at edges.

    Args:
        disparities: How many disparities are tried, in pixels. Nearer things need more, and time
            grows with it. 0 stands for a fifth of the width, rounded up to a multiple of 32.
        min_disparity: The first that is tried. It is negative for cameras that turn inwards.
        size: The block's side in pixels. A larger one leaves fewer gaps, and rounds off corners.
        uniqueness: The share by which any other match must cost more than the best. Raising it
            turns doubtful pixels into NaN.
    """
    codes, mirrored, count = _prepared(left, right, disparities, min_disparity)
    found = _match_blocks(codes, mirrored, count, min_disparity, size, uniqueness)
    return _in_pixels(found, min_disparity)


@px.loop
def _pass_on(penalties: Any, path: Any, lowest: Any, step: Any, jump: Any) -> None:
    """What each disparity costs the next pixel of a path, whose costs start at `_LANES`."""
    for d in range(len(penalties)):
        beside = px.wrap(min(path[_LANES + d - 1], path[_LANES + d + 1]) + step, px.u8)
        penalties[d] = min(px.wrap(min(path[_LANES + d], beside) - lowest, px.u8), jump)


@px.loop
def _block_cost(columns: Any, x: Any, d: Any) -> Any:
    around = [px.clamp(x + i - _SMALL // 2, 0, columns.height - 1) for i in range(_SMALL)]
    return px.wrap(sum([columns[at, d] for at in around]), px.u8)


@px.loop
def _match_paths(
    left: Census,
    right: Census,
    count: Annotated[int, px.Range(1, _MOST)],
    least: Least,
    step: Penalty,
    jump: Penalty,
    uniqueness: Share,
) -> px.Image[px.u16]:
    dst = px.empty((left.height, left.width), px.u16)
    width, lanes, margin = left.width, _lanes(count), px.cast(uniqueness * 256, px.u16)
    for top in px.parallel(range(0, left.height, _BAND)):
        first = max(top - _LEAD, 0)
        columns = _start_columns(left, right, first - 1, _SMALL, lanes)
        above, sums = px.zeros((width, lanes), px.u8), px.empty((width, lanes), px.u8)
        beside, unused = px.empty(lanes, px.u8), px.zeros(lanes, px.u8)
        down, across = (px.empty(lanes + 2 * _LANES, px.u8) for _ in range(2))
        down[:], across[:], unused[count:] = 128, 128, 255
        winners = _new_winners(width, lanes)
        for y in range(first, min(top + _BAND, left.height)):
            rows = _edge_rows(left, y, _SMALL)
            for x in range(min(_AHEAD, width)):
                _lower_column(columns, left, right, x, rows)
            beside[:] = 0
            for x in range(width):
                least_down = px.cast(255, px.u8)
                least_across = px.cast(255, px.u8)
                for d in range(lanes):
                    cost = _block_cost(columns, x, d) >> _COARSER
                    a, b = px.wrap(cost + above[x, d], px.u8), px.wrap(cost + beside[d], px.u8)
                    sums[x, d] = px.wrap(above[x, d] + beside[d], px.u8)
                    down[_LANES + d], least_down = a, min(least_down, a)
                    across[_LANES + d], least_across = b, min(least_across, b)
                # Other work comes between a path's steps, since each must wait for the last.
                if x + _AHEAD < width:
                    _lower_column(columns, left, right, x + _AHEAD, rows)
                _pass_on(above[x], down, least_down, step, jump)
                _pass_on(beside, across, least_across, step, jump)
            if y < top:
                continue
            beside[:] = 0
            for x in range(width - 1, -1, -1):
                least_across = px.cast(255, px.u8)
                lowest = px.cast(255, px.u8)
                for d in range(lanes):
                    b = px.wrap((_block_cost(columns, x, d) >> _COARSER) + beside[d], px.u8)
                    whole = px.wrap(b + sums[x, d], px.u8) | unused[d]
                    across[_LANES + d], least_across = b, min(least_across, b)
                    sums[x, d], lowest = whole, min(lowest, whole)
                winners.lowest[x] = lowest
                if x + 1 < width:
                    _find_contenders(winners, x + 1, sums[x + 1], margin)
                _pass_on(beside, across, least_across, step, jump)
            _find_contenders(winners, 0, sums[0], margin)
            for x in range(width):
                # The paths' penalties alone would pull the fraction to a whole number. With the
                # block's full cost added, they do so only where there is little texture.
                around = _pick_best(winners, x, sums[x], count)
                _note_sides(winners, x, [_block_cost(columns, x, d) + sums[x, d] for d in around])
            _write_row(dst[y], winners, least)
    return dst


@px.kernel(aliases="StereoSGBM, SGM, binocular_disparity_ms, disparity map")
def stereo_semi_global(
    left: View[Light],
    right: View[Light],
    disparities: Count = 0,
    min_disparity: Least = 0,
    step_penalty: Penalty = 12,
    jump_penalty: Penalty = 64,
    uniqueness: Share = 0.1,
) -> px.Image[px.f32]:
    """How many pixels further left each pixel of `left` lies in `right`, on smooth surfaces.

    This is semi-global matching: small blocks are compared, and a pixel pays for differing from
    those to its left, to its right and above. That carries a surface across its plain parts. The
    pair must be rectified, and the result has NaN as that of `stereo_blocks` does.

    Args:
        disparities: How many disparities are tried, in pixels. Nearer things need more, and time
            grows with it. 0 stands for a fifth of the width, rounded up to a multiple of 32.
        min_disparity: The first that is tried. It is negative for cameras that turn inwards.
        step_penalty: The cost of a change by one pixel, where the worst match costs 50. Raising it
            flattens slanted surfaces.
        jump_penalty: The cost of any greater change. Raising it removes specks, and thin things.
        uniqueness: The share by which any other match must cost more than the best. Raising it
            turns doubtful pixels into NaN.
    """
    codes, mirrored, count = _prepared(left, right, disparities, min_disparity)
    found = _match_paths(
        codes, mirrored, count, min_disparity, step_penalty, jump_penalty, uniqueness
    )
    return _in_pixels(found, min_disparity)
