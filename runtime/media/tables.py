"""Tables, scalars and vectors as rows of CSV or JSON."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.ir.tensors import NDArray

TYPES = ("csv", "json")

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")


def as_table(array: NDArray, rank: int | None = None) -> NDArray:
    """A scalar is one row, and a vector has a row for each `index`. Channels are columns."""
    if array.dtype.names:
        return array
    is_vector = array.ndim > 0 if rank is None else rank > 0
    cells = array.reshape(len(array) if is_vector else 1, -1)
    count = cells.shape[1]
    columns = {f"value_{c}" if count > 1 else "value": cells[:, c] for c in range(count)}
    if is_vector:
        columns = {"index": np.arange(len(cells))} | columns
    table = np.empty(len(cells), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def rows(table: NDArray) -> Iterator[dict[str, Any]]:
    """Python values. An f32 gets the fewest digits that still give its bits."""
    names = table.dtype.names or ()
    columns = [table[name] for name in names]
    lists = [
        (c.astype(str).astype(float) if c.dtype == np.float32 else c).tolist() for c in columns
    ]
    return (dict(zip(names, cells, strict=True)) for cells in zip(*lists, strict=True))


def _inert(cell: Any) -> Any:
    """A spreadsheet takes text that starts with an apostrophe as text, and never as a formula."""
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return int(cell) if isinstance(cell, bool) else cell


def _finite(cell: Any) -> Any:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def save(
    path: Path, file_type: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]
) -> None:
    """A column that a record lacks is left empty."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if file_type == "csv":
            writer = csv.writer(file)
            writer.writerow(map(_inert, columns))
            writer.writerows([_inert(record.get(name)) for name in columns] for record in records)
            return
        file.write("[")
        for number, record in enumerate(records):
            cells = {name: _finite(record.get(name)) for name in columns}
            file.write(f"{',' if number else ''}\n  {json.dumps(cells, ensure_ascii=False)}")
        file.write("\n]\n")
