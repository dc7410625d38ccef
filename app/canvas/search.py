"""The search that opens at the cursor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLabel,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.canvas.templates import BlockTemplate, matching, summary
from pixloom.app.widgets.theme import theme

_STEPS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


def stack_over_help(parent: QWidget, *widgets: QWidget) -> QLabel:
    """Lay widgets out in a column, above four lines for a template's summary."""
    label, layout = QLabel(), QVBoxLayout(parent)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    label.setFixedHeight(4 * parent.fontMetrics().lineSpacing())
    label.setMinimumWidth(1)  # a long word doesn't widen its dock
    layout.setContentsMargins(5, 5, 5, 5)
    for widget in (*widgets, label):
        layout.addWidget(widget)
    return label


class Search(QFrame):
    chosen = Signal(object)
    help_wanted = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        templates: Sequence[BlockTemplate],
        prompt: str,
        others: Sequence[BlockTemplate] = (),
        remarks: Mapping[str, str] = {},
    ) -> None:
        """`others` don't fit as they are, and show only if they match what is typed.

        `remarks` say, by label, how one of those is made to fit. The rest come with no wire.
        """
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.resize(340, 400)
        self._templates, self._others, self._remarks = templates, others, remarks
        self.shown: list[BlockTemplate] = []
        self.line, self.list = QLineEdit(), QTreeWidget()
        self.line.setPlaceholderText(prompt)
        self.line.setToolTip("A name, another tool's name or a task. F1 explains the entry.")
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._help = stack_over_help(self, self.line, self.list)
        self.line.textChanged.connect(self._filter)
        self.line.returnPressed.connect(self._choose)
        self.line.installEventFilter(self)
        self.list.itemClicked.connect(self._choose)
        self.list.currentItemChanged.connect(self._explain)
        self._filter("")

    def open(self, at: QPoint) -> None:
        screen = self.screen().availableGeometry()
        x, y = (
            min(at.x(), screen.right() - self.width()),
            min(at.y(), screen.bottom() - self.height()),
        )
        self.move(x, y)
        self.show()
        self.line.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_F1 and (template := self._current()) and template.described:
            self.close()
            self.help_wanted.emit(template)
            return True
        return event.key() in _STEPS and QCoreApplication.sendEvent(self.list, event)

    def _filter(self, text: str) -> None:
        self.list.clear()
        found = matching(self._templates, text)
        unfit = matching(self._others, text) if text.strip() else []
        unfit.sort(key=lambda hit: hit[0].label not in self._remarks)
        remarks = {t.label: self._remarks.get(t.label, "not wired") for t, _ in unfit}
        found = sorted(found + unfit, key=lambda hit: hit[0].label != text.strip())
        self.shown = [template for template, _ in found]
        for template, alias in found:
            remark = remarks.get(template.label) or alias or template.place[-1]
            item = QTreeWidgetItem(
                self.list, [template.label, remark + " · host" * template.is_host]
            )
            item.setForeground(1, theme.colour("muted"))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._explain()

    def _current(self) -> BlockTemplate | None:
        row = self.list.currentIndex().row()
        return self.shown[row] if 0 <= row < len(self.shown) else None

    def _explain(self) -> None:
        template = self._current()
        self._help.setText(summary(template) if template else "Nothing matches.")

    def _choose(self) -> None:
        if template := self._current():
            self.close()
            self.chosen.emit(template)
