"""Lays nested documents out as a flat model, and reports every fault in their structure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import (
    EACH,
    ROW,
    ROWS,
    VALUE_SECTIONS,
    Document,
)
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place, PortError, unknown
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.tracing import located
from pixloom.runtime.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_EACH_NESTING,
    MAX_LISTED,
    MAX_NESTING,
    MAX_NODES,
)
from pixloom.runtime.model import values
from pixloom.runtime.model.each import ENTER, LEAVE, end_signature, entry_name, output_port
from pixloom.runtime.model.flat import Boundary, FlatModel, FlatNode, FlatValue, SubGraph
from pixloom.runtime.model.wiring import Scope, Wiring


def flatten(
    document: Document, workspace: Workspace, settings: Mapping[str, Any] | None = None
) -> FlatModel:
    """The flat model of a graph or a program. `settings` override values by their full paths."""
    flattener = _Flattener(workspace, settings or {}, FlatModel(document))
    try:
        flattener.lay_out(Scope(document, (), None), schema.Node())
    except _TooLargeError as error:
        message = f"it has more than {error} once its graphs are flattened"
        fault = Diagnostic(Place(document.path), message)
        return FlatModel(document, subgraphs=[SubGraph("", document)], faults=[fault])
    return flattener.connect()


_LIMITS = {
    "nodes": (MAX_NODES, f"{MAX_NODES} nodes"),
    "blocks": (3 * MAX_NODES, f"{3 * MAX_NODES} blocks"),
    "text": (2 * MAX_DOCUMENT_BYTES, f"{2 * MAX_DOCUMENT_BYTES >> 20} MB of documents"),
    "arrays": (1 << 30, "1 GB of constants and variables"),
}
"""Each use of a graph counts again, so a few small files can come to any amount."""


class _TooLargeError(Exception):
    pass


def _parsed(parameter: Parameter, given: Any) -> Any:
    value = parameter.parse(given)
    if parameter.depth and parameter.dtype is not string and np.size(value) > MAX_LISTED:
        raise ValueError(f"can hold at most {MAX_LISTED} numbers, and has {np.size(value)}")
    return value


class _Flattener(Wiring):
    def __init__(self, workspace: Workspace, settings: Mapping[str, Any], model: FlatModel) -> None:
        super().__init__(model)
        self.workspace, self.settings = workspace, settings
        self.totals: Counter[str] = Counter()
        self.lengths: dict[Path, int] = {}

    def count(self, what: str, amount: int) -> None:
        self.totals[what] += amount
        if self.totals[what] > _LIMITS[what][0]:
            raise _TooLargeError(_LIMITS[what][1])

    def lay_out(self, scope: Scope, use: schema.Node) -> None:
        document = scope.document
        if document.path not in self.lengths:
            self.lengths[document.path] = len(repr(document.tree))
        self.count("nodes", len(document.section("nodes")))
        self.count("blocks", len(document.blocks) + len(document.faults))
        self.count("text", self.lengths[document.path])
        self.model.faults += [replace(f, place=scope.place(f.place.node)) for f in document.faults]
        subgraph = SubGraph(".".join(scope.path), document)
        self.model.subgraphs.append(subgraph)
        if document.is_newer:
            return
        self.scopes.append(scope)
        for name in document.sources:
            subgraph.inputs[name] = scope.end(name)
            if scope.parent is None:
                self.tensors[name] = name
        for section in VALUE_SECTIONS:
            for name, entry in document.section(section).items():
                self._value(scope, name, entry, section == "constants", use)
        for name, node in document.diagram.nodes.items():
            if (node.kernel is None) == (node.graph is None):
                self.fault(scope.place(name), 'a node needs either a "kernel" or a "graph"')
            elif node.each is not None and node.graph is None:
                self.fault(
                    scope.place(name),
                    "only a graph can run for each row; put the kernel in one",
                    "each",
                )
            elif node.graph is not None:
                self._graph_node(scope, name, node, node.graph)
            elif node.kernel is not None and self._kernel_node(scope, name, node, node.kernel):
                subgraph.nodes.append(scope.name(name))
        for name, sink in document.sinks.items():
            if sink.source is None:
                self.fault(scope.place(name), "nothing is wired to it")
            else:
                subgraph.outputs[name] = scope.end(sink.source)
                if scope.path and use.each is None:
                    self.links[scope.name(name)] = scope.end(sink.source)

    def _value(
        self, scope: Scope, name: str, entry: schema.Variable, constant: bool, use: schema.Node
    ) -> None:
        path, blame = scope.name(name), (scope.place(name), None)
        try:
            parameter, value = values.declared(
                name, entry, self._located(scope.document, entry.path)
            )
            self.model.settable[path] = parameter = replace(parameter, structural=constant)
            if name in use.wires and path not in self.settings:
                return
            if name in use.params and scope.parent:
                value, blame = use.params[name], (scope.parent.place(scope.path[-1]), name)  # type: ignore[assignment]
            value = values.parse(parameter, self.settings.get(path, value))
        except ValueError as error:
            self.fault(blame[0], str(error), blame[1])
            return
        self.count("arrays", getattr(value, "nbytes", 0))
        self.model.values[path] = FlatValue(
            scope.place(name), scope.document, parameter, value, constant, entry.layout
        )
        self.tensors[scope.end(name)] = path

    def _bypass(self, scope: Scope, name: str, node: schema.Node, inputs: Iterable[str]) -> None:
        first = next((node.wires[port] for port in inputs if port in node.wires), node.each)
        if first is None:
            self.fault(scope.place(name), "a bypassed node needs a wired input")
            return
        for port in self.ports[scope.name(name)]:
            source = node.each if node.each and port == ROWS else first
            self.links[scope.name(f"{name}.{port}")] = scope.end(source)

    def _check_names(
        self, place: Place, node: schema.Node, needed: Iterable[str], ports: Iterable[str],
        parameters: Iterable[str],
    ) -> None:  # fmt: skip
        wireable, settable = [*ports, *parameters], list(parameters)
        for port in node.wires:
            if port not in wireable:
                self.fault(place, unknown("port", port, wireable), port)
        for name in node.params:
            if name not in settable:
                self.fault(place, unknown("parameter", name, settable), name)
            elif name in node.wires:
                self.fault(place, "it has both a value and a wire; remove one", name)
        for port in needed:
            if port not in node.wires:
                self.fault(place, "this input isn't wired", port)

    def _graph_node(self, scope: Scope, name: str, node: schema.Node, graph: str) -> None:
        place = scope.place(name)
        try:
            document = self.workspace.find(graph, "graph", place)
        except DocumentError as error:
            self.model.faults += [
                replace(f, place=replace(f.place, path=place.path)) for f in error.diagnostics
            ]
            return
        chain, outer = [document.name], scope
        while outer.document.path != document.path and outer.parent:
            chain, outer = [outer.document.name, *chain], outer.parent
        if outer.document.path == document.path:
            self.fault(place, f"the graph contains itself: {' → '.join([document.name, *chain])}")
            return
        if len(scope.path) >= MAX_NESTING:
            self.fault(place, f"graphs can be nested at most {MAX_NESTING} deep")
            return
        self.ports[scope.name(name)] = list(
            dict.fromkeys([*document.sinks, *[ROWS] * (node.each is not None)])
        )
        if node.bypass:
            self._bypass(scope, name, node, document.sources)
            return
        held = {**document.section("variables"), **document.section("constants")}
        needed = [port for port in document.sources if port != ROW or node.each is None]
        self._check_names(place, node, needed, document.sources, held)
        loops = scope.loops if node.each is None else (*scope.loops, scope.name(name))
        inner = Scope(document, place.path, scope, loops)
        for port, source in node.wires.items():
            if entry := document.sources.get(port) or held.get(port):
                self.links[inner.end(port)] = scope.end(source)
                self.model.boundaries.append(Boundary(place, port, inner.end(port), entry))  # type: ignore[arg-type]
        if node.each is None:
            self.lay_out(inner, node)
        else:
            self._each_node(scope, inner, node, node.each)

    def _each_node(self, scope: Scope, inner: Scope, node: schema.Node, table: str) -> None:
        """Lay a graph out between the two nodes that enter and leave it."""
        document, name, place = inner.document, inner.each, scope.place(inner.path[-1])
        before, entry = len(self.model.faults), entry_name(name)
        held = {*document.section("variables"), *document.section("constants")}
        if len(inner.loops) > MAX_EACH_NESTING:
            self.fault(place, f"`each` can be nested at most {MAX_EACH_NESTING} deep", "each")
        if ROW in node.wires:
            self.fault(place, "`each` gives the graph its row; remove this wire", ROW)
        for port in held.intersection(self.ports[name]):
            self.fault(place, "both an output and a value of the graph have this name", port)
        entering = {EACH: scope.end(table)}
        for port, source in node.wires.items():
            # A value is the same for all rows, and may feed a structural parameter.
            is_value = self.resolve(scope.end(source)) in self.model.values
            if inner.end(port) in self.links and not is_value and port != ROW:
                entering[port] = scope.end(source)
        given = [*list(entering)[1:], ROW]
        self.links |= {inner.end(port): f"{entry}.{port}" for port in given if port in node.wires}
        if declared := document.sources.get(ROW):
            self.links[inner.end(ROW)] = f"{entry}.{ROW}"
            self.model.boundaries.append(Boundary(place, ROW, inner.end(ROW), declared))  # type: ignore[arg-type]
        leaving = {EACH: f"{entry}.{ROW}"} | {
            output_port(port): inner.end(sink.source or "") for port, sink in document.sinks.items()
        }
        is_valid = len(self.model.faults) == before
        for path, kernel, inputs, outputs, inside in (
            (entry, ENTER, entering, given, name),
            (name, LEAVE, leaving, self.ports[name], scope.each),
        ):
            signature = end_signature(inputs, outputs)
            self._add(
                FlatNode(path, place, "each", kernel, signature, {}, inputs, is_valid, inside)
            )
        self.lay_out(inner, node)

    def _add(self, node: FlatNode) -> None:
        self.model.nodes[node.name] = node
        self.tensors.update({tensor: tensor for tensor in node.outputs.values()})

    def _kernel_node(self, scope: Scope, name: str, node: schema.Node, reference: str) -> bool:
        place, path, before = scope.place(name), scope.name(name), len(self.model.faults)
        try:
            kernel = self.workspace.kernel(reference)
            parameters = kernel.signature.parameters
            params = {}
            for key, parameter in parameters.items():
                self.model.settable[f"{path}.{key}"] = parameter
                if key not in node.wires or f"{path}.{key}" in self.settings:
                    params[key] = self._parameter(scope, name, node, parameter)
                elif parameter.structural:
                    params[key] = self._wired_structural(
                        place, parameter, scope.end(node.wires[key])
                    )
            signature = kernel.signature
            if len(self.model.faults) == before:
                signature = kernel.signature_for(params)
            elif kernel.has_varying_ports and not node.bypass:
                return False  # its ports aren't known, so its wires can't be judged
        except PortError as error:
            self.fault(place, error.message, error.port)
            return False
        except Exception as error:  # the kernel's own code ran, and may have raised anything
            fault = located(error)
            self.model.faults.append(
                Diagnostic(place, fault.message, file=fault.file, line=fault.line)
            )
            return False
        self.ports[path] = list(signature.outputs)
        if node.bypass:
            del self.model.faults[before:]
            self._bypass(scope, name, node, signature.inputs)
            return False
        needed = [port.name for port in signature.inputs.values() if not port.optional]
        self._check_names(place, node, needed, signature.inputs, parameters)
        inputs = {p: scope.end(source) for p, source in node.wires.items() if p not in params}
        is_valid = len(self.model.faults) == before
        self._add(
            FlatNode(
                path, place, reference, kernel, signature, params, inputs, is_valid, scope.each
            )
        )
        return True

    def _parameter(self, scope: Scope, name: str, node: schema.Node, parameter: Parameter) -> Any:
        key = parameter.name
        value = self.settings.get(
            scope.name(f"{name}.{key}"), node.params.get(key, parameter.default)
        )
        try:
            if value is REQUIRED:
                raise ValueError("this parameter needs a value")
            value = _parsed(parameter, value)
        except ValueError as error:
            self.fault(scope.place(name), str(error), key)
            return None
        return self._located(scope.document, value) if parameter.kind == "path" else value

    def _wired_structural(self, place: Place, parameter: Parameter, wire: str) -> Any:
        """A structural parameter may choose the node's ports, so its value must be known now."""
        source = self.model.values.get(self.resolve(wire) or "")
        try:
            if source is None or not (source.constant or source.parameter.dtype is string):
                raise ValueError("a change of it compiles, so only a constant can be wired to it")
            source.parameter = replace(source.parameter, structural=True)
            value = _parsed(parameter, source.value)
        except ValueError as error:
            self.fault(place, str(error), parameter.name)
            return None
        return self._located(source.document, value) if parameter.kind == "path" else value

    def _located(self, document: Document, written: Any) -> Any:
        if not written:
            return written
        file = self.workspace.snapshot(document.locate(written))
        return self.model.written.setdefault(str(written), file)
