"""Lengths and areas in physical units."""

import math
import re
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._names import ColumnNames
from pixloom.kernels._rows import kinds
from pixloom.kernels.geometry._camera import lens_of, plane_of, require_calibrated_size
from pixloom.kernels.tables._groups import Names
from pixloom.kernels.tables._on_plane import _on_plane
from pixloom.kernels.tables.operations import Real
from pixloom.runtime.ir.tensors import MissingColumnError
from pixloom.runtime.language.cells import column_named
from pixloom.runtime.media.geometry import METRES, is_square

_AREA = re.compile(r"(\w+_)?area")
_LENGTH = re.compile(
    r"[xy][12]?|left|top|width|height|length|distance|gap|depth|(\w+_)?(radius|diameter|perimeter)"
    r"|(major|minor)_axis|feret_(min|max)"
)
_ACROSS, _DOWN = ("x", "x1", "x2", "left"), ("y", "y1", "y2", "top")
_NO_SIZE = (
    "the pixel size isn't known: the file states none, or 72 or 96 dpi, or it can't be followed "
    "to here; set pixel_size, or wire the measured image to `image`"
)


def _chosen(src: Any, lengths: Names, areas: Names) -> tuple[Names, Names]:
    """The lengths and the areas to convert: those that are named, or else the usual ones."""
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
    return lengths, areas


def _factors(src: Any, size: tuple[Any, ...], lengths: Names, areas: Names) -> list[Any]:
    """For each of the lengths, and then each of the areas."""
    if len(size) > 2:
        raise px.PortError("pixel_size", "needs one number, or a width and a height")
    across, down = size[0], px.select(size[-1] == 0, size[0], size[-1])
    factors = dict.fromkeys(_ACROSS, across) | dict.fromkeys(_DOWN, down)
    if px.Box in px.shapes_of(src):
        factors |= {"width": across, "height": down}
    slanted = px.select(is_square(across, down), px.sqrt(across * down), math.nan)
    return [factors.get(name, slanted) for name in lengths] + [across * down] * len(areas)


@px.loop(
    aliases="Set Scale, image_points_to_world_plane, pixels to millimetres, microns, real size, "
    "physical units"
)
def to_units(
    src: px.Table,
    image: px.Image[Any] | None = None,
    unit: Literal["nm", "um", "mm", "cm", "m", "in"] = "mm",
    pixel_size: Annotated[tuple[Real, ...], px.PixelSize] = (0, 0),
    lengths: ColumnNames = (),
    areas: ColumnNames = (),
    camera: px.Table | None = None,
) -> px.Table:
    """Add the lengths and areas in a `unit`, as columns such as `width_mm` and `area_mm2`.

    `pixel_size` is a pixel's width in that unit, and its height if that differs. At 0 it is taken
    from each file, for the image that the table was measured in, or for `image`.

    With no `lengths` or `areas` named, it converts the usual ones, such as `x`, `radius` and
    `area`. If pixels aren't square, a length that may be slanted is missing.

    Args:
        camera: From `read_camera`, in place of `pixel_size`. The rows are then measured on its
            plane, through the lens's distortion and the slant of the view.
        unit: The unit of the new columns.
        pixel_size: A pixel's width and height in that unit. At 0 it comes from the file.
        lengths: The columns that hold lengths. By default they are the usual ones.
        areas: The columns that hold areas. By default they are the usual ones.
    """
    long, flat = _chosen(src, lengths, areas)
    names = [f"{name}_{unit}" for name in long] + [f"{name}_{unit}2" for name in flat]
    result = px.table(px.capacity(src), **(kinds(src) | dict.fromkeys(names, px.f32)))
    if camera is None:
        factors = _factors(src, pixel_size, long, flat)
        assert not pixel_size[0] <= 0, _NO_SIZE
        assert not pixel_size[-1] < 0, "pixel_size can't be negative"
        for row in src:
            values = [row[old] * n for old, n in zip((*long, *flat), factors, strict=True)]
            result.append(row, **dict(zip(names, values, strict=True)))
    else:
        if image is not None:
            require_calibrated_size(camera, image)
        view = lens_of(camera), plane_of(camera, METRES["mm"] / METRES[unit])
        for row in src:
            values = _on_plane(view, row, px.shapes_of(src), long, flat)
            result.append(row, **dict(zip(names, values, strict=True)))
    return result
