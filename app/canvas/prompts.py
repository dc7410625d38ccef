"""The questions that a gesture can end in: which block, which file, which name, which fix."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtWidgets import QMenu

from pixloom.app import dialogs
from pixloom.app.canvas.editing import Editing
from pixloom.app.canvas.looks import Socket, socket_of
from pixloom.app.canvas.offers import CONNECTOR, Offer, matching, offers_for
from pixloom.app.canvas.search import Search
from pixloom.app.canvas.view import View
from pixloom.app.canvas.wiring import Refusal
from pixloom.app.levels import title_of
from pixloom.app.widgets import plain_label, popup_menu
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId, Wire
from pixloom.runtime.documents.workspace import PREFIX
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.ir.dtypes import BY_NAME, u8

Remedy = tuple[str, Callable[[], None]]


class Prompts(QObject):
    message = Signal(str)

    def __init__(self, view: View, editing: Editing) -> None:
        super().__init__(view)
        self.view, self.editing, self.drawing = view, editing, editing.drawing

    def attempt(self, edit: Callable[..., object], *arguments: Any) -> None:
        """Make an edit, or say why it is refused."""
        try:
            edit(*arguments)
        except (PixloomError, OSError) as error:
            self.message.emit(str(error))

    def add_remedies(self, menu: QMenu, remedies: Sequence[Remedy]) -> None:
        for label, remedy in remedies:
            menu.addAction(plain_label(label), functools.partial(self.attempt, remedy))

    def search(self, point: QPointF, into: Wire | None = None) -> None:
        """Ask what to add at a point, or into a wire."""
        offers = [o for o in self._offers() if not into or self.editing.way_through(o, into)]
        prompt = "Insert into the wire" if into else "Add a kernel, a graph or a port"
        at = point.x(), point.y()
        self._ask(offers, prompt, point, lambda offer: self.editing.add(offer, at, into))

    def search_for(self, socket: Socket, point: QPointF) -> None:
        """Ask what to put at the loose end of a wire, of the things that fit it."""
        wiring, source = self.drawing.wiring, edits.source_name(socket.block, socket.port)
        if socket.is_output:
            offers = [offer for offer in self._offers() if wiring.entrance(offer, source)]
            kind = wiring.type_of(source)
            prompt = f"What takes a {kind}" if kind else f"What takes {source}"
        else:
            offers = [offer for offer in self._offers() if wiring.exit(offer, socket)]
            prompt = f"What feeds {socket.block.name}"
        at = point.x(), point.y()
        self._ask(offers, prompt, point, lambda offer: self.editing.add_wired(offer, at, socket))

    def connect_ports(self, one: Socket, other: Socket, lifted: Wire | None) -> None:
        """Make a wire, or say why not and offer what would mend it."""
        start, end = (one, other) if one.is_output else (other, one)
        refusal = self.drawing.wiring.refusal(one, other)
        if refusal is None:
            self.attempt(self.editing.connect, start, end, lifted)
            return
        self.message.emit(f"Not wired: {refusal.reason}")
        if refusal.can_force:
            menu = popup_menu(self.view)
            menu.addAction(plain_label(refusal.reason)).setEnabled(False)
            menu.addSeparator()
            force = functools.partial(self.editing.connect, start, end, lifted)
            self.add_remedies(
                menu, [*self._fixes(refusal, start, end, lifted), ("Wire anyway", force)]
            )
            menu.popup(self._on_screen(self.drawing.point_of(other)))
            menu.setActiveAction(menu.actions()[2] if refusal.fixes else menu.actions()[0])

    def remedies(self, block: BlockId) -> list[Remedy]:
        """What would mend a block's faults in one step."""
        drawing, found = self.drawing, []
        item, faults = drawing.blocks[block], drawing.faults.get(block.name, ())
        if item.look.mark == "missing" or (faults and block.section in ("inlets", "inputs")):
            is_new = block.section != "nodes" and not item.look.outputs[0].label
            label = "Choose a file…" if is_new else "Relink…"
            return [(label, functools.partial(self.relink, block))]
        for line in item.wires:
            wire, wiring = line.wire, drawing.wiring
            if wire.block != block or not faults:
                continue
            refusal = wiring.misfit(*wire) if line.faulty else None
            for fault in faults:
                if fault.port == wire.port and fault.convert_to and not (refusal and refusal.fixes):
                    refusal = Refusal(
                        "", wiring.conversions(wire.source, BY_NAME[fault.convert_to])
                    )
            kind = wiring.type_of(wire.source)
            if block.section in SINK_SECTIONS and kind and kind.is_image and kind.dtype is not u8:
                refusal = Refusal("", wiring.conversions(wire.source, u8))
            if refusal and (start := socket_of(wiring.document, wire.source)):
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
        offers = [offer for offer in self._offers() if offer.described]
        alike = matching(offers, (node.graph or node.kernel or "").removeprefix(PREFIX)[:4])
        offers = alike + [offer for offer in offers if offer not in alike]
        point = self.drawing.blocks[block].frame.center()
        self._ask(offers, f"Use for {block.name}", point, lambda o: self.editing.relink(block, o))

    def extract(self) -> None:
        taken = set(map(title_of, self.drawing.project.paths))
        name = edits.unused("part", taken)
        dialogs.Form(self.view, "Extract to a graph", name, self.editing.extract).ask()

    def _fixes(
        self, refusal: Refusal, start: Socket, end: Socket, lifted: Wire | None
    ) -> list[Remedy]:
        connect = functools.partial(self.editing.connect, start, end, lifted)
        return [(fix.label, functools.partial(connect, fix)) for fix in refusal.fixes]

    def _offers(self) -> list[Offer]:
        offers = offers_for(self.drawing.opened.document, self.drawing.project)
        return [offer for offer in offers if offer is not CONNECTOR]

    def _ask(
        self, offers: Sequence[Offer], prompt: str, point: QPointF, take: Callable[[Offer], None]
    ) -> None:
        search = Search(self.view, offers, prompt)
        search.chosen.connect(lambda offer: self.attempt(take, offer))
        search.open(self._on_screen(point))

    def _on_screen(self, point: QPointF) -> Any:
        return self.view.viewport().mapToGlobal(self.view.mapFromScene(point))
