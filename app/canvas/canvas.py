"""The canvas of one open document. The scene follows the document, and gestures become edits."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QDragMoveEvent, QDropEvent, QKeyEvent

from pixloom.app.blocks import VALUE, default_positions, looks, source_name
from pixloom.app.canvas.block_item import BlockItem
from pixloom.app.palette.palettes import MIME_TYPE
from pixloom.app.project import OpenDocument, Project
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.errors import Diagnostic


class Canvas(NodeViewer):  # type: ignore[misc]
    menu_requested = Signal(QPoint)
    selection_changed = Signal()

    def __init__(self, project: Project, opened: OpenDocument) -> None:
        super().__init__()
        self.project, self.opened = project, opened
        self.blocks: dict[BlockId, BlockItem] = {}
        self.acyclic = False  # validation reports cycles, and knows which ones a delay allows
        self.accept_connection_types: dict[str, Any] = {}
        self.reject_connection_types: dict[str, Any] = {}
        self.connection_changed.connect(self._rewire)
        self.connection_sliced.connect(lambda pairs: self._rewire(pairs, []))
        self.moved_nodes.connect(self._move)
        self.scene().selectionChanged.connect(self.selection_changed)
        project.changed.connect(self.follow)
        self.follow()

    @property
    def document(self) -> Document:
        return self.opened.document

    def selected_blocks(self) -> list[BlockId]:
        return [item.block for item in self.selected_nodes()]

    def follow(self) -> None:
        """Make the scene show the document."""
        document = self.document
        wanted = looks(document, self.project.snapshot(), self.project.kernels)
        places = default_positions(document) | edits.positions(document)
        for pipe in self.all_pipes():
            pipe.delete()
        for block, item in list(self.blocks.items()):
            if wanted.get(block) != item.look:
                self.scene().removeItem(self.blocks.pop(block))
        for block, look in wanted.items():
            if block not in self.blocks:
                self.blocks[block] = BlockItem(block, look)
                self.scene().addItem(self.blocks[block])
            self.blocks[block].setPos(*places[block])
        for wire in document.wires:
            if origin := document.origin(wire.source):
                start = self.blocks[origin[0]].output(origin[1] or VALUE)
                self.establish_connection(start, self.blocks[wire.block].input(wire.port))

    def frame_all(self) -> None:
        if self.blocks:
            self._scene_range = self.scene().itemsBoundingRect().adjusted(-40, -40, 40, 40)
            self._update_scene()
            if self.get_zoom() > 0:
                self.reset_zoom(self._scene_range.center())

    def mark(self, faults: Iterable[Diagnostic]) -> None:
        """Frame in red the blocks that have a fault, or hold one inside."""
        names = {fault.place.path[0] for fault in faults if fault.place.path}
        for block, item in self.blocks.items():
            item.faulty = block.name in names
            item.update()

    def add_block(self, offer: dict[str, Any], at: QPoint) -> None:
        """Add what a palette offers, at a point of the viewport."""
        block = BlockId(offer["section"], edits.free_name(self.document, offer["name"]))
        point = self.mapToScene(at)
        edited = edits.add(self._placed(), block, offer["entry"], (point.x(), point.y()))
        self.opened.edit(f"Add {block.name}", edited)
        self.scene().clearSelection()
        self.blocks[block].setSelected(True)

    def _placed(self) -> Document:
        return edits.move(self.document, {b: tuple(i.xy_pos) for b, i in self.blocks.items()})

    def _move(self, _: object) -> None:
        self.opened.edit("Move", self._placed())

    def _rewire(self, cut: list[Any], joined: list[Any]) -> None:
        document = self._placed()
        for pairs, wired in ((cut, False), (joined, True)):
            for pair in pairs:
                end, start = sorted(pair, key=lambda port: port.multi_connection)
                source = source_name(start.node.block, start.name) if wired else None
                document = edits.connect(document, source, end.node.block, end.name)
        self.opened.edit("Wire", document)
        self.follow()

    def sceneMousePressEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:  # any other would cut an input's wire
            super().sceneMousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.RMB_state = False
        self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.opened.edit("Delete", edits.remove(self._placed(), self.selected_blocks()))
        elif event.key() == Qt.Key.Key_Escape:
            self.end_live_connection()
            self.follow()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(MIME_TYPE))

    dragMoveEvent = dragEnterEvent  # noqa: N815

    def dropEvent(self, event: QDropEvent) -> None:
        offer = json.loads(bytes(event.mimeData().data(MIME_TYPE).data()))
        self.add_block(offer, event.position().toPoint())
        event.accept()
