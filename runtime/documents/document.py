"""A document: the JSON tree as it was written, and a typed view of it.

The tree is what gets edited and saved, so nothing is lost that the typed view can't show.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.decoding import Fault, decode
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.ir.tensors import TensorType

VALUE_SECTIONS = ("variables", "constants")
SOURCE_SECTIONS = ("inputs", "inlets", *VALUE_SECTIONS)
"""Their blocks give one value, which a wire names by the block's name."""
SINK_SECTIONS = ("outputs", "outlets")
SECTIONS = (*SOURCE_SECTIONS, "nodes", *SINK_SECTIONS)

EACH = "/each"
"""The port of the wire in a node's `each`. No other port's name has a slash."""
ROW, ROWS = "row", "rows"
"""The input that such a node gives its graph, and the output that it adds."""


class BlockId(NamedTuple):
    section: str
    name: str


class Wire(NamedTuple):
    """From `source` to a node's port, or to an output or outlet, whose port is `from`."""

    source: str
    block: BlockId
    port: str


def wires_into(node: schema.Node) -> Mapping[str, str]:
    """The source at each of a node's wired ports."""
    return node.wires if node.each is None else {EACH: node.each, **node.wires}


def kind_of(path: Path) -> str | None:
    """`graph`, `program` or `app`, from a name such as `edges.graph.json`."""
    parts = path.name.rsplit(".", 2)
    return (
        parts[1] if len(parts) == 3 and parts[1] in schema.BODIES and parts[2] == "json" else None
    )


def name_fault(name: str) -> str | None:
    """Why a block or a document can't have this name. Any script is welcome."""
    if not name or name != name.strip():
        return "a name can't be empty, or start or end with a space"
    if not name.isprintable() or any(character in name for character in "./\\="):
        return "a name can't hold . / \\ = or control characters"
    return "a name can be at most 200 bytes long" if len(name.encode()) > 200 else None


@dataclass(frozen=True)
class Document:
    """Treat `tree` as immutable: `edits` makes changed copies."""

    path: Path
    tree: Mapping[str, Any]

    def __post_init__(self) -> None:
        if kind_of(self.path) is None:
            message = "a document's name ends in .graph.json, .program.json or .app.json"
            raise DocumentError([Diagnostic(Place(self.path), message)])

    @staticmethod
    def new(path: Path) -> Document:
        return Document(path, {"format": schema.FORMAT})

    @property
    def name(self) -> str:
        return self.path.name.rsplit(".", 2)[0]

    @property
    def kind(self) -> str:
        return self.path.name.rsplit(".", 2)[1]

    @property
    def body(self) -> schema.Body:
        return self._decoded[0]

    @property
    def diagram(self) -> schema.Diagram:
        """The body of a graph or a program."""
        assert isinstance(self.body, schema.Diagram)
        return self.body

    @property
    def is_newer(self) -> bool:
        return self.body.format > schema.FORMAT

    def section(self, name: str) -> Mapping[str, Any]:
        """The typed blocks of a section; none if this kind of document lacks it."""
        return getattr(self.body, name, {})

    @property
    def sources(self) -> Mapping[str, schema.Input | schema.Inlet]:
        return self.section("inputs" if self.kind == "graph" else "inlets")

    @property
    def sinks(self) -> Mapping[str, schema.Output]:
        return self.section("outputs" if self.kind == "graph" else "outlets")

    @cached_property
    def blocks(self) -> dict[BlockId, str]:
        """Every block with its key in `layout`: its name, or `SECTION/NAME` if that is taken."""
        keys: dict[str, BlockId] = {}
        for section in SECTIONS:
            for name in self.section(section):
                keys[f"{section}/{name}" if name in keys else name] = BlockId(section, name)
        return {block: key for key, block in keys.items()}

    @cached_property
    def wires(self) -> list[Wire]:
        into_nodes = [
            Wire(source, BlockId("nodes", name), port)
            for name, node in self.section("nodes").items()
            for port, source in wires_into(node).items()
        ]
        return into_nodes + [
            Wire(sink.source, BlockId(section, name), "from")
            for section in SINK_SECTIONS
            for name, sink in self.section(section).items()
            if sink.source is not None
        ]

    def origin(self, source: str) -> tuple[BlockId, str | None] | None:
        """The block that a wire starts at, and its port if it is a node."""
        name, dot, port = source.partition(".")
        for section in ("nodes",) if dot else SOURCE_SECTIONS:
            if name in self.section(section):
                return BlockId(section, name), port if dot else None
        return None

    def recorded_type(self, source: str) -> TensorType | None:
        """The type of a source's file or sample, where a model file has it in place of the file."""
        return None

    def locate(self, written: str) -> Path:
        """The file that a path in this document means."""
        return self.path.parent / written

    @cached_property
    def faults(self) -> list[Diagnostic]:
        """What is wrong with the document's keys, values and names."""
        if self.is_newer:
            message = (
                f"format {self.body.format} is newer than this Pixloom, which reads format "
                f"{schema.FORMAT}; upgrade Pixloom"
            )
            return [Diagnostic(Place(self.path), message)]
        found = [self._placed(keys, message) for keys, message in self._decoded[1]]
        if "format" not in self.tree or self.body.format < 1:
            found.append(Diagnostic(Place(self.path), f'it needs "format": {schema.FORMAT}'))
        sources: set[str] = set()
        for section, name in self.blocks:
            message = name_fault(name) or ""
            if section in SOURCE_SECTIONS:
                message = "another input or value has this name" if name in sources else message
                sources.add(name)
            if message:
                found.append(Diagnostic(Place(self.path, name), message))
        return found

    @cached_property
    def _decoded(self) -> tuple[schema.Body, list[Fault]]:
        faults: list[Fault] = []
        return decode(dict(self.tree), schema.BODIES[self.kind], faults), faults

    def _placed(self, keys: tuple[str, ...], message: str) -> Diagnostic:
        node = None
        if len(keys) > 1 and keys[0] in SECTIONS:
            node, keys = keys[1], keys[2:]
        prefix = f"{'.'.join(keys)}: " if keys else ""
        return Diagnostic(Place(self.path, node), prefix + message)
