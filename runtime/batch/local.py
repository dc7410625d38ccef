"""Runs items on this machine's cores. Codecs and kernels release the GIL, so threads suffice."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence

from pixloom.runtime.batch.messages import Assignment, Update, WorkerSetup
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.worker import BatchWorker
from pixloom.runtime.cores import available_cores

_WAIT_SECONDS = 0.2
"""Seconds after which a wait is renewed, as on Windows no signal interrupts one."""


def run(
    program: BatchProgram,
    setup: WorkerSetup,
    assignments: Sequence[Assignment],
    stop: threading.Event,
) -> Generator[Update, None, None]:
    """Each thread takes one item at a time, so memory doesn't grow with the batch."""
    jobs = program.options.jobs or available_cores()
    count = min(jobs, len(assignments))
    waiting = deque(assignments)
    made: queue.SimpleQueue[Update | BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        try:
            worker = BatchWorker(
                program.document,
                program.workspace,
                setup,
                jobs if count == 1 else 1,
                program.libraries,
            )
            while not stop.is_set():
                try:
                    assignment = waiting.popleft()
                except IndexError:
                    break
                for update in worker.run(assignment, stop):
                    made.put(update)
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
                update = made.get(timeout=_WAIT_SECONDS)
            except queue.Empty:
                continue
            if isinstance(update, BaseException):
                raise update
            if update is None:
                running -= 1
            else:
                yield update
    finally:
        if running:
            stop.set()
        for thread in threads:
            thread.join()
