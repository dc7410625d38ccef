"""Lines by the progressive probabilistic Hough transform of Matas, Galambos and Kittler.

Edge pixels vote in a random order. Once a line has enough votes, its pixels are followed and taken
out of the mask, so that most of them never vote. The random numbers and the rounding are OpenCV's,
which makes the lines the same.
"""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._rows import CAPACITY, LINE, Capacity
from pixloom.kernels._types import Plane

Length = Annotated[int, px.Range(0, 10_000)]
Votes = Annotated[int, px.Range(1, 10_000)]
DistanceStep = Annotated[float, px.Range(0.25, 100)]
AngleStep = Annotated[float, px.Range(0.05, 45)]

_FRACTION = 16
"""The bits after the point in a walk's coordinates."""
_SEED = (1 << 32) - 1
_MULTIPLIER = 4_164_903_690
"""Of Marsaglia's multiply-with-carry generator."""


class _Accumulator(NamedTuple):
    counts: Any
    """A row for each angle of a line's normal, and a column for each distance from the origin."""
    cosines: Any
    sines: Any
    """Both are divided by the step between distances."""
    columns: Any
    """For each angle, the column of the latest vote."""


@px.loop
def _vote(accumulator: Any, x: Any, y: Any, weight: Any) -> Any:
    """Add to the count of each line through a pixel, and give the greatest of those counts."""
    counts, cosines, sines, columns = accumulator
    for angle in range(len(columns)):
        distance = px.cast(x, px.f32) * cosines[angle] + px.cast(y, px.f32) * sines[angle]
        columns[angle] = px.wrap(px.cast(distance, px.s32) + counts.width // 2, px.s32)
    most = px.cast(0, px.s32)
    for angle in range(len(columns)):
        count = px.wrap(counts[angle, columns[angle]] + weight, px.s32)
        counts[angle, columns[angle]] = count
        most = px.max(most, count)
    return most


@px.loop
def _best_direction(accumulator: Any, most: Any) -> Any:
    """A step along the line that got `most` from the latest vote. Its longer side is one pixel."""
    counts, cosines, sines, columns = accumulator
    angle = 0
    while counts[angle, columns[angle]] != most:
        angle += 1
    dx, dy = -sines[angle], cosines[angle]
    longer = max(abs(dx), abs(dy))
    return [px.cast(side * (1 << _FRACTION) / longer, px.s32) for side in (dx, dy)]


def _walked(start: Any, step: Any, steps: Any) -> Any:
    return start + ((step * steps + (1 << (_FRACTION - 1))) >> _FRACTION)


def _is_set(word: Any, x: Any) -> Any:
    return (word >> (x % WORD)) & 1 != 0


@px.loop
def _reach(mask: Any, width: Any, start: Any, dx: Any, dy: Any, max_gap: Any) -> Any:
    """The steps to the last pixel before a gap of more than `max_gap`, or before the border."""
    last = px.cast(0, px.s32)
    for steps in range(1, max(width, mask.height)):
        x, y = _walked(start[0], dx, steps), _walked(start[1], dy, steps)
        if not (0 <= x < width and 0 <= y < mask.height):
            break
        if _is_set(mask[y, x // WORD], x):
            last = px.cast(steps, px.s32)
        elif steps - last > max_gap:
            break
    return last


@px.loop
def _lines(
    edges: px.Image[px.u32],
    src: Plane,
    votes: Votes,
    min_length: Length,
    max_gap: Length,
    distance_step: DistanceStep,
    angle_step: AngleStep,
    capacity: Capacity,
) -> px.Table:
    lines = px.table(capacity, **dict.fromkeys(LINE, px.s32), length=px.f32, angle=px.f32)
    # With a step near the image's size, every angle would get every vote.
    step = min(distance_step, max(min(src.width, src.height) / 4, 1))
    angles = px.clamp(int(180 / angle_step + 0.5), 1, 3600)
    farthest = int((src.width + src.height) / step) + 2
    cosines, sines = px.empty(angles, px.f32), px.empty(angles, px.f32)
    counts = px.zeros((angles, 2 * farthest + 1), px.s32)
    accumulator = _Accumulator(counts, cosines, sines, px.empty(angles, px.s32))
    radians = px.cast(px.cast(px.cast(angle_step, px.f64) * (math.pi / 180), px.f32), px.f64)
    for angle in range(angles):
        cosines[angle] = px.cos(angle * radians) * (1 / step)
        sines[angle] = px.sin(angle * radians) * (1 / step)

    mask = px.empty_like(edges)
    waiting = px.list(x=px.s32, y=px.s32)
    for row in range(edges.height):
        for column in range(edges.width):
            word = mask[row, column] = edges[row, column]
            while word:
                waiting.append((column * WORD + px.trailing_zeros(word), row))
                word &= word - 1

    random = carry = px.cast(_SEED, px.u32)
    while waiting:
        product = px.cast(random, px.u64) * _MULTIPLIER + px.cast(carry, px.u64)
        random, carry = px.wrap(product, px.u32), px.wrap(product >> 32, px.u32)
        chosen = random % len(waiting)
        x, y = waiting[chosen]
        waiting[chosen] = waiting[-1]
        waiting.pop()
        if not _is_set(mask[y, x // WORD], x):
            continue
        most = _vote(accumulator, x, y, 1)
        if most < votes:
            continue
        dx, dy = _best_direction(accumulator, most)
        ahead = _reach(mask, src.width, (x, y), dx, dy, max_gap)
        behind = _reach(mask, src.width, (x, y), -dx, -dy, max_gap)
        long_enough = ahead + behind >= min_length
        for steps in range(-behind, ahead + 1):
            at_x, at_y = _walked(x, dx, steps), _walked(y, dy, steps)
            if _is_set(mask[at_y, at_x // WORD], at_x):
                mask[at_y, at_x // WORD] ^= 1 << (at_x % WORD)
                if long_enough:
                    _vote(accumulator, at_x, at_y, -1)
        if long_enough:
            x1, y1 = _walked(x, dx, ahead), _walked(y, dy, ahead)
            x2, y2 = _walked(x, dx, -behind), _walked(y, dy, -behind)
            run, rise = px.cast(x2 - x1, px.f64), px.cast(y2 - y1, px.f64)
            turn = px.atan2(abs(rise), px.select(rise < 0, -run, run)) * (180 / math.pi)
            lines.append((x1, y1, x2, y2, px.hypot(run, rise), px.select(rise == 0, 0, turn)))
    return lines


@px.kernel(aliases="HoughLinesP, probabilistic_hough_line, find lines, detect lines, line segments")
def hough_lines(
    src: Plane,
    votes: Votes = 50,
    min_length: Length = 30,
    max_gap: Length = 10,
    distance_step: DistanceStep = 1,
    angle_step: AngleStep = 1,
    capacity: Capacity = CAPACITY,
) -> px.Table[px.Segment]:
    """Straight lines in a mask of edges, by the probabilistic Hough transform.

    Each has `x1`, `y1`, `x2`, `y2`, a `length`, and an `angle` from 0 to under 180 degrees,
    clockwise from the right. A line needs `votes` pixels, and bridges gaps up to `max_gap`. The
    same mask always gives the same lines.

    Args:
        votes: How many pixels must lie on a line. Fewer find more lines.
        min_length: The length of the shortest line that is kept, in pixels.
        max_gap: The longest gap that a line bridges, in pixels.
        distance_step: How finely the lines' places are told apart, in pixels.
        angle_step: How finely the lines' directions are told apart, in degrees.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.

    Shown with: src="edges", votes=20
    """
    edges = px.pack_bits(src != 0)
    return _lines(edges, src, votes, min_length, max_gap, distance_step, angle_step, capacity)
