"""Corners with a size, a direction and a binary descriptor, after ORB (Rublee and others, 2011)."""

import math
from typing import Annotated, Any

import numpy as np

import pixloom as px
from pixloom.kernels._gray import View, brightness
from pixloom.kernels._types import Image, Light
from pixloom.kernels._windows import total
from pixloom.kernels.features._pattern import PAIRS
from pixloom.kernels.features._scale_space import (
    PER_OCTAVE,
    Corner,
    _add_corners,
    _layout,
    _pyramid,
    _search,
    index_of,
)
from pixloom.kernels.geometry.resizing import resize
from pixloom.kernels.measurement.statistics import mean_stddev

Bytes = Annotated[px.Image[px.u8], px.Channels(1)]
Limit = Annotated[int, px.Range(1, 100_000)]
Levels = Annotated[int, px.Range(1, 24)]
Contrast = Annotated[int, px.Range(1, 254)]

WORDS = len(PAIRS) // 32
"""The u32 words of a descriptor."""
_RADIUS = 15
_BLUR = (1, 2, 3, 4, 3, 2, 1)
_STRIDE = 40
"""A patch is a vector of rows of this length, so that each step is one long loop."""
_AREA = 1248
"""The rows within the radius, rounded up to whole vectors."""
_CANDIDATES = 2
"""For each feature that is kept, so many corners are measured."""
_DEVIATIONS = 4


def _moment_weights() -> list[list[int]]:
    """For the centroid of a patch. They fade to its rim, where a shift would change it most."""
    y, x = (place - _RADIUS for place in np.divmod(np.arange(_AREA), _STRIDE))
    fade = np.clip(1 - (x * x + y * y) / (_RADIUS + 0.5) ** 2, 0, None) ** 0.5
    return [np.rint(8 * fade * axis).astype(int).tolist() for axis in (x, y)]


_WEIGHTS_X, _WEIGHTS_Y = _moment_weights()
_XS, _YS = ([pair[end + axis] for end in (0, 2) for pair in PAIRS] for axis in (0, 1))
"""The first points of all pairs, and then the second."""


def _blurred(values: list[Any]) -> Any:
    return px.wrap(total([v * weight for v, weight in zip(values, _BLUR, strict=True)]), px.u16)


@px.loop
def _smooth_patch(pixels: Any, level: Any, x: Any, y: Any) -> Any:
    """The square of `_RADIUS` around a pixel, blurred and 256 times as bright."""
    taps = len(_BLUR)
    reach, longer = _RADIUS + taps // 2, _AREA + 32
    raw = px.empty(longer + (taps - 1) * _STRIDE, px.u8)
    raw[(2 * reach + 1) * _STRIDE :] = 0
    for row in range(2 * reach + 1):
        first = index_of(level, x - reach, y - reach) + row * level.width
        raw[row * _STRIDE : (row + 1) * _STRIDE] = pixels[first : first + _STRIDE]
    down, patch = px.empty(longer, px.u16), px.empty(_AREA, px.u16)
    for i in range(longer):
        down[i] = _blurred([raw[i + n * _STRIDE] for n in range(taps)])
    for i in range(_AREA):
        patch[i] = _blurred([down[i + n] for n in range(taps)])
    return patch


@px.loop
def _direction(patch: Any) -> Any:
    """Towards the centroid of the brightness, in radians."""
    right = down = px.cast(0, px.s32)
    for i in range(_AREA):
        value = px.wrap(patch[i] >> 3, px.s16)
        right = px.wrap(right + value * px.constant(_WEIGHTS_X, px.s16)[i], px.s32)
        down = px.wrap(down + value * px.constant(_WEIGHTS_Y, px.s16)[i], px.s32)
    return px.atan2(px.cast(down, px.f32), px.cast(right, px.f32))


def _nearest(place: Any) -> Any:
    """Adding 1.5 × 2²³ rounds, and leaves the integer in the lowest bits."""
    return px.bitcast(place + 1.5 * 2**23, px.s32) & 31


@px.loop
def _describe(patch: Any, corner: Any, angle: Any) -> Any:
    """A bit for each pair of the turned pattern, which is set if its first point is the darker."""
    cos, sin = px.cos(angle), px.sin(angle)
    centre_x, centre_y = _RADIUS + corner.dx, _RADIUS + corner.dy
    places = px.empty(len(_XS), px.u16)
    for i in range(len(_XS)):
        x, y = px.constant(_XS, px.f32)[i], px.constant(_YS, px.f32)[i]
        column, row = centre_x + (x * cos - y * sin), centre_y + (x * sin + y * cos)
        places[i] = _nearest(row) * _STRIDE + _nearest(column)
    words = px.empty(WORDS, px.u32)
    for word in range(WORDS):
        first = word * 32
        darker = [
            patch[places[first + i]] < patch[places[len(PAIRS) + first + i]] for i in range(32)
        ]
        words[word] = sum([int(bit) << i for i, bit in enumerate(darker)])
    return words


