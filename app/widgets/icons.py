"""Material Design icons, drawn from the font that qtawesome ships.

Importing qtawesome itself would build every class of Qt and load a dozen fonts, which delays the
editor's start by a sixth of a second.
"""

from __future__ import annotations

import functools
import importlib.util
import json
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_GLYPH_SHARE = 0.875
"""Of an icon's height."""


@functools.cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point in hexadecimal."""
    package = importlib.util.find_spec("qtawesome")
    assert package is not None and package.origin is not None
    files = {f.suffix: f for f in Path(package.origin).parent.glob("fonts/materialdesignicons6-*")}
    number = QFontDatabase.addApplicationFontFromData(files[".ttf"].read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], json.loads(files[".json"].read_bytes())


class _Glyph(QIconEngine):
    def __init__(self, text: str, colour: QColor, disabled: QColor) -> None:
        super().__init__()
        self._text, self._colour, self._disabled = text, colour, disabled

    def clone(self) -> QIconEngine:
        return _Glyph(self._text, self._colour, self._disabled)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont(_font()[0])
        font.setPixelSize(max(round(_GLYPH_SHARE * rect.height()), 1))
        painter.save()
        painter.setFont(font)
        painter.setPen(self._disabled if mode is QIcon.Mode.Disabled else self._colour)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._text)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(0, 0), size), mode, state)
        return pixmap


def icon(name: str, colour: QColor, disabled: QColor) -> QIcon:
    return QIcon(_Glyph(chr(int(_font()[1][name], 16)), colour, disabled))
