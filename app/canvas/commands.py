"""The canvas's commands with their shortcuts, for a window's menus and for the context menu."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from pixloom.app.canvas import clipboard
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.reroutes import straighten
from pixloom.app.canvas.templates import NOTE
from pixloom.app.canvas.wire_item import WireItem
from pixloom.runtime.documents.edits import Point


class _CanvasCommand(NamedTuple):
    text: str
    keys: str
    """Shortcuts, with a space between them."""
    needs: str
    """What must be selected: `nodes`, one `node`, `blocks` or notes, `any` of those or wires, or
    wires with `reroutes`."""
    run: Callable[[Canvas], object]


def _at(canvas: Canvas) -> Point:
    point = canvas.cursor_point
    return point.x(), point.y()


def _search(canvas: Canvas) -> None:
    """Over a wire, what is chosen goes into it."""
    point = canvas.cursor_point
    item = canvas.drawing.item_at(point)
    canvas.prompts.search(point, item.wire if isinstance(item, WireItem) else None)


def _add_note(canvas: Canvas) -> None:
    canvas.editing.add(NOTE, _at(canvas))
    canvas.rename_requested.emit()


def _straighten(canvas: Canvas) -> None:
    straighten(canvas.editing, canvas.drawing.selected_wires())


def _arrange(canvas: Canvas) -> None:
    canvas.editing.arrange()
    if len(canvas.selected_blocks()) < 2:
        canvas.frame_all()


_EDIT = (
    _CanvasCommand("Add…", "Tab", "", _search),
    None,
    _CanvasCommand("Cut", "Ctrl+X", "blocks", lambda c: clipboard.cut(c.editing)),
    _CanvasCommand("Copy", "Ctrl+C", "blocks", lambda c: clipboard.copy(c.editing)),
    _CanvasCommand("Paste", "Ctrl+V", "", lambda c: clipboard.paste(c.editing, _at(c))),
    _CanvasCommand("Duplicate", "Ctrl+D", "blocks", lambda c: c.editing.duplicate()),
    _CanvasCommand("Delete", "Del Backspace", "any", lambda c: c.editing.delete()),
    _CanvasCommand("Delete and reconnect", "Ctrl+Del", "nodes", lambda c: c.editing.dissolve()),
    _CanvasCommand("Select all", "Ctrl+A", "", lambda c: c.drawing.select(c.drawing.items)),
    None,
    _CanvasCommand("Rename", "F2", "blocks", lambda c: c.rename_requested.emit()),
    _CanvasCommand("Bypass", "M", "nodes", lambda c: c.editing.bypass()),
    _CanvasCommand("Collapse or expand", "H", "blocks", lambda c: c.editing.collapse()),
    _CanvasCommand("Remove the reroute points", "", "reroutes", _straighten),
    _CanvasCommand("Replace with…", "", "node", lambda c: c.prompts.relink(c.selected_blocks()[0])),
    _CanvasCommand("Extract to a graph…", "Ctrl+G", "nodes", lambda c: c.prompts.extract()),
    None,
    _CanvasCommand("Add note", "N", "", _add_note),
    _CanvasCommand("Add backdrop", "Ctrl+J", "", lambda c: c.editing.add_backdrop(_at(c))),
    _CanvasCommand("Lay out", "Ctrl+L", "", _arrange),
)
_VIEW = (
    _CanvasCommand("Pin to a pane", "P", "any", Canvas.pin),
    _CanvasCommand(
        "Open", "Return", "node", lambda c: c.descend_requested.emit(c.selected_blocks()[0])
    ),
    None,
    _CanvasCommand("Frame all", "Home", "", Canvas.frame_all),
    _CanvasCommand("Frame selection", "F", "", Canvas.frame_selection),
    _CanvasCommand("Zoom in", "+ =", "", lambda c: c.zoom_by(1.25)),
    _CanvasCommand("Zoom out", "-", "", lambda c: c.zoom_by(0.8)),
)
_NOT_IN_CONTEXT = ("Zoom in", "Zoom out", "Frame selection")
_ALWAYS_IN_CONTEXT = ("Add backdrop",)


class Commands(QObject):
    """One for a window. Its shortcuts work while the attached canvas has the focus."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas: Canvas | None = None
        self._commands: dict[QAction, _CanvasCommand] = {}
        self.edit = [command and self._action(command) for command in _EDIT]
        self.view = [command and self._action(command) for command in _VIEW]
        """For menus, with None for a separator."""
        self._enable()

    def attach(self, canvas: Canvas | None) -> None:
        if old := self._canvas:
            old.selection_changed.disconnect(self._enable)
            old.menu_filling.disconnect(self._fill)
            for action in self._commands:
                old.removeAction(action)
        self._canvas = canvas
        if canvas:
            canvas.selection_changed.connect(self._enable)
            canvas.menu_filling.connect(self._fill)
            canvas.addActions(list(self._commands))
        self._enable()

    def _action(self, command: _CanvasCommand) -> QAction:
        action = QAction(command.text, self)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setShortcutVisibleInContextMenu(True)
        action.triggered.connect(lambda: self._run(command))
        self._commands[action] = command
        return action

    def _run(self, command: _CanvasCommand) -> None:
        if self._canvas:
            self._canvas.prompts.attempt(command.run, self._canvas)

    def _enable(self) -> None:
        canvas = self._canvas
        chosen = canvas.drawing.selection() if canvas else []
        nodes = sum(block.section == "nodes" for block in chosen)
        wires = [canvas.drawing.wires[w] for w in canvas.drawing.selected_wires()] if canvas else []
        met = {
            "": canvas,
            "nodes": nodes,
            "node": nodes == len(chosen) == 1,
            "blocks": chosen,
            "any": chosen or wires,
            "reroutes": any(wire.reroutes for wire in wires),
        }
        for action, command in self._commands.items():
            action.setEnabled(bool(met[command.needs]))

    def _fill(self, menu: QMenu) -> None:
        """Add the commands for the selection or, if there is none, those for the diagram."""
        assert self._canvas is not None
        self._enable()
        on_blocks = bool(self._canvas.drawing.selection())
        for action in (*self.view[:2], None, *self.edit, *self.view[2:], None):
            if action is None:
                menu.addSeparator()
            elif action.isEnabled() and action.text() not in _NOT_IN_CONTEXT:
                is_general = not self._commands[action].needs
                if not (on_blocks and is_general) or action.text() in _ALWAYS_IN_CONTEXT:
                    menu.addAction(action)
