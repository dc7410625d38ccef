"""`pixloom run`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pixloom.app.cli import options
from pixloom.runtime.batch.run import run_files
from pixloom.runtime.documents import schema
from pixloom.runtime.errors import Place
from pixloom.runtime.execution.runner import Backend


def run(
    file: options.File,
    out: options.Out,
    inlets: Annotated[list[str] | None, typer.Option("--in", metavar="INLET=PATH")] = None,
    settings: options.Settings = None,
    backend: Backend = "native",
    overwrite: bool = False,
) -> None:
    """Run a document on its inlets' files, and write its outlets."""
    document, workspace = options.open_document(file)
    files = {name: Path(path) for name, path in options.pairs(inlets, "--in").items()}
    targets = {out: document}
    if isinstance(document.body, schema.Application):
        place = Place(document.path)
        targets = {out / n: workspace.find(n, "program", place) for n in document.body.programs}
    for folder, program in targets.items():
        chosen = options.pairs(settings, "--set")
        print(*run_files(program, workspace, folder, files, chosen, backend, overwrite), sep="\n")
