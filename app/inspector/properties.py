"""The properties of a block, a note or a whole diagram, as data. It knows no Qt."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
from msgspec import inspect

from pixloom.app.canvas import gathering
from pixloom.app.canvas.appearance import value_text
from pixloom.app.canvas.descriptions import (
    Description,
    describe_value,
    gathered_parameter,
    parameter_of,
    plain_help,
    shape_numbers,
    shape_of,
)
from pixloom.app.canvas.wiring import Wiring
from pixloom.app.inspector import arrays
from pixloom.app.inspector.vocabulary import Vocabulary, vocabulary
from pixloom.runtime.documents import edits, schema
from pixloom.runtime.documents.document import VALUE_SECTIONS, BlockId, Document
from pixloom.runtime.ir.dtypes import BY_NAME, BY_NUMPY, DType, boolean, f32, string
from pixloom.runtime.language.parameters import Parameter, Typed
from pixloom.runtime.language.shapes import SIZES, Polygon
from pixloom.runtime.media import outlets
from pixloom.runtime.model.kernel_graphs import typical_value

_HINTS = {
    "path": "A file, a folder, a glob or a camera",
    "sample": "An image for previews",
    "as": "The file's own",
    "dtype": "What arrives",
    "channels": "What arrives",
    "shape": "An image, or as in 1, 3, null, null",
    "bits": "All",
    "alpha": "As the file says; a channel, true or false",
    "white": "As the file says",
    "labels": "As the file says",
    "matrix": "As the video says",
    "nodata": "The default (nan)",
    "page": "Every one",
    "size": "A camera's width, height",
    "rate": "Frames in a second",
    "raw.format": "Not a raw file",
    "raw.stride": "Bytes in a row",
    "range": "Low, high",
}
"""What a key means when it is left out."""


@dataclass(frozen=True)
class Property:
    """One row of the inspector. Equality ignores the value, so a row keeps its widget."""

    label: str
    editor: str
    """`text`, `lines`, `path`, `number`, `choice`, `switch`, `channels`, `grid`, `fixed`, `column`,
    `columns`, `layer`, `formula` or `formulas`."""
    keys: tuple[str, ...]
    """Where its value is in the document."""
    parameter: Parameter | None = None
    choices: tuple[Any, ...] = ()
    hint: str = ""
    port: str | None = None
    """The node's parameter that it stands for."""
    channels: int = 1
    value: Any = field(default=None, compare=False)
    remark: str = field(default="", compare=False)
    read: Callable[[str], Any] = field(default=lambda text: text or None, compare=False)
    """From typed text to the value. Raises ValueError."""
    change: Callable[[Document, Any], Document] | None = field(default=None, compare=False)
    vocabulary: Vocabulary = field(default=Vocabulary(), compare=False)

    def checked(self, value: Any) -> Any:
        """The value, validated and in its JSON form. Raises ValueError."""
        if self.parameter is None or value is None:
            return value
        value = self.parameter.parse(value)
        return edits.as_json(value.name if isinstance(value, DType) else value)

    def applied(self, document: Document, value: Any) -> Document:
        """Raises ValueError."""
        value = self.checked(value)
        return (
            self.change(document, value) if self.change else edits.put(document, self.keys, value)
        )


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
            own = list(_keys(type(entry), block, edits.entry_of(self.document, block)))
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
                    yield _shape(prop, f"{name} shape", parameter["list_depth"])
                if parameter.keys() & {"column_of", "formula", "names_layer"}:
                    words = vocabulary(self.wiring, block.name, parameter)
                    prop = replace(prop, editor=_names_editor(parameter), vocabulary=words)
                if parameter["list_depth"] and gathered_parameter(described):
                    prop = self._gathered(block, prop)
                yield replace(prop, port=name)
                if "shape" in parameter:
                    yield from _shape_fields(parameter_of(parameter), keys, value)
        for name, value in node.params.items():
            if name not in known:
                keys = (*block, "params", name)
                yield Property(name, "text", keys, value=json.dumps(value), read=_json)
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
            yield _shape(value, "shape", None)
        yield value
        for each in _keys(schema.Variable, block, edits.entry_of(self.document, block)):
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


def parameter_property(
    described: Description, keys: tuple[str, ...], value: Any, pixel: tuple[DType, int] | None
) -> Property:
    parameter = parameter_of(described, pixel[0] if pixel else None)
    editor, channels = "number", 1
    if described.get("file"):
        return Property(parameter.name, "fixed", keys, value=f"In {described['file']}")
    if parameter.shape:
        return _whole_shape(parameter, keys, value)
    if parameter.kind == "path":
        editor = "path"
    elif parameter.colour:
        editor, channels = "channels", pixel[1] if pixel else (*shape_of(value), 3)[0]
    elif parameter.depth > 1 or (parameter.depth and keys[-1] == "value"):
        editor = "grid" if shape_of(value) and arrays.is_regular(value) else "text"
    elif parameter.depth or (parameter.dtype is string and not parameter.choices):
        editor = "text"
    elif parameter.choices or parameter.dtype is boolean:
        editor = "choice" if parameter.choices else "switch"

    def read(text: str) -> Any:
        if parameter.dtype is string and parameter.depth == 1 and not text.startswith("["):
            return list(filter(None, map(str.strip, text.split(","))))
        return Typed(text) if text or parameter.dtype is string else None

    # The default is left out, or a variable would get a new widget with each value.
    rules = replace(parameter, default=None)
    hint = plain_help(described.get("help") or "")
    return Property(
        parameter.name, editor, keys, rules, rules.choices, hint, None, channels, value, read=read
    )


