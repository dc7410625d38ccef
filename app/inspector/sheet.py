"""Lists the properties of a block, a note or a whole diagram. It knows no Qt."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pixloom.app.canvas import gathering
from pixloom.app.canvas.appearance import value_text
from pixloom.app.canvas.descriptions import (
    Description,
    describe_value,
    gathered_parameter,
    parameter_of,
    shape_of,
)
from pixloom.app.canvas.wiring import Wiring
from pixloom.app.inspector import arrays
from pixloom.app.inspector.keys import key_properties, read_json
from pixloom.app.inspector.properties import (
    Property,
    parameter_property,
    shape_fields,
    sizes_property,
)
from pixloom.app.inspector.vocabulary import vocabulary
from pixloom.runtime.documents import edits, schema
from pixloom.runtime.documents.document import VALUE_SECTIONS, BlockId, Document
from pixloom.runtime.ir.dtypes import BY_NAME, BY_NUMPY, DType, boolean, string


@dataclass(frozen=True)
class PropertySheet:
    """Lists the properties of what one document holds."""

    wiring: Wiring

    @property
    def document(self) -> Document:
        return self.wiring.document

    def of_diagram(self) -> list[Property]:
        values = [BlockId(s, name) for s in VALUE_SECTIONS for name in self.document.section(s)]
        note = Property("note", "lines", ("note",), value=self.document.body.note)
        return [*(replace(self._value(block), label=block.name) for block in values), note]

    def of(self, block: BlockId, pixel: tuple[DType, int] | None = None) -> list[Property]:
        """`pixel` is the element type and the channels that arrive at a node's first input."""
        entry = self.document.section(block.section)[block.name]
        if block.section == edits.NOTES:
            backdrop = Property("backdrop", "switch", (*block, "backdrop"), value=entry.backdrop)
            return [Property("text", "lines", (*block, "text"), value=entry.text), backdrop]
        if block.section == "nodes":
            own = list(self._node(block, entry, pixel))
        elif block.section in VALUE_SECTIONS:
            own = list(self._variable(block, entry))
        else:
            own = list(key_properties(type(entry), block, edits.entry_of(self.document, block)))
        name = Property("name", "text", block, value=block.name, read=str.strip)
        rows = [name, *own, Property("note", "lines", (*block, "note"), value=entry.note)]
        taken = {row.port for row in own}  # a parameter may be called `name` or `note` too
        return [
            replace(row, label=f"node {row.label}") if row.label in taken and not row.port else row
            for row in rows
        ]

    def _node(
        self, block: BlockId, node: schema.Node, pixel: tuple[DType, int] | None
    ) -> Iterator[Property]:
        described = self.wiring.nodes[block.name]
        known = {each["name"]: each for each in (described["parameters"] if described else ())}
        for name, parameter in known.items():
            keys, source = (*block, "params", name), node.wires.get(name)
            origin = self.document.origin(source) if source else None
            if origin and origin[0].section in VALUE_SECTIONS:
                wired = self._value(origin[0])
                remark = f"Wired from {source}. {wired.remark}".strip()
                yield replace(wired, label=name, port=name, remark=remark)
            elif source:
                yield Property(name, "fixed", keys, port=name, value=f"Wired from {source}")
            else:
                value = node.params.get(name, parameter.get("default"))
                prop = parameter_property(parameter, keys, value, pixel)
                if parameter["list_depth"] > 1:
                    yield sizes_property(prop, f"{name} shape", parameter["list_depth"])
                if parameter.keys() & {"column_of", "formula", "names_layer"}:
                    words = vocabulary(self.wiring, block.name, parameter)
                    prop = replace(prop, editor=_names_editor(parameter), vocabulary=words)
                if parameter["list_depth"] and gathered_parameter(described):
                    prop = self._gathered(block, prop)
                yield replace(prop, port=name)
                if "shape" in parameter:
                    yield from shape_fields(parameter_of(parameter), keys, value)
        for name, value in node.params.items():
            if name not in known:
                keys = (*block, "params", name)
                yield Property(name, "text", keys, value=json.dumps(value), read=read_json)
        bypass = Property("bypass", "switch", (*block, "bypass"), value=node.bypass)
        yield replace(bypass, change=lambda doc, on: edits.put(doc, bypass.keys, on or None))

    def _gathered(self, node: BlockId, prop: Property) -> Property:
        """A list of a node such as `record`: its values, or something for each of them."""
        if prop.editor == "formulas":
            return replace(
                prop, change=functools.partial(gathering.with_entries, self.wiring, node)
            )
        names, items = gathering.names(self.wiring, node), prop.value
        pairs = zip(names, items if isinstance(items, list | tuple) else (), strict=False)
        lines = "\n".join(f"{name}: {value_text(item)}" for name, item in pairs)
        return replace(prop, remark=lines or (f"For {', '.join(names)}" if names else ""))

    def _value(self, block: BlockId) -> Property:
        entry = self.document.section(block.section)[block.name]
        keys, remark = (*block, "value"), self._overrides(block.name)
        if entry.path is not None:
            return Property("value", "fixed", keys, value=f"In {entry.path}", remark=remark)
        described = describe_value("value", entry, block.section == "constants")
        return replace(
            parameter_property(described, keys, entry.value, None), remark=remark, hint=""
        )

    def _variable(self, block: BlockId, entry: schema.Variable) -> Iterator[Property]:
        def retype(document: Document, name: str) -> Document:
            value = None if entry.path else arrays.converted(entry.value, BY_NAME[name])
            changes = {"dtype": name, "value": value, "range": None}
            if entry.range and BY_NAME[name] not in (string, boolean):
                del changes["range"]
            return edits.put_all(document, {(*block, key): item for key, item in changes.items()})

        def load(document: Document, path: str | None) -> Document:
            dtype = _stored_type(document, path) if path else BY_NAME[entry.dtype]
            value = None if path else arrays.converted(entry.value, dtype)
            changes = {"dtype": dtype.name, "path": path, "value": value}
            return edits.put_all(document, {(*block, key): item for key, item in changes.items()})

        keys, value = (*block, "dtype"), self._value(block)
        yield Property(
            "type", "choice", keys, None, tuple(BY_NAME), value=entry.dtype, change=retype
        )
        if entry.path is None:
            yield sizes_property(value, "shape", None)
        yield value
        for each in key_properties(schema.Variable, block, edits.entry_of(self.document, block)):
            has_range = each.label == "range" and entry.dtype not in ("string", "bool")
            has_layout = each.label == "layout" and (entry.path or len(shape_of(entry.value)) == 4)
            if has_range or has_layout:
                yield each
            elif each.label == "path" and entry.dtype != "string":
                yield replace(each, label="file", hint="A .npy file", change=load)

    def _overrides(self, name: str) -> str:
        if (override := self.wiring.results.overrides.get(name)) is None:
            return ""
        given = f"from {override.wire}" if override.wire else f"with {value_text(override.value)}"
        return f"{override.by} overrides it {given}."


def _names_editor(parameter: Description) -> str:
    if "names_layer" in parameter:
        return "layer"
    if parameter["list_depth"]:
        return "formulas" if "formula" in parameter else "columns"
    return "column" if "column_of" in parameter else "formula"


def _stored_type(document: Document, path: str) -> DType:
    try:
        array = np.load(document.locate(path), mmap_mode="r")
        return BY_NUMPY[array.dtype.newbyteorder("=")]
    except (OSError, EOFError, ValueError, AttributeError) as error:
        raise ValueError(f"{path} can't be read as .npy: {error}") from None
    except KeyError:
        raise ValueError(f"{path} holds {array.dtype}, which is no element type here") from None
