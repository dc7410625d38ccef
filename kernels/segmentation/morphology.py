"""Morphology, with a structuring element that is a rectangle, a cross or an ellipse."""

from collections.abc import Callable
from typing import NamedTuple

import pixloom as px
from pixloom.kernels._types import AnyWindow, Colours, Image, Mixed, Number
from pixloom.kernels._windows import (
    Axis,
    Border,
    BorderValue,
    Shape,
    along,
    bordered,
    extreme,
    half_widths,
)

Pick = Callable[..., Image]


class _Element(NamedTuple):
    """A structuring element, with the border that it sees."""

    width: int
    shape: Shape
    height: int | None
    border: Border
    border_value: float

    def extreme(self, src: Image, pick: Pick, side: int = -1) -> Image:
        """An even element reaches a pixel further to this `side`: -1 is left and up."""
        width, height = self.width, self.height or self.width

        def apply(image: Image) -> Image:
            if width % 2 and height % 2:
                return _centred(image, width, height, self.shape, pick)
            rows = {half: dy for dy, half in enumerate(half_widths(width, self.shape, height))}
            return pick([
                _line(_line(image, "y", min(2 * dy + 1, height), side, pick),
                      "x", min(2 * half + 1, width), side, pick)
                for half, dy in rows.items()
            ])  # fmt: skip

        return bordered(src, self.border, self.border_value, max(width, height), apply)

    def both(self, src: Image, first: Pick, second: Pick) -> Image:
        """The second step turns the element round, so that an even one doesn't shift the image."""
        return self.extreme(self.extreme(src, first), second, 1)


def _line(src: Image, axis: Axis, length: int, side: int, pick: Pick) -> Image:
    inner = extreme(src, axis, (length - 1) // 2, pick)
    return inner if length % 2 else pick(along(inner, axis, side), inner)


def _centred(src: Image, size: int, rows: int, shape: Shape, pick: Pick) -> Image:
    """The shape is a union of centred rectangles. Each reuses the work of the next wider one."""
    heights = {width: height for height, width in enumerate(half_widths(size, shape, rows))}
    result, column, reached, last_width = None, src, 0, 0
    for width, height in heights.items():
        if reached and height - reached <= 4:
            offsets = [sign * dy for dy in range(reached + 1, height + 1) for sign in (-1, 1)]
            column = pick(column, *(src.at(0, dy) for dy in offsets))
        else:
            column = extreme(src, "y", height, pick)
        result = (
            column
            if result is None
            else pick(extreme(result, "x", last_width - width, pick), column)
        )
        reached, last_width = height, width
    assert result is not None
    return extreme(result, "x", last_width, pick)


@px.kernel(
    aliases="erosion, binary_erosion, erosion_circle, gray_erosion, Minimum, shrink, morphology"
)
def erode(
    src: Mixed[Number], size: AnyWindow = 3, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """The least value around each pixel: bright areas shrink.

    In all morphology, a `height` makes the shape a rectangle or an ellipse that is `size` wide. An
    even side reaches one pixel further left or up.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="mask", size=7, shape="disc"
    """
    return _Element(size, shape, height, border, border_value).extreme(src, px.min)


@px.kernel(
    aliases="dilation, binary_dilation, dilation_circle, gray_dilation, Maximum, grow, thicken, "
    "morphology"
)
def dilate(
    src: Mixed[Number], size: AnyWindow = 3, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """The greatest value around each pixel: bright areas grow.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="mask", size=7, shape="disc"
    """
    return _Element(size, shape, height, border, border_value).extreme(src, px.max)


@px.kernel(
    aliases="morphologyEx, MORPH_OPEN, opening, opening_circle, remove specks, clean mask, "
    "morphology"
)
def open(
    src: Mixed[Number], size: AnyWindow = 3, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """Erode, then dilate: removes bright specks and threads that the shape doesn't fit in.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="gray", size=7, shape="disc"
    """
    return _Element(size, shape, height, border, border_value).both(src, px.min, px.max)


@px.kernel(aliases="morphologyEx, MORPH_CLOSE, closing, closing_circle, bridge gaps, morphology")
def close(
    src: Mixed[Number], size: AnyWindow = 3, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """Dilate, then erode: fills dark holes and gaps that the shape doesn't fit in.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="gray", size=7, shape="disc"
    """
    return _Element(size, shape, height, border, border_value).both(src, px.max, px.min)


@px.kernel(aliases="morphologyEx, MORPH_GRADIENT, gray_range_rect, outline, morphology")
def morph_gradient(
    src: Colours[Number], size: AnyWindow = 3, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """The dilation less the erosion: the outlines of areas.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: src="mask"
    """
    return dilate(src, size, shape, height, border, border_value) - erode(
        src, size, shape, height, border, border_value
    )


@px.kernel(
    aliases="morphologyEx, MORPH_TOPHAT, white_tophat, gray_tophat, bright spots, morphology"
)
def top_hat(
    src: Colours[Number], size: AnyWindow = 15, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """What opening removes: bright details smaller than the shape, without their background.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    return src - open(src, size, shape, height, border, border_value)


@px.kernel(
    aliases="morphologyEx, MORPH_BLACKHAT, black_tophat, gray_bothat, dark spots, morphology"
)
def black_hat(
    src: Colours[Number], size: AnyWindow = 15, shape: Shape = "square",
    height: AnyWindow | None = None, border: Border = "replicate", border_value: BorderValue = 0,
) -> px.Image[Number]:  # fmt: skip
    """What closing fills: dark details smaller than the shape, such as print, made bright.

    Args:
        size: The shape's width, in pixels.
        shape: The pixels around the centre that count.
        height: The shape's height, in pixels. By default it is `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    return close(src, size, shape, height, border, border_value) - src
