"""`pixloom validate`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from pixloom.app.cli.options import AsJson
from pixloom.runtime.model import validation


def validate(
    path: Annotated[Path, typer.Argument(help="A document, a kernel file or a workspace.")],
    as_json: AsJson = False,
) -> None:
    """Report every fault, with its document, node and port."""
    faults = validation.validate(path)
    if as_json:
        print(json.dumps([fault.as_json() for fault in faults], indent=2))
    else:
        print("\n".join(map(str, faults)) or f"{path}: no faults")
    raise typer.Exit(1 if faults else 0)
