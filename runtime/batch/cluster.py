"""Runs items on the workers of a dask scheduler, over storage that they share with this machine."""

from __future__ import annotations

import itertools
import logging
import pickle
import pkgutil
import queue
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixloom import __version__
from pixloom.runtime.batch.messages import Assignment, Update, WorkerSetup
from pixloom.runtime.batch.program import BatchProgram
from pixloom.runtime.batch.worker import BatchWorker
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.files import TemporaryFolder
from pixloom.runtime.library.native import LoadedLibraries
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.settings import SettingError

_IN_FLIGHT = 1024
"""The most items that the scheduler holds at a time."""
_CONNECT_SECONDS = 10
_QUIET_SECONDS = 2
"""After this long with no result, the user is told if the scheduler has no worker."""
_thread = threading.local()
_libraries = LoadedLibraries()
"""For all the threads of a worker process."""


@dataclass(frozen=True)
class _PackedProgram:
    """All that a worker needs to compile the program for itself."""

    version: str
    setup: WorkerSetup
    path: Path
    trees: Mapping[Path, Mapping[str, Any]]
    kernels: Mapping[Path, bytes]
    """By their paths in the workspace."""
    model_file: Path | None
    """It may hold a network's weights, so a worker reads it from the shared storage."""


@dataclass(frozen=True)
class _RemoteCall:
    """Unpickling it runs an assignment.

    dask is given only `pickle.loads` and bytes, so Pixloom is first imported inside the task. A
    worker that lacks it then fails the task with an ImportError. Given our own function, it would
    shut down while it received the task. The scheduler needs no Pixloom at all.
    """

    program: _PackedProgram
    assignment: Assignment

    def __reduce__(self) -> tuple[Any, ...]:
        return _work, (self.program, self.assignment)


def run(
    program: BatchProgram,
    setup: WorkerSetup,
    assignments: Sequence[Assignment],
    stop: threading.Event,
    notify: Callable[[str], None],
) -> Generator[Update, None, None]:
    """The scheduler gives a lost worker's items to another. The lost one's files are never used."""
    address, dask = program.options.scheduler, _import_dask()
    packed, waiting = _pack(program, setup), iter(assignments)
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, Assignment] = {}
    with _connect(dask, address) as client:
        quiet_since: float | None = time.monotonic()
        while not stop.is_set():
            for assignment in itertools.islice(waiting, _IN_FLIGHT - len(running)):
                call = pickle.dumps(_RemoteCall(packed, assignment))
                future = client.submit(pickle.loads, call, pure=False)
                running[future] = assignment
                future.add_done_callback(ready.put)
            if not running:
                return
            try:
                future = ready.get(timeout=0.2)
            except queue.Empty:
                if quiet_since and time.monotonic() > quiet_since + _QUIET_SECONDS:
                    has_workers = client.status != "running" or client.nthreads()
                    quiet_since = time.monotonic() if has_workers else None
                    if not has_workers:
                        notify(f"the scheduler at {address} has no worker; waiting for one")
                continue
            assignment, quiet_since = running.pop(future), time.monotonic()
            try:
                updates = future.result()
            except dask.KilledWorker:
                failure = f"{assignment.item.source}: every worker that took it died"
                updates = [Update(assignment.number, is_last=True, failure=failure)]
            except (OSError, dask.client.CancelledError):
                raise PixloomError(f"the scheduler at {address} was lost; run again") from None
            except (ImportError, AttributeError, TypeError) as error:  # from unpickling the call
                raise PixloomError(_installation_fault(client, error)) from None
            future.release()
            yield from updates


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise PixloomError("--scheduler needs dask; install pixloom[cluster]") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report its failures
    return distributed


def _connect(dask: Any, address: str | None) -> Any:
    try:
        dask.comm.get_address_host_port(address)
    except (ValueError, NotImplementedError):
        message = f"{address!r} is no scheduler's address; write tcp://HOST:PORT"
        raise SettingError(message) from None
    try:
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PixloomError(f"there is no dask scheduler at {address}: {error}") from None


def _installation_fault(client: Any, error: Exception) -> str:
    """Name the workers that lack this version of Pixloom."""
    versions = client.run(pkgutil.resolve_name, "pixloom:__version__", on_error="return")
    faults = [
        f"the worker {worker} has {f'Pixloom {found}' if isinstance(found, str) else 'no Pixloom'}"
        for worker, found in sorted(versions.items())
        if found != __version__
    ]
    cause = ", ".join(faults) or f"a worker can't load Pixloom ({error})"
    return f"{cause}; install pixloom[cluster]=={__version__} on every worker, and run again"


def _pack(program: BatchProgram, setup: WorkerSetup) -> _PackedProgram:
    flat, workspace = program.model.flat, program.workspace
    trees = {graph.document.path: graph.document.tree for graph in flat.subgraphs}
    has_own = any(node.operation.startswith(PREFIX) for node in flat.nodes.values())
    sources = workspace.kernel_sources if has_own and not program.model_file else {}
    kernels = {path.relative_to(workspace.root): source for path, source in sources.items()}
    path = program.document.path
    return _PackedProgram(__version__, setup, path, trees, kernels, program.model_file)


def _unpack(program: _PackedProgram, scratch: Path) -> BatchWorker:
    setup = program.setup
    if program.version != __version__:
        raise PixloomError(f"a worker has Pixloom {__version__}, and needs {program.version}")
    if not setup.staging.is_dir():
        raise PixloomError(f"a worker can't see {setup.folder}; it must be shared storage")
    if program.model_file:
        return BatchWorker(*open_file(program.model_file), setup, 1, _libraries)
    for path, source in program.kernels.items():
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_bytes(source)
    documents = {path: Document(path, tree) for path, tree in program.trees.items()}
    workspace = Workspace(program.path.parent, documents)
    workspace.own = Workspace(scratch).own
    return BatchWorker(documents[program.path], workspace, setup, 1, _libraries)


def _work(program: _PackedProgram, assignment: Assignment) -> list[Update]:
    """Runs on a worker. Each of its threads keeps the latest program compiled."""
    key = program.setup.staging, program.path
    if getattr(_thread, "key", None) != key:
        scratch = TemporaryFolder()
        _thread.worker = _unpack(program, scratch.path)
        _thread.key, _thread.scratch = key, scratch
    return list(_thread.worker.run(assignment, threading.Event()))
