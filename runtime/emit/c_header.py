"""Prints a library's header: its context, and the functions that run it."""

from __future__ import annotations

from functools import partial

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.emit import onnx_calls
from pixloom.runtime.emit.c_rows import print_rows
from pixloom.runtime.emit.floats import uses_floats
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import OWNERSHIP
from pixloom.runtime.ir.dtypes import boolean, string
from pixloom.runtime.language.shapes import shape_name
from pixloom.runtime.library.c_context import Member, print_context
from pixloom.runtime.library.library import ContextVariable, HostCall, TensorEntry

ORIGIN = "Emitted by Pixloom"
"""Every source starts with this, and every build of one holds it."""


def functions(stem: str) -> dict[str, tuple[str, str, str, str]]:
    """For each public function: its help, its result, its further parameters, and its call."""
    area, graph = "void *scratch, size_t bytes", "&context->graph"
    return {
        "init": (
            "Clears the context, and gives the variables the document's values.",
            "int", "", f"px_graph_create(&graph, &{stem}_model, context, sizeof *context)",
        ),
        "measure": (
            "Checks the inputs' shapes and the variables, and sets the outputs' shapes.",
            "int", "", f"px_graph_measure({graph})",
        ),
        "scratch_bytes": (
            "The scratch area that the present shapes, variables and buffers need, or 0 after a "
            "fault. It also sets the outputs' shapes.",
            "size_t", "int workers", f"px_graph_scratch_bytes({graph}, workers)",
        ),
        "run": (
            "One frame: on a pool's threads, or with NULL on this one.",
            "int", f"{area}, const px_pool *pool",
            f"px_graph_run_frame({graph}, scratch, bytes, pool)",
        ),
        "reset": ("Makes the next frame a first one.", "void", "", f"px_graph_reset({graph})"),
        "begin": (
            "The same frame, phase by phase. Begin; for each phase in order, run all of its bands, "
            "on any threads; then end, with 0 or the first failure. Bands that run at the same "
            "time need different workers.",
            "int", f"{area}, int workers", f"px_graph_begin({graph}, scratch, bytes, workers)",
        ),
        "bands": ("", "int", "int phase", f"px_graph_bands({graph}, phase)"),
        "run_band": (
            "", "int", "int phase, int band, int worker",
            f"px_graph_run_band({graph}, phase, band, worker)",
        ),
        "end": ("", "int", "int status", f"px_graph_end({graph}, status)"),
    }  # fmt: skip


def prototype(stem: str, name: str) -> tuple[str, list[str]]:
    _, result, more, _ = functions(stem)[name]
    const = "const " * (name in ("bands", "run_band"))
    parameters = [f"{const}{stem}_context *context", *filter(None, more.split(", "))]
    return f"{result} {stem}_{name}", parameters


def banner(library: DocumentLibrary) -> list[str]:
    return c.comment(f"{ORIGIN} from {library.origin}. {OWNERSHIP} {library.document.body.note}")


def constant(library: DocumentLibrary, name: str) -> str:
    """The macro for one of the sizes of static memory, such as `inputs.photo_width`."""
    return f"{library.stem}_{name.replace('.', '_')}"


def _static_memory(library: DocumentLibrary) -> list[str]:
    if not library.has_fixed_sizes:
        return []
    buffers = library.buffer_bytes(library.fixed_shapes)
    sizes = {"scratch_size": library.scratch_bytes(library.fixed_shapes, workers=1)}
    for entry in library.inputs:
        if entry.tensor.type.is_image:
            height, width = library.fixed_shapes[entry.name]
            sizes |= {f"{entry.member}_width": width, f"{entry.member}_height": height}
    sizes |= {f"{member}_size": size for member, size in buffers.items()}
    about = (
        "For static allocation, in bytes and pixels. They hold on one thread, with the variables "
        "as emitted and a buffer for each output. A run that needs more scratch fails with "
        "PX_ERROR_SCRATCH."
    )
    names = (constant(library, name) for name in sizes)
    return [*c.comment(about), *map("#define {} {}".format, names, sizes.values()), ""]


