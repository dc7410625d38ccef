"""`pixloom build`."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pixloom.app.cli import emit, options
from pixloom.runtime.emit.build import build as build_targets
from pixloom.runtime.targets import TARGETS

if TYPE_CHECKING:
    Target = StrEnum
else:  # typer repeats an option only if its choices are an enum's
    Target = StrEnum("Target", {name: name for name in TARGETS})


def build(
    file: emit.Source,
    out: emit.Folder = None,
    targets: Annotated[
        list[Target] | None,
        typer.Option(
            "--target",
            metavar="TARGET",
            help=f"{', '.join(TARGETS)}. May be repeated. By default the document's.",
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Run each build, and compare it with the reference.")
    ] = False,
    settings: options.Settings = None,
    taps: emit.Taps = None,
    types: emit.Types = None,
    sizes: emit.Sizes = None,
) -> None:
    """Emit C and compile it, for this machine or for other targets."""
    emittable = emit.open_emittable(file, settings, types, sizes)
    chosen = [target.value for target in targets or ()] or emittable.body.targets or ["host"]
    build_targets(emittable, out or emittable.folder("c"), chosen, check, taps or (), emit.log)
