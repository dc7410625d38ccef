"""Histograms of oriented gradients."""

import math
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Gray, Image, Light
from pixloom.kernels._windows import along, total

Cell = Annotated[int, px.Range(1, 256)]
Bins = Annotated[int, px.Structural, px.Range(2, 32)]


def _direction(dx: Image, dy: Image, bins: int) -> Image:
    """Which of the equal parts of a half turn holds a gradient, or else its opposite."""
    run, rise = px.select((dy < 0) | ((dy == 0) & (dx < 0)), -dx, dx), abs(dy)
    # Rounding makes 45, 90 and 135 degrees exact, where the gradients of integers often lie.
    cotangents = [round(1 / math.tan(math.pi * k / bins), 12) for k in range(1, bins)]
    return total([px.select(run <= rise * cotangent, 1, 0) for cotangent in cotangents])


@px.loop
def _cell_histograms(
    strength: px.Image[px.f32], direction: px.Image[px.u8], cell: Cell, bins: Bins
) -> px.Image[px.f32]:
    cells = px.empty((strength.height // cell, strength.width // cell), px.f32, channels=bins)
    for row in px.rows(cells.height):
        sums = px.zeros(cells.width, px.f64, channels=bins)
        for y in range(row * cell, (row + 1) * cell):
            for offset in range(cell):  # successive additions go to different cells, and overlap
                for column in range(cells.width):
                    x = column * cell + offset
                    sums[column, direction[y, x]] += strength[y, x]
        for column in range(cells.width):
            for k in range(bins):
                cells[row, column, k] = sums[column, k] * (1 / px.cast(cell * cell, px.f64))
    return cells


@px.kernel(aliases="HOGDescriptor, hog, histogram of oriented gradients")
def hog_cells(src: Gray[Light], cell: Cell = 8, bins: Bins = 9) -> px.Image[px.f32]:
    """A pixel for each square `cell`, with a channel for each of `bins` directions in a half turn.

    Each holds the cell's gradient strength in that direction, divided by the cell's area.

    Args:
        cell: The side of a cell, in pixels.
        bins: How many directions a half turn is divided into.
    """
    fits = (src.width >= cell) & (src.height >= cell)
    px.require(fits, "the image, {}×{}, is smaller than a cell", src.width, src.height)
    dx = (along(src, "x", 1, mirror=True) - along(src, "x", -1, mirror=True)).astype(px.f32)
    dy = (along(src, "y", 1, mirror=True) - along(src, "y", -1, mirror=True)).astype(px.f32)
    direction = _direction(dx, dy, bins).astype(px.u8)
    return _cell_histograms(px.sqrt(dx * dx + dy * dy), direction, cell, bins)


@px.loop
def _to_unit_length(vector: Any) -> Any:
    """The factor that scales a vector to length 1, and leaves one of zeros as it is."""
    squares = 0.0
    for value in vector:
        squares += value * value
    return 1 / px.sqrt(squares + 1e-10)


@px.loop(aliases="HOGDescriptor, hog, histogram of oriented gradients, descriptor")
def hog_features(
    src: px.Image[px.f32],
    block: Annotated[int, px.Structural, px.Range(1, 4)] = 2,
    clip: Annotated[float, px.Range(0.01, 1)] = 0.2,
) -> px.Image[px.f32]:
    """The HOG descriptor from `hog_cells`: a pixel for each square `block` of cells, a cell apart.

    Its channels are the cells' bins in reading order, scaled to length 1, held under `clip` and
    scaled again.

    Args:
        block: The side of a block, in cells.
        clip: The most that one bin may hold after the first scaling.
    """
    fits = (src.width >= block) & (src.height >= block)
    px.require(fits, "the cells, {}×{}, are fewer than a block's", src.width, src.height)
    bins, length = src.channels, block * block * src.channels
    features = px.empty((src.height - block + 1, src.width - block + 1), px.f32, channels=length)
    for y in px.rows(features.height):
        vector = px.empty(length, px.f32)
        for x in range(features.width):
            for cell in range(block * block):
                for k in range(bins):
                    vector[cell * bins + k] = src[y + cell // block, x + cell % block, k]
            scale = _to_unit_length(vector)
            for k in range(length):
                vector[k] = min(vector[k] * scale, clip)
            scale = _to_unit_length(vector)
            for k in range(length):
                features[y, x, k] = vector[k] * scale
    return features
