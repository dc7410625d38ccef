"""Laying paint over an image's pixels, in the image's own range and with its alpha."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._types import Image
from pixloom.kernels.drawing._palettes import unpacked

Roles = Annotated[tuple[int, ...], px.Structural]
"""For each channel, the part of the paint that it takes: 0 to 2, `_ALPHA` or `_UNTOUCHED`."""
White = Annotated[int, px.Structural]
Thickness = Annotated[float, px.Range(0, 100)]

BLOCK = 16

_ALPHA, _UNTOUCHED = 3, 4


class Brush(NamedTuple):
    """`paint` has a value for each channel, in the image's range."""

    paint: Any
    opacity: Any
    roles: Any
    white: Any


def ground(src: Image, gray: bool) -> tuple[Image, tuple[int, ...]]:
    """The image to draw on, and the role of each channel. Unless the paint is `gray`, it is RGB."""
    colours = src.colours
    if not gray and colours.channels == 2:
        raise px.PortError("colour", "needs 1 value for an image of two channels")
    if not gray and colours.channels == 1:
        colours = px.stack(colours, colours, colours)
        src = colours.with_alpha_of(src)
    roles = [0] * colours.channels if gray else [0, 1, 2, _UNTOUCHED][: colours.channels]
    if src.alpha is not None:
        roles.insert(src.alpha, _ALPHA)
    return src, tuple(roles)


def new_brush(rgb: Any, opacity: Any, dtype: px.DType, roles: Any, white: int) -> Brush:
    parts = [*unpacked(rgb), 255, 0]
    paint = [
        parts[role] / 255 * white if dtype.is_float else (parts[role] * white + 127) // 255
        for role in roles
    ]
    return Brush(tuple(px.cast(value, dtype) for value in paint), opacity, roles, white)


def painted(pixel: Any, brush: Brush, cover: Any, dtype: px.DType) -> tuple[Any, ...]:
    """A pixel's channels under paint that hides `cover` of it, from 0 to 1."""
    share = px.cast(cover * brush.opacity, px.f32)
    weight = share
    if _ALPHA in brush.roles:
        # Alpha is straight, so the less of the pixel shows, the more its colour is the paint's.
        shown = pixel[brush.roles.index(_ALPHA)] / brush.white
        weight = px.select((share > 0) & (shown < 1), share / (share + shown * (1 - share)), share)
    return tuple(
        old if role == _UNTOUCHED else _mixed(old, new, share if role == _ALPHA else weight, dtype)
        for old, new, role in zip(pixel, brush.paint, brush.roles, strict=True)
    )


def _mixed(old: Any, new: Any, weight: Any, dtype: px.DType) -> Any:
    if dtype is px.u8:
        part = px.min(px.cast(weight * 256, px.u16), 256)
        return (((old * (256 - part) + new * part + 128) & 0xFFFF) >> 8).astype(dtype)
    mixed = old * (1 - weight) + new * weight
    if dtype.is_float:  # a pixel with no data has nothing to mix with
        mixed = px.select(weight > 0, px.select(abs(old) < math.inf, mixed, new), old)
    return px.cast(mixed, dtype)


@px.loop
def _copied(src: Any) -> Any:
    canvas = px.empty_like(src)
    for y in px.rows(src.height):
        canvas[y] = src[y]
    return canvas


@px.loop
def _dab(canvas: Any, y: Any, x: Any, brush: Any, cover: Any) -> None:
    pixel = [canvas[y, x, c] for c in range(canvas.channels)]
    for c, value in enumerate(painted(pixel, brush, cover, canvas.dtype)):
        canvas[y, x, c] = value


@px.loop
def _paint_block(canvas: Any, y: Any, left: Any, brush: Any, covers: Any) -> None:
    """Paint from `left` on, by `BLOCK` covers in 255ths. Those past the image's edge are dropped.

    A whole block is one vector, which beats a branch that skips the pixels with no cover.
    """
    if left + BLOCK <= canvas.width:
        for x in range(BLOCK):
            _dab(canvas, y, left + x, brush, covers[x] * (1 / 255))
    else:
        for x in range(canvas.width - left):
            _dab(canvas, y, left + x, brush, covers[x] * (1 / 255))


@px.loop
def _solid_run(canvas: Any, y: Any, start: Any, stop: Any, brush: Any) -> None:
    for x in range(max(start, 0), min(stop, canvas.width)):
        _dab(canvas, y, x, brush, 1.0)
