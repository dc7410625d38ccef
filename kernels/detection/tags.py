"""Finds AprilTags and ArUco markers."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._rows import Capacity
from pixloom.kernels._types import Image, Light
from pixloom.kernels.colour.spaces import rgb_to_gray
from pixloom.kernels.contours._polygon import Place, cross, double, minus
from pixloom.kernels.detection._tag_cells import Reading, _decode, _has_pattern, mapped, square_to
from pixloom.kernels.detection._tag_edges import MOST_PROFILES, _snap
from pixloom.kernels.detection._tag_families import FamilyName, load_family
from pixloom.kernels.detection._tag_outlines import (
    THRESHOLDS,
    FlatMask,
    Vertex,
    _erase,
    _fit_quad,
    _follow,
    _quad_area,
    _top_ends,
    dark_masks,
    word_at,
)

Bits = px.Image[px.u32]

_PROFILES = (5, 8, MOST_PROFILES)
"""How many profiles cross each side, as its edges are found ever more exactly."""


class Tags(NamedTuple):
    tags: px.Table[px.Polygon, px.Pose]


class _Tag(NamedTuple):
    """The corners go clockwise from the tag's top left."""

    id: px.s32
    errors: px.s32
    x0: px.f32
    y0: px.f32
    x1: px.f32
    y1: px.f32
    x2: px.f32
    y2: px.f32
    x3: px.f32
    y3: px.f32
    area: px.f32


def _corners(tag: Any) -> list[Place]:
    return [Place(tag[2 + 2 * i], tag[3 + 2 * i]) for i in range(4)]


@px.loop
def _is_known(tags: Any, point: Any, area: Any) -> Any:
    """Whether a quadrilateral with this centre and area is one of the tags, or a part of one."""
    for tag in tags:
        if area > 2 * tag.area:
            continue
        ends = _corners(tag)
        if (
            min([cross(minus(ends[i], ends[i - 1]), minus(point, ends[i])) for i in (0, 1, 2, 3)])
            > 0
        ):
            return True
    return False


def _middle(a: Any, b: Any, c: Any, d: Any) -> Place:
    return Place((a.x + b.x + c.x + d.x) / 4, (a.y + b.y + c.y + d.y) / 4)


@px.loop
def _identify(gray: Any, quad: Any, scale: Any, words: Any, side: Any, correctable: Any) -> Any:
    """Read a rough quadrilateral, and if it is a tag, move its corners to their exact places."""
    reading, moved = Reading._make((-1, 0, 0)), px.empty(4, Place)
    reach, turn = double(2.5 * scale), 0
    while turn == 0 or (turn < len(_PROFILES) and reading.id >= 0):
        moved[:] = quad
        width = _snap(gray, moved, side + 2, reach, px.constant(_PROFILES)[turn])
        if not width > 0:
            break
        quad[:] = moved
        if turn == 0 or reading.errors > correctable:
            reading = _decode(gray, quad, words, side, correctable)
        reach, turn = width + 0.5, turn + 1
    return reading


@px.loop
def _search(
    gray: Any, mask: Any, scale: Any, words: Any, side: Any, correctable: Any, tags: Any
) -> None:
    """Add the tags whose borders are dark in a mask, which has a pixel for `scale` of the image."""
    for tag in tags:
        _erase(mask, scale, _corners(tag))
    more = px.zeros_like(tags)
    least = (side + 2) ** 2 * (1 if scale > 1 else 0.75)  # about a pixel for each cell
    for y in px.parallel(range(1, mask.height - 1)):
        vertices = px.empty(3 * (gray.width + gray.height) + 16, Vertex)
        quad = px.empty(4, Place)
        carry: Any = 0
        for column in range(1, mask.columns):
            ends, carry = _top_ends(mask, y, column, carry)
            while ends:
                x = column * WORD + px.trailing_zeros(ends)
                ends &= ends - 1
                count = _follow(mask, x, y, 3 * (side + 2), vertices)
                if count < 4 or not _fit_quad(vertices[:count], least, scale, quad):
                    continue
                if not _has_pattern(gray, quad, side):
                    continue
                read = _identify(gray, quad, scale, words, side, correctable)
                if read.id >= 0 and read.errors <= correctable:
                    a, b, c, d = [quad[(read.turns + i) & 3] for i in range(4)]
                    more.append((read.id, read.errors, *a, *b, *c, *d, _quad_area(quad)))
    more.sort(key="area", reverse=True)
    for tag in more:
        if not _is_known(tags, _middle(*_corners(tag)), tag.area):
            tags.append(tag)


