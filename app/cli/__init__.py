"""The `pixloom` command. Each module here defines the command of its name; only `edit` loads Qt."""

from __future__ import annotations

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from pixloom import __version__
from pixloom.runtime import collector
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.search import nearest


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 1 for a faulty document or a failed file, and with 2 for a wrong call."""
    words = sys.argv[1:] if arguments is None else arguments
    commands = [
        module.name for module in pkgutil.iter_modules(__path__) if module.name != "options"
    ]
    if not words or _is_path(words[0], commands):
        words = ["edit", *words]
    app = typer.Typer(
        help="Draw, validate, run and ship image pipelines. With no command, open the editor.",
        callback=_common_options,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    with collector.paused():
        for name in words[:1] if words[0] in commands else commands:  # the others take time
            command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
            app.command(short_help=command.__doc__.partition("\n")[0])(command)  # not cut short
        if arguments is None:  # the process is this command's alone
            collector.settle()
    # A file's name may hold any bytes. Windows would write to a pipe or a file in its code page.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(words, prog_name="pixloom")
    except OSError as error:
        print(f"{error.filename or 'pixloom'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
    except PixloomError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)


def _is_path(word: str, commands: list[str]) -> bool:
    """Whether it is a path for the editor, and neither a command nor a mistyped one."""
    if word.startswith("-") or word in commands:
        return False
    return os.path.lexists(word) or not nearest(word, commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pixloom {__version__}")
        raise typer.Exit


def _common_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Typer takes the options that come before a command from this signature."""
