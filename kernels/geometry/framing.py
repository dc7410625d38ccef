"""Moving whole pixels: cropping, padding, mirroring and turning."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._types import (
    Colour,
    Image,
    Number,
    Pixel,
    Side,
    fill_colour,
)
from pixloom.kernels.geometry._interpolation import sampled
from pixloom.kernels.geometry.warps import remap
from pixloom.runtime.language.known_rows import known_cells
from pixloom.runtime.limits import MAX_SIDE, MAX_WINDOW

Start = Annotated[int | Any, px.Range(0, MAX_SIDE - 1)]
Margin = Annotated[int, px.Structural, px.Range(0, 4096)]


@px.kernel(
    aliases="getRectSubPix, crop_part, crop_rectangle1, roi, region of interest, cut out, trim"
)
def crop(
    src: px.Image[Number],
    x: Start = 0,
    y: Start = 0,
    width: Side = 0,
    height: Side = 0,
    box: px.Box | None = None,
    pose: px.Table[px.Pose] | None = None,
) -> px.Image[Number]:
    """The rectangle whose top left pixel is `x`, `y`, or a `box` that follows a measurement.

    A side of 0 runs to the image's edge. With a `box`, a stated side is centred on the box, and
    `x`, `y` shift it. A side of 0 then fits a box that is a parameter or the row of an `each`. For
    a box that is found during the run, it is the image's side, and blank past the box.

    With a `pose`, the box is given in that frame, and comes out upright; without a box, the result
    is centred on the pose. What lies outside the image is blank, and so is all if nothing is found.

    Args:
        x: The column of the left edge. With a `box`, a shift to the right.
        y: The row of the top edge. With a `box`, a shift downwards.
        width, height: A side of the result, in pixels. At 0 it runs to the image's edge, or fits
            the `box`.
        box: The region to cut out, drawn on the picture or wired from a table.

    Shown with: x=60, y=40, width=130, height=140
    """
    if box is not None or pose is not None:
        return _following(src, x, y, width, height, box, pose)
    px.require(
        (x + px.max(width, 1) <= src.width) & (y + px.max(height, 1) <= src.height),
        "the rectangle of {}×{} at {}, {} doesn't fit in the image of {}×{}",
        *(width, height, x, y, src.width, src.height),
    )
    x, y = px.min(x, src.width - 1), px.min(y, src.height - 1)
    across, down = px.coords(
        width=px.min(px.select(width > 0, width, MAX_SIDE), src.width - x),
        height=px.min(px.select(height > 0, height, MAX_SIDE), src.height - y),
    )
    return src.gather(across + x, down + y).showing(src, x, y, across.width, down.height)


class _Span(NamedTuple):
    """One axis of a crop. Of its `size` pixels from `start` on, the first `shown` aren't blank."""

    start: Any
    size: Any
    shown: Any


def _span(start: Any, extent: Any, stated: Any, most: Any, fits: bool) -> _Span:
    """From a box's start and extent. A side that isn't `stated` is at most `most`."""
    whole = px.round(extent).astype(px.s32)
    size = px.select(stated > 0, stated, px.clamp(whole, 1, most) if fits else most)
    # A box that is cut to `most` loses what lies before the origin first.
    kept = px.max(start, px.min(0, start + px.max(whole - most, 0)))
    start = px.select(stated > 0, start + (extent - stated) / 2, kept)
    # The product is NaN unless both are finite.
    found = (whole > 0) & ((start + extent) * 0 == 0)
    return _Span(start, size, px.select(found, px.select(stated > 0, stated, whole), 0))


def _following(src: Image, x: Any, y: Any, width: Any, height: Any, box: Any, pose: Any) -> Image:
    if box is None:
        area = px.Box((1 - src.width) / 2, (1 - src.height) / 2, src.width, src.height)
    else:
        area = px.first(box, px.Box)
    fits = box is not None and known_cells(box.expr) is not None
    area = area._replace(left=area.left + x, top=area.top + y)
    return cut_out(src, area, width, height, pose, fits, pose is not None and box is not None)


def cut_out(
    src: Image, area: px.Box, width: Any, height: Any, pose: Any, fits: bool, turns: bool
) -> Image:
    """An `area` in a pose's frame, upright. If it `fits`, its sides are known before the run."""
    # An area that `turns` can be as long as the image's diagonal.
    most = [px.min(src.width + src.height, MAX_SIDE)] * 2 if turns else [src.width, src.height]
    across = _span(area.left, area.width, width, most[0], fits)
    down = _span(area.top, area.height, height, most[1], fits)
    if pose is None:
        left, top = (_nearest_pixel(span.start) for span in (across, down))
        cut: Image = _copied(src, left, top, across.size, down.size, across.shown, down.shown)
        cut = cut.holding(alpha=src.alpha, white=src.peak, labels=src.labels)
        return cut.showing(src, left, top, across.size, down.size)
    column, row = px.coords(width=across.size, height=down.size)
    at = px.placed(px.Point(column + across.start, row + down.start), pose)
    at_x = px.select((column < across.shown) & (row < down.shown), at.x, math.nan)
    if src.dtype in Pixel.__constraints__:
        return remap(src, at_x, at.y)
    return sampled(src, at_x, at.y, "nearest", px.cast(0, src.dtype))


