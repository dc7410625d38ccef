"""Follows a line, such as a lane's, up a mask with windows, each aimed by those before it."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._types import Plane, Share

_BINS = 128
"""For the places where a line starts and ends, which may lie half a width past each side."""
_LEAST_VOTES = 0.1
"""Of those of an unbroken line. Fewer come from specks, or from crossing another line."""
_MOST_WINDOWS = 64
_MEMORY = 0.3
"""The share of its weight in the aim that a point keeps from one window to the next."""

Start = Annotated[float, px.Range(-0.5, 1.5)]
Windows = Annotated[int, px.Range(1, _MOST_WINDOWS)]


class Followed(NamedTuple):
    dst: px.Table[px.Point]
    windows: px.Table[px.Polygon]


@px.loop
def _centres(changes: Any, width: Any, widest: Any, found: Any) -> None:
    """Fill `found` with the middles of a row's runs, but for wide ones and those that are cut."""
    found.clear()
    start: Any = -1
    for column, word in enumerate(changes):
        while word:
            x = column * WORD + px.trailing_zeros(word)
            word &= word - 1
            if start > 0 and x < width and x - start <= widest:
                found.append((start + x - 1) / 2)
            start = x if start < 0 else -1


@px.loop
def _likeliest(changes: Any, width: Any, top: Any, margin: Any, start: Any) -> Any:
    """The column at the bottom and the lean of the straight line that meets the most runs.

    A plain histogram of the columns would do only for upright lines. Near runs count for more.
    With no such line, both are NaN.
    """
    votes, centres = px.zeros((_BINS, _BINS), px.f32), px.list(px.f32, capacity=width)
    bottom, bin_width = changes.height - 1, 2 * width / _BINS
    rows, possible = max(bottom - top, 1), 0.0
    for y in range(max(bottom - 3 * rows // 4, 0), changes.height):
        _centres(changes[y], width, 2 * margin, centres)
        near = 1 - (bottom - y) / rows
        possible += near
        for x in centres:
            for end in range(_BINS):
                at = ((x + width / 2) / bin_width - (1 - near) * end) / near
                if 0 <= at < _BINS - 1:
                    low = px.cast(px.floor(at), px.s32)
                    votes[end, low] += near * (low + 1 - at)
                    votes[end, low + 1] += near * (at - low)
    most, column, lean = _LEAST_VOTES * possible, math.nan, math.nan
    for end in range(_BINS):
        for foot in range(_BINS):
            x = foot * bin_width - width / 2
            if start[0] * width <= x <= start[1] * width and votes[end, foot] > most:
                most, column, lean = votes[end, foot], x, (end - foot) * bin_width / rows
    return column, lean


@px.loop
def _follow(
    changes: px.Image[px.u32],
    src: Plane,
    start_from: Start,
    start_to: Start,
    horizon: Share,
    windows: Windows,
    margin: Share,
) -> Followed:
    points = px.table(src.height, px.Point)
    outlines = px.table((_MOST_WINDOWS, 4 * _MOST_WINDOWS), points=list[px.Point], **{"pass": bool})
    reach, bottom = margin * src.width, src.height - 1
    rows = px.clamp(int((1 - horizon) * src.height), 1, src.height)
    column, lean = _likeliest(changes, src.width, src.height - rows, reach, (start_from, start_to))
    if column != column:
        return Followed(points, outlines)
    centres, below = px.list(px.f32, capacity=src.width), math.nan
    # The line is `column + lean * up`, `up` rows from the bottom, fitted to these weighted sums.
    weight = ups = xs = squares = products = px.cast(0, px.f64)
    count: Any = min(windows, rows)
    for window in range(count):
        low, high = [k * rows // count for k in (window, window + 1)]
        before = len(points)
        # In a gap the line may bend unseen, so the windows widen.
        aside = reach + min((low - bottom + points[-1].y) / 2, reach) if points else reach
        for up in range(low, high):
            _centres(changes[bottom - up], src.width, 2 * reach, centres)
            least, nearest = aside, math.nan
            for x in centres:
                if abs(x - column - lean * up) < least:
                    least, nearest = abs(x - column - lean * up), x
            if abs(nearest - below - lean) <= 1 + reach / 4:  # a speck continues nothing
                points.append((nearest, bottom - up))
            below = nearest
        is_seen = 3 * (len(points) - before) >= high - low
        ends = ((low - 0.5, -1), (high - 0.5, -1), (high - 0.5, 1), (low - 0.5, 1))
        corners = [(column + lean * end + side * aside, bottom - end) for end, side in ends]
        outlines.append(points=corners, **{"pass": is_seen})
        weight, ups, xs, squares, products = [
            _MEMORY * total for total in (weight, ups, xs, squares, products)
        ]
        if not is_seen:
            while len(points) > before:
                points.pop()
            continue
        for point in points[before:]:
            rise = px.cast(bottom - point.y, px.f64)
            weight, ups, xs = weight + 1, ups + rise, xs + point.x
            squares, products = squares + rise * rise, products + rise * point.x
        # The old lean counts a little, since the few rows of a dash's end say little of it.
        inertia = (high - low) ** 3 / 50
        lean = (products - ups * xs / weight + inertia * lean) / (
            squares - ups * ups / weight + inertia
        )
        column = (xs - lean * ups) / weight
    return Followed(points, outlines)


@px.kernel(aliases="lane finding, follow a line, lane detection, crop row, seam tracking")
def sliding_windows(
    src: Plane,
    start_from: Start = 0,
    start_to: Start = 1,
    horizon: Share = 0,
    windows: Windows = 9,
    margin: Share = 0.04,
) -> Followed:
    """Follow one line up a mask from its bottom, round bends and across gaps, as for a lane.

    `dst` is the line's middle in each row where it was seen, for `polynomial_fit`. `windows` are
    the places searched, with `pass` where they held the line. Each leans as the line did before it,
    so the view needn't be from above. Sizes are shares of the image, so any resolution will do.

    Args:
        start_from, start_to: Between which shares of the width the line meets the bottom. The
            longest that does is followed. Go past 0 or 1 for a line that leaves by a side.
        horizon: The share of the height, from the top, that is left out.
        windows: How many windows lie on top of each other. More follow a sharper bend.
        margin: How far a window reaches to each side, as a share of the width, and up to twice
            that after a gap. A run of pixels that is wider than a window is no line.
    """
    px.require(start_from <= start_to, "start_from is above start_to: {}, {}", start_from, start_to)
    is_set = src != 0
    changes = px.pack_bits(is_set != (src.at(-1, 0, outside=0) != 0))
    found: Followed = _follow(changes, src, start_from, start_to, horizon, windows, margin)
    return found
