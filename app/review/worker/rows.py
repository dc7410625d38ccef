"""Reduces results to the rows of the results view, and sends those on in batches."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from pixloom.app.previews import shading
from pixloom.app.review.messages import Numbers, Outlet, Rows, SampleRow, Verdict
from pixloom.runtime.batch.items import Item
from pixloom.runtime.limits import MAX_PLOTTED_CELLS, MAX_THUMBNAILS
from pixloom.runtime.model.typed import Model
from pixloom.runtime.review.comparison import Miss
from pixloom.runtime.review.expectations import Marks, is_number
from pixloom.runtime.review.results import SampleResult, Table, columns_of, frame_of

ROW_BOX = (128, 96)
"""The width and height that a row's thumbnail fits in."""
_LONGEST_TEXT = 200
_BATCH_SECONDS = 0.05
_VERDICTS: dict[bool | None, Verdict] = {True: "pass", False: "fail", None: ""}


class RowMaker:
    """For one pass over the samples. Its budgets bound what the window has to keep."""

    def __init__(self, items: Mapping[str, Item]) -> None:
        self._places = {name: (place, item) for place, (name, item) in enumerate(items.items())}
        self._thumbnails, self._cells = MAX_THUMBNAILS, MAX_PLOTTED_CELLS

    def row(
        self,
        result: SampleResult,
        marks: Marks,
        misses: Sequence[Miss] = (),
        box: tuple[int, int] = ROW_BOX,
    ) -> SampleRow:
        name, frame = (result.name, None) if result.name in self._places else frame_of(result.name)
        place, item = self._places.get(name, (len(self._places), None))
        values: dict[str, Any] = {}
        tables = {}
        for outlet, output in result.outputs.items():
            if isinstance(output, Table) or output.type.item:
                values[outlet] = output.length
            if isinstance(output, Table) and output.length == 1:
                values |= {f"{outlet}.{c}": _brief(output.column(c)[0]) for c in output.columns}
            elif isinstance(output, Table) and output.length:
                tables[outlet] = self._numbers(output)
        return SampleRow(
            result.name,
            place,
            -1 if frame is None else frame,
            {inlet: str(f[0]) for inlet, f in item.files.items() if len(f) == 1} if item else {},
            "error" if result.failure else _VERDICTS[result.verdict],
            result.failure or "",
            values,
            tables,
            marks,
            {miss.key: miss.message for miss in misses},
            self.thumbnail(result, box),
        )

    def thumbnail(self, result: SampleResult, box: tuple[int, int] = ROW_BOX) -> bytes:
        picture = result.picture
        if picture is None or (image := picture.image) is None or self._thumbnails <= 0:
            return b""
        self._thumbnails -= 1
        levels = shading.natural_range(image, picture.type)
        small = cv2.cvtColor(shading.thumbnail(image, levels, picture.type, box), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()

    def _numbers(self, table: Table) -> Numbers:
        columns: dict[str, Any]
        if (array := table.array) is not None:
            columns = {n: array[n] for n in table.columns if array.dtype[n].kind in "biuf"}
        else:
            listed = {name: table.read(name) for name in table.columns}
            columns = {n: c for n, c in listed.items() if isinstance(c[0], int | float)}
        self._cells -= table.length * len(columns)
        kept = list(columns.values()) if self._cells >= 0 else []
        with np.errstate(over="ignore"):
            return Numbers(list(columns), np.array(kept, np.float32).tobytes())


def _brief(cell: Any) -> Any:
    """A cell may hold a list of thousands of points."""
    is_plain = cell is None or isinstance(cell, bool) or is_number(cell)
    return cell if is_plain else str(cell)[:_LONGEST_TEXT]


def outlets_of(model: Model) -> dict[str, Outlet]:
    found, columns = {}, columns_of(model)
    for name, tensor in model.flat.outputs.items():
        kind = model.tensors[tensor].type
        if kind.item:
            found[name] = Outlet("sequence", ())
        elif kind.columns is not None or kind.rank < 2:
            found[name] = Outlet("table", columns.get(name, ()))
        else:
            found[name] = Outlet("plane" if kind.is_image and kind.channels == 1 else "tensor", ())
    return found


class RowSender:
    """Any thread may add a row. Leaving the `with` block sends the rest."""

    def __init__(self, send: Callable[[Rows], object]) -> None:
        self._send, self._lock, self._due = send, threading.Lock(), 0.0
        self._rows: list[SampleRow] = []

    def __enter__(self) -> RowSender:
        return self

    def __exit__(self, *_: object) -> None:
        self._flush()

    def add(self, row: SampleRow) -> None:
        with self._lock:
            self._rows.append(row)
        if time.monotonic() > self._due:
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            rows, self._rows, self._due = self._rows, [], time.monotonic() + _BATCH_SECONDS
        if rows:
            self._send(Rows(rows))
