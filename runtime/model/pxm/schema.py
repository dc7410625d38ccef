"""The keys of `model.json` in model format 2.

These records belong to the file and not to the IR, which may change freely. A new key needs a
default. Any other change needs a new `FORMAT`, and a migration like `format_1`.
"""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from pixloom.runtime.model.pxm.base import Column as Column
from pixloom.runtime.model.pxm.base import DTypeName as DTypeName
from pixloom.runtime.model.pxm.base import Record, Tagged
from pixloom.runtime.model.pxm.base import Ref as Ref
from pixloom.runtime.model.pxm.loop_schema import Function

FORMAT = 2

# ---- Types ----


class TensorType(Record):
    dtype: DTypeName
    rank: int
    channels: int = 1
    layout: str | None = None
    columns: tuple[Column, ...] | None = None
    alpha: int | None = None
    white: int | None = None
    labels: bool = False
    quantisation: tuple[float, int] | None = None


class Tensor(Tagged):
    expr: Ref
    type: TensorType
    dims: tuple[Ref, ...] = ()


# ---- Arguments and defaults ----


class ElementType(Tagged):
    name: DTypeName


class File(Tagged):
    sha256: str | None


class Later(Tagged):
    """What a `px.Later` port will bring."""

    port: str


class List(Tagged):
    items: tuple[Argument, ...]


Argument = bool | int | float | str | ElementType | File | Later | Tensor | List | None


# ---- Signatures ----


ShapeName = Literal["point", "segment", "box", "rectangle", "ellipse", "circle", "polygon", "pose"]


class TypeVariable(Record):
    name: str
    choices: tuple[DTypeName, ...] = ()


class Port(Record):
    name: str
    form: Literal["image", "tensor", "scalar", "table", "scalar or table"]
    dtype: DTypeName | TypeVariable | None = None
    channels: tuple[int, ...] = ()
    optional: bool = False
    mask: bool = False
    later: bool = False
    step: tuple[int, int] | None = None
    """Width and height."""
    reach: tuple[int, int, int, int] | None = None
    """Left, right, top and bottom."""
    shapes: tuple[ShapeName, ...] = ()


class Parameter(Record):
    name: str
    kind: Literal["value", "choice", "dtype", "path", "shape"]
    dtype: DTypeName | TypeVariable
    required: bool = False
    default: Argument = None
    depth: int = 0
    structural: bool = False
    low: int | float | None = None
    high: int | float | None = None
    choices: tuple[bool | int | float | str | None, ...] = ()
    odd: bool = False
    colour: bool = False
    rounded_down: bool = False
    pixel_size: bool = False
    tunable_with: str | None = None
    shape: ShapeName | None = None


class Signature(Record):
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    parameters: tuple[Parameter, ...] = ()


# ---- What a call runs ----


class Allocation(Record):
    name: str
    dtype: DTypeName
    channels: int
    height: int
    width: int
    """With `height`, a position among the call's arguments."""
    private: bool = False


class Operand(Record):
    name: str
    type: TensorType
    position: int
    dims: tuple[int, ...] = ()


class Host(Tagged):
    """A host kernel of the registry."""

    kernel: str
    arrays: int
    allocations: tuple[Allocation, ...]
    fixed: dict[str, Argument]
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]


class Loop(Tagged):
    name: str
    arrays: int
    allocations: tuple[Allocation, ...]
    function: Function
    arrays_at: tuple[int, ...] = ()
    scalars_at: tuple[int, ...] = ()


# ---- Expressions. The classes of these names in `ir/` say what they mean. ----


class Const(Tagged):
    dtype: DTypeName
    value: int | float | str


class Symbol(Tagged):
    name: str
    dtype: DTypeName
    lo: int = 0
    hi: int = 0


class Local(Symbol):
    pass


class Point(Tagged):
    op: str
    operands: tuple[Ref, ...]
    to: DTypeName | None = None


class Coord(Tagged):
    height: Ref
    width: Ref
    axis: Literal["x", "y"]


