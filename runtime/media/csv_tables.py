"""Reads a CSV file as people and spreadsheets save it, and refuses what is ambiguous."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.errors import MediaError, unknown
from pixloom.runtime.ir.dtypes import boolean, f64, s32, s64, string
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.limits import MAX_CSV_BYTES, MAX_CSV_COLUMNS
from pixloom.runtime.media.texts import read_text

_DELIMITERS = "\t;|,"
"""Of two that fit equally well, the first wins: a comma is the likeliest to be part of a cell."""
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_TRUTHS = {"true": True, "false": False}
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*)"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in ((".", ","), (",", "."))
}
_ESCAPED = re.compile(r"'(?=\s*[-+=@])")
"""The apostrophe with which a text is kept from being a spreadsheet's formula."""


class CsvOptions(NamedTuple):
    """What the file doesn't make plain. An empty value is found from the file."""

    delimiter: str = ""
    decimal: str = ""
    header_line: int = 0
    text_columns: tuple[str, ...] = ()


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


def read_csv(path: Path) -> str:
    return read_text(path, MAX_CSV_BYTES, '"CSV UTF-8"')


def parse_csv(text: str, options: CsvOptions) -> dict[Column, list[Any]]:
    """The cells of each column. Raises MediaError with the line, the value and the fix."""
    if "\0" in text:
        raise MediaError('it is no UTF-8 text; save the file as "CSV UTF-8"')
    # So that its keys equal those that are typed, and look the same.
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
    delimiters = options.delimiter or _DELIMITERS
    if stated := _STATED_DELIMITER.match(text):
        text, delimiters = text[stated.end() :], options.delimiter or stated[1]
    delimiter = max(delimiters, key=lambda each: _fit(_rows(text, each, options.header_line)))
    rows = _rows(text, delimiter, options.header_line, strict=True)
    if not rows:
        after = f" from line {options.header_line} on" if options.header_line else ""
        raise MediaError(f"it has no header{after}")
    header, *body = rows if options.header_line else rows[_header_position(rows) :]
    body = body[:-1] if _ends_with_totals(body) else body
    places = _headings(header, body)
    for name in options.text_columns:
        if name not in places:
            raise MediaError(f"text_columns has an {unknown('column', name, places)}")
    texts = {name: [row.cell(place) for row in body] for name, place in places.items()}
    lines = [row.line for row in body]
    numeric = {
        name: readings
        for name, cells in texts.items()
        if name not in options.text_columns
        if (readings := _column_readings(name, cells, lines, options.decimal)) is not None
    }
    marks = _marks(reading for readings in numeric.values() for reading in readings)
    columns = {}
    for name, cells in texts.items():
        if name in numeric:
            known = _marks(numeric[name]) or marks
            found = zip(numeric[name], cells, lines, strict=True)
            column, values = _typed(name, [_number(*each, known, delimiter) for each in found])
        elif name not in options.text_columns and cells and _are_truths(cells):
            column, values = Column(name, boolean), [_TRUTHS[cell.lower()] for cell in cells]
        else:
            column, values = Column(name, string), [_unescaped(cell) for cell in cells]
        columns[column] = values
    return columns


# Rows


def _rows(text: str, delimiter: str, first_line: int, strict: bool = False) -> list[_Row]:
    """The rows that aren't empty. With `strict`, a quote that is never closed is refused."""
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(_Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:  # a cell is past the reader's limit, as the rest of a large file would be
        rows.append(_Row(line, []))
    if (last := rows.pop()).cells != ["\0"] and strict:
        raise MediaError(f"line {last.line} opens a quote that isn't closed; close or remove it")
    return [row for row in rows if set(row.cells) - {"", "-"} and row.line >= first_line]


def _usual_width(rows: Sequence[_Row]) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(row.cells) for row in rows)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _fit(rows: Sequence[_Row]) -> tuple[int, int]:
    """How well a delimiter cuts the rows. Titles may outnumber the rows of a short table."""
    cut = [row for row in rows if len(row.cells) > 1]
    if not cut or (cut[-1] is not rows[-1] and 2 * len(cut) <= len(rows)):
        return 0, 0
    return _usual_width(cut)[0], len(cut)


def _header_position(rows: Sequence[_Row]) -> int:
    """The header is the first row that is as full as any. Those above it are titles."""
    width = _usual_width([row for row in rows if len(row.cells) > 1] or rows)[1]
    fullest = max(_Row(0, row.cells[:width]).filled for row in rows)

    def is_full(row: _Row) -> bool:  # the heading of an index column is often left empty
        return row.filled + (not row.cells[0] and row.filled > 0) >= fullest

    def has_number(row: _Row) -> bool:
        return any(map(_readings, row.cells))

    position = next(i for i, row in enumerate(rows) if is_full(row))
    for below in range(position + 1, min(len(rows) - 1, position + 10)):
        # A title as wide as the table is told from the header by the empty line below it.
        row, after_gap = rows[below], rows[below].line > rows[below - 1].line + 1
        if after_gap and is_full(row) and not has_number(row):
            columns = ([each.cell(i) for each in rows[below + 1 :]] for i in range(width))
            if any(all(map(_readings, cells)) for cells in columns):
                return below
    header = rows[position]
    numbers = [cell for cell in header.cells if _readings(cell)]
    if numbers and (position or len(numbers) == header.filled):
        raise MediaError(
            f"line {header.line} would be the header, but holds the number {numbers[0]!r}; give "
            "each column a heading, or set header_line and delimiter"
        )
    return position