@px.loop
def _find(
    gray: px.Image[px.u8], quarter: Bits, half: Bits, whole: Bits, sharpened: Bits,
    words: px.Tensor[px.s64], side: Annotated[int, px.Structural],
    correctable: Annotated[int, px.Structural], capacity: Capacity,
) -> px.Table:  # fmt: skip
    tags = px.list(_Tag, capacity=capacity)
    flat = px.empty(2 * whole.height * whole.width, px.u32)
    turn = 0
    while turn < len(THRESHOLDS):  # a `for` this short would be compiled once for each turn
        shift: Any = 0
        height = columns = scale = shift
        for number, bits in enumerate((quarter, half, whole, sharpened)):
            if turn == number:
                height, columns, scale = bits.height, bits.width, THRESHOLDS[number].scale
                shift = px.clamp(64 - px.leading_zeros(columns * WORD - 1), 5, 30)
                for y in range(height):
                    first = word_at(FlatMask(flat, shift, height, columns), y, 0)
                    flat[first : first + columns] = bits[y]
        _search(gray, FlatMask(flat, shift, height, columns), scale, words, side, correctable, tags)
        turn += 1
    tags.sort(key=lambda tag: (tag.id, tag.y0, tag.x0))
    place = dict.fromkeys(("x", "y", "angle", "side"), px.f32)
    found = px.table(
        (capacity, 4 * capacity), id=px.s32, **place, errors=px.s32,
        points=list[px.Point],
    )  # fmt: skip
    for tag in tags:
        corners = _corners(tag)
        h = square_to(*corners)
        centre, across = mapped(h, 0.5, 0.5), minus(mapped(h, 1, 0.5), mapped(h, 0, 0.5))
        angle = px.atan2(across.y, across.x) * (180 / math.pi)
        found.append(
            tag, x=centre.x, y=centre.y, angle=angle, side=px.sqrt(tag.area), points=tuple(corners)
        )
    return found


def _gray_bytes(src: Image) -> Image:
    """The brightness from 0 to 255. What is clear counts as white paper."""
    colours = src.colours
    if colours.channels not in (1, 3):
        raise px.PortError("src", f"needs a gray or an RGB image, and has {src.channels} channels")
    gray = colours if colours.channels == 1 else rgb_to_gray(colours)
    if src.alpha is not None:
        gray = src.peak - (src.peak - gray) * (src[src.alpha] / src.peak)
    return (gray if src.peak == 255 else gray * (255 / src.peak)).astype(px.u8).holding()


@px.kernel(aliases="detectMarkers, ArucoDetector, AprilTag, ArUco, fiducial markers")
def find_tags(
    src: px.Image[Light], family: FamilyName = "tag36h11", capacity: Capacity = 1000
) -> Tags:
    """Find AprilTags or ArUco markers, with their corners to a fraction of a pixel.

    Each tag has its `id`, its centre `x`, `y`, and its corners as `points`, clockwise from its own
    top left. `angle` is the direction of its top side, `side` the root of its area in pixels, and
    `errors` the number of cells that were corrected. The rows are in the order of the ids.
    `tag_poses` gives each tag's place in space.

    Args:
        family: The set of tags to look for. An ArUco name has the cells along a side, and then the
            number of ids.
        capacity: The tags that there is room for. In Python it grows; in C, finding more fails.
    """
    gray, codes = _gray_bytes(src), load_family(family)
    words = px.constant(codes.words, px.s64)
    quarter, half, whole, sharpened = dark_masks(gray)
    masks = (quarter, half, whole, sharpened)
    return Tags(_find(gray, *masks, words, codes.side, codes.correctable, capacity))
