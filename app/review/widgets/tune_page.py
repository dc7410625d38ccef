"""The third page: choose numbers, search their ranges, and accept or discard what was found."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pixloom.app.review import wording
from pixloom.app.review.messages import Tune, Tuned
from pixloom.app.review.widgets import parts
from pixloom.app.review.widgets.tuning_report import TuningReport
from pixloom.app.widgets.controls import Caption, plain_tip, set_icon
from pixloom.app.wording import counted
from pixloom.runtime.limits import MAX_TUNED
from pixloom.runtime.review.search import USUAL_HOLD_OUT, SearchProgress
from pixloom.runtime.review.tunables import Tunable

_NAME, _NOW, LOW, HIGH = range(4)
_Check = Qt.CheckState


class TunePage(QWidget):
    started = Signal(Tune)
    stopped = Signal()
    accepted = Signal(Tuned)

    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Find a parameter", clearButtonEnabled=True)
        self.numbers = QTreeWidget(
            rootIsDecorated=False, uniformRowHeights=True, objectName="values"
        )
        self.items: dict[str, QTreeWidgetItem] = {}
        self.hold_out = QSpinBox(
            maximum=90, singleStep=5, suffix="%", value=round(100 * USUAL_HOLD_OUT)
        )
        self.start, self.stop = QPushButton("Tune"), QPushButton("Stop")
        self.accept, self.discard = QPushButton("Accept"), QPushButton("Discard")
        self.bar, self.status = (
            QProgressBar(textVisible=False, maximumHeight=8),
            Caption(muted=True),
        )
        self.report, self._stack, self._choice = TuningReport(), QStackedWidget(), QWidget()
        self.found: Tuned | None = None
        self._typed: dict[tuple[str, int], str] = {}
        """The ends of ranges that the user has given, by name and column."""
        self._marked, self._is_running = 0, False
        self._lay_out()
        self.search.textChanged.connect(self._filter)
        self.numbers.itemChanged.connect(self._note)
        self.numbers.itemClicked.connect(self._edit)
        self.start.clicked.connect(self._start)
        self.stop.clicked.connect(self._stop)
        self.discard.clicked.connect(lambda: self.display(None))
        self.accept.clicked.connect(lambda: self.found and self.accepted.emit(self.found))
        self._refresh()

    @property
    def chosen(self) -> list[str]:
        return [n for n, item in self.items.items() if item.checkState(_NAME) == _Check.Checked]

    def offer(self, tunables: Sequence[Tunable]) -> None:
        """The numbers of the program as it is now. Ticks and typed ranges stay."""
        tunables, chosen = [each for each in tunables if not each.is_compiled], self.chosen
        with QSignalBlocker(self.numbers):
            if [each.name for each in tunables] != [*self.items]:
                self.numbers.clear()
                self.items = {t.name: QTreeWidgetItem(self.numbers, [t.name]) for t in tunables}
                for name, item in self.items.items():
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setCheckState(
                        _NAME, _Check.Checked if name in chosen else _Check.Unchecked
                    )
                    item.setToolTip(_NAME, plain_tip(name))
                self._typed = {
                    key: text for key, text in self._typed.items() if key[0] in self.items
                }
                self._filter()
            for each in tunables:
                for column, number in ((_NOW, each.present), (LOW, each.low), (HIGH, each.high)):
                    text = self._typed.get((each.name, column), wording.number_text(number))
                    self.items[each.name].setText(column, text)
        self._refresh()

    def choose(self, name: str) -> None:
        if item := self.items.get(name):
            item.setCheckState(_NAME, _Check.Checked)
            self.numbers.scrollToItem(item)

    def set_marked(self, count: int) -> None:
        self._marked = count
        self._refresh()

    def show_progress(self, progress: SearchProgress) -> None:
        self.bar.setRange(0, progress.expectations)
        self.bar.setValue(progress.met)
        doing = ", finding the margins" * progress.is_centring
        met = f"{progress.met:,} of {progress.expectations:,} are met"
        self.status.setText(f"Trial {progress.trials:,}: {met}{doing}")

    def display(self, found: Tuned | None) -> None:
        """Show what a search found, or go back to the choice of numbers."""
        self.found, self._is_running = found, False
        if found:
            self.report.display(found)
        self._refresh()

    def _lay_out(self) -> None:
        tree = self.numbers
        tree.setHeaderLabels(["vary", "now", "from", "to"])
        tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        tree.header().setStretchLastSection(False)
        for column in (_NOW, LOW, HIGH):
            tree.setColumnWidth(column, 76)
        self.hold_out.setToolTip("The share of the marked samples that only tests the result")
        top = parts.row_of(self.search, QLabel("Hold out"), self.hold_out, margins=(8, 8, 8, 6))
        parts.column_in(self._choice, top, tree, stretched=tree)
        self._stack.addWidget(self._choice)
        self._stack.addWidget(self.report)
        for button, icon in ((self.start, "auto-fix"), (self.stop, "stop"), (self.accept, "check")):
            set_icon(button, icon)
        buttons = (self.start, self.stop, self.discard, self.accept)
        bottom = parts.row_of(self.status, *buttons, margins=(10, 8, 8, 8))
        bottom.setStretchFactor(self.status, 1)
        parts.column_in(self, self._stack, self.bar, bottom, stretched=self._stack)

    def _refresh(self) -> None:
        found, count = self.found, len(self.chosen)
        self._stack.setCurrentWidget(self.report if found else self._choice)
        self._choice.setEnabled(not self._is_running)
        self.start.setVisible(not (found or self._is_running))
        self.start.setEnabled(bool(self._marked) and 0 < count <= MAX_TUNED)
        for part in (self.stop, self.bar):
            part.setVisible(self._is_running)
        for part in (self.accept, self.discard):
            part.setVisible(bool(found))
        if found:
            self.status.setText("Nothing changes until you accept")
        elif self._is_running:
            return
        elif not self._marked:
            self.status.setText("First mark what some samples should give")
        elif not 0 < count <= MAX_TUNED:
            self.status.setText(f"Tick the numbers to vary, up to {MAX_TUNED}")
        else:
            marked = counted(self._marked, "marked sample")
            self.status.setText(f"{counted(count, 'number')}, on {marked}")

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        for name, item in self.items.items():
            item.setHidden(not all(word in name.casefold() for word in words))

    def _edit(self, item: QTreeWidgetItem, column: int) -> None:
        if column in (LOW, HIGH):
            self.numbers.editItem(item, column)

    def _note(self, item: QTreeWidgetItem, column: int) -> None:
        if column in (LOW, HIGH):
            self._typed[item.text(_NAME), column] = item.text(column).strip()
            item.setCheckState(_NAME, _Check.Checked)
        self._refresh()

    def _start(self) -> None:
        def with_range(name: str) -> str:
            return f"{name}={self.items[name].text(LOW)}:{self.items[name].text(HIGH)}"

        self._is_running = True
        self.bar.setRange(0, 0)
        self.status.setText("Starting…")
        self._refresh()
        self.started.emit(Tune([*map(with_range, self.chosen)], self.hold_out.value() / 100))

    def _stop(self) -> None:
        self.status.setText("Stopping…")
        self.stopped.emit()
