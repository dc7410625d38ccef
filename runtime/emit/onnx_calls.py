"""Which of a library's callbacks are ONNX networks, and how its header declares their glue."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.ir.routines import HostRoutine, Operand
from pixloom.runtime.library.library import HostCall, Library
from pixloom.runtime.media import networks
from pixloom.runtime.media.networks import NetworkPort

SOURCE = "{}_onnxruntime.c"


class Network(NamedTuple):
    """A callback that ONNX Runtime can stand in for."""

    callback: HostCall
    model: Path
    ports: list[tuple[Operand, NetworkPort]]
    """The inputs and then the outputs, in the callback's order."""


def networks_of(library: Library) -> list[Network]:
    found = []
    for phase, callback in library.callbacks.items():
        routine = phase.routine
        assert isinstance(routine, HostRoutine)
        is_built_in = routine.function.__module__.startswith("pixloom.kernels.")
        if routine.name != "infer" or not is_built_in:
            continue
        file = networks.open_network(model := routine.fixed["model"])
        if isinstance(file, networks.OnnxFile):
            takes = dict(zip((o.name for o in routine.inputs), file.inputs, strict=True))
            ports = [(operand, takes[operand.name]) for operand in callback.routine.inputs]
            ports += zip(routine.outputs, file.outputs, strict=True)
            found.append(Network(callback, model, ports))
    return found


def declarations(library: Library) -> list[str]:
    """For the library's header."""
    if not (names := ", ".join(network.callback.name for network in networks_of(library))):
        return []
    about = (
        f"From {SOURCE.format(library.stem)}. Loads the networks of {names} into ONNX Runtime, and "
        "sets their callbacks. Call it after init, with the context's `graph`, and leave "
        "`networks` in place until it is closed. If this or a network's run fails, "
        "`networks->error` says why."
    )
    return [
        *c.comment(about),
        *(line for p in prototypes(library) for line in c.call(*p, ";")),
        "",
    ]


def prototypes(library: Library) -> list[tuple[str, list[str]]]:
    opening = ["px_networks *networks", "px_graph *graph", "int threads"]
    return [
        (f"int {library.stem}_open_networks", opening),
        (f"void {library.stem}_close_networks", opening[:1]),
    ]
