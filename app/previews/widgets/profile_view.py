"""The profile: which nodes fused, what each group costs, and its generated C."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.previews.protocol.messages import PhaseProfile, Profile
from pixloom.app.widgets.code_editor import CodeEditor
from pixloom.app.widgets.controls import Caption, plain_tip
from pixloom.app.wording import counted

_COLUMNS = ("Nodes", "Runs as", "Time", "Share", "Rings", "Images")


def _bytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB" if size else "–"


class ProfileView(QSplitter):
    phase_chosen = Signal(PhaseProfile)

    def __init__(self) -> None:
        super().__init__()
        self.profile = Profile([], 1)
        self.groups, self.total = QTreeWidget(), Caption(muted=True)
        self.code, self.code_button = CodeEditor("c"), QPushButton("Generated C")
        self.code.setReadOnly(True)
        self.code_button.setCheckable(True)
        self.groups.setObjectName("groups")
        self.groups.setHeaderLabels(_COLUMNS)
        self.groups.setRootIsDecorated(False)
        self.groups.setWordWrap(True)
        header = self.groups.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        left = QWidget()
        column, bar = QVBoxLayout(left), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        bar.setContentsMargins(6, 3, 3, 3)
        bar.addWidget(self.total, 1)
        bar.addWidget(self.code_button)
        column.addLayout(bar)
        column.addWidget(self.groups)
        self.addWidget(left)
        self.addWidget(self.code)
        self.code.hide()
        self.code_button.toggled.connect(self._toggle_code)
        self.groups.itemClicked.connect(self._choose)

    def display(self, profile: Profile | None) -> None:
        """None is a profile that is still being measured."""
        row = max(0, self.groups.currentIndex().row())
        self.profile = profile or Profile([], 1)
        phases, threads = self.profile.phases, self.profile.threads
        total = sum(phase.seconds for phase in phases)
        self.groups.clear()
        for phase in phases:
            nodes = ", ".join(phase.nodes)
            costs = [f"{phase.seconds * 1e3:.3f} ms", f"{phase.seconds / (total or 1):.0%}"]
            costs += [_bytes(phase.scratch), _bytes(phase.stored)]
            item = QTreeWidgetItem(self.groups, [nodes, phase.kind, *costs])
            item.setToolTip(0, plain_tip(nodes))
            for column in range(2, len(_COLUMNS)):
                flags = Qt.AlignmentFlag
                item.setTextAlignment(column, flags.AlignRight | flags.AlignVCenter)
        if chosen := self.groups.topLevelItem(min(row, len(phases) - 1)):
            self.groups.setCurrentItem(chosen)
        summary = f"{total * 1e3:.3f} ms a frame on {counted(threads, 'thread')}"
        if not phases:
            summary = "Nothing runs until an output is wired." if profile else "Measuring…"
        self.total.setText(summary)
        self._show_code()

    def _choose(self) -> None:
        self.phase_chosen.emit(self.profile.phases[self.groups.currentIndex().row()])
        self._show_code()

    def _toggle_code(self, shown: bool) -> None:
        self.code.setVisible(shown)
        self.setSizes([10_000, 10_000])
        self._show_code()

    def _show_code(self) -> None:
        row, text = self.groups.currentIndex().row(), ""
        if self.code_button.isChecked() and row >= 0:
            text = self.profile.phases[row].code or "/* A host kernel runs as Python. */"
        if text != self.code.toPlainText():
            self.code.setPlainText(text)
