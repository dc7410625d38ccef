"""Follows the borders of a mask from run to run, with the results of Suzuki and Abe's algorithm.

An end is where a horizontal run of pixels starts or stops. Ends are numbered in reading order, so
starts are even and stops odd. A border keeps the mask on its left: it goes down past each start
and up past each stop. So it is a cycle of ends, and no pixel is read twice.
"""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._types import Image

_AT_ONCE = 4
"""How many ends are taken from a word before asking whether it has more."""
_ENDS_FOR_A_CORNER, _UPRIGHT_SIDES = 4, 32
"""The ends that there is room for: so many for each corner, and so many more for each row."""
_BEYOND = 2**31 - 1
_LEVEL = -2
"""A step's slope is how far it moves towards the mask for each row. This one stays in its row."""
_FIRST_SLOPE = (-1, -1, 0, 1, 2)
_LAST_SLOPE = (_LEVEL, -1, 0, 1, 1)
"""Of a move to the next row, from 2 or more pixels outwards to 2 or more inwards. Those bend."""


class _Outline(NamedTuple):
    parent: px.s32
    hole: px.s32
    begin: px.s32
    end: px.s32


@px.loop
def _changes(words: Any) -> Any:
    """A bit for each end, 64 to a word, and their number. A run may stop past the last word."""
    pairs = words.width // 2
    changes = px.empty((words.height, pairs + 1), px.u64)
    count: Any = 0
    for y in range(words.height):
        carry = px.cast(0, px.u64)
        for x in range(pairs):
            word = px.cast(words[y, 2 * x], px.u64) | px.cast(words[y, 2 * x + 1], px.u64) << WORD
            changes[y, x] = changed = word ^ (word << 1 | carry)
            count, carry = px.wrap(count + px.popcount(changed), px.s32), word >> 63
        word = px.cast(words[y, words.width - 1] if words.width & 1 else 0, px.u64)
        changes[y, pairs] = changed = word ^ (word << 1 | carry)
        count = px.wrap(count + px.popcount(changed), px.s32)
    return changes, count


@px.loop
def _level_sides(words: Any) -> Any:
    """How many tops and bottoms of pixels lie on a border."""
    count: Any = 0
    for y in range(words.height + 1):
        for x in range(words.width):
            above, below = words[y - 1, x] if y > 0 else 0, words[y, x] if y < words.height else 0
            count += px.popcount(above ^ below)
    return count


@px.loop
def _find_ends(changes: Any, stride: Any, ends: Any) -> None:
    """List each end as `y * stride + x`."""
    count: Any = 0
    for y in range(changes.height):
        for x in range(changes.width):
            word = changes[y, x]
            if not word:
                continue
            at, count = count, px.wrap(count + px.popcount(word), px.s32)
            while word:
                some = ends[at : at + _AT_ONCE]
                for i in tuple(range(_AT_ONCE)):
                    some[i] = px.wrap(y * stride + 2 * WORD * x + px.trailing_zeros(word), px.s32)
                    word &= word - 1
                at = px.wrap(at + _AT_ONCE, px.s32)
    ends[count], ends[count + 1] = _BEYOND, _BEYOND


@px.loop
def _link_ends(ends: Any, count: Any, stride: Any, after: Any) -> None:
    """Give each end the next one on its border.

    Borders reach the line between two rows at the starts above it and the stops below it, and leave
    it at the starts below and the stops above. From left to right, the nth to arrive is the nth to
    leave. Where a start meets a stop it goes first, which joins diagonal neighbours.
    """
    start_in: Any = 0
    start_out: Any = 0
    stop_in = 1
    for done in range(count):
        stop_out = 2 * done + 1 - start_out
        down_in = ends[start_in] + stride <= ends[stop_in]
        down_out = ends[start_out] <= ends[stop_out] + stride
        after[px.select(down_in, start_in, stop_in)] = px.select(down_out, start_out, stop_out)
        start_in = px.wrap(start_in + 2 * int(down_in), px.s32)
        stop_in = 2 * done + 3 - start_in
        start_out = px.wrap(start_out + 2 * int(down_out), px.s32)


