"""Searches tunables' ranges for the values that meet the most expectations, with the widest margin.

Cheap trials come first, which vary one number or a few, and end as soon as they can't win. DIRECT,
from SciPy, looks for what those miss. It needs no gradient, covers the whole range where the
results are flat, and has no random choices. Each number then moves to the middle of the span over
which the expectations still hold.
"""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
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
_STEPS = [step / 8 for step in range(9)]
_SCATTERED = 40
"""Points for each pair of numbers."""
_OFF_CENTRE = (1 / 16, 1 / 4)
"""For each round of centring, the share of its span by which a number may be off the middle.
A span shifts when another number moves, but seldom by much."""
_FAR = 1_000_000
_MOST_HALVINGS = 12
_EDGE_PRECISION = 1 / 8
"""An edge is found to this share of its distance from where the number stands."""


class Score(NamedTuple):
    """Lower is better."""

    missed: int
    distance: int
    """In millionths, so that the order of the samples changes no sum."""

    def plus(self, outcome: Outcome) -> Score:
        distance = sum(round(miss.distance * _FAR) for miss in outcome.misses)
        return Score(self.missed + len(outcome.misses), self.distance + distance)


_NO_BOUND = Score(sys.maxsize, 0)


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
        found = samples.map_named(review.judge(values), names, threading.Event(), values)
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
        self._ended: dict[Numbers, Score] = {}
        """How far the trials that ended early had come."""
        self._misses: dict[Numbers, int] = {}
        """For each trial, a hash of which expectations it missed."""
        self._items, self._searched = review.samples.items_of(names), set(names)
        self._is_centring, self.trials = False, 0
        self._effort = 0.0
        """The trials so far, with one that ended early as a fraction."""
        self.best = tuple(each.present for each in tunables)

    @property
    def _least(self) -> Score:
        return self._scores[self.best]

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
            while self._effort < trials / 2 and (self._sweep() or self._scatter(trials / 2)):
                pass
            bounds, left = [(0, 1)] * len(self._tunables), max(trials - int(self._effort), 1)
            scipy.optimize.direct(
                loss, bounds, maxfun=left, maxiter=left, locally_biased=False, vol_tol=0
            )
            self._sweep()

    def _sweep(self) -> bool:
        """Vary each number by itself, as most are often right. Tells whether the misses changed."""
        misses = self._misses[self.best]
        for axis, side in product(range(len(self._tunables)), (-1, 1)):
            self._walk(axis, side)
        return self._misses[self.best] != misses

    def _walk(self, axis: int, side: int) -> None:
        """Go to one end of a range in steps.

        The good values may all lie between a step that changes nothing and one that goes too far.
        """
        misses, near = self._misses[self.best], self._tunables[axis].place_of(self.best[axis])
        steps = [place for place in _STEPS[::side] if (place - near) * side > 0]
        changing = [place for place in steps if self._challenge({axis: place}) != misses]
        if not changing:
            return
        far = changing[0]
        near = [near, *steps][steps.index(far)]
        for _ in range(_MOST_HALVINGS):
            if self._misses[self.best] != misses:
                return
            place = (near + far) / 2
            near, far = (place, far) if self._challenge({axis: place}) == misses else (near, place)

    def _scatter(self, effort: float) -> bool:
        """Vary pairs of numbers, and all together, until more are met. Tells whether they are."""
        missed, axes = self._least.missed, range(len(self._tunables))
        for count, group in product(range(_SCATTERED), [*combinations(axes, 2), axes]):
            self._challenge(dict(zip(group, _spread(len(group), count), strict=True)))
            if self._least.missed < missed or self._effort > effort:
                break
        return self._least.missed < missed

    def _challenge(self, places: Mapping[int, float]) -> int:
        """Try the best numbers with some at these places, as long as that may be better.

        Returns their entry of `_misses`.
        """
        numbers = self.best
        for axis, place in places.items():
            numbers = _with(numbers, axis, self._tunables[axis].value_at(place))
        if not self._score(numbers, self._least).missed:
            raise _MetError
        return self._misses[numbers]

    def _loss(self, numbers: Numbers) -> float:
        if not (score := self._score(numbers, _NO_BOUND)).missed:
            raise _MetError
        return (score.missed + score.distance / _FAR) / self._total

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
        bound = Score(self._least.missed + 1, 0)
        return self._score(numbers, bound) < bound

    def _score(self, numbers: Numbers, bound: Score) -> Score:
        """The trial ends once it reaches `bound`, and the true score may then be higher."""
        if numbers in self._scores:
            return self._scores[numbers]
        if numbers in self._ended and self._ended[numbers] >= bound:
            return self._ended[numbers]
        score, broken = self._trial(numbers, bound)
        misses = ((o.sample, miss.key, not o.failure) for o in broken for miss in o.misses)
        self._misses[numbers] = hash(frozenset(misses))
        (self._scores if score < bound else self._ended)[numbers] = score
        if score.missed < self._least.missed or (score < self._least and not self._is_centring):
            self.best = numbers
        # Only the samples that the best numbers miss can make others better. While centring, those
        # that ended a trial are the likeliest to end the next one.
        if numbers == self.best or self._is_centring:
            failed = {self._review.samples.item_name(outcome.sample) for outcome in broken}
            self._items.sort(key=lambda item: sample_name(item) not in failed)
        self.trials += 1
        met = self._total - self._least.missed
        self._watcher(SearchProgress(self.trials, met, self._total, self._is_centring))
        return score

    def _trial(self, numbers: Numbers, bound: Score) -> tuple[Score, list[Outcome]]:
        """The score, and the outcomes that add to it. Neither depends on the threads' timing."""
        review, samples = self._review, self._review.samples
        values = values_of(samples.program.model.flat, self._tunables, numbers)
        ended, outcomes, score = threading.Event(), [], Score(0, 0)
        # This is read to its end, so that no thread is still running when the next trial starts.
        for outcome in samples.map(
            review.judge(values), self._items, ended, values, self._searched
        ):
            if score < bound:
                outcomes.append(outcome)
                score = score.plus(outcome) if outcome.sample in self._searched else score
            if score >= bound or self._stop.is_set():
                ended.set()
        if self._stop.is_set():
            raise _EndError
        self._effort += len(outcomes) / max(len(self._names), 1)
        if score < bound:  # add the samples that were never reached
            score = reduce(Score.plus, review.completed(outcomes, self._names), Score(0, 0))
        return score, [outcome for outcome in outcomes if outcome.misses]


def _spread(axes: int, count: int) -> list[float]:
    """One of the points that fill a unit cube evenly: multiples of a golden ratio's powers."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (axes + 1))
    return [(0.5 + count / ratio ** (axis + 1)) % 1 for axis in range(axes)]


def _with(numbers: Numbers, axis: int, value: float) -> Numbers:
    return (*numbers[:axis], value, *numbers[axis + 1 :])
