"""What a benchmark pipeline is made of: its graph, its frames, and the same work in OpenCV."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.timing import photo
from pixloom.runtime.documents.document import Document

Frame = dict[str, np.ndarray]
REPLICATE = {"borderType": cv2.BORDER_REPLICATE}


def square(size: int) -> np.ndarray:
    return np.ones((size, size), np.uint8)


def colour(width: int, height: int) -> list[Frame]:
    return [{"image": photo(width, height)}]


def gray(width: int, height: int) -> list[Frame]:
    return [{"image": cv2.cvtColor(photo(width, height), cv2.COLOR_RGB2GRAY)}]


class Drawing:
    """Adds a node for each call, and gives the name of its `dst`, or of `port`."""

    def __init__(self) -> None:
        self.nodes: dict[str, Any] = {}

    def __call__(
        self, kernel: str, wires: str | dict[str, str], port: str = "dst", **params
    ) -> str:
        name = f"{kernel}{len(self.nodes)}"
        wires = {"src": wires} if isinstance(wires, str) else wires
        self.nodes[name] = {"kernel": kernel, "params": params, "in": wires}
        return f"{name}.{port}"


class Kept:
    """Calls OpenCV with the output that the same call gave in the run before."""

    def __init__(self) -> None:
        self.outputs: dict[int | str, Any] = {}
        self.calls = 0
        self.previous: Any = None

    def __call__(self, function: Callable[..., Any], *args, into: Any = "dst", **options) -> Any:
        self.calls += 1
        if (old := self.outputs.get(self.calls)) is not None:
            options |= {into: old} if isinstance(into, str) else dict(zip(into, old, strict=True))
        result = function(*args, **options)
        result = result[1] if function is cv2.threshold else result
        self.outputs[self.calls] = result
        return result


@dataclass(frozen=True)
class Pipeline:
    name: str
    frames: Callable[[int, int], list[Frame]]
    draw: Callable[[Drawing], str | tuple[str, ...]]
    """Gives the port of the result, and after it those of other outputs that the rival writes."""
    opencv: Callable[..., np.ndarray]
    tolerance: float = 0
    """How far a value may be from a rival's."""
    outliers: float = 0
    """The share of values that may be further: borders, and ±1 in front of a threshold."""
    columns: tuple[str, ...] = ()
    """The columns of a table to compare."""

    def document(self, frame: Frame) -> Document:
        drawing = Drawing()
        ports = self.draw(drawing)
        result, *others = (ports,) if isinstance(ports, str) else ports
        outputs = {"result": {"from": result}}
        outputs |= {f"other{n}": {"from": port} for n, port in enumerate(others)}
        tree = {"format": 1, "inputs": {name: {} for name in frame}, "nodes": drawing.nodes}
        return Document(Path(f"{self.name}.graph.json").absolute(), tree | {"outputs": outputs})

    def check(self, ours: np.ndarray, theirs: np.ndarray, rival: str) -> None:
        if self.columns:
            ours = np.array(sorted(ours[list(self.columns)].tolist()))
            theirs = np.array(sorted(theirs.tolist()))
        assert ours.shape == theirs.shape, f"{self.name}: {ours.shape}, {rival} {theirs.shape}"
        wrong = np.sum(np.abs(ours.astype(np.float32) - theirs) > self.tolerance) / (ours.size or 1)
        assert wrong <= self.outliers, f"{self.name}: {wrong:.3%} of values differ from {rival}'s"
