"""The colours of layers and their objects, and the colour maps of gray images."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pixloom.kernels.drawing._palettes import VERDICT, palette
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.display_kernels import LABEL_COLOURS

Colour = tuple[int, ...]
"""Red, green and blue."""

COLOUR_MAPS = ("gray", "viridis", "magma", "inferno", "plasma", "rainbow", "blue_red")
"""As the kernels name them."""
LAYER_COLOURS: tuple[Colour, ...] = (
    (0, 214, 255), (255, 122, 217), (255, 159, 64), (176, 148, 255), (166, 232, 74),
)  # fmt: skip
"""Layers take these in turn. None is a verdict's, nor that of the handles."""
FAIL, PASS, SELECTED = (255, 72, 72), (60, 224, 110), (255, 255, 255)
PALETTE = [*LABEL_COLOURS, FAIL, PASS]
"""What `colour_indices` points into."""
_NAMING_COLUMNS = ("track", "label", "id", "class")
_CAPTION_COLUMNS = ("text", "name", "track", "id", "class")


@dataclass
class LayerStyle:
    """How the user wants a layer. It lasts while the layer's picture changes."""

    colour: Colour
    opacity: float
    is_visible: bool = True
    colour_by: str | None = None
    """A column, or empty for the layer's own colour. None takes the usual one."""
    caption_by: str | None = None
    """A column, or empty for none. None takes the usual one."""
    shape: str | None = None
    """Which of a table's shapes is drawn. None is the most specific one."""


def colour_map(name: str) -> NDArray | None:
    """256 rows of red, green and blue. Gray needs none."""
    return None if name == "gray" else palette(name)


def colouring_columns(table: NDArray) -> list[str]:
    """The columns that can choose a row's colour: verdicts, whole numbers and texts."""
    return [name for name in table.dtype.names or () if table.dtype[name].kind in "biuU"]


def caption_columns(table: NDArray) -> list[str]:
    """The columns whose cells can be written beside their shapes: all but lists."""
    return [name for name in table.dtype.names or () if table.dtype[name].kind in "biufU"]


def colouring_column(table: NDArray, chosen: str | None) -> str:
    return _first_of(colouring_columns(table), chosen, VERDICT, *_NAMING_COLUMNS)


def caption_column(table: NDArray, chosen: str | None) -> str:
    return _first_of(caption_columns(table), chosen, *_CAPTION_COLUMNS)


def _first_of(columns: list[str], *wanted: str | None) -> str:
    """An empty name is the choice of no column."""
    return next((name for name in wanted if name is not None and name in ("", *columns)), "")


def colour_indices(column: NDArray) -> NDArray:
    """For each row, its place in `PALETTE`. A number has the colour of the same label."""
    if column.dtype == bool:
        return np.asarray(len(LABEL_COLOURS) + column.astype(int))
    numbers = np.unique(column, return_inverse=True)[1] + 1 if column.dtype.kind == "U" else column
    return numbers.astype(np.int64) % len(LABEL_COLOURS)
