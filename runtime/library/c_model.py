"""Prints a library's `px_model`: the constant tables that the runtime works from."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from pixloom.runtime.compiler.printing.text import string_literal as text
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.tables import row_dtype
from pixloom.runtime.ir.tensors import Column, TensorType, plain_columns, row_bytes
from pixloom.runtime.library.c_tables import Tables, dtype_name, members, record
from pixloom.runtime.library.library import (
    ContextVariable,
    Failure,
    InnerLibrary,
    Library,
    TensorEntry,
)


class ModelWriter:
    """Starts with all that a run needs. Emit adds what only a reader of the model does."""

    def __init__(self, library: Library, fused: Sequence[TensorEntry] = ()) -> None:
        stem, phases = library.stem, library.plan.phases
        self.library, self.tables = library, Tables(f"{stem}_")
        self.fields: dict[str, object] = {
            "version": "PX_GRAPH_VERSION",
            "name": text(stem),
            "origin": text(""),
            "context_bytes": f"sizeof({stem}_context)",
        }
        tensors = [self._tensor(*item) for item in enumerate([*library.stored, *fused])]
        callbacks = [
            record(
                text(host.name), text(host.routine.name), self._offset(f"callbacks.{host.field}"),
                host.phase, len(host.routine.inputs), len(host.routine.outputs), host.depth,
            )
            for host in library.callbacks.values()
        ]  # fmt: skip
        self.add_list("px_tensor_info", "tensors", "tensor_count", tensors)
        variables = [self._variable(variable) for variable in library.variables]
        self.add_list("px_variable_info", "variables", "variable_count", variables)
        self.add_list("px_callback_info", "callbacks", "callback_count", callbacks)
        self.add_list("char *const", "phases", "phase_count", [text(p.name) for p in phases])
        self.fields |= {
            "failures": self.tables("px_failure", "failures", map(_failure, library.failures)),
            **{name: self._offset(name) for name in ("bands", "states", "stores")},
            "state_count": len(library.states),
            "store_count": library.store_count,
            "measure": f"{stem}_find_sizes",
            "run_band": f"{stem}_dispatch",
        }

    def add_list(self, kind: str, name: str, count: str, rows: Sequence[str]) -> None:
        self.fields |= {count: len(rows), name: self.tables(kind, name, rows)}

    def lines(self) -> list[str]:
        linkage = "static " * isinstance(self.library, InnerLibrary)
        return self.tables.define(f"{linkage}const px_model {self.library.stem}_model", self.fields)

    def _offset(self, member: str) -> str:
        return f"offsetof({self.library.stem}_context, {member})"

    def _tensor(self, position: int, entry: TensorEntry) -> str:
        kind = entry.tensor.type
        columns = kind.columns or ()
        return f"[{position}] = " + members(
            name=text(entry.name), role=f"PX_{entry.role.upper()}", dtype=dtype_name(kind.dtype),
            rank=kind.rank, channels=kind.channels, fixed=any(entry.fixed) and record(*entry.fixed),
            offset=self._offset(entry.member) if entry.field else None,
            columns=self._columns(str(position), columns),
            column_count=len(columns), record_bytes=row_dtype(plain_columns(columns)).itemsize,
            item=kind.item and self._item(position, entry.name, kind.item),
        )  # fmt: skip

    def _item(self, position: int, name: str, kind: TensorType) -> str:
        info = members(
            name=text(name), dtype=dtype_name(kind.dtype), rank=kind.rank, channels=kind.channels
        )
        return self.tables("px_tensor_info", f"item_{position}", [info])

    def _columns(self, suffix: str, columns: tuple[Column, ...], named: bool = True) -> str:
        offsets: Any = row_dtype(plain_columns(columns)).fields
        described = []
        for i, column in enumerate(columns):
            labels, items = column.labels or (), column.items or ()
            fields = items if isinstance(items, tuple) else (Column("value", items),)
            described.append(
                record(
                    text(column.name) if named else "NULL", dtype_name(column.dtype), len(labels),
                    self.tables("char *const", f"labels_{suffix}_{i}", map(text, labels)),
                    offsets[column.name][1],
                    self._columns(f"{suffix}_{i}", fields, named=fields is items),
                    len(fields), row_bytes(fields) if column.is_list else 0,
                )
            )  # fmt: skip
        return self.tables("px_column", f"columns_{suffix}", described)

    def _variable(self, v: ContextVariable) -> str:
        low, high = (0, 0) if v.dtype is string else v.bounds
        return members(
            name=text(v.path), dtype=dtype_name(v.dtype), count=prod(v.shape),
            low=repr(float(low)), high=repr(float(high)), odd=v.parameter.odd,
            offset=self._offset(f"variables.{v.field}"), is_array=v.is_array,
        )  # fmt: skip


def _failure(failure: Failure) -> str:
    node, message, port, full, values = failure
    where = f"{node}.{port}" if port else node
    return record(text(where), text(node), text(port or ""), text(message), full, values)