@px.loop
def _features(
    src: Bytes, second: Bytes, third: Bytes, limit: Limit, levels: Levels, contrast: Contrast
) -> px.Table:
    octave = (src, second, third)
    layout = _layout(octave, levels)
    pixels = _pyramid(octave, layout)
    cells = _search(pixels, layout, src)
    measures = dict.fromkeys(("x", "y", "angle", "scale", "strength"), px.f32)
    bits = [f"word{n}" for n in range(WORDS)]
    found = px.list(**measures, **dict.fromkeys(bits, px.u32), capacity=limit)
    # Each level gets a share of the limit that is in proportion to its width.
    widths = px.zeros(levels + 1, px.s64)
    for k, level in enumerate(layout):
        widths[k + 1] = widths[k] + level.width
    for k in px.parallel(range(len(layout))):
        level, whole = layout[k], widths[len(layout)]
        wanted = limit * widths[k + 1] // whole - limit * widths[k] // whole
        corners = px.list(Corner, capacity=_CANDIDATES * limit)
        _add_corners(corners, pixels, cells, level, _CANDIDATES * wanted, contrast)
        corners.sort(key="strength", reverse=True)
        halvings, base = 1 << k // PER_OCTAVE, layout[k % PER_OCTAVE]
        scale_x, scale_y = src.width / base.width * halvings, src.height / base.height * halvings
        last_x = last_y = -1
        for corner in corners:
            if wanted == 0 or corner.strength <= 0:
                break
            if (corner.x, corner.y) == (last_x, last_y):  # two cells led to one peak
                continue
            last_x, last_y, wanted = corner.x, corner.y, wanted - 1
            patch = _smooth_patch(pixels, level, corner.x, corner.y)
            angle = _direction(patch)
            words = _describe(patch, corner, angle)
            x = (corner.x + corner.dx + 0.5) * scale_x - 0.5
            y = (corner.y + corner.dy + 0.5) * scale_y - 0.5
            place = (x, y, angle * (180 / math.pi), scale_x, corner.strength)
            found.append((*place, *[words[n] for n in range(WORDS)]))
    found.sort(key="strength", reverse=True)
    features = px.table((limit, limit * WORDS), **measures, descriptor=list[px.u32])
    for each in found:
        features.append(each, descriptor=tuple([each[name] for name in bits]))
    return features


def _as_bytes(gray: Image) -> Image:
    """Deeper images seldom fill their range, so they are stretched, but not to a few hot pixels."""
    if gray.dtype is px.u8:
        return gray
    finite = px.select(abs(gray) < math.inf, gray, math.nan) if gray.dtype.is_float else gray
    mean, deviation = mean_stddev(finite)
    low = px.max(px.amin(finite), mean - _DEVIATIONS * deviation).astype(px.f32)
    high = px.min(px.amax(finite), mean + _DEVIATIONS * deviation).astype(px.f32)
    return ((gray - low) * (255 / (high - low))).astype(px.u8).holding()


@px.kernel(aliases="ORB, detectAndCompute, BRIEF, SIFT, points_harris, keypoints, descriptors")
def find_features(
    src: View[Light], limit: Limit = 1000, levels: Levels = 8, contrast: Contrast = 5
) -> px.Table[px.Point]:
    """Corners that can be recognised in another view, even a turned, nearer or darker one.

    Each row has `x`, `y`, an `angle`, the `scale` at which it was found, a `strength`, and a
    `descriptor` of 256 bits for `match_features`. The strongest come first. None lies within about
    20 pixels of the image's edge.

    Args:
        limit: The most features to give. More align views that have less in common, and the time
            to match them grows with its square.
        levels: How many sizes of the image are searched. Each third one halves it, so the default
            matches views of which one is up to about four times as large.
        contrast: The gray levels, of 255, by which a corner must stand out. The strongest are taken
            anyway, so raising it only keeps noise out of a plain image.
    """
    gray = _as_bytes(brightness(src))

    def shrunk(steps: int) -> Any:
        factor = round(4096 / 2 ** (steps / PER_OCTAVE))
        width, height = (px.max(side * factor >> 12, 1) for side in (gray.width, gray.height))
        return resize(gray, width, height, "linear")

    return _features(gray, shrunk(1), shrunk(2), limit, levels, contrast)
