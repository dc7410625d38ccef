"""Shows the properties of the selected block, or of the diagram, and turns changes into edits."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QMenu,
    QPushButton,
)

from pixloom.app.canvas.appearance import VALUE, PortId
from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.descriptions import named, plain_help
from pixloom.app.canvas.prompts import QuickFix
from pixloom.app.inspector import arrays
from pixloom.app.inspector.fields import LinesField, TextField, text_label
from pixloom.app.inspector.properties import Property
from pixloom.app.inspector.row import show_text
from pixloom.app.inspector.rows import PropertyPanel
from pixloom.app.inspector.sheet import PropertySheet
from pixloom.app.project.project import Project
from pixloom.app.widgets.controls import WrappingButton, plain_label, popup_menu, set_icon
from pixloom.app.widgets.theme import theme
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import VALUE_SECTIONS, BlockId
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.ir.tensors import NDArray


class Inspector(PropertyPanel):
    message = Signal(str)
    colour_wanted = Signal(str)
    """The source whose pixels the user is to pick from. `take_colour` is the answer."""
    number_menu_opening = Signal(QMenu, object)
    """A number's menu, to which others may add, and the keys of that number in the document."""

    def __init__(self, project: Project) -> None:
        self.help, self.fault, self.notes = text_label(), text_label(), text_label()
        self.quick_fix, self.eyedropper = WrappingButton(), QPushButton()
        self.eyedropper_help = text_label()
        self.more = QPushButton("Help, with pictures (F1)", focusPolicy=Qt.FocusPolicy.TabFocus)
        # Faults come below, so that one that appears during a drag doesn't move the slider.
        super().__init__(
            [self.eyedropper, self.eyedropper_help],
            [self.fault, self.quick_fix, self.notes, self.more, self.help],
        )
        self.project = project
        self._canvas: Canvas | None = None
        self._block: BlockId | None = None
        self._picking: tuple[Canvas, BlockId, list[Property]] | None = None
        self.fault.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        set_icon(self.eyedropper, "eyedropper")
        self.eyedropper.setToolTip("Click a pixel in the picture, or drag over a patch")
        self.eyedropper.setMinimumWidth(80)
        self.rows.edited.connect(self._edit)
        self.rows.menu_wanted.connect(self._menu)
        self.quick_fix.clicked.connect(self._apply_quick_fix)
        self.eyedropper.clicked.connect(self._want_colour)
        theme.changed.connect(self._rebuild)
        self._rebuild()

    def attach(self, canvas: Canvas | None) -> None:
        """Follow this canvas's selection."""
        self.finish_typing()
        if old := self._canvas:
            old.selection_changed.disconnect(self._follow)
            old.drawing.changed.disconnect(self._follow)
            old.rename_requested.disconnect(self._focus_first)
        self._canvas = canvas
        if canvas:
            canvas.selection_changed.connect(self._follow)
            canvas.drawing.changed.connect(self._follow)
            canvas.rename_requested.connect(self._focus_first)
        self._rebuild()

    def take_colour(self, pixels: NDArray) -> None:
        """Set the colours that asked for pixels. The last axis of `pixels` is their channels."""
        if self._picking is None:
            return
        canvas, block, colours = self._picking
        if block in canvas.blocks and pixels.size:
            rules = [each.parameter for each in colours if each.parameter]
            values = arrays.picked(np.reshape(pixels, (-1, colours[0].channels)), rules)
            changes = {each.keys: value for each, value in zip(colours, values, strict=True)}
            edited = edits.put_all(canvas.document, changes)
            canvas.prompts.attempt(canvas.editing.set, f"Pick {_names(colours)}", edited)

    def finish_typing(self) -> None:
        """Apply what has been typed, before a save or a run."""
        if (focused := QApplication.focusWidget()) and self.isAncestorOf(focused):
            focused.clearFocus()
            focused.setFocus()

    def _rebuild(self) -> None:
        self.rows.clear()
        self._follow()

    def _follow(self) -> None:
        canvas = self._canvas
        chosen = canvas.drawing.selection() if canvas else []
        self._block = block = chosen[0] if len(chosen) == 1 else None
        title, text, faults, quick_fixes, prop = "", "", [], [], []
        if canvas and block:
            item = canvas.blocks.get(block)
            title = item.appearance.caption if item else "note"
            text = self._help(canvas, block)
            prop = self._properties(canvas, block)
            faults = canvas.drawing.faults.get(block.name, []) if item else []
            quick_fixes = canvas.prompts.quick_fixes(block) if item else []
        elif canvas and chosen:
            title, text = f"{len(chosen)} selected", "Select one block to see its properties."
        elif canvas:
            title = canvas.document.path.name
            prop = PropertySheet(canvas.drawing.wiring).of_diagram()
        else:
            text = "The properties of a diagram's blocks appear here."
        at_rows = {f.port: f.message for f in faults if f.port in {p.port for p in prop} - {None}}
        if canvas:
            self.rows.show(prop, canvas.document, at_rows)
        others = [
            f"{f.port}: {f.message}" if f.port else f.message
            for f in faults
            if f.port not in at_rows
        ]
        self.title.setText(title)
        show_text(self.notes, "\n".join(_notes(canvas, block) if canvas and block else ()), "text")
        show_text(self.help, text, "muted")
        self.more.setVisible(bool(block and text))
        show_text(self.fault, "\n".join(others), "error")
        self.quick_fix.setVisible(bool(quick_fixes))
        self.quick_fix.setText(plain_label(quick_fixes[0][0]) if quick_fixes else "")
        self._show_eyedropper()

    def _show_eyedropper(self) -> None:
        """It says what it sets, since a kernel's colour may be a range, a border or a fill."""
        colours = self._colours()
        self.eyedropper.setVisible(bool(colours))
        self.eyedropper.setText(plain_label(f"Pick {_names(colours)} from the image"))
        hints = dict.fromkeys(plain_help(each.hint) for each in colours if each.hint)
        show_text(self.eyedropper_help, " ".join(hints), "muted")

    def _help(self, canvas: Canvas, block: BlockId) -> str:
        described = canvas.drawing.wiring.nodes[block.name] if block.section == "nodes" else None
        return plain_help(described["help"]).replace("\n", "\n\n") if described else ""

    def _properties(self, canvas: Canvas, block: BlockId) -> list[Property]:
        kind = canvas.editing.arriving(block) if block.section == "nodes" else None
        return PropertySheet(canvas.drawing.wiring).of(
            block, (kind.dtype, kind.channels) if kind else None
        )

    def _edit(self, row: Any, value: Any, drag: object) -> None:
        canvas, prop = self._canvas, row.prop
        assert canvas is not None
        try:
            if prop.keys == self._block:
                self._rename(canvas, BlockId(*prop.keys), value)
            else:
                edited = prop.applied(canvas.document, value)
                canvas.editing.set(f"Set {prop.label}", edited, drag)
        except (ValueError, PixloomError) as error:
            row.refuse(str(error))
            self.message.emit(f"{prop.label}: {error}")

    def _rename(self, canvas: Canvas, block: BlockId, name: str) -> None:
        self.project.rename_block(canvas.opened, block, name)
        canvas.drawing.select([block._replace(name=name)])
        canvas.setFocus()

    def _focus_first(self) -> None:
        """Put the focus on the name, or on a note's text."""
        field = next((row.field for row in self.rows.each.values()), None)
        if isinstance(field, TextField | LinesField):
            field.show()
            field.setFocus()
            (field.line if isinstance(field, TextField) else field.lines).selectAll()

    def _apply_quick_fix(self) -> None:
        canvas, block = self._canvas, self._block
        if canvas and block and (quick_fixes := canvas.prompts.quick_fixes(block)):
            canvas.setFocus()  # the button goes with the fault, and would pass the focus on
            canvas.prompts.attempt(quick_fixes[0][1])

    def _colours(self) -> list[Property]:
        return [row.prop for row in self.rows.each.values() if row.prop.editor == "channels"]

    def _want_colour(self) -> None:
        canvas, block = self._canvas, self._block
        assert canvas is not None and block is not None
        if source := canvas.editing.first_source(block):
            self._picking = canvas, block, self._colours()
            self.colour_wanted.emit(source)
            self.message.emit(
                f"Click or drag over the picture to set {_names(self._colours())} of {block.name}. "
                "Esc cancels."
            )
        else:
            self.message.emit(f"Wire an image to {block.name} first, to pick from it")

    def _menu(self, row: Any) -> None:
        canvas, block = self._canvas, self._block
        assert canvas is not None and block is not None and row.prop.port and row.button
        menu = popup_menu(self)
        canvas.prompts.add_quick_fixes(
            menu, _value_sources(canvas, PortId(block, row.prop.port, False))
        )
        if row.prop.editor in ("number", "channels"):
            self.number_menu_opening.emit(menu, row.prop.keys)
        menu.popup(row.button.mapToGlobal(row.button.rect().bottomLeft()))


