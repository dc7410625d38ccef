"""The first page of the results view: the summary, the table, and a histogram or the marks."""

from __future__ import annotations

import time
from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QSplitter,
    QTabWidget,
    QToolButton,
    QWidget,
)

from pixloom.app.review import sample_list
from pixloom.app.review.distribution import distribution_of
from pixloom.app.review.messages import Listing, Mark
from pixloom.app.review.sample_list import NAME, Filter, Sample, SampleList
from pixloom.app.review.widgets import parts
from pixloom.app.review.widgets.expected import ExpectedList
from pixloom.app.review.widgets.histogram import Histogram, selection_text
from pixloom.app.review.widgets.summary import Summary
from pixloom.app.review.widgets.table import Index, SampleTable
from pixloom.app.widgets import menus
from pixloom.app.widgets.controls import Caption, plain_label, popup_menu, set_icon, tool_button
from pixloom.app.widgets.menus import Command
from pixloom.app.widgets.theme import theme
from pixloom.app.wording import counted
from pixloom.runtime.review.expectations import VERDICT
from pixloom.runtime.review.marking import Marking

_ACCEPTING = {
    "The &verdict": Marking("accept", VERDICT),
    "Values and masks, within &1%": Marking("accept", given="1%"),
    "Everything, &exactly": Marking("accept"),
}
_LEAST_PAUSE, _PAUSE_FACTOR = 0.03, 6
"""While rows arrive, arranging them waits this many seconds, or this many times its own cost."""