@px.loop
def _copied(
    src: px.Image[Number], left: int, top: int, width: int, height: int, columns: int, rows: int
) -> px.Image[Number]:
    """A window of the image, blank outside it and past its own first `columns` and `rows`.

    It copies runs of pixels, where a gather would clamp and load each by itself.
    """
    cut = px.empty((height, width), src.dtype, channels=src.channels)
    first = min(max(-left, 0), cut.width)
    end = min(columns, cut.width, src.width - left)
    for y in px.rows(cut.height):
        if first < end and y < rows and 0 <= top + y < src.height:
            cut[y, :first] = 0
            cut[y, first:end] = src[top + y, left + first : left + end]
            cut[y, end:] = 0
        else:
            cut[y] = 0
    return cut


def _nearest_pixel(place: Any) -> Any:
    """A half goes down for every place, so that a crop moves in step with its box."""
    return px.clamp(px.ceil(place - 0.5).astype(px.s32), -2 * MAX_SIDE, 2 * MAX_SIDE)


@px.kernel(aliases="copyMakeBorder, Canvas Size, add border, margin, extend")
def pad(
    src: px.Image[Number],
    left: Margin = 16,
    right: Margin = 16,
    top: Margin = 16,
    bottom: Margin = 16,
    border: Literal["constant", "replicate", "mirror"] = "constant",
    colour: Colour[Number] = (0,),
) -> px.Image[Number]:
    """Add a border of one `colour`, of the edge's pixels, or of the image mirrored about them.

    Args:
        left, right, top, bottom: How many pixels are added on that side.
        border: What fills the new pixels: `colour`, the edge's pixels, or the image mirrored.
        colour: The colour of a `constant` border: one value, or one for each channel.
    """
    width, height = src.width + (left + right), src.height + (top + bottom)
    if border == "constant":
        fill = fill_colour("colour", colour, src).astype(src.dtype)
        padded: Image = _framed(src, fill, left, right, top, bottom)
        padded = padded.holding(alpha=src.alpha, white=src.peak, labels=src.labels)
    elif max(left, right, top, bottom) <= MAX_WINDOW:
        return src.padded(left, right, top, bottom, mirror=border == "mirror")
    else:
        x, y = px.coords(width=width, height=height)
        column, row = x - left, y - top
        if border == "mirror":
            column, row = (
                last - abs(abs(at) % px.max(2 * last, 1) - last)
                for at, last in ((column, src.width - 1), (row, src.height - 1))
            )
        padded = src.gather(column, row)
    return padded.showing(src, -left, -top, width, height)


@px.loop
def _framed(
    src: px.Image[Number],
    fill: px.Scalar[Any],
    left: Margin,
    right: Margin,
    top: Margin,
    bottom: Margin,
) -> px.Image[Number]:
    """The image with a border of one colour. It copies runs of pixels."""
    end = left + src.width
    dst = px.empty((top + src.height + bottom, end + right), src.dtype, channels=src.channels)
    line = px.empty(dst.width, src.dtype, channels=src.channels)
    for x in range(dst.width):
        line[x] = fill
    for y in px.rows(dst.height):
        if top <= y < top + src.height:
            dst[y, :left] = line[:left]
            dst[y, left:end] = src[y - top]
            dst[y, end:] = line[end:]
        else:
            dst[y] = line
    return dst


@px.kernel(aliases="fliplr, flipud, mirror_image, mirror, reflect")
def flip(
    src: px.Image[Number], direction: Literal["horizontal", "vertical", "both"] = "horizontal"
) -> px.Image[Number]:
    """Mirror the image. `horizontal` swaps left and right, and `vertical` top and bottom.

    Args:
        direction: Which sides are swapped.
    """
    x, y = px.coords(src)
    return src.gather(
        x if direction == "vertical" else src.width - 1 - x,
        y if direction == "horizontal" else src.height - 1 - y,
    )


@px.kernel(aliases="rot90, Rotate 90 Degrees, quarter turn, portrait, landscape")
def rotate(src: px.Image[Number], angle: Literal[0, 90, 180, 270] = 90) -> px.Image[Number]:
    """Turn clockwise by quarter turns, which loses nothing. `rotate_by` takes any angle.

    Args:
        angle: The turn in degrees, clockwise.
    """
    if angle in (0, 180):
        return flip(src, "both") if angle else src
    x, y = px.coords(width=src.height, height=src.width)
    return src.gather(y, src.height - 1 - x) if angle == 90 else src.gather(src.width - 1 - y, x)
