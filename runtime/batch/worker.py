"""Does tasks: decodes each frame, runs the program on it, and encodes into the staging folder."""

from __future__ import annotations

import errno
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixloom.runtime.batch.folder import Staged, partial_in, staged
from pixloom.runtime.batch.journal import Rows
from pixloom.runtime.batch.tasks import Task
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError, PixloomError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media import outlets, recording, tables
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame

_TRACING = threading.Lock()
"""Expressions are interned in one table, so one thread at a time makes them."""


@dataclass(frozen=True)
class Order:
    """What all the tasks of one program share. Output paths are below `folder`."""

    inlets: Mapping[str, Inlet]
    types: Mapping[str, str]
    settings: Mapping[str, Any]
    backend: Backend
    frames: int | None
    folder: Path
    staging: Path


@dataclass(frozen=True, slots=True)
class Assignment:
    """A task, the outlets that it still owes, and those of their files that are already there."""

    number: int
    task: Task
    outlets: tuple[str, ...]
    present: frozenset[str]


@dataclass
class Step:
    """What a worker made since its last step. `frames` counts from the task's start."""

    number: int
    frames: int = 0
    total: int | None = None
    files: list[tuple[str, Staged]] = field(default_factory=list)
    rows: list[tuple[str, Rows]] = field(default_factory=list)
    is_last: bool = False
    failure: str | None = None
    disk_is_full: bool = False


def disk_is_full(error: BaseException) -> bool:
    return getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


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


