"""`pixloom run`."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from pixloom.app.batch import progress as shown
from pixloom.app.cli import options
from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.run import run_batch
from pixloom.runtime.documents.schema import Rate
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.model.archive import open_file

WRONG_CALL = 2


def run(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A graph, a program, an application or a model.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write to.")],
    inlets: options.Inlets = None,
    settings: options.Settings = None,
    backend: Annotated[Backend, typer.Option(help="Compiled C, or NumPy.")] = "native",
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler's workers.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace others' files, and other inputs' results.")
    ] = False,
    frames: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Take at most N frames of a video or a camera."),
    ] = None,
    rate: Annotated[
        str | None,
        typer.Option(metavar="FPS", help="Read each folder as one sequence, at this frame rate."),
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="Start state again for each image of a folder.")
    ] = False,
    page: Annotated[
        bool, typer.Option("--report", help="Also write DIR/report.html, with every sample.")
    ] = False,
    progress: Annotated[shown.Style, typer.Option(help="How to show progress.")] = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print a report of every file.")] = False,
) -> None:
    """Run a document on its inlets' files, and write the outlets that are missing or outdated."""
    if rate is not None and separate:
        raise typer.BadParameter("it can't be used with --rate", param_hint="--separate")
    files, chosen = options.inlet_paths(inlets), options.pairs(settings, "--set")
    run_options = RunOptions(
        out, files, chosen, backend, jobs, scheduler, overwrite, frames, _rate(rate), separate
    )
    document, workspace = open_file(file)
    summarise = None
    if page:
        from pixloom.runtime.review.finished import write_report  # other runs start without it

        summarise = functools.partial(write_report, document.name)
    kernel_prints = contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)
    with options.stopping() as stop, kernel_prints, shown.watching(progress) as watcher:
        report = run_batch(document, workspace, run_options, watcher, stop, summarise)
    for line in shown.summary(report):
        shown.say(line)
    if as_json:
        print(json.dumps(msgspec.to_builtins(report), indent=2))
    else:
        for path in report.outputs:
            print(shown.printable(str(out / path)))
    if report.stopped and not report.errors:
        raise typer.Exit(options.INTERRUPTED)
    if report.has_failures:
        raise typer.Exit(WRONG_CALL if report.question == "sequence" else 1)


def _rate(text: str | None) -> Rate | None:
    if text is None:
        return None
    try:
        rate: Rate = msgspec.convert(text if "/" in text else float(text), Rate)
    except ValueError:
        message = f"{text!r} is no frame rate such as 25 or 30000/1001"
        raise typer.BadParameter(message, param_hint="--rate") from None
    return rate
