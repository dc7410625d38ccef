"""Small widgets that follow the theme, and that show users' text as text."""

from __future__ import annotations

import csv
import html
import io
from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QObject, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QToolButton,
    QWidget,
)

from pixloom.app.widgets.theme import theme

ARROWS = {
    Qt.Key.Key_Left: QPoint(-1, 0),
    Qt.Key.Key_Right: QPoint(1, 0),
    Qt.Key.Key_Up: QPoint(0, -1),
    Qt.Key.Key_Down: QPoint(0, 1),
}


def plain_tip(text: str) -> str:
    """A tooltip for this text. Qt would take tags in it as markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'


def plain_label(text: str) -> str:
    """The text for a menu, a tab or a button, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def copy_cells(rows: Iterable[Iterable[object]]) -> None:
    """Put them on the clipboard as a spreadsheet takes them."""
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
    QGuiApplication.clipboard().setText(text.getvalue())


def popup_menu(parent: QWidget) -> QMenu:
    """A menu that is shown once."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def busy_bar() -> QProgressBar:
    """A bar that moves while work of unknown length goes on. It starts hidden."""
    return QProgressBar(maximum=0, maximumWidth=120, maximumHeight=10, visible=False)


class Caption(QLabel):
    """One line, cut short where it doesn't fit, so that a new text never moves the layout."""

    def __init__(self, text: str = "", bold: bool = False, muted: bool = False) -> None:
        super().__init__()
        self._text, self._colour = text, "muted" if muted else "text"
        font = self.font()
        font.setBold(bold)
        self.setFont(font)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.setPen(theme.colour(self._colour))
            painter.drawText(room, self.alignment(), text)


class WrappingButton(QPushButton):
    """A button whose text takes as many lines as it needs. A click leaves the focus where it is."""

    _FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextHideMnemonic
    _PAD = 6

    def __init__(self) -> None:
        super().__init__()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def heightForWidth(self, width: int) -> int:
        room = QRect(0, 0, width - 2 * self._PAD, 0)
        text = self.fontMetrics().boundingRect(room, self._FLAGS, self.text())
        return text.height() + 2 * self._PAD

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        with QPainter(self) as painter:
            self.style().drawControl(
                QStyle.ControlElement.CE_PushButtonBevel, option, painter, self
            )
            room = self.rect().adjusted(self._PAD, 0, -self._PAD, 0)
            painter.drawText(room, self._FLAGS, self.text())


class _ThemedIcon(QObject):
    def __init__(self, owner: QAbstractButton | QAction) -> None:
        super().__init__(owner)
        self.name = ""
        theme.changed.connect(self.apply)

    def apply(self) -> None:
        owner = self.parent()
        assert isinstance(owner, QAbstractButton | QAction)
        owner.setIcon(theme.icon(self.name))


def set_icon(owner: QAbstractButton | QAction, name: str) -> None:
    """Give a button or an action an icon that changes with the theme."""
    icon = owner.findChild(_ThemedIcon) or _ThemedIcon(owner)
    icon.name = name
    icon.apply()


def tool_button(
    icon: str,
    tip: str,
    slot: Callable[[], object] | None = None,
    checkable: bool = False,
    size: int = 18,
) -> QToolButton:
    button = QToolButton()
    set_icon(button, icon)
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.setAutoRaise(True)
    button.setCheckable(checkable)
    button.setIconSize(QSize(size, size))
    if slot:
        button.clicked.connect(lambda: slot())
    return button


class Notice(QFrame):
    """A bar with a message and buttons. Unlike a dialog, it doesn't interrupt the user."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = QLabel()
        self.buttons: dict[str, QPushButton] = {}
        self.label.setTextFormat(Qt.TextFormat.PlainText)
        self.label.setWordWrap(True)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 4, 4, 4)
        self._row.addWidget(self.label, 1)
        self.hide()

    def say(self, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.label.setText(text)
        self.buttons = {label: QPushButton(label) for label in answers}
        for label, button in self.buttons.items():
            button.clicked.connect(lambda _=False, answer=answers[label]: answer())
            self._row.addWidget(button)
            button.show()
        self.show()
