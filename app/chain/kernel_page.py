"""A kernel's tab: its block, its port properties and its code."""

from __future__ import annotations

from dataclasses import astuple
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.chain.kernel_source import defined_kernels
from pixloom.app.chain.page import Page
from pixloom.app.code_editor import CodeEditor
from pixloom.app.opened import OpenText
from pixloom.app.previews.messages import Checked, PortFacts, Subject
from pixloom.app.previews.results import Results
from pixloom.app.project import Project
from pixloom.app.theme import theme
from pixloom.app.widgets import Caption
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.errors import Diagnostic

_ROW = 22


class TextPage(Page):
    """A file as text. By itself, it serves a document whose JSON needs mending."""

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
    """The kernel as a node, with its parameters below its inputs."""

    def __init__(self) -> None:
        super().__init__()
        self.name, self.colour = "", "workspace"
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.parameters: list[str] = []

    def describe(self, name: str, ports: list[PortFacts], parameters: list[dict[str, Any]]) -> None:
        self.name, self.parameters = name, [parameter["name"] for parameter in parameters]
        self.inputs = [port.name for port in ports if port.is_input]
        self.outputs = [port.name for port in ports if not port.is_input]
        rows = max(len(self.inputs) + len(self.parameters), len(self.outputs), 1)
        self.setFixedHeight(_ROW * (rows + 1) + 44)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        body, flags = QRectF(self.rect()).adjusted(28, 16, -28, -16), Qt.AlignmentFlag
        outline = QPainterPath()
        outline.addRoundedRect(body, 6, 6)
        head = QRectF(body.x(), body.y(), body.width(), _ROW + 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), theme.colour("canvas"))
            painter.fillPath(outline, theme.colour("node"))
            painter.setClipPath(outline)
            painter.fillRect(head, theme.colour(self.colour))
            painter.setClipping(False)
            painter.strokePath(outline, theme.colour("node_border"))
            painter.setPen(theme.colour("text"))
            painter.drawText(head, flags.AlignCenter, self.name)
            left = [*self.inputs, *self.parameters]
            sides = (
                (left, body.left(), flags.AlignLeft),
                (self.outputs, body.right(), flags.AlignRight),
            )
            for names, x, side in sides:
                for row, name in enumerate(names):
                    line = QRectF(
                        body.x() + 12, head.bottom() + 4 + row * _ROW, body.width() - 24, _ROW
                    )
                    is_port = name not in self.parameters
                    painter.setPen(theme.colour("text" if is_port else "muted"))
                    painter.drawText(line, side | flags.AlignVCenter, name)
                    painter.setPen(theme.colour("canvas"))
                    painter.setBrush(theme.colour("accent" if is_port else "muted"))
                    painter.drawEllipse(QPointF(x, line.center().y()), 5.5, 5.5)


class KernelPage(TextPage):
    """A workspace's kernel runs as it was last saved. A registry kernel can only be read."""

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
        self.editor.setReadOnly(not self._is_own)
        hint = "Save to run your changes." if self._is_own else "A registry kernel is read-only."
        column.addWidget(Caption(f" {hint}", muted=True))
        self.block.colour = "workspace" if self._is_own else "kernel"
        self.ports.setObjectName("ports")
        self.ports.setHeaderHidden(True)
        self.ports.setColumnCount(2)
        self.ports.setIndentation(10)
        self.ports.setRootIsDecorated(False)
        self.choice.textActivated.connect(self.choose)
        file.state_changed.connect(self._list_kernels)
        self._list_kernels()
        self.block.describe(self.choice.currentText(), [], [])

    @property
    def subject(self) -> Subject:
        name = self.choice.currentText()
        return Subject(self.file.path, (PREFIX * self._is_own + name) if name else None)

    def choose(self, name: str) -> None:
        self.choice.setCurrentText(name)
        if name in self._lines:
            self.editor.go_to(self._lines[name])
        self.subject_changed.emit()

    def show_checked(self, checked: Checked) -> None:
        parameters = self.project.kernels.get(self.subject.kernel or "", {}).get("parameters", [])
        self.block.describe(self.choice.currentText(), checked.ports, parameters)
        self.ports.clear()
        for port in checked.ports:
            branch = QTreeWidgetItem(
                self.ports, [port.name, "input" if port.is_input else "output"]
            )
            font = branch.font(0)
            font.setBold(True)
            branch.setFont(0, font)
            for row in _properties(port):
                QTreeWidgetItem(branch, list(row))
        self.ports.expandAll()
        self.ports.resizeColumnToContents(0)

    def _list_kernels(self) -> None:
        if (found := defined_kernels(self.text.source)) is not None:
            self._lines, chosen = found, self.choice.currentText()
            self.choice.clear()
            self.choice.addItems(list(found))
            self.choice.setCurrentText(chosen)
        self.choice.setVisible(self.choice.count() > 1)
        self.subject_changed.emit()


def _properties(port: PortFacts) -> list[tuple[str, str]]:
    rows = [
        ("Element type", port.element),
        ("e0 size", " | ".join(f"{count}×1" for count in port.channels) or "any"),
    ]
    if port.step:
        rows.append(("ek size", f"{port.step.width}×{port.step.height}"))
    if port.step and port.is_input:
        sides = "←{} →{} ↑{} ↓{}".format(*astuple(port.reach)) if port.reach else "whole image"
        rows.append(("Dependency", sides))
    return rows
