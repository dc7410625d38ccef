"""Sends a sweep's cards: what one sample gives with each value, and then how all samples do."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any

from pixloom.app.review.messages import SampleRow, Sweep, SweepStep
from pixloom.app.review.worker.rows import RowMaker
from pixloom.runtime.documents.edits import EditError
from pixloom.runtime.review import sweep, tunables
from pixloom.runtime.review.checking import Review
from pixloom.runtime.review.results import SampleResult

_CARD_BOX = (384, 288)


def send_sweep(
    review: Review, task: Sweep, send: Callable[[object], object], stop: threading.Event
) -> None:
    model, names = review.samples.program.model, sweep.samples_for(review, task.samples)
    tunable = tunables.named(model, task.number)
    numbers = sweep.numbers_of(tunable, task.steps)
    uncounted = []
    for place, number in enumerate(numbers):
        values = tunables.values_of(model.flat, [tunable], [number])
        row = _card(review, task.shown, values, stop)
        if stop.is_set():
            return
        send(step := SweepStep(numbers, place, row, changes_of(review, values)))
        uncounted.append((step, values))
        # Coming back to a value that is compiled in would plan it again.
        while uncounted and (tunable.is_compiled or number == numbers[-1]):
            step, values = uncounted.pop(0)
            counts = sweep.count(review, names, values, stop)
            if stop.is_set():
                return
            send(step._replace(counts=counts))


def changes_of(review: Review, values: Mapping[str, Any]) -> tunables.Changes | str:
    """What takes these values, or why they can't be taken."""
    try:
        return tunables.changes_for(review.document, review.samples.program.workspace, values)
    except EditError as error:
        return str(error)


def _card(
    review: Review, name: str, values: Mapping[str, Any], stop: threading.Event
) -> SampleRow | None:
    maker, judge = RowMaker(review.samples.items), review.judge(values)

    def row(result: SampleResult) -> SampleRow:
        marks = review.expected.samples.get(result.name, {})
        return maker.row(result, marks, judge(result).misses, _CARD_BOX)

    rows = list(review.samples.map_named(row, [name], stop, values))
    return rows[0] if rows else None
