"""The panes that show inlets and outlets."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from pixloom.runtime.ir.tensors import NDArray

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}


def _picture(array: NDArray) -> QImage:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in _FORMATS:
        return QImage()
    if array.dtype != np.uint8:
        values = np.nan_to_num(array.astype(np.float64))
        array = np.interp(values, (values.min(), values.max()), (0, 255)).astype(np.uint8)
    dense = np.ascontiguousarray(array)
    return QImage(
        dense.data, dense.shape[1], len(dense), dense.strides[0], _FORMATS[channels]
    ).copy()


class Pane(QWidget):
    def __init__(self, title: str, array: NDArray) -> None:
        super().__init__()
        self.title, self.picture = f"{title}  {array.dtype} {array.shape}", _picture(array)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignHCenter, self.title)
            room = self.rect().adjusted(0, 22, 0, 0)
            size = self.picture.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
            target = QRect(room.topLeft(), size)
            target.moveCenter(room.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.picture)


class Panes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._row = QHBoxLayout(self)
        self.panes: dict[str, Pane] = {}
        self.setMinimumHeight(260)

    def display(self, arrays: Mapping[str, NDArray]) -> None:
        for pane in self.panes.values():
            pane.deleteLater()
        self.panes = {title: Pane(title, array) for title, array in arrays.items()}
        for pane in self.panes.values():
            self._row.addWidget(pane)
