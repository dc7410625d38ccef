"""What several commands share: their options, and how Ctrl-C stops them."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from pixloom.runtime.cores import MOST_THREADS
from pixloom.runtime.language.parameters import Typed

INTERRUPTED = 130

Inlets = Annotated[
    list[str] | None,
    typer.Option("--in", metavar="INLET=PATH", help="A file, folder, glob or camera:N."),
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_THREADS, metavar="N", help="Cores to use; by default, all."),
]
Expected = Annotated[
    Path | None,
    typer.Option("--expected", metavar="FILE", help="The expectations, if they lie elsewhere."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A variable, or the path of a parameter."),
]


def pairs(items: list[str] | None, option: str) -> dict[str, Typed]:
    found = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not equals or not name:
            raise typer.BadParameter(f"{item!r} isn't NAME=VALUE", param_hint=option)
        found[name] = Typed(value)
    return found


def inlet_paths(arguments: list[str] | None) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for argument in arguments or ():
        ((name, text),) = pairs([argument], "--in").items()
        if not text:
            raise typer.BadParameter(f"{name!r} has no path", param_hint="--in")
        # A shell may leave `=~/` as it is. Path.expanduser would raise for a file named `~x.png`.
        path = Path(os.path.expanduser(text))  # noqa: PTH111
        if paths.setdefault(name, path) != path:
            advice = "for several files, give it their folder or a quoted glob"
            raise typer.BadParameter(f"{name!r} is given twice; {advice}", param_hint="--in")
    return paths


@contextlib.contextmanager
def stopping() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM lets the frames under way finish, and the second one doesn't."""
    stop, signals = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def ask(*_: object) -> None:
        stop.set()
        for each in signals:
            signal.signal(each, signal.SIG_DFL)
        with contextlib.suppress(OSError):  # unbuffered, as this may have interrupted a print
            os.write(2, b"stopping after the frames under way\n")

    before = {each: signal.signal(each, ask) for each in signals}
    try:
        yield stop
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
