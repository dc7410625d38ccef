"""Prints a library's `px_model`: the constant tables that the generic C functions work from."""

from __future__ import annotations

from collections.abc import Iterable

from pixloom.runtime.compiler import c_text as c
from pixloom.runtime.compiler.c_text import string_literal as text
from pixloom.runtime.emit.c_header import ORIGIN
from pixloom.runtime.emit.library import Entry, Library, Variable
from pixloom.runtime.ir.dtypes import DType, string


def dtype_name(dtype: DType) -> str:
    return f"PX_{dtype.name.upper()}"


def record(*items: object) -> str:
    """A struct's or an array's initialiser. A truth value is spelt as in C."""
    words = (str(item).lower() if isinstance(item, bool) else str(item) for item in items)
    return f"{{{', '.join(words)}}}"


class Tables:
    """Appends constant arrays to `lines`. An empty one is left out, since C has none."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def __call__(self, kind: str, name: str, rows: Iterable[str]) -> str:
        """The expression for the array's address."""
        if not (items := [row + "," for row in rows]):
            return "NULL"
        self.lines += [*c.braced(f"static const {kind} {name}[] =", items, "};"), ""]
        return name


def print_model(library: Library) -> list[str]:
    table, context, positions = Tables(), f"{library.stem}_context", library.positions

    def offset(member: str) -> str:
        return f"offsetof({context}, {member})"

    def tensor(position: int, entry: Entry) -> str:
        kind, columns = entry.tensor.type, []
        for i, column in enumerate(kind.columns or ()):
            labels = column.labels or ()
            listed = table("char *const", f"labels_{position}_{i}", map(text, labels))
            columns.append(record(text(column.name), dtype_name(column.dtype), len(labels), listed))
        return record(
            text(entry.name), f"PX_{entry.role.upper()}", dtype_name(kind.dtype), kind.rank,
            kind.channels, record(*entry.fixed or [0]), offset(entry.member) if entry.field else 0,
            table("px_column", f"columns_{position}", columns),
        )  # fmt: skip

    def variable(v: Variable) -> str:
        low, high = (0, 0) if v.dtype is string else v.bounds
        return record(
            text(v.path), dtype_name(v.dtype), len(v.values), float(low), float(high),
            v.parameter.odd, offset(f"variables.{v.field}"), v.is_array,
        )  # fmt: skip

    def ports(tensors: Iterable[str]) -> tuple[int, str]:
        known = [positions[name] for name in tensors if name in positions]
        return len(known), f"(const int[]){record(*known)}" if known else "NULL"

    nodes = []
    for node in library.model.flat.nodes.values():
        (takes, inputs), (gives, outputs) = (
            ports(node.inputs.values()),
            ports(node.outputs.values()),
        )
        nodes.append(record(text(node.name), text(node.operation), takes, gives, inputs, outputs))
    named = {entry.name for entry in library.tensors}
    lists = {
        "tensors": ("px_tensor_info", [tensor(*item) for item in enumerate(library.tensors)]),
        "aliases": (
            "px_alias",
            [record(text(name), at) for name, at in positions.items() if name not in named],
        ),
        "nodes": ("px_node_info", nodes),
        "variables": ("px_variable_info", [variable(v) for v in library.variables]),
        "callbacks": (
            "px_callback_info",
            [
                record(text(h.name), text(h.routine.name), offset(f"callbacks.{h.field}"))
                for h in library.callbacks.values()
            ],
        ),
        "phases": ("char *const", [text(phase.name) for phase in library.plan.phases]),
    }
    fields: dict[str, object] = {
        "version": "PX_GRAPH_VERSION",
        "name": text(library.document.name),
        "origin": text(ORIGIN),
        "context_bytes": f"sizeof({context})",
    }
    for name, (kind, rows) in lists.items():
        fields["alias_count" if name == "aliases" else f"{name[:-1]}_count"] = len(rows)
        fields[name] = table(kind, name, rows)
    failures = (record(text(phase.name), text(message)) for phase, message in library.failures)
    fields |= {
        "failures": table("px_failure", "failures", failures),
        "extents": offset("extents"),
        "stores": offset("stores"),
        "state_count": len(library.job.states),
        "store_count": library.store_count,
    } | {name: name for name in ("set_defaults", "measure", "run_band")}
    members = [f".{name} = {value}," for name, value in fields.items()]
    return [*table.lines, *c.braced(f"const px_model {library.stem}_model =", members, "};"), ""]
