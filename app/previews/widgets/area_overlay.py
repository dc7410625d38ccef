"""A mask or a label image, drawn over a pane's image."""

from __future__ import annotations

import functools
import math

import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from pixloom.app.previews.models import colouring
from pixloom.app.previews.models.colouring import PALETTE, SELECTED, Colour, LayerStyle
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.previews.widgets.image_view import ImageView
from pixloom.app.previews.widgets.overlays import Overlay, ShapeOverlay
from pixloom.runtime.ir.tensors import NDArray

_EDGE = 128
"""Added to a colour's index at an object's border."""
_OWN, _CHOSEN = len(PALETTE) + 1, len(PALETTE) + 2


@functools.lru_cache(16)
def _colour_table(own: Colour, opacity: float) -> list[int]:
    fill, table = round(255 * opacity), [0] * 256
    for index, (red, green, blue) in enumerate([*PALETTE, own, SELECTED], 1):
        table[index] = QColor(red, green, blue, max(fill, 130) if index == _CHOSEN else fill).rgba()
        table[index + _EDGE] = QColor(red, green, blue).rgba()
    return table


def _halved(image: NDArray) -> NDArray:
    """The maximum of each 2×2 block of a u8 image."""
    import cv2

    if any(odd := [side % 2 for side in image.shape]):
        image = cv2.copyMakeBorder(image, 0, odd[0], 0, odd[1], cv2.BORDER_CONSTANT)
    pairs = np.maximum(image[::2], image[1::2]).reshape(len(image) // 2, -1, 2)
    return np.asarray(np.maximum(*cv2.split(pairs)))


class AreaOverlay(Overlay):
    """A mask or labels: tinted areas, with borders that are one point wide at any zoom."""

    def __init__(
        self, name: str, picture: Picture, style: LayerStyle, shapes: ShapeOverlay | None = None
    ) -> None:
        """With `shapes`, it shows only the objects of that table, and in its rows' colours."""
        super().__init__(name, picture, style)
        self.shapes, self.table = shapes, shapes.name if shapes else ""
        self._halves: list[NDArray] = []
        self._coloured_by: object = None
        self._drawn: tuple[object, QImage] | None = None

    def select(self, rows: NDArray) -> None:
        self.selected, self._halves, self._drawn = rows, [], None

    def row_at(self, at: complex, scale: float) -> int | None:
        labels, x, y = self.picture.array, round(at.real), round(at.imag)
        if not (self.shapes and 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1]):
            return None
        rows = np.flatnonzero(self.shapes.picture.array["label"] == labels[y, x])
        return int(rows[0]) if len(rows) and labels[y, x] else None

    def paint(self, painter: QPainter, view: ImageView) -> None:
        shown = (view.area() & QRectF(view.rect())).toAlignedRect()
        key = view.area(), shown, self.style.opacity, self.shapes and self.shapes.column
        if not shown.isEmpty():
            if self._drawn is None or self._drawn[0] != key:
                self._drawn = key, self._image(view, shown)
            painter.drawImage(QRectF(shown), self._drawn[1])

    def _image(self, view: ImageView, shown: QRect) -> QImage:
        """A part of the view, with a pixel for each of the screen's."""
        import cv2

        ratio, area = view.devicePixelRatioF(), view.area()
        times = max(0, math.floor(-math.log2(view.scale * ratio)))
        size = round(shown.width() * ratio), round(shown.height() * ratio)
        step = 1 / (view.scale * ratio * 2**times)
        x, y = (
            ((a - b) * ratio + 0.5) * step - 0.5
            for a, b in ((shown.x(), area.x()), (shown.y(), area.y()))
        )
        to_image = np.array([[step, 0, x], [0, step, y]])
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        indices = self._reduced(times)
        if step > 1:  # samples lie further apart than pixels, and would miss thin lines
            indices = cv2.dilate(indices, np.ones((2, 2), np.uint8))
        index = cv2.warpAffine(indices, to_image, size, flags=flags)
        if self.picture.is_mask:
            index = cv2.threshold(index, 0, _OWN, cv2.THRESH_BINARY)[1]
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        border = cv2.compare(cv2.erode(index, cross), index, cv2.CMP_NE)
        pixels = cv2.bitwise_or(index, border.astype(np.uint8) & _EDGE)
        image = QImage(pixels.data, *size, size[0], QImage.Format.Format_Indexed8)
        own = (self.shapes or self).style.colour
        image.setColorTable(_colour_table(own, self.style.opacity))
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

    def _reduced(self, times: int) -> NDArray:
        """The colours' indices, halved by their maximum, so that no speck vanishes."""
        column = self.shapes and self.shapes.column
        if not self._halves or column != self._coloured_by:
            self._halves, self._coloured_by = [self._indices()], column
        while len(self._halves) <= times:
            self._halves.append(_halved(self._halves[-1]))
        return self._halves[times]

    def _indices(self) -> NDArray:
        """0 for the background, or one more than the colour's place. A mask stays as it is."""
        values = self.picture.array
        if self.picture.is_mask:
            return values.view(np.uint8)
        if self.shapes is None:
            colours = colouring.colour_indices(np.arange(256)).astype(np.uint8) + 1
            return np.asarray(colours[values.astype(np.uint8)] * (values != 0))
        table, column = self.shapes.picture.array, self.shapes.column
        indices = np.full(len(table), _OWN, np.uint8)
        if column:
            indices[:] = colouring.colour_indices(table[column]) + 1
        indices[self.selected] = _CHOSEN
        labels = table["label"]
        is_present = (labels > 0) & (labels <= values.max())
        by_label = np.zeros(int(labels[is_present].max(initial=0)) + 2, np.uint8)
        by_label[labels[is_present].astype(np.intp)] = indices[is_present]
        return by_label.take(values, mode="clip")
