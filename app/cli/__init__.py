"""The `pixloom` command. Only its editor command loads Qt."""

from __future__ import annotations

import sys

import typer

from pixloom.app.cli import edit, kernels, run, validate
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.model.settings import SettingError

COMMANDS = (edit.edit, validate.validate, run.run, kernels.kernels)

app = typer.Typer(
    help="Draw, validate, run and ship image pipelines. With no command, open the editor.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in COMMANDS:
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 1 for a faulty document or a failed file, and with 2 for a wrong call."""
    words = sys.argv[1:] if arguments is None else arguments
    named = words and (words[0].startswith("-") or words[0] in [c.__name__ for c in COMMANDS])
    try:
        app(words if named else ["edit", *words], prog_name="pixloom")
    except PixloomError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)
