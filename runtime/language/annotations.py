"""The annotations with which a kernel declares its ports and parameters."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, TypeVarTuple

from pixloom.runtime.ir.dtypes import s32, u8
from pixloom.runtime.language.value import Value

T = TypeVar("T")
if TYPE_CHECKING:  # the default lets checkers take a bare px.Table; Python 3.11 has no defaults
    import typing_extensions

    Shapes = typing_extensions.TypeVarTuple("Shapes", default=typing_extensions.Unpack[tuple[()]])
else:
    Shapes = TypeVarTuple("Shapes")


class Rows(Any, Generic[*Shapes]):  # type: ignore[misc]
    """What `px.Table` stands for. It only carries the shapes."""


class Form(enum.Enum):
    """What a port takes. `TENSOR` takes everything but a table."""

    IMAGE = "image"
    TENSOR = "tensor"
    SCALAR = "scalar"
    TABLE = "table"
    SCALAR_OR_TABLE = "scalar or table"


class Mark(enum.Enum):
    STRUCTURAL = "structural"
    ODD = "odd"
    LATER = "later"
    MASK = "mask"
    LABELS = "labels"
    COLOUR = "colour"
    ROUNDED_DOWN = "rounded down"
    PIXEL_SIZE = "pixel size"
    ALIGNED = "aligned"
    LAYER = "layer"


class Alpha(enum.Enum):
    """What a kernel does with an input's alpha. With none, alpha is a channel like any other."""

    KEPT = "kept"
    """The kernel gets the colours alone, and each image that it gives gets the alpha back."""
    IGNORED = "ignored"
    """The kernel gets the colours alone, and its results have no alpha."""
    WEIGHTED = "weighted"
    """The kernel mixes pixels, and each counts as much as it is opaque."""


# `| Any`, since a loop kernel returns its own arrays there, and a host kernel NumPy's.
Image = Annotated[Value[T] | Any, Form.IMAGE]
Tensor = Annotated[Value[T] | Any, Form.TENSOR]
Scalar = Annotated[Value[T] | Any, Form.SCALAR]
Table = Annotated[Rows[*Shapes] | Any, Form.TABLE]
"""Typed columns. The rows of a `px.Table[px.Box, px.Point]` hold each of those shapes."""
ScalarOrTable = Annotated[Value[Any] | Any, Form.SCALAR_OR_TABLE]
"""A measurement: one number, or a table whose cells the kernel picks."""
Mask = Annotated[Value[u8] | Any, Form.IMAGE, Mark.MASK]
"""A u8 image of 0 and 255. As an output, it takes a condition."""
Labels = Annotated[Value[s32] | Any, Form.IMAGE, Mark.LABELS]
"""An s32 image whose values number objects or classes. As an output, its type says so."""

Structural = Mark.STRUCTURAL
"""The parameter shapes the code, so it is a plain Python value and a change compiles."""
Odd = Mark.ODD
Later = Mark.LATER
"""The port is read only for the next frame, so its wire may close a cycle."""
Colour = Mark.COLOUR
"""The list holds a value for each channel of the first input, and gets an eyedropper."""
PixelSize = Mark.PIXEL_SIZE
"""The list is a pixel's width and height, in the node's `unit`. At 0, each file gives its own."""
Aligned = Mark.ALIGNED
"""Each pixel of a loop or a host kernel's output lies where it does in an input of that size."""
RoundedDown = Mark.ROUNDED_DOWN
"""Where the parameter's type is an integer, it takes a fraction too, and rounds it down."""


@dataclass(frozen=True)
class Range:
    """A parameter's bounds, both included. Narrow bounds make narrow, fast arithmetic."""

    low: float
    high: float


@dataclass(frozen=True)
class TunableWith:
    """The number is a tunable if `other` is given and it isn't 0, and otherwise a constant."""

    other: str


@dataclass(frozen=True)
class ColumnOf:
    """The text names a column of the table at this input, so the editor lists the columns."""

    port: str


@dataclass(frozen=True, init=False)
class Formula:
    """The text is a formula on the inputs and on these parameters. The editor completes names."""

    parameters: tuple[str, ...]

    def __init__(self, *parameters: str) -> None:
        object.__setattr__(self, "parameters", parameters)


@dataclass(frozen=True, init=False)
class Channels:
    """The channel counts that a port takes: its e0 size."""

    counts: tuple[int, ...]

    def __init__(self, *counts: int) -> None:
        object.__setattr__(self, "counts", counts)


@dataclass(frozen=True)
class Step:
    """A port's ek size: the pixels that one step takes or gives."""

    width: int = 1
    height: int = 1


@dataclass(frozen=True)
class Reach:
    """A port's spatial dependency: the neighbours that the kernel may read."""

    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 0
