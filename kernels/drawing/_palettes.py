"""Colour maps, and the colour of each row of a table.

A colour travels as one integer, 0xRRGGBB.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np

import pixloom as px
from pixloom.kernels._rows import kinds, require_columns
from pixloom.kernels.drawing._sampled_maps import SAMPLED
from pixloom.runtime.media.display_kernels import LABEL_COLOURS

Paint = tuple[Annotated[int, px.Range(0, 255)], ...]
"""Red, green and blue, or one value for gray. 255 is the image's white."""
MapName = Literal[
    "auto", "viridis", "magma", "inferno", "plasma", "gray", "rainbow", "blue_red", "labels",
    "verdict",
]  # fmt: skip
Limit = Annotated[float, px.f64]

GREEN, RED, WHITE, MISSING = (0, 255, 0), (255, 56, 56), (255, 255, 255), (128, 128, 128)
VERDICT = "pass"
NAMING_COLUMNS = ("label", "id", "class")
_STOPS: dict[str, dict[float, tuple[int, int, int]]] = {
    "gray": {0: (0, 0, 0), 1: WHITE},
    "rainbow": {
        0: (0, 0, 128), 1 / 8: (0, 0, 255), 3 / 8: (0, 255, 255), 5 / 8: (255, 255, 0),
        7 / 8: (255, 0, 0), 1: (128, 0, 0),
    },
    "blue_red": {0: (30, 70, 190), 1 / 2: (240, 240, 240), 1: (190, 30, 40)},
}  # fmt: skip


def palette(name: str) -> np.ndarray[Any, Any]:
    """A map's colours, as rows of red, green and blue."""
    if name in SAMPLED:
        return np.frombuffer(bytes.fromhex(SAMPLED[name]), np.uint8).reshape(-1, 3)
    if name in _STOPS:
        places, colours = list(_STOPS[name]), np.transpose(list(_STOPS[name].values()))
        ramps = [np.interp(np.linspace(0, 1, 256), places, part) for part in colours]
        return np.rint(ramps).T.astype(np.uint8)
    return np.array(LABEL_COLOURS if name == "labels" else [RED, GREEN], np.uint8)


def palette_index(name: str, value: Any, low: Any, high: Any) -> Any:
    """Where a value lies in a palette. A map with no range gives its middle, and NaN its start."""
    if name == "labels":
        return px.cast(value, px.s64 if value.dtype.is_float else value.dtype) % len(LABEL_COLOURS)
    if name == "verdict":
        return px.select((value > 0) | (value < 0), 1, 0)
    return px.cast(px.select(high == low, 128, (value - low) * (255 / (high - low))), px.u8)


def check_colour(colour: Sequence[Any]) -> None:
    if len(colour) not in (1, 3):
        raise px.PortError("colour", f"needs 1 or 3 values, and has {len(colour)}")


def packed(colour: Sequence[Any]) -> Any:
    check_colour(colour)
    red, green, blue = tuple(colour) * (3 // len(colour))
    return red * 65536 + green * 256 + blue


def unpacked(colour: Any) -> tuple[Any, Any, Any]:
    return (colour >> 16) & 255, (colour >> 8) & 255, colour & 255


def packed_palette(name: str) -> Any:
    return px.constant([packed(colour) for colour in palette(name).tolist()], px.s32)


def is_gray(colour: Any, column: str) -> bool:
    return colour is not None and len(colour) == 1 and not column


def row_colours(
    table: Any, colour: Any, column: str, name: MapName, low: Any, high: Any, usual: Any
) -> Any:
    """The colour of each row of `table`, or one for all, as a table that `_row_colour` reads.

    With no `column` and no `colour`, rows have the colour of their verdict, or else the `usual`.
    Where that is None, they have that of their `label`.
    """
    if not column and colour is None:
        column = VERDICT if VERDICT in kinds(table) else "" if usual else "label"
    if not column:
        return _one_colour(packed(usual if colour is None else colour))
    require_columns(table, "colour_by", column)
    kind = kinds(table)[column]
    if kind.is_list:
        raise px.PortError("colour_by", f"needs a column of numbers, and {column!r} holds none")
    if name == "auto":
        names_things = kind.labels is not None or column in NAMING_COLUMNS
        is_verdict = kind.dtype is px.bool or column == VERDICT
        name = "verdict" if is_verdict else "labels" if names_things else "viridis"
    return _mapped_colours(table, packed_palette(name), column, name, low, high)


@px.loop
def _row_colour(colours: Any, index: Any) -> Any:
    return colours[min(index, len(colours) - 1)].rgb


@px.loop
def _one_colour(rgb: int) -> px.Table:
    colours = px.table(1, rgb=px.s32)
    colours.append(rgb=rgb)
    return colours


@px.loop
def _mapped_colours(
    table: px.Table,
    entries: px.Tensor[px.s32],
    column: str,
    name: MapName,
    low: Limit | None = None,
    high: Limit | None = None,
) -> px.Table:
    least, most = px.cast(math.inf, px.f64), px.cast(-math.inf, px.f64)
    for row in table:
        value = px.cast(row[column], px.f64)
        if abs(value) < math.inf:
            least, most = px.min(least, value), px.max(most, value)
    # One given end must not turn the map round when all values lie beyond it.
    first = low if low is not None else least if high is None else min(least, high)
    last = high if high is not None else max(most, first)
    colours = px.table(px.capacity(table), rgb=px.s32)
    for row in table:
        value = px.cast(row[column], px.f64)
        known = value == value or name == "verdict"
        index = palette_index(name, value, first, last)
        colours.append(rgb=entries[index] if known else packed(MISSING))
    return colours
