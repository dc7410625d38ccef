"""Digests of what a result was computed from, so that a change redoes only what it affects."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pixloom import __version__
from pixloom.runtime.batch import host_code
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.digest import digest as expression_digest
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.routines import HostRoutine
from pixloom.runtime.library.hosts import host_calls
from pixloom.runtime.media.networks import network_files
from pixloom.runtime.model.typed import Model


def digest(*parts: Any) -> str:
    return hashlib.sha256(_JSON.encode(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stamp(path: Path, resolve: Callable[[str], str] = os.path.realpath) -> tuple[Any, ...]:
    """A value that changes when a file does, found without reading it.

    It includes the ctime, which no tool can put back, and the target of any link on the way.
    `resolve` finds a folder's real path, and may be cached for a whole listing.
    """
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return stamp(Path(os.path.realpath(path, strict=True)), resolve)
    except OSError:
        return (str(path),)
    folder, name = os.path.split(path)
    return resolve(folder), name, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def job_digests(model: Model, workspace: Workspace) -> dict[str, str]:
    """For each outlet, a digest of its traced job and of all the data that the job reads.

    Pixel and loop kernels are wholly in the trace, whatever files their code came from. A host
    kernel isn't, so its code counts, and so do the files that its parameters name.
    """
    found, hosts = {}, dict[HostRoutine, str]()
    for outlet, name in model.flat.outputs.items():
        job = model.job({outlet: name})
        tensor = job.outputs[outlet]
        roots = [tensor.expr, *tensor.dims, *job.effects, *job.states, *job.states.values()]
        roots += [check.condition for check in job.checks]
        calls = [routine for routine, _ in host_calls(walk(roots), job.origins)]
        for routine in calls:
            if routine not in hosts:
                code = host_code.dependencies(routine.function, workspace)
                hosts[routine] = digest(code, dict(routine.fixed))
        found[outlet] = digest(
            __version__,
            expression_digest(roots),
            repr(tensor.type),
            _values(model, name),
            [hosts[routine] for routine in calls],
        )
    return found


def _values(model: Model, tensor: str) -> list[tuple[str, Any]]:
    """The tunables and array variables on the way to a tensor. A trace holds only their names."""
    nodes = set(model.upstream([tensor]))
    wired = {tensor, *(each for node in nodes for each in model.flat.nodes[node].inputs.values())}
    found = []
    for name, value in sorted((model.symbols | model.arrays).items()):
        path = name.partition("/")[0]
        if path in wired or path.rpartition(".")[0] in nodes:
            found.append((name, value))
    return found


def _plain(value: Any) -> Any:
    """What JSON can't hold, as something that it can."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tobytes()
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Path) and value.is_file():
        return list(map(file_digest, network_files(value)))
    if isinstance(value, Path) and value.is_dir():
        return [stamp(file) for file in sorted(value.rglob("*")) if file.is_file()]
    return str(value)


_JSON = json.JSONEncoder(default=_plain)
