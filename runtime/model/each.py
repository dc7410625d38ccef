"""Traces the two ends of a graph node that has `each`.

`ENTER` gives the inner graph its row, and a placeholder for each array that comes from outside.
The inner nodes are traced on those like any others. `LEAVE` makes a job of them, and calls it.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from pixloom.runtime.documents.document import EACH, ROW, ROWS
from pixloom.runtime.errors import Diagnostic, DocumentError, PortError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import s32, s64, string
from pixloom.runtime.ir.each import (
    BYTES_PER_CAPACITY,
    Cell,
    EachRoutine,
    Joined,
    bytes_for_any_row,
    cell_symbols,
)
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Array, Copy, Data
from pixloom.runtime.ir.job import Job, Tensor
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.routines import Allocation
from pixloom.runtime.ir.sequences import HEADER_WORDS
from pixloom.runtime.ir.tables import WORD_BYTES
from pixloom.runtime.ir.tensors import (
    Column,
    TensorType,
    table_capacity,
    table_type,
    table_words,
)
from pixloom.runtime.language import arrays, tracing
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.inputs import array_tensor
from pixloom.runtime.language.kernel import Kernel
from pixloom.runtime.language.known_rows import known_cells, note_row
from pixloom.runtime.language.loops.source import library
from pixloom.runtime.language.loops.tracing import trace_call
from pixloom.runtime.language.signature import Port, Signature
from pixloom.runtime.language.value import Value
from pixloom.runtime.limits import MAX_PIXELS
from pixloom.runtime.model.flat import FlatNode
from pixloom.runtime.model.typed import Model

_AMPLE_ROWS = 1 << 16
_AMPLE_BYTES, _MOST_AMPLE_BYTES = 4 << 20, 64 << 20
"""Room for every row to fill its own result would be vast, so a joined result starts with these."""


class EachEnd(Kernel[..., Any]):
    """Stands where a node's kernel would. Its function takes the model and the node."""

    kind = "each"

    def __init__(self, function: Callable[[Model, FlatNode], dict[str, Tensor]]) -> None:
        super().__init__(function)
        self.signature = Signature({}, {}, {})


def end_signature(inputs: Iterable[str], outputs: Iterable[str]) -> Signature:
    """Only `EACH` has a form that is known before tracing."""
    ins, outs = (
        {name: Port(name, Form.TABLE if name == EACH else Form.TENSOR) for name in side}
        for side in (inputs, outputs)
    )
    return Signature(ins, outs, {})


def entry_name(node: str) -> str:
    """The name of the `ENTER` node. No block's name has a slash."""
    return f"{node}.{EACH}"


def output_port(output: str) -> str:
    """The port at which `LEAVE` takes one of the inner graph's outputs."""
    return f"outputs/{output}"


def sequence_fault(port: str) -> PortError:
    message = (
        "gets a sequence, which only an output takes; move this into the graph that has `each`"
    )
    return PortError(port, message)


def _enter(model: Model, node: FlatNode) -> dict[str, Tensor]:
    arriving = {port: model.tensors[tensor] for port, tensor in node.inputs.items()}
    table = arriving.pop(EACH)
    if table.type.columns is None:
        raise PortError("each", f"needs a table, and gets a {table.type}")
    for port, tensor in arriving.items():
        if tensor.type.item:
            raise sequence_fault(port)
    inside = {port: _inside(f"{node.each}.{port}", tensor) for port, tensor in arriving.items()}
    return inside | {ROW: row_of(node.each, table)}


def row_of(node: str, table: Tensor) -> Tensor:
    """A table of one row with the same columns, whose numbers are symbols."""
    columns = table.type.columns or ()
    # Equal arrays share their note, so rows of other columns need another name.
    name = f"{node}.{ROW} {zlib.crc32(repr(columns).encode()):x}"
    has_lists = any(column.is_list for column in columns)  # one row may hold all their items
    row = array_tensor(
        name, table.type, table.dims if has_lists else (table_words(columns, ar.ONE),)
    )
    note_row(row.expr, cell_symbols(node, columns))
    return row


