"""Puts swept or tuned values into their documents, as one step of one document's history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.app.project.open_files import OpenDocument
from pixloom.app.project.project import Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.review.tunables import Changes

_Values = Mapping[tuple[str, ...], Any]


def apply(project: Project, owner: OpenDocument, label: str, changes: Changes) -> None:
    """Undo in `owner` takes back all of them, also those in the graphs that it uses.

    Raises PixloomError, and then changes nothing.
    """
    files = {path: project.open(path) for path in changes}
    for path, values in changes.items():
        if gone := values.keys() - _still_there(files[path].document, values).keys():
            raise edits.EditError(f"{path.name} no longer has {min(gone)[1]}")
    if all(edits.put_all(files[p].document, changes[p]) == files[p].document for p in changes):
        return
    others = [
        (file, changes[path], {keys: _value_at(file.document, keys) for keys in changes[path]})
        for path, file in files.items()
        if file is not owner
    ]

    def on_step(is_done: bool) -> None:
        # As steps of their own histories, so that those stay whole.
        for file, new, old in others:
            values = _still_there(file.document, new if is_done else old)
            file.edit(label, edits.put_all(file.document, values))

    owner.add_step(label, edits.put_all(owner.document, changes.get(owner.path, {})), on_step)


def _still_there(document: Document, values: _Values) -> _Values:
    return {keys: value for keys, value in values.items() if keys[1] in document.section(keys[0])}


def _value_at(document: Document, keys: tuple[str, ...]) -> Any:
    found: Any = document.tree
    for key in keys:
        found = found.get(key) if isinstance(found, Mapping) else None
    return found
