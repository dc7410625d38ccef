"""Computes help's pictures. It is a process of its own, since it runs a workspace's kernels.

`illustrate kernel ROOT TRUSTED NAME` and `illustrate examples NAME...` print a line of JSON for
each `Illustration`.
"""

from __future__ import annotations

import itertools
import json
import os
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import cv2
import msgspec
import numpy as np

from pixloom.app.help.figures import Figure, Illustration
from pixloom.app.help.uses import Use, uses_of
from pixloom.app.previews import shading
from pixloom.app.previews.worker.evaluator import DocumentEvaluator, Evaluation
from pixloom.app.user_data.example import original_example
from pixloom.runtime.documents import edits
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.model.flat import FlatNode

_BOX = 512, 416
"""What the largest picture is scaled to fit. It is shown at half that, for dense screens."""
_MOST_RUNS, _MOST_PORTS, _LAST_FRAME = 4, 3, 100
_ROWS, _COLUMNS = 3, 4


def of_kernel(reference: str, workspace: Workspace) -> Illustration:
    """The first use whose result shows something, or else the first that runs."""
    tried: list[Illustration] = []
    reason = "No sample image fits its inputs."
    try:
        for use in uses_of(reference, workspace):
            try:
                illustration, is_telling = _of_use(reference, use)
            except PixloomError as error:
                reason = f"It doesn't run on the sample images: {error}"
                continue
            tried.append(illustration)
            if is_telling:
                return illustration
            if len(tried) == _MOST_RUNS:
                break
    except (PixloomError, ValueError) as error:
        reason = f"It can't be run on a sample image: {error}"
    return tried[0] if tried else Illustration(reference, remark=reason)


def of_examples(names: Iterable[str]) -> Iterator[Illustration]:
    """Each program's first inlet, which takes no compile. Then each one's result, if an image."""
    workspace = Workspace(original_example())
    programs = [workspace.open(workspace.path(name, "program")) for name in names]
    inlets = {}
    for program in programs:
        evaluator = DocumentEvaluator(1)
        evaluator.update(edits.put_all(program, {("nodes",): None, ("outlets",): None}), workspace)
        inlets[program.name] = _first_picture(evaluator, evaluator.readers)
        yield Illustration(program.name, before=inlets[program.name])
    for program in programs:
        evaluator = DocumentEvaluator(1)
        evaluator.update(program, workspace)
        after = _first_picture(evaluator, evaluator.model.flat.outputs.values())
        yield Illustration(program.name, after=after or inlets[program.name])


def _first_picture(evaluator: DocumentEvaluator, names: Iterable[str]) -> list[Figure]:
    tensors = evaluator.model.tensors
    first = [name for name in names if name in tensors and tensors[name].type.is_image][:1]
    computed = _computed(evaluator, first)
    return [
        Figure(name, _png(array, computed.types[name], _scale([array])))
        for name, array in computed.arrays.items()
    ]


