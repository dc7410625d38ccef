"""Anti-aliased shapes. Each function visits only the pixels that its shape can touch.

A pixel's cover falls from 1 to 0 as its centre goes from half a pixel inside an edge to half a
pixel outside. Lines are first traced into a stencil, so that a pixel is painted once where they
meet. The stencil is all 0 again after each shape.
"""

from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels.contours._polygon import _bounds
from pixloom.kernels.drawing._canvas import BLOCK, _dab, _paint_block, _solid_run


class Span(NamedTuple):
    """The pixels of a row from `start` up to `stop`."""

    y: px.s32
    start: px.s32
    stop: px.s32


class Stencil(NamedTuple):
    """Covers in 255ths, for an image's rows from `top` up to `bottom`. They go on past `width`.

    Their first row is `top`, so that all shapes use the same few cache lines.
    """

    covers: Any
    top: Any
    bottom: Any
    width: Any


def after(position: Any, size: Any) -> Any:
    """The first whole coordinate past a position, held from 0 to `size`."""
    return px.clamp(px.cast(px.floor(position) + 1, px.s32), 0, size)


def _unit(value: Any) -> Any:
    return px.clamp(value, 0, 1)


def _overlap(pixel: Any, low: Any, high: Any) -> Any:
    """The part of a pixel's side that lies from `low` to `high`."""
    return px.max(px.min(pixel + 0.5, high) - px.max(pixel - 0.5, low), 0)


def _half_chord(radius: Any, rise: Any) -> Any:
    return px.select(radius > abs(rise), px.sqrt((radius - rise) * (radius + rise)), -1)


@px.loop
def _box(canvas: Any, box: Any, thickness: Any, brush: Any) -> None:
    """The outline lies inside the box, so that whole numbers give sharp edges."""
    left, top = px.cast(box.left - 0.5, px.f32), px.cast(box.top - 0.5, px.f32)
    right, bottom = px.cast(left + box.width, px.f32), px.cast(top + box.height, px.f32)
    # Between `first` and `last`, all pixels of a row are alike.
    start, stop = after(left - 0.5, canvas.width), after(right + 0.5, canvas.width)
    first = min(after(left + thickness, canvas.width - 1) + 1, stop)
    last = max(after(right - thickness - 0.5, canvas.width), first)
    for y in range(after(top - 0.5, canvas.height), after(bottom + 0.5, canvas.height)):
        outer = _overlap(y, top, bottom)
        inner = _overlap(y, top + thickness, bottom - thickness) if thickness > 0 else 0.0
        for side in range(2):
            for x in range(last if side else start, stop if side else first):
                hole = inner * _overlap(x, left + thickness, right - thickness)
                _dab(canvas, y, x, brush, outer * _overlap(x, left, right) - hole)
        if outer > inner:
            for x in range(first, last):
                _dab(canvas, y, x, brush, outer - inner)


@px.loop
def _disc(canvas: Any, cx: Any, cy: Any, radius: Any, thickness: Any, brush: Any) -> None:
    """A ring around the circle, or with no `thickness` all that it holds."""
    outer = px.cast(radius + thickness / 2 + 0.5, px.f32)
    inner = px.cast(radius - thickness / 2 + 0.5 if thickness > 0 else 0.0, px.f32)
    plain = inner - 1 if thickness > 0 else outer - 1
    for y in range(after(cy - outer, canvas.height), after(cy + outer, canvas.height)):
        rise = px.cast(y - cy, px.f32)
        far, near = _half_chord(outer, rise), _half_chord(plain, rise)
        first = after(cx - max(near, 0), canvas.width)
        last = after(cx + max(near, 0), canvas.width)
        start, stop = after(cx - far, canvas.width), after(cx + far, canvas.width)
        for side in range(2):
            for x in range(last if side else start, stop if side else first):
                run = px.cast(x - cx, px.f32)
                distance = px.sqrt(run * run + rise * rise)
                _dab(canvas, y, x, brush, _unit(outer - distance) - _unit(inner - distance))
        if thickness == 0:
            _solid_run(canvas, y, first, last, brush)


@px.loop
def _clipped(u1: Any, v1: Any, u2: Any, v2: Any, low: Any, high: Any) -> Any:
    """A line with each end moved along it until `u` is from `low` to `high`."""
    slope = (v2 - v1) / (u2 - u1) if u1 != u2 else 0.0
    first, last = px.clamp(u1, low, high), px.clamp(u2, low, high)
    return first, v1 + (first - u1) * slope, last, v2 + (last - u2) * slope


