"""A code editor: highlighting, line numbers, indentation, and faults marked at their lines."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import (
    QFontDatabase,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from pixloom.app.widgets.controls import plain_tip
from pixloom.app.widgets.find_bar import FindBar
from pixloom.app.widgets.theme import theme

_INDENT = 4
_COLOURS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "muted"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Name.Decorator, "warning"),
    (Token.Name.Function, "accent"),
    (Token.Name.Class, "accent"),
    (Token.Name.Builtin, "accent"),
    (Token.Name.Tag, "accent"),
)
_DELIMITERS = {"python": ('"""', '"""'), "c": ("/*", "*/")}
"""The delimiters of the strings or comments that can span lines, by language."""

_lexer = functools.cache(get_lexer_by_name)
"""Making one is slow, so an empty editor has none."""


class _Highlighter(QSyntaxHighlighter):
    """Lexes line by line. Inside a docstring or a comment, it prepends the opening delimiter."""

    def __init__(self, parent: QWidget, language: str) -> None:
        super().__init__(parent)
        self._language = language
        self._opening, self._closing = _DELIMITERS.get(language, ("\0", "\0"))
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        lead = self._opening if self.previousBlockState() == 1 else ""
        line = rest = lead + text
        is_open = False
        while (mark := self._closing if is_open else self._opening) in rest:
            rest, is_open = rest.partition(mark)[2], not is_open
        self.setCurrentBlockState(int(is_open))
        tokens = _lexer(self._language).get_tokens_unprocessed(line + "\n") if text else ()
        for start, token, word in tokens:
            if colour := next((name for kind, name in _COLOURS if token in kind), None):
                first = max(0, start - len(lead))
                self.setFormat(first, start - len(lead) + len(word) - first, theme.colour(colour))


class _Gutter(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self.parent()
        assert isinstance(editor, CodeEditor)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            painter.setFont(editor.font())
            for block, area in editor.visible_lines():
                line = block.blockNumber() + 1
                painter.setPen(theme.colour("error" if line in editor.faults else "muted"))
                room = QRect(0, area.top(), self.width() - 8, area.height())
                painter.drawText(room, Qt.AlignmentFlag.AlignRight, str(line))


class CodeEditor(QPlainTextEdit):
    def __init__(self, language: str, text: QTextDocument | None = None) -> None:
        super().__init__()
        self._faults: list[tuple[QTextCursor, str]] = []
        self._gutter, self.find_bar = _Gutter(self), FindBar(self)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF() + 0.5)
        if text is not None:
            self.setDocument(text)
        self.setFont(font)
        self.document().setDefaultFont(font)
        self._highlighter = _Highlighter(self, language)
        self._highlighter.setDocument(self.document())
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(" " * _INDENT))
        self.setViewportMargins(self.fontMetrics().horizontalAdvance("00000") + 4, 0, 0, 0)
        self.updateRequest.connect(lambda *_: self._gutter.update())

    @property
    def faults(self) -> dict[int, str]:
        """By line. A fault moves with its line as the text is edited."""
        return {cursor.blockNumber() + 1: message for cursor, message in self._faults}

    def mark(self, faults: Mapping[int, str]) -> None:
        self._faults = [(self._cursor_at(line), message) for line, message in faults.items()]
        tint, selections = theme.colour("error"), []
        tint.setAlpha(45)
        for cursor, _ in self._faults:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = cursor
            selection.format.setBackground(tint)
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(selection)
        self.setExtraSelections(selections)
        self.viewport().update()

    def go_to(self, line: int) -> None:
        self.setTextCursor(self._cursor_at(line))
        self.centerCursor()
        self.setFocus()

    def visible_lines(self) -> list[tuple[QTextBlock, QRect]]:
        block, lines = self.firstVisibleBlock(), []
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if area.top() > self.height():
                break
            lines.append((block, area))
            block = block.next()
        return lines

    def paintEvent(self, event: QPaintEvent) -> None:
        """Also draw each fault's message after the code of its line."""
        super().paintEvent(event)
        faults, metrics = self.faults, self.fontMetrics()
        with QPainter(self.viewport()) as painter:
            painter.setPen(theme.colour("error"))
            for block, area in self.visible_lines() if faults else ():
                if message := faults.get(block.blockNumber() + 1):
                    left = area.left() + metrics.horizontalAdvance(block.text() + "    ")
                    width = self.viewport().width() - left
                    text = metrics.elidedText(message, Qt.TextElideMode.ElideRight, width)
                    painter.drawText(QRect(left, area.top(), width, area.height()), 0, text)

    def viewportEvent(self, event: QEvent) -> bool:
        """A fault's whole message is its line's tooltip."""
        if isinstance(event, QHelpEvent):
            message = self.faults.get(self.cursorForPosition(event.pos()).blockNumber() + 1, "")
            QToolTip.showText(event.globalPos(), message and plain_tip(message), self)
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        room = self.contentsRect()
        self._gutter.setGeometry(room.x(), room.y(), self.viewportMargins().left(), room.height())
        self.find_bar.move(self.viewport().geometry().right() - self.find_bar.width(), room.y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, key, keys = self.textCursor(), event.key(), Qt.Key
        before = cursor.block().text()[: cursor.positionInBlock()]
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif key == keys.Key_Backtab or (key == keys.Key_Tab and cursor.hasSelection()):
            self._shift_lines(key == keys.Key_Tab)
        elif key == keys.Key_Tab:
            self.insertPlainText(" " * (_INDENT - len(before) % _INDENT))
        elif key in (keys.Key_Return, keys.Key_Enter):
            indent = before[: len(before) - len(before.lstrip())]
            self.insertPlainText("\n" + indent + " " * _INDENT * before.rstrip().endswith(":"))
        elif key == keys.Key_Backspace and set(before) == {" "} and not cursor.hasSelection():
            for _ in range((len(before) - 1) % _INDENT + 1):
                cursor.deletePreviousChar()
        else:
            super().keyPressEvent(event)

    def _shift_lines(self, inwards: bool) -> None:
        cursor, text = self.textCursor(), self.document()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        first, last = (text.findBlock(at).blockNumber() for at in (start, max(start, end - 1)))
        cursor.beginEditBlock()
        for block in map(text.findBlockByNumber, range(first, last + 1)):
            line = QTextCursor(block)
            if inwards:
                line.insertText(" " * _INDENT)
                continue
            for _ in range(min(_INDENT, len(block.text()) - len(block.text().lstrip(" ")))):
                line.deleteChar()
        cursor.endEditBlock()

    def _cursor_at(self, line: int) -> QTextCursor:
        return QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount()) - 1))


def find_in_code(window: QWidget) -> bool:
    """Open the search of the editor that has the focus, or else of the first visible one.

    Returns whether there was one.
    """
    editors = [e for e in window.findChildren(CodeEditor) if not e.visibleRegion().isEmpty()]
    if editors:
        max(editors, key=QWidget.hasFocus).find_bar.open()
    return bool(editors)
