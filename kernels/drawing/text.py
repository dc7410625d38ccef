"""Writing text on an image, with values from a table's rows and from scalars."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels._types import Light, Picture, Share
from pixloom.kernels.drawing import _font
from pixloom.kernels.drawing._canvas import (
    BLOCK,
    Roles,
    White,
    _copied,
    _paint_block,
    ground,
    new_brush,
)
from pixloom.kernels.drawing._coverage import Stencil, _trace_line
from pixloom.kernels.drawing._formatting import _put_field, _put_text, parsed
from pixloom.kernels.drawing._palettes import (
    VERDICT,
    WHITE,
    Limit,
    MapName,
    Paint,
    _row_colour,
    is_gray,
    packed,
    row_colours,
    unpacked,
)
from pixloom.kernels.drawing.shapes import finite
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.language.annotations import ColumnOf
from pixloom.runtime.language.shapes import shape_name

Size = Annotated[float, px.Range(4, 1000)]
Place = Literal["above", "below", "centre", "right", "list"]
Number = Annotated[px.Scalar[Any], px.Channels(1)]

_CORNER = px.Point(8, 8)
_NEWLINE = ord("\n")
_CACHED_PIXELS = 1 << 20
_LONGEST_TEXT = 1 << 16


@px.kernel(aliases="putText, disp_text, write_string, label, caption, annotate")
def draw_text(
    src: Picture[Light],
    table: px.Table | None = None,
    a: Number | None = None,
    b: Number | None = None,
    c: Number | None = None,
    d: Number | None = None,
    text: str = "Text",
    size: Size = 12,
    position: px.Point = _CORNER,
    place: Place = "above",
    colour: Paint | None = None,
    halo: Share = 1,
    colour_by: Annotated[str, ColumnOf("table")] = "",
    colour_map: MapName = "auto",
    low: Limit | None = None,
    high: Limit | None = None,
) -> px.Image[Any]:
    """Write `text` for each row of a table, or else once, with values as in `{area:.1f} px`.

    A name in braces is a column, or one of the scalars `a` to `d`. A row's text is at that `place`
    of its shape. Any other is listed with its top left at `position`. `size` is a capital's height
    in pixels. A `halo` of black or white, this opaque, keeps text readable on any ground. Colours
    are as in `draw`, and white by default.

    Args:
        text: What to write. A name in braces, such as `{area:.1f}`, stands for its value.
        size: The height of a capital, in pixels.
        position: The top left of a text that belongs to no shape.
        place: Where a row's text stands, seen from its shape. `list` puts all rows at `position`.
        colour: Red, green and blue from 0 to 255, or one value for gray. By default it is white.
        halo: How opaque the rim around the letters is, from 0 to 1.
        colour_by: The column whose values choose the colours.
        colour_map: The colours that the values of `colour_by` go through.
        low, high: The values of `colour_by` at the two ends of the map. By default they are its own
            extremes.

    Shown with: src="cells", table="objects", text="{area}", size=8
    """
    if table is None and colour_by:
        raise px.PortError("colour_by", "names a column, so `table` needs a wire")
    canvas, roles = ground(
        src, is_gray(colour, colour_by) or _is_white(src, table, colour, colour_by)
    )
    rows = _one_row(position) if table is None else table
    colours = row_colours(rows, colour, colour_by, colour_map, low, high, WHITE)
    shapes = () if table is None or place == "list" else px.shapes_of(table)
    corner = px.first(position, px.Point)
    written = _with_text(
        canvas, rows, colours, corner.x, corner.y, text,
        shape_name(shapes[0]) if shapes else "", place, roles, src.peak, size, halo, a, b, c, d,
        table is not None,
    )  # fmt: skip
    return written.holding(alpha=canvas.alpha, white=src.peak)


def _is_white(src: Any, table: Any, colour: Any, colour_by: str) -> bool:
    """Text in its default colour leaves a gray image gray."""
    has_verdict = table is not None and VERDICT in kinds(table)
    return colour is None and not colour_by and not has_verdict and src.colours.channels < 3


@px.loop
def _one_row(position: px.Table) -> px.Table:
    rows = px.table(1, row=px.s32)
    rows.append(row=0)
    return rows


class _Metrics(NamedTuple):
    """A font's sizes in pixels. A glyph's picture has `margin` around its strokes."""

    scale: Any
    weight: Any
    margin: Any
    capital: Any
    line: Any
    baseline: Any
    height: Any
    width: Any


def _metrics(size: Any) -> _Metrics:
    scale = size / _font.CAPITAL
    weight = px.max(scale * _font.WEIGHT, 1.1)

    def whole(length: Any) -> Any:
        return px.clamp(px.cast(px.ceil(length), px.s32), 1, 4000)

    margin = whole(_halo_reach(weight))
    baseline = whole(_font.ASCENT * scale) + margin
    height = baseline + whole(_font.DESCENT * scale) + margin
    width = whole(_font.WIDEST * scale) + 2 * margin
    line = whole(_font.LINE * scale)
    return _Metrics(scale, weight, margin, whole(size), line, baseline, height, width)


def _halo_reach(weight: Any) -> Any:
    return weight + 1.3


def _font_array(name: str) -> Any:
    return px.constant(getattr(_font.font(), name))


def _values(table: Any, scalars: dict[str, Any]) -> dict[str, Column]:
    """What a format can name. A wired scalar hides the column of its name."""
    given = {name: value for name, value in scalars.items() if value is not None}
    columns = {} if table is None else kinds(table)
    return columns | {name: Column(name, value.dtype) for name, value in given.items()}


@px.loop
def _with_text(
    src: px.Image[Light],
    table: px.Table,
    colours: px.Table,
    left: float,
    top: float,
    text: str,
    shape: str,
    place: Place,
    roles: Roles,
    white: White,
    size: Size,
    halo: Share,
    a: Number | None = None,
    b: Number | None = None,
    c: Number | None = None,
    d: Number | None = None,
    has_columns: Annotated[bool, px.Structural] = False,
) -> px.Image[Light]:
    canvas, metrics = _copied(src), _metrics(size)
    scalars = {"a": a, "b": b, "c": c, "d": d}
    pieces = parsed(text, _values(table if has_columns else None, scalars))
    # Each glyph is drawn once, as a picture of its halo over one of its ink.
    slots = px.clamp(_CACHED_PIXELS // (metrics.height * metrics.width), 1, 128)
    pictures = px.empty((2 * slots * metrics.height, metrics.width + BLOCK), px.u8)
    cached = px.zeros(256, px.s32)
    codes = px.list(px.s32, capacity=_LONGEST_TEXT)
    listed = 0
    for i, row in enumerate(table):
        codes.clear()
        for piece in pieces:
            if isinstance(piece, str):
                _put_text(codes, piece)
            elif scalars.get(piece.name) is None:
                _put_field(codes, piece, row[piece.name])
            else:
                _put_field(codes, piece, scalars[piece.name])
        width, lines = _to_glyphs(codes, metrics)
        height = (lines - 1) * metrics.line + metrics.capital
        if shape:
            x, y = _beside(_extent(row, shape), place, width, height, metrics, src)
        else:
            x, y, listed = left, top + listed * metrics.line, listed + lines
        if finite(x, y) and -width < x < src.width and -2 * height < y < src.height + height:
            rgb = _row_colour(colours, i)
            red, green, blue = unpacked(rgb)
            rim = packed(WHITE) if 3 * red + 6 * green + blue < 700 else 0
            for ink in range(0 if halo > 0 else 1, 2):
                opacity = 1.0 if ink else halo
                brush = new_brush(rgb if ink else rim, opacity, src.dtype, roles, white)
                corner = px.cast(x, px.s32), px.cast(y, px.s32)
                _write(canvas, codes, corner, metrics, (pictures, cached, slots), ink, brush)
    return canvas


@px.loop
def _extent(row: Any, shape: Any) -> Any:
    """The left, top, right and bottom of a row's shape."""
    if shape == "polygon":
        left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
        for point in row.points:
            left, right = min(left, point.x), max(right, point.x)
            top, bottom = min(top, point.y), max(bottom, point.y)
        return left, top, right, bottom
    if shape == "box":
        return row.left, row.top, row.left + row.width - 1, row.top + row.height - 1
    if shape == "segment":
        x, y = (row.x1 + row.x2) / 2, (row.y1 + row.y2) / 2
        across: Any = 0
        down: Any = 0
    elif shape in ("rectangle", "ellipse"):
        angle = px.cast(row.angle, px.f32) * (math.pi / 180)
        cos, sin = abs(px.cos(angle)) / 2, abs(px.sin(angle)) / 2
        sides = (row.width * cos, row.height * sin), (row.width * sin, row.height * cos)
        x, y = row.x, row.y
        across, down = [u + v if shape == "rectangle" else px.hypot(u, v) for u, v in sides]
    else:
        x, y = row.x, row.y
        across = down = row.radius if shape == "circle" else 0
    return x - across, y - down, x + across, y + down