def print_header(library: DocumentLibrary) -> str:
    stem, guard = library.stem, f"PIXLOOM_EMITTED_{library.stem.upper()}_H"
    lines = [*banner(library), f"#ifndef {guard}", f"#define {guard}", ""]
    lines += ['#include "pixloom_graph.h"', "", "#ifdef __cplusplus", 'extern "C" {', "#endif", ""]
    lines += [f"enum {{ {stem}_phase_count = {len(library.plan.phases)} }};", ""]
    lines += _static_memory(library)
    if fixed := ", ".join(sorted(library.model.fixed)):
        about = f"It uses no floating point, since these parameters are constants: {fixed}."
        lines += [*c.comment(f"{about} To change one at run time, wire a variable to it."), ""]
    elif not uses_floats(library.job):
        lines += ["/* It uses no floating point. */", ""]
    lines += c.comment(
        "All that a run reads and writes, besides the scratch area. Functions return PX_OK or a "
        "negative PX_ERROR code."
        + " This graph keeps state from frame to frame at the start of the scratch area: pass the "
        "same area each time, and leave it untouched in between. Another size of image makes a "
        "first frame, and so does another area, unless px_graph_move_state carried the state over."
        * bool(library.job.states)
    )
    lines += [*print_context(library, partial(_about, library)), *print_rows(library)]
    for name, (help_text, *_) in functions(stem).items():
        lines += ["", *c.comment(help_text)] if help_text else []
        lines += c.call(*prototype(stem, name), ";")
    lines += [
        "",
        *onnx_calls.declarations(library),
        "/* For px_graph_create: the graph's tensors, nodes and variables, by name. */",
    ]
    lines += [f"extern const px_model {stem}_model;", ""]
    return "\n".join([*lines, "#ifdef __cplusplus", "}", "#endif", "", "#endif", ""])


def describe_tensor(entry: TensorEntry) -> str:
    kind = entry.tensor.type
    if kind.columns is not None:
        return str(kind)
    sizes = ", ".join(str(size or "any") for size in entry.fixed)
    return f"{kind}" + (f" of shape ({sizes})" if any(entry.fixed) else "")


def describe_variable(variable: ContextVariable) -> str:
    if shape := variable.parameter.shape:
        return f"{shape_name(shape)} of {', '.join(variable.fields) or 'f32 pairs of x and y'}"
    text = f"{variable.dtype}" + "".join(f"[{size}]" for size in variable.shape)
    if variable.parameter.low is not None and variable.dtype not in (boolean, string):
        text += ", from {} to {}".format(
            *(_exactly(bound, variable) for bound in variable.parameter.bounds)
        )
    return text + ", odd" * variable.parameter.odd


def _exactly(bound: float, variable: ContextVariable) -> str:
    """With all the digits that tell it from its neighbours."""
    return repr(float(bound)).removesuffix(".0") if variable.dtype.is_float else str(int(bound))


def _note(library: DocumentLibrary, name: str) -> str:
    document = library.document
    blocks = (document.section(s).get(name) for s, block in document.blocks if block == name)
    return " ".join(block.note for block in blocks if block)


def _about(library: DocumentLibrary, member: Member) -> str:
    if isinstance(member, HostCall):
        return _describe_callback(member)
    if isinstance(member, TensorEntry):
        return f"{member.name}: {describe_tensor(member)}. {_note(library, member.name)}"
    text = f"{member.path}: {describe_variable(member)}. {_note(library, member.path)}"
    if member.is_array and member.parameter.shape:
        return f"{text.rstrip()} Point its data at other pairs, and set shape[0] to their number."
    return text + " Point its data at other values to change it." * member.is_array


def _describe_callback(callback: HostCall) -> str:
    routine = callback.routine
    sides = (
        ", ".join(f"{i} {operand.name} ({operand.type})" for i, operand in enumerate(operands))
        for operands in (routine.inputs, routine.outputs)
    )
    text = "{}: the host kernel {}. Inputs: {}. Outputs: {}.".format(
        callback.name, routine.name, *sides
    )
    fixed = ", ".join(
        f"{name}={getattr(value, 'name', value)}" for name, value in routine.fixed.items()
    )
    text += " It is called for each row of a table, in order." * bool(callback.depth)
    return text + f" Fixed: {fixed}." * bool(fixed)
