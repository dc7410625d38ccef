"""A usable graph and inputs for every registry kernel, made from its signature.

If a kernel's signature doesn't say what it can take, its family's overrides.py has an entry for it.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

import pixloom as px
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.documents.schema import FORMAT
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.language.parameters import REQUIRED
from pixloom.runtime.model.kernel_graphs import typical_value
from tests.kernels.override import BLOBS, Override
from tests.support import EXAMPLE, long_but, noise

KERNELS = {
    name: kernel
    for name, kernel in sorted(registry().kernels.items())
    if kernel.function.__module__.startswith("pixloom.kernels.")
}

QUICK = (
    "add", "box_blur", "connected_components", "delay", "draw_boxes", "filter_table", "gamma",
    "resize", "rgb_to_gray", "softmax", "threshold_otsu",
)  # fmt: skip
"""Tracing and compiling them all takes minutes, so scripts/test checks general rules on these."""
EVERY_KERNEL = long_but(KERNELS, *QUICK)

OVERRIDES = {
    name: override
    for file in sorted(Path(__file__).parent.glob("*/*overrides.py"))
    for name, override in import_module(
        f"tests.kernels.{file.parent.name}.{file.stem}"
    ).OVERRIDES.items()
}


@dataclass(frozen=True)
class Case:
    """`tree` is a graph document with an output for each of the kernel's."""

    name: str
    tree: dict
    inputs: dict

    def document(self, workspace):
        return Document(workspace.path(self.name, "graph"), self.tree)

    def load(self, **options):
        workspace = Workspace(EXAMPLE)
        return px.Graph(self.document(workspace), workspace, **options)


def shapes(width, height, seed=0):
    """A mask of blobs, some with holes."""
    coarse = noise((height // 3 + 2, width // 3 + 2), "float32", seed)
    return np.where(cv2.resize(coarse, (width, height)) > 0.55, 255, 0).astype(np.uint8)


def _array(port, width, height, dtype, channels, seed):
    if port.mask:
        return shapes(width, height, seed)
    chosen = next((d for d in (dtype, px.u8) if d in port.dtypes), port.dtypes[0])
    if port.form is px.Form.SCALAR:
        return np.array(seed + 1).astype(chosen.numpy)
    if chosen is px.bool:
        return shapes(width, height, seed) > 0
    count = channels if channels in (port.channels or [channels]) else port.channels[0]
    return noise((height, width, count)[: 2 + (count > 1)], chosen.numpy, seed)


def _entry(array):
    entry = {"dtype": BY_NUMPY[array.dtype].name}
    if array.ndim in (2, 3):
        return entry | {"channels": array.shape[2] if array.ndim == 3 else 1}
    return entry | {"shape": [None] * array.ndim}


def case(name, width=37, height=23, dtype=px.u8, channels=1):
    """A kernel's case, as near to this size, element type and channel count as it takes."""
    kernel, override = KERNELS[name], OVERRIDES.get(name, Override())
    sides = zip((width, height), override.least, override.multiple, strict=True)
    width, height = (-(-max(side, least) // step) * step for side, least, step in sides)
    parameters = kernel.signature.parameters
    params = {k: typical_value(p) for k, p in parameters.items() if p.default is REQUIRED}
    params |= override.params
    signature = kernel.signature_for(
        {key: p.parse(params.get(key, p.default)) for key, p in parameters.items()}
    )
    inputs, nodes, wires = {}, {}, {}
    for seed, (key, port) in enumerate(signature.inputs.items()):
        if port.optional and key not in override.inputs | override.feeds:
            continue
        if key in override.feeds or port.form is px.Form.TABLE:
            inputs["shapes"] = shapes(width, height)
            for index, (node, output) in enumerate(override.feeds.get(key, [BLOBS])):
                nodes[f"feed{index}"], wires[key] = node, f"feed{index}.{output}"
        else:
            array = _array(port, width, height, dtype, channels, seed)
            changed = override.inputs.get(key, lambda same: same)(array)
            inputs[key], wires[key] = np.array(changed, order="C"), key
    tree = {
        "format": FORMAT,
        "inputs": {key: _entry(array) for key, array in inputs.items()},
        "nodes": nodes | {"node": {"kernel": name, "params": params, "in": wires}},
        "outputs": {f"out_{port}": {"from": f"node.{port}"} for port in signature.outputs},
    }
    return Case(name, tree, inputs)
