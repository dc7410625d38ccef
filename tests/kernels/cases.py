"""A usable graph and inputs for every registry kernel, made from its signature.

A kernel needs an entry in `OVERRIDES` only if its signature doesn't say what it can take.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

import pixloom as px
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.documents.schema import FORMAT
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.language.parameters import REQUIRED
from pixloom.runtime.model.single import typical_value
from tests import networks
from tests.support import EXAMPLE, noise

KERNELS = {
    name: kernel
    for name, kernel in sorted(registry().kernels.items())
    if kernel.function.__module__.startswith("pixloom.kernels.")
}


@dataclass(frozen=True)
class Override:
    params: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    """For a port, a function from the usual array to the one to use. It also wires an option."""
    feeds: dict = field(default_factory=dict)
    """For a port, the nodes that make its value from the mask `shapes`; the last is the source."""
    least: tuple = (1, 1)
    """The smallest width and height that the kernel takes."""
    multiple: tuple = (1, 1)
    """What the width and height must be multiples of."""


BLOBS = ({"kernel": "connected_components", "in": {"src": "shapes"}}, "blobs")
CURVE = ({"kernel": "polynomial_fit", "in": {"src": "feed0.blobs"}}, "curve")
RADIUS = (
    {
        "kernel": "scale_column",
        "params": {"column": "width", "name": "radius"},
        "in": {"src": "feed0.blobs"},
    },
    "dst",
)

BOXES = ({"kernel": "decode_boxes", "in": {"src": "feed0.dst"}}, "dst")
PLANES = ({"kernel": "to_nchw", "in": {"src": "shapes"}}, "dst")
SCORES = ({"kernel": "mean_scale", "in": {"src": "shapes"}}, "dst")


def _plane(array):
    return array if array.ndim == 2 else array[:, :, 0]


def _coloured(array):
    return array if array.ndim == 3 else np.dstack([array, array[::-1], array[:, ::-1]])


OVERRIDES = {
    "decode_boxes": Override({"coding": "yolov5", "min_score": 0.4}, {"src": _plane}, least=(6, 1)),
    "infer": Override({"model": str(networks.doubler())}, {"x": lambda a: _plane(a)[None, None]}),
    "letterbox": Override({"width": 20, "height": 16}),
    "resize_crop": Override({"width": 20, "height": 16}),
    "non_max_boxes": Override(feeds={"src": [SCORES, BOXES]}, least=(1, 5)),
    "to_image": Override({"layout": "NCHW"}, feeds={"src": [PLANES]}),
    "unletterbox": Override(feeds={"src": [SCORES, BOXES]}, least=(1, 5)),
    "top_k": Override({"k": 3}, {"src": lambda a: a.reshape(1, -1)}),
    "colour_matrix": Override(inputs={"src": _coloured}),
    "reorder_channels": Override(inputs={"src": _coloured}),
    "matrix_multiply": Override(inputs={"a": _plane, "b": lambda a: _plane(a).T}),
    "formula": Override({"formula": "sqrt(a(1, 0) * a) + sin(x / 9) * p"}),
    "crop": Override({"x": 2, "y": 1}, least=(3, 2)),
    "laplacian_reconstruct": Override(
        {"levels": 1},
        {
            "base": lambda a: a[::2, ::2],
            "band0": lambda a: a if a.dtype == np.float32 else a // 128,
        },
    ),
    "lookup": Override(inputs={"table": lambda a: a[:1]}),
    "remap": Override(inputs={"x": lambda a: a * 80 - 4, "y": lambda a: a * 30 - 4}),
    "rescale": Override({"factor": 0.7, "method": "area"}),
    "resize": Override({"width": 90, "height": 17}),
    "rgb_to_yuv": Override(multiple=(2, 2)),
    "rotate_by": Override({"angle": 30, "expand": True}),
    "undistort": Override({"k1": -0.3}),
    "warp_affine": Override({"matrix": [[0.9, 0.2, -3], [-0.1, 1.2, 2]]}),
    "warp_perspective": Override({"matrix": [[0.9, 0.2, -3], [-0.1, 1.2, 2], [0.002, 0, 1]]}),
    "yuv_to_gray": Override(inputs={"src": _plane}, multiple=(2, 3)),
    "yuv_to_rgb": Override(inputs={"src": _plane}, multiple=(2, 3)),
    "clahe": Override({"columns": 2, "rows": 2}),
    "connected_components": Override(inputs={"image": np.asarray}),
    "draw_circles": Override(feeds={"circles": [BLOBS, RADIUS]}),
    "draw_lines": Override(feeds={"lines": [BLOBS, CURVE]}),
    "hog_cells": Override(least=(8, 8)),
    "hog_features": Override(least=(2, 2)),
    "match_large_template": Override(inputs={"template": lambda usual: usual[:3, :4]}),
    "match_template": Override(inputs={"template": lambda usual: usual[:3, :4]}),
    "to_table": Override(inputs={"src": np.ravel}),
    "convert": Override({"dtype": "s16", "scale": 1.5, "offset": -3}),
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
