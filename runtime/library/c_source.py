"""Puts a library's C together: as one text that stands alone, or as units for Python to load.

Both have the same phases, context, frame functions and tables. They differ in who supplies the
model's `code`, `constants` and defaults: the text itself, or Python.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.phases import BASE_HEADER, print_plan
from pixloom.runtime.library.c_context import print_context
from pixloom.runtime.library.c_frame import Code, phase_title, print_frame
from pixloom.runtime.library.c_model import ModelWriter
from pixloom.runtime.library.c_tables import constant
from pixloom.runtime.library.library import Library

INCLUDE = '#include "pixloom_bind.h"'
HEADERS = (BASE_HEADER, "pixloom_bind.h", "pixloom_each.h", "pixloom_frame.h",
           "pixloom_graph.h", "pixloom_model.h", "pixloom_threads.h")  # fmt: skip
"""The support files that a library and its callers include."""
EXPORTS = "pixloom_exports.c"
"""The runtime as the binding calls it."""


def print_phases(library: Library, linkage: str = "static", names: c.Names | None = None) -> Code:
    """The code of a library's phases and of its inner libraries', in the order of its `code`."""
    names = names or c.Names()
    plans = (print_plan(member.plan, linkage, names) for member in library.family)
    return {phase: text for code in plans for phase, text in code.items()}


def print_standalone(
    model: ModelWriter, names: c.Names | None = None, interface: Sequence[str] = ()
) -> list[str]:
    """All of a library that follows its context. Libraries in one file share their `names`."""
    library, lines = model.library, []
    code = print_phases(library, "static", names)
    for number, phase in (
        pair for member in library.family for pair in enumerate(member.plan.phases)
    ):
        if phase in code:
            title = c.comment(f"---- {phase_title(number, phase)} ----")
            lines += [*title, "", code[phase].struct, code[phase].text]
    functions, table = [phase.name for phase in code.values()], f"{library.stem}_code_at_level_"
    head = f"const px_phase_pointer PX_AT_LEVEL({table}, PX_LEVEL)[] ="
    lines += ["#ifdef PX_LEVEL", *c.braced(head, [f"{f}," for f in functions or ["NULL"]], "};")]
    lines += ["#else", f"extern const px_phase_pointer {table}1[], {table}2[];", ""]
    lines += ["/* ---- The frame ---- */", "", *print_frame(library, code)]
    constants = [
        model.tables.data(buffer.dtype, f"constant_{i}", data.content)
        for i, (buffer, data) in enumerate(
            pair for m in library.family for pair in m.constants.items()
        )
    ]
    model.fields["constants"] = model.tables("void *const", "constants", constants)
    model.fields["code"] = model.tables("px_phase_pointer", "code", functions)
    model.fields["levels"] = f"PX_LEVELS_OF({table})"
    _add_defaults(model)
    return [*lines, "/* ---- The description ---- */", "", *model.lines(), *interface, "#endif", ""]


def _add_defaults(model: ModelWriter) -> None:
    library, body = model.library, []
    for i, variable in enumerate(library.variables):
        if variable.is_array:
            table = model.tables.numbers(variable.dtype, f"default_{i}", variable.values)
            body.append(f"context->variables.{variable.field}.data = (void *)(uintptr_t){table};")
            if variable.parameter.shape:
                body.append(f"context->variables.{variable.field}.shape[0] = {variable.shape[0]};")
        for symbol, value in zip(variable.symbols, variable.values, strict=False):
            body.append(f"context->{library.members[symbol]} = {constant(value, variable.dtype)};")
    if body:
        name, kind = f"{library.stem}_set_defaults", f"{library.stem}_context *"
        body.insert(0, f"{kind}const context = ({kind})graph;")
        model.tables.lines += c.function(f"static void {name}", ["px_graph *graph"], body)
        model.fields["set_defaults"] = name


def print_models(libraries: Iterable[Library]) -> str:
    """One file with several libraries, of which only each `STEM_model` is public."""
    lines, names = [INCLUDE, ""], c.Names()
    for library in libraries:
        lines += [*print_context(library), "", *print_standalone(ModelWriter(library), names)]
    return "\n".join(lines)


def print_model_list(libraries: Sequence[Library]) -> str:
    """The array in which the binding finds the models of a shared library."""
    models = ", ".join(f"&{library.stem}_model" for library in libraries)
    return f"PX_EXPORT const px_model *const pxl_models[] = {{{models}}};\n"


def print_loadable(library: Library, code: Code) -> str:
    """All but the phases, for a unit that has `INCLUDE` and the phases' structs before it."""
    lines = [*print_context(library), *print_frame(library, code), *ModelWriter(library).lines()]
    return "\n".join([*lines, print_model_list([library])])
