"""What is drawn over a pane's image: another image, or a table's shapes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from pixloom.app.previews.models import colouring
from pixloom.app.previews.models.colouring import PALETTE, SELECTED, Colour, LayerStyle
from pixloom.app.previews.models.outlines import Outlines
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.widgets.image_view import ImageView, Layer
from pixloom.app.previews.widgets.marks import HALO, caption_area, draw_caption, pens, polygon_of
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import (
    LEAST_SHOWN_SCORE,
    SHAPES,
    Point,
    Pose,
    Segment,
    held_shapes,
    key_points,
    shape_name,
)

_TILE, _SPARE_TILES = 256, 128
_MARGIN = 24
"""In points: how far a row's marks may reach past its shape."""
_FEW, _SMALL = 12, 14
"""More rows than this, or smaller ones in points, get thin lines, which are clearer there."""
_LARGE = 80
"""Areas of this size keep their thick lines, short of a crowd."""
_CROWD = 500
"""More rows than this get no shadow, and smaller marks."""
_CLEAR, _FAINTEST = 8, 0.3
"""Lines that are fewer points apart than the first fade, down to the second."""
_MOST_CAPTIONS = 150
_REACH = 6
_DOT = 1.2
"""The radius of a key point, in points."""


class Overlay:
    """One picture as a layer. It is made anew when the picture changes."""

    def __init__(self, name: str, picture: Picture, style: LayerStyle) -> None:
        self.name, self.picture, self.style = name, picture, style
        self.table = ""
        """The name of the table whose rows its objects are, if there is one."""
        self.selected: NDArray = np.arange(0)

    def paint(self, painter: QPainter, view: ImageView) -> None:
        raise NotImplementedError

    def row_at(self, at: complex, scale: float) -> int | None:
        return None

    def select(self, rows: NDArray) -> None:
        self.selected = rows


class ImageOverlay(Overlay):
    def __init__(self, name: str, picture: Picture, style: LayerStyle) -> None:
        super().__init__(name, picture, style)
        self.layer = Layer(name, picture.array, picture.range, picture.type)

    def paint(self, painter: QPainter, view: ImageView) -> None:
        painter.setOpacity(self.style.opacity)
        view.draw_layer(painter, self.layer)


