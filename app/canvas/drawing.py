"""The items of one document in a scene. An edit updates only those that differ."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QLineF, QObject, QPointF, QRectF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QGraphicsScene
from shiboken6 import isValid

from pixloom.app.canvas.appearance import Appearances, PortId, port_id_of, tensor_text
from pixloom.app.canvas.block_item import REACH, BlockItem, BlockStatus
from pixloom.app.canvas.descriptions import describe_nodes, named, plain_help
from pixloom.app.canvas.note_item import NoteItem
from pixloom.app.canvas.routing import Obstacles, Route, WireRouter
from pixloom.app.canvas.wire_item import WireItem
from pixloom.app.canvas.wiring import Wiring
from pixloom.app.previews.protocol.results import Results
from pixloom.app.previews.widgets.image_view import to_qimage
from pixloom.app.project.open_files import OpenDocument
from pixloom.app.project.project import Project
from pixloom.runtime.documents import arrange, edits
from pixloom.runtime.documents.document import BlockId, Wire
from pixloom.runtime.documents.edits import NOTES, Point
from pixloom.runtime.errors import Diagnostic
from pixloom.runtime.ir.tensors import NDArray

_PICTURES = 3
"""The most outputs of one node that get a thumbnail."""
_LAG_MS = 100


class Drawing(QObject):
    changed = Signal()
    """It shows another document, other kernels or other results."""
    selection_changed = Signal()

    def __init__(self, scene: QGraphicsScene, project: Project, opened: OpenDocument) -> None:
        super().__init__(scene)
        self.scene, self.project, self.opened = scene, project, opened
        self.blocks: dict[BlockId, BlockItem] = {}
        self.notes: dict[BlockId, NoteItem] = {}
        self.wires: dict[Wire, WireItem] = {}
        self.results = Results(opened.document.path)
        self.places: dict[BlockId, Point] = {}
        """Where the document has its blocks and notes. An item differs while it is dragged."""
        self.faults: dict[str, list[Diagnostic]] = {}
        """The faults by the name of their block."""
        self.obstacles = Obstacles(())
        self.revision = 0
        """Grows whenever blocks or wires move, or a wire's label changes."""
        self._laid: object = None
        self._status_from: tuple[object, object] = None, None
        self._outdated: set[BlockId] = set()
        """The blocks whose ports or wires are newer than their status."""
        self._appearances = Appearances()
        self._arranged: tuple[object, dict[BlockId, Point]] = None, {}
        """The last layout of blocks that the document gives no place, and what it was made from."""
        self._emphasised: set[WireItem] = set()
        self._followed: tuple[object, ...] = ()
        self._pictures: dict[str, tuple[NDArray, QImage]] = {}
        self._is_lagging = False
        self._due = QTimer(self, singleShot=True, interval=_LAG_MS)
        self._due.timeout.connect(self.follow)
        # An index costs more to maintain than it saves, and Qt's loses items that change size.
        scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        scene.selectionChanged.connect(self.selection_changed)
        self.selection_changed.connect(self._emphasise)
        opened.changed.connect(self.follow)
        project.changed.connect(self.follow)
        self.follow()

    @property
    def items(self) -> dict[BlockId, BlockItem | NoteItem]:
        return {**self.blocks, **self.notes}

    @contextmanager
    def lagging(self) -> Iterator[None]:
        """Edits in this block show a little later, so that a drag's result gets the processor."""
        self._is_lagging = True
        try:
            yield
        finally:
            self._is_lagging = False

    def follow(self) -> None:
        """Make the scene show the document."""
        if self._is_lagging:
            if not self._due.isActive():
                self._due.start()
            return
        document, project = self.opened.document, self.project
        state = document, project.snapshot(), project.kernels, project.trusted, self.results
        if self._followed and all(map(operator.is_, state, self._followed)):
            return  # an edit of a graph is announced by its document and by the project
        self._followed, before = state, self.selection()
        nodes = describe_nodes(document, project, self.results)
        self.wiring = Wiring(document, nodes, self.results, project.kernels)
        starts = {wire: port_id_of(document, wire.source) for wire in document.wires}
        with QSignalBlocker(self.scene):
            self._follow_blocks(starts.values())
            self._follow_notes()
            self._follow_wires(starts)
            self.lay_wires()
        self._follow_results()
        self._emphasise()
        if self.selection() != before:
            self.selection_changed.emit()
        self.changed.emit()

    def show_results(self, results: Results) -> None:
        same_ports = results.kernels == self.results.kernels
        self.results, self.faults, self._status_from = results, {}, (None, None)
        for fault in results.faults:
            if name := next(iter(fault.place.path), fault.place.node):
                message = fault.message.replace(f"{self.project.root}{os.sep}", "")
                self.faults.setdefault(name, []).append(replace(fault, message=message))
        known, self._pictures = self._pictures, {}
        for name, pixels in results.thumbnails.items():
            is_same = name in known and known[name][0] is pixels
            self._pictures[name] = known[name] if is_same else (pixels, _image(pixels))
        if same_ports:
            self.wiring = replace(self.wiring, results=results)
            self._follow_results()
            self.changed.emit()
        else:
            self.follow()

    def restyle(self) -> None:
        for item in self.blocks.values():
            item.update()

    def selection(self) -> list[BlockId]:
        """The selected blocks and notes, in the document's order."""
        return [block for block, item in self.items.items() if item.isSelected()]

    def selected_wires(self) -> list[Wire]:
        return [wire for wire, item in self.wires.items() if item.isSelected()]

    def select(self, blocks: Collection[BlockId]) -> None:
        items = self.items
        with QSignalBlocker(self.scene):
            self.scene.clearSelection()
            for block in blocks:
                items[block].setSelected(True)
        self.selection_changed.emit()

    def moved(self) -> dict[BlockId, Point]:
        """The blocks and notes that have been dragged from their places."""
        now = {block: (item.x(), item.y()) for block, item in self.items.items()}
        return {block: at for block, at in now.items() if at != self.places[block]}

    def put_back(self, wires_too: bool = False) -> None:
        """Undo a drag that led to no edit. `wires_too` is for the drag of a reroute point."""
        items = self.items
        for block in self.moved():
            items[block].setPos(*self.places[block])
        self._laid = None if wires_too else self._laid
        self.lay_wires()
        for item in self.notes.values():
            item.show_note(item.note)

    def lay_wires(self, dragged: Mapping[BlockId, Point] = {}) -> None:
        """Route the wires. During a drag only those of the dragged blocks are, which is quicker."""
        blocks, document, places = self.blocks, self.wiring.document, {**self.places, **dragged}
        reroutes = edits.reroutes(document)
        if reroutes and dragged:
            reroutes |= edits.moved_reroutes(document, reroutes, self.places, dragged)
        frames = [(*places[b], places[b][1] + item.height) for b, item in blocks.items()]
        levels = [item.levels for item in blocks.values()]
        state = frames, levels, list(self.wires.values()), reroutes, bool(dragged)
        if state == self._laid:
            return
        self._laid, self.obstacles = state, Obstacles(frames)
        router = WireRouter(self.obstacles)
        for wire in document.wires:  # in the document's order, so that a file always looks the same
            item = self.wires.get(wire)
            if item is None or (dragged and dragged.keys().isdisjoint((item.start[0], wire.block))):
                continue
            start = blocks[item.start.block].port_point(item.start, places[item.start.block])
            end = blocks[wire.block].port_point(item.end, places[wire.block])
            if points := tuple(reroutes.get((wire.block, wire.port), ())):
                item.lay(Route((start, *points, end)), points)
            else:
                item.lay(router.route(start, end, wire.source))
        self._revise()

    def bounds(self, blocks: Iterable[BlockId]) -> QRectF:
        whole, items = QRectF(), self.items
        for block in blocks:
            whole = whole.united(items[block].frame)
        return whole

    def blocks_on(self, backdrop: BlockId) -> list[BlockId]:
        """What lies wholly on a backdrop, by the places in the document."""
        frames = {b: QRectF(*self.places[b], *item.size) for b, item in self.items.items()}
        area = frames.pop(backdrop)
        return [block for block, frame in frames.items() if area.contains(frame)]

    def point_of(self, port_id: PortId) -> QPointF:
        item = self.blocks[port_id.block]
        return QPointF(*item.port_point(port_id, (item.x(), item.y())))

    def item_at(self, point: QPointF) -> BlockItem | NoteItem | WireItem | None:
        kinds = BlockItem | NoteItem | WireItem
        return next((item for item in self.scene.items(point) if isinstance(item, kinds)), None)

    def port_at(self, point: QPointF, reach: float = REACH) -> PortId | None:
        """The nearest port within reach."""
        near = QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)
        items = self.scene.items(near, Qt.ItemSelectionMode.IntersectsItemBoundingRect)
        distances = {
            port_id: QLineF(point, self.point_of(port_id)).length()
            for item in items
            if isinstance(item, BlockItem)
            for port_id in item.port_ids()
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] <= reach else None

    def wire_into(self, end: PortId) -> Wire | None:
        return next((w.wire for w in self.blocks[end.block].wires if w.end == end), None)

    def sources_of(self, block: BlockId) -> list[str]:
        """The tensors that a block shows: what it gives, or for an output what it gets."""
        item = self.blocks[block]
        if item.appearance.role == "sink":
            return [wire.wire.source for wire in item.wires]
        return [edits.source_name(block, row.name) for row in item.appearance.outputs]

    def type_name(self, source: str) -> str | None:
        """The name of a source's type, which decides the colour of its ports and wires."""
        info = self.wiring.info(source)
        kind = info.type if info else self.wiring.type_of(source)
        return ("table" if kind.columns is not None else kind.dtype.name) if kind else None

    def port_help(self, port_id: PortId) -> str:
        """What a port carries, and what it can take."""
        wire, block = self.wire_into(port_id), port_id.block
        source = (
            edits.source_name(block, port_id.port) if port_id.is_output else wire and wire.source
        )
        info = self.wiring.info(source or "")
        described = self.wiring.nodes[block.name] if block.section == "nodes" else None
        port = None if port_id.is_output else named(described, "inputs", port_id.port)
        lines = [f"{port_id.port}: {tensor_text(info)}" if info else port_id.port]
        if info and info.type.columns is not None:
            lines = [f"{port_id.port}: {info.type}"]
        if explained := port or named(described, "parameters", port_id.port):
            lines += filter(None, [plain_help(explained.get("help", ""))])
        if port and port.get("shapes"):
            lines.append(f"Takes: table that holds the shapes: {', '.join(port['shapes'])}")
        elif port and port["form"]:
            lines.append(f"Takes: {port['form']} of {', '.join(port['dtypes']) or 'any type'}")
        if port and port["channels"]:
            lines.append(f"Channels: {' or '.join(map(str, port['channels']))}")
        return "\n".join(lines)

    def _follow_blocks(self, starts: Iterable[PortId | None]) -> None:
        document = self.wiring.document
        wanted = self._appearances.of(document, self.wiring.nodes, starts, self.project.trusted)
        if len(places := edits.positions(document)) < len(wanted):
            sizes = {block: appearance.size for block, appearance in wanted.items()}
            if (causes := (places, document.wires, [*sizes.items()])) != self._arranged[0]:
                self._arranged = causes, arrange.places(document, sizes)
            places = dict(self._arranged[1])
        for block in self.blocks.keys() - wanted.keys():
            self.scene.removeItem(self.blocks.pop(block))
        for block, appearance in wanted.items():
            if (item := self.blocks.get(block)) is None:
                item = self.blocks[block] = BlockItem(block, appearance)
                self.scene.addItem(item)
                self._outdated.add(block)
            elif item.appearance != appearance:
                item.show_appearance(appearance)
                self._outdated.add(block)
            if places[block] != self.places.get(block):
                item.setPos(*places[block])
        self.blocks, self.places = {block: self.blocks[block] for block in wanted}, places

    def _follow_notes(self) -> None:
        notes = self.wiring.document.diagram.notes
        wanted = {BlockId(NOTES, name): note for name, note in notes.items()}
        for block in self.notes.keys() - wanted.keys():
            self.scene.removeItem(self.notes.pop(block))
        for block, note in wanted.items():
            self.places[block] = note.at
            if block not in self.notes:
                self.notes[block] = NoteItem(block, note)
                self.scene.addItem(self.notes[block])
            elif self.notes[block].note != note:
                self.notes[block].show_note(note)

    def _follow_wires(self, starts: Mapping[Wire, PortId | None]) -> None:
        for wire, item in list(self.wires.items()):
            if starts.get(wire) != item.start:
                self.scene.removeItem(self.wires.pop(wire))
                for end in self._ends(item):
                    end.wires.discard(item)
                    self._outdated.add(end.block)
                    end.update()
        for wire, start in starts.items():
            if start and wire not in self.wires:
                item = self.wires[wire] = WireItem(wire, start)
                self.scene.addItem(item)
                for end in self._ends(item):
                    end.wires.add(item)
                    self._outdated.add(end.block)
                    end.update()

    def _ends(self, item: WireItem) -> list[BlockItem]:
        return [self.blocks[s.block] for s in (item.start, item.end) if s.block in self.blocks]

    def _follow_results(self) -> None:
        results, type_name = self.results, functools.cache(self.type_name)
        inputs, (old_results, old_inputs) = (
            self.wiring.document.section("inputs"),
            self._status_from,
        )
        is_same = results is old_results and inputs == old_inputs
        outdated = {
            b: item for b, item in self.blocks.items() if not is_same or b in self._outdated
        }
        self._status_from, self._outdated = (results, inputs), set()
        for block, item in outdated.items():
            sources, faults = self.sources_of(block), self.faults.get(block.name, ())
            ports = {(w.end.port, False): w.wire.source for w in item.wires if w.end.block == block}
            ports |= {
                (r.name, True): s for r, s in zip(item.appearance.outputs, sources, strict=False)
            }
            status = BlockStatus(
                {port: name for port, source in ports.items() if (name := type_name(source))},
                tuple(self._pictures[s][1] for s in sources if s in self._pictures)[:_PICTURES],
                "\n".join(results.summaries[s] for s in sources if s in results.summaries),
                tuple(map(_reason, faults)),
                frozenset(f.port for f in faults if f.port and len(f.place.path) < 2),
            )
            if status != item.status:
                item.show_status(status)
        is_new = False
        for wire, line in ((w, line) for w, line in self.wires.items() if w.block in outdated):
            info = self.wiring.info(wire.source)
            faulty = wire.port in self.blocks[wire.block].status.faulty_ports
            label = tensor_text(info) if info else ""
            is_new |= line.show_tensor(type_name(wire.source), label, faulty)
        if is_new:
            self._revise()

    def _revise(self) -> None:
        self.revision += 1
        self.scene.update()

    def _emphasise(self) -> None:
        """Thicken the wires of a block that is selected alone, so that the eye can follow them."""
        # A scene announces its emptied selection as it is destroyed.
        if not isValid(self.scene):  # type: ignore[no-untyped-call]
            return
        chosen = [item for item in self.scene.selectedItems() if isinstance(item, BlockItem)]
        wires = set(chosen[0].wires) if len(chosen) == 1 else set()
        for item in (wires ^ self._emphasised).intersection(self.wires.values()):
            item.is_emphasised = item in wires
            item.update()
        self._emphasised = wires


def _reason(fault: Diagnostic) -> str:
    where = ".".join((*fault.place.path[1:], *filter(None, [fault.port])))
    return f"{where}: {fault.message}" if where else fault.message


def _image(pixels: NDArray) -> QImage:
    return to_qimage(pixels).convertToFormat(QImage.Format.Format_RGB32)