def _notes(canvas: Canvas, block: BlockId) -> Iterator[str]:
    """How a node runs, and what the integers of its quantised ports stand for."""
    wiring = canvas.drawing.wiring
    if block.section != "nodes" or not (described := wiring.nodes[block.name]):
        return
    for note in wiring.results.notes.get(block.name, ()):
        yield f"{note[0].upper()}{note[1:]}."
    for port in (*described["inputs"], *described["outputs"]):
        if "quantisation" in port:
            yield "{}: scale {:.7g}, zero point {}".format(port["name"], *port["quantisation"])


def _names(colours: list[Property]) -> str:
    return " and ".join(each.label for each in colours)


def _value_sources(canvas: Canvas, end: PortId) -> list[QuickFix]:
    """Where a parameter's value can come from."""
    editing, wiring, document = canvas.editing, canvas.drawing.wiring, canvas.document
    if wire := canvas.drawing.wire_into(end):
        return [(f"Unwire from {wire.source}", functools.partial(editing.cut, [wire]))]
    reset = edits.set_parameter(document, end.block.name, end.port, None)
    choices: list[QuickFix] = [
        ("Reset to the default", lambda: editing.set(f"Reset {end.port}", reset))
    ]
    parameter = named(wiring.nodes[end.block.name], "parameters", end.port) or {}
    for section in VALUE_SECTIONS[parameter.get("structural", False) :]:
        make = functools.partial(editing.promote, end, section)
        choices.append((f"Make it a {section.removesuffix('s')}", make))
    for block in document.blocks:
        if block.section in VALUE_SECTIONS and not wiring.mismatch(block.name, *end[:2]):
            connect = functools.partial(editing.connect, PortId(block, VALUE, True), end)
            choices.append((f"Wire from {block.name}", connect))
    return choices
