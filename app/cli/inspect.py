"""`pixloom inspect`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pixloom.app.cli import options
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.ir.dtypes import string
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.job import Job
from pixloom.runtime.media import networks
from pixloom.runtime.model.archive import open_file
from pixloom.runtime.model.listing import (
    ANY_SIZE,
    ListedTensor,
    ModelListing,
    checked_analysis,
    list_model,
)
from pixloom.runtime.model.network_listing import list_network, obstacle_of
from pixloom.runtime.model.validation import Analysis, programs_of

_MOST_DATA = 1 << 16
_MOST_SHOWN = 40


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A document, a model or a network.")],
    as_json: options.AsJson = False,
    all_data: Annotated[
        bool, typer.Option("--all-data", help=f"With --json, also data past {_MOST_DATA} elements.")
    ] = False,
    passes: Annotated[
        bool, typer.Option("--passes", help="Print the IR after each of the compiler's passes.")
    ] = False,
) -> None:
    """Print the flat model: its nodes, its tensors and its subgraphs."""
    if passes:
        if as_json or networks.is_network(file):
            raise typer.BadParameter("--passes takes a document or a model file, and prints text")
        for analysis in _analyses(*open_file(file)):
            _print_passes(analysis)
        return
    found = _listings(file)
    if not as_json:
        for listing in found if isinstance(found, list) else [found]:
            _print_tables(listing)
        if networks.is_network(file) and (obstacle := obstacle_of(networks.open_network(file))):
            print(f"\nnote: {obstacle}")
        return

    def plain(array: Any) -> Any:
        return array.tolist() if all_data or array.size <= _MOST_DATA else None

    print(msgspec.json.format(msgspec.json.encode(found, enc_hook=plain), indent=0).decode())


def _listings(file: Path) -> ModelListing | list[ModelListing]:
    """An application gives a list, with a model for each program."""
    if networks.is_network(file):
        return list_network(networks.open_network(file), {})
    document, workspace = open_file(file)
    listings = [list_model(each.model, each.shapes) for each in _analyses(document, workspace)]
    return listings if document.kind == "app" else listings[0]


def _analyses(document: Document, workspace: Workspace) -> list[Analysis]:
    if document.kind != "app":
        return [checked_analysis(document, workspace)]
    programs, faults = programs_of(document, workspace)
    if faults:
        raise DocumentError(faults)
    return [checked_analysis(program, workspace) for program in programs.values()]


def _print_passes(analysis: Analysis) -> None:
    model, path = analysis.model, analysis.model.flat.document.path
    if untyped := [name for name in model.flat.document.sources if name not in model.tensors]:
        message = "its type isn't known, so nothing can be compiled; give it a file or a dtype"
        raise DocumentError(Diagnostic(Place(path, name), message) for name in untyped)
    outputs = model.flat.outputs.items()
    job = model.job(
        {k: name for k, name in outputs if model.tensors[name].type.dtype is not string}
    )
    _print_job(job, path.name)


def _print_job(job: Job, title: str) -> None:
    """Its passes, and then those of the job that each of its nodes with `each` runs for a row."""
    # Only this option needs the compiler, which would slow the start of the others.
    from pixloom.runtime.compiler.dump import dump
    from pixloom.runtime.compiler.plan.phases import CallPhase, Plan
    from pixloom.runtime.compiler.planner import run_passes

    before = None
    for name, ir in run_passes(job):
        text = dump(ir)
        print(f"==== {title}: {name} ====", "(no change)" if text == before else text, sep="\n")
        before = text
    assert isinstance(ir, Plan)
    for phase in ir.phases:
        if isinstance(phase, CallPhase) and isinstance(phase.routine, EachRoutine):
            _print_job(phase.routine.job, f"{title}, each row of {phase.name}")


def _print_tables(listing: ModelListing) -> None:
    def names(indices: Iterable[int]) -> str:
        return ", ".join(listing.all_tensors[index].name for index in indices)

    def ends(ports: list[str], indices: list[int]) -> str:
        return ", ".join(f"{port} ({index})" for port, index in zip(ports, indices, strict=True))

    tables: dict[tuple[str, ...], list[tuple[str, ...]]] = {
        ("node", "operation", "attributes", "inputs", "outputs"): [
            (
                node.name,
                node.operation,
                " ".join(f"{key}={_brief(value)}" for key, value in node.attributes.items()),
                names(node.input_index),
                names(node.output_index),
            )
            for node in listing.nodes
        ],
        ("tensor", "role", "type", "dims", "format", "data"): [
            (
                t.name,
                t.role,
                t.type or "?",
                _dims(t),
                ", ".join(filter(None, (t.format, _quantisation(t)))),
                "" if t.data is None else _brief(t.data),
            )
            for t in listing.all_tensors
        ],
        ("subgraph", "inputs", "outputs", "nodes"): [
            (g.name, names(g.input_indices), names(g.output_indices), str(len(g.node_indices)))
            for g in listing.sub_graph
        ],
    }
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # a pipe wants each row on one line
    console.print(f"model    {listing.name}")
    console.print(f"inputs   {ends(listing.input_names, listing.input_index)}")
    console.print(f"outputs  {ends(listing.output_names, listing.output_index)}")
    for headings, rows in tables.items():
        table = Table(box=None, pad_edge=False)
        for heading in ("#", *headings):
            table.add_column(heading, overflow="fold")
        for position, row in enumerate(rows):
            table.add_row(str(position), *map(Text, row))
        console.print("", table)
    for node in listing.nodes:
        for note in node.notes:
            console.print(f"\nnote: {node.name}: {note}")


def _quantisation(tensor: ListedTensor) -> str:
    if tensor.quantisation is None:
        return ""
    return "scale {:.7g}, zero point {}".format(*tensor.quantisation)


def _dims(tensor: ListedTensor) -> str:
    if tensor.columns:
        return ", ".join(tensor.columns) + f" ({', '.join(tensor.shapes)})" * bool(tensor.shapes)
    if tensor.dims is None:
        return "?"
    return "×".join("?" if size == ANY_SIZE else str(size) for size in tensor.dims) or "scalar"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.ravel()[:_MOST_SHOWN].tolist()
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= _MOST_SHOWN else text[: _MOST_SHOWN - 1] + "…"
