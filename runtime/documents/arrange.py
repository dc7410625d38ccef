"""Lays a diagram out in columns from left to right, in one pass over its blocks and wires."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Hashable, Mapping

from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.documents.edits import Point

GAP = 90, 30
"""Between columns, where a wire's label goes, and between the blocks of a column."""
_ROW_GAP = 70
_LANE = 90
"""The height that is kept free for a wire that passes a column."""
_LONGEST_LANE = 12
"""A longer wire gets no lane, which keeps the work linear."""
_UNWRAPPED, _ASPECT = 6, 1.9
"""More columns than the first are wrapped into rows, to fill a view of the second's shape."""


def places(document: Document, sizes: Mapping[BlockId, Point]) -> dict[BlockId, Point]:
    """Where each block stands: where its layout says, and the others arranged below those."""
    placed = edits.positions(document)
    loose = {block: size for block, size in sizes.items() if block not in placed}
    left = min((x for x, _ in placed.values()), default=0)
    top = max((y + sizes[block][1] + _ROW_GAP for block, (_, y) in placed.items()), default=0)
    return placed | arrange(document, loose, (left, top))


def arrange(
    document: Document, sizes: Mapping[BlockId, Point], corner: Point = (0, 0)
) -> dict[BlockId, Point]:
    """A place for each block in `sizes`, such that none overlap and chains run straight."""
    if not sizes:
        return {}
    feeders: dict[Hashable, list[Hashable]] = {block: [] for block in sizes}
    for wire in document.wires:
        origin = document.origin(wire.source)
        if origin and origin[0] in sizes and wire.block in sizes and origin[0] != wire.block:
            feeders[wire.block].append(origin[0])
    column = _columns(feeders)
    _add_lanes(feeders, column)
    columns: list[list[Hashable]] = [[] for _ in range(max(column.values()) + 1)]
    for block in feeders:
        columns[column[block]].append(block)
    heights: dict[Hashable, float] = {block: height for block, (_, height) in sizes.items()}
    tops = _stack(columns, feeders, heights)
    real = [[block for block in blocks if isinstance(block, BlockId)] for blocks in columns]
    return _wrap([blocks for blocks in real if blocks], tops, sizes, corner)


def _columns(feeders: Mapping[Hashable, list[Hashable]]) -> dict[Hashable, int]:
    """One past a block's last feeder. A block that nothing feeds stands just before its user."""
    users: dict[Hashable, list[Hashable]] = {block: [] for block in feeders}
    for block, sources in feeders.items():
        for source in sources:
            users[source].append(block)
    waiting = Counter({block: len(sources) for block, sources in feeders.items()})
    ready = deque(block for block in feeders if not waiting[block])
    rest = iter(feeders)
    column: dict[Hashable, int] = {}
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


def _add_lanes(feeders: dict[Hashable, list[Hashable]], column: dict[Hashable, int]) -> None:
    """Lead each long wire through a stand-in for every column that it passes."""
    for block, sources in list(feeders.items()):
        for index, source in enumerate(sources):
            passed = range(column[source] + 1, column[block])
            for x in passed if len(passed) <= _LONGEST_LANE else ():
                lane = (source, x)
                feeders[lane], column[lane], sources[index] = [sources[index]], x, lane


def _stack(
    columns: list[list[Hashable]],
    feeders: Mapping[Hashable, list[Hashable]],
    heights: Mapping[Hashable, float],
) -> dict[Hashable, float]:
    """Each block's top: level with its highest feeder, unless another block is there."""
    tops: dict[Hashable, float] = {}
    for blocks in columns:
        wanted = {
            block: min((tops[s] for s in feeders[block] if s in tops), default=math.inf)
            for block in blocks
        }
        free = 0.0
        for block in sorted(blocks, key=lambda block: (wanted[block], block in heights)):
            tops[block] = free if wanted[block] == math.inf else max(free, wanted[block])
            free = tops[block] + heights.get(block, _LANE) + GAP[1]
    return tops


def _wrap(
    columns: list[list[BlockId]],
    tops: Mapping[Hashable, float],
    sizes: Mapping[BlockId, Point],
    corner: Point,
) -> dict[BlockId, Point]:
    pitch = max(width for width, _ in sizes.values()) + GAP[0]
    bottoms = [max(tops[b] + sizes[b][1] for b in blocks) for blocks in columns]
    spans = [end - min(tops[b] for b in c) for end, c in zip(bottoms, columns, strict=True)]
    height = sum(spans) / len(spans) + _ROW_GAP
    rows = max(1, round(math.sqrt(len(columns) * pitch / (height * _ASPECT))))
    length = len(columns) if len(columns) <= _UNWRAPPED else math.ceil(len(columns) / rows)
    result: dict[BlockId, Point] = {}
    y = corner[1]
    for first in range(0, len(columns), length):
        row = columns[first : first + length]
        top = min(tops[block] for blocks in row for block in blocks)
        for x, blocks in enumerate(row):
            result |= {block: (corner[0] + x * pitch, y + tops[block] - top) for block in blocks}
        y += max(bottoms[first : first + length]) - top + _ROW_GAP
    return result
