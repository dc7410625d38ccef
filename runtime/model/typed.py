"""The typed model: every tensor of a flat model as an expression of its inputs and tunables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pixloom.runtime.errors import Diagnostic, RunError, unknown
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.parameters import Parameter
from pixloom.runtime.language.tracing import Trace
from pixloom.runtime.model.flat import FlatModel, FlatNode


@dataclass(eq=False)
class Model:
    """A tensor is missing if a fault, or an input of unknown type, lies on the way to it."""

    flat: FlatModel
    tensors: dict[str, Tensor] = field(default_factory=dict)
    layers: dict[str, Tensor] = field(default_factory=dict)
    """The tensors inside nodes, such as a network's. They are named as outputs are, but have no
    wires, and nothing computes them for their own sake until they are asked for."""
    tunables: dict[str, Parameter] = field(default_factory=dict)
    """What can change with no compile, by its path."""
    symbols: dict[str, Any] = field(default_factory=dict)
    """The documents' value for each tunable. A list's items are `PATH/0`, `PATH/1` and so on."""
    arrays: dict[str, NDArray] = field(default_factory=dict)
    """The documents' value for each array variable and polygon parameter."""
    traces: dict[str, Trace] = field(default_factory=dict)
    origins: dict[Expr, str] = field(default_factory=dict)
    faults: list[Diagnostic] = field(default_factory=list)
    fixed: frozenset[str] = frozenset()
    """The paths of the tunable parameters that were traced as constants."""

    def resolve(self, name: str) -> str:
        """A tensor's own name, from any of its names."""
        own = self.flat.aliases.get(name, name)
        if own not in self.tensors and own not in self.layers:
            known = [*self.tensors, *self.flat.aliases, *self.layers]
            raise RunError(unknown("tensor", name, known))
        if each := self.each_of(own):
            raise RunError(
                f"{name!r} is computed for each row of {each}, so it has no one value; "
                "make it an output of that graph"
            )
        return own

    def tensor(self, name: str) -> Tensor:
        """A port's or a layer's, by its own name."""
        return self.layers.get(name) or self.tensors[name]

    def each_of(self, tensor: str) -> str:
        """The innermost node with `each` for whose rows a tensor is computed, if there is one."""
        node = self.flat.nodes.get(tensor.rpartition(".")[0])
        return node.each if node and tensor not in self.flat.values else ""

    def wired(self, node: FlatNode) -> list[str]:
        """The typed tensors that a node reads in this frame, in the order of its ports."""
        ports = [port for port in node.signature.inputs if port in node.inputs.keys() - node.later]
        return [name for port in ports if (name := node.inputs[port]) in self.tensors]

    def job(self, wanted: Mapping[str, str], each: str = "") -> Job:
        """The job that stores tensors under the names that `wanted` maps to them.

        With `each`, it is the job for one row of that node.
        """
        nodes = self.upstream(wanted.values())
        traces = [self.traces[name] for name in nodes if self.flat.nodes[name].each == each]
        return Job(
            {name: self.tensor(tensor) for name, tensor in wanted.items()},
            tuple(check for trace in traces for check in trace.checks),
            tuple(effect for trace in traces for effect in trace.effects),
            {a: e for trace in traces for a, e in trace.states.items() if isinstance(e, Expr)},
            self.origins,
            frozenset(tensor.expr for tensor in self.tensors.values()),
        )

    def upstream(self, tensors: Iterable[str]) -> list[str]:
        """The nodes that these tensors depend on, in running order."""
        pending, needed = list(tensors), set()
        while pending:
            name = pending.pop().rpartition(".")[0]
            if name in self.traces and name not in needed:
                needed.add(name)
                pending += self.flat.nodes[name].inputs.values()
        return [name for name in self.traces if name in needed]

    def scalars(self, shapes: Mapping[str, tuple[int, ...]]) -> Scalars:
        """Evaluates sizes, given the NumPy shapes of some inputs and the documents' values."""
        symbols = dict(self.symbols)
        for name, shape in ({n: a.shape for n, a in self.arrays.items()} | dict(shapes)).items():
            for dim, size in zip(self.tensors[name].dims, shape, strict=False):
                if isinstance(dim, Symbol):
                    symbols[dim.name] = size
        return Scalars(symbols)
