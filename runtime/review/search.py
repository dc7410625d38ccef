"""Searches tunables' ranges for the values that meet the most expectations, with the widest margin.

DIRECT, from SciPy, looks for such values. It needs no gradient, covers the whole range where the
results are flat, and has no random choices. Each number then moves to the middle of the span over
which those expectations still hold.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import scipy

from pixloom.runtime.review.checking import Outcome, Review
from pixloom.runtime.review.expectations import VERDICT
from pixloom.runtime.review.results import sample_name
from pixloom.runtime.review.tunables import Tunable, values_of

Numbers = tuple[float, ...]
Span = tuple[float, float]

TRIALS_FOR_EACH_NUMBER = 150
USUAL_HOLD_OUT = 0.25
_SWEEP_STEPS = 8
_OFF_CENTRE = (1 / 16, 1 / 4)
"""For each round of centring, the share of its span by which a number may be off the middle.
A span shifts when another number moves, but seldom by much."""
_MOST_HALVINGS = 12
_EDGE_PRECISION = 1 / 8
"""An edge is found to this share of its distance from where the number stands."""


class Score(NamedTuple):
    """Lower is better."""

    missed: int
    distance: float


class Tally(NamedTuple):
    samples: int
    expectations: int
    met_before: int
    met: int
    broken: list[Outcome]
    """The samples that miss an expectation with the values that were found."""


@dataclass
class Tuning:
    numbers: Numbers
    values: dict[str, Any]
    """By path, as `--set` takes them."""
    spans: list[Span] | None
    """How far each number can go by itself with no more misses. None if the search was stopped."""
    searched: Tally
    held_out: Tally
    trials: int
    seconds: float


class SearchProgress(NamedTuple):
    trials: int
    met: int
    expectations: int
    is_centring: bool


def split(review: Review, share: float) -> tuple[list[str], list[str]]:
    """The marked samples to search on, and those to hold out, with the same mix of verdicts."""
    groups: dict[object, list[str]] = {}
    for name in review.marked:
        marks = review.expected.samples[name].items()
        verdicts = sorted((key, each.value is True) for key, each in marks if key.endswith(VERDICT))
        groups.setdefault(tuple(verdicts), []).append(name)
    held = {
        name
        for names in groups.values()
        for place, name in enumerate(names)
        if int((place + 1) * share) > int(place * share)
    }
    return [n for n in review.marked if n not in held], [n for n in review.marked if n in held]


def tune(
    review: Review,
    tunables: Sequence[Tunable],
    hold_out: float,
    trials: int | None,
    watcher: Callable[[SearchProgress], None],
    stop: threading.Event,
) -> Tuning:
    """Once `stop` is set, the best values so far are the result. No document is changed."""
    start, present = time.monotonic(), tuple(each.present for each in tunables)
    searched, held_out = split(review, hold_out)
    search = _Search(review, tunables, searched, watcher, stop)
    flat, spans = review.samples.program.model.flat, None
    with contextlib.suppress(_EndError):
        search.explore(trials or TRIALS_FOR_EACH_NUMBER * len(tunables))
        spans = search.centre()

    def outcomes(numbers: Numbers, names: list[str]) -> list[Outcome]:
        samples, values = review.samples, values_of(flat, tunables, numbers)
        found = samples.map_named(review.outcome, names, threading.Event(), values)
        return review.completed(found, names)

    def tally(names: list[str]) -> Tally:
        before, after = outcomes(present, names), outcomes(search.best, names)
        total = sum(len(review.expected.samples[name]) for name in names)
        met = (total - sum(len(each.misses) for each in side) for side in (before, after))
        return Tally(len(names), total, next(met), next(met), [o for o in after if o.misses])

    values = values_of(flat, tunables, search.best)
    tallies = tally(searched), tally(held_out)
    return Tuning(search.best, values, spans, *tallies, search.trials, time.monotonic() - start)


class _EndError(Exception):
    """The user has stopped the search."""


class _MetError(Exception):
    """Ends the optimiser's loop, since nothing is left to meet."""


