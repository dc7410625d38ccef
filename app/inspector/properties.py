"""A row of the inspector as data, and the rows for a parameter. It knows no Qt."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pixloom.app.canvas.descriptions import (
    Description,
    parameter_of,
    plain_help,
    shape_numbers,
    shape_of,
)
from pixloom.app.inspector import arrays
from pixloom.app.inspector.vocabulary import Vocabulary
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.ir.dtypes import DType, boolean, f32, string
from pixloom.runtime.language.parameters import Parameter, Typed
from pixloom.runtime.language.shapes import SIZES, Polygon
from pixloom.runtime.model.kernel_graphs import typical_value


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


def shape_fields(parameter: Parameter, keys: tuple[str, ...], value: Any) -> Iterator[Property]:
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


def sizes_property(of: Property, label: str, rank: int | None) -> Property:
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
