"""Lends a program's runners to threads, and makes another only when that pays."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pixloom.runtime.batch.frames import FrameRunner
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.reader import Frame
from pixloom.runtime.model.settings import present_value
from pixloom.runtime.model.typed import Model


class TimedRunner(FrameRunner):
    """Takes other values for some parameters, and tells the pool its cost after its first run."""

    def __init__(self, program: BatchProgram, pool: RunnerPool) -> None:
        start = time.thread_time()
        self._pool, options = pool, program.options
        self._wanted: tuple[object, object] = None, None
        self._overridden: set[str] = set()
        super().__init__(
            program.document,
            program.workspace,
            options.backend,
            1,
            options.settings,
            program.libraries,
        )
        self._cost, self._is_new = time.thread_time() - start, True

    def set(self, model: Model, values: Mapping[str, Any]) -> None:
        """All that isn't named gets the model's value, which an edit may have changed."""
        if model is self._wanted[0] and values is self._wanted[1]:
            return
        self._wanted = None, None
        self._overridden |= values.keys()
        for path in (*model.tunables, *self._overridden - model.tunables.keys()):
            value = values[path] if path in values else present_value(model.flat, path)
            if not isinstance(value, np.ndarray) and value != present_value(self.graph.flat, path):
                self.graph.set(path, value)
        self._wanted = model, values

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
        self.program = program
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
            return TimedRunner(self.program, self)
        except BaseException:
            with self._lock:
                self._count -= 1
            raise
