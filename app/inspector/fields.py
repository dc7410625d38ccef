"""The widgets that show one property each. They take new values in place, and keep their focus."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from pixloom.app.canvas.descriptions import shape_of
from pixloom.app.inspector.properties import Property
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document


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
        short = f"{value:g}"  # in full, 1e12 would be cut off and look like a smaller number
        return short if abs(value) >= 1e8 and float(short) == value else str(int(value))
    if isinstance(value, list | tuple) and all(map(_is_plain_word, value)):
        return ", ".join(value)
    if len(shape_of(value)) == 1 and all(isinstance(item, int | float) for item in value):
        return ", ".join(map(text_of, value))
    return json.dumps(value, ensure_ascii=False)


def _is_plain_word(item: Any) -> bool:
    """Whether it comes back from a list that is typed with commas and no quotes."""
    return isinstance(item, str) and item == item.strip() != "" and not set(item) & set(",[")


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
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


def _is_undo(event: QEvent) -> bool:
    """Whether Qt is asking a text field if it handles the undo or redo keys itself."""
    keys = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
    is_question = event.type() == QEvent.Type.ShortcutOverride
    return is_question and isinstance(event, QKeyEvent) and any(map(event.matches, keys))


class LineEdit(QLineEdit):
    """Reports its text when editing ends. Escape discards what was typed."""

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

    def event(self, event: QEvent) -> bool:
        return False if _is_undo(event) and not self.isModified() else super().event(event)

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
    def __init__(self, prop: Property, *after: QWidget) -> None:
        self.line = LineEdit(prop.hint if prop.parameter is None else "")
        super().__init__(self.line, *after)
        self.line.finished.connect(self.typed)

    def show_value(self, value: Any) -> None:
        self.line.show_text(text_of(value))


class PathField(TextField):
    def __init__(self, prop: Property, document: Document) -> None:
        buttons = {"file-outline": self._pick_file}
        if prop.keys[0] == "inlets":
            buttons["folder-outline"] = self._pick_folder
        self.buttons = [QToolButton() for _ in buttons]
        super().__init__(prop, *self.buttons)
        self._document = document
        for button, (icon, pick) in zip(self.buttons, buttons.items(), strict=True):
            button.setIcon(theme.icon(icon))
            button.setAutoRaise(True)
            button.setToolTip(f"Choose a {icon.removesuffix('-outline')}")
            button.clicked.connect(pick)

    def _pick_file(self) -> None:
        dialogs.choose_file(self.window(), "Choose a file", self._start(), self._take)

    def _pick_folder(self) -> None:
        dialogs.choose_folder(self.window(), "Choose a folder", self._start(), self._take)

    def _start(self) -> Path:
        return self._document.locate(self.line.text())

    def _take(self, chosen: Path) -> None:
        self.edited.emit(edits.written_path(self._document, chosen), None)


class _Lines(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.edit_key = object()
        """Renewed on focus, so that all that is typed until the focus leaves is one undo step."""
        self.setTabChangesFocus(True)
        self.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 12)

    def event(self, event: QEvent) -> bool:
        return False if _is_undo(event) else super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.edit_key = object()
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
        self.edited.emit(self.lines.toPlainText() or None, self.lines.edit_key)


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
    def __init__(self, prop: Property) -> None:
        self.box, self._choices = _Choices(), prop.choices
        super().__init__(self.box)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.addItems([prop.hint if c is None else text_of(c) for c in prop.choices])
        self.box.activated.connect(self._report)

    def show_value(self, value: Any) -> None:
        self.box.setPlaceholderText(text_of(value))
        self.box.setCurrentIndex(self._choices.index(value) if value in self._choices else -1)

    def _report(self, index: int) -> None:
        self.edited.emit(self._choices[index], None)
