"""Corners and other points of interest, and texture codes."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._rows import CAPACITY, Capacity, require_same_size
from pixloom.kernels._types import (
    Colours,
    Flag,
    Gray,
    Image,
    Light,
    Number,
    Pixel,
    Plane,
    Share,
)
from pixloom.kernels._windows import Border, BorderValue, bordered, extended, total, window_sum
from pixloom.kernels.features.gradients import Aperture, is_peak, unclipped_sobel

Block = Annotated[int, px.Structural, px.Range(1, 31), px.Odd]
Sensitivity = Annotated[float, px.Range(0, 0.25)]


@px.kernel(aliases="cornerHarris, corner_harris, corner response")
def harris(
    src: Colours[Light],
    block: Block = 3,
    k: Sensitivity = 0.04,
    size: Aperture = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[px.f32]:
    """Harris's response: above 0 at corners, below 0 along edges, and near 0 in flat areas.

    It sums gradients of Sobel's `size` over a square of `block`, with white counted as 1.

    Args:
        block: The side of the square that gradients are summed over, in pixels.
        k: How much an edge counts against a corner. More finds fewer corners.
        size: The side of the Sobel filter, in pixels.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    dx, dy = unclipped_sobel(src, size, border, border_value)
    # The slopes get the border in their turn, as in OpenCV. A constant has no slope.
    reach = 0 if border == "replicate" else block // 2
    dx, dy = (extended(slope, border, 0, reach) if reach else slope for slope in (dx, dy))

    def summed(a: Image, b: Image) -> Image:
        if src.dtype is not px.u8 or max(block, size) > 5:
            return window_sum(window_sum(px.as_float(a) * px.as_float(b), "y", block), "x", block)
        # Rows of 16-bit slopes stay in the cache, where rows of their products would not.
        column = total([a.at(0, i) * b.at(0, i) for i in range(-(block // 2), block // 2 + 1)])
        return window_sum(column if size <= 3 else px.as_float(column), "x", block).astype(px.f32)

    xx, xy, yy = summed(dx, dx), summed(dx, dy), summed(dy, dy)
    scale = 1 / (2 ** (size - 1) * block * src.peak)
    response = (xx * yy - xy * xy - k * (xx + yy) ** 2) * scale**4
    return response.padded(-reach, -reach, -reach, -reach) if reach else response


@px.loop
def _listed(
    words: px.Image[px.u32], name: str, capacity: Capacity, values: px.Image[Any] | None = None
) -> px.Table:
    """The set bits in reading order, with the image's value at each in the column `name`."""
    more = {} if values is None else {name: values.dtype}
    points = px.table(capacity, x=px.s32, y=px.s32, **more)
    for y in range(words.height):
        for column in range(words.width):
            word = words[y, column]
            while word:
                x = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                points.append(x=x, y=y, **({} if values is None else {name: values[y, x]}))
    return points


@px.kernel(aliases="findNonZero, argwhere, nonzero, get_region_points, pixel coordinates")
def find_points(
    src: Plane,
    image: Annotated[px.Image[Number], px.Channels(1)] | None = None,
    capacity: Capacity = CAPACITY,
) -> px.Table[px.Point]:
    """The `x` and `y` of each pixel of a mask, with its `value` in `image` if that is wired.

    Args:
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    require_same_size(src, image)
    return _listed(px.pack_bits(src != 0), "value", capacity, image)


class _Peak(NamedTuple):
    x: px.s32
    y: px.s32
    strength: px.f32


@px.loop
def _strongest(
    peaks: px.Image[px.u32],
    response: px.Image[px.f32],
    least: px.Scalar[px.f32],
    distance: float,
    limit: Capacity,
) -> px.Table:
    """The peaks above `least`, strongest first, less those too near a stronger one that is kept."""
    room = ((response.height + 1) // 2) * ((response.width + 1) // 2)
    found = px.list(_Peak, capacity=room)
    for row in range(peaks.height - 1, -1, -1):
        for column, word in enumerate(peaks[row]):
            while word:
                at = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                if response[row, at] > least:
                    found.append((at, row, response[row, at]))
    found.sort(key="strength", reverse=True)
    corners = px.table(limit, x=px.s32, y=px.s32, strength=px.f32)
    # The kept corners are chained in square cells, so that only nine cells are searched.
    cell = max(int(px.ceil(distance)), 16)
    newest = px.zeros((response.height // cell + 3, response.width // cell + 3), px.s32)
    chain = px.empty(limit + 1, px.s32, channels=3)
    for x, y, strength in found:
        if len(corners) == limit:
            break
        left, top, crowded = x // cell, y // cell, px.cast(False, px.bool)
        for near in range(9):
            other = newest[top + near // 3, left + near % 3]
            while other and not crowded:
                gap = (
                    px.cast(chain[other, 0] - x, px.f32) ** 2
                    + px.cast(chain[other, 1] - y, px.f32) ** 2
                )
                crowded, other = gap < distance * distance, chain[other, 2]
        if not crowded:
            corners.append(x=x, y=y, strength=strength)
            kept = len(corners)
            chain[kept, 0], chain[kept, 1], chain[kept, 2] = x, y, newest[top + 1, left + 1]
            newest[top + 1, left + 1] = kept
    return corners


def _away_from_border(image: Image, margin: int) -> Any:
    x, y = px.coords(image)
    return ((x >= margin) & (x < image.width - margin)) & (
        (y >= margin) & (y < image.height - margin)
    )


@px.kernel(aliases="goodFeaturesToTrack, corner_peaks, points_harris, keypoints, interest points")
def harris_corners(
    src: Gray[Light],
    quality: Share = 0.01,
    min_distance: Annotated[float, px.Range(0, 500)] = 5,
    limit: Annotated[int, px.Range(1, 1_000_000)] = 1000,
    min_strength: Share = 0,
    block: Block = 3,
    k: Sensitivity = 0.04,
    size: Aperture = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Table[px.Point]:
    """The strongest corners by `harris`, as `x`, `y` and `strength`, strongest first.

    A corner must pass both `min_strength` and `quality` times the strongest response, and lie at
    least `min_distance` from any stronger one. At most `limit` are given.

    Args:
        quality: The share of the strongest response that a corner must pass.
        min_distance: The least distance from a stronger corner, in pixels.
        limit: The most corners to give.
        min_strength: The response that a corner must pass, whatever the strongest is.
        block: The side of the square that gradients are summed over, in pixels.
        k: How much an edge counts against a corner. More finds fewer corners.
        size: The side of the Sobel filter, in pixels.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    response = harris(src, block, k, size, border, border_value)
    peaks = is_peak(response, 1) & (response > min_strength) & _away_from_border(src, 1)
    return _strongest(
        px.pack_bits(peaks), response, px.amax(response) * quality, min_distance, limit
    )


_QUARTER = ((0, -3), (1, -3), (2, -2), (3, -1))
_RING = [*_QUARTER, *((-y, x) for x, y in _QUARTER)]
_RING += [(-x, -y) for x, y in _RING]


def _over_arcs(
    ring: list[Image], within: Callable[..., Image], best: Callable[..., Image]
) -> Image:
    """The `best` of the 16 arcs of nine pixels. Two arcs share each stretch of eight."""
    parts = [within(ring[i], ring[i + 1]) for i in range(0, 16, 2)]
    for step in (1, 2):
        parts = [within(parts[i], parts[(i + step) % 8]) for i in range(8)]
    return best([within(parts[i], best(ring[2 * i - 1], ring[(2 * i + 8) % 16])) for i in range(8)])


@px.kernel(aliases="FastFeatureDetector, corner_fast, keypoints, interest points")
def fast_corners(
    src: Gray[Light],
    contrast: Annotated[float, px.Range(0, 65535)] = 20,
    suppress: Flag = True,
    capacity: Capacity = CAPACITY,
) -> px.Table[px.Point]:
    """FAST corners, as `x`, `y` and `strength`, in reading order.

    At a corner, nine pixels in a row of the ring of 16 around it are all brighter, or all darker,
    by more than `contrast`. With `suppress`, it must also be stronger than its neighbours.

    Args:
        contrast: By how many grey levels the ring must differ from the centre. More finds fewer
            corners.
        suppress: Whether to keep only corners that are stronger than their neighbours.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    ring = [src.at(x, y) for x, y in _RING]
    brighter = px.max(_over_arcs(ring, px.min, px.max), src) - src
    darker = src - px.min(_over_arcs(ring, px.max, px.min), src)
    margin = px.max(brighter.astype(src.dtype), darker.astype(src.dtype))
    level = contrast if src.dtype.is_float else px.floor(contrast).astype(src.dtype)
    margin = px.select((margin > level) & _away_from_border(src, 3), margin, 0)
    around = [margin.at(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    corners = margin > (px.max(around) if suppress else 0)
    return _listed(px.pack_bits(corners), "strength", capacity, margin)


_CLOCKWISE = ((-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0))


@px.kernel(aliases="local_binary_pattern, texture")
def lbp(
    src: Colours[Pixel],
    method: Literal["plain", "modified", "uniform"] = "plain",
    radius: Annotated[int, px.Structural, px.Range(1, 16)] = 1,
    openvx: Flag = False,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[px.u8]:
    """Local binary patterns: a bit for each of eight neighbours that is at least the centre.

    The neighbours lie on a square of `radius`, and bits count clockwise from its top left.
    `modified` compares with their mean instead. `uniform` gives the number of set bits, or 9 where
    the bits change more than twice around the square.

    With `openvx` it follows OpenVX: `uniform` gives the pattern itself or 9, and `modified` counts
    only neighbours above the mean. The other two take the diagonals at half the `radius`.

    Args:
        method: What the neighbours are compared with, and how the bits are coded.
        radius: How far the neighbours lie from the centre, in pixels.
        openvx: Whether to follow OpenVX's definition of the patterns.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    size = 2 * radius + 1
    return bordered(src, border, border_value, size, lambda e: _patterns(e, method, radius, openvx))


def _patterns(src: Image, method: str, radius: int, openvx: bool) -> Image:
    diagonal = (radius + 1) // 2 if openvx and method != "modified" else radius
    steps = [diagonal, radius] * 4
    ring = [src.at(x * step, y * step) for (x, y), step in zip(_CLOCKWISE, steps, strict=True)]
    if method != "modified":
        tests = [p >= src for p in ring]
    elif openvx:  # whose mean of integers is (sum + 1) // 8
        tests = [p * 8 > total(ring) + int(src.dtype.is_integer) for p in ring]
    else:
        tests = [p * 8 >= total(ring) for p in ring]
    bits = [px.select(test, 1, 0) for test in tests]
    pattern = total([bit << i for i, bit in enumerate(bits)])
    if method != "uniform":
        return pattern
    changes = total([bits[i] ^ bits[i - 1] for i in range(8)])
    return px.select(changes <= 2, pattern if openvx else total(bits), 9)
