"""Turns one task's results into files in the staging folder, and into rows of tables."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

from pixloom.runtime.batch.folder import Staged, partial_in, staged
from pixloom.runtime.batch.journal import Rows
from pixloom.runtime.batch.steps import Assignment, Order
from pixloom.runtime.errors import MediaError
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.media import outlets, recording, tables
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame


def start(pool: ThreadPoolExecutor | None, call: Callable[..., Any], *args: Any) -> Future[Any]:
    """With no pool the call is made at once, which saves two thread switches for each file."""
    if pool:
        return pool.submit(call, *args)
    future: Future[Any] = Future()
    future.set_result(call(*args))
    return future


class _Reel:
    """The one file that takes all of a task's frames for an outlet, on a thread of its own."""

    def __init__(self, order: Order, path: str, file_type: str, source: Frames | None) -> None:
        self._path, self._type, self._shown = path, file_type, order.folder / path
        self._partial, self._video = partial_in(order.staging), None
        self.thread = ThreadPoolExecutor(1)
        if file_type in recording.TYPES:
            rate, is_steady = (source.rate, source.is_steady) if source else (None, True)
            with outlets.writing(self._shown):
                self._video = recording.Recording(self._partial, file_type, rate, is_steady)

    def add(self, frame: Frame) -> None:
        with outlets.writing(self._shown):
            if self._video:
                self._video.add(frame.array, frame.time)
            else:
                outlets.append(self._partial, self._type, frame.array)

    def finish(self) -> Staged:
        self.thread.shutdown()
        with outlets.writing(self._shown):
            video, self._video = self._video, None
            if video:
                video.close()
            return staged(self._partial, self._path)

    def abandon(self, failure: object, *_: object) -> None:
        if failure:
            with suppress(MediaError):
                self.finish()
            self._partial.unlink(missing_ok=True)


class Encoders:
    """`leader` is the first inlet with several frames. `stack` removes what a failure leaves."""

    def __init__(
        self, order: Order, assignment: Assignment, leader: Frames | None, stack: ExitStack
    ) -> None:
        self._order, self._assignment = order, assignment
        self._pending: deque[tuple[str, Future[Staged | None]]] = deque()
        self._reels: dict[str, _Reel] = {}
        for outlet in assignment.outlets:
            file_type = order.types[outlet]
            joined = file_type in outlets.JOINED_TYPES and leader and leader.is_sequence
            if joined or file_type in recording.TYPES:
                reel = _Reel(order, assignment.task.output(outlet, file_type), file_type, leader)
                stack.push(reel.abandon)
                self._reels[outlet] = reel

    def add(
        self, outlet: str, frame: Frame, number: int | None, pool: ThreadPoolExecutor | None
    ) -> None:
        """Start to encode a frame. A task's only frame has no `number`."""
        file_type = self._order.types[outlet]
        path = self._assignment.task.output(outlet, file_type, number)
        if reel := self._reels.get(outlet):
            self._pending.append((outlet, reel.thread.submit(reel.add, frame)))
        elif path not in self._assignment.present:
            self._pending.append((outlet, start(pool, self._save, path, file_type, frame)))

    def wait(self, leaving: int) -> Iterator[tuple[str, Staged]]:
        """Wait until only so many frames are pending, and give the files that are finished."""
        while len(self._pending) > leaving:
            outlet, future = self._pending.popleft()
            if file := future.result():
                yield outlet, file

    def finish(self) -> list[tuple[str, Staged]]:
        return [*self.wait(0), *((outlet, reel.finish()) for outlet, reel in self._reels.items())]

    def _save(self, path: str, file_type: str, frame: Frame) -> Staged:
        partial = partial_in(self._order.staging)
        with outlets.writing(self._order.folder / path):
            outlets.append(partial, file_type, frame.array, frame.profile)
            return staged(partial, path)


def rows_of(frame: Frame, kind: TensorType, number: int) -> Rows:
    table = tables.as_table(frame.array, kind.rank)
    time = None if frame.time is None else round(float(frame.time), 6)
    return Rows(number, time, table.dtype.names or (), list(tables.cells(table)))