class Array(Tagged):
    name: str
    dtype: DTypeName
    channels: int
    height: Ref
    width: Ref


class Data(Tagged):
    dtype: DTypeName
    shape: tuple[int, int, int]
    content: bytes
    """Little-endian, in base64."""


class Channel(Tagged):
    source: Ref
    index: int


class Stack(Tagged):
    channels: tuple[Ref, ...]


class Fill(Tagged):
    source: Ref
    height: Ref
    width: Ref
    channels: int


class Copy(Tagged):
    source: Ref
    dtype: DTypeName
    tag: str


class Sample(Tagged):
    source: Ref
    height: Ref
    width: Ref
    dx: int = 0
    dy: int = 0
    sx: int = 1
    sy: int = 1
    border: Literal["replicate", "mirror", "constant"] = "replicate"
    outside: Ref | None = None
    beyond: tuple[int, int] = (0, 0)


class Tile(Tagged):
    cells: tuple[Ref, ...]
    across: int
    down: int


class Gather(Tagged):
    source: Ref
    x: Ref
    y: Ref


class Planes(Tagged):
    source: Ref


class Reduce(Tagged):
    source: Ref
    fold: Literal["add", "min", "max"]


class Histogram(Tagged):
    source: Ref
    bands: Ref
    bins: int


class Pack(Tagged):
    source: Ref


class Unpack(Tagged):
    source: Ref
    width: Ref


class Axis(Tagged):
    extent: Ref
    number: int


class Element(Tagged):
    source: Ref
    indices: tuple[Ref, ...]
    shape: tuple[Ref, ...]
    outside: Ref | None = None


class ExactProduct(Tagged):
    factors: tuple[Ref, Ref]


class Compute(Tagged):
    value: Ref
    start: Ref
    extents: tuple[Ref, ...]
    rank: int
    fold: Literal["add", "min", "max"] | None = None


class Call(Tagged):
    routine: Host | Loop
    arguments: tuple[Ref, ...]


class Result(Tagged):
    call: Ref
    index: int


Expression = (
    Const | Symbol | Local | Point | Coord | Array | Data | Channel | Stack | Fill | Copy | Sample
    | Tile | Gather | Planes | Reduce | Histogram | Pack | Unpack | Axis | Element
    | ExactProduct | Compute | Call | Result
)  # fmt: skip


# ---- Kernels ----


class Check(Record):
    condition: Ref
    message: str
    values: tuple[Ref, ...] = ()
    port: str | None = None


class State(Record):
    array: Ref
    next: Ref | Later


class Region(Record):
    """The rectangle of `image` that `result` shows. An empty one says that this isn't known."""

    result: Ref
    image: Ref
    rectangle: tuple[Ref, ...]


class Use(Record):
    """What a kernel traced to, for one set of arguments. A tensor among them is a placeholder."""

    arguments: dict[str, Argument]
    outputs: dict[str, Tensor]
    checks: tuple[Check, ...] = ()
    effects: tuple[Ref, ...] = ()
    states: tuple[State, ...] = ()
    regions: tuple[Region, ...] = ()
    any_content: bool = False
    """It takes images whatever their `alpha`, `white` and `labels`."""


class Ports(Record):
    """The signature that some structural parameters give a kernel."""

    structural: dict[str, Argument]
    signature: Signature


class Kernel(Record):
    kind: str
    signature: Signature
    ports: tuple[Ports, ...] = ()
    uses: tuple[Use, ...] = ()
    expressions: tuple[Expression, ...] = ()


class Manifest(Record):
    format: int
    documents: dict[str, dict[str, Any]]
    """By file name. The first is the main one."""
    kernels: dict[str, Kernel]
    files: tuple[str, ...]
    """As the documents write them. The one at position N is the member `files/N`."""
    source_types: dict[str, TensorType] = msgspec.field(default_factory=dict)
    """What the files and samples of the main document's inlets and inputs held."""
