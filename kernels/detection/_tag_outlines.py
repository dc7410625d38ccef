"""Finds the dark parts of an image whose outlines have four corners.

An outline is followed along the cracks between pixels, from the right end of its top run. The walk
marks nothing, so rows can be searched in parallel, and it gives up as soon as the outline rises
above its start or winds too much. Most of a photo's outlines are thus never finished.
"""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import FULL_WORD, WORD
from pixloom.kernels._types import Image
from pixloom.kernels.contours._polygon import Place, _bounds, cross, dot, double, minus
from pixloom.kernels.segmentation.morphology import dilate, erode

_WINDOW = 9
"""The side of the square whose darkest and brightest pixels set a pixel's threshold."""
_MOST_NOISE = 60
_QUIET = 32
"""With more noise, sharpening would break more borders than it mends."""
_DETOUR = 10
"""The steps that an outline may be longer than a convex one, besides a quarter of its length."""


class Vertex(NamedTuple):
    """The top left corner of a pixel of a padded mask."""

    x: px.s32
    y: px.s32


class Threshold(NamedTuple):
    """One way to tell dark from bright. Each finds tags that those before it have missed."""

    scale: int
    """The image's pixels along one of the mask's."""
    sharpened: bool
    """Whether thin lines, which blur has made gray, are first made black or white again."""
    eighths: int
    """How far the threshold lies from the darkest pixel nearby towards the brightest."""
    sixteenths: int
    """The least contrast between those two, as a share of the brightest."""
    floor: int
    """Gray levels that are added to the least contrast."""


THRESHOLDS = (
    Threshold(4, False, 4, 1, 8),
    Threshold(2, True, 4, 3, 10),
    Threshold(1, False, 4, 6, 12),
    Threshold(1, True, 6, 8, 8),
)


def _halved(gray: Image) -> Image:
    rows = (gray + gray.at(0, 1)).padded(0, 1, 0, 1).every(1, 2)
    return ((rows + rows.at(1, 0) + 2) >> 2).every(2, 1).astype(px.u8)


def _noise_contrast(gray: Image) -> Image:
    """The contrast that noise alone seldom passes. Straight edges hardly add to this estimate."""
    grain = abs(gray - gray.at(1, 0) - gray.at(0, 1) + gray.at(1, 1))
    rows = grain.padded(0, 0, 0, 15).every(1, 16)
    return px.min(3.75 * px.sum(rows) / (rows.width * rows.height), _MOST_NOISE).astype(px.u8)


