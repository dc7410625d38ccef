"""Growing markers into regions, by Meyer's flooding."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._rows import require_same_size
from pixloom.kernels._types import Image, Pixel, Plane, measured
from pixloom.kernels.segmentation.components import connected_components

Method = Literal["edges", "height"]

_BARRED, _QUEUED = -1, -2
"""The states of a pixel that has no label and isn't waiting to be reached."""


def _levels(values: Image, dtype: px.DType) -> Image:
    """Spread over the whole range of an integer type, in the same order. NaN comes last."""
    if values.dtype is dtype:
        return values
    finite = px.select(abs(values) < math.inf, values.astype(px.f32), math.nan)
    least = px.amin(finite)
    scale = dtype.peak / px.max(px.amax(finite) - least, 1e-30)
    return px.select(measured(values), (values - least) * scale, dtype.peak).astype(dtype)


def _step(src: Image, dx: int, dy: int) -> Image:
    """The greatest difference from a neighbour in any channel."""
    step = px.max([abs(channel - channel.at(dx, dy)) for channel in src])
    return step.astype(px.f32 if src.dtype.is_float else px.u8 if src.dtype is px.u8 else px.u16)


class _Queues(NamedTuple):
    """A queue of pixels for each level, linked through `after`. Pixel 0, a barred one, ends it."""

    heads: Any
    tails: Any
    after: Any


@px.loop
def _enqueue(queues: Any, level: Any, pixel: Any) -> None:
    heads, tails, after = queues
    if heads[level]:
        after[tails[level]] = pixel
    else:
        heads[level] = pixel
    tails[level], after[pixel] = pixel, 0


@px.loop
def _flood_edges(state: Any, cost: Any, width: Any, queues: Any) -> None:
    """Take the gentlest step first. `cost` has those to the right of a pixel and down from it."""
    heads, _, after = queues
    moves = ((-1, -1, 0), (1, 0, 0), (-width, -width, 1), (width, 0, 1))
    for pixel in range(width, len(state) - width):
        if state[pixel] == 0 and max([state[pixel + move[0]] for move in moves]) > 0:
            least = len(heads) - 1
            for step, holder, axis in moves:
                if state[pixel + step] > 0:
                    least = min(least, cost[pixel + holder, axis])
            _enqueue(queues, least, pixel)
            state[pixel] = _QUEUED
    level = 0
    while level < len(heads):
        pixel = heads[level]
        if pixel == 0:
            level += 1
            continue
        heads[level] = after[pixel]
        around = [state[pixel + move[0]] for move in moves]
        label = max(around)
        if min([px.select(other > 0, other, label) for other in around]) != label:
            state[pixel] = _BARRED
            continue
        state[pixel] = label
        for other, (step, holder, axis) in zip(around, moves, strict=True):
            if other == 0:
                price = cost[pixel + holder, axis]
                level = min(level, price)
                _enqueue(queues, price, pixel + step)
                state[pixel + step] = _QUEUED


@px.loop
def _flood_heights(state: Any, height: Any, width: Any, queues: Any) -> None:
    """Raise the water level by level. A pixel takes the label that reaches it first."""
    heads, _, after = queues
    for pixel in range(len(state)):
        if state[pixel] > 0:
            _enqueue(queues, height[pixel, 0], pixel)
    for level in range(len(heads)):
        while heads[level]:
            pixel = heads[level]
            heads[level] = after[pixel]
            for step in (-width, -1, 1, width):
                if state[pixel + step] == 0:
                    state[pixel + step] = state[pixel]
                    _enqueue(queues, max(level, height[pixel + step, 0]), pixel + step)


