"""The window's end of the worker process. Of the requests that wait, the newest wins."""

from __future__ import annotations

import multiprocessing
import threading

from PySide6.QtCore import QObject, Signal

from pixloom.app.previews.worker import Reply, Request, serve
from pixloom.runtime.errors import Diagnostic, Place


class Previews(QObject):
    replied = Signal(Reply)
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: Request | None = None
        self._waiting: Request | None = None
        self._arrived.connect(self._finish)
        self._start()

    def ask(self, request: Request) -> None:
        if self._running is not None:
            self._waiting = request
            return
        self._running = request
        threading.Thread(target=self._exchange, args=[request], daemon=True).start()

    def close(self) -> None:
        self._arrived.disconnect()
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=[theirs], daemon=True)
        self._process.start()
        theirs.close()

    def _exchange(self, request: Request) -> None:
        try:
            self._connection.send(request)
            self._arrived.emit(self._connection.recv())
        except (EOFError, OSError):
            self._arrived.emit(None)

    def _finish(self, reply: object) -> None:
        assert self._running is not None
        if not isinstance(reply, Reply):
            place = Place(self._running.path or self._running.root)
            reply = Reply(self._running.path, faults=[Diagnostic(place, "a kernel crashed")])
            self._start()
        self._running, waiting, self._waiting = None, self._waiting, None
        if waiting:
            self.ask(waiting)
        self.replied.emit(reply)
