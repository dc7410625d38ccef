"""Reading and saving documents. A saved file has a line for each block, so that diffs are small."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.document import Document
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.files import save_bytes
from pixloom.runtime.limits import MAX_DOCUMENT_BYTES

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?|[{}]')


def read(path: Path) -> Document:
    """Open a document, however faulty. Raises DocumentError only if it is no JSON object."""
    Document.new(path)
    return parse(path, read_bytes(path))


def read_bytes(path: Path) -> bytes:
    """A file's content, or enough of it to tell that it is too large. Raises DocumentError."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DocumentError([Diagnostic(Place(path), f"can't be read: {cause}")]) from None


def parse(path: Path, content: bytes) -> Document:
    return Document(path, parse_object(path, content))


def parse_object(path: Path, content: bytes) -> dict[str, Any]:
    """Raises DocumentError."""
    line = None
    try:
        if len(content) > MAX_DOCUMENT_BYTES:
            raise ValueError(f"a document can be at most {MAX_DOCUMENT_BYTES >> 20} MB")
        tree = json.loads(content, object_pairs_hook=_unique)
        _inline(tree).encode()  # what can't be saved again is refused now
        if isinstance(tree, dict):
            return tree
        message = 'a document is a JSON object, such as {"format": 1}'
    except json.JSONDecodeError as error:
        line, message = error.lineno, f"not valid JSON at column {error.colno}: {_cause(error)}"
    except _RepeatedKeyError:
        line, key = _repeated_key(content.decode(json.detect_encoding(content), "replace"))
        message = f"the key {key!r} stands twice in one object; rename or remove one"
    except UnicodeEncodeError as error:
        message = f"{error.object[error.start]!a} is half of a character; type the character again"
    except UnicodeDecodeError as error:
        line, message = content.count(b"\n", 0, error.start) + 1, "not UTF-8; save it as UTF-8"
    except RecursionError:
        message = "its lists and objects are nested too deeply"
    except ValueError as error:
        message = str(error)
    raise DocumentError([Diagnostic(Place(path), message, line=line)])


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes whenever a file does, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _cause(error: json.JSONDecodeError) -> str:
    """The decoder says what it expected. For the usual slips, say what it found."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "the file is empty"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return f"remove the comma before this {rest[0]}"
    if rest.startswith(("//", "/*", "#")):
        return 'JSON has no comments; put the text in a "note"'
    if rest.startswith(("'", "“", "”", "„")):
        return f'write straight double quotes ("), and not {rest[0]}'
    if error.msg.startswith("Invalid \\"):
        return "a backslash starts an escape; in a path, write /"
    return error.msg


class _RepeatedKeyError(Exception):
    pass


def _repeated_key(text: str) -> tuple[int, str]:
    """The line and the name of the first one, since the JSON decoder gives its hook no place."""
    objects: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif token["colon"]:
            if (key := json.loads(token["string"])) in objects[-1]:
                break
            objects[-1].add(key)
    return text.count("\n", 0, token.start()) + 1, key


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError
    return members


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(value: Any, indent: str, depth: int) -> str:
    inner = indent + "  "
    if depth and isinstance(value, dict) and value:
        rows = [f"{_inline(key)}: {_lines(item, inner, depth - 1)}" for key, item in value.items()]
        return "{\n" + ",\n".join(inner + row for row in rows) + f"\n{indent}}}"
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return "[\n" + ",\n".join(inner + _inline(item) for item in value) + f"\n{indent}]"
    return _inline(value)


def render(document: Document) -> bytes:
    return render_object(dict(document.tree), 2)


def render_object(tree: dict[str, Any], depth: int) -> bytes:
    """With a line for each member, down to this depth."""
    return (_lines(tree, "", depth) + "\n").encode()


def save(document: Document) -> None:
    """Replace the file atomically: a failed save leaves the old one."""
    save_bytes(document.path, render(document))
