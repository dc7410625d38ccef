"""Prints an emitted library's source, and lists the files that a library needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.phases import support_file
from pixloom.runtime.compiler.printing.text import string_literal as text
from pixloom.runtime.emit import c_header
from pixloom.runtime.emit.library import DocumentLibrary
from pixloom.runtime.emit.licence import licensed
from pixloom.runtime.library.c_model import ModelWriter
from pixloom.runtime.library.c_source import HEADERS, INCLUDE, print_standalone
from pixloom.runtime.library.c_tables import members, record


def library_files(libraries: Sequence[DocumentLibrary]) -> dict[str, str]:
    """Each library's header and source, and the support files that they and their callers use."""
    files = {}
    for library in libraries:
        files[f"{library.stem}.h"] = c_header.print_header(library)
        files[f"{library.stem}.c"] = print_source(library)
    return files | {name: licensed(name, support_file(name)) for name in HEADERS}


def print_source(library: DocumentLibrary) -> str:
    lines = [*c_header.banner(library), INCLUDE, "", f'#include "{library.stem}.h"', ""]
    interface = ["/* ---- The interface ---- */", ""]
    for name, (_, result, _, call) in c_header.functions(library.stem).items():
        body = ["px_graph *graph;"] * (name == "init")
        body.append(f"{'return ' * (result != 'void')}{call};")
        interface += c.function(*c_header.prototype(library.stem, name), body)
    return "\n".join([*lines, *print_standalone(_described(library), interface=interface)])


def _described(library: DocumentLibrary) -> ModelWriter:
    """The model with the document's nodes, and with every name of every tensor."""
    model, positions = ModelWriter(library, library.fused), library.positions()

    def ports(side: str, tensors: Iterable[str]) -> dict[str, object]:
        known = [positions[name] for name in tensors if name in positions]
        listed = f"(const int[]){record(*known)}" if known else None
        return {f"{side}_count": len(known), f"{side}s": listed}

    nodes = [
        members(
            name=text(node.name), operation=text(node.operation),
            **ports("input", node.inputs.values()), **ports("output", node.outputs.values()),
        )
        for node in library.model.flat.nodes.values()
    ]  # fmt: skip
    named = {entry.name for entry in (*library.stored, *library.fused)}
    aliases = [record(text(name), at) for name, at in positions.items() if name not in named]
    model.add_list("px_node_info", "nodes", "node_count", nodes)
    model.add_list("px_alias", "aliases", "alias_count", aliases)
    model.fields |= {"name": text(library.document.name), "origin": text(c_header.ORIGIN)}
    return model
