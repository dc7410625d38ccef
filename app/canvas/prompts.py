"""The questions that a gesture can end in: which block, which file, which name, which fix."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtWidgets import QMenu

from pixloom.app.canvas import gathering
from pixloom.app.canvas.appearance import WIDTH, PortId, port_id_of
from pixloom.app.canvas.descriptions import NEW_INPUT, gathered_parameter
from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.for_each import FOR_EACH, add_for_each
from pixloom.app.canvas.search import Search
from pixloom.app.canvas.templates import CONNECTOR, BlockTemplate, matching, templates_for
from pixloom.app.canvas.view import CanvasView
from pixloom.app.canvas.wiring import Refusal
from pixloom.app.project.levels import title_of
from pixloom.app.widgets import dialogs
from pixloom.app.widgets.controls import plain_label, popup_menu
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId, Wire
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.ir.dtypes import BY_NAME, u8

QuickFix = tuple[str, Callable[[], None]]


class Prompts(QObject):
    message = Signal(str)
    help_wanted = Signal(object)
    """F1 was pressed on this `BlockTemplate` in a search."""

    def __init__(self, view: CanvasView, editing: Editing) -> None:
        super().__init__(view)
        self.view, self.editing, self.drawing = view, editing, editing.drawing

    def attempt(self, edit: Callable[..., object], *arguments: Any) -> None:
        """Make an edit, or say why it is refused."""
        try:
            edit(*arguments)
        except (PixloomError, OSError) as error:
            self.message.emit(str(error))

    def add_quick_fixes(self, menu: QMenu, quick_fixes: Sequence[QuickFix]) -> None:
        for label, quick_fix in quick_fixes:
            menu.addAction(plain_label(label), functools.partial(self.attempt, quick_fix))

    def search(self, point: QPointF, into: Wire | None = None) -> None:
        """Ask what to add at a point, or into a wire."""
        templates = [o for o in self._templates() if not into or self.editing.splice_ports(o, into)]
        prompt = "Insert into the wire" if into else "Add a kernel, a graph or a port"
        at = point.x(), point.y()

        def add(template: BlockTemplate) -> None:
            self.editing.add(template, at, into)
            self._show_added()

        self._ask(templates, prompt, point, add)

    def search_for(self, port_id: PortId, point: QPointF) -> None:
        """Ask which of the blocks that fit a wire goes at its loose end."""
        if port_id.is_output:
            self._search_after(port_id, point)
        elif port_id.port == NEW_INPUT:
            self.message.emit(f"Wire a number or a table to {port_id.block.name}, to add a value.")
        else:
            fitting = [t for t in self._templates() if self.drawing.wiring.output_for(t, port_id)]
            add = functools.partial(self._add_wired, port_id, point)
            self._ask(fitting, f"What feeds {port_id.block.name}", point, add)

    def _search_after(self, start: PortId, point: QPointF) -> None:
        """A node that needs a conversion comes with it. Any other can be added with no wire."""
        wiring, source = self.drawing.wiring, edits.source_name(start.block, start.port)
        fitting, converted, others, remarks = [], [], [], {}
        for template in self._templates():
            if wiring.input_for(template, source):
                fitting.append(template)
            elif found := wiring.fix_for(template, source):
                converted.append(template)
                remarks[template.label] = f"after {found[1].entry['kernel']}"
            elif template.described:
                others.append(template)

        def take(template: BlockTemplate) -> None:
            at = point.x(), point.y()
            if template is FOR_EACH:
                add = functools.partial(add_for_each, self.editing, start, at)
                self._ask_name("A graph for each row", "one_object", add)
                return
            if template in others:
                self.editing.add_all([template], (at[0] + WIDTH / 2, at[1]))
            elif template in converted:
                self.editing.add_converted(template, at, start)
            elif template.described and gathered_parameter(template.described):
                values = gathering.values_from(wiring, source, template.described, ())
                self._ask_value(source, values, point, functools.partial(gather, template))
                return
            else:
                self.editing.add_wired(template, at, start)
            self._show_added()

        def gather(template: BlockTemplate, value: gathering.Value) -> None:
            self._add_wired(start, point, gathering.template_with(template, value))

        kind = wiring.type_of(source)
        prompt = f"What takes a {kind}" if kind else f"What takes {source}"
        if kind and kind.columns is not None:  # its type lists every column
            prompt, fitting = "What takes a table", [fitting[0], FOR_EACH, *fitting[1:]]
        self._ask(fitting, prompt, point, take, [*converted, *others], remarks)

    def _add_wired(self, port_id: PortId, point: QPointF, template: BlockTemplate) -> None:
        self.editing.add_wired(template, (point.x(), point.y()), port_id)
        self._show_added()

    def connect_ports(self, one: PortId, other: PortId, lifted: Wire | None) -> None:
        """Make a wire, or say why not and offer the nodes that would fix it."""
        start, end = (one, other) if one.is_output else (other, one)
        wiring, source = self.drawing.wiring, edits.source_name(start.block, start.port)
        refusal = wiring.refusal(one, other)
        if refusal is None and gathering.adds_value(wiring, end):
            gather = functools.partial(self.editing.gather, source, end.block, lifted)
            described, used = wiring.nodes[end.block.name] or {}, gathering.names(wiring, end.block)
            values = gathering.values_from(wiring, source, described, used)
            self._ask_value(source, values, self.drawing.point_of(other), gather)
            return
        if refusal is None:
            self.attempt(self.editing.connect, start, end, lifted)
            return
        self.message.emit(f"Not wired: {refusal.reason}")
        if refusal.can_force and end.port != NEW_INPUT:
            menu = popup_menu(self.view)
            menu.addAction(plain_label(refusal.reason)).setEnabled(False)
            menu.aboutToHide.connect(lambda: self.message.emit(""))
            menu.addSeparator()
            force = functools.partial(self.editing.connect, start, end, lifted)
            self.add_quick_fixes(
                menu, [*self._fixes(refusal, start, end, lifted), ("Wire anyway", force)]
            )
            menu.popup(self._on_screen(self.drawing.point_of(other)))
            menu.setActiveAction(menu.actions()[2] if refusal.fixes else menu.actions()[0])

    def quick_fixes(self, block: BlockId) -> list[QuickFix]:
        """The edits that would fix a block's faults in one step."""
        drawing, found = self.drawing, []
        item, faults = drawing.blocks[block], drawing.faults.get(block.name, ())
        if item.appearance.mark == "missing" or (faults and block.section in ("inlets", "inputs")):
            is_new = block.section != "nodes" and not item.appearance.outputs[0].label
            label = "Choose a file…" if is_new else "Relink…"
            return [(label, functools.partial(self.relink, block))]
        for line in item.wires:
            wire, wiring = line.wire, drawing.wiring
            if wire.block != block or not faults:
                continue
            refusal = wiring.mismatch(*wire) if line.faulty else None
            for fault in faults:
                if fault.port == wire.port and fault.convert_to and not (refusal and refusal.fixes):
                    refusal = Refusal(
                        "", wiring.conversions(wire.source, BY_NAME[fault.convert_to])
                    )
            kind = wiring.type_of(wire.source)
            if block.section in SINK_SECTIONS and kind and kind.is_image and kind.dtype is not u8:
                refusal = Refusal("", wiring.conversions(wire.source, u8))
            if refusal and (start := port_id_of(wiring.document, wire.source)):
                found += self._fixes(refusal, start, line.end, None)
        return found

    def relink(self, block: BlockId) -> None:
        """Ask for another kernel or graph for a node, or another file for any other block."""
        if block.section != "nodes":
            folder = self.drawing.opened.document.path.parent
            take = functools.partial(self.attempt, self.editing.set_file, block)
            dialogs.choose_file(self.view, "Choose a file", folder, take)
            return
        node = self.editing.document.diagram.nodes[block.name]
        templates = [template for template in self._templates() if template.described]
        name = (node.graph or node.kernel or "").removeprefix(PREFIX)
        alike = [found for found, _ in matching(templates, name) or matching(templates, name[:4])]
        templates = alike + [template for template in templates if template not in alike]
        point = self.drawing.blocks[block].frame.center()
        self._ask(
            templates, f"Use for {block.name}", point, lambda o: self.editing.relink(block, o)
        )

    def find_block(self, show: Callable[[BlockId], None]) -> None:
        """Ask for one of the diagram's blocks, by its name, its kernel or its note."""
        entries = []
        for block, item in self.drawing.blocks.items():
            look, node = item.appearance, block.section == "nodes"
            described = (self.drawing.wiring.nodes[block.name] if node else None) or {}
            aliases = (look.caption, *described.get("aliases", ()))
            entry = BlockTemplate(block.name, (look.caption,), look.help, *block, aliases=aliases)
            entries.append(entry)
        area = self.view.visible_area
        point = QPointF(area.center().x() - 170 / self.view.zoom, area.top())
        self._ask(entries, "Find a block", point, lambda e: show(BlockId(e.section, e.name)))

    def extract(self) -> None:
        self._ask_name("Extract to a graph", "part", self.editing.extract)

    def _ask_name(self, title: str, usual: str, take: Callable[[str], None]) -> None:
        def add(name: str) -> None:
            take(name)
            self._show_added()

        taken = set(map(title_of, self.drawing.project.paths))
        dialogs.NameDialog(self.view, title, edits.unused(usual, taken), add).ask()

    def _fixes(
        self, refusal: Refusal, start: PortId, end: PortId, lifted: Wire | None
    ) -> list[QuickFix]:
        connect = functools.partial(self.editing.connect, start, end, lifted)
        return [(fix.label, functools.partial(connect, fix)) for fix in refusal.fixes]

    def _ask_value(
        self,
        source: str,
        values: Sequence[gathering.Value],
        point: QPointF,
        take: Callable[[gathering.Value], None],
    ) -> None:
        """Ask which of a table's columns a node is to gather. A scalar leaves no choice."""
        if len(values) == 1:
            self.attempt(take, values[0])
            return
        menu = popup_menu(self.view)
        menu.addSection(plain_label(f"Take from {source}"))
        self.add_quick_fixes(menu, [(v.label, functools.partial(take, v)) for v in values])
        menu.popup(self._on_screen(point))

    def _show_added(self) -> None:
        if added := self.drawing.selection():
            self.view.bring_into_view(self.drawing.bounds(added))

    def _templates(self) -> list[BlockTemplate]:
        templates = templates_for(self.drawing.opened.document, self.drawing.project)
        return [template for template in templates if template is not CONNECTOR]

    def _ask(
        self,
        templates: Sequence[BlockTemplate],
        prompt: str,
        point: QPointF,
        take: Callable[[BlockTemplate], None],
        others: Sequence[BlockTemplate] = (),
        remarks: Mapping[str, str] = {},
    ) -> None:
        search = Search(self.view, templates, prompt, others, remarks)
        search.chosen.connect(lambda template: self.attempt(take, template))
        search.help_wanted.connect(self.help_wanted)
        search.open(self._on_screen(point))

    def _on_screen(self, point: QPointF) -> Any:
        return self.view.viewport().mapToGlobal(self.view.mapFromScene(point))
