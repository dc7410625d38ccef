"""Prints a library's context: the struct of all that a run uses, besides the scratch area."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.library.c_tables import declaration
from pixloom.runtime.library.library import ContextVariable, HostCall, Library, TensorEntry

Member = TensorEntry | ContextVariable | HostCall


def print_context(library: Library, about: Callable[[Member], str] | None = None) -> list[str]:
    """`about` gives the comment above a member."""
    sections: dict[str, Iterable[Member]] = {
        "inputs": library.inputs,
        "outputs": library.outputs,
        "taps": library.taps,
        "variables": library.variables,
        "callbacks": library.callbacks.values(),
    }
    lines = ["px_graph graph; /* for the px_graph_ functions; graph.fault tells of a failure */"]
    for name, members in sections.items():
        body = []
        for member in members:
            body += [*(c.comment(about(member)) if about else ()), _declaration(member)]
        lines += c.braced("struct", body, f"}} {name};") if body else []
    lines += [
        "/* Private. */",
        f"int32_t bands[{max(len(library.plan.phases), 1)}];",
        f"px_state states[{max(len(library.states), 1)}];",
        f"px_store stores[{max(library.store_count, 1)}];",
    ]
    fields = library.formulas | {field: value for value, field in library.derived.items()}
    derived = [declaration(value.dtype, f"{field};") for field, value in fields.items()]
    lines += c.braced("struct", derived, "} derived;") if derived else []
    return c.braced("typedef struct", lines, f"}} {library.stem}_context;")


def _declaration(member: Member) -> str:
    if isinstance(member, HostCall):
        return f"px_callback {member.field};"
    if isinstance(member, TensorEntry) or member.is_array:
        return f"px_buffer {member.field};"
    if member.fields:
        return (
            f"struct {{ {declaration(member.dtype, ', '.join(member.fields))}; }} {member.field};"
        )
    sizes = "".join(f"[{size}]" for size in member.shape)
    return declaration(member.dtype, f"{member.field}{sizes};")
