"""What was painted on a widget, kept so that the next paint can copy it."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from pixloom.app.widgets.theme import theme


class KeptPainting:
    def __init__(self, widget: QWidget, paint: Callable[[QPainter], None]) -> None:
        """`paint` must cover the whole widget."""
        self._widget, self._paint = widget, paint
        self._image = QImage()
        self._key: object = None

    def draw(self, painter: QPainter, key: object) -> None:
        """`key` holds all that the painting depends on, besides the widget's size and the theme."""
        widget, ratio = self._widget, self._widget.devicePixelRatioF()
        key, size = (key, widget.size(), ratio, theme.dark), widget.size() * ratio
        if key != self._key:
            if self._image.size() != size:
                self._image = QImage(size, QImage.Format.Format_RGB32)
            self._image.setDevicePixelRatio(ratio)
            with QPainter(self._image) as own:
                own.setFont(widget.font())
                self._paint(own)
            self._key = key
        painter.drawImage(0, 0, self._image)
