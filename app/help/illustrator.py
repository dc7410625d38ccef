"""The window's end of the process that computes help's pictures."""

from __future__ import annotations

import sys

import msgspec
from PySide6.QtCore import QObject, QProcess, Signal

from pixloom.app.help.figures import Illustration


class Illustrator(QObject):
    illustrated = Signal(Illustration)
    ended = Signal()
    """The process has ended by itself, perhaps in a crash."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.setStandardErrorFile(QProcess.nullDevice())
        self._process.setStandardInputFile(QProcess.nullDevice())
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self.ended)

    def start(self, *arguments: str) -> None:
        """Those of `illustrate`. What was asked for before is dropped."""
        self.stop()
        module = f"{__package__}.illustrate"
        self._process.start(sys.executable, ["-P", "-m", module, *arguments])

    def stop(self) -> None:
        self._process.blockSignals(True)
        self._process.close()
        self._process.blockSignals(False)

    def _read(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data())
            self.illustrated.emit(msgspec.json.decode(line, type=Illustration))
