"""How long a graph takes from loading to its first result, with an empty cache."""

from __future__ import annotations

import functools
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import pixloom as px
from benchmarks.suite import PIPELINES
from benchmarks.timing import EXAMPLE, photo
from pixloom.runtime.documents.document import Document
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.model.kernel_graphs import kernel_graph

SINGLE = [
    ("gaussian_blur", {"size": 5}),
    ("box_blur", {"size": 3}),
    ("erode", {"size": 3}),
    ("dilate", {"size": 5}),
    ("threshold", {"level": 90}),
    ("convert", {"dtype": "u8", "scale": 1.5}),
]
PAIRED = ["add", "subtract", "abs_diff", "max", "add_weighted"]


def mixed_graph(count: int) -> Document:
    """A chain of filters and point kernels, with branches that rejoin."""
    draw, sources = random.Random(count), ["n0.dst"]
    nodes: dict[str, Any] = {"n0": {"kernel": "rgb_to_gray", "in": {"src": "image"}}}
    for index in range(1, count):
        kernel, params = draw.choice(SINGLE)
        node = {"kernel": kernel, "params": params, "in": {"src": sources[-1]}}
        if index % 3 == 0:
            node = {"kernel": draw.choice(PAIRED), "in": {"a": sources[-1], "b": sources[-3]}}
        nodes[f"n{index}"] = node
        sources.append(f"n{index}.dst")
    ends = {"inputs": {"image": {}}, "outputs": {"result": {"from": sources[-1]}}}
    return Document(Path("mixed.graph.json").absolute(), {"format": 1, "nodes": nodes, **ends})


def first_run(name: str) -> float:
    """Seconds, in a process that has imported Pixloom and done nothing else with it."""
    image = photo(640, 480)
    inputs = {"image": image}
    if name == "edges":
        load = functools.partial(px.load, EXAMPLE / "edges.graph.json")
    elif name == "locate":
        gray, workspace = np.ascontiguousarray(image[:, :, 1]), Workspace(EXAMPLE)
        inputs = {"src": gray, "template": gray[100:180, 200:280].copy()}
        document = kernel_graph(workspace, name, {}, {port: {"dtype": "u8"} for port in inputs})
        load = functools.partial(px.Graph, document, workspace)
    elif pipeline := next((each for each in PIPELINES if each.name == name), None):
        inputs = pipeline.frames(640, 480)[0]
        load = functools.partial(px.Graph, pipeline.document(inputs))
    else:
        load = functools.partial(px.Graph, mixed_graph(int(name.split()[0])))
    with tempfile.TemporaryDirectory() as os.environ["PIXLOOM_CACHE"]:
        start = time.perf_counter()
        load().run(inputs)
        return time.perf_counter() - start


if __name__ == "__main__":
    for name in sys.argv[1:] or ["edges", "20 nodes", "200 nodes", "pyramid blend", "locate"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(f"{name}: {process.submit(first_run, name).result():.2f} s", flush=True)
