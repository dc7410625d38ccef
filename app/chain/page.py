"""What every tab has: the breadcrumb back up the chain, and a notice about its file."""

from __future__ import annotations

import itertools
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolButton, QVBoxLayout, QWidget

from pixloom.app.canvas.canvas import Canvas
from pixloom.app.previews.protocol.messages import Picture, PreviewOptions, PreviewTarget, Validated
from pixloom.app.previews.protocol.results import Results
from pixloom.app.project.levels import KINDS, level_of, title_of
from pixloom.app.project.open_files import OpenDocument, OpenFile, SaveError
from pixloom.app.project.project import Project
from pixloom.app.widgets.controls import Caption, Notice, plain_label
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.errors import Diagnostic, PixloomError


class Crumb(NamedTuple):
    """One entry of the breadcrumb: a document, and its node that was opened."""

    path: Path
    node: str = ""


class Page(QWidget):
    descended = Signal(str, str, str)
    """The node, if there is one, and the kind and the name of what it uses."""
    ascended = Signal(int)
    """The user clicked this position in the breadcrumb."""
    target_changed = Signal()
    message = Signal(str)

    def __init__(self, project: Project, file: OpenFile, body: QWidget) -> None:
        super().__init__()
        self.project, self.file = project, file
        self.trail: tuple[Crumb, ...] = ()
        self.pins: tuple[str, ...] = ()
        self.crumbs: list[QToolButton] = []
        self.notice, self._bar = Notice(), QWidget()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        self._column.addWidget(self._bar)
        self._column.addWidget(self.notice)
        self._column.addWidget(body, 1)
        self.setFocusProxy(body)
        file.state_changed.connect(self._follow_file)
        self._follow_file()

    @property
    def target(self) -> PreviewTarget:
        return PreviewTarget(self.file.path)

    @property
    def options(self) -> PreviewOptions:
        return PreviewOptions(self.pins)

    def show_validated(self, validated: Validated) -> None:
        """Show what validation found besides the results, such as a kernel's ports."""

    def show_results(self, results: Results) -> None:
        """Show the faults, types and thumbnails."""

    def show_pictures(self, pictures: dict[str, Picture]) -> None:
        """Use the pictures that the panes show."""

    def reveal(self, fault: Diagnostic) -> None:
        """Bring a fault's place into view."""

    def set_trail(self, trail: tuple[Crumb, ...]) -> None:
        self.trail, self.crumbs, bar = trail, [], QWidget()
        row = QHBoxLayout(bar)
        row.setContentsMargins(4, 2, 4, 2)
        row.setSpacing(0)
        for position, step in enumerate(trail):
            crumb = QToolButton()
            crumb.setText(plain_label(f"{title_of(step.path)} {KINDS[level_of(step.path)][0]}"))
            crumb.setAutoRaise(True)
            crumb.clicked.connect(lambda _=False, at=position: self.ascended.emit(at))
            self.crumbs.append(crumb)
            row.addWidget(crumb)
            row.addWidget(QLabel(" › "))
        path = self.file.path
        row.addWidget(Caption(f"{title_of(path)} {KINDS[level_of(path)][0]}", bold=True), 1)
        self._column.replaceWidget(self._bar, bar)
        self._bar.hide()
        self._bar.deleteLater()
        self._bar = bar
        bar.setVisible(bool(trail))

    def revert(self) -> None:
        try:
            self.file.revert()
        except (PixloomError, OSError) as error:
            self.message.emit(str(error))

    def _overwrite(self) -> None:
        try:
            self.file.save(overwrite=True)
        except SaveError as error:
            self.message.emit(str(error))

    def _follow_file(self) -> None:
        file, name = self.file, self.file.path.name
        if file.conflict:
            answers = {"Load the file": self.revert, "Overwrite it with mine": self._overwrite}
            self.notice.say(f"{name} has changed on disk, and differs from this.", answers)
        elif file.missing:
            self.notice.say(f"{name} is no longer on disk.", {"Save it again": self._overwrite})
        elif file.recovered:
            answers = {"Save": self._overwrite, "Discard": self.revert}
            self.notice.say("These unsaved edits were recovered from the last time.", answers)
        else:
            self.notice.hide()


class DiagramPage(Page):
    """A graph or a program on the canvas."""

    def __init__(self, project: Project, opened: OpenDocument) -> None:
        self.opened, self.canvas = opened, Canvas(project, opened)
        super().__init__(project, opened, self.canvas)
        self.canvas.descend_requested.connect(self._descend)
        self.canvas.pin_requested.connect(self.toggle_pin)
        self.canvas.message.connect(self.message)
        self.canvas.selection_changed.connect(self.target_changed)
        self._rows: dict[str, int] = {}

    @property
    def target(self) -> PreviewTarget:
        steps = list(itertools.takewhile(lambda step: step.node, reversed(self.trail)))[::-1]
        nodes = tuple(step.node for step in steps)
        return PreviewTarget(self.file.path, above=steps[0].path if steps else None, nodes=nodes)

    @property
    def options(self) -> PreviewOptions:
        chosen = self.canvas.selected_blocks()
        selected = chosen[0] if len(chosen) == 1 else None
        return PreviewOptions(self.pins, selected=selected, rows=self._rows)

    def show_row(self, node: str, row: int) -> None:
        """Preview this row of a node with `each` that the graph lies inside."""
        self._rows = self._rows | {node: row}
        self.target_changed.emit()

    def show_results(self, results: Results) -> None:
        self.canvas.show_results(results)

    def reveal(self, fault: Diagnostic) -> None:
        if fault.place.node is not None:
            self.canvas.reveal(fault.place.node)

    def select(self, names: Container[str]) -> None:
        self.canvas.drawing.select([block for block in self.canvas.blocks if block.name in names])

    def toggle_pin(self, source: str) -> None:
        others = tuple(pin for pin in self.pins if pin != source)
        self.pins = others if source in self.pins else (*others, source)
        self.target_changed.emit()

    def _descend(self, block: object) -> None:
        assert isinstance(block, BlockId)
        if node := self.opened.document.diagram.nodes.get(block.name):
            kind = "graph" if node.graph else "kernel"
            self.descended.emit(block.name, kind, node.graph or node.kernel or "")
