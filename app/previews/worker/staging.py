"""Decides what the stage shows for a block, from declarations alone. No kernel is known by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pixloom.app.previews.protocol.stage import Level, Region, Stage
from pixloom.app.previews.worker.context import PreviewContext
from pixloom.app.previews.worker.lineage import Lineage
from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId
from pixloom.runtime.documents.edits import as_json
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.shapes import Point, Pose, shape_name
from pixloom.runtime.model.flat import FlatNode


class StagePlan:
    """The stage of one block. It names tensors, until `stage` gives them their pictures' names."""

    def __init__(
        self, context: PreviewContext, lineage: Lineage, block: BlockId, tensors: Mapping[str, str]
    ) -> None:
        """`tensors` has the tensor of each source of a wire in the document."""
        self._context, self._lineage, self._block = context, lineage, block
        self._model, self._local = context.shown.model, set(tensors.values())
        self.results = self._results(tensors)
        self._regions: list[Region] = []
        self._levels: list[Level] = []
        self._guides: list[str] = []
        """The tables that place the regions: poses, and shapes that come by wire. A block that
        gives only numbers has the shapes that they come from."""
        self._worked_on = self._histogram = ""
        for node in self._nodes():
            self._add_settings(node)
        if tapped := self._tapped_layer():  # it was chosen to be looked at
            self.results = [tapped]
        self._backdrop = tapped or self._find_backdrop()
        if not any(self._holds_shapes(t) or lineage.type_of(t).is_image for t in self.results):
            self._guides += self._shapes_taken()
        tables = filter(self._holds_shapes, [*self.results, *self._guides])
        self._labels = {t: labels for t in tables if (labels := lineage.labels_of(t))}

    @property
    def has_settings(self) -> bool:
        return bool(self._regions or self._levels)

    @property
    def wanted(self) -> list[str]:
        """The tensors to compute."""
        others = self._backdrop, self._histogram, *self._guides, *self._labels.values()
        return [*self.results, *filter(None, others)]

    def stage(
        self, pins: list[str], name_of: Callable[[str], str], is_layer: Callable[[str], bool]
    ) -> Stage:
        """`is_layer` tells masks and labels, which lie over an image, from other images."""
        lineage, base = self._lineage, self._backdrop
        origin = lineage.origin(base) if base else None

        def fits(tensor: str) -> bool:
            is_drawn = lineage.type_of(tensor).is_image or self._holds_shapes(tensor)
            return is_drawn and tensor != base and lineage.origin(tensor) == origin

        own = list(filter(fits, [*self.results[1:], *self.results[:1]]))  # the main one last
        images = [
            t
            for t in self.results[:1]
            if t in own and lineage.type_of(t).is_image and not is_layer(t)
        ]
        others = [*self._labels.values(), *self._guides, *pins]
        marks = [t for t in (*filter(fits, others), *own) if is_layer(t) or self._holds_shapes(t)]
        marks.sort(key=self._height)
        layers = [base, *marks] if images else marks
        return Stage(
            self._block.name,
            name_of(images[0] if images else base) if base else "",
            tuple(dict.fromkeys(map(name_of, layers))),
            tuple(map(name_of, self.results)),
            {name_of(table): name_of(labels) for table, labels in self._labels.items()},
            tuple(
                replace(region, pose=region.pose and name_of(region.pose))
                for region in self._regions
            ),
            tuple(self._levels),
            name_of(self._histogram) if self._histogram else "",
        )

    def _results(self, tensors: Mapping[str, str]) -> list[str]:
        section, name = self._block
        if section in SINK_SECTIONS:
            found = [self._context.graph.outputs.get(name, "")]
        elif section == "nodes":
            found = [t for source, t in tensors.items() if source.startswith(f"{name}.")]
        else:
            found = [tensors.get(name, "")] if name in self._context.document.sources else []
        made = self._model.tensors.keys() - self._model.arrays.keys()  # a polygon is an array
        return [tensor for tensor in dict.fromkeys(found) if tensor in made]

    def _tapped_layer(self) -> str:
        trace = self._model.traces.get(self._context.prefix + self._block.name)
        tensor = f"{trace.node}.{trace.tap}" if trace else ""
        return tensor if tensor in self.results else ""

    def _nodes(self) -> Iterator[FlatNode]:
        """The block's node, those inside it, or those that it feeds if it is a variable."""
        path = self._context.prefix + self._block.name
        for node in self._model.flat.nodes.values():
            is_part = self._block.section == "nodes" and f"{node.name}.".startswith(f"{path}.")
            if is_part or (self._block.section == "variables" and path in node.inputs.values()):
                yield node

    def _add_settings(self, node: FlatNode) -> None:
        lineage, signature = self._lineage, node.signature
        image = lineage.first_image(node) or self._image_under_tables(node)
        if not image or lineage.origin(image) != lineage.origin(self._worked_on or image):
            return
        ports = (port.name for port in signature.inputs.values() if Pose in port.shapes)
        pose = next((node.inputs[port] for port in ports if port in node.inputs), None)
        gives_mask = any(port.mask for port in signature.outputs.values())
        for parameter in signature.parameters.values():
            is_level = isinstance(parameter.dtype, TypeVar) and not parameter.depth and gives_mask
            place = self._place_of(node, parameter) if parameter.shape or is_level else None
            if place and parameter.shape and (pose is None or pose in self._model.tensors):
                shape, is_variable = shape_name(parameter.shape), parameter.name in node.inputs
                is_used = is_variable or lineage.is_used(node, parameter.name)
                region = Region(parameter.name, *place, shape, is_variable, pose or "", is_used)
                self._regions.append(region)
                self._guides += [pose] if pose else []
                if not lineage.first_image(node):  # it works on shapes, as a counting line does
                    self._guides += self._shapes_taken()
            elif place and is_level and self._histogram in ("", image):
                dtype = lineage.type_of(image).dtype
                bounds = parameter.typed({parameter.dtype: dtype}).bounds  # type: ignore[dict-item]
                self._levels.append(Level(parameter.name, *place, bounds, not dtype.is_float))
                self._histogram = image
            elif parameter.shape and not pose and self._is_own(node):
                table = node.inputs.get(parameter.name, "")
                if not (table in self._model.tensors and self._holds_shapes(table)):
                    continue
                self._guides.append(table)
            else:
                continue
            self._worked_on = self._worked_on or image

    def _image_under_tables(self, node: FlatNode) -> str:
        tables = filter(self._holds_shapes, self._model.wired(node))
        return next((image for t in tables for image in self._lineage.images_under(t)), "")

    def _shapes_taken(self) -> list[str]:
        taken = (t for node in self._nodes() if self._is_own(node) for t in node.inputs.values())
        made = self._model.tensors.keys() - self._model.arrays.keys()
        return [t for t in taken if t in made and self._holds_shapes(t)]

    def _is_own(self, node: FlatNode) -> bool:
        return node.name == self._context.prefix + self._block.name

    def _place_of(self, node: FlatNode, parameter: Parameter) -> tuple[tuple[str, ...], Any] | None:
        """The keys at which this document sets a parameter, and its default, if it can set it."""
        block, name = self._block, parameter.name
        if name not in node.inputs:
            default = None if parameter.default is REQUIRED else as_json(parameter.default)
            return ((*block, "params", name), default) if self._is_own(node) else None
        path, prefix = node.inputs[name], self._context.prefix
        value = self._model.flat.values.get(path)
        if value is None or value.constant or not path.startswith(prefix):
            return None
        graph, _, variable = path.removeprefix(prefix).rpartition(".")
        entry = value.document.diagram.variables[variable]
        if entry.path is None and graph == block.name:
            return (*block, "params", variable), entry.value
        is_meant = block.section == "nodes" or variable == block.name
        is_here = entry.path is None and not graph and is_meant
        return (("variables", variable, "value"), entry.value) if is_here else None

    def _find_backdrop(self) -> str:
        """The earliest image of the document that the work or the first result lies over."""
        lineage = self._lineage
        first_images = [lineage.first_image(node) for node in self._nodes() if self._is_own(node)]
        for tensor in filter(None, (self._worked_on, *self.results, *first_images)):
            if images := lineage.images_under(tensor):
                return next((name for name in reversed(images) if name in self._local), images[-1])
        return ""

    def _height(self, tensor: str) -> int:
        """Areas lie under outlines, and those under points, which they would hide."""
        shapes = self._lineage.shapes_in(tensor)
        return 0 if not shapes else 2 if shapes[0] is Point else 1

    def _holds_shapes(self, tensor: str) -> bool:
        return bool(self._lineage.shapes_in(tensor))
