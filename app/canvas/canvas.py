"""The canvas of one open document. It reads the pointer, and hands what that means to `Editing`."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from pixloom.app.canvas import style
from pixloom.app.canvas.block_item import BlockItem
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.drops import Aim, dragged_files, dragged_offer, drop_files
from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.live_wire import LiveWire
from pixloom.app.canvas.looks import WIDTH, Socket
from pixloom.app.canvas.note_item import NoteItem
from pixloom.app.canvas.offers import CONNECTOR, MIME_TYPE, Offer
from pixloom.app.canvas.prompts import Prompts
from pixloom.app.canvas.view import View
from pixloom.app.canvas.wire_item import WireItem
from pixloom.app.opened import OpenDocument
from pixloom.app.previews.results import Results
from pixloom.app.project import Project
from pixloom.app.theme import theme
from pixloom.app.widgets import ARROWS, plain_tip, popup_menu
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document

_LEFT = Qt.MouseButton.LeftButton
_NUDGE = 10
_EMPTY = "Press Tab to add a block, drag one from a palette, or drop an image here."


class Canvas(View):
    selection_changed = Signal()
    descend_requested = Signal(object)
    """The `BlockId` of a node whose graph or kernel is to be opened."""
    pin_requested = Signal(str)
    """A wire's source, to be shown in a pane."""
    rename_requested = Signal()
    menu_filling = Signal(QMenu)
    """The context menu, first for the commands and then, as `menu_opening`, for the window's."""
    menu_opening = Signal(QMenu)
    tool_dropped = Signal()
    message = Signal(str)

    def __init__(self, project: Project, opened: OpenDocument) -> None:
        super().__init__()
        self.project, self.opened = project, opened
        self.tool: Offer | None = None
        """What was chosen in a palette, for the next click."""
        self.live: LiveWire | None = None
        self._pressed = QPoint()
        self._resized: NoteItem | None = None
        self.drawing = Drawing(self.scene(), project, opened)
        self.editing = Editing(self.drawing)
        self._aim = Aim(self.editing)
        self.prompts = Prompts(self, self.editing)
        self.prompts.message.connect(self.message)
        self.drawing.selection_changed.connect(self.selection_changed)
        opened.changed.connect(self._edited)
        self.drawing.changed.connect(self._check_live_wire)
        project.changed.connect(self._keep_framed)
        theme.changed.connect(self._restyle)

    @property
    def document(self) -> Document:
        return self.opened.document

    @property
    def blocks(self) -> dict[BlockId, BlockItem]:
        return self.drawing.blocks

    def selected_blocks(self) -> list[BlockId]:
        return [block for block in self.drawing.selection() if block in self.blocks]

    def show_results(self, results: Results) -> None:
        self.drawing.show_results(results)

    def reveal(self, name: str) -> None:
        """Select the block of a name, and bring it into view."""
        if found := [block for block in self.blocks if block.name == name]:
            self.drawing.select(found)
            if not self.visible_area.contains(area := self.drawing.bounds(found)):
                self.steered = True
                self.look_at(area.center(), max(self.zoom, 0.7))

    def frame_all(self) -> None:
        self.frame(self.drawing.bounds(self.drawing.items) or QRectF(0, 0, 1, 1))

    def frame_selection(self) -> None:
        self.steered = True
        self.frame(self.drawing.bounds(self.drawing.selection() or self.drawing.items))

    def use_tool(self, tool: Offer | None) -> None:
        had, self.tool = self.tool, tool
        self.viewport().setCursor(
            Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor
        )
        if had and not tool:
            self.tool_dropped.emit()

    def pin(self) -> None:
        """Show the selected blocks' results, or the selected wires', in panes."""
        sources = [s for block in self.selected_blocks() for s in self.drawing.sources_of(block)]
        for source in sources or [wire.source for wire in self.drawing.selected_wires()]:
            self.pin_requested.emit(source)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._keep_framed()

    def _keep_framed(self) -> None:
        if not self.steered and hasattr(self, "drawing"):
            self.frame_all()

    def _edited(self) -> None:
        self.steered = True
        self._end_live_wire()
        if len(self.drawing.items) < 2:
            self.viewport().update()  # the hint on an empty canvas

    def _check_live_wire(self) -> None:
        if self.live and not self.live.is_possible():
            self._end_live_wire()

    def _restyle(self) -> None:
        self.drawing.restyle()
        self.viewport().update()

    def _point(self, event: QMouseEvent | QDropEvent) -> QPointF:
        point: QPointF = self.mapToScene(event.position().toPoint())
        return point

    def _socket_at(self, point: QPointF) -> Socket | None:
        return self.drawing.socket_at(point) if self.zoom >= style.LEGIBLE else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self._pressed, self.steered = self._point(event), event.position().toPoint(), True
        item = self.drawing.item_at(point)
        self.read_modifiers(event)
        if event.button() != _LEFT or self.ALT_state:
            super().mousePressEvent(event)
        elif self.live:
            self._drop_live_wire(point)
        elif self.tool and self.tool is not CONNECTOR:
            tool, into = self.tool, item.wire if isinstance(item, WireItem) else None
            self.use_tool(None)
            self.prompts.attempt(self.editing.add, tool, (point.x(), point.y()), into)
        elif socket := self._socket_at(point) or self._connector_start(item, point):
            self.live = LiveWire(self.drawing, socket, lift=self.tool is None)
            self.viewport().update()
        elif isinstance(item, NoteItem) and item.is_handle(point):
            self._resized = item
        else:
            self.use_tool(None)
            super().mousePressEvent(event)
            if isinstance(item, WireItem):
                item.setSelected(True)

    def _connector_start(self, item: object, point: QPointF) -> Socket | None:
        """The connector starts at a block's nearest port, wherever the block is clicked."""
        if self.tool is not CONNECTOR or not isinstance(item, BlockItem):
            return None
        sockets = [s for s in item.sockets() if s.is_output] or item.sockets()
        point_of = self.drawing.point_of
        return min(sockets, key=lambda s: QLineF(point, point_of(s)).length(), default=None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.read_modifiers(event)
        super().mouseMoveEvent(event)
        point, grabbed = self._point(event), self.scene().mouseGrabberItem()
        if self.live:
            self.live.lead_to(point)
            self.viewport().update()
        elif self._resized:
            corner = point - self._resized.pos()
            self._resized.resize(QSizeF(corner.x() + 6, corner.y() + 6))
        elif self.LMB_state and isinstance(grabbed, BlockItem | NoteItem):
            self._drag(grabbed)
        elif self.tool:
            self._aim.follow(self.tool, QRectF(point, QSizeF(1, 1)))

    def _drag(self, grabbed: BlockItem | NoteItem) -> None:
        drawing, chosen = self.drawing, self.drawing.selection()
        step, items = grabbed.pos() - QPointF(*drawing.places[grabbed.block]), drawing.items
        carried = [
            block
            for note in chosen
            if note in drawing.notes and drawing.notes[note].note.backdrop
            for block in drawing.standing_on(note)
        ]
        for block in carried:
            items[block].setPos(QPointF(*drawing.places[block]) + step)
        drawing.lay_wires(drawing.places | drawing.moved())
        if len(chosen) == 1:
            self._aim.follow(self.editing.offer_of(grabbed.block), grabbed.frame)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() != _LEFT:
            return
        into, resized, self._resized = self._aim.take(), self._resized, None
        travelled = (event.position().toPoint() - self._pressed).manhattanLength()
        if self.live and travelled > QApplication.startDragDistance() // 2:
            self._drop_live_wire(self._point(event))
        elif self.live and self.live.lifted:
            self._end_live_wire()
        elif resized:
            self.prompts.attempt(self.editing.resize, resized.block, resized.size)
        elif moved := self.drawing.moved():
            self.prompts.attempt(self.editing.move, moved, into)
        self.drawing.put_back()
        if self.drawing.selection():  # a box means its blocks, and not the wires that cross it
            for wire in self.drawing.selected_wires():
                self.drawing.wires[wire].setSelected(False)

    def _drop_live_wire(self, point: QPointF) -> None:
        live = self.live
        assert live is not None
        live.lead_to(point)
        self._end_live_wire()
        self.use_tool(None)
        if live.target:
            self.prompts.connect_ports(live.anchor, live.target, live.lifted)
        elif live.lifted:
            self.prompts.attempt(self.editing.cut, [live.lifted])
        elif not isinstance(self.drawing.item_at(point), BlockItem):
            self.prompts.search_for(live.anchor, point)

    def _end_live_wire(self) -> None:
        if self.live:
            self.live.end()
            self.live = None
            self.viewport().update()

    def _on_pipes_sliced(self, path: QPainterPath) -> None:
        wires = [item.wire for item in self.scene().items(path) if isinstance(item, WireItem)]
        self.prompts.attempt(self.editing.cut, wires)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self._point(event)
        item, socket = self.drawing.item_at(point), self._socket_at(point)
        if event.button() != _LEFT or self.tool or event.modifiers():
            self.mousePressEvent(event)
        elif socket:
            self._end_live_wire()
            wire = self.drawing.wire_into(socket)
            if socket.is_output or wire:
                self.pin_requested.emit(wire.source if wire else edits.source_name(*socket[:2]))
        elif item is None or isinstance(item, WireItem):
            self.prompts.search(point, item and item.wire)
        elif isinstance(item, NoteItem) or item.look.role == "value":
            self.rename_requested.emit()
        elif item.look.mark == "missing":
            self.prompts.relink(item.block)
        elif item.block.section == "nodes":
            self.descend_requested.emit(item.block)
        else:
            self.pin()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.live or self.tool:
            self._cancel()
            return
        self._previous_pos = event.pos()
        item = self.drawing.item_at(self.mapToScene(event.pos()))
        if item is None or not item.isSelected():
            self.scene().clearSelection()
        if item is not None:
            item.setSelected(True)
        menu = popup_menu(self)
        if isinstance(item, BlockItem | WireItem):
            block = item.block if isinstance(item, BlockItem) else item.wire.block
            self.prompts.add_remedies(menu, self.prompts.remedies(block))
            menu.addSeparator()
        self.menu_filling.emit(menu)
        self.menu_opening.emit(menu)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._cancel()
        elif step := ARROWS.get(Qt.Key(event.key())):
            self.prompts.attempt(self.editing.nudge, (step * _NUDGE).toTuple())
        else:
            super().keyPressEvent(event)

    def _cancel(self) -> None:
        self._end_live_wire()
        self.use_tool(None)
        self._aim.take()
        self._resized = None
        if grabbed := self.scene().mouseGrabberItem():
            grabbed.ungrabMouse()
        self.drawing.put_back()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            text = self.help_at(self.mapToScene(event.pos()))
            QToolTip.showText(event.globalPos(), text and plain_tip(text), self)
            return True
        return super().viewportEvent(event)

    def help_at(self, point: QPointF) -> str:
        item, socket = self.drawing.item_at(point), self._socket_at(point)
        if socket:
            return self.drawing.port_help(socket)
        if isinstance(item, WireItem):
            return self.drawing.port_help(item.start)
        return item.help() if isinstance(item, BlockItem) else ""

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        is_known = event.mimeData().hasFormat(MIME_TYPE) or bool(dragged_files(event.mimeData()))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(is_known)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.dragEnterEvent(event)
        point = self._point(event)
        self._aim.follow(
            dragged_offer(event.mimeData()),
            QRectF(point.x() - WIDTH / 8, point.y() - 14, WIDTH / 4, 28),
        )

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim.take()

    def dropEvent(self, event: QDropEvent) -> None:
        point, self.steered = self._point(event), True
        if offer := dragged_offer(event.mimeData()):
            self.prompts.attempt(self.editing.add, offer, (point.x(), point.y()), self._aim.take())
        else:
            self.prompts.attempt(drop_files, self.editing, dragged_files(event.mimeData()), point)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.setFocus()

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        painter.save()
        if self.live:
            self.live.paint(painter, self.zoom)
        elif not (self.blocks or self.drawing.notes):
            painter.resetTransform()
            painter.setPen(theme.colour("muted"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.viewport().rect(), flags, _EMPTY)
        painter.restore()
