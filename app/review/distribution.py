"""Counts a column's values into the bars of a histogram, by verdict. It knows no Qt."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pixloom.app.review.sample_list import Sample, Selection, category_of, numbers_of
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.review.results import Limits

STACKED = ("pass", "", "fail")
"""The verdicts that a bar is made of, from the bottom."""
_MOST_BARS, _MOST_CATEGORIES = 48, 12


@dataclass
class Distribution:
    key: str
    counts: NDArray = field(default_factory=lambda: np.zeros((len(STACKED), 0), int))
    """For each verdict, the height of each bar."""
    edges: NDArray = field(default_factory=lambda: np.arange(2.0))
    categories: Sequence[str] = ()
    """The text or truth value of each bar, if the column holds no numbers."""
    limits: Limits = (None, None)
    is_whole: bool = False
    statistics: str = ""

    def selection(self, first: int, last: int) -> Selection:
        """The samples in these bars."""
        if self.categories:
            return Selection(self.key, category=self.categories[last])
        low, high = float(self.edges[min(first, last)]), float(self.edges[max(first, last) + 1])
        if self.is_whole:
            return Selection(self.key, math.ceil(low), math.floor(high))
        return Selection(self.key, low, high)


def distribution_of(samples: Sequence[Sample], key: str, limits: Limits | None) -> Distribution:
    numbers, owners = numbers_of(samples, key)
    if not len(numbers):
        return _of_categories(samples, key)
    limits = limits or (None, None)
    ends = [float(numbers.min()), float(numbers.max())]
    # A limit far away from all values would squeeze them into one bar.
    reach = 10 * ((ends[1] - ends[0]) or abs(ends[0]) or 1)
    ends += [end for end in limits if end is not None and ends[0] - reach < end < ends[1] + reach]
    is_whole = bool((numbers == numbers.round()).all()) and max(map(abs, ends)) < 2**52
    edges = _edges(min(ends), max(ends), is_whole)
    verdicts = np.array([sample.row.verdict for sample in samples])[owners]
    counts = np.array([np.histogram(numbers[verdicts == each], edges)[0] for each in STACKED])
    return Distribution(key, counts, edges, (), limits, is_whole, _statistics(numbers, limits))


def _edges(low: float, high: float, is_whole: bool) -> NDArray:
    if is_whole:  # every bar holds equally many whole numbers
        low, high = math.floor(low), math.ceil(high)
        step = math.ceil((high - low + 1) / _MOST_BARS)
        return np.asarray(low - 0.5 + step * np.arange(-1, (high - low) // step + 3))
    margin = max(high / 24 - low / 24, abs(low) * 1e-6) or 0.5
    return np.linspace(low - margin, high + margin, _MOST_BARS + 1)


def _statistics(numbers: NDArray, limits: Limits) -> str:
    """Cpk is the distance from the mean to the nearer limit, in three standard deviations."""
    mean, deviation = numbers.mean(), numbers.std(ddof=1) if len(numbers) > 1 else 0
    text = f"n {len(numbers):,}   mean {mean:.5g}   σ {deviation:.3g}"
    low, high = limits
    margins = [sign * (mean - end) for sign, end in ((1, low), (-1, high)) if end is not None]
    if margins and deviation and low != high:
        text += f"   Cpk {min(margins) / (3 * deviation):.2f}"
    return text


def _of_categories(samples: Sequence[Sample], key: str) -> Distribution:
    pairs = ((category_of(sample.row.values.get(key)), sample.row.verdict) for sample in samples)
    counts = Counter[tuple[str, str]]((name, each) for name, each in pairs if name is not None)
    totals = Counter(name for name, _ in counts.elements())
    names = [name for name, _ in totals.most_common(_MOST_CATEGORIES)]
    heights = np.array([[counts[name, each] for name in names] for each in STACKED], np.int64)
    statistics = f"n {totals.total():,}   {len(totals):,} different" if totals else ""
    return Distribution(
        key, heights, np.arange(max(len(names), 1) + 1.0), names, statistics=statistics
    )