class Worker:
    """For one thread. With several frames in a task, it also uses `threads` more for the codecs."""

    def __init__(
        self, document: Document, workspace: Workspace, order: Order, threads: int
    ) -> None:
        self._order, self._threads = order, threads
        with _TRACING:
            self._graph = Graph(
                document, workspace, backend=order.backend, threads=threads, settings=order.settings
            )
        self._prepared: set[Any] = set()
        self._stills: dict[str, tuple[tuple[Path, ...], Frame]] = {}

    def steps(self, assignment: Assignment, stop: threading.Event) -> Iterator[Step]:
        """A stopped task has no last step, except a camera's, which ends when it is stopped."""
        try:
            with ExitStack() as stack:
                yield from self._steps(assignment, stop, stack)
        except _StoppedError:
            return
        except Exception as error:  # whatever one file causes, the others are still done
            reason = str(error) if isinstance(error, PixloomError) else repr(error)
            if assignment.task.source and str(assignment.task.source) not in reason:
                reason = f"{assignment.task.source}: {reason}"
            full = disk_is_full(error)
            yield Step(assignment.number, is_last=True, failure=reason, disk_is_full=full)

    def first_frame(self, task: Task) -> dict[str, NDArray]:
        """What the inlets and the outlets hold on a task's first frame."""
        arrays = {}
        for name, files in task.files.items():
            with Frames(files, self._order.inlets[name]) as source:
                arrays[name] = source.read(0)
        self._graph.reset()
        return arrays | self._run(arrays)

    def _steps(
        self, assignment: Assignment, stop: threading.Event, stack: ExitStack
    ) -> Iterator[Step]:
        order, task = self._order, assignment.task
        moving, stills = self._open(task, stack)
        leader = next(iter(moving.values()), None)
        is_live = any(source.is_live for source in moving.values())
        count = _count(moving, order.frames)
        reels = {}
        for outlet in assignment.outlets:
            file_type = order.types[outlet]
            joined = file_type in outlets.JOINED_TYPES and leader and leader.is_sequence
            if joined or file_type in recording.TYPES:
                reels[outlet] = _Reel(order, task.output(outlet, file_type), file_type, leader)
                stack.push(reels[outlet].abandon)
        pool = stack.enter_context(ThreadPoolExecutor(self._threads + 1)) if leader else None

        def read(number: int) -> dict[str, Frame]:
            return {name: source.frame(number) for name, source in moving.items()} | stills

        self._graph.reset()
        encoding: deque[tuple[str, Future[Staged | None]]] = deque()
        ahead, number = _start(pool, read, 0), 0
        while True:
            frames = ahead.result()
            if stop.is_set() and not is_live:
                raise _StoppedError
            is_last = number + 1 == count or (is_live and stop.is_set())
            if not is_last:
                ahead = _start(pool, read, number + 1)
            results = self._run({name: frame.array for name, frame in frames.items()})
            time = (
                next((f.time for f in frames.values() if f.time is not None), None)
                if leader
                else None
            )
            profile = next((f.profile for f in frames.values() if f.profile), None)
            step = Step(assignment.number, number + 1, None if is_live else count, is_last=is_last)
            for outlet in assignment.outlets:
                file_type, frame = order.types[outlet], Frame(results[outlet], time, profile)
                path = task.output(outlet, file_type, number if leader else None)
                kind = self._fitting_type(outlet)
                if file_type in tables.TYPES:
                    page = next((i.page for i in order.inlets.values() if i.page), 0)
                    step.rows.append((outlet, _rows(frame, kind, number if leader else page)))
                elif reel := reels.get(outlet):
                    encoding.append((outlet, reel.thread.submit(reel.add, frame)))
                elif path not in assignment.present:
                    encoding.append((outlet, _start(pool, self._save, path, file_type, frame)))
            while len(encoding) > (0 if is_last else self._threads + 1):
                outlet, future = encoding.popleft()
                if file := future.result():
                    step.files.append((outlet, file))
            if is_last:
                step.files += [(outlet, reel.finish()) for outlet, reel in reels.items()]
                yield step
                return
            yield step
            number += 1

    def _open(self, task: Task, stack: ExitStack) -> tuple[dict[str, Frames], dict[str, Frame]]:
        """The inlets with several frames, and the frames of the rest. A shared one is read once."""
        moving, stills = {}, {}
        for name, files in task.files.items():
            if name not in self._stills or self._stills[name][0] != files:
                self._stills.pop(name, None)
                source = stack.enter_context(Frames(files, self._order.inlets[name]))
                if len(source) > 1:
                    moving[name] = source
                    continue
                self._stills[name] = files, source.frame(0)
            stills[name] = self._stills[name][1]
        return moving, stills

    def _run(self, arrays: Mapping[str, NDArray]) -> dict[str, NDArray]:
        form = frozenset((name, a.dtype, a.ndim, a.shape[2:]) for name, a in arrays.items())
        if form in self._prepared:
            return self._graph.run(arrays)
        with _TRACING:
            results = self._graph.run(arrays)
        self._prepared.add(form)
        return results

    def _fitting_type(self, outlet: str) -> TensorType:
        """An inlet with no `as` gives each file's own type, so each has to be checked."""
        model = self._graph.model
        kind = model.tensors[model.flat.outputs[outlet]].type
        if message := outlets.fault(self._order.types[outlet], kind):
            raise MediaError(f"{outlet}: {message}")
        return kind

    def _save(self, path: str, file_type: str, frame: Frame) -> Staged:
        partial = partial_in(self._order.staging)
        with outlets.writing(self._order.folder / path):
            outlets.append(partial, file_type, frame.array, frame.profile)
            return staged(partial, path)


class _StoppedError(Exception):
    """Unwinds a task, so that its unfinished files go."""


def _start(pool: ThreadPoolExecutor | None, call: Callable[..., Any], *args: Any) -> Future[Any]:
    """With no pool the call is made at once, which saves two thread switches for each file."""
    if pool:
        return pool.submit(call, *args)
    future: Future[Any] = Future()
    future.set_result(call(*args))
    return future


def _count(moving: Mapping[str, Frames], most: int | None) -> int:
    counts = {name: min(len(source), most or len(source)) for name, source in moving.items()}
    ending = {name: count for name, count in counts.items() if not moving[name].is_live}
    if len(set(ending.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in ending.items())
        raise MediaError(f"the inlets differ in their number of frames: {listed}")
    return min(counts.values(), default=1)


def _rows(frame: Frame, kind: TensorType, number: int) -> Rows:
    table = tables.as_table(frame.array, kind.rank)
    time = None if frame.time is None else round(float(frame.time), 6)
    return Rows(number, time, table.dtype.names or (), list(tables.cells(table)))
