"""A `pixloom run` process. Workspace code runs there, and never in the window's process."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence

import msgspec
from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from pixloom.runtime.batch.report import Progress, Report

_PATIENCE_MS = 3000
"""How long a stopped run may take over its last frames. Killing it loses nothing that is done."""


class Job(QObject):
    advanced = Signal(Progress)
    said = Signal(str)
    ended = Signal(object)
    """The Report, or None if the run didn't start or was killed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.setReadChannel(QProcess.ProcessChannel.StandardError)
        self._process.readyReadStandardError.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._fail)
        self._is_stopping = False
        self._deadline = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._deadline.timeout.connect(self._process.kill)

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, arguments: Sequence[str]) -> None:
        """`arguments` follow the word `pixloom`."""
        words = ["-P", "-m", "pixloom", *arguments, "--json", "--progress", "json"]
        self._process.start(sys.executable, words)

    def stop(self) -> None:
        self._is_stopping = True
        self._process.terminate()
        self._deadline.start()

    def _read(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data()).decode(errors="replace").rstrip()
            try:
                self.advanced.emit(msgspec.convert(json.loads(line), Progress))
            except ValueError:
                self.said.emit(line)

    def _finish(self, _: int, how: QProcess.ExitStatus) -> None:
        was_stopped, self._is_stopping = self._is_stopping, False
        self._deadline.stop()
        self._read()
        try:
            printed = bytes(self._process.readAllStandardOutput().data())
            report = msgspec.convert(json.loads(printed), Report)
        except ValueError:
            report = None
            if how == QProcess.ExitStatus.CrashExit and not was_stopped:
                self.said.emit("the run ended abruptly; running again finishes what is missing")
        self.ended.emit(report)

    def _fail(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.said.emit(self._process.errorString())
            self.ended.emit(None)
