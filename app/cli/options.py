"""The arguments and options that several commands share."""

from __future__ import annotations

from typing import Annotated

import typer

from pixloom.runtime.language.parameters import Typed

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
