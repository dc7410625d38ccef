"""Copies blocks to the clipboard, and pastes them into any document."""

from __future__ import annotations

import os
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from pixloom.app.canvas.editing import Editing
from pixloom.runtime.documents import fragments, storage
from pixloom.runtime.documents.document import (
    kind_of,
)
from pixloom.runtime.documents.edits import EditError, Point
from pixloom.runtime.errors import DocumentError

_ORIGIN = "application/x-pixloom-origin"
"""The path of the document that the clipboard's blocks come from."""


def copy(editing: Editing) -> None:
    """The clipboard also gets the blocks as a document's text, to paste into a message."""
    copied, data = fragments.fragment(editing.document, editing.drawing.selection()), QMimeData()
    data.setText(storage.render(copied).decode())
    data.setData(_ORIGIN, bytes(copied.path))
    QGuiApplication.clipboard().setMimeData(data)


def cut(editing: Editing) -> None:
    copy(editing)
    editing.delete()


def paste(editing: Editing, at: Point) -> None:
    data, document = QGuiApplication.clipboard().mimeData(), editing.document
    origin = Path(os.fsdecode(bytes(data.data(_ORIGIN).data()))) if data else Path()
    try:
        text = data.text().encode() if data else b""
        copied = storage.parse(origin if kind_of(origin) else document.path, text)
    except DocumentError:
        raise EditError("the clipboard holds no blocks") from None
    if not (copied.blocks or copied.diagram.notes):
        raise EditError("the clipboard holds no blocks")
    editing.commit("Paste", *fragments.paste(document, copied, at))
