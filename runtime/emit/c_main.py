"""Prints an executable's `main.c`: its programs, their files and the display layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.text import string_literal as text
from pixloom.runtime.documents import schema
from pixloom.runtime.emit.c_header import ORIGIN
from pixloom.runtime.emit.emittable import Emittable
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import OWNERSHIP
from pixloom.runtime.emit.onnx_calls import networks_of
from pixloom.runtime.emit.support_kernels import SupportKernels
from pixloom.runtime.emit.white_levels import white_use
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.library.c_tables import Tables, members, record
from pixloom.runtime.model.inputs import inlet_of
from pixloom.runtime.model.pixel_sizes import metres_path


class _Ports:
    """The `px_port` of each inlet and outlet, by its program's name and its own."""

    def __init__(self, libraries: Sequence[DocumentLibrary]) -> None:
        self.whites = [white_use(library) for library in libraries]
        inlets = [(p, entry.name) for p, each in enumerate(libraries) for entry in each.inputs]
        self.initialisers: dict[str, str] = {}
        self.types: dict[str, TensorType] = {}
        self.follow_a_file: set[str] = set()
        """Those whose white is known only once their inlet's file is read."""
        for program, library in enumerate(libraries):
            for position, entry in enumerate(library.stored):
                if entry.role not in ("input", "output"):
                    continue
                name, kind = f"{library.document.name}.{entry.name}", entry.tensor.type
                kind = kind.item or kind
                if inlet := self.whites[program].sources.get(entry.source):
                    self.follow_a_file.add(name)
                self.types[name] = kind
                self.initialisers[name] = members(
                    program=str(program), tensor=str(position), white=kind.white,
                    white_source=inlet and inlets.index((program, inlet)) + 1,
                    has_alpha=kind.alpha == kind.channels - 1,
                )  # fmt: skip

    def row(self, name: str, **values: object) -> str:
        """A struct that starts with a port, below a comment with the port's name."""
        return "\n".join([*c.comment(name), members(port=self.initialisers[name], **values)])


def _raw_layout(raw: schema.Raw) -> str:
    return members(
        format=text(raw.format), width=raw.width, height=raw.height, stride=raw.stride,
        offset=raw.offset,
    )  # fmt: skip


def _inlets(
    libraries: Sequence[DocumentLibrary], ports: _Ports, kernels: SupportKernels, table: Tables
) -> Iterator[str]:
    conversions: dict[str, str] = {}
    for library, white in zip(libraries, ports.whites, strict=True):
        for entry in library.inputs:
            inlet = inlet_of(library.document.sources[entry.name])
            form = inlet.read_as if entry.tensor.type.is_image else None
            if form and form not in conversions:
                steps = kernels.conversion(entry.tensor.type)
                conversions[form] = table("px_conversion", f"to_{form}", [steps])
            yield ports.row(
                f"{library.document.name}.{entry.name}", conversion=form and conversions[form],
                bits=inlet.bits, needs_white=white.matters,
                pixel_metres=entry.name in library.measured and text(metres_path(entry.name)),
                raw=inlet.raw and _raw_layout(inlet.raw),
            )  # fmt: skip


def _outlets(libraries: Sequence[DocumentLibrary], ports: _Ports) -> Iterator[str]:
    for library in libraries:
        for name, sink in library.document.sinks.items():
            yield ports.row(f"{library.document.name}.{name}", type=text(getattr(sink, "type", "")))


def _loaders(libraries: Sequence[DocumentLibrary]) -> Iterator[str]:
    for program, library in enumerate(libraries):
        if networks_of(library):
            yield record(program, *(f"{library.stem}_{do}_networks" for do in ("open", "close")))


def _pane(pane: schema.Pane, ports: _Ports, kernels: SupportKernels) -> str:
    left, top = (str(max(-(1 << 30), min(at, 1 << 30))) for at in pane.at)
    kind, is_open = ports.types[pane.show], pane.show in ports.follow_a_file
    return ports.row(
        pane.show, left=left, top=top,
        colours=(is_open or not kind.white) and kernels.pane(replace(kind, white=None)),
        colours_with_white=bool(is_open or kind.white) and kernels.pane(replace(kind, white=1)),
    )  # fmt: skip


def print_main(
    emittable: Emittable, libraries: Sequence[DocumentLibrary], kernels: SupportKernels
) -> str:
    """`kernels` collects the conversion and display kernels that the text refers to."""
    table, ports, display = Tables(), _Ports(libraries), emittable.display
    panes = display.panes if display else ()
    fields: dict[str, object] = {"name": text(emittable.name)}
    for name, kind, rows in (
        ("program", "px_model *const", [f"&{library.stem}_model" for library in libraries]),
        ("inlet", "px_inlet", list(_inlets(libraries, ports, kernels, table))),
        ("outlet", "px_outlet", list(_outlets(libraries, ports))),
        ("pane", "px_pane", [_pane(pane, ports, kernels) for pane in panes]),
        ("loader", "px_loader", list(_loaders(libraries))),
    ):
        fields |= {f"{name}_count": len(rows), f"{name}s": table(kind, f"{name}s", rows)}
    if display:
        fields |= {"display_width": display.size[0], "display_height": display.size[1]}
    if any(ports.types[pane.show].alpha is not None for pane in panes):
        fields["blend"] = kernels.blend()
    lines = [
        *c.comment(f"{ORIGIN}: the executable {emittable.name}. {OWNERSHIP}"),
        '#include "pixloom_executable/run.h"',
        "",
        *(f'#include "{library.stem}.h"' for library in libraries),
        "",
        *kernels.declarations(),
        *table.define("static const px_application application", fields),
        *c.function(
            "int main", ["int argc", "char **argv"], ["return px_main(&application, argc, argv);"]
        ),
    ]
    return "\n".join(lines)
