"""Tensor types, and how a user's array maps to the rows that the IR computes.

A tensor's shape is its `dims`, followed by its channels if there are several. It is stored as
(height, width, channels), where the width is the last of `dims` and the height is the product of
the others. A table is a vector of s64 words, which `tables` describes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy.typing as npt

from pixloom.runtime.errors import KernelError, RunError, unknown
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import BY_NUMPY, DType, s32, s64, string
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.sequences import read_sequence
from pixloom.runtime.ir.tables import WORD_BYTES, PlainColumn, read_table, row_dtype
from pixloom.runtime.limits import MAX_CHANNELS, MAX_PIXELS

NDArray = npt.NDArray[Any]


class CapacityError(RunError):
    """A table or a list is full. The run can be repeated with more room."""


class MissingColumnError(KernelError):
    """A kernel asks a table for a column that it lacks. With `items`, it wants lists of those."""

    def __init__(self, column: str, known: Iterable[str], items: DType | None = None) -> None:
        super().__init__(unknown("column", column, known))
        self.column, self.items = column, items


@dataclass(frozen=True)
class Column:
    """A table's column. With `labels`, it stores positions in them and shows the text."""

    name: str
    dtype: DType
    labels: tuple[str, ...] | None = None
    shapes: tuple[str, ...] = field(default=(), compare=False)
    """The shapes that this column is a field of."""
    items: DType | tuple[Column, ...] | None = None
    """What its lists hold: numbers, or records of these fields. A column of texts has none."""

    @property
    def is_list(self) -> bool:
        """Whether a cell is a list or a text. The column's `dtype` is then `string`."""
        return self.dtype is string


def plain_columns(columns: Iterable[Column]) -> list[PlainColumn]:
    """Columns as `tables` takes them."""
    return [(column.name, _plain_type(column), column.labels) for column in columns]


def _plain_type(column: Column) -> Any:
    if isinstance(column.items, DType):
        return {"list": column.items.numpy.name}
    if column.items is not None:
        return {"list": [(each.name, each.dtype.numpy.name) for each in column.items]}
    return "text" if column.is_list else column.dtype.numpy.name


def stored_columns(columns: Iterable[Column]) -> tuple[Column, ...]:
    """The numbers of a row. A list's cell is two, `NAME.start` and `NAME.length`."""
    return tuple(
        part
        for column in columns
        for part in (
            [Column(f"{column.name}.{end}", s32) for end in ("start", "length")]
            if column.is_list
            else [column]
        )
    )


@dataclass(frozen=True)
class TensorType:
    """What a port carries, short of its size. An image has rank 2, whatever its channels."""

    dtype: DType
    rank: int = 2
    channels: int = 1
    layout: str | None = None
    """`NCHW` or `NHWC`, where one applies."""
    columns: tuple[Column, ...] | None = None
    alpha: int | None = None
    """The channel that is straight (not premultiplied) alpha, if any is."""
    white: int | None = None
    """The value of white where it isn't the element type's own, such as 4095 for 12 bits."""
    labels: bool = False
    """Whether the values number objects or classes, and so are no intensities."""
    item: TensorType | None = None
    """The type of each array, if this is a sequence of arrays."""
    quantisation: tuple[float, int] | None = None
    """A scale and a zero point, if an integer `q` stands for `scale * (q - zero_point)`."""

    @property
    def peak(self) -> int:
        """The value of white."""
        return self.dtype.peak if self.white is None else self.white

    @property
    def is_image(self) -> bool:
        return self.rank == 2 and self.columns is None

    def shape(self, dims: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of the stored array, as NumPy shows it."""
        return (*dims, self.channels) if self.channels > 1 else dims

    def __str__(self) -> str:
        if self.item:
            return f"sequence of {self.item}s"
        if self.columns is not None:
            return f"table of {', '.join(column.name for column in self.columns)}"
        form = {0: "scalar", 1: "vector", 2: "image"}.get(self.rank, f"{self.rank}-D tensor")
        return f"{self.dtype}{f'×{self.channels}' if self.channels > 1 else ''} {form}"


def table_type(columns: Iterable[Column]) -> TensorType:
    return TensorType(s64, 1, columns=tuple(columns))


def row_bytes(columns: Iterable[Column]) -> int:
    return max(int(row_dtype(plain_columns(columns)).itemsize), 1)


def most_rows(columns: tuple[Column, ...]) -> int:
    """The largest capacity that a table of these columns can have."""
    if any(column.is_list for column in columns):  # a kernel finds its lists by s32 offsets
        return (MAX_PIXELS - WORD_BYTES) // row_bytes(columns)
    return min((MAX_PIXELS - 1) * WORD_BYTES // row_bytes(columns), MAX_PIXELS - WORD_BYTES)


def table_words(columns: tuple[Column, ...], capacity: Expr) -> Expr:
    """The length of a table's storage."""
    size = ar.mul(ar.minimum(capacity, most_rows(columns)), row_bytes(columns))
    return ar.add(ar.ceil_div(size, WORD_BYTES), 1)


def table_capacity(columns: tuple[Column, ...], words: Expr) -> Expr:
    """The rows that a table's storage has room for."""
    rows = ar.floordiv(ar.mul(ar.sub(words, 1), WORD_BYTES), row_bytes(columns))
    return ar.clamp(rows, 1, most_rows(columns))


def storage_shape(dims: tuple[int, ...], channels: int) -> tuple[int, int, int]:
    return math.prod(dims[:-1]), dims[-1] if dims else 1, channels


def from_storage(storage: NDArray, kind: TensorType, dims: tuple[int, ...]) -> NDArray:
    """The array that users see. A table becomes a structured array with a field for each column."""
    if item := kind.item:
        return read_sequence(storage, (item.dtype.numpy, item.rank, item.channels))  # type: ignore[return-value]
    if kind.columns is None:
        return storage.reshape(kind.shape(dims))
    return read_table(storage, plain_columns(kind.columns))


def type_of(array: NDArray, rank: int | None = None) -> TensorType:
    """An array's type. Unless its `rank` is given, three dimensions are an image's."""
    dtype = BY_NUMPY.get(array.dtype.newbyteorder("="))
    if dtype is None or array.ndim > (4 if rank is None else rank + 1):
        raise RunError(f"a {array.ndim}-D array of {array.dtype} is no tensor that Pixloom takes")
    if rank is None:
        rank = 2 if array.ndim == 3 and array.shape[2] <= MAX_CHANNELS else array.ndim
    if array.ndim == rank + 1:
        return TensorType(dtype, rank, array.shape[-1])
    return TensorType(dtype, array.ndim)
