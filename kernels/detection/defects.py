"""Finding where a part differs from a picture of a good one."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._linear import solved
from pixloom.kernels._types import Image, Light, Picture, Plane, Share
from pixloom.kernels.contours.filling import fill_shapes
from pixloom.kernels.contours.regions import placed_shapes
from pixloom.kernels.detection._profiles import nearest
from pixloom.kernels.detection.locating import taught_mask
from pixloom.kernels.filters.linear import gaussian_blur
from pixloom.kernels.segmentation.components import connected_components
from pixloom.kernels.segmentation.morphology import dilate, erode
from pixloom.runtime.language.poses import direction

_SAMPLES = 4096
"""About how many pixels the light is fitted to."""
_SIGMAS = 5
_NEAR_EDGES = 0.15
"""The share of an edge's height that is allowed beside it, where focus and resampling tell."""
_HAZIEST = 0.75
"""The most of the brightness that an offset may explain. Beyond it, the part isn't there."""
_UNEVEN = 0.02
"""The most deviation, as a share of white, that passes for noise without being as fine as noise."""
_MOST_DEFECTS = 10_000


class Defects(NamedTuple):
    defects: px.Table[px.Box, px.Point]
    summary: px.Table
    mask: px.Mask
    difference: px.Image[px.f32]


class _Compared(NamedTuple):
    mask: px.Mask
    difference: px.Image[px.f32]
    seen: px.Scalar[px.f32]


class _Sample(NamedTuple):
    """A pixel: its place from -1 to 1, and its value in both images."""

    u: px.f32
    v: px.f32
    good: px.f32
    found: px.f32
    span: px.f32
    """The range of the good part's values nearby."""
    grain: px.f32
    """How much the found value differs from that two pixels aside."""


class _Light(NamedTuple):
    """A part's pixel is `gain` times the good one's, plus `offset`. The gain may slope."""

    gain: Any
    across: Any
    down: Any
    offset: Any


def _gain(light: _Light, u: Any, v: Any) -> Any:
    return light.gain + light.across * u + light.down * v


