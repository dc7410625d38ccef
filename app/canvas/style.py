"""The canvas's fonts, and the colours of the types."""

from __future__ import annotations

import functools

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF

from pixloom.app.widgets.theme import theme

LEGIBLE = 0.3
"""Below this zoom, a block shows no text and no ports."""
TITLED = 0.5
"""Below this zoom, titles keep their size on the screen."""

# type: (dark, light). Unsigned types are cool, signed ones warm, and floats pink.
_TYPES = {
    "u8": ("#5aa9ff", "#1f6fd6"),
    "u16": ("#3fd0c9", "#0a8c86"),
    "u32": ("#6fd37f", "#23913a"),
    "s8": ("#d8dc6a", "#80850f"),
    "s16": ("#f2c14e", "#ab7800"),
    "s32": ("#f59a52", "#c45c0a"),
    "s64": ("#cf9273", "#8f5230"),
    "f32": ("#f286d0", "#c2359a"),
    "f64": ("#b795ff", "#7447d8"),
    "bool": ("#e8e8e8", "#33373d"),
    "string": ("#b5c99a", "#5d7340"),
    "table": ("#9fb4d8", "#4c628a"),
}


def type_colour(name: str | None) -> QColor:
    """The colour of an element type or of `table`, and grey for any other name."""
    return _type_colour(name, theme.dark)


@functools.cache
def _type_colour(name: str | None, is_dark: bool) -> QColor:
    return QColor(_TYPES[name][not is_dark]) if name in _TYPES else theme.colour("wire")


@functools.cache
def font(pixels: int, bold: bool = False) -> QFont:
    made = QFont()
    made.setPixelSize(pixels)
    made.setBold(bold)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # the same width at any zoom
    return made


@functools.lru_cache(4096)
def text_width(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(font(pixels, bold)).horizontalAdvance(text)


@functools.lru_cache(4096)
def elided(text: str, width: float, pixels: int, bold: bool = False) -> str:
    return QFontMetricsF(font(pixels, bold)).elidedText(text, Qt.TextElideMode.ElideRight, width)
