"""Checks the arguments of public calls, so that a wrong one raises a Pixloom error at once."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pixloom.runtime.errors import PixloomError

_INVALID_NAME = 123
"""What Windows says of a glob."""


class ArgumentError(PixloomError, TypeError):
    """A call's argument is of the wrong kind."""


def wrong(what: str, wanted: str, given: object) -> ArgumentError:
    plain = isinstance(given, str | bytes | int | float | list | tuple | None)
    found = f"{given!r:.60}" if plain else f"of the type {type(given).__name__}"
    return ArgumentError(f"{what} must be {wanted}, and is {found}")


def text(what: str, given: object) -> str:
    if not isinstance(given, str):
        raise wrong(what, "a string", given)
    return given


def texts(what: str, given: object) -> tuple[str, ...]:
    """One string stands for a list of one."""
    if isinstance(given, str):
        return (given,)
    return tuple(text(f"each of {what}", item) for item in _items(what, "strings", given))


def integer(what: str, given: Any) -> int:
    try:
        if not isinstance(given, bool):
            return operator.index(given)
    except TypeError:
        pass
    raise wrong(what, "a whole number", given)


def integers(what: str, given: object) -> tuple[int, ...]:
    return tuple(integer(f"each size in {what}", item) for item in _items(what, "sizes", given))


def _items(what: str, wanted: str, given: object) -> list[Any]:
    try:
        if isinstance(given, Iterable) and not isinstance(given, str | bytes):
            return list(given)
    except TypeError:  # an array of no dimensions
        pass
    raise wrong(what, f"a list of {wanted}", given)


def by_name(what: str, given: object) -> dict[str, Any]:
    """A copy of a mapping whose keys are names. None stands for an empty one."""
    if not isinstance(given, Mapping | None):
        raise wrong(what, "a dict from names to values", given)
    return {text(f"each key of {what}", key): value for key, value in (given or {}).items()}


def path(what: str, given: object) -> Path:
    """An absolute path that the system can look up."""
    name = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(name, str) or not name:
        raise wrong(what, "a file's path", given)
    try:
        os.lstat(name)
    except (FileNotFoundError, NotADirectoryError):
        pass  # each caller has its own words for that
    except (OSError, ValueError) as error:
        if getattr(error, "winerror", None) != _INVALID_NAME or not {"*", "?"} & set(name):
            cause = getattr(error, "strerror", None) or error
            raise ArgumentError(f"{what} {name!r:.200} can't be used: {cause}") from None
    return Path(name).absolute()
