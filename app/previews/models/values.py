"""Which tensors are listed as values instead of getting a pane, and the lines of that list."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pixloom.app.previews import shading
from pixloom.app.previews.protocol.messages import Picture
from pixloom.app.wording import counted
from pixloom.kernels.drawing._palettes import VERDICT
from pixloom.runtime.ir.tensors import NDArray

_MOST_LISTED = 4
_DISTANCE, _VALUE = "distance", "value"


class ValueLine(NamedTuple):
    name: str
    text: str
    exact: str = ""
    """With every digit, for the tooltip and the clipboard."""
    verdict: bool | None = None
    is_cell: bool = False
    """Whether it is a column of the table that the last other line names."""


def is_listed(picture: Picture) -> bool:
    """A few numbers, a text, or a table of at most one row."""
    if picture.type.columns is not None:
        return len(picture.array) < 2
    return picture.type.rank < 2 and (picture.type.rank == 0 or picture.array.size <= _MOST_LISTED)


def value_lines(name: str, picture: Picture | None) -> Iterator[ValueLine]:
    """A cell `NAME_pass` marks the line of `NAME`, and a cell `pass` that of the table."""
    if picture is None:
        yield ValueLine(name, "no result")
    elif picture.type.columns is None:
        yield _line(name, picture.array)
    elif not len(picture.array):
        yield ValueLine(name, "no rows")
    else:
        row = picture.array[0]
        cells = {column: row[column] for column in picture.array.dtype.names or ()}
        verdicts = {n: bool(cell) for n, cell in cells.items() if isinstance(cell, np.bool_)}
        whole = verdicts.get(VERDICT)
        yield ValueLine(name, {None: "", True: "PASS", False: "FAIL"}[whole], verdict=whole)
        marks = {VERDICT, *(f"{column}_{VERDICT}" for column in cells)} & verdicts.keys()
        for column, cell in cells.items():
            if column not in marks:
                is_list = isinstance(cell, np.ndarray)
                line = _list_line(column, cell) if is_list else _line(column, cell)
                verdict = verdicts.get(f"{column}_{VERDICT}", line.verdict)
                yield line._replace(verdict=verdict, is_cell=True)


def _list_line(name: str, items: NDArray) -> ValueLine:
    return ValueLine(name, counted(len(items), "item"), json.dumps(items.tolist()))


def _line(name: str, value: Any) -> ValueLine:
    array = np.asarray(value)
    if array.dtype == bool and array.size == 1:
        text = str(array.item()).lower()
        return ValueLine(name, text, text, array.item())
    exact = [shading.number(number) for number in array.flat]
    is_float = array.dtype.kind == "f"
    short = [f"{n:.6g}" if n == n else "missing" for n in array.flat] if is_float else exact
    return ValueLine(name, ", ".join(short), ", ".join(exact))


def is_curve(picture: Picture) -> bool:
    """Whether it is best seen as a plot: a vector, or a profile's values along a distance."""
    if picture.type.columns is None:
        return picture.type.rank == 1 and picture.array.dtype.kind in "biuf"
    return {_DISTANCE, _VALUE} <= {column.name for column in picture.type.columns}


def curve_of(array: NDArray, chosen: str) -> tuple[NDArray, NDArray | None, tuple[str, str]]:
    """What to plot, against what, and the names of the latter and the former.

    Of a table it is the `chosen` column, or else its `value` or its last one of numbers.
    """
    if array.dtype.names is None:
        numbers = array if array.dtype.kind in "biuf" else np.empty(0)
        return numbers if numbers.ndim == 2 else numbers.ravel(), None, ("", "")
    names = [name for name in array.dtype.names if array.dtype[name].kind in "biuf"]
    if not (name := next((n for n in (chosen, _VALUE, *names[-1:]) if n in names), "")):
        return np.empty(0), None, ("", "")
    if _DISTANCE in names and _VALUE in names:
        return array[name], array[_DISTANCE], (_DISTANCE, name)
    return array[name], None, ("row", name)
