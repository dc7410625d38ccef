"""The window's end of the results view's worker, which does one request at a time."""

from __future__ import annotations

import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.process import BaseProcess

from PySide6.QtCore import QObject, QTimer, Signal

from pixloom.app.previews.protocol import channel
from pixloom.app.previews.worker_process import exit_reason, spawn
from pixloom.app.review.messages import Finished, Request
from pixloom.app.review.worker.main import serve


class ReviewProcess(QObject):
    replied = Signal(Request, object)
    """A request, and one of its replies. Every request gets a `Finished`, whatever happens."""
    _arrived = Signal(socket.socket, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: Request | None = None
        self.is_interrupted = False
        self._worker: tuple[BaseProcess, socket.socket] | None = None
        self._sender = ThreadPoolExecutor(1)
        """Sending blocks until the worker has started, so it has a thread."""
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self.kill)
        self._arrived.connect(self._receive)

    @property
    def pid(self) -> int | None:
        return self._worker[0].pid if self._worker else None

    def ask(self, request: Request) -> None:
        if self._worker is None:
            self._worker = spawn(serve)
            threading.Thread(target=self._listen, args=[self._worker[1]], daemon=True).start()
        self.running, self.is_interrupted = request, False
        self._sender.submit(channel.send, self._worker[1], request)

    def interrupt(self, patience: float | None) -> None:
        """Ask the request to end. If it hasn't after so many seconds, a kernel may hang."""
        if self.running is None or self._worker is None:
            return
        if not self.is_interrupted:
            self.is_interrupted = True
            self._sender.submit(channel.send, self._worker[1], None)
        timer = self._patience
        if patience and not (timer.isActive() and timer.remainingTime() < 1000 * patience):
            timer.start(round(1000 * patience))

    def kill(self) -> None:
        self._end_worker()
        self._finish(Finished(False))

    def close(self) -> None:
        self.running = None
        self.kill()
        self._sender.shutdown()

    def _end_worker(self) -> int:
        worker, self._worker = self._worker, None
        if worker is None:
            return 0
        worker[0].kill()
        worker[0].join()
        worker[1].close()
        return worker[0].exitcode or 0

    def _listen(self, link: socket.socket) -> None:
        with contextlib.suppress(RuntimeError):  # the window has closed
            try:
                while True:
                    self._arrived.emit(link, channel.receive(link))
            except (EOFError, OSError) as error:
                if self._worker and link is self._worker[1]:
                    self._arrived.emit(link, error)

    def _receive(self, link: socket.socket, reply: object) -> None:
        if self._worker is None or link is not self._worker[1]:
            return
        if isinstance(reply, Exception):
            self._worker[0].join(0.2)
            how = exit_reason(self._end_worker())
            self._finish(Finished(False, f"A kernel crashed ({how}). Your work is safe."))
        elif isinstance(reply, Finished):
            self._finish(reply)
        elif self.running:
            self.replied.emit(self.running, reply)

    def _finish(self, finished: Finished) -> None:
        request, self.running = self.running, None
        self._patience.stop()
        if request:
            self.replied.emit(request, finished)
