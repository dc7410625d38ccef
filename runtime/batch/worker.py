"""Does tasks: decodes each frame, runs the program on it, and has its results encoded."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pixloom.runtime.batch.encoders import Encoders, rows_of, start
from pixloom.runtime.batch.steps import Assignment, Order, Step, disk_is_full
from pixloom.runtime.batch.tasks import Task
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import MediaError, PixloomError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media import outlets, tables
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.media.reader import Frame

_TRACING = threading.Lock()
"""Expressions are interned in one table, so one thread at a time makes them."""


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
            if full := disk_is_full(error):
                stop.set()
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
        encoders = Encoders(order, assignment, leader, stack)
        page = next((inlet.page for inlet in order.inlets.values() if inlet.page), 0)
        pool = stack.enter_context(ThreadPoolExecutor(self._threads + 1)) if leader else None

        def read(number: int) -> dict[str, Frame]:
            return {name: source.frame(number) for name, source in moving.items()} | stills

        self._graph.reset()
        ahead = start(pool, read, 0)
        for number in range(count):
            frames = ahead.result()
            if stop.is_set() and not is_live:
                raise _StoppedError
            is_last = number + 1 == count or (is_live and stop.is_set())
            if not is_last:
                ahead = start(pool, read, number + 1)
            results = self._run({name: frame.array for name, frame in frames.items()})
            time = next((f.time for f in frames.values() if leader and f.time is not None), None)
            profile = next((f.profile for f in frames.values() if f.profile), None)
            step = Step(assignment.number, number + 1, None if is_live else count, is_last=is_last)
            for outlet in assignment.outlets:
                frame, kind = Frame(results[outlet], time, profile), self._fitting_type(outlet)
                if order.types[outlet] in tables.TYPES:
                    step.rows.append((outlet, rows_of(frame, kind, number if leader else page)))
                else:
                    encoders.add(outlet, frame, number if leader else None, pool)
            step.files += encoders.finish() if is_last else encoders.wait(self._threads + 1)
            yield step
            if is_last:
                return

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


class _StoppedError(Exception):
    """Unwinds a task, so that its unfinished files go."""


def _count(moving: Mapping[str, Frames], most: int | None) -> int:
    counts = {name: min(len(source), most or len(source)) for name, source in moving.items()}
    ending = {name: count for name, count in counts.items() if not moving[name].is_live}
    if len(set(ending.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in ending.items())
        raise MediaError(f"the inlets differ in their number of frames: {listed}")
    return min(counts.values(), default=1)
