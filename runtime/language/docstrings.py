"""A kernel's docstring, split into its help and the explanation of each argument."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

_SECTION = re.compile(r"^Args:\n((?:[ \t]+.*(?:\n|$)|\n)+)", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+(?:, *\w+)*)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


class Docstring(NamedTuple):
    help: str
    """All but the `Args:` section."""
    arguments: dict[str, str]
    """What that section says of each input and parameter, on one line."""


def read_docstring(text: str) -> Docstring:
    """Read a docstring in Google's style. Names with commas between them share an entry."""
    section = _SECTION.search(text)
    if section is None:
        return Docstring(text, {})
    arguments = {
        name.strip(): " ".join(explanation.split())
        for names, explanation in _ENTRY.findall(textwrap.dedent(section[1]))
        for name in names.split(",")
    }
    return Docstring((text[: section.start()] + text[section.end() :]).strip(), arguments)