def _beside(extent: Any, place: str, width: Any, height: Any, metrics: _Metrics, src: Any) -> Any:
    """A text's top left. It is moved into the image, if any of its shape is in there."""
    left, top, right, bottom = (px.cast(side, px.f32) for side in extent)
    gap = metrics.margin + 1 + _font.DESCENT * metrics.scale / 2
    x = right + gap if place == "right" else (left + right + 1 - width) / 2
    y = {"above": top - gap - height, "below": bottom + 1 + gap}.get(
        place, (top + bottom + 1 - height) / 2
    )
    seen = (right >= 0) & (left < src.width) & (bottom >= 0) & (top < src.height)
    inside_x = px.max(px.min(x, src.width - width), 0)
    inside_y = px.max(px.min(y, src.height - height - metrics.margin), metrics.margin)
    return px.select(seen, inside_x, x), px.select(seen, inside_y, y)


@px.loop
def _advance(glyph: Any, metrics: _Metrics) -> Any:
    return px.cast(_font_array("advances")[glyph] * (metrics.scale / _font.STEPS), px.u16)


@px.loop
def _to_glyphs(codes: Any, metrics: Any) -> Any:
    """Replace code points with glyphs, and a new line with -1. Gives the width and the lines."""
    known = _font_array("codes")
    widest, width, lines = 0, 0, 1
    for i, code in enumerate(codes):
        if code == _NEWLINE:
            codes[i], width, lines = -1, 0, lines + 1
            continue
        low, high = 0, len(known) - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if known[middle] < code else (low, middle)
        codes[i] = low if known[low] == code else len(known) - 1
        width += _advance(codes[i], metrics)
        widest = max(widest, width)
    return widest, lines


