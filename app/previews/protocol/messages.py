"""What the window asks of a worker, and the replies. A request gets several, and then None."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pixloom.app.previews.protocol.results import Results
from pixloom.app.previews.protocol.stage import Stage
from pixloom.runtime.documents.document import BlockId
from pixloom.runtime.errors import Diagnostic, Place
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.language.annotations import Reach, Step

CameraMode = Literal["off", "live", "held"]
"""`held` keeps the last live frame, with the camera switched off."""


@dataclass(frozen=True)
class PreviewTarget:
    """What a tab shows: a document, or a `kernel` of the file at `path`."""

    path: Path
    kernel: str | None = None
    above: Path | None = None
    """The document that feeds this graph, through the nested graph nodes in `nodes`."""
    nodes: tuple[str, ...] = ()


@dataclass(frozen=True)
class PreviewOptions:
    """A tab's settings for its preview. They aren't saved in any document."""

    pins: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    """The values that a kernel is tried with."""
    selected: BlockId | None = None
    """The block whose result is on the stage."""
    rows: Mapping[str, int] = field(default_factory=dict)
    """The row to show, for each node with `each` that the graph lies inside."""


@dataclass(frozen=True)
class PreviewRequest:
    root: Path
    trusted: bool
    trees: Mapping[Path, Mapping[str, Any]]
    """The open documents, which are used in place of their files."""
    target: PreviewTarget | None = None
    generation: int = 0
    """Counts the changes of target. The window drops replies of an earlier generation."""
    options: PreviewOptions = PreviewOptions()
    serial: int = 0
    """Counts all requests."""
    frame: int = 0
    is_playing: bool = False
    """While it is, an edit doesn't make the worker replay the frames so far."""
    camera: CameraMode = "off"
    run: int = 0
    """A new number makes the worker forget what it has read and computed."""
    details: bool = False
    """Asks for thumbnails in place of validation and panes."""
    profile: bool = False


@dataclass(frozen=True)
class PortInfo:
    name: str
    is_input: bool
    element: str
    channels: tuple[int, ...]
    step: Step | None = None
    reach: Reach | None = None
    """If it is None and there is a `step`, the kernel may read the whole image."""


@dataclass
class WorkspaceKernels:
    """The description of each of the workspace's kernels, by the name that a node gives it."""

    descriptions: dict[str, dict[str, Any]]


@dataclass
class Validated:
    """Validation's outcome. It is sent before anything runs, and only when it is new."""

    results: Results | None = None
    files: list[Path] = field(default_factory=list)
    frames: int = 1
    rate: float | None = None
    ports: list[PortInfo] = field(default_factory=list)
    cameras: list[str] = field(default_factory=list)
    """The document's inlets that are cameras."""


@dataclass(frozen=True)
class RunningHost:
    """A host kernel starts or, with None, has returned. Only those can crash a worker."""

    place: Place | None


@dataclass(eq=False)
class Picture:
    """A tensor for a pane."""

    array: NDArray
    type: TensorType
    range: tuple[float, float]
    """The values to show as black and as white."""
    note: str = ""
    pane: NDArray | None = None
    """The image as an application's display shows it: u8 RGB or RGBA."""
    origin: str = ""
    """The image in whose coordinates it is. Pictures of one origin lie over each other."""
    source: str = ""
    """What a wire from it calls it, if the document can have one."""
    is_mask: bool = False
    pixel_size: tuple[float, float] | None = None
    """A pixel's width and height in metres, where they are known."""
    added: tuple[str, ...] = ()
    """Of a table, the columns that its node has put beside those that it was given."""


@dataclass
class Pictures:
    """A value of None means that it is unchanged since this worker last sent it."""

    pictures: dict[str, Picture | None]
    faults: list[Diagnostic]
    names: list[str]
    """The names of all panes, including those that a fault leaves with no picture."""
    stage: Stage | None = None
    poses: list[str] = field(default_factory=list)
    """The tables that a new region can follow."""
    rows: dict[str, int] = field(default_factory=dict)
    """How many rows there are, for each node with `each` that the graph lies inside."""


@dataclass(frozen=True)
class Replaying:
    """The state isn't yet that of playing to the frame. Asking again gets further."""


@dataclass
class Thumbnails:
    """A value of None means that it is unchanged since this worker last sent it."""

    images: dict[str, NDArray | None]
    summaries: dict[str, str]
    faults: list[Diagnostic]


@dataclass(frozen=True)
class PhaseProfile:
    kind: str
    nodes: tuple[str, ...]
    seconds: float
    scratch: int
    """The bytes of its rings, over all threads."""
    stored: int
    """The bytes of the whole images that it is the first to use, apart from inputs."""
    code: str


@dataclass
class Profile:
    phases: list[PhaseProfile]
    threads: int


Reply = WorkspaceKernels | Validated | Pictures | Thumbnails | Profile | Replaying
