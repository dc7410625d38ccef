"""Where edges are, to a fraction of a pixel, from the brightness along lines across them.

The template and the image are measured alike, so what a corner or a nearby edge shifts cancels.
Points lie in the columns of an array, and each loop goes along its rows, so that it is vectorised.
"""

from itertools import pairwise
from typing import Any

import pixloom as px

POINTS = 1024
"""The most edge points in a list."""
X, Y, DX, DY = range(4)
"""The rows of a list of lines: a point, and a step from it towards the edge's bright side."""


def nearest(number: Any) -> Any:
    """A float below 2²², rounded. Adding 1.5 × 2²³ leaves that in the lowest bits."""
    return (px.bitcast(px.cast(number, px.f32) + 1.5 * 2**23, px.s32) & 0x7FFFFF) - 0x400000


@px.loop
def _sample(image: Any, lines: Any, across: Any, along: Any, values: Any) -> None:
    """The brightness some steps across and along each edge. The image's border is repeated."""
    pixels, shares = px.empty((2, POINTS), px.s32), px.empty((2, POINTS), px.f32)
    corners = px.empty((4, POINTS), image.dtype)
    for i in range(lines.width):
        x = lines[X, i] + across * lines[DX, i] - along * lines[DY, i]
        y = lines[Y, i] + across * lines[DY, i] + along * lines[DX, i]
        for axis, (at, side) in enumerate(((x, image.width), (y, image.height))):
            pixel = max(min(nearest(at - 0.5), side - 2), 0)
            pixels[axis, i], shares[axis, i] = pixel, px.clamp(at - pixel, 0.0, 1.0)
    for i in range(lines.width):
        left, top = pixels[0, i], pixels[1, i]
        for k in (0, 1, 2, 3):
            corners[k, i] = image[top + k // 2, left + k % 2]
    for i in range(lines.width):
        a, b, c, d = [px.cast(corners[k, i], px.f32) for k in range(4)]
        upper, lower = a + (b - a) * shares[0, i], c + (d - c) * shares[0, i]
        values[i] = upper + (lower - upper) * shares[1, i]


@px.loop
def _profiles(image: Any, lines: Any, reach: Any, profiles: Any) -> None:
    """A row for each step across the edges, from `reach` before them to `reach` after."""
    for k in range(2 * reach + 1):
        _sample(image, lines, px.cast(k - reach, px.f32), px.cast(0, px.f32), profiles[k])


@px.loop
def _skews(image: Any, lines: Any, skews: Any) -> None:
    """How much the brightness changes along each edge, over four steps. It should not."""
    ends = px.empty((2, POINTS), px.f32)
    for side in range(2):
        _sample(image, lines, px.cast(0, px.f32), px.cast(4 * side - 2, px.f32), ends[side])
    for i in range(lines.width):
        skews[i] = abs(ends[1, i] - ends[0, i])


def centroid(profile: list[Any]) -> Any:
    """How many steps past the middle of seven samples the rise is.

    Unlike a parabola's top, the centroid of the slopes has no pull towards whole pixels.
    """
    a, b, c, d, e, f = (px.max(after - before, 0.0) for before, after in pairwise(profile))
    # The outer slopes count for less, which halves their noise. A wide edge reaches them, and so
    # moves the centroid less than it moves itself.
    response = px.max(c + d + 0.25 * (b + e) - 0.5 * (a + f), 0.3 * (b + c + d + e))
    return (0.5 * (d - c) + 1.5 * (e - b) + 0.75 * (f - a)) / response
