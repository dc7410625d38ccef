"""What the results view asks of its worker, and the replies. `Finished` ends those of a request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pixloom.runtime.batch.options import RunOptions
from pixloom.runtime.batch.report import ItemReport
from pixloom.runtime.documents.document import kind_of
from pixloom.runtime.review.expectations import Marks
from pixloom.runtime.review.marking import Marking
from pixloom.runtime.review.renames import Renames
from pixloom.runtime.review.results import Limits
from pixloom.runtime.review.search import Tuning
from pixloom.runtime.review.sweep import Counts
from pixloom.runtime.review.tunables import Changes, Tunable

Verdict = Literal["pass", "fail", "error", ""]
OutletKind = Literal["table", "sequence", "plane", "tensor"]
"""A plane is an image of one channel, which a mask can be expected of."""


@dataclass(frozen=True)
class Source:
    """The program as the editor has it."""

    root: Path
    trusted: bool
    trees: Mapping[Path, Mapping[str, Any]]
    """The open documents, which are used in place of their files."""
    path: Path
    inlets: Mapping[str, Path]
    """The files that the user has chosen in place of the program's own."""
    renames: Renames
    """Those that the expectations' file doesn't have yet."""
    version: int
    """Counts the changes of all this, and of the files that it reads."""
    run: int
    """A new number makes the worker forget what it has read."""


@dataclass(frozen=True)
class Refresh:
    """Run the samples that this version hasn't yet."""

    first: Sequence[str] = field(default=(), compare=False)
    """The samples in view, which go before the others."""


@dataclass(frozen=True)
class ReadBatch:
    """Read a finished batch's results from its output folder."""

    file: Path
    """What was run: the program, or an application that has it."""
    options: RunOptions
    items: Sequence[ItemReport] = field(compare=False)

    @property
    def programs(self) -> list[Path]:
        if kind_of(self.file) != "app":
            return [self.file]
        names = dict.fromkeys(item.program for item in self.items)
        return [self.file.with_name(f"{name}.program.json") for name in names]


@dataclass(frozen=True)
class Mark:
    samples: Sequence[str]
    marking: Marking


@dataclass(frozen=True)
class UndoMark:
    """Take back the last `Mark`."""


@dataclass(frozen=True)
class Sweep:
    number: str
    """As `NAME=LOW:HIGH`."""
    steps: int
    shown: str
    """The sample whose results are shown for each value."""
    samples: Sequence[str] = field(default=(), compare=False)


@dataclass(frozen=True)
class Tune:
    numbers: Sequence[str]
    hold_out: float


Task = Refresh | ReadBatch | Mark | UndoMark | Sweep | Tune


class Request(NamedTuple):
    source: Source
    task: Task


class Outlet(NamedTuple):
    kind: OutletKind
    columns: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """What is known of a version before any sample has run."""

    items: int
    outlets: Mapping[str, Outlet]
    limits: Mapping[str, Limits]
    paths: Mapping[str, Path]
    """Where the inlets read, if not where the program says."""
    is_chosen: bool = False
    """Whether any of these is the user's choice, and not that of the expectations."""
    is_in_order: bool = True
    """Whether the viewer, which pairs files by their order, comes to the same items."""
    tunables: Sequence[Tunable] = ()
    unmarkable: str = ""
    """Why the samples aren't compared with the expectations, and can't be marked."""


class Watched(NamedTuple):
    """The stamps of the files and folders that the results depend on, as the worker found them."""

    stamps: Mapping[Path, object]


class Numbers(NamedTuple):
    """The numeric columns of a table of several rows."""

    columns: Sequence[str]
    cells: bytes
    """f32, one column after the other."""


class SampleRow(NamedTuple):
    name: str
    item: int
    frame: int
    """Its number in its file, or -1 for a still."""
    files: Mapping[str, str]
    verdict: Verdict
    failure: str
    values: Mapping[str, Any]
    """By `OUTLET`, a count. By `OUTLET.COLUMN`, the cell of a table that has one row."""
    tables: Mapping[str, Numbers]
    marks: Marks
    misses: Mapping[str, str]
    """What is off, by the key of each expectation that doesn't hold."""
    thumbnail: bytes
    """A JPEG, or nothing."""


class Rows(NamedTuple):
    rows: Sequence[SampleRow]
    gone: Sequence[str] = ()
    """Samples that were listed only for the expectations that they had."""


class SweepStep(NamedTuple):
    """It is sent as soon as the shown sample has run, and again with the counts."""

    numbers: Sequence[float]
    """All of the sweep's."""
    place: int
    row: SampleRow | None
    changes: Changes | str
    """What takes the value, or why it can't be taken."""
    counts: Counts | None = None


class Tuned(NamedTuple):
    tunables: Sequence[Tunable]
    tuning: Tuning
    changes: Changes | str


class Finished(NamedTuple):
    is_complete: bool
    refusal: str = ""
    can_undo: bool = False
