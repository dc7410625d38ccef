"""How long a graph takes from loading to its first result, with an empty cache."""

from __future__ import annotations

import os
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import pixloom as px
from benchmarks.timing import EXAMPLE, photo
from pixloom.runtime.documents.document import Document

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


if __name__ == "__main__":
    image = photo(640, 480)
    loaders = {"edges": lambda: px.load(EXAMPLE / "edges.graph.json")} | {
        f"{n} nodes": lambda n=n: px.Graph(mixed_graph(n)) for n in (20, 200)
    }
    for name, load in loaders.items():
        with tempfile.TemporaryDirectory() as os.environ["PIXLOOM_CACHE"]:
            start = time.perf_counter()
            load().run({"image": image})
            print(f"{name}: {time.perf_counter() - start:.2f} s")
