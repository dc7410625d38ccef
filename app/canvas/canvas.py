"""The canvas of one open document. It turns mouse and key events into calls of `Editing`."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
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
from pixloom.app.canvas.appearance import WIDTH, PortId
from pixloom.app.canvas.block_item import BlockItem
from pixloom.app.canvas.captions import Captions
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.drops import SpliceTarget, dragged_files, dragged_template, drop_files
from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.live_wire import LiveWire
from pixloom.app.canvas.minimap import Minimap
from pixloom.app.canvas.note_item import NoteItem
from pixloom.app.canvas.prompts import Prompts
from pixloom.app.canvas.reroutes import RerouteDrag, remove_reroute, reroute_at
from pixloom.app.canvas.templates import CONNECTOR, MIME_TYPE, BlockTemplate
from pixloom.app.canvas.view import CanvasView
from pixloom.app.canvas.wire_item import WireItem
from pixloom.app.previews.protocol.results import Results
from pixloom.app.project.open_files import OpenDocument
from pixloom.app.project.project import Project
from pixloom.app.widgets.controls import ARROWS, plain_tip, popup_menu
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document

_LEFT = Qt.MouseButton.LeftButton
_NUDGE, _PAN_MS = 10, 25
_EMPTY = "Press Tab to add a block, drag one from a palette, or drop an image here."


class Canvas(CanvasView):
    selection_changed = Signal()
    descend_requested = Signal(object)
    """The `BlockId` of a node whose graph or kernel is to be opened."""
    pin_requested = Signal(str)
    """A wire's source, to be shown in a pane."""
    rename_requested = Signal()
    menu_filling = Signal(QMenu)
    """The context menu is being built. `menu_opening` follows, for the window's own entries."""
    menu_opening = Signal(QMenu)
    tool_dropped = Signal()
    message = Signal(str)

    def __init__(self, project: Project, opened: OpenDocument) -> None:
        super().__init__()
        self.project, self.opened = project, opened
        self.tool: BlockTemplate | None = None
        """What was chosen in a palette, for the next click."""
        self.live_wire: LiveWire | None = None
        self._pressed = QPoint()
        self._resized: NoteItem | None = None
        self._reroute: RerouteDrag | None = None
        self.drawing = Drawing(self.scene(), project, opened)
        self.captions, self.minimap = Captions(self.drawing), Minimap(self, self.drawing)
        self.editing = Editing(self.drawing)
        self._splice_target = SpliceTarget(self.editing)
        self._edge_pan = QTimer(self, singleShot=True, interval=_PAN_MS)
        self._edge_pan.timeout.connect(self._pan_to_live_wire)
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
                self.is_user_framed = True
                self.look_at(area.center(), max(self.zoom, 0.7))

    def show_added(self, blocks: Iterable[BlockId]) -> None:
        """Bring them into view, with the whole diagram if that stays readable."""
        added, whole = self.drawing.bounds(blocks), self.drawing.bounds(self.drawing.items)
        if added.isNull() or self.visible_area.contains(added):
            return
        if (zoom := min(self.zoom_for(whole), self.zoom)) >= style.TITLED:
            self.look_at(whole.center(), zoom)
        else:
            self.bring_into_view(added)

    def find_block(self) -> None:
        self.prompts.find_block(self._go_to)

    def _go_to(self, block: BlockId) -> None:
        self.drawing.select([block])
        self.is_user_framed = True
        self.look_at(self.blocks[block].frame.center(), max(self.zoom, 0.9))

    def frame_all(self) -> None:
        self.frame(self.drawing.bounds(self.drawing.items) or QRectF(0, 0, 1, 1))

    def frame_selection(self) -> None:
        self.is_user_framed = True
        self.frame(self.drawing.bounds(self.drawing.selection() or self.drawing.items))

    def use_tool(self, tool: BlockTemplate | None) -> None:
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
        if not self.is_user_framed and hasattr(self, "drawing"):
            self.frame_all()

    def _edited(self) -> None:
        self.is_user_framed = True
        self._end_live_wire()
        if self._reroute:
            self._cancel()
        if len(self.drawing.items) < 2:
            self.viewport().update()  # the hint on an empty canvas

    def _check_live_wire(self) -> None:
        if self.live_wire and not self.live_wire.is_possible():
            self._end_live_wire()

    def _restyle(self) -> None:
        self.drawing.restyle()
        self.viewport().update()

    def _point(self, event: QMouseEvent | QDropEvent) -> QPointF:
        point: QPointF = self.mapToScene(event.position().toPoint())
        return point

    def _port_at(self, point: QPointF) -> PortId | None:
        return self.drawing.port_at(point) if self.zoom >= style.LEGIBLE else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self._pressed, self.is_user_framed = (
            self._point(event),
            event.position().toPoint(),
            True,
        )
        item = self.drawing.item_at(point)
        self.read_modifiers(event)
        if event.button() != _LEFT or self.ALT_state:
            super().mousePressEvent(event)
        elif self.live_wire:
            self._drop_live_wire(point)
        elif self.tool and self.tool is not CONNECTOR:
            tool, into = self.tool, item.wire if isinstance(item, WireItem) else None
            self.use_tool(None)
            self.prompts.attempt(self.editing.add, tool, (point.x(), point.y()), into)
        elif port_id := self._port_at(point) or self._connector_start(item, point):
            self.live_wire = LiveWire(self.drawing, port_id, lift=self.tool is None)
            self.viewport().update()
        elif isinstance(item, NoteItem) and item.is_handle(point):
            self._resized = item
        elif isinstance(item, WireItem):
            self.use_tool(None)
            if not self.SHIFT_state:
                self.scene().clearSelection()
            item.setSelected(True)
            self._reroute = RerouteDrag(item, point)
        else:
            self.use_tool(None)
            super().mousePressEvent(event)

    def _connector_start(self, item: object, point: QPointF) -> PortId | None:
        """The connector starts at a block's nearest port, wherever the block is clicked."""
        if self.tool is not CONNECTOR or not isinstance(item, BlockItem):
            return None
        port_ids = [s for s in item.port_ids() if s.is_output] or item.port_ids()
        point_of = self.drawing.point_of
        return min(port_ids, key=lambda s: QLineF(point, point_of(s)).length(), default=None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.read_modifiers(event)
        super().mouseMoveEvent(event)
        point, grabbed = self._point(event), self.scene().mouseGrabberItem()
        if self.live_wire:
            self.live_wire.lead_to(point)
            self.viewport().update()
            if not self._edge_pan.isActive():
                self._edge_pan.start()
        elif self._reroute:
            if self._reroute.has_moved or self._travelled(event) > QApplication.startDragDistance():
                self._reroute.lead_to(point)
        elif self._resized:
            corner = point - self._resized.pos()
            self._resized.resize(QSizeF(corner.x() + 6, corner.y() + 6))
        elif self.LMB_state and isinstance(grabbed, BlockItem | NoteItem):
            self._drag(grabbed)
        elif self.tool:
            self._splice_target.follow(self.tool, QRectF(point, QSizeF(1, 1)))

    def _pan_to_live_wire(self) -> None:
        """A wire that is held beyond an edge pans that way, while there are blocks to reach."""
        if self.live_wire and self.pan_towards_pointer(self.drawing.bounds(self.blocks)):
            self.live_wire.lead_to(self.mapToScene(self._previous_pos))
            self._pressed = self._previous_pos  # the port has moved, so no release is a click on it
            self._edge_pan.start()

    def _travelled(self, event: QMouseEvent) -> int:
        return (event.position().toPoint() - self._pressed).manhattanLength()

    def _drag(self, grabbed: BlockItem | NoteItem) -> None:
        drawing, chosen = self.drawing, self.drawing.selection()
        step, items = grabbed.pos() - QPointF(*drawing.places[grabbed.block]), drawing.items
        carried = [
            block
            for note in chosen
            if note in drawing.notes and drawing.notes[note].note.backdrop
            for block in drawing.blocks_on(note)
        ]
        for block in carried:
            items[block].setPos(QPointF(*drawing.places[block]) + step)
        drawing.lay_wires(drawing.moved())
        if len(chosen) == 1:
            self._splice_target.follow(self.editing.template_of(grabbed.block), grabbed.frame)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() != _LEFT:
            return
        into, resized, self._resized = self._splice_target.take(), self._resized, None
        reroute, self._reroute = self._reroute, None
        if reroute:
            self.prompts.attempt(reroute.finish, self.editing)
        elif self.live_wire and self._travelled(event) > QApplication.startDragDistance() // 2:
            self._drop_live_wire(self._point(event))
        elif self.live_wire and self.live_wire.lifted:
            self._end_live_wire()
        elif resized:
            self.prompts.attempt(self.editing.resize, resized.block, resized.size)
        elif moved := self.drawing.moved():
            self.prompts.attempt(self.editing.move, moved, into)
        self.drawing.put_back(bool(reroute and reroute.has_moved))
        if self.drawing.selection():  # a box selects blocks, and not the wires that cross it
            for wire in self.drawing.selected_wires():
                self.drawing.wires[wire].setSelected(False)

    def _drop_live_wire(self, point: QPointF) -> None:
        live_wire = self.live_wire
        assert live_wire is not None
        live_wire.lead_to(point)
        self._end_live_wire()
        self.use_tool(None)
        if live_wire.target:
            self.prompts.connect_ports(live_wire.anchor, live_wire.target, live_wire.lifted)
        elif live_wire.lifted:
            self.prompts.attempt(self.editing.cut, [live_wire.lifted])
        elif not isinstance(self.drawing.item_at(point), BlockItem):
            self.prompts.search_for(live_wire.anchor, point)

    def _end_live_wire(self) -> None:
        if self.live_wire:
            self.live_wire.end()
            self.live_wire = None
            self.viewport().update()

    def _on_pipes_sliced(self, path: QPainterPath) -> None:
        wires = [item.wire for item in self.scene().items(path) if isinstance(item, WireItem)]
        self.prompts.attempt(self.editing.cut, wires)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self._point(event)
        item, port_id = self.drawing.item_at(point), self._port_at(point)
        if event.button() != _LEFT or self.tool or event.modifiers():
            self.mousePressEvent(event)
        elif port_id:
            self._end_live_wire()
            wire = self.drawing.wire_into(port_id)
            if port_id.is_output or wire:
                self.pin_requested.emit(wire.source if wire else edits.source_name(*port_id[:2]))
        elif isinstance(item, WireItem) and (index := reroute_at(item, point)) is not None:
            self.prompts.attempt(remove_reroute, self.editing, item, index)
        elif item is None or isinstance(item, WireItem):
            self.prompts.search(point, item and item.wire)
        elif isinstance(item, NoteItem) or item.appearance.role == "value":
            self.rename_requested.emit()
        elif item.appearance.mark == "missing":
            self.prompts.relink(item.block)
        elif item.block.section == "nodes":
            self.descend_requested.emit(item.block)
        else:
            self.pin()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.live_wire or self.tool:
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
            self.prompts.add_quick_fixes(menu, self.prompts.quick_fixes(block))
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
        self._splice_target.take()
        reroute, self._reroute, self._resized = self._reroute, None, None
        if grabbed := self.scene().mouseGrabberItem():
            grabbed.ungrabMouse()
        self.drawing.put_back(reroute is not None)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            text = self.help_at(self.mapToScene(event.pos()))
            QToolTip.showText(event.globalPos(), text and plain_tip(text), self)
            return True
        return super().viewportEvent(event)

    def help_at(self, point: QPointF) -> str:
        item, port_id = self.drawing.item_at(point), self._port_at(point)
        if port_id:
            return self.drawing.port_help(port_id)
        if isinstance(item, WireItem):
            is_point = reroute_at(item, point) is not None
            hint = "Double-click to remove this point." if is_point else "Drag to reroute."
            ends = f"{item.wire.source} → {item.end.block.name}"
            return "\n".join((ends, self.drawing.port_help(item.start), hint))
        return item.help() if isinstance(item, BlockItem) else ""

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        is_known = event.mimeData().hasFormat(MIME_TYPE) or bool(dragged_files(event.mimeData()))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(is_known)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.dragEnterEvent(event)
        point = self._point(event)
        self._splice_target.follow(
            dragged_template(event.mimeData()),
            QRectF(point.x() - WIDTH / 8, point.y() - 14, WIDTH / 4, 28),
        )

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._splice_target.take()

    def dropEvent(self, event: QDropEvent) -> None:
        point, self.is_user_framed = self._point(event), True
        if template := dragged_template(event.mimeData()):
            self.prompts.attempt(
                self.editing.add, template, (point.x(), point.y()), self._splice_target.take()
            )
        else:
            self.prompts.attempt(drop_files, self.editing, dragged_files(event.mimeData()), point)
            self.show_added(self.drawing.selection())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.setFocus()

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        self.captions.paint(painter, area, self.zoom)
        painter.save()
        if self.live_wire:
            self.live_wire.paint(painter, self.zoom)
        elif not (self.blocks or self.drawing.notes):
            painter.resetTransform()
            painter.setPen(theme.colour("muted"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.viewport().rect(), flags, _EMPTY)
        painter.restore()
