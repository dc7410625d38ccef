"""The dock that runs one `pixloom` command at a time and shows its log.

The command is a process of its own, so a workspace's code stays out of the window's.
"""

from __future__ import annotations

import codecs
import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QProcess, QProcessEnvironment, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QFontDatabase, QTextCursor
from PySide6.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

_GRACE = 2000
"""Milliseconds that a cancelled command has to tidy up."""


class CommandDock(QDockWidget):
    finished = Signal(bool)
    """Whether the command succeeded."""
    busy_changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Emit and build", parent, objectName="shipping")
        self.log = QPlainTextEdit(readOnly=True, maximumBlockCount=20_000)
        self.log.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.progress = QProgressBar(maximum=0, maximumWidth=120, visible=False)
        self.open_button = QPushButton("Open folder", enabled=False)
        self.cancel_button = QPushButton("Cancel", enabled=False)
        row = QHBoxLayout()
        row.addWidget(self.status, 1)
        for widget in (self.progress, self.open_button, self.cancel_button):
            row.addWidget(widget)
        self.setWidget(body := QWidget())
        column = QVBoxLayout(body)
        column.addLayout(row)
        column.addWidget(self.log)
        self._title, self._folder, self._cancelled = "", Path(), False
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._process, self._last_resort = QProcess(self), QTimer(self, singleShot=True)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.setStandardInputFile(QProcess.nullDevice())
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8:replace")
        self._process.setProcessEnvironment(environment)
        if sys.platform != "win32":  # so that Cancel reaches the compilers too
            self._process.setUnixProcessParameters(QProcess.UnixProcessFlag.CreateNewSession)
        self._process.readyRead.connect(self._show_output)
        self._process.finished.connect(self._end)
        self._process.errorOccurred.connect(self._fail_to_start)
        self._last_resort.timeout.connect(lambda: self._stop(gently=False))
        self.cancel_button.clicked.connect(self.cancel)
        self.open_button.clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder))
        )
        self.hide()

    @property
    def busy(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, title: str, arguments: Sequence[str], folder: Path) -> None:
        """`folder` is where the command writes."""
        self._title, self._folder, self._cancelled = title, folder, False
        self._decoder.reset()
        self.log.clear()
        self.show()
        self.raise_()
        self._process.start(sys.executable, ["-P", "-m", "pixloom", *arguments])
        if self.busy:
            self._show_state(f"{title}…")

    def cancel(self) -> None:
        if self.busy:
            self._cancelled = True
            self._stop(gently=True)
            self._last_resort.start(_GRACE)

    def shut_down(self) -> None:
        self.cancel()
        if self.busy and not self._process.waitForFinished(_GRACE):
            self._stop(gently=False)
            self._process.waitForFinished()

    def _stop(self, gently: bool) -> None:
        if sys.platform != "win32" and (group := self._process.processId()):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGINT if gently else signal.SIGKILL)
                return
        self._process.kill()

    def _show_output(self) -> None:
        text = self._decoder.decode(self._process.readAll().data())
        if not self._cancelled:
            self.log.moveCursor(QTextCursor.MoveOperation.End)
            self.log.insertPlainText(text)
            self.log.ensureCursorVisible()

    def _fail_to_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.log.appendPlainText(self._process.errorString())
            self._end(1, QProcess.ExitStatus.NormalExit)

    def _end(self, code: int, status: QProcess.ExitStatus) -> None:
        self._last_resort.stop()
        done = code == 0 and status == QProcess.ExitStatus.NormalExit
        outcome = "done" if done else "cancelled" if self._cancelled else "failed"
        self._show_state(f"{self._title}: {outcome}")
        self.finished.emit(done)

    def _show_state(self, text: str) -> None:
        self.status.setText(text)
        self.progress.setVisible(self.busy)
        self.cancel_button.setEnabled(self.busy)
        self.open_button.setEnabled(not self.busy and self._folder.is_dir())
        self.busy_changed.emit()
