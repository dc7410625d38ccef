"""A kernel's tab: its block, its port properties and its code."""

from __future__ import annotations

from dataclasses import astuple
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.canvas.appearance import WIDTH, node_appearance
from pixloom.app.canvas.block_item import BlockItem
from pixloom.app.canvas.descriptions import Description, named
from pixloom.app.chain.kernel_source import defined_kernels
from pixloom.app.chain.new_kernel import DEPENDENCY_HELP, E0_HELP, EK_HELP
from pixloom.app.chain.page import Page
from pixloom.app.previews.protocol.messages import (
    PortInfo,
    PreviewOptions,
    PreviewTarget,
    Validated,
)
from pixloom.app.previews.protocol.results import Results
from pixloom.app.project.open_files import OpenText
from pixloom.app.project.project import Project
from pixloom.app.widgets.code_editor import CodeEditor
from pixloom.app.widgets.controls import Caption, plain_tip
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.errors import Diagnostic

_MARGIN = 12


class TextPage(Page):
    """A file as text. By itself, it is the tab of a document whose JSON is broken."""

    def __init__(self, project: Project, file: OpenText, side: QWidget | None = None) -> None:
        self.text, self.editor = file, CodeEditor("python" if side else "json", file.text)
        body = QSplitter()
        if side:
            body.addWidget(side)
        body.addWidget(self.editor)
        body.setStretchFactor(body.count() - 1, 1)
        body.setSizes([250, 600])
        body.setFocusProxy(self.editor)
        super().__init__(project, file, body)
        self._marks: dict[int, str] = {}

    def show_results(self, results: Results) -> None:
        path = self.file.path
        here = [f for f in results.faults if Path(f.file or f.place.document) == path]
        marks = {fault.line: fault.message for fault in here if fault.line}
        if marks != self._marks or not self.file.modified:  # their lines are the saved file's
            self._marks = marks
            self.editor.mark(marks)

    def reveal(self, fault: Diagnostic) -> None:
        self.editor.go_to(fault.line or 1)


class _Block(QWidget):
    """The kernel as the canvas draws it."""

    def __init__(self) -> None:
        super().__init__()
        self._item: BlockItem | None = None
        self.setMinimumWidth(WIDTH + 2 * _MARGIN)

    def describe(
        self, reference: str, described: Description | None, params: dict[str, Any]
    ) -> None:
        appearance = node_appearance(
            schema.Node(kernel=reference, params=params), described
        )._replace(has_thumbnails=False)
        self._item = BlockItem(
            BlockId("nodes", appearance.caption),
            appearance if described else appearance._replace(mark=""),
        )
        self.setFixedHeight(round(appearance.size[1]) + 2 * _MARGIN)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            if self._item:
                painter.translate((self.width() - WIDTH) // 2, _MARGIN)
                self._item.paint(painter)


class KernelPage(TextPage):
    """A workspace's kernel runs as it was last saved. A registry kernel can only be read."""

    described_changed = Signal()

    def __init__(self, project: Project, file: OpenText) -> None:
        self.choice, self.block, self.ports = QComboBox(), _Block(), QTreeWidget()
        side = QWidget()
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for part in (self.choice, self.block, self.ports):
            column.addWidget(part)
        super().__init__(project, file, side)
        self._is_own = file.path.parent == project.root / "kernels"
        self._lines: dict[str, int] = {}
        self._tried: dict[str, Any] = {}
        self.editor.setReadOnly(not self._is_own)
        self.hint = Caption(muted=True)
        column.addWidget(self.hint)
        file.changed.connect(self._show_hint)
        file.state_changed.connect(self._show_hint)
        self._show_hint()
        self.ports.setObjectName("ports")
        self.ports.setHeaderHidden(True)
        self.ports.setColumnCount(2)
        self.ports.setIndentation(10)
        self.ports.setRootIsDecorated(False)
        self.choice.textActivated.connect(self.choose)
        file.state_changed.connect(self._list_kernels)
        self._list_kernels()
        self._draw_block()

    @property
    def target(self) -> PreviewTarget:
        name = self.choice.currentText()
        return PreviewTarget(self.file.path, (PREFIX * self._is_own + name) if name else None)

    @property
    def described(self) -> Description | None:
        return self.project.kernels.get(self.target.kernel or "")

    @property
    def params(self) -> dict[str, Any]:
        """The values that are being tried, for the parameters that the code still has."""
        return {n: v for n, v in self._tried.items() if named(self.described, "parameters", n)}

    @property
    def options(self) -> PreviewOptions:
        return PreviewOptions(params=self.params)

    def try_values(self, params: dict[str, Any]) -> None:
        self._tried = params
        self._draw_block()
        self.target_changed.emit()

    def choose(self, name: str) -> None:
        self.choice.setCurrentText(name)
        if name in self._lines:
            self.editor.go_to(self._lines[name])
        self.try_values({})

    def show_validated(self, validated: Validated) -> None:
        self.try_values(self.params)
        self.ports.clear()
        for port in validated.ports:
            branch = QTreeWidgetItem(
                self.ports, [port.name, "input" if port.is_input else "output"]
            )
            font = branch.font(0)
            font.setBold(True)
            branch.setFont(0, font)
            for row in _properties(port):
                item = QTreeWidgetItem(branch, list(row[:2]))
                for column in (0, 1):
                    item.setToolTip(column, plain_tip(row[2]))
        self.ports.expandAll()
        self.ports.resizeColumnToContents(0)

    def _show_hint(self) -> None:
        unsaved = " Save to run your changes." if self.file.modified else ""
        self.hint.setText(unsaved if self._is_own else " A registry kernel is read-only.")

    def _draw_block(self) -> None:
        self.block.describe(self.target.kernel or self.file.path.stem, self.described, self.params)
        self.described_changed.emit()

    def _list_kernels(self) -> None:
        if (found := defined_kernels(self.text.source)) is not None:
            self._lines, chosen = found, self.choice.currentText()
            self.choice.clear()
            self.choice.addItems(list(found))
            self.choice.setCurrentText(chosen)
        self.choice.setVisible(self.choice.count() > 1)
        self.target_changed.emit()


def _properties(port: PortInfo) -> list[tuple[str, str, str]]:
    """Each one's name, value and explanation."""
    rows = [
        ("Element type", port.element, "The type of each number in a pixel."),
        ("Channels (e0)", " | ".join(map(str, port.channels)) or "any", E0_HELP),
    ]
    if port.step:
        rows.append(("Step (ek)", f"{port.step.width}×{port.step.height}", EK_HELP))
    if port.step and port.is_input:
        sides = "←{} →{} ↑{} ↓{}".format(*astuple(port.reach)) if port.reach else "whole image"
        rows.append(("Dependency", sides, DEPENDENCY_HELP))
    return rows
