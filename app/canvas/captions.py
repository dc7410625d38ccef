"""The texts over a diagram: its wires' types from near, and its blocks' titles from afar.

They are placed together, and only when they are painted, so that none covers another.
"""

from __future__ import annotations

import functools
import math
import re
from collections import defaultdict
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from pixloom.app.canvas import style
from pixloom.app.canvas.appearance import HEAD, WIDTH, PortId
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.wire_item import WireItem
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.arrange import GAP

LABEL_PIXELS, TITLE_PIXELS = 9, 10
_LINE = 12
_LABELLED = 0.62
"""Below this zoom, a wire's label is too small to read."""
_NARROWEST = 0.7
"""How far a title's letters are condensed before it is cut."""
_FARTHEST = 0.1
"""Below this zoom, a title would have room for under five letters."""


class Caption(NamedTuple):
    area: QRectF
    text: str
    colour: str
    """The name of a label's type, or of a title's role."""


class _Room:
    """The areas that captions have taken, by the lines of text that they touch."""

    def __init__(self) -> None:
        self._bands: dict[int, list[tuple[float, ...]]] = defaultdict(list)

    def take(self, area: QRectF) -> bool:
        left, top, right, bottom = edges = area.getCoords()
        bands = [self._bands[y] for y in range(int(top // _LINE), int(bottom // _LINE) + 1)]
        for band in bands:
            for other in band:
                if other[0] < right and left < other[2] and other[1] < bottom and top < other[3]:
                    return False
        for band in bands:
            band.append(edges)
        return True


class Captions:
    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._placed: list[Caption] = []
        self._placed_for: object = None

    def at(self, zoom: float) -> list[Caption]:
        """Labels are in the scene's coordinates, and titles in those times the zoom."""
        key = self._drawing.revision, min(zoom, style.TITLED), zoom >= _LABELLED
        if key != self._placed_for:
            self._placed_for = key
            self._placed = self._labels() if zoom >= _LABELLED else self._titles(zoom)
        return self._placed

    def paint(self, painter: QPainter, exposed: QRectF, zoom: float) -> None:
        painter.save()
        if zoom >= style.TITLED:
            behind = theme.colour("canvas")
            behind.setAlpha(215)
            painter.setFont(style.font(LABEL_PIXELS))
            for area, text, colour in self.at(zoom):
                if area.intersects(exposed):
                    painter.fillRect(area, behind)
                    painter.setPen(style.type_colour(colour))
                    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
        else:
            painter.scale(1 / zoom, 1 / zoom)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            exposed = QRectF(exposed.topLeft() * zoom, exposed.size() * zoom)
            look = theme.dark, painter.device().devicePixelRatioF()
            for area, text, colour in self.at(zoom):
                if area.intersects(exposed):
                    painter.drawImage(area.topLeft(), _plate(text, area.width(), colour, *look))
        painter.restore()

    def _labels(self) -> list[Caption]:
        """One for each output, beside it. Without room it loses its size, and then it goes."""
        drawing, room, labels = self._drawing, _Room(), []
        leaving: dict[PortId, list[WireItem]] = {}
        for item in drawing.wires.values():
            if item.label and item.isVisible():
                leaving.setdefault(item.start, []).append(item)
        for items in leaving.values():
            (x, y), label = items[0].route.points[0], items[0].label
            heights = [point[1] - y for item in items for point in item.route.points[1:3]]
            rises = min(heights) < -_LINE and max(heights) < _LINE
            tops = (y - _LINE - 2, y + 2)[:: -1 if rises else 1]
            for text, top in ((t, top) for t in (label, label.split()[0]) for top in tops):
                width = style.text_width(text, LABEL_PIXELS) + 2
                corners = (x + 6, top), (x + 10 + width, top + _LINE)
                area = QRectF(x + 6, top, width, _LINE)
                if not drawing.obstacles.cover(*corners, 0) and room.take(area):
                    labels.append(Caption(area, text, items[0].dtype or ""))
                    break
        return labels

    def _titles(self, zoom: float) -> list[Caption]:
        """A title is as wide as it needs, up to the middle of the usual gaps beside its block."""
        room, titles, wide = _Room(), [], int((WIDTH + GAP[0]) * zoom) - 4
        spans = (wide, 2), (wide, 1), (int(WIDTH * zoom) - 3, 1)
        for block, item in self._drawing.blocks.items() if _FARTHEST <= zoom < style.TITLED else ():
            x, y = item.x(), item.y()
            middle, top = (x + WIDTH / 2) * zoom, (y + HEAD) * zoom - max(HEAD * zoom, _LINE / 2)
            for span, most in spans:
                text, width, height = _title(block.name, span, most, spans[-1][0] + 3)
                area = QRectF(middle - width / 2, top, width, height)
                if room.take(area):
                    titles.append(Caption(area, text, item.appearance.role))
                    break
        return titles


@functools.lru_cache(4096)
def _title(name: str, room: int, most: int, least: int) -> tuple[str, int, int]:
    """Its text, width and height."""
    lines = _wrapped(name, room, most)
    widest = max(style.text_width(line, TITLE_PIXELS) for line in lines)
    return "\n".join(lines), max(min(math.ceil(widest), room) + 2, least), _LINE * len(lines)


@functools.lru_cache(2048)
def _plate(text: str, width: float, role: str, is_dark: bool, density: float) -> QImage:
    """A title on its block's colour. Hundreds of these are painted for each edit."""
    area = QRectF(0, 0, width, _LINE * (text.count("\n") + 1))
    image = QImage((area.size() * density).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(density)
    image.fill(theme.colour(role))
    with QPainter(image) as painter:
        painter.setFont(style.font(TITLE_PIXELS))
        painter.setPen(theme.colour("text"))
        widest = max(style.text_width(line, TITLE_PIXELS) for line in text.split("\n"))
        squeeze = min((width - 2) / max(widest, 1), 1)
        painter.scale(squeeze, 1)
        area.setWidth(width / squeeze)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return image


def _wrapped(name: str, room: int, most: int) -> list[str]:
    """A name in one line, or in two that part between its words. What is still too long is cut."""

    def widest(lines: list[str]) -> float:
        return max(style.text_width(line, TITLE_PIXELS) for line in lines)

    lines = [name]
    if most > 1 and widest(lines) > room:
        gaps = (gap.start() for gap in re.finditer("(?<=.)[_ ](?=.)", name))
        lines = min(([name[:at], name[at + 1 :]] for at in gaps), key=widest, default=lines)
    return [style.elided(line, room / _NARROWEST, TITLE_PIXELS) for line in lines]
