"""The Batch dialog's fields, which make up a `pixloom run` command."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QToolButton,
    QWidget,
)

from pixloom.app.project.levels import title_of
from pixloom.app.user_data import preferences
from pixloom.app.widgets import dialogs
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.cores import MOST_THREADS
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.language.parameters import Typed
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.model.validation import programs_of

ONE_SEQUENCE, SEPARATE = "One sequence", "Separate images"
_USUAL_RATE = "25"


def _inlet_paths(path: Path) -> dict[str, str]:
    """Each name that `--in` takes, with its path in the document. The run reports any fault."""
    workspace = Workspace(path.parent, trusted=False)
    try:
        document = workspace.open(path)
    except DocumentError:
        return {}
    programs = {"": document}
    if document.kind == "app":
        programs = {f"{name}.": each for name, each in programs_of(document, workspace)[0].items()}
    return {
        prefix + name: inlet_of(entry).path or ""
        for prefix, program in programs.items()
        for name, entry in program.sources.items()
    }


class BatchForm(QWidget):
    """A relative path is below the workspace, as in a document."""

    changed = Signal()

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._remembered: dict[str, QLineEdit] = {}
        self.inlets = {
            name: self._line(name, f"in/{name}", own or "A file, folder, glob or camera:0", 2)
            for name, own in _inlet_paths(path).items()
        }
        self._add_sequence_row()
        self._usual_out = f"out/{title_of(path)}"
        self.out = self._line("Output folder", "out", self._usual_out, 1)
        self.settings = self._line("Set", "set", "NAME=VALUE, such as level=60 blur.size=7")
        self.scheduler = self._line("Dask scheduler", "scheduler", "None: run on this machine")
        self.jobs = QSpinBox(maximum=MOST_THREADS)
        self.jobs.setSpecialValueText("All")
        self.jobs.valueChanged.connect(self.changed)
        self._rows.addRow("Cores", self.jobs)
        self.overwrite = QCheckBox("Replace others' files, and other inputs' results")
        self.overwrite.toggled.connect(self.changed)
        self._rows.addRow("", self.overwrite)

    @property
    def folder(self) -> Path:
        return self._located(self.out.text().strip() or self._usual_out)

    @property
    def frame_rate(self) -> str:
        return self.rate.text().strip() or _USUAL_RATE

    def arguments(self) -> list[str]:
        """The words after `pixloom`. Raises ValueError for a quote that isn't closed."""
        words = ["run", str(self._path), "--out", str(self.folder)]
        for name, line in self.inlets.items():
            if text := line.text().strip():
                words += ["--in", f"{name}={self._located(text)}"]
        for setting in shlex.split(self.settings.text()):
            words += ["--set", setting]
        if address := self.scheduler.text().strip():
            words += ["--scheduler", address]
        if self.jobs.value():
            words += ["--jobs", str(self.jobs.value())]
        if self.sequence.currentText() == ONE_SEQUENCE:
            words += ["--rate", self.frame_rate]
        elif self.sequence.currentText() == SEPARATE:
            words.append("--separate")
        return words + ["--overwrite"] * self.overwrite.isChecked()

    def options(self) -> RunOptions:
        """What decides a run's results, of arguments that a run has taken."""
        texts = {name: line.text().strip() for name, line in self.inlets.items()}
        pairs = (setting.partition("=") for setting in shlex.split(self.settings.text()))
        rate = self.frame_rate if self.sequence.currentText() == ONE_SEQUENCE else None
        return RunOptions(
            self.folder,
            {name: self._located(text) for name, text in texts.items() if text},
            {name: Typed(value) for name, _, value in pairs},
            rate=rate if rate is None or "/" in rate else float(rate),
        )

    def remember(self) -> None:
        for key, line in self._remembered.items():
            preferences.remember(key, line.text())

    def _add_sequence_row(self) -> None:
        self.sequence, self.rate = QComboBox(), QLineEdit()
        self.sequence.addItems(["Ask if it matters", ONE_SEQUENCE, SEPARATE])
        self.sequence.setToolTip(
            "Whether state, such as a delay's, carries over from image to image"
        )
        self.rate.setPlaceholderText(f"{_USUAL_RATE} frames in a second")
        self.rate.setAccessibleName("Frame rate")
        self.sequence.currentTextChanged.connect(
            lambda text: self.rate.setEnabled(text != SEPARATE)
        )
        row = QHBoxLayout()
        row.addWidget(self.sequence)
        row.addWidget(self.rate, 1)
        self._rows.addRow("A folder's images", row)

    def _located(self, text: str) -> Path:
        return self._path.parent / os.path.expanduser(text)  # noqa: PTH111 (Path's would raise)

    def _line(self, title: str, key: str, hint: str, pickers: int = 0) -> QLineEdit:
        """Add a text field with no browse button, one for a folder, or also one for a file."""
        key = f"{preferences.workspace_key(self._path)}/batch/{key}"
        line = self._remembered[key] = QLineEdit(str(preferences.recall(key) or ""))
        line.setPlaceholderText(hint)
        line.setAccessibleName(title)
        line.textChanged.connect(self.changed)
        row = QHBoxLayout()
        row.addWidget(line)
        for text, is_folder in reversed((("Folder…", True), ("File…", False))[:pickers]):
            button = QToolButton(text=text)
            button.clicked.connect(lambda _=False, is_folder=is_folder: self._pick(line, is_folder))
            row.addWidget(button)
        self._rows.addRow(QLabel(title, textFormat=Qt.TextFormat.PlainText), row)
        return line

    def _pick(self, line: QLineEdit, is_folder: bool) -> None:
        choose = dialogs.choose_folder if is_folder else dialogs.choose_file
        choose(
            self,
            line.accessibleName(),
            self._located(line.text()),
            lambda path: line.setText(str(path)),
        )