def dark_masks(gray: Image) -> list[Image]:
    """A mask for each of the thresholds, packed in words inside a margin of a row and a word.

    Flat areas aren't dark, so of a wide black border only the rims are. Brightness counts from the
    image's darkest part, so that haze changes nothing.
    """
    half = _halved(gray)
    sizes = {1: gray, 2: half, 4: _halved(half)}
    black, noise, masks = px.amin(sizes[4]), _noise_contrast(gray), []
    for scale, sharpened, eighths, sixteenths, floor in THRESHOLDS:
        image = sizes[scale]
        low, high = erode(image, _WINDOW), dilate(image, _WINDOW)
        contrast = px.max(high - low, 0)
        least = px.max((px.max(high - black, 0) * sixteenths >> 4) + floor, noise // scale)
        around = image.at(-1, 0) + image.at(1, 0) + image.at(0, -1) + image.at(0, 1)
        level = px.select(noise < _QUIET, 5 * image - around, image) if sharpened else image
        dark = (8 * (level - low) < eighths * contrast) & (contrast >= least)
        masks.append(px.pack_bits(dark).padded(1, 1, 1, 1, outside=0))
    return masks


class FlatMask(NamedTuple):
    """A mask's rows one after another. Pixel `x`, `y` is bit number `(y << shift) + x`."""

    words: Any
    shift: Any
    height: Any
    columns: Any
    """The words of a row that are in use."""


def word_at(mask: FlatMask, y: Any, column: Any) -> Any:
    return (y << (mask.shift - 5)) + column


@px.loop
def _top_ends(mask: Any, y: Any, column: Any, carry: Any) -> Any:
    """The pixels just past each run that has nothing dark above it, and the carry to pass on.

    Adding a run's first bit carries through all of it, unless a bit that is covered stops that.
    """
    at = word_at(mask, y, column)
    dark, free = mask.words[at], ~mask.words[word_at(mask, y - 1, column)]
    starts = dark & ~(dark << 1 | mask.words[at - 1] >> (WORD - 1))
    total = (dark & free) + (starts & free & FULL_WORD) + carry
    return total & ~dark & FULL_WORD, (total >> WORD) & 1


def _plus(a: Any, b: Any) -> Any:
    return px.wrap(a + b, px.s64)


@px.loop
def _follow(mask: Any, x0: Any, y0: Any, least_steps: Any, vertices: Any) -> Any:
    """Note the convex vertices of an outline, clockwise, and give their count.

    That is 0 unless the outline is an outer one of some length, and this its last top run. Places
    and directions are bit numbers and their differences, so that a step takes few instructions.
    """
    stride = 1 << mask.shift
    start, second_row = y0 * stride + x0, (y0 + 1) * stride
    vertex, pixel, ahead, inward = start, _plus(start, -1), _plus(stride, 0), _plus(-1, 0)
    left, right, lowest = x0, x0, start
    count: Any = 0
    for steps in range(len(vertices)):
        vertex = _plus(vertex, ahead)
        x, y = vertex & (stride - 1), vertex >> mask.shift
        left, right, lowest = min(left, x), max(right, x), max(lowest, vertex)
        vertices[count] = px.wrap(x, px.s32), px.wrap(y, px.s32)
        if vertex < second_row and (y < y0 or x >= x0):
            return count + 1 if vertex == start and steps >= least_steps else 0
        if steps & 7 == 7:
            convex = 2 * (right - left + (lowest >> mask.shift)) - y0 - y + x - x0
            if steps > convex + convex // 4 + _DETOUR:
                break
        # Turn right if the inner pixel ahead is bright, and left if the outer one is dark too. Bit
        # masks choose, since no branch would be predicted.
        inner, outer = _plus(pixel, ahead), px.wrap(pixel + ahead - inward, px.s64)
        goes_on = -((mask.words[inner >> 5] >> (inner & 31)) & 1)
        turns_left = goes_on & -((mask.words[outer >> 5] >> (outer & 31)) & 1)
        straight = goes_on ^ turns_left
        count = px.wrap(count + 1 + goes_on, px.s32)
        pixel = px.wrap(pixel + (ahead & goes_on) - (inward & turns_left), px.s64)
        ahead, inward = (
            px.wrap((ahead & straight) + (inward & ~goes_on) - (inward & turns_left), px.s64),
            px.wrap((inward & straight) - (ahead & ~goes_on) + (ahead & turns_left), px.s64),
        )
    return 0


@px.loop
def _farthest(vertices: Any, origin: Any) -> Any:
    best: Any = 0
    most: Any = 0
    for i, vertex in enumerate(vertices):
        squared = px.wrap((vertex.x - origin.x) ** 2 + (vertex.y - origin.y) ** 2, px.s64)
        best, most = px.select(squared > most, i, best), max(most, squared)
    return best


@px.loop
def _outermost(vertices: Any, start: Any, stop: Any) -> Any:
    """The vertex between two that is farthest outside their chord, and twice that triangle."""
    a, b = vertices[start], vertices[stop]
    best, i = start, start
    most: Any = 0
    for _ in range(stop - start + (len(vertices) if stop < start else 0)):
        twice = px.wrap(
            (vertices[i].x - a.x) * (b.y - a.y) - (vertices[i].y - a.y) * (b.x - a.x), px.s64
        )
        best, most = px.select(twice > most, i, best), max(most, twice)
        i = px.select(i + 1 < len(vertices), i + 1, 0)
    return best, most


@px.loop
def _fit_quad(vertices: Any, least_area: Any, scale: Any, quad: Any) -> Any:
    """Whether an outline is nearly a quadrilateral. If so, `quad` gets it in image pixels."""
    a = _farthest(vertices, vertices[0])
    c = _farthest(vertices, vertices[a])
    (b, before), (d, after) = _outermost(vertices, a, c), _outermost(vertices, c, a)
    if before < after:
        a, b, c, d, after = c, d, a, b, before
    # In steep perspective the longest chord is a side, with both other corners beyond it.
    (early, first), (late, second) = _outermost(vertices, a, b), _outermost(vertices, b, c)
    if max(first, second) > after:
        b, c, d = (early, b, c) if first > second else (b, late, c)
    a = _outermost(vertices, d, b)[0]
    c = _outermost(vertices, b, d)[0]
    corners = px.empty(4, px.s32)
    corners[:] = a, b, c, d
    for i in range(4):
        quad[i] = vertices[corners[i]].x, vertices[corners[i]].y
    inside = _quad_area(quad)
    if inside < least_area:
        return False
    for i in range(4):
        side = minus(quad[(i + 1) & 3], quad[i])
        length = px.sqrt(dot(side, side))
        if length < 3 or cross(side, minus(quad[(i + 2) & 3], quad[i])) <= 0:
            return False
        bulge = _outermost(vertices, corners[i], corners[(i + 1) & 3])[1]
        if bulge > 1.2 * length + 0.1 * inside:
            return False
    for i in range(4):
        quad[i] = Place((quad[i].x - WORD) * scale - 0.5, (quad[i].y - 1) * scale - 0.5)
    return True


@px.loop
def _quad_area(quad: Any) -> Any:
    return cross(minus(quad[2], quad[0]), minus(quad[3], quad[1])) / 2


@px.loop
def _erase(mask: Any, scale: Any, corners: Any) -> None:
    """Clear a tag from a mask, so that neither its border nor its cells are followed again."""
    quad = px.empty(4, Place)
    for i, corner in enumerate(corners):
        quad[i] = Place((corner.x + 0.5) / scale + WORD - 0.5, (corner.y + 0.5) / scale + 0.5)
    _, top, _, bottom = _bounds(quad)
    for y in range(
        px.max(px.cast(top, px.s32), 0), px.min(px.cast(bottom, px.s32) + 1, mask.height)
    ):
        left, right = double(mask.columns * WORD), double(0)
        for i in range(4):
            a, b = quad[i], quad[(i + 1) & 3]
            if min(a.y, b.y) - 1 <= y <= max(a.y, b.y) + 1:
                x = a.x + (b.x - a.x) * px.min(px.max(0, (y - a.y) / (b.y - a.y)), 1)
                left, right = min(left, x), max(right, x)
        start = px.max(px.cast(left - 0.5, px.s32), 0)
        stop = px.min(px.cast(right + 1.5, px.s32), mask.columns * WORD)
        for column in range(start // WORD, (stop + WORD - 1) // WORD):
            low, high = [px.clamp(end - column * WORD, 0, WORD) for end in (start, stop)]
            mask.words[word_at(mask, y, column)] &= ~((1 << high) - (1 << low))
