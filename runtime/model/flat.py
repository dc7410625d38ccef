"""The flat model: a document with its nested graphs laid out as one list of nodes.

A node is named by its path, as in `find.blur`, and a tensor as in `find.blur.dst`. An input's or a
variable's tensor has the name of its block.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.documents import schema
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.registry import AnyKernel
from pixloom.runtime.errors import Diagnostic, Place
from pixloom.runtime.language.parameters import Parameter
from pixloom.runtime.language.signature import Signature


@dataclass
class FlatNode:
    name: str
    place: Place
    operation: str
    """The kernel, as the document names it."""
    kernel: AnyKernel
    signature: Signature
    params: dict[str, Any]
    """Every parameter that has no wire."""
    inputs: dict[str, str]
    """The tensor at each wired port and parameter."""
    is_valid: bool = True
    """False if its parameters or wires have a fault, so that it can't be traced."""
    each: str = ""
    """The innermost node with `each` that it lies inside, if there is one."""

    @property
    def outputs(self) -> dict[str, str]:
        return {port: f"{self.name}.{port}" for port in self.signature.outputs}

    @property
    def later(self) -> set[str]:
        """The ports whose value is needed only in the next frame, which may close a cycle."""
        ports = {name for name, port in self.signature.inputs.items() if port.later}
        return ports & self.inputs.keys() if self.inputs.keys() - ports else set()


@dataclass
class FlatValue:
    """A variable or a constant. `value` is a number, a text or an array."""

    place: Place
    document: Document
    parameter: Parameter
    value: Any
    constant: bool
    layout: str | None = None


@dataclass
class Boundary:
    """A wire into a nested graph, with what that graph declares."""

    place: Place
    port: str
    tensor: str
    declared: schema.Input | schema.Variable


@dataclass
class SubGraph:
    """One use of a graph. The first is the document itself."""

    name: str
    document: Document
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    nodes: list[str] = field(default_factory=list)
    """Its own kernel nodes, without those of the graphs inside it."""


@dataclass
class FlatModel:
    document: Document
    nodes: dict[str, FlatNode] = field(default_factory=dict)
    """In an order in which they can run."""
    values: dict[str, FlatValue] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """Other names of tensors: the outputs of the document, of graph nodes and of bypassed nodes."""
    boundaries: list[Boundary] = field(default_factory=list)
    subgraphs: list[SubGraph] = field(default_factory=list)
    settable: dict[str, Parameter] = field(default_factory=dict)
    """Every variable and parameter, by the path that `--set` takes."""
    written: dict[str, Path] = field(default_factory=dict)
    """Each file that a parameter or a value names, by its path as a document writes it."""
    faults: list[Diagnostic] = field(default_factory=list)

    @property
    def outputs(self) -> dict[str, str]:
        """The tensor of each wired output or outlet."""
        return self.subgraphs[0].outputs

    def structure(self) -> object:
        """All that a trace depends on, which leaves out the layout and the values of tunables."""

        def fixed(value: Any, structural: bool) -> object:
            if isinstance(value, np.ndarray):
                return value.shape, value.tobytes()
            return value if structural or value is None else "tunable"

        nodes = [
            (
                (node.name, node.place, node.kernel, node.inputs, node.is_valid),
                {
                    k: fixed(v, node.signature.parameters[k].is_compiled_in(node.params))
                    for k, v in node.params.items()
                },
            )
            for node in self.nodes.values()
        ]
        values = [
            (name, v.parameter, v.layout, fixed(v.value, v.parameter.structural))
            for name, v in self.values.items()
        ]
        bounds = [(b.place, b.port, b.tensor, b.declared.dtype) for b in self.boundaries]
        ends = [(g.name, g.document.sources, g.document.sinks, g.outputs) for g in self.subgraphs]
        return nodes, values, bounds, ends, self.aliases, self.faults
