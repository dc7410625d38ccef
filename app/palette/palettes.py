"""The palettes. Drag an entry to the canvas, or click it and then click the canvas."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from pixloom.app.project import Project
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import PREFIX

MIME_TYPE = "application/x-pixloom-block"
_OFFER = Qt.ItemDataRole.UserRole


def _offer(section: str, name: str, **entry: Any) -> dict[str, Any]:
    return {"section": section, "name": name, "entry": entry}


class Palettes(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setDragEnabled(True)
        self._shown: object = None

    def offer_for(self, document: Document, project: Project) -> None:
        names = [path.name.rsplit(".", 2)[0] for path in project.snapshot().paths("graph")]
        is_graph = document.kind == "graph"
        ends = {"Input": _offer("inputs", "image"), "Output": _offer("outputs", "result")}
        if not is_graph:
            ends = {"Inlet": _offer("inlets", "image_in"), "Outlet": _offer("outlets", "image_out")}
        graphs = {
            n: _offer("nodes", n, graph=n) for n in names if not is_graph or n != document.name
        }
        kernels: dict[bool, dict[str, Any]] = {False: {}, True: {}}
        for reference, kernel in sorted(project.kernels.items()):
            offer = _offer("nodes", kernel["name"], kernel=reference)
            kernels[reference.startswith(PREFIX)][kernel["name"]] = offer
        tree = {
            "Graph": ends | {"Graph from workspace" if is_graph else "Process from graph": graphs},
            "Connection": {"Connector": {}},
            "Kernel": {"From workspace": kernels[True], "From registry": kernels[False]},
        }
        if tree != self._shown:
            self._shown = tree
            self.clear()
            self._fill(self.invisibleRootItem(), tree)
            self.expandAll()

    def _fill(self, parent: QTreeWidgetItem, tree: dict[str, Any]) -> None:
        for label, content in tree.items():
            item = QTreeWidgetItem(parent, [label])
            if isinstance(content.get("section"), str):
                item.setData(0, _OFFER, json.dumps(content))
            else:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDragEnabled)
                self._fill(item, content)

    def take_chosen(self) -> dict[str, Any] | None:
        """The entry that was clicked, which is then no longer chosen."""
        offers = [item.data(0, _OFFER) for item in self.selectedItems()]
        self.clearSelection()
        return json.loads(offers[0]) if offers and offers[0] else None

    def mimeData(self, items: Iterable[QTreeWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(MIME_TYPE, next(iter(items)).data(0, _OFFER).encode())
        return data

    def startDrag(self, actions: Qt.DropAction) -> None:
        super().startDrag(actions)
        self.clearSelection()
