"""Lays a diagram out in columns from left to right, in a few passes over its blocks and wires."""

from __future__ import annotations

import bisect
import itertools
import math
from collections import Counter, deque
from collections.abc import Hashable, Mapping

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.documents.edits import Point

_Links = dict[BlockId, list[BlockId]]

GAP = 90, 30
"""Between columns, where a wire's label goes, and between the blocks of a column."""
_ROW_GAP = 70
_APART = 170, 130
"""Between pipelines that no wire joins: more than between the columns and the rows of one."""
_LANE = 80
"""The height that is kept free for a wire that passes a column."""
_LONGEST_LANE = 12
"""A longer wire gets no lane, which keeps the work linear."""
_UNWRAPPED = 6
"""A diagram with more columns than this is wrapped into rows."""
_ASPECT = 2.4
"""The width over the height of a usual view, which those rows should fill."""
_BACKWARD_COST = 1.5
"""Wires that run back to a lower row are hard to follow, so wrapping must gain enough room."""


def places(document: Document, sizes: Mapping[BlockId, Point]) -> dict[BlockId, Point]:
    """Where each block stands: where its layout says, and the others arranged below those."""
    placed = edits.positions(document)
    loose = {block: size for block, size in sizes.items() if block not in placed}
    left = min((x for x, _ in placed.values()), default=0)
    top = max((y + sizes[block][1] + _ROW_GAP for block, (_, y) in placed.items()), default=0)
    return placed | arrange(document, loose, (left, top))


def arrange(
    document: Document,
    sizes: Mapping[BlockId, Point],
    corner: Point = (0, 0),
    aspect: float = _ASPECT,
) -> dict[BlockId, Point]:
    """A place for each block in `sizes`, such that none overlap and chains run straight.

    Each pipeline is laid out by itself, and gets a rectangle that no other reaches into.
    """
    if not sizes:
        return {}
    feeders: _Links = {block: [] for block in sizes}
    users: _Links = {block: [] for block in sizes}
    for wire in document.wires:
        origin = document.origin(wire.source)
        if origin and origin[0] in sizes and wire.block in sizes and origin[0] != wire.block:
            feeders[wire.block].append(origin[0])
            users[origin[0]].append(wire.block)
    groups = _connected(feeders, users)
    # Pipelines stand below each other, so each has only a flat strip of the view to fill.
    flat = aspect * math.sqrt(max(sum(len(blocks) > 1 for blocks in groups), 1))
    pipelines = [
        _pipeline({b: feeders[b] for b in blocks}, {b: users[b] for b in blocks}, sizes, flat)
        for blocks in groups
    ]
    packed = _packed(pipelines, sizes, aspect)
    return {block: (corner[0] + x, corner[1] + y) for block, (x, y) in packed.items()}


def _connected(feeders: _Links, users: _Links) -> list[list[BlockId]]:
    """The sets of blocks that wires join, in the document's order. Single blocks come last."""
    first: dict[BlockId, BlockId] = {}
    groups: dict[BlockId, list[BlockId]] = {}
    for block in feeders:
        waiting = [block]
        while waiting:
            if (reached := waiting.pop()) not in first:
                first[reached] = block
                waiting += feeders[reached] + users[reached]
        groups.setdefault(first[block], []).append(block)
    return sorted(groups.values(), key=lambda group: len(group) == 1)


def _packed(
    pipelines: list[dict[BlockId, Point]], sizes: Mapping[BlockId, Point], aspect: float
) -> dict[BlockId, Point]:
    """Pipelines below each other, in as many stacks as fill the view best."""
    if len(pipelines) == 1:
        return pipelines[0]
    boxes = [_extent(pipeline, sizes) for pipeline in pipelines]

    def stacked(limit: float) -> tuple[float, list[Point]]:
        corners, (x, y, right, bottom) = [], (0.0, 0.0, 0.0, 0.0)
        for pipeline, (width, height) in zip(pipelines, boxes, strict=True):
            if y and y + height > limit:
                x, y = right + _APART[0], 0
            corners.append((x, y))
            right, bottom = max(right, x + width), max(bottom, y + height)
            y += height + (_APART if len(pipeline) > 1 else GAP)[1]
        return max(right / aspect, bottom), corners

    whole = sum(height + _APART[1] for _, height in boxes)
    _, corners = min(stacked(whole * 0.85**step) for step in range(30))
    return {
        block: (left + x, top + y)
        for pipeline, (left, top) in zip(pipelines, corners, strict=True)
        for block, (x, y) in pipeline.items()
    }


def _extent(placed: Mapping[BlockId, Point], sizes: Mapping[BlockId, Point]) -> Point:
    return (
        max(x + sizes[block][0] for block, (x, _) in placed.items()),
        max(y + sizes[block][1] for block, (_, y) in placed.items()),
    )


