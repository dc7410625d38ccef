"""What a program gives for one sample, wherever it was computed, and the limits that judge it."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.batch.items import Item
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.language.column_formulas import named_formulas
from pixloom.runtime.media import tables
from pixloom.runtime.model.settings import SettingError, present_value
from pixloom.runtime.model.typed import Model
from pixloom.runtime.review.expectations import VERDICT

DIGEST_LENGTH = 16

Limits = tuple[float | None, float | None]


@dataclass
class Table:
    """A table, a vector or a scalar. `read` gives a column's cells, which few callers need."""

    columns: Sequence[str]
    length: int
    read: Callable[[str], Sequence[Any]]
    array: NDArray | None = None
    """All of it as a structured array, if that is at hand."""

    @staticmethod
    def of_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
        return Table(columns, len(rows), lambda name: [row[columns.index(name)] for row in rows])

    @staticmethod
    def of_array(array: NDArray, rank: int) -> Table:
        table = tables.as_table(array, rank)

        def read(name: str) -> list[Any]:
            return [cell for (cell,) in tables.cells(table[[name]])]

        return Table(table.dtype.names or (), len(table), read, table)

    def column(self, name: str) -> list[Any]:
        """As JSON can hold it: a missing value is None, and infinity a text."""
        return list(map(_plain, self.read(name)))

    @cached_property
    def digest(self) -> str:
        text = json.dumps([(name, self.column(name)) for name in self.columns])
        return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


class Tensors(NamedTuple):
    """An image or another tensor, or those of a sequence."""

    arrays: Sequence[NDArray]
    type: TensorType

    @property
    def length(self) -> int:
        return len(self.arrays)

    @property
    def image(self) -> NDArray | None:
        return self.arrays[0] if self.type.is_image and not self.type.item else None

    @property
    def digest(self) -> str:
        found = hashlib.sha256()
        for array in self.arrays:
            if array.dtype.kind == "f":  # back ends differ in the bits of a NaN
                array = np.where(np.isnan(array), np.nan, array)
            found.update(f"{array.dtype.name} {array.shape}".encode())
            found.update(array.tobytes())
        return found.hexdigest()[:DIGEST_LENGTH]


Output = Table | Tensors


@dataclass
class SampleResult:
    """A sample is one frame of one file, or of one set of paired files."""

    name: str
    outputs: Mapping[str, Output] = field(default_factory=dict)
    failure: str | None = None
    """Why the sample couldn't be read or run. It then has no outputs."""
    inputs: Sequence[Tensors] = ()

    @property
    def deciding(self) -> dict[str, Table]:
        """The tables that give the verdict, by their outlets.

        Tables of one row judge the frame, and so go before those that judge each object.
        """
        judging = {
            name: each
            for name, each in self.outputs.items()
            if isinstance(each, Table) and VERDICT in each.columns
        }
        return {name: table for name, table in judging.items() if table.length == 1} or judging

    @property
    def verdict(self) -> bool | None:
        """Whether every `pass` holds, or None if the program judges nothing."""
        deciding = self.deciding.values()
        return all(t.length and all(t.column(VERDICT)) for t in deciding) if deciding else None

    @property
    def picture(self) -> Tensors | None:
        """The first image that it gives, or else the first that it takes."""
        tensors = (t for t in (*self.outputs.values(), *self.inputs) if isinstance(t, Tensors))
        return next((each for each in tensors if each.image is not None), None)


def output_of(result: Any, kind: TensorType) -> Output:
    if kind.item:
        return Tensors(result, kind)
    if kind.columns is not None or kind.rank < 2:
        return Table.of_array(result, kind.rank)
    return Tensors([result], kind)


def sample_name(item: Item | str, frame: int | None = None) -> str:
    """Such as `a/x.png`, or `belt.mp4 [3]`. Bytes that are no text are escaped."""
    name = item if isinstance(item, str) else item.name
    return name.encode(errors="backslashreplace").decode() + (
        "" if frame is None else f" [{frame}]"
    )


def frame_of(sample: str) -> tuple[str, int | None]:
    """The reverse of `sample_name`. A file's own name may end like that of a frame."""
    found = re.fullmatch(r"(?s)(.*) \[(\d{1,12})\]", sample)
    return (found[1], int(found[2])) if found else (sample, None)


def columns_of(model: Model) -> dict[str, list[str]]:
    """The columns of each outlet that is a table."""
    kinds = {outlet: model.tensors[tensor].type for outlet, tensor in model.flat.outputs.items()}
    return {name: [c.name for c in kind.columns] for name, kind in kinds.items() if kind.columns}


def limits_of(model: Model, values: Mapping[str, Any] | None = None) -> dict[str, Limits]:
    """The limits of the `record` nodes that lead to each outlet, by `OUTLET.COLUMN`.

    `values` are by path, and stand in for the model's own.
    """
    flat, columns, found = model.flat, columns_of(model), {}
    for outlet, tensor in flat.outputs.items():
        for node in map(flat.nodes.__getitem__, model.upstream([tensor])):
            if node.operation != "record":
                continue
            paths = (f"{node.name}.{end}" for end in ("low", "high"))
            low, high = (_listed_limits(model, path, values or {}) for path in paths)
            for place, name in enumerate(named_formulas(node.params["values"], "values")):
                if name in columns.get(outlet, ()) and (place in low or place in high):
                    found[f"{outlet}.{name}"] = low.get(place), high.get(place)
    return found


def _listed_limits(model: Model, path: str, values: Mapping[str, Any]) -> dict[int, float]:
    try:
        limits = values.get(path) or present_value(model.flat, path)
    except SettingError:  # they are computed for each frame
        return {}
    return {} if limits is None else dict(enumerate(np.ravel(limits).tolist()))


def _plain(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return list(map(_plain, cell))
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell
