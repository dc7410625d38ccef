"""Fits an image of any proportions to the fixed size that a network takes."""

from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._rows import BOX, require_columns
from pixloom.kernels._types import (
    Image,
    Pixel,
    alpha_weighted,
    fill_colour,
)
from pixloom.kernels.geometry._interpolation import resized
from pixloom.kernels.geometry.resizing import Method, resize
from pixloom.runtime.language.shapes import key_points
from pixloom.runtime.limits import MAX_SIDE

Size = Annotated[int, px.Structural, px.Range(1, 16384)]
"""Structural, so that a network's shapes are known, and checked, before a run."""
Keep = Annotated[float, px.f64, px.Range(0.1, 1)]


class _Fit(NamedTuple):
    """The scaled image, and where its top left pixel lies in the result."""

    width: Any
    height: Any
    left: Any
    top: Any


def _fit(src: Image, width: Any, height: Any, scale: Any) -> _Fit:
    sides = (src.width, src.height)
    across, down = (px.clamp((side * scale).astype(px.s32), 1, MAX_SIDE) for side in sides)
    return _Fit(across, down, (width - across) // 2, (height - down) // 2)


def _scales(src: Image, width: Any, height: Any) -> tuple[Any, Any]:
    return px.cast(width, px.f64) / src.width, px.cast(height, px.f64) / src.height


def _inside(src: Image, width: Any, height: Any) -> _Fit:
    return _fit(src, width, height, px.min(*_scales(src, width, height)))


def _covering(src: Image, width: Any, height: Any, keep: Any) -> _Fit:
    return _fit(src, width, height, px.max(*_scales(src, width, height)) / keep)


def _window(src: Image, fit: _Fit, width: int, height: int, method: Method) -> Image:
    """The scaled image, placed in a result of `width` by `height`."""
    part = (-fit.left, -fit.top, width, height)
    if method == "auto" or method == "area":
        x, y = px.coords(width=width, height=height)
        seen = resize(src, fit.width, fit.height, method).gather(x - fit.left, y - fit.top)
    elif method == "nearest" or src.labels:
        seen = resized(src, fit.width, fit.height, "nearest", part)
    else:
        seen = alpha_weighted(lambda i: resized(i, fit.width, fit.height, method, part), src)
    across, down = px.cast(src.width, px.f64) / fit.width, px.cast(src.height, px.f64) / fit.height
    return seen.showing(src, -fit.left * across, -fit.top * down, width * across, height * down)


@px.kernel(aliases="blobFromImage, fit inside, pad to size, keep aspect ratio")
def letterbox(
    src: px.Image[Pixel],
    width: Size = 640,
    height: Size = 640,
    colour: Annotated[tuple[Pixel, ...] | None, px.Colour] = None,
    method: Method = "linear",
) -> px.Image[Pixel]:
    """Scale to fit inside `width` by `height`, centred, with bars of `colour` around it.

    With no `colour`, the bars are the grey that detectors are trained on: 114 of 255. Around
    labels they are 0.

    Args:
        width, height: A side of the result, in pixels: what the network takes.
        colour: The colour of the bars. By default it is 114 of 255.
        method: How new pixels are made from the old ones. `auto` suits the direction of the change.

    Shown with: width=256, height=256
    """
    grey = 0 if src.labels else 114 / 255 * src.peak
    default = [
        px.cast(src.peak if c == src.alpha else grey, src.dtype) for c in range(src.channels)
    ]
    fit = _inside(src, width, height)
    scaled = _window(src, fit, width, height, method).astype(src.dtype)
    x, y = px.coords(scaled)
    across = (x >= fit.left) & (x < fit.left + fit.width)
    down = (y >= fit.top) & (y < fit.top + fit.height)
    bars = fill_colour("colour", colour or (default[:1] if src.alpha is None else default), src)
    return px.select(down, px.select(across, scaled, bars), bars)


@px.kernel(aliases="blobFromImage, centre crop, cover, fill size")
def resize_crop(
    src: px.Image[Pixel],
    width: Size = 224,
    height: Size = 224,
    keep: Keep = 1,
    method: Method = "linear",
) -> px.Image[Pixel]:
    """Scale to cover `width` by `height`, and cut out the centre.

    A `keep` below 1 zooms in further: 0.875 is the usual 224 of 256.

    Args:
        width, height: A side of the result, in pixels: what the network takes.
        keep: The share of the covering image's sides that is kept. Less zooms in.
        method: How new pixels are made from the old ones. `auto` suits the direction of the change.
    """
    return _window(src, _covering(src, width, height, keep), width, height, method)


def _made_fit(image: Image, boxed: Image, made_by: str, keep: Any) -> _Fit:
    size = boxed.width, boxed.height
    if made_by == "resize":
        return _Fit(*size, 0, 0)
    return _inside(image, *size) if made_by == "letterbox" else _covering(image, *size, keep)


@px.loop(aliases="scale boxes back, restore coordinates, scale_boxes")
def unletterbox(
    src: px.Table,
    image: px.Image[Any],
    boxed: px.Image[Any],
    made_by: Literal["letterbox", "resize", "resize_crop"] = "letterbox",
    keep: Keep = 1,
) -> px.Table:
    """Move boxes and their key points from `boxed`, which the network got, back to `image`.

    Boxes are cut at the image's edges. Key points aren't, so one can lie outside it.

    Args:
        made_by: The kernel that made `boxed` of `image`.
        keep: That of `resize_crop`.
    """
    require_columns(src, "src", *BOX)
    width, height, x, y = _made_fit(image, boxed, made_by, keep)
    across, down = image.width / width, image.height / height
    points = key_points(src.columns)
    moved = px.zeros_like(src)
    for i in range(len(src)):
        box = src[i]
        left = px.clamp((box.left - x) * across, 0, image.width)
        top = px.clamp((box.top - y) * down, 0, image.height)
        right = px.clamp((box.left + box.width - x) * across, 0, image.width)
        bottom = px.clamp((box.top + box.height - y) * down, 0, image.height)
        xs = {point[0]: (box[point[0]] - x) * across for point in points}
        ys = {point[1]: (box[point[1]] - y) * down for point in points}
        moved.append(box, left=left, top=top, width=right - left, height=bottom - top, **xs, **ys)
    return moved
