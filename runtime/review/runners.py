"""Lends a program's runners to threads, and makes another only when that pays."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

from pixloom.runtime.batch.frames import FrameRunner
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.reader import Frame


class TimedRunner(FrameRunner):
    """Takes other values for some parameters, and tells the pool its cost after its first run."""

    def __init__(self, program: BatchProgram, pool: RunnerPool) -> None:
        start = time.thread_time()
        self._pool, options = pool, program.options
        self._values: dict[str, Any] = {}
        self._own_values: dict[str, Any] = {}
        """The program's, for each path that has had another."""
        super().__init__(
            program.document,
            program.workspace,
            options.backend,
            1,
            options.settings,
            program.libraries,
        )
        self._cost, self._is_new = time.thread_time() - start, True

    def set(self, values: Mapping[str, Any]) -> None:
        """All that isn't named gets the program's own value back."""
        for path in values.keys() - self._own_values.keys():
            self._values[path] = self._own_values[path] = self.graph.get(path)
        for path, value in {**self._own_values, **values}.items():
            if self._values[path] != value:
                self.graph.set(path, value)
                self._values[path] = value

    def run(self, frames: Mapping[str, Frame]) -> dict[str, NDArray]:
        try:
            return super().run(frames)
        finally:
            if self._is_new:
                self._pool.cost, self._is_new = self._cost, False


class RunnerPool:
    """Tracing a program can take as long as a hundred runs, and holds the GIL.

    So threads share the runners that there are, until they have waited as long as another costs.
    """

    def __init__(self, program: BatchProgram) -> None:
        self.cost: float | None = None
        """The seconds that the last runner took to make. None until it has run, and so compiled."""
        self._program = program
        self._idle: queue.SimpleQueue[TimedRunner] = queue.SimpleQueue()
        self._lock, self._count, self._waited = threading.Lock(), 0, 0.0

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[TimedRunner]:
        runner = self._take()
        try:
            yield runner
        finally:
            self._idle.put(runner)

    def _take(self) -> TimedRunner:
        while True:
            with self._lock:
                is_due = self.cost is not None and self._waited > self.cost and self._idle.empty()
                if is_due or not self._count:
                    self._count, self._waited, self.cost = self._count + 1, 0, None
                    break
            start, is_counted = time.monotonic(), self.cost is not None
            try:
                return self._idle.get(timeout=0.05)
            except queue.Empty:
                continue
            finally:
                with self._lock:
                    self._waited += (time.monotonic() - start) * is_counted
        try:
            return TimedRunner(self._program, self)
        except BaseException:
            with self._lock:
                self._count -= 1
            raise
