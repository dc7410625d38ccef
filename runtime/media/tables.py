"""Tables, scalars and vectors as rows of CSV or JSON."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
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
    values = array.reshape(len(array) if is_vector else 1, -1)
    count = values.shape[1]
    columns = {f"value_{c}" if count > 1 else "value": values[:, c] for c in range(count)}
    if is_vector:
        columns = {"index": np.arange(len(values))} | columns
    table = np.empty(len(values), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def cells(table: NDArray) -> Iterator[tuple[Any, ...]]:
    """Each row as Python values. An f32 gets the fewest digits that still give its bits."""
    return zip(*(_values(table[name]) for name in table.dtype.names or ()), strict=True)


def _values(column: NDArray) -> list[Any]:
    if column.dtype.kind == "O":
        return [cell if isinstance(cell, str) else _listed(cell) for cell in column]
    values: list[Any] = (
        column.astype(str).astype(float) if column.dtype == np.float32 else column
    ).tolist()
    return values


def _listed(items: NDArray) -> list[Any]:
    """A cell's list, with a list for each record, and 0 or 1 for each truth value."""
    if items.dtype.names:
        return [*map(list, zip(*(_listed(items[name]) for name in items.dtype.names), strict=True))]
    return _values(items.view(np.uint8) if items.dtype == bool else items)


def _inert(cell: Any) -> Any:
    """A spreadsheet takes text that starts with an apostrophe as text, and never as a formula."""
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return int(cell) if isinstance(cell, bool) else cell


def from_inert(cell: str) -> str:
    """The text of a CSV cell, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _csv_cell(cell: Any) -> Any:
    return None if cell != cell else _inert(cell)


def _finite(cell: Any) -> Any:
    if isinstance(cell, list):
        return [*map(_finite, cell)]
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def save(path: Path, file_type: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A cell that is None or NaN is left empty."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if file_type == "csv":
            csv.writer(file).writerows(map(_csv_cell, row) for row in chain([columns], rows))
            return
        file.write("[")
        for number, row in enumerate(rows):
            record = dict(zip(columns, map(_finite, row), strict=True))
            file.write(f"{',' if number else ''}\n  {json.dumps(record, ensure_ascii=False)}")
        file.write("\n]\n")
