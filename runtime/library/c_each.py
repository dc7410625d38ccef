"""Prints what `pixloom_each.h` must know of an inner library, and the call of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.ir.each import Cell, Joined
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.tables import row_dtype
from pixloom.runtime.ir.tensors import Column, TensorType, plain_columns, row_bytes
from pixloom.runtime.library.c_tables import Tables, record
from pixloom.runtime.library.library import InnerLibrary, Library

INCLUDE = '#include "pixloom_each.h"'


def scratch_bytes(inner: InnerLibrary, planned: str) -> str:
    """The scratch of one row. Only C knows the size of the contexts of the `each` nodes inside."""
    contexts = (
        f" + px_each_bytes(&{own.stem}_each, 1, 0, {scratch_bytes(own, '0')}, 0)"
        for own in inner.inner.values()
    )
    return planned + "".join(contexts)


def _offset(kind: TensorType, column: str) -> int:
    fields = row_dtype(plain_columns(kind.columns or ())).fields
    assert fields is not None
    return fields[column][1]


def _item_bytes(column: Column) -> int:
    if isinstance(column.items, tuple):
        return row_bytes(column.items)
    return column.items.size if column.items else int(column.is_list)


class EachWriter:
    """`value` and `rows` give the C for a setting and a buffer of the outer library."""

    def __init__(
        self,
        inner: InnerLibrary,
        outer: Library,
        value: Callable[[Expr], str],
        rows: Callable[[Buffer], str],
    ) -> None:
        self.inner, self.outer, self.value = inner, outer, value
        self.routine, self._rows = inner.routine, rows
        self.positions: dict[str | None, int] = {None: 0}
        self.positions |= {e.name: inner.stored.index(e) for e in inner.outputs}

    def definition(self) -> list[str]:
        inner, stem = self.inner, self.inner.stem
        tables = Tables(f"{stem}_")
        results = [
            self._result(f"cells_{i}", r, tables) for i, r in enumerate(self.routine.results) if r
        ]
        row = self.routine.row.type
        same = Joined(row, None, tuple(Cell(None, column.name) for column in row.columns or ()))
        fields = {
            "model": f"&{stem}_model",
            "code": inner.code_before,
            "constants": inner.constants_before,
            "bind": f"{stem}_bind",
            "take_row": f"{stem}_take_row",
            "row": self._result("row_cells", same, tables),
            "results": tables("px_each_result", "results", results),
            "result_count": len(results),
        }
        return [
            *self._bind(),
            *self._take_row(),
            *tables.define(f"static const px_each {stem}_each", fields),
        ]

    def call(self, store: int) -> list[str]:
        """Statements that leave the phase's own number of a failure in `fault`."""
        inner, value = self.inner, self.value
        vectors = [record(self._data(b), value(b.grid.width)) + "," for b in inner.results]
        arguments = [f"&{inner.stem}_each", "graph", self._data(inner.phase.stores[0])]
        arguments += [value(inner.row_words), scratch_bytes(inner, value(inner.scratch_bytes))]
        arguments += ["results", f"context->stores[{store}].data"]
        return [
            *c.braced("const px_vector results[] =", vectors, "};"),
            *c.call("const int fault = px_run_each", arguments, ";"),
        ]

    def _data(self, store: Storage) -> str:
        assert isinstance(store, Buffer)
        return f"(void *){self._rows(store)}.data"

    def _function(self, name: str, parameters: list[str], body: Iterable[str]) -> list[str]:
        own = f"{self.inner.stem}_context *"
        lines = [f"{own}const inner = ({own})inner_graph;", *body]
        return c.function(f"static void {self.inner.stem}_{name}", parameters, lines)

    def _bind(self) -> list[str]:
        inner, outer = self.inner, f"const {self.outer.stem}_context *"
        body = [f"{outer}const context = ({outer})graph;", "(void)inner, (void)context;"]
        for symbol in self.routine.symbols:
            if member := inner.members.get(symbol.name):
                body.append(f"inner->{member} = {self.value(symbol)};")
        for call, host in inner.callbacks.items():
            given = self.outer.callbacks[call].field
            body.append(f"inner->callbacks.{host.field} = context->callbacks.{given};")
        for entry, store in zip(inner.inputs[1:], inner.phase.stores[1:], strict=False):
            assert isinstance(store, Buffer)
            body += c.call("px_bind_rows", [f"&inner->{entry.member}", self._rows(store)], ";")
        return [
            *c.comment("Gives the inner graph all that is the same for every row."),
            *self._function("bind", ["const px_graph *graph", "px_graph *inner_graph"], body),
        ]

    def _take_row(self) -> list[str]:
        body = ["(void)inner, (void)row;"]
        for column, symbol in self.routine.row_symbols.items():
            if member := self.inner.members.get(symbol.name):
                offset = _offset(self.routine.row.type, column)
                arguments = [f"&inner->{member}", f"row + {offset}", str(symbol.dtype.size)]
                body += c.call("px_copy_bytes", arguments, ";")
        return self._function(
            "take_row", ["px_graph *inner_graph", "const unsigned char *row"], body
        )

    def _result(self, name: str, result: Joined, tables: Tables) -> str:
        columns = result.type.columns or ()
        cells = (self._cell(result, *pair) for pair in zip(columns, result.cells, strict=True))
        listed = tables("px_each_cell", name, cells)
        size = row_dtype(plain_columns(columns)).itemsize
        lists = [f"{listed} + {i}" for i, column in enumerate(columns) if column.is_list]
        return record(
            self.positions[result.source], listed, len(columns), size, ["NULL", *lists][-1]
        )

    def _cell(self, result: Joined, column: Column, cell: Cell) -> str:
        tensor: object = self.positions[cell.output]
        if cell.part is None:
            tensor, start = "PX_ROW_NUMBER", 0
        elif isinstance(cell.part, int):
            start = cell.part * column.dtype.size
        else:
            start = _offset(self.inner.stored[self.positions[cell.output]].tensor.type, cell.part)
        sizes = row_bytes([column]), _item_bytes(column)
        return record(tensor, start, _offset(result.type, column.name), *sizes)
