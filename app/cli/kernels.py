"""`pixloom kernels`."""

from __future__ import annotations

import json
import sys
from typing import Annotated

import typer

from pixloom.app.cli.options import AsJson
from pixloom.runtime.documents.registry import AnyKernel, registry, searchable
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.model.describe import describe_kernel
from pixloom.runtime.search import search

Words = Annotated[
    list[str] | None,
    typer.Argument(help="A name here or in another tool, or a task.", show_default=False),
]


def kernels(words: Words = None, as_json: AsJson = False) -> None:
    """List the registry's kernels by family, or those that match some words."""
    found, query = registry(), " ".join(words or ())
    for pack, failure in found.failures.items():
        print(f"{pack} failed to load: {failure}", file=sys.stderr)
    every = [kernel for _, kernel in sorted(found.kernels.items())]
    hits = search([searchable(kernel) for kernel in every], query)
    if as_json:
        print(json.dumps([describe_kernel(every[hit.position]) for hit in hits], indent=2))
    elif not query:
        for family in sorted({kernel.family for kernel in every}):
            print(family.replace("_", " ").capitalize())
            print(*(f"  {_line(k)}" for k in every if k.family == family), sep="\n")
    elif query in found.kernels:
        print(_help(found.kernels[query]))
    elif hits:
        for position, alias in hits:
            print(_line(every[position]) + f" ({alias})" * bool(alias))
    else:
        raise PixloomError(f"no kernel matches {query!r}")


def _line(kernel: AnyKernel) -> str:
    summary = kernel.help.partition("\n")[0]
    return f"{kernel.name:26}{kernel.kind:7}{summary}"


def _help(kernel: AnyKernel) -> str:
    described = describe_kernel(kernel)
    inputs, outputs = (", ".join(p["name"] for p in described[s]) for s in ("inputs", "outputs"))
    parameters = []
    for each in described["parameters"]:
        default = f" = {json.dumps(each['default'])}" if "default" in each else ""
        parameters.append(f"  {each['name']}{default}: {each['help']}")
    parts = [f"{kernel.name}: {inputs} -> {outputs}", kernel.help, "\n".join(parameters)]
    parts.append(f"Also called: {', '.join(kernel.aliases)}" * bool(kernel.aliases))
    return "\n\n".join(filter(None, parts))
