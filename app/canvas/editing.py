"""Turns each gesture on a drawing into one step of its document's history."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pixloom.app.canvas import gathering
from pixloom.app.canvas.appearance import HEAD, ROW, WIDTH, PortId
from pixloom.app.canvas.descriptions import named, parameter_of, shape_numbers
from pixloom.app.canvas.drawing import Drawing
from pixloom.app.canvas.placement import PITCH, Placement, backdrop_around
from pixloom.app.canvas.templates import BACKDROP, OUTLET_NAME, BlockTemplate, file_key
from pixloom.app.canvas.wiring import Fix
from pixloom.app.project.open_files import StepCallback
from pixloom.runtime.documents import arrange, edits, fragments, restructure, uses
from pixloom.runtime.documents.document import (
    SINK_SECTIONS,
    BlockId,
    Document,
    Wire,
    name_fault,
)
from pixloom.runtime.documents.edits import NOTES, EditError, Point
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.media import outlets
from pixloom.runtime.model.kernel_graphs import typical_value


class Editing:
    """Its methods raise EditError for what can't be done, and then change nothing."""

    def __init__(self, drawing: Drawing) -> None:
        self.drawing, self.placement = drawing, Placement(drawing)

    @property
    def document(self) -> Document:
        """The document with an explicit place for every block, so that an edit moves no other."""
        document = self.drawing.opened.document
        is_placed = len(edits.positions(document)) == len(document.blocks)
        return document if is_placed else edits.move(document, self.drawing.places)

    def set(
        self,
        label: str,
        edited: Document,
        merge: object = None,
        on_step: StepCallback | None = None,
    ) -> None:
        if edited.is_newer:
            raise EditError("this document is of a newer format; upgrade Pixloom to edit it")
        self.drawing.opened.edit(label, edited, merge, on_step)

    def commit(
        self, label: str, edited: Document, select: Collection[BlockId] | None = None,
        merge: object = None,
    ) -> None:  # fmt: skip
        if edited != self.document:
            self.set(label, edited, merge)
        if select is not None:
            self.drawing.select(select)

    def add(self, template: BlockTemplate, at: Point, into: Wire | None = None) -> None:
        """Add a block with its title at a point. It is spliced into the wire `into` if it fits."""
        edited, block = self._with(template, (at[0] - WIDTH / 2, at[1] - HEAD / 2))
        if into and (ports := self.splice_ports(template, into)):
            edited = self.placement.spliced(edited, into, block, ports)
        self.commit(f"Add {block.name}", edited, [block])

    def add_wired(self, template: BlockTemplate, at: Point, port_id: PortId) -> None:
        """Add a block at the loose end of a wire."""
        wiring, source = self.drawing.wiring, edits.source_name(port_id.block, port_id.port)
        corner = self.placement.at_loose_end(port_id, at)
        if not port_id.is_output and template.described is None and self._parameter(port_id):
            self.promote(port_id, template.section, corner)
            return
        if port_id.is_output and template.section in SINK_SECTIONS:
            template = template._replace(name=wiring.sink_name(source, template.name))
        edited, block = self._with(template, corner)
        if port_id.is_output:
            edited = edits.connect(edited, source, block, wiring.input_for(template, source) or "")
            edited = self._with_file_type(edited, block, source)
        else:
            source = edits.source_name(block, wiring.output_for(template, port_id) or "")
            edited = edits.connect(edited, source, port_id.block, port_id.port)
        self.commit(f"Add {block.name}", self.placement.moved_clear(edited, block), [block])

    def add_converted(self, template: BlockTemplate, at: Point, start: PortId) -> None:
        """Add a node at the loose end of a wire, behind the conversion that it needs."""
        source = edits.source_name(start.block, start.port)
        found, edited = self.drawing.wiring.fix_for(template, source), self.document
        assert found is not None
        (port, fix), (x, y), added = found, self.placement.at_loose_end(start, at), []
        conversion = BlockTemplate("", (), "", "nodes", fix.entry["kernel"], fix.entry)
        for step, (each, end) in enumerate(((conversion, "src"), (template, port))):
            edited, block = self._with(each, (x + step * PITCH, y), edited)
            edited = self.placement.moved_clear(edits.connect(edited, source, block, end), block)
            source, added = f"{block.name}.dst", [block]
        self.commit(f"Add {added[0].name}", edited, added)

    def add_all(self, templates: Iterable[BlockTemplate], at: Point) -> None:
        """Add blocks below each other, where they cover none."""
        edited, added = self.document, []
        for template in templates:
            edited, block = self._with(template, (at[0] - WIDTH / 2, at[1]), edited)
            if block.section != NOTES:
                edited = self.placement.moved_clear(edited, block)
            added.append(block)
        self.commit(f"Add {', '.join(block.name for block in added)}", edited, added)

    def connect(
        self, start: PortId, end: PortId, lifted: Wire | None = None, fix: Fix | None = None
    ) -> None:
        """Make a wire, replacing `lifted` if given, and through the node of `fix` if given."""
        edited = self.document
        if lifted:
            edited = edits.disconnect(edited, lifted.block, lifted.port)
        wire = Wire(edits.source_name(start.block, start.port), end.block, end.port)
        edited = edits.connect(edited, *wire)
        if fix:
            (x, y), (_, end_y) = self.drawing.places[start.block], self.drawing.places[end.block]
            block = BlockId("nodes", edits.free_name(edited, fix.entry["kernel"]))
            at = x + PITCH, y if self.placement.is_forward(wire) and y > end_y else end_y
            edited = edits.add(edited, block, fix.entry, at)
            edited = self.placement.spliced(edited, wire, block, ("src", "dst"))
            edited = self.placement.moved_clear(edited, block)
        else:
            edited = self._with_file_type(edited, end.block, wire.source)
            if name := self._fitter_name(end.block, wire.source):
                edited = edits.rename(edited, end.block, name)
        self.commit(f"Wire {wire.source} to {end.block.name}", edited)

    def gather(
        self, source: str, node: BlockId, lifted: Wire | None, value: gathering.Value
    ) -> None:
        """Make a wire that gives a node such as `record` another value."""
        document = self.document
        if lifted:
            document = edits.disconnect(document, lifted.block, lifted.port)
        wiring = replace(self.drawing.wiring, document=document)
        self.commit(f"Add {value.name}", gathering.with_value(wiring, node, source, value), [node])

    def cut(self, wires: Iterable[Wire]) -> None:
        cuts = {(wire.block, wire.port): None for wire in wires}
        self.commit("Remove wire", edits.rewire(self.document, cuts))

    def splice_ports(self, template: BlockTemplate, wire: Wire) -> tuple[str, str] | None:
        """The input and the output by which a node could be spliced into a wire."""
        if template.described is None or not template.described["outputs"]:
            return None
        into = self.drawing.wiring.input_for(template, wire.source)
        out_of = self.drawing.wiring.output_for(template, PortId(wire.block, wire.port, False))
        return (into, out_of) if into and out_of else None

    def template_of(self, block: BlockId) -> BlockTemplate | None:
        """A template for a node that can be spliced in: one with only its parameters wired."""
        item = self.drawing.blocks.get(block)
        if item is None or block.section != "nodes":
            return None
        parameters = {PortId(block, row.name, False) for row in item.appearance.parameters}
        if any(wire.end not in parameters for wire in item.wires):
            return None
        return BlockTemplate("", (), "", "nodes", described=self.drawing.wiring.nodes[block.name])

    def move(self, places: Mapping[BlockId, Point], into: Wire | None = None) -> None:
        edited, block = edits.move(self.document, places), next(iter(places))
        if (
            into
            and (template := self.template_of(block))
            and (ports := self.splice_ports(template, into))
        ):
            self.commit(f"Insert {block.name}", self.placement.spliced(edited, into, block, ports))
        else:
            self.commit("Move", edited)

    def nudge(self, step: Point) -> None:
        chosen, places = self.drawing.selection(), self.drawing.places
        moved = {b: (places[b][0] + step[0], places[b][1] + step[1]) for b in chosen}
        self.commit("Move", edits.move(self.document, moved), merge=("nudge", *chosen))

    def resize(self, note: BlockId, size: Point) -> None:
        self.commit("Resize", edits.put(self.document, (*note, "size"), list(map(round, size))))

    def delete(self) -> None:
        if chosen := self.drawing.selection():
            self.commit("Delete", edits.remove(self.document, chosen))
        else:
            self.cut(self.drawing.selected_wires())

    def dissolve(self) -> None:
        chosen, through = self.drawing.selection(), {}
        for block in chosen:
            rows = self.drawing.blocks[block].appearance.inputs if block.section == "nodes" else ()
            for row in reversed(rows):
                if self.drawing.wire_into(PortId(block, row.name, False)):
                    through[block] = row.name
        self.commit("Delete and reconnect", restructure.dissolve(self.document, chosen, through))

    def bypass(self) -> None:
        self.commit("Bypass", restructure.toggle_bypass(self.document, self.drawing.selection()))

    def collapse(self) -> None:
        """Collapse the selected blocks, or expand them if all are collapsed."""
        chosen = {block for block in self.drawing.selection() if block in self.drawing.blocks}
        before = edits.collapsed(self.document)
        if chosen <= before:
            self.commit("Expand", edits.collapse(self.document, before - chosen))
        else:
            self.commit("Collapse", edits.collapse(self.document, before | chosen))

    def duplicate(self) -> None:
        chosen = self.drawing.selection()
        offset = 0, self.drawing.bounds(chosen).height() + arrange.GAP[1]
        self.commit("Duplicate", *fragments.duplicate(self.document, chosen, offset))

    def extract(self, name: str) -> None:
        project, document = self.drawing.project, self.document
        samples = {
            source: written
            for source, entry in document.sources.items()
            if (written := getattr(entry, "sample", None) or getattr(entry, "path", None))
        }
        if fault := name_fault(name):
            raise EditError(fault)
        path = project.snapshot().path(name, "graph")
        edited, graph, node = restructure.extract(document, self.drawing.selection(), path, samples)
        self.commit_with_graph(f"Extract {name}", edited, graph, node)

    def commit_with_graph(
        self, label: str, edited: Document, graph: Document, node: BlockId
    ) -> None:
        """An edit whose node uses a new graph. Undo removes that file again."""
        project = self.drawing.project
        project.create(graph.name, "graph", graph.tree)
        self.set(label, edited, on_step=project.undoable_creation(graph))
        self.drawing.select([node])

    def add_backdrop(self, at: Point) -> None:
        """Add a backdrop behind the selection or, if there is none, at a point."""
        if not (chosen := self.drawing.selection()):
            self.add(BACKDROP, at)
            return
        entry = {**BACKDROP.entry, **backdrop_around(self.drawing.bounds(chosen))}
        edited, block = edits.add_note(self.document, entry)
        self.commit("Add backdrop", edited, [block])

    def arrange(self) -> None:
        """Lay out the selected blocks, or all."""
        drawing = self.drawing
        chosen = [block for block in drawing.selection() if block in drawing.blocks]
        chosen = chosen if len(chosen) > 1 else list(drawing.blocks)
        self.commit("Lay out", self.placement.laid_out(self.document, chosen))

    def relink(self, block: BlockId, template: BlockTemplate) -> None:
        known = (
            [each["name"] for each in template.described["parameters"]]
            if template.described
            else []
        )
        self.commit("Relink", restructure.relink(self.document, block.name, template.entry, known))

    def set_file(self, block: BlockId, file: Path) -> None:
        keys, document = (*block, file_key(block.section)), self.document
        self.commit("Relink", edits.put(document, keys, edits.written_path(document, file)))

    def promote(self, end: PortId, section: str, at: Point | None = None) -> None:
        """Feed a parameter from a new variable or constant that has its value."""
        described, node = self._parameter(end), self.document.diagram.nodes[end.block.name]
        assert described is not None
        kind = self.arriving(end.block)
        parameter = parameter_of(described, kind.dtype if kind else None)
        value = node.params.get(end.port, described.get("default"))
        dtype = parameter.dtype.name if isinstance(parameter.dtype, DType) else "f32"
        if parameter.choices and not isinstance(parameter.choices[0], str):
            dtype = "bool" if isinstance(parameter.choices[0], bool) else "s32"
        if parameter.shape:
            value = shape_numbers(parameter, value) or shape_numbers(
                parameter, typical_value(parameter)
            )
        elif value is None:
            value = (
                "" if dtype == "string" else min(max(0, parameter.bounds[0]), parameter.bounds[1])
            )
        entry = {"dtype": dtype, "value": edits.as_json(value)}
        if None not in described.get("range", [None]):
            entry["range"] = described["range"]
        edited = restructure.promote(self.document, end[:2], section, entry)
        (block,) = edited.blocks.keys() - self.document.blocks.keys()
        x, y = self.drawing.places[end.block]
        edited = edits.move(edited, {block: at or (x - PITCH, y + 2 * ROW)})
        self.commit(
            f"Add {block.name}", self.placement.moved_clear(edited, block, (WIDTH, HEAD + ROW + 6))
        )

    def arriving(self, node: BlockId) -> TensorType | None:
        """The type at a node's first input, which some parameters follow."""
        source = self.first_source(node)
        info = self.drawing.wiring.info(source) if source else None
        return info.type if info else self.drawing.wiring.type_of(source or "")

    def first_source(self, node: BlockId) -> str | None:
        rows = self.drawing.blocks[node].appearance.inputs
        wire = self.drawing.wire_into(PortId(node, rows[0].name, False)) if rows else None
        return wire and wire.source

    def _parameter(self, end: PortId) -> Mapping[str, Any] | None:
        nodes = self.drawing.wiring.nodes if end.block.section == "nodes" else {}
        return named(nodes.get(end.block.name), "parameters", end.port)

    def _with(
        self, template: BlockTemplate, at: Point, document: Document | None = None
    ) -> tuple[Document, BlockId]:
        document = document or self.document
        if template.section == NOTES:
            return edits.add_note(document, {**template.entry, "at": list(map(round, at))})
        block = BlockId(template.section, edits.free_name(document, template.name))
        return edits.add(document, block, template.entry, at), block

    def _with_file_type(self, document: Document, block: BlockId, source: str) -> Document:
        """An outlet whose type the user hasn't chosen gets one that holds what arrives."""
        kind, entry = self.drawing.wiring.type_of(source), edits.entry_of(document, block)
        if block.section != "outlets" or "type" in entry or kind is None or kind.is_image:
            return document
        return edits.put(document, (*block, "type"), outlets.usual_type(kind))

    def _fitter_name(self, block: BlockId, source: str) -> str | None:
        """For a new outlet that is still called `image_out`, and gets no image."""
        document, others = self.document, self.drawing.project.documents().values()
        is_new = block.section == "outlets" and document.sinks[block.name].source is None
        if not is_new or block.name.rstrip("0123456789") != OUTLET_NAME:
            return None
        name = self.drawing.wiring.sink_name(source, OUTLET_NAME)
        is_shown = any(uses.block_renamed(user, document, block, name) != user for user in others)
        return None if name == OUTLET_NAME or is_shown else edits.free_name(document, name)
