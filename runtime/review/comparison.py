"""Compares a sample's result with its expectations, and says what is off and by how much."""

from __future__ import annotations

import copy
import functools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.errors import MediaError, unknown
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import inlets
from pixloom.runtime.review.expectations import (
    VERDICT,
    Expectation,
    Marks,
    Tolerance,
    is_number,
    is_verdict,
)
from pixloom.runtime.review.results import Limits, Output, SampleResult, Table

USUAL_OVERLAP = 0.9
"""For a mask that names none. No two people draw the same outline."""


class Miss(NamedTuple):
    """An expectation that doesn't hold."""

    key: str
    message: str
    distance: float = 1
    """From 0 for nearly met to 1 for far off, which tells a search where to go."""

    def __str__(self) -> str:
        return f"{self.key} {self.message}"


_Off = tuple[str, float]


class Comparison:
    """Masks are named relative to `folder`. `limits` explain verdicts. Any thread may use it."""

    def __init__(self, folder: Path, limits: Mapping[str, Limits]) -> None:
        self._folder, self._limits = folder, limits
        self._packed_mask = functools.lru_cache(256)(self._read_mask)

    def with_limits(self, limits: Mapping[str, Limits]) -> Comparison:
        """It shares the masks that have been read."""
        other = copy.copy(self)
        other._limits = limits
        return other

    def misses(self, result: SampleResult, marks: Marks) -> list[Miss]:
        found = ((key, self._off(result, key, each)) for key, each in marks.items())
        return [Miss(key, *off) for key, off in found if off]

    def _off(self, result: SampleResult, key: str, expected: Expectation) -> _Off | None:
        outlet, dot, column = key.partition(".")
        if result.failure:
            return f"has no result: {result.failure}", 1
        if is_verdict(key, expected):
            return self._verdict_off(result, expected.value)
        if (output := result.outputs.get(outlet)) is None:
            return f"names an {unknown('outlet', outlet, result.outputs)}", 1
        if not dot:
            return self._outlet_off(output, expected)
        if not isinstance(output, Table):
            return f"names a column, and {outlet} is no table", 1
        if column not in output.columns:
            return f"names an {unknown('column', column, output.columns)}", 1
        if not output.length:
            return f"has no row, and should be {_wanted(expected.value, expected.tolerance)}", 1
        for row, cell in enumerate(output.column(column)):
            if off := _value_off(cell, expected.value, expected.tolerance):
                if output.length > 1:
                    return f"in row {row} {off[0]}", off[1]
                return self._explained(outlet, output, off) if column == VERDICT else off
        return None

    def _verdict_off(self, result: SampleResult, wanted: bool) -> _Off | None:
        if (verdict := result.verdict) is None:
            return f"is a verdict, and no outlet has a column {VERDICT!r}", 1
        if (off := _value_off(verdict, wanted, None)) is None:
            return None
        rows = [(name, table) for name, table in result.deciding.items() if table.length == 1]
        wrong = (self._explained(*row, off) for row in rows if row[1].column(VERDICT) != [wanted])
        return min(wrong, key=lambda each: each[1], default=off)

    def _outlet_off(self, output: Output, expected: Expectation) -> _Off | None:
        count = output.length
        if expected.count is not None and (
            off := _value_off(count, expected.count, expected.tolerance)
        ):
            wanted = _wanted(expected.count, expected.tolerance)
            what = ("row" if isinstance(output, Table) else "image") + "s" * (count != 1)
            return f"has {count} {what}, and should have {wanted}", off[1]
        if expected.mask is not None and (
            off := self._mask_off(output, expected.mask, expected.overlap or USUAL_OVERLAP)
        ):
            return off
        if expected.digest is not None and output.digest != expected.digest:
            return "differs from the accepted result", 1
        return None

    def _mask_off(self, output: Output, file: str, least: float) -> _Off | None:
        if isinstance(output, Table) or output.image is None:
            return "is no image, so it can't be compared with a mask", 1
        try:
            wanted, shape = self._packed_mask(file)
        except MediaError as error:
            return f"has no mask: {error}", 1
        mask = as_mask(output.image, output.type.alpha)
        if mask.shape != shape:
            sizes = ["{1}×{0}".format(*each) for each in (mask.shape, shape)]
            return f"is {sizes[0]}, and {file} is {sizes[1]}", 1
        packed = np.packbits(mask)
        both, either = (int(np.bitwise_count(b).sum()) for b in (packed & wanted, packed | wanted))
        if both >= least * either:
            return None
        message = f"differs from {file} in {either - both:,} of {either:,} pixels"
        share = f"; the overlap is {both / either:.4g}, and should be {least:g}" * (least < 1)
        return message + share, least - both / either

    def _read_mask(self, file: str) -> tuple[NDArray, tuple[int, ...]]:
        if os.path.isdir(path := self._folder / file):  # noqa: PTH112 (any text)
            raise MediaError(f"{path} is a folder")
        frame = inlets.first_frame(path, Inlet())
        mask = as_mask(frame.array, frame.type.alpha if frame.type else None)
        return np.packbits(mask), mask.shape

    def _explained(self, outlet: str, row: Table, off: _Off) -> _Off:
        """A wrong verdict, with the values that decide it and how near they are to a limit."""
        causes, outside, inside = [], [], []
        for name in row.columns:
            if (limits := self._limits.get(f"{outlet}.{name}")) is None:
                continue
            (cell,), (low, high) = row.column(name), limits
            if not is_number(cell):
                causes.append(f"{name} is {_shown(cell)}")
                outside.append(1.0)
                continue
            nearest = min((end for end in limits if end is not None), key=lambda e: abs(e - cell))
            distance = _distance(abs(cell - nearest), nearest)
            if (low is not None and cell < low) or (high is not None and cell > high):
                side = "below" if cell < nearest else "above"
                causes.append(f"{name} is {_shown(cell)}, {side} {_shown(nearest)}")
                outside.append(distance)
            elif low != high:
                inside.append(distance)
        if causes:
            return f"{off[0]} ({'; '.join(causes)})", sum(outside) / len(outside)
        return off[0], min(inside, default=1)


