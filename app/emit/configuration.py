"""The dialog for a document's emit configuration: the folder, the form, the targets and taps."""

from __future__ import annotations

import os
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from pixloom.app.emit.choices import FORMS, TARGETS
from pixloom.app.widgets import dialogs
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import Body
from pixloom.runtime.emit.destination import usual_folder

_Button = QDialogButtonBox.StandardButton


class ConfigurationDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Emit configurations: {document.path.name}")
        self.setMinimumWidth(520)
        self._root, body = document.path.parent, document.body
        self.folder = QLineEdit(
            body.emit.out or "", placeholderText=usual_folder(document.name, document.kind)
        )
        browse = QPushButton("Browse…", autoDefault=False)
        browse.clicked.connect(self._browse)
        self.form = QComboBox()
        for form, title in FORMS.items():
            self.form.addItem(title, form)
        self.form.setCurrentIndex(self.form.findData(body.emit.form))
        self.targets = {
            target: QCheckBox(title, checked=target in body.targets)
            for target, title in TARGETS.items()
        }
        example = f"{'PROGRAM.' * (document.kind == 'app')}NODE.PORT"
        self.taps = QPlainTextEdit(
            "\n".join(body.emit.taps),
            placeholderText=f"Intermediate tensors to store, one to a line: {example}",
            tabChangesFocus=True,
        )
        self.taps.setMaximumHeight(5 * self.fontMetrics().lineSpacing())
        self.buttons = QDialogButtonBox(_Button.Save | _Button.Cancel)
        self.emit_button = self.buttons.addButton(
            "Save and emit", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.wants_emit = False
        self.buttons.clicked.connect(self._note_choice)  # before `accepted`
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        place, boxes, layout = QHBoxLayout(), QGridLayout(), QFormLayout(self)
        place.addWidget(self.folder)
        place.addWidget(browse)
        for position, box in enumerate(self.targets.values()):
            boxes.addWidget(box, *divmod(position, 2))
            box.toggled.connect(self._need_a_target)
        layout.addRow("Folder", place)
        layout.addRow("Form", self.form)
        layout.addRow("Build targets", boxes)
        layout.addRow("Taps", self.taps)
        layout.addRow(self.buttons)

    def applied_to(self, document: Document) -> Document:
        """A value is written only if it changed, and a default not at all."""
        old, default = document.body, Body()
        taps = tuple(filter(None, map(str.strip, self.taps.toPlainText().splitlines())))
        targets = tuple(target for target, box in self.targets.items() if box.isChecked())
        for keys, value, before, usual in (
            (("emit", "out"), self.folder.text().strip() or None, old.emit.out, None),
            (("emit", "as"), self.form.currentData(), old.emit.form, default.emit.form),
            (("emit", "taps"), taps, old.emit.taps, ()),
            (("targets",), targets, tuple(t for t in TARGETS if t in old.targets), default.targets),
        ):
            if value != before:
                written = list(value) if isinstance(value, tuple) else value
                document = edits.put(document, keys, None if value == usual else written)
        return document

    def _note_choice(self, button: QWidget) -> None:
        self.wants_emit = button is self.emit_button

    def _need_a_target(self) -> None:
        for button in (self.buttons.button(_Button.Save), self.emit_button):
            button.setEnabled(any(box.isChecked() for box in self.targets.values()))

    def _browse(self) -> None:
        dialogs.choose_folder(self, "Emit into", self._root / self.folder.text(), self._choose)

    def _choose(self, folder: Path) -> None:
        """A folder near the workspace is stored relative to it, so that the two can move."""
        near = folder.is_relative_to(self._root.parent)
        self.folder.setText(
            Path(os.path.relpath(folder, self._root) if near else folder).as_posix()
        )
