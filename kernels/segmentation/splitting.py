"""Parting touching objects at the necks between them."""

from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._runs import Area, label_runs
from pixloom.kernels._types import Image, Plane
from pixloom.kernels.segmentation._notches import _notches, new_ends
from pixloom.kernels.segmentation._summits import (
    SUMMIT,
    _basins,
    _join_summits,
    _summits_and_passes,
    around,
    slopes,
)
from pixloom.kernels.segmentation.distance import distance_transform
from pixloom.runtime.limits import MAX_SIDE

_SQRT_HALF = round(2**15.5)
_GRID_NOISE = 0.2
"""By how many pixels the smoothed depth wavers along a straight shape, from the grid alone."""
_ROUGHNESS = 0.01
"""And by what share of the larger object's radius."""
_STEEP = 0.135
"""The slope from a neck up to a centre. That of two discs whose centres are a radius apart is
twice this; the gentle swellings of one long object have less."""
_NARROW = 0.3
"""A neck that is narrower than an object by this share parts it, however far off it is."""
_SMALL, _SHALLOW = 12, 0.06
"""Below this radius, a neck of this slope is enough if the outline has a notch on each side."""
_NOTCHED, _GRID_DEPTH = 0.16, 0.8
"""The two notches' depths, as a share of the two radii, and what the grid hides of them."""
_ON_THE_LINE = 0.05


@px.loop
def _is_neck(spots: Any, unit: Any, sensitivity: Any, runs: Any, ends: Any) -> Any:
    """Whether two objects meet here. The spots are the smaller's summit, the other's, and a pass.

    Their heights are the radii of inscribed circles, in `unit`s.
    """
    small, large, neck = [
        px.Circle._make((px.cast(spot.x, px.f32), px.cast(spot.y, px.f32), spot.height * unit))
        for spot in spots
    ]
    drop = (small.radius - neck.radius) * sensitivity
    reach = px.hypot(small.x - neck.x, small.y - neck.y)
    if drop - _GRID_NOISE - _ROUGHNESS * large.radius > min(_STEEP * reach, _NARROW * small.radius):
        return True
    overlap = px.hypot(small.x - large.x, small.y - large.y) < 2 * large.radius
    if not (overlap and large.radius < _SMALL and drop > _SHALLOW * reach):
        return False
    one, other = _notches(*runs, small, large, neck, ends)
    least = _NOTCHED * (small.radius + large.radius) - _GRID_DEPTH
    return min(one, other) > _ON_THE_LINE and (one + other) * sensitivity > least


def _steepest(height: Image, higher: Image) -> Image:
    """The direction of the steepest way up, which keeps the cuts short and straight."""
    ring = around(height)
    side, corner = px.max(ring[::2]), px.max(ring[1::2])
    gain = px.max(corner, height) - height
    diagonal = (side <= height) & (corner >= side) | (
        (gain.astype(px.u16) * _SQRT_HALF >> 16) > px.max(side, height) - height
    )
    top = px.select(diagonal, corner, side)
    way: Any = SUMMIT
    for k, other in enumerate(ring):
        way = px.select((other == top) & (higher & 1 << k != 0), k, way)
    return px.cast(way, px.u8)


class LabelsAndCount(NamedTuple):
    labels: px.Labels
    count: px.Scalar[px.s32]  # type: ignore[assignment]


@px.loop
def _label_basins(
    depth: px.Image[px.u16],
    unit: px.Scalar[px.f32],
    uphill: px.Image[px.u8],
    higher: px.Image[px.u8],
    critical: px.Image[px.u32],
    first: px.Tensor[px.s32],
    spans: px.Tensor[px.s32],
    sensitivity: float,
    min_area: Area,
) -> LabelsAndCount:
    summits, passes = _summits_and_passes(depth, higher, critical)
    basin = _basins(uphill, first, spans, summits)
    ends, runs = new_ends(_SMALL), (first, spans)
    parent, _ = _join_summits(
        summits,
        passes,
        higher,
        basin,
        lambda p, q, r: _is_neck((p, q, r), unit, sensitivity, runs, ends),
    )
    area, number = px.zeros(len(summits), px.s32), px.zeros(len(summits), px.s32)
    if min_area > 1:
        for y in range(depth.height):
            for run in range(first[y], first[y + 1]):
                for x in range(*spans[run]):
                    area[parent[~basin[y * depth.width + x]]] += 1
    labels = px.zeros_like(depth, px.s32)
    count = summit = label = 0
    for y in range(depth.height):
        line, summit_of = labels[y], basin[y * depth.width : (y + 1) * depth.width]
        for run in range(first[y], first[y + 1]):
            for x in range(*spans[run]):
                if summit_of[x] != summit:
                    summit = summit_of[x]
                    root = parent[~summit]
                    if number[root] == 0 and max(area[root], 1) >= min_area:
                        count += 1
                        number[root] = count
                    label = number[root]
                line[x] = label
    return LabelsAndCount(labels, count)


@px.kernel(aliases="Watershed, separate touching objects, declump, count cells, nuclei")
def split_objects(
    src: Plane, sensitivity: Annotated[float, px.Range(0, 10)] = 1, min_area: Area = 1
) -> LabelsAndCount:
    """Label the objects of a mask, and part those that touch at the necks between them.

    It needs no size: each neck is judged against the objects on its two sides. Raise
    `sensitivity` to cut at fainter necks, or lower it to cut less; at 0 nothing is cut. Objects
    under `min_area` are left out. Labels count from 1 in reading order.

    A hole counts as a gap between objects, so use `fill_holes` first if yours have holes.

    Args:
        sensitivity: How faint a neck is still cut. More gives more objects, and 0 cuts nothing.
        min_area: The area of the smallest object that is kept, in pixels.
    """
    inside = src != 0
    distance = px.min(distance_transform(src), MAX_SIDE)
    down = distance.at(0, -1) + 2 * distance + distance.at(0, 1)
    smooth = down.at(-1, 0) + 2 * down + down.at(1, 0)
    # Depths in 16 bits are compared twice as fast as floats.
    unit = px.max(px.amax(distance) / px.u16.peak, 1 / 64)
    depth = px.select(inside, px.max(smooth * (1 / (16 * unit)), 1), 0).astype(px.u16)
    higher, critical = slopes(depth, inside)
    runs = label_runs(px.min(src, 1))
    found: LabelsAndCount = _label_basins(
        depth, unit, _steepest(depth, higher), higher, critical, *runs[:2], sensitivity, min_area
    )
    return found