@px.loop
def _trace_line(stencil: Any, spans: Any, start: Any, end: Any, reach: Any, most: Any) -> None:
    """Raise each pixel to `reach` less its distance from a line, up to `most`, in 255ths."""
    height, width = stencil.bottom, stencil.width
    ax, ay, bx, by = [px.cast(number, px.f64) for number in (*start, *end)]
    if min(ax, bx) < -reach or max(ax, bx) > width + reach:
        if max(ax, bx) < -reach or min(ax, bx) > width + reach:
            return
        ax, ay, bx, by = _clipped(ax, ay, bx, by, -reach, width + reach)
    if min(ay, by) < -reach or max(ay, by) > height + reach:
        if max(ay, by) < -reach or min(ay, by) > height + reach:
            return
        ay, ax, by, bx = _clipped(ay, ax, by, bx, -reach, height + reach)
    x1, y1, dx, dy = [px.cast(number, px.f32) for number in (ax, ay, bx - ax, by - ay)]
    squared = dx * dx + dy * dy
    inverse = 1 / squared if squared > 1e-12 else 0.0
    left, right = x1 + min(dx, 0) - reach, x1 + max(dx, 0) + reach
    level = abs(dy) < 1e-3
    slope = px.select(level, 0.0, dx / dy)
    half = px.select(level, 1e9, reach * px.sqrt(squared) / abs(dy))
    top = max(after(y1 + min(dy, 0) - reach, height), stencil.top)
    for y in range(top, after(y1 + max(dy, 0) + reach, height)):
        rise, covers = y - y1, stencil.covers[y - stencil.top]
        middle = x1 + rise * slope
        first = after(max(middle - half, left), width)
        last = after(min(middle + half, right), width)
        for x in range(first, last):
            run = x - x1
            along = _unit((run * dx + rise * dy) * inverse)
            distance = px.sqrt((run - along * dx) ** 2 + (rise - along * dy) ** 2)
            cover = px.cast(min(reach - distance, most) * 255, px.u8)
            covers[x] = max(covers[x], cover)
        if spans is not None and len(spans) < px.capacity(spans):
            spans.append((y, first, last))


@px.loop
def _rows_touched(points: Any, thickness: Any, height: Any) -> Any:
    """The range of an image's rows that a path can touch."""
    _, top, _, bottom = _bounds(points)
    first = after(top - thickness / 2 - 2, height)
    return first, max(first, after(bottom + thickness / 2 + 2, height))


@px.loop
def _trace_path(stencil: Any, spans: Any, points: Any, closed: Any, thickness: Any) -> None:
    """With no `thickness`, it marks the half of a filled shape's soft edge that lies outside."""
    most = min(thickness, 1) if thickness > 0 else 1.0
    for i in range(0 if closed else 1, len(points)):
        before = points[i - 1 if i else len(points) - 1]
        _trace_line(stencil, spans, before, points[i], thickness / 2 + 0.5, most)


@px.loop
def _paint_spans(canvas: Any, stencil: Any, spans: Any, brush: Any) -> None:
    """Paint and clear the stencil's blocks from the start of each span to its stop or past it."""
    # Reading the ends first has the CPU wait for all their cache lines at once, and not row by row.
    seen = px.cast(0, canvas.dtype)
    for y, start, stop in spans:
        for x in (start, stop + BLOCK // 2):
            seen = max(seen, canvas[y, px.clamp(x, 0, canvas.width - 1), 0])
    stencil.covers[0, stencil.width + BLOCK] = seen  # no block reaches this; it keeps the reads
    for y, start, stop in spans:
        for left in range(start, stop, BLOCK):
            covers = stencil.covers[y - stencil.top, left : left + BLOCK]
            most = px.cast(0, px.u8)
            for x in range(BLOCK):
                most = max(most, covers[x])
            if most:
                _paint_block(canvas, y, left, brush, covers)
                covers[:] = 0


@px.loop
def _paint_inside(canvas: Any, stencil: Any, inside: Any, brush: Any) -> None:
    """Paint the spans of a polygon, less what its traced edge leaves uncovered."""
    for y, start, stop in inside:
        for left in range(start, stop, BLOCK):
            covers = stencil.covers[y - stencil.top, left : left + BLOCK]
            count = px.cast(stop - left, px.u8)
            for x in range(BLOCK):
                covers[x] ^= px.select(px.cast(x, px.u8) < count, 255, 0)
    _paint_spans(canvas, stencil, inside, brush)


@px.loop
def _paint_traced(canvas: Any, stencil: Any, spans: Any, brush: Any) -> None:
    if len(spans) == px.capacity(spans):  # some spans went unlisted, so look everywhere
        spans.clear()
        for row in range(stencil.top, stencil.bottom):
            spans.append((row, 0, stencil.width))
    _paint_spans(canvas, stencil, spans, brush)
    spans.clear()
