"""Painting the objects of a label image or a mask."""

from typing import Any

import pixloom as px
from pixloom.kernels._bits import WORD
from pixloom.kernels._types import Image, Light, Share
from pixloom.kernels.drawing._canvas import Roles, Thickness, White, _dab, new_brush
from pixloom.kernels.drawing._palettes import _row_colour, packed_palette, palette_index

_UNLISTED = -1


def with_objects(
    src: Image, roles: Any, labels: Image, thickness: Any, opacity: Any, **colouring: Any
) -> Image:
    """`src` with its objects painted. `colouring` is the last arguments of `_painted_objects`."""
    around = [labels.at(dx, dy, outside=0) for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1))]
    edge = (labels != 0) & ~((px.min(around) == labels) & (px.max(around) == labels))
    chosen = px.pack_bits(px.select(thickness > 0, edge, labels != 0))
    return _painted_objects(src, labels, chosen, thickness, roles, src.peak, opacity, **colouring)


@px.loop
def _outline_row(edges: Any, labels: Any, pen: Any, y: Any, cover: Any, touched: Any) -> None:
    """How far each pixel of a row is within the pen of an edge pixel of its object, in 255ths.

    `touched` gets a 1 for each word of pixels that may have any cover.
    """
    reach = pen.width // 2
    for row in range(max(y - reach, 0), min(y + reach + 1, labels.height)):
        for column, word in enumerate(edges[row]):
            while word:
                at = column * WORD + px.trailing_zeros(word)
                word &= word - 1
                label = labels[row, at]
                for x in range(max(at - reach, 0), min(at + reach + 1, labels.width)):
                    ink = pen[row - y + reach, x - at + reach]
                    cover[x] = max(cover[x], px.select(labels[y, x] == label, ink, 0))
                    touched[x // WORD] = 1


@px.loop
def _painted_objects(
    src: px.Image[Light],
    labels: px.Image[Any],
    chosen: px.Image[px.u32],
    thickness: Thickness,
    roles: Roles,
    white: White,
    opacity: Share,
    rgb: int | None = None,
    table: px.Table | None = None,
    colours: px.Table | None = None,
) -> px.Image[Light]:
    """Objects have the colour `rgb`, or that of the last row with their label, or their own.

    `chosen` has the bits of their edge pixels, or with no `thickness` of all their pixels.
    """
    canvas = px.empty_like(src)
    listed = None if table is None else _by_label(table, colours)
    reach = px.clamp(int(px.ceil(thickness)) - 1, 0, 100)
    pen = px.empty((2 * reach + 1, 2 * reach + 1), px.u8)
    for dy in range(pen.height):
        for dx in range(pen.width):
            pen[dy, dx] = (thickness - px.sqrt((dx - reach) ** 2 + (dy - reach) ** 2)) * 255
    for y in px.rows(canvas.height):
        canvas[y] = src[y]
        outline, touched = px.zeros(labels.width, px.u8), px.zeros(chosen.width, px.u32)
        if thickness > 0:
            _outline_row(chosen, labels, pen, y, outline, touched)
        else:
            touched[:] = chosen[y]
        label, colour = 0, _UNLISTED
        for column, word in enumerate(touched):
            if not word:
                continue
            for x in range(column * WORD, min(column * WORD + WORD, canvas.width)):
                cover = outline[x] if thickness > 0 else 255
                if cover and labels[y, x]:
                    if labels[y, x] != label:
                        label = labels[y, x]
                        colour = _colour_of(labels[y, x], listed) if rgb is None else rgb
                    if colour != _UNLISTED:
                        brush = new_brush(colour, opacity, src.dtype, roles, white)
                        _dab(canvas, y, x, brush, cover * (1 / 255))
    return canvas


@px.loop
def _by_label(table: Any, colours: Any) -> Any:
    listed = px.list(label=px.f64, rgb=px.s32, capacity=px.capacity(table))
    for i, row in enumerate(table):
        listed.append((row.label, _row_colour(colours, i)))
    listed.sort(key="label")
    return listed


@px.loop
def _colour_of(label: Any, listed: Any) -> Any:
    if listed is None:
        return packed_palette("labels")[palette_index("labels", label, None, None)]
    low, high = 0, len(listed)
    while low < high:
        middle = (low + high) >> 1
        if listed[middle].label <= label:
            low = middle + 1
        else:
            high = middle
    return listed[low - 1].rgb if low and listed[low - 1].label == label else _UNLISTED
