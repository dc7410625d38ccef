"""What goes with a WebAssembly build: a launcher for Node.js, and a page that runs the programs."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pixloom.runtime.emit import linking
from pixloom.runtime.emit.compiling import BuildFolder
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import licensed
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.tables import row_dtype
from pixloom.runtime.ir.tensors import TensorType, plain_columns
from pixloom.runtime.library.library import ContextVariable, TensorEntry
from pixloom.runtime.targets import Target

LAUNCHER, PAGE = "{}.mjs", "{}.html"

_WIDEST_SLIDER = 70_000
"""A variable with a wider range gets a slider over the values near its own."""


def _text(name: str) -> str:
    return Path(linking.resource(f"web/{name}")).read_text("utf-8")


def launcher() -> str:
    return licensed(LAUNCHER, _text("launcher.mjs"))


def page(
    work: BuildFolder,
    target: Target,
    name: str,
    libraries: Sequence[DocumentLibrary],
    objects: Sequence[str],
) -> str:
    """One file with the libraries' code in it, so that it also opens without a server."""
    includes = "".join(f'#include "{library.stem}.h"\n' for library in libraries)
    models = ", ".join(f"&{library.stem}_model" for library in libraries)
    source = f"{_text('exports.c')}{includes}const px_model *const px_programs[] = {{{models}}};\n"
    (work.root / "pixloom_page.c").write_text(source, encoding="utf-8")
    work.zig(*linking.compile_command(target, "pixloom_page.c", "pixloom_page.o"))
    inputs = ["-mexec-model=reactor", "pixloom_page.o", *objects]
    code = linking.link(work, target, inputs, "page.wasm").read_bytes()
    description = {
        "name": name,
        "programs": [_program(library, len(libraries) > 1) for library in libraries],
        "code": base64.b64encode(code).decode(),
    }
    # With no "<", no name can end the element that holds the JSON.
    data = json.dumps(description, allow_nan=False).replace("<", "\\u003c")
    text = _text("page.html").replace("{{script}}", _text("page.js"), 1)
    return licensed(PAGE, text.replace("{{description}}", data, 1))


def _program(library: DocumentLibrary, is_one_of_several: bool) -> dict[str, Any]:
    prefix = f"{library.document.name}." * is_one_of_several

    def port(entry: TensorEntry) -> dict[str, Any]:
        return {"name": prefix + entry.name, "tensor": library.stored.index(entry)} | _type(
            entry.tensor.type
        )

    controls = [
        {"variable": position, "is_variable": variable.path in library.model.flat.values} | control
        for position, variable in enumerate(library.variables)
        for control in _controls(variable, prefix)
    ]
    outlets = [*library.outputs, *library.taps]
    return {
        "inlets": list(map(port, library.inputs)),
        "outlets": list(map(port, outlets)),
        "controls": controls,
    }


def _type(kind: TensorType) -> dict[str, Any]:
    fields = {
        "type": str(kind), "dtype": kind.dtype.name, "rank": kind.rank, "channels": kind.channels,
    }  # fmt: skip
    if kind.columns is not None:
        row = row_dtype(plain_columns(kind.columns))
        places: Any = row.fields
        columns = [
            {
                "name": column.name, "offset": places[column.name][1], "labels": labels or [],
                "dtype": not column.is_list and column.dtype.name, "is_text": item == "text",
            }
            for column, (_, item, labels) in zip(
                kind.columns, plain_columns(kind.columns), strict=True
            )
        ]  # fmt: skip
        return fields | {"kind": "table", "columns": columns, "row_bytes": row.itemsize}
    if kind.item or not kind.is_image:
        return fields | {"kind": "sequence" if kind.item else "numbers"}
    has_white = kind.white or kind.dtype.name in ("bool", "u8", "u16")
    return fields | {
        "kind": "image",
        "white": int(kind.peak) if has_white and not kind.labels else 0,
        "takes_pictures": kind.channels in (1, 3, 4) and bool(has_white or kind.dtype.is_float),
    }


def _controls(variable: ContextVariable, prefix: str) -> Iterator[dict[str, Any]]:
    """One for each number. The page raises the tables' capacity by itself."""
    if variable.is_array or variable.dtype is string or variable.path.startswith("/"):
        return
    low, high = map(float, variable.bounds)
    odd, count = variable.parameter.odd, len(variable.values)
    if odd and low % 2 == 0:
        low += 1
    labels = variable.fields or [str(i + 1) * (count > 1) for i in range(count)]
    for position, (label, value) in enumerate(zip(labels, variable.values, strict=True)):
        slider = [low, high]
        if high - low > _WIDEST_SLIDER:
            reach = 10.0 ** math.ceil(math.log10(min(max(2 * abs(value), 2), 1e300))) + odd
            slider = [max(low, -reach), min(high, reach)]
        yield {
            "name": f"{prefix}{variable.path} {label}".strip(), "position": position,
            "value": float(value), "slider": slider,
            # A number field counts its steps from its least value, which must be exact for that.
            "low": low if variable.dtype.is_float else max(low, 1 - 2**53), "high": high,
            "step": "any" if variable.dtype.is_float else 1 + odd,
        }  # fmt: skip
