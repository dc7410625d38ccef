"""One property in the inspector's grid: its label, its field, and a remark or a fault below."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QGridLayout, QLabel, QToolButton

from pixloom.app.inspector import fields, sliders
from pixloom.app.inspector.grid import GridField
from pixloom.app.inspector.name_fields import FormulasField, NamesField
from pixloom.app.inspector.properties import Property
from pixloom.app.widgets.controls import plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents.document import Document

_LABEL_WIDTH = 112


def show_text(label: QLabel, text: str, colour: str) -> None:
    """Show a text in one of the theme's colours, or hide the label if there is none."""
    palette = label.palette()
    if palette.color(QPalette.ColorRole.WindowText) != theme.colour(colour):
        palette.setColor(QPalette.ColorRole.WindowText, theme.colour(colour))
        label.setPalette(palette)
    label.setText(text)
    label.setVisible(bool(text))


def _field(prop: Property, document: Document) -> fields.Field:
    match prop.editor, prop.parameter:
        case "number", parameter if parameter:
            return sliders.NumberField(parameter)
        case "channels", parameter if parameter:
            return sliders.ChannelsField(parameter, prop.channels)
        case "grid", parameter if parameter:
            return GridField(parameter)
        case "choice", _:
            return fields.ChoiceField(prop)
        case "column" | "columns" | "formula" | "layer", _:
            return NamesField(prop)
        case "formulas", _:
            return FormulasField()
        case "path", _:
            return fields.PathField(prop, document)
        case "switch", _:
            return fields.SwitchField()
        case "lines", _:
            return fields.LinesField()
        case "fixed", _:
            return fields.FixedField()
    return fields.TextField(prop)


class PropertyRow(QObject):
    edited = Signal(object, object, object)
    """The row, the value, and the key of its drag."""
    menu_wanted = Signal(object)

    def __init__(self, prop: Property, document: Document, grid: QGridLayout) -> None:
        super().__init__(grid)
        self.prop, self.field, self.remark = prop, _field(prop, document), fields.text_label()
        self._refusal = self._fault = ""
        self._shown: object = None
        self._label, self.button = QLabel(), QToolButton() if prop.port else None
        self._label.setTextFormat(Qt.TextFormat.PlainText)
        elide = self._label.fontMetrics().elidedText
        self._label.setText(elide(prop.label, Qt.TextElideMode.ElideMiddle, _LABEL_WIDTH))
        self._label.setToolTip(plain_tip("\n".join(filter(None, (prop.label, prop.hint)))))
        if prop.parameter and prop.hint:
            self.field.setToolTip(plain_tip(prop.hint))
        self._label.setMinimumHeight(self._label.fontMetrics().height() + 8)
        if self.button:
            self.button.setIcon(theme.icon("dots-vertical", "muted"))
            self.button.setAutoRaise(True)
            self.button.setToolTip("Reset it, or wire it from a variable")
            self.button.clicked.connect(self._want_menu)
        self.field.edited.connect(self._report)
        self.field.typed.connect(self._read)
        if isinstance(self.field, GridField):
            self.field.refused.connect(self.refuse)

    def place(self, grid: QGridLayout, index: int) -> None:
        y, top = 2 * index, Qt.AlignmentFlag.AlignTop
        grid.addWidget(self._label, y, 0, top)
        grid.addWidget(self.field, y, 1, 1, 1 if self.button else 2)
        grid.addWidget(self.remark, y + 1, 1, 1, 2)
        if self.button:
            grid.addWidget(self.button, y, 2, top)

    def remove(self, grid: QGridLayout) -> None:
        """Deletion is deferred, since one of the row's own signals may be running."""
        self.blockSignals(True)
        for widget in filter(None, (self._label, self.field, self.remark, self.button)):
            grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self.deleteLater()

    def show(self, prop: Property, fault: str) -> None:
        if prop.value != self.prop.value:
            self._refusal = ""
        self.prop, self._fault = prop, fault
        if (shown := (repr(prop.value), prop.remark, prop.vocabulary, fault)) == self._shown:
            return  # each step of a drag shows all rows again
        self._shown = shown
        if isinstance(self.field, NamesField | FormulasField):
            self.field.offer(prop.vocabulary)
        self.field.show_value(prop.value)
        self._remark()

    def refuse(self, reason: str) -> None:
        """Each edit comes by here, since the field may now hold something else than the value."""
        self._refusal, self._shown = reason, None
        self._remark()

    def _remark(self) -> None:
        wrong = self._refusal or self._fault
        colour = "error" if wrong else "warning" if "overrides" in self.prop.remark else "muted"
        show_text(self.remark, wrong or self.prop.remark, colour)

    def _want_menu(self) -> None:
        self.menu_wanted.emit(self)

    def _report(self, value: Any, drag: object) -> None:
        self.refuse("")
        self.edited.emit(self, value, drag)

    def _read(self, text: str) -> None:
        try:
            value = self.prop.read(text)
        except ValueError as error:
            self.refuse(str(error))
        else:
            self._report(value, None)
