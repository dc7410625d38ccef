"""The README of an emitted folder."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections.abc import Sequence
from functools import partial

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.emit import onnx_glue
from pixloom.runtime.emit.c_header import ORIGIN, constant, describe_tensor, describe_variable
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import OWNERSHIP
from pixloom.runtime.emit.onnx_calls import networks_of
from pixloom.runtime.library.library import TensorEntry


def _code(name: str) -> str:
    """A name inside a Markdown table."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return fence + padding + name.replace("|", "\\|") + padding + fence


def _file_for(entry: TensorEntry) -> str:
    kind = entry.tensor.type.item or entry.tensor.type
    if kind.columns is not None:
        return f"{entry.field}.csv"
    netpbm = kind.is_image and kind.dtype.name in ("u8", "u16")
    suffix = {1: "pgm", 2: "pam", 3: "ppm", 4: "pam"}.get(kind.channels) if netpbm else None
    return f"{entry.field}.{suffix or 'npy'}"


def _listing(library: DocumentLibrary) -> list[str]:
    rows: list[tuple[str, ...]] = [
        (entry.name, entry.role, entry.member, describe_tensor(entry))
        for entry in (*library.inputs, *library.outputs, *library.taps)
    ]
    rows += [
        (v.path, "variable", f"variables.{v.field}", describe_variable(v))
        for v in library.variables
    ]
    rows += [
        (h.name, "callback", f"callbacks.{h.field}", f"the host kernel {h.routine.name}")
        for h in library.callbacks.values()
    ]
    return [
        f"## {library.stem}.h",
        "",
        f"| Name | Is | In `{library.stem}_context` | Type |",
        "| --- | --- | --- | --- |",
        *(
            "| {} | {} | `{}` | {} |".format(_code(name), role, member, kind.replace("|", "\\|"))
            for name, role, member, kind in rows
        ),
        "",
    ]


def _example(library: DocumentLibrary) -> list[str]:
    """A function that runs a first frame: in static memory if the sizes are fixed."""
    stem, is_static = library.stem, library.has_fixed_sizes
    arrays, parameters, body = [f"static {stem}_context context;"], [], [f"{stem}_init(&context);"]
    if networks_of(library):
        arrays.append("static px_networks networks;")
        body.append(f"if ({stem}_open_networks(&networks, &context.graph, 1)) return -1;")
    for entry in library.inputs:
        given, member = entry.member.replace(".", "_"), f"context.{entry.member}"
        if entry.tensor.type.is_image:
            sides = [f"{entry.member}_width", f"{entry.member}_height"]
            sides = [constant(library, s) if is_static else s.replace(".", "_") for s in sides]
            parameters += [
                f"const void *{given}",
                *(f"int32_t {s}" for s in sides if not is_static),
            ]
            body += c.call(f"{member} = px_image", [given, *sides, "0"], ";")
        elif entry.name in library.fixed_shapes:
            parameters.append(f"void *{given}")
            body.append(f"{member}.data = {given};")
        else:
            parameters.append(f"px_buffer {given}")
            body.append(f"{member} = {given};")
    if is_static:
        arrays.append(f"static uint8_t scratch[{stem}_scratch_size];")
        for entry in (*library.outputs, *library.taps):
            array, size = entry.member.replace(".", "_"), constant(library, f"{entry.member}_size")
            arrays.append(f"static _Alignas(8) uint8_t {array}[{size}];")
            body.append(f"context.{entry.member}.data = {array};")
        body.append(f"return {stem}_run(&context, scratch, sizeof scratch, NULL);")
    else:
        arrays.append("static void *scratch; /* it holds the outputs too */")
        body += [
            f"const size_t bytes = {stem}_scratch_bytes(&context, 1);",
            "scratch = malloc(bytes);",
            f"return {stem}_run(&context, scratch, bytes, NULL);",
        ]
    includes = [*["#include <stdlib.h>", ""] * (not is_static), f'#include "{stem}.h"']
    function = c.function("int first_frame", parameters or ["void"], body)
    return ["```c", *includes, "", *arrays, "", *filter(None, function), "```", ""]


def _as_library(libraries: Sequence[DocumentLibrary]) -> list[str]:
    first = libraries[0]
    sources = ", ".join(f"`{library.stem}.c`" for library in libraries)
    needs = (
        f"Add {sources} to your build, with the `.h` files of this folder. It needs gcc or clang, "
        "C11 and a little-endian processor. It calls no `malloc`, and has no variables of its own."
    )
    after = (
        f"For each further frame, call `{first.stem}_run` again. It returns `PX_OK`, or else "
        f"`context.graph.fault` says why not. The result is at `context.{first.outputs[0].member}"
        ".data`. `pixloom_threads.h` runs it on threads, and `pixloom_graph.h` drives it by name."
    )
    after += " Emit with `--size` for a scratch area of a constant size." * (
        not first.has_fixed_sizes
    )
    wrapped = partial(textwrap.wrap, width=90, break_long_words=False, break_on_hyphens=False)
    return [
        "## In your own program", "", *wrapped(needs), "", *_example(first), *wrapped(after), "",
    ]  # fmt: skip


def readme(emittable: Emittable, libraries: Sequence[DocumentLibrary], executable: bool) -> str:
    lines = [f"# {_code(emittable.name)}", "", f"{ORIGIN}. `make` or CMake builds it.", ""]
    lines += [OWNERSHIP, "The support files are under MIT-0, which asks for no credit.", ""]
    if glue := onnx_glue.sources(libraries):
        lines += [
            f"`{'`, `'.join(glue)}` needs ONNX Runtime 1.16 or later. Unless the system has it,",
            f"set `{onnx_glue.ROOT_VARIABLE}` to the folder with its `include/` and `lib/`.",
            "A program of your own links with `-lonnxruntime`. The `.onnx` files are compiled in.",
            "",
        ]
    if executable:
        inlets = [_file_for(entry) for library in libraries for entry in library.inputs]
        outlets = [_file_for(entry) for library in libraries for entry in library.outputs]
        command = [shlex.quote(f"./{emittable.name}"), *inlets, *outlets]
        command += ["--display display.ppm"] * bool(emittable.display)
        lines += ["    make", f"    {' '.join(command)}", ""]
        lines += [
            "It takes a file for each inlet and then for each outlet: Netpbm, `.npy`, raw frames,",
            "CSV for a table, and PNG if libpng was found. Concatenated frames are a sequence, and",
            "`-` is a pipe. `--set NAME=VALUE` changes a variable, and `--help` tells the rest.",
            "",
        ]
    lines += _as_library(libraries)
    return "\n".join([*lines, *(line for library in libraries for line in _listing(library))])
