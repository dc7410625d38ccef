"""The texts over a diagram: its wires' types from near, and its blocks' titles from afar.

They are placed together, and only when they are painted, so that none covers another.
"""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from pixloom.app.canvas import style
from pixloom.app.canvas.appearance import HEAD, WIDTH, PortId
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.wire_item import WireItem
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.arrange import GAP

LABEL_PIXELS, TITLE_PIXELS = 9, 10
_LINE, _CELL = 12, 128
_LABELLED = 0.62
"""Below this zoom, a wire's label is too small to read."""
_FARTHEST = 0.125
"""Below this zoom, a title would have room for under five letters."""


class Caption(NamedTuple):
    area: QRectF
    text: str
    colour: QColor


class _Room:
    """The areas that captions have taken, by the cells of a grid that they touch."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[QRectF]] = {}

    def take(self, area: QRectF) -> bool:
        left, top, right, bottom = (int(edge // _CELL) for edge in area.getCoords())
        cells = [
            self._cells.setdefault((x, y), [])
            for x in range(left, right + 1)
            for y in range(top, bottom + 1)
        ]
        if any(area.intersects(other) for cell in cells for other in cell):
            return False
        for cell in cells:
            cell.append(area)
        return True


class Captions:
    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._placed: list[Caption] = []
        self._placed_for: object = None

    def at(self, zoom: float) -> list[Caption]:
        """Labels are in the scene's coordinates, and titles in those times the zoom."""
        key = self._drawing.revision, theme.dark, min(zoom, style.TITLED), zoom >= _LABELLED
        if key != self._placed_for:
            self._placed_for = key
            self._placed = self._labels() if zoom >= _LABELLED else self._titles(zoom)
        return self._placed

    def paint(self, painter: QPainter, exposed: QRectF, zoom: float) -> None:
        is_near, centred = zoom >= style.TITLED, Qt.AlignmentFlag.AlignCenter
        painter.save()
        if not is_near:
            painter.scale(1 / zoom, 1 / zoom)
            exposed = QRectF(exposed.topLeft() * zoom, exposed.size() * zoom)
        painter.setFont(style.font(LABEL_PIXELS if is_near else TITLE_PIXELS))
        behind, ink = theme.colour("canvas"), theme.colour("text")
        behind.setAlpha(215)
        for area, text, colour in self.at(zoom):
            if area.intersects(exposed):
                painter.fillRect(area, behind if is_near else colour)
                painter.setPen(colour if is_near else ink)
                painter.drawText(area, centred, text)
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
                    labels.append(Caption(area, text, style.type_colour(items[0].dtype)))
                    break
        return labels

    def _titles(self, zoom: float) -> list[Caption]:
        """A title is as wide as it needs, up to the middle of the usual gaps beside its block."""
        room, titles = _Room(), []
        for block, item in self._drawing.blocks.items() if _FARTHEST <= zoom < style.TITLED else ():
            head = QPointF(item.x() + WIDTH / 2, item.y() + HEAD) * zoom
            colour = theme.colour(item.appearance.role)
            for span, most in ((WIDTH + GAP[0], 2), (WIDTH + GAP[0], 1), (WIDTH, 1)):
                lines = _wrapped(block.name, int(span * zoom) - 3, most)
                widest = max(style.text_width(line, TITLE_PIXELS) for line in lines)
                width = max(widest + 2, WIDTH * zoom)
                top = head.y() - max(HEAD * zoom, _LINE / 2)
                area = QRectF(head.x() - width / 2, top, width, _LINE * len(lines))
                if room.take(area):
                    titles.append(Caption(area, "\n".join(lines), colour))
                    break
        return titles


@functools.lru_cache(4096)
def _wrapped(name: str, width: int, most: int) -> tuple[str, ...]:
    """A name in at most so many lines. It breaks between words if it can, and is cut at its end."""
    if most == 1 or style.text_width(name, TITLE_PIXELS) <= width:
        return (style.elided(name, width, TITLE_PIXELS),)
    fitting = [n for n in range(1, len(name)) if style.text_width(name[:n], TITLE_PIXELS) <= width]
    gaps = [gap.start() for gap in re.finditer("[_ ]", name) if gap.start() in fitting]
    cut = gaps[-1] if gaps else min(max(fitting, default=1), max(len(name) - 3, 1))
    return name[:cut], *_wrapped(name[cut:].lstrip("_ "), width, most - 1)