def _pipeline(
    feeders: _Links, users: _Links, sizes: Mapping[BlockId, Point], aspect: float
) -> dict[BlockId, Point]:
    """The places of blocks that wires join, from the corner 0, 0."""
    column, own = _columns(feeders, users), [sizes[block] for block in feeders]
    count, pitch = max(column.values()) + 1, max(width for width, _ in own) + GAP[0]
    height = sum(height + GAP[1] for _, height in own) / count + _ROW_GAP
    rows = round(math.sqrt(count * pitch / (height * aspect))) if count > _UNWRAPPED else 0
    trials = [
        _in_rows(_rows(column, feeders, users, math.ceil(count / n)), feeders, sizes, pitch)
        for n in range(max(rows - 1, 1), rows + 2)
    ]

    def room(trial: Mapping[BlockId, Point]) -> float:
        width, height = _extent(trial, sizes)
        back = {s for block, fed in feeders.items() for s in fed if trial[s][0] >= trial[block][0]}
        cost = 1 + _BACKWARD_COST * len(back) / len(feeders)
        return cost * max((width + GAP[0]) / aspect, height)

    return min(trials, key=room)


def _columns(feeders: _Links, users: _Links) -> dict[BlockId, int]:
    """One past a block's last feeder. A block that nothing feeds stands just before its user."""
    waiting = Counter({block: len(sources) for block, sources in feeders.items()})
    ready = deque(block for block in feeders if not waiting[block])
    rest = iter(feeders)
    column: dict[BlockId, int] = {}
    while len(column) < len(feeders):
        block = ready.popleft() if ready else next(rest)  # only cycles are left: break one
        if block not in column:
            column[block] = 1 + max((column.get(s, -1) for s in feeders[block]), default=-1)
            waiting.subtract(users[block])
            ready.extend(user for user in users[block] if not waiting[user])
    for block, sources in feeders.items():
        if not sources and users[block]:
            column[block] = max(0, min(column[user] for user in users[block]) - 1)
    return column


def _rows(
    column: Mapping[BlockId, int], feeders: _Links, users: _Links, length: int
) -> list[dict[BlockId, int]]:
    """Cut the columns into rows of about a length, where the fewest wires cross."""
    count = max(column.values()) + 1
    steps = [0] * (count + 1)
    for block, fed in users.items():
        steps[column[block] + 1] += 1
        steps[max([column[block], *(column[user] for user in fed)]) + 1] -= 1
    crossing, cuts = list(itertools.accumulate(steps)), [0]
    while (even := cuts[-1] + length) < count:
        near = [x for x in (even, even + 1, even - 1) if cuts[-1] < x < count]
        cuts.append(min(near, key=lambda x: crossing[x] + (x < even)))
    rows: list[dict[BlockId, int]] = [{} for _ in cuts]
    for block, x in column.items():
        # The ends of a chain stay in the row of their neighbour.
        beside = x + (bool(users[block]) and not feeders[block]) - (not users[block])
        rows[bisect.bisect(cuts, max(beside, 0)) - 1][block] = x
    return [row for row in rows if row]


def _in_rows(
    rows: list[dict[BlockId, int]], feeders: _Links, sizes: Mapping[BlockId, Point], pitch: float
) -> dict[BlockId, Point]:
    result: dict[BlockId, Point] = {}
    y = 0.0
    for row in rows:
        tops, first = _stack(row, feeders, sizes), min(row.values())
        result |= {block: ((x - first) * pitch, y + tops[block]) for block, x in row.items()}
        y += max(tops[block] + sizes[block][1] for block in row) + _ROW_GAP
    return result


def _stack(
    row: Mapping[BlockId, int], feeders: _Links, sizes: Mapping[BlockId, Point]
) -> dict[Hashable, float]:
    """Each block's top: level with its highest feeder, unless a block or a lane is there."""
    sources, columns = _with_lanes(row, feeders)
    fed_with = {source: group for group in reversed(sources.values()) for source in group}
    tops: dict[Hashable, float] = {}
    for _, members in sorted(columns.items()):
        level = {m: min((tops[s] for s in sources[m] if s in tops), default=0) for m in members}
        blocks = [member for member in members if isinstance(member, BlockId)]
        ranks: dict[Hashable, tuple[float, int, bool]] = {
            block: (level[block], index, False)
            for index, block in enumerate(blocks)
            if feeders[block]
        }
        for index, block in enumerate(blocks):
            if block not in ranks:  # a variable goes below what else feeds its user
                sibling = next((ranks[s] for s in fed_with.get(block, ()) if s in ranks), None)
                ranks[block] = (*sibling[:2], True) if sibling else (math.inf, index, False)
        tops |= level
        lanes = deque(sorted(level[member] for member in members if member not in ranks))
        free = 0.0
        for block in sorted(blocks, key=ranks.__getitem__):
            top = max(free, level[block])
            while lanes and lanes[0] < top + sizes[block][1]:
                top = max(top, lanes.popleft() + _LANE)
            tops[block], free = top, top + sizes[block][1] + GAP[1]
    return tops


def _with_lanes(
    row: Mapping[BlockId, int], feeders: _Links
) -> tuple[dict[Hashable, list[Hashable]], dict[int, list[Hashable]]]:
    """A row's feeders and columns, with a stand-in for a long wire in each column on its way."""
    sources: dict[Hashable, list[Hashable]] = {}
    columns: dict[int, list[Hashable]] = {}
    for block, x in row.items():
        sources[block] = []
        columns.setdefault(x, []).append(block)
        for source in (source for source in feeders[block] if source in row):
            last: Hashable = source
            passed = range(row[source] + 1, x)
            for between in passed if len(passed) <= _LONGEST_LANE else ():
                if (lane := (source, between)) not in sources:
                    sources[lane] = [last]
                    columns.setdefault(between, []).append(lane)
                last = lane
            sources[block].append(last)
    return sources, columns