@px.loop
def _between(image: Any, x: Any, y: Any, c: Any) -> Any:
    left = max(min(nearest(x - 0.5), image.width - 2), 0)
    top = max(min(nearest(y - 0.5), image.height - 2), 0)
    a, b, d, e = [px.cast(image[top + k // 2, left + k % 2, c], px.f32) for k in range(4)]
    upper, lower = a + (b - a) * (x - left), d + (e - d) * (x - left)
    return upper + (lower - upper) * (y - top)


def _unit(place: Any, side: Any) -> Any:
    return (2 * place + 1) / side - 1


@px.loop
def _take_samples(src: Any, good: Any, inside: Any, pose: Any, samples: Any) -> Any:
    """Spread samples over the region. Gives the share of it that lies in the image."""
    image, low, high = good
    area = 0
    for y in range(inside.height):
        for x in range(inside.width):
            area += int(inside[y, x] != 0)
    # Every so many of the region's pixels, so that a thin region has its samples too.
    stride, passed, tried, seen = (area // _SAMPLES + 1) | 1, 0, 0, 0
    cos, sin = [part * pose.scale for part in direction(pose.angle)]
    for y in range(inside.height):
        for x in range(inside.width):
            passed += int(inside[y, x] != 0)
            if passed < stride:
                continue
            passed, tried = 0, tried + 1
            across, down = x - (inside.width - 1) / 2, y - (inside.height - 1) / 2
            column, row = pose.x + across * cos - down * sin, pose.y + across * sin + down * cos
            if 0 <= column <= src.width - 1 and 0 <= row <= src.height - 1:
                seen += 1
                u, v = _unit(x, inside.width), _unit(y, inside.height)
                for c in range(src.channels):
                    found, span = _between(src, column, row, c), high[y, x, c] - low[y, x, c]
                    grain = abs(found - _between(src, abs(column - 2), row, c))
                    if (grain + span) * 0 == 0:
                        samples.append((u, v, image[y, x, c], found, span, grain))
    return seen / max(tried, 1)


@px.loop
def _fit_light(samples: Any, white: Any) -> Any:
    """The light that explains most samples, and the deviation of their noise."""
    light, noise = px.zeros(4, px.f32), math.inf
    misses = px.empty(len(samples), px.f32)
    misses[:] = 0
    for _ in range(5):
        sums = px.zeros((4, 5), px.f64)
        for sample, miss in zip(samples, misses, strict=True):
            # Pixels at edges say more about the pose than about the light.
            weight = max(1 - (miss / (4 * noise)) ** 2, 0.0) ** 2 / (1 + 20 * sample.span / white)
            good = sample.good / white
            terms = [good, good * sample.u, good * sample.v, 1.0, sample.found / white]
            for j in (0, 1, 2, 3):
                for k in (0, 1, 2, 3, 4):
                    sums[j, k] += weight * terms[j] * terms[k]
        # On a plain face the gain and the offset can't be told apart, and the gain gets it all.
        damping = [share * sums[3, 3] + 1e-9 for share in (0, 1e-4, 1e-4, 1e-3)]
        rows = [[sums[j, k] + (j == k) * damping[j] for k in range(5)] for j in range(4)]
        light[0], light[1], light[2], light[3] = solved(rows)
        if light[3] * sums[3, 3] > _HAZIEST * sums[3, 4]:
            light[0], light[1], light[2], light[3] = sums[3, 4] / sums[3, 0], 0, 0, 0
        fitted = _Light(light[0], light[1], light[2], light[3] * white)
        for i, sample in enumerate(samples):
            expected = _gain(fitted, sample.u, sample.v) * sample.good + fitted.offset
            misses[i] = abs(sample.found - expected)
        noise = max(_median(misses) * 1.4826, 1e-4 * white)
    # A defect that covers half of the region would pass for noise, but for being smooth.
    for i, sample in enumerate(samples):
        misses[i] = sample.grain
    noise = min(noise, max(2 * _median(misses), _UNEVEN * light[0] * white))
    return _Light(light[0], light[1], light[2], light[3] * white), noise


@px.loop
def _median(values: Any) -> Any:
    """Near enough, by halving the range that it lies in."""
    low, high = 0.0, 0.0
    for value in values:
        high += 2 * value / len(values)
    for _ in range(10):
        middle, below = (low + high) / 2, 0
        for value in values:
            below += int(value < middle)
        low, high = (middle, high) if 2 * below < len(values) else (low, middle)
    return high


@px.loop
def _compare(
    src: px.Image[Light],
    good: px.Image[Light],
    low: px.Image[Light],
    high: px.Image[Light],
    inside: px.Mask,
    x: float,
    y: float,
    angle: float,
    scale: float,
    contrast: Share,
) -> _Compared:
    mask = px.zeros((src.height, src.width), px.u8)
    difference = px.zeros((src.height, src.width), px.f32)
    samples = px.list(_Sample, capacity=_SAMPLES * src.channels)
    if min(src.width, src.height, good.width, good.height) < 2 or not scale > 0:
        return _Compared(mask, difference, 0.0)
    seen = _take_samples(src, (good, low, high), inside, px.Pose(x, y, angle, scale), samples)
    if not samples:
        return _Compared(mask, difference, 0.0)
    white = 1e-30
    for sample in samples:
        white = max(white, abs(sample.good))
    light, noise = _fit_light(samples, white)
    # Samples were read between pixels, which took away about a fifth of their noise.
    least_noise = _SIGMAS * 1.2 * noise
    cos, sin = [part / scale for part in direction(angle)]
    reach_x = (abs(cos) * good.width + abs(sin) * good.height) * scale * scale / 2
    reach_y = (abs(sin) * good.width + abs(cos) * good.height) * scale * scale / 2
    left, right = [px.clamp(px.cast(x + d, px.s32), 0, src.width) for d in (-reach_x, reach_x + 1)]
    top, end = [px.clamp(px.cast(y + d, px.s32), 0, src.height) for d in (-reach_y, reach_y + 1)]
    for row in px.parallel(range(top, end)):
        for column in range(left, right):
            u = (good.width - 1) / 2 + (column - x) * cos + (row - y) * sin
            v = (good.height - 1) / 2 - (column - x) * sin + (row - y) * cos
            if not (0 <= u <= good.width - 1 and 0 <= v <= good.height - 1):
                continue
            if not inside[nearest(v), nearest(u)]:
                continue
            gain, excess = _gain(light, _unit(u, good.width), _unit(v, good.height)), 0.0
            for c in range(src.channels):
                darkest, brightest = _between(low, u, v, c) * gain, _between(high, u, v, c) * gain
                found = src[row, column, c] - light.offset
                beyond = max(darkest - found, found - brightest)
                excess = max(excess, beyond - _NEAR_EDGES * (brightest - darkest))
            difference[row, column] = excess
            mask[row, column] = px.mask(excess > max(least_noise, contrast * white * gain))
    return _Compared(mask, difference, seen)


@px.loop
def _summary(defects: px.Table, seen: px.Scalar[px.f32]) -> px.Table:
    rows = px.table(1, count=px.s32, area=px.s32, largest=px.s32, seen=px.f32)
    area, largest = 0, 0
    for defect in defects:
        area, largest = area + defect.area, max(largest, defect.area)
    if seen > 0:
        rows.append((len(defects), area, largest, seen))
    return rows


def _centre(image: Image) -> px.Pose:
    return px.Pose((image.width - 1) / 2, (image.height - 1) / 2, 0.0)


@px.kernel(
    aliases="compare_variation_model, golden template, golden sample, scratches, flaws, "
    "surface inspection, print inspection"
)
def find_defects(
    src: Picture[Light],
    good: Picture[Light],
    pose: px.Table[px.Pose] | None = None,
    mask: Plane | None = None,
    polygon: px.Polygon | None = None,
    tolerance: Annotated[int, px.Structural, px.Range(0, 32)] = 2,
    contrast: Share = 0.04,
    min_area: Annotated[int, px.Range(1, 1_000_000)] = 6,
) -> Defects:
    """Find the scratches, stains and missing pieces by which a part differs from a good one.

    A pixel is faulty if it is brighter or darker than all that lies within `tolerance` of its place
    in `good`. The light may be brighter, dimmer or uneven, and noise is measured and allowed for.

    `defects` has a row for each, as from `connected_components`, and `mask` shows them.
    `difference` is by how much each pixel is off. `summary` has their `count`, their total `area`,
    that of the `largest`, and the share of the region that was `seen` in the image. With no part,
    it has no row.

    Args:
        good: A picture of a good part, such as the template of `locate`.
        pose: Where the centre of `good` lies. Without it, the two images lie over each other.
        mask: Which pixels of `good` to compare. Without it, those that aren't transparent.
        polygon: The region to compare, with the centre of `good` as its origin. Without it, all.
        tolerance: How many pixels an edge may lie from where it is on the good part.
        contrast: The least difference that counts, as a share of the good part's brightest value.
        min_area: The area of the smallest defect that counts, in pixels.
    """
    inside: Any = taught_mask(good, mask, "good")
    x, y = px.coords(good)
    # What lies beyond the border of `good` isn't known, and an edge there may reach in.
    is_clear = px.min(x, y, good.width - 1 - x, good.height - 1 - y) > tolerance
    is_clear &= True if inside is None else inside != 0
    if polygon is not None:
        is_clear &= fill_shapes(good, placed_shapes(polygon, _centre(good))).mask != 0
    found, model = (gaussian_blur(image.colours, 3) for image in (src, good))
    low, high = (extreme(model, 2 * tolerance + 1, "disc") for extreme in (erode, dilate))
    frame = _centre(src) if pose is None else px.first(pose, px.Pose)
    left, top, angle, scale = frame
    compared = _compare(
        found, model, low, high, px.mask(is_clear), left, top, angle, scale, contrast
    )
    parts = connected_components(compared.mask, min_area=min_area, capacity=_MOST_DEFECTS)
    return Defects(
        parts.blobs, _summary(parts.blobs, compared.seen), parts.mask, compared.difference
    )
