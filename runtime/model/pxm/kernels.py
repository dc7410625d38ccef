"""A workspace's kernel without its Python: what it traced to, for each way that a model uses it.

It is traced on placeholders, which stand for any tensors of the same types. When the model is
opened, the tensors that arrive are put in their place.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.registry import AnyKernel
from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import s32
from pixloom.runtime.ir.each import cell_symbols
from pixloom.runtime.ir.expr import MEMORY, Expr, rewrite, walk
from pixloom.runtime.ir.images import Array, Copy
from pixloom.runtime.ir.job import Tensor
from pixloom.runtime.ir.points import Const, Symbol
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.ir.verifier import verify
from pixloom.runtime.language import tracing
from pixloom.runtime.language.inputs import array_tensor
from pixloom.runtime.language.kernel import Kernel
from pixloom.runtime.language.known_rows import known_cells, note_row
from pixloom.runtime.language.parameters import map_leaves
from pixloom.runtime.language.signature import Signature
from pixloom.runtime.language.state import Pending
from pixloom.runtime.language.value import Value
from pixloom.runtime.limits import MAX_SIDE
from pixloom.runtime.model.pxm import format_1_tables, schema
from pixloom.runtime.model.pxm.expressions import ExpressionReader, ExpressionWriter
from pixloom.runtime.model.pxm.ported_hosts import PortedHosts
from pixloom.runtime.model.pxm.types import (
    SignatureReader,
    write_file,
    write_signature,
    write_value,
)

_NODE = "/stored"
"""The name that a kernel is traced under, and so the start of its states' names."""
_KNOWN_ROW = " known"
"""Ends the name of a table whose one row is known before a run, and has symbols for its numbers."""


def _placeholder(name: str, value: Any) -> Any:
    if not isinstance(value, Value) or isinstance(value.expr, Const):
        return value
    expr, kind, _ = value.tensor
    if not (kind.rank or kind.channels > 1 or expr.varies & MEMORY):
        return Value.of(Tensor(Symbol.make(f"/{name}", expr.dtype, expr.lo, expr.hi), kind, ()))
    dims = tuple(
        size
        if isinstance(size, Const)
        else Symbol.make(f"/{name}/{i}", s32, 1, max(size.hi, MAX_SIDE))
        for i, size in enumerate(value.dims)
    )
    is_known = known_cells(expr) is not None
    array = f"/{name}" + _KNOWN_ROW * is_known
    stored = array_tensor(array, kind, dims).expr
    # Kernels take an array to be stored already, and what arrives may not be.
    stored = Copy.make(stored, kind.dtype, "port") if dims else stored
    if is_known:
        note_row(stored, cell_symbols(array, kind.columns or ()))
    return Value.of(Tensor(stored, kind, dims))


def _placeholders(given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value if isinstance(value, Pending) else map_leaves(name, value, _placeholder)
        for name, value in given.items()
    }


def _structural(signature: Signature, values: Mapping[str, Any]) -> dict[str, schema.Argument]:
    names = [name for name, parameter in signature.parameters.items() if parameter.structural]
    return {name: write_value(values.get(name), write_file) for name in names}


def store(kernel: AnyKernel, nodes: list[dict[str, Any]]) -> schema.Kernel:
    """The kernel for these nodes' arguments. Raises KernelError if it needs Python."""
    write = ExpressionWriter()
    uses: list[schema.Use] = []
    ports: list[schema.Ports] = []

    def argument(value: Value[Any] | Path) -> schema.Argument:
        return write_file(value) if isinstance(value, Path) else write.tensor(value.tensor)

    for given in map(_placeholders, nodes):
        arguments = {name: write_value(value, argument) for name, value in given.items()}
        if all(use.arguments != arguments for use in uses):
            uses.append(_traced(kernel, given, arguments, write))
        structural = _structural(kernel.signature, given)
        if all(each.structural != structural for each in ports):
            signature = write_signature(kernel.signature_for(given))
            ports.append(schema.Ports(structural=structural, signature=signature))
    return schema.Kernel(
        kind=kernel.kind, signature=write_signature(kernel.signature), ports=tuple(ports),
        uses=tuple(uses), expressions=tuple(write.table),
    )  # fmt: skip


def _traced(
    kernel: AnyKernel,
    given: dict[str, Any],
    arguments: dict[str, schema.Argument],
    write: ExpressionWriter,
) -> schema.Use:
    with tracing.recording(trace := tracing.Trace(_NODE)):
        results = kernel.apply(given)
        outputs = {port: write.tensor(value.tensor) for port, value in results.items()}
    regions = tuple(
        schema.Region(result=write(e), image=write(part.image), rectangle=write.all(part.rectangle))
        for e in walk(value.expr for value in results.values())
        if (part := trace.regions.get(e))
    )
    checks = tuple(
        schema.Check(
            condition=write(c.condition), message=c.message, values=write.all(c.values), port=c.port
        )
        for c in trace.checks
    )
    states = tuple(
        schema.State(
            array=write(array),
            next=schema.Later(port=kept) if isinstance(kept, str) else write(kept),
        )
        for array, kept in trace.states.items()
        if kept is not None
    )
    effects = write.all(trace.effects)
    return schema.Use(
        arguments=arguments, outputs=outputs, checks=checks, effects=effects, states=states,
        regions=regions,
    )  # fmt: skip


def _roots(use: schema.Use) -> Iterator[schema.Ref]:
    for tensor in use.outputs.values():
        yield from (tensor.expr, *tensor.dims)
    for check in use.checks:
        yield from (check.condition, *check.values)
    yield from use.effects
    for region in use.regions:
        yield from (region.result, region.image, *region.rectangle)
    for state in use.states:
        yield from (ref for ref in (state.array, state.next) if isinstance(ref, int))