class SamplesPage(QWidget):
    marked = Signal(Mark)
    message = Signal(str)
    arranged = Signal()

    def __init__(self, root: Path, samples: SampleList) -> None:
        super().__init__()
        self.samples, self.listing = samples, Listing(0, {}, {}, {})
        self.summary, self.table = Summary(), SampleTable()
        self.search = QLineEdit(placeholderText="Find", clearButtonEnabled=True, maxLength=200)
        self.histogram, self.expected = Histogram(), ExpectedList(root)
        self.plotted, self.statistics = (
            QComboBox(toolTip="The histogram's column"),
            Caption(muted=True),
        )
        self.range = tool_button(
            "close", "Show all samples again", lambda: self.histogram.select(None), size=14
        )
        self.details = QTabWidget(documentMode=True)
        self.undo = tool_button("undo-variant", "Take back the last mark")
        self.counts: Counter[str] = Counter()
        self._matching: list[Sample] = []
        self._timer, self._due = QTimer(self, singleShot=True), 0.0
        self._add_actions()
        self._lay_out()
        self._connect()

    def clear(self) -> None:
        """For another program, to which no filter or column applies."""
        self.samples.clear()
        self.listing = Listing(0, {}, {}, {})
        self.search.clear()
        self.histogram.select(None)
        self.summary.choose("")

    def arrange_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(round(1000 * max(self._due - time.monotonic(), 0)))

    def arrange(self) -> None:
        """Show the samples as they are now, with the filters and in the order that are chosen."""
        start, samples, table = time.monotonic(), self.samples, self.table
        self._timer.stop()
        self.counts = counts = samples.counts()
        every = list(samples.samples.values())
        self.summary.display(counts, len(every))
        is_judged = bool(counts["pass"] + counts["fail"])
        table.rows.limits = self.listing.limits
        table.set_columns([NAME, *[VERDICT] * is_judged, *samples.listed_keys], every)
        self._offer_columns()
        self._matching = samples.matching(Filter(self.summary.state, self.search.text()))
        shown = sample_list.within(self._matching, self.histogram.selection)
        table.empty_text = "No sample matches" if every else ""
        table.display(sample_list.in_order(shown, *table.order))
        for action in self._verdict_actions:
            action.setVisible(is_judged)
        for button in (self.should_pass, self.should_fail):
            button.setVisible(is_judged)
        self._show_histogram()
        self._follow_selection()
        now = time.monotonic()
        self._due = now + max(_LEAST_PAUSE, _PAUSE_FACTOR * (now - start))
        self.arranged.emit()

    def _add_actions(self) -> None:
        passing, failing, clearing = (
            menus.action(self.table, command)
            for command in (
                Command("Should pass", partial(self._mark_verdict, True), "P", "check"),
                Command("Should fail", partial(self._mark_verdict, False), "F", "close"),
                Command("Clear the marks", partial(self._mark, Marking("clear")), "Del", "eraser"),
            )
        )
        self._marking = passing, failing, clearing
        self.accept_menu = QMenu("Accept", self)
        self.accept_menu.aboutToShow.connect(self._fill_accept_menu)
        self._verdict_actions = [passing, failing]
        self.should_pass, self.should_fail, self.clear_marks = (QToolButton() for _ in range(3))
        for button, action in zip(
            (self.should_pass, self.should_fail, self.clear_marks), self._marking, strict=True
        ):
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.table.addAction(action)
            button.setDefaultAction(action)
        self.accept = QToolButton(text="Accept", toolTip="Expect what the samples give now")
        self.accept.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.accept.setMenu(self.accept_menu)
        set_icon(self.accept, "check-all")
        for button in (self.should_pass, self.should_fail, self.accept, self.range):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _lay_out(self) -> None:
        chart, split = QWidget(), QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        heading = parts.row_of(self.plotted, self.range, self.statistics)
        heading.setStretchFactor(self.statistics, 1)
        self.statistics.setAlignment(parts.RIGHT)
        self.plotted.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.plotted.setMaximumWidth(200)
        parts.column_in(chart, heading, self.histogram, stretched=self.histogram)
        self.details.addTab(chart, "Histogram")
        self.details.addTab(self.expected, "Expectations")
        split.addWidget(self.table)
        split.addWidget(self.details)
        split.setSizes([6500, 3500])
        self.search.setMinimumWidth(60)
        tools = parts.row_of(
            self.search,
            self.should_pass,
            self.should_fail,
            self.accept,
            self.clear_marks,
            self.undo,
        )
        tools.setSpacing(2)
        parts.column_in(self, self.summary, tools, split, stretched=split)

    def _connect(self) -> None:
        self._timer.timeout.connect(self.arrange)
        self.summary.state_chosen.connect(self.arrange)
        self.search.textChanged.connect(self.arrange_soon)
        self.histogram.selection_changed.connect(self.arrange_soon)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.table.selection_changed.connect(self._follow_selection)
        self.table.clicked.connect(self._plot_clicked)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._open_menu)
        self.plotted.currentIndexChanged.connect(self._plot)
        self.expected.marked.connect(self._mark)
        self.expected.refused.connect(self.message)
        self.expected.itemDelegate().closeEditor.connect(self._follow_typing)
        theme.changed.connect(self.arrange_soon)

    def _offer_columns(self) -> None:
        keys, box = self.samples.plotted_keys, self.plotted
        if keys == [box.itemText(place) for place in range(box.count())]:
            return
        limited = [key for key in keys if key in self.listing.limits]
        key = box.currentText() if box.currentText() in keys else next(iter(limited or keys), "")
        with QSignalBlocker(box), QSignalBlocker(self.histogram):
            if key != box.currentText():
                self.histogram.select(None)
            box.clear()
            box.addItems(keys)
            box.setCurrentText(key)

    def _show_histogram(self) -> None:
        key, selection = self.plotted.currentText(), self.histogram.selection
        shown = distribution_of(self._matching, key, self.listing.limits.get(key))
        self.histogram.display(shown, ())
        self.statistics.setText(shown.statistics)
        self.range.setText(plain_label(selection_text(selection))[:40] if selection else "")
        self.range.setVisible(bool(selection))

    def _plot(self) -> None:
        self.histogram.select(None)
        self._show_histogram()
        self._follow_selection()

    def _plot_clicked(self, index: Index) -> None:
        if self.histogram.selection is None:
            self.plotted.setCurrentText(self.table.rows.keys[index.column()])

    def _sort(self) -> None:
        if self.histogram.selection is None:
            self.plotted.setCurrentText(self.table.order[0])
        self.arrange()
        self.table.scrollToTop()

    def _follow_typing(self) -> None:
        """What was refused goes at once. What is being saved stays until its row comes."""
        self._timer.start(300)

    def _follow_selection(self) -> None:
        selected, current = self.table.selected, self.table.current
        current = current if current in selected else next(iter(selected), None)
        for action in self._marking:
            action.setEnabled(bool(selected))
        self.accept.setEnabled(bool(self.table.rows.samples))
        self.expected.display(current.row if current else None, self.listing.outlets)
        several = f" of {len(selected):,} samples" * (len(selected) > 1)
        self.details.setTabText(1, f"Expectations{several}")
        own = sample_list.numbers_of([current] if current else [], self.plotted.currentText())[0]
        self.histogram.display(self.histogram.shown, own.tolist())

    def _mark(self, marking: Marking, samples: list[Sample] | None = None) -> None:
        if names := [sample.row.name for sample in samples or self.table.selected]:
            self.marked.emit(Mark(names, marking))

    def _mark_verdict(self, passes: bool) -> None:
        """It moves on, so that a folder can be marked with one key for each sample."""
        self._mark(Marking("value", VERDICT, passes))
        if len(self.table.selected) == 1:
            self.table.step(1)

    def _fill_accept_menu(self) -> None:
        menu, selected, listed = self.accept_menu, self.table.selected, [*self.table.rows.samples]
        groups = {f"Of {counted(len(selected), 'selected sample')}": selected}
        if len(listed) > len(selected):
            groups[f"Of all {len(listed):,} in the list"] = listed
        menu.clear()
        for title, samples in (group for group in groups.items() if group[1]):
            menu.addAction(title).setEnabled(False)
            for text, marking in _ACCEPTING.items():
                if marking.key != VERDICT or VERDICT in self.table.rows.keys:
                    menu.addAction(f"    {text}", partial(self._mark, marking, samples))

    def _open_menu(self, at: QPoint) -> None:
        menu = popup_menu(self)
        menus.fill(menu, [*self._verdict_actions, self.accept_menu, None, self._marking[-1]])
        menu.popup(self.table.viewport().mapToGlobal(at))
