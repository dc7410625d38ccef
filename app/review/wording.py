"""How the results view words values, expectations and what is off."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from pixloom.app.review.messages import SampleRow
from pixloom.runtime.review.expectations import VERDICT, is_number
from pixloom.runtime.review.results import Limits

MISSING = "–"


def cell_text(cell: Any, decimals: int | None = None) -> str:
    if cell is None:
        return MISSING
    if isinstance(cell, float):
        return f"{cell:.5g}" if decimals is None or abs(cell) >= 1e9 else f"{cell:.{decimals}f}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def number_text(number: float) -> str:
    """A parameter's value, with all the digits that anyone types."""
    return f"{number:.10g}"


def decimals_for(cells: Iterable[Any]) -> int | None:
    """So that a column's largest number has four digits, and all line up."""
    numbers = [abs(cell) for cell in cells if is_number(cell)]
    largest = max(numbers, default=0)
    if all(number == int(number) for number in numbers):
        return None if largest < 1e5 else 0
    return max(3 - math.floor(math.log10(largest)), 0) if largest >= 1e-3 else None


def titles_of(keys: Sequence[str]) -> list[str]:
    """A column goes by its own name, unless another outlet has that too."""
    short = [key.removesuffix(".value").rpartition(".")[2] for key in keys]
    return [name if short.count(name) == 1 else key for name, key in zip(short, keys, strict=True)]


def is_outside(row: SampleRow, key: str) -> bool:
    """Whether the program's `record` fails this value."""
    return row.values.get(f"{key}_{VERDICT}") is False


def limits_text(limits: Limits) -> str:
    low, high = (None if end is None else f"{end:g}" for end in limits)
    return f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"


def expected_verdict(row: SampleRow) -> bool | None:
    marks = (each.value for key, each in row.marks.items() if key.rpartition(".")[2] == VERDICT)
    return next((value for value in marks if isinstance(value, bool)), None)


def first_miss(row: SampleRow) -> str:
    """A few words on what is most plainly wrong."""
    wanted = expected_verdict(row)
    if wanted is not None and row.verdict == ("fail" if wanted else "pass"):
        return "should pass" if wanted else "should fail"
    key, message = next(iter(row.misses.items()))
    return f"{key.rpartition('.')[2]} {message}"


def reasons(row: SampleRow) -> list[str]:
    return [row.failure] if row.failure else [f"{key} {off}" for key, off in row.misses.items()]


def share(part: int, whole: int) -> str:
    """One sample among thousands doesn't round to none, nor all but one to all."""
    percent = min(max(100 * part / whole, 0.1 * bool(part)), 99.9 if part < whole else 100)
    return f"{percent:.1f}".removesuffix(".0") + "%"