def as_mask(image: NDArray, alpha: int | None) -> NDArray:
    """The pixels that are neither black nor transparent."""
    is_set: NDArray = image != 0
    if image.ndim == 2:
        return is_set
    if alpha is not None:
        is_set = np.delete(is_set, alpha, 2) & is_set[:, :, [alpha]]
    return np.asarray(is_set.any(2))


def allowed(tolerance: Tolerance | None, value: float) -> float:
    """How far a result may be from `value`."""
    if isinstance(tolerance, str):
        return abs(value) * float(tolerance.removesuffix("%")) / 100
    return tolerance or 0


def _value_off(cell: Any, wanted: Any, tolerance: Tolerance | None) -> _Off | None:
    distance = 1.0
    if cell == wanted:
        return None
    if is_number(cell) and is_number(wanted):
        # 7.3 - 7.2 is a little more than 0.1 in binary, and yet meant to be within it.
        reach = allowed(tolerance, wanted) and allowed(tolerance, wanted) + abs(wanted) * 1e-12
        if abs(cell - wanted) <= reach:
            return None
        distance = _distance(abs(cell - wanted) - reach, wanted)
    return f"is {_shown(cell)}, and should be {_wanted(wanted, tolerance)}", distance


def _distance(excess: float, scale: float) -> float:
    return excess / (excess + (abs(scale) or 1))


def _wanted(value: Any, tolerance: Tolerance | None) -> str:
    reach = tolerance if isinstance(tolerance, str) else f"{tolerance or 0:g}"
    return _shown(value) + (f" ± {reach}" if tolerance else "")


def _shown(cell: Any) -> str:
    return "missing" if cell is None else f"{json.dumps(cell, ensure_ascii=False):.200}"
