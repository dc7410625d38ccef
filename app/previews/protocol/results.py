"""What the worker finds out about one document, as plain data for the canvas and the inspector."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixloom.runtime.errors import Diagnostic
from pixloom.runtime.ir.tensors import NDArray, TensorType

THUMBNAIL_SIZE = (192, 128)
"""The width and height that a thumbnail fits in."""


@dataclass(frozen=True)
class TensorInfo:
    type: TensorType
    shape: tuple[int, ...] | None = None
    """The NumPy shape, where it is known."""


@dataclass(frozen=True)
class Override:
    """A value that the document above gives to one of this graph's variables."""

    by: str
    """The file name of that document."""
    value: Any = None
    wire: str | None = None


@dataclass
class Results:
    """Tensors go by the name of a wire's source: `node.port`, an input, an inlet or a variable.

    An output or an outlet shows the tensor of its wire.
    """

    path: Path
    faults: list[Diagnostic] = field(default_factory=list)
    """`place.path[0]` is the block of this document that has the fault, or holds it."""
    tensors: dict[str, TensorInfo] = field(default_factory=dict)
    examples: dict[str, TensorInfo] = field(default_factory=dict)
    """The types that the sample photo gives where the document states none. Only for display."""
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The description of each node whose parameters give it other ports than its kernel has."""
    layers: dict[str, dict[str, tuple[str, TensorInfo]]] = field(default_factory=dict)
    """By node, the tensors inside it, such as a network's."""
    notes: dict[str, list[str]] = field(default_factory=dict)
    """By node, what it says about how it runs."""
    overrides: dict[str, Override] = field(default_factory=dict)
    thumbnails: dict[str, NDArray] = field(default_factory=dict)
    """Dense u8 RGB. One that is the same object as in the last results hasn't changed."""
    summaries: dict[str, str] = field(default_factory=dict)
    """For what is no image: a scalar's value, or `12 rows`."""