@px.loop
def _render(picture: Any, glyph: Any, metrics: Any, reach: Any) -> None:
    starts, points = _font_array("starts"), _font_array("points")
    # The outer edges of a capital's strokes lie on the edges of pixels.
    step = (metrics.capital - metrics.weight) / (_font.CAPITAL * _font.STEPS)
    across = metrics.scale / _font.STEPS
    top = metrics.baseline - 0.5 - metrics.weight / 2 - _font.ASCENT * _font.STEPS * step
    picture[:] = 0
    width = min(_advance(glyph, metrics) + 2 * metrics.margin, metrics.width)
    stencil = Stencil(picture, 0, picture.height, width)
    for i in range(starts[glyph] + 1, starts[glyph + 1]):
        if points[i - 1, 0] != _font.PEN_UP and points[i, 0] != _font.PEN_UP:
            start, end = [
                (metrics.margin - 0.5 + points[k, 0] * across, top + points[k, 1] * step)
                for k in (i - 1, i)
            ]
            _trace_line(stencil, None, start, end, reach, 1.0)


@px.loop
def _write(
    canvas: Any, glyphs: Any, corner: Any, metrics: Any, cache: Any, ink: Any, brush: Any
) -> None:
    """Paint the halo or the `ink` of a text. `cached` has 1 + the glyph in each slot."""
    pictures, cached, slots = cache
    reach = metrics.weight / 2 + 0.5 if ink else _halo_reach(metrics.weight)
    left, top = corner[0] - metrics.margin, corner[1] + metrics.capital - metrics.baseline
    for glyph in glyphs:
        if glyph < 0:
            left, top = corner[0] - metrics.margin, top + metrics.line
            continue
        slot = 2 * (glyph % slots) + ink
        picture = pictures[slot * metrics.height : (slot + 1) * metrics.height]
        advance = _advance(glyph, metrics)
        start, stop = (
            max(-left, 0),
            min(advance + 2 * metrics.margin, metrics.width, canvas.width - left),
        )
        if start < stop:
            if cached[slot] != glyph + 1:
                cached[slot] = glyph + 1
                _render(picture, glyph, metrics, reach)
            for y in range(max(-top, 0), min(picture.height, canvas.height - top)):
                for x in range(start, stop, BLOCK):
                    _paint_block(canvas, top + y, left + x, brush, picture[y, x : x + BLOCK])
        left += advance
