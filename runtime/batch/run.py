"""Runs a document on its inlets' files, and writes its outlets."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError, MediaError
from pixloom.runtime.execution.graph import Graph
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.media import inlets, outlets
from pixloom.runtime.model.validation import analyse, inlet_of


def run_files(
    document: Document,
    workspace: Workspace,
    out: Path,
    files: Mapping[str, Path],
    settings: Mapping[str, Any],
    backend: Backend,
    overwrite: bool,
) -> list[Path]:
    """Write `out/OUTLET.TYPE` for each outlet. `files` stand in for the inlets' own."""
    if faults := analyse(document, workspace, settings, files).faults:
        raise DocumentError(faults)
    arrays = {}
    for name, entry in document.sources.items():
        inlet = inlet_of(entry)
        arrays[name] = inlets.read(files.get(name) or document.locate(inlet.path or ""), inlet)
    paths = {n: out / f"{n}.{getattr(sink, 'type', 'npy')}" for n, sink in document.sinks.items()}
    if taken := [path for path in paths.values() if path.exists() and not overwrite]:
        raise MediaError(f"{taken[0]} exists; pass --overwrite to replace it")
    results = Graph(document, workspace, backend=backend, settings=settings).run(arrays)
    out.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        outlets.write(path, results[name])
    return list(paths.values())
