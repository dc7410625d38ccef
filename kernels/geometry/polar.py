"""Unrolling a ring into a strip."""

import math
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Angle, Pixel, Side
from pixloom.kernels.geometry._interpolation import Method
from pixloom.kernels.geometry.warps import remap
from pixloom.runtime.language.known_rows import known_cells
from pixloom.runtime.limits import MAX_SIDE

_CIRCLE = px.Circle(100, 100, 100)


def _side(stated: Any, natural: Any) -> Any:
    return px.select(stated > 0, stated, px.clamp(px.cast(natural, px.s32), 1, MAX_SIDE))


@px.kernel(aliases="warpPolar, linearPolar, warp_polar, polar_trans_image_ext, unroll")
def unwrap_polar(
    src: px.Image[Pixel],
    circle: px.Circle = _CIRCLE,
    pose: px.Table[px.Pose] | None = None,
    inner: Annotated[float, px.Range(0, 10)] = 0,
    outer: Annotated[float, px.Range(0, 10)] = 1,
    start: Angle = 0,
    sweep: Angle = 360,
    width: Side = 0,
    height: Side = 0,
    method: Method = "linear",
) -> px.Image[Pixel]:
    """Unroll a ring around a `circle` into a strip, to read a dial, a label or a gear's teeth.

    Column `x` lies at the angle `start + sweep * x / width`. The outer rim is at the top, so that
    writing isn't mirrored. What lies outside the image is blank, and so is all if nothing is found.

    Args:
        circle: The ring's centre, and the radius that `inner` and `outer` are shares of.
        pose: A found part, in whose frame the circle and the angles are then given.
        inner: Where the bottom row lies, as a share of the radius.
        outer: Where the top row lies, as a share of the radius.
        start: The angle of the first column, in degrees clockwise from the x axis.
        sweep: The degrees that the strip covers, clockwise.
        width: The strip's columns. 0 keeps the size of the pixels on the outer rim; a circle that
            is found during the run then counts as the largest that fits in the image.
        height: The strip's rows. 0 gives one for each pixel of radius, likewise.
        method: How to read between pixels.
    """
    ring = px.first(circle, px.Circle)
    is_known = known_cells(circle.expr) is not None  # type: ignore[attr-defined]
    radius = ring.radius if is_known else px.min(src.width, src.height) / 2
    columns = _side(width, radius * px.max(inner, outer) * abs(sweep) * (math.pi / 180))
    rows = _side(height, radius * abs(outer - inner) + 1)
    x, y = px.coords(width=columns, height=rows)
    angle = (start + x * (sweep / columns)) * (math.pi / 180)
    reach = outer + y * ((inner - outer) / px.max(rows - 1, 1))
    reach = px.select(ring.radius > 0, reach * ring.radius, math.nan)
    at = px.placed(px.Point(ring.x + reach * px.cos(angle), ring.y + reach * px.sin(angle)), pose)
    return remap(src, at.x, at.y, method)
