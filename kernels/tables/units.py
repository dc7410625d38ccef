"""Lengths and areas in physical units."""

import math
import re
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels.tables._groups import Names
from pixloom.kernels.tables.operations import Real
from pixloom.runtime.ir.tensors import MissingColumnError
from pixloom.runtime.language.cells import column_named
from pixloom.runtime.media.geometry import is_square

_AREA = re.compile(r"(\w+_)?area")
_LENGTH = re.compile(
    r"[xy][12]?|left|top|width|height|length|distance|depth|(\w+_)?(radius|diameter|perimeter)"
    r"|(major|minor)_axis|feret_(min|max)"
)
_ACROSS, _DOWN = ("x", "x1", "x2", "left"), ("y", "y1", "y2", "top")
_NO_SIZE = (
    "the pixel size isn't known: the file states none, or 72 or 96 dpi, or it can't be followed "
    "to here; set pixel_size, or wire the measured image to `image`"
)


def _converted(
    src: Any, size: tuple[Any, ...], unit: str, lengths: Names, areas: Names
) -> dict[str, tuple[str, Any]]:
    """For each new column, the column that it comes from and the factor."""
    if len(size) > 2:
        raise px.PortError("pixel_size", "needs one number, or a width and a height")
    if not lengths and not areas:
        numbers = [c.name for c in src.columns if not c.is_list and c.labels is None]
        lengths, areas = (tuple(filter(kind.fullmatch, numbers)) for kind in (_LENGTH, _AREA))
        if not lengths and not areas:
            message = f"name the columns to convert; the table has {', '.join(numbers)}"
            raise px.PortError("lengths", message) from MissingColumnError("area", numbers)
    for port, names in (("lengths", lengths), ("areas", areas)):
        for column in (column_named(src.columns, name, port) for name in names):
            if column.is_list or column.labels is not None:
                raise px.PortError(port, f"the column {column.name!r} holds no numbers")
    across, down = size[0], px.select(size[-1] == 0, size[0], size[-1])
    factors = dict.fromkeys(_ACROSS, across) | dict.fromkeys(_DOWN, down)
    if px.Box in px.shapes_of(src):
        factors |= {"width": across, "height": down}
    slanted = px.select(is_square(across, down), px.sqrt(across * down), math.nan)
    found = {f"{name}_{unit}": (name, factors.get(name, slanted)) for name in lengths}
    return found | {f"{name}_{unit}2": (name, across * down) for name in areas}


@px.loop(aliases="Set Scale, pixels to millimetres, microns, real size, physical units")
def to_units(
    src: px.Table,
    image: px.Image[Any] | None = None,
    unit: Literal["nm", "um", "mm", "cm", "m", "in"] = "mm",
    pixel_size: Annotated[tuple[Real, ...], px.PixelSize] = (0, 0),
    lengths: Names = (),
    areas: Names = (),
) -> px.Table:
    """Add the lengths and areas in a `unit`, as columns such as `width_mm` and `area_mm2`.

    `pixel_size` is a pixel's width in that unit, and its height if that differs. At 0 it is taken
    from each file, for the image that the table was measured in, or for `image`.

    With no `lengths` or `areas` named, it converts the usual ones, such as `x`, `radius` and
    `area`. If pixels aren't square, a length that may be slanted is missing.

    Args:
        unit: The unit of the new columns.
        pixel_size: A pixel's width and height in that unit. At 0 it comes from the file.
        lengths: The columns that hold lengths. By default they are the usual ones.
        areas: The columns that hold areas. By default they are the usual ones.
    """
    converted = _converted(src, pixel_size, unit, lengths, areas)
    assert not pixel_size[0] <= 0, _NO_SIZE
    assert not pixel_size[-1] < 0, "pixel_size can't be negative"
    result = px.table(px.capacity(src), **(kinds(src) | dict.fromkeys(converted, px.f32)))
    for row in src:
        result.append(row, **{new: row[old] * factor for new, (old, factor) in converted.items()})
    return result
