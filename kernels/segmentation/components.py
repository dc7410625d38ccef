"""The connected parts of a mask: their labels, their measurements and their holes."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._bits import WORD, Connectivity, flood
from pixloom.kernels._rows import CAPACITY, Capacity, channel_columns, require_same_size
from pixloom.kernels._runs import Area, _paint, _root
from pixloom.kernels._types import Image, Number, Plane, measured
from pixloom.kernels.measurement._regions import PLACE, intensity_columns

_SHADES = ("mean", "min", "max")


class _Part(NamedTuple):
    first: px.s32
    """The number of its first run, counted through the mask in reading order."""
    area: px.s32
    twice_x: px.s64
    """With `y`, sums over its pixels."""
    y: px.s64
    left: px.s32
    top: px.s32
    right: px.s32
    bottom: px.s32


class _Scan(NamedTuple):
    parts: px.Table
    """The parts that are kept, in the order in which they end, as far as there is room."""
    firsts: px.Tensor[px.u64]
    """A bit for each run, set if it is the first of a kept part."""
    before: px.Tensor[px.s32]
    """How many bits are set before each word of `firsts`."""
    kept: px.Scalar[px.s32]
    row_starts: px.Tensor[px.s32]
    """The number of each row's first run."""
    spans: px.Tensor[px.s32]
    """Where each run starts and stops."""
    earlier: px.Tensor[px.s32]
    """For each run, an earlier one of its part, or itself if it is the first."""


@px.loop
def _find_runs(changes: Any, ends: Any) -> Any:
    """Note where run `i` of a row starts and stops, at `2 * i` and after it. Gives their count."""
    found = 0
    for x, bits in enumerate(changes):
        while bits:
            ends[found] = x * WORD + px.trailing_zeros(bits)
            bits &= bits - 1
            found += 1
    return found >> 1


def _plus(a: Any, b: Any) -> Any:
    """Sums over one image can't overflow, so they need no check."""
    return px.wrap(px.wrap(a, px.u64) + b, a.dtype)


@px.loop
def _grow(part: Any, more: Any) -> None:
    part.area = _plus(part.area, more.area)
    part.twice_x, part.y = _plus(part.twice_x, more.twice_x), _plus(part.y, more.y)
    part.left, part.right = min(part.left, more.left), max(part.right, more.right)


