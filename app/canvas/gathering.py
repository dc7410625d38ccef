"""Edits of a node such as `record`, where each formula of a list names an input. It knows no Qt.

Its other lists, such as limits, are in the order of those formulas.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pixloom.app.canvas.appearance import PortId
from pixloom.app.canvas.descriptions import NEW_INPUT, Description, gathered_parameter, quoted
from pixloom.app.canvas.templates import BlockTemplate
from pixloom.app.canvas.wiring import Wiring
from pixloom.kernels.drawing._palettes import VERDICT
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import BlockId, Document
from pixloom.runtime.errors import PortError
from pixloom.runtime.language.column_formulas import named_formulas


class Value(NamedTuple):
    """What can be taken from a wire."""

    label: str
    name: str
    formula: str

    @property
    def entry(self) -> str:
        return self.name if self.formula == self.name else f"{self.name} = {self.formula}"


def _names_of(entries: Sequence[str]) -> list[str]:
    """Their inputs, or none while the list has a fault."""
    try:
        return list(named_formulas(entries, ""))
    except (PortError, TypeError):
        return []


def names(wiring: Wiring, node: BlockId) -> list[str]:
    """Of the node's values, in their order."""
    return _names_of(_entries(wiring, node))


def adds_value(wiring: Wiring, end: PortId) -> bool:
    """Whether a wire to this port makes a new value. The first replaces the kernel's example."""
    if end.port == NEW_INPUT:
        return True
    parameter = end.block.section == "nodes" and gathered_parameter(wiring.nodes[end.block.name])
    return bool(parameter and end.port in parameter["default"] and not _entries(wiring, end.block))


def values_from(
    wiring: Wiring, source: str, described: Description, used: Iterable[str]
) -> list[Value]:
    """A scalar itself, or a table's columns and its number of rows, under names that are free."""
    taken = {
        VERDICT,
        *used,
        *(p["name"] for p in (*described["outputs"], *described["parameters"])),
    }
    node, _, port = source.partition(".")

    def free(name: str) -> str:
        name = re.sub(r"\W+", "_", name)
        return edits.unused(f"{node}_{name}" if name in taken else name, taken)

    info = wiring.info(source)
    if info is None or info.type.columns is None:
        name = free(node if port in ("", "dst") else port)
        return [Value(name, name, name)]
    found = [Value(c.name, free(c.name), quoted(c.name)) for c in info.type.columns]
    return [*found, Value("The number of rows", free("count"), "count()")]


def with_value(wiring: Wiring, node: BlockId, source: str, value: Value) -> Document:
    parameter = gathered_parameter(wiring.nodes[node.name])
    assert parameter is not None
    entries = [*_entries(wiring, node), value.entry]
    edited = edits.set_parameter(wiring.document, node.name, parameter["name"], entries)
    return edits.connect(edited, source, node, value.name)


def template_with(template: BlockTemplate, value: Value) -> BlockTemplate:
    """The template of a node that gathers just this value."""
    parameter, described = gathered_parameter(template.described), template.described
    assert parameter is not None and described is not None
    return template._replace(
        entry={**template.entry, "params": {parameter["name"]: [value.entry]}},
        described={**described, "inputs": [{**described["inputs"][0], "name": value.name}]},
    )


def with_entries(wiring: Wiring, node: BlockId, document: Document, entries: list[str]) -> Document:
    """A renamed value keeps its wire. A removed one takes its wire and its limits along."""
    described, entry = wiring.nodes[node.name], document.diagram.nodes[node.name]
    parameter = gathered_parameter(described)
    assert parameter is not None and described is not None
    old, new = names(wiring, node), _names_of(entries)
    gone = [name for name in old if name not in new]
    if len(gone) == 1 and len(new) == len(entries) and len(old) - len(new) in (0, 1):
        index, wires = old.index(gone[0]), {(node, gone[0]): None}
        if len(new) == len(old):
            document = edits.rewire(
                document, {**wires, (node, new[index]): entry.wires.get(gone[0])}
            )
        else:
            document = edits.rewire(document, wires)
            for name, items in entry.params.items():
                if isinstance(items, list | tuple):
                    kept = [*items[:index], *items[index + 1 :]]
                    document = edits.set_parameter(document, node.name, name, kept or None)
    return edits.set_parameter(document, node.name, parameter["name"], entries)


def _entries(wiring: Wiring, node: BlockId) -> list[str]:
    """Those that the user has given or wired."""
    entry = wiring.document.diagram.nodes[node.name]
    parameter = gathered_parameter(wiring.nodes[node.name])
    assert parameter is not None
    given = entry.params.get(parameter["name"])
    wired = [name for name in parameter["default"] if name in entry.wires]
    return wired if given is None else list(given) if isinstance(given, list | tuple) else [given]
