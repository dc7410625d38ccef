"""Circles by the Hough gradient method.

Each edge pixel votes for the centres along its gradient. A peak of those votes then gets the radius
at which the edge pixels around it lie densest. The rounding is OpenCV's.
"""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._rows import CAPACITY, Capacity
from pixloom.kernels.detection.hough_lines import Length, Votes
from pixloom.kernels.features.gradients import canny, sobel

_FRACTION = 10
"""The bits after the point in a ray's coordinates."""
_BINS_PER_PIXEL = 10
"""In the histogram of distances from a centre."""


def _radii(image: Any, min_radius: Any, max_radius: Any) -> tuple[Any, Any]:
    largest = px.select(max_radius == min_radius, min_radius + 2, max_radius)
    return min_radius, px.select(max_radius == 0, px.max(image.width, image.height), largest)


@px.loop
def _centre_votes(
    edges: px.Image[px.u32],
    dx: px.Image[px.s16],
    dy: px.Image[px.s16],
    min_radius: Length,
    max_radius: Length,
) -> px.Image[px.s32]:
    """A pixel counts the rays through the square of which it is the top left corner."""
    counts = px.zeros_like(dx, px.s32)
    smallest, largest = _radii(dx, min_radius, max_radius)
    for y in range(edges.height):
        for column in range(edges.width):
            word = edges[y, column]
            while word:
                x = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                run, rise = px.cast(dx[y, x], px.f32), px.cast(dy[y, x], px.f32)
                slope = px.sqrt(run * run + rise * rise)
                across, down = [px.cast(d * (1 << _FRACTION) / slope, px.s16) for d in (run, rise)]
                for sign in (1, -1):
                    for radius in range(smallest, largest + 1):
                        at_x = x + ((sign * across * radius) >> _FRACTION)
                        at_y = y + ((sign * down * radius) >> _FRACTION)
                        if not (0 <= at_x < counts.width and 0 <= at_y < counts.height):
                            break
                        counts[at_y, at_x] = px.wrap(counts[at_y, at_x] + 1, px.s32)
    return counts


@px.loop
def _in_strips(edges: Any) -> Any:
    """The edge pixels, in upright strips a word wide, and where each row of each strip starts."""
    xs, ys = px.list(px.f32), px.list(px.f32)
    starts = px.empty((edges.width, edges.height + 1), px.s32)
    for strip in range(edges.width):
        starts[strip, 0] = len(xs)
        for y in range(edges.height):
            word = edges[y, strip]
            while word:
                xs.append(strip * WORD + px.trailing_zeros(word))
                ys.append(y)
                word &= word - 1
            starts[strip, y + 1] = len(xs)
    return xs, ys, starts


@px.loop
def _count_distances(histogram: Any, bins: Any, strips: Any, centre: Any, radii: Any) -> None:
    """The last bin of the histogram takes the pixels that are too near or too far."""
    (xs, ys, starts), (x, y), (smallest, largest) = strips, centre, radii
    near, far = px.cast(smallest, px.f32), px.cast(largest, px.f32)
    spare, height = len(histogram) - 1, starts.width - 1
    leftmost, rightmost = max(int(x - far), 0) // WORD, int(x + far) // WORD
    for strip in range(leftmost, min(rightmost + 1, starts.height)):
        aside = max(strip * WORD - x, x - (strip * WORD + WORD - 1), 0)
        chord = px.sqrt(max(far * far - aside * aside, 0)) + 1
        first = starts[strip, max(int(y - chord), 0)]
        count = starts[strip, min(int(y + chord) + 1, height)] - first
        for i in range(count):
            run, rise = xs[first + i] - x, ys[first + i] - y
            square = run * run + rise * rise
            place = px.cast(min((px.sqrt(square) - near) * _BINS_PER_PIXEL, spare - 1), px.s32)
            bins[i] = px.select((square >= near * near) & (square <= far * far), place, spare)
        for i in range(count):
            histogram[bins[i]] = px.wrap(histogram[bins[i]] + 1, px.s32)