def _computed(evaluator: DocumentEvaluator, tensors: list[str]) -> Evaluation:
    """Well into a sequence, where something has come into view and state has seen it move."""
    counts = [1 if reader.is_separate else reader.count for reader in evaluator.readers.values()]
    last = min(min(counts, default=1) // 2, _LAST_FRAME)
    for frame in range(0 if evaluator.has_state else last, last + 1):
        evaluator.frame = frame
        computed = evaluator.compute(tensors)
    return computed


def _of_use(reference: str, use: Use) -> tuple[Illustration, bool]:
    """And whether it is telling: a result is neither blank nor just an input."""
    evaluator = DocumentEvaluator(1)
    evaluator.update(use.program, use.workspace)
    node = evaluator.model.flat.nodes[use.node]
    if not node.outputs or not evaluator.model.tensors.keys() >= set(node.outputs.values()):
        raise PixloomError(next((f.message for f in evaluator.analysis.faults), "it has no output"))
    inputs = {p: t for p, t in node.inputs.items() if p not in node.signature.parameters}
    sides = [dict(itertools.islice(side.items(), _MOST_PORTS)) for side in (inputs, node.outputs)]
    drawn = _with_shapes_drawn(evaluator, use, node, sides[0] | sides[1])
    wanted = [tensor for side in (*sides, drawn) for tensor in side.values()]
    computed = _computed(evaluator, wanted)
    arrays, types = computed.arrays, computed.types
    if not arrays.keys() >= set(sides[1].values()):
        raise PixloomError(next((fault.message for fault in computed.faults), "it has no input"))
    images = {t: i for t in arrays if (i := shading.as_image(arrays[t], types[t])) is not None}
    scale = _scale(images.values())

    def figure(port: str, tensor: str) -> Figure:
        shown = drawn.get(tensor, tensor)
        png = _png(images[shown], types[shown], scale) if shown in images else b""
        if tensor not in images:
            return Figure(port, png, _text(arrays[tensor], types[tensor]))
        return Figure(f"{port}: {images[tensor].shape[1]}×{images[tensor].shape[0]}", png)

    before, after = ([figure(p, t) for p, t in side.items() if t in arrays] for side in sides)
    given = [arrays[tensor] for tensor in inputs.values() if tensor in arrays]
    is_telling = any(_is_telling(arrays[t], types[t], given) for t in sides[1].values())
    return Illustration(reference, before, after, _remark(use, node)), is_telling


def _holder(use: Use, node: FlatNode) -> Document:
    """The program or the graph in which the node is written."""
    path = node.place.document
    return use.program if path == use.program.path else use.workspace.open(path)


def _with_shapes_drawn(
    evaluator: DocumentEvaluator, use: Use, node: FlatNode, ports: Mapping[str, str]
) -> dict[str, str]:
    """Add a `draw` for each table of shapes. Gives the drawings' tensors by those of the tables."""
    model, holder, own = evaluator.model, _holder(use, node), node.place.node or ""
    wires = holder.diagram.nodes[own].wires
    prefix, written = node.name.removesuffix(own), holder.diagram.nodes.values()
    sources = [*wires.values(), *(s for other in written for s in other.wires.values())]
    local = next(graph for graph in model.flat.subgraphs if graph.name == prefix.rstrip("."))
    names = ((s, local.inputs.get(s, prefix + s)) for s in sources)
    behind = next(
        (s for s, t in names if t in model.tensors and _is_photo(model.tensors[t].type)), None
    )
    drawn = {}
    for port, tensor in ports.items():
        if behind and any(column.shapes for column in model.tensors[tensor].type.columns or ()):
            shapes = f"{own}.{port}" if node.outputs.get(port) == tensor else wires[port]
            entry = {"kernel": "draw", "in": {"src": behind, "shapes": shapes}}
            name = edits.free_name(holder, "drawn")
            holder, drawn[tensor] = edits.put(holder, ("nodes", name), entry), f"{prefix}{name}.dst"
    if drawn:
        workspace = Workspace(use.workspace.root, {holder.path: holder}, use.workspace.trusted)
        evaluator.update(holder if holder.path == use.program.path else use.program, workspace)
    return drawn


def _is_photo(kind: TensorType) -> bool:
    return kind.is_image and not kind.labels and kind.dtype.name in ("u8", "u16")


def _is_telling(array: NDArray, kind: TensorType, inputs: Iterable[NDArray]) -> bool:
    if kind.columns is not None:
        return len(array) > 0
    is_blank = kind.is_image and not (array != array.flat[0]).any()
    return not is_blank and not any(
        given.dtype == array.dtype and np.array_equal(array, given) for given in inputs
    )


def _remark(use: Use, node: FlatNode) -> str:
    params = _holder(use, node).diagram.nodes[node.place.node or ""].params
    texts = {
        name: textwrap.shorten(json.dumps(v), 50, placeholder="…") for name, v in params.items()
    }
    values = ", ".join(f"{name} = {text}" for name, text in texts.items())
    where = "On a sample" if use.is_made_up else f"In the program {use.program.name}"
    return f"{where}, with {values}." if values else f"{where}."


def _scale(images: Iterable[NDArray]) -> float:
    """The same for all of one kernel's pictures, so that a change of size shows."""
    return min((min(_BOX[0] / i.shape[1], _BOX[1] / i.shape[0]) for i in images), default=1)


def _png(image: NDArray, kind: TensorType, scale: float) -> bytes:
    box = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    pixels = shading.thumbnail(image, shading.natural_range(image, kind), kind, box)
    return cv2.imencode(".png", pixels[:, :, ::-1])[1].tobytes()


def _text(array: NDArray, kind: TensorType) -> str:
    """A number, or the top left of a table with tabs between its cells."""
    if kind.columns is None:
        return shading.summary(array, kind)
    columns = [column.name for column in kind.columns if not column.items]
    names = columns[:_COLUMNS] if len(columns) <= _COLUMNS else [*columns[:2], *columns[-2:]]
    rows = [
        [
            f"{cell:.4g}" if isinstance(cell, np.floating) else str(cell)
            for cell in map(row.__getitem__, names)
        ]
        for row in array[:_ROWS]
    ]
    size = f"{shading.summary(array, kind)}, {len(kind.columns)} columns"
    return "\n".join([size, *map("\t".join, [names, *rows])])


def main(arguments: list[str]) -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a kernel prints mustn't come between the replies
    sys.dont_write_bytecode = True
    match arguments:
        case ["kernel", root, trusted, reference]:
            workspace = Workspace(Path(root), trusted=trusted == "trusted")
            illustrations: Iterable[Illustration] = [of_kernel(reference, workspace)]
        case _:
            if hasattr(os, "nice"):
                os.nice(10)
            illustrations = of_examples(arguments[1:])
    for illustration in illustrations:
        replies.write(msgspec.json.encode(illustration) + b"\n")


if __name__ == "__main__":
    main(sys.argv[1:])
