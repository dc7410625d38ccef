"""An image as a landscape: its summits, the slopes under each, and the passes between them.

Of two equal pixels the earlier in reading order counts as higher, so nothing is flat. A plateau
may then have several summits, with passes of their own height between them.
"""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._runs import _root
from pixloom.kernels._types import Image
from pixloom.kernels._windows import total

RING = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
"""A pixel's neighbours, clockwise. The last four come before it in reading order."""
_DX, _DY = zip(*RING, strict=True)
SUMMIT = len(RING)
"""The direction uphill from a pixel that has no higher neighbour."""


class Spot(NamedTuple):
    x: px.s32
    y: px.s32
    height: px.f32


class Slopes(NamedTuple):
    higher: Image
    """A bit for each neighbour in `RING` that is higher."""
    critical: Image
    """The summits and the passes, as packed bits."""


def around(height: Image) -> list[Image]:
    return [height.at(dx, dy, outside=height.dtype.limits[0]) for dx, dy in RING]


def slopes(height: Image, inside: Image) -> Slopes:
    """The local shape of an image. Every pixel that isn't `inside` must be lower or NaN."""
    higher = [p >= height if k >= 4 else p > height for k, p in enumerate(around(height))]
    bits = total([px.select(up, 1 << k, 0) for k, up in enumerate(higher)]).astype(px.u8)
    # A group of higher neighbours begins after each side that isn't higher. A pass has several.
    begins = (bits ^ 255) & (bits >> 1 | bits >> 2 | (bits & 1) << 6) & 0b01010101
    critical = inside & ((bits == 0) | ((begins & (px.max(begins, 1) - 1)) != 0))
    return Slopes(bits, px.pack_bits(critical))


@px.loop
def _summits_and_passes(height: Any, higher: Any, critical: Any) -> Any:
    """The summits in reading order, and the passes with the highest first."""
    summits, passes = px.list(Spot), px.list(Spot)
    for y in range(critical.height):
        for column in range(critical.width):
            word = critical[y, column]
            while word:
                x = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                if higher[y, x]:
                    passes.append((x, y, height[y, x]))
                else:
                    summits.append((x, y, height[y, x]))
    passes.sort(key="height", reverse=True)
    return summits, passes


@px.loop
def _basins(uphill: Any, first: Any, spans: Any, summits: Any) -> Any:
    """For each pixel of these runs, by its place in reading order, `~i` for the summit `i` above.

    The first sweep follows the steps that go back in reading order, and leaves the place where a
    path turns forward. The second goes the other way, so it mostly finds that place resolved.
    """
    width = uphill.width
    basin, steps = px.empty(uphill.height * width, px.s32), px.zeros(2 * SUMMIT, px.s32)
    for k, (dx, dy) in enumerate(RING):
        steps[k] = dy * width + dx
    for i, summit in enumerate(summits):
        basin[summit.y * width + summit.x] = ~i
    for y in range(uphill.height):
        for run in range(first[y], first[y + 1]):
            for x in range(*spans[run]):
                step = steps[uphill[y, x] & (2 * SUMMIT - 1)]
                here = y * width + x
                basin[here] = px.select(
                    step > 0, px.wrap(here + step, px.s32), basin[here + min(step, 0)]
                )
    for y in range(uphill.height - 1, -1, -1):
        for run in range(first[y + 1] - 1, first[y] - 1, -1):
            for here in range(y * width + spans[run, 1] - 1, y * width + spans[run, 0] - 1, -1):
                above = basin[here]
                above = basin[px.select(above >= 0, above, here)]  # the usual step, with no branch
                while above >= 0:
                    above = basin[above]
                basin[here] = above
    return basin


@px.loop
def _join_summits(summits: Any, passes: Any, higher: Any, basin: Any, stays: Any) -> Any:
    """Join each summit to the higher one beyond its highest pass, unless it `stays` apart.

    `stays(lower, upper, col)` takes three `Spot`s. For each summit, the result has the highest of
    its set, and the height of the pass at which it joined a higher one, or NaN.
    """
    parent, joined = px.empty(len(summits), px.s32), px.empty(len(summits), px.f32)
    for i in range(len(summits)):
        parent[i], joined[i] = i, math.nan
    for col in passes:
        # Each side is joined to the pass's own slope, so that the sets stay connected.
        here = col.y * higher.width + col.x
        own = _root(parent, ~basin[here])
        for k in range(len(RING)):
            if higher[col.y, col.x] >> k & 1:
                step = px.constant(_DY)[k] * higher.width + px.constant(_DX)[k]
                other = _root(parent, ~basin[here + step])
                swap = (summits[other].height, -other) > (summits[own].height, -own)
                lower, upper = (own, other) if swap else (other, own)
                if other != own and not stays(summits[lower], summits[upper], col):
                    parent[lower] = own = upper
                    joined[lower] = col.height
    for i in range(len(summits)):
        parent[i] = _root(parent, i)
    return parent, joined
