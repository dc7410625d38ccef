"""The Batch dialog: `pixloom run` with fields, a progress bar and a log."""

from __future__ import annotations

import os
import shlex
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QTextCharFormat
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from pixloom.app.batch.form import ONE_SEQUENCE, SEPARATE, BatchForm
from pixloom.app.batch.process import BatchProcess
from pixloom.app.batch.progress import printable, state, tally
from pixloom.app.review.messages import ReadBatch
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.theme import theme
from pixloom.runtime.batch.report import Progress, Report

_BAR_STEPS = 1000
_LOG_LINES = 5000


class BatchDialog(QDialog):
    results_wanted = Signal(ReadBatch)

    def __init__(self, parent: QWidget | None, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Batch: {path.name}")
        self._path = path.absolute()
        self._finished: ReadBatch | None = None
        self.form, self.batch = BatchForm(path.absolute()), BatchProcess(self)
        self.bar = QProgressBar(maximum=_BAR_STEPS, textVisible=False)
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.log = QPlainTextEdit(readOnly=True, maximumBlockCount=_LOG_LINES)
        self.log.setPlaceholderText(
            "Files that fail are listed here. Running again makes only what is missing or outdated."
        )
        self.copy_button = QPushButton("Copy command", autoDefault=False)
        self.open_button = QPushButton("Open output folder", autoDefault=False)
        self.results_button = QPushButton("Show results")
        self.stop_button = QPushButton("Stop", autoDefault=False)
        self.run_button = QPushButton("Run", default=True)
        self.close_button = QPushButton("Close", autoDefault=False)
        self._lay_out()
        self.copy_button.clicked.connect(self._copy)
        self.open_button.clicked.connect(lambda: dialogs.show_folder(self.form.folder))
        self.results_button.clicked.connect(self._show_results)
        self.stop_button.clicked.connect(self._stop)
        self.run_button.clicked.connect(lambda: self._run())
        self.close_button.clicked.connect(self.reject)
        self.form.changed.connect(self._refresh)
        self.batch.advanced.connect(self._advance)
        self.batch.printed.connect(self._write)
        self.batch.ended.connect(self._end)
        self._refresh()
        self.run_button.setFocus()

    def reject(self) -> None:
        """Escape mustn't end a batch that was left to run."""
        if self.batch.process.is_running:
            self.status.setText("The batch is running. Stop it before closing.")
        else:
            super().reject()

    def _lay_out(self) -> None:
        buttons = QHBoxLayout()
        buttons.addWidget(self.copy_button)
        buttons.addWidget(self.open_button)
        buttons.addWidget(self.results_button)
        buttons.addStretch()
        for button in (self.run_button, self.stop_button, self.close_button):
            buttons.addWidget(button)
        column = QVBoxLayout(self)
        for widget in (self.form, self.bar, self.status):
            column.addWidget(widget)
        column.addWidget(self.log, stretch=1)
        column.addLayout(buttons)
        self.resize(720, 480)

    def _refresh(self) -> None:
        busy = self.batch.process.is_running
        for widget in (self.form, self.run_button, self.close_button):
            widget.setEnabled(not busy)
        self.stop_button.setEnabled(busy)
        self.results_button.setEnabled(self._finished is not None)
        self.open_button.setEnabled(os.path.isdir(self.form.folder))  # noqa: PTH112 (any text)

    def _arguments(self) -> list[str] | None:
        try:
            return self.form.arguments()
        except ValueError:
            self.status.setText("Set has a quote that isn't closed.")
            return None

    def _copy(self) -> None:
        if arguments := self._arguments():
            QGuiApplication.clipboard().setText(shlex.join(["pixloom", *arguments]))
            self.status.setText("The command is on the clipboard.")

    def _run(self, *options: str) -> None:
        """`options` are for this run only."""
        if arguments := self._arguments():
            self.form.remember()
            self._finished = None
            self.log.clear()
            self.bar.setRange(0, 0)
            self.status.setText("Starting…")
            self.batch.start(self.windowTitle(), [*arguments, *options])
            self._refresh()

    def _show_results(self) -> None:
        assert self._finished is not None
        self.results_wanted.emit(self._finished)
        self.accept()

    def _stop(self) -> None:
        self.status.setText("Stopping…")
        self.batch.process.cancel()

    def _advance(self, progress: Progress) -> None:
        if progress.item and progress.item.reason:
            self._write(printable(progress.item.reason), "error")
        if progress.done:
            self.bar.setRange(0, _BAR_STEPS)
            self.bar.setValue(round(_BAR_STEPS * progress.done / progress.total))
        self.status.setText(state(progress))

    def _write(self, line: str, colour: str | None = None) -> None:
        style = QTextCharFormat()
        if colour:
            style.setForeground(theme.colour(colour))
        self.log.setCurrentCharFormat(style)
        self.log.appendPlainText(line)

    def _ask(self, report: Report) -> None:
        """Put the run's question to the user. An answer runs the batch again."""
        if report.question == "overwrite":
            text = printable(report.errors[0].rpartition("; ")[0])
            text += ".\n\nReplace the earlier results? To keep them, choose another output folder."
            dialogs.ask(
                self, "Earlier results", text, {"Replace": lambda: self._run("--overwrite")}
            )
            return
        text = (
            "The diagram carries state from frame to frame. Are the folder's images one sequence "
            f"of {self.form.frame_rate} frames in a second, or does the state start again for each?"
        )
        answers = {each: partial(self._run_as, each) for each in (ONE_SEQUENCE, SEPARATE)}
        dialogs.ask(self, "One sequence?", text, answers)

    def _run_as(self, choice: str) -> None:
        self.form.sequence.setCurrentText(choice)
        self._run()

    def _end(self, report: object) -> None:
        self.bar.setRange(0, _BAR_STEPS)
        self.status.setText("The batch didn't finish.")
        if isinstance(report, Report) and report.question:
            self.status.setText("The batch didn't start.")
            self._ask(report)
        elif isinstance(report, Report):
            self.status.setText(tally(report))
            if report.items:
                self._finished = ReadBatch(self._path, self.form.options(), report.items)
            if not report.stopped and not report.errors:
                self.status.setText(f"{tally(report)}. The results are in {self.form.folder}")
                self.bar.setValue(_BAR_STEPS)
        self._refresh()
        if self._finished:
            self.results_button.setFocus()


def open_batch(parent: QWidget | None, path: Path) -> BatchDialog:
    """Show the dialog for a saved document, in a workspace that the user trusts."""
    dialog = BatchDialog(parent, path)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
    return dialog
