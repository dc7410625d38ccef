"""The names that a column, a layer or a formula of a node can use. No Qt."""

from __future__ import annotations

from typing import NamedTuple

from pixloom.app.canvas.appearance import tensor_text
from pixloom.app.canvas.descriptions import Description, named, quoted
from pixloom.app.canvas.wiring import Wiring
from pixloom.runtime.ir.tensors import Column, TensorType
from pixloom.runtime.language.formulas import FUNCTIONS, OVER_AN_IMAGE
from pixloom.runtime.language.summaries import SUMMARIES


class Word(NamedTuple):
    text: str
    """As it is typed. A function's ends in its opening bracket."""
    remark: str = ""


class Vocabulary(NamedTuple):
    columns: tuple[Word, ...] = ()
    others: tuple[Word, ...] = ()
    """What else a formula may name."""


def vocabulary(wiring: Wiring, name: str, parameter: Description) -> Vocabulary:
    """For one parameter of the node of this name."""
    node, described = wiring.document.diagram.nodes[name], wiring.nodes[name]
    assert described is not None
    if "names_layer" in parameter:
        layers = wiring.results.layers.get(name, {}).items()
        words = (Word(layer, f"{maker}: {tensor_text(info)}") for layer, (maker, info) in layers)
        return Vocabulary(tuple(words))
    arriving = {
        port["name"]: info.type
        for port in described["inputs"]
        if (source := node.wires.get(port["name"])) and (info := wiring.info(source))
    }
    if "formula" not in parameter:
        table = arriving.get(parameter["column_of"])
        return Vocabulary(tuple(Word(c.name, _kind(c)) for c in (table and table.columns) or ()))
    columns, others = [], []
    for port in described["inputs"]:
        port_name, kind = port["name"], arriving.get(port["name"])
        # A formula runs over the rows of a table, and of an input that the formula itself brings.
        is_brought = not named(wiring.kernels[node.kernel or ""], "inputs", port_name)
        if kind and (port["form"] == "table" or is_brought):
            columns += [Word(quoted(c.name), _kind(c)) for c in kind.columns or ()]
        elif kind and kind.columns:
            columns += [Word(f"{port_name}.{quoted(c.name)}", _kind(c)) for c in kind.columns]
        elif kind:
            others += [Word(port_name, str(kind)), *_channels(port_name, kind)]
    others += [
        Word(each["name"], "parameter")
        for each in described["parameters"]
        if each["name"] in parameter["formula"]
    ]
    first = next((port["form"] for port in described["inputs"]), None)
    functions = [*FUNCTIONS]
    if first == "image":
        others += [Word(place, "pixels") for place in ("x", "y", "width", "height")]
        functions += OVER_AN_IMAGE
    elif first == "table" or parameter["list_depth"]:
        functions += [*SUMMARIES, "len"]
    others += [Word("pi"), *(Word(f"{function}(", "function") for function in sorted(functions))]
    return Vocabulary(tuple(dict.fromkeys(columns)), tuple(others))


def _kind(column: Column) -> str:
    if column.labels is not None:
        return "label"
    return "list" if column.items else "text" if column.is_list else column.dtype.name


def _channels(port: str, kind: TensorType) -> list[Word]:
    names = ["r", "g", "b"] * (kind.channels >= 3) + ["alpha"] * (kind.alpha is not None)
    return [Word(f"{port}.{name}", "channel") for name in names if kind.is_image]
