"""An image at halved sizes, and the map of directions of one of them at a time."""

from typing import Any

import pixloom as px
from pixloom.kernels.detection._directions import BLOCK, Map, _halve, _map_directions
from pixloom.kernels.detection._profiles import nearest
from pixloom.kernels.detection._teaching import LEVELS

_BORDER = 8
"""What a map has around it besides the model's reach, for the places next to a pose."""


def to_level(place: Any, level: Any) -> Any:
    """The pixel of a level that a place in the image lies in."""
    return nearest((place + 0.5) / (1 << level) - 0.5)


def from_level(pixel: Any, level: Any) -> Any:
    return (pixel + 0.5) * (1 << level) - 0.5


def _halved(side: Any, times: Any) -> Any:
    return (side + (1 << times) - 1) >> times


def _area(src: Any, level: Any) -> tuple[slice, slice]:
    """Where a level lies in the pyramid: the first on the left, and the others down the right."""
    left = px.select(level > 1, _halved(src.width, 1), 0)
    above = _halved(src.height, 1) - _halved(src.height, px.max(level - 1, 1)) + 2 * level - 4
    top = px.select(level > 1, above, 0)
    return slice(top, top + _halved(src.height, level)), slice(
        left, left + _halved(src.width, level)
    )


@px.loop
def _pyramid(src: Any, top: Any) -> Any:
    """The levels from 1 to `top`."""
    width, height = _halved(src.width, 1), _halved(src.height, 1)
    pyramid = px.empty((height + 2 * LEVELS, width + _halved(width, 1)), px.f32)
    spare = px.empty((_halved(height, 1), _halved(width, 1)), px.f32)
    if top > 0:
        _halve(src, pyramid[:height, :width])
    for level in range(2, top + 1):
        half = spare[: _halved(src.height, level), : _halved(src.width, level)]
        _halve(pyramid[_area(src, level - 1)], half)
        pyramid[_area(src, level)] = half
    return pyramid


def map_shape(width: Any, height: Any, reach: Any) -> tuple[Any, Any]:
    """The rows and the columns of the map of an image, for a model that reaches so far."""
    padding = 2 * (reach + _BORDER)
    return height + padding + 1, 2 * (width + padding + BLOCK + 1)


@px.loop
def _map_level(
    src: Any, pyramid: Any, level: Any, around: Any, reach: Any, polarity: Any, directions: Any
) -> Any:
    """Map a level as far as the model can `reach` from the poses `around`, or for none whole."""
    width, height, reach = (
        _halved(src.width, level),
        _halved(src.height, level),
        (reach >> level) + 2,
    )
    left, top, right, bottom = (width, height, 0, 0) if around else (0, 0, width, height)
    for pose in around:
        x, y = (
            px.clamp(to_level(pose.x, level), 0, width),
            px.clamp(to_level(pose.y, level), 0, height),
        )
        left, right = (
            min(left, max(x - reach - _BORDER, 0)),
            max(right, min(x + reach + _BORDER, width)),
        )
        top, bottom = (
            min(top, max(y - reach - _BORDER, 0)),
            max(bottom, min(y + reach + _BORDER, height)),
        )
    rows, columns = map_shape(right - left, bottom - top, reach)
    half, corner = columns // 2, reach + _BORDER
    directions[:rows, :half] = 128
    directions[:rows, half:columns] = 0
    if level == 0:
        _map_directions(src[top:bottom, left:right], directions, corner, half, polarity)
    else:
        image = pyramid[_area(src, level)]
        _map_directions(image[top:bottom, left:right], directions, corner, half, polarity)
    return Map(corner - top, corner - left, half, width, height, reach)
