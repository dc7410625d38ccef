"""Prints an executable's `main.c`: its programs, their files and the display layout."""

from __future__ import annotations

from collections.abc import Sequence

from pixloom.runtime.compiler import c_text as c
from pixloom.runtime.compiler.c_text import string_literal as text
from pixloom.runtime.documents import schema
from pixloom.runtime.emit.c_header import ORIGIN
from pixloom.runtime.emit.c_model import Tables, record
from pixloom.runtime.emit.library import Library
from pixloom.runtime.emit.subject import Subject
from pixloom.runtime.model.validation import inlet_of


def _inlet(program: int, tensor: int, entry: schema.Input | schema.Inlet) -> str:
    inlet = inlet_of(entry)
    fields = [f".program = {program}", f".tensor = {tensor}"]
    fields += [".converts = true"] * bool(inlet.read_as)
    fields += [f".bits = {inlet.bits}"] * bool(inlet.bits)
    if raw := inlet.raw:
        layout = record(text(raw.format), raw.width, raw.height, raw.stride or 0, raw.offset)
        fields.append(f".raw = {layout}")
    return record(*fields)


def print_main(subject: Subject, libraries: Sequence[Library]) -> str:
    table = Tables()
    inlets, outlets, shown = [], [], {}
    for program, library in enumerate(libraries):
        for tensor, entry in enumerate(library.stored):
            if entry.role == "input":
                inlets.append(_inlet(program, tensor, library.document.sources[entry.name]))
            elif entry.role == "output":
                file_type = getattr(library.document.sinks[entry.name], "type", "")
                outlets.append(record(program, tensor, text(file_type)))
            if entry.role in ("input", "output"):
                shown[f"{library.document.name}.{entry.name}"] = (program, tensor)
    display = subject.display
    panes = [
        record(*shown[pane.show], *(max(-(1 << 30), min(at, 1 << 30)) for at in pane.at))
        for pane in (display.panes if display else ())
    ]
    fields: dict[str, object] = {"name": text(subject.name)}
    for name, kind, rows in (
        ("program", "px_model *const", [f"&{library.stem}_model" for library in libraries]),
        ("inlet", "px_inlet", inlets),
        ("outlet", "px_outlet", outlets),
        ("pane", "px_pane", panes),
    ):
        fields |= {f"{name}_count": len(rows), f"{name}s": table(kind, f"{name}s", rows)}
    if display:
        fields |= {"display_width": display.size[0], "display_height": display.size[1]}
    members = [f".{name} = {value}," for name, value in fields.items()]
    lines = [
        *c.comment(f"{ORIGIN}: the executable {subject.name}."),
        '#include "pixloom_main.h"',
        "",
        *(f'#include "{library.stem}.h"' for library in libraries),
        "",
        *table.lines,
        *c.braced("static const px_application application =", members, "};"),
        "",
        *c.function(
            "int main", ["int argc", "char **argv"], ["return px_main(&application, argc, argv);"]
        ),
    ]
    return "\n".join(lines)
