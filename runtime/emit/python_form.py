"""The Python form: a package with a typed function for each library, over the emitted C."""

from __future__ import annotations

import hashlib
import re
import sys
import textwrap
from collections.abc import Sequence
from importlib.resources import files as package_files

import numpy as np

from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.compiler.printing.text import indented
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit.c_header import ORIGIN, describe_tensor, describe_variable
from pixloom.runtime.emit.c_source import library_files
from pixloom.runtime.emit.compiling import BuildFolder, in_build_folder
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import OWNERSHIP, licensed
from pixloom.runtime.emit.log import Log
from pixloom.runtime.emit.package_loader import PLATFORM
from pixloom.runtime.ir.tensors import plain_columns
from pixloom.runtime.library.c_source import EXPORTS, print_model_list
from pixloom.runtime.library.library import ContextVariable, TensorEntry
from pixloom.runtime.library.loader import describe
from pixloom.runtime.library.names import Fields

_COPIED = (
    "cores", "ir/sequences", "ir/tables", "library/arrays", "library/exports", "library/binding",
    "emit/package_loader",
)  # fmt: skip
"""The modules of the runtime that a package carries. They import only NumPy and each other."""

_X86_LEVELS = ("x86_64_v2", "x86_64_v3", "x86_64_v4+avx512vbmi+avx512vnni")
"""In the order of `pxl_cpu_level`, so that the package is fast on any CPU since 2009."""

_MAKEFILE = f"""\
# {ORIGIN}. Builds the package's C for a platform that it has no build for.
CFLAGS ?= -O3 -march=native
FLAGS = -std=c11 -ffp-contract=off -fno-math-errno -shared -fPIC -pthread

native-{{checksum}}.so: $(wildcard c/*)
\t$(CC) $(CFLAGS) $(FLAGS) c/*.c -o $@ -lm
"""


def python_files(libraries: Sequence[DocumentLibrary], log: Log) -> dict[str, bytes]:
    sources = library_files(libraries)
    includes = "".join(f'#include "{library.stem}.h"\n' for library in libraries)
    sources["pixloom_models.c"] = f"{includes}\n{print_model_list(libraries)}"
    sources[EXPORTS] = licensed(EXPORTS, support_file(EXPORTS))
    checksum = hashlib.sha256(repr(sources).encode()).hexdigest()[:12]
    texts = {f"c/{file}": text for file, text in sources.items()} | {
        "__init__.py": _module(libraries, checksum),
        **{f"_{module.rpartition('/')[2]}.py": _copy(module) for module in _COPIED},
        "py.typed": "",
        "Makefile": _MAKEFILE.format(checksum=checksum),
    }
    found = {file: text.encode() for file, text in texts.items()}
    levels = _X86_LEVELS if zig.IS_X86 else ("baseline",)
    flags = zig.code_flags(sys.platform, zig.IS_X86)
    units = [file for file in sources if file.endswith(".c") and file != EXPORTS]
    builds = {f"native-{PLATFORM}-{i}.so": cpu for i, cpu in enumerate(levels)}

    def compile_all(work: BuildFolder) -> dict[str, bytes]:
        # The runtime needs the system's headers, which the flags for linking would hide.
        work.zig("cc", *flags, f"-mcpu={levels[0]}", "-c", EXPORTS, "-o", "exports.o")
        links = zig.link_flags(sys.platform, zig.IS_X86, work.root)
        common = ("cc", *flags, *links, *units, "exports.o")
        work.zig_in_parallel(
            [(*common, f"-mcpu={cpu}", "-o", file) for file, cpu in builds.items()]
        )
        return {file: (work.root / file).read_bytes() for file in builds}

    return found | in_build_folder(sources, log, compile_all)


def _copy(module: str) -> str:
    """A module's text, with its imports turned to the copies beside it."""
    text = package_files("pixloom.runtime").joinpath(f"{module}.py").read_text("utf-8")
    text = re.sub(r"(?m)^from pixloom[\w.]*\.(\w+) import", r"from ._\1 import", text)
    return licensed(f"{module}.py", text)


def _docstring(paragraphs: Sequence[str], indent: str) -> str:
    def line(text: str) -> str:
        shown = "".join(c if c.isprintable() else " " for c in text)
        wrapped = textwrap.fill(shown, 92, subsequent_indent="    ")
        return wrapped.replace("\\", "\\\\").replace('"', '\\"')

    return textwrap.indent('"""' + "\n".join(map(line, paragraphs)).strip() + '\n"""', indent)


def _module(libraries: Sequence[DocumentLibrary], checksum: str) -> str:
    exported = ["Callback", "State", *(library.stem for library in libraries)]
    parts = [
        f'"""{ORIGIN}. It needs only NumPy. {OWNERSHIP}"""',
        "",
        "import typing as _typing",
        "",
        "import numpy as _np",
        "from numpy.typing import ArrayLike, NDArray",
        "",
        "from . import _binding, _package_loader",
        "from ._binding import Callback",
        "from ._package_loader import State",
        "",
        f"__all__ = {exported!r}",
    ]
    for number, library in enumerate(libraries):
        parts += ["", *_function(number, library, checksum)]
    return "\n".join(parts) + "\n"


