"""The terms of what Emit writes: MIT-0 for support files, and generated code is the user's."""

from __future__ import annotations

from pathlib import PurePath

OWNERSHIP = "This generated code is yours, to use under any terms."

_TERMS = (
    "SPDX-License-Identifier: MIT-0",
    "Copyright The Pixloom authors. Use it freely, with no credit needed and no warranty.",
)
_COMMENTS = {".py": "# {}\n", ".html": "<!-- {} -->\n"}


def licensed(name: str, text: str) -> str:
    """The text of a support file with this name, as it is emitted."""
    comment = _COMMENTS.get(PurePath(name).suffix, "/* {} */\n")
    return "".join(map(comment.format, _TERMS)) + text
