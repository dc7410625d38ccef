"""`pixloom validate`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from pixloom.app.cli.options import AsJson
from pixloom.runtime.model import validation


def validate(
    path: Annotated[Path, typer.Argument(help="A document, a kernel file or a workspace.")],
    as_json: AsJson = False,
) -> None:
    """Report every fault, with its document, node and port, and what only a run can check."""
    report = validation.check(path)
    if as_json:
        print(json.dumps([fault.as_json() for fault in report.faults], indent=2))
    elif report.faults:
        print(*report.faults, sep="\n")
    else:
        print(f"{path}: no faults{' in what can be checked before a run' * bool(report.unchecked)}")
    for note in report.unchecked + report.notes:
        print(f"note: {note}", file=sys.stderr)
    raise typer.Exit(1 if report.faults else 0)
