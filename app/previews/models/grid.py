"""Where the stage, the list of values and the panes go, so that the pictures use the room."""

from __future__ import annotations

import math
from typing import NamedTuple

GAP = 3
SHORT = 170
"""A pane that is less tall than this has its readout in place of its title."""
_LEAST_WIDTH, _LEAST_HEIGHT = 100, 84
_TITLE, _READOUT = 26, 20
_VALUES_WIDTH = 200
_STAGE_SHARES = 0.5, 0.68
_STRIP_SHARE = 0.3
"""Of the room beside the stage, what the panes get while the block has other results to show."""


class Area(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def split(self, size: int, across: bool) -> tuple[Area, Area]:
        """Its first `size` points from the left or the top, and the rest."""
        if across:
            rest = self._replace(left=self.left + size + GAP, width=self.width - size - GAP)
            return self._replace(width=size), rest
        rest = self._replace(top=self.top + size + GAP, height=self.height - size - GAP)
        return self._replace(height=size), rest


class Rooms(NamedTuple):
    stage: Area | None = None
    results: Area | None = None
    """For the selected block's results that aren't on the stage."""
    values: Area | None = None
    panes: Area | None = None


def rooms(
    whole: Area, stage_aspect: float | None, has_results: bool, values_height: int, has_panes: bool
) -> Rooms:
    """`stage_aspect` is its image's width over its height, and None if there is no stage."""
    if not (has_results or values_height or has_panes):
        return Rooms(None if stage_aspect is None else whole)
    stage, rest = None, whole
    if stage_aspect is not None:
        across, trim = whole.width / stage_aspect > whole.height * 0.9, _TITLE + _READOUT
        side = whole.width if across else whole.height
        fitted = (whole.height - trim) * stage_aspect if across else side / stage_aspect + trim
        least, most = (side * share for share in _STAGE_SHARES)
        stage, rest = whole.split(round(min(max(fitted, least), most)), across)
    if not has_results:
        values, panes = _with_values(rest, values_height, has_panes)
        return Rooms(stage, None, values, panes)
    panes = None
    if has_panes:
        strip = max(round(rest.height * _STRIP_SHARE), _LEAST_HEIGHT)
        rest, panes = rest.split(rest.height - strip - GAP, False)
    values, results = _with_values(rest, values_height, True)
    return Rooms(stage, results, values, panes)


def _with_values(room: Area, height: int, is_shared: bool) -> tuple[Area | None, Area | None]:
    """The list's part of a room and the rest. A short list lies above, and a long one beside."""
    if not (height and is_shared):
        return room if height else None, room if is_shared else None
    is_long = height * room.width > _VALUES_WIDTH * room.height or room.width > 4 * _VALUES_WIDTH
    if is_long and room.width > _VALUES_WIDTH + _LEAST_WIDTH:
        rest, values = room.split(room.width - _VALUES_WIDTH - GAP, True)
        return values, rest
    return room.split(min(height, room.height // 2), False)


def cells(width: int, height: int, count: int, aspect: float) -> list[Area]:
    """The grid that shows images of an aspect largest. If none fits, it is taller than the room."""

    def cell_height(columns: int) -> float:
        return (height + GAP) / math.ceil(count / columns) - GAP

    def image_width(columns: int) -> float:
        tall = cell_height(columns)
        trim = _TITLE + _READOUT * (tall >= SHORT)
        return min((width + GAP) / columns - GAP, (tall - trim) * aspect)

    if not count:
        return []
    most = min(max((width + GAP) // (_LEAST_WIDTH + GAP), 1), count)
    columns = max(range(1, most + 1), key=image_width)
    step, found = max(cell_height(columns), _LEAST_HEIGHT) + GAP, []
    for row, first in enumerate(range(0, count, columns)):
        across = min(columns, count - first)  # a short last row has wider panes
        edges = [round(n * (width + GAP) / across) for n in range(across + 1)]
        top, bottom = round(row * step), round((row + 1) * step) - GAP
        found += [
            Area(edges[n], top, edges[n + 1] - edges[n] - GAP, bottom - top) for n in range(across)
        ]
    return found
