"""A table from a CSV file."""

import functools
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

import pixloom as px
from pixloom.kernels.tables._groups import Names
from pixloom.runtime.files import read_once
from pixloom.runtime.ir.tables import WORD_BYTES, write_table
from pixloom.runtime.ir.tensors import plain_columns, row_bytes
from pixloom.runtime.media.csv_tables import CsvOptions, parse_csv, read_csv

_MARKS = {"auto": "", "point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_parsed = functools.lru_cache(maxsize=4)(parse_csv)
"""A graph is traced after every edit, and a large file takes seconds to parse."""


@px.kernel(aliases="read_csv, load csv, spreadsheet, import table")
def read_table(
    file: Path,
    delimiter: Literal["auto", "comma", "semicolon", "tab", "bar"] = "auto",
    decimal: Literal["auto", "point", "comma"] = "auto",
    header_line: Annotated[int, px.Structural, px.Range(0, 1_000_000)] = 0,
    text_columns: Names = (),
) -> px.Table:
    """The table in a CSV file, which is compiled in and travels in model files.

    It finds the delimiter, the decimal mark and the header, and passes over titles and empty rows.
    The other parameters are for a file that leaves one of these open, and a message says when.
    `text_columns` stay texts even if they look like numbers.

    Args:
        file: The CSV file.
        delimiter: What stands between the cells.
        decimal: The decimal mark.
        header_line: The line that names the columns, counted from 1. At 0 it is found.
        text_columns: The columns that stay texts even if they look like numbers.
    """
    if not Path(file).name:
        raise px.PortError("file", "choose a .csv file")
    options = CsvOptions(_MARKS[delimiter], _MARKS[decimal], header_line, text_columns)
    try:
        cells = _parsed(read_once(file, read_csv), options)
    except px.MediaError as error:
        raise px.PortError("file", f"{Path(file).name}: {error}") from None
    columns = tuple(cells)
    # With a spare row, a kernel that makes each row longer still has room for the texts.
    size = (len(cells[columns[0]]) + 1) * row_bytes(columns)
    size += sum(
        len(text.encode()) for column in columns if column.is_list for text in cells[column]
    )
    words = np.zeros(1 + -(-size // WORD_BYTES), np.int64)
    write_table(words, plain_columns(columns), {c.name: values for c, values in cells.items()})
    stored = px.constant(words)
    return px.Value(stored.expr, stored.dims, px.s64, columns=columns)