@px.loop
def _flood(seeds: px.Image[px.s32], costs: px.Image[Any], method: Method) -> px.Image[px.s32]:
    """Label the zeros of `seeds`, and drop its outermost pixels, which are barred."""
    width, size, levels = seeds.width, seeds.height * seeds.width, costs.dtype.peak + 1
    state, cost = px.empty(size, px.s32), px.empty(size, costs.dtype, channels=costs.channels)
    queues = _Queues(px.zeros(levels, px.s32), px.empty(levels, px.s32), px.empty(size, px.s32))
    for y in range(seeds.height):
        for x in range(width):
            state[y * width + x] = seeds[y, x]
            for c in tuple(range(costs.channels)):
                cost[y * width + x, c] = costs[y, x, c]
    if method == "edges":
        _flood_edges(state, cost, width, queues)
    else:
        _flood_heights(state, cost, width, queues)
    labels = px.empty((seeds.height - 2, width - 2), px.s32)
    for y in range(labels.height):
        for x in range(labels.width):
            labels[y, x] = max(state[(y + 1) * width + x + 1], 0)
    return labels


@px.loop
def _largest_pieces(
    pieces: px.Image[px.s32], count: px.Scalar[px.s32], parts: px.Image[px.s32],
    labels: px.Image[px.s32],
) -> px.Mask:  # fmt: skip
    """The mask of the largest piece that each label has in each part."""
    found = px.list(part=px.s32, label=px.s32, area=px.s32, piece=px.s32)
    for y in range(pieces.height):
        for x in range(pieces.width):
            piece = pieces[y, x]
            if piece > len(found):
                found.append((parts[y, x], labels[y, x], 0, piece))
            if piece:
                found[piece - 1].area += 1
    found.sort(key=lambda item: (item.part, item.label, -item.area))
    value = px.zeros(count + 1, px.u8)
    for i, item in enumerate(found):
        if i == 0 or (item.part, item.label) != (found[i - 1].part, found[i - 1].label):
            value[item.piece] = 255
    mask = px.empty_like(pieces, px.u8)
    for y in px.rows(pieces.height):
        for x in range(pieces.width):
            mask[y, x] = value[pieces[y, x]]
    return mask


def _separated(labels: Image) -> Image:
    """A mask in which no two regions touch, even at a corner, and none has fallen apart."""
    greatest = px.max([labels.at(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    pieces = connected_components(px.mask((labels > 0) & (labels == greatest)))
    parts = connected_components(px.mask(labels > 0), connectivity=4)
    mask: Image = _largest_pieces(pieces.labels, pieces.count, parts.labels, labels)
    return mask


class Regions(NamedTuple):
    labels: px.Labels
    mask: px.Mask


@px.kernel(aliases="watersheds_marker, marker-controlled watershed, seeded segmentation, flood")
def watershed(
    src: Annotated[px.Image[Pixel], px.Alpha.IGNORED],
    markers: Annotated[px.Image[px.s32], px.Channels(1)],
    within: Plane | None = None,
    method: Method = "edges",
) -> Regions:
    """Grow the `markers`, which are labels above 0, until they meet at the image's edges.

    With the `method` `height` they fill a grey image from its dark valleys up instead, and meet on
    its bright ridges with no line between them. They then don't cross what is outside `within`.

    `labels` is 0 on the lines between regions and outside the mask `within`. `mask` has the
    regions far enough apart that `connected_components` finds each by itself. To part touching
    objects without markers, use `split_objects`.

    Args:
        method: Whether regions meet at the image's edges, or on its bright ridges.
    """
    require_same_size(src, markers)
    require_same_size(src, within)
    seeds = px.max(markers, 0)
    if within is not None:
        seeds = px.select(within != 0, seeds, _BARRED if method == "height" else 0)
    if method == "edges":
        right, down = _step(src, 1, 0), _step(src, 0, 1)
        if src.dtype is not px.u8:
            scale = 255 / px.max(px.amax(px.max(right, down)), 1e-30)
            right, down = (px.select(measured(s), s * scale, 255) for s in (right, down))
        costs = px.stack(right, down).astype(px.u8)
    elif src.channels > 1:
        raise px.PortError("src", f"needs 1 channel to be a height, and has {src.channels}")
    else:
        costs = _levels(src, px.u8 if src.dtype is px.u8 else px.u16)
    seeds = seeds.astype(px.s32).padded(1, 1, 1, 1, outside=_BARRED)
    labels = _flood(seeds, costs.padded(1, 1, 1, 1), method).showing(src)
    if within is not None:
        labels = px.select(within != 0, labels, 0).astype(px.s32)
    return Regions(labels, _separated(labels))
