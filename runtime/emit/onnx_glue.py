"""The C that runs a library's uncompiled ONNX networks on ONNX Runtime, and what it links with."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.licence import OWNERSHIP, licensed
from pixloom.runtime.emit.onnx_calls import SOURCE, Network, networks_of, prototypes
from pixloom.runtime.library.c_tables import Tables, members
from pixloom.runtime.library.library import Library
from pixloom.runtime.media import networks

SUPPORT = "pixloom_onnxruntime.h"
ROOT_VARIABLE = "ONNXRUNTIME_ROOT"
HEADER = "onnxruntime_c_api.h"
HEADER_FOLDERS = ("include", "include/onnxruntime", "include/onnxruntime/core/session")
"""Below its root: in Microsoft's archives, in Debian's package, and in conda's."""
SHARED_LIBRARY = "libonnxruntime.so.1"

_MOST_BYTES = 2_000_000_000
"""An ONNX file that holds its own weights ends near there."""
_ELEMENT_NAMES = {"float32": "FLOAT", "float64": "DOUBLE"}
"""Those that differ from NumPy's."""


def sources(libraries: Sequence[Library]) -> list[str]:
    return [SOURCE.format(library.stem) for library in libraries if networks_of(library)]


def glue_files(libraries: Sequence[Library]) -> dict[str, str | bytes]:
    """The `sources`, and the files that they include."""
    files: dict[str, str | bytes] = {}
    for library in libraries:
        if found := networks_of(library):
            models = {_file_name(library, n): _content(n.model) for n in found}
            files[SOURCE.format(library.stem)] = _source(library, found, models)
            files |= {SUPPORT: licensed(SUPPORT, support_file(SUPPORT)), **models}
    return files


def _content(model: Path) -> bytes:
    if sum(map(len, networks.open_network(model).contents.values())) >= _MOST_BYTES:
        raise EmitError(f"{model.name} can't be emitted: with its weights, it is 2 GB or more")
    return networks.self_contained(model)


def _file_name(library: Library, network: Network) -> str:
    """The user's own name for the file might not suit make or the assembler."""
    return f"{library.stem}.{network.callback.field}.onnx"


def _ports(network: Network) -> Iterator[str]:
    for operand, port in network.ports:
        rank = operand.type.rank + (operand.type.channels > 1)
        missing = len(port.dims) - rank if port.dims else 0
        after = int((rank, port.layout) == (2, "NHWC"))  # a gray image's channel
        element = _ELEMENT_NAMES.get(port.dtype.name, port.dtype.name.upper())
        yield members(
            name=c.string_literal(port.name), type=f"ONNX_TENSOR_ELEMENT_DATA_TYPE_{element}",
            element_bytes=port.dtype.itemsize, ones_before=missing - after, ones_after=after,
        )  # fmt: skip


def _source(library: Library, found: Sequence[Network], models: dict[str, bytes]) -> str:
    table, rows, stem = Tables(), [], library.stem
    for number, network in enumerate(found):
        name, symbol = _file_name(library, network), f"{stem}_network_{number}"
        routine = network.callback.routine
        table.lines += [f'PX_EMBED({symbol}, "{name}");', ""]
        rows.append(
            members(
                callback=c.string_literal(network.callback.name),
                file=c.string_literal(network.model.name), content=symbol, bytes=len(models[name]),
                input_count=len(routine.inputs), output_count=len(routine.outputs),
                ports=table("px_network_port", f"ports_{number}", _ports(network)),
            )
        )  # fmt: skip
    files = table("px_network_file", "files", rows)
    opening, closing = prototypes(library)
    lines = [
        *c.comment(f"Emitted by Pixloom: the networks of {stem}.h on ONNX Runtime. {OWNERSHIP}"),
        *(f'#include "{SUPPORT}"', "", f'#include "{stem}.h"', ""),
        *table.lines,
        *c.function(
            *opening, [f"return px_open_networks(networks, graph, threads, {files}, {len(rows)});"]
        ),
        *c.function(*closing, ["px_close_networks(networks);"]),
    ]
    return "\n".join(lines)


def header_folder() -> Path:
    """Raises EmitError if ONNX Runtime's header isn't installed."""
    named = os.environ.get(ROOT_VARIABLE)
    roots = [named] if named else [sys.prefix, "/usr/local", "/usr"]
    for folder in (Path(root, below) for root in roots for below in HEADER_FOLDERS):
        if (folder / HEADER).is_file():
            return folder.absolute()
    raise EmitError(
        f"this build needs ONNX Runtime's {HEADER}, which isn't under {' or '.join(roots)}. Unpack "
        f"a release of ONNX Runtime, and set {ROOT_VARIABLE} to the folder that holds include/"
    )


def shared_library() -> Path:
    """That of the Python package, so that a build runs the same code as the preview."""
    package = Path(networks.library("onnxruntime").__file__).parent
    if found := next(package.glob(f"capi/{SHARED_LIBRARY}*"), None):
        return found
    raise EmitError(
        f"the onnxruntime package has no {SHARED_LIBRARY} on this system; emit the C, and build it "
        f"with make or CMake and {ROOT_VARIABLE}"
    )
