"""The `pixloom` command. Each module here defines the command of its name; only `edit` loads Qt."""

from __future__ import annotations

import importlib
import pkgutil
import sys

import typer

from pixloom.runtime.errors import PixloomError
from pixloom.runtime.model.settings import SettingError


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 1 for a faulty document or a failed file, and with 2 for a wrong call."""
    words = sys.argv[1:] if arguments is None else arguments
    commands = [
        module.name for module in pkgutil.iter_modules(__path__) if module.name != "options"
    ]
    if not words or not (words[0].startswith("-") or words[0] in commands):
        words = ["edit", *words]
    app = typer.Typer(
        help="Draw, validate, run and ship image pipelines. With no command, open the editor.",
        callback=lambda: None,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in words[:1] if words[0] in commands else commands:  # the others would slow the start
        app.command()(getattr(importlib.import_module(f"{__name__}.{name}"), name))
    try:
        app(words, prog_name="pixloom")
    except PixloomError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)
