"""Does tasks on this machine's cores. Codecs and kernels release the GIL, so threads suffice."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Iterator, Sequence

from pixloom.runtime.batch.request import Program
from pixloom.runtime.batch.steps import Assignment, Order, Step
from pixloom.runtime.batch.worker import Worker
from pixloom.runtime.execution.pool import available_cores

_WAKE = 0.2
"""Seconds after which a wait is renewed, as on Windows no signal interrupts one."""


def steps(
    program: Program, order: Order, assignments: Sequence[Assignment], stop: threading.Event
) -> Iterator[Step]:
    """Each thread takes one task at a time, so memory doesn't grow with the batch."""
    jobs = program.request.jobs or available_cores()
    count = min(jobs, len(assignments))
    waiting = deque(assignments)
    made: queue.SimpleQueue[Step | BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        try:
            worker = Worker(program.document, program.workspace, order, jobs if count == 1 else 1)
            while not stop.is_set():
                try:
                    assignment = waiting.popleft()
                except IndexError:
                    break
                for step in worker.steps(assignment, stop):
                    made.put(step)
            made.put(None)
        except BaseException as error:
            made.put(error)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    running = count
    try:
        while running:
            try:
                step = made.get(timeout=_WAKE)
            except queue.Empty:
                continue
            if isinstance(step, BaseException):
                raise step
            if step is None:
                running -= 1
            else:
                yield step
    finally:
        if running:
            stop.set()
        for thread in threads:
            thread.join()