@px.loop
def _densest_ring(histogram: Any, smallest: Any) -> Any:
    """The radius and count of the ring, a pixel wide, with the most pixels for its radius."""
    best, best_count = 0.0, 0
    outer = len(histogram) - 2
    while outer > 0:
        if histogram[outer]:
            inner, count = max(outer - _BINS_PER_PIXEL, -1), 0
            for k in range(inner + 1, outer + 1):
                count += histogram[k]
            radius = (outer + inner) / 2 / _BINS_PER_PIXEL + smallest
            if count * best >= best_count * radius:
                best, best_count = radius, count
            outer = inner
        outer -= 1
    return best, best_count


@px.loop
def _circles(
    edges: px.Image[px.u32],
    centres: px.Image[px.u32],
    src: px.Image[px.u8],
    min_radius: Length,
    max_radius: Length,
    min_distance: Votes,
    votes: Votes,
    capacity: Capacity,
) -> px.Table:
    smallest, largest = _radii(src, min_radius, max_radius)
    strips = _in_strips(edges)
    found = px.list(x=px.f32, y=px.f32, radius=px.f32, count=px.s32)
    for row in px.rows(centres.height):
        histogram = px.empty(max(largest - smallest, 1) * _BINS_PER_PIXEL + 1, px.s32)
        bins = px.empty(WORD * min(src.height, 2 * largest + 4), px.s32)
        for column in range(centres.width):
            word = centres[row, column]
            while word:
                x, y = column * WORD + px.trailing_zeros(word) + 0.5, row + 0.5
                word &= word - 1
                histogram[:] = 0
                _count_distances(histogram, bins, strips, (x, y), (smallest, largest))
                radius, count = _densest_ring(histogram, smallest)
                if count > votes:
                    found.append((x, y, radius, count))
    found.sort(key=lambda circle: (-circle.count, -circle.radius, circle.x, circle.y))
    circles = px.table(capacity, px.Circle)
    for circle in found:
        crowded = False
        for kept in circles:
            if (kept.x - circle.x) ** 2 + (kept.y - circle.y) ** 2 < min_distance**2:
                crowded = True
                break
        if not crowded:
            circles.append(circle)
    return circles


@px.kernel(aliases="hough_circle, find circles, detect circles, coins, round objects")
def hough_circles(
    src: Annotated[px.Image[px.u8], px.Channels(1)],
    min_radius: Length = 10,
    max_radius: Length = 100,
    min_distance: Votes = 20,
    edge: Votes = 100,
    votes: Votes = 30,
    capacity: Capacity = CAPACITY,
) -> px.Table[px.Circle]:
    """Circles in a gray image, as `x`, `y` and `radius`, the surest first. Blur the image first.

    `edge` is the `high` of the Canny edges that vote for centres. Fewer `votes` find more circles.
    A `max_radius` of 0 means any.

    Args:
        min_radius: The least radius to look for, in pixels.
        max_radius: The greatest radius to look for, in pixels, or 0 for any.
        min_distance: The least distance between two centres, in pixels.
        edge: How steep an edge must be to vote. Lower it for faint circles.
        votes: How many edge pixels must agree on a circle. Fewer find more circles.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.

    Shown with: src="gray_figures", min_radius=20
    """
    ordered = (max_radius == 0) | (min_radius <= max_radius)
    px.require(ordered, "min_radius, {}, is above max_radius, {}", min_radius, max_radius)
    levels: list[Any] = [px.cast(level, px.f32) for level in (px.max(edge // 2, 1), edge)]
    edges = px.pack_bits(canny(src, *levels) != 0)
    counts = _centre_votes(edges, *sobel(src), min_radius, max_radius)
    # The first row and column repeat outside, so they hold no peak.
    earlier = px.max(counts.at(-1, 0), counts.at(0, -1), votes)
    peaks = (counts > earlier) & (counts >= px.max(counts.at(1, 0), counts.at(0, 1)))
    centres = px.pack_bits(peaks)
    return _circles(edges, centres, src, min_radius, max_radius, min_distance, votes, capacity)
