"""The file beside a program that says what its samples should give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta

from pixloom.runtime.documents import storage
from pixloom.runtime.documents.decoding import Fault, decode
from pixloom.runtime.documents.schema import Count, Entry
from pixloom.runtime.errors import Diagnostic, DocumentError, Place
from pixloom.runtime.files import save_bytes
from pixloom.runtime.limits import MAX_DOCUMENT_BYTES

FORMAT = 1
VERDICT = "pass"
"""The column that holds a verdict, and the key that expects one of the whole sample."""
_MOST_FAULTS = 20

Tolerance = (
    Annotated[float, Meta(ge=0, le=1e300)] | Annotated[str, Meta(pattern=r"^\d{0,9}\.?\d{1,9} ?%$")]
)


class Expectation(Entry, frozen=True, omit_defaults=True):
    """What one outlet, or one column of it, should be. In the file, a bare value means `value`."""

    value: Any = UNSET
    """What the column holds in every row. None is a missing value."""
    count: Count | None = None
    """The outlet's rows, or the images of a sequence."""
    tolerance: Tolerance | None = None
    """How far `value` or `count` may be off: a number, or a share such as `2%`."""
    mask: str | None = None
    overlap: Annotated[float, Meta(gt=0, le=1)] | None = None
    """The least intersection over union with `mask`."""
    digest: str | None = None
    """Of the whole outlet, which then must not change by a bit."""


Marks = Mapping[str, Expectation]
"""One sample's expectations, by `pass`, `OUTLET` or `OUTLET.COLUMN`."""


class _Body(Entry, frozen=True):
    format: int = FORMAT
    note: str = ""
    inlets: dict[str, str] = msgspec.field(default_factory=dict)
    outlets: dict[str, str] = msgspec.field(default_factory=dict)
    columns: dict[str, list[str]] = msgspec.field(default_factory=dict)
    samples: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    contents: dict[str, str] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class Expectations:
    path: Path
    note: str = ""
    inlets: Mapping[str, str] = field(default_factory=dict)
    """Where the samples lie, if not where the program says."""
    outlets: Mapping[str, str] = field(default_factory=dict)
    """Each outlet's source, by which it is known after a rename."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those of each outlet that is a table. After a rename, a column is known by its place."""
    samples: Mapping[str, Marks] = field(default_factory=dict)
    contents: Mapping[str, str] = field(default_factory=dict)
    """A digest of each item's files, by which it is known after a rename."""

    @property
    def mask_folder(self) -> Path:
        return self.path.with_suffix("")


def path_for(document: Path) -> Path:
    """`x.program.expected.json` for `x.program.json`."""
    return document.with_suffix(".expected.json")


def document_for(path: Path) -> Path:
    """The reverse of `path_for`."""
    return path.with_suffix("").with_suffix(".json")


def read(path: Path) -> Expectations:
    """With no such file, nothing is expected. Raises DocumentError."""
    if not path.exists():
        return Expectations(path)
    tree = storage.parse_object(path, storage.read_bytes(path))
    faults: list[Fault] = []
    body: _Body = decode(tree, _Body, faults)
    if body.format > FORMAT:
        faults = [((), f"format {body.format} is newer than this Pixloom; upgrade Pixloom")]
    unusable = (name for name, text in body.inlets.items() if not text or "\0" in text)
    faults += [(("inlets", name), "write the path of a file or a folder") for name in unusable]
    samples = {
        name: {key: _decoded(raw, ("samples", name, key), faults) for key, raw in marks.items()}
        for name, marks in (body.samples.items() if body.format <= FORMAT else ())
    }
    _raise_any(path, faults)
    return Expectations(
        path, body.note, body.inlets, body.outlets, body.columns, samples, body.contents
    )


def save(expected: Expectations) -> None:
    """Writes a line for each expectation. Raises DocumentError or OSError."""
    samples = {
        name: {key: _encoded(each) for key, each in marks.items()}
        for name, marks in expected.samples.items()
    }
    tree = {
        "format": FORMAT,
        "note": expected.note,
        "inlets": dict(expected.inlets),
        "outlets": dict(expected.outlets),
        "columns": dict(expected.columns),
        "samples": samples,
        "contents": dict(expected.contents),
    }
    content = storage.render_object({key: part for key, part in tree.items() if part}, 3)
    if len(content) > MAX_DOCUMENT_BYTES:
        message = f"it would pass {MAX_DOCUMENT_BYTES >> 20} MB; choose results with --only"
        raise DocumentError([Diagnostic(Place(expected.path), message)])
    save_bytes(expected.path, content)


def checked(path: Path, key: str, fields: Mapping[str, Any]) -> Expectation:
    """The expectation that a file would hold with these fields. Raises DocumentError."""
    faults: list[Fault] = []
    each = _decoded(dict(fields), (key,), faults)
    _raise_any(path, faults)
    return each


def is_verdict(key: str, each: Expectation) -> bool:
    """Whether it is about the whole sample's verdict. An outlet of that name takes no value."""
    return key == VERDICT and isinstance(each.value, bool)


def _raise_any(path: Path, faults: list[Fault]) -> None:
    if faults:
        messages = (": ".join((*keys, message)) for keys, message in faults[:_MOST_FAULTS])
        raise DocumentError(Diagnostic(Place(path), message) for message in messages)


def _decoded(raw: Any, keys: tuple[str, ...], faults: list[Fault]) -> Expectation:
    known = len(faults)
    each: Expectation = decode(
        raw if isinstance(raw, dict) else {"value": raw}, Expectation, faults, keys
    )
    for place in (p for p in range(known, len(faults)) if faults[p][0][-1] == "tolerance"):
        faults[place] = faults[place][0], 'write a number such as 0.05, or a share such as "2%"'
    if len(faults) == known and (message := _fault(keys[-1], each)):
        faults.append((keys, message))
    return each


def _fault(key: str, each: Expectation) -> str | None:
    if key == VERDICT and each.value is not UNSET and not is_verdict(key, each):
        return "a verdict is true or false"
    is_column = "." in key or is_verdict(key, each)
    of_outlet = (each.count, each.mask, each.digest) != (None, None, None)
    if is_column and (of_outlet or each.value is UNSET):
        return "a column takes a value; a count, a mask or a digest goes with the outlet's name"
    if not is_column and (not of_outlet or each.value is not UNSET):
        return "an outlet takes a count, a mask or a digest; for a value, write OUTLET.COLUMN"
    if isinstance(each.value, float) and each.value - each.value != 0:
        return 'write null for a missing value, and "inf" for infinity'
    if each.overlap is not None and each.mask is None:
        return "an overlap needs a mask"
    if each.tolerance is not None and each.count is None and not is_number(each.value):
        return "a tolerance needs a count, or a value that is a number"
    return None


def is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e308


def _encoded(each: Expectation) -> Any:
    fields = msgspec.to_builtins(each)
    return fields["value"] if fields.keys() == {"value"} else fields
