"""Points where two dark and two bright squares meet: finding them roughly, and placing them."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._windows import total
from pixloom.kernels.features.corners import _RING
from pixloom.kernels.geometry.pyramids import pyr_down

MOST_SADDLES = 4096
_LEVELS = 4
"""Each finds corners that are twice as blurred as those of the one before."""
_LEAST_RESPONSE = 24
"""That of squares some eight grey levels apart, of 255."""
_FAINTEST = 16
"""How many times weaker than the strongest a corner may be."""
_WIDEST = 24


class Saddle(NamedTuple):
    strength: px.f32
    x: px.f32
    y: px.f32
    scale: px.f32


def _response(level: Any) -> Any:
    """ChESS (Bennett and Lasenby, 2014): opposite points of a ring agree, and the others don't."""
    down = level.at(0, -1) + 2 * level + level.at(0, 1)
    smooth = ((down.at(-1, 0) + 2 * down + down.at(1, 0) + 8) >> 4).astype(px.u8)
    ring = [smooth.at(x, y) for x, y in _RING]
    pairs = [ring[i] + ring[i + 8] for i in range(8)]
    crossed = total([abs(pairs[i] - pairs[i + 4]) for i in range(4)])
    lopsided = total([abs(ring[i] - ring[i + 8]) for i in range(8)])
    # On a thin line, opposite points agree too, but the centre differs from the ring's mean.
    return px.max(crossed - lopsided - abs(total(pairs) - 16 * smooth), 0).astype(px.s16)


@px.loop
def _add_peaks(response: Any, peaks: Any, scale: Any, best: Any) -> None:
    """Keep the strongest in a heap. A coarse level counts less, since it is less exact."""
    for y in range(2, min(peaks.height, response.height) - 2):
        for column in range(peaks.width):
            word = peaks[y, column]
            while word:
                x = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                if 2 <= x < response.width - 2:
                    weight = right = down = 0
                    for dy in range(-2, 3):
                        for dx in range(-2, 3):
                            part = max(2 * response[y + dy, x + dx] - response[y, x], 0)
                            weight, right, down = weight + part, right + part * dx, down + part * dy
                    place = (x + right / weight) * scale, (y + down / weight) * scale
                    best.push((response[y, x] / px.sqrt(scale), *place, scale))
                    if len(best) > 2 * MOST_SADDLES:
                        best.pop()


@px.loop
def _strongest(levels: Any) -> Any:
    """The peaks of all levels, strongest first, with one for each corner."""
    best = px.heap(Saddle, capacity=2 * MOST_SADDLES + 1)
    for i, (response, peaks) in enumerate(levels):
        _add_peaks(response, peaks, px.cast(1 << i, px.f32), best)
    rising = px.list(Saddle, capacity=2 * MOST_SADDLES)
    while best:
        rising.append(best.pop())
    kept = px.list(Saddle, capacity=MOST_SADDLES)
    for saddle in reversed(rising):
        if saddle.strength * _FAINTEST < rising[-1].strength:
            break
        rivals = 0
        for other in kept:
            near = 1.5 * max(saddle.scale, other.scale) + 1
            rivals += (other.x - saddle.x) ** 2 + (other.y - saddle.y) ** 2 < near * near
        if not rivals and len(kept) < MOST_SADDLES:
            kept.append(saddle)
    return kept


@px.loop
def _saddles(
    a: px.Image[px.s16],
    a_peaks: px.Image[px.u32],
    b: px.Image[px.s16],
    b_peaks: px.Image[px.u32],
    c: px.Image[px.s16],
    c_peaks: px.Image[px.u32],
    d: px.Image[px.s16],
    d_peaks: px.Image[px.u32],
) -> px.Table:
    found = px.table(MOST_SADDLES, Saddle)
    for saddle in _strongest(((a, a_peaks), (b, b_peaks), (c, c_peaks), (d, d_peaks))):
        found.append(saddle)
    return found


