"""Programs that show a kernel at work: those that use it, and ones made up from sample images."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pixloom.app.user_data.example import original_example
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.schema import FORMAT
from pixloom.runtime.documents.workspace import PREFIX, Workspace
from pixloom.runtime.errors import PixloomError, PortError
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.docstrings import shown_with
from pixloom.runtime.language.parameters import REQUIRED
from pixloom.runtime.language.signature import Port
from pixloom.runtime.model.flatten import flatten
from pixloom.runtime.model.kernel_graphs import starting_value, typical_value
from pixloom.runtime.model.validation import analyse


class Use(NamedTuple):
    workspace: Workspace
    program: Document
    node: str
    """Its name in the flattened program."""
    is_made_up: bool = False


def _cut(source: str, x: int, y: int, width: int = 256, height: int = 208) -> dict[str, Any]:
    return _node("crop", source, x=x, y=y, width=width, height=height)


def _node(kernel: str, source: str, port: str = "src", **params: Any) -> dict[str, Any]:
    return {"kernel": kernel, "in": {port: source}, "params": params}


_CAMERA = original_example() / "camera.yml"
_FILES = {
    "astronaut": ("astronaut.png", "rgb8"),
    "targets": ("targets.png", "rgb8"),
    "nuclei": ("nuclei_dna.png", "gray8"),
}
_NODES = {
    "photo": _cut("astronaut", 100, 10),
    "figures": _cut("targets", 24, 14),
    "cells": _cut("nuclei", 0, 0),
    "gray": _node("rgb_to_gray", "photo.dst"),
    "gray_figures": _node("rgb_to_gray", "figures.dst"),
    "float": _node("convert", "gray.dst", dtype="f32", scale=1 / 255),
    "template": _cut("gray.dst", 84, 74, 80, 48),
    "hsv": _node("rgb_to_hsv", "figures.dst"),
    "slope": _node("sobel", "gray.dst"),
    "spectrum": _node("fft", "gray.dst"),
    "mask": _node("threshold_otsu", "cells.dst"),
    "figure_mask": _node("threshold_otsu", "gray_figures.dst", invert=True),
    "edges": _node("canny", "gray_figures.dst"),
    "labels": _node("split_objects", "mask.dst"),
    "objects": _node("measure_objects", "labels.labels", "labels"),
    "polygons": _node("contours", "mask.dst"),
    "circles": _node("enclose", "polygons.polygons", shape="circle"),
    "histogram": _node("histogram", "gray.dst", bins=8),
    "tensor": _node("to_nchw", "photo.dst"),
    "scores": _node("convert", "histogram.dst", dtype="f32"),
    "levels": _node("histogram", "gray.dst"),
    "curve": _node("convert", "levels.dst", dtype="u8", scale=0.3),
    "pyramid": _node("laplacian_pyramid", "photo.dst", levels=1),
    "boxes": _node("add_column", "objects.objects", name="score", formula="area"),
    "tracks": _node("add_column", "objects.objects", name="track", formula="label"),
    "camera": {"kernel": "read_camera", "in": {}, "params": {"file": str(_CAMERA)}},
}
_QUICK = {
    **{name: f"{name}.dst" for name in ("photo", "figures", "gray", "gray_figures", "cells")},
    **{name: f"{name}.dst" for name in ("float", "template", "hsv", "mask", "figure_mask")},
    "dx": "slope.dx",
    "dy": "slope.dy",
}
"""The samples that are quick to trace. The others are tried only if these won't do."""
SAMPLES = _QUICK | {
    "spectrum": "spectrum.dst",
    "edges": "edges.dst",
    "labels": "labels.labels",
    "objects": "objects.objects",
    "polygons": "polygons.polygons",
    "circles": "circles.dst",
    "lines": "polygons.lines",
    "number": "labels.count",
    "histogram": "histogram.dst",
    "tensor": "tensor.dst",
    **{name: f"{name}.dst" for name in ("scores", "curve", "boxes", "tracks", "camera")},
    "base": "pyramid.base",
    "band": "pyramid.band0",
}
"""What an input can be fed, in the order of preference, and its source."""
_MASKS = ("mask", "figure_mask")
_NODE, _MOST_MADE_UP = "shown", 8


