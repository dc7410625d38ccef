"""Does tasks on the workers of a dask scheduler, over storage that they share with this machine."""

from __future__ import annotations

import itertools
import logging
import queue
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixloom import __version__
from pixloom.runtime.batch.request import Program
from pixloom.runtime.batch.steps import Assignment, Order, Step
from pixloom.runtime.batch.worker import Worker
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.settings import SettingError

_IN_FLIGHT = 1024
"""Tasks that the scheduler holds at a time."""
_CONNECT_SECONDS = 10
_thread = threading.local()


@dataclass(frozen=True)
class _Parcel:
    """All that a worker needs to compile the program for itself."""

    version: str
    order: Order
    path: Path
    trees: Mapping[Path, Mapping[str, Any]]
    kernels: Mapping[str, bytes]
    model_file: Path | None
    """It may hold a network's weights, so a worker reads it from the shared storage."""


def _pack(program: Program, order: Order) -> _Parcel:
    flat = program.model.flat
    trees = {graph.document.path: graph.document.tree for graph in flat.subgraphs}
    needed = any(node.operation.startswith(PREFIX) for node in flat.nodes.values())
    kernels = {file.name: file.read_bytes() for file in program.workspace.kernel_files if needed}
    return _Parcel(__version__, order, program.document.path, trees, kernels, program.model_file)


def _unpack(parcel: _Parcel, scratch: Path) -> Worker:
    if parcel.version != __version__:
        raise PixloomError(f"a worker has Pixloom {__version__}, and needs {parcel.version}")
    if not parcel.order.staging.is_dir():
        raise PixloomError(f"a worker can't see {parcel.order.folder}; it must be shared storage")
    if parcel.model_file:
        return Worker(*open_file(parcel.model_file), parcel.order, threads=1)
    (scratch / "kernels").mkdir()
    for name, source in parcel.kernels.items():
        (scratch / "kernels" / name).write_bytes(source)
    documents = {path: Document(path, tree) for path, tree in parcel.trees.items()}
    workspace = Workspace(parcel.path.parent, documents)
    workspace.own = Workspace(scratch).own
    return Worker(documents[parcel.path], workspace, parcel.order, threads=1)


def _work(parcel: _Parcel, assignment: Assignment) -> list[Step]:
    """Runs on a worker. Each of its threads keeps the latest program compiled."""
    program = parcel.order.staging, parcel.path
    if getattr(_thread, "program", None) != program:
        scratch = tempfile.TemporaryDirectory(prefix="pixloom-")
        _thread.worker = _unpack(parcel, Path(scratch.name))
        _thread.program, _thread.scratch = program, scratch
    return list(_thread.worker.steps(assignment, threading.Event()))


def steps(
    program: Program, order: Order, assignments: Sequence[Assignment], stop: threading.Event
) -> Iterator[Step]:
    """The scheduler gives a lost worker's tasks to another. What that one staged is never used."""
    address = program.request.scheduler
    try:
        import distributed
    except ImportError:
        raise PixloomError("--scheduler needs dask; install pixloom[cluster]") from None
    dask: Any = distributed
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report its failures
    try:
        dask.comm.get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise SettingError(
            f"{address!r} is no scheduler's address; write tcp://HOST:PORT"
        ) from None
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PixloomError(f"there is no dask scheduler at {address}: {error}") from None
    parcel, waiting = _pack(program, order), iter(assignments)
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, Assignment] = {}
    with client:
        while not stop.is_set():
            for assignment in itertools.islice(waiting, _IN_FLIGHT - len(running)):
                future = client.submit(_work, parcel, assignment, pure=False)
                running[future] = assignment
                future.add_done_callback(ready.put)
            if not running:
                return
            try:
                future = ready.get(timeout=0.2)
            except queue.Empty:
                continue
            assignment = running.pop(future)
            try:
                made = future.result()
            except dask.KilledWorker:
                failure = f"{assignment.task.source}: every worker that took it died"
                made = [Step(assignment.number, is_last=True, failure=failure)]
            except (OSError, dask.client.CancelledError):
                raise PixloomError(f"the scheduler at {address} was lost; run again") from None
            future.release()
            yield from made