def _inside(name: str, tensor: Tensor) -> Tensor:
    """A tensor from outside as the inner graph sees it. Settings and constants pass as they are."""
    expr = tensor.expr
    if isinstance(expr, Data) or not (expr.varies or expr.grid):
        return tensor
    cells = known_cells(expr)
    placeholder = array_tensor(name + " known" * (cells is not None), tensor.type, tensor.dims)
    if cells is not None:
        note_row(placeholder.expr, cells)
    return placeholder


def _stored(tensor: Tensor) -> Expr:
    expr, dtype = ar.on_grid(tensor.expr, ar.grid_of(tensor.dims)), tensor.type.dtype
    is_stored = isinstance(expr, Array | Result | Data) and expr.dtype is dtype
    return expr if is_stored else Copy.make(expr, dtype, "each")


def _leave(model: Model, node: FlatNode) -> dict[str, Tensor]:
    prefix = output_port("")
    wanted = {p.removeprefix(prefix): t for p, t in node.inputs.items() if p.startswith(prefix)}
    return _call(model, node.name, model.job(wanted, node.name), _table_of(model, node.name))


def row_symbol(node: str) -> Symbol:
    """Says which of a node's rows `for_one_row` computes. Past the end, it is the last."""
    return Symbol.make(f"{node}.shown row", s32, 0, MAX_PIXELS)


def for_one_row(model: Model, names: Iterable[str]) -> dict[str, Tensor]:
    """Tensors from inside nodes with `each`, as those would give them for one row each."""
    tensors = {name: model.tensors[name] for name in names}
    inside = {name: model.each_of(name) for name in tensors}
    while node := max(inside.values(), key=len, default=""):
        own = {name: name for name, each in inside.items() if each == node}
        job = replace(model.job(own, node), outputs={name: tensors[name] for name in own})
        with tracing.recording(tracing.Trace(node)):
            number = Value.of(Tensor(row_symbol(node), TensorType(s32, 0), ()))
            arguments = {"table": Value.of(_table_of(model, node)), "number": number}
            table = trace_call(_one_row, arguments, lambda made: {ROW: made})[ROW]
        results = _call(model, node, job, table.tensor)
        tensors |= {name: results[name] for name in own}
        inside |= dict.fromkeys(own, model.flat.nodes[node].each)
    return tensors


@library
def _one_row(table: Any, number: Any) -> Any:
    kept = arrays.zeros_like(table)
    if len(table) > 0:
        kept.append(table[min(number, len(table) - 1)])
    return kept


def _table_of(model: Model, node: str) -> Tensor:
    return model.tensors[model.flat.nodes[entry_name(node)].inputs[EACH]]


def _call(model: Model, node: str, job: Job, table: Tensor) -> dict[str, Tensor]:
    """What a job of the nodes inside `node` gives for the rows of a table."""
    entry, exprs = model.flat.nodes[entry_name(node)], walk(job.roots)
    _refuse_state(model, node)
    row = model.tensors[entry.outputs[ROW]]
    row_symbols = cell_symbols(node, table.type.columns or ())
    outside = {
        array: _stored(model.tensors[source])
        for port, source in entry.inputs.items()
        if port != EACH
        for array in walk([model.tensors[entry.outputs[port]].expr])
        if isinstance(array, Array)
    }
    inputs = [expr for expr in exprs if isinstance(expr, Array) and expr is not row.expr]
    own = {ar.BANDS, *row_symbols.values()}
    used = walk([*exprs, *row.dims, ar.LEAST_CAPACITY])
    symbols = [expr for expr in used if isinstance(expr, Symbol) and expr not in own]
    results = _results(table.type, job.outputs)

    def most_bytes(output: str) -> Expr:
        _, kind, dims = job.outputs[output]
        elements = ar.minimum(ar.mul(*ar.grid_of(dims)), MAX_PIXELS)
        size = ar.mul(elements, kind.channels * kind.dtype.size)
        return bytes_for_any_row(size, row_symbols.values(), inputs)

    rows = table_capacity(table.type.columns or (), table.dims[0])
    sizes = [_words(result, rows, job.outputs, most_bytes) for result in results.values()]
    stored = [_stored(table), *(outside.get(array, array) for array in inputs)]
    args = [*stored, *symbols, ar.ONE, *sizes]
    one = len(stored) + len(symbols)
    allocations = tuple(Allocation(name, s64, 1, one, one + i) for i, name in enumerate(results, 1))
    routine = EachRoutine(
        "each", allocations, job, row, row_symbols, tuple(inputs), tuple(symbols),
        tuple(results.values()),
    )  # fmt: skip
    call = Call.make(routine, args)
    return {
        name: Tensor(Result.make(call, i), result.type, (size,))
        for i, ((name, result), size) in enumerate(zip(results.items(), sizes, strict=True))
    }