@px.loop
def _scan(
    changes: px.Image[px.u32], width: int, connectivity: Connectivity, least: Area, most: Area,
    capacity: Capacity,
) -> _Scan:  # fmt: skip
    """Join each row's runs to those above. Only the parts that reach the row have a slot."""
    height, widest, slack = changes.height, (width + 1) // 2, int(connectivity == 8)
    ended = px.table(capacity, _Part)
    firsts = px.zeros(height * widest // 64 + 1, px.u64)
    row_starts, earlier = px.empty(height + 1, px.s32), px.empty(height * widest, px.s32)
    spans = px.empty(height * widest, px.s32, channels=2)
    parts, parent = px.empty(2 * widest, _Part), px.empty(2 * widest, px.s32)
    free = px.list(px.s32, capacity=2 * widest)
    free.extend(range(2 * widest))
    ends, slots = px.empty((2, 2 * widest), px.s32), px.empty((2, widest), px.s32)
    run = count = 0
    for y in range(height + 1):
        here, above = y & 1, 1 - (y & 1)
        count_above, count = count, _find_runs(changes[y], ends[here]) if y < height else 0
        row_starts[y], reach, merged = run, 0, False
        for i in range(count):
            start, stop = ends[here, 2 * i], ends[here, 2 * i + 1]
            length = px.wrap(stop - start, px.u32) & (2**21 - 1)
            sums = length, length * (start + stop - 1), length * y
            own = _Part._make((run, *sums, start, y, stop, y + 1))
            while reach < count_above and ends[above, 2 * reach + 1] + slack <= start:
                reach += 1
            slot = -1
            for other in range(reach, count_above):
                if ends[above, 2 * other] >= stop + slack:
                    break
                met = _root(parent, slots[above, other])
                if slot >= 0 and met != slot:
                    if parts[slot].first < parts[met].first:
                        slot, met = met, slot
                    _grow(parts[met], parts[slot])
                    earlier[parts[slot].first], parent[slot] = parts[met].first, met
                    parts[slot].area, parts[slot].bottom = 0, y  # it ends, with nothing left
                    merged = True
                slot = met
            if slot < 0:
                slot = free.pop()
                parts[slot], parent[slot] = own, slot
            else:
                _grow(parts[slot], own)
                parts[slot].bottom = y + 1
            slots[here, i], earlier[run] = slot, parts[slot].first
            spans[run] = start, stop
            run += 1
        for i in range(count if merged else 0):
            slots[here, i] = _root(parent, slots[here, i])
        for i in range(count_above):
            part = parts[slots[above, i]]
            if part.bottom == y:
                if part.area >= max(least, 1) and (most == 0 or part.area <= most):
                    firsts[part.first >> 6] |= px.cast(1, px.u64) << (part.first & 63)
                    if len(ended) < px.capacity(ended):
                        ended.append(part)
                part.bottom = -1
                free.append(slots[above, i])
    before = px.empty_like(firsts, px.s32)
    kept: Any = 0
    for i in range(run // 64 + 1):
        before[i] = kept
        kept += px.popcount(firsts[i])
    return _Scan(ended, firsts, before, kept, row_starts, spans, earlier)


@px.loop
def _label(firsts: Any, before: Any, run: Any) -> Any:
    """The label of the part that starts with a run, or 0 if that part isn't kept."""
    up_to_run = firsts[run >> 6] << (63 - (run & 63))
    return px.select(up_to_run >> 63, before[run >> 6] + px.popcount(up_to_run), 0)


@px.loop
def _run_labels(
    firsts: px.Tensor[px.u64], before: px.Tensor[px.s32], row_starts: px.Tensor[px.s32],
    earlier: px.Tensor[px.s32],
) -> px.Tensor[px.s32]:  # fmt: skip
    labels = px.empty_like(earlier)
    for run, other in enumerate(earlier[: row_starts[row_starts.width - 1]]):
        labels[run] = _label(firsts, before, run) if other == run else labels[other]
    return labels


@px.loop
def _shade(blobs: Any, row_starts: Any, spans: Any, labels: Any, image: Any) -> None:
    """Fill in each part's mean, least and greatest value. A NaN is no value."""
    size, channels = len(blobs), image.channels
    lowest, highest = image.dtype.limits
    totals = px.zeros((size, channels), px.f64, channels=1)
    counts = px.zeros((size, channels), px.s32, channels=1)
    darkest, brightest = px.empty_like(counts, image.dtype), px.empty_like(counts, image.dtype)
    darkest[:], brightest[:] = highest, lowest
    for y in range(image.height):
        for run in range(row_starts[y], row_starts[y + 1]):
            blob, (start, stop) = labels[run] - 1, spans[run]
            if blob < 0:
                continue
            for c in range(channels):
                total, count = px.cast(0, px.f64) if image.dtype.is_float else 0, 0
                low, high = darkest[blob, c], brightest[blob, c]
                for x in range(max(start, 0), min(stop, image.width)):
                    value = image[y, x, c]
                    total += value if measured(value) else 0
                    count += int(measured(value))
                    low, high = min(low, value), max(high, value)
                totals[blob, c] += total
                counts[blob, c] += count
                darkest[blob, c], brightest[blob, c] = low, high
    for i, row in enumerate(blobs):
        for c, names in enumerate(
            zip(*(channel_columns(s, channels) for s in _SHADES), strict=True)
        ):
            row[names[0]] = totals[i, c] / counts[i, c]
            row[names[1]], row[names[2]] = darkest[i, c], brightest[i, c]
            if image.dtype.is_float and not counts[i, c]:
                row[names[1]] = row[names[2]] = math.nan


@px.loop
def _blobs(
    parts: px.Table, firsts: px.Tensor[px.u64], before: px.Tensor[px.s32], kept: px.Scalar[px.s32],
    capacity: Capacity, row_starts: px.Tensor[px.s32] | None = None,
    spans: px.Tensor[px.s32] | None = None,
    labels: px.Tensor[px.s32] | None = None, image: px.Image[Any] | None = None,
) -> px.Table:  # fmt: skip
    columns = {"label": px.s32} | PLACE | intensity_columns(image, *_SHADES)
    blobs = px.table(capacity, **columns)
    for _ in range(kept):
        blobs.append(**dict.fromkeys(columns, 0))
    for part in parts:
        label, area = _label(firsts, before, part.first), px.cast(part.area, px.f64)
        blob = blobs[label - 1]
        blob.label, blob.area = label, part.area
        blob.x, blob.y = part.twice_x / (2 * area), part.y / area
        blob.left, blob.top = part.left, part.top
        blob.width, blob.height = part.right - part.left, part.bottom - part.top
    if image is not None:
        _shade(blobs, row_starts, spans, labels, image)
    return blobs


class Components(NamedTuple):
    blobs: px.Table[px.Box, px.Point]
    count: px.Scalar[px.s32]  # type: ignore[assignment]
    labels: px.Labels
    mask: px.Mask


@px.kernel(
    aliases="connectedComponentsWithStats, label, connection, Analyze Particles, blobs, "
    "count objects, remove_small_objects"
)
def connected_components(
    src: Plane,
    image: px.Image[Number] | None = None,
    connectivity: Connectivity = 8,
    min_area: Area = 1,
    max_area: Area = 0,
    capacity: Capacity = CAPACITY,
) -> Components:
    """Find, count and measure objects: the connected parts of a mask.

    `blobs` has a row for each: its `label`, its `area` in pixels, its centroid `x`, `y`, and its
    box `left`, `top`, `width`, `height`. With `image` wired it also has that image's `mean`, `min`
    and `max`, which leave out NaN. Labels count from 1 in reading order, and 0 is the background.

    Parts smaller than `min_area`, or larger than a `max_area` above 0, are left out of every
    output; `mask` holds the rest. An output that nothing reads costs nothing.

    Args:
        connectivity: Whether pixels touch only by their sides (4), or by their corners too (8).
        min_area: The area of the smallest part that is kept, in pixels.
        max_area: The area of the largest part that is kept, in pixels, or 0 for any.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    require_same_size(src, image)
    words = px.pack_bits(src != 0).padded(0, 1, 0, 0, outside=0)
    changes = words ^ ((words << 1) & (2**WORD - 1) | words.at(-1, 0, outside=0) >> (WORD - 1))
    changes = changes.astype(px.u32)
    across, down = (src.width + 1) // 2, (src.height + 1) // 2 if connectivity == 8 else src.height
    room: Any = px.min(capacity, across * down)
    scan = _scan(changes, src.width, connectivity, min_area, max_area, room)
    # Only what needs each run's label takes memory in proportion to the mask.
    runs = _run_labels(scan.firsts, scan.before, scan.row_starts, scan.earlier)
    shaded = () if image is None else (scan.row_starts, scan.spans, runs, image)
    blobs = _blobs(scan.parts, scan.firsts, scan.before, scan.kept, room, *shaded)
    labels, mask = (
        _paint(scan.row_starts, scan.spans, runs, src.height, src.width, as_mask)
        for as_mask in (False, True)
    )
    return Components(blobs, scan.kept, labels, mask)


def _touching_border(inside: Image, connectivity: Connectivity) -> Image:
    x, y = px.coords(inside)
    border = (x == 0) | (x == inside.width - 1) | ((y == 0) | (y == inside.height - 1))
    return flood(inside & border, inside, connectivity) != 0


@px.kernel(aliases="binary_fill_holes, fill_up, floodFill, remove_small_holes")
def fill_holes(src: Plane, connectivity: Connectivity = 8) -> px.Mask:
    """Fill the holes in a mask: the background that its parts enclose.

    Args:
        connectivity: Whether pixels touch only by their sides (4), or by their corners too (8).
    """
    return ~_touching_border(src == 0, 4 if connectivity == 8 else 8)


@px.kernel(aliases="Exclude on edges, remove border objects, kill borders")
def clear_border(src: Plane, connectivity: Connectivity = 8) -> px.Mask:
    """Remove the parts of a mask that touch the image's border, and so can't be measured whole.

    Args:
        connectivity: Whether pixels touch only by their sides (4), or by their corners too (8).
    """
    return (src != 0) & ~_touching_border(src != 0, connectivity)