def saddles(gray: Any) -> Any:
    """A table of the likely corners in an image of one channel, the strongest first."""
    level, found = gray, []
    if gray.dtype is not px.u8:
        black = px.amin(gray)
        level = ((gray - black) * (255 / (px.amax(gray) - black))).astype(px.u8)
    for i in range(_LEVELS):
        level = pyr_down(level) if i else level
        response = _response(level)
        down = px.max(response.at(0, -1), response, response.at(0, 1))
        around = px.max(down.at(-1, 0), down, down.at(1, 0), _LEAST_RESPONSE)
        found += [response, px.pack_bits(response >= around)]
    return _saddles(*found)


@px.loop
def _centred(gray: Any, start: Any, room: Any) -> Any:
    """The point about which the image is symmetric, within `room` of which lies no other edge.

    A corner looks the same when turned by half a turn, at any slant and through any even blur, and
    however much its bright squares bloom. It is NaN if there is no such point near `start`.
    """
    x, y = start.x, start.y
    margin = min(x, y, gray.width - 1 - x, gray.height - 1 - y) - 3
    radius = px.clamp(px.cast(min(room, 8 + room / 4, margin), px.s32), 2, _WIDEST)
    side = 2 * radius + 3
    patch = px.empty((2 * _WIDEST + 3, 2 * _WIDEST + 3), px.f32)
    sums, falloff = px.empty((7, 2 * _WIDEST + 3), px.f32), 1 / (radius + 1) ** 2
    for _ in range(30):
        left, top = px.floor(x) - radius - 1, px.floor(y) - radius - 1
        if not (0 <= left < gray.width - side and 0 <= top < gray.height - side):
            break
        column, row = px.cast(left, px.s32), px.cast(top, px.s32)
        across, down = x - px.floor(x), y - px.floor(y)
        for j in range(side):
            for i in range(side):
                a, b, c, d = [
                    px.cast(gray[row + j + dy, column + i + dx], px.f32)
                    for dy, dx in ((0, 0), (0, 1), (1, 0), (1, 1))
                ]
                upper = a + (b - a) * across
                patch[j, i] = upper + (c + (d - c) * across - upper) * down
        middle = patch[radius + 1, radius + 1]
        # A sum for each column, so that the inner loop is vectorised.
        sums[:] = 0
        for j in range(1, radius + 2):
            p = side - 1 - j
            for i in range(1, side - 1):
                q = side - 1 - i
                square = (j - radius - 1) ** 2 + (i - radius - 1) ** 2
                weight = px.max(1 - square * falloff, 0) * (0.5 if j == p else 1)
                gx = patch[j, i + 1] - patch[j, i - 1] - patch[p, q + 1] + patch[p, q - 1]
                gy = patch[j + 1, i] - patch[j - 1, i] - patch[p + 1, q] + patch[p - 1, q]
                odd, even = patch[j, i] - patch[p, q], patch[j, i] + patch[p, q] - 2 * middle
                products = (gx * gx, gx * gy, gy * gy, 2 * gx * odd, 2 * gy * odd, odd**2, even**2)
                for k, product in enumerate(products):
                    sums[k, i] += weight * product
        totals = px.zeros(7, px.f32)
        for i in range(side):
            for k in tuple(range(7)):
                totals[k] += sums[k, i]
        xx, xy, yy, ex, ey, lopsided, symmetric = totals
        right, lower = (
            (xy * ey - yy * ex) / (xx * yy - xy**2),
            (xy * ex - xx * ey) / (xx * yy - xy**2),
        )
        x, y = x + 0.8 * right, y + 0.8 * lower  # a whole step overshoots on a sharp corner
        if not (x - start.x) ** 2 + (y - start.y) ** 2 < room * room:
            break
        if abs(right) + abs(lower) < 0.004:
            return (x, y) if lopsided < symmetric / 10 else (math.nan, math.nan)
    return math.nan, math.nan
