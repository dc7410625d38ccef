"""The window's end of one worker process. Only the newest waiting request is kept."""

from __future__ import annotations

import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess

from PySide6.QtCore import QObject, QTimer, Signal

from pixloom.app.previews.protocol import channel
from pixloom.app.previews.protocol.messages import PreviewRequest, RunningHost
from pixloom.app.previews.worker.main import serve
from pixloom.runtime.errors import Place

_TIMEOUT_SECONDS = 8.0
"""A request may never end. If a newer one is waiting, the worker is restarted after this long."""
_SOCKET_BYTES = 4 << 20
"""With room for a whole picture, the two ends needn't take turns."""


@contextmanager
def _safe_path() -> Iterator[None]:
    """A Python process that is started in this block doesn't import from the current folder."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


def spawn(target: Callable[..., object], *args: object) -> tuple[BaseProcess, socket.socket]:
    """Start a process that calls `target(socket, *args)`. Returns it, and our end of the socket."""
    ours, theirs = socket.socketpair()
    with theirs, _safe_path():
        with suppress(OSError):  # some systems refuse a size that others only reduce
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        context = multiprocessing.get_context("spawn")
        process = context.Process(target=target, args=[theirs, *args], daemon=True)
        process.start()
    return process, ours


def exit_reason(code: int) -> str:
    return (code < 0 and signal.strsignal(-code)) or f"exit status {code}"


class WorkerProcess(QObject):
    replied = Signal(PreviewRequest, object)
    """A request, and one of its replies."""
    finished = Signal(PreviewRequest)
    died = Signal(PreviewRequest, str)
    """The request that ended the worker, and how."""
    _arrived = Signal(socket.socket, object)

    def __init__(self, parent: QObject, background: bool) -> None:
        super().__init__(parent)
        self.running: PreviewRequest | None = None
        self.place: Place | None = None
        """The host node that the worker is in, or died in."""
        self._waiting: PreviewRequest | None = None
        self._background, self._started = background, 0.0
        self._worker: tuple[BaseProcess, socket.socket] | None = None
        self._timeout = QTimer(self, singleShot=True)
        self._timeout.timeout.connect(self._restart)
        self._arrived.connect(self._receive)

    @property
    def seconds(self) -> float:
        """How long the running request has taken."""
        return time.monotonic() - self._started if self.running else 0

    def start(self) -> socket.socket:
        """Start the worker unless it is running. Returns the socket to it."""
        if self._worker is None:
            self._worker = spawn(serve, self._background)
        return self._worker[1]

    def ask(self, request: PreviewRequest) -> None:
        if self.running is not None:
            self._waiting = request
            self._timeout.start(max(0, round(1000 * (_TIMEOUT_SECONDS - self.seconds))))
            return
        self.running, self.place, self._started = request, None, time.monotonic()
        threading.Thread(target=self._exchange, args=[self.start(), request], daemon=True).start()

    def stop(self) -> int | None:
        """End the worker and drop the requests. Returns its exit code."""
        worker, self._worker, self.running, self._waiting = self._worker, None, None, None
        self._timeout.stop()
        if worker is None:
            return None
        worker[0].kill()
        worker[0].join()
        worker[1].close()
        return worker[0].exitcode

    def _exchange(self, link: socket.socket, request: PreviewRequest) -> None:
        reply: object = request
        try:
            channel.send(link, request)
            while reply is not None:
                self._arrived.emit(link, reply := channel.receive(link))
        except (EOFError, OSError) as error:
            if self._worker and link is self._worker[1]:
                self._arrived.emit(link, error)

    def _receive(self, link: socket.socket, reply: object) -> None:
        request, waiting = self.running, self._waiting
        if request is None or self._worker is None or link is not self._worker[1]:
            return
        if isinstance(reply, RunningHost):
            self.place = reply.place
            return
        if reply is not None and not isinstance(reply, Exception):
            self.replied.emit(request, reply)
            return
        self.running = self._waiting = None
        self._timeout.stop()
        if reply is not None:
            self._worker[0].join(0.2)
            self.died.emit(request, exit_reason(self.stop() or 0))
        if waiting:
            self.ask(waiting)
        if reply is None:
            self.finished.emit(request)

    def _restart(self) -> None:
        if waiting := self._waiting:
            self.stop()
            self.ask(waiting)
