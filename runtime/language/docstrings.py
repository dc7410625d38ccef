"""A kernel's docstring, split into its help and the explanation of each argument."""

from __future__ import annotations

import ast
import re
import textwrap
from typing import Any, NamedTuple

_SECTION = re.compile(r"^Args:\n((?:[ \t]+.*(?:\n|$)|\n)+)", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+(?:, *\w+)*)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_SHOWN_WITH = re.compile(r"\s*^[ \t]*Shown with:(.*)$", re.MULTILINE)


class Docstring(NamedTuple):
    help: str
    """All but the `Args:` section and the `Shown with:` line."""
    arguments: dict[str, str]
    """What that section says of each input and parameter, on one line."""


def read_docstring(text: str) -> Docstring:
    """Read a docstring in Google's style. Names with commas between them share an entry."""
    if "Shown with:" in text:  # every kernel is read at each start, and the pattern is slow
        text = _SHOWN_WITH.sub("", text)
    section = _SECTION.search(text)
    if section is None:
        return Docstring(text, {})
    arguments = {
        name.strip(): " ".join(explanation.split())
        for names, explanation in _ENTRY.findall(textwrap.dedent(section[1]))
        for name in names.split(",")
    }
    return Docstring((text[: section.start()] + text[section.end() :]).strip(), arguments)


def shown_with(text: str) -> dict[str, Any]:
    """The arguments for help's picture, from a line such as `Shown with: src="mask", size=9`.

    Raises ValueError.
    """
    if (line := _SHOWN_WITH.search(text)) is None:
        return {}
    try:
        match ast.parse(f"f({line[1]})", mode="eval").body:
            case ast.Call(args=[], keywords=given):
                return {str(each.arg): ast.literal_eval(each.value) for each in given}
    except (SyntaxError, ValueError):
        pass
    raise ValueError(f"its docstring's 'Shown with:{line[1]}' needs the form name=value, …")
