"""The worker process. All of a workspace's code runs here, away from the window."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import Diagnostic, KernelError, PixloomError, Place
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import inlets
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.model.validation import inlet_of, validate_document


@dataclass
class Request:
    root: Path
    unsaved: dict[Path, Document]
    path: Path | None = None
    run: bool = False


@dataclass
class Reply:
    path: Path | None
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)
    faults: list[Diagnostic] = field(default_factory=list)
    inlets: dict[str, NDArray] = field(default_factory=dict)
    outlets: dict[str, NDArray] = field(default_factory=dict)


def answer(request: Request) -> Reply:
    workspace, reply = Workspace(request.root, request.unsaved), Reply(request.path)
    for name, kernel in workspace.own.kernels.items():
        with contextlib.suppress(KernelError):
            reply.kernels[PREFIX + name] = describe_kernel(kernel)
    if request.path is None:
        return reply
    try:
        document = workspace.open(request.path)
        reply.faults = validate_document(document, workspace)
        if request.run and not reply.faults:
            for name, entry in document.sources.items():
                if (inlet := inlet_of(entry)).path:
                    reply.inlets[name] = inlets.read(document.locate(inlet.path), inlet)
            reply.outlets = Graph(document, workspace).run(reply.inlets)
    except PixloomError as error:
        reply.faults.append(Diagnostic(Place(request.path), str(error)))
    return reply


def serve(connection: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send(answer(connection.recv()))
