"""Shows the selected block's properties, and turns what is typed into edits."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QScrollArea, QWidget

from pixloom.app.project import OpenDocument, Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.ir.dtypes import BY_NAME
from pixloom.runtime.media.outlets import TYPES

_VALUE = {"dtype": list(BY_NAME), "value": []}
_FIELDS: dict[str, dict[str, list[Any]]] = {
    "inputs": {"dtype": list(BY_NAME), "channels": [1, 2, 3, 4], "sample": []},
    "inlets": {"path": [], "as": ["gray8", "rgb8", "rgba8", "gray16", "rgb16", "rgba16"]},
    "outlets": {"type": list(TYPES)},
    "variables": _VALUE,
    "constants": _VALUE,
}


class Inspector(QScrollArea):
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.fields: dict[str, QWidget] = {}

    def inspect(self, project: Project, opened: OpenDocument, block: BlockId | None) -> None:
        if old := self.takeWidget():
            old.deleteLater()  # it may be in the middle of the signal that brought us here
        self.setWidget(page := QWidget())
        self._form, self.fields = QFormLayout(page), {}
        if block is None or block not in opened.document.blocks:
            return
        entry = opened.document.tree[block.section][block.name]
        entry = entry if isinstance(entry, dict) else {}

        def setter(*keys: str) -> Callable[[Any], None]:
            return lambda value: opened.edit(
                "Set", edits.put(opened.document, (*block, *keys), value)
            )

        def rename(name: Any) -> None:
            try:
                opened.edit("Rename", edits.rename(opened.document, block, name or ""))
            except edits.EditError as error:
                self.refused.emit(str(error))

        self._text("name", block.name, rename, as_json=False)
        for key, choices in _FIELDS.get(block.section, {}).items():
            self._field(key, entry.get(key), choices, setter(key))
        node = opened.document.diagram.nodes[block.name] if block.section == "nodes" else None
        if node and (kernel := project.kernels.get(node.kernel or "")):
            for parameter in kernel["parameters"]:
                name = parameter["name"]
                value = node.params.get(name, parameter.get("default"))
                if name not in node.wires:
                    self._field(name, value, parameter.get("choices", []), setter("params", name))

    def _field(self, name: str, value: Any, choices: list[Any], put: Callable[[Any], None]) -> None:
        if not choices:
            self._text(name, value, put, as_json=name not in ("path", "sample"))
            return
        box, options = QComboBox(), [None, *choices]
        box.addItems(["", *map(str, choices)])
        box.setCurrentIndex(options.index(value) if value in options else 0)
        box.activated.connect(lambda index: put(options[index]))
        self._add(name, box)

    def _text(self, name: str, value: Any, put: Callable[[Any], None], as_json: bool) -> None:
        line = QLineEdit(
            "" if value is None else value if isinstance(value, str) else json.dumps(value)
        )

        def finish() -> None:
            if line.isModified():
                line.setModified(False)
                typed: Any = line.text() or None
                with contextlib.suppress(ValueError):
                    typed = json.loads(typed) if typed and as_json else typed
                put(typed)

        line.editingFinished.connect(finish)
        self._add(name, line)

    def _add(self, name: str, widget: QWidget) -> None:
        self.fields[name] = widget
        self._form.addRow(name, widget)
