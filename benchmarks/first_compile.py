"""How long a graph takes from `px.load` to its first result, with an empty cache."""

from __future__ import annotations

import os
import tempfile
import time

import pixloom as px
from benchmarks.timing import EXAMPLE, photo

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["PIXLOOM_CACHE"]:
        image, start = photo(640, 480), time.perf_counter()
        px.load(EXAMPLE / "edges.graph.json").run({"image": image})
        print(f"edges: {time.perf_counter() - start:.2f} s")