def uses_of(reference: str, workspace: Workspace) -> Iterator[Use]:
    """The likeliest to show much come first. Raises KernelError."""
    home = workspace if reference.startswith(PREFIX) else Workspace(original_example())
    kinds = _in_programs(reference, home), _made_up(reference, home)
    is_asked_for = shown_with(workspace.kernel(reference).function.__doc__ or "")
    return itertools.chain(*(reversed(kinds) if is_asked_for else kinds))


def _in_programs(reference: str, home: Workspace) -> Iterator[Use]:
    for path in home.paths("program"):
        with contextlib.suppress(PixloomError):
            nodes = flatten(program := home.open(path), home).nodes.values()
            found = next((node.name for node in nodes if node.operation == reference), None)
            yield from [Use(home, program, found)] if found else ()


def _made_up(reference: str, workspace: Workspace) -> Iterator[Use]:
    kernel = workspace.kernel(reference)
    wanted, parameters = shown_with(kernel.function.__doc__ or ""), kernel.signature.parameters
    params = {
        name: typical_value(each) if starting_value(each) is None else starting_value(each)
        for name, each in parameters.items()
        if each.default is REQUIRED
    }
    params |= {name: value for name, value in wanted.items() if name in parameters}
    signature = kernel.signature_for(
        {name: p.parse(params.get(name, p.default)) for name, p in parameters.items()}
    )
    ports = [port for name, port in signature.inputs.items() if name in wanted or not port.optional]
    types = _sample_types(workspace, _QUICK)
    if not all(
        not port.labels
        and (
            wanted[port.name] in types if port.name in wanted else _samples_for(port, types, False)
        )
        for port in ports
    ):
        types = _sample_types(workspace, SAMPLES)
    has_objects = any(port.form is Form.TABLE or port.labels for port in ports)
    choices = [
        [wanted[port.name]] if port.name in wanted else _samples_for(port, types, has_objects)
        for port in ports
    ]
    feeds = (
        dict(zip((port.name for port in ports), chosen, strict=True))
        for chosen in itertools.islice(itertools.product(*choices), 1000)
    )
    fitting = [
        feed
        for feed in feeds
        if set(feed.values()) <= types.keys()
        and not signature.match({port: types[name] for port, name in feed.items()})[1]
    ]
    fitting.sort(key=lambda feed: len(set(feed.values())) < len(feed))  # two images, not one twice
    for feed in fitting[:_MOST_MADE_UP]:
        wires = {port: SAMPLES[name] for port, name in feed.items()}
        node = {"kernel": reference, "params": params, "in": wires}
        yield Use(workspace, _program(workspace, {_NODE: node}), _NODE, True)


def _sample_types(workspace: Workspace, names: Collection[str]) -> dict[str, TensorType]:
    nodes = {node: _NODES[node] for node in (SAMPLES[name].partition(".")[0] for name in names)}
    tensors = analyse(_program(workspace, nodes), workspace).model.tensors
    return {name: tensors[SAMPLES[name]].type for name in names}


def _samples_for(port: Port, types: Mapping[str, TensorType], has_objects: bool) -> list[str]:
    """The samples that a port takes. One of its own name or kind comes first."""
    first = [*_MASKS * port.mask, *["labels"] * port.labels, port.name, *["cells"] * has_objects]
    fitting = []
    for name in dict.fromkeys([*first, *types]):
        with contextlib.suppress(KeyError, PortError):
            port.check(types[name])
            fitting.append(name)
    return fitting


def _program(workspace: Workspace, wanted: Mapping[str, Any]) -> Document:
    """These nodes, after the samples' nodes and inlets that they need."""
    nodes, inlets, waiting = {}, {}, list(wanted)
    for name in waiting:  # it grows while it is read
        if name in _FILES:
            file, pixels = _FILES[name]
            inlets[name] = {"path": str(original_example() / "images" / file), "as": pixels}
        elif name not in nodes:
            nodes[name] = wanted.get(name) or _NODES[name]
            waiting += [source.partition(".")[0] for source in nodes[name]["in"].values()]
    tree = {"format": FORMAT, "inlets": inlets, "nodes": nodes}
    return Document(workspace.path(".help", "program"), tree)
