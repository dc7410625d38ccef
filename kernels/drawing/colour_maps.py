"""False colour: an image's values through a colour map."""

import math
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._lookup import tabulated
from pixloom.kernels._types import Image, measured, precise
from pixloom.kernels.drawing._palettes import (
    MISSING,
    Limit,
    MapName,
    packed,
    packed_palette,
    palette_index,
    unpacked,
)


@px.kernel(aliases="applyColorMap, label2rgb, Lookup Tables, false colour, pseudocolour, heat map")
def colour_map(
    src: Annotated[px.Image[Any], px.Channels(1, 2), px.Alpha.KEPT],
    map: MapName = "auto",
    low: Limit | None = None,
    high: Limit | None = None,
) -> px.Image[px.u8]:
    """Show values as colours, from `low` to `high`. `auto` is viridis, or a colour for each label.

    The range is from black to white for u8 and for an image that states its white, and otherwise
    that of the image's finite values. NaN is mid gray, and the label 0 is black.

    Args:
        map: The colours to use. `auto` is viridis, or a colour for each label.
        low: The value that gets the map's first colour.
        high: The value that gets the map's last colour.

    Shown with: src="gray"
    """
    if src.channels > 1:
        raise px.PortError("src", "needs one channel, with or without alpha, and gets 2")
    name = map if map != "auto" else "labels" if src.labels else "viridis"
    values = px.mask(src) if src.dtype is px.bool else src
    if values.dtype is px.u8 or values.peak != values.dtype.peak:
        least, most = px.cast(0, px.f64), px.cast(values.peak, px.f64)
    else:
        finite = px.select(abs(values) < math.inf, values, math.nan) if src.dtype.is_float else src
        least, most = px.amin(finite), px.amax(finite)
    first = low if low is not None else least if high is None else px.min(least, high)
    last = high if high is not None else px.max(most, first)

    def colours(value: Image) -> Image:
        number = value if name == "labels" else precise(value)
        ends = (px.cast(end, number.dtype) for end in (first, last))
        index = palette_index(name, number, *ends)
        found = packed_palette(name)[index]
        found = px.select(value == 0, 0, found) if name == "labels" else found
        return found if name == "verdict" else px.select(measured(value), found, packed(MISSING))

    rgb = tabulated(colours, values) if values.dtype is px.u8 else colours(values)
    return px.stack(unpacked(rgb)).astype(px.u8).holding()
