"""The keys of format 1. Every key has a default, so that a faulty entry can still be shown."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct, field

from pixloom.runtime.limits import MAX_CHANNELS, MAX_SIDE
from pixloom.runtime.targets import TARGETS

FORMAT = 1

DTypeName = Literal["bool", "u8", "s8", "u16", "s16", "u32", "s32", "s64", "f32", "f64", "string"]
if TYPE_CHECKING:
    Target = str
else:
    Target = Literal[*TARGETS]
Layout = Literal["NCHW", "NHWC"]
Pixels = Literal["gray8", "rgb8", "rgba8", "gray16", "rgb16", "rgba16"]
RawFormat = Literal[Pixels, "nv12", "yuyv", "raw10", "raw12"]
Rate = (
    Annotated[float, Meta(ge=0.001, le=1e6)]
    | Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,5}(/[1-9][0-9]{0,5})?$")]
)
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
Count = Annotated[int, Meta(ge=0)]
Coordinate = Annotated[float, Meta(ge=-1e7, le=1e7)]


class Entry(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The base of every JSON object with fixed keys."""


class Block(Entry, frozen=True, kw_only=True):
    """Something that stands on the canvas."""

    note: str = ""


class SourceBlock(Block, frozen=True, kw_only=True):
    """An input or an inlet. What these keys leave unsaid is taken from its file or its sample."""

    alpha: Annotated[int, Meta(ge=0, lt=MAX_CHANNELS)] | bool | None = None
    """The channel that is alpha, from 0. `true` is the last one, and `false` is none."""
    white: Annotated[int, Meta(ge=1)] | None = None
    """The value of white in an integer image, such as 4095 for 12 bits in a u16."""
    labels: bool | None = None
    """Whether the values number objects or classes, and so are no intensities."""


class Input(SourceBlock, frozen=True):
    """A graph's input. With no `dtype` or `channels`, it takes what arrives."""

    dtype: DTypeName | None = None
    channels: Annotated[int, Meta(ge=1, le=MAX_CHANNELS)] | None = None
    shape: Annotated[tuple[Side | None, ...], Meta(max_length=4)] | None = None
    """Makes it a tensor and not an image; `null` stands for any size."""
    layout: Layout | None = None
    sample: str | None = None
    """An image for previews."""


class Output(Block, frozen=True):
    source: str | None = field(default=None, name="from")


class Variable(Block, frozen=True):
    """A variable or a constant: a number, a text, nested lists, or the `.npy` file at `path`."""

    dtype: DTypeName = "f32"
    value: Any = None
    path: str | None = None
    range: tuple[float, float] | None = None
    layout: Layout | None = None


class Node(Block, frozen=True):
    """A use of a kernel (`NAME` or `workspace:NAME`) or of a graph."""

    kernel: str | None = None
    graph: str | None = None
    each: str | None = None
    """A table. The graph runs once for each of its rows, which its input `row` gets."""
    params: dict[str, Any] = {}
    wires: dict[str, str] = field(default_factory=dict, name="in")
    bypass: bool = False
    """Its outputs give its first input unchanged."""


class Raw(Entry, frozen=True):
    """The layout of a headerless file."""

    format: RawFormat = "gray8"
    width: Side = 1
    height: Side = 1
    stride: Count | None = None
    """Bytes from one row to the next."""
    offset: Count = 0
    """Bytes before the first frame."""


class Inlet(SourceBlock, frozen=True):
    path: str | None = None
    """A file, a folder, a glob, or a camera such as `camera:0`."""
    read_as: Pixels | None = field(default=None, name="as")
    bits: Annotated[int, Meta(ge=1, le=16)] | None = None
    page: Count | None = None
    raw: Raw | None = None
    rate: Rate | None = None
    """Frames in a second, such as 25 or "30000/1001". It makes a folder one sequence."""
    size: tuple[Side, Side] | None = None
    """The width and the height to ask a camera for."""
    matrix: Literal["bt601", "bt709", "bt2020"] | None = None
    """The YCbCr matrix of a video, in place of its tag."""
    nodata: Literal["nan", "keep"] = "nan"
    """Whether pixels that the file marks as nodata become NaN, or keep their stored value."""


class Outlet(Output, frozen=True):
    type: str = "png"


class Note(Entry, frozen=True):
    """A text on the canvas, or a backdrop that moves the blocks on it."""

    text: str = ""
    at: tuple[Coordinate, Coordinate] = (0, 0)
    size: tuple[Coordinate, Coordinate] = (240, 120)
    backdrop: bool = False


class EmitSettings(Entry, frozen=True):
    out: str | None = None
    form: Literal["c", "python", "model"] = field(default="c", name="as")
    taps: tuple[str, ...] = ()
    """Intermediate tensors that the emitted library stores, so that they can be found by name."""


class Pane(Entry, frozen=True):
    show: str = ""
    """`PROGRAM.INLET` or `PROGRAM.OUTLET`."""
    at: tuple[int, int] = (0, 0)


class Display(Entry, frozen=True):
    size: tuple[Side, Side] = (1280, 720)
    panes: tuple[Pane, ...] = ()


class Body(Entry, frozen=True, kw_only=True):
    """What every document has."""

    json_schema: str = field(default="", name="$schema")
    """Tells a text editor where the JSON Schema is. Pixloom only keeps it."""
    format: int = FORMAT
    note: str = ""
    targets: tuple[Target, ...] = ("host",)
    emit: EmitSettings = EmitSettings()


class Diagram(Body, frozen=True, kw_only=True):
    variables: dict[str, Variable] = {}
    constants: dict[str, Variable] = {}
    nodes: dict[str, Node] = {}
    layout: dict[str, tuple[Coordinate, Coordinate]] = {}
    collapsed: tuple[str, ...] = ()
    """The blocks that show only their title, by their keys in `layout`."""
    reroutes: dict[str, dict[str, tuple[tuple[Coordinate, Coordinate], ...]]] = {}
    """The points that a wire passes, by the key of the block and the port that it ends at."""
    notes: dict[str, Note] = {}


DRAWING_KEYS = ("layout", "collapsed", "reroutes", "notes")
"""The keys of a diagram that only say how it is drawn."""


class GraphBody(Diagram, frozen=True):
    inputs: dict[str, Input] = {}
    outputs: dict[str, Output] = {}


class ProgramBody(Diagram, frozen=True):
    inlets: dict[str, Inlet] = {}
    outlets: dict[str, Outlet] = {}


class Application(Body, frozen=True):
    programs: tuple[str, ...] = ()
    display: Display | None = None


BODIES: dict[str, type[Body]] = {"graph": GraphBody, "program": ProgramBody, "app": Application}
