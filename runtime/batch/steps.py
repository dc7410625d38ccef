"""What a worker is given, and what it gives back. On a cluster, these travel between machines."""

from __future__ import annotations

import errno
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixloom.runtime.batch.folder import Staged
from pixloom.runtime.batch.journal import Rows
from pixloom.runtime.batch.tasks import Task
from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.execution.runner import Backend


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
