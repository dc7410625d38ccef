"""The menu at a region that was drawn, and the nodes that its entries add."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu

from pixloom.app.canvas.canvas import Canvas
from pixloom.app.canvas.placement import PITCH
from pixloom.app.canvas.templates import BlockTemplate, template_for_file, templates_for
from pixloom.app.previews.models import handles
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.widgets.controls import plain_label, plain_tip
from pixloom.app.window.region_offers import TASKS, TEACH, Offer, offers_for, taught_input
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.documents.edits import EditError
from pixloom.runtime.language.shapes import Box, Pose, Shape
from pixloom.runtime.media import outlets
from pixloom.runtime.media.reader import Frame

_PARTS_FOLDER = "parts"
_PART_TYPES = ("png", "tif", "npy")


def in_frame(drawn: Shape, kind: Shape, pose: Pose | None, scale: float) -> Shape:
    """A region of the image as a parameter takes it. `scale` is the zoom that it was drawn at."""
    local = handles.in_image(drawn, handles.inverse(pose)) if pose else drawn
    return handles.rounded(handles.converted(local, kind), scale)


@dataclass(frozen=True)
class DrawnRegion:
    canvas: Canvas
    picture: Picture
    shape: Shape
    scale: float
    poses: Mapping[str, Pose]
    """The parts that were found in the picture, by the source of their wire."""
    table: str = ""
    """The source of the shapes that the selected block has found in it, if it has."""

    def fill(self, menu: QMenu) -> None:
        """Its entries follow the last part that was found. Submenus have the other choices."""
        offers = offers_for(self.shape, templates_for(self.canvas.document, self.canvas.project))
        offers = [offer for offer in offers if not offer.takes_table or self._takes_table(offer)]
        followed, *others = ["", *self.poses][::-1]
        self._add_offers(menu, offers, followed)
        following = [offer for offer in offers if offer.pose]
        menu.addSeparator()
        for source in others if following else ():
            title = f"Following {source}" if source else "Fixed in the image"
            self._add_offers(menu.addMenu(plain_label(title)), following, source)

    def _add_offers(self, menu: QMenu, offers: list[Offer], followed: str) -> None:
        def heading(offer: Offer) -> str:
            if offer.takes_table:
                return f"{offer.task}, in {self.table}"
            return f"{offer.task}, following {followed}" if followed and offer.pose else offer.task

        menu.setToolTipsVisible(True)
        offers = [offer for offer in offers if not offer.part or self._taught(followed)]
        offers = sorted(offers, key=lambda o: (TASKS.index(o.task), o.takes_table, not o.pose))
        for title, group in itertools.groupby(offers, heading):
            menu.addSection(plain_label(title))
            for offer in group:
                add = partial(
                    self.canvas.prompts.attempt, self._add, offer, followed * bool(offer.pose)
                )
                entry = menu.addAction(plain_label(offer.template.label))
                entry.triggered.connect(lambda _=False, add=add: add())
                entry.setToolTip(plain_tip(offer.template.help.partition("\n")[0]))

    def _takes_table(self, offer: Offer) -> bool:
        wiring = self.canvas.drawing.wiring
        return bool(self.table) and not wiring.refusal_by(offer.template, offer.image, self.table)

    def _taught(self, poses: str) -> str | None:
        """The source of the picture that the node with these poses was taught."""
        name, wiring = poses.partition(".")[0], self.canvas.drawing.wiring
        port = taught_input(wiring.nodes.get(name)) if "." in poses else None
        return wiring.document.diagram.nodes[name].wires.get(port) if port else None

    def _add(self, offer: Offer, followed: str) -> None:
        document, entry = self.canvas.editing.document, offer.template.entry
        wires = {offer.image: self.table if offer.takes_table else self.picture.source}
        if offer.task == TEACH:
            document, wires[offer.taker] = self._with_part(document)
        else:
            shape = in_frame(self.shape, offer.shape, self.poses.get(followed), self.scale)
            entry = {
                **entry,
                "params": {**entry.get("params", {}), offer.taker: edits.as_json(shape)},
            }
        if not offer.takes_table and (conversion := self._conversion(offer)):
            for port, source in wires.items():
                document, wires[port] = self._through(document, source, conversion)
        wires |= {offer.part: self._taught(followed) or ""} if offer.part else {}
        wires |= {offer.pose: followed} if followed else {}
        document, node = self._with_block(document, offer.template._replace(entry=entry), wires)
        added = [block for block in document.blocks if block not in self.canvas.blocks]
        self.canvas.editing.commit(f"Add {node.name}", document, [node])
        self.canvas.show_added(added)

    def _conversion(self, offer: Offer) -> Mapping[str, Any] | None:
        """The node that makes the picture fit the kernel, such as one that makes it gray."""
        wiring = self.canvas.drawing.wiring
        if (refusal := wiring.refusal_by(offer.template, offer.image, self.picture.source)) is None:
            return None
        if not refusal.fixes:
            raise EditError(f"{offer.template.label} can't work on this picture: {refusal.reason}")
        return refusal.fixes[0].entry

    def _through(
        self, document: Document, source: str, entry: Mapping[str, Any]
    ) -> tuple[Document, str]:
        """Adds the conversion of a source, unless the document has it already."""
        for block in (block for block in document.blocks if block.section == "nodes"):
            if edits.entry_of(document, block) == {**entry, "in": {"src": source}}:
                return document, f"{block.name}.dst"
        template = BlockTemplate("", (), "", "nodes", entry["kernel"], entry)
        document, block = self._with_block(document, template, {"src": source})
        return document, f"{block.name}.dst"

    def _with_part(self, document: Document) -> tuple[Document, str]:
        """Saves the region's pixels as a file, since the picture changes with each frame."""
        left, top, width, height = map(int, in_frame(self.shape, Box, None, self.scale))
        pixels = self.picture.array[
            max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)
        ]
        if not pixels.size:
            raise EditError("the region lies outside the picture")
        folder, kind = document.path.parent / _PARTS_FOLDER, self.picture.type
        folder.mkdir(exist_ok=True)
        taken = {*(file.stem for file in folder.iterdir()), *(b.name for b in document.blocks)}
        suffix = next(name for name in _PART_TYPES if not outlets.fault(name, kind))
        file = folder / f"{edits.unused('part', taken)}.{suffix}"
        outlets.write(file, Frame(pixels.copy(), type=kind))
        template = template_for_file(file, document, self.canvas.project)
        document, block = self._with_block(document, template, {})
        return document, block.name

    def _with_block(
        self, document: Document, template: BlockTemplate, wires: Mapping[str, str]
    ) -> tuple[Document, BlockId]:
        """Adds it right of what feeds it, or else under the picture's block, covering none."""
        places = edits.positions(document)
        origins = map(document.origin, wires.values() or [self.picture.source])
        x, y = max((places[origin[0]] for origin in origins if origin), key=lambda at: at[0])
        block = BlockId(template.section, edits.free_name(document, template.name))
        entry = {**template.entry, **({"in": dict(wires)} if wires else {})}
        document = edits.add(document, block, entry, (x + PITCH * bool(wires), y))
        return self.canvas.editing.placement.moved_clear(document, block), block