def _refuse_state(model: Model, node: str) -> None:
    """Nothing links a row to one of the frame before."""
    message = (
        f"it keeps state from frame to frame, so it can't run for each row of {node}; "
        "move it out of this graph"
    )
    inside = (model.flat.nodes[name] for name, trace in model.traces.items() if trace.states)
    if faults := [Diagnostic(inner.place, message) for inner in inside if inner.each == node]:
        raise DocumentError(faults)


def _results(table: TensorType, outputs: Mapping[str, Tensor]) -> dict[str, Joined]:
    """The node's ports. Of two columns with one name, `rows` keeps that of the output."""
    number = {Column(ROW, s32): Cell()}
    rows = {column: Cell(None, column.name) for column in table.columns or ()}
    results = {}
    for name, (_, kind, _) in outputs.items():
        if kind.dtype is string:
            raise PortError(name, "a graph that runs for each row can't give a text")
        if kind.rank and name == ROWS:
            raise PortError(name, f"the graph's own output {ROWS!r} hides this port; rename it")
        if kind.columns is not None:
            cells = {column: Cell(name, column.name) for column in kind.columns}
            results[name] = _table(name, number | _without_row_column(cells))
        elif kind.rank:
            results[name] = Joined(TensorType(s64, 1, item=kind.item or kind), name)
        else:
            names = [f"{name}_{i}" for i in range(kind.channels)] if kind.channels > 1 else [name]
            cells = {Column(each, kind.dtype): Cell(name, i) for i, each in enumerate(names)}
            rows = {column: cell for column, cell in rows.items() if column.name not in names}
            rows |= cells
            results[name] = _table(None, number | _without_row_column(cells))
    return results | {ROWS: _table(None, rows)}


def _without_row_column(cells: Mapping[Column, Cell]) -> dict[Column, Cell]:
    """A column `row`, as an inner `each` makes, becomes `inner_row`, and so on inwards."""
    names, renamed, name = {column.name for column in cells}, {}, ROW
    while name in names:
        renamed[name] = f"inner_{name}"
        name = renamed[name]
    return {replace(c, name=renamed.get(c.name, c.name)): cell for c, cell in cells.items()}


def _table(source: str | None, cells: Mapping[Column, Cell]) -> Joined:
    return Joined(table_type(cells), source, tuple(cells.values()))


def _words(
    result: Joined, rows: Expr, outputs: Mapping[str, Tensor], most_bytes: Callable[[str], Expr]
) -> Expr:
    """The length of a result's storage, for a table that has room for `rows`."""
    columns = result.type.columns or ()
    if result.source is None:
        return table_words(columns, rows)
    one = ar.minimum(ar.ceil_div(most_bytes(result.source), WORD_BYTES), MAX_PIXELS)
    if columns:
        one = table_capacity(outputs[result.source].type.columns or (), one)
        ample = [ar.add(rows, one), ar.term(_AMPLE_ROWS), ar.LEAST_CAPACITY]
        return table_words(columns, ar.minimum(ar.mul(rows, one), reduce(ar.maximum, ample)))
    one = ar.minimum(ar.add(one, HEADER_WORDS), MAX_PIXELS)
    grown = ar.mul(ar.LEAST_CAPACITY, BYTES_PER_CAPACITY // WORD_BYTES)
    several = ar.minimum(ar.mul(one, 4), _MOST_AMPLE_BYTES // WORD_BYTES)
    ample = [one, several, ar.term(_AMPLE_BYTES // WORD_BYTES), grown]
    words = ar.minimum(ar.mul(rows, one), reduce(ar.maximum, ample))
    return ar.minimum(ar.add(words, HEADER_WORDS), MAX_PIXELS)


ENTER, LEAVE = EachEnd(_enter), EachEnd(_leave)