def _array_type(entry: TensorEntry) -> str:
    kind = entry.tensor.type
    if kind.item:
        return f"list[NDArray[_np.{kind.item.dtype.numpy.name}]]"
    return f"NDArray[_np.{'void' if kind.columns else kind.dtype.numpy.name}]"


def _definition(number: int, library: DocumentLibrary, checksum: str) -> list[str]:
    """The `Function` that a library's typed function calls."""
    takes, gives, states, callbacks, steady = describe(library)
    interface = []
    for forms in (takes, gives, states):
        listed = [f"    _binding.TensorForm{tuple(form)!r}," for form in forms]
        interface += ["[", *listed, "],"] if listed else ["[],"]
    interface += [f"{callbacks!r},", f"{steady},"]
    tables = {
        entry.name: plain_columns(columns)
        for entry in (*library.outputs, *library.taps)
        if (columns := entry.tensor.type.columns)
    }
    sequences = {
        entry.name: (item.dtype.numpy.name, item.rank, item.channels)
        for entry in (*library.outputs, *library.taps)
        if (item := entry.tensor.type.item)
    }
    arguments = [f"{checksum!r},", f"{number},", "_binding.Interface(", *indented(interface), "),"]
    head = f"_{library.stem.upper()}_FUNCTION = _package_loader.Function("
    return [head, *indented([*arguments, f"{tables!r},", f"{sequences!r},"]), ")"]


def _keyword(variable: ContextVariable, name: str, stem: str) -> tuple[str, list[str]]:
    """A variable's parameter, and the lines that define its default if that is an array."""
    dtype = variable.dtype
    value = np.array(variable.values, object).reshape(variable.shape).tolist()
    if variable.is_array:
        default, numpy = f"_{stem.upper()}_{name}", f"_np.{dtype.numpy.name}"
        content = np.array(value, dtype.numpy).tobytes()
        definition = f"{default} = _np.frombuffer({content!r}, {numpy}).reshape({variable.shape})"
        return f"{name}: NDArray[{numpy}] = {default}", [definition]
    plain = {"b": "bool", "O": "str", "f": "float"}.get(dtype.numpy.kind, "int")
    return f"{name}: {'ArrayLike' if variable.shape else plain} = {value!r}", []


def _function(number: int, library: DocumentLibrary, checksum: str) -> list[str]:
    stem, names = library.stem, Fields(("threads", "state"))
    gives = [*library.outputs, *library.taps]
    graph = _definition(number, library, checksum)
    inputs = [names(entry, entry.name) for entry in library.inputs]
    parameters = [f"{n}: {_array_type(e)}" for n, e in zip(inputs, library.inputs, strict=True)]
    parameters.append("*")
    helps = [f"{n}: {describe_tensor(e)}" for n, e in zip(inputs, library.inputs, strict=True)]
    callbacks, variables = [], []
    for callback in library.callbacks.values():
        name, routine = names(callback.field, callback.name), callback.routine
        parameters.append(f"{name}: Callback")
        callbacks.append(name)
        helps.append(f"{name}: called with the inputs and the outputs of {routine.name}")
    for variable in library.variables:
        name = names(("variable", variable.path), library.short_name(variable.path))
        parameter, definition = _keyword(variable, name, stem)
        parameters.append(parameter)
        graph += definition
        variables += [f"{variable.path!r}: {name}"] * (not variable.is_array)
        helps.append(f"{name}: {describe_variable(variable)}")
    arrays = [*inputs, *(names(("variable", entry.name), "") for entry in library.arrays)]
    parameters.append("threads: int | None = None")
    arguments = [f"[{', '.join(arrays)}]", f"{{{', '.join(variables)}}}"]
    arguments += [f"[{', '.join(callbacks)}]", "threads"]
    if library.job.states:
        parameters.append("state: State | None = None")
        arguments.append("state")
        helps.append("state: one State() for all frames of a sequence; without it, a first frame")
    result, returned = _array_type(gives[0]), "_results[0]"
    if len(gives) > 1:
        result, fields = (
            f"{stem.title().replace('_', '')}{number or ''}Result",
            Fields(("count", "index")),
        )
        members = [f"    {fields(entry, entry.name)}: {_array_type(entry)}" for entry in gives]
        graph += ["", "", f"class {result}(_typing.NamedTuple):", *members]
        returned = f"{result}(*_results)"
    summary = library.document.body.note or f"Run {library.origin}."
    return [
        *graph, "", "",
        f"def {stem}(", *(f"    {parameter}," for parameter in parameters), f") -> {result}:",
        _docstring([summary, "", *helps], "    "),
        f"    _results = _{stem.upper()}_FUNCTION(", *(f"        {a}," for a in arguments), "    )",
        f"    return {returned}",
    ]  # fmt: skip