class ShapeOverlay(Overlay):
    """A table's shapes. Many are drawn into tiles for each zoom, so that a pan only copies."""

    def __init__(self, name: str, picture: Picture, style: LayerStyle) -> None:
        super().__init__(name, picture, style)
        self.table, self.held = name, held_shapes(picture.type.columns or ())
        self.usual_shape = shape_name(self.held[0])
        self._has_axis = any("pose" in column.shapes for column in picture.type.columns or ())
        self._key_points = key_points(picture.type.columns or ())
        self._outlines: Outlines | None = None
        self._tiles: dict[tuple[int, int], QImage | None] = {}
        self._drawn_for: object = None

    @property
    def column(self) -> str:
        """The column that chooses each row's colour, if any does."""
        return colouring.colouring_column(self.picture.array, self.style.colour_by)

    @property
    def caption(self) -> str:
        """The column that is written beside each row's shape, if any is."""
        return colouring.caption_column(self.picture.array, self.style.caption_by)

    @property
    def outlines(self) -> Outlines:
        shape = SHAPES[self.style.shape or self.usual_shape]
        shape = shape if shape in self.held else self.held[0]
        if self._outlines is None or self._outlines.shape is not shape:
            self._outlines = Outlines(self.picture.array, shape)
        return self._outlines

    def row_at(self, at: complex, scale: float) -> int | None:
        return self.outlines.row_at(at.real, at.imag, _REACH / scale)

    def paint(self, painter: QPainter, view: ImageView) -> None:
        corner, scale = -complex(*view.area().topLeft().toTuple()), view.scale
        seen = self._rows_in(corner, complex(view.width(), view.height()), scale)
        painter.setOpacity(self.style.opacity * self._fading(scale))
        if len(self.picture.array) > (_FEW if self.outlines.is_closed else _CROWD):
            self._paint_tiles(painter, view)
        else:
            self._draw_in_colours(painter, seen, corner, scale)
        if len(self.selected):
            painter.setOpacity(1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            chosen = seen[np.isin(seen, self.selected)]
            for pen in pens(SELECTED, 2.4) if len(chosen) <= _FEW else [QPen(QColor(*SELECTED), 0)]:
                painter.setPen(pen)
                self._draw(painter, chosen, corner, scale, 7)
        if len(seen) <= _MOST_CAPTIONS and (column := self.caption):
            painter.setOpacity(self.style.opacity)
            self._paint_captions(painter, view, seen, column)

    def _paint_captions(
        self, painter: QPainter, view: ImageView, rows: NDArray, column: str
    ) -> None:
        """None covers another. Unless the user chose the column, small shapes get none."""
        taken: list[QRectF] = []
        cells = self.picture.array[column][rows]
        for cell, (left, top, right, bottom) in zip(cells, self.outlines.bounds[rows], strict=True):
            over = QRectF(
                view.to_widget(complex(left, top)), view.to_widget(complex(right, bottom))
            )
            is_small = self.outlines.is_closed and max(over.width(), over.height()) < _SMALL
            text = f"{cell:.4g}" if cells.dtype.kind == "f" else str(cell)
            tag = caption_area(painter, view, text, over, 2)
            is_free = not any(map(tag.intersects, taken)) and not (
                is_small and not self.style.caption_by
            )
            if text and is_free and over.adjusted(-1, -1, 1, 1).intersects(QRectF(view.rect())):
                taken.append(tag)
                draw_caption(painter, text, tag)

    def _fading(self, scale: float) -> float:
        """Lines that lie close side by side, as a caliper's do, would paint the image over."""
        if self.outlines.shape is not Segment or not _FEW < len(self.picture.array) <= _CROWD:
            return 1
        return min(max(self.outlines.spacing * scale / _CLEAR, _FAINTEST), 1)

    def _paint_tiles(self, painter: QPainter, view: ImageView) -> None:
        ratio, scale = view.devicePixelRatioF(), view.scale
        if (key := (ratio, scale, self.outlines, self.column)) != self._drawn_for:
            self._drawn_for, self._tiles = key, {}
        corner, side = view.area().topLeft(), _TILE / ratio
        across, down = (
            range(math.floor(-start / side), math.ceil((length - start) / side))
            for start, length in ((corner.x(), view.width()), (corner.y(), view.height()))
        )
        places = list(itertools.product(across, down))
        for place in places:
            if place not in self._tiles:
                self._tiles[place] = self._tile(complex(*place) * side, ratio, scale)
            if (tile := self._tiles[place]) is not None:
                painter.drawImage(corner + QPointF(*place) * side, tile)
        if len(self._tiles) > len(places) + _SPARE_TILES:
            self._tiles = {place: self._tiles[place] for place in places}

    def _rows_in(self, corner: complex, size: complex, scale: float) -> NDArray:
        margin = complex(_MARGIN, _MARGIN)
        first, last = (corner - margin) / scale, (corner + size + margin) / scale
        return self.outlines.rows_within(first.real - 1, first.imag - 1, last.real, last.imag)

    def _tile(self, corner: complex, ratio: float, scale: float) -> QImage | None:
        rows = self._rows_in(corner, complex(_TILE, _TILE) / ratio, scale)
        if not len(rows):
            return None
        tile = QImage(_TILE, _TILE, QImage.Format.Format_ARGB32_Premultiplied)
        tile.setDevicePixelRatio(ratio)
        tile.fill(0)
        with QPainter(tile) as painter:
            self._draw_in_colours(painter, rows, corner, scale)
        return tile

    def _draw_in_colours(
        self, painter: QPainter, rows: NDArray, corner: complex, scale: float
    ) -> None:
        count = len(self.picture.array)
        size = self.outlines.largest * scale
        is_roomy = self.outlines.is_closed and size >= _LARGE and count <= _CROWD
        is_thin = (count > _FEW and not is_roomy) or 0 < size < _SMALL
        arm = 2 if count > _CROWD else 3
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_thin and count <= _CROWD and self.outlines.shape is not Segment:
            painter.setPen(QPen(HALO, 0))
            self._draw(painter, rows, corner - (0.7 + 0.7j), scale, arm)
        for colour, own in self._by_colour(rows):
            for pen in [QPen(QColor(*colour), 0)] if is_thin else pens(colour):
                painter.setPen(pen)
                self._draw(painter, own, corner, scale, arm)

    def _by_colour(self, rows: NDArray) -> Iterator[tuple[Colour, NDArray]]:
        if not (column := self.column):
            yield self.style.colour, rows
            return
        indices = colouring.colour_indices(self.picture.array[column])[rows]
        for index in np.unique(indices).tolist():
            yield PALETTE[index], rows[indices == index]

    def _draw(
        self, painter: QPainter, rows: NDArray, corner: complex, scale: float, arm: float
    ) -> None:
        """`corner` is where the painter's origin lies from the image's, in points."""
        outlines, table = self.outlines, self.picture.array
        shift = scale / 2 - corner.real, scale / 2 - corner.imag
        if outlines.shape is Segment:
            ends = np.asarray(outlines.paths(rows, scale)) * scale + shift
            painter.drawLines([QLineF(*line) for line in ends.reshape(-1, 4).tolist()])
        elif outlines.is_closed:
            for path in outlines.paths(rows, scale):
                painter.drawPolygon(polygon_of(path * scale + shift))
        for across, down, *score in self._key_points:
            shown = rows[table[score[0]][rows] >= LEAST_SHOWN_SCORE] if score else rows
            places = np.stack([table[across][shown], table[down][shown]], 1, dtype="f8")
            for x, y in (places[np.isfinite(places).all(1)] * scale + shift).tolist():
                painter.drawEllipse(QPointF(x, y), _DOT, _DOT)
        has_axis = self._has_axis or outlines.shape is Pose
        if not (has_axis or outlines.shape is Point):
            return
        centres = (
            np.stack([table["x"][rows], table["y"][rows]], 1, dtype="f8") * scale + shift
        ).tolist()
        painter.drawLines([QLineF(x - arm, y, x + arm, y) for x, y in centres])
        painter.drawLines([QLineF(x, y - arm, x, y + arm) for x, y in centres])
        for (x, y), angle in zip(
            centres, table["angle"][rows].tolist() if has_axis else (), strict=False
        ):
            painter.drawLine(QLineF.fromPolar(_MARGIN - 3, -angle).translated(x, y))