def _names_editor(parameter: Description) -> str:
    if "names_layer" in parameter:
        return "layer"
    if parameter["list_depth"]:
        return "formulas" if "formula" in parameter else "columns"
    return "column" if "column_of" in parameter else "formula"


def _whole_shape(parameter: Parameter, keys: tuple[str, ...], value: Any) -> Property:
    """One line with all of a shape's numbers, to paste into or to clear."""

    def read(text: str) -> Any:
        return edits.as_json(parameter.parse(Typed(text))) if text.strip() else None

    numbers = shape_numbers(parameter, value)
    shown = value if numbers is None else [_without_point(number) for number in numbers]
    hint = "x, y, x, y, …" if parameter.shape is Polygon else ", ".join(parameter.shape._fields)
    return Property(parameter.name, "text", keys, hint=hint, value=shown, read=read)


def _without_point(number: Any) -> Any:
    if isinstance(number, list):
        return [_without_point(item) for item in number]
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _shape_fields(parameter: Parameter, keys: tuple[str, ...], value: Any) -> Iterator[Property]:
    """A field for each of a shape's numbers. Setting one of an absent shape makes a typical one."""
    numbers = shape_numbers(parameter, value)

    def changed(document: Document, new: Any, index: int | None = None) -> Document:
        if index is not None:
            old = numbers or shape_numbers(parameter, typical_value(parameter)) or []
            new = [*old[:index], new, *old[index + 1 :]]
        return edits.put(document, keys, edits.as_json(parameter.parse(new)))

    if parameter.shape is Polygon:
        if numbers:
            rules = Parameter("points", "value", f32, depth=2)
            label = f"{parameter.name}.points"
            yield Property(label, "grid", keys, rules, value=numbers, change=changed)
        return
    for index, name in enumerate(parameter.shape._fields):
        low, high = (0, None) if name in SIZES else (-360, 360) if name == "angle" else (None, None)
        yield Property(
            f"{parameter.name}.{name}", "number", (*keys, name),
            Parameter(name, "value", f32, low=low, high=high), value=numbers and numbers[index],
            read=Typed, change=functools.partial(changed, index=index),
        )  # fmt: skip


def _shape(of: Property, label: str, rank: int | None) -> Property:
    dtype = of.parameter.dtype if of.parameter else None
    blank = arrays.converted(None, dtype) if isinstance(dtype, DType) else 0

    def change(document: Document, shape: tuple[int, ...]) -> Document:
        if rank is not None and len(shape) != rank:
            raise ValueError(f"needs {rank} sizes, such as {'×'.join('3' * rank)}")
        if dtype is string and len(shape) > 1:
            raise ValueError("strings form a list, which has one size")
        return edits.put(document, of.keys, arrays.reshaped(of.value, shape, blank))

    text, hint = (
        "×".join(map(str, shape_of(of.value))),
        "3×3" if rank else "One value, or as in 3×3",
    )
    return Property(
        label, "text", of.keys, hint=hint, value=text, read=arrays.read_shape, change=change
    )


def _stored_type(document: Document, path: str) -> DType:
    try:
        array = np.load(document.locate(path), mmap_mode="r")
        return BY_NUMPY[array.dtype.newbyteorder("=")]
    except (OSError, EOFError, ValueError, AttributeError) as error:
        raise ValueError(f"{path} can't be read as .npy: {error}") from None
    except KeyError:
        raise ValueError(f"{path} holds {array.dtype}, which is no element type here") from None


def _json(text: str) -> Any:
    """What is typed as JSON, as a list without its brackets, or else as text."""
    for candidate in (text, f"[{text}]"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(candidate) if text else None
    return text


def _keys(struct: Any, keys: tuple[str, ...], entry: dict[str, Any]) -> Iterator[Property]:
    """A property for each key that the schema gives an entry."""
    for each in msgspec.structs.fields(struct):
        key, kind = each.encode_name, inspect.type_info(each.type)
        kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
        label, value = ".".join((*keys[2:], key)), entry.get(key)
        prop = Property(label, "text", (*keys, key), hint=_HINTS.get(label, ""), value=value)
        if key in ("note", "from"):
            continue
        if isinstance(kind, inspect.StructType):
            first, *rest = _keys(kind.cls, prop.keys, value if isinstance(value, dict) else {})
            yield replace(first, change=_whole(first.keys))
            yield from rest if value is not None else ()
        elif key in ("path", "sample"):
            yield replace(prop, editor="path")
        elif struct is schema.Outlet and key == "type":
            yield replace(prop, editor="choice", choices=outlets.TYPES, value=value or each.default)
        elif isinstance(kind, inspect.LiteralType):
            yield replace(prop, editor="choice", choices=(None, *kind.values))
        else:
            hint = prop.hint or value_text(each.default)
            yield replace(prop, hint=hint, read=_checked(each.type))


def _whole(keys: tuple[str, ...]) -> Callable[[Document, Any], Document]:
    """An edit of an object's first key, which removes the whole object when it is cleared."""
    return lambda document, value: edits.put(document, keys[: -1 if value is None else None], value)


def _checked(hint: Any) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if (value := _json(text.strip())) is not None:
            try:
                msgspec.convert(value, hint)
            except msgspec.ValidationError as error:
                raise ValueError(str(error).replace("`", "").lower()) from None
        return value

    return read
