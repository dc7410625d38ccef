"""Which image a result lies over, and which results are masks. It follows the wires backwards."""

from __future__ import annotations

from collections.abc import Iterator

from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.documents.document import EACH, ROW, ROWS
from pixloom.runtime.ir.dtypes import boolean, u8
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.images import Array
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.shapes import Shape, held_shapes
from pixloom.runtime.language.signature import Port
from pixloom.runtime.media.geometry import METRES
from pixloom.runtime.model.each import ENTER, LEAVE, entry_name, output_port
from pixloom.runtime.model.flat import FlatNode
from pixloom.runtime.model.placement import placement, placement_in_node

_IN_PLACE = (1, 0, 0, 0, 1, 0)


class Lineage:
    """It holds for one traced model, and remembers what only a change of size can alter."""

    def __init__(self, evaluator: DocumentEvaluator) -> None:
        self.evaluator, self.model = evaluator, evaluator.model
        self._symbols: dict[str, set[str]] = {}
        self._in_place: dict[str, tuple[object, str | None]] = {}
        self._shapes: dict[str, tuple[Shape, ...]] = {}
        self._images_under: dict[str, list[str]] = {}

    def type_of(self, tensor: str) -> TensorType:
        return self.model.tensors[tensor].type

    def follow_sizes(self) -> None:
        """Call it after an edit, which may have changed a size."""
        self._images_under = {}

    def shapes_in(self, tensor: str) -> tuple[Shape, ...]:
        if tensor not in self._shapes:
            self._shapes[tensor] = held_shapes(self.type_of(tensor).columns or ())
        return self._shapes[tensor]

    def images_under(self, tensor: str) -> list[str]:
        """The images in whose coordinates a tensor is, from itself back to the earliest."""
        if tensor not in self._images_under:
            # What was measured in one row's crop has no place outside that row.
            inside, each_of = self.model.each_of(tensor), self.model.each_of
            self._images_under[tensor] = [
                name
                for name in self._ancestors(tensor)
                if self.type_of(name).is_image and inside.startswith(each_of(name))
            ]
        return self._images_under[tensor]

    def origin(self, tensor: str) -> str:
        return "".join(self.images_under(tensor)[-1:])

    def first_image(self, node: FlatNode) -> str | None:
        return next((name for name in self.model.wired(node) if self.type_of(name).is_image), None)

    def is_used(self, node: FlatNode, parameter: str) -> bool:
        """False for a tunable that the node ignores, as when another shape takes its place."""
        if node.name not in self._symbols:
            results = [
                self.model.tensors[t] for t in node.outputs.values() if t in self.model.tensors
            ]
            inputs = {self.model.tensors[name].expr for name in self.model.wired(node)}
            exprs = walk([e for r in results for e in (r.expr, *r.dims)], inputs.__contains__)
            names = {expr.name for expr in exprs if isinstance(expr, Symbol | Array)}
            self._symbols[node.name] = {name.partition("/")[0] for name in names}
        return node.name not in self.model.traces or (
            f"{node.name}.{parameter}" in self._symbols[node.name]
        )

    def labels_of(self, table: str) -> str | None:
        """The label image whose numbers are in a table's column `label`."""
        for name in self._ancestors(table):
            has_column = any(column.name == "label" for column in self.type_of(name).columns or ())
            if not has_column or not (node := self._maker(name)):
                return None
            for other in (*node.outputs.values(), *self.model.wired(node)):
                if other in self.model.tensors and self.type_of(other).labels:
                    return other if self.origin(other) == self.origin(table) else None
        return None

    def added_columns(self, table: str) -> tuple[str, ...]:
        """There are none unless it has all the columns of the table that it was made from."""
        columns = self.type_of(table).columns
        parent = self._parent(table) if columns else None
        if parent is None or parent not in self.model.tensors:
            return ()
        given = {column.name for column in self.type_of(parent).columns or ()}
        names = [column.name for column in columns or ()]
        return tuple(n for n in names if n not in given) if given and given <= set(names) else ()

    def may_be_mask(self, tensor: str) -> bool:
        """Whether it is declared as a mask, or is made from one. The values must then agree."""
        name: str | None = tensor
        while name and (kind := self.type_of(name)).is_image and kind.channels == 1:
            if kind.dtype is boolean or ((port := self._port(name)) and port.mask):
                return kind.dtype in (u8, boolean)
            node = self._maker(name) if kind.dtype is u8 else None
            name = (self._outside(node, name) or self.first_image(node)) if node else None
        return False

    def pixel_size(self, origin: str) -> tuple[float, float] | None:
        """In metres: what a `px.PixelSize` parameter states for this image, or else its file."""
        model = self.model
        for path in (path for path, parameter in model.tunables.items() if parameter.pixel_size):
            node = model.flat.nodes[path.rpartition(".")[0]]
            sides = [model.symbols.get(f"{path}/{side}", 0) for side in (0, 1)]
            if sides[0] > 0 and any(self.origin(name) == origin for name in self.model.wired(node)):
                metres = METRES.get(node.params.get("unit", "m"), 1)
                return sides[0] * metres, (sides[1] or sides[0]) * metres
        readers = self.evaluator.readers
        if model.each_of(origin) or not any(r.geometry.is_calibrated for r in readers.values()):
            return None
        try:
            place = placement(model, origin, model.scalars(self._source_shapes()))
        except KeyError:  # an input that it comes from couldn't be read
            return None
        if place and place.input in readers and readers[place.input].geometry.is_calibrated:
            return readers[place.input].geometry.mapped(place.to_source).pixel_size
        return None

    def _ancestors(self, tensor: str) -> Iterator[str]:
        name: str | None = tensor
        while name is not None and name in self.model.tensors:
            yield name
            name = self._parent(name)

    def _parent(self, tensor: str) -> str | None:
        """The tensor in whose coordinates this one is."""
        if not (node := self._maker(tensor)) or self.type_of(tensor).item:
            return None
        if node.kernel in (ENTER, LEAVE):
            return self._outside(node, tensor)
        if self.type_of(tensor).is_image:
            return self._image_parent(node, tensor)
        return self.first_image(node) or next(iter(self.model.wired(node)), None)

    def _outside(self, node: FlatNode, tensor: str) -> str | None:
        """What a port at one end of an `each` hands on."""
        port = tensor.rpartition(".")[2]
        if node.kernel is ENTER:
            return node.inputs.get(EACH if port == ROW else port)
        if node.kernel is not LEAVE:
            return None
        if port == ROWS:
            return self.model.flat.nodes[entry_name(node.name)].inputs[EACH]
        return node.inputs.get(output_port(port))

    def _image_parent(self, node: FlatNode, tensor: str) -> str | None:
        shapes, tensors = self.evaluator.analysis.shapes, self.model.tensors

        def has_same_size(other: str) -> bool:
            known = other in shapes and tensor in shapes
            return tensors[other].dims == tensors[tensor].dims or (
                known and shapes[other][:2] == shapes[tensor][:2]
            )

        alike = [n for n in self.model.wired(node) if tensors[n].type.is_image and has_same_size(n)]
        if not alike:
            return None
        # A region's mask takes only its size from the image, so no pixel can be followed.
        if (port := self._port(tensor)) and (port.mask or port.labels):
            return alike[0]
        if tensor not in self._in_place or self._in_place[tensor][0] != alike:
            try:
                scalars = self.model.scalars(self._source_shapes())
                place = placement_in_node(self.model, tensor, scalars)
            except KeyError:  # a size that depends on the row of an `each`
                place = None
            fits = place and place.to_source == _IN_PLACE and place.input in alike
            self._in_place[tensor] = alike, place.input if place and fits else None
        return self._in_place[tensor][1]

    def _source_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = self.evaluator.analysis.shapes
        return {name: shapes[name] for name in self.evaluator.readers if name in shapes}

    def _maker(self, tensor: str) -> FlatNode | None:
        name = tensor.rpartition(".")[0]
        is_made = name in self.model.traces and tensor not in self.model.flat.values
        return self.model.flat.nodes[name] if is_made else None

    def _port(self, tensor: str) -> Port | None:
        node = self._maker(tensor)
        return node.signature.outputs.get(tensor.rpartition(".")[2]) if node else None