class _Search:
    def __init__(
        self,
        review: Review,
        tunables: Sequence[Tunable],
        names: list[str],
        watcher: Callable[[SearchProgress], None],
        stop: threading.Event,
    ) -> None:
        self._review, self._tunables, self._names = review, tunables, names
        self._watcher, self._stop = watcher, stop
        self._total = sum(len(review.expected.samples[name]) for name in names)
        self._scores: dict[Numbers, Score] = {}
        self._worse: dict[Numbers, Score] = {}
        """The trials that ended early, as they were worse than the best."""
        self._items, self._searched = review.samples.items_of(names), set(names)
        self._is_centring, self.trials = False, 0
        self.best = tuple(each.present for each in tunables)

    def explore(self, trials: int) -> None:
        def loss(places: Sequence[float]) -> float:
            pairs = zip(self._tunables, places, strict=True)
            return self._loss(tuple(each.value_at(float(place)) for each, place in pairs))

        self.best = tuple(
            each.present
            if each.low <= each.present <= each.high
            else each.value_at(each.present > each.high)
            for each in self._tunables
        )
        with contextlib.suppress(_MetError):
            self._loss(self.best)
            self._sweep()
            bounds = [(0, 1)] * len(self._tunables)
            scipy.optimize.direct(
                loss, bounds, maxfun=trials, maxiter=trials, locally_biased=False, vol_tol=0
            )
            self._sweep()

    def _sweep(self) -> None:
        """Vary each number by itself. Often most are right already, which DIRECT can't use."""
        for axis, each in enumerate(self._tunables):
            for step in range(_SWEEP_STEPS):
                numbers = _with(self.best, axis, each.value_at((step + 0.5) / _SWEEP_STEPS))
                self._loss(numbers, self._scores[self.best].missed)

    def _loss(self, numbers: Numbers, most: int | None = None) -> float:
        if not (score := self._score(numbers, most)).missed:
            raise _MetError
        return (score.missed + score.distance) / self._total

    def centre(self) -> list[Span]:
        self._is_centring, axes = True, range(len(self._tunables))
        for slack in _OFF_CENTRE:
            for axis in axes:
                self._centre_along(axis, slack)
        while True:  # measuring a span may come upon values that meet more
            best, spans = self.best, [self._span(axis) for axis in axes]
            if best == self.best:
                return spans

    def _centre_along(self, axis: int, slack: float) -> None:
        each, start, span = self._tunables[axis], self.best, self._span(axis)
        if start != self.best:
            return self._centre_along(axis, slack)
        low, high = map(each.place_of, span)
        if span == (each.low, each.high):  # the samples say nothing about it
            middle = each.present if each.low <= each.present <= each.high else start[axis]
        elif abs(each.place_of(start[axis]) - (low + high) / 2) > (high - low) * slack:
            middle = each.value_at((low + high) / 2)
        else:
            return None
        if self._holds(moved := _with(start, axis, middle)):
            self.best = moved
        return None

    def _span(self, axis: int) -> Span:
        each, start = self._tunables[axis], self.best
        return self._edge(start, axis, each.low), self._edge(start, axis, each.high)

    def _edge(self, start: Numbers, axis: int, end: float) -> float:
        """The furthest value towards `end` that was found to hold, by bisection."""
        each, good = self._tunables[axis], start[axis]
        if self._holds(_with(start, axis, end)):
            return end
        origin = inside = each.place_of(good)
        outside = each.place_of(end)
        for _ in range(_MOST_HALVINGS):
            if abs(outside - inside) < abs(inside - origin) * _EDGE_PRECISION:
                break
            place = (inside + outside) / 2
            if self._holds(_with(start, axis, value := each.value_at(place))):
                inside, good = place, value
            else:
                outside = place
        return good

    def _holds(self, numbers: Numbers) -> bool:
        least = self._scores[self.best].missed
        return self._score(numbers, least).missed <= least

    def _score(self, numbers: Numbers, most: int | None = None) -> Score:
        """With `most`, the trial ends once it has more misses, and its score is a lower bound."""
        if numbers in self._scores or (most is not None and numbers in self._worse):
            return self._scores.get(numbers) or self._worse[numbers]
        outcomes, is_worse = self._trial(numbers, self._total if most is None else most)
        distances = [miss.distance for outcome in outcomes for miss in outcome.misses]
        score = Score(len(distances), sum(distances))
        (self._worse if is_worse else self._scores)[numbers] = score
        best = self._scores[self.best]
        if score.missed < best.missed or (score < best and not self._is_centring):
            self.best = numbers
        self.trials += 1
        met = self._total - self._scores[self.best].missed
        self._watcher(SearchProgress(self.trials, met, self._total, self._is_centring))
        return score

    def _trial(self, numbers: Numbers, most: int) -> tuple[list[Outcome], bool]:
        """The outcomes, and whether the trial ended early for more than `most` misses."""
        review, samples = self._review, self._review.samples
        values = values_of(samples.program.model.flat, self._tunables, numbers)
        ended, outcomes, missed = threading.Event(), [], 0
        # This is read to its end, so that no thread is still running when the next trial starts.
        for outcome in samples.map(review.outcome, self._items, ended, values, self._searched):
            outcomes.append(outcome)
            missed += len(outcome.misses) * (outcome.sample in self._searched)
            if missed > most or self._stop.is_set():
                ended.set()
        if self._stop.is_set():
            raise _EndError
        if missed <= most:
            return review.completed(outcomes, self._names), False
        # The samples that ended this trial are the likeliest to end the next one.
        failed = {samples.item_name(outcome.sample) for outcome in outcomes if outcome.misses}
        self._items.sort(key=lambda item: sample_name(item) not in failed)
        return [outcome for outcome in outcomes if outcome.sample in self._searched], True


def _with(numbers: Numbers, axis: int, value: float) -> Numbers:
    return (*numbers[:axis], value, *numbers[axis + 1 :])
