"""The memory that a fused chain of stencils takes on 100 megapixels, beyond its two images."""

from __future__ import annotations

import resource
import time

import numpy as np

import pixloom as px
from benchmarks.timing import EXAMPLE, photo

SIDE = 10_000


def peak() -> float:
    """The process's peak resident memory so far, in MB, as Linux counts it."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    graph = px.load(EXAMPLE / "edges.graph.json", threads=2)
    graph.run({"image": (tile := photo(500, 500))})
    image, edges = np.empty((SIDE, SIDE, 3), np.uint8), np.ones((SIDE, SIDE), np.uint8)
    image.reshape(20, 500, 20, 500, 3)[...] = tile[:, None]
    before, start = peak(), time.perf_counter()
    graph.run({"image": image}, out={"edges": edges})
    print(f"{peak() - before:.1f} MB more, in {(time.perf_counter() - start) * 1e3:.0f} ms")
