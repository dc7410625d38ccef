"""Lines, circles, outlines and regions, found by OpenCV on the host."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

import pixloom as px
from pixloom.kernels._rows import BOX, CAPACITY, Capacity, require_same_size
from pixloom.kernels._types import Plane

Length = Annotated[int, px.Range(0, 10_000)]
Votes = Annotated[int, px.Range(1, 10_000)]
_LINE = dict.fromkeys(("x1", "y1", "x2", "y2"), px.s32)


@px.host(gives=lambda capacity: px.table(capacity, **_LINE, length=px.f32, angle=px.f32))
def hough_lines(
    src: Plane,
    votes: Votes = 50,
    min_length: Length = 30,
    max_gap: Length = 10,
    distance_step: Annotated[float, px.Range(0.25, 100)] = 1,
    angle_step: Annotated[float, px.Range(0.05, 45)] = 1,
    capacity: Capacity = CAPACITY,
) -> px.Table:
    """Straight lines in a mask of edges, by the probabilistic Hough transform.

    Each has `x1`, `y1`, `x2`, `y2`, a `length`, and an `angle` from 0 to under 180 degrees,
    clockwise from the right. A line needs `votes` pixels, and bridges gaps up to `max_gap`.
    """
    import cv2

    # OpenCV's accumulator is too short for a step that is near the image's size.
    step = min(distance_step, max(min(src.shape) / 4, 1))
    found = cv2.HoughLinesP(
        np.array(src), step, math.radians(angle_step), votes, None, min_length, max_gap
    )
    ends = np.zeros((0, 4)) if found is None else found.reshape(-1, 4)
    dx, dy = (ends[:, 2:] - ends[:, :2]).T
    return np.column_stack([ends, np.hypot(dx, dy), np.degrees(np.arctan2(dy, dx)) % 180])


@px.host(gives=lambda capacity: px.table(capacity, x=px.f32, y=px.f32, radius=px.f32))
def hough_circles(
    src: Annotated[px.Image[px.u8], px.Channels(1)],
    min_radius: Length = 10,
    max_radius: Length = 100,
    min_distance: Votes = 20,
    edge: Votes = 100,
    votes: Votes = 30,
    capacity: Capacity = CAPACITY,
) -> px.Table:
    """Circles in a gray image, as `x`, `y` and `radius`, the surest first. Blur the image first.

    `edge` is the `high` of the Canny edges that vote for centres. Fewer `votes` find more circles.
    A `max_radius` of 0 means any.
    """
    import cv2

    if 0 < max_radius < min_radius:
        raise ValueError(f"min_radius, {min_radius}, is above max_radius, {max_radius}")
    return cv2.HoughCircles(
        np.asarray(src),
        cv2.HOUGH_GRADIENT,
        1,
        min_distance,
        None,
        edge,
        votes,
        min_radius,
        max_radius,
    )


class Contours(NamedTuple):
    shapes: px.Table
    lines: px.Table


def _contour_tables(capacity: Any) -> Contours:
    counts = dict.fromkeys(("contour", "parent", "hole", "corners"), px.s32)
    sizes = dict.fromkeys(
        ("area", "perimeter", "circularity", "solidity", "x", "y", "radius"), px.f64
    )
    box = dict.fromkeys(BOX, px.s32)
    return Contours(
        px.table(capacity, **counts, **sizes, **box), px.table(capacity, contour=px.s32, **_LINE)
    )


@px.host(gives=_contour_tables)
def contours(
    src: Plane,
    holes: bool = False,
    tolerance: Annotated[float, px.Range(0, 100)] = 0,
    capacity: Capacity = 10 * CAPACITY,
) -> Contours:
    """The outlines of a mask's parts, as polygons through the centres of their edge pixels.

    `shapes` has a row for each `contour`: its `parent` or -1, whether it is a `hole`, its
    `corners`, `area`, `perimeter`, `circularity` and `solidity`, the smallest circle around it, and
    its box. `lines` has their sides in order. With `holes`, inner outlines count too. A `tolerance`
    above 0 simplifies the polygons by up to so many pixels.
    """
    import cv2

    mode = cv2.RETR_TREE if holes else cv2.RETR_EXTERNAL
    outlines, links = cv2.findContours(np.asarray(src), mode, cv2.CHAIN_APPROX_SIMPLE)
    shapes: list[tuple[float, ...]] = []
    lines = [np.zeros((0, 5))]
    for index, exact in enumerate(outlines):
        outline = cv2.approxPolyDP(exact, tolerance, True) if tolerance else exact
        parent = int(links.reshape(-1, 4)[index, 3])
        area, perimeter = cv2.contourArea(outline), cv2.arcLength(outline, True)
        circularity = 4 * math.pi * area / perimeter**2 if area else 0
        solidity = area / cv2.contourArea(cv2.convexHull(outline)) if area else 0
        centre, radius = cv2.minEnclosingCircle(outline)
        kind = (index, parent, parent >= 0 and not shapes[parent][2], len(outline))
        sizes = (area, perimeter, circularity, solidity, *centre, radius)
        shapes.append((*kind, *sizes, *cv2.boundingRect(outline)))
        corners = outline.reshape(-1, 2)
        lines.append(
            np.column_stack([np.full(len(corners), index), corners, np.roll(corners, -1, 0)])
        )
    return Contours(shapes, np.concatenate(lines))


class Regions(NamedTuple):
    labels: px.Image[px.s32]
    mask: px.Mask


def _region_images(src: Any, markers: Any, within: Any) -> Regions:
    require_same_size(src, markers)
    require_same_size(src, within)
    return Regions(px.empty_like(markers), px.empty_like(markers, px.u8))


@px.host(gives=_region_images)
def watershed(
    src: Annotated[px.Image[px.u8], px.Channels(1, 3)],
    markers: Annotated[px.Image[px.s32], px.Channels(1)],
    within: Plane | None = None,
) -> Regions:
    """Grow the `markers`, which are labels above 0, until they meet at the image's edges.

    `labels` is 0 on the lines between regions and outside the mask `within`. `mask` is the rest,
    with regions that touch only diagonally. To part touching objects, give their mask as `src` and
    as `within`, and label the peaks of its `distance_transform` as markers.
    """
    import cv2

    # OpenCV spends the outermost pixels on a boundary of its own.
    image = cv2.copyMakeBorder(np.asarray(src), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    seeds = np.maximum(markers, 0)
    outside = np.zeros(seeds.shape, bool) if within is None else np.asarray(within) == 0
    colour = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    grown = cv2.watershed(colour, np.pad(np.where(outside, 0, seeds), 1))[1:-1, 1:-1]
    labels = np.where(outside, 0, np.maximum(grown, 0))
    return Regions(labels, (labels > 0).astype(np.uint8) * 255)
