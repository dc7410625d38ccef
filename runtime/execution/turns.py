"""One caller at a time, each after the calls that were started in the background before it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

R = TypeVar("R")


class Turns:
    """A re-entrant lock, with a worker thread that `later` starts."""

    def __init__(self) -> None:
        self._lock, self._queue = threading.RLock(), threading.Lock()
        self._worker: ThreadPoolExecutor | None = None
        self._own = threading.local()
        self._end: Future[None] | None = None
        """Follows the last call of `later`, and unlike that call's future can't be cancelled."""

    def __enter__(self) -> None:
        depth = getattr(self._own, "depth", 0)
        if not depth and (end := self._end) is not None:
            end.result()
        self._lock.acquire()
        self._own.depth = depth + 1

    def __exit__(self, *_: object) -> None:
        self._own.depth -= 1
        self._lock.release()

    def later(self, call: Callable[[], R]) -> Future[R]:
        with self._queue:
            if self._worker is None:
                # The worker and its callbacks are in their turn already, and must not wait for it.
                self._worker = ThreadPoolExecutor(1, "pixloom", setattr, (self._own, "depth", 1))
            future = self._worker.submit(call)
            self._end = self._worker.submit(lambda: None)
            return future

    def stop_worker(self) -> None:
        with self._queue:
            if self._worker is not None and self._end is not None and self._end.done():
                self._worker.shutdown(wait=False)
                self._worker = self._end = None
