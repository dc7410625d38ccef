"""`px.load`, and the check that the installed Pixloom is one that a program was written for."""

from __future__ import annotations

import importlib.metadata
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pixloom.runtime import arguments
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.execution.graph import Graph, check_backend
from pixloom.runtime.execution.network import Network
from pixloom.runtime.execution.runnable import Runnable
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.media import networks
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.settings import SettingError


def load(
    path: str | os.PathLike[str],
    *,
    backend: Backend = "native",
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    taps: Sequence[str] = (),
) -> Runnable:
    """Open a graph, a program, a model file or a network. A DocumentError lists every fault.

    `settings` override values as `--set` does. `taps` are tensors that each run also returns.
    """
    file = arguments.path("the path", path)
    if networks.is_network(file):
        check_backend(backend)
        if arguments.by_name("settings", settings):
            raise SettingError(f"{file.name} is a network, and has nothing to set")
        return Network(file, threads, taps, backend)
    return Graph(*open_file(file), backend=backend, threads=threads, settings=settings, taps=taps)


def require_version(wanted: str) -> None:
    """Raise PixloomError unless this Pixloom is `wanted`, or a later one with the same interface.

    The interface changes with the first number, or with the second while the first is 0.
    """
    arguments.text("the version", wanted)
    installed = importlib.metadata.version("pixloom")
    have, want = (
        [int(n) for n in re.findall(r"[0-9]{1,9}", text)[:3]] for text in (installed, wanted)
    )
    series = min(1 if have[0] else 2, len(want))
    if not want or have[:series] != want[:series] or have < want:
        raise PixloomError(f"this program needs Pixloom {wanted}, and {installed} is installed")
