"""`pixloom emit`."""

from __future__ import annotations

import functools
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pixloom.app.cli import options
from pixloom.runtime.emit import emission
from pixloom.runtime.emit.emittable import Emittable, of_document, of_kernels
from pixloom.runtime.model import archive

Source = Annotated[
    Path, typer.Argument(metavar="FILE", help="A document, a kernel file or a kernel's name.")
]
Folder = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="By default one inside the workspace.",
    ),
]
Taps = Annotated[
    list[str] | None,
    typer.Option("--tap", metavar="TENSOR", help="Also store this intermediate tensor."),
]
Types = Annotated[
    list[str] | None,
    typer.Option("--type", metavar="PORT=TYPE", help="For a kernel's input, such as src=u16x3."),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option(
        "--size",
        metavar="[INPUT=]WxH",
        help="Fix the size of the image inputs, or of one, so that memory is a constant.",
    ),
]

log = functools.partial(print, flush=True)


def open_emittable(
    file: Path, settings: list[str] | None, types: list[str] | None, sizes: list[str] | None = None
) -> Emittable:
    fixed = {}
    for text in sizes or ():
        if not (match := re.fullmatch(r"(?:(.+)=)?([1-9]\d{0,5})[x×]([1-9]\d{0,5})", text)):
            raise typer.BadParameter(f"{text!r} is no size such as 320x240", param_hint="--size")
        fixed[match[1]] = int(match[2]), int(match[3])
    return replace(_open(file, settings, types), sizes=fixed)


def _open(file: Path, settings: list[str] | None, types: list[str] | None) -> Emittable:
    chosen = options.pairs(settings, "--set")
    entries: dict[str, dict[str, Any]] = {}
    for port, text in options.pairs(types, "--type").items():
        if not (match := re.fullmatch(r"(bool|[us](?:8|16|32)|s64|f32|f64)(?:[x×](\d+))?", text)):
            raise typer.BadParameter(
                f"{text!r} is no type such as u8 or f32x3", param_hint="--type"
            )
        entries[port] = {"dtype": match[1], "channels": int(match[2] or 1)}
    if file.suffix == ".py" or (str(file).isidentifier() and not file.is_file()):
        return of_kernels(file, chosen, entries)
    if entries:
        raise typer.BadParameter("a document declares its own types", param_hint="--type")
    return of_document(*archive.open_file(file), chosen)


def emit(
    file: Source,
    out: Folder = None,
    form: Annotated[
        Literal["c", "python", "model"] | None,
        typer.Option("--as", help="By default the document's, or c."),
    ] = None,
    settings: options.Settings = None,
    taps: Taps = None,
    types: Types = None,
    sizes: Sizes = None,
) -> None:
    """Write a kernel or a document as C sources, a Python package or a model."""
    emittable = open_emittable(file, settings, types, sizes)
    folder = out or emittable.folder(form)
    emission.emit(emittable, folder, form or emittable.body.emit.form, taps or (), log)
