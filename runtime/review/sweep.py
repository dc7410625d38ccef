"""Tries a row of values for one number, and counts how the samples do with each."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pixloom.runtime.limits import MAX_SWEPT_SAMPLES, MAX_SWEPT_VALUES
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.review.checking import Review
from pixloom.runtime.review.results import SampleResult
from pixloom.runtime.review.tunables import Tunable


class Counts(NamedTuple):
    """Of the samples that were run with one value."""

    samples: int
    passed: int
    failed: int
    errors: int
    marked: int
    met: int
    """The marked samples that are as expected."""


def usual_range(tunable: Tunable) -> tuple[float, float]:
    """Its whole range if that is a level's or a share's, and otherwise a part around its value."""
    low, high, present = tunable.low, tunable.high, tunable.present
    if not tunable.is_compiled and low in (-1, 0) and high in (1, 100, 255, 65535):
        return low, high
    reach = max(0.8 * abs(present), 4 * (tunable.step or 0)) or min(high - low, 100) / 10
    ends = (min(max(present + side * reach, low), high) for side in (-1, 1))
    least, most = (round(end) if tunable.step else float(f"{end:.3g}") for end in ends)
    return (max(least, low), min(most, high)) if least < most else (low, high)


def numbers_of(tunable: Tunable, count: int) -> list[float]:
    """Evenly spread over its range. The present value takes the place of the nearest."""
    if not 2 <= count <= MAX_SWEPT_VALUES:
        raise SettingError(f"a sweep tries from 2 to {MAX_SWEPT_VALUES} values")
    numbers = [tunable.value_at(step / (count - 1)) for step in range(count)]
    if tunable.low < tunable.present < tunable.high and count > 2:
        nearest = min(range(1, count - 1), key=lambda step: abs(numbers[step] - tunable.present))
        numbers[nearest] = tunable.present
    return sorted(set(numbers))


def samples_for(review: Review, names: Sequence[str]) -> set[str]:
    """As many of these samples as a sweep runs: the marked ones, and others evenly spread."""
    marks, chosen = review.expected.samples, set[str]()
    for group in ([n for n in names if marks.get(n)], [n for n in names if not marks.get(n)]):
        count = min(MAX_SWEPT_SAMPLES - len(chosen), len(group))
        chosen.update(group[place * len(group) // count] for place in range(count))
    return chosen


def count(
    review: Review, names: set[str], values: Mapping[str, Any], stop: threading.Event
) -> Counts:
    def summarise(result: SampleResult) -> tuple[bool, ...]:
        verdict, is_marked = result.verdict, bool(review.expected.samples.get(result.name))
        is_met = is_marked and not review.outcome(result).misses
        return True, verdict is True, verdict is False, bool(result.failure), is_marked, is_met

    found = list(review.samples.map_named(summarise, names, stop, values))
    return Counts(*(sum(each[place] for each in found) for place in range(len(Counts._fields))))
