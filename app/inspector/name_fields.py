"""The fields for columns and formulas: a list to choose from, and names that complete."""

from __future__ import annotations

import functools
import re
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, Qt
from PySide6.QtGui import QActionGroup, QKeyEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCompleter, QHeaderView, QTreeView, QVBoxLayout, QWidget

from pixloom.app.inspector.fields import Field, LineEdit, text_of
from pixloom.app.inspector.properties import Property
from pixloom.app.inspector.vocabulary import Vocabulary, Word
from pixloom.app.widgets.controls import plain_label, popup_menu, tool_button
from pixloom.app.widgets.theme import theme

_TOKEN = re.compile(r""""[^"]*"?|'[^']*'?|[\w.]*`[^`]*`?|[\w.]+|.""")
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ONE_NAME = ("column", "layer")
_NOTHING_TO_LIST = (
    "Wire a table to list its columns",
    "Layers are listed once the network is compiled for its inputs",
)


class CompletingLine(LineEdit):
    """Offers the words that begin like the one before the cursor. Tab takes the first."""

    def __init__(self, hint: str = "") -> None:
        super().__init__(hint)
        self.words: tuple[Word, ...] = ()
        self._completer: QCompleter | None = None
        self.textEdited.connect(self._offer)

    @property
    def offers(self) -> QTreeView | None:
        """The list of words, while it shows."""
        popup = self._completer and self._completer.popup()
        return popup if isinstance(popup, QTreeView) and popup.isVisible() else None

    def event(self, event: QEvent) -> bool:
        is_key = event.type() == QEvent.Type.KeyPress
        if is_key and isinstance(event, QKeyEvent) and (offers := self.offers):
            chosen, is_tab = offers.currentIndex(), event.key() == Qt.Key.Key_Tab
            if is_tab or (event.key() in _ENTER and chosen.isValid()):
                self._take(chosen if chosen.isValid() else offers.model().index(0, 0))
                return True
            if event.key() in (*_ENTER, Qt.Key.Key_Escape):
                offers.hide()
            if event.key() == Qt.Key.Key_Escape:
                return True
        return super().event(event)

    def _begun(self) -> str:
        return "".join(_TOKEN.findall(self.text()[: self.cursorPosition()])[-1:])

    def _offer(self) -> None:
        begun = self._begun().casefold()
        found = [
            word
            for word in (self.words if begun else ())
            if word.text.casefold().lstrip("`").startswith(begun.lstrip("`"))
        ]
        is_whole = any(word.text == self._begun() for word in found)
        if len(found) <= is_whole:
            if offers := self.offers:
                offers.hide()
            return
        completer = self._completer = self._completer or self._new_completer()
        model, popup = completer.model(), completer.popup()
        assert isinstance(model, QStandardItemModel) and isinstance(popup, QTreeView)
        model.setRowCount(0)
        for word in found:
            remark = QStandardItem(word.remark)
            remark.setForeground(theme.colour("muted"))
            model.appendRow([QStandardItem(word.text), remark])
        popup.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        popup.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        completer.complete()
        popup.setCurrentIndex(QModelIndex())  # so Enter keeps what is typed, until one is chosen

    def _new_completer(self) -> QCompleter:
        completer, popup = QCompleter(self), QTreeView()
        completer.setModel(QStandardItemModel(0, 2, completer))
        completer.setPopup(popup)
        popup.setHeaderHidden(True)
        popup.setRootIsDecorated(False)
        popup.setMinimumWidth(180)
        popup.setAllColumnsShowFocus(True)
        popup.setStyleSheet("QTreeView { border: 1px solid palette(highlight) }")
        popup.header().setStretchLastSection(False)
        completer.setWidget(self)
        popup.clicked.connect(self._take)
        return completer

    def _take(self, index: QModelIndex) -> None:
        word, length = index.siblingAtColumn(0).data(), len(self._begun())
        self.setSelection(self.cursorPosition() - length, length)
        self.insert(word)
        if offers := self.offers:
            offers.hide()


class NamesField(Field):
    """A column, several columns, a formula or a layer. Its button lists the columns or layers."""

    def __init__(self, prop: Property) -> None:
        self.line = CompletingLine()
        hint = f"Choose a {'layer' if prop.editor == 'layer' else 'column'}"
        self.button = tool_button("chevron-down", hint, self._list_columns, size=14)
        super().__init__(self.line, self.button)
        self.layout().setSpacing(0)  # type: ignore[union-attr]
        self._editor, self._columns = prop.editor, tuple[Word, ...]()
        self._value: Any = None
        self.line.finished.connect(self.typed)

    def offer(self, vocabulary: Vocabulary) -> None:
        self._columns, self.line.words = vocabulary.columns, vocabulary.columns + vocabulary.others
        self.button.setVisible(bool(self._columns) or self._editor != "formula")

    def show_value(self, value: Any) -> None:
        self._value = value
        self.line.show_text(text_of(value))

    def _list_columns(self) -> None:
        menu = popup_menu(self.line)  # a line's own popup doesn't end its editing
        chosen = self._value if isinstance(self._value, list | tuple) else [self._value]
        if self._editor == "layer":
            menu.setStyleSheet("QMenu { menu-scrollable: 1 }")  # a network has hundreds
            menu.addAction("No layer").triggered.connect(lambda: self._choose(""))
        if not self._columns:
            menu.addAction(_NOTHING_TO_LIST[self._editor == "layer"]).setEnabled(False)
        only_one = QActionGroup(menu)
        only_one.setExclusive(self._editor in _ONE_NAME)
        for name, kind in self._columns:
            action = menu.addAction(f"{plain_label(name)}\t{kind}")
            action.triggered.connect(lambda _=False, name=name: self._choose(name))
            only_one.addAction(action).setCheckable(self._editor != "formula")
            action.setChecked(name in chosen)
        menu.popup(self.line.mapToGlobal(self.line.rect().bottomLeft()))

    def _choose(self, name: str) -> None:
        if self._editor == "formula":
            self.line.setFocus()
            self.line.insert(name)
            return
        self.line.setModified(False)
        if self._editor in _ONE_NAME:
            self.edited.emit(name, None)
        else:
            old = list(self._value) if isinstance(self._value, list | tuple) else []
            self.edited.emit([c for c in old if c != name] if name in old else [*old, name], None)


class FormulasField(Field):
    """A line for each formula, and an empty one for the next. Clearing a line removes it."""

    def __init__(self) -> None:
        holder = QWidget()
        super().__init__(holder)
        self.lines: list[CompletingLine] = []
        self._column, self._words = QVBoxLayout(holder), tuple[Word, ...]()
        self._values: list[str] = []
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(2)

    def offer(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary.columns + vocabulary.others
        for line in self.lines:
            line.words = self._words

    def show_value(self, value: Any) -> None:
        self._values = list(map(text_of, value if isinstance(value, list | tuple) else [value]))
        texts = [*self._values, ""]
        while len(self.lines) < len(texts):
            line = CompletingLine("name = formula")
            line.words = self._words
            line.finished.connect(functools.partial(self._report, len(self.lines)))
            self._column.addWidget(line)
            if self.lines:
                self.setTabOrder(self.lines[-1], line)
            self.lines.append(line)
        self.setFocusProxy(self.lines[0])
        for index, line in enumerate(self.lines):
            line.setVisible(index < len(texts))
            line.show_text(texts[index] if index < len(texts) else "")

    def _report(self, index: int, text: str) -> None:
        values = [*self._values[:index], text.strip(), *self._values[index + 1 :]]
        self.edited.emit([value for value in values if value], None)
