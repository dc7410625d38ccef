"""Follows each wire of nested documents to the tensor that it carries, and reports broken ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pixloom.runtime.documents.document import EACH, SOURCE_SECTIONS, Document, Wire
from pixloom.runtime.errors import Diagnostic, Place, unknown
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.model.flat import FlatModel
from pixloom.runtime.model.order import sort_nodes

_MOST_SUGGESTED = 10
"""After this many faults no name is suggested, since each suggestion reads all names."""


@dataclass(frozen=True)
class Scope:
    """One use of a document."""

    document: Document
    path: tuple[str, ...]
    parent: Scope | None
    loops: tuple[str, ...] = ()
    """The nodes with `each` that it lies inside, the innermost last."""

    @property
    def each(self) -> str:
        return self.loops[-1] if self.loops else ""

    def name(self, local: str) -> str:
        return ".".join((*self.path, local))

    def place(self, block: str | None) -> Place:
        return Place(self.document.path, block, (*self.path, block) if block else self.path)

    def end(self, source: str) -> str:
        """The key of a wire's source. A nested graph's input can share a name with its output."""
        return self.name(source) if "." in source or not self.path else self.name("/" + source)


class Wiring:
    """The ends of the wires. They are noted while documents are laid out, and then connected."""

    def __init__(self, model: FlatModel) -> None:
        self.model = model
        self.links: dict[str, str] = {}
        """Ends of wires that only forward another, such as a nested graph's ports."""
        self.tensors: dict[str, str] = {}
        """Ends of wires at which a tensor starts, with that tensor's name."""
        self.ports: dict[str, list[str]] = {}
        """The output ports of each node whose kernel or graph is known."""
        self.scopes: list[Scope] = []

    def fault(self, place: Place, message: str, port: str | None = None) -> None:
        self.model.faults.append(Diagnostic(place, message, port))

    def connect(self) -> FlatModel:
        """Resolve every wire to its tensor, now that all nodes are known, and order the nodes."""
        model = self.model
        for scope in self.scopes:
            self._check_wires(scope)
        for node in model.nodes.values():
            wired = self._resolved(node.inputs)
            node.is_valid &= len(wired) == len(node.inputs)
            node.inputs = wired
        for subgraph in model.subgraphs:
            subgraph.inputs, subgraph.outputs = map(
                self._resolved, (subgraph.inputs, subgraph.outputs)
            )
        for boundary in model.boundaries:
            boundary.tensor = self.resolve(boundary.tensor) or ""
        named = self._resolved({key: key for key in self.links if "/" not in key}) | model.outputs
        taken = set(self.tensors.values())
        model.aliases = {name: tensor for name, tensor in named.items() if name not in taken}
        model.nodes = sort_nodes(model)
        model.faults = list(dict.fromkeys(model.faults))
        return model

    def _check_wires(self, scope: Scope) -> None:
        document = scope.document
        for wire in document.wires:
            place, port = (
                scope.place(wire.block.name),
                {"from": None, EACH: "each"}.get(wire.port, wire.port),
            )
            origin, (node, dot, output) = document.origin(wire.source), wire.source.partition(".")
            ports = self.ports.get(scope.name(node))
            if origin is None and not dot and ports:
                self.fault(place, f"name a port of the node, as in '{node}.{ports[0]}'", port)
            elif origin is None:
                blocks = document.blocks if len(self.model.faults) < _MOST_SUGGESTED else {}
                known = [
                    b.name for b in blocks if b.section in (("nodes",) if dot else SOURCE_SECTIONS)
                ]
                self.fault(place, unknown("node" if dot else "source", node, known), port)
            elif dot and ports is not None and output not in ports:
                self.fault(place, f"{node} has an {unknown('output', output, ports)}", port)
            elif (tensor := self.resolve(scope.end(wire.source))) == "":
                self.fault(place, "this wire is in a cycle", port)
            elif self._is_label_list(tensor) and self._needs_tensor(scope, wire):
                self.fault(
                    place, "a list of strings can feed only a parameter that takes one", port
                )

    def _is_label_list(self, tensor: str | None) -> bool:
        value = self.model.values.get(tensor or "")
        return bool(value and value.parameter.dtype is string and value.parameter.depth)

    def _needs_tensor(self, scope: Scope, wire: Wire) -> bool:
        """False for a wire into a nested graph's port or into a structural parameter."""
        if wire.block.section != "nodes":
            return scope.parent is None
        node = self.model.nodes.get(scope.name(wire.block.name))
        return node is not None and wire.port in node.inputs

    def resolve(self, key: str) -> str | None:
        """The tensor behind a key: None if a fault broke the way to it, and "" in a cycle."""
        passed: dict[str, None] = {}
        while key not in self.tensors and key in self.links and key not in passed:
            passed[key] = None
            key = self.links[key]
        if key in self.tensors:
            self.links.update(dict.fromkeys(passed, key))
        return "" if key in passed else self.tensors.get(key)

    def _resolved(self, keys: Mapping[str, str]) -> dict[str, str]:
        return {name: tensor for name, key in keys.items() if (tensor := self.resolve(key))}
