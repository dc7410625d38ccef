"""What the current sample gives and should give. A tick or a typed value marks the selection."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pixloom.app.review import wording
from pixloom.app.review.messages import Outlet, SampleRow
from pixloom.app.review.sample_list import is_judgement
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.controls import plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.runtime.review.comparison import USUAL_OVERLAP
from pixloom.runtime.review.expectations import VERDICT, Expectation, is_number
from pixloom.runtime.review.marking import Marking

_NAME, GIVES, SHOULD, WITHIN = range(4)
_VERDICTS = {"pass": True, "true": True, "fail": False, "false": False}
_Check = Qt.CheckState


class _Line(NamedTuple):
    key: str
    title: str
    gives: Any
    kind: str
    """`verdict`, `value`, `count`, `plane` or `tensor`."""


def _lines(row: SampleRow, outlets: Mapping[str, Outlet]) -> Iterator[_Line]:
    if row.verdict in ("pass", "fail") or VERDICT in row.marks:
        yield _Line(VERDICT, "verdict", row.verdict, "verdict")
    for name, outlet in outlets.items():
        if outlet.kind in ("table", "sequence"):
            keys = [key for key in row.values if key.startswith(f"{name}.")]
            shown = (key for key in keys if not is_judgement(key, keys))
            yield from (_Line(key, key, row.values[key], "value") for key in shown)
            yield _Line(name, f"{name} (count)", row.values.get(name), "count")
    images = ((n, o.kind) for n, o in outlets.items() if o.kind in ("plane", "tensor"))
    yield from (_Line(name, name, "an image", kind) for name, kind in images)


def _texts(line: _Line, mark: Expectation | None) -> tuple[str, str]:
    """What should be, and within what."""
    if mark is None:
        return "", ""
    if mark.mask is not None:
        return Path(mark.mask).name, f"{mark.overlap or USUAL_OVERLAP:g}"
    if line.kind == "verdict":
        return "pass" if mark.value else "fail", ""
    if "." not in line.key and mark.count is None:
        return "the same bits", ""
    wanted = mark.value if "." in line.key else mark.count
    tolerance = mark.tolerance or ""
    return wording.cell_text(wanted), tolerance if isinstance(tolerance, str) else f"{tolerance:g}"


def _typed(text: str, like: Any) -> Any:
    """Text stays text in a column of texts. Raises ValueError."""
    if text == wording.MISSING:
        return None
    if isinstance(like, str) and not text.startswith("["):
        return text
    try:
        return json.loads(text.lower())
    except (ValueError, RecursionError):
        return float(text)  # as in .5 or +2


class ExpectedList(QTreeWidget):
    marked = Signal(Marking)
    refused = Signal(str)

    def __init__(self, root: Path) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, objectName="values")
        self._root = root
        self._lines: list[_Line] = []
        self._shown: object = None
        self.setHeaderLabels(["expect", "gives", "should give", "within"])
        self.headerItem().setToolTip(WITHIN, "Such as 0.05 or 2%. For a mask, the least overlap")
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.header().setStretchLastSection(False)
        for column, width in ((GIVES, 90), (SHOULD, 120), (WITHIN, 70)):
            self.setColumnWidth(column, width)
        self.itemClicked.connect(self._edit)
        self.itemActivated.connect(lambda item, column: self._edit(item, max(column, SHOULD)))
        self.itemChanged.connect(self._report)
        theme.changed.connect(self.forget)

    def forget(self) -> None:
        """Make the next `display` show the marks as they are, whatever was typed."""
        self._shown = None

    def display(self, row: SampleRow | None, outlets: Mapping[str, Outlet]) -> None:
        if (row, outlets) == self._shown or self.state() == QTreeWidget.State.EditingState:
            return
        self._shown, lines = (row, outlets), [*_lines(row, outlets)] if row else []
        known = {line.key for line in lines}
        for key in (key for key in (row.marks if row else ()) if key not in known):
            assert row is not None
            lines.append(_Line(key, key, row.values.get(key), "value" if "." in key else "count"))
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(lines):
                self.takeTopLevelItem(len(lines))
            self._lines = lines
            for place, line in enumerate(lines):
                assert row is not None
                self._fill(self.topLevelItem(place) or QTreeWidgetItem(self), line, row)

    def _fill(self, item: QTreeWidgetItem, line: _Line, row: SampleRow) -> None:
        mark, miss = row.marks.get(line.key), row.misses.get(line.key)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setCheckState(_NAME, _Check.Checked if mark else _Check.Unchecked)
        should, within = _texts(line, mark)
        should = should or "choose a mask…" * (line.kind == "plane")
        for column, text in enumerate((line.title, wording.cell_text(line.gives), should, within)):
            is_wrong = miss and column in (GIVES, SHOULD)
            item.setText(column, text)
            item.setForeground(
                column, theme.colour("warning" if is_wrong else "text" if mark else "muted")
            )
            item.setToolTip(column, plain_tip(f"{line.key} {miss}") if miss else "")

    def _edit(self, item: QTreeWidgetItem, column: int) -> None:
        line = self._lines[self.indexOfTopLevelItem(item)]
        is_numeric = line.kind in ("count", "plane") or is_number(line.gives) or line.gives is None
        if column == SHOULD and line.kind == "plane":
            dialogs.choose_file(
                self,
                f"The mask that {line.key} should give",
                self._root,
                lambda path: self.marked.emit(Marking("mask", line.key, path)),
            )
        elif (column == SHOULD and line.kind != "tensor") or (column == WITHIN and is_numeric):
            self.editItem(item, column)

    def _report(self, item: QTreeWidgetItem, column: int) -> None:
        line, text = self._lines[self.indexOfTopLevelItem(item)], item.text(column).strip()
        self.forget()
        try:
            if column == _NAME:
                is_ticked = item.checkState(_NAME) == _Check.Checked
                marking = Marking("accept" if is_ticked else "clear", line.key)
            elif column == WITHIN:
                reach = text.removeprefix("±").strip()
                marking = Marking(
                    "tolerance", line.key, reach if "%" in reach else float(reach or 0) or None
                )
            elif not text:
                marking = Marking("clear", line.key)
            elif line.kind == "verdict":
                marking = Marking("value", line.key, _VERDICTS[text.lower()])
            else:
                marking = Marking("value", line.key, _typed(text, line.gives))
        except (KeyError, ValueError):
            wanted = "pass or fail" if line.kind == "verdict" else "a number such as 7.25"
            self.refused.emit(f"{line.title} needs {wanted}, and not {text!r:.60}")
        else:
            self.marked.emit(marking)
