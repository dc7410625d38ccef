"""The samples of the results view, with what the last edit changed in each. It knows no Qt."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pixloom.app.review.messages import Outlet, SampleRow, Verdict
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.review.expectations import VERDICT, is_number

NAME = ""
"""The key of the samples' names. Sorting by it gives the order of their folder."""
_VERDICT_ORDER = {"error": 0, "fail": 1, "pass": 2, "": 3}


class Standing(NamedTuple):
    verdict: Verdict
    is_met: bool | None
    """None if nothing is expected of the sample."""

    @staticmethod
    def of(row: SampleRow) -> Standing:
        return Standing(row.verdict, not row.misses if row.marks else None)


@dataclass(slots=True, eq=False)
class Sample:
    row: SampleRow
    version: int
    before: Standing
    """As it was before the last edit."""
    states: tuple[str, str, str] = ("", "", "")
    """Its verdict; `met`, `unexpected` or `unmarked`; and `fixed`, `broke`, `changed` or none."""

    def compare(self) -> None:
        now, before = Standing.of(self.row), self.before
        check = "unmarked" if now.is_met is None else "met" if now.is_met else "unexpected"
        if {now.is_met, before.is_met} == {True, False}:
            change = "fixed" if now.is_met else "broke"
        else:
            change = "changed" if now.verdict != before.verdict else ""
        self.states = now.verdict, check, change


class Selection(NamedTuple):
    """A part of the histogram: the numbers from `low` to `high`, or one text or truth value."""

    key: str
    low: float = -math.inf
    high: float = math.inf
    category: str | None = None


class Filter(NamedTuple):
    state: str = ""
    text: str = ""
    selection: Selection | None = None


class SampleList:
    def __init__(self) -> None:
        self.samples: dict[str, Sample] = {}
        self.has_frames = False
        """Whether any file has given several samples."""
        self._outlets: Mapping[str, Outlet] = {}
        self._keys: dict[str, None] = {}
        """Every value that a sample has had since the outlets changed."""
        self._long: dict[str, Sequence[str]] = {}
        """The numeric columns of each outlet that has had several rows."""

    def clear(self) -> None:
        self.samples, self._outlets, self._keys, self._long = {}, {}, {}, {}
        self.has_frames = False

    def set_outlets(self, outlets: Mapping[str, Outlet]) -> None:
        if outlets != self._outlets:
            self._outlets, self._keys, self._long = outlets, {}, {}

    def take(self, rows: Iterable[SampleRow], version: int) -> None:
        for row in rows:
            if (sample := self.samples.get(row.name)) is None:
                sample = self.samples[row.name] = Sample(row, version, Standing.of(row))
            elif sample.version == version:  # it was marked, which neither fixes nor breaks it
                sample.before = Standing.of(row)
            sample.row, sample.version = row, version
            sample.compare()
            self.has_frames |= row.frame >= 0
            self._keys |= dict.fromkeys(row.values)
            self._long |= {outlet: numbers.columns for outlet, numbers in row.tables.items()}

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.samples.pop(name, None)

    def older_than(self, version: int) -> list[str]:
        return [name for name, sample in self.samples.items() if sample.version != version]

    def start_edit(self) -> None:
        """From now on, changes are told against the present results."""
        for sample in self.samples.values():
            if sample.states[2]:
                sample.states = (*sample.states[:2], "")
            sample.before = Standing.of(sample.row)

    def counts(self) -> Counter[str]:
        """How many samples are in each state."""
        counts: Counter[str] = Counter()
        for states, count in Counter(sample.states for sample in self.samples.values()).items():
            counts.update(dict.fromkeys(filter(None, states), count))
        return counts

    @property
    def listed_keys(self) -> list[str]:
        """The table's columns: a table's values if it never has several rows, or else its count."""
        keys = []
        for outlet in self._outlets:
            own = [key for key in self._keys if key.startswith(f"{outlet}.")]
            if outlet in self._keys and (outlet in self._long or not own):
                keys.append(outlet)
            else:
                keys += [key for key in own if not is_judgement(key, own)]
        return keys

    @property
    def plotted_keys(self) -> list[str]:
        inner = (f"{outlet}.{name}" for outlet, names in self._long.items() for name in names)
        return [*self.listed_keys, *inner]

    def matching(self, wanted: Filter) -> list[Sample]:
        """By their state and their text, which the histogram follows."""
        found, words = list(self.samples.values()), wanted.text.casefold().split()
        if wanted.state:
            found = [sample for sample in found if wanted.state in sample.states]
        if words:
            texts = ((sample, _text_of(sample.row)) for sample in found)
            found = [sample for sample, text in texts if all(word in text for word in words)]
        return found


def is_judgement(key: str, keys: Container[str]) -> bool:
    """`pass` shows as the verdict, and `NAME_pass` as the colour of `NAME`."""
    judged = key.removesuffix(f"_{VERDICT}")
    return key.endswith(f".{VERDICT}") or (judged != key and judged in keys)


def _text_of(row: SampleRow) -> str:
    texts = (cell for cell in row.values.values() if isinstance(cell, str))
    return "\n".join([row.name, row.failure, *texts]).casefold()


def numbers_of(samples: Sequence[Sample], key: str) -> tuple[NDArray, NDArray]:
    """A column's finite numbers over all rows, and the place of each one's sample."""
    outlet, _, column = key.partition(".")
    cells = [(place, sample.row.values.get(key)) for place, sample in enumerate(samples)]
    single = np.array([cell for cell in cells if is_number(cell[1])], float).reshape(-1, 2)
    parts, places, lengths = [], [], []
    for place, sample in enumerate(samples) if column else ():
        table = sample.row.tables.get(outlet)
        if table and table.cells and column in table.columns:
            size = len(table.cells) // len(table.columns)
            start = size * table.columns.index(column)
            parts.append(table.cells[start : start + size])
            places.append(place)
            lengths.append(size // 4)
    numbers = np.concatenate([single[:, 1], np.frombuffer(b"".join(parts), np.float32)])
    owners = np.concatenate([single[:, 0], np.repeat(places, lengths) if places else []])
    is_finite = np.isfinite(numbers)
    return numbers[is_finite], owners[is_finite].astype(int)


def category_of(cell: Any) -> str | None:
    return str(cell).lower() if isinstance(cell, bool) else cell if isinstance(cell, str) else None


def within(samples: list[Sample], selection: Selection | None) -> list[Sample]:
    """A sample with several rows counts if any of them does."""
    if selection is None:
        return samples
    key, low, high, category = selection
    if category is not None:
        return [each for each in samples if category_of(each.row.values.get(key)) == category]
    numbers, owners = numbers_of(samples, key)
    return [samples[place] for place in np.unique(owners[(numbers >= low) & (numbers <= high)])]


def in_order(samples: list[Sample], key: str, is_descending: bool) -> list[Sample]:
    """Samples that lack the value come last either way. `VERDICT` puts the worst first."""
    samples = sorted(samples, key=lambda sample: sample.row[1:3])
    if key == NAME:
        return samples[::-1] if is_descending else samples
    if key == VERDICT:
        return sorted(samples, key=lambda s: _VERDICT_ORDER[s.row.verdict], reverse=is_descending)
    having = [sample for sample in samples if sample.row.values.get(key) is not None]
    having.sort(
        key=lambda s: (isinstance(cell := s.row.values[key], str), cell), reverse=is_descending
    )
    return having + [sample for sample in samples if sample.row.values.get(key) is None]