def _same_type(stored: TensorType, real: TensorType) -> bool:
    """A kernel may treat each shape in its own way. A table stored without marks stands for all."""
    marks, own = ([column.shapes for column in kind.columns or ()] for kind in (stored, real))
    return stored == real and (marks == own or not any(marks))


class _Match:
    """Whether the arguments that arrive fit a use, and what its placeholders then stand for."""

    def __init__(self, use: schema.Use, read: ExpressionReader, given: Mapping[str, Any]) -> None:
        self.use, self._read = use, read
        self.real: dict[Expr, Expr] = {}
        self.slack = 0
        """How many placeholders have a wider range than what arrives."""
        self.fits = use.arguments.keys() == given.keys() and all(
            self._fits(use.arguments[name], value) for name, value in given.items()
        )

    def _fits(self, stored: schema.Argument, value: Any) -> bool:
        if isinstance(stored, schema.List) and isinstance(value, tuple):
            return len(stored.items) == len(value) and all(map(self._fits, stored.items, value))
        if not isinstance(value, Value):
            return stored == write_value(value, write_file)
        return isinstance(stored, schema.Tensor) and self._takes(
            self._read.tensor(stored), value.tensor
        )

    def _takes(self, stored: Tensor, real: Tensor) -> bool:
        if format_1_tables.is_grid(stored.type) and stored.type.columns == real.type.columns:
            real = format_1_tables.as_grid(real, stored.dims[0])
        kind = real.type
        if self.use.any_content:
            kind = replace(kind, alpha=None, white=None, labels=False)
        pairs = zip((stored.expr, *stored.dims), (real.expr, *real.dims), strict=False)
        fits = _same_type(stored.type, kind) and all(self._stands_for(*pair) for pair in pairs)
        return fits and self._takes_cells(stored, known_cells(real.expr))

    def _takes_cells(self, stored: Tensor, cells: Mapping[str, Expr] | None) -> bool:
        array = stored.expr.source if isinstance(stored.expr, Copy) else None
        if not (isinstance(array, Array) and array.name.endswith(_KNOWN_ROW)):
            self.slack += cells is not None
            return True
        symbols = cell_symbols(array.name, stored.type.columns or ())
        self.real |= {symbols[column]: cell for column, cell in (cells or {}).items()}
        return cells is not None

    def _stands_for(self, placeholder: Expr, real: Expr) -> bool:
        if isinstance(placeholder, Const):
            return placeholder is real
        self.real[placeholder] = real
        if not isinstance(placeholder, Symbol):
            return True
        self.slack += (placeholder.lo, placeholder.hi) != (real.lo, real.hi)
        return not real.varies and placeholder.lo <= real.lo <= real.hi <= placeholder.hi


class StoredKernel(Kernel[..., Any]):
    def __init__(self, name: str, record: schema.Kernel) -> None:
        """A damaged record raises whatever it meets first."""
        super().__init__(self.apply)
        self.name, self.kind, self.family, self.help = name, record.kind, "model", ""
        self._uses, self._read = record.uses, ExpressionReader(record.expressions)
        verify(self._read(ref) for use in record.uses for ref in _roots(use))
        read_signature = SignatureReader()
        self.signature = read_signature(record.signature)
        self._signatures = [
            (each.structural, read_signature(each.signature)) for each in record.ports
        ]

    def signature_for(self, structural: Mapping[str, Any]) -> Signature:
        wanted = _structural(self.signature, structural)
        return next(
            (found for values, found in self._signatures if values == wanted), self.signature
        )

    def apply(self, given: Mapping[str, Any]) -> dict[str, Value[Any]]:
        matches = [match for use in self._uses if (match := _Match(use, self._read, given)).fits]
        if not matches:
            raise KernelError(
                f"the model holds {self.name} only for the input types and the structural "
                "parameters that it was emitted with; emit it again from its workspace"
            )
        match, trace = min(matches, key=lambda each: each.slack), tracing.current()
        ported = PortedHosts()

        def placed(expr: Expr) -> Expr:
            if isinstance(expr, Array) and expr.name.startswith(f"{_NODE}/state"):
                name = trace.node + expr.name.removeprefix(_NODE)
                return Array.make(name, expr.dtype, expr.channels, expr.size)
            return match.real[expr] if expr in match.real else ported(expr)

        use, read = match.use, self._read
        rewritten = rewrite(read.all(_roots(use)), placed, match.real.__contains__)
        new = {ref: rewritten[read(ref)] for ref in _roots(use)}
        for check in use.checks:
            values = (new[value] for value in check.values)
            tracing.require(new[check.condition], check.message, *values, port=check.port)
        trace.effects += [new[effect] for effect in use.effects]
        for region in use.regions:
            rectangle = tuple(new[side] for side in region.rectangle)
            if new[region.result] not in match.real.values():
                trace.regions[new[region.result]] = tracing.Region(new[region.image], rectangle)
        for state in use.states:
            array, kept = new[state.array], state.next
            if not isinstance(array, Array):
                raise KernelError(f"the model's {self.name} has a damaged state; emit it again")
            trace.states[array] = kept.port if isinstance(kept, schema.Later) else new[kept]
        outputs = {
            port: Tensor(new[t.expr], read.tensor(t).type, tuple(new[d] for d in t.dims))
            for port, t in use.outputs.items()
        }
        return {
            port: Value.of(format_1_tables.as_table(t) if format_1_tables.is_grid(t.type) else t)
            for port, t in outputs.items()
        }
