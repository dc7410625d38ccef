"""The widgets that show one property each. They take new values in place, and keep their focus."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QSlider,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.canvas.descriptions import shape_of
from pixloom.app.inspector.properties import Property
from pixloom.app.theme import theme
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.ir.dtypes import DType, u16
from pixloom.runtime.language.parameters import Parameter, Typed

_WHOLE_SPAN = 1024
"""A slider covers all of a range up to this wide, and of a wider one the part near its value."""


def text_label(text: str = "") -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def text_of(value: Any) -> str:
    """A value as it is typed."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    text = json.dumps(value, ensure_ascii=False)
    is_flat = len(shape_of(value)) == 1 and not any(isinstance(item, str) for item in value)
    return text[1:-1] if is_flat else text


class Field(QWidget):
    edited = Signal(object, object)
    """The value, and a key that is the same for all values of one drag."""
    typed = Signal(str)

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for part in parts:
            layout.addWidget(part)
        self.setFocusProxy(parts[0])

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


class _Line(QLineEdit):
    """It reports a text when it is finished, and Escape takes the typing back."""

    finished = Signal(str)

    def __init__(self, hint: str = "") -> None:
        super().__init__()
        self._shown = ""
        self.setPlaceholderText(hint)
        self.setMinimumWidth(40)
        self.setMaxLength(1 << 24)
        self.editingFinished.connect(self._finish)

    def show_text(self, text: str) -> None:
        self._shown = text
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._shown)
        else:
            super().keyPressEvent(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.finished.emit(self.text())
            self.show_text(self._shown)  # in its normal form, or as it was if it is refused


class TextField(Field):
    def __init__(self, shown: Property, *after: QWidget) -> None:
        self.line = _Line(shown.hint if shown.parameter is None else "")
        super().__init__(self.line, *after)
        self.line.finished.connect(self.typed)

    def show_value(self, value: Any) -> None:
        self.line.show_text(text_of(value))


class PathField(TextField):
    def __init__(self, shown: Property, document: Document) -> None:
        buttons = {"file-outline": self._pick_file}
        if shown.keys[0] == "inlets":
            buttons["folder-outline"] = self._pick_folder
        self.buttons = [QToolButton() for _ in buttons]
        super().__init__(shown, *self.buttons)
        self._document = document
        for button, (icon, pick) in zip(self.buttons, buttons.items(), strict=True):
            button.setIcon(theme.icon(icon))
            button.setAutoRaise(True)
            button.setToolTip(f"Choose a {icon.removesuffix('-outline')}")
            button.clicked.connect(pick)

    def _pick_file(self) -> None:
        self._take(QFileDialog.getOpenFileName(self, "Choose a file", self._start())[0])

    def _pick_folder(self) -> None:
        self._take(QFileDialog.getExistingDirectory(self, "Choose a folder", self._start()))

    def _start(self) -> str:
        return str(self._document.locate(self.line.text()))

    def _take(self, chosen: str) -> None:
        if chosen:
            self.edited.emit(edits.written_path(self._document, Path(chosen)), None)


class _Lines(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.visit = object()
        """What is typed in one visit is one step."""
        self.setTabChangesFocus(True)
        self.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 12)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.visit = object()
        super().focusInEvent(event)


class LinesField(Field):
    def __init__(self) -> None:
        self.lines = _Lines()
        super().__init__(self.lines)
        self.lines.textChanged.connect(self._report)

    def show_value(self, value: Any) -> None:
        if value != self.lines.toPlainText():
            with QSignalBlocker(self.lines):
                self.lines.setPlainText(value)

    def _report(self) -> None:
        self.edited.emit(self.lines.toPlainText() or None, self.lines.visit)


class FixedField(Field):
    def __init__(self) -> None:
        self.label = text_label()
        super().__init__(self.label)

    def show_value(self, value: Any) -> None:
        self.label.setText(value)


class SwitchField(Field):
    def __init__(self) -> None:
        self.box = QCheckBox()
        super().__init__(self.box)
        self.box.clicked.connect(self._report)

    def show_value(self, value: Any) -> None:
        self.box.setChecked(value is True)

    def _report(self) -> None:
        self.edited.emit(self.box.isChecked(), None)


class _Choices(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the inspector changes no value


class ChoiceField(Field):
    def __init__(self, shown: Property) -> None:
        self.box, self._choices = _Choices(), shown.choices
        super().__init__(self.box)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.addItems([shown.hint if c is None else text_of(c) for c in shown.choices])
        self.box.activated.connect(self._report)

    def show_value(self, value: Any) -> None:
        self.box.setPlaceholderText(text_of(value))
        self.box.setCurrentIndex(self._choices.index(value) if value in self._choices else -1)

    def _report(self, index: int) -> None:
        self.edited.emit(self._choices[index], None)


class _Slider(QSlider):
    """It jumps to a click, which is then the start of a drag."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.drag: object = None
        self.setMinimumWidth(40)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.drag = object()
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.drag:
            grip = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
            x, span = round(event.position().x()) - grip // 2, self.width() - grip
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.drag = None
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberField(Field):
    def __init__(self, parameter: Parameter) -> None:
        self.slider, self.line, self._parameter = _Slider(), _Line(), parameter
        super().__init__(self.slider, self.line)
        self.setFocusProxy(self.line)
        self.line.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00000") + 12)
        self._number: float = 0
        self._low = self._high = self._step = 0.0
        self.line.finished.connect(self.typed)
        self.slider.valueChanged.connect(self._report)
        self.slider.sliderReleased.connect(self._span)

    def show_value(self, value: Any) -> None:
        self.line.show_text(text_of(value))
        is_number = isinstance(value, int | float) and abs(value) < 1e300
        self._number = value if is_number else 0
        if not self.slider.drag:
            self._span()

    def _span(self) -> None:
        """Move the slider to the value, after widening it if the value is at its end."""
        (low, high), dtype, number = self._parameter.bounds, self._parameter.dtype, self._number
        if not (self._step and self._low <= number < self._high):
            is_whole = isinstance(dtype, DType) and dtype.is_integer
            if high - low > _WHOLE_SPAN and not (dtype is u16 and number > 4095):
                reach = 10.0 ** math.ceil(math.log10(1.5 * abs(number) or 1))
                reach = max(reach, 100 * is_whole, 4095 * (dtype is u16))
                near = max(low, -reach * (number < 0))
                low, high = near, min(high, max(near, 0) + reach)
            step = 1 if is_whole else 10.0 ** math.floor(math.log10((high - low) / 500 or 1))
            if self._parameter.odd:
                low, step = low // 2 * 2 + 1, 2
            self._low, self._high, self._step = low, high, max(step, (high - low) // 2**30)
        with QSignalBlocker(self.slider):
            steps = math.floor((self._high - self._low) / self._step + 1e-6)
            self.slider.setRange(0, steps)
            self.slider.setPageStep(max(1, steps // 10))
            self.slider.setValue(round(min(max((number - self._low) / self._step, 0), steps)))

    def _report(self, position: int) -> None:
        number = min(float(f"{self._low + position * self._step:.12g}"), self._high)
        self.edited.emit(int(number) if number == int(number) else number, self.slider.drag or self)


class ChannelsField(Field):
    """A number for each channel. One number in the document stands for all of them."""

    def __init__(self, parameter: Parameter, channels: int) -> None:
        column = QWidget()
        super().__init__(column)
        layout = QVBoxLayout(column)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        self.numbers = [NumberField(parameter) for _ in range(channels)]
        self._values: list[Any] = []
        for number in self.numbers:
            layout.addWidget(number)
            number.edited.connect(self._report)
            number.typed.connect(self._read)

    def show_value(self, value: Any) -> None:
        values = list(value) if isinstance(value, list | tuple) and value else [value or 0]
        self._values = (values + values[-1:] * len(self.numbers))[: len(self.numbers)]
        for number, each in zip(self.numbers, self._values, strict=True):
            number.show_value(each)

    def _with(self, value: Any) -> list[Any]:
        sender = self.sender()
        return [
            value if n is sender else v for n, v in zip(self.numbers, self._values, strict=True)
        ]

    def _report(self, value: Any, drag: object) -> None:
        self.edited.emit(self._with(value), drag)

    def _read(self, text: str) -> None:
        self.edited.emit(Typed(", ".join(map(str, self._with(text)))), None)
