"""The properties of a block that is no node, as its schema has them. It knows no Qt."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import inspect

from pixloom.app.canvas.appearance import value_text
from pixloom.app.inspector.properties import Property
from pixloom.runtime.documents import edits, schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.media import outlets

_HINTS = {
    "path": "A file, a folder, a glob or a camera",
    "sample": "An image for previews",
    "as": "The file's own",
    "dtype": "What arrives",
    "channels": "What arrives",
    "shape": "An image, or as in 1, 3, null, null",
    "bits": "All",
    "alpha": "As the file says; a channel, true or false",
    "white": "As the file says",
    "labels": "As the file says",
    "matrix": "As the video says",
    "nodata": "The default (nan)",
    "page": "Every one",
    "size": "A camera's width, height",
    "rate": "Frames in a second",
    "raw.format": "Not a raw file",
    "raw.stride": "Bytes in a row",
    "range": "Low, high",
}
"""What a key means when it is left out."""


def read_json(text: str) -> Any:
    """What is typed as JSON, as a list without its brackets, or else as text."""
    for candidate in (text, f"[{text}]"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(candidate) if text else None
    return text


def key_properties(struct: Any, keys: tuple[str, ...], entry: dict[str, Any]) -> Iterator[Property]:
    """A property for each key that the schema gives an entry."""
    for each in msgspec.structs.fields(struct):
        key, kind = each.encode_name, inspect.type_info(each.type)
        kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
        label, value = ".".join((*keys[2:], key)), entry.get(key)
        prop = Property(label, "text", (*keys, key), hint=_HINTS.get(label, ""), value=value)
        if key in ("note", "from"):
            continue
        if isinstance(kind, inspect.StructType):
            first, *rest = key_properties(
                kind.cls, prop.keys, value if isinstance(value, dict) else {}
            )
            yield replace(first, change=_whole(first.keys))
            yield from rest if value is not None else ()
        elif key in ("path", "sample"):
            yield replace(prop, editor="path")
        elif struct is schema.Outlet and key == "type":
            yield replace(prop, editor="choice", choices=outlets.TYPES, value=value or each.default)
        elif isinstance(kind, inspect.LiteralType):
            yield replace(prop, editor="choice", choices=(None, *kind.values))
        else:
            hint = prop.hint or value_text(each.default)
            yield replace(prop, hint=hint, read=_checked(each.type))


def _whole(keys: tuple[str, ...]) -> Callable[[Document, Any], Document]:
    """An edit of an object's first key, which removes the whole object when it is cleared."""
    return lambda document, value: edits.put(document, keys[: -1 if value is None else None], value)


def _checked(hint: Any) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if (value := read_json(text.strip())) is not None:
            try:
                msgspec.convert(value, hint)
            except msgspec.ValidationError as error:
                raise ValueError(str(error).replace("`", "").lower()) from None
        return value

    return read