@px.loop
def _follow(
    ends: Any, after: Any, stride: Any, first: Any, number: Any, corners: Any, at: Any
) -> Any:
    """Write a border's corners from `at` on, mark its ends with `~number`, and give their range."""
    y, x = divmod(ends[first], stride)
    x -= first & 1
    end, begin = first, at
    slope: Any = _LEVEL
    while True:
        down, following = 1 - 2 * (end & 1), after[end]
        after[end] = ~number
        moved = ends[following] - ends[end]
        # A corner is always written, and kept by moving on: that needs no branch.
        three = corners[at : at + 3]
        three[0] = x, y
        if (following ^ end) & 1 == 0:
            dx = moved - down * stride
            inward = px.wrap(dx * down, px.s32)
            outward, step = inward >> 31, px.clamp(inward, -2, 2) + 2
            turned = int(px.constant(_FIRST_SLOPE)[step] != slope)
            three[turned] = x - down + (dx & ~outward), y + (down & outward)
            kept, slope = turned + int(step & 3 == 0), px.constant(_LAST_SLOPE)[step]
            y = px.wrap(y + down, px.s32)
        else:
            dx = moved - down
            kept = int(dx != 0)
            if dx * down < 0:  # around the end of a gap, through the next row
                turned = int(slope != -1)
                three[turned] = x - down, y + down
                three[turned + 1] = x + dx + down, y + down
                kept = turned + 1 + int(dx * down < -2)
            slope = 1 if dx * down < 0 else _LEVEL
        x, at, end = px.wrap(x + dx, px.s32), px.wrap(at + kept, px.s32), following
        if end == first:
            break
    began_on_a_side = (first & 1 == 1) & (slope == -1)
    return begin + int(began_on_a_side), max(at, begin + 1)


@px.loop
def _crossing(image: Any, level: Any, x: Any, y: Any, dx: Any, dy: Any) -> Any:
    """Where the level lies between a pixel above it and a neighbour. No value means no step."""
    share: Any = px.cast(0, px.f64)
    if 0 <= x + dx < image.width and 0 <= y + dy < image.height:
        inside = px.cast(image[y, x], px.f64)
        share = (inside - level) / (inside - image[y + dy, x + dx])
        share = share if share == share else 0
    return px.cast(x + dx * share, px.f32), px.cast(y + dy * share, px.f32)


@px.loop
def _follow_level(
    ends: Any, after: Any, stride: Any, first: Any, number: Any, corners: Any, begin: Any,
    image: Any, level: Any,
) -> Any:  # fmt: skip
    """As `_follow`, with a corner between each two pixels that it parts: marching squares."""
    y, x = divmod(ends[first], stride)
    end, at = first, begin
    while True:
        down, following = 1 - 2 * (end & 1), after[end]
        after[end] = ~number
        corners[at] = _crossing(image, level, x - (end & 1), y, -down, 0)
        line = y + int(down > 0)
        y = line - (following & 1)
        goal = ends[following] - y * stride
        step = 1 if goal > x else -1
        for i in range(abs(goal - x)):
            inside = (x + i, line - 1) if step > 0 else (x - 1 - i, line)
            corners[at + 1 + i] = _crossing(image, level, *inside, 0, step)
        x, at, end = goal, at + 1 + abs(goal - x), following
        if end == first:
            break
    kept = begin + 1
    for i in range(begin + 1, at):
        if _differ(corners[i], corners[kept - 1]):
            corners[kept] = corners[i]
            kept += 1
    return begin, kept - int(kept > begin + 1 and not _differ(corners[begin], corners[kept - 1]))


def _differ(a: Any, b: Any) -> Any:
    return (a.x != b.x) | (a.y != b.y)


@px.loop
def _follow_all(words: Any, width: Any, holes: Any, capacity: Any, image: Any, level: Any) -> Any:
    """The borders of a packed mask in the order in which a scan meets them, and their corners.

    With an `image` they lie at its `level`. Without `holes`, only the outlines that have no parent
    keep their corners.
    """
    stride = width + 1
    # An upright side passes an end in each row, and has no corner there.
    room = min(
        _ENDS_FOR_A_CORNER * capacity + _UPRIGHT_SIDES * words.height, (words.height + 1) * stride
    )
    changes, count = _changes(words)
    ends = px.empty(count + _AT_ONCE, px.s32, capacity=room + _AT_ONCE)
    after = px.empty(count, px.s32, capacity=room)
    _find_ends(changes, stride, ends)
    _link_ends(ends, count, stride, after)
    most = 2 * count + 3 if image is None else count + _level_sides(words)
    corners = px.empty(most, px.Point, capacity=2 * room + 3)
    outlines = px.list(_Outline, capacity=min(capacity, room // 2))
    used = 0
    for first in range(count):
        if after[first] < 0:
            continue
        hole, parent = first & 1, -1
        if first > 0:
            beside = ~after[first - 1]
            parent = beside if outlines[beside].hole != hole else outlines[beside].parent
        given = (ends, after, stride, first, len(outlines), corners, used)
        begin, end = _follow(*given) if image is None else _follow_level(*given, image, level)
        used = end if holes or parent < 0 else used
        outlines.append((parent, hole, begin, end))
    return outlines, corners


def packed(inside: Image) -> Image:
    """A condition as the words that `_follow_all` takes."""
    px.require(
        (inside.width + 1) * (inside.height + 1) < _BEYOND // 2,
        "contours are traced in at most a gigapixel, and this image is {}×{}",
        *(inside.width, inside.height),
    )
    return px.pack_bits(inside)