def _ends_with_totals(body: Sequence[_Row]) -> bool:
    """Whether the last row is called a total, and holds the sum of a column above it."""
    if len(body) < 2 or not _TOTAL.fullmatch(next(filter(None, body[-1].cells))):
        return False
    return any(
        math.isclose(total, sum(_readings(row.cell(place)).get(mark, 0) for row in body[:-1]))
        for place, cell in enumerate(body[-1].cells)
        for mark, total in _readings(cell).items()
    )


def _headings(header: _Row, body: Sequence[_Row]) -> dict[str, int]:
    """Each column's position by its name. One with neither a heading nor a cell is left out."""
    for row in body:
        if len(row.cells) == 1 < header.filled:
            raise MediaError(
                f"line {row.line} holds only {row.cells[0]!r:.40}; remove it if it is a note, or "
                "end it with the delimiter if it is a row"
            )
        if extra := [cell for cell in row.cells[len(header.cells) :] if cell]:
            raise MediaError(
                f"line {row.line} has more cells than the header on line {header.line}, such as "
                f"{extra[0]!r:.40}; put quotes around a cell that holds the delimiter, or set "
                "header_line"
            )
    places: dict[str, int] = {}
    for place, heading in enumerate(header.cells):
        if heading or any(row.cell(place) for row in body):
            name = " ".join(_unescaped(heading).split()) or f"column_{place + 1}"
            if places.setdefault(name, place) != place:
                raise MediaError(f"line {header.line} has two columns {name!r}; rename one")
        if len(places) > MAX_CSV_COLUMNS:
            raise MediaError(
                f"line {header.line} has more columns than the limit of {MAX_CSV_COLUMNS:,}"
            )
    return places


# Cells


def _unescaped(cell: str) -> str:
    return cell[1:] if _ESCAPED.match(cell) else cell


def _are_truths(cells: Iterable[str]) -> bool:
    return all(cell.lower() in _TRUTHS for cell in cells)


def _readings(cell: str) -> dict[str, int | float]:
    """The number that a cell is, for each decimal mark with which it is one."""
    plain, found = cell.replace("−", "-"), {}
    if plain.lower().lstrip("+-") == "inf" and len(plain) <= len("-inf"):
        return dict.fromkeys(_NUMBERS, float(plain))
    for mark, pattern in _NUMBERS.items():
        if match := pattern.fullmatch(plain):
            digits = plain.replace(match[1] or " ", "").replace(mark, ".")
            is_whole = digits.lstrip("+-").isdigit() and len(digits) <= len(str(s64.lo))
            found[mark] = int(digits) if is_whole else float(digits)
    return found


def _column_readings(
    name: str, cells: Sequence[str], lines: Sequence[int], decimal: str
) -> list[dict[str, int | float]] | None:
    """The readings of each cell, or None for a column of texts."""
    readings = [_readings(cell) for cell in cells]
    count = sum(map(bool, readings))
    if decimal:
        readings = [{m: n for m, n in each.items() if m == decimal} for each in readings]
    strays = [i for i, cell in enumerate(cells) if not readings[i] and cell.lower() not in _MISSING]
    if not strays:
        return readings
    if count < len(strays):
        return None
    first = strays[0]
    header = "" if first else " If this line is the header, set header_line"
    raise MediaError(
        f"line {lines[first]}: {cells[first]!r:.40} is no number, unlike the rest of the column "
        f"{name!r}; correct or empty the cell, or name the column in text_columns.{header}"
    )


def _marks(readings: Iterable[dict[str, int | float]]) -> set[str]:
    """The decimal marks of the cells that can be read in only one way."""
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def _number(
    reading: dict[str, int | float], cell: str, line: int, marks: set[str], delimiter: str
) -> int | float:
    if len(set(reading.values())) <= 1:
        return next(iter(reading.values()), math.nan)
    if len(marks) == 1:
        return reading[min(marks)]
    if not marks and delimiter == "," and "," not in cell:
        return reading["."]
    raise MediaError(
        f"line {line}: {cell!r} is {reading['.']} with a decimal point, and {reading[',']} with a "
        'decimal comma; set decimal to "point" or "comma"'
    )


def _typed(name: str, numbers: list[Any]) -> tuple[Column, list[Any]]:
    if numbers and all(isinstance(number, int) for number in numbers):
        for dtype in (s32, s64):
            if dtype.holds(min(numbers), max(numbers)):
                return Column(name, dtype), numbers
    return Column(name, f64), np.array(numbers, float).tolist()
